"""Which findings get a row: every inversion and given region, and one look-alike for each place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.inversions.background import Background
from armscan.inversions.evidence import stretched
from armscan.inversions.genome import MIN_CARRIERS, Genome, Stretch
from armscan.inversions.search import SAME_AXIS_R2
from armscan.inversions.verdict import MAX_WITHIN_LD, MIN_PEAK, Finding

# A haplotype that frays more than this is ordinary, and is not listed unless it is very long.
_LISTED_SHARPNESS = 0.5
# In shortest listed spans.
_VERY_LONG = 3
_SAME_STRETCH = 0.8
# A haplotype that follows ancestry this closely may be one population's form of an arrangement.
_REGIONAL_R2 = 0.25


def listed(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    kept = [finding for finding in findings if finding.evidence.event.source == "asaph"]
    found = [f for f in findings if f.evidence.event.source in ("scan", "missing") and not _ordinary(f)]
    found.sort(key=lambda finding: -finding.evidence.weight)
    found = [_in_context(finding, found) for finding in found]
    for finding in _cold_spots_joined(genome, background, found):
        if not any(_repeats(finding, other) for other in kept):
            kept.append(finding)
    return kept + [_beside_calls(genome, f, kept) for f in findings if f.evidence.event.source == "region"]


def _beside_calls(genome: Genome, given: Finding, findings: Sequence[Finding]) -> Finding:
    """The row of a --region, whose reason names the call that has the same karyotypes, if there is one."""
    event = given.evidence.event
    for call in (finding.evidence.event for finding in findings if finding.verdict == "inversion"):
        if event.shared(call) and event.likeness(call) > SAME_AXIS_R2:
            piece = call.pieces[0]
            place = f"{genome.arms[piece.arm].chrom}:{piece.start}-{piece.end}"
            reason = (
                f"It has the karyotypes of the inversion called at {place}, whose ends come from the data."
            )
            return replace(given, verdict="unresolved", reason=reason)
    return given


def _in_context(finding: Finding, findings: Sequence[Finding]) -> Finding:
    """Withdraw a call that stronger findings over the same stretch account for."""
    if finding.verdict != "inversion":
        return finding
    event, weight = finding.evidence.event, finding.evidence.weight
    cold = [f for f in findings if f.verdict == "low_recombination" and f.evidence.event.shared(event)]
    covered = sum(f.evidence.event.shared(event) for f in cold)
    if covered >= _SAME_STRETCH * event.span and sum(f.evidence.weight for f in cold) > weight:
        return replace(finding, verdict=cold[0].verdict, reason=cold[0].reason)
    for host in (
        f.evidence.event for f in findings if f.verdict == "inversion" and f.evidence.weight > weight
    ):
        if event.shared(host) >= _SAME_STRETCH * max(event.span, host.span):
            # A rare arrangement seldom meets itself, so each of its lineages keeps the whole length too.
            within_rarer = np.mean(host.karyotypes.share[event.karyotypes.copies > 0] > 0.1) > 0.95
            lineage = within_rarer and event.karyotypes.frequency < host.karyotypes.frequency
            if lineage or finding.evidence.ancestry.r2 > _REGIONAL_R2:
                reason = (
                    "It shares both ends with a stronger inversion, and may be a lineage of one arrangement."
                )
                return replace(finding, verdict="unresolved", reason=reason)
    return finding


def _cold_spots_joined(genome: Genome, background: Background, findings: Sequence[Finding]) -> list[Finding]:
    """Where recombination is rare, one long haplotype follows another. The strongest stands for them all."""
    cold = [
        (number, finding.evidence.event.pieces[0])
        for number, finding in enumerate(findings)
        if finding.verdict == "low_recombination" and len(finding.evidence.event.pieces) == 1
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
            joined.append(
                replace(finding, evidence=stretched(genome, background, finding.evidence, leaders[number]))
            )
    return joined


def _ordinary(finding: Finding) -> bool:
    """Whether all of its SNPs, unlike the search's sample of them, show a candidate to be nothing special."""
    evidence, event = finding.evidence, finding.evidence.event
    if not event.karyotypes.discrete or event.karyotypes.carriers < MIN_CARRIERS:
        return True
    if finding.verdict == "inversion" or evidence.ancestry.explains or event.source == "missing":
        return False
    if event.span < evidence.min_span:
        return True
    frays = evidence.sharpness < _LISTED_SHARPNESS and not evidence.linkage.within > MAX_WITHIN_LD
    return frays and (event.span < _VERY_LONG * evidence.min_span or evidence.peak < MIN_PEAK)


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
