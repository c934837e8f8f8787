"""BED files: masks, callable stretches and arms."""

import re
from array import array
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.intervals import MAX_POSITION, genome_key
from armscan.core.names import is_contig, match_contigs, matching_contigs, some
from armscan.formats.side_files.delimited import (
    TableKind,
    TableLayout,
    find_columns,
    read_lines,
    read_table_lines,
    require_utf8,
    whole_number,
)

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


def read_bed(path: Path, ranks: dict[str, int], with_records: Collection[str]) -> Bed:
    """`ranks` holds every contig of the variant files, and `with_records` those that any record lies on."""
    contigs: dict[str, int] = {}
    values, names, title = array("q"), list[str](), None
    kind = TableKind(_row, [(0, 1, 2, 3)], _columns, lambda name: is_contig(name, ranks))
    for line in read_table_lines(path, read_lines(path), kind):
        if line.row is None:
            if _NOT_DATA.match(line.text):
                continue
            if names or _is_meant_as_row(line.text, ranks):
                raise _not_bed(path, line.number, line.text)
            title = title or line
            continue
        chrom, start, end, name = line.row
        if not start <= end <= MAX_POSITION:
            raise InputError(
                f"{path}, line {line.number}: {start} to {end} is no stretch of a contig. "
                "Give the start, counted from 0, and then the end."
            )
        if chrom not in contigs:
            require_utf8(path, line.number, chrom)
        values.extend((contigs.setdefault(chrom, len(contigs)), start + 1, end, line.number))
        names.append(name)
    if not names and title:
        raise _not_bed(path, title.number, title.text)
    matched = match_contigs(contigs, ranks, path) if names else {}
    # A header may declare both "1" and "chr1", and then the one that has records is meant.
    matched |= matching_contigs(contigs, with_records)
    table = np.array(values, np.int64).reshape(-1, 4)
    rank = np.array([ranks[matched[name]] if name in matched else -1 for name in contigs], int)[table[:, 0]]
    known = np.flatnonzero(rank >= 0)
    warnings = []
    if idle := [name for name in contigs if matched.get(name) not in with_records]:
        outcome = "So it changes nothing." if len(idle) == len(contigs) else "Their rows change nothing."
        warnings.append(f"{path.name} names contigs that hold no records: {some(idle)}. {outcome}")
    stretches = genome_key(rank[known, None], table[known, 1:3])
    return Bed(stretches, [names[row] for row in known], table[known, 3], warnings)


def _is_meant_as_row(line: str, contigs: Collection[str]) -> bool:
    """Whether a line above the first row is a faulty one, which must not pass for a title."""
    first, *rest = re.split(r"[\s,;:]+", line.replace('"', "").strip())
    return is_contig(first, contigs) or sum(bool(_NUMERIC.fullmatch(cell)) for cell in rest[:2]) == 2


def _not_bed(path: Path, number: int, line: str) -> InputError:
    return InputError(
        f"{path}, line {number}: {line[:80]!r} is not a BED row. Give a contig, a start and an end, "
        "the last two as plain whole numbers."
    )


def _columns(cells: list[str], *_: object) -> list[int] | None:
    """The columns of contig, start, end and name, if `cells` is a header."""
    order = find_columns(cells, _HEADINGS)
    if min(order[:3]) < 0:
        return None
    return order if order[3] >= 0 else [*order[:3], max(order) + 1]


def _row(layout: TableLayout, line: str) -> tuple[str, int, int, str] | None:
    chrom, start, end, name = layout.pick(line)
    try:
        return None if line.startswith(("#", '"#')) else (chrom, whole_number(start), whole_number(end), name)
    except ValueError:
        return None
