"""A scan's folder: regions, the track, SNPs around the best regions, and how far to trust them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.tables import write_json, write_table
from armscan.simulation.prior import SimulatedRegion
from armscan.store.reading import Store
from armscan.sweeps.calibration.neutral_scores import Calibration
from armscan.sweeps.fit.groups import SHORTEST_SEGMENT
from armscan.sweeps.fit.populations import PopulationFit, unscanned
from armscan.sweeps.network.background import own_background
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import Model
from armscan.sweeps.scan.checks import check_scan, doubts
from armscan.sweeps.scan.scoring import ScannedGroup, ScoredPeak, candidate_q_values, segment_snps

COLUMNS = (
    "population",
    "chrom",
    "start",
    "end",
    "peak",
    "score",
    "p_value",
    "q_value",
    "inversion",
    "kind",
    "carriers",
)
# Power is stated at the default --fdr, which the scan itself is not told.
POWER_FDR = 0.05
_DRAWN_REGIONS, _DRAWN_SNPS = 200, 1500


@dataclass(frozen=True)
class _RegionRow:
    group: ScannedGroup
    candidate: ScoredPeak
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
    origin: dict[str, Any],
) -> None:
    """`origin` says what the scan was made from, and what else its fit holds."""
    tests = sum(len(group.maxima) for group in groups)
    pairs = [(group, candidate) for group in groups for candidate in group.candidates]
    pairs.sort(key=lambda pair: (pair[1].p_value, -pair[1].peak.score))
    q_values = candidate_q_values([candidate for _, candidate in pairs], tests)
    rows = [_RegionRow(*pair, q) for pair, q in zip(pairs, q_values.tolist(), strict=True)]

    def cells(row: _RegionRow) -> tuple[object, ...]:
        found, inversion = row.candidate, row.group.fitted.group.inversion
        place = found.scored.chrom, *row.span, found.scored.position[found.peak.centre]
        return fit.name, *place, found.peak.score, found.p_value, row.q_value, inversion, *found.description()

    write_table(folder / "regions.tsv", COLUMNS, map(cells, rows))
    _write_track(folder / "track.npz", groups)
    _write_frequencies(folder / "frequencies.npz", store, rows[:_DRAWN_REGIONS])
    scored = {segment.segment for group in groups for segment in group.segments}
    missed = [segment for fitted in fit.groups for segment in fitted.group.segments if segment not in scored]
    reason = f"fewer than {max(SHORTEST_SEGMENT, model.architecture.window)} SNPs vary"
    summary = {
        "population": fit.name,
        "samples": len(fit.members),
        "members": fit.members,
        "polarised": not fit.groups[0].profile.sampling.folded,
        "network": model.architecture.network,
        "haplotypes": model.architecture.haplotypes,
        "device": model.device,
        "tests": tests,
        "not_scanned": [*fit.not_scanned, *(unscanned(store, segment, reason) for segment in missed)],
        "groups": [fitted.summary() for fitted in fit.groups],
        "training": model.description["training"],
    }
    threshold = POWER_FDR * max(1, int((q_values <= POWER_FDR).sum())) / tests
    checks = check_scan(store, calibration, groups[0], threshold)
    checks["warnings"] = [*fit.warnings, *doubts(model, groups[0], checks)]
    write_json(folder / "scan.json", origin | summary | checks)


def _write_track(path: Path, groups: Sequence[ScannedGroup]) -> None:
    segments = sorted(
        (p for group in groups for p in group.segments), key=lambda p: (p.segment.arm, p.segment.first)
    )
    sizes: dict[str, int] = {}
    for segment in segments:
        sizes[segment.chrom] = sizes.get(segment.chrom, 0) + len(segment.score)
    names = ("start", "end", "score")
    columns = {name: np.concatenate([getattr(segment, name) for segment in segments]) for name in names}
    np.savez(path, chroms=list(sizes), offsets=np.cumsum([0, *sizes.values()]), allow_pickle=False, **columns)


def _write_frequencies(path: Path, store: Store, rows: Sequence[_RegionRow]) -> None:
    parts = [(np.zeros(0, int), np.zeros(0, np.int64), np.zeros(0, np.float32))]
    for number, row in enumerate(rows):
        segment, (start, end), fitted = row.candidate.scored.segment, row.span, row.group.fitted
        margin = max(2 * (end - start), int(500 * fitted.profile.spacing))
        first, stop = store.rows_before(store.arms[segment.arm], [start - margin, end + margin])
        around = replace(segment, first=max(first, segment.first), stop=min(stop, segment.stop))
        snps, position = segment_snps(store, fitted, around)
        chosen = np.arange(0, len(snps), -(-len(snps) // _DRAWN_SNPS))
        parts.append((np.full(len(chosen), number), position[chosen], snps.frequency[chosen]))
    region, position, frequency = (np.concatenate(part) for part in zip(*parts, strict=True))
    np.savez(path, region=region, position=position, frequency=frequency)


def write_replicate_scores(path: Path, model: Model, regions: Iterable[SimulatedRegion]) -> None:
    """The track of each simulated replicate that has a window of SNPs."""

    def rows() -> Iterator[tuple[int, float, float]]:
        for number, region in enumerate(regions, 1):
            if len(region.snps) >= model.architecture.window:
                stretch = SnpStretch.of(region.snps)
                track = model.track(stretch, own_background(stretch))
                for position, score in zip(region.snps.position[track.snp], track.score, strict=True):
                    yield number, round(position), score

    write_table(path, ("replicate", "position", "score"), rows())
