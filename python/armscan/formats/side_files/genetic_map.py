"""Genetic maps, in HapMap's layout or PLINK's."""

import math
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.intervals import MAX_POSITION
from armscan.core.names import is_contig, some
from armscan.formats.side_files.delimited import (
    TableKind,
    TableLayout,
    find_columns,
    read_lines,
    read_table_lines,
    require_utf8,
    whole_number,
)
from armscan.store.reading import Store

_HEADINGS = (
    ("chr", "chrom", "chromosome", "contig"),
    ("pos", "bp", "ppos", "posbp", "position", "positionbp", "physicalposition", "physicalpositionbp"),
    (
        *("cm", "gpos", "map", "centimorgan", "centimorgans", "mapcm", "positioncm", "poscm"),
        *("geneticmapcm", "geneticpositioncm", "geneticposcm"),
    ),
)
# A map seldom reaches the very ends of a contig, so this share of the SNPs may lie off it without a warning.
_UNMAPPED_SHARE = 0.05
# The columns of contig, position and centimorgans.
_PLINK, _HAPMAP = (0, 3, 2), (0, 1, 3)
_LAYOUTS = (
    "Give a HapMap map (Chromosome, Position(bp), Rate(cM/Mb), Map(cM), with that header) or a PLINK map "
    "(contig, name, cM, position)."
)


def read_genetic_map(path: str | Path, store: Store | str | Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each of the store's contigs on the map: rising positions (int64), and centimorgans (float64)."""
    path, store = Path(path), Store.open(store)
    markers: dict[str, list[tuple[int, float, int]]] = {}
    kind = TableKind(_marker, [_PLINK, _HAPMAP], _columns, lambda name: is_contig(name, store.contig_lengths))
    for line in read_table_lines(path, read_lines(path), kind):
        if line.row is not None:
            chrom, position, cm = line.row
            require_utf8(path, line.number, chrom)
            markers.setdefault(chrom, []).append((position, cm, line.number))
        elif line.layout and not line.text.startswith("#"):
            raise InputError(
                f"{path}, line {line.number}: {line.text[:80]!r} is not a row of the map. {_LAYOUTS}"
            )
    if not markers:
        raise InputError(f"{path} holds no row of a genetic map. {_LAYOUTS}")
    matched = store.match_contigs(markers, path)
    maps = {ours: _rising(path, markers[theirs]) for theirs, ours in matched.items()}
    maps = {chrom: (position, cm) for chrom, (position, cm) in maps.items() if cm[-1] > cm[0]}
    if not maps:
        raise InputError(f"{path} gives no genetic distance: on each contig, cM never changes. {_LAYOUTS}")
    return maps


def coverage_warnings(maps: dict[str, tuple[np.ndarray, np.ndarray]], store: Store) -> list[str]:
    """Say which part of the genome the `maps` leave out, unless that is only the ends of contigs."""
    mapped = sum(
        np.ptp(store.rows_before(arm, maps[arm.chrom][0][[0, -1]] + [0, 1]))
        for arm in store.arms
        if arm.chrom in maps
    )
    if (share := 1 - mapped / store.snps) <= _UNMAPPED_SHARE:
        return []
    absent = dict.fromkeys(arm.chrom for arm in store.arms if arm.chrom not in maps)
    where = (
        f"It has no distances on {some(absent)}." if absent else "They lie beyond its first or last marker."
    )
    return [
        f"{share:.0%} of the SNPs are off the genetic map, and are scanned as if none were given. {where}"
    ]


def _columns(cells: list[str], *_: object) -> list[int] | None:
    columns = find_columns(cells, _HEADINGS)
    return columns if min(columns) >= 0 else None


def _marker(layout: TableLayout, line: str) -> tuple[str, int, float] | None:
    chrom, bases, centimorgans = layout.pick(line)
    try:
        position, cm = whole_number(bases), float(centimorgans.replace(",", "."))
    except ValueError:
        return None
    # A HapMap map starts at 0 cM, which must not be taken for the position of a PLINK map's first marker.
    if position == 0 and layout.columns == _PLINK and layout.cells(line)[1].isdecimal():
        return None
    usable = math.isfinite(cm) and position <= MAX_POSITION and not line.startswith("#")
    return (chrom, position, cm) if usable else None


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
