"""The compiled decoder: lines of VCF text in, a Block of packed rows out."""

import threading

import numpy as np

from armscan.genotypes import fields as vcf
from armscan.genotypes import records
from armscan.genotypes.fields import (
    CHROM,
    FILTER,
    FIRST_SAMPLE,
    FORMAT,
    INFO,
    NEWLINE,
    POS,
    REF,
    RETURN,
    SPACE,
)
from armscan.genotypes.header import Header
from armscan.genotypes.packing import MAX_PLOIDY, ONE_ALLELE, code_buffer, longest_row, pack_row
from armscan.genotypes.records import NO_BASE, Block
from armscan.genotypes.simd import LANES, four_bytes, lowest_bit, matches
from armscan.jit import bare_kernel, integer

PADDING = 2 * LANES
# BCF's own limit.
MAX_ALLELES = 65_535
# Three other bases, and NO_BASE.
_ROWS_A_RECORD = 4
# A longer REF is a structural variant, which says nothing of what was callable under it.
_LONGEST_INDEL = 50
_PASS, _COLUMN_LINE, _HASH = vcf.word(b"PASS"), vcf.word(b"#CHR"), ord("#")
_FINE, _COLUMNS, _POSITION, _CALL, _SECOND_HEADER, _ALLELES, _INDENTED = range(7)
_LINES, _RECORDS, _CONTIGS, _ROWS, _WORDS, _SPANS, _AT, _SAMPLE = range(8)


