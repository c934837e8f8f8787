"""The null distribution of a window's score, and its adjustment to a genome's own scores.

The unit tested is a window of TEST_SNPS consecutive SNPs, and its statistic is the highest score in it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from armscan.sweeps.network.model import TRACK_STEP

TEST_SNPS = 512
TEST_POINTS = TEST_SNPS // TRACK_STEP
# The tail is fitted to this many of the highest simulated windows, and gives all smaller p-values.
TAIL_WINDOWS = 96
_QUANTILES = 100
# Where a score is a true log likelihood ratio, its null tail must fall at least e-fold for each unit.
# Simulations of many cohorts show that slope from this score on, and a gentler one below it.
STEEP_FROM = 4.0
# Neighbouring windows are linked, so it takes about this many to make one independent observation.
_LINKED_WINDOWS = 2
# One strong sweep raises the scores of this many windows or more, which may be most of a short input.
WIDEST_SWEEP_WINDOWS = 12
# Sweeps alone can widen a genome's scores by this factor, so only more than that widens its null.
SWEPT_SPREAD = 1.4


def window_maxima(score: np.ndarray) -> np.ndarray:
    """The statistic of every test along a track. A short last window is a test too."""
    return np.maximum.reduceat(score, np.arange(0, len(score), TEST_POINTS))


def _gumbel(p_value: np.ndarray | float) -> np.ndarray:
    """A p-value on the scale of a standard Gumbel variable, on which maxima differ by a shift."""
    return -np.log(-np.log1p(-np.clip(p_value, 1e-300, 1 - 1e-4)))


def _p_value(gumbel: np.ndarray) -> np.ndarray:
    # The limits keep p above zero in floating point.
    return -np.expm1(-np.exp(-np.clip(gumbel, -30, 690)))


@dataclass(frozen=True)
class Null:
    scores: tuple[float, ...]  # simulated quantiles, evenly spaced in log p from p = 1 to `tail_share`
    tail_share: float
    tail: float  # beyond the last of them, the rise in score that divides p by e
    clustering: float = 1.0  # the windows in the tail lie in this share as many separate peaks
    # How a genome's windows differ from the simulated ones, on the Gumbel scale.
    shift: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, maxima: np.ndarray, adapts: bool = False) -> Null:
        """From consecutive windows.

        A network that `adapts` to a genome's background gives likelihood ratios.
        """
        share = min(TAIL_WINDOWS / len(maxima), 0.1)
        scores = np.quantile(maxima, 1 - np.geomspace(1, share, _QUANTILES))
        high = maxima >= scores[-1]
        tail, peaks = (
            (maxima[high] - scores[-1]).mean(),
            np.count_nonzero(np.diff(high, prepend=False) & high),
        )
        tail, clustering = max(round(float(tail), 3), 1e-3), round(float(peaks / high.sum()), 2)
        null = cls(tuple(scores.round(3).tolist()), share, tail, clustering)
        # A network whose neutral scores are often high does not suit this cohort, and gets no credit.
        if not adapts or tail <= 1 or scores[-1] >= STEEP_FROM:
            return null
        share *= float(np.exp((scores[-1] - STEEP_FROM) / tail))
        return cls(
            tuple(null.score(np.geomspace(1, share, _QUANTILES)).round(3).tolist()), share, 1.0, clustering
        )

    def p_value(self, score: np.ndarray | float) -> np.ndarray:
        beyond = np.maximum(np.subtract(score, self.scores[-1], dtype=float), 0) / self.tail
        simulated = np.exp(-np.minimum(np.interp(score, self.scores, self._rarities) + beyond, 690))
        return _p_value((_gumbel(simulated) - self.shift) / self.scale)

    def score(self, p_value: np.ndarray | float) -> np.ndarray:
        rarity = -np.log(_p_value(_gumbel(p_value) * self.scale + self.shift))
        beyond = np.maximum(rarity - self._rarities[-1], 0) * self.tail
        return np.interp(rarity, self._rarities, self.scores) + beyond

    @cached_property
    def _rarities(self) -> np.ndarray:
        return np.linspace(0, -np.log(self.tail_share), len(self.scores))

    @property
    def median(self) -> float:
        return float(self.score(0.5))

    def of_peaks(self) -> Null:
        """The null of a window that holds a peak's summit. One peak is one discovery, however wide it is."""
        return replace(self, shift=self.shift + self.scale * float(np.log(self.clustering)), clustering=1.0)

    def held_against(self, *segments: np.ndarray) -> Null:
        """This simulated null, moved as far as the windows of a genome's `segments` refute it.

        It follows their median, up or down, and is widened if they spread more than sweeps would make them.
        Each change is less its standard error, so a short input changes little. The highest hill never
        raises the null, since the input may have been cut out around a sweep.
        """
        levels, maxima = np.array([0.25, 0.5, 0.75, 0.95]), np.concatenate(segments)
        found, expected = _gumbel(self.p_value(maxima)), _gumbel(1 - levels)
        lowered = min(np.median(found) - expected[1] + _error(found), 0)
        found = np.delete(found, _highest_hill(maxima, np.cumsum([0, *map(len, segments)])))
        (low, middle, high, top), error = np.quantile(found, levels), _error(found)
        # The median of the windows that are left if the rest of a wide sweep fills the highest.
        unswept = 0.5 * min(max(len(maxima) - WIDEST_SWEEP_WINDOWS, 0) / len(found), 1)
        raised = max(np.quantile(found, unswept) - expected[1] - error, 0) if unswept else 0
        # Wide quartiles predict many high scores, so they count only if the genome has those too.
        wider = min((high - low) / (expected[2] - expected[0]), (top - middle) / (expected[3] - expected[1]))
        scale = max(wider / (1 + 2 * error) / SWEPT_SPREAD, 1.0)
        # Where the null is too narrow at all, the tolerance for sweeps must not leave it so.
        scale = min(scale**3, max(wider, 1.0))
        return replace(self, shift=float(raised + lowered + (1 - scale) * expected[1]), scale=float(scale))


def _error(found: np.ndarray) -> float:
    """The standard error of the median of these windows, on the Gumbel scale."""
    return float(np.sqrt(2 * _LINKED_WINDOWS / len(found)))


def _highest_hill(maxima: np.ndarray, edges: np.ndarray) -> slice:
    """The windows around the highest that stay above the lower quartile, and between two `edges`."""
    low, summit = np.flatnonzero(maxima <= np.quantile(maxima, 0.25)), maxima.argmax()
    start = np.r_[edges[edges <= summit], low[low <= summit] + 1].max()
    return slice(start, np.r_[edges[edges > summit], low[low >= summit]].min())


def q_values(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's, where the `tests` not listed have p = 1."""
    order = np.argsort(p_values, kind="stable")
    raw = p_values[order] * max(tests, len(order)) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum(np.minimum.accumulate(raw[::-1])[::-1], 1)
    return q
