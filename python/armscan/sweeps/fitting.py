"""The fit of each population: its groups, their profiles, and what cannot be scanned."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscan.genotypes.store import Store
from armscan.parallel import forked_map
from armscan.progress import tracked
from armscan.simulation.demography import read_history
from armscan.simulation.fit import WINDOW, fit_profile, window_spacing
from armscan.simulation.history import History
from armscan.simulation.prior import Profile
from armscan.sweeps.contigs import contig_groups
from armscan.sweeps.groups import (
    SHORTEST_PIECE,
    Group,
    Piece,
    cut_arms,
    inversion_groups,
    read_inversions,
    recombines,
)
from armscan.sweeps.observed import count_sample, take_census

# With fewer haplotypes a spectrum has too few bins to fit, and a sweep too few frequencies to show in.
FEWEST_HAPLOTYPES = 12
# One view of the wide network. With fewer SNPs there is no background to tell a sweep from.
FEWEST_SNPS = 2048
# At this many bases a SNP, even a strong sweep spans too few SNPs to be seen.
SPARSEST = 20_000
# With more of its ancestral alleles wrong or unknown than this, a cohort is better folded.
MOST_MISPOLARISED = 0.2
# A sweep shows in the alleles that it makes rare, so a twentieth of the SNPs must be at least this rare.
RAREST_NEEDED = 0.2
_SAMPLED_SITES = 400_000


@dataclass(frozen=True)
class FittedGroup:
    group: Group
    profile: Profile
    inbreeding: float
    fewest_called: float
    snps: int  # estimated from the stretches that were fitted

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "FittedGroup":
        group = fields["group"]
        pieces = tuple(Piece(**piece) for piece in group["pieces"])
        group = Group(group["name"], tuple(group["samples"]), pieces, group["inversion"])
        rest = (fields[name] for name in ("inbreeding", "fewest_called", "snps"))
        return cls(group, Profile.from_dict(fields["profile"]), *rest)

    def summary(self) -> dict[str, Any]:
        profile = self.profile
        return {
            "name": self.group.name,
            "samples": len(self.group.samples),
            "haplotypes": profile.sampling.haplotypes,
            "inbreeding": self.inbreeding,
            "diversity": profile.mutation,
            "rho_over_theta": profile.recombination / profile.mutation,
            "history": asdict(profile.history),
            "mispolarised": profile.damage.mispolarised,
        }


@dataclass(frozen=True)
class PopulationFit:
    name: str
    samples: int
    groups: tuple[FittedGroup, ...]  # the largest first; none if the population cannot be scanned
    not_scanned: tuple[dict[str, Any], ...]  # chrom, start, end, reason
    warnings: tuple[str, ...]

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "PopulationFit":
        groups = tuple(map(FittedGroup.from_dict, fields["groups"]))
        return cls(
            fields["name"], fields["samples"], groups, tuple(fields["not_scanned"]), tuple(fields["warnings"])
        )


def fit_populations(
    store: Store, inversions: str | Path | None, demography: str | Path | None, seed: int, threads: int | None
) -> Iterator[PopulationFit]:
    histories = {name: read_history(demography, name) for name in store.populations} if demography else {}
    called = read_inversions(inversions, store)
    pieces = cut_arms(store, called)
    arms = sorted({piece.arm for here in pieces.values() for piece in here if len(piece) >= SHORTEST_PIECE})
    ploidy = dict(
        zip(arms, forked_map(lambda arm: store.ploidy(store.arms[arm]), arms, threads), strict=True)
    )
    never, usable = [], {}
    for inside, here in pieces.items():
        reasons = {piece: _obstacle(store, piece) for piece in here}
        never += [unscanned(store, piece, reason) for piece, reason in reasons.items() if reason]
        if kept := [piece for piece, reason in reasons.items() if not reason]:
            usable[inside] = kept

    def fit_one(name: str) -> PopulationFit:
        samples = store.populations[name]
        groups = [
            *contig_groups(store, usable.get((), []), samples, ploidy),
            *inversion_groups(samples, called, usable, ploidy),
        ]
        fit = _fit_groups(store, name, groups, ploidy, histories.get(name), not store.polarised, seed)
        wrong = fit.groups[0].profile.damage.mispolarised if fit.groups else 0
        if wrong > MOST_MISPOLARISED:
            fit = _fit_groups(store, name, groups, ploidy, histories.get(name), True, seed)
            warning = f"About {wrong:.0%} of the ancestral alleles look wrong, so frequencies were folded."
            fit = replace(fit, warnings=(warning,))
        return replace(fit, not_scanned=(*fit.not_scanned, *never))

    return tracked("Fitting", forked_map(fit_one, list(store.populations), threads), len(store.populations))


def unscanned(store: Store, piece: Piece, reason: str) -> dict[str, Any]:
    return {"chrom": store.arms[piece.arm].chrom, "start": piece.start, "end": piece.end, "reason": reason}


def _obstacle(store: Store, piece: Piece) -> str:
    if not recombines(store.arms[piece.arm]):
        return "it does not recombine, so a sweep has no place on it"
    return f"fewer than {SHORTEST_PIECE} SNPs" if len(piece) < SHORTEST_PIECE else ""


def _fit_groups(
    store: Store,
    population: str,
    groups: Iterable[Group],
    ploidy: dict[int, np.ndarray],
    history: History | None,
    folded: bool,
    seed: int,
) -> PopulationFit:
    fitted, skipped = [], []
    for group in groups:
        here = ploidy[max(group.pieces, key=len).arm][list(group.samples)]
        # An arrangement has a history of its own, whatever its population's is.
        given = None if group.inversion else history
        result = _fit_group(store, group, here, given, folded, np.random.default_rng(seed))
        if isinstance(result, FittedGroup):
            fitted.append(result)
        else:
            reason = (
                result if group.name == "genome" else f"{result} ({group.name}, needing a null of their own)"
            )
            skipped += [unscanned(store, piece, reason) for piece in group.pieces]
    fitted.sort(key=lambda group: -group.snps)
    return PopulationFit(population, len(store.populations[population]), tuple(fitted), tuple(skipped), ())


def _fit_group(
    store: Store,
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
    counted = count_sample(store, group.pieces, group.samples, _SAMPLED_SITES)
    census = take_census(counted, ploidy, folded)
    if 0 < census.sampling.haplotypes < FEWEST_HAPLOTYPES:
        return f"{too_few} {census.sampling.haplotypes}, given inbreeding and missing calls"
    stretches = [part.seen(census.sampling, census.fewest_called)[0] for part in counted]
    snps = round(
        sum(map(len, stretches)) * sum(map(len, group.pieces)) / sum(len(c.position) for c in counted)
    )
    if snps < FEWEST_SNPS:
        return f"too few SNPs: a scan needs {FEWEST_SNPS:,} that vary, and there are {snps:,}"
    if sum(len(stretch) // WINDOW for stretch in stretches) < 4:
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
    profile = fit_profile(stretches, census.sampling, census.damage, history, rng)
    return FittedGroup(group, profile, census.inbreeding, census.fewest_called, snps)
