"""BCF, rewritten as the few VCF fields that the one decoder reads.

Layout: section 6 of the VCF specification. This is several times faster than a record loop through htslib,
and costs nothing for the FORMAT fields that it steps over.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.fields import COLON, COMMA, DOT, NEWLINE, RETURN, SEMICOLON, SLASH, TAB, ZERO, word
from armscan.genotypes.files import open_bytes
from armscan.genotypes.header import MAX_LINE_BYTES, Header
from armscan.genotypes.simd import four_bytes
from armscan.jit import bare_kernel, integer

_DEFINITION = re.compile(
    rb"^##(contig|FILTER|INFO|FORMAT)=<(?:[^\n]*?,)??ID=([^,>\n]+)([^\n]*)", re.MULTILINE
)
_INDEX = re.compile(rb",IDX=(\d{1,7})>\s*$")
_KEYS = (b"GT", b"DP", b"AA", b"END")
_GT, _DP, _AA, _END = range(len(_KEYS))
_FIXED_BYTES = 32
# Reading a damaged record's next descriptor may go this far past its end.
_SLACK = bytes(32)
# No value's text is longer than this many times its bytes.
_GROWTH = 5
_NO_VALUE, _VECTOR_END = -1, -2
_END_IS, _AA_IS, _DP_IS, _GT_KEY, _DP_KEY = map(word, (b"END=", b"AA=", b"DP=", b"GT", b":DP"))
_NO_ID, _PASSED, _FAILED = map(word, (b"\t.\t", b"\t.\t.", b"\t.\tx"))


def bcf_as_text(header: Header, chunk_bytes: int) -> Iterator[bytes]:
    """Whole lines, in pieces of about `chunk_bytes`."""
    path, records, data = header.path, 0, b""
    with open_bytes(path) as handle:
        text_bytes = struct.unpack("<5xI", handle.read(9))[0]
        names, name_starts, keys = _dictionaries(handle.read(min(text_bytes, MAX_LINE_BYTES)))
        longest_name = int(np.diff(name_starts).max(initial=0))
        text = np.empty(2 * chunk_bytes, np.uint8)
        while piece := handle.read(chunk_bytes):
            data, at = data + piece, 0
            array = np.frombuffer(data + _SLACK, np.uint8)
            while True:
                at, length, count, needed = _transcribe(
                    array, at, len(data), len(header.samples), names, name_starts, longest_name, keys, text
                )
                records += count
                if needed < 0:
                    raise _damaged(path, records + 1)
                if length:
                    yield text[:length].tobytes()
                if not needed:
                    break
                if needed > len(text):
                    text = np.empty(needed, np.uint8)
            data = data[at:]
    if data:
        raise _damaged(path, records + 1)


def _damaged(path: Path, record: int) -> InputError:
    return InputError(f"{path}, record {record}: the BCF is damaged or truncated. Copy or write it again.")


def _dictionaries(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The contigs' names end to end, where each starts, and the numbers that stand for _KEYS."""
    contigs: dict[bytes, int] = {}
    keys = {b"PASS": 0}
    for kind, name, rest in _DEFINITION.findall(text):
        numbers, index = contigs if kind == b"contig" else keys, _INDEX.search(rest)
        numbers.setdefault(name, int(index[1]) if index else len(numbers))
    by_number = {number: name for name, number in contigs.items()}
    names = [by_number.get(number, b"") for number in range(max(by_number, default=-1) + 1)]
    starts = np.cumsum([0, *map(len, names)])
    return np.frombuffer(b"".join(names), np.uint8), starts, np.array([keys.get(key, -9) for key in _KEYS])


@bare_kernel
def _value(data: np.ndarray, at: int, size: int) -> int:
    """A value of `size` bytes. Negative ones are of no use here, and count as _NO_VALUE."""
    sign = 1 << 8 * size >> 1
    value = integer(four_bytes(data, at)) & (2 * sign - 1)
    return value if value < sign else _VECTOR_END if value == sign + 1 else _NO_VALUE


@bare_kernel
def _descriptor(data: np.ndarray, at: int) -> tuple[int, int, int]:
    """The size of each value that follows, their number, and where they start."""
    kind, count = data[at] & 15, integer(data[at] >> 4)
    if count == 15:
        size = 1 << max((data[at + 1] & 3) - 1, 0)
        count, at = max(_value(data, at + 2, size), 0), at + 1 + size
    return 2 if kind == 2 else 4 if kind in (3, 5) else 1, count, at + 1


@bare_kernel
def _put(text: np.ndarray, to: int, letters: int) -> int:
    while letters:
        text[to] = letters
        to, letters = to + 1, letters >> 8
    return to


@bare_kernel
def _put_number(text: np.ndarray, to: int, value: int) -> int:
    if value < 10:
        text[to] = ZERO + value if value >= 0 else DOT
        return to + 1
    end, rest = to, value
    while rest:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, to - 1, -1):
        text[place], value = ZERO + value % 10, value // 10
    return end


@bare_kernel
def _copy(text: np.ndarray, to: int, data: np.ndarray, at: int, count: int) -> int:
    for k in range(count):
        if data[at + k] > RETURN:
            text[to] = data[at + k]
            to += 1
    return to


