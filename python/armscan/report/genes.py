"""Genes from a GFF3 or GTF file."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.bed import whole_number
from armscan.genotypes.records import MAX_POSITION
from armscan.genotypes.side_files import SEPARATORS, heading, lines_of, split_cells
from armscan.genotypes.store import Store

_GFF_ATTRIBUTE = re.compile(r"(?:^|;)\s*([^=;\s]+)=([^;]*)")
_GTF_ATTRIBUTE = re.compile(r'(?:^|;)\s*(\w+)\s+(?:"([^"]*)"|([^;\s]+))')
_NAME_KEYS = ("gene_name", "Name", "gene", "gene_symbol", "locus_tag")
# Where an annotation has no gene rows, as UCSC's GTFs, a gene is the extent of its parts.
_PARTS = ("mrna", "transcript", "exon", "cds")


@dataclass(frozen=True)
class Gene:
    name: str
    id: str
    start: int
    end: int
    strand: str

    def distance(self, position: int) -> int:
        return max(self.start - position, position - self.end, 0)


class Annotation:
    """Genes by contig, under the cohort's contig names."""

    def __init__(self, genes: dict[str, list[Gene]]) -> None:
        self._genes = genes
        self._bounds = {chrom: np.array([(g.start, g.end) for g in on]).T for chrom, on in genes.items()}

    def __contains__(self, chrom: str) -> bool:
        return chrom in self._genes

    def overlapping(self, chrom: str, start: int, end: int, nearest: int) -> list[Gene]:
        """The genes that touch a stretch, closest to position `nearest` first."""
        if chrom not in self._genes:
            return []
        starts, ends = self._bounds[chrom]
        found = [self._genes[chrom][index] for index in np.flatnonzero((starts <= end) & (ends >= start))]
        return sorted(found, key=lambda g: (g.distance(nearest), abs(g.start + g.end - 2 * nearest), g.name))


def read_genes(path: str | Path, store: Store | str | Path) -> Annotation:
    path = Path(path)
    genes = _collect(path, ("gene",)) or _collect(path, _PARTS)
    if not genes:
        raise InputError(
            f"{path} holds no gene, transcript or exon. Give a GFF3 or GTF file, which has nine columns."
        )
    matched = Store.open(store).match_contigs(genes, path)
    return Annotation({ours: list(genes[theirs].values()) for theirs, ours in matched.items()})


def _collect(path: Path, kinds: tuple[str, ...]) -> dict[str, dict[str, Gene]]:
    genes: dict[str, dict[str, Gene]] = {}
    for number, cells in _features(path, kinds):
        try:
            start, end = whole_number(cells[3]), whole_number(cells[4])
        except ValueError:
            start, end = 1, 0
        if not start <= end <= MAX_POSITION:
            raise InputError(
                f"{path}, line {number}: {cells[3][:20]!r} to {cells[4][:20]!r} is no stretch of a contig. "
                "Columns 4 and 5 must be whole numbers, the start and then the end."
            )
        values = _attributes(cells[8])
        keys = ("ID", "gene_id") if kinds != _PARTS else ("gene_id", "geneID", "Parent", "ID")
        identifier = next(
            (values[key] for key in (*keys, *_NAME_KEYS) if values.get(key)), f"{cells[0]}:{start}"
        )
        if kinds == _PARTS and _kind(cells[2]) in _PARTS[:2] and "gene_id" not in values:
            identifier = values.get("ID", identifier)
        name = next(
            (values[key] for key in _NAME_KEYS if values.get(key)), re.sub("^gene[:-]", "", identifier)
        )
        on_contig = genes.setdefault(cells[0], {})
        if earlier := on_contig.get(identifier):
            name, start, end = earlier.name, min(start, earlier.start), max(end, earlier.end)
        on_contig[identifier] = Gene(name, identifier, start, end, cells[6] if cells[6] in ("+", "-") else "")
    return genes


def _features(path: Path, kinds: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    """The nine cells of each row whose type ends in one of `kinds`."""
    separator = ""
    for number, line in lines_of(path):
        if line.startswith((">", "##FASTA")):
            return
        if line.startswith(("#", '"#')):
            continue
        separator = separator or next((other for other in SEPARATORS if _is_feature(_cells(line, other))), "")
        if not separator:
            continue
        # Most rows of an annotation are not wanted, and are known as such without splitting them whole.
        lead = line.split("\t", 3)
        if len(lead) == 4 and not _kind(lead[2]).endswith(kinds):
            continue
        cells = _cells(line, separator)
        if len(cells) < 9:
            raise InputError(
                f"{path}, line {number}: {line[:80]!r} lacks some of the nine columns of GFF3 and GTF. "
                "Correct the line, or download the file again."
            )
        if _kind(cells[2]).endswith(kinds):
            yield number, cells


@lru_cache(maxsize=256)
def _kind(text: str) -> str:
    return heading(unicodedata.normalize("NFKC", text))


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split(None if separator == " " else separator, 8)
    if any(cell.startswith('"') for cell in cells):
        cells = split_cells(line, separator)
        cells[8:] = [separator.join(cells[8:])] if cells[8:] else []
    return [cell.strip() for cell in cells[:8]] + [cell.strip().strip(separator) for cell in cells[8:]]


def _is_feature(cells: list[str]) -> bool:
    return len(cells) == 9 and (cells[6] in ("+", "-", ".", "?") or (cells[3] + cells[4]).isdigit())


def _attributes(text: str) -> dict[str, str]:
    if _GFF_ATTRIBUTE.match(text):
        return {key: unquote(value.strip()) for key, value in _GFF_ATTRIBUTE.findall(text)}
    return {key: quoted or bare for key, quoted, bare in _GTF_ATTRIBUTE.findall(text)}
