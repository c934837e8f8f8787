"""A population's size through time, and the allele frequency spectrum that it leads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

# A bottleneck began this many times as long ago as it ended.
BOTTLENECK_SPAN = 1.3


@dataclass(frozen=True)
class History:
    """Piecewise constant size. Epoch i starts `times[i]` ago; the last one never ends."""

    times: tuple[float, ...] = (0.0,)  # 4N generations, ascending from 0
    sizes: tuple[float, ...] = (1.0,)  # relative to N

    def size_at(self, time: np.ndarray | float) -> np.ndarray:
        return np.array(self.sizes)[np.searchsorted(self.times, time, side="right") - 1]

    def normalised(self) -> History:
        """The same history with N chosen so that 4Nu is the mean pairwise diversity."""
        scale = 2 * first_coalescence(self.times, np.array(self.sizes), 2)[0]
        return History(tuple(np.divide(self.times, scale)), tuple(np.divide(self.sizes, scale)))

    def spectrum(self, haplotypes: int) -> np.ndarray:
        """Expected SNPs with 1 to haplotypes - 1 derived copies, where 4Nu is 1."""
        return spectra(self.times, np.array(self.sizes), haplotypes)


def with_bottleneck(
    times: Sequence[float], sizes: np.ndarray, end: float, strength: float | np.ndarray
) -> tuple[tuple[float, ...], np.ndarray]:
    """The times and (..., epochs) sizes with a brief bottleneck that ended `end` ago.

    Its `strength` is the hazard that it adds for two lineages to meet.
    """
    cut = np.union1d(times, [end, BOTTLENECK_SPAN * end])
    rate = 1 / sizes[..., np.searchsorted(times, cut, side="right") - 1]
    during = (cut >= end) & (cut < BOTTLENECK_SPAN * end)
    return tuple(cut), 1 / (rate + during * strength / (2 * (BOTTLENECK_SPAN - 1) * end))


def first_coalescence(times: Sequence[float], sizes: np.ndarray, most: int) -> np.ndarray:
    """(..., most - 1) expected time until any two of 2 to `most` lineages meet, for (..., epochs) sizes."""
    pairs = np.arange(2.0, most + 1) * np.arange(1, most)
    hazard = np.cumsum(np.diff(times) / sizes[..., :-1], axis=-1)
    # Far below this the exponential is slow, and adds nothing.
    survival = np.exp(np.maximum(-hazard[..., None] * pairs, -100))
    return (sizes[..., :1] + (np.diff(sizes)[..., None] * survival).sum(axis=-2)) / pairs


def spectra(times: Sequence[float], sizes: np.ndarray, haplotypes: int) -> np.ndarray:
    """`History.spectrum` for (..., epochs) sizes."""
    return np.maximum(first_coalescence(times, sizes, haplotypes) @ _spectrum_weights(haplotypes).T, 1e-12)


@cache
def _spectrum_weights(n: int) -> np.ndarray:
    """(n - 1, n - 1) weights of Polanski and Kimmel (2003), by their stable recursion."""
    copies = np.arange(1, n)
    weights = [np.full(n - 1, 6 / (n + 1)), 30 * (n - 2 * copies) / ((n + 1) * (n + 2))]
    for j in range(2, n - 1):
        older = (1 + j) * (3 + 2 * j) * (n - j) / (j * (2 * j - 1) * (n + j + 1))
        newer = (3 + 2 * j) * (n - 2 * copies) / (j * (n + j + 1))
        weights.append(newer * weights[-1] - older * weights[-2])
    return np.array(weights[: n - 1]).T
