"""Chromosome arms, and their grouping into units of parallel work."""

from collections.abc import Sequence
from dataclasses import dataclass

# Neither method can find anything among fewer SNPs.
MIN_ARM_SNPS = 20
# A batch of this many SNPs is enough work to be worth the start of a task.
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
