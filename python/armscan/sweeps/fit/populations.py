"""The fit of each population: its groups, their profiles, and what cannot be scanned."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.names import ONE_POPULATION, is_named_x_or_z
from armscan.core.parallel import forked_map
from armscan.core.progress import tracked
from armscan.simulation.demography import read_history
from armscan.simulation.history import History
from armscan.simulation.prior import Profile
from armscan.store.reading import Store
from armscan.sweeps.fit.contigs import contig_groups
from armscan.sweeps.fit.groups import (
    SHORTEST_SEGMENT,
    Group,
    Segment,
    cut_arms,
    inversion_groups,
    read_inversions,
    recombines,
)
from armscan.sweeps.fit.observed import count_sample, summarise_sample
from armscan.sweeps.fit.profile import fit_profile, window_spacing
from armscan.sweeps.fit.structure import find_clusters
from armscan.sweeps.fit.subsample import add_subsample
from armscan.sweeps.fit.thinning import thinned_background
from armscan.sweeps.network.background import WINDOW, GenomeBackground, window_means
from armscan.sweeps.network.features import SnpStretch

# With fewer haplotypes a spectrum has too few bins to fit, and a sweep too few frequencies to show in.
FEWEST_HAPLOTYPES = 12
# With fewer SNPs there is no background to tell a sweep from.
FEWEST_SNPS = 768
# At this many bases a SNP, even a strong sweep spans too few SNPs to be seen.
SPARSEST = 100_000
# With more of its ancestral alleles wrong or unknown than this, a cohort is better folded.
MOST_MISPOLARISED = 0.2
# A sweep shows in the alleles that it makes rare, so a twentieth of the SNPs must be at least this rare.
RAREST_NEEDED = 0.2
_SAMPLED_SITES = 400_000


@dataclass(frozen=True)
class NullSource:
    """What is simulated for a group's null and power: its own fit, or that of a population just like it."""

    population: str
    profile: Profile
    snps: int


@dataclass(frozen=True)
class FittedGroup:
    group: Group
    account: str  # the name of the history that fitted best
    profile: Profile
    background: GenomeBackground
    thinned_background: GenomeBackground | None  # None where the SNPs are not thinned
    subsample: tuple[int, ...]  # the samples whose haplotypes are compared
    inbreeding: float
    fewest_called: float
    snps: int  # estimated from the stretches that were fitted
    null_source: NullSource

    def summary(self) -> dict[str, Any]:
        profile = self.profile
        return {
            "name": self.group.name,
            "samples": len(self.group.samples),
            "haplotypes": profile.sampling.haplotypes,
            "inbreeding": self.inbreeding,
            "diversity": profile.mutation,
            "rho_over_theta": profile.recombination / profile.mutation,
            "phased": profile.sampling.subsample.phased,
            "thinned": self.thinned_background is not None,
            "fitted_as": self.account,
            "null_of": self.null_source.population,
            "history": asdict(profile.history),
            "mispolarised": profile.damage.mispolarised,
        }


@dataclass(frozen=True)
class PopulationFit:
    name: str
    members: tuple[int, ...]  # the samples that are scanned
    groups: tuple[FittedGroup, ...]  # the largest first; none if the population cannot be scanned
    not_scanned: tuple[dict[str, Any], ...]  # chrom, start, end, reason
    warnings: tuple[str, ...]


def fit_populations(
    store: Store, inversions: str | Path | None, demography: str | Path | None, seed: int, threads: int | None
) -> Iterator[PopulationFit]:
    histories = {name: read_history(demography, name) for name in store.populations} if demography else {}
    called = read_inversions(inversions, store)
    segments = cut_arms(store, called)
    arms = sorted(
        {segment.arm for here in segments.values() for segment in here if len(segment) >= SHORTEST_SEGMENT}
    )
    ploidy = dict(
        zip(arms, forked_map(lambda arm: store.ploidy(store.arms[arm]), arms, threads), strict=True)
    )
    never, usable = [], {}
    for inside, here in segments.items():
        reasons = {segment: _obstacle(store, segment) for segment in here}
        never += [unscanned(store, segment, reason) for segment, reason in reasons.items() if reason]
        if kept := [segment for segment, reason in reasons.items() if not reason]:
            usable[inside] = kept

    members = {name: store.traits.scanned(samples) for name, samples in store.populations.items()}
    if list(members) == [ONE_POPULATION]:
        autosomal = [s for s in usable.get((), []) if not is_named_x_or_z(store.arms[s.arm].chrom)]
        largest, *others = find_clusters(store, autosomal or usable.get((), []), members[ONE_POPULATION])
        members = {ONE_POPULATION: largest} | {
            f"cluster{number}": some for number, some in enumerate(others, 2)
        }
        histories = dict.fromkeys(members, histories[ONE_POPULATION]) if histories else {}

    def fit_one(name: str) -> PopulationFit:
        samples = members[name]
        groups = [
            *contig_groups(store, usable.get((), []), samples, ploidy),
            *inversion_groups(samples, called, usable, ploidy),
        ]
        fit = _fit_groups(
            store, name, samples, groups, ploidy, histories.get(name), not store.polarised, seed
        )
        wrong = fit.groups[0].profile.damage.mispolarised if fit.groups else 0
        if wrong > MOST_MISPOLARISED:
            fit = _fit_groups(store, name, samples, groups, ploidy, histories.get(name), True, seed)
            warning = f"About {wrong:.0%} of the ancestral alleles look wrong, so frequencies were folded."
            fit = replace(fit, warnings=(warning,))
        return replace(fit, not_scanned=(*fit.not_scanned, *never))

    return tracked("Fitting", forked_map(fit_one, list(members), threads), len(members))


