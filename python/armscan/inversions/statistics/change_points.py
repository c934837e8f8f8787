"""An inversion's ends, as change points in the SNPs' association with its karyotype."""

import math
from dataclasses import dataclass

import numpy as np

from armscan.core.kernels import bare_kernel
from armscan.inversions.statistics.association import chance_r2
from armscan.inversions.statistics.dosage import quantile
from armscan.inversions.statistics.tags import peak_r2

# SNPs are graded by r2, in shares of the best tags' r2. Weaker association is not counted, however
# significant in a large cohort, as it reaches beyond the breakpoints.
_GRADES = np.array([0.1, 0.25, 0.5, 0.75])
# Ordinary LD carries association past a breakpoint, so a flank starts this many LD decay lengths away.
_FLANK_GAP = 2
# Where SNPs are sparse, each side of an end is widened until it holds this many.
_ZONE_SNPS = 4


@dataclass(frozen=True)
class End:
    """A position with its 95% interval."""

    position: int
    low: int
    high: int


def best_run(gain: np.ndarray, within: slice | None = None) -> slice:
    """The run of consecutive rows with the highest sum, among those that overlap `within`."""
    first_stop, last_first = (1, len(gain) - 1) if within is None else (within.start + 1, within.stop - 1)
    return slice(*_best_run(gain.astype(np.float32, copy=False), first_stop, last_first))


@bare_kernel
def _best_run(gain: np.ndarray, first_stop: int, last_first: int) -> tuple[int, int]:
    total = lowest = 0.0
    best, start, run = -np.inf, 0, (0, first_stop)
    for row in range(len(gain)):
        if total < lowest and row <= last_first:
            lowest, start = total, row
        total += gain[row]
        if total - lowest > best and row + 1 >= first_stop:
            best, run = total - lowest, (start, row + 1)
    return run


def fit_ends(
    position: np.ndarray, r2: np.ndarray, rough: slice, outside_r2: np.ndarray, samples: int
) -> tuple[End, End]:
    """Both ends, from every SNP of an interval and its flanks.

    Each SNP gives the log ratio of its grade's share inside the interval to that outside, and the
    interval is the run with the highest sum. `outside_r2` is a sample of unlinked SNPs' r2.
    """
    peak = peak_r2(r2[rough])
    limits = np.unique(np.maximum(peak * _GRADES, min(chance_r2(samples), 0.75 * peak)))
    grade = np.zeros(len(r2), np.uint8)
    for limit in limits:
        grade += r2 >= limit

    def tally(grades: np.ndarray) -> np.ndarray:
        return np.array([np.count_nonzero(grades == level) for level in range(len(limits) + 1)])

    everywhere = tally(grade)
    unlinked = np.bincount(np.searchsorted(limits, outside_r2, side="right"), minlength=len(everywhere))
    run = rough
    for _ in range(4):
        inside = tally(grade[run])
        outside = everywhere - inside + unlinked + 0.5
        outside = outside / outside.sum()
        gain = np.log((inside + outside) / (inside.sum() + 1) / outside).astype(np.float32).take(grade)
        run, before = best_run(gain, run), run
        if run == before:
            break
    # Linked SNPs repeat each other. The likelihood is tempered by how much more blocks of them vary
    # than independent SNPs would.
    size = max(1, min(256, (run.stop - run.start) // 32))
    blocks = gain[run][: (run.stop - run.start) // size * size].reshape(-1, size).sum(1)
    gain /= max(1.0, blocks.var() / max(size * gain[run].var(), 1e-9))
    middle = (run.start + run.stop) // 2
    start = _end(position[middle::-1], gain[middle::-1], middle - run.start)
    end = _end(position[middle:], gain[middle:], max(run.stop - 1 - middle, 0))
    return start, end


def _end(position: np.ndarray, gain: np.ndarray, best: int) -> End:
    """One end, for SNPs in order from the middle outwards; `best` is the last one likely to be inside.

    The end lies in a gap between SNPs, with a prior that is even along the arm.
    """
    near = slice(max(0, best - 20_000), best + 20_000)
    position, total = position[near], np.cumsum(gain[near], dtype=float)
    edges = np.append(position, position[-1])
    mass = np.cumsum(np.exp(total - total.max()) * np.maximum(np.abs(np.diff(edges)), 1))
    low, median, high = np.interp([0.025, 0.5, 0.975], np.r_[0, mass / mass[-1]], edges)
    return End(round(median), math.floor(min(low, high)), math.ceil(max(low, high)))


def end_levels(
    position: np.ndarray, r2: np.ndarray, start: int, end: int, outside_r2: np.ndarray, ld_decay: float
) -> np.ndarray:
    """(2, 2): at each end, the best r2 just inside and just outside, from 0 for chance to 1 for the peak.

    An inversion holds its tags up to the breakpoint and has none beyond. The haplotype of a sweep or of
    relatives frays: with exponential decay, the two levels differ by under 0.3 wherever the ends are put.
    A level is NaN where there are no SNPs.
    """
    first, stop = np.searchsorted(position, [start, end + 1]).tolist()
    if first == stop:
        return np.full((2, 2), np.nan)
    zone = (position[stop - 1] - position[first]) / 4
    gap = min(_FLANK_GAP * ld_decay, zone / 4)
    peak, levels = peak_r2(r2[first:stop]), []
    # Each end is read from the inside outwards, with distances that rise through 0 at the last SNP inside.
    for distance, values in (
        (position[first] - position[:stop][::-1], r2[:stop][::-1]),
        (position[first:] - position[stop - 1], r2[first:]),
    ):
        inner, near, far = np.searchsorted(distance, [-zone - 1, gap, gap + zone], side="right").tolist()
        edge = values[min(inner, max(stop - first - _ZONE_SNPS, 0)) : stop - first]
        flank = values[near : max(far, near + _ZONE_SNPS)]
        # Among many SNPs and few samples, some fit by chance: the top is then a quantile.
        level = 1 - max(1 / len(edge), np.mean(edge >= peak / 2) / 4, 1e-3)
        chance = quantile(outside_r2, level)
        best = [quantile(part, level) if len(part) else np.nan for part in (edge, flank)]
        levels.append((np.array(best) - chance) / max(peak - chance, 1e-6))
    return np.clip(levels, 0, 1)
