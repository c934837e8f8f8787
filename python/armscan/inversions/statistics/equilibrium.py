"""Counts of karyotypes, and their test against Hardy-Weinberg proportions."""

import math

import numpy as np

# A cohort's sex ratio is as uncertain as if this many of each sex had been seen.
_SEX_RATIO_PRIOR = 25
# The odds of a sex-linked block against an inversion of the frequency that fits best, before the counts.
_SEX_LINKED_ODDS = 0.3
# This share of a sex-linked block's samples may seem to have two copies.
_MISCALLED = 0.01


def karyotype_counts(copies: np.ndarray, ploidy: np.ndarray) -> np.ndarray:
    """Samples with 0, 1, ... copies, up to the highest ploidy."""
    return np.bincount(copies[copies >= 0], minlength=ploidy.max(initial=1) + 1)


def main_counts(copies: np.ndarray, ploidy: np.ndarray) -> np.ndarray:
    """The same for samples of the commonest ploidy above 1, as haploids say nothing about mating."""
    usual = max(int(np.bincount(ploidy[ploidy > 1], minlength=1).argmax()), 1)
    return np.bincount(copies[(copies >= 0) & (ploidy == usual)], minlength=usual + 1)


def hardy_weinberg_p(counts: np.ndarray) -> float:
    """Two-sided p: exact for diploids, a test of the variance for polyploids, and NaN for haploids."""
    ploidy, samples = len(counts) - 1, int(counts.sum())
    if ploidy < 2 or not samples:
        return np.nan
    copies = np.arange(ploidy + 1)
    frequency = counts @ copies / (samples * ploidy)
    if not 0 < frequency < 1:
        return 1.0
    if ploidy == 2:
        return _exact_p(samples, int(counts[1] + 2 * min(counts[0], counts[2])), int(counts[1]))
    dispersion = (
        counts @ (copies - ploidy * frequency) ** 2 / (samples * ploidy * frequency * (1 - frequency))
    )
    return math.erfc(abs(dispersion - 1) * math.sqrt(samples * ploidy / (4 * (ploidy - 1))))


def sex_linked_chance(counts: np.ndarray) -> float:
    """That one sex carries one copy and the other none, and not that the samples mate at random."""
    if len(counts) < 3 or not counts[1:].any():
        return 0.0
    ploidy, copies = len(counts) - 1, np.arange(len(counts))
    rarer, ways = counts @ copies / (counts.sum() * ploidy), [math.comb(ploidy, k) for k in copies]
    at_random = counts @ np.log(np.maximum(ways * rarer**copies * (1 - rarer) ** copies[::-1], 1e-9))
    by_sex = _log_beta(*(_SEX_RATIO_PRIOR + counts[:2])) - _log_beta(_SEX_RATIO_PRIOR, _SEX_RATIO_PRIOR)
    by_sex += counts[2:].sum() * math.log(_MISCALLED) + math.log(_SEX_LINKED_ODDS)
    return math.exp(by_sex - np.logaddexp(by_sex, at_random))


def _log_beta(one: float, other: float) -> float:
    return math.lgamma(one) + math.lgamma(other) - math.lgamma(one + other)


def _exact_p(samples: int, rarer: int, heterozygotes: int) -> float:
    """Wigginton, Cutler and Abecasis (2005): the chance of a count that is no likelier than this one."""
    possible = np.arange(rarer % 2, rarer - 1, 2)
    rare_homozygotes = (rarer - possible) // 2
    ratio = 4 * rare_homozygotes * (samples - possible - rare_homozygotes) / ((possible + 1) * (possible + 2))
    log_chance = np.concatenate([[0], np.cumsum(np.log(ratio))])
    chance = np.exp(log_chance - log_chance.max())
    return float(chance[chance <= chance[heterozygotes // 2] * (1 + 1e-9)].sum() / chance.sum())
