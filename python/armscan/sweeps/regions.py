"""A track of scores as regions, one for each sweep."""

from dataclasses import dataclass

import numpy as np

from armscan.sweeps.null import TEST_POINTS

# A sweep's score can dip on its shoulders, so rises closer than this are one.
JOINED_POINTS = 2 * TEST_POINTS
# A region holds every point within this share of the peak's height above the baseline.
REGION_DEPTH = 0.5


@dataclass(frozen=True)
class Peak:
    """Indices into a track. Each range includes its last point."""

    rise: tuple[int, int]  # where the score stays above the baseline
    region: tuple[int, int]
    centre: int
    score: float


def find_peaks(score: np.ndarray, baseline: float, floor: float) -> list[Peak]:
    """One peak for each rise above `baseline` that reaches `floor`."""
    above = np.flatnonzero(score > baseline)
    if not len(above) or score.max() <= floor:
        return []
    peaks: list[Peak] = []
    high = np.flatnonzero(score > floor)
    rise_of = np.cumsum(np.diff(above, prepend=above[0]) > 1)
    breaks = (np.diff(high) > JOINED_POINTS) & (np.diff(rise_of[np.searchsorted(above, high)]) > 0)
    for points in np.split(high, np.flatnonzero(breaks) + 1):
        ends = rise_of[np.searchsorted(above, points[[0, -1]])]
        first, last = (
            above[np.searchsorted(rise_of, ends[0])],
            above[np.searchsorted(rise_of, ends[1], "right") - 1],
        )
        height = score[first : last + 1] - baseline
        weight = np.maximum(height - (1 - REGION_DEPTH) * height.max(), 0) ** 2
        inside = first + np.flatnonzero(weight)
        # The top of a strong sweep is flat, so its middle locates it better than its highest point.
        centre = first + int(np.searchsorted(np.cumsum(weight), weight.sum() / 2))
        peaks.append(Peak((first, last), (inside[0], inside[-1]), centre, float(score[points].max())))
    return peaks
