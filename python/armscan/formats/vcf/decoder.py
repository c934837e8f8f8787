"""The compiled decoder: lines of VCF text in, a Block of packed rows out."""

import threading

import numpy as np

from armscan.core.intervals import MAX_POSITION
from armscan.core.kernels import bare_kernel, integer
from armscan.core.options import RunOptions
from armscan.core.simd import LANES, four_bytes, lowest_bit, matches
from armscan.formats import record as room
from armscan.formats.blocks import Block
from armscan.formats.numbers import whole_number
from armscan.formats.record import (
    FORMAT_KEYS,
    GT,
    MAX_ALLELES,
    NO_VALUES,
    BlockBuilder,
    FixedFields,
    Output,
    Record,
)
from armscan.formats.rows import add_record
from armscan.formats.text import PADDING, BadLine, padded
from armscan.formats.uncertainty import filter_calls, wants_total
from armscan.formats.vcf import fields as vcf
from armscan.formats.vcf.fields import CHROM, FILTER, FIRST_SAMPLE, FORMAT, INFO, NEWLINE, POS, RETURN, SPACE
from armscan.formats.vcf.header import Header
from armscan.store.calls import MAX_PLOIDY
from armscan.store.packing import code_buffer

_COLUMN_LINE, _HASH = vcf.word(b"#CHR"), ord("#")
_COLUMNS, _POSITION, _CALL, _SECOND_HEADER, _ALLELES, _INDENTED = range(1, 7)


class Decoder(threading.local):
    """Decodes one file's samples in `columns` (int64), in that order. Threads may share one."""

    def __init__(self, header: Header, columns: np.ndarray, chosen: RunOptions) -> None:
        width = len(header.samples)
        self._header, self._columns, self._builder = header, columns, BlockBuilder(len(columns), chosen)
        self._setting = (
            padded(header.column_line)[:-PADDING],
            columns,
            np.array_equal(columns, np.arange(width)),
            np.empty(FIRST_SAMPLE + width + 3, np.int64),
            np.empty(len(FORMAT_KEYS), np.int64),
            code_buffer(width),
            code_buffer(width),
        )

    def decode(self, text: np.ndarray, start: int, stop: int) -> Block:
        """Decode the whole lines in `text[start:stop]`. `text` is uint8, with PADDING bytes after `stop`."""
        most_records = (stop - start) // (FIRST_SAMPLE + len(self._header.samples)) + 1
        fault = self._builder.fill(
            most_records, lambda *arrays: _decode_lines(text, start, stop, *self._setting, *arrays)
        )
        if fault:
            lines, at, sample = self._builder.output.counts[[room.LINES, room.AT, room.SAMPLE]].tolist()
            line = text[at:stop].tobytes().partition(b"\n")[0].rstrip(b"\r").decode(errors="replace")
            raise BadLine(lines, _explain(fault, line, self._header, self._columns[sample]))
        return self._builder.block_of_text(text)


def _explain(fault: int, line: str, header: Header, column: int) -> str:
    values = line.split("\t")
    if fault == room.BAD_DOSAGE:
        return room.BAD_DOSAGE_CAUSE
    if fault == _COLUMNS:
        return (
            f"it has {len(values)} tab-separated columns, and the header has "
            f"{FIRST_SAMPLE + len(header.samples)}. The file is damaged or cut short: write or copy it again."
        )
    if fault == _POSITION:
        return (
            f"CHROM is {values[CHROM][:40]!r} and POS is {values[POS][:40]!r}. POS must be a whole number "
            f"up to {MAX_POSITION:,}. Correct the line, or write the file again."
        )
    if fault == _SECOND_HEADER:
        return "a second header names other samples, or another order. Give each VCF as a file of its own."
    if fault == _INDENTED:
        return "it starts with white space, not with a contig's name. Correct the line."
    if fault == _ALLELES:
        return f"it has more than {MAX_ALLELES:,} alleles, which is the limit. Remove the record."
    return (
        f"sample {header.samples[column]!r} has {values[FIRST_SAMPLE + column][:40]!r}, which holds no valid "
        f"genotype for ALT {values[vcf.ALT][:40]!r}. A genotype is like 0/1, names only alleles that the "
        f"record lists, and has a ploidy of at most {MAX_PLOIDY}. Correct the line, or write the file again."
    )


