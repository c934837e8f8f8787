"""Kernels that read the fields of one VCF line.

`text` is uint8, ends with a newline, and has 64 more bytes after it. `starts[k]` is where the line's
field k begins, and `starts[k + 1] - 1` where it ends.
"""

import numpy as np

from armscan.core.kernels import bare_kernel, inlined_kernel, integer
from armscan.core.simd import LANES, four_bytes, lowest_bit, matches
from armscan.formats.numbers import real_number, whole_number
from armscan.formats.record import FORMAT_KEYS, Record
from armscan.store.calls import MAX_PLOIDY, MISSING, call_of
from armscan.store.phase import REF_FIRST, UNPHASED, order_of

TAB, NEWLINE, RETURN, SPACE, DOT, ZERO, COLON, SEMICOLON, COMMA, SLASH, BAR = b"\t\n\r .0:;,/|"
CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT, FIRST_SAMPLE = range(10)


def word(text: bytes) -> int:
    """Up to four bytes, as `four_bytes` reads them."""
    return int.from_bytes(text, "little")


_PASS, _AA, _DP, _END = word(b"PASS"), word(b"AA="), word(b"DP="), word(b"END=")
_KEY_WORDS = np.array([word(key) for key in FORMAT_KEYS])


@inlined_kernel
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


@inlined_kernel
def passes(text: np.ndarray, start: int, stop: int) -> bool:
    """Whether a FILTER is PASS, "." or empty."""
    length = stop - start
    return (
        length == 0
        or (length == 1 and text[start] == DOT)
        or (length == 4 and four_bytes(text, start) == _PASS)
    )


@inlined_kernel
def find_alleles(text: np.ndarray, ref: int, ref_stop: int, at: int, stop: int, letters: np.ndarray) -> int:
    """Put where each allele starts and stops in `letters`, as far as it has room, and count the alleles."""
    letters[0, 0], letters[0, 1], alleles = ref, ref_stop, 1
    while at <= stop and alleles < len(letters):
        letters[alleles, 0] = at
        while at < stop and text[at] != COMMA:
            at += 1
        letters[alleles, 1] = at
        alleles, at = alleles + 1, at + 1
    return alleles


@inlined_kernel
def read_info(text: np.ndarray, at: int, stop: int) -> tuple[int, int, int, int]:
    """Where INFO's ancestral allele starts and stops, and its END and DP (or -1)."""
    ancestral, ancestral_stop, end, depth = 0, 0, -1, -1
    while at < stop:
        key, value = four_bytes(text, at), at + 3
        step = LANES
        while step == LANES and at < stop:
            step = lowest_bit(matches(text, at, SEMICOLON))
            at += step
        if key & 0xFFFFFF == _AA:
            ancestral, ancestral_stop = value, min(at, stop)
        elif key == _END:
            end = whole_number(text, value + 1)[0]
        elif key & 0xFFFFFF == _DP:
            depth = whole_number(text, value)[0]
        at += 1
    return ancestral, ancestral_stop, end, depth


@inlined_kernel
def read_format(text: np.ndarray, at: int, stop: int, places: np.ndarray) -> int:
    """Set the place among FORMAT's keys of each of FORMAT_KEYS that it has, and return those as bits."""
    present, place = 0, 0
    while at < stop:
        name, size = 0, 0
        while at < stop and text[at] != COLON:
            name |= integer(text[at]) << 8 * min(size, 4)
            size += 1
            at += 1
        for key in range(len(_KEY_WORDS)):
            if name == _KEY_WORDS[key]:
                present, places[key] = present | 1 << key, place
                break
        place += 1
        at += 1
    return present


@inlined_kernel
def subfield(text: np.ndarray, at: int, stop: int, place: int) -> int:
    """Where a sample's value number `place` starts, or `stop` if it was dropped."""
    while place and at < stop:
        colons = matches(text, at, COLON)
        while place > 1 and colons:
            colons, place = colons & (colons - 1), place - 1
        if colons:
            return min(at + lowest_bit(colons) + 1, stop)
        at += LANES
    return min(at, stop)


