"""Genotype likelihoods in Beagle's layout, as ANGSD writes them with -doGlf 2.

A line holds a marker named CONTIG_POSITION, two alleles, and three likelihoods for each sample.
"""

import threading
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.kernels import bare_kernel, integer
from armscan.core.options import RunOptions
from armscan.formats import record as room
from armscan.formats.blocks import Block
from armscan.formats.files import open_bytes
from armscan.formats.numbers import real_number, whole_number
from armscan.formats.reader import MAX_LINE_BYTES, checked_samples
from armscan.formats.record import UNSCALED, BlockBuilder, FixedFields, Output, Record
from armscan.formats.rows import add_record
from armscan.formats.text import NEWLINE, BadLine, TextFile, skip_blanks, skip_word
from armscan.store.calls import call_of

# ANGSD writes the bases as 0 to 3.
_BASES = np.frombuffer(b"ACGT", np.uint8)
_UNDERSCORE, _ZERO = b"_0"
_MARKER, _COLUMNS, _NUMBER, _SECOND_HEADER = range(1, 5)
_CAUSES = {
    _MARKER: "its marker is not named CONTIG_POSITION, as ANGSD names them. Rename the markers.",
    _COLUMNS: "it does not have two alleles and three likelihoods for each sample of the header. "
    "The file is damaged or cut short: write or copy it again.",
    _NUMBER: "a likelihood is not a number from 0 up. Give plain likelihoods, as ANGSD writes with -doGlf 2.",
    _SECOND_HEADER: "a second header names other samples. Give each Beagle file as a file of its own.",
}


class BeagleFile(TextFile):
    def __init__(self, path: Path) -> None:
        with open_bytes(path) as handle:
            self.header = handle.readline(MAX_LINE_BYTES).strip()
        names = self.header.split()[3:]
        if not names or len(names) % 3:
            raise InputError(
                f"{path}, line 1: after marker, allele1 and allele2, a Beagle file has three columns for "
                f"each sample, and this has {len(names)} in all. Write it with ANGSD's -doGlf 2."
            )
        super().__init__(path, checked_samples(names[::3], f"{path}, line 1"), {})

    @staticmethod
    def recognises(start: bytes) -> bool:
        return start.startswith((b"marker\t", b"marker "))

    def decoder(self, columns: np.ndarray, chosen: RunOptions) -> _BeagleDecoder:
        return _BeagleDecoder(self, columns, chosen)


class _BeagleDecoder(threading.local):
    def __init__(self, file: BeagleFile, columns: np.ndarray, chosen: RunOptions) -> None:
        self._builder, self._width = BlockBuilder(len(columns), chosen), len(file.samples)
        place = np.full(self._width, -1)
        place[columns] = np.arange(len(columns))
        self._setting = np.frombuffer(bytearray(file.header), np.uint8), place

    def decode(self, text: np.ndarray, start: int, stop: int) -> Block:
        most_records = (stop - start) // (6 * self._width) + 1
        fault = self._builder.fill(
            most_records, lambda *arrays: _decode_markers(text, start, stop, *self._setting, *arrays)
        )
        if fault:
            raise BadLine(int(self._builder.output.counts[room.LINES]), _CAUSES[fault])
        return self._builder.block_of_text(text)


@bare_kernel
def _decode_markers(
    text: np.ndarray,
    at: int,
    stop: int,
    header: np.ndarray,
    place: np.ndarray,
    record: Record,
    output: Output,
) -> int:
    """`place` gives each of the file's samples its place among the chosen ones, or -1."""
    values, letters = record.values, record.letters
    while at < stop:
        start = skip_blanks(text, at)
        at = skip_word(text, start)
        last_underscore = at - 1
        while last_underscore > start and text[last_underscore] != _UNDERSCORE:
            last_underscore -= 1
        position, end = whole_number(text, last_underscore + 1)
        if last_underscore <= start or position < 0 or end != at:
            # Files that were joined with cat repeat their header.
            same = 0
            while same < len(header) and text[start + same] == header[same]:
                same += 1
            at = skip_blanks(text, start + same)
            if text[at] != NEWLINE or 0 < same < len(header):
                return _SECOND_HEADER if same > len("marker") else _MARKER
        else:
            for allele in range(2):
                letters[allele, 0] = skip_blanks(text, at)
                at = letters[allele, 1] = skip_word(text, letters[allele, 0])
                if at == letters[allele, 0] + 1 and _ZERO <= text[at - 1] < _ZERO + len(_BASES):
                    text[at - 1] = _BASES[text[at - 1] - _ZERO]
            for column in range(len(place)):
                for genotype in range(3):
                    at = skip_blanks(text, at)
                    value, end = real_number(text, at)
                    if not value >= 0:
                        return _COLUMNS if text[at] == NEWLINE else _NUMBER
                    if place[column] >= 0:
                        values[genotype, place[column]] = value
                    at = end
            at = skip_blanks(text, at)
            if text[at] != NEWLINE:
                return _COLUMNS
            for sample in range(values.shape[1]):
                record.codes[sample] = call_of(0, 2)
            record.wanted[4] = 1
            room.continue_contig(text, start, last_underscore, output)
            fixed = FixedFields(position, 0, 2, True, 0, 0, 0, -1, -1)
            outcome = add_record(text, fixed, integer(UNSCALED), record, output)
            if outcome != room.DONE:
                return outcome
        output.counts[room.LINES] += 1
        at += 1
    return room.DONE
