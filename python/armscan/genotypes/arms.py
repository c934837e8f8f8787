"""Chromosome arms, and their grouping into units of parallel work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.records import POSITION_BITS
from armscan.genotypes.side_files import require_utf8

# The smallest window in which either method can see anything.
MIN_ARM_SNPS = 20
# Enough work to be worth a task's start-up.
_BATCH_SNPS = 100_000


@dataclass(frozen=True)
class Arm:
    """A stretch of a contig, 1-based and inclusive. A whole contig runs from its first SNP to its last."""

    index: int
    name: str
    chrom: str
    start: int
    end: int
    snps: int


def batches_of(arms: Sequence[Arm]) -> tuple[tuple[Arm, ...], ...]:
    """A large arm alone, and small neighbours together. Arms that are too short are in no batch."""
    batches: list[list[Arm]] = []
    room = 0
    for arm in arms:
        if arm.snps >= MIN_ARM_SNPS:
            if arm.snps > room:
                batches.append([])
                room = _BATCH_SNPS
            batches[-1].append(arm)
            room -= arm.snps
    return tuple(map(tuple, batches))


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
