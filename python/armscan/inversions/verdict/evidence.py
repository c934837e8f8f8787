"""The flat record of measurements that a verdict rests on."""

from dataclasses import dataclass, field
from math import nan
from typing import Any

_FOR, _AGAINST, _EITHER = 1, -1, 0


def _measure(topic: str | None, direction: int) -> Any:
    """The model may read a higher value only in this `direction`. It does not read one without a `topic`."""
    return field(default=nan, metadata={"topic": topic, "direction": direction})


@dataclass(frozen=True)
class Evidence:
    """Each measure is free of units, and NaN where the data cannot tell."""

    carriers: float = _measure("groups", _FOR)
    frequency: float = _measure("groups", _EITHER)
    # Of the samples' scores about their karyotypes, in copies.
    scatter: float = _measure("groups", _AGAINST)
    # 1 where every call is certain.
    call_weight: float = _measure("groups", _EITHER)
    # How much more of their calls one group lacks than another.
    missing_gap: float = _measure(None, _AGAINST)

    # The length in LD decay lengths, in the shortest spans that stand out at its frequency, and in the
    # genome's mean distance between informative SNPs.
    decay_lengths: float = _measure("length", _FOR)
    length_for_frequency: float = _measure("length", _FOR)
    spacings: float = _measure("length", _FOR)
    # Informative SNPs inside, as far as they were sampled.
    snps: float = _measure("length", _FOR)
    # Places with tags that lie beyond each other's ordinary LD.
    places: float = _measure("length", _FOR)
    # The share of its span that is left once long gaps between SNPs are cut short.
    gapless: float = _measure("length", _FOR)

    tags: float = _measure("tags", _FOR)
    # The best tags' r2 with the karyotypes, and the mean r2 of all informative SNPs.
    peak: float = _measure("tags", _FOR)
    explained: float = _measure("tags", _FOR)
    tag_share: float = _measure("tags", _FOR)
    fst: float = _measure("tags", _FOR)
    # Differences between the arrangements over those within the more diverse one.
    divergence: float = _measure("tags", _FOR)

    # The longest run without a tag, as a share of the SNPs, and the best r2 of the weakest part.
    tag_gap: float = _measure("fraying", _AGAINST)
    weakest_part: float = _measure("fraying", _FOR)
    # The correlation of tags that are half the span apart, and that over the correlation of near ones.
    tag_ld_far: float = _measure("fraying", _FOR)
    tag_ld_kept: float = _measure("fraying", _FOR)
    # The correlation of neighbouring tags beyond what the karyotypes explain.
    recombinants: float = _measure("fraying", _AGAINST)
    # The fall of the best r2 across the blunter end, and across both on average.
    sharpness: float = _measure("fraying", _FOR)
    mean_sharpness: float = _measure("fraying", _FOR)
    # The lower of the two levels just inside the ends, and the higher of those just outside.
    end_level: float = _measure("fraying", _FOR)
    flank_level: float = _measure("fraying", _AGAINST)

    # `Linkage` describes these five.
    ld_overall: float = _measure("recombination", _FOR)
    ld_within: float = _measure("recombination", _AGAINST)
    ld_within_nearer: float = _measure("recombination", _AGAINST)
    ld_within_nearest: float = _measure("recombination", _AGAINST)
    ld_with_rivals: float = _measure("recombination", _AGAINST)

    ancestry_r2: float = _measure("ancestry", _AGAINST)
    # How well unlinked SNPs follow the groups, over how well its own do: by mean r2, and by the share of
    # tags.
    outside_ratio: float = _measure("ancestry", _AGAINST)
    outside_tags: float = _measure("ancestry", _AGAINST)
    heterozygote_excess: float = _measure("ancestry", _FOR)
    # Their number over the number that the samples' mating should give.
    heterokaryotypes: float = _measure("ancestry", _EITHER)

    # Its length for its frequency, and its weight, over those of the cohort's leading haplotypes elsewhere.
    length_over_others: float = _measure("others", _FOR)
    weight_over_others: float = _measure("others", _FOR)
    # The haplotypes elsewhere that are at least half as long: the share of the genome they cover, and their
    # number.
    crowding: float = _measure("others", _AGAINST)
    others_as_long: float = _measure("others", _AGAINST)
    # Those of them that fray or lie in cold spots, and the haplotypes elsewhere, of any length, that do
    # neither.
    ordinary_as_long: float = _measure("others", _AGAINST)
    whole_others: float = _measure("others", _EITHER)

    # Other events in its place. The strongest of those that hold most of it is its host.
    overlapping: float = _measure("neighbours", _AGAINST)
    host_weight: float = _measure("neighbours", _AGAINST)
    host_overlap: float = _measure("neighbours", _EITHER)
    # The highest r2 of its karyotypes with those of a stronger event nearby.
    neighbour_r2: float = _measure("neighbours", _AGAINST)
