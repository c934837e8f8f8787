"""Kernels that read the fields of one VCF line.

`text` is uint8, ends with a newline, and has 64 more bytes after it. `starts[k]` is where the line's
field k begins, and `starts[k + 1] - 1` where it ends.
"""

import numpy as np

from armscan.genotypes.packing import MAX_PLOIDY, ONE_ALLELE
from armscan.genotypes.records import MAX_POSITION, NO_BASE
from armscan.genotypes.simd import LANES, four_bytes, lowest_bit, matches
from armscan.jit import bare_kernel, integer

TAB, NEWLINE, RETURN, SPACE, DOT, ZERO, COLON, SEMICOLON, COMMA, SLASH, BAR, LESS = b"\t\n\r .0:;,/|<"
A, C, G, T, N = b"ACGTN"
UPPER_CASE = 0xDF
CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT, FIRST_SAMPLE = range(10)


def word(text: bytes) -> int:
    """Up to four bytes, as `four_bytes` reads them."""
    return int.from_bytes(text, "little")


_AA, _DP, _END = word(b"AA="), word(b"DP="), word(b"END=")
_GT_KEY, _DP_KEY, _LEN_KEY, _NON_REF = word(b"GT"), word(b"DP"), word(b"LEN"), word(b"<NON")


@bare_kernel
def split_fields(text: np.ndarray, starts: np.ndarray, found: int, wanted: int) -> tuple[int, int]:
    """Go on from field `found` until `starts[wanted]` is known or the line ends.

    Returns the number of whole fields, and where the next line starts (0 if this one goes on).
    """
    at = starts[found]
    while True:
        tabs, newlines = matches(text, at, TAB), matches(text, at, NEWLINE)
        tabs &= newlines ^ (newlines - 1)
        while tabs:
            found += 1
            starts[found] = at + lowest_bit(tabs) + 1
            if found == wanted:
                return found, 0
            tabs &= tabs - 1
        if newlines:
            end = newline = at + lowest_bit(newlines)
            while end > starts[found] and (text[end - 1] == RETURN or text[end - 1] == SPACE):
                end -= 1
            starts[found + 1] = end + 1
            return found + 1, newline + 1
        at += LANES


@bare_kernel
def whole_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """The number at `at` (-1 if there is none, or it is too large for a position), and its end."""
    value, start = 0, at
    while ZERO <= text[at] <= ZERO + 9 and value <= MAX_POSITION:
        value = 10 * value + text[at] - ZERO
        at += 1
    return value if at > start and value <= MAX_POSITION else -1, at


@bare_kernel
def base_at(text: np.ndarray, at: int) -> int:
    """The upper-case base at `at`, or 0."""
    base = text[at] & UPPER_CASE
    return base if (base == A) | (base == C) | (base == G) | (base == T) else 0


@bare_kernel
def read_alleles(text: np.ndarray, starts: np.ndarray, bases: np.ndarray) -> tuple[int, bool]:
    """Set `bases[k]` to the base that allele k puts at POS in place of REF's, to NO_BASE, or to 0.

    An indel leaves the first base as it is, and so counts as REF. Returns the number of alleles, and
    whether any is an indel or another variant that is no SNP.
    """
    ref, length = starts[REF], starts[REF + 1] - 1 - starts[REF]
    at, stop = starts[ALT], starts[ALT + 1] - 1
    alleles, other = 1, False
    if at == stop or (stop == at + 1 and text[at] == DOT):
        # The specification's own valid files call allele 1 where there is no ALT.
        bases[1] = NO_BASE
        return 2, other
    while at <= stop and alleles < len(bases):
        end = at
        while end < stop and text[end] != COMMA:
            end += 1
        base = base_at(text, at) if end - at == length and base_at(text, ref) else 0
        for k in range(1, length if base else 0):
            if (text[at + k] ^ text[ref + k]) & UPPER_CASE:
                base = 0
        absent = end == at + 1 and (text[at] == NO_BASE or (length == 1 and text[at] & UPPER_CASE == N))
        if absent or (text[at] == LESS and (text[at + 1] == NO_BASE or four_bytes(text, at) == _NON_REF)):
            base = NO_BASE
        other |= base == 0
        bases[alleles] = 0 if base == base_at(text, ref) else base
        alleles += 1
        at = end + 1
    return alleles, other


