"""An event at full resolution: its ends, its final karyotypes, and what the verdict rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from armscan.inversions.ancestry import MIN_OUTSIDE_SNPS, Ancestry, ancestry, inbreeding
from armscan.inversions.association import associate, squared_correlation
from armscan.inversions.background import Background, luck
from armscan.inversions.boundaries import End, fit_ends, sharpness
from armscan.inversions.dosage import unit
from armscan.inversions.equilibrium import mates_at_random
from armscan.inversions.events import Event
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.karyotypes import choose_tags, genotype, heterozygote_excess, peak_r2
from armscan.inversions.linkage import Linkage, long_range_ld
from armscan.inversions.missingness import missing_gap
from armscan.inversions.search import SAME_AXIS_R2, count_places, is_old, tag_threshold

# SNPs that stand for the whole interval in LD, heterozygosity and its PCA.
INTERVAL_SNPS = 1024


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
    sharpness: float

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
class Evidence:
    event: Event  # with its final pieces and karyotypes
    pieces: tuple[Piece, ...]
    contigs: int
    ancestry: Ancestry
    linkage: Linkage
    inbreeding: float
    heterozygote_excess: float
    missing_gap: float
    weight: float  # summed r2 of its tags
    places: int  # that hold tags, beyond each other's ordinary LD
    old: bool  # it has gathered many mutations of its own
    nested: bool  # most of it lies in a stronger candidate, other than population structure
    min_span: float  # bases

    @property
    def peak(self) -> float:
        """The best tags' r2."""
        return max(piece.peak for piece in self.pieces)

    @property
    def covered(self) -> int:
        """Bases, less each piece's widest gap: a haplotype that bridges a centromere is not long for it."""
        return sum(p.stretch.span - int(np.diff(p.position[p.inside]).max(initial=0)) for p in self.pieces)

    @cached_property
    def sharpness(self) -> float:
        spans = [piece.stretch.span for piece in self.pieces]
        return float(np.average([piece.sharpness for piece in self.pieces], weights=spans))


def examine(
    genome: Genome, background: Background, event: Event, events: Sequence[Event], threads: int
) -> Evidence:
    """`events` are all those on its arms, since a neighbour's tags must not be taken for this one's."""
    panel = genome.panel_samples
    contigs = len({genome.arms[piece.arm].chrom for piece in event.pieces})
    others = [other for other in events if other.source != "missing" and other.likeness(event) < SAME_AXIS_R2]
    outside, origin = _elsewhere(genome, background, event, events)
    # The search may have found only part of an inversion, whose rest then looks like ancestry.
    localise = event.source == "scan" and (contigs <= 2 or not (origin.explains or np.isnan(origin.r2)))
    if localise:
        fitted, pieces = _localised(genome, background, event, events, others, threads)
        # An axis of ancestry may drift to an inversion that follows it, which is another event.
        if not origin.explains or fitted.likeness(event) >= SAME_AXIS_R2:
            event = fitted
            outside, origin = _elsewhere(genome, background, event, events)
    if origin.explains or not localise:
        if event.source == "scan":
            event = replace(event, pieces=(genome.whole(event.pieces[0].arm),))
            if len(genome.arms) == 1 and mates_at_random(event.karyotypes.copies, event.karyotypes.ploidy):
                # The whole input may lie inside one inversion, and then nothing in it is unlinked.
                origin, outside = Ancestry(np.nan, explains=False), outside[:0]
        elif event.source == "missing":
            event = replace(event, pieces=event.pieces[:1])
        pieces = [_piece(genome, background, event, s, [], None, threads) for s in event.pieces]

    karyotypes = event.karyotypes
    index, calls = genome.informative(genome.spread(event.pieces, 2 * INTERVAL_SNPS), INTERVAL_SNPS)
    if not len(index):
        index, calls = event.tags, genome.panel_calls(event.tags)
    rivals = [other for other in others if other.shared(event) > event.span / 4][:3]
    shares = [e.karyotypes for e in (event, *rivals)]
    decided = [np.where(k.copies >= 0, k.copies / k.ploidy, np.nan)[panel] for k in shares]
    inbred = inbreeding((outside if np.isfinite(origin.r2) else calls)[::3], karyotypes.copies[panel])
    tagged = [piece.position[piece.tags(genome.samples)] for piece in pieces]
    snps = sum(len(piece.r2[piece.inside]) for piece in pieces)
    old = is_old(sum(map(len, tagged)), snps, karyotypes.carriers)
    min_span = float(background.min_span(0.5 if old else karyotypes.share.mean())) * luck(karyotypes.carriers)
    return Evidence(
        event=event,
        pieces=tuple(pieces),
        contigs=contigs,
        ancestry=origin,
        linkage=long_range_ld(calls, genome.coordinate(index), outside, decided),
        inbreeding=inbred,
        heterozygote_excess=heterozygote_excess(genome.calls(event.tags), karyotypes, inbred),
        missing_gap=missing_gap(calls, karyotypes.copies[panel]),
        weight=sum(float(piece.r2[piece.tags(genome.samples)].sum()) for piece in pieces),
        places=sum(count_places(position, background.reach) for position in tagged),
        old=old,
        nested=any(_is_host(genome, other, event) for other in rivals),
        min_span=min_span,
    )


