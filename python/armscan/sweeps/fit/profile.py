"""The history, diversity, recombination and damage that make simulations resemble a cohort.

Several accounts explain one spectrum: a smooth history, a bottleneck, or SNPs that were chosen for being
common, as on an array. They differ in linkage, and in how much it varies along the genome. So each is
simulated at the recombination rate that suits it best, and the one nearest to the data is kept.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from armscan.core.sharing import RUN_STEPS
from armscan.core.snps import Sampling, Snps
from armscan.simulation.damage import Damage, observe
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, draw_region
from armscan.sweeps.fit.spectrum_fit import candidate_histories
from armscan.sweeps.network.architecture import WIDE_INPUTS
from armscan.sweeps.network.background import WINDOW, window_means
from armscan.sweeps.network.features import Stretch

# The range that is searched, in recombinations for each observed SNP. Above it, neighbours are nearly
# unlinked.
LINKAGE_RANGE = (0.06, 20.0)
# Sweeps and cold spots can only raise linkage and the share of nearly fixed alleles. So data and simulations
# are compared at these low quantiles of windows.
UNSWEPT_QUANTILES = (0.1, 0.35, 0.6)
# Linkage is measured by the company that frequencies keep, and by runs of up to half a window.
_RUNS = np.tile(RUN_STEPS <= 16, 2)
_LINKAGE = np.r_[np.array(WIDE_INPUTS) == "company", _RUNS]
# The company weighs as much as the runs of one kind.
_WEIGHTS = np.r_[_RUNS.sum() / 2, np.ones(_RUNS.sum())] / (1.5 * _RUNS.sum())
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
    histories = (
        {"given": history} if history else candidate_histories(observed[possible], seen_as[:, possible])
    )
    spacing, seed = float(np.median(window_spacing(stretches))), int(rng.integers(1 << 32))
    target, fits, linkage = _linkage(stretches, spacing), [], 1.5
    for name, candidate in histories.items():
        candidate = candidate.normalised()
        expected = candidate.spectrum(sampling.haplotypes) @ seen_as
        # What the history does not explain, such as a frequency filter, is simulated by dropping SNPs.
        kept = observed / np.where(possible, expected, np.inf)
        kept = np.minimum(kept / (np.quantile(kept[possible], 0.9) or kept.max()), 1)
        mutation = 1 / (spacing * float(expected @ kept))
        profile = Profile(sampling, replace(damage, kept=tuple(kept)), candidate, mutation, mutation, spacing)
        misfit, linkage, profile, regions = _fit_recombination(profile, target, linkage, seed)
        fits.append((misfit, name, profile, regions))
    _, name, profile, regions = min(fits, key=lambda fit: fit[0])
    wrong = 0.0 if sampling.folded else _mispolarised(stretches, regions)
    mutation = profile.mutation * float(np.median(window_spacing(regions))) / spacing
    return name, replace(profile, damage=replace(profile.damage, mispolarised=wrong), mutation=mutation)


def _linkage(stretches: Sequence[Snps], spacing: float) -> np.ndarray:
    """(quantiles, measures) over windows."""
    means = window_means([Stretch.of(stretch) for stretch in stretches], spacing)
    return np.quantile(means[:, _LINKAGE], UNSWEPT_QUANTILES, axis=0)


def _fit_recombination(
    profile: Profile, target: np.ndarray, linkage: float, seed: int
) -> tuple[float, float, Profile, list[Snps]]:
    """Search from `linkage` recombinations a SNP for the rate whose simulations match `target`.

    Returns the misfit that is left, that number, the profile and its last simulations.
    """
    per_rate = profile.spacing * float(profile.history.spectrum(profile.sampling.haplotypes).sum())
    tried, excesses = [], []
    for _ in range(_SEARCH_STEPS):
        rng, profile = np.random.default_rng(seed), replace(profile, recombination=linkage / per_rate)
        regions = [draw_region(profile, TYPICAL, None, rng).snps for _ in range(_FIT_REGIONS)]
        reached = _linkage(regions, profile.spacing)
        # Differences are in units of the spread among windows.
        difference = (reached - target) / ((np.ptp(reached, axis=0) + np.ptp(target, axis=0)) / 2 + 0.02)
        tried.append(np.log(linkage))
        excesses.append(float(difference.mean(0) @ _WEIGHTS))
        # The excess falls by about 1 when the rate rises e-fold. The steps so far refine that slope.
        across, along = np.subtract(tried, np.mean(tried)), np.subtract(excesses, np.mean(excesses))
        slope = max((0.1 - across @ along) / (0.1 + across @ across), 0.2)
        # Rounding keeps the last digits, which differ between CPUs, out of the simulations.
        linkage = float(np.clip(np.exp(round(tried[-1] + excesses[-1] / slope, 1)), *LINKAGE_RANGE))
        if abs(np.log(linkage) - tried[-1]) < 0.25:
            break
    left = difference - slope * (np.log(linkage) - tried[-1])
    return (
        float((left**2).mean(0) @ _WEIGHTS),
        linkage,
        replace(profile, recombination=linkage / per_rate),
        regions,
    )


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