def unscanned(store: Store, segment: Segment, reason: str) -> dict[str, Any]:
    return {
        "chrom": store.arms[segment.arm].chrom,
        "start": segment.start,
        "end": segment.end,
        "reason": reason,
    }


def _obstacle(store: Store, segment: Segment) -> str:
    if not recombines(store, store.arms[segment.arm]):
        return "it does not recombine, so a sweep has no place on it"
    return f"fewer than {SHORTEST_SEGMENT} SNPs" if len(segment) < SHORTEST_SEGMENT else ""


def _fit_groups(
    store: Store,
    population: str,
    samples: np.ndarray,
    groups: Iterable[Group],
    ploidy: dict[int, np.ndarray],
    history: History | None,
    folded: bool,
    seed: int,
) -> PopulationFit:
    fitted, skipped = [], []
    for group in groups:
        here = ploidy[max(group.segments, key=len).arm][list(group.samples)]
        # An arrangement has a history of its own, whatever its population's is.
        given = None if group.inversion else history
        result = _fit_group(store, population, group, here, given, folded, np.random.default_rng(seed))
        if isinstance(result, FittedGroup):
            fitted.append(result)
        else:
            reason = (
                result if group.name == "genome" else f"{result} ({group.name}, needing a null of their own)"
            )
            skipped += [unscanned(store, segment, reason) for segment in group.segments]
    fitted.sort(key=lambda group: -group.snps)
    return PopulationFit(population, tuple(samples.tolist()), tuple(fitted), tuple(skipped), ())


def _fit_group(
    store: Store,
    population: str,
    group: Group,
    ploidy: np.ndarray,
    history: History | None,
    folded: bool,
    rng: np.random.Generator,
) -> FittedGroup | str:
    """The fit, or why there is none."""
    too_few = f"too few samples: a scan needs {FEWEST_HAPLOTYPES} independent haplotypes, and there are"
    if ploidy.sum() < FEWEST_HAPLOTYPES:
        return f"{too_few} {ploidy.sum()}"
    counted = count_sample(store, group.segments, group.samples, _SAMPLED_SITES)
    summary = summarise_sample(counted, ploidy, folded)
    if 0 < summary.sampling.haplotypes < FEWEST_HAPLOTYPES:
        return f"{too_few} {summary.sampling.haplotypes}, given inbreeding and missing calls"
    rows = [part.seen_rows(summary.sampling, summary.fewest_called) for part in counted]
    stretches = [part.snps(summary.sampling, seen) for part, seen in zip(counted, rows, strict=True)]
    snps = round(
        sum(map(len, stretches)) * sum(map(len, group.segments)) / sum(len(c.position) for c in counted)
    )
    if snps < FEWEST_SNPS:
        return f"too few SNPs: a scan needs {FEWEST_SNPS:,} that vary, and there are {snps:,}"
    if sum(len(stretch) // WINDOW for stretch in stretches) < FEWEST_SNPS // WINDOW:
        return f"too few SNPs: a fit needs several contigs with {WINDOW} that vary"
    if (spacing := np.median(window_spacing(stretches))) > SPARSEST:
        return (
            f"SNPs are too sparse: one every {spacing:,.0f} bases, where a scan needs one every {SPARSEST:,}"
        )
    if (
        rarest := np.quantile(np.concatenate([stretch.minor for stretch in stretches]), 0.05)
    ) > RAREST_NEEDED:
        return (
            "there are no rare alleles, as in a cross or behind a strict frequency filter: 95% of the SNPs "
            f"have a minor allele frequency of {rarest:.2f} or more"
        )
    summary = add_subsample(store, summary, counted, group.samples, ploidy)
    stretches = [
        part.with_sharing(store, summary.sampling, seen, summary.subsample)
        for part, seen in zip(counted, rows, strict=True)
    ]
    account, profile = fit_profile(stretches, summary.sampling, summary.damage, history, rng)
    means = window_means([SnpStretch.of(stretch) for stretch in stretches], profile.spacing)
    background = GenomeBackground.of(means, profile.spacing, summary.sampling)
    return FittedGroup(
        group,
        account,
        profile,
        background,
        thinned_background(store, counted, rows, summary, profile.spacing),
        summary.subsample,
        summary.inbreeding,
        summary.fewest_called,
        snps,
        NullSource(population, profile, snps),
    )