@bare_kernel
def read_info(text: np.ndarray, at: int, stop: int) -> tuple[int, int, int]:
    """INFO's ancestral base (or 0), END and DP (or -1)."""
    ancestral, end, depth = 0, -1, -1
    while at < stop:
        key = four_bytes(text, at)
        if key & 0xFFFFFF == _AA:
            if at + 4 == stop or text[at + 4] == SEMICOLON or text[at + 4] == BAR:
                ancestral = base_at(text, at + 3)
        elif key == _END:
            end = whole_number(text, at + 4)[0]
        elif key & 0xFFFFFF == _DP:
            depth = whole_number(text, at + 3)[0]
        step = LANES
        while step == LANES and at < stop:
            step = lowest_bit(matches(text, at, SEMICOLON))
            at += step
        at += 1
    return ancestral, end, depth


@bare_kernel
def read_format(text: np.ndarray, at: int, stop: int) -> tuple[int, int, int]:
    """The places of GT, DP and LEN among FORMAT's keys, or -1."""
    genotype, depth, length, place = -1, -1, -1, 0
    while at < stop:
        key, size = 0, 0
        while at < stop and text[at] != COLON:
            key |= integer(text[at]) << 8 * min(size, 4)
            size += 1
            at += 1
        genotype = place if key == _GT_KEY else genotype
        depth = place if key == _DP_KEY else depth
        length = place if key == _LEN_KEY else length
        place += 1
        at += 1
    return genotype, depth, length


@bare_kernel
def subfield(text: np.ndarray, at: int, stop: int, place: int) -> int:
    """Where a sample's value number `place` starts, or `stop` if it was dropped."""
    while place and at < stop:
        place -= text[at] == COLON
        at += 1
    return at


@bare_kernel
def read_plain_calls(text: np.ndarray, at: int, columns: int, codes: np.ndarray) -> bool:
    """Decode columns that are all like 0/1, with no allele above 1, or return False.

    The loop has no branch, so that it is vectorised. The caller checks what follows the last call.
    """
    faults, tabs = np.uint8(0), np.int32(0)
    for column in range(columns):
        call = four_bytes(text, at + 4 * column)
        first, mark, second = np.uint8(call), np.uint8(call >> 8), np.uint8(call >> 16)
        first_called, second_called = first != DOT, second != DOT
        first, second = np.uint8(first - ZERO), np.uint8(second - ZERO)
        fault = (first_called & (first > np.uint8(1))) | (second_called & (second > np.uint8(1)))
        faults = np.uint8(faults | (fault | ((mark != SLASH) & (mark != BAR))))
        tabs = np.int32(tabs + (np.uint8(call >> 24) == TAB))
        codes[column] = (first + ONE_ALLELE) * first_called + (second + ONE_ALLELE) * second_called
    return faults == 0 and tabs == columns - 1


@bare_kernel
def read_calls(
    text: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    place: int,
    weights: np.ndarray,
    alleles: int,
    codes: np.ndarray,
) -> tuple[int, int]:
    """Decode the GT of each of `columns`, adding `weights[k]` to its code for each copy of allele k.

    Returns the highest allele seen, and the first sample whose call is not valid (or -1).
    """
    highest = 0
    for sample in range(len(columns)):
        field = np.uint64(FIRST_SAMPLE + columns[sample])
        at = starts[field]
        if place == 0:
            call = integer(four_bytes(text, at))
            first, second = (call ^ ZERO) & 255, ((call >> 16) ^ ZERO) & 255
            mark, after = (call >> 8) & 255, call >> 24
            if ((mark == SLASH) | (mark == BAR)) & ((after == COLON) | (after == TAB)):
                if max(first, second) < min(alleles, 10):
                    codes[sample] = weights[first] + weights[second]
                    highest = max(highest, first, second)
                    continue
                if first == second == DOT ^ ZERO:
                    codes[sample] = 0
                    continue
        stop = starts[field + np.uint64(1)] - 1
        at = subfield(text, at, stop, place)
        code, ploidy = 0, 0
        while at < stop and text[at] != COLON:
            if text[at] == SLASH or text[at] == BAR:
                at += 1
            elif ploidy:
                return highest, sample
            ploidy += 1
            if text[at] == DOT:
                at += 1
                continue
            allele, at = text[at] ^ ZERO, at + 1
            if allele > 9 or text[at] ^ ZERO <= 9:
                allele, at = whole_number(text, at - 1)
            if not 0 <= allele < alleles or ploidy > MAX_PLOIDY:
                return highest, sample
            code += weights[allele]
            highest = max(highest, allele)
        codes[sample] = code
    return highest, -1
