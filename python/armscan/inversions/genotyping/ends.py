"""An event at full resolution: its ends, and its final karyotypes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from armscan.core.parallel import ordered_map
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.ancestry import MIN_OUTSIDE_SNPS, outside_ratio
from armscan.inversions.genotyping.events import Event
from armscan.inversions.genotyping.karyotypes import genotype
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import tag_threshold
from armscan.inversions.statistics.association import correlation_log10_p, squared_correlation
from armscan.inversions.statistics.change_points import End, end_levels, fit_ends
from armscan.inversions.statistics.dosage import block_rows, unit
from armscan.inversions.statistics.tags import choose_tags, peak_r2

_BLOCK_SNPS = 1 << 15
# Groups that the rest of the genome follows this well, by `outside_ratio`, are populations or families.
STRUCTURE_RATIO = 0.4


@dataclass(frozen=True)
class Piece:
    """One row of inversions.tsv. The arrays cover every SNP of the interval and its flanks."""

    arm: int
    start: End
    end: End
    first: int  # index in the genome of the arrays' first SNP
    position: np.ndarray
    r2: np.ndarray
    log10_p: np.ndarray
    levels: np.ndarray  # as `end_levels` gives them; NaN where the ends were not fitted

    @property
    def stretch(self) -> Stretch:
        return Stretch(self.arm, self.start.position, self.end.position)

    @property
    def inside(self) -> slice:
        return _between(self.position, self.stretch)

    @cached_property
    def peak(self) -> float:
        return peak_r2(self.r2[self.inside])

    def tags(self, samples: int) -> np.ndarray:
        """Rows of the SNPs inside that follow the karyotypes closely."""
        return self.inside.start + np.flatnonzero(self.r2[self.inside] >= tag_threshold(self.peak, samples))


@dataclass(frozen=True)
class Located:
    event: Event  # with its final pieces and karyotypes
    pieces: tuple[Piece, ...]
    outside: np.ndarray  # panel calls of SNPs that are not linked to it
    others: list[Event]  # on its arms, with other karyotypes
    genome_wide: bool  # its groups hold throughout several contigs


def locate(
    genome: Genome, background: Background, event: Event, events: Sequence[Event], threads: int
) -> Located:
    """Fit an event's ends, unless they were given or its groups hold throughout the genome.

    `events` are all those on its arms, since a neighbour's tags must not be taken for this one's.
    """
    others = [other for other in events if other.source != "missing" and not other.repeats(event)]
    genome_wide = False
    if event.source == "scan" and len({genome.arms[piece.arm].chrom for piece in event.pieces}) > 2:
        inside = background.calls[~background.outside(event.pieces)]
        genome_wide = (
            not outside_ratio(inside, _unlinked(genome, background, event, []), event.axis) < STRUCTURE_RATIO
        )
    if event.source == "scan" and not genome_wide:
        event, pieces = _localised(genome, background, event, others, threads)
    else:
        if genome_wide or event.source == "missing":
            event = replace(event, pieces=event.pieces[:1], unlisted=())
        pieces = [piece_at(genome, background, event, s, threads) for s in event.pieces]
    return Located(event, tuple(pieces), _unlinked(genome, background, event, others), others, genome_wide)


def piece_at(genome: Genome, background: Background, event: Event, stretch: Stretch, threads: int) -> Piece:
    """The associations around a stretch whose ends are kept as they are."""
    return _piece(genome, background, event, stretch, [], None, threads)


def _unlinked(genome: Genome, background: Background, event: Event, others: Sequence[Event]) -> np.ndarray:
    """Panel calls of background SNPs outside an event and, if enough remain, outside overlapping ones."""
    free = background.outside(event.pieces)
    free &= ~np.isin(genome.arm_of(background.index), event.unlisted)
    related = [other for other in others if other.shared(event)]
    flanks = [piece.widened(piece.span / 2) for piece in event.pieces]
    for stretches in (*(other.pieces for other in related), flanks):
        fewer = free & background.outside(stretches)
        if fewer.sum() >= max(4 * MIN_OUTSIDE_SNPS, len(free) / 8):
            free = fewer
    return background.calls[free]


def _localised(
    genome: Genome,
    background: Background,
    event: Event,
    others: Sequence[Event],
    threads: int,
) -> tuple[Event, list[Piece]]:
    """Find the ends and genotype again inside them, until neither the karyotypes nor the span move."""
    for rounds_left in (2, 1, 0):
        outside = _unlinked(genome, background, event, others)
        unlinked = squared_correlation(outside, event.axis[:, None])[0][:, 0]
        pieces = _apart(
            [_piece(genome, background, event, s, others, unlinked, threads) for s in event.pieces]
        )
        before, event = event, replace(event, pieces=tuple(piece.stretch for piece in pieces))
        if not rounds_left:
            break
        event = _genotyped(genome, event, pieces)
        moved = np.count_nonzero(before.karyotypes.copies != event.karyotypes.copies)
        if moved <= event.karyotypes.carriers / 50 and event.span < 1.1 * before.span:
            break
    return event, pieces


def _genotyped(genome: Genome, event: Event, pieces: Sequence[Piece]) -> Event:
    ordered = sorted(pieces, key=lambda piece: piece.first + piece.inside.start)
    useful = [
        (piece, piece.inside.start + np.flatnonzero(piece.r2[piece.inside] >= piece.peak / 4))
        for piece in ordered
    ]
    index = np.concatenate([piece.first + rows for piece, rows in useful])
    r2 = np.concatenate([piece.r2[rows] for piece, rows in useful])
    rows, slices = choose_tags(r2, genome.coordinate(index), genome.samples)
    karyotypes = genotype(genome.calls(index[rows]), slices, event.karyotypes.share)
    return replace(
        event, tags=index[rows], karyotypes=karyotypes, axis=unit(karyotypes.share[genome.panel_samples])
    )


def _apart(pieces: Sequence[Piece]) -> list[Piece]:
    """Pieces of one arm that have grown over each other are one."""
    kept: dict[int, list[Piece]] = {}
    for piece in sorted(pieces, key=lambda piece: -piece.stretch.span):
        if not any(piece.stretch.shared(other.stretch) for other in kept.setdefault(piece.arm, [])):
            kept[piece.arm].append(piece)
    return [piece for same_arm in kept.values() for piece in same_arm]


def _piece(
    genome: Genome,
    background: Background,
    event: Event,
    stretch: Stretch,
    others: Sequence[Event],
    unlinked: np.ndarray | None,
    threads: int,
) -> Piece:
    """Associations around a stretch. Its ends are fitted if `unlinked` SNPs' r2 is given, and else kept."""
    around = stretch.widened(max(stretch.span, float(background.min_span(0.5))))
    rows = genome.rows(around)
    position = genome.store.sites(genome.arms[stretch.arm], rows.start, rows.stop).position
    near = [other for other in others if any(piece.shared(around) for piece in other.on_arm(stretch.arm))]
    axes = np.stack([e.karyotypes.share for e in (event, *near)], axis=1)
    r2, log10_p, claimed = _associate(genome, around, axes, threads)
    if unlinked is None:
        start, end = (End(place, place, place) for place in (stretch.start, stretch.end))
        levels = np.full((2, 2), np.nan)
    else:
        own = np.where(claimed, np.float32(0), r2)
        start, end = fit_ends(position, own, _between(position, stretch), unlinked, genome.samples)
        levels = end_levels(position, own, start.position, end.position, unlinked, background.ld_decay)
        # An end at the last SNP may lie anywhere beyond it.
        arm, whole = genome.arms[stretch.arm], genome.whole(stretch.arm)
        start = replace(start, low=arm.start) if start.position <= whole.start else start
        end = replace(end, high=arm.end) if end.position >= whole.end else end
    return Piece(
        stretch.arm, start, end, int(genome.offsets[stretch.arm]) + rows.start, position, r2, log10_p, levels
    )


def _between(position: np.ndarray, stretch: Stretch) -> slice:
    return slice(*np.searchsorted(position, [stretch.start, stretch.end + 1]).tolist())


def _associate(
    genome: Genome, stretch: Stretch, axes: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every SNP of a stretch: r2 with the first axis, its -log10 p, and whether another fits better."""
    rows, size = genome.rows(stretch), min(16 * block_rows(genome.samples), _BLOCK_SNPS)
    r2, log10_p = np.empty((2, len(rows)), np.float32)
    claimed = np.zeros(len(rows), bool)

    def block(first: int) -> None:
        fits, count = squared_correlation(genome.run(stretch.arm, rows[first : first + size]), axes)
        here = slice(first, first + size)
        r2[here], log10_p[here] = fits[:, 0], correlation_log10_p(fits[:, 0], count)
        for rival in fits.T[1:]:
            claimed[here] |= rival > fits[:, 0]

    for _ in ordered_map(block, range(0, len(rows), size), threads):
        pass
    return r2, log10_p, claimed
