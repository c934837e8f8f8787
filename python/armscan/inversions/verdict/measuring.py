"""Taking the measurements of one event. That changes nothing about it."""

from dataclasses import dataclass

import numpy as np

from armscan.core.spacing import evenly
from armscan.inversions.genome import MIN_CARRIERS, Genome
from armscan.inversions.genotyping.ancestry import MIN_OUTSIDE_SNPS, ancestry_r2, outside_ratio
from armscan.inversions.genotyping.ends import Located, Piece
from armscan.inversions.genotyping.events import Event
from armscan.inversions.genotyping.karyotypes import Karyotypes, heterozygote_excess
from armscan.inversions.search.background import Background
from armscan.inversions.search.haplotypes import count_places, tag_threshold
from armscan.inversions.statistics.association import squared_correlation
from armscan.inversions.statistics.dosage import centred, correlating
from armscan.inversions.statistics.tags import peak_r2, regress
from armscan.inversions.verdict.evidence import Evidence
from armscan.inversions.verdict.linkage import distance_classes, long_range_ld
from armscan.store.calls import is_called, weight_of
from armscan.store.counts import Counts, inbreeding

# SNPs that stand for the whole interval in LD, heterozygosity and its PCA.
INTERVAL_SNPS = 1024
_COMPARED_TAGS = 128


@dataclass(frozen=True)
class Examined:
    event: Event  # with its final pieces and karyotypes
    pieces: tuple[Piece, ...]
    evidence: Evidence
    weight: float  # summed r2 of its tags
    homokaryotypes: np.ndarray  # (panel samples,): the groups within which LD was measured, or -1


def measure(genome: Genome, background: Background, located: Located) -> Examined:
    event, outside, panel = located.event, located.outside, genome.panel_samples
    pieces = sorted(located.pieces, key=lambda piece: piece.first + piece.inside.start)
    karyotypes = event.karyotypes
    index, calls = genome.informative(genome.spread(event.pieces, 2 * INTERVAL_SNPS), INTERVAL_SNPS)
    if not len(index):
        index, calls = event.tags, genome.panel_calls(event.tags)
    rivals = [other for other in located.others if other.shared(event) > event.span / 4][:3]
    shares = [e.karyotypes for e in (event, *rivals)]
    decided = [np.where(k.copies >= 0, k.copies / k.ploidy, np.nan)[panel] for k in shares]
    coordinate = _without_gaps(genome.coordinate(index))
    linkage = long_range_ld(calls, coordinate, outside, decided)
    has_outside = len(outside) >= MIN_OUTSIDE_SNPS
    inbred = _inbreeding(
        (outside if has_outside else calls)[::3], karyotypes.copies[panel], karyotypes.ploidy[panel]
    )

    r2 = np.concatenate([piece.r2[piece.inside] for piece in pieces])
    peak = peak_r2(r2)
    threshold = tag_threshold(peak, genome.samples)
    tagged = [piece.inside.start + np.flatnonzero(piece.r2[piece.inside] >= threshold) for piece in pieces]
    tags = np.concatenate([piece.first + rows for piece, rows in zip(pieces, tagged, strict=True)])
    tag_share = min(len(tags) / max(len(r2) * background.informative_share, 1), 1)
    outside_r2 = squared_correlation(outside, event.axis[:, None])[0]
    length = max(float(coordinate[-1]), 1.0)
    evidence = Evidence(
        call_weight=float(weight_of(calls).mean()),
        gapless=length / event.span,
        carriers=karyotypes.carriers,
        frequency=karyotypes.frequency,
        scatter=karyotypes.scatter,
        decay_lengths=length / background.ld_decay,
        length_for_frequency=length / float(background.min_span(karyotypes.share.mean())),
        spacings=length * genome.snps * background.informative_share / genome.bases,
        snps=len(index),
        places=sum(
            count_places(p.position[rows], background.ld_decay)
            for p, rows in zip(pieces, tagged, strict=True)
        ),
        tags=len(tags),
        peak=peak,
        tag_share=tag_share,
        explained=float(squared_correlation(calls, event.axis[:, None])[0].mean()),
        tag_gap=np.diff(np.flatnonzero(r2 >= threshold), prepend=0, append=len(r2)).max() / max(len(r2), 1),
        weakest_part=min(_weakest_part(r2, threshold), peak),
        **_tag_linkage(genome, tags[evenly(len(tags), _COMPARED_TAGS)], event.axis),
        **_ends(pieces),
        ld_overall=linkage.overall,
        ld_within=linkage.within,
        ld_within_nearer=linkage.nearer[0],
        ld_within_nearest=linkage.nearer[1],
        ld_with_rivals=linkage.with_rivals,
        **_divergence(calls, karyotypes.share[panel]),
        ancestry_r2=ancestry_r2(outside, karyotypes.share[panel]),
        outside_ratio=1.0 if located.genome_wide else outside_ratio(calls, outside, event.axis),
        outside_tags=float(np.mean(outside_r2 >= threshold)) / max(tag_share, 1e-6)
        if has_outside
        else np.nan,
        heterozygote_excess=np.clip(heterozygote_excess(genome.calls(event.tags), karyotypes, inbred), 0, 1),
        heterokaryotypes=_heterokaryotypes(karyotypes, inbred),
        missing_gap=_missing_gap(calls, outside, karyotypes.copies[panel]),
    )
    return Examined(event, located.pieces, evidence, float(r2[r2 >= threshold].sum()), linkage.groups)