@bare_kernel
def _decode_lines(
    text: np.ndarray,
    at: int,
    stop: int,
    column_line: np.ndarray,
    columns: np.ndarray,
    in_order: bool,
    starts: np.ndarray,
    places: np.ndarray,
    file_codes: np.ndarray,
    file_order: np.ndarray,
    record: Record,
    output: Output,
) -> int:
    counts, width = output.counts, len(starts) - FIRST_SAMPLE - 3
    wanted = FIRST_SAMPLE + width
    while at < stop:
        counts[room.AT] = at
        if text[at] == _HASH or text[at] <= SPACE:
            start = at
            while not matches(text, at, NEWLINE):
                at += LANES
            at += lowest_bit(matches(text, at, NEWLINE)) + 1
            for k in range(start, start if text[start] == _HASH else at):
                if text[k] > SPACE:
                    return _INDENTED
            if four_bytes(text, start) == _COLUMN_LINE:
                for k in range(len(column_line)):
                    if text[start + k] != column_line[k]:
                        return _SECOND_HEADER
                if text[start + len(column_line)] > SPACE:
                    return _SECOND_HEADER
            counts[room.LINES] += 1
            continue

        starts[0] = at
        found, at = vcf.split_fields(text, starts, integer(0), integer(FIRST_SAMPLE))
        if at:
            return _COLUMNS
        position, end = whole_number(text, starts[POS])
        if position < 0 or end != starts[POS + 1] - 1:
            return _POSITION
        alleles = vcf.find_alleles(
            text, starts[vcf.REF], starts[vcf.ALT] - 1, starts[vcf.ALT], starts[vcf.QUAL] - 1, record.letters
        )
        if alleles > MAX_ALLELES:
            return _ALLELES
        keys = vcf.read_format(text, starts[FORMAT], starts[FIRST_SAMPLE] - 1, places)
        passed, marker = (
            vcf.passes(text, starts[FILTER], starts[INFO] - 1),
            room.marker_of(text, starts[vcf.ID], starts[vcf.REF] - 1),
        )
        ancestral, ancestral_stop, block_end, depth = vcf.read_info(text, starts[INFO], starts[FORMAT] - 1)
        fixed = FixedFields(
            position, marker, alleles, passed, keys, ancestral, ancestral_stop, block_end, depth
        )
        values = NO_VALUES

        end = starts[FIRST_SAMPLE] + 4 * width - 1
        plain = keys == 1 << GT and starts[FIRST_SAMPLE] == starts[FORMAT] + 3 and alleles == 2 and end < stop
        if plain:
            at = end + 1 + (text[end] == RETURN)
            plain = text[at - 1] == NEWLINE and vcf.read_plain_calls(
                text,
                starts[FIRST_SAMPLE],
                width,
                record.codes if in_order else file_codes,
                record.order if in_order else file_order,
            )
        if not plain:
            found, at = vcf.split_fields(text, starts, found, wanted + 1)
            trailing_tab = found == wanted + 1 and starts[found] == starts[wanted] + 1
            if at == 0 or not (found == wanted or trailing_tab):
                return _COLUMNS
            if passed and keys & 1 << GT:
                counts[room.SAMPLE] = vcf.read_calls(text, starts, columns, places[GT], alleles, record)
                if counts[room.SAMPLE] >= 0:
                    return _CALL
            if passed:
                for key in range(len(places)):
                    if wants_total(keys, key, record):
                        vcf.read_totals(text, starts, columns, places[key], record.totals[key])
                values = filter_calls(text, fixed, record)
                if values != NO_VALUES:
                    vcf.read_values(text, starts, columns, places[values], record)
        elif not in_order:
            for sample in range(len(columns)):
                record.codes[sample] = file_codes[np.uint64(columns[sample])]
                record.order[sample] = file_order[np.uint64(columns[sample])]

        room.continue_contig(text, starts[CHROM], starts[POS] - 1, output)
        outcome = add_record(text, fixed, values, record, output)
        if outcome != room.DONE:
            return outcome
        counts[room.LINES] += 1
    return room.DONE
