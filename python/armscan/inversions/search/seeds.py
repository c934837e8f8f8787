"""Where to start: SNPs in LD with SNPs far away, and an arm's leading components."""

from dataclasses import dataclass

import numpy as np

from armscan.core.kernels import summing_kernel
from armscan.core.spacing import evenly
from armscan.inversions.statistics.association import chance_r2
from armscan.inversions.statistics.axes import outstanding_axes
from armscan.inversions.statistics.dosage import unit

# Each window compares this many SNPs pair by pair. Wider windows take every 4th, 16th, ... SNP.
_WINDOW, _SCALE_STEP = 256, 4
_SEEDS_PER_WINDOW = 4
# Two tags of r2 0.5 with an inversion have this r2 with each other.
_PARTNER_R2 = 0.25
_COMPONENT_SNPS = 2048


@dataclass(frozen=True)
class Seed:
    axis: np.ndarray  # (panel samples,), of length 1
    rows: slice  # of the panel: where the SNPs that suggested it lie
    score: float


def partner_seeds(values: np.ndarray, position: np.ndarray, far: np.ndarray, call_rate: float) -> list[Seed]:
    """Seeds, best first. `values` (snps, samples) has unit rows; a SNP's partners are `far` bases away.

    One SNP's partners give one haplotype, where a component would mix two inversions of like strength.
    """
    floor = max(_PARTNER_R2 * call_rate**2, chance_r2(values.shape[1], deviate=3.7))
    seeds, stride = [], 1
    while True:
        width = _WINDOW * stride
        for number, first in enumerate(range(0, max(1, len(values) - width // 4), width * 3 // 4)):
            rows = np.arange(first + number % stride, min(first + width, len(values)), stride)
            seeds += _window_seeds(values[rows], rows, position[rows], far[rows], floor)
        if width >= len(values):
            return sorted(seeds, key=lambda seed: -seed.score)
        stride = min(stride * _SCALE_STEP, -(-len(values) // _WINDOW))


def _window_seeds(
    values: np.ndarray, rows: np.ndarray, position: np.ndarray, far: np.ndarray, floor: float
) -> list[Seed]:
    if len(rows) < 3 or position[-1] - position[0] < far.min():
        return []
    # Without the copy numpy fills half the matrix and mirrors it, which takes longer than all of it.
    correlation, score = values @ values.T.copy(), np.empty(len(rows))
    _score_partners(correlation, position, far.astype(float), floor, score)
    seeds: list[Seed] = []
    while len(seeds) < _SEEDS_PER_WINDOW and score[best := int(score.argmax())] > 0:
        linked = np.flatnonzero(np.square(correlation[best]) > np.float32(floor))
        weight, distant = correlation[best, linked], np.abs(position[linked] - position[best]) >= far[best]
        axis = unit(weight**3 @ values[linked])
        seeds.append(Seed(axis, slice(int(rows[linked[0]]), int(rows[linked[-1]]) + 1), float(score[best])))
        score[linked[weight**2 > weight[distant].max() ** 2 / 2]] = 0
        score[best] = 0
    return seeds


@summing_kernel
def _score_partners(
    correlation: np.ndarray, position: np.ndarray, far: np.ndarray, floor: float, score: np.ndarray
) -> None:
    """Each SNP's summed r2 with distant SNPs, less half the `floor` that they must pass; 0 without two."""
    least = np.float32(floor)
    for snp in range(len(position)):
        row, total, partners = correlation[snp], np.float32(0), 0
        for other in range(len(position)):
            r2 = row[other] * row[other]
            linked = (r2 > least) & (abs(position[other] - position[snp]) >= far[snp])
            total += r2 if linked else np.float32(0)
            partners += linked
        score[snp] = total - partners * floor / 2 if partners >= 2 else 0


def component_seeds(values: np.ndarray) -> list[Seed]:
    """Axes that many SNPs follow weakly: structure, or a large inversion without good tags."""
    if len(values) < _WINDOW:
        return []
    axes = outstanding_axes(values[evenly(len(values), _COMPONENT_SNPS)], 4)
    return [Seed(unit(axis), slice(0, len(values)), 0.0) for axis in axes.T]
