"""The measurements that a verdict rests on. Taking them changes nothing about the event."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armscan.inversions.genome import MIN_CARRIERS, Genome
from armscan.inversions.genotyping.ancestry import Ancestry
from armscan.inversions.genotyping.ends import Located, Piece
from armscan.inversions.genotyping.events import Event
from armscan.inversions.genotyping.karyotypes import heterozygote_excess
from armscan.inversions.search.background import Background, few_carriers_factor
from armscan.inversions.search.haplotypes import count_places, is_old
from armscan.inversions.verdict.linkage import Linkage, long_range_ld
from armscan.store.calls import is_called
from armscan.store.counts import Counts, inbreeding

# SNPs that stand for the whole interval in LD, heterozygosity and its PCA.
INTERVAL_SNPS = 1024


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


def measure(genome: Genome, background: Background, located: Located) -> Evidence:
    event, pieces, outside, panel = located.event, located.pieces, located.outside, genome.panel_samples
    karyotypes = event.karyotypes
    index, calls = genome.informative(genome.spread(event.pieces, 2 * INTERVAL_SNPS), INTERVAL_SNPS)
    if not len(index):
        index, calls = event.tags, genome.panel_calls(event.tags)
    rivals = [other for other in located.others if other.shared(event) > event.span / 4][:3]
    shares = [e.karyotypes for e in (event, *rivals)]
    decided = [np.where(k.copies >= 0, k.copies / k.ploidy, np.nan)[panel] for k in shares]
    unlinked = outside if np.isfinite(located.ancestry.r2) else calls
    inbred = _inbreeding(unlinked[::3], karyotypes.copies[panel], karyotypes.ploidy[panel])
    tagged = [piece.position[piece.tags(genome.samples)] for piece in pieces]
    snps = sum(len(piece.r2[piece.inside]) for piece in pieces)
    old = is_old(sum(map(len, tagged)), snps, karyotypes.carriers)
    min_span = float(background.min_span(0.5 if old else karyotypes.share.mean())) * few_carriers_factor(
        karyotypes.carriers
    )
    return Evidence(
        event=event,
        pieces=pieces,
        contigs=located.contigs,
        ancestry=located.ancestry,
        linkage=long_range_ld(calls, genome.coordinate(index), outside, decided),
        inbreeding=inbred,
        heterozygote_excess=heterozygote_excess(genome.calls(event.tags), karyotypes, inbred),
        missing_gap=_missing_gap(calls, outside, karyotypes.copies[panel]),
        weight=sum(float(piece.r2[piece.tags(genome.samples)].sum()) for piece in pieces),
        places=sum(count_places(position, background.ld_decay) for position in tagged),
        old=old,
        nested=any(_is_host(genome, other, event) for other in rivals),
        min_span=min_span,
    )


def _inbreeding(calls: np.ndarray, copies: np.ndarray, ploidy: np.ndarray) -> float:
    """It is measured within karyotypes, so that their differences do not count. Haploids get 1."""
    groups = (copies == number for number in np.unique(copies[copies >= 0]))
    return float(
        np.nan_to_num(inbreeding((Counts.of(calls[:, group]), ploidy[group]) for group in groups), nan=1)
    )


def _is_host(genome: Genome, other: Event, event: Event) -> bool:
    fills_its_arms = other.span >= 0.9 * sum(genome.whole(piece.arm).span for piece in other.pieces)
    return other.strength > event.strength and other.shared(event) > event.span / 2 and not fills_its_arms


def _missing_gap(calls: np.ndarray, outside: np.ndarray, copies: np.ndarray) -> float:
    """How much more of their calls one group lacks than another."""
    rate = (~is_called(calls)).mean(0)
    if calls.dtype == np.uint32 and len(outside):
        # Expected calls allow for each sample's depth, so only what it lacks here and not elsewhere counts.
        rate -= (~is_called(outside)).mean(0)
    groups = [rate[copies == group] for group in np.unique(copies[copies >= 0])]
    rates = [np.median(group) for group in groups if len(group) >= MIN_CARRIERS]
    return float(np.ptp(rates)) if rates else 0.0
