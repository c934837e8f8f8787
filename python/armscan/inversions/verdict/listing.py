"""Which findings get a row: every inversion and given region, and one look-alike for each place."""

from collections.abc import Sequence
from dataclasses import replace

from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.ends import piece_at
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import SAME_AXIS_R2
from armscan.inversions.verdict.rules import Finding


def listed(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in _cold_spots_joined(genome, background, findings):
        if finding.evidence.event.source in ("asaph", "region") or not any(
            _repeats(finding, other) for other in kept
        ):
            kept.append(finding)
    return kept


def _cold_spots_joined(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    """Where recombination is rare, one long haplotype follows another. The strongest stands for them all."""
    cold = [
        (number, finding.evidence.event.pieces[0])
        for number, finding in enumerate(findings)
        if finding.verdict == "low_recombination"
        and len(finding.evidence.event.pieces) == 1
        and not finding.evidence.event.region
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
            evidence, stretch = finding.evidence, leaders[number]
            wider = replace(
                piece_at(genome, background, evidence.event, stretch, 1), sharpness=evidence.sharpness
            )
            evidence = replace(evidence, event=replace(evidence.event, pieces=(stretch,)), pieces=(wider,))
            joined.append(replace(finding, evidence=evidence))
    return joined


def _repeats(finding: Finding, stronger: Finding) -> bool:
    event, other = finding.evidence.event, stronger.evidence.event
    if finding.verdict == stronger.verdict == "structure" and event.likeness(other) > 0.5:
        return True
    if event.shared(other) < event.span / 2:
        return False
    if event.likeness(other) > SAME_AXIS_R2:
        return finding.verdict != "inversion" or stronger.verdict == "inversion"
    if stronger.verdict in ("structure", "missing_data"):
        return finding.verdict == stronger.verdict
    return finding.verdict not in ("inversion", "missing_data")
