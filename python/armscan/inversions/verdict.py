"""An inversion, or which look-alike: each test in turn, with its reason in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.inversions.equilibrium import hardy_weinberg_p, main_counts
from armscan.inversions.evidence import Evidence
from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.missingness import BATCH_EXCESS

# Chromosomes of one arrangement recombine freely, which leaves an excess r2 of a few hundredths across
# the shortest candidate. A stretch that hardly recombines keeps a tenth or more.
MAX_WITHIN_LD = 0.05
# Halfway between a breakpoint's 1 and a population in between's 0.
_MIN_HETEROZYGOTE_EXCESS = 0.5
# Between a breakpoint's 1 and the 0.3 of a fraying haplotype.
MIN_SHARPNESS = 0.6
# Recombination varies along a genome, so a call needs this many times the span that is listed.
_SPAN_MARGIN = 1.5
# The heterogametic sex makes up at least this share of a cohort with both.
_MIN_SEX_SHARE = 0.25


@dataclass(frozen=True)
class Finding:
    evidence: Evidence
    verdict: str
    reason: str


def judge(evidence: Evidence) -> Finding:
    if evidence.event.source == "asaph":
        reason = "Asaph's window test is significant between these ends. Look-alikes were not ruled out."
        return Finding(evidence, "inversion", reason)
    for test in (_missing, _structure, _no_groups, _sex_linked, _cold, _doubtful):
        if outcome := test(evidence):
            return Finding(evidence, *outcome)
    counts = np.bincount(evidence.event.karyotypes.copies + 1)[1:]
    return Finding(
        evidence,
        "inversion",
        f"Samples fall into groups of {', '.join(str(count) for count in counts if count)} across "
        f"{_bases(evidence.event.span)}, and chromosomes of one arrangement recombine with each other "
        f"(long-range r2 {max(evidence.linkage.within, 0):.3f} within a homokaryotype).",
    )


def _bases(count: float) -> str:
    return f"{count / 1e6:.1f} Mb" if count >= 1e6 else f"{count / 1e3:.3g} kb"


def _missing(evidence: Evidence) -> tuple[str, str] | None:
    karyotypes = evidence.event.karyotypes
    two_groups = np.count_nonzero(np.bincount(karyotypes.copies + 1)[1:]) < 3
    if evidence.event.source == "missing" or (two_groups and evidence.missing_gap >= BATCH_EXCESS):
        return "missing_data", (
            f"A group of {np.count_nonzero(karyotypes.copies > 0)} samples differs from the rest by "
            f"{evidence.missing_gap:.0%} in its share of missing calls: a batch, a deletion or a sex chromosome."
        )
    return None


def _structure(evidence: Evidence) -> tuple[str, str] | None:
    karyotypes = evidence.event.karyotypes
    if evidence.ancestry.explains:
        return "structure", (
            f"The rest of the genome predicts these groups (r2 {evidence.ancestry.r2:.2f}): they are "
            "populations or families."
        )
    if math.isnan(evidence.ancestry.r2) and evidence.contigs > 2:
        return "structure", f"The same groups hold throughout {evidence.contigs} contigs."
    if not karyotypes.discrete:
        return None
    if evidence.heterozygote_excess < _MIN_HETEROZYGOTE_EXCESS:
        return "structure", "The middle group is no more heterozygous than a population in between would be."
    rarer, ploidy = karyotypes.frequency, karyotypes.ploidy[karyotypes.copies >= 0]
    expected = (1 - rarer**ploidy - (1 - rarer) ** ploidy).sum() * (1 - max(evidence.inbreeding, 0))
    if (
        expected >= 2 * MIN_CARRIERS
        and karyotypes.heterozygous.sum() <= expected / 10
        and evidence.inbreeding < 0.5
    ):
        return "structure", (
            f"The samples are outbred, yet {karyotypes.heterozygous.sum()} carry both haplotypes where "
            f"{expected:.0f} should: the groups do not interbreed."
        )
    return None


def _no_groups(evidence: Evidence) -> tuple[str, str] | None:
    karyotypes = evidence.event.karyotypes
    if not karyotypes.discrete:
        return "unresolved", "The samples do not fall into evenly spaced groups."
    if np.count_nonzero(karyotypes.copies > 0) < MIN_CARRIERS and evidence.event.source == "scan":
        return "unresolved", f"Fewer than {MIN_CARRIERS} samples carry the haplotype, as relatives might."
    return None


def _sex_linked(evidence: Evidence) -> tuple[str, str] | None:
    karyotypes = evidence.event.karyotypes
    counts = main_counts(karyotypes.copies, karyotypes.ploidy)
    samples, ploidy, carriers = int(counts.sum()), len(counts) - 1, int(counts[1])
    if ploidy < 2 or carriers < _MIN_SEX_SHARE * samples or not carriers:
        return None
    rarer = carriers / (samples * ploidy)
    none, one = (1 - rarer) ** ploidy, ploidy * rarer * (1 - rarer) ** (ploidy - 1)
    if counts[2:].sum() > samples * (1 - none - one) / 10:
        return None
    words = f"{carriers} of {samples} samples carry one copy and {counts[2:].sum()} carry more"
    if hardy_weinberg_p(counts) < 0.05:
        return (
            "sex_linked",
            f"{words}, as for a Y or W haplotype, or an arrangement that is lethal when doubled.",
        )
    # Few samples cannot reject random mating, but an even sex ratio may still fit them far better.
    if samples * math.log(0.5) - carriers * math.log(one) - (samples - carriers) * math.log(none) > math.log(
        4
    ):
        return "unresolved", f"{words}: too few to tell an inversion from a sex-linked block."
    return None


def _cold(evidence: Evidence) -> tuple[str, str] | None:
    if evidence.linkage.within > MAX_WITHIN_LD:
        return "low_recombination", (
            f"Long-range LD remains within a homokaryotype (r2 {evidence.linkage.within:.2f}), so "
            "recombination is rare here in every sample, not only in heterokaryotypes."
        )
    if math.isnan(evidence.linkage.within):
        return "unresolved", "Too few SNPs vary within a homokaryotype to rule out a cold spot."
    return None


def _doubtful(evidence: Evidence) -> tuple[str, str] | None:
    """Tests of the interval itself, which a region that the user vouches for need not pass."""
    event = evidence.event
    if event.source == "region":
        return None
    if not evidence.sharpness >= MIN_SHARPNESS:
        return "unresolved", (
            "The haplotype frays towards its ends, as after a sweep, introgression or recent common "
            "ancestry, where an inversion's stops at a breakpoint."
        )
    if event.span < _SPAN_MARGIN * evidence.min_span:
        return "unresolved", (
            f"At {_bases(event.span)} it could be an ordinary long haplotype; a call at this frequency "
            f"needs {_bases(_SPAN_MARGIN * evidence.min_span)}."
        )
    counts = main_counts(event.karyotypes.copies, event.karyotypes.ploidy)
    if math.isnan(evidence.ancestry.r2) and not (counts[2:].any() and hardy_weinberg_p(counts) >= 0.001):
        return (
            "unresolved",
            "No SNPs lie outside it, so populations, hybrids or a family would look the same.",
        )
    return None


def listed(findings: Sequence[Finding]) -> list[Finding]:
    """Every inversion and given region, and one look-alike for each place. `findings` are strongest first."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.evidence.event.source != "region"):
        if finding.evidence.event.source in ("region", "asaph") or not any(
            _repeats(finding, f) for f in kept
        ):
            kept.append(finding)
    return kept


def _repeats(finding: Finding, stronger: Finding) -> bool:
    event, other = finding.evidence.event, stronger.evidence.event
    if finding.verdict == stronger.verdict == "structure" and event.likeness(other) > 0.5:
        return True
    if event.shared(other) < event.span / 2:
        return False
    if event.likeness(other) > 0.8:
        return finding.verdict != "inversion" or stronger.verdict == "inversion"
    if stronger.verdict in ("structure", "missing_data"):
        return finding.verdict == stronger.verdict
    if finding.verdict != "inversion":
        return finding.verdict != "missing_data"
    # A rare arrangement seldom meets itself, so each of its lineages keeps the whole length too.
    nested = np.mean(other.karyotypes.share[event.karyotypes.copies > 0] > 0.1) > 0.95
    lineage = nested and event.karyotypes.frequency < other.karyotypes.frequency
    return bool(lineage and event.shared(other) > 0.8 * max(event.span, other.span))
