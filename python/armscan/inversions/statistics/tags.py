"""Tag SNPs: choosing them, and estimating from them each sample's share of an arrangement."""

from dataclasses import dataclass

import numpy as np

from armscan.inversions.statistics.association import chance_r2
from armscan.inversions.statistics.dosage import alt_frequency, centred, row_squares
from armscan.store.calls import weight_of

# Tags are drawn from this many slices of equal length, so that one dense block of SNPs cannot outvote the
# rest. The first slice, the last, and those between them are three zones, each with a vote.
SLICES = 8
_TAGS_PER_SLICE = 48
# Its multiples, modulo 1, break ties evenly along the interval.
_GOLDEN_RATIO = 1.618033988749895


@dataclass(frozen=True)
class Scores:
    """Tags' estimate of each sample's share of one arrangement, on the scale of the best tags' alleles."""

    value: np.ndarray  # (samples,)
    coverage: np.ndarray  # (samples,): share of the tags' weight that was called


def peak_r2(r2: np.ndarray) -> float:
    """The level of the best tags: the third highest r2, as the seed and a neighbour may fit by design."""
    return float(np.partition(r2, -min(3, len(r2)))[-min(3, len(r2))]) if len(r2) else 0.0


def choose_tags(r2: np.ndarray, coordinate: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows to genotype with, and the slice of each. `coordinate` is sorted, in bases."""
    peak = peak_r2(r2)
    rows = np.flatnonzero(r2 >= min(peak, max(peak / 4, chance_r2(samples))))
    slices = slice_of(coordinate[rows])
    # Taking the very best of many good tags would favour those that repeat the axis's own errors.
    merit = np.minimum(r2[rows], 0.7 * peak) + 1e-4 * (np.arange(len(rows)) * _GOLDEN_RATIO % 1)
    order = np.lexsort((-merit, slices))
    kept = np.sort(order[np.arange(len(rows)) - np.searchsorted(slices, slices) < _TAGS_PER_SLICE])
    return rows[kept], slices[kept]


def slice_of(coordinate: np.ndarray) -> np.ndarray:
    offset = coordinate - coordinate[:1]
    return offset * SLICES // (offset[-1:] + 1)


@dataclass(frozen=True)
class Regression:
    """Each tag's allele share as a line in the axis, fitted over the called samples."""

    values: np.ndarray  # (tags, samples): allele share minus the line's value at the axis's mean
    called: np.ndarray  # (tags, samples) float32: the weight of each call
    level: np.ndarray  # (tags,): that value
    slope: np.ndarray
    r2: np.ndarray


def regress(calls: np.ndarray, axis: np.ndarray) -> Regression:
    axis = (axis - axis.mean()).astype(np.float32)
    values, called = centred(calls), weight_of(calls)
    count = np.maximum(called.sum(1), 1)
    mean = called @ axis / count
    spread = np.maximum(called @ axis**2 - count * mean**2, count * axis.var() / 2 + 1e-12)
    slope = values @ axis / spread
    r2 = np.minimum(slope**2 * spread / np.maximum(row_squares(values), 1e-12), 1)
    values += called * (slope * mean)[:, None]
    return Regression(values, called, alt_frequency(calls) - slope * mean, slope, r2)


def tag_weights(r2: np.ndarray) -> np.ndarray:
    """The inverse of each tag's error, which is never taken to be quite 0."""
    return r2 / (1.1 - r2)


def score_samples(calls: np.ndarray, slices: np.ndarray, axis: np.ndarray) -> Scores:
    """One round of weighted least squares: tags are fitted to `axis`, then samples to the tags."""
    fit = regress(calls, axis)
    weight = tag_weights(fit.r2)
    zones = np.array([slices == 0, (slices > 0) & (slices < SLICES - 1), slices == SLICES - 1])
    member = zones[zones.any(1)] * weight
    seen = member @ fit.called
    votes = (member / np.where(fit.r2 > 1e-6, fit.slope, np.inf)) @ fit.values / np.maximum(seen, 1e-9)
    seen /= np.maximum(member.sum(1, keepdims=True), 1e-9)
    say = _say(votes, seen, float(axis.var()))
    coverage = say @ seen / say.sum()
    combined = say @ (seen * votes) / np.maximum(say @ seen, 1e-9)
    best = fit.r2 >= 0.9 * peak_r2(fit.r2)
    level = np.where(fit.slope > 0, fit.level, 1 - fit.level)[best].mean()
    return Scores(level + np.abs(fit.slope[best]).mean() * combined, coverage)


def _say(votes: np.ndarray, seen: np.ndarray, variance: float) -> np.ndarray:
    """Each zone's weight is the inverse of its error, which is how far it differs from both others.

    A double crossover swaps the middle and leaves the ends right; a recombinant flank spoils one end.
    Agreement with the last round's axis would only entrench whichever zone was ahead.
    """
    if len(votes) < 3:
        return np.ones(len(votes))
    weight = seen.prod(0)
    error = ((votes - votes[[1, 2, 0]]) * (votes - votes[[2, 0, 1]])) @ weight / max(weight.sum(), 1e-9)
    return 1 / (np.maximum(error, 0) / max(variance, 1e-12) + 0.01)
