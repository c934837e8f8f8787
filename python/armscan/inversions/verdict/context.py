"""The evidence that comes from setting each event beside the cohort's other long haplotypes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.ends import STRUCTURE_RATIO
from armscan.inversions.genotyping.events import Neighbours
from armscan.inversions.verdict.measuring import Examined

# An event is compared with the median of this many of the longest, or strongest, elsewhere.
_LEADERS = 5


def in_context(genome: Genome, examined: Sequence[Examined]) -> list[Examined]:
    """The same events, with their evidence complete."""
    rivals = [
        item
        for item in examined
        if item.event.source == "scan" and not item.evidence.outside_ratio >= STRUCTURE_RATIO
    ]
    neighbours = Neighbours([item.event for item in rivals])
    length, weight, span = np.reshape(
        [(item.evidence.length_for_frequency, item.weight, item.event.span) for item in rivals], (-1, 3)
    ).T

    def completed(item: Examined) -> Examined:
        event, own = item.event, item.evidence
        near = neighbours.numbers(event)
        overlapping = [number for number in near if rivals[number].event.shared(event)]
        elsewhere = ~np.isin(np.arange(len(rivals)), overlapping)
        as_long = elsewhere & (length >= own.length_for_frequency / 2)
        others = [rivals[number] for number in near if not rivals[number].event.repeats(event)]
        hosts = [other for other in others if other.event.shared(event) > event.span / 2]
        host = max(hosts, key=lambda other: other.weight, default=None)
        around = replace(event, pieces=tuple(piece.widened(piece.span) for piece in event.pieces))
        stronger = [
            other.event for other in others if other.weight > item.weight and other.event.shared(around)
        ]
        evidence = replace(
            own,
            length_over_others=own.length_for_frequency / _leading(length[elsewhere]),
            weight_over_others=item.weight / _leading(weight[elsewhere]),
            crowding=span[as_long].sum() / max(genome.bases - event.span, 1),
            others_as_long=as_long.sum(),
            overlapping=sum(
                other.event.shared(event) > min(event.span, other.event.span) / 2 for other in others
            ),
            host_weight=host.weight / max(item.weight, 1) if host else 0.0,
            host_overlap=host.event.shared(event) / host.event.span if host else 0.0,
            within_host=_carried_with(item, host) if host else 0.0,
            neighbour_r2=max(map(event.likeness, stronger), default=0.0),
        )
        return replace(item, evidence=evidence)

    return [completed(item) for item in examined]


def _leading(values: np.ndarray) -> float:
    """The search lists no haplotype that is shorter or weaker than about 1, so those stand in for absent
    ones.
    """
    return float(np.median(np.sort(np.r_[np.ones(_LEADERS), values])[-_LEADERS:]))


def _carried_with(item: Examined, host: Examined) -> float:
    """The share of an event's carriers that have its host's rarer arrangement, if that is the commoner of the
    two.
    """
    own, theirs = item.event.karyotypes, host.event.karyotypes
    if not own.carriers or own.frequency >= theirs.frequency:
        return 0.0
    return float(np.mean(theirs.share[own.copies > 0] > 0.1))
