"""An inversion, or which look-alike: each test in turn, with its reason in words."""

import math
from dataclasses import dataclass

import numpy as np

from armscan.core.names import bases_text
from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.search.background import DOMINANT_SPAN
from armscan.inversions.search.missingness import MISSING_EXCESS
from armscan.inversions.statistics.equilibrium import (
    hardy_weinberg_p,
    karyotype_counts,
    main_counts,
    mates_at_random,
)
from armscan.inversions.verdict.evidence import Evidence

# Chromosomes of one arrangement recombine freely, which leaves an excess r2 of a few hundredths across
# the shortest candidate. A stretch that hardly recombines keeps a tenth or more.
MAX_WITHIN_LD = 0.05
# Where recombination is only reduced, the LD is fainter, but much of it survives within a homokaryotype.
_FAINT_LD, _MAX_RETAINED = 0.02, 0.25
# Heterokaryotypes have a heterozygote excess of 1, and an intermediate population has 0.
_MIN_HETEROZYGOTE_EXCESS = 0.5
# A breakpoint has a sharpness of 1, and a haplotype that recombination wears down has about 0.3.
MIN_SHARPNESS = 0.6
# Recombination varies along a genome, so a call must be several times as long as the shortest row. The first
# multiple holds for sharp ends, which ordinary haplotypes seldom have, and the second at MIN_SHARPNESS.
_SPAN_MARGINS = (1.75, 5.0)
_CLEAN_SHARPNESS = 0.9
# Long-range r2 of a haplotype that dominates its stretch. Ordinary LD gives a fifth of it there.
_DOMINANT_LD = 0.15
# An axis that no SNP follows this closely is no haplotype.
MIN_PEAK = 0.5
# Places that must hold tags. Where a stronger candidate already keeps haplotypes long, their length is no
# evidence of another rearrangement, and it takes many tags to show a distinct arrangement.
_MIN_CALLED_PLACES, _MIN_NESTED_PLACES = 5, 12
# In a cohort with both sexes, the heterogametic one makes up at least the first share, and usually the
# second. Between the two an inversion often lacks its rarer homozygote by chance, so a lower p is needed.
_MIN_SEX_SHARE, _EVEN_SEX_SHARE = 0.2, 0.36
# These odds are substantial evidence on Jeffreys's scale.
_SEX_ODDS = 3


@dataclass(frozen=True)
class Finding:
    evidence: Evidence
    verdict: str
    reason: str


def judge_alone(evidence: Evidence) -> Finding:
    if evidence.event.source == "asaph":
        reason = "Asaph's window test is significant between these ends. Look-alikes were not ruled out."
        return Finding(evidence, "inversion", reason)
    for test in (_missing, _structure, _no_groups, _sex_linked, _low_recombination, _too_little_evidence):
        if outcome := test(evidence):
            return Finding(evidence, *outcome)
    return Finding(evidence, "inversion", _case_for(evidence))


def _case_for(evidence: Evidence) -> str:
    event, karyotypes = evidence.event, evidence.event.karyotypes
    groups = ", ".join(
        str(count) for count in karyotype_counts(karyotypes.copies, karyotypes.ploidy) if count
    )
    reason = (
        f"Samples fall into groups of {groups} across {bases_text(event.span)}, and chromosomes of one "
        "arrangement recombine with each other "
        f"(long-range r2 {max(evidence.linkage.within, 0):.3f} within a homokaryotype)."
    )
    if karyotypes.copies.max() == 1 and karyotypes.heterozygous.mean() >= _MIN_SEX_SHARE:
        reason += " No sample has two copies, which may be chance: check that its carriers are of both sexes."
    if event.unlisted:
        reason += f" It also holds {len(event.unlisted):,} shorter scaffolds, which have no row."
    return reason


