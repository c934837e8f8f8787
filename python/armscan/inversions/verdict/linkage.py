"""Long-range LD across a candidate: over all samples, and among those of one karyotype."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.spacing import evenly
from armscan.inversions.search.background import COMMON_FREQUENCY
from armscan.inversions.statistics.dosage import centred, is_informative, row_squares, unit_rows
from armscan.store.calls import weight_of

# Chromosomes of one arrangement recombine freely, which leaves a long-range r2 of a few hundredths at most.
COLD_LD = 0.05
_SNPS = 192
# Without this many samples of a homokaryotype that varies, karyotypes are pooled, each about its own mean.
_MIN_GROUP = 8
_MIN_PAIRS = 6


@dataclass(frozen=True)
class Linkage:
    """Mean r2 between common SNPs a quarter of the span or more apart, above that of unlinked pairs."""

    overall: float
    within: float
    nearer: tuple[float, float]  # `within` from a 16th to a quarter of the span, and from a 64th to a 16th
    with_rivals: float  # `within`, were overlapping candidates not held fixed
    groups: np.ndarray  # (panel samples,): the group of each sample used for `within`, or -1


def long_range_ld(
    calls: np.ndarray,
    coordinate: np.ndarray,
    outside: np.ndarray,
    karyotypes: Sequence[np.ndarray],
) -> Linkage:
    """`calls` and `outside` are (snps, samples), from the candidate and from the rest of the genome.

    `karyotypes` holds shares of the rarer arrangement, NaN where undecided: first the candidate's, then
    those of candidates that overlap it. A third arrangement keeps LD up among the other two's carriers,
    so if LD does not vanish at once, these are taken out too. A cold spot keeps its LD in every clade.
    """
    overall = _excess_r2(calls, coordinate, outside, np.zeros(calls.shape[1], int))[0]
    groups = _groups(calls, np.array(karyotypes[:1]))
    within = alone = _excess_r2(calls, coordinate, outside, groups)
    for used in range(2, len(karyotypes) + 1):
        finer = _groups(calls, np.array(karyotypes[:used]))
        left = _excess_r2(calls, coordinate, outside, finer)
        # Where every SNP tags one of the arrangements, none is left to measure.
        if within[0] > 0 and (np.isnan(left[0]) or (left[0] < within[0] and finer.max() == 0)):
            groups, within = finer, left
    return Linkage(overall, within[0], (within[1], within[2]), alone[0], groups)


def _groups(calls: np.ndarray, karyotypes: np.ndarray) -> np.ndarray:
    """The most diverse homokaryotype with enough samples: a young arrangement has LD of its own."""
    decided = np.isfinite(karyotypes).all(0)
    kinds, groups = np.unique(np.nan_to_num(karyotypes), axis=1, return_inverse=True)
    groups = np.where(decided, groups.ravel(), -1)
    members = [groups == number for number in np.flatnonzero(np.isin(kinds, (0, 1)).all(0))]
    members = [
        member
        for member in members
        if member.sum() >= _MIN_GROUP
        and is_informative(calls[:, member], 2, COMMON_FREQUENCY).sum() >= _MIN_PAIRS
    ]
    if not members:
        return groups
    # Scaled by the root of its size, since a larger group measures LD better.
    diversity = [np.square(centred(calls[:, member])).sum() / np.sqrt(member.sum()) for member in members]
    return np.where(members[int(np.argmax(diversity))], 0, -1)


def within_groups(calls: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Allele shares about their group's mean, for the samples that have a group."""
    parts = [centred(calls[:, groups == group]) for group in np.unique(groups[groups >= 0])]
    return np.concatenate([np.empty((len(calls), 0), np.float32), *parts], axis=1)


def _common(calls: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that are common within the groups, and their values as unit rows."""
    used = calls[:, groups >= 0]
    rows = np.flatnonzero(is_informative(used, 2, COMMON_FREQUENCY))
    rows = rows[evenly(len(rows), 2 * _SNPS)]
    values = within_groups(calls[rows], groups)
    varies = np.flatnonzero(row_squares(values) > row_squares(centred(used[rows])) / 2)
    varies = varies[evenly(len(varies), _SNPS)]
    return rows[varies], unit_rows(values[varies])


def _excess_r2(
    calls: np.ndarray, coordinate: np.ndarray, outside: np.ndarray, groups: np.ndarray
) -> list[float]:
    """For far pairs, and then for each class of nearer ones."""
    rows, values = _common(calls, groups)
    classes = distance_classes(coordinate[rows], coordinate[-1] - coordinate[0])
    if not len(rows):
        return [np.nan] * len(classes)
    _, unlinked = _common(outside[evenly(len(outside), 3 * _SNPS)], groups)
    # Pairs with the rest of the genome hold what sampling, relatives and structure give any two SNPs.
    if len(unlinked) >= _SNPS // 8:
        baseline = np.square(values @ unlinked.T).mean()
    else:
        freedom = values.shape[1] - len(np.unique(groups[groups >= 0]))
        baseline = 1 / max(freedom, 1)
    excess = (np.square(values @ values.T) - baseline) / max(1 - baseline, 0.1)
    # Missing and uncertain calls weaken true LD, and leave the baseline as it is.
    rate = weight_of(calls[rows][:, groups >= 0]).mean(1)
    weight = np.outer(rate, rate)
    return [
        float(np.clip(excess[pairs].sum() / weight[pairs].sum(), 0, 1))
        if pairs.sum() >= _MIN_PAIRS
        else np.nan
        for pairs in classes
    ]


def distance_classes(coordinate: np.ndarray, span: float) -> list[np.ndarray]:
    """Masks of the pairs that are over a quarter of the span apart, over a 16th, and over a 64th."""
    apart = (coordinate[:, None] - coordinate) / max(span, 1)
    return [(apart > low) & (apart <= high) for low, high in ((1 / 4, 1), (1 / 16, 1 / 4), (1 / 64, 1 / 16))]


def r2_matrix(values: np.ndarray) -> np.ndarray:
    """r2 between centred rows; NaN for those that do not vary."""
    varies = row_squares(values) > 1e-6
    values = unit_rows(values.copy())
    return np.where(varies[:, None] & varies, np.minimum(np.square(values @ values.T), 1), np.float32("nan"))
