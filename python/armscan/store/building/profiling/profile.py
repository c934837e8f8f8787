"""The samples' traits and statistics, from a sample of the store's SNPs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from armscan.core.names import some
from armscan.store.building.profiling.one_read import one_read_samples
from armscan.store.building.profiling.relatives import Relatives, find_relatives
from armscan.store.building.profiling.sex_chromosomes import find_haploids, may_be_sex_chromosome
from armscan.store.building.profiling.survey import Survey, stretches, survey_snps
from armscan.store.calls import call_of
from armscan.store.reading import Store
from armscan.store.traits import SampleTraits

# A sample with under this share of the usual number of calls adds more noise than signal to a frequency.
_BARELY_CALLED = 0.1
# An outlier has this many times the usual rare alleles of its population, or distance from its frequencies.
_OUTLYING_RARE_ALLELES, _OUTLYING_DISTANCE = 4.0, 1.5
# SNPs on this many contigs and bases hold enough independent genealogies that no two samples match by chance.
_GENOME_CONTIGS, _GENOME_BASES = 3, 10_000_000
# SNPs on fewer bases are one locus, which says nothing about a pedigree.
_LOCUS_BASES = 1_000_000
# More outliers than this share of a population are a population of their own.
_MOST_OUTLIERS = 0.15
# Even a panel of common SNPs has over a fifth of its calls homozygous for REF.
_MERGED_REF_SHARE, _MERGED_MISSING_SHARE = 0.01, 0.1
# The shares of neighbouring heterozygotes in phase that divide unphased, partly phased and phased cohorts.
_PARTLY_PHASED, _PHASED = 0.01, 0.95


@dataclass(frozen=True)
class SampleProfile:
    traits: SampleTraits
    statistics: dict[str, Any]  # a value for each sample, by the column of samples.tsv
    phase: str
    merged_singly: bool
    warnings: list[str]


def profile_samples(store: Store, missing: np.ndarray) -> SampleProfile:
    """`missing` counts each sample's missing calls.

    `store` has no traits yet, and gets them as they are found.
    """
    # Males would look inbred and closely related on X, so it is used only if there is little else.
    autosomes = [arm for arm in store.arms if not may_be_sex_chromosome(arm.chrom)]
    apart = 2 * sum(arm.snps for arm in autosomes) > store.snps
    arms = autosomes if apart else store.arms
    survey = survey_snps(store, arms)
    called = store.snps - missing
    barely_called = called <= _BARELY_CALLED * np.median(called)
    # An outgroup has the ancestral allele wherever the others vary, so it would pass for pseudo-haploid, and
    # for a duplicate of any other outgroup.
    outliers = _outliers(store, survey, barely_called)
    if not store.uses_likelihoods:
        store.traits = find_haploids(store, survey.is_outbred if apart else None)
        written_haploid = {
            sample for samples in store.traits.haploid.values() for sample in samples if not apart
        }
        one_read = one_read_samples(store, arms, survey, written_haploid.union(outliers))
        store.traits = replace(store.traits, one_read=one_read)
        if written_haploid or store.traits.one_read:
            survey = survey_snps(store, arms)
    survey.genotypes[outliers] = 0
    uncertain = np.isin(np.arange(len(called)), store.traits.one_read) | store.uses_likelihoods
    contigs, bases = len({arm.chrom for arm in arms}), sum(arm.end - arm.start for arm in arms)
    genome_wide = contigs >= _GENOME_CONTIGS and bases >= _GENOME_BASES
    relatives = find_relatives(survey, uncertain, called, genome_wide)
    if bases < _LOCUS_BASES:
        relatives = replace(relatives, relationship=[None] * len(called), duplicates=[])
    traits = replace(
        store.traits,
        duplicates=relatives.duplicates,
        outliers=outliers,
        barely_called=np.flatnonzero(barely_called).tolist(),
    )
    statistics = {
        "heterozygosity": survey.heterozygosity.round(4),
        "closest_relative": [store.samples[other] if other >= 0 else None for other in relatives.closest],
        "kinship": relatives.kinship.round(3),
        "relationship": relatives.relationship,
    }
    merged = survey.ref_share < _MERGED_REF_SHARE and missing.mean() > _MERGED_MISSING_SHARE * store.snps
    return SampleProfile(traits, statistics, _phase(store), bool(merged), _warnings(store, traits, relatives))


def _outliers(store: Store, survey: Survey, barely_called: np.ndarray) -> list[int]:
    """The samples that are far from their population in most of the genome, which the escape from a sweep is
    not.
    """
    found: list[int] = []
    for members in store.populations.values():
        members = members[~barely_called[members]]
        far = np.zeros(len(members), bool)
        for measure, limit in (
            (survey.rare_alleles, _OUTLYING_RARE_ALLELES),
            (survey.distance, _OUTLYING_DISTANCE),
        ):
            # The 3 keeps the ratio of two small counts from being large by chance.
            counts = measure[:, members] + 3
            if len(members):
                far |= np.quantile(counts / np.median(counts, axis=1, keepdims=True), 0.25, axis=0) > limit
        found += members[far].tolist() if far.sum() <= _MOST_OUTLIERS * len(members) else []
    return sorted(found)


def _phase(store: Store) -> str:
    """Whether it is phased, by how often a sample's neighbouring heterozygotes share a phase set."""
    linked = pairs = 0
    for arm, first, stop in stretches(store, store.arms):
        phase = store.phase(arm, first, stop)
        sample, snp = np.nonzero((store.calls(arm, first, stop) == call_of(1, 2)).T)
        sets, phased, same_sample = (
            phase.phase_set[snp, sample],
            phase.order[snp, sample] > 0,
            np.diff(sample) == 0,
        )
        linked += int(np.sum(same_sample & phased[1:] & phased[:-1] & (sets[1:] == sets[:-1])))
        pairs += int(same_sample.sum())
    share = linked / max(pairs, 1)
    return "phased" if share >= _PHASED else "partly phased" if share >= _PARTLY_PHASED else "unphased"


def _warnings(store: Store, traits: SampleTraits, relatives: Relatives) -> list[str]:
    repeats = [sample for members in traits.duplicates for sample in members[1:]]
    related = [sample for sample, kind in enumerate(relatives.relationship) if kind == "first-degree"]
    remarks = [
        (
            repeats,
            "Some samples are duplicates or clones of others. Each set counts once, and shares its "
            "karyotypes",
        ),
        (related, "Some samples have a first-degree relative. They are used, and may share long haplotypes"),
        (
            traits.one_read,
            "Some samples' calls are mostly single reads (pseudo-haploid), and were weighed as such",
        ),
        (traits.outliers, "Some samples are far from their population, and are left out of the sweep scan"),
        (traits.barely_called, "Some samples have almost no calls, and are left out of the sweep scan"),
    ]
    remarks += [
        (samples, f"On {chrom!r}, some samples have no heterozygous calls, and were read as haploid there")
        for chrom, samples in traits.haploid.items()
    ]
    return [
        f"{text}: {some([store.samples[sample] for sample in samples])}."
        for samples, text in remarks
        if samples
    ]
