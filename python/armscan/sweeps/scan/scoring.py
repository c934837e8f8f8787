"""A population's scores along the genome, and its candidate sweeps with their p-values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from armscan.core.errors import InputError
from armscan.core.parallel import forked_map, ordered_map, thread_count
from armscan.core.progress import tracked
from armscan.core.snps import Snps
from armscan.simulation.prior import SWEEP_KINDS
from armscan.store.reading import Store
from armscan.sweeps.calibration.null import Null, q_values, window_maxima
from armscan.sweeps.calibration.recombination import ORDINARY, UNMAPPED, GeneticMap, stratum_of
from armscan.sweeps.fit.groups import SHORTEST_SEGMENT, Segment
from armscan.sweeps.fit.observed import Counted, count_segment
from armscan.sweeps.fit.populations import FittedGroup
from armscan.sweeps.fit.thinning import thinned_stretch
from armscan.sweeps.network.architecture import CARRIERS, KINDS
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.network.model import TRACK_STEP, Model, ScoreTrack
from armscan.sweeps.scan.peaks import APART_BASES, APART_POINTS, Peak, find_peaks
from armscan.sweeps.scan.wide_sweeps import with_wide_hills

# Peaks that a quarter of neutral windows would reach are not listed.
CANDIDATE_P = 0.25
# The log odds at and below which the network finds neutrality at least as likely as a sweep.
NEUTRAL_SCORE = 0.0
# A gap of so many bases, and of so many times the usual spacing, is taken for a centromere or the like.
# Beside one, recombination and mapping fail in ways that no simulation shows, so a region that reaches it is
# no call.
LONG_GAP_BASES, LONG_GAP_SPACINGS = 1_000_000, 500
# The network reads SNPs, and knows no scale in bases. At a centimorgan a megabase, an allele with s = 0.5
# sweeps about half of this. A wider region recombines little, as around a crop's centromeres.
WIDEST_SWEEP_BASES = 20_000_000
# Segments with fewer SNPs spend most of their time in Python, so they go to processes and not to threads.
_SMALL_SEGMENT_SNPS = 50_000
# A sweep that is wider than the network sees cannot lie in a segment with fewer SNPs.
_WIDE_SWEEP_SNPS = 2048


@dataclass(frozen=True)
class ScoredSegment:
    """Arrays of shape (points,): each score stands for the bases from its start to its end."""

    segment: Segment
    chrom: str
    position: np.ndarray  # of the SNP at its centre
    start: np.ndarray
    end: np.ndarray
    score: np.ndarray
    descriptions: np.ndarray  # (outputs, points) as in a ScoreTrack

    @cached_property
    def spacing(self) -> float:
        """Typical bases between SNPs."""
        return float(np.median(self.end - self.start + 1)) / TRACK_STEP


@dataclass(frozen=True)
class ScoredPeak:
    scored: ScoredSegment
    peak: Peak
    p_value: float

    def description(self) -> tuple[str | None, float | None]:
        """The kind of sweep that it most resembles, and its carriers, if the network tells those."""
        first, last = self.peak.region
        if not len(logits := self.scored.descriptions[:, first : last + 1]):
            return None, None
        score = self.scored.score[first : last + 1]
        mean = np.average(logits, axis=1, weights=np.exp(score - score.max()))
        return SWEEP_KINDS[int(np.argmax(mean[KINDS]))], round(float(1 / (1 + np.exp(-mean[CARRIERS]))), 2)


@dataclass(frozen=True)
class ScannedGroup:
    fitted: FittedGroup
    segments: list[ScoredSegment]
    candidates: list[ScoredPeak]
    null: Null  # of peaks, as adjusted to the group's typical scores
    maxima: np.ndarray  # (tests,)


def segment_snps(
    store: Store, fitted: FittedGroup, segment: Segment, sharing: bool = False
) -> tuple[Snps, np.ndarray]:
    """The SNPs that the network sees in `segment`, and their positions on the contig."""
    counted, rows = _seen(store, fitted, segment)
    return _snps(store, fitted, counted, rows, sharing), counted.position[rows]


def _seen(store: Store, fitted: FittedGroup, segment: Segment) -> tuple[Counted, np.ndarray]:
    """The segment's sites, and the rows of those that the network sees."""
    counted = count_segment(store, segment, fitted.group.samples)
    return counted, counted.seen_rows(fitted.profile.sampling, fitted.fewest_called)


def _snps(store: Store, fitted: FittedGroup, counted: Counted, rows: np.ndarray, sharing: bool) -> Snps:
    if sharing:
        return counted.with_sharing(store, fitted.profile.sampling, rows, fitted.subsample)
    return counted.snps(fitted.profile.sampling, rows)


