"""A track of scores as regions, one for each sweep."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from armscan.sweeps.calibration.null import TEST_POINTS

# Two peaks are two sweeps only if they are this far apart, and the score between them falls to this
# share of the lower one's height above the baseline.
APART_POINTS, VALLEY = 2 * TEST_POINTS, 0.3
# Where SNPs are sparse, this many bases are far enough.
APART_BASES = 1_000_000
# The flanks of a strong sweep hold lower peaks. One under SHOULDER of the sweep's height belongs to it, if at
# least RAISED of the scores between them are above the baseline.
SHOULDER, RAISED = 0.7, 0.9
# A region holds every point within this share of the peak's height.
REGION_DEPTH = 0.35


@dataclass(frozen=True)
class Peak:
    """Indices into a track. Each range includes its last point."""

    rise: tuple[int, int]  # the whole hill, down to the baseline or to the next one
    region: tuple[int, int]
    centre: int
    score: float


def find_peaks(
    score: np.ndarray,
    baseline: float,
    floor: float,
    apart: int = APART_POINTS,
    bases: np.ndarray | None = None,
) -> list[Peak]:
    """One peak for each hill that passes `floor`, in order along the track. Each point spans some `bases`."""
    if score.max(initial=floor) <= floor:
        return []
    height = score - baseline
    summits = _summits(height, floor - baseline, apart)
    valleys = [left + int(height[left:right].argmin()) for left, right in pairwise(summits)]
    peaks = []
    for summit, (start, stop) in zip(summits, pairwise([0, *valleys, len(score)]), strict=False):
        hill, points = height[start:stop], np.arange(start, stop)
        weight = np.maximum(hill - (1 - REGION_DEPTH) * height[summit], 0) ** 2
        inside, level = points[weight > 0], points[hill <= 0]
        rise = level[level < inside[0]].max(initial=start), level[level > inside[-1]].min(initial=stop - 1)
        # The top of a strong sweep is flat, so its middle locates it better than its highest point.
        # That is its middle in bases, since the core of a sweep has few SNPs.
        weight = weight if bases is None else weight * bases[start:stop]
        centre = start + int(np.searchsorted(np.cumsum(weight), weight.sum() / 2))
        peaks.append(Peak(rise, (inside[0], inside[-1]), centre, float(score[summit])))
    return peaks


def _summits(height: np.ndarray, floor: float, apart: int) -> list[int]:
    """The highest point of each hill."""
    padded = np.pad(height, 1, constant_values=-np.inf)
    summits: list[int] = []
    for point in np.flatnonzero((height > floor) & (height > padded[:-2]) & (height >= padded[2:])).tolist():
        while summits and _one_hill(height, summits[-1], point, apart):
            point = max(summits.pop(), point, key=lambda candidate: height[candidate])
        summits.append(point)
    return summits


def _one_hill(height: np.ndarray, left: int, right: int, apart: int) -> bool:
    between, (lower, higher) = height[left:right], sorted(height[[left, right]])
    if len(between) < apart or between.min() > VALLEY * lower:
        return True
    return bool(lower < SHOULDER * higher and np.mean(between > 0) > RAISED)
