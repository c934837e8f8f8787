"""Pseudo-haploid samples, whose every call is one read of a diploid, as for ancient DNA.

Like a haploid or an inbred line, such a sample has no heterozygous call. But its calls at neighbouring SNPs
come from either chromosome at random, so they disagree even where those SNPs are in perfect LD.
"""

from collections.abc import Collection, Sequence

import numpy as np

from armscan.store.arms import Arm
from armscan.store.building.profiling.survey import Survey, frequency_of, shares_and_weights, stretches
from armscan.store.reading import Store

# A sample with under this share of the expected heterozygosity has none but errors.
_HOMOZYGOUS = 0.03
_SNPS, _MOST_CALLS, _LAGS = 1024, 1 << 22, (1, 2, 3)
_COMMON_FREQUENCY = 0.15
_FEWEST_SAMPLES, _FEWEST_PAIRS = 16, 30
# Single reads turn an r2 of 1 into 0.25. So many pairs pass the first of these values, and none the second.
_LINKED_R2, _PERFECT_R2 = 0.15, 0.8
# Where this share of neighbours are linked, a fifth or more of those are in perfect LD on real chromosomes.
_LINKED_SHARE, _PERFECT_SHARE = 0.1, 0.03


def one_read_samples(
    store: Store, arms: Sequence[Arm], survey: Survey, haploid: Collection[int]
) -> list[int]:
    """The samples that the LD shows to be pseudo-haploid. Those known to be `haploid` are not."""
    has_heterozygotes = survey.common_heterozygosity >= _HOMOZYGOUS * survey.expected_heterozygosity
    suspects = ~has_heterozygotes & ~np.isin(np.arange(len(has_heterozygotes)), list(haploid))
    if not suspects.any() or not len(survey.frequency):
        return []
    values, called = _common_snps(store, arms)
    if np.count_nonzero(has_heterozygotes) >= _FEWEST_SAMPLES:
        return np.flatnonzero(suspects & _breaks_perfect_pairs(values, called, has_heterozygotes)).tolist()
    if np.count_nonzero(suspects) < _FEWEST_SAMPLES:
        return []
    values, called = values[:, suspects], called[:, suspects]
    near = np.concatenate([_correlation(values, called, lag) for lag in _LAGS]) ** 2
    # Distant pairs show what chance and population structure give.
    far = _correlation(values, called, len(values) // 2) ** 2
    if min(len(near), len(far)) < _FEWEST_PAIRS:
        return []
    linked = np.mean(near > _LINKED_R2) - np.mean(far > _LINKED_R2)
    halved = linked > _LINKED_SHARE and np.mean(near > _PERFECT_R2) < _PERFECT_SHARE * linked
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
    """r between each SNP and the one `lag` after it, over the samples that have both; 0 if there are few."""
    both = called[lag:] * called[: len(called) - lag]
    count = np.maximum(both.sum(1, keepdims=True), 1)
    one, other = (
        both * (x - (both * x).sum(1, keepdims=True) / count) for x in (values[: len(both)], values[lag:])
    )
    spread = np.sqrt((one**2).sum(1) * (other**2).sum(1))
    return np.where(count[:, 0] >= _FEWEST_SAMPLES / 2, (one * other).sum(1) / np.maximum(spread, 1e-6), 0)


def _breaks_perfect_pairs(values: np.ndarray, called: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(samples,) whether a sample's calls disagree at SNPs that are in perfect LD among the `reference`
    samples.
    """
    disagree, expected, pairs = np.zeros((3, values.shape[1]))
    for lag in _LAGS:
        r = _correlation(values[:, reference], called[:, reference], lag)
        rows = np.flatnonzero(r**2 > 0.95)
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
