"""What decided an event's probability, in words."""

import math
from dataclasses import fields

import numpy as np

from armscan.core.names import bases_text
from armscan.inversions.statistics.equilibrium import karyotype_counts
from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.measuring import Examined
from armscan.inversions.verdict.model import shipped_trees

# What it means for each topic of the evidence to count against an inversion.
_DOUBTS = {
    "groups": "its groups are small or blurred ({carriers:.0f} carriers)",
    "length": (
        "it is not long enough to rule out an ordinary haplotype ({decay_lengths:,.0f} LD decay lengths)"
    ),
    "tags": "its tags are few or weak ({tags:,.0f} of them, and the best have an r2 of {peak:.2f})",
    "fraying": "it frays, as after a sweep or introgression, where an inversion holds from end to end",
    "recombination": "free recombination within a homokaryotype is not shown, so it may be a cold spot",
    "ancestry": "its groups may be populations or families",
    "others": "this cohort has other haplotypes that are as long or as strong",
    "neighbours": "it may be a lineage or a flank of another haplotype here",
}
# A topic is named if it costs this share of the log odds that the weakest one does.
_NAMED_SHARE = 0.5


def doubts(evidence: Evidence) -> str:
    """The one or two topics in which typical evidence would raise the odds most."""
    trees, topic_of = shipped_trees(), {field.name: field.metadata["topic"] for field in fields(Evidence)}
    values, topics = trees.values_of(evidence), np.array([topic_of[name] for name in trees.measures])
    gains = trees.log_odds(np.where(np.array(list(_DOUBTS))[:, None] == topics, trees.typical, values))
    gains -= trees.log_odds(values[None])
    first, second = np.argsort(-gains, kind="stable")[:2]
    named = [first, second] if gains[second] > _NAMED_SHARE * gains[first] > 0 else [first]
    return ", and ".join(list(_DOUBTS.values())[topic].format(**vars(evidence)) for topic in named)


def case_for(item: Examined) -> str:
    event, evidence = item.event, item.evidence
    counts = karyotype_counts(event.karyotypes.copies, event.karyotypes.ploidy)
    reason = (
        "Samples fall into groups of "
        f"{', '.join(str(count) for count in sorted(counts, reverse=True) if count)}, "
        f"which {evidence.tags:,.0f} tag SNPs follow across {bases_text(event.span)}."
    )
    if not math.isnan(evidence.ld_within):
        reason += (
            f" Long-range r2 falls from {evidence.ld_overall:.3f} to {evidence.ld_within:.3f} within a "
            "homokaryotype, where chromosomes recombine freely."
        )
    if event.unlisted:
        reason += f" It also holds {len(event.unlisted):,} shorter scaffolds, which have no row."
    return reason