def score_group(store: Store, model: Model, fitted: FittedGroup, threads: int | None) -> list[ScoredSegment]:
    """Every segment in which enough SNPs vary."""
    segments = fitted.group.segments
    # Cores take whole segments while there are enough of those, and otherwise chunks of one.
    across, within = (threads, 1) if len(segments) >= 2 * thread_count(threads) else (1, threads)
    small = sum(map(len, segments)) < _SMALL_SEGMENT_SNPS * len(segments)
    # A GPU cannot be used after a fork.
    spread = forked_map if small and model.device == "cpu" else ordered_map

    def score(segment: Segment) -> ScoredSegment | None:
        counted, rows = _seen(store, fitted, segment)
        if len(rows) < max(SHORTEST_SEGMENT, model.architecture.window):
            return None
        track, position = _segment_track(store, model, fitted, counted, rows, within), counted.position[rows]
        start = position[track.snp - TRACK_STEP // 2]
        end = np.append(start[1:] - 1, position[-1])
        # A score says nothing of a gap that it happens to border on.
        last = position.take(track.snp + TRACK_STEP // 2 - 1, mode="clip")
        end = np.maximum(np.minimum(end, last + int(20 * fitted.profile.spacing)), start)
        return ScoredSegment(
            segment,
            store.arms[segment.arm].chrom,
            position[track.snp],
            start,
            end,
            track.score,
            track.descriptions,
        )

    scored = list(filter(None, tracked("Scanning", spread(score, segments, across), len(segments))))
    if not scored:
        window = model.architecture.window
        raise InputError(f"The model needs {window} SNPs, and no stretch of {fitted.group.name} has so many.")
    return scored


def _segment_track(
    store: Store, model: Model, fitted: FittedGroup, counted: Counted, rows: np.ndarray, threads: int | None
) -> ScoreTrack:
    sampling, haplotypes = fitted.profile.sampling, model.architecture.haplotypes
    snps = _snps(store, fitted, counted, rows, haplotypes)
    track = model.track(SnpStretch.of(snps), fitted.background, threads)
    could_be_wide = len(rows) >= _WIDE_SWEEP_SNPS and track.score.max() > NEUTRAL_SCORE
    if not (haplotypes and fitted.thinned_background and could_be_wide):
        return track
    stretch = thinned_stretch(store, counted, sampling, rows, fitted.subsample)
    return with_wide_hills(track, model.track(stretch, fitted.thinned_background, threads))


def judge_group(
    fitted: FittedGroup, segments: list[ScoredSegment], nulls: dict[str, Null], genetic_map: GeneticMap
) -> ScannedGroup:
    """Give each peak its p-value, under nulls that are adjusted to the group's typical scores."""
    maxima = [window_maxima(scored.score) for scored in segments]
    rates = [genetic_map.local_rates(s.chrom, s.position) if genetic_map.chroms else None for s in segments]
    mapped = np.concatenate([rate[~np.isnan(rate)] for rate in rates if rate is not None] or [np.zeros(0)])
    typical = float(np.median(mapped)) if len(mapped) else np.nan
    adjusted = nulls[UNMAPPED].held_against(*maxima)
    # The adjustment applies under the null of every recombination rate.
    nulls = {
        name: replace(null, shift=adjusted.shift, scale=adjusted.scale).of_peaks()
        for name, null in nulls.items()
    }
    # A peak that the network takes for neutral is no sweep, however rare its score is under the null.
    floor, candidates = max(float(adjusted.score(CANDIDATE_P)), NEUTRAL_SCORE), []
    for scored, rate in zip(segments, rates, strict=True):
        for peak in find_peaks(
            scored.score, adjusted.median, floor, _apart(scored), scored.end - scored.start + 1
        ):
            width = scored.end[peak.region[1]] - scored.start[peak.region[0]]
            if width > WIDEST_SWEEP_BASES or _reaches_a_long_gap(scored, peak):
                continue
            stratum = UNMAPPED if rate is None else stratum_of(rate[peak.centre], typical)
            # The fitted tail for low recombination can cross the ordinary one, so the larger p-value is used.
            names = {stratum, stratum if stratum == UNMAPPED else ORDINARY}
            candidates.append(
                ScoredPeak(scored, peak, max(float(nulls[n].p_value(peak.score)) for n in names))
            )
    return ScannedGroup(fitted, segments, candidates, nulls[UNMAPPED], np.concatenate(maxima))


def _reaches_a_long_gap(scored: ScoredSegment, peak: Peak) -> bool:
    near = slice(max(peak.region[0] - 2, 0), peak.region[1] + 3)
    longest = np.diff(scored.position[near]).max(initial=0)
    return bool(longest >= max(LONG_GAP_BASES, LONG_GAP_SPACINGS * scored.spacing))


def _apart(scored: ScoredSegment) -> int:
    """The points that must lie between two sweeps."""
    return min(APART_POINTS, int(APART_BASES / (TRACK_STEP * scored.spacing)))


def candidate_q_values(candidates: Sequence[ScoredPeak], tests: int) -> np.ndarray:
    """A region is one discovery however many windows it covers, so a wide sweep does not loosen the FDR."""
    return q_values(np.array([candidate.p_value for candidate in candidates]), tests)
