"""A scan's folder: regions, the track, SNPs around the best regions, and how far to trust them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from armscan.genotypes.store import Store
from armscan.simulation.prior import Region
from armscan.sweeps.calibration import SPACING_QUANTILES, Calibration, resemblance
from armscan.sweeps.features import compact
from armscan.sweeps.fitting import PopulationFit, unscanned
from armscan.sweeps.groups import SHORTEST_PIECE
from armscan.sweeps.model import Model
from armscan.sweeps.null import WIDEST_SWEEP_TILES
from armscan.sweeps.observed import count_sample
from armscan.sweeps.recombination import UNMAPPED
from armscan.sweeps.scan import BULK_FDR, Candidate, ScannedGroup, candidate_q_values, piece_snps
from armscan.tables import write_json, write_table

COLUMNS = ("population", "chrom", "start", "end", "peak", "score", "p_value", "q_value", "inversion")
# Beyond these the reader is warned: the share of SNPs in another bin of the spectrum than simulated,
# the ratio of median distances between SNPs, and the power for complete sweeps.
SPECTRUM_MISMATCH, SPACING_MISMATCH, LOW_POWER = 0.1, 2.0, 0.3
# A bulk that leaves the null's 1% point with under this p-value has cost real power.
RAISED_P = 0.002
_DRAWN_REGIONS, _DRAWN_SNPS = 200, 1500


@dataclass(frozen=True)
class _Row:
    group: ScannedGroup
    candidate: Candidate
    q_value: float

    @property
    def span(self) -> tuple[int, int]:
        scored, (first, last) = self.candidate.scored, self.candidate.peak.region
        return int(scored.start[first]), int(scored.end[last])


def write_scan(
    folder: Path,
    store: Store,
    model: Model,
    fit: PopulationFit,
    calibration: Calibration,
    groups: list[ScannedGroup],
) -> None:
    tests = sum(len(group.maxima) for group in groups)
    pairs = [(group, candidate) for group in groups for candidate in group.candidates]
    pairs.sort(key=lambda pair: (pair[1].p_value, -pair[1].peak.score))
    q_values = candidate_q_values([candidate for _, candidate in pairs], tests)
    rows = [_Row(*pair, q) for pair, q in zip(pairs, q_values.tolist(), strict=True)]

    def cells(row: _Row) -> tuple[object, ...]:
        found, inversion = row.candidate, row.group.fitted.group.inversion
        place = found.scored.chrom, *row.span, found.scored.position[found.peak.centre]
        return fit.name, *place, found.peak.score, found.p_value, row.q_value, inversion

    write_table(folder / "regions.tsv", COLUMNS, map(cells, rows))
    _write_track(folder / "track.npz", groups)
    _write_frequencies(folder / "frequencies.npz", store, rows[:_DRAWN_REGIONS])
    scored = {piece.piece for group in groups for piece in group.pieces}
    missed = [piece for fitted in fit.groups for piece in fitted.group.pieces if piece not in scored]
    reason = f"fewer than {max(SHORTEST_PIECE, model.architecture.window)} SNPs vary"
    summary = {
        "population": fit.name,
        "samples": fit.samples,
        "polarised": not fit.groups[0].profile.sampling.folded,
        "network": model.architecture.network,
        "device": model.device,
        "tests": tests,
        "not_scanned": [*fit.not_scanned, *(unscanned(store, piece, reason) for piece in missed)],
        "groups": [fitted.summary() for fitted in fit.groups],
        "training": model.description["training"],
    }
    threshold = BULK_FDR * max(1, int((q_values <= BULK_FDR).sum())) / tests
    checks = _checks(store, calibration, groups[0], threshold)
    checks["warnings"] = [*fit.warnings, *_warnings(model, calibration, groups[0], checks)]
    write_json(folder / "scan.json", summary | checks)


def _write_track(path: Path, groups: Sequence[ScannedGroup]) -> None:
    pieces = sorted((p for group in groups for p in group.pieces), key=lambda p: (p.piece.arm, p.piece.first))
    sizes: dict[str, int] = {}
    for piece in pieces:
        sizes[piece.chrom] = sizes.get(piece.chrom, 0) + len(piece.score)
    names = ("start", "end", "score", "diversity")
    columns = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names}
    np.savez(path, chroms=list(sizes), offsets=np.cumsum([0, *sizes.values()]), allow_pickle=False, **columns)


def _write_frequencies(path: Path, store: Store, rows: Sequence[_Row]) -> None:
    parts = [(np.zeros(0, int), np.zeros(0, np.int64), np.zeros(0, np.float32))]
    snps_of = lru_cache(1)(lambda piece, number: piece_snps(store, rows[number].group.fitted, piece))
    first_row: dict[object, int] = {}
    for number, row in sorted(
        enumerate(rows), key=lambda item: (item[1].candidate.scored.piece.arm, item[1].span)
    ):
        piece, (start, end) = row.candidate.scored.piece, row.span
        snps, position = snps_of(piece, first_row.setdefault(piece, number))
        margin = max(2 * (end - start), 500 * row.group.fitted.profile.spacing)
        first, stop = np.searchsorted(position, [start - margin, end + margin])
        chosen = np.arange(first, stop, -(-(stop - first) // _DRAWN_SNPS))
        parts.append((np.full(len(chosen), number), position[chosen], snps.frequency[chosen]))
    region, position, frequency = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(region, kind="stable")
    np.savez(path, region=region[order], position=position[order], frequency=frequency[order])


def _checks(store: Store, calibration: Calibration, main: ScannedGroup, threshold: float) -> dict[str, Any]:
    """The largest group against its simulations, and the share of simulated sweeps that pass `threshold`."""
    fitted, null = main.fitted, calibration.nulls[0][UNMAPPED]
    sampling = fitted.profile.sampling
    counted = count_sample(store, fitted.group.pieces, fitted.group.samples, 100_000)
    data = resemblance([part.seen(sampling, fitted.fewest_called)[0] for part in counted], fitted.profile)
    axes = {"spectrum": sampling.bin_edges / sampling.haplotypes, "spacing": SPACING_QUANTILES}
    compared = {
        name: {"x": x, "data": data[name], "simulated": calibration.simulated[name]}
        for name, x in axes.items()
    }
    compared["scores"] = {
        "x": SPACING_QUANTILES,
        "data": np.quantile(main.maxima, SPACING_QUANTILES),
        "simulated": null.score(1 - SPACING_QUANTILES),
    }
    p_values = np.geomspace(1, 1e-12, 121)
    passing = main.null.score(threshold)
    return {
        "threshold": {"p_value": p_values, "score": main.null.score(p_values)},
        "resemblance": compared,
        "power": {kind: np.mean(np.array(scores) >= passing) for kind, scores in calibration.sweeps.items()},
    }


def _warnings(
    model: Model, calibration: Calibration, main: ScannedGroup, checks: dict[str, Any]
) -> list[str]:
    spectrum, spacing = (checks["resemblance"][name] for name in ("spectrum", "spacing"))
    apart = np.abs(np.subtract(spectrum["data"], spectrum["simulated"])).sum() / 2
    ratio = (np.median(spacing["data"]) + 1) / (np.median(spacing["simulated"]) + 1)
    folded = main.fitted.profile.sampling.folded
    findings = {
        f"Simulations put {apart:.0%} of SNPs in another frequency class than the data do.": apart
        > SPECTRUM_MISMATCH,
        f"The median distance between SNPs is {ratio:.2g} times the simulated one: they are clustered or chosen.": (
            abs(np.log(ratio)) > np.log(SPACING_MISMATCH)
        ),
        "The genome as a whole scores higher than its simulations, so the threshold was raised, and power is lower.": (
            calibration.nulls[0][UNMAPPED].p_value(main.null.score(0.01)) < RAISED_P
        ),
        f"The model was trained {'without' if model.folded else 'with'} ancestral alleles, and these data "
        f"{'lack' if folded else 'have'} them, which costs power. Leave out --model to train one that fits.": (
            model.folded != folded
        ),
        f"Only {checks['power']['complete']:.0%} of simulated complete sweeps would be called, so the absence "
        "of a call says little.": checks["power"]["complete"] < LOW_POWER,
        "Too little genome was scanned to check the simulations against its bulk, so p-values rest on the "
        "fit alone.": len(main.maxima) < 3 * WIDEST_SWEEP_TILES,
        f"Heterozygotes are in excess (F = {main.fitted.inbreeding:.2f}), as with clones, hybrids or collapsed "
        "repeats, which the simulations lack.": main.fitted.inbreeding < -0.15,
    }
    return [message for message, holds in findings.items() if holds]


def write_replicate_scores(path: Path, model: Model, regions: Iterable[Region]) -> None:
    """The track of each simulated replicate that has a window of SNPs."""

    def rows() -> Iterator[tuple[int, float, float]]:
        for number, region in enumerate(regions, 1):
            if len(region.snps) >= model.architecture.window:
                snps = compact(region.snps)
                track = model.track(snps, max(1.0, float(snps[0].mean())))
                for position, score in zip(region.snps.position[track.snp], track.score, strict=True):
                    yield number, round(position), score

    write_table(path, ("replicate", "position", "score"), rows())