@bare_kernel
def _transcribe(
    data: np.ndarray,
    at: int,
    stop: int,
    samples: int,
    names: np.ndarray,
    name_starts: np.ndarray,
    longest_name: int,
    keys: np.ndarray,
    text: np.ndarray,
) -> tuple[int, int, int, int]:
    """Rewrite the whole records of `data[at:stop]` that fit in `text`.

    Returns where it stopped in both, the number of records, and the room that the next one needs: 0 if
    there is no whole one, and -1 if it is damaged.
    """
    to, records = 0, 0
    while at + _FIXED_BYTES <= stop:
        shared_end = at + 8 + four_bytes(data, at)
        end = shared_end + four_bytes(data, at + 4)
        contig, position = integer(four_bytes(data, at + 8)), (four_bytes(data, at + 12) + 1) & 0xFFFFFFFF
        sizes, layout = four_bytes(data, at + 24), four_bytes(data, at + 28)
        if end - at > MAX_LINE_BYTES or contig >= len(name_starts) - 1 or layout & 0xFFFFFF != samples:
            return at, to, records, -1
        if end > stop:
            break
        needed = _GROWTH * (end - at + samples) + longest_name
        if to + needed > len(text):
            return at, to, records, needed
        to = _copy(text, to, names, name_starts[contig], name_starts[contig + 1] - name_starts[contig])
        text[to] = TAB
        to = _put(text, _put_number(text, to + 1, position), integer(_NO_ID))

        # The ID, the alleles, FILTER, INFO's keys and values, and FORMAT's follow each other.
        alleles, field, key = sizes >> 16, at + _FIXED_BYTES, -1
        first_format = alleles + 2 + 2 * (sizes & 0xFFFF)
        calls, ploidy, call_size, depths, depth_step, depth_size = 0, 0, 1, 0, 0, 1
        for item in range(first_format + 2 * (layout >> 24)):
            size, count, values = _descriptor(data, shared_end if item == first_format else field)
            is_value = (item - alleles) & 1
            field = values + size * count * (samples if item > first_format and is_value else 1)
            if field > (shared_end if item < first_format else end):
                return at, to, records, -1
            if 0 < item <= alleles:
                to = _copy(text, to, data, values, count)
                text[to] = TAB if item == 1 else COMMA
                to += item == 1 or item < alleles
            elif item == alleles + 1:
                passed = count == 0 or (count == 1 and _value(data, values, size) == 0)
                to = _put(text, to, integer(_PASSED if passed else _FAILED))
                text[to] = TAB
                to += 1
            elif item == 0 or not count:
                key = -1
            elif not is_value:
                key = _value(data, values, size)
            elif item > first_format:
                if key == keys[_GT]:
                    calls, ploidy, call_size = values, count, size
                elif key == keys[_DP]:
                    depths, depth_step, depth_size = values, size * count, size
            elif key == keys[_AA]:
                to = _copy(text, _put(text, to, integer(_AA_IS)), data, values, count)
                to = _put(text, to, integer(SEMICOLON))
            elif key == keys[_DP] or key == keys[_END]:
                to = _put(text, to, integer(_DP_IS if key == keys[_DP] else _END_IS))
                to = _put(text, _put_number(text, to, _value(data, values, size)), integer(SEMICOLON))

        # Depths matter only as zero or not, and are left out where that cannot change anything.
        any_zero = False
        for sample in range(samples if depths else 0):
            any_zero |= _value(data, depths + sample * depth_step, depth_size) == 0
        to = _put(text, to, integer(TAB | (_GT_KEY if calls else DOT) << 8))
        to = _put(text, to, integer(_DP_KEY if any_zero else 0))
        if ploidy == 2 and call_size == 1 and not any_zero and _put_diploids(text, to, data, calls, samples):
            to += 4 * samples
        else:
            for sample in range(samples):
                text[to] = TAB
                to += 1
                for copy in range(ploidy):
                    value = _value(data, calls + (sample * ploidy + copy) * call_size, call_size)
                    if value == _VECTOR_END:
                        break
                    text[to] = SLASH
                    to = _put_number(text, to + (copy > 0), (value >> 1) - 1)
                if any_zero:
                    text[to] = COLON
                    depth = _value(data, depths + sample * depth_step, depth_size)
                    to = _put_number(text, to + 1, min(depth, 1))
        text[to] = NEWLINE
        at, to, records = end, to + 1, records + 1
    return at, to, records, 0


@bare_kernel
def _put_diploids(text: np.ndarray, to: int, data: np.ndarray, at: int, samples: int) -> bool:
    """The usual record, without a branch. Returns False if some call is not two one-digit alleles."""
    highest = np.uint8(0)
    source, target = data[at:], text[to:]
    for allele in range(2 * samples):
        value = np.uint8(source[allele] >> 1)
        highest = max(highest, value)
        target[2 * allele] = SLASH if allele & 1 else TAB
        target[2 * allele + 1] = ZERO - 1 + value if value else DOT
    return bool(highest <= 10)
