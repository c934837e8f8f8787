"""The history, diversity, recombination and damage that make simulations resemble a cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from armscan.core.snps import Sampling, Snps
from armscan.simulation.damage import Damage, observe
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, draw_region
from armscan.sweeps.fit.spectrum_fit import fit_history

# Ascertainment of common SNPs, as on an array, gives the same spectrum as a crash in population size. But
# only a crash leaves long runs of SNPs with equal frequencies. A fitted crash is taken for ascertainment if
# all of these hold: it leaves under CRASH of the singletons of a constant size; it needs a ratio of
# recombination to mutation above UNLINKED; and its windows vary over TOO_UNEVEN times as much as the data's.
# Otherwise the crash is kept, because a null without a true crash would take drift for sweeps.
CRASH, UNLINKED, TOO_UNEVEN = 0.5, 4.0, 1.2
# Statistics are medians over windows of this many SNPs, so that sweeps and gaps do not move them.
WINDOW = 256
# The range that is searched, in recombinations for each observed SNP. Above it, neighbours are nearly
# unlinked.
LINKAGE_RANGE = (0.06, 16.0)
# Sweeps and cold spots can only raise the similarity of neighbouring frequencies and the share of nearly
# fixed alleles. So both statistics are taken at this low quantile of windows, in data and in simulations.
UNSWEPT_QUANTILE = 0.35
# A short input holds few genealogies, perhaps all around one sweep, so its recombination rate is shrunk
# towards the mutation rate. At this many SNPs the two have equal weight.
TRUSTED_SNPS = 10_000
_FIT_REGIONS = 30
# A doubted crash gets this many more sets of regions, so that chance in the simulations does not decide.
_DOUBT_ROUNDS = 7


def fit_profile(
    stretches: Sequence[Snps], sampling: Sampling, damage: Damage, history: History | None, rng: Generator
) -> Profile:
    """Fit to `stretches` of consecutive SNPs. `damage` holds what was counted; `history` may be given."""
    observed = np.sum([sampling.spectrum(stretch.minor) for stretch in stretches], axis=0)
    seen_as = _observation_matrix(sampling, damage, rng)
    # With half of the alleles called, no SNP is seen with the frequency of a singleton.
    possible = seen_as.any(0)
    given, history = history, history or fit_history(observed[possible], seen_as[:, possible])
    history = history.normalised()
    expected = history.spectrum(sampling.haplotypes) @ seen_as
    # What the history does not explain, such as a frequency filter, is simulated by dropping SNPs.
    kept = observed / np.where(possible, expected, np.inf)
    kept = np.minimum(kept / (np.quantile(kept[possible], 0.9) or kept.max()), 1)
    damage = replace(damage, kept=tuple(kept))
    spacing = float(np.median(window_spacing(stretches)))
    mutation = 1 / (spacing * float(expected @ kept))
    profile = _fit_recombination(
        Profile(sampling, damage, history, mutation, mutation, spacing), stretches, rng
    )
    crashed = history.spectrum(sampling.haplotypes)[0] < CRASH
    regions = _typical(profile, rng)
    doubted = not given and crashed and profile.recombination > UNLINKED * mutation
    more = [region for _ in range(_DOUBT_ROUNDS * doubted) for region in _typical(profile, rng)]
    if doubted and _unevenness(regions + more) > TOO_UNEVEN * _unevenness(stretches):
        return fit_profile(stretches, sampling, replace(damage, kept=()), History(), rng)
    if not sampling.folded:
        damage = replace(damage, mispolarised=_mispolarised(stretches, regions))
    return replace(
        profile, damage=damage, mutation=mutation * float(np.median(window_spacing(regions))) / spacing
    )


def _typical(profile: Profile, rng: Generator) -> list[Snps]:
    return [draw_region(profile, TYPICAL, None, rng).snps for _ in range(_FIT_REGIONS)]


def windows(values: np.ndarray, size: int = WINDOW) -> np.ndarray:
    """(windows, size) consecutive values; what is left over is dropped."""
    return values[: len(values) // size * size].reshape(-1, size)


def window_spacing(stretches: Sequence[Snps]) -> np.ndarray:
    """Mean bases between SNPs, in each window."""
    position = np.concatenate([windows(stretch.position) for stretch in stretches])
    return np.maximum(position[:, -1] - position[:, 0], 1) / (WINDOW - 1)


def _unevenness(stretches: Sequence[Snps]) -> float:
    """How much windows differ in mean minor allele frequency: the log ratio of its quartiles."""
    means = np.concatenate([windows(stretch.minor) for stretch in stretches]).mean(axis=1)
    return float(np.ptp(np.log(np.quantile(means, [0.25, 0.75]))))


def _observation_matrix(sampling: Sampling, damage: Damage, rng: Generator) -> np.ndarray:
    """(haplotypes - 1, bins) chance that each true derived count is seen in each bin."""
    repeats, bins = 400, len(sampling.bin_edges)
    derived = np.arange(1, sampling.haplotypes).repeat(repeats)
    frequency = observe(derived, damage.observer(sampling), rng)
    cells = (derived - 1) * bins + sampling.bins(np.minimum(frequency, 1 - frequency))
    return np.bincount(cells, frequency > 0, (sampling.haplotypes - 1) * bins).reshape(-1, bins) / repeats


def _window(stretches: Sequence[Snps]) -> int:
    """The size of `_unswept`'s windows: large enough to show a sweep, and small enough to give several."""
    return int(np.clip(sum(map(len, stretches)) // 40, 32, 1024))


def _unswept(values: np.ndarray, window: int) -> float:
    return float(np.quantile(windows(values, min(window, len(values))).mean(axis=1), UNSWEPT_QUANTILE))


def _mispolarised(stretches: Sequence[Snps], simulated: Sequence[Snps]) -> float:
    """The share of wrong ancestral alleles that explains the excess of nearly fixed derived ones."""

    def nearly_fixed(among: Sequence[Snps]) -> float:
        frequency = np.concatenate([stretch.frequency for stretch in among])
        extreme = frequency[abs(frequency - 0.5) >= min(0.3, np.quantile(abs(frequency - 0.5), 0.75))]
        return _unswept(extreme > 0.5, _window(stretches))

    true = nearly_fixed(simulated)
    return float(np.clip((nearly_fixed(stretches) - true) / max(1 - 2 * true, 0.1), 0, 0.5))


def likeness(stretches: Sequence[Snps], window: int) -> float:
    """How much more alike in frequency nearby common SNPs are than distant ones: 0 without linkage.

    SNPs on one branch share a frequency, and recombination breaks such runs up. This is the linkage
    that the network can see, and it needs neither phase nor genotypes.
    """
    minor = np.concatenate([stretch.minor for stretch in stretches])
    # On this scale the sampling noise of a frequency is the same everywhere.
    common = np.arcsin(np.sqrt(minor[minor >= min(0.1, np.quantile(minor, 0.9))]))

    def alike(lags: Sequence[int]) -> float:
        similarity = sum(np.exp(-abs(common - np.roll(common, lag)) / 0.03) for lag in lags) / len(lags)
        return _unswept(np.asarray(similarity), window)

    near, far = alike((1, 2, 4, 8)), alike([len(common) // part for part in (2, 3, 5, 7)])
    return (near - far) / max(1 - far, 1e-9)


def _fit_recombination(profile: Profile, stretches: Sequence[Snps], rng: Generator) -> Profile:
    """Find the rate whose simulations match `likeness`. Low rates come first, as they simulate fastest."""
    window = _window(stretches)
    target = likeness(stretches, window)
    branch_length = float(profile.history.spectrum(profile.sampling.haplotypes).sum())
    rates = np.geomspace(*LINKAGE_RANGE, 9) / (branch_length * profile.spacing)
    reached = []
    for rate in rates:
        reached.append(likeness(_typical(replace(profile, recombination=float(rate)), rng), window))
        if reached[-1] <= target:
            break
    falling = np.minimum.accumulate(reached)
    recombination = np.exp(np.interp(-target, -falling, np.log(rates[: len(reached)])))
    snps = sum(map(len, stretches))
    recombination *= min(profile.mutation / recombination, 100) ** (TRUSTED_SNPS / (TRUSTED_SNPS + snps))
    return replace(profile, recombination=float(recombination))
