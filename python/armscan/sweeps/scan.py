"""A population's scores along the genome, and its candidate sweeps with their p-values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.store import Store
from armscan.parallel import forked_map, ordered_map, thread_count
from armscan.progress import tracked
from armscan.simulation.snps import Snps
from armscan.sweeps.features import compact
from armscan.sweeps.fitting import FittedGroup
from armscan.sweeps.groups import SHORTEST_PIECE, Piece
from armscan.sweeps.model import TRACK_STEP, Model
from armscan.sweeps.null import TEST_POINTS, Null, q_values, tile_maxima
from armscan.sweeps.observed import count_piece
from armscan.sweeps.recombination import ORDINARY, UNMAPPED, GeneticMap, stratum_of
from armscan.sweeps.regions import Peak, find_peaks

# Peaks that a tenth of neutral tiles would reach are not listed.
CANDIDATE_P = 0.1
# Likely sweeps are left out of the bulk, which would otherwise count them against themselves.
BULK_FDR = 0.2
# The log odds at and below which the network finds neutrality at least as likely as a sweep.
NEUTRAL_SCORE = 0.0
_DIVERSITY_SNPS = 128
# Under this many SNPs a piece, most of the time is Python's.
_SMALL_PIECE_SNPS = 50_000


@dataclass(frozen=True)
class ScoredPiece:
    """Arrays of shape (points,): each score stands for the bases from its start to its end."""

    piece: Piece
    chrom: str
    position: np.ndarray  # of the SNP at its centre
    start: np.ndarray
    end: np.ndarray
    score: np.ndarray
    diversity: np.ndarray  # pairwise differences a callable base


@dataclass(frozen=True)
class Candidate:
    scored: ScoredPiece
    peak: Peak
    p_value: float


@dataclass(frozen=True)
class ScannedGroup:
    fitted: FittedGroup
    pieces: list[ScoredPiece]
    candidates: list[Candidate]
    null: Null  # as held against the bulk
    maxima: np.ndarray  # (tests,)


def piece_snps(store: Store, fitted: FittedGroup, piece: Piece) -> tuple[Snps, np.ndarray]:
    """The SNPs that the network sees in `piece`, and their positions on the contig."""
    return count_piece(store, piece, fitted.group.samples).seen(fitted.profile.sampling, fitted.fewest_called)


def score_group(store: Store, model: Model, fitted: FittedGroup, threads: int | None) -> list[ScoredPiece]:
    """Every piece in which enough SNPs vary."""
    pieces = fitted.group.pieces
    # Cores take whole pieces while there are enough of those, and otherwise chunks of one.
    across, within = (threads, 1) if len(pieces) >= 2 * thread_count(threads) else (1, threads)
    small = sum(map(len, pieces)) < _SMALL_PIECE_SNPS * len(pieces)
    # A GPU cannot be used after a fork.
    spread = forked_map if small and model.device == "cpu" else ordered_map

    def score(piece: Piece) -> ScoredPiece | None:
        snps, position = piece_snps(store, fitted, piece)
        if len(snps) < max(SHORTEST_PIECE, model.architecture.window):
            return None
        track = model.track(compact(snps), fitted.profile.spacing, within)
        start = position[track.snp - TRACK_STEP // 2]
        end = np.append(start[1:] - 1, position[-1])
        # A score says nothing of a gap that it happens to border on.
        last = position.take(track.snp + TRACK_STEP // 2 - 1, mode="clip")
        end = np.maximum(np.minimum(end, last + int(20 * fitted.profile.spacing)), start)
        diversity = _diversity(snps, track.snp, fitted.profile.sampling.haplotypes)
        return ScoredPiece(
            piece, store.arms[piece.arm].chrom, position[track.snp], start, end, track.score, diversity
        )

    scored = list(filter(None, tracked("Scanning", spread(score, pieces, across), len(pieces))))
    if not scored:
        window = model.architecture.window
        raise InputError(f"The model needs {window} SNPs, and no stretch of {fitted.group.name} has so many.")
    return scored


def _diversity(snps: Snps, centres: np.ndarray, haplotypes: int) -> np.ndarray:
    total = np.cumsum(2 * snps.frequency * (1 - snps.frequency), dtype=float) * haplotypes / (haplotypes - 1)
    left, right = ((centres + shift * _DIVERSITY_SNPS // 2).clip(0, len(snps) - 1) for shift in (-1, 1))
    bases = np.maximum(snps.position[right] - snps.position[left], 1)
    return ((total[right] - total[left]) / bases).astype(np.float32)


def judge_group(
    fitted: FittedGroup, pieces: list[ScoredPiece], nulls: dict[str, Null], genetic_map: GeneticMap
) -> ScannedGroup:
    """Give each peak its p-value, under nulls that are held against the group's bulk."""
    tiles = [tile_maxima([scored.score]) for scored in pieces]
    maxima, origins = np.concatenate(tiles), np.cumsum([0, *map(len, tiles)])
    rates = [genetic_map.local_rates(s.chrom, s.position) if genetic_map.chroms else None for s in pieces]
    mapped = np.concatenate([rate[~np.isnan(rate)] for rate in rates if rate is not None] or [np.zeros(0)])
    typical = float(np.median(mapped)) if len(mapped) else np.nan
    bulk, base = np.ones(len(maxima), bool), nulls[UNMAPPED]
    # The first round counts every tile as bulk, so scores that are high everywhere never start a flood.
    # It reads the lower part of them, which sweeps reach least.
    for upper in (0.55, 0.75, 0.75, 0.75):
        null = base.held_against(maxima[bulk], upper)
        # A peak that the network takes for neutral is no sweep, however rare its score is under the null.
        baseline, floor = null.median, max(float(null.score(CANDIDATE_P)), NEUTRAL_SCORE)
        candidates, spans = [], []
        for scored, rate, origin in zip(pieces, rates, origins, strict=False):
            for peak in find_peaks(scored.score, baseline, floor):
                stratum = UNMAPPED if rate is None else stratum_of(rate[peak.centre], typical)
                # What the bulk took from the score is taken under every stratum's null.
                score = base.score(null.p_value(peak.score))
                # Far out, a cold null's fitted tail can cross the ordinary one's, but cold is never evidence.
                names = {stratum, stratum if stratum == UNMAPPED else ORDINARY}
                candidates.append(Candidate(scored, peak, max(float(nulls[n].p_value(score)) for n in names)))
                spans.append(origin + np.array(peak.rise) // TEST_POINTS)
        for (first, last), q in zip(spans, candidate_q_values(candidates, len(maxima)), strict=True):
            if q <= BULK_FDR:
                bulk[first : last + 1] = False
    return ScannedGroup(fitted, pieces, candidates, null, maxima)


def candidate_q_values(candidates: Sequence[Candidate], tests: int) -> np.ndarray:
    """A region counts as one discovery however many tiles it covers, so wide sweeps buy no false ones."""
    return q_values(np.array([candidate.p_value for candidate in candidates]), tests)
