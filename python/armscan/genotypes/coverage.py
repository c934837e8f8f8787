"""What an all-sites VCF or a gVCF says about which bases could be called."""

import numpy as np

from armscan.genotypes import intervals
from armscan.genotypes.records import INVARIANT_SPAN, POSITION_BITS, UNCALLED_SPAN, genome_key

# Records must cover more than this share of a contig, from its first record to its last.
_MOST = 0.5
# A few neighbouring records on a short scaffold cover their own span too, and say nothing.
_FEWEST_INVARIANT_BASES = 100


def uncallable(spans: np.ndarray, row_keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The stretches without a call, on those contigs where records cover most bases.

    `spans` are SPANs, `row_keys` the sorted genome keys of the other records, and `lengths` every contig's.
    """
    stretches = genome_key(spans["contig"][:, None], np.column_stack([spans["start"], spans["end"]]))
    contigs, invariant = _bases(intervals.union(stretches[spans["kind"] == INVARIANT_SPAN]))
    candidates = contigs[invariant >= _FEWEST_INVARIANT_BASES]
    if not len(candidates):
        return intervals.NONE
    variants = np.column_stack([row_keys, row_keys])
    covered = intervals.union(stretches, variants)
    contigs, bases = _bases(covered)
    first, stop = (np.searchsorted(covered[:, 0], genome_key(contigs + step, 0)) for step in (0, 1))
    extent = covered[stop - 1, 1] - covered[first, 0] + 1
    dense = contigs[(bases > _MOST * extent) & np.isin(contigs, candidates)]
    whole = np.column_stack([genome_key(dense, 1), genome_key(dense, lengths[dense])])
    return intervals.subtract(whole, intervals.union(stretches[spans["kind"] != UNCALLED_SPAN], variants))


def _bases(stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The contigs that `stretches` touch, and the bases on each."""
    contigs, which = np.unique(stretches[:, 0] >> POSITION_BITS, return_inverse=True)
    return contigs, np.bincount(which, stretches[:, 1] - stretches[:, 0] + 1, len(contigs))