def _without_gaps(coordinate: np.ndarray) -> np.ndarray:
    """No gap counts for over a tenth of the span: a haplotype that bridges a centromere is not long for
    it.
    """
    return np.cumsum(np.minimum(np.diff(coordinate, prepend=0), coordinate[-1] / 10))


def _weakest_part(r2: np.ndarray, threshold: float) -> float:
    """The best tags' r2 in the weakest of up to six parts, each of which should hold several tags."""
    tags = int(np.count_nonzero(r2 >= threshold))
    parts = np.array_split(r2, int(np.clip(tags // 4, 1, 6)))
    rank = max(tags // len(parts) // 4, 1)
    return float(min(np.sort(part)[-rank:].mean() for part in parts)) if len(r2) else np.nan


def _tag_linkage(genome: Genome, tags: np.ndarray, axis: np.ndarray) -> dict[str, float]:
    """An inversion's tags are as tightly linked from end to end as they are side by side."""
    calls, coordinate = genome.panel_calls(tags), genome.coordinate(tags)
    values = correlating(centred(calls), calls)
    values *= np.sign(values @ axis)[:, None]
    r, with_axis = values @ values.T, values @ axis
    far, nearer, nearest = distance_classes(coordinate, coordinate.max(initial=0))
    ends = coordinate[:, None] - coordinate > coordinate.max(initial=0) / 2

    def mean(of: np.ndarray, pairs: np.ndarray) -> float:
        return float(of[pairs].mean()) if pairs.any() else np.nan

    return {
        "tag_ld_far": mean(r, ends),
        "tag_ld_kept": mean(r, ends) / max(mean(r, np.tri(len(r), k=-1, dtype=bool) & ~far), 1e-3),
        # Crossovers between the haplotypes make neighbouring tags err together.
        "recombinants": mean(r - np.outer(with_axis, with_axis), nearer | nearest),
    }


def _ends(pieces: list[Piece]) -> dict[str, float]:
    inner, outer = np.array([piece.levels for piece in pieces]).transpose(2, 0, 1)
    drop = inner - np.nan_to_num(outer)
    measures = {
        "sharpness": np.maximum(drop.min(1), 0),
        "mean_sharpness": drop.mean(1),
        "end_level": inner.min(1),
        "flank_level": np.nan_to_num(outer).max(1),
    }
    spans = [piece.stretch.span for piece in pieces]
    return {name: float(np.average(values, weights=spans)) for name, values in measures.items()}


def _divergence(calls: np.ndarray, share: np.ndarray) -> dict[str, float]:
    fit = regress(calls, share)
    common, rarer = (np.clip(fit.level + fit.slope * (end - share.mean()), 0, 1) for end in (0, 1))
    within = [max(float(np.mean(2 * p * (1 - p))), 1e-4) for p in (common, rarer)]
    between = max(float(np.mean(common * (1 - rarer) + rarer * (1 - common))), 1e-4)
    return {
        "fst": 1 - sum(within) / 2 / between,
        "divergence": between / max(within),
    }


def _inbreeding(calls: np.ndarray, copies: np.ndarray, ploidy: np.ndarray) -> float:
    """It is measured within karyotypes, so that their differences do not count. Haploids get 1."""
    groups = (copies == number for number in np.unique(copies[copies >= 0]))
    return float(
        np.nan_to_num(inbreeding((Counts.of(calls[:, group]), ploidy[group]) for group in groups), nan=1)
    )


def _heterokaryotypes(karyotypes: Karyotypes, inbred: float) -> float:
    """Their number over that which the samples' mating should give. It tends to 1 where few are expected."""
    rarer, ploidy = karyotypes.frequency, karyotypes.ploidy[karyotypes.copies >= 0]
    expected = (1 - rarer**ploidy - (1 - rarer) ** ploidy).sum() * (1 - np.clip(inbred, 0, 1))
    return float((karyotypes.heterozygous.sum() + 1) / (expected + 1))


def _missing_gap(calls: np.ndarray, outside: np.ndarray, copies: np.ndarray) -> float:
    """How much more of their calls one group lacks than another, here and not elsewhere."""
    rate = (~is_called(calls)).mean(0)
    if len(outside):
        rate -= (~is_called(outside)).mean(0)
    groups = [rate[copies == group] for group in np.unique(copies[copies >= 0])]
    rates = [np.median(group) for group in groups if len(group) >= MIN_CARRIERS]
    return float(np.ptp(rates)) if rates else 0.0
