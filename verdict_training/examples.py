"""The candidates of a simulated cohort, each with its evidence and whether it is an inversion."""

import tempfile
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from armscan.core.errors import InputError
from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.events import Event
from armscan.inversions.search.background import survey
from armscan.inversions.search.haplotypes import search_arm
from armscan.inversions.statistics.dosage import unit
from armscan.inversions.verdict.examining import examine, joined_events
from armscan.store.building.ingest import ingest
from armscan.store.reading import Store
from verdict_training.cohorts import TrueInversion, write_cohort

# An event is an inversion if it overlaps a true one whose karyotypes explain the second share of its own, and
# is none below the first. Between them it may be the inversion, badly genotyped, or a lineage of it, and is
# left out.
_OTHER_KARYOTYPES, _SAME_KARYOTYPES = 0.4, 0.7


def cohort_examples(seed: int, number: int) -> list[tuple[float, ...]]:
    """Rows of the cohort's number, the label, and then the evidence."""
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        truth = write_cohort(Path(folder, "cohort.vcf"), np.random.default_rng([seed, number]))
        try:
            store = ingest([Path(folder, "cohort.vcf")], Path(folder, "store"), threads=1)
        except InputError:
            # A few draws leave too few SNPs, as a few real studies do.
            return []
        return [(number, *row) for row in labelled(store, truth)]


def labelled(store: Store, truth: Sequence[TrueInversion]) -> list[tuple[float, ...]]:
    genome = Genome(store, 1)
    background = survey(genome)
    found = [
        each for batch in store.batches for arm in batch for each in search_arm(genome, background, arm.index)
    ]
    examined = examine(genome, background, joined_events(genome, background, found, 1), 1)
    grouped = [item for item in examined if item.event.source == "scan" and item.event.karyotypes.form_groups]
    matches = [(best_match(genome, item.event, truth), item.evidence) for item in grouped]
    return [
        (r2 >= _SAME_KARYOTYPES, *astuple(evidence))
        for r2, evidence in matches
        if not _OTHER_KARYOTYPES <= r2 < _SAME_KARYOTYPES
    ]


def best_match(genome: Genome, event: Event, truth: Sequence[TrueInversion]) -> float:
    """The r2 with true karyotypes. Of three arrangements, an event may count any one against the others."""
    pieces = [(int(genome.arms[piece.arm].chrom[1:]), piece.start, piece.end) for piece in event.pieces]
    here = [
        true.copies[genome.distinct].astype(float)
        for true in truth
        if any(
            ((true.contig == c) & (true.position >= low) & (true.position <= high)).any()
            for c, low, high in pieces
        )
    ]
    counted = here + [one + sign * other for one in here for other in here for sign in (-1, 1)]
    return max((float(unit(event.karyotypes.share) @ unit(copies)) ** 2 for copies in counted), default=0.0)
