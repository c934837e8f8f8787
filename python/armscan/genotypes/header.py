"""The header of a VCF or BCF: its samples and its contigs."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from armscan.errors import InputError
from armscan.genotypes.files import open_bytes

# Twice the largest cohort sequenced so far, and 512 bytes for each of 500,000 samples.
MAX_SAMPLES = 1_000_000
MAX_LINE_BYTES = 256 << 20
LINE_TOO_LONG = (
    f"it is longer than the limit of {MAX_LINE_BYTES >> 20} MB. If the file is a VCF, drop the fields "
    "that armscan does not read: bcftools annotate -x INFO,^FORMAT/GT"
)

_FIXED = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
_CONTIG_NAME = re.compile(rb"[<,]\s*ID=([^,>]+)")
_CONTIG_LENGTH = re.compile(rb"[<,]\s*length=(\d{1,18})\s*[,>]")
_BCF_MAGIC = b"BCF\x02"
# The magic, the minor version and the length of the header's text.
_BCF_PREFIX = 9


@dataclass(frozen=True)
class Header:
    path: Path
    samples: tuple[str, ...]
    contig_lengths: dict[str, int]  # 0 where none is given
    column_line: bytes  # "#CHROM...", without its line end
    is_bcf: bool


def read_header(path: Path) -> Header:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe. Give VCF or BCF files, such as calls/*.vcf.gz.")
    lengths = {}
    with open_bytes(path) as handle:
        prefix = handle.read(_BCF_PREFIX)
        is_bcf = prefix.startswith(_BCF_MAGIC)
        if not is_bcf:
            if not prefix.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"#"):
                found = f"starts with {prefix!r}, not with ##fileformat=VCF" if prefix else "is empty"
                raise InputError(f"{path} {found}. Give a VCF (plain, gzip or bgzip) or a BCF.")
            handle.seek(len(codecs.BOM_UTF8) if prefix.startswith(codecs.BOM_UTF8) else 0)
        for number, line in enumerate(iter(lambda: handle.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise InputError(f"{path}, line {number}: {LINE_TOO_LONG}")
            if line.startswith(b"##contig=") and (name := _CONTIG_NAME.search(line)):
                length = _CONTIG_LENGTH.search(line)
                lengths[name[1].decode(errors="replace")] = int(length[1]) if length else 0
            elif line.startswith(b"#CHROM"):
                line = line.rstrip()
                return Header(path, _samples(line, f"{path}, line {number}"), lengths, line, is_bcf)
            elif line.strip() and not line.startswith(b"#"):
                break
    raise InputError(
        f"{path}, line {number}: the header ends here without its #CHROM line, which names the samples. "
        "Write the file again with its whole header, and with LF or CRLF line ends."
    )


def _samples(line: bytes, where: str) -> tuple[str, ...]:
    if line.count(b"\t") >= MAX_SAMPLES + len(_FIXED):
        raise InputError(
            f"{where}: there are more samples than the limit of {MAX_SAMPLES:,}. "
            "Take some of them with bcftools view -S."
        )
    columns = line.decode().split("\t")
    samples = tuple(columns[len(_FIXED) :])
    if columns[:8] != _FIXED[:8] or (samples and columns[8] != _FIXED[8]):
        raise InputError(
            f"{where}: the columns must be {' '.join(_FIXED)} and the samples, with tabs between them. "
            "Correct the line, or write the file again."
        )
    if not samples:
        raise InputError(
            f"{where}: the file has no samples, and so no genotypes. Give the call set, not a list of sites."
        )
    name, count = Counter(samples).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{where}: duplicate sample {name!r}, in {count} columns. Rename them with bcftools reheader -s."
        )
    return samples
