"""Rows of the store turned on their side: for each sample, one bit a SNP."""

import numpy as np

from armscan.core.kernels import bare_kernel, integer
from armscan.core.sharing import CALLED, FIRST, SECOND
from armscan.core.simd import LANES
from armscan.store.calls import alleles_called, alt_copies
from armscan.store.packing import PHASE_SETS, PHASED, WIDE, call_layout, phase_start

# The masks of the six rounds that transpose a square of 64 by 64 bits.
_HALVES = np.array(
    [sum(1 << bit for bit in range(LANES) if not bit & LANES >> 1 + step) for step in range(6)], np.int64
)


def sample_bits(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray], edges: np.ndarray, ploidy: np.ndarray, phased: bool
) -> np.ndarray:
    """(blocks, 3, samples) words. A block holds the up to 64 rows between two `edges`, from its lowest bit.

    The three words are FIRST, SECOND and CALLED, as in `core.sharing`. A call with fewer alleles than its
    sample's `ploidy` is not called, and with `phased`, nor is a heterozygote without phase.
    """
    bits = np.zeros((len(edges) - 1, 3, -(-len(ploidy) // LANES), LANES), np.int64)
    _fill(*rows, edges, ploidy, phased, bits)
    return bits.reshape(len(bits), 3, -1)[..., : len(ploidy)]


@bare_kernel
def _fill(
    words: np.ndarray,
    offsets: np.ndarray,
    layouts: np.ndarray,
    edges: np.ndarray,
    ploidy: np.ndarray,
    phased: bool,
    bits: np.ndarray,
) -> None:
    samples = len(ploidy)
    for block in range(len(edges) - 1):
        for group in range(bits.shape[2]):
            square = bits[block, :, group]
            for row in range(edges[block], edges[block + 1]):
                at, layout = offsets[row], integer(layouts[row])
                if call_layout(layout) == WIDE:
                    mixed, alt, called = _wide_row(words, at, ploidy, group * LANES)
                else:
                    one, two = words[at + 2 * group], words[at + 2 * group + 1]
                    called = ~(one & two)
                    mixed, alt = (one & ~two, two & ~one) if call_layout(layout) == 2 else (0, one & ~two)
                first, second = alt, alt | mixed
                if phased:
                    ref_first = alt_first = 0
                    if layout & (PHASED | PHASE_SETS) == PHASED:
                        at += phase_start(layout, samples) + 2 * group
                        ref_first, alt_first = words[at] & mixed, words[at + 1] & mixed
                    first, second = alt | alt_first, alt | ref_first
                    called &= ~mixed | ref_first | alt_first
                own = row - edges[block]
                square[FIRST, own], square[SECOND, own], square[CALLED, own] = first, second, called
            for plane in range(3):
                _transpose(bits[block, plane, group])


@bare_kernel
def _wide_row(words: np.ndarray, at: int, ploidy: np.ndarray, first: int) -> tuple[int, int, int]:
    """The bits of 64 samples that have both alleles, that have only ALT, and that are called."""
    mixed = only_alt = called = 0
    for sample in range(first, min(first + LANES, len(ploidy))):
        code = (words[at + (sample >> 3)] >> 8 * (sample & 7)) & 255
        alt, alleles = alt_copies(code), alleles_called(code)
        whole = integer(alleles >= max(ploidy[sample], 1)) << sample - first
        mixed, only_alt, called = (
            mixed | whole * (0 < alt < alleles),
            only_alt | whole * (alt == alleles),
            called | whole,
        )
    return mixed, only_alt, called


@bare_kernel
def _transpose(square: np.ndarray) -> None:
    """Swap ever smaller blocks across the diagonal."""
    for step in range(len(_HALVES)):
        width, mask = LANES >> 1 + step, _HALVES[step]
        for first in range(0, LANES, 2 * width):
            for row in range(first, first + width):
                swapped = (square[row] >> width ^ square[row + width]) & mask
                square[row] ^= swapped << width
                square[row + width] ^= swapped
