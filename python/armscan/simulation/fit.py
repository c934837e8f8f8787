"""The history, diversity, recombination and damage that make simulations resemble a cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from armscan.simulation.damage import Damage
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, draw_region
from armscan.simulation.snps import Sampling, Snps

# Epochs on a log scale, in 4N generations: about as many as a spectrum can tell apart.
EPOCH_STARTS = (0.0, 0.003, 0.01, 0.03, 0.08, 0.2, 0.5)
# Linked SNPs are not independent, so no bin of the spectrum is trusted to better than this.
SPECTRUM_ERROR = 0.02
# Statistics are medians over windows of this many SNPs, so that sweeps and gaps do not move them.
WINDOW = 256
# Recombinations for each SNP seen. Beyond the top, neighbours are all but unlinked.
LINKAGE_RANGE = (0.03, 24.0)
_FIT_REGIONS = 40


def fit_profile(
    stretches: Sequence[Snps], sampling: Sampling, damage: Damage, history: History | None, rng: Generator
) -> Profile:
    """Fit to `stretches` of consecutive SNPs. `damage` holds what was counted; `history` may be given."""
    observed = sum(sampling.spectrum(stretch.minor) for stretch in stretches) + 0.0
    seen_as = _observation_matrix(sampling, damage, rng)
    history = (history or _fit_history(np.asarray(observed), seen_as, sampling.haplotypes)).normalised()
    expected = history.spectrum(sampling.haplotypes) @ seen_as
    # Whatever the history leaves unexplained, such as a filter or an array's choice of SNPs, is thinning.
    kept = observed / expected
    kept = np.minimum(kept / np.quantile(kept, 0.9), 1)
    damage = replace(damage, kept=tuple(kept))
    if not sampling.folded:
        damage = replace(damage, mispolarised=_fit_mispolarised(stretches, sampling, damage, history, rng))
    spacing = float(np.median(window_spacing(stretches)))
    mutation = 1 / (spacing * float(expected @ kept))
    profile = Profile(sampling, damage, history, mutation, mutation, spacing)
    return _fit_recombination(profile, stretches, rng)


def windows(values: np.ndarray) -> np.ndarray:
    """(windows, WINDOW) consecutive values; what is left over is dropped."""
    return values[: len(values) // WINDOW * WINDOW].reshape(-1, WINDOW)


def window_spacing(stretches: Sequence[Snps]) -> np.ndarray:
    """Mean bases between SNPs, in each window."""
    position = np.concatenate([windows(stretch.position) for stretch in stretches])
    return np.maximum(position[:, -1] - position[:, 0], 1) / (WINDOW - 1)


def _observation_matrix(sampling: Sampling, damage: Damage, rng: Generator) -> np.ndarray:
    """(haplotypes - 1, bins) chance that each true derived count is seen in each bin."""
    repeats, bins = 400, len(sampling.bin_edges)
    derived = np.arange(1, sampling.haplotypes).repeat(repeats)
    frequency = damage.observe(derived, sampling, rng)
    cells = (derived - 1) * bins + sampling.bins(np.minimum(frequency, 1 - frequency))
    return np.bincount(cells, frequency > 0, (sampling.haplotypes - 1) * bins).reshape(-1, bins) / repeats


def _fit_history(observed: np.ndarray, seen_as: np.ndarray, haplotypes: int) -> History:
    """The smoothest history that explains the folded spectrum, by damped Gauss-Newton steps."""
    excess = observed / (History().spectrum(haplotypes) @ seen_as)
    # A filter empties the rarest bins and bites into the next, which then say nothing of history.
    first = int(np.argmax(excess > 0.4 * np.median(excess[len(excess) // 2 :])))
    used = np.arange(len(observed)) >= min(first + (first > 0), len(observed) - 1)
    weight = used / np.sqrt(SPECTRUM_ERROR**2 + 10 / (observed + 1))

    def history(logs: np.ndarray) -> History:
        return History(EPOCH_STARTS, tuple(np.exp(logs)))

    def residuals(logs: np.ndarray) -> np.ndarray:
        misfit = np.log((observed + 0.5) / (history(logs).spectrum(haplotypes) @ seen_as))
        misfit -= np.average(misfit, weights=weight**2)
        return np.concatenate([weight * misfit, np.diff(logs), 0.5 * logs])

    logs, steps = np.zeros(len(EPOCH_STARTS)), 1e-4 * np.eye(len(EPOCH_STARTS))
    for _ in range(20):
        here = residuals(logs)
        slopes = np.array([(residuals(logs + step) - here) / 1e-4 for step in steps]).T
        logs -= 0.5 * np.clip(np.linalg.lstsq(slopes, here)[0], -1, 1)
    return history(logs.clip(-3, 4).round(3))


def _fit_mispolarised(
    stretches: Sequence[Snps], sampling: Sampling, damage: Damage, history: History, rng: Generator
) -> float:
    """The share of wrong ancestral alleles that explains the excess of nearly fixed derived ones."""

    def flipped_share(frequency: np.ndarray) -> float:
        return float((frequency > 0.8).sum() / max(1, ((frequency > 0) & (abs(frequency - 0.5) > 0.3)).sum()))

    spectrum = history.spectrum(sampling.haplotypes)
    derived = np.arange(1, sampling.haplotypes).repeat(np.rint(1e5 * spectrum / spectrum.sum()).astype(int))
    none, every = (
        flipped_share(replace(damage, mispolarised=share).observe(derived, sampling, rng)) for share in (0, 1)
    )
    observed = flipped_share(np.concatenate([stretch.frequency for stretch in stretches]))
    return float(np.clip((observed - none) / max(every - none, 1e-6), 0, 0.5))


def likeness(stretches: Sequence[Snps]) -> float:
    """How much more alike in frequency nearby common SNPs are than distant ones: 0 without linkage.

    SNPs on one branch share a frequency, and recombination breaks such runs up. This is the linkage
    that the network can see, and it needs neither phase nor genotypes.
    """
    scale = np.arcsin(np.sqrt(np.concatenate([windows(stretch.minor) for stretch in stretches])))
    common = scale >= np.quantile(scale, 0.5)
    values, owner = scale[common], np.nonzero(common)[0]
    lags = (1, 2, 4, 8, 16, 32)
    near = sum(abs(values - np.roll(values, lag)) for lag in lags) / len(lags)
    far = abs(values - np.roll(values, len(values) // 2)).mean()
    counts = np.bincount(owner)
    return 1 - float(np.median(np.bincount(owner, near)[counts > 0] / counts[counts > 0]) / max(far, 1e-9))


def _fit_recombination(profile: Profile, stretches: Sequence[Snps], rng: Generator) -> Profile:
    """Match `likeness` by simulation, climbing from the cheapest rate, then match the spacing."""
    target = likeness(stretches)
    branch_length = float(profile.history.spectrum(profile.sampling.haplotypes).sum())
    rates = np.geomspace(*LINKAGE_RANGE, 9) / (branch_length * profile.spacing)
    reached = []
    for rate in rates:
        trial = replace(profile, recombination=float(rate))
        regions = [draw_region(trial, TYPICAL, None, rng).snps for _ in range(_FIT_REGIONS)]
        reached.append(likeness(regions))
        if reached[-1] <= target:
            break
    falling = np.minimum.accumulate(reached)
    recombination = np.exp(np.interp(-target, -falling, np.log(rates[: len(reached)])))
    mutation = profile.mutation * np.median(window_spacing(regions)) / profile.spacing
    return replace(profile, mutation=float(mutation), recombination=float(recombination))
