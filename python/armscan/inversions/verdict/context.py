"""The final verdicts, in which each event is weighed beside the others over the same stretch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from armscan.inversions.genome import MIN_CARRIERS, Genome
from armscan.inversions.search.haplotypes import SAME_AXIS_R2
from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.rules import MAX_WITHIN_LD, MIN_PEAK, Finding, judge_alone

# A haplotype whose ends are less sharp than this is ordinary, and gets no row unless it is very long.
_LISTED_SHARPNESS = 0.5
# Very long means this many times the shortest span that gets a row.
_VERY_LONG = 3
_SAME_STRETCH = 0.8
# A haplotype that follows ancestry this closely may be one population's form of an arrangement.
_REGIONAL_R2 = 0.25


def judge(genome: Genome, evidence: Sequence[Evidence]) -> list[Finding]:
    """A finding for each event that is not an ordinary haplotype: the strongest first, and regions last."""
    alone = [judge_alone(item) for item in evidence]

    def from_source(*sources: str) -> list[Finding]:
        return [finding for finding in alone if finding.evidence.event.source in sources]

    found = [finding for finding in from_source("scan", "missing") if not _ordinary(finding)]
    found.sort(key=lambda finding: -finding.evidence.weight)
    found = from_source("asaph") + [_in_context(finding, found) for finding in found]
    return found + [_beside_calls(genome, finding, found) for finding in from_source("region")]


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
    """The verdict once stronger findings over the same stretch are taken into account."""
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
            # A rare arrangement is seldom homozygous and so seldom recombines, which keeps its lineages long
            # too.
            within_rarer = np.mean(host.karyotypes.share[event.karyotypes.copies > 0] > 0.1) > 0.95
            lineage = within_rarer and event.karyotypes.frequency < host.karyotypes.frequency
            if lineage or finding.evidence.ancestry.r2 > _REGIONAL_R2:
                reason = (
                    "It shares both ends with a stronger inversion, and may be a lineage of one arrangement."
                )
                return replace(finding, verdict="unresolved", reason=reason)
    return finding


def _ordinary(finding: Finding) -> bool:
    """Whether an event is an ordinary haplotype, now that all of its SNPs have been seen."""
    evidence, event = finding.evidence, finding.evidence.event
    if not event.karyotypes.discrete or event.karyotypes.carriers < MIN_CARRIERS:
        return True
    if finding.verdict == "inversion" or evidence.ancestry.explains or event.source == "missing":
        return False
    if event.span < evidence.min_span:
        return True
    frays = evidence.sharpness < _LISTED_SHARPNESS and not evidence.linkage.within > MAX_WITHIN_LD
    return frays and (event.span < _VERY_LONG * evidence.min_span or evidence.peak < MIN_PEAK)
