"""The contigs of a cohort, with the arms and masks that the user lays over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes import intervals
from armscan.genotypes.arms import named_arms
from armscan.genotypes.bed import read_bed
from armscan.genotypes.names import in_natural_order, namesakes, some
from armscan.genotypes.records import MAX_POSITION, genome_key


@dataclass(frozen=True)
class Genome:
    ranks: dict[str, int]  # contigs in natural order
    lengths: np.ndarray  # (contigs,) as declared, or 0
    arms: np.ndarray  # (arms, 2) genome keys, sorted
    arm_names: list[str] | None  # None where each contig is an arm
    masked: np.ndarray  # (stretches, 2) genome keys
    warnings: list[str]


def lay_out(
    declared: dict[str, int],
    seen: Iterable[str],
    arms: str | Path | None,
    mask: str | Path | None,
    callable: str | Path | None,
) -> Genome:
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
    return Genome(ranks, lengths, arm_stretches, arm_names, masked, warnings)