def _missing(evidence: Evidence) -> tuple[str, str] | None:
    karyotypes = evidence.event.karyotypes
    two_groups = np.count_nonzero(karyotype_counts(karyotypes.copies, karyotypes.ploidy)) < 3
    if evidence.event.source == "missing" or (two_groups and evidence.missing_gap >= MISSING_EXCESS):
        return "missing_data", (
            f"A group of {karyotypes.carriers} samples differs from the rest by "
            f"{evidence.missing_gap:.0%} in its share of missing calls: "
            "a batch, a deletion or a sex chromosome."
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
    if not evidence.event.karyotypes.discrete:
        return "unresolved", "The samples do not fall into evenly spaced groups."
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
    if hardy_weinberg_p(counts) < (0.05 if carriers >= _EVEN_SEX_SHARE * samples else 0.001):
        return (
            "sex_linked",
            f"{words}, as for a Y or W haplotype, or an arrangement that is lethal when doubled.",
        )
    # Few samples cannot reject random mating, but an even sex ratio may still fit them far better.
    log_odds = samples * math.log(0.5) - carriers * math.log(one) - (samples - carriers) * math.log(none)
    if log_odds > math.log(_SEX_ODDS):
        return "unresolved", f"{words}: too few to tell an inversion from a sex-linked block."
    return None


def _low_recombination(evidence: Evidence) -> tuple[str, str] | None:
    within, overall = evidence.linkage.within, evidence.linkage.overall
    if within > MAX_WITHIN_LD or within > max(_FAINT_LD, overall * _MAX_RETAINED):
        return "low_recombination", (
            f"Long-range LD remains within a homokaryotype (r2 {evidence.linkage.within:.2f}), so "
            "recombination is rare here in every sample, not only in heterokaryotypes."
        )
    if math.isnan(evidence.linkage.within):
        return "unresolved", "Too few SNPs vary within a homokaryotype to rule out a cold spot."
    return None


def _dominates(evidence: Evidence) -> bool:
    """High LD that all but vanishes within a homokaryotype, which a short ordinary block never shows."""
    overall, within = evidence.linkage.overall, evidence.linkage.within
    # Where most of the span is one gap, as at a centromere, the LD was only measured across it.
    unbroken = evidence.covered >= evidence.event.span / 2
    return evidence.old and unbroken and overall >= _DOMINANT_LD and within <= overall / 8


def _too_little_evidence(evidence: Evidence) -> tuple[str, str] | None:
    event = evidence.event
    if evidence.peak < MIN_PEAK:
        return "unresolved", f"No SNP tags the groups well: the best have an r2 of {evidence.peak:.2f}."
    if evidence.sharpness < MIN_SHARPNESS:
        return "unresolved", (
            "The haplotype frays towards its ends, as after a sweep, introgression or recent common "
            "ancestry, where an inversion's stops at a breakpoint."
        )
    if event.source == "region":
        return "unresolved", (
            "Its ends were given with --region and not found in the data, so it is genotyped but not called."
        )
    sharpness = np.nan_to_num(evidence.sharpness, nan=MIN_SHARPNESS)
    margin = float(np.interp(-sharpness, (-_CLEAN_SHARPNESS, -MIN_SHARPNESS), _SPAN_MARGINS))
    if sharpness >= _CLEAN_SHARPNESS and _dominates(evidence):
        margin = DOMINANT_SPAN
    span = evidence.covered
    if span < margin * evidence.min_span:
        return "unresolved", (
            f"A haplotype of {bases_text(span)} could be an ordinary one: with these ends and "
            f"{event.karyotypes.carriers} carriers, a call needs {bases_text(margin * evidence.min_span)}."
        )
    if evidence.places < (_MIN_NESTED_PLACES if evidence.nested else _MIN_CALLED_PLACES):
        other = "a lineage of the stronger haplotype here" if evidence.nested else "misplaced contigs"
        return "unresolved", f"Its tags lie at only {evidence.places} places, too few to rule out {other}."
    if math.isnan(evidence.ancestry.r2) and not mates_at_random(
        event.karyotypes.copies, event.karyotypes.ploidy
    ):
        return (
            "unresolved",
            "No SNPs lie outside it, so populations, hybrids or a family would look the same.",
        )
    return None
