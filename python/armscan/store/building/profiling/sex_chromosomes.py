"""Contigs on which some samples have one chromosome, though they are written as homozygous diploids."""

import numpy as np

from armscan.core.names import is_named_x_or_z
from armscan.store.building.profiling.survey import frequency_of, is_common, shares_and_weights, spread
from armscan.store.calls import heterozygosity
from armscan.store.reading import Store
from armscan.store.traits import SampleTraits

# In humans PLINK's codes 23, 24 and 26 are X, Y and the mitochondrion, but in sheep and cattle they are
# autosomes.
_X_CODE, _NOT_RECOMBINING_CODES = "23", ("24", "26")
_SNPS, _MOST_CALLS, _FEWEST_CALLS = 2048, 1 << 24, 20
# A haploid has under this share of the expected heterozygosity, from errors and the pseudoautosomal regions.
_HAPLOID = 0.1
# On a numbered contig a sample or two without heterozygotes are more likely inbred.
_FEWEST_MALES = 0.1


def may_be_sex_chromosome(chrom: str) -> bool:
    return is_named_x_or_z(chrom) or chrom in (_X_CODE, *_NOT_RECOMBINING_CODES)


def find_haploids(store: Store, outbred: np.ndarray | None) -> SampleTraits:
    """`outbred` marks the samples that are heterozygous on other contigs, or is None if there are too few of
    those.
    """
    traits = SampleTraits()
    for chrom in dict.fromkeys(arm.chrom for arm in store.arms if may_be_sex_chromosome(arm.chrom)):
        arms = [arm for arm in store.arms if arm.chrom == chrom]
        calls = store.calls_at(spread(store, arms, min(_SNPS, _MOST_CALLS // len(store.samples))))
        frequency = frequency_of(*shares_and_weights(calls))
        common = is_common(frequency)
        seen, visible = heterozygosity(calls[common])
        expected, judged = (
            2 * frequency[common] * (1 - frequency[common]) @ visible,
            visible.sum(0) >= _FEWEST_CALLS,
        )
        haploid = judged & (seen.sum(0) < _HAPLOID * expected)
        if outbred is not None:
            judged &= outbred
            haploid &= outbred
        # With no other contig, only diploids beside them show that these samples are not all inbred.
        elif np.count_nonzero(judged & (seen.sum(0) > expected / 2)) < _FEWEST_MALES * judged.sum():
            continue
        least = 0 if is_named_x_or_z(chrom) else _FEWEST_MALES if chrom == _X_CODE else 1 - _FEWEST_MALES
        if haploid.sum() > least * judged.sum():
            traits.haploid[chrom] = np.flatnonzero(haploid).tolist()
            if chrom in _NOT_RECOMBINING_CODES:
                traits.not_recombining.append(chrom)
    return traits
