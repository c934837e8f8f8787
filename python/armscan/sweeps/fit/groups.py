"""A population's genome as groups: stretches that share their samples and so one null."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.provenance import read_stage
from armscan.core.tables import read_table
from armscan.store.reading import Arm, Store

# This is the window of the FAST-NN paper, and nothing shorter can be scored.
SHORTEST_SEGMENT = 128
_NOT_RECOMBINING = re.compile(r"(chr)?_?(Y|W|M|MT|Pt|Pltd|mito\w*|chloro\w*|plastid)", re.IGNORECASE)


@dataclass(frozen=True)
class Segment:
    """SNPs `first` to `stop` of an arm, which span the bases `start` to `end`."""

    arm: int
    first: int
    stop: int
    start: int
    end: int

    def __len__(self) -> int:
        return self.stop - self.first


@dataclass(frozen=True)
class Inversion:
    id: str
    chrom: str
    start: int
    end: int
    karyotypes: np.ndarray  # (samples,) copies of the counted arrangement; -1 where undecided


@dataclass(frozen=True)
class Group:
    name: str
    samples: tuple[int, ...]
    segments: tuple[Segment, ...]
    inversion: str | None = None  # in whose homokaryotypes the group is scanned


def read_inversions(folder: str | Path | None, store: Store) -> list[Inversion]:
    """The rows with the verdict `inversion`, from the folder of the inversions stage."""
    if folder is None:
        return []
    read_stage("inversions", folder, store=store.identity)
    index = {name: number for number, name in enumerate(store.samples)}
    try:
        rows = [row for row in read_table(Path(folder, "inversions.tsv")) if row["verdict"] == "inversion"]
        karyotypes = {row["id"]: np.full(len(index), -1) for row in rows}
        for row in read_table(Path(folder, "karyotypes.tsv")):
            if row["inversion"] in karyotypes and row["karyotype"].isdigit():
                karyotypes[row["inversion"]][index[row["sample"]]] = int(row["karyotype"])
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{folder} does not hold this store's results from armscan inversions.") from error
    # The scan counts a pseudo-haploid sample as one chromosome, whose arrangement only a homokaryotype fixes.
    one_read = store.traits.one_read
    for copies in karyotypes.values():
        copies[one_read] = np.where(copies[one_read] % 2, -1, copies[one_read] // 2)
    return [Inversion(r["id"], r["chrom"], int(r["start"]), int(r["end"]), karyotypes[r["id"]]) for r in rows]


def cut_arms(store: Store, inversions: Sequence[Inversion]) -> dict[tuple[int, ...], list[Segment]]:
    """Every arm cut at the inversions' ends, keyed by the inversions that each segment lies in."""
    by_chrom, segments = defaultdict(list), defaultdict(list)
    for number, inversion in enumerate(inversions):
        by_chrom[inversion.chrom].append((number, inversion))
    for arm in store.arms:
        here = by_chrom.get(arm.chrom, [])
        ends = {end for _, v in here for end in (v.start, v.end + 1) if arm.start < end <= arm.end}
        edges = sorted({arm.start, arm.end + 1, *ends})
        rows = store.rows_before(arm, edges) if ends else [0, arm.snps]
        for (start, end), (first, stop) in zip(pairwise(edges), pairwise(rows), strict=True):
            inside = tuple(number for number, v in here if v.start <= start <= v.end)
            if stop > first:
                segments[inside].append(Segment(arm.index, first, stop, start, end - 1))
    return dict(segments)


def inversion_groups(
    samples: np.ndarray,
    inversions: Sequence[Inversion],
    segments: dict[tuple[int, ...], list[Segment]],
    ploidy: dict[int, np.ndarray],
) -> Iterator[Group]:
    """Inside inversions, the samples that carry only their population's commoner arrangement."""
    for inside, here in segments.items():
        if not inside:
            continue
        full, chosen = ploidy[here[0].arm][samples], np.ones(len(samples), bool)
        for number in inside:
            copies = inversions[number].karyotypes[samples]
            counted_is_commoner = 2 * copies[copies >= 0].sum() > full[copies >= 0].sum()
            chosen &= copies == (full if counted_is_commoner else 0)
        name = ",".join(inversions[number].id for number in inside)
        yield Group(f"homokaryotypes of {name}", tuple(samples[chosen].tolist()), tuple(here), name)


def recombines(store: Store, arm: Arm) -> bool:
    return not _NOT_RECOMBINING.fullmatch(arm.chrom) and arm.chrom not in store.traits.not_recombining
