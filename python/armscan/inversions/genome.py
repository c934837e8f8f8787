"""A store's SNPs under one running index, so that a set of SNPs may span arms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armscan.core.spacing import evenly, evenly_over
from armscan.inversions.statistics.dosage import block_rows, is_informative
from armscan.store.reading import Arm, Store

# The search and the LD tests see this many samples at most. An arrangement of frequency 1% still has
# ten copies among them, and their cost stops growing with the cohort. Every sample is genotyped.
PANEL_SAMPLES = 512
# Below this, a haplotype cannot be told from a stretch that a few relatives share.
MIN_CARRIERS = 4
MIN_FREQUENCY = 0.008


@dataclass(frozen=True)
class Stretch:
    """Part of one arm; 1-based and inclusive."""

    arm: int
    start: int
    end: int

    @property
    def span(self) -> int:
        return self.end - self.start + 1

    def shared(self, other: Stretch) -> int:
        """Bases in both."""
        return max(0, min(self.end, other.end) - max(self.start, other.start) + 1) * (self.arm == other.arm)

    def widened(self, bases: float) -> Stretch:
        return Stretch(self.arm, self.start - int(bases), self.end + int(bases))


class Genome:
    """Reads SNPs by their index in the whole store. Index arrays are sorted.

    Its samples are the store's, with one for each set of duplicates. Its calls are expected calls where the
    cohort's genotypes are uncertain.
    """

    def __init__(self, store: Store, seed: int) -> None:
        self.store, self.seed = store, seed
        self.arms: Sequence[Arm] = store.arms
        # The store's number of each of our samples, and ours of each of the store's.
        self.distinct, self.column = np.unique(
            store.traits.representatives(len(store.samples)), return_inverse=True
        )
        self.samples = len(self.distinct)
        self.offsets = np.array(store.first_site)
        self.snps = int(self.offsets[-1])
        self.panel_samples = np.sort(self.random().permutation(self.samples)[:PANEL_SAMPLES])

    def random(self) -> np.random.Generator:
        """A fresh generator, so that no draw depends on the order of work."""
        return np.random.default_rng(self.seed)

    def whole(self, arm: int) -> Stretch:
        """From the arm's first SNP to its last."""
        return Stretch(arm, *self._extents[arm].tolist())

    @cached_property
    def _extents(self) -> np.ndarray:
        return self.position_of(np.column_stack([self.offsets[:-1], self.offsets[1:] - 1]).ravel()).reshape(
            -1, 2
        )

    @cached_property
    def bases(self) -> int:
        """From the first SNP to the last, summed over the arms."""
        return int((np.diff(self._extents) + 1).sum())

    def rows(self, stretch: Stretch) -> range:
        """Rows of its arm that a stretch holds."""
        return range(*self.store.rows_before(self.arms[stretch.arm], [stretch.start, stretch.end + 1]))

    def arm_of(self, index: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, index, side="right") - 1

    def position_of(self, index: np.ndarray) -> np.ndarray:
        return self.store.sites_at(index).position

    def coordinate(self, index: np.ndarray) -> np.ndarray:
        """Bases from the first SNP, with the parts on different arms laid end to end."""
        steps = np.diff(self.position_of(index)) * (np.diff(self.arm_of(index)) == 0)
        return np.concatenate([[0], np.cumsum(steps)])[: len(index)]

    def spread(self, stretches: Sequence[Stretch], limit: int) -> np.ndarray:
        """At most `limit` SNPs, evenly spaced over stretches that do not overlap."""
        placed = ((self.store.first_site[stretch.arm], self.rows(stretch)) for stretch in stretches)
        runs = [range(first + rows.start, first + rows.stop) for first, rows in placed]
        return np.sort(evenly_over(runs, limit))

    def blocks(self, index: np.ndarray) -> Iterator[np.ndarray]:
        """Calls of every sample, a block of SNPs at a time."""
        size = 4 * block_rows(self.samples)
        for first in range(0, len(index), size):
            yield self._of_distinct(self.store.calls_at(index[first : first + size], expected=True))

    def run(self, arm: int, rows: range) -> np.ndarray:
        """Calls at neighbouring rows of an arm."""
        return self._of_distinct(self.store.calls(self.arms[arm], rows.start, rows.stop, expected=True))

    def _of_distinct(self, calls: np.ndarray) -> np.ndarray:
        return calls if calls.shape[1] == self.samples else calls.take(self.distinct, axis=1)

    def calls(self, index: np.ndarray) -> np.ndarray:
        """(snps, samples)."""
        return np.concatenate([np.empty((0, self.samples), np.uint8), *self.blocks(index)])

    def panel_calls(self, index: np.ndarray) -> np.ndarray:
        """(snps, panel samples)."""
        blocks = self.blocks(index)
        if self.samples > PANEL_SAMPLES:
            blocks = (np.take(block, self.panel_samples, axis=1) for block in blocks)
        return np.concatenate([np.empty((0, len(self.panel_samples)), np.uint8), *blocks])

    def informative(self, index: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `limit` SNPs of `index` that are common enough to tag an inversion, and their panel calls."""
        calls = self.panel_calls(index)
        kept = np.flatnonzero(is_informative(calls, MIN_CARRIERS, MIN_FREQUENCY))
        kept = kept[evenly(len(kept), limit)]
        return index[kept], calls[kept]
