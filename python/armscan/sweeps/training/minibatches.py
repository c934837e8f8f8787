"""Examples cut into the minibatches that each network learns from."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.features import COMPANY_SNPS, features
from armscan.sweeps.training.examples import Examples

IGNORED = -1
# The wide network learns from stretches of these lengths, so that it meets arm ends and short scaffolds.
STRETCHES = (4096, 4096, 4096, 4096, 2048, 512)
# Neighbouring outputs teach the same thing, so the head is trained on one in this many.
TRAINED_EVERY = 4
# At least this many SNPs on either side of a swept site are labelled as swept.
SMALLEST_CORE = 32
# Augmented windows move by up to this many SNPs: one step of FAST-NN's trunk, so its pools pair SNPs anew.
SHIFT = 8
_PART_SNPS = 1 << 14

# Inputs (minibatch, channels, snps), and the class at each output (minibatch, positions).
Minibatch = tuple[np.ndarray, np.ndarray]


def _mirrored(inputs: np.ndarray) -> np.ndarray:
    """A chromosome has no direction. Mirrored, each SNP takes the distance of the one before."""
    inputs = inputs[:, :, ::-1].copy()
    inputs[:, 0, :-1] = inputs[:, 0, 1:]
    return inputs


def _inputs(examples: Examples, architecture: Architecture) -> np.ndarray:
    """The features of all regions end to end, made a part at a time so that the work stays in cache."""
    spacing = examples.spacing.astype(np.float32).repeat(np.diff(examples.offsets))
    inputs = np.empty((len(architecture.inputs), len(spacing)), np.float32)
    for start in range(0, len(spacing), _PART_SNPS):
        around = slice(max(0, start - COMPANY_SNPS), start + _PART_SNPS + COMPANY_SNPS)
        part = features(examples.rows[:, around], architecture, spacing[around])
        inputs[:, start : start + _PART_SNPS] = part[:, start - around.start :][:, :_PART_SNPS]
    return inputs


class Minibatches:
    def __init__(
        self, examples: Examples, architecture: Architecture, size: int, augmented: bool = False
    ) -> None:
        self.examples, self.architecture, self.size, self.augmented = examples, architecture, size, augmented
        self.inputs = _inputs(examples, architecture)
        self.targets = self._dense_targets() if architecture.wide else examples.labels

    def __len__(self) -> int:
        items = self.inputs.shape[1] // STRETCHES[0] if self.architecture.wide else len(self.examples)
        return max(1, -(-items // self.size))

    def class_weights(self) -> np.ndarray:
        """Weights that make the classes count alike, so that scores are log likelihood ratios."""
        counts = np.bincount(self.targets[self.targets != IGNORED], minlength=len(self.examples.classes))
        return (counts.mean() / np.maximum(counts, 1)).astype(np.float32)

    def epoch(self, rng: Generator) -> Iterator[Minibatch]:
        return self._stretches(rng) if self.architecture.wide else self._windows(rng)

    def _windows(self, rng: Generator) -> Iterator[Minibatch]:
        """One window of each region, centred in its core."""
        examples, window = self.examples, self.architecture.window
        centre = rng.integers(examples.marks[:, 1], examples.marks[:, 3], endpoint=True)
        if self.augmented:
            centre += rng.integers(-SHIFT, SHIFT, len(examples), endpoint=True)
        starts = examples.offsets[:-1] + np.clip(centre - window // 2, 0, np.diff(examples.offsets) - window)
        for chosen in np.array_split(rng.permutation(len(examples)), len(self)):
            inputs = self._cut(starts[chosen], window)
            if self.augmented:
                turned = rng.random(len(chosen)) < 0.5
                inputs[turned] = _mirrored(inputs[turned])
            yield inputs, self.targets[chosen, None]

    def _stretches(self, rng: Generator) -> Iterator[Minibatch]:
        total, step = self.inputs.shape[1], self.architecture.step
        for _ in range(len(self)):
            length = min(int(rng.choice(STRETCHES)), total)
            starts = rng.integers(0, total - length, self.size * STRETCHES[0] // length, endpoint=True)
            inputs, centres = self._cut(starts, length), np.arange(self.architecture.positions(length))
            centres = centres[::TRAINED_EVERY] * step + step // 2
            if rng.random() < 0.5:
                inputs, centres = _mirrored(inputs), length - 1 - centres
            yield inputs, self.targets[starts[:, None] + centres].astype(np.int64)

    def _cut(self, starts: np.ndarray, length: int) -> np.ndarray:
        return np.stack([self.inputs[:, start : start + length] for start in starts])

    def _dense_targets(self) -> np.ndarray:
        """(snps,) the class at each SNP: the region's in its core, and none in its flanks."""
        examples = self.examples
        targets = np.zeros(self.inputs.shape[1], np.int8)
        for index in np.flatnonzero(examples.labels):
            region = targets[examples.offsets[index] : examples.offsets[index + 1]]
            flank, core, site, core_end, flank_end = examples.marks[index]
            region[flank:flank_end] = IGNORED
            core, core_end = max(0, min(core, site - SMALLEST_CORE)), max(core_end, site + SMALLEST_CORE)
            region[core:core_end] = examples.labels[index]
        return targets
