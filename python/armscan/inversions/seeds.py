"""Where to start: SNPs in LD with SNPs far away, and an arm's leading components."""

from dataclasses import dataclass

import numpy as np

from armscan.inversions.association import chance_r2
from armscan.inversions.axes import outstanding_axes
from armscan.inversions.dosage import evenly, unit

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
    correlation = values @ values.T
    snp, partner = np.divmod(np.flatnonzero(np.abs(correlation) > np.sqrt(floor)), len(rows))
    r = correlation[snp, partner]
    distant = np.abs(position[snp] - position[partner]) >= far[snp]
    score = np.bincount(snp[distant], r[distant] ** 2 - floor / 2, len(rows))
    score[np.bincount(snp[distant], minlength=len(rows)) < 2] = 0
    seeds: list[Seed] = []
    while len(seeds) < _SEEDS_PER_WINDOW and score.max() > 0:
        best = int(score.argmax())
        linked, weight = partner[snp == best], r[snp == best]
        axis = unit(weight**3 @ values[linked])
        seeds.append(Seed(axis, slice(int(rows[linked[0]]), int(rows[linked[-1]]) + 1), float(score[best])))
        score[linked[weight**2 > weight[distant[snp == best]].max() ** 2 / 2]] = 0
        score[best] = 0
    return seeds


def component_seeds(values: np.ndarray) -> list[Seed]:
    """Axes that many SNPs follow weakly: structure, or a large inversion without good tags."""
    if len(values) < _WINDOW:
        return []
    axes = outstanding_axes(values[evenly(len(values), _COMPONENT_SNPS)], 4)
    return [Seed(unit(axis), slice(0, len(values)), 0.0) for axis in axes.T]
