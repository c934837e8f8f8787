"""One record while it is decoded: what every format fills in, and what `rows` then makes a block of."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from armscan.core.kernels import inlined_kernel
from armscan.core.options import RunOptions
from armscan.formats import blocks
from armscan.formats.blocks import Block
from armscan.store.calls import MAX_PLOIDY
from armscan.store.packing import code_buffer, longest_extras, longest_row

# BCF's own limit.
MAX_ALLELES = 65_535
# The FORMAT fields that armscan reads. A set of them is a number with one bit for each.
FORMAT_KEYS = (b"GT", b"DP", b"AD", b"LEN", b"GQ", b"PS", b"DS", b"GP", b"PL", b"GL")
GT, DP, AD, LEN, GQ, PS, DS, GP, PL, GL = range(len(FORMAT_KEYS))
# These stand where a key would: plain likelihoods, as in a Beagle file, and no values at all.
UNSCALED, NO_VALUES = len(FORMAT_KEYS), -1
# What `Output.counts` holds. The last two say where a decoder was when it met a fault.
LINES, RECORDS, CONTIGS, ROWS, WORDS, SPANS, SAMPLE_BLOCKS, KEYS_SEEN, AT, SAMPLE = range(10)
# What a decoder returns, unless it has met a fault of its own format.
DONE, OUT_OF_ROOM, BAD_DOSAGE = 0, -1, -2
BAD_DOSAGE_CAUSE = "a dosage is outside 0 to 2, and there is no GT to give the ploidy. Add GT for polyploids."


class Filters(NamedTuple):
    """The options that make calls missing. Those that were not given hold a value that changes nothing."""

    min_depth: int
    min_gq: int
    max_missing: float


class Record(NamedTuple):
    """Room for one record, which a decoder fills. Arrays by sample hold the chosen samples."""

    filters: Filters
    reads_reference_calls: bool
    letters: np.ndarray  # (alleles, 2): where each allele starts and stops in the text
    codes: np.ndarray  # (samples,): each call's code, in which any allele but REF counts as ALT
    order: (
        np.ndarray
    )  # (samples,): the order of a phased diploid's two different alleles, as in `store.phase`
    copies: np.ndarray  # (ploidy, samples): the called alleles' numbers; needed only with over two alleles
    totals: np.ndarray  # (keys, samples): the sum of a field's whole numbers, or -1 where it has none
    wanted: (
        np.ndarray
    )  # (5,): which three of a field's values to read, how many it must have, and their allele
    values: np.ndarray  # (3, samples) float32: those values, with NaN first where they are absent
    # Room for the work of `rows`.
    changes: np.ndarray
    bases: np.ndarray
    row_codes: np.ndarray
    row_order: np.ndarray


class FixedFields(NamedTuple):
    """What a record says that is not about one sample."""

    position: int
    marker: int  # a hash of its ID, or 0 if it has none
    alleles: int  # two or more: a record without ALT has an empty one
    passed: bool
    keys: int  # the FORMAT_KEYS that it has
    ancestral: int  # where INFO/AA starts in the text
    ancestral_stop: int
    end: int  # INFO/END, or -1
    depth: int  # INFO/DP, or -1


class Output(NamedTuple):
    """The arrays of a Block, while they are filled."""

    contigs: np.ndarray  # (runs, 2): what the decoder needs to name each run's contig
    rows: np.ndarray
    words: np.ndarray
    spans: np.ndarray
    sample_blocks: np.ndarray
    counts: np.ndarray
    skipped: np.ndarray
    depths: np.ndarray


class BlockBuilder(threading.local):
    """Each thread's scratch arrays, which it keeps because fresh memory costs as much as the decoding."""

    def __init__(self, samples: int, chosen: RunOptions) -> None:
        self._samples, self._room = samples, 0
        max_missing = 1.0 if chosen.max_missing is None else float(chosen.max_missing)
        self.record = Record(
            filters=Filters(int(chosen.min_depth or 0), int(chosen.min_gq or 0), max_missing),
            reads_reference_calls=chosen.reads_reference_calls,
            letters=np.zeros((MAX_ALLELES + 1, 2), np.int64),
            codes=code_buffer(samples),
            order=np.zeros_like(code_buffer(samples)),
            copies=np.zeros((MAX_PLOIDY, samples), np.uint16),
            totals=np.zeros((len(FORMAT_KEYS), samples), np.int64),
            wanted=np.zeros(5, np.int64),
            values=np.zeros((3, samples), np.float32),
            changes=np.zeros((MAX_ALLELES + 1, 3), np.int64),
            bases=np.zeros(MAX_ALLELES + 1, np.uint8),
            row_codes=code_buffer(samples),
            row_order=code_buffer(samples),
        )

    def fill(self, most_records: int, decode: Callable[[Record, Output], int]) -> int:
        """Run a decoding kernel, again with more room if it needs that, and return its outcome."""
        room = most_records
        while True:
            if room > self._room:
                self._make_room(room + room // 8)
            self.output.counts[:] = self.output.skipped[:] = self.output.depths[:] = 0
            if (outcome := decode(self.record, self.output)) != OUT_OF_ROOM:
                return outcome
            room = 2 * self._room

    def block(self, name_of: Callable[[int, int], str]) -> Block:
        """What `fill` decoded. `name_of` turns a row of `Output.contigs` into the contig's name."""
        output = self.output
        lines, count, contigs, *lengths, keys = output.counts[:AT].tolist()
        names = [name_of(*pair) for pair in output.contigs[:contigs].tolist()]
        # Records are copied far faster as bytes than field by field.
        arrays = (
            a[:n].view(np.uint8).copy().view(a.dtype) for a, n in zip(output[1:], lengths, strict=False)
        )
        return Block(lines, count, keys, output.skipped.copy(), output.depths.copy(), names, *arrays)

    def block_of_text(self, text: np.ndarray) -> Block:
        """The same, for a decoder that noted its contigs with `continue_contig`."""
        return self.block(lambda start, stop: text[start:stop].tobytes().decode(errors="replace"))

    def _make_room(self, room: int) -> None:
        self._room = room
        self.output = Output(
            np.empty((room, 2), np.int64),
            np.empty(room, blocks.ROW),
            np.empty((room + 1) * longest_row(self._samples) + longest_extras(self._samples), np.int64),
            np.empty(room, blocks.SPAN),
            np.empty(room, blocks.SAMPLE_BLOCK),
            np.zeros(SAMPLE + 1, np.int64),
            np.zeros(len(blocks.REASONS), np.int64),
            np.zeros((2, self._samples), np.int64),
        )


@inlined_kernel
def has(keys: int, key: int) -> bool:
    return keys >> key & 1 != 0


@inlined_kernel
def continue_contig(text: np.ndarray, start: int, stop: int, output: Output) -> None:
    """Say that the next record lies on the contig whose name is `text[start:stop]`."""
    names, last = output.contigs, output.counts[CONTIGS] - 1
    same = last >= 0 and names[last, 1] - names[last, 0] == stop - start
    for k in range(stop - start if same else 0):
        same &= text[names[last, 0] + k] == text[start + k]
    if not same:
        names[last + 1, 0], names[last + 1, 1] = start, stop
        output.counts[CONTIGS] += 1


@inlined_kernel
def marker_of(text: np.ndarray, start: int, stop: int) -> int:
    """The 32-bit FNV-1a hash of the ID in `text[start:stop]`, or 0 for "." or none."""
    if stop - start <= 1 and (stop == start or text[start] == ord(".")):
        return 0
    value = 0x811C9DC5
    for at in range(start, stop):
        value = (value ^ text[np.uint64(at)]) * 0x01000193 & 0xFFFFFFFF
    return value
