"""The header of a VCF or BCF: its samples and its contigs."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from armscan.core.errors import InputError
from armscan.formats.files import open_bytes
from armscan.formats.reader import LINE_TOO_LONG, MAX_LINE_BYTES, MAX_SAMPLES, checked_samples

# Room for five million contigs.
MAX_HEADER_BYTES = 256 << 20
_FIXED = [b"#CHROM", b"POS", b"ID", b"REF", b"ALT", b"QUAL", b"FILTER", b"INFO", b"FORMAT"]
_CONTIG_LINE = re.compile(rb"##contig=[^\n]*")
_CONTIG_NAME = re.compile(rb"[<,]\s*ID=([^,>]+)")
# The header ends at the line that names the columns or, if that is absent, at the first record.
_LAST_LINE = re.compile(rb"\n(?:#CHROM|[^#\s])")
_READ_BYTES = 1 << 20
_CONTIG_LENGTH = re.compile(rb"[<,]\s*length=(\d{1,18})\s*[,>]")


@dataclass(frozen=True)
class Header:
    samples: tuple[str, ...]
    contig_lengths: dict[str, int]  # 0 where none is given
    column_line: bytes  # "#CHROM...", without its line end
    is_from_plink: bool


def read_header(path: Path, offset: int = 0) -> Header:
    """The header whose text starts `offset` bytes into the file, once any gzip is undone."""
    with open_bytes(path) as handle:
        handle.read(offset)
        text, line = _read_to_last_line(path, handle)
    number = text.count(b"\n")
    if not line.startswith(b"#CHROM"):
        raise InputError(
            f"{path}, line {number}: the header ends here without its #CHROM line, which names the samples. "
            "Write the file again with its whole header, and with LF or CRLF line ends."
        )
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"{path}, line {number}: {LINE_TOO_LONG}")
    samples = _samples(line.rstrip(), f"{path}, line {number}")
    return Header(samples, contig_lengths(text), line.rstrip(), b"\n##source=PLINK" in text)


def contig_lengths(text: bytes | bytearray) -> dict[str, int]:
    """The contigs that a header's ## lines declare, with 0 where they give no length."""
    lengths = {}
    for contig in _CONTIG_LINE.findall(text):
        if name := _CONTIG_NAME.search(contig):
            length = _CONTIG_LENGTH.search(contig)
            lengths[name[1].decode(errors="replace")] = int(length[1]) if length else 0
    return lengths


def _read_to_last_line(path: Path, handle: BinaryIO) -> tuple[bytearray, bytes]:
    """A newline and the lines before the header's last, and that line: empty if the file ends first."""
    text = bytearray(b"\n")
    while piece := handle.read(_READ_BYTES):
        piece = piece.removeprefix(codecs.BOM_UTF8) if len(text) == 1 else piece
        searched = max(0, len(text) - len(b"\n#CHROM"))
        text += piece
        # The plain searches spare the pattern most of a header that has millions of lines.
        all_comments = text.count(b"\n", searched, -1) == text.count(b"\n##", searched)
        if not all_comments and (last := _LAST_LINE.search(text, searched)):
            line, newline, _ = bytes(text[last.start() + 1 :]).partition(b"\n")
            del text[last.start() + 1 :]
            return text, line if newline else line + handle.readline(MAX_LINE_BYTES + 1)
        if len(text) > MAX_HEADER_BYTES:
            raise InputError(
                f"{path}: the header is longer than the limit of {MAX_HEADER_BYTES >> 20} MB. "
                "Remove the ## lines that are not needed."
            )
    return text.rstrip(b"\n"), b""


def _samples(line: bytes, where: str) -> tuple[str, ...]:
    columns = line.split(b"\t", MAX_SAMPLES + len(_FIXED))
    samples = columns[len(_FIXED) :]
    if columns[:8] != _FIXED[:8] or (samples and columns[8] != _FIXED[8]):
        raise InputError(
            f"{where}: the columns must be {b' '.join(_FIXED).decode()} and the samples, with tabs between "
            "them. Correct the line, or write the file again."
        )
    if not samples:
        raise InputError(
            f"{where}: the file has no samples, and so no genotypes. Give the call set, not a list of sites."
        )
    return checked_samples(samples, where)
