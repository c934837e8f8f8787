"""Intervals whose ends are given: --region, and the result of Asaph's rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.spacing import evenly
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.events import Event, event_of
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import Candidate, Panel, all_seeds
from armscan.inversions.statistics.axes import components_of
from armscan.inversions.statistics.dosage import centred, is_informative, unit, unit_rows
from armscan.inversions.statistics.tags import choose_tags, score_samples
from armscan.store.reading import Store

_REGION = re.compile(r"(.+):([0-9][0-9,_]{0,24})-([0-9][0-9,_]{0,24})")
_SNPS = 4096
_MIN_SNPS = 3


@dataclass(frozen=True)
class GivenRegion:
    text: str
    pieces: tuple[Stretch, ...]  # one for each arm that has SNPs in it


def parse_regions(regions: Sequence[str], store: str | Path | Store) -> list[GivenRegion]:
    """Regions given as CHROM:START-END, 1-based and inclusive, or InputError."""
    store, parsed = Store.open(store), {}
    for text in regions:
        match = _REGION.fullmatch(text.strip())
        start, end = (int(re.sub("[,_]", "", match[part])) for part in (2, 3)) if match else (0, 0)
        if not match or not start < end < 1 << 62:
            raise InputError(
                f"--region is {text!r}. Write CHROM:START-END with START below END, as in 2L:1-500000."
            )
        chrom = store.match_contigs([match[1]], f"--region {text}")[match[1]]
        arms = [arm for arm in store.arms if arm.chrom == chrom]
        snps = [int(np.ptp(store.rows_before(arm, [start, end + 1]))) for arm in arms]
        if sum(snps) < _MIN_SNPS:
            raise InputError(
                f"--region {text} holds {sum(snps)} SNPs, and genotyping needs {_MIN_SNPS} or more. "
                "Check that its positions are those of the VCF's assembly, and that it is not masked."
            )
        held = [arm for arm, count in zip(arms, snps, strict=True) if count]
        pieces = tuple(Stretch(arm.index, max(start, arm.start), min(end, arm.end)) for arm in held)
        parsed[pieces] = GivenRegion(text, pieces)
    return list(parsed.values())


def _panel(genome: Genome, pieces: Sequence[Stretch]) -> Panel:
    """As for the search, but with rare SNPs too: a known inversion may have a single carrier."""
    index = genome.spread(pieces, 2 * _SNPS)
    calls = genome.panel_calls(index)
    rows = np.flatnonzero(is_informative(calls, 1, 0))
    rows = rows[evenly(len(rows), _SNPS)] if len(rows) else np.arange(len(index))
    return Panel(index[rows], genome.coordinate(index[rows]), calls[rows], unit_rows(centred(calls[rows])))


def _candidate(panel: Panel, stretch: Stretch, axis: np.ndarray, source: str, rounds: int) -> Candidate:
    for remaining in range(rounds, -1, -1):
        r2 = np.square(panel.values @ axis)
        tags, slices = choose_tags(r2, panel.position, len(axis))
        if remaining:
            axis = unit(score_samples(panel.calls[tags], slices, axis).value)
    return Candidate(stretch, axis, panel.index[tags], float(r2.sum()), source)


def asaph_candidate(genome: Genome, stretch: Stretch, window: int, component: np.ndarray) -> Candidate:
    """`stretch` runs between the centres of windows, so its SNPs may lie half a window outside it."""
    panel = _panel(genome, [stretch.widened(window // 2 + 1)])
    return _candidate(panel, stretch, unit(component[genome.panel_samples]), "asaph", 0)


def region_event(genome: Genome, background: Background, region: GivenRegion) -> Event:
    """The axis that explains most of the region, among those that split the samples into groups."""
    panel = _panel(genome, region.pieces)
    seeds = all_seeds(panel, np.full(len(panel.index), panel.position[-1] / 4))
    axes = [unit(axis) for axis in components_of(centred(panel.calls), 2).scores.T]
    axes += [seed.axis for seed in seeds[:6]]
    outside = unit_rows(centred(background.calls[background.outside(region.pieces)]))

    def merit(event: Event) -> tuple[bool, float]:
        # What an axis explains elsewhere too is population structure.
        elsewhere = np.square(outside @ event.axis).sum() / max(len(outside), 1)
        return event.karyotypes.discrete, float(np.square(panel.values @ event.axis).mean() - elsewhere)

    candidates = (
        _candidate(panel, region.pieces[0], axis, "region", 2)
        for axis in axes or [np.zeros(panel.calls.shape[1], np.float32)]
    )
    best = max((event_of(genome, candidate) for candidate in candidates), key=merit)
    if not best.karyotypes.discrete:
        undecided = replace(best.karyotypes, copies=np.full(genome.samples, -1))
        best = replace(best, karyotypes=replace(undecided, confidence=np.full(genome.samples, np.nan)))
    return replace(best, pieces=region.pieces, region=region.text)
