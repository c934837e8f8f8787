"""Genes from a GFF3 or GTF file."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from armscan.core.errors import InputError
from armscan.core.intervals import MAX_POSITION
from armscan.formats.side_files.delimited import (
    TableKind,
    TableLayout,
    heading,
    read_lines,
    read_table_lines,
    require_utf8,
    split_cells,
    whole_number,
)
from armscan.store.reading import Store

_GFF_ATTRIBUTE = re.compile(r"(?:^|;)\s*([^=;\s]+)=([^;]*)")
_GTF_ATTRIBUTE = re.compile(r'(?:^|;)\s*(\w+)\s+(?:"([^"]*)"|([^;\s]+))')
_NAME_KEYS = ("gene_name", "Name", "gene", "gene_symbol", "locus_tag")
# Where an annotation has no gene rows, as UCSC's GTFs, a gene is the extent of its parts.
_TRANSCRIPTS = ("mrna", "transcript")
_PARTS = (*_TRANSCRIPTS, "exon", "cds")
# Exons of one name that lie further apart belong to two copies. The longest human intron is about this long.
_LONGEST_INTRON = 1_200_000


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

    def on(self, chrom: str) -> list[Gene]:
        return self._genes.get(chrom, [])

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
    return Annotation({ours: genes[theirs] for theirs, ours in matched.items()})


def _collect(path: Path, kinds: tuple[str, ...]) -> dict[str, list[Gene]]:
    """The genes of each contig. Rows that share an identifier are one gene only where they overlap."""
    # By contig, identifier and strand: rows that span a whole gene or transcript, and exons by transcript.
    spans: dict[tuple[str, str, str], list[Gene]] = {}
    exons: dict[tuple[str, str, str], dict[str, list[Gene]]] = {}
    for number, cells in _features(path, kinds):
        values, is_whole = _attributes(cells[8]), kinds != _PARTS or _kind(cells[2]).endswith(_TRANSCRIPTS)
        gene = _gene(path, number, cells, values, _identifying_keys(kinds, is_whole))
        key = cells[0], gene.id, gene.strand
        if is_whole:
            spans.setdefault(key, []).append(gene)
        elif key not in spans:
            exons.setdefault(key, {}).setdefault(values.get("transcript_id", ""), []).append(gene)
    for key, transcripts in exons.items():
        spans.setdefault(
            key, [gene for rows in transcripts.values() for gene in _joined(rows, _LONGEST_INTRON)]
        )
    genes: dict[str, list[Gene]] = {}
    for (chrom, _, _), rows in spans.items():
        genes.setdefault(chrom, []).extend(_joined(rows, 0))
    return genes


def _identifying_keys(kinds: tuple[str, ...], is_whole: bool) -> tuple[str, ...]:
    if kinds != _PARTS:
        return "ID", "gene_id"
    return ("gene_id", "ID", "geneID", "Parent") if is_whole else ("gene_id", "Parent", "geneID", "ID")


def _gene(path: Path, number: int, cells: list[str], values: dict[str, str], keys: tuple[str, ...]) -> Gene:
    try:
        start, end = whole_number(cells[3]), whole_number(cells[4])
    except ValueError:
        start, end = 1, 0
    if not start <= end <= MAX_POSITION:
        raise InputError(
            f"{path}, line {number}: {cells[3][:20]!r} to {cells[4][:20]!r} is no stretch of a contig. "
            "Columns 4 and 5 must be whole numbers, the start and then the end."
        )
    identifier = next((values[key] for key in (*keys, *_NAME_KEYS) if values.get(key)), f"{cells[0]}:{start}")
    name = next((values[key] for key in _NAME_KEYS if values.get(key)), re.sub("^gene[:-]", "", identifier))
    require_utf8(path, number, cells[0], identifier, name)
    return Gene(name, identifier, start, end, cells[6] if cells[6] in ("+", "-") else "")


def _joined(rows: Iterable[Gene], gap: int) -> list[Gene]:
    """One gene for each run of rows that overlap, or that have at most `gap` bases between them."""
    genes: list[Gene] = []
    for row in sorted(rows, key=lambda row: row.start):
        if genes and row.start <= genes[-1].end + gap:
            genes[-1] = replace(genes[-1], end=max(genes[-1].end, row.end))
        else:
            genes.append(row)
    return genes


def _features(path: Path, kinds: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    """The nine cells of each row whose type ends in one of `kinds`."""

    def wanted_lines() -> Iterator[tuple[int, str]]:
        for number, text in read_lines(path):
            if text.startswith((">", "##FASTA")):
                return
            # Most rows of an annotation are not wanted, and are known as such without splitting them whole.
            lead = text.split("\t", 3)
            if not text.startswith(("#", '"#')) and (len(lead) < 4 or _kind(lead[2]).endswith(kinds)):
                yield number, text

    for line in read_table_lines(path, wanted_lines(), TableKind(_feature, [range(9)])):
        if line.row is None and line.layout:
            raise InputError(
                f"{path}, line {line.number}: {line.text[:80]!r} lacks some of the nine columns of GFF3 and "
                "GTF. Correct the line, or download the file again."
            )
        if line.row and _kind(line.row[2]).endswith(kinds):
            yield line.number, line.row


@lru_cache(maxsize=256)
def _kind(text: str) -> str:
    return heading(unicodedata.normalize("NFKC", text))


def _feature(layout: TableLayout, line: str) -> list[str] | None:
    """A row's nine cells. The last holds the attributes, in which the separator may occur too."""
    separator = layout.separator
    cells = line.split(None if separator == " " else separator, 8)
    if any(cell.startswith('"') for cell in cells):
        cells = split_cells(line, separator)
        cells[8:] = [separator.join(cells[8:])] if cells[8:] else []
    cells = [cell.strip() for cell in cells[:8]] + [cell.strip().strip(separator) for cell in cells[8:]]
    is_row = len(cells) == 9 and (cells[6] in ("+", "-", ".", "?") or (cells[3] + cells[4]).isdigit())
    return cells if is_row else None


def _attributes(text: str) -> dict[str, str]:
    if _GFF_ATTRIBUTE.match(text):
        return {key: unquote(value.strip()) for key, value in _GFF_ATTRIBUTE.findall(text)}
    return {key: quoted or bare for key, quoted, bare in _GTF_ATTRIBUTE.findall(text)}
