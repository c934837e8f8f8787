"""The history, diversity, recombination and damage that make simulations resemble a cohort.

Several accounts explain one spectrum: a smooth history, a bottleneck, or SNPs that were chosen for being
common, as on an array. They differ in linkage, and in how much it varies along the genome. So each is
simulated with the rates that suit it best, and the one nearest to the data is kept.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from armscan.core.linkage import LAGS
from armscan.core.sharing import RUN_STEPS, TRIO_STEPS
from armscan.core.snps import Sampling, Snps
from armscan.simulation.damage import Damage, observe
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, Unevenness, draw_region
from armscan.sweeps.fit.spectrum_fit import candidate_histories
from armscan.sweeps.network.architecture import WIDE_INPUTS
from armscan.sweeps.network.background import WINDOW, window_means
from armscan.sweeps.network.features import SnpStretch

# The range that is searched, in recombinations for each observed SNP. Above it, neighbours are nearly
# unlinked.
LINKAGE_RANGE = (0.06, 20.0)
# The most Unevenness that is fitted, which is the most that the shipped network has seen.
MOST_UNEVEN = np.array([0.8, 0.45])
# Sweeps and cold spots can only raise linkage, distances and the share of nearly fixed alleles, and lower
# frequencies. So data and simulations are compared at these quantiles of windows, from the unswept side.
UNSWEPT_QUANTILES = (0.1, 0.35, 0.6)
# The measures are distance, rarity, the company that frequencies keep, runs of up to half a window, and r
# within a window.
_SHORT_RUNS, _NEAR_LD = np.tile(RUN_STEPS <= 16, 2), np.pad((LAGS > 2) & (LAGS < 100), (0, len(LAGS)))
_MEASURES = np.r_[
    np.array(WIDE_INPUTS) != "frequency", _SHORT_RUNS, np.zeros(2 * len(TRIO_STEPS), bool), _NEAR_LD
]
_KINDS = np.repeat(
    ["distance", "rarity", "company", "runs", "ld"], [1, 1, 1, int(_SHORT_RUNS.sum()), int(_NEAR_LD.sum())]
)
_SIGNS = np.where(_KINDS == "rarity", -1, 1)
# Weights that give the mean of one kind.
_COMPANY, _RUNS, _LD = ((kind == _KINDS) / np.sum(kind == _KINDS) for kind in ("company", "runs", "ld"))
_LINKAGE = (_COMPANY + _RUNS + _LD) / 3
# The share of alleles that may be found miscalled.
MISCALLED_RANGE = (1e-4, 0.01)
# The Unevenness that would double the variance among windows of an even genome.
_EVEN = np.array([0.5, 0.12])
# A short input holds few genealogies, perhaps all around one sweep. With this many windows, the data and the
# usual rates have equal weight.
_TRUSTED_WINDOWS = 16
# In most species recombination and mutation are within a few times of each other. An account that needs them
# e times apart has this added to its misfit, of which chance alone gives about 0.05.
_ODD_RATES = 0.015
_FIT_REGIONS, _SEARCH_STEPS = 12, 3


def fit_profile(
    stretches: Sequence[Snps], sampling: Sampling, damage: Damage, history: History | None, rng: Generator
) -> tuple[str, Profile]:
    """The name of the best account of `stretches` of consecutive SNPs, and its profile.

    `damage` holds what was counted, and `history` may be given.
    """
    observed = np.sum([sampling.spectrum(stretch.minor) for stretch in stretches], axis=0)
    seen_as = _observation_matrix(sampling, damage, rng)
    # With half of the alleles called, no SNP is seen with the frequency of a singleton.
    possible = seen_as.any(0)
    # A few reads cannot tell one copy of an allele from two or from none.
    noisy_bins = 2 * (damage.calls.dropped > 0)
    histories = (
        {"given": history}
        if history
        else candidate_histories(observed[possible], seen_as[:, possible], noisy_bins)
    )
    spacing, seed = float(np.median(window_spacing(stretches))), int(rng.integers(1 << 32))
    target, fits = _measure(stretches, spacing), []
    trust = 1 / (1 + _TRUSTED_WINDOWS * WINDOW / sum(map(len, stretches)))
    for name, candidate in histories.items():
        candidate = candidate.normalised()
        expected = candidate.spectrum(sampling.haplotypes) @ seen_as
        # What the history does not explain, such as a frequency filter, is simulated by dropping SNPs.
        kept = observed / np.where(possible, expected, np.inf)
        kept = np.minimum(kept / (np.quantile(kept[possible], 0.9) or kept.max()), 1)
        mutation = 1 / (spacing * float(expected @ kept))
        profile = Profile(sampling, replace(damage, kept=tuple(kept)), candidate, mutation, mutation, spacing)
        misfit, profile, regions = _fit_rates(profile, target, trust, seed)
        fits.append(
            (
                misfit + _ODD_RATES * np.log(profile.recombination / profile.mutation) ** 2,
                name,
                profile,
                regions,
            )
        )
    _, name, profile, regions = min(fits, key=lambda fit: fit[0])
    wrong = 0.0 if sampling.folded else _mispolarised(stretches, regions)
    mutation = profile.mutation * float(np.median(window_spacing(regions))) / spacing
    return name, replace(profile, damage=replace(profile.damage, mispolarised=wrong), mutation=mutation)


def _measure(stretches: Sequence[Snps], spacing: float) -> np.ndarray:
    """(quantiles, measures) over windows."""
    means = window_means([SnpStretch.of(stretch) for stretch in stretches], spacing)
    return np.quantile(means[:, _MEASURES] * _SIGNS, UNSWEPT_QUANTILES, axis=0)


def _fit_rates(
    profile: Profile, target: np.ndarray, trust: float, seed: int
) -> tuple[float, Profile, list[Snps]]:
    """Search for the recombination, the unevenness and the miscalls whose simulations match `target`.

    Returns the misfit that no change in those would remove, the profile, and its last simulations.
    """
    per_rate = profile.spacing * float(profile.history.spectrum(profile.sampling.haplotypes).sum())
    usual_linkage, usual_unevenness = np.log(profile.mutation * per_rate), np.array(profile.unevenness)
    linkage, unevenness, miscalled = usual_linkage, usual_unevenness, np.log(profile.damage.calls.miscalled)

    def tried(linkage: float, unevenness: np.ndarray) -> Profile:
        # Rounding keeps the last digits, which differ between CPUs, out of the simulations.
        rate = float(np.clip(np.exp(round(linkage, 1)), *LINKAGE_RANGE) / per_rate)
        calls = replace(profile.damage.calls, miscalled=float(np.exp(round(miscalled, 1))))
        return replace(
            profile,
            damage=replace(profile.damage, calls=calls),
            recombination=rate,
            unevenness=Unevenness(*unevenness.round(2).tolist()),
        )

    for _ in range(_SEARCH_STEPS):
        rng, trial = np.random.default_rng(seed), tried(linkage, unevenness)
        regions = [draw_region(trial, TYPICAL, None, rng).snps for _ in range(_FIT_REGIONS)]
        reached = _measure(regions, profile.spacing)
        spreads = np.ptp([target, reached], axis=1) + 0.02
        # In units of the spread among windows, linkage falls by about 1 when the rate rises e-fold.
        excess, wider = (reached - target).mean(0) / spreads.mean(0), np.log(spreads[0] / spreads[1])
        variance = (unevenness**2 + _EVEN**2) * np.exp(2 * np.array([wider @ _LINKAGE, wider[0]])) - _EVEN**2
        before, unevenness = unevenness, np.sqrt(variance.clip(0, MOST_UNEVEN**2))
        # The usual window of an uneven genome recombines less than its mean.
        step = excess @ (_COMPANY + _LD) / 2 + unevenness[0] ** 2 - before[0] ** 2
        # Miscalls cut runs short, and hardly touch LD.
        cut = excess @ (_RUNS - (_COMPANY + _LD) / 2)
        miscalled = float(np.clip(miscalled + 4 * cut, *np.log(MISCALLED_RANGE)))
        linkage = float(np.clip(linkage + step, *np.log(LINKAGE_RANGE)))
        if max(abs(step), abs(cut)) < 0.25 and abs(unevenness[0] - before[0]) < 0.15:
            break
    misfit = float((excess**2 + wider**2) @ _LINKAGE - (excess @ _LINKAGE) ** 2 / 2 + wider[1] ** 2)
    linkage = trust * linkage + (1 - trust) * usual_linkage
    return misfit, tried(linkage, trust * unevenness + (1 - trust) * usual_unevenness), regions


def windows(values: np.ndarray, size: int = WINDOW) -> np.ndarray:
    """(windows, size) consecutive values; what is left over is dropped."""
    return values[: len(values) // size * size].reshape(-1, size)


def window_spacing(stretches: Sequence[Snps]) -> np.ndarray:
    """Mean bases between SNPs, in each window."""
    position = np.concatenate([windows(stretch.position) for stretch in stretches])
    return np.maximum(position[:, -1] - position[:, 0], 1) / (WINDOW - 1)


def _observation_matrix(sampling: Sampling, damage: Damage, rng: Generator) -> np.ndarray:
    """(haplotypes - 1, bins) chance that each true derived count is seen in each bin."""
    repeats, bins = 400, len(sampling.bin_edges)
    derived = np.arange(1, sampling.haplotypes).repeat(repeats)
    frequency = observe(derived, damage.observer(sampling), rng)
    cells = (derived - 1) * bins + sampling.bins(np.minimum(frequency, 1 - frequency))
    return np.bincount(cells, frequency > 0, (sampling.haplotypes - 1) * bins).reshape(-1, bins) / repeats


def _mispolarised(stretches: Sequence[Snps], simulated: Sequence[Snps]) -> float:
    """The share of wrong ancestral alleles that explains the excess of nearly fixed derived ones."""
    # Windows are large enough to show a sweep, and small enough to give several.
    window = int(np.clip(sum(map(len, stretches)) // 40, 32, 1024))

    def nearly_fixed(among: Sequence[Snps]) -> float:
        frequency = np.concatenate([stretch.frequency for stretch in among])
        extreme = frequency[abs(frequency - 0.5) >= min(0.3, np.quantile(abs(frequency - 0.5), 0.75))]
        shares = windows(extreme > 0.5, min(window, len(extreme))).mean(axis=1)
        return float(np.quantile(shares, UNSWEPT_QUANTILES[1]))

    true = nearly_fixed(simulated)
    return float(np.clip((nearly_fixed(stretches) - true) / max(1 - 2 * true, 0.1), 0, 0.5))
