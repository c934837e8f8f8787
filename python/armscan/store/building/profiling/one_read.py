"""Pseudo-haploid samples, whose every call is one read of a diploid, as for ancient DNA.

Hard calls at a mean depth near 1 are nearly the same, and are treated alike.

Like a haploid or an inbred line, such a sample has few or no heterozygous calls. But its calls at
neighbouring SNPs come from either chromosome at random, so they disagree even where those SNPs are in perfect
LD.
"""

from collections.abc import Collection, Sequence

import numpy as np

from armscan.store.arms import Arm
from armscan.store.building.profiling.survey import Survey, frequency_of, shares_and_weights, stretches
from armscan.store.reading import Store

# Hard calls show under this share of the expected heterozygosity at a mean depth of 2 or less.
_HOMOZYGOUS = 0.5
_SNPS, _MOST_CALLS, _LAGS = 1024, 1 << 22, (1, 2, 3)
_COMMON_FREQUENCY = 0.15
# Among fewer samples, not even an r of 1 is significantly above that of single reads.
_FEWEST_SAMPLES, _FEWEST_PAIRS = 14, 30
# Single reads turn an r of 1 into 0.5, and two reads on average into 0.7. So many pairs of neighbours pass
# the first of these values, and none passes the second by more than chance.
_LINKED_R, _HIGHEST_R, _DEVIATIONS = 0.39, 0.7, 2.5
# Where this share of neighbours are linked, a twelfth or more of those pass it on real chromosomes.
_LINKED_SHARE, _PERFECT_SHARE = 0.1, 0.04


def one_read_samples(store: Store, arms: Sequence[Arm], survey: Survey, exempt: Collection[int]) -> list[int]:
    """The samples that the LD shows to be pseudo-haploid. Those that are `exempt` are not tested."""
    has_heterozygotes = survey.common_heterozygosity >= _HOMOZYGOUS * survey.expected_heterozygosity
    suspects = ~has_heterozygotes & ~np.isin(np.arange(len(has_heterozygotes)), list(exempt))
    if not suspects.any() or not len(survey.frequency):
        return []
    values, called = _common_snps(store, arms)
    if np.count_nonzero(has_heterozygotes) >= _FEWEST_SAMPLES:
        return np.flatnonzero(suspects & _breaks_perfect_pairs(values, called, has_heterozygotes)).tolist()
    if np.count_nonzero(suspects) < _FEWEST_SAMPLES:
        return []
    values, called = values[:, suspects], called[:, suspects]
    near, samples = np.concatenate([_correlation(values, called, lag) for lag in _LAGS], axis=1)
    near, samples = abs(near[samples >= _FEWEST_SAMPLES]), samples[samples >= _FEWEST_SAMPLES]
    # Distant pairs show what chance and population structure give.
    far, far_samples = _correlation(values, called, len(values) // 2)
    far = abs(far[far_samples >= _FEWEST_SAMPLES])
    if min(len(near) * _LINKED_SHARE, len(far)) < _FEWEST_PAIRS:
        return []
    linked = np.mean(near > _LINKED_R) - np.mean(far > _LINKED_R)
    # Fisher's transformation of r has a variance of 1 / (samples - 3).
    excess = (np.arctanh(np.minimum(near, 1 - 1 / samples)) - np.arctanh(_HIGHEST_R)) * np.sqrt(samples - 3)
    halved = linked > _LINKED_SHARE and np.mean(excess > _DEVIATIONS) < _PERFECT_SHARE * linked
    return np.flatnonzero(suspects).tolist() if halved else []


def _common_snps(store: Store, arms: Sequence[Arm]) -> tuple[np.ndarray, np.ndarray]:
    """(snps, samples) for runs of common SNPs: the shares of ALT, and 1 where there is a call."""
    pieces = []
    for arm, first, stop in stretches(store, arms, min(_SNPS, _MOST_CALLS // len(store.samples) + 8)):
        shares, weights = shares_and_weights(store.calls(arm, first, stop))
        common = abs(frequency_of(shares, weights) - 0.5) <= 0.5 - _COMMON_FREQUENCY
        pieces.append((shares[common], weights[common]))
    values, called = map(np.concatenate, zip(*pieces, strict=True))
    return values, called


def _correlation(values: np.ndarray, called: np.ndarray, lag: int) -> np.ndarray:
    """(2, pairs): r between each SNP and the one `lag` after it, and the samples that have both."""
    both = called[lag:] * called[: len(called) - lag]
    count = np.maximum(both.sum(1, keepdims=True), 1)
    one, other = (
        both * (x - (both * x).sum(1, keepdims=True) / count) for x in (values[: len(both)], values[lag:])
    )
    spread = np.sqrt((one**2).sum(1) * (other**2).sum(1))
    return np.array([(one * other).sum(1) / np.maximum(spread, 1e-6), count[:, 0]])


def _breaks_perfect_pairs(values: np.ndarray, called: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(samples,) whether a sample's calls disagree at SNPs that are in perfect LD among the `reference`
    samples.
    """
    disagree, expected, pairs = np.zeros((3, values.shape[1]))
    for lag in _LAGS:
        r, samples = _correlation(values[:, reference], called[:, reference], lag)
        rows = np.flatnonzero((r**2 > 0.95) & (samples >= _FEWEST_SAMPLES / 2))
        both, partner = (
            called[rows] * called[rows + lag],
            np.where(r[rows, None] > 0, values[rows + lag], 1 - values[rows + lag]),
        )
        frequency = frequency_of(values[rows], called[rows])
        disagree += (both * abs(values[rows] - partner)).sum(0)
        # Half of a heterozygote's pairs of reads come from different chromosomes.
        expected += frequency * (1 - frequency) @ both
        pairs += both.sum(0)
    return (pairs >= _FEWEST_PAIRS) & (disagree > expected / 3)