class BadLine(Exception):
    """A line that is not VCF. `line` counts from 0 within the decoded text."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def padded(text: bytes) -> np.ndarray:
    """`text` as the decoder takes it."""
    return np.frombuffer(bytearray(text) + bytes(PADDING), np.uint8)


class Decoder(threading.local):
    """Decodes one file's samples in `columns` (int64), in that order.

    Each thread keeps its own scratch arrays: fresh memory would cost as much as the decoding.
    """

    def __init__(self, header: Header, columns: np.ndarray) -> None:
        width = len(header.samples)
        self._header, self._columns, self._room = header, columns, 0
        self._setting = (
            padded(header.column_line)[:-PADDING],
            columns,
            len(columns) == width and bool((columns[1:] > columns[:-1]).all()),
            np.empty(FIRST_SAMPLE + width + 3, np.int64),
            np.zeros(MAX_ALLELES + 1, np.uint8),
            np.empty(MAX_ALLELES + 1, np.uint8),
            code_buffer(width),
            code_buffer(width),
        )

    def decode(self, text: np.ndarray, start: int, stop: int) -> Block:
        """Decode the whole lines in `text[start:stop]`. `text` is uint8, with PADDING bytes after `stop`."""
        most = (stop - start) // (FIRST_SAMPLE + len(self._header.samples)) + 1
        if most > self._room:
            self._room = most = most + most // 8
            self._outputs = (
                np.empty(_ROWS_A_RECORD * most, records.ROW),
                np.empty((_ROWS_A_RECORD * most + 1) * longest_row(len(self._columns)), np.int64),
                np.empty(most, records.SPAN),
                np.empty((most, 2), np.int64),
            )
        totals, skipped = np.zeros(8, np.int64), np.zeros(len(records.REASONS), np.int64)
        fault = _decode_lines(text, start, stop, *self._setting, *self._outputs, totals, skipped)
        lines, count, contigs, *lengths, at, sample = totals.tolist()
        if fault:
            line = text[at:stop].tobytes().partition(b"\n")[0].rstrip(b"\r").decode(errors="replace")
            raise BadLine(lines, _explain(fault, line, self._header, self._columns[sample]))
        places = self._outputs[-1][:contigs].tolist()
        names = [text[first:last].tobytes().decode(errors="replace") for first, last in places]
        # Records are copied far faster as bytes than field by field.
        filled = zip(self._outputs, lengths, strict=False)
        return Block(
            lines, count, skipped, names, *(a[:n].view(np.uint8).copy().view(a.dtype) for a, n in filled)
        )


def _explain(fault: int, line: str, header: Header, column: int) -> str:
    values = line.split("\t")
    if fault == _COLUMNS:
        return (
            f"it has {len(values)} tab-separated columns, and the header has "
            f"{FIRST_SAMPLE + len(header.samples)}. The file is damaged or cut short: write or copy it again."
        )
    if fault == _POSITION:
        return (
            f"CHROM is {values[CHROM][:40]!r} and POS is {values[POS][:40]!r}. POS must be a whole number "
            f"up to {records.MAX_POSITION:,}. Correct the line, or write the file again."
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
    bases: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    file_codes: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
    spans: np.ndarray,
    names: np.ndarray,
    totals: np.ndarray,
    skipped: np.ndarray,
) -> int:
    samples, width = len(columns), len(starts) - FIRST_SAMPLE - 3
    wanted = FIRST_SAMPLE + width
    while at < stop:
        totals[_AT] = at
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
            totals[_LINES] += 1
            continue

        starts[0] = at
        found, at = vcf.split_fields(text, starts, integer(0), integer(FIRST_SAMPLE))
        if at:
            return _COLUMNS
        position, end = vcf.whole_number(text, starts[POS])
        if position < 0 or end != starts[POS + 1] - 1:
            return _POSITION
        alleles, other = vcf.read_alleles(text, starts, bases)
        if alleles > MAX_ALLELES:
            return _ALLELES
        place, depth_place, length_place = vcf.read_format(text, starts[FORMAT], starts[FIRST_SAMPLE] - 1)

        end = starts[FIRST_SAMPLE] + 4 * width - 1
        plain = place == 0 and starts[FIRST_SAMPLE] == starts[FORMAT] + 3 and alleles <= 2 and end < stop
        if plain:
            at = end + 1 + (text[end] == RETURN)
            plain = text[at - 1] == NEWLINE and vcf.read_plain_calls(
                text, starts[FIRST_SAMPLE], width, codes if in_order else file_codes
            )
        if not plain:
            found, at = vcf.split_fields(text, starts, found, wanted + 1)
            trailing_tab = found == wanted + 1 and starts[found] == starts[wanted] + 1
            if at == 0 or not (found == wanted or trailing_tab):
                return _COLUMNS
        elif not in_order:
            for sample in range(samples):
                codes[sample] = file_codes[np.uint64(columns[sample])]

        contig, length = totals[_CONTIGS] - 1, starts[POS] - 1 - starts[CHROM]
        same = contig >= 0 and names[contig, 1] - names[contig, 0] == length
        for k in range(length if same else 0):
            same &= text[names[contig, 0] + k] == text[starts[CHROM] + k]
        if not same:
            contig += 1
            names[contig, 0], names[contig, 1] = starts[CHROM], starts[POS] - 1
            totals[_CONTIGS] += 1

        ancestral, block_end, depth = vcf.read_info(text, starts[INFO], starts[FORMAT] - 1)
        length = starts[INFO] - 1 - starts[FILTER]
        passed = length == 0 or (length == 1 and text[starts[FILTER]] == vcf.DOT)
        passed |= length == 4 and four_bytes(text, starts[FILTER]) == _PASS
        first_row, highest, has_snp = totals[_ROWS], alleles - 1, False
        for allele in range(1, alleles if passed and place >= 0 else 0):
            base = bases[allele]
            has_snp |= base != 0 and base != NO_BASE
            repeated = False
            for earlier in range(1, allele if base else 0):
                repeated |= bases[earlier] == base
            if allele > 1 and (base == 0 or repeated or allele > highest):
                continue
            if not plain:
                for k in range(alleles):
                    weights[k] = ONE_ALLELE + (base != 0 and bases[k] == base)
                highest, bad = vcf.read_calls(text, starts, columns, place, weights, alleles, codes)
                if bad >= 0:
                    totals[_SAMPLE] = bad
                    return _CALL
            if base == 0 or position == 0:
                continue
            layout, words_end, has_ref, has_alt = pack_row(codes, samples, words, totals[_WORDS])
            if has_alt:
                row = rows[totals[_ROWS]]
                row.position, row.offset, row.contig = position, totals[_WORDS], contig
                row.ref, row.alt, row.ancestral = vcf.base_at(text, starts[REF]), base, ancestral
                row.layout, row.opens_record, row.has_ref = layout, totals[_ROWS] == first_row, has_ref
                totals[_ROWS] += 1
                totals[_WORDS] = words_end
        totals[_LINES] += 1
        totals[_RECORDS] += 1
        if totals[_ROWS] > first_row:
            continue

        called, covered = False, False
        end = position + min(max(starts[REF + 1] - 2 - starts[REF], 0), _LONGEST_INDEL)
        reference_only = not (has_snp or other)
        for sample in range(samples if passed and place >= 0 else 0):
            if codes[sample]:
                called = True
                field = FIRST_SAMPLE + columns[sample]
                sample_depth = depth
                if depth_place >= 0:
                    value = vcf.subfield(text, starts[field], starts[field + 1] - 1, depth_place)
                    sample_depth = vcf.whole_number(text, value)[0]
                covered |= sample_depth != 0
                if length_place >= 0 and reference_only:
                    value = vcf.subfield(text, starts[field], starts[field + 1] - 1, length_place)
                    block_end = max(block_end, position + vcf.whole_number(text, value)[0] - 1)
                elif covered:
                    break
        if reference_only:
            end = min(max(end, block_end), records.MAX_POSITION)
        if not passed:
            skipped[records.FILTERED] += 1
        elif place < 0:
            skipped[records.NO_GT] += 1
        elif reference_only and block_end >= position:
            skipped[records.GVCF_BLOCK] += 1
        elif not called:
            skipped[records.UNCALLED] += 1
        else:
            skipped[records.NOT_SNP if other or position == 0 else records.INVARIANT] += 1

        kind = records.VARIANT_SPAN if other else records.INVARIANT_SPAN
        kind = kind if covered else records.UNCALLED_SPAN
        span = spans[max(totals[_SPANS] - 1, 0)]
        if totals[_SPANS] and span.contig == contig and span.kind == kind and span.end + 1 == position:
            span.end = end
        else:
            span = spans[totals[_SPANS]]
            span.start, span.end, span.contig, span.kind = position, end, contig, kind
            totals[_SPANS] += 1
    return _FINE
