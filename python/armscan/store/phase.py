"""Phase in the store, which keeps it for diploid heterozygotes.

A row flagged PHASED has two words for each 64 samples: the calls with REF first, and those with ALT first.
One flagged PHASE_SETS then has a uint32 for each of those calls, which names its phase set.
"""

from dataclasses import dataclass

import numpy as np

from armscan.core.kernels import bare_kernel, inlined_kernel, integer
from armscan.core.simd import LANES, bit_count, lowest_bit, matches
from armscan.store.packing import PHASE_SETS, PHASED, phase_start

# The order of a call's alleles.
UNPHASED, REF_FIRST, ALT_FIRST = range(3)


@dataclass(frozen=True)
class Phase:
    """Arrays of shape (snps, samples).

    Two calls of a sample are in phase if both have an order and one set.
    """

    order: np.ndarray  # uint8: UNPHASED for any call but a phased heterozygote
    phase_set: np.ndarray  # uint32: FORMAT/PS, or 0 where the whole contig is one set


@inlined_kernel
def order_of(phased: bool | np.bool_, first: int, second: int) -> int:
    """The order of a diploid call with these alleles, where any but 0 counts as ALT."""
    return (REF_FIRST + (first > 0)) * integer(phased & (first != second))


@inlined_kernel
def pack_phase(
    order: np.ndarray, sets: np.ndarray, samples: int, words: np.ndarray, at: int
) -> tuple[int, int]:
    """Write a row's phase at `words[at]`, if it has any.

    `sets` may be empty. Returns its flags and its end.
    """
    end, phased = at, 0
    for first in range(0, samples, LANES):
        inside = -1 if samples - first >= LANES else (1 << (samples - first)) - 1
        words[end] = matches(order, first, REF_FIRST) & inside
        words[end + 1] = matches(order, first, ALT_FIRST) & inside
        phased, end = phased | words[end] | words[end + 1], end + 2
    if not phased:
        return 0, at
    if not len(sets):
        return PHASED, end
    written = 0
    for sample in range(samples):
        if order[sample]:
            name = max(sets[sample], 0) & 0xFFFFFFFF
            words[end + written // 2] = words[end + written // 2] | name << 32 if written % 2 else name
            written += 1
    return PHASED | PHASE_SETS, end + (written + 1) // 2


@bare_kernel
def count_phased(
    words: np.ndarray, offsets: np.ndarray, layouts: np.ndarray, samples: int, counts: np.ndarray
) -> None:
    """Add each row's number of phased calls to `counts`."""
    for row in range(len(offsets)):
        at = offsets[row] + phase_start(layouts[row], samples)
        for word in range(2 * ((samples + LANES - 1) // LANES) if layouts[row] & PHASED else 0):
            counts[row] += bit_count(words[at + word])


@bare_kernel
def unpack_phase(
    words: np.ndarray, offsets: np.ndarray, layouts: np.ndarray, order: np.ndarray, sets: np.ndarray
) -> None:
    """Fill in `order` and `sets`, which are (rows, samples) and start as zeros."""
    samples = order.shape[1]
    for row in range(len(offsets)):
        at, read = offsets[row] + phase_start(layouts[row], samples), 0
        names = at + 2 * ((samples + LANES - 1) // LANES)
        for first in range(0, samples if layouts[row] & PHASED else 0, LANES):
            phased = words[at] | words[at + 1]
            while phased:
                bit = lowest_bit(phased)
                order[row, first + bit] = REF_FIRST if words[at] >> bit & 1 else ALT_FIRST
                if layouts[row] & PHASE_SETS:
                    sets[row, first + bit] = words[names + read // 2] >> 32 * (read % 2)
                phased, read = phased & (phased - 1), read + 1
            at += 2
