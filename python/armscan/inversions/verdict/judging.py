"""Each event's probability of being an inversion, and its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from armscan.inversions.genome import Genome
from armscan.inversions.genotyping.ends import STRUCTURE_RATIO
from armscan.inversions.statistics.equilibrium import main_counts, sex_linked_chance
from armscan.inversions.verdict.linkage import COLD_LD
from armscan.inversions.verdict.measuring import Examined
from armscan.inversions.verdict.model import shipped_trees
from armscan.inversions.verdict.reasons import case_for, doubts

# From the first probability up an event is called. Below the second it is named after the look-alike that it
# resembles, if there is one. Below the third it is otherwise an ordinary haplotype, which gets no row.
CALLED, UNLIKELY, LISTED = 0.9, 0.5, 0.08
# A group that lacks this much more of its calls than another lacks the stretch itself. Reads of a diverged
# arrangement map less well, which costs up to a fifth.
_DELETED = 0.5
# Unlinked SNPs predict who belongs to a population at least this well.
_STRUCTURE_R2 = 0.8
# Populations that do not interbreed have under this share of the heterokaryotypes that random mating gives.
_FEW_HETEROKARYOTYPES = 0.1


@dataclass(frozen=True)
class Finding:
    examined: Examined
    verdict: str  # "ordinary" gets no row
    probability: float  # NaN for events that the search did not find
    reason: str


def judge(genome: Genome, examined: Sequence[Examined]) -> list[Finding]:
    """The finding for each event, in the same order."""
    findings = [_finding(item) for item in examined]
    calls = [finding for finding in findings if finding.verdict == "inversion"]
    return [
        _beside_calls(genome, finding, calls) if finding.examined.event.region else finding
        for finding in findings
    ]


def _finding(item: Examined) -> Finding:
    source, karyotypes = item.event.source, item.event.karyotypes
    if source == "asaph":
        reason = "Asaph's window test is significant between these ends. Look-alikes were not ruled out."
        return Finding(item, "inversion", np.nan, reason)
    if source == "missing" or item.evidence.missing_gap >= _DELETED:
        reason = (
            f"A group of {karyotypes.carriers} samples differs from the rest by "
            f"{item.evidence.missing_gap:.0%} "
            "in its share of missing calls: a batch, a deletion or a sex chromosome."
        )
        return Finding(item, "missing_data", np.nan, reason)
    counts = main_counts(karyotypes.copies, karyotypes.ploidy)
    by_sex = sex_linked_chance(counts)
    if source == "region":
        reason = (
            "Its ends were given with --region and not found in the data, so it is genotyped but not called."
        )
        reason = reason if karyotypes.discrete else "The samples do not fall into evenly spaced groups."
        verdict, reason = _look_alike(item, by_sex, 0.0) or ("unresolved", reason)
        return Finding(item, verdict, np.nan, reason)

    trees = shipped_trees()
    # SNPs cannot tell an inversion from a Y haplotype, except by the numbers of each karyotype.
    suppressed = karyotypes.form_groups / (
        1 + math.exp(-trees.log_odds(trees.values_of(item.evidence)[None])[0])
    )
    probability = round(suppressed * (1 - by_sex), 3)
    if probability >= CALLED:
        return Finding(item, "inversion", probability, case_for(item))
    if probability < UNLIKELY and (named := _look_alike(item, by_sex * (suppressed >= LISTED), probability)):
        return Finding(item, named[0], probability, named[1])
    if probability < LISTED:
        return Finding(item, "ordinary", probability, "")
    if by_sex > 1 - suppressed:
        doubt = f"only {counts[2:].sum()} samples carry two copies, so it may be linked to sex"
    else:
        doubt = doubts(item.evidence)
    return Finding(item, "unresolved", probability, f"It could be an inversion, but {doubt}.")


def _look_alike(item: Examined, by_sex: float, probability: float) -> tuple[str, str] | None:
    evidence, karyotypes = item.evidence, item.event.karyotypes
    apart = evidence.heterokaryotypes < _FEW_HETEROKARYOTYPES
    if (apart or evidence.outside_ratio >= STRUCTURE_RATIO) and not evidence.ancestry_r2 < _STRUCTURE_R2:
        sign = "Its groups do not interbreed" if apart else "The rest of the genome follows its groups too"
        return "structure", f"{sign}: they are populations or families."
    if by_sex >= CALLED:
        counts = main_counts(karyotypes.copies, karyotypes.ploidy)
        return "sex_linked", (
            f"{counts[1]} of {counts.sum()} samples carry one copy and {counts[2:].sum()} carry more, as "
            "for a Y or "
            "W haplotype, or an arrangement that is lethal when doubled."
        )
    # The likelier an inversion is on other grounds, the more LD it takes to name a cold spot.
    if evidence.ld_within > max(COLD_LD, probability / 3) and karyotypes.discrete:
        return "low_recombination", (
            f"Long-range LD remains within a homokaryotype (r2 {evidence.ld_within:.2f}), so recombination "
            "is rare "
            "here in every sample, not only in heterokaryotypes."
        )
    return None


def _beside_calls(genome: Genome, given: Finding, calls: Sequence[Finding]) -> Finding:
    """The row of a --region, whose reason names the call that has the same karyotypes, if there is one."""
    for call in (finding.examined.event for finding in calls):
        if call.repeats(given.examined.event):
            piece = call.pieces[0]
            place = f"{genome.arms[piece.arm].chrom}:{piece.start}-{piece.end}"
            reason = (
                f"It has the karyotypes of the inversion called at {place}, whose ends come from the data."
            )
            return replace(given, verdict="unresolved", reason=reason)
    return given
