"""How one SNP's calls lie on disk, and the kernels that write, read and count them.

`calls` describes the one-byte code of a call.
A row whose calls are all haploid or all diploid, or missing, takes two bits a call: for each 64 samples,
a word of "one copy" bits and a word of "two copies" bits, both set for a missing call. Its layout is its
ploidy. Any other row keeps its codes, and has the layout WIDE. Rows are whole int64 words.

Flags in a row's layout say what follows its calls: first its `likelihoods`, and then its `phase`.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from armscan.core.kernels import bare_kernel, integer
from armscan.core.simd import LANES, bit_count, lowest_bit, matches, spread
from armscan.store.calls import alleles_called, alt_copies, call_of

WIDE = 0
# The bits of a layout that say how its calls lie, and the flags.
_CALL_BITS, PHASED, PHASE_SETS, LIKELIHOODS, POSTERIOR = 3, 4, 8, 16, 32


@register_jitable
def call_layout(layout: Any) -> Any:
    """A row's ploidy, or WIDE."""
    return layout & _CALL_BITS


@register_jitable
def call_words(layout: Any, samples: int) -> Any:
    """The words that the calls of a row take. This and the next two also take arrays of layouts."""
    wide = layout & _CALL_BITS == WIDE
    return wide * ((samples + 7) // 8) + (1 - wide) * 2 * ((samples + LANES - 1) // LANES)


@register_jitable
def phase_start(layout: Any, samples: int) -> Any:
    """The words that the calls and any likelihoods take."""
    return call_words(layout, samples) + (layout & LIKELIHOODS != 0) * likelihood_words(samples)


def phase_sets_start(layout: Any, samples: int) -> Any:
    return phase_start(layout, samples) + (layout & PHASED != 0) * 2 * -(-samples // LANES)


@register_jitable
def likelihood_words(samples: int) -> int:
    return 1 + (3 * samples + 7) // 8


@register_jitable
def longest_extras(samples: int) -> int:
    """The most words that can follow a row's calls."""
    return likelihood_words(samples) + 2 * ((samples + LANES - 1) // LANES) + (samples + 1) // 2


@register_jitable
def longest_row(samples: int) -> int:
    """The most words that a row of either layout takes."""
    return max(2, (samples + 7) // 8)


def code_buffer(calls: int) -> np.ndarray:
    """Room for `calls` codes, and for the 64 bytes that a kernel may touch beyond them."""
    return np.empty(calls + LANES, np.uint8)


@bare_kernel
def pack_row(codes: np.ndarray, samples: int, words: np.ndarray, at: int) -> tuple[int, int, bool, bool]:
    """Write a row at `words[at]`. Returns its layout, its end, and whether REF and ALT occur in it."""
    for ploidy in range(2, 0, -1):
        end, stray, any_ref, any_alt = at, 0, 0, 0
        for first in range(0, samples, LANES):
            inside = -1 if samples - first >= LANES else (1 << (samples - first)) - 1
            missing = matches(codes, first, 0) & inside
            none = matches(codes, first, call_of(0, ploidy)) & inside
            one = matches(codes, first, call_of(1, ploidy)) & inside
            two = matches(codes, first, call_of(2, ploidy)) & inside
            stray |= inside ^ (missing | none | one | two)
            any_ref |= none | (one if ploidy == 2 else 0)
            any_alt |= one | two
            words[end], words[end + 1] = one | missing, two | missing
            end += 2
        if stray == 0:
            return ploidy, end, any_ref != 0, any_alt != 0
    alt, called = 0, 0
    end = at + (samples + 7) // 8
    for word in range(at, end):
        words[word] = 0
    for sample in range(samples):
        code = integer(codes[sample])
        words[at + (sample >> 3)] |= code << 8 * (sample & 7)
        alt += alt_copies(code)
        called += alleles_called(code)
    return WIDE, end, called > alt, alt > 0


@bare_kernel
def unpack_row(words: np.ndarray, at: int, layout: int, samples: int, codes: np.ndarray, to: int) -> None:
    """Write the row at `words[at]` to `codes[to:]`, which is a `code_buffer`."""
    layout &= _CALL_BITS
    if layout == WIDE:
        for sample in range(samples):
            codes[to + sample] = words[at + (sample >> 3)] >> 8 * (sample & 7)
    else:
        for first in range(0, samples, LANES):
            spread(codes, to + first, words[at], words[at + 1], call_of(0, layout))
            at += 2


@bare_kernel
def unpack_rows(
    words: np.ndarray, offsets: np.ndarray, layouts: np.ndarray, samples: int, codes: np.ndarray
) -> None:
    for row in range(len(offsets)):
        unpack_row(words, offsets[row], integer(layouts[row]), samples, codes, row * samples)


@bare_kernel
def same_calls(words: np.ndarray, at: int, layout: int, other: int, other_layout: int, samples: int) -> bool:
    """Whether the rows at `words[at]` and `words[other]` hold the same calls."""
    same = layout & _CALL_BITS == other_layout & _CALL_BITS
    for word in range(call_words(layout, samples) if same else 0):
        same &= words[at + word] == words[other + word]
    return same


@bare_kernel
def missing_calls(words: np.ndarray, at: int, layout: int, samples: int) -> int:
    missing = 0
    if layout & _CALL_BITS == WIDE:
        for sample in range(samples):
            missing += not (words[at + (sample >> 3)] >> 8 * (sample & 7)) & 255
    else:
        for word in range(at, at + call_words(layout, samples), 2):
            missing += bit_count(words[word] & words[word + 1])
    return missing


@bare_kernel
def count_rows(
    words: np.ndarray,
    offsets: np.ndarray,
    layouts: np.ndarray,
    chosen: np.ndarray,
    chosen_bits: np.ndarray,
    haploid_bits: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill `counts` (3, rows) with ALT copies, alleles called and heterozygotes among `chosen` samples.

    A homozygous diploid counts as one allele if it is among `haploid_bits`.
    """
    for row in range(len(offsets)):
        at, layout = offsets[row], layouts[row] & _CALL_BITS
        alt, called, heterozygous = 0, 0, 0
        if layout == WIDE:
            for sample in chosen:
                code = (words[at + (sample >> 3)] >> 8 * (sample & 7)) & 255
                if haploid_bits[sample // LANES] >> sample % LANES & 1 and code in (
                    call_of(0, 2),
                    call_of(2, 2),
                ):
                    code = call_of(alt_copies(code) // 2, 1)
                alt += alt_copies(code)
                called += alleles_called(code)
                heterozygous += 0 < alt_copies(code) < alleles_called(code)
        else:
            ones, twos, missing, halved, halved_twos = 0, 0, 0, 0, 0
            for word in range(len(chosen_bits)):
                low, high = words[at + 2 * word] & chosen_bits[word], words[at + 2 * word + 1]
                missing += bit_count(low & high)
                ones += bit_count(low & ~high)
                twos += bit_count(high & chosen_bits[word] & ~low)
                if haploid_bits[word] and layout == 2:
                    homozygous = haploid_bits[word] & chosen_bits[word] & ~low
                    halved, halved_twos = (
                        halved + bit_count(homozygous),
                        halved_twos + bit_count(homozygous & high),
                    )
            alt, called = ones + 2 * twos - halved_twos, layout * (len(chosen) - missing) - halved
            heterozygous = ones if layout == 2 else 0
        counts[0, row], counts[1, row], counts[2, row] = alt, called, heterozygous


@bare_kernel
def tally_ploidy(words: np.ndarray, offsets: np.ndarray, layouts: np.ndarray, tally: np.ndarray) -> None:
    """Add to `tally` (16, samples) how often each sample has each number of alleles called."""
    samples = tally.shape[1]
    haploid, diploid = 0, 0
    for row in range(len(offsets)):
        at, layout = offsets[row], layouts[row] & _CALL_BITS
        if layout == WIDE:
            for sample in range(samples):
                tally[(words[at + (sample >> 3)] >> 8 * (sample & 7) + 4) & 15, sample] += 1
            continue
        haploid += layout == 1
        diploid += layout == 2
        for first in range(0, samples, LANES):
            missing = words[at] & words[at + 1]
            at += 2
            while missing:
                tally[0, first + lowest_bit(missing)] += 1
                tally[layout, first + lowest_bit(missing)] -= 1
                missing &= missing - 1
    for sample in range(samples):
        tally[1, sample] += haploid
        tally[2, sample] += diploid
