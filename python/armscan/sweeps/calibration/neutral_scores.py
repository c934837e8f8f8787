"""A model's null and power for one population, from simulations that training never saw."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from armscan.core.parallel import ordered_map
from armscan.core.progress import tracked
from armscan.core.snps import Snps
from armscan.core.tables import restored
from armscan.simulation.prior import MARGIN, NULL, REGION_SNPS, SWEEP_KINDS, Breadth, Profile, draw_region
from armscan.sweeps.calibration.null import TEST_SNPS, Null, window_maxima
from armscan.sweeps.calibration.recombination import STRATA, UNMAPPED
from armscan.sweeps.fit.populations import FittedGroup, NullSource, PopulationFit
from armscan.sweeps.network.background import GenomeBackground, window_means
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import Model

# Simulated windows: some for each real one, since more tests need smaller p-values, within these limits.
NULL_WINDOWS_PER_TEST, NULL_WINDOWS = 8, (2048, 32_768)
POWER_SWEEPS, _POWER_CHUNK = 50, 10
_CHAIN_REGIONS = 16
# Keeps these simulations apart from training's, whatever the seeds.
_STREAM = 2


@dataclass(frozen=True)
class Calibration:
    fit: str  # digest of the fit that it holds for
    source: str  # digest of what was simulated for the first group
    nulls: list[dict[str, Null]]  # by group, then by stratum of recombination
    sweeps: dict[str, list[float]]  # the first group's peak score in simulated sweeps, by kind
    simulated: dict[str, list[float]]  # the first group's `resemblance` in neutral simulations

    @classmethod
    def stored(cls, model: Model, fit: PopulationFit, mapped: bool) -> Calibration | None:
        """The calibration in a model's metadata, if it was made for this very fit."""
        fields = model.description.get("calibration")
        return restored(cls, fields) if fields and fields["fit"] == _fit_digest(fit, mapped) else None


SPACING_QUANTILES = np.linspace(0.05, 0.95, 19)


def resemblance(stretches: list[Snps], profile: Profile) -> dict[str, list[float]]:
    """The spectrum as shares of SNPs, and quantiles of the bases between them."""
    spectrum = np.sum([profile.sampling.spectrum(stretch.minor) for stretch in stretches], axis=0)
    distances = np.concatenate([np.diff(stretch.position) for stretch in stretches])
    return {
        "spectrum": (spectrum / spectrum.sum()).round(5).tolist(),
        "spacing": np.quantile(distances, SPACING_QUANTILES).tolist(),
    }


def calibrate_model(
    model: Model, fit: PopulationFit, mapped: bool, seed: int, threads: int | None
) -> Calibration:
    if stored := Calibration.stored(model, fit, mapped):
        return stored
    main, *others = fit.groups
    source, stored_fields = _digest([main.null_source], mapped), model.description.get("calibration") or {}
    # A model that was calibrated for a population just like this one holds most of the work already.
    if stored_fields.get("source") == source:
        lent = restored(Calibration, stored_fields)
        nulls, sweeps = lent.nulls[:1], lent.sweeps
    else:
        nulls = [_nulls(model, main.null_source, mapped, (seed, _STREAM, 0), threads)]
        sweeps = _sweep_scores(model, main.null_source, seed, threads)
    for number, fitted in enumerate(others, 1):
        nulls.append(_nulls(model, fitted.null_source, mapped, (seed, _STREAM, number), threads))
    simulated = resemblance(_neutral_chain(main.profile, NULL, main.snps, [seed, _STREAM + 2]), main.profile)
    return Calibration(_fit_digest(fit, mapped), source, nulls, sweeps, simulated)


def _nulls(
    model: Model, source: NullSource, mapped: bool, seed: tuple[int, ...], threads: int | None
) -> dict[str, Null]:
    """By stratum of recombination."""
    windows = int(np.clip(NULL_WINDOWS_PER_TEST * source.snps / TEST_SNPS, *NULL_WINDOWS))
    cases = {UNMAPPED: (source.profile, NULL)}
    for name, (_, rate) in STRATA.items() if mapped else ():
        profile = replace(source.profile, recombination=rate * source.profile.recombination)
        cases[name] = profile, NULL._replace(cold=0.0)
    return {
        name: Null.fit(
            neutral_maxima(model, *case, source.snps, windows, seed, threads), model.architecture.haplotypes
        )
        for name, case in cases.items()
    }


def _sweep_scores(model: Model, source: NullSource, seed: int, threads: int | None) -> dict[str, list[float]]:
    """The peak score of simulated sweeps, by kind."""
    profile = source.profile
    background = _background(_neutral_chain(profile, NULL, source.snps, [seed, _STREAM + 2]), profile)

    def peaks(chunk: tuple[str, int]) -> list[float]:
        kind, first = chunk
        rng = np.random.default_rng([seed, _STREAM + 1, SWEEP_KINDS.index(kind), first])
        regions = [draw_region(profile, NULL, kind, rng).snps for _ in range(_POWER_CHUNK)]
        scored = (snps for snps in regions if len(snps) >= model.architecture.window)
        return [round(float(model.track(SnpStretch.of(snps), background).score.max()), 3) for snps in scored]

    chunks = list(product(SWEEP_KINDS, range(0, POWER_SWEEPS, _POWER_CHUNK)))
    sweeps: dict[str, list[float]] = {kind: [] for kind in SWEEP_KINDS}
    for (kind, _), scores in zip(chunks, ordered_map(peaks, chunks, threads), strict=True):
        sweeps[kind] += scores
    return sweeps


def neutral_maxima(
    model: Model,
    profile: Profile,
    breadth: Breadth,
    snps: int,
    windows: int,
    seed: tuple[int, ...],
    threads: int | None,
) -> np.ndarray:
    """The statistics of about so many `windows`, along chains of neutral regions.

    Each chain is read against its own background, as a genome of so many `snps` is.
    """

    def maxima(chain: int) -> np.ndarray:
        regions = _neutral_chain(profile, breadth, snps, [*seed, chain])
        stretch = SnpStretch.join([SnpStretch.of(region) for region in regions])
        track, edges = model.track(stretch, _background(regions, profile)), np.cumsum([0, *map(len, regions)])
        # A genome has no seams, so the scores beside those between regions are left out.
        place = np.interp(track.snp, edges, np.arange(len(edges))) % 1
        return window_maxima(track.score[abs(place - 0.5) < 0.5 - MARGIN])

    chains = -(-windows * TEST_SNPS // (_chain_regions(snps) * REGION_SNPS))
    return np.concatenate(list(tracked("Calibrating", ordered_map(maxima, range(chains), threads), chains)))


def _chain_regions(snps: int) -> int:
    return min(-(-snps // REGION_SNPS), _CHAIN_REGIONS)


def _neutral_chain(profile: Profile, breadth: Breadth, snps: int, seed: list[int]) -> list[Snps]:
    rng = np.random.default_rng(seed)
    return [draw_region(profile, breadth, None, rng).snps for _ in range(_chain_regions(snps))]


def _background(chain: list[Snps], profile: Profile) -> GenomeBackground:
    means = window_means([SnpStretch.of(region) for region in chain], profile.spacing)
    return GenomeBackground.of(means, profile.spacing, profile.sampling)


def _fit_digest(fit: PopulationFit, mapped: bool) -> str:
    return _digest([fit.groups[0].null_source, *fit.groups], mapped)


def _digest(fitted: Sequence[FittedGroup | NullSource], mapped: bool) -> str:
    described: list[Any] = [mapped, *((asdict(each.profile), each.snps) for each in fitted)]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()
