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
from armscan.sweeps.network.model import Model
from armscan.sweeps.network.scales import Backgrounds, track_at_both_scales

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
    own = replace(main.null_source, profile=main.profile, snps=main.snps, thinned=False)
    simulated = resemblance(_neutral_chain(own, NULL, [seed, _STREAM + 2]), main.profile)
    return Calibration(_fit_digest(fit, mapped), source, nulls, sweeps, simulated)


def _nulls(
    model: Model, source: NullSource, mapped: bool, seed: tuple[int, ...], threads: int | None
) -> dict[str, Null]:
    """By stratum of recombination."""
    windows = int(np.clip(NULL_WINDOWS_PER_TEST * source.snps / TEST_SNPS, *NULL_WINDOWS))
    cases = {UNMAPPED: (source, NULL)}
    for name, (_, rate) in STRATA.items() if mapped else ():
        profile = replace(source.profile, recombination=rate * source.profile.recombination)
        cases[name] = replace(source, profile=profile), NULL._replace(cold=0.0)
    return {
        name: Null.fit(neutral_maxima(model, *case, windows, seed, threads), model.architecture.haplotypes)
        for name, case in cases.items()
    }


def _sweep_scores(model: Model, source: NullSource, seed: int, threads: int | None) -> dict[str, list[float]]:
    """The peak score of simulated sweeps, by kind."""
    profile = source.profile
    backgrounds = _backgrounds(_neutral_chain(source, NULL, [seed, _STREAM + 2]), profile)

    def peaks(chunk: tuple[str, int]) -> list[float]:
        kind, first = chunk
        rng = np.random.default_rng([seed, _STREAM + 1, SWEEP_KINDS.index(kind), first])
        regions = [draw_region(profile, NULL, kind, rng, source.thinned).snps for _ in range(_POWER_CHUNK)]
        scored = (snps for snps in regions if len(snps) >= model.architecture.window)
        return [
            round(float(track_at_both_scales(model, [snps], backgrounds).score.max()), 3) for snps in scored
        ]

    chunks = list(product(SWEEP_KINDS, range(0, POWER_SWEEPS, _POWER_CHUNK)))
    sweeps: dict[str, list[float]] = {kind: [] for kind in SWEEP_KINDS}
    for (kind, _), scores in zip(chunks, ordered_map(peaks, chunks, threads), strict=True):
        sweeps[kind] += scores
    return sweeps


def neutral_maxima(
    model: Model,
    source: NullSource,
    breadth: Breadth,
    windows: int,
    seed: tuple[int, ...],
    threads: int | None,
) -> np.ndarray:
    """The statistics of about so many `windows`, along chains of neutral regions.

    Each chain is read against its own background, as a genome of the `source`'s length is.
    """

    def scores(chain: int) -> np.ndarray:
        regions = _neutral_chain(source, breadth, [*seed, chain])
        track = track_at_both_scales(model, regions, _backgrounds(regions, source.profile))
        edges = np.cumsum([0, *map(len, regions)])
        # A genome has no seams, so the scores beside those between regions are left out.
        place = np.interp(track.snp, edges, np.arange(len(edges))) % 1
        return track.score[abs(place - 0.5) < 0.5 - MARGIN]

    chains = -(-windows * TEST_SNPS // (_chain_regions(source.snps) * REGION_SNPS))
    return window_maxima(tracked("Calibrating", ordered_map(scores, range(chains), threads), chains))


def _chain_regions(snps: int) -> int:
    return min(-(-snps // REGION_SNPS), _CHAIN_REGIONS)


def _neutral_chain(source: NullSource, breadth: Breadth, seed: list[int]) -> list[Snps]:
    rng = np.random.default_rng(seed)
    return [
        draw_region(source.profile, breadth, None, rng, source.thinned).snps
        for _ in range(_chain_regions(source.snps))
    ]


def _backgrounds(chain: list[Snps], profile: Profile) -> Backgrounds:
    return Backgrounds.of(chain, profile.spacing, profile.sampling)


def _fit_digest(fit: PopulationFit, mapped: bool) -> str:
    return _digest([fit.groups[0].null_source, *fit.groups], mapped)


def _digest(fitted: Sequence[FittedGroup | NullSource], mapped: bool) -> str:
    described: list[Any] = [mapped, *((asdict(each.profile), each.snps) for each in fitted)]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()