def stretched(genome: Genome, background: Background, evidence: Evidence, stretch: Stretch) -> Evidence:
    """The same evidence, reported over a wider stretch."""
    piece = replace(
        _piece(genome, background, evidence.event, stretch, [], None, 1), sharpness=evidence.sharpness
    )
    return replace(evidence, event=replace(evidence.event, pieces=(stretch,)), pieces=(piece,))


def _is_host(genome: Genome, other: Event, event: Event) -> bool:
    fills_its_arms = other.span >= 0.9 * sum(genome.whole(piece.arm).span for piece in other.pieces)
    return other.strength > event.strength and other.shared(event) > event.span / 2 and not fills_its_arms


def _elsewhere(
    genome: Genome, background: Background, event: Event, events: Sequence[Event]
) -> tuple[np.ndarray, Ancestry]:
    outside, panel = _unlinked(genome, background, event, events), genome.panel_samples
    return outside, ancestry(outside, event.karyotypes.share[panel], event.karyotypes.ploidy[panel])


def _unlinked(genome: Genome, background: Background, event: Event, events: Sequence[Event]) -> np.ndarray:
    """Panel calls of background SNPs outside an event and, as far as enough remain, clear of its kin."""
    free = background.outside(event.pieces)
    free &= ~np.isin(genome.arm_of(background.index), event.unlisted)
    related = [other for other in events if other.shared(event) and other.likeness(event) < SAME_AXIS_R2]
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
    events: Sequence[Event],
    others: Sequence[Event],
    threads: int,
) -> tuple[Event, list[Piece]]:
    """Find the ends and genotype again inside them, until neither the karyotypes nor the span move."""
    for rounds_left in (2, 1, 0):
        outside = _unlinked(genome, background, event, events)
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
    r2, log10_p, claimed = associate(genome, around, axes, threads)
    if unlinked is None:
        start, end = (End(place, place, place) for place in (stretch.start, stretch.end))
        sharp = np.nan
    else:
        own = np.where(claimed, np.float32(0), r2)
        start, end = fit_ends(position, own, _between(position, stretch), unlinked, genome.samples)
        sharp = sharpness(position, r2, start.position, end.position, unlinked, background.reach)
        # An end at the last SNP may lie anywhere beyond it.
        arm, whole = genome.arms[stretch.arm], genome.whole(stretch.arm)
        start = replace(start, low=arm.start) if start.position <= whole.start else start
        end = replace(end, high=arm.end) if end.position >= whole.end else end
    return Piece(
        stretch.arm, start, end, int(genome.offsets[stretch.arm]) + rows.start, position, r2, log10_p, sharp
    )


def _between(position: np.ndarray, stretch: Stretch) -> slice:
    return slice(*np.searchsorted(position, [stretch.start, stretch.end + 1]).tolist())