@inlined_kernel
def read_plain_calls(text: np.ndarray, at: int, columns: int, codes: np.ndarray, order: np.ndarray) -> bool:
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
        codes[column] = call_of(first * first_called + second * second_called, first_called + second_called)
        phased = (mark == BAR) & (np.uint8(first + second) == np.uint8(1)) & first_called & second_called
        order[column] = (REF_FIRST + first) * phased
    return faults == 0 and tabs == columns - 1


@bare_kernel
def read_calls(
    text: np.ndarray, starts: np.ndarray, columns: np.ndarray, place: int, alleles: int, record: Record
) -> int:
    """Decode the GT of each of `columns`. Returns the first sample whose call is not valid, or -1."""
    codes, copies, order = record.codes, record.copies, record.order
    for sample in range(len(columns)):
        field = np.uint64(FIRST_SAMPLE + columns[sample])
        at = starts[field]
        if place == 0:
            call = integer(four_bytes(text, at))
            first, second = (call ^ ZERO) & 255, ((call >> 16) ^ ZERO) & 255
            mark, after = (call >> 8) & 255, call >> 24
            if ((mark == SLASH) | (mark == BAR)) & ((after == COLON) | (after == TAB)):
                if max(first, second) < min(alleles, 10):
                    codes[sample] = call_of((first > 0) + (second > 0), 2)
                    copies[0, sample], copies[1, sample] = first, second
                    order[sample] = order_of(mark == BAR, first, second)
                    continue
                if first == second == DOT ^ ZERO:
                    codes[sample], order[sample] = MISSING, UNPHASED
                    continue
        stop = starts[field + np.uint64(1)] - 1
        at = subfield(text, at, stop, place)
        called, others, ploidy, phased = 0, 0, 0, False
        while at < stop and text[at] != COLON:
            if text[at] == SLASH or text[at] == BAR:
                phased, at = text[at] == BAR, at + 1
            elif ploidy:
                return sample
            ploidy += 1
            if text[at] == DOT:
                at += 1
                continue
            allele, at = whole_number(text, at)
            if not 0 <= allele < alleles or ploidy > MAX_PLOIDY:
                return sample
            copies[called, sample] = allele
            called, others = called + 1, others + (allele > 0)
        codes[sample] = call_of(others, called)
        order[sample] = order_of(phased and ploidy == called == 2, copies[0, sample], copies[1, sample])
    return -1


@bare_kernel
def read_totals(
    text: np.ndarray, starts: np.ndarray, columns: np.ndarray, place: int, totals: np.ndarray
) -> None:
    """Sum each sample's whole numbers in its value number `place`. A sample that has none gets -1."""
    for sample in range(len(columns)):
        field = np.uint64(FIRST_SAMPLE + columns[sample])
        at = subfield(text, starts[field], starts[field + np.uint64(1)] - 1, place)
        # Most depths have one or two digits, and those are read without a branch on how many.
        letters = integer(four_bytes(text, at))
        first, second, third = (letters ^ ZERO) & 255, (letters >> 8 ^ ZERO) & 255, letters >> 16 & 255
        two_digits = second <= 9
        after = third if two_digits else second ^ ZERO
        if (first <= 9) & ((after == COLON) | (after == TAB)):
            totals[sample] = 10 * first + second if two_digits else first
            continue
        total, at = whole_number(text, at)
        while total >= 0 and text[at] == COMMA:
            value, at = whole_number(text, at + 1)
            total = total + value if value >= 0 else -1
        totals[sample] = total


@bare_kernel
def read_values(
    text: np.ndarray, starts: np.ndarray, columns: np.ndarray, place: int, record: Record
) -> None:
    """Fill `record.values` with the `record.wanted` numbers of each sample's value number `place`."""
    values, wanted = record.values, record.wanted
    for sample in range(len(columns)):
        field = np.uint64(FIRST_SAMPLE + columns[sample])
        at, count = subfield(text, starts[field], starts[field + np.uint64(1)] - 1, place), 0
        while True:
            value, at = real_number(text, at)
            for k in range(3):
                values[k, sample] = value if count == wanted[k] else values[k, sample]
            count += 1
            if text[at] != COMMA:
                break
            at += 1
        if count != wanted[3]:
            values[0, sample] = np.nan
