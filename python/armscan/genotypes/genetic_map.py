"""Genetic maps, in HapMap's layout or PLINK's."""

import math
import re
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.bed import whole_number
from armscan.genotypes.records import MAX_POSITION
from armscan.genotypes.side_files import SEPARATORS, heading, lines_of, split_cells
from armscan.genotypes.store import Store

_HEADINGS = (
    re.compile(r"chr|chrom|chromosome|contig"),
    re.compile(r"pos|bp|ppos|(physical)?position(bp)?|posbp"),
    re.compile(r"cm|gpos|map|(genetic)?(map|position|pos)cm|centimorgans?"),
)
# The columns of contig, position and centimorgans.
_PLINK, _HAPMAP = (0, 3, 2), (0, 1, 3)
_LAYOUTS = (
    "Give a HapMap map (Chromosome, Position(bp), Rate(cM/Mb), Map(cM), with that header) or a PLINK map "
    "(contig, name, cM, position)."
)


def read_genetic_map(path: str | Path, store: Store | str | Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each of the store's contigs on the map: rising positions (int64), and centimorgans (float64)."""
    path = Path(path)
    markers: dict[str, list[tuple[int, float, int]]] = {}
    separator, order = "", _PLINK
    for number, line in lines_of(path):
        marker = _marker(split_cells(line, separator), order) if separator else None
        if marker is None:
            if header := _header(line):
                separator, order = header
                continue
            if line.startswith("#"):
                continue
            if not separator:
                separator, order = _layout(line)
                if not separator:
                    continue
            marker = _marker(split_cells(line, separator), order)
        if marker is None:
            raise InputError(f"{path}, line {number}: {line[:80]!r} is not a row of the map. {_LAYOUTS}")
        markers.setdefault(marker[0], []).append((marker[1], marker[2], number))
    if not markers:
        raise InputError(f"{path} holds no row of a genetic map. {_LAYOUTS}")
    matched = Store.open(store).match_contigs(markers, path)
    maps = {ours: _rising(path, markers[theirs]) for theirs, ours in matched.items()}
    maps = {chrom: (position, cm) for chrom, (position, cm) in maps.items() if cm[-1] > cm[0]}
    if not maps:
        raise InputError(f"{path} gives no genetic distance: on each contig, cM never changes. {_LAYOUTS}")
    return maps


def _header(line: str) -> tuple[str, tuple[int, int, int]] | None:
    for separator in SEPARATORS:
        headings = [heading(cell) for cell in split_cells(line, separator)]
        chrom, position, cm = (
            next((k for k, text in enumerate(headings) if known.fullmatch(text)), -1) for known in _HEADINGS
        )
        if min(chrom, position, cm) >= 0:
            return separator, (chrom, position, cm)
    return None


def _layout(line: str) -> tuple[str, tuple[int, int, int]]:
    """The separator and columns of a map without a header, or no separator if `line` is not a row."""
    for separator in SEPARATORS:
        cells = split_cells(line, separator)
        for order in (_PLINK, _HAPMAP):
            # A HapMap map starts at 0 cM, which no marker of a PLINK map has as its position.
            if (marker := _marker(cells, order)) and marker[1] > 0:
                return separator, order
    return "", _PLINK


def _marker(cells: list[str], order: tuple[int, int, int]) -> tuple[str, int, float] | None:
    try:
        position, cm = whole_number(cells[order[1]]), float(cells[order[2]].replace(",", "."))
    except (ValueError, IndexError):
        return None
    return (cells[order[0]], position, cm) if math.isfinite(cm) and position <= MAX_POSITION else None


def _rising(path: Path, markers: list[tuple[int, float, int]]) -> tuple[np.ndarray, np.ndarray]:
    position, cm, line = np.array(sorted(markers)).T
    if (falls := np.diff(cm) < 0).any():
        before = falls.argmax()
        raise InputError(
            f"{path}, line {line[before + 1]:.0f}: the map falls from {cm[before]:g} to {cm[before + 1]:g} "
            "cM while the position rises. Give cumulative cM, and remove markers that are out of order."
        )
    position, first = np.unique(position.astype(np.int64), return_index=True)
    return position, cm[first]
