"""From the search's candidates to events, each with its ends, karyotypes and evidence."""

from collections.abc import Sequence

import numpy as np

from armscan.core.parallel import forked_map
from armscan.core.progress import tracked
from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.ends import locate
from armscan.inversions.genotyping.events import (
    Event,
    Neighbours,
    gather_events,
    same_karyotypes,
    scattered_candidates,
    united_event,
    with_all_pieces,
)
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import Candidate, why_not_searched
from armscan.inversions.verdict.context import in_context
from armscan.inversions.verdict.measuring import Examined, measure


def joined_events(
    genome: Genome, background: Background, candidates: Sequence[Candidate], threads: int
) -> list[Event]:
    """The events of the arms' candidates, and of the arms that were too small to search alone."""
    searched = np.zeros(len(genome.arms), bool)
    for arm in (arm.index for batch in genome.store.batches for arm in batch):
        searched[arm] = not why_not_searched(genome, background, arm)
    candidates = [*candidates, *scattered_candidates(genome, background, searched)]
    return with_all_pieces(genome, background, gather_events(genome, candidates, threads), threads)


def examine(genome: Genome, background: Background, events: Sequence[Event], threads: int) -> list[Examined]:
    """A given region is no rival of the other events, so that it changes none of them."""
    rivals = Neighbours([event for event in events if event.source != "region"])
    inner = max(1, threads // max(len(events), 1))

    def measured(event: Event) -> Examined:
        return measure(genome, background, locate(genome, background, event, rivals.of(event), inner))

    examined = list(tracked("Judging inversions", forked_map(measured, events, threads), len(events)))
    # The final karyotypes are less noisy than the search's, and may show two events to be one after all.
    scanned = [item for item in examined if item.event.source == "scan"]
    groups = [
        [scanned[number] for number in group] for group in same_karyotypes([item.event for item in scanned])
    ]
    rivals = Neighbours(united := [united_event([item.event for item in group]) for group in groups])
    again = forked_map(
        measured, [e for e, group in zip(united, groups, strict=True) if len(group) > 1], threads
    )
    whole = [group[0] for group in groups if len(group) == 1] + list(again)
    return in_context(genome, whole + [item for item in examined if item.event.source != "scan"])
