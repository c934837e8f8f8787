"""Rows of the store as the alleles of a subsample, which `core.sharing` describes."""

import numpy as np

from armscan.core.kernels import bare_kernel, integer
from armscan.core.sharing import CALLED, FIRST, SECOND, STEP_SNPS, SUBSAMPLE_SAMPLES
from armscan.store.calls import alleles_called, alt_copies
from armscan.store.likelihoods import call_by_reads
from armscan.store.packing import (
    LIKELIHOODS,
    PHASE_SETS,
    PHASED,
    POSTERIOR,
    call_words,
    code_buffer,
    phase_start,
    unpack_row,
)
from armscan.store.phase import ALT_FIRST, REF_FIRST, UNPHASED


def subsample_alleles(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    samples: int,
    chosen: np.ndarray,
    ploidy: int,
    phased: bool,
    by_reads: bool,
) -> np.ndarray:
    """With `phased`, a heterozygote counts as called only if it is phased along its whole contig.

    A call with fewer alleles than `ploidy`, such as ./1, is no homozygote, and counts as missing. With
    `by_reads`, likelihoods take the place of the calls.
    """
    alleles = np.zeros((-(-len(rows[1]) // STEP_SNPS), 3, SUBSAMPLE_SAMPLES), np.uint8)
    _fill(*rows, samples, chosen, ploidy, phased, by_reads, code_buffer(samples), alleles)
    return alleles


def _bits(code: int, order: int, phased: bool) -> int:
    """A call's bits in FIRST, SECOND and CALLED, each at the foot of a byte of its own."""
    alt, called = alt_copies(code), alleles_called(code)
    if not called or (phased and 0 < alt < called and order == UNPHASED):
        return 0
    turned = phased and 0 < alt < called and order == ALT_FIRST
    first, second = alt == called or turned, alt > 0 and not turned
    return first << 8 * FIRST | second << 8 * SECOND | 1 << 8 * CALLED


_BITS = np.array(
    [[[_bits(code, order, phased) for code in range(256)] for order in range(3)] for phased in (False, True)],
    np.uint32,
)


@bare_kernel
def _fill(
    words: np.ndarray,
    offsets: np.ndarray,
    layouts: np.ndarray,
    samples: int,
    chosen: np.ndarray,
    ploidy: int,
    phased: bool,
    by_reads: bool,
    codes: np.ndarray,
    alleles: np.ndarray,
) -> None:
    table = _BITS[integer(phased)]
    for row in range(len(offsets)):
        layout, step, shift = integer(layouts[row]), alleles[row // STEP_SNPS], row % STEP_SNPS
        unpack_row(words, offsets[row], layout, samples, codes, integer(0))
        if by_reads and layout & (LIKELIHOODS | POSTERIOR) == LIKELIHOODS:
            call_by_reads(words, offsets[row] + call_words(layout, samples), samples, chosen, codes)
        ordered, at = (
            phased and layout & (PHASED | PHASE_SETS) == PHASED,
            offsets[row] + phase_start(layout, samples),
        )
        for lane in range(len(chosen)):
            sample, order = chosen[lane], UNPHASED
            if ordered:
                word, bit = at + 2 * (sample >> 6), sample & 63
                order = REF_FIRST * (words[word] >> bit & 1) + ALT_FIRST * (words[word + 1] >> bit & 1)
            bits = integer(table[order, codes[sample]]) * (alleles_called(codes[sample]) >= ploidy) << shift
            step[FIRST, lane] |= bits >> 8 * FIRST
            step[SECOND, lane] |= bits >> 8 * SECOND
            step[CALLED, lane] |= bits >> 8 * CALLED
