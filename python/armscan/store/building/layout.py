"""The contigs of a cohort, with the arms and masks that the user lays over them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.core import intervals
from armscan.core.errors import InputError
from armscan.core.intervals import MAX_POSITION, POSITION_BITS, genome_key
from armscan.core.names import in_natural_order, namesakes, some
from armscan.core.options import RunOptions
from armscan.formats.side_files.bed import read_bed
from armscan.formats.side_files.delimited import require_utf8


@dataclass(frozen=True)
class GenomeLayout:
    ranks: dict[str, int]  # contigs in natural order
    lengths: np.ndarray  # (contigs,) as declared, or 0
    arms: np.ndarray  # (arms, 2) genome keys, sorted
    arm_names: list[str] | None  # None where each contig is an arm
    masked: np.ndarray  # (stretches, 2) genome keys
    unplaced: np.ndarray  # the same
    warnings: list[str]


def lay_out(
    declared: dict[str, int], seen: Iterable[str], from_plink: bool, chosen: RunOptions
) -> GenomeLayout:
    arms, mask, callable = chosen.arms, chosen.mask, chosen.callable
    seen = set(seen)
    contigs = in_natural_order({*declared, *seen})
    ranks = {name: rank for rank, name in enumerate(contigs)}
    lengths = np.array([min(declared.get(name, 0), MAX_POSITION) for name in contigs], np.int64)
    whole = genome_key(np.arange(len(contigs))[:, None], np.array([1, MAX_POSITION]))
    arm_stretches, arm_names, masked, warnings = whole, None, intervals.NONE, []
    if doubles := in_natural_order(namesakes(seen)):
        warnings.append(
            f"These contigs are taken as different, though their names are alike: {some(doubles)}."
        )
    if arms is not None:
        bed = read_bed(Path(arms), ranks, seen)
        arm_stretches, arm_names = named_arms(Path(arms), bed.stretches, bed.names, bed.lines, contigs)
        warnings += bed.warnings
    if callable is not None:
        bed = read_bed(Path(callable), ranks, seen)
        if not bed.names:
            raise InputError(
                f"{callable} holds no stretch, so nothing is callable. Fill it, or leave it out."
            )
        masked = intervals.subtract(whole, intervals.union(bed.stretches))
        warnings += bed.warnings
    if mask is not None:
        bed = read_bed(Path(mask), ranks, seen)
        masked = intervals.union(masked, bed.stretches)
        warnings += bed.warnings if bed.names else [f"{Path(mask).name} is empty, and masks nothing."]
    unplaced = whole[[ranks["0"]]] if from_plink and "0" in ranks else intervals.NONE
    return GenomeLayout(ranks, lengths, arm_stretches, arm_names, masked, unplaced, warnings)


def named_arms(
    path: Path, stretches: np.ndarray, names: list[str], lines: np.ndarray, contigs: Sequence[str]
) -> tuple[np.ndarray, list[str]]:
    """The rows of an arms file, checked and sorted: their stretches (genome keys) and names."""
    if not names:
        raise InputError(f"{path} holds no arm. Give a row for each: contig, start, end and name.")
    starts, ends = stretches.T.tolist()
    rows = sorted(dict(zip(zip(starts, ends, names, strict=True), lines, strict=True)).items())
    seen: dict[str, int] = {}
    for index, ((start, end, name), line) in enumerate(rows):
        if index and start <= rows[index - 1][0][1]:
            raise InputError(
                f"{path}, line {line}: this arm overlaps the one on line {rows[index - 1][1]}. "
                "BED counts starts from 0, so an arm starts at or after the end of the one before."
            )
        rank, first = divmod(start, 1 << POSITION_BITS)
        name = name if name not in ("", ".") else f"{contigs[rank]}:{first}-{first + end - start}"
        require_utf8(path, line, name)
        if name in seen:
            raise InputError(
                f"{path}, line {line}: the name {name!r} is also on line {seen[name]}. "
                "Give each arm its own, such as 2L and 2R."
            )
        seen[name] = line
    return np.array([row[:2] for row, _ in rows], np.int64), list(seen)
