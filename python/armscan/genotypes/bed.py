"""BED files: masks, callable stretches and arms."""

import re
from array import array
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.names import match_contigs, some
from armscan.genotypes.records import MAX_POSITION, genome_key
from armscan.genotypes.side_files import SEPARATORS, heading, lines_of, split_cells

# R writes 1e+05, and pandas 100000.0. Three decimals may be a thousands separator, and are refused.
_WHOLE = re.compile(r"\d+\.0{1,2}|\d+(\.\d+)?[eE]\+?\d{1,2}")
_GROUPED = re.compile(r"\d{1,3}([,' \xa0\u202f]\d{3})+")
_NUMERIC = re.compile(r"[-+]?\d[\d.'eE+]*")
_NOT_DATA = re.compile(r'"?(#|(track|browser)\s)')
_HEADINGS = (
    ("chrom", "chr", "chromosome", "contig", "scaffold", "seqnames"),
    ("start", "chromstart", "begin", "from"),
    ("end", "chromend", "stop", "to"),
    ("name", "arm"),
)


@dataclass(frozen=True)
class Bed:
    """The rows that lie on known contigs."""

    stretches: np.ndarray  # (rows, 2) genome keys, 1-based and inclusive, in the file's order
    names: list[str]  # "" where a row has none
    lines: np.ndarray  # (rows,)
    warnings: list[str]


def read_bed(path: Path, ranks: dict[str, int]) -> Bed:
    contigs: dict[str, int] = {}
    values, names = array("q"), list[str]()
    separator, order, unread = "\t", [0, 1, 2, 3], 0
    for number, line in lines_of(path):
        cells = split_cells(line, separator)
        row = _row(cells, order)
        if row is None or line[0] == "#":
            splits = {other: split_cells(line, other) for other in SEPARATORS}
            if headed := next(filter(None, map(_column_order, splits.values())), None):
                order = headed
                continue
            if _NOT_DATA.match(line):
                continue
            separator = next((other for other in splits if _row(splits[other], order)), separator)
            row = _row(splits[separator], order)
        if row is None:
            if names or _is_meant_as_row(line, ranks):
                raise _not_bed(path, number, line)
            unread = unread or number
            continue
        chrom, start, end, name = row
        if not start <= end <= MAX_POSITION:
            raise InputError(
                f"{path}, line {number}: {start} to {end} is no stretch of a contig. "
                "Give the start, counted from 0, and then the end."
            )
        values.extend((contigs.setdefault(chrom, len(contigs)), start + 1, end, number))
        names.append(name)
    if not names and unread:
        raise _not_bed(path, unread, dict(lines_of(path))[unread])
    matched = match_contigs(contigs, ranks, path) if names else {}
    table = np.array(values, np.int64).reshape(-1, 4)
    rank = np.array([ranks[matched[name]] if name in matched else -1 for name in contigs], int)[table[:, 0]]
    known = np.flatnonzero(rank >= 0)
    unknown = [name for name in contigs if name not in matched]
    warnings = [f"{path.name} names contigs that the variant files lack: {some(unknown)}."] if unknown else []
    stretches = genome_key(rank[known, None], table[known, 1:3])
    return Bed(stretches, [names[row] for row in known], table[known, 3], warnings)


def _is_meant_as_row(line: str, contigs: Collection[str]) -> bool:
    """Whether a line above the first row is a faulty one, which must not pass for a title."""
    first, *rest = re.split(r"[\s,;:]+", line.replace('"', "").strip())
    is_contig = any(name in contigs for name in (first, f"chr{first}", first.removeprefix("chr")))
    return is_contig or sum(bool(_NUMERIC.fullmatch(cell)) for cell in rest[:2]) == 2


def _not_bed(path: Path, number: int, line: str) -> InputError:
    return InputError(
        f"{path}, line {number}: {line[:80]!r} is not a BED row. Give a contig, a start and an end, "
        "the last two as plain whole numbers."
    )


def _column_order(cells: list[str]) -> list[int] | None:
    """The columns of contig, start, end and name, if `cells` is a header."""
    headings = [heading(cell) for cell in cells]
    order = [next((k for k, text in enumerate(headings) if text in known), -1) for known in _HEADINGS]
    if min(order[:3]) < 0:
        return None
    return order if order[3] >= 0 else [*order[:3], max(order) + 1]


def _row(cells: list[str], order: list[int]) -> tuple[str, int, int, str] | None:
    try:
        name = cells[order[3]] if order[3] < len(cells) else ""
        return cells[order[0]], whole_number(cells[order[1]]), whole_number(cells[order[2]]), name
    except (ValueError, IndexError):
        return None


def whole_number(text: str) -> int:
    """A coordinate, as people and programs write it. Raises ValueError for anything else."""
    if text.isdecimal():
        return int(text)
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if _WHOLE.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    raise ValueError(text)
