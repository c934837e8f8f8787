"""The null distribution of a window's score, and its adjustment to a genome's own scores.

The unit tested is a window of TEST_SNPS consecutive SNPs, and its statistic is the highest score in it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armscan.sweeps.network.model import TRACK_STEP

TEST_SNPS = 512
TEST_POINTS = TEST_SNPS // TRACK_STEP
# The tail is fitted to this many of the highest simulated windows, and gives all smaller p-values.
TAIL_WINDOWS = 64
_QUANTILES = 100
# Neighbouring windows are linked, so it takes about this many to make one independent observation.
_LINKED_WINDOWS = 3
# One strong sweep raises the scores of this many windows, which may be most of a short input. So this many of
# the highest are never counted as neutral.
WIDEST_SWEEP_WINDOWS = 12


def window_maxima(scores: Iterable[np.ndarray]) -> np.ndarray:
    """The statistic of every test along these tracks. A short last window is a test too."""
    return np.concatenate([np.maximum.reduceat(s, np.arange(0, len(s), TEST_POINTS)) for s in scores])


@dataclass(frozen=True)
class Null:
    scores: tuple[float, ...]  # quantiles, evenly spaced in log p from p = 1 to `tail_share`
    tail_share: float
    tail: float  # beyond the last of them, the rise in score that divides p by e

    @classmethod
    def fit(cls, maxima: np.ndarray) -> "Null":
        """A likelihood ratio's null tail falls at least exponentially, so that form errs on the safe side."""
        share = min(TAIL_WINDOWS / len(maxima), 0.1)
        scores = np.quantile(maxima, 1 - np.geomspace(1, share, _QUANTILES))
        excess = maxima[maxima >= scores[-1]] - scores[-1]
        # One standard error is added, because an underestimate here would make small p-values far too small.
        tail = float(excess.mean()) * (1 + np.sqrt(_LINKED_WINDOWS / len(excess)))
        return cls(tuple(scores.round(4).tolist()), share, max(round(float(tail), 4), 1e-3))

    def p_value(self, score: np.ndarray | float) -> np.ndarray:
        beyond = np.maximum(np.subtract(score, self.scores[-1], dtype=float), 0) / self.tail
        # The limit keeps p above zero in floating point.
        return np.exp(-np.minimum(np.interp(score, self.scores, self._rarities) + beyond, 690))

    def score(self, p_value: np.ndarray | float) -> np.ndarray:
        rarity = -np.log(p_value)
        beyond = np.maximum(rarity - self._rarities[-1], 0) * self.tail
        return np.interp(rarity, self._rarities, self.scores) + beyond

    @cached_property
    def _rarities(self) -> np.ndarray:
        return np.linspace(0, -np.log(self.tail_share), len(self.scores))

    @property
    def median(self) -> float:
        return float(self.score(0.5))

    def held_against(self, maxima: np.ndarray, upper: float = 0.75) -> "Null":
        """This null, shifted and widened as far as a genome's typical scores lie clearly above it.

        The typical scores are the half of `maxima` that ends at the quantile `upper`. The null is never
        lowered, so a poor fit costs power. A short input says little about them, and changes the null little.
        """
        windows, maxima = len(maxima), np.sort(maxima)[:-WIDEST_SWEEP_WINDOWS]
        if not len(maxima):
            return self
        levels = upper - np.array([0.5, 0.25, 0])
        low, middle, high = np.quantile(maxima, levels)
        # The genome's highest windows were left out, so the null's quantiles leave out the same share. That
        # share is capped, because the highest windows of a short input are more likely a sweep.
        expected = self.score(1 - levels * max(len(maxima) / windows, 0.9))
        spread = max(float(expected[2] - expected[0]), 1e-6)
        # The standard error of a normal quantile is about this spread over the root of the count. A
        # difference of half that is taken as sampling noise.
        error = np.sqrt(_LINKED_WINDOWS / len(maxima)) / 2
        shift = max(0.0, middle - expected[1] - spread * error)
        scale = max(1.0, (high - low) / spread / (1 + error))
        scores = self.median + shift + scale * (np.array(self.scores) - self.median)
        return Null(tuple(scores.tolist()), self.tail_share, float(self.tail * scale))


def q_values(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's, where the `tests` not listed have p = 1."""
    order = np.argsort(p_values, kind="stable")
    raw = p_values[order] * max(tests, len(order)) / np.arange(1, len(order) + 1)
    q = np.empty(len(order))
    q[order] = np.minimum(np.minimum.accumulate(raw[::-1])[::-1], 1)
    return q
