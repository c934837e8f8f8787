"""What an all-sites VCF or a gVCF says about which bases could be called."""

import numpy as np

from armscan.core import intervals
from armscan.core.intervals import MAX_POSITION, POSITION_BITS, genome_key
from armscan.formats.blocks import INVARIANT_SPAN, UNCALLED_SPAN
from armscan.store.building.runs import RunReader

_GROUP_ITEMS = 1 << 18
# Records must cover more than this share of a contig, from its first record to its last.
_MOST = 0.5
# A few neighbouring records on a short scaffold cover their own span too, and say nothing.
_FEWEST_INVARIANT_BASES = 100


def uncallable(rows: RunReader, spans: RunReader, lengths: np.ndarray) -> np.ndarray:
    """The stretches without a call, on those contigs where records cover most bases."""
    runs = np.concatenate([rows.runs, spans.runs])
    contig, low, high = runs["contig"], np.full(len(lengths), MAX_POSITION), np.zeros(len(lengths), np.int64)
    np.minimum.at(low, contig, runs["low"])
    np.maximum.at(high, contig, runs["high"])
    # Overlapping records count twice here, so this rules out only contigs that are surely sparse.
    possible = np.bincount(contig, runs["bases"], len(lengths)) > _MOST * (high - low + 1)
    possible &= (
        np.bincount(spans.runs["contig"], spans.runs["bases"], len(lengths)) >= _FEWEST_INVARIANT_BASES
    )
    group_of = np.cumsum(np.bincount(contig, runs["count"], len(lengths)) * possible) // _GROUP_ITEMS
    found = [intervals.NONE]
    for group in np.unique(group_of[possible]):
        chosen = possible & (group_of == group)
        variants, others = (
            reader.read(np.flatnonzero(chosen[reader.runs["contig"]]))[0] for reader in (rows, spans)
        )
        found.append(_uncallable(others, genome_key(variants["contig"], variants["position"]), lengths))
    return np.concatenate(found)


def _uncallable(spans: np.ndarray, row_keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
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
