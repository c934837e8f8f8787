"""The text files beside a .bed or .pgen file: .fam or .psam for samples, and .bim or .pvar for variants."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from armscan.core.errors import InputError
from armscan.formats.files import open_bytes
from armscan.formats.reader import MAX_LINE_BYTES, MAX_SAMPLES, checked_samples
from armscan.formats.side_files.delimited import read_lines, require_utf8, split_cells
from armscan.formats.vcf.header import MAX_HEADER_BYTES, contig_lengths

# The columns of a table of variants that armscan reads. The last two may be absent.
COLUMNS = (b"#CHROM", b"POS", b"ID", b"REF", b"ALT", b"FILTER", b"INFO")
CHROM, POS, ID, REF, ALT, FILTER, INFO = range(len(COLUMNS))
# A table without a header, by its number of columns. PLINK 1 keeps the commoner allele, or REF, last.
_UNHEADED = {6: b"#CHROM ID CM POS ALT REF", 5: b"#CHROM ID POS ALT REF"}

# The column of a .fam that holds the sex, and what may stand there.
_SEX, _SEX_CODE = 4, re.compile(r"-?\d+|[MFU.]|(fe)?male|unknown|NA", re.IGNORECASE)


@dataclass(frozen=True)
class VariantTable:
    path: Path
    offset: int  # of the first variant's line
    header_lines: int
    columns: list[int]  # the place of each of COLUMNS, or -1
    width: int  # its number of columns
    contig_lengths: dict[str, int]

    def chunks(self, size: int) -> Iterator[bytes]:
        """The lines of the variants, about `size` bytes at a time, each with its newline."""
        with open_bytes(self.path) as handle:
            handle.read(self.offset)
            while chunk := (handle.read(size) + handle.readline(MAX_LINE_BYTES)).rstrip():
                yield chunk + b"\n"


def beside(path: Path, *suffixes: str) -> Path:
    """The first file that has the name of `path` with one of these suffixes."""
    for file in map(path.with_suffix, suffixes):
        if file.is_file():
            return file
        if file.with_name(f"{file.name}.zst").is_file():
            raise InputError(
                f"{file}.zst is compressed with zstd. Unpack it beside {path.name}: plink2 --zst-decompress"
            )
    raise InputError(f"{path} needs {path.with_suffix(suffixes[0]).name} beside it, and there is none.")


def read_samples(path: Path) -> tuple[str, ...]:
    """Each sample's IID, or FID_IID if the IIDs alone repeat."""
    headings, rows, width = list[str](), list[list[str]](), 0
    for number, line in read_lines(path, 2 * MAX_SAMPLES):
        cells = split_cells(line.removeprefix("#"), " ")
        if line.startswith("#"):
            headings = cells if line.startswith(("#FID", "#IID")) else headings
            continue
        # A .bed does not say how many samples it has, so one stray line could shift every name unnoticed.
        width = width or len(cells)
        if len(cells) != width or width < (len(headings) or _SEX + 1):
            raise InputError(
                f"{path}, line {number}: it does not have the columns of a sample, separated by spaces or "
                "tabs. Write the file again with PLINK."
            )
        # R and spreadsheets add a header, which has no sex code.
        if headings or rows or _SEX_CODE.fullmatch(cells[_SEX]):
            rows.append(cells[: 1 if headings[:1] == ["IID"] else 2])
            require_utf8(path, number, *rows[-1])
    if not rows:
        raise InputError(f"{path} lists no sample. Write the files again with PLINK.")
    repeat = len({row[-1] for row in rows}) < len(rows)
    return checked_samples([("_".join(row) if repeat else row[-1]).encode() for row in rows], str(path))


def read_variant_header(path: Path) -> VariantTable:
    header, lines, names = bytearray(), 0, None
    with open_bytes(path) as handle:
        while (line := handle.readline(MAX_LINE_BYTES)).startswith(b"#") and len(header) <= MAX_HEADER_BYTES:
            header += line
            lines += 1
            names = line.split() if line.startswith(COLUMNS[CHROM]) else names
    names = names or _UNHEADED.get(len(line.split()), b"").split()
    columns = [names.index(name) if name in names else -1 for name in COLUMNS]
    if min(columns[:FILTER]) < 0:
        raise InputError(
            f"{path}, line {lines + 1}: this is no variant of a .bim or .pvar file, which has a contig, an "
            "ID, a position and two alleles. Write the files again with PLINK."
        )
    return VariantTable(path, len(header), lines, columns, len(names), contig_lengths(header))
