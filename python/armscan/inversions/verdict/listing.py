"""Which findings get a row, and in which order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.ends import piece_at
from armscan.inversions.search.background import Background
from armscan.inversions.verdict.judging import Finding

# A cold spot gets a row if it is this many times as long as the shortest inversion that could stand out.
_COLD_SPOT_LENGTH = 4
# Each arm lists this many cold spots, and the genome this many axes of structure. They are the strongest.
_COLD_SPOTS, _STRUCTURES = 1, 3


def listed(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    """Calls in the genome's order, then `unresolved` rows from the likeliest down, then look-alikes."""
    given = [f for f in findings if f.examined.event.source in ("asaph", "region")]
    found = [
        f for f in findings if f.examined.event.source in ("scan", "missing") and f.verdict != "ordinary"
    ]
    found.sort(
        key=lambda f: (-f.probability if f.verdict in ("inversion", "unresolved") else 0, -f.examined.weight)
    )
    kept: list[Finding] = []
    for finding in _cold_spots_joined(genome, background, found):
        if _adds_to(kept, finding, background):
            kept.append(finding)
    return sorted(given + kept, key=_rank)


def _rank(finding: Finding) -> tuple[int, float, int, int]:
    first = min((piece.arm, piece.start) for piece in finding.examined.event.pieces)
    if finding.verdict == "unresolved":
        return 1, -np.nan_to_num(finding.probability), *first
    return 0 if finding.verdict == "inversion" else 2, 0, *first


def _adds_to(kept: Sequence[Finding], finding: Finding, background: Background) -> bool:
    event = finding.examined.event
    alike = [other.examined.event for other in kept if other.verdict == finding.verdict]
    if finding.verdict == "structure":
        return len(alike) < _STRUCTURES and all(event.likeness(other) < 0.5 for other in alike)
    if finding.verdict == "low_recombination":
        on_arm = sum(bool(other.on_arm(event.pieces[0].arm)) for other in alike)
        # The lineages of an arrangement are long haplotypes too.
        inside_call = any(
            f.verdict == "inversion" and f.examined.event.shared(event) > event.span / 2 for f in kept
        )
        return (
            on_arm < _COLD_SPOTS and not inside_call and event.span >= _COLD_SPOT_LENGTH * background.shortest
        )
    return not any(event.repeats(other.examined.event) for other in kept)


def _cold_spots_joined(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    """Where recombination is rare, one long haplotype follows another. The strongest stands for them all."""
    cold = [
        (number, finding.examined.event.pieces[0])
        for number, finding in enumerate(findings)
        if finding.verdict == "low_recombination" and len(finding.examined.event.pieces) == 1
    ]
    spots: list[tuple[int, Stretch]] = []
    for number, piece in sorted(cold, key=lambda pair: (pair[1].arm, pair[1].start)):
        if spots and spots[-1][1].widened(min(piece.span, spots[-1][1].span)).shared(piece):
            leader, spot = spots.pop()
            number, piece = min(leader, number), Stretch(spot.arm, spot.start, max(spot.end, piece.end))
        spots.append((number, piece))
    pieces, leaders, joined = dict(cold), dict(spots), []
    for number, finding in enumerate(findings):
        if pieces.get(number) == leaders.get(number):
            joined.append(finding)
        elif number in leaders:
            item, stretch = finding.examined, leaders[number]
            wider = piece_at(genome, background, item.event, stretch, 1)
            item = replace(item, event=replace(item.event, pieces=(stretch,)), pieces=(wider,))
            joined.append(replace(finding, examined=item))
    return joined
