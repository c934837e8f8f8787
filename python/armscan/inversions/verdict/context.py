"""The evidence that comes from setting each event beside the cohort's other long haplotypes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.ends import STRUCTURE_RATIO
from armscan.inversions.genotyping.events import Neighbours
from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.linkage import COLD_LD
from armscan.inversions.verdict.measuring import Examined

# An event is compared with the median of this many of the longest, or strongest, elsewhere.
_LEADERS = 5
# Tags that keep this share of their correlation from end to end do not fray.
_WHOLE_LD_KEPT = 0.95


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
    whole = np.array([_is_whole(item.evidence) for item in rivals], bool)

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
            ordinary_as_long=np.sum(as_long & ~whole),
            whole_others=np.sum(elsewhere & whole) / max(elsewhere.sum(), _LEADERS),
            overlapping=sum(
                other.event.shared(event) > min(event.span, other.event.span) / 2 for other in others
            ),
            host_weight=host.weight / max(item.weight, 1) if host else 0.0,
            host_overlap=host.event.shared(event) / host.event.span if host else 0.0,
            neighbour_r2=max(map(event.likeness, stronger), default=0.0),
        )
        return replace(item, evidence=evidence)

    return [completed(item) for item in examined]


def _is_whole(evidence: Evidence) -> bool:
    """A species may have many inversions, which must not make each other look ordinary."""
    return evidence.tag_ld_kept > _WHOLE_LD_KEPT and not evidence.ld_within > COLD_LD


def _leading(values: np.ndarray) -> float:
    """The search lists no haplotype that is shorter or weaker than about 1, so those stand in for absent
    ones.
    """
    return float(np.median(np.sort(np.r_[np.ones(_LEADERS), values])[-_LEADERS:]))
