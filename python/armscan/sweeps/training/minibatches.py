"""Examples cut into the minibatches that each network learns from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.core.parallel import ordered_map
from armscan.core.sharing import STEP_SNPS
from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.features import features, paper_inputs
from armscan.sweeps.training.examples import Examples

# The wide network learns from stretches of these lengths, so that it meets arm ends and short scaffolds.
STRETCHES = (4096, 4096, 4096, 4096, 2048, 512)
# Neighbouring outputs teach the same thing, so the head is trained on one in this many.
TRAINED_EVERY = 8
# At least this many SNPs on either side of a swept site are labelled as swept.
SMALLEST_CORE = 12
# Augmented windows move by up to this many SNPs: one step of FAST-NN's trunk, so its pools pair SNPs anew.
SHIFT = 8


class Minibatch(NamedTuple):
    """All but the inputs are (examples, outputs)."""

    inputs: tuple[np.ndarray, ...]  # as `features` gives them, for each example
    label: np.ndarray  # the region's
    weight: np.ndarray  # in the loss; 0 on a sweep's flanks
    region: np.ndarray  # the index of the region that the output lies in


class Windows:
    """For FAST-NN: one window of each region, centred in its core."""

    def __init__(self, examples: Examples, architecture: Architecture, size: int, augmented: bool) -> None:
        self.examples, self.window, self.size, self.augmented = examples, architecture.window, size, augmented
        self.inputs = paper_inputs(examples.snps.rows)
        # How much of the loss each class has. Those are made equal, so that scores are likelihood ratios.
        counts = np.bincount(examples.labels, minlength=len(examples.classes))
        self.weights = (counts.mean() / np.maximum(counts, 1)).astype(np.float32)
        self.class_shares = np.ones(len(counts))

    def __len__(self) -> int:
        return max(1, -(-len(self.examples) // self.size))

    def epoch(self, rng: Generator) -> Iterator[Minibatch]:
        examples, window = self.examples, self.window
        centre = rng.integers(examples.marks[:, 0], examples.marks[:, 2], endpoint=True)
        if self.augmented:
            centre += rng.integers(-SHIFT, SHIFT, len(examples), endpoint=True)
        starts = examples.offsets[:-1] + np.clip(centre - window // 2, 0, np.diff(examples.offsets) - window)
        for chosen in np.array_split(rng.permutation(len(examples)), len(self)):
            inputs = np.stack([self.inputs[:, start : start + window] for start in starts[chosen]])
            if self.augmented:
                turned = rng.random(len(chosen)) < 0.5
                inputs[turned] = _mirrored(inputs[turned])
            label = examples.labels[chosen, None]
            yield Minibatch((inputs,), label, self.weights[label], chosen[:, None])


class Stretches:
    """For the wide network: stretches of one cohort's regions, laid end to end.

    An output is labelled with its region's class in the core, and has no label on the flanks: calling
    those neutral would cap the scores that a sweep can reach. Swept outputs are left as rare as they are,
    which spends the network on the few neutral stretches that look swept, since those decide what can be
    called.
    """

    def __init__(
        self, examples: Examples, architecture: Architecture, size: int, threads: int | None = 1
    ) -> None:
        self.examples, self.architecture, self.size, self.threads = examples, architecture, size, threads
        core, site, core_end = examples.marks.T + examples.offsets[:-1]
        self.core = np.minimum(core, site - SMALLEST_CORE), np.maximum(core_end, site + SMALLEST_CORE)
        # A wide sweep has many more outputs than a narrow one, and is easier, so each of them weighs less.
        widths, swept = self.core[1] - self.core[0], examples.labels > 0
        self.weights = np.sqrt(widths[swept].mean() / widths).astype(np.float32)
        self.class_shares = np.bincount(examples.labels, widths * self.weights, len(examples.classes))
        self.class_shares[0] = np.diff(examples.offsets)[~swept].sum()
        firsts = np.flatnonzero(np.diff(examples.cohorts, prepend=-1))
        self.cohort_edges = np.append(examples.offsets[firsts], examples.offsets[-1])

    def __len__(self) -> int:
        return max(1, -(-int(self.examples.offsets[-1] // STRETCHES[0]) // self.size))

    def epoch(self, rng: Generator) -> Iterator[Minibatch]:
        """Threads make the inputs ahead of the training, which on a GPU would otherwise wait for them."""
        draws = (self._draw(rng) for _ in range(len(self)))
        return ordered_map(lambda drawn: self._minibatch(*drawn), draws, self.threads)

    def _draw(self, rng: Generator) -> tuple[np.ndarray, int, bool]:
        """The middle SNP of each stretch, their length, and whether they are mirrored."""
        total = int(self.examples.offsets[-1])
        length = min(int(rng.choice(STRETCHES)), total) // STEP_SNPS * STEP_SNPS
        return rng.integers(0, total, self.size * STRETCHES[0] // length), length, rng.random() < 0.5

    def _minibatch(self, middles: np.ndarray, length: int, turned: bool) -> Minibatch:
        cohort = np.searchsorted(self.cohort_edges, middles, "right")
        starts = (middles - length // 2).clip(
            self.cohort_edges[cohort - 1], self.cohort_edges[cohort] - length
        )
        starts = starts.clip(0) // STEP_SNPS * STEP_SNPS
        cuts = (self.examples.snps[start : start + length] for start in starts)
        inputs = [
            features(cut.mirrored() if turned else cut, self.architecture, *self.examples.background(region))
            for cut, region in zip(cuts, self._region_at(middles), strict=True)
        ]
        centres = (
            np.arange(0, self.architecture.positions(length), TRAINED_EVERY) * STEP_SNPS + STEP_SNPS // 2
        )
        snps = starts[:, None] + (length - 1 - centres if turned else centres)
        return Minibatch(tuple(map(np.stack, zip(*inputs, strict=True))), *self._targets(snps))

    def _region_at(self, snps: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.examples.offsets, snps, "right") - 1

    def _targets(self, snps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        region = self._region_at(snps)
        label = self.examples.labels[region]
        in_core = (self.core[0][region] <= snps) & (snps < self.core[1][region])
        return label, np.where(label > 0, in_core * self.weights[region], np.float32(1)), region


def _mirrored(inputs: np.ndarray) -> np.ndarray:
    """A chromosome has no direction. Mirrored, each SNP takes the distance of the one before."""
    inputs = inputs[:, :, ::-1].copy()
    inputs[:, 0, :-1] = inputs[:, 0, 1:]
    return inputs
