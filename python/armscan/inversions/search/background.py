"""What is ordinary in this cohort: a sample of its genome, and the length over which its LD decays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from armscan.core.spacing import evenly
from armscan.inversions.genome import MIN_CARRIERS, Genome, Stretch
from armscan.inversions.statistics.axes import outstanding_axes
from armscan.inversions.statistics.dosage import (
    centred,
    correlating,
    is_informative,
    row_squares,
    unit,
    unit_rows,
)

BACKGROUND_SNPS = 3000
# r2 means little between rarer SNPs.
COMMON_FREQUENCY = 0.1
# Ordinary LD ends where r2 between common SNPs has fallen to this, above its level far away.
_ORDINARY_R2 = 0.1
_ANCHORS, _MIN_PAIRS = 40, 4
# A stretch follows an axis on its own account if it does so this many times more than the genome's weakest
# tenth.
_LOCAL_EXCESS = 4
# A haplotype of frequency 0.25 or more is listed if it spans this many LD decay lengths.
# Across that span, recombination leaves an r2 well below that of a cold spot.
_MIN_DECAY_LENGTHS = 16
# One that dominates its stretch, as an old inversion does, stands out at this share of that span.
DOMINANT_SPAN = 0.6


@dataclass(frozen=True)
class Background:
    index: np.ndarray  # (snps,): informative SNPs, evenly spread over the genome
    key: np.ndarray  # (snps,): their arm and position, as one rising number
    calls: np.ndarray  # (snps, panel samples)
    informative_share: float  # of all SNPs
    ld_decay: float  # bases over which ordinary LD decays
    ancestry: np.ndarray  # (axes, panel samples), orthonormal: what the whole genome follows

    def outside(self, stretches: Sequence[Stretch]) -> np.ndarray:
        """(snps,) bool."""
        free = np.ones(len(self.key), bool)
        for stretch in stretches:
            ends = [_key(stretch.arm, max(stretch.start, 0)), _key(stretch.arm, stretch.end + 1)]
            free[slice(*np.searchsorted(self.key, ends))] = False
        return free

    @cached_property
    def shortest(self) -> float:
        """Bases that the commonest, oldest inversion must span to stand out."""
        return DOMINANT_SPAN * float(self.min_span(0.5))

    def min_span(self, frequency: np.ndarray | float) -> np.ndarray:
        """Bases that a haplotype of this frequency must span to stand out.

        Rarer haplotypes are younger and so longer: the mean age of a neutral allele is proportional to
        -p ln(p) / (1 - p) (Kimura and Ohta 1973).
        """
        rarer = np.clip(np.minimum(frequency, 1 - frequency), 1e-3, 0.25)
        youth = (-0.25 * math.log(0.25) / 0.75) / (-rarer * np.log(rarer) / (1 - rarer))
        return _MIN_DECAY_LENGTHS * self.ld_decay * youth


def _key(arm: np.ndarray | int, position: np.ndarray | int) -> np.ndarray:
    return np.left_shift(arm, 38, dtype=np.int64) + np.minimum(position, (1 << 38) - 1)


def few_carriers_factor(carriers: float) -> float:
    """How much longer a haplotype of few carriers must be, as chance can keep all of theirs whole."""
    return 1 + MIN_CARRIERS / max(carriers, 1)


def survey(genome: Genome) -> Background:
    """Sample the genome. Every task that opens one store with one seed gets the same sample."""
    tried = evenly(genome.snps, 2 * BACKGROUND_SNPS)
    index, calls = genome.informative(tried, len(tried))
    kept = evenly(len(index), BACKGROUND_SNPS)
    share = max(len(index), 1) / max(len(tried), 1)
    index, calls = index[kept], calls[kept]
    key = _key(genome.arm_of(index), genome.position_of(index))
    ancestry, ordinary = _ancestry(calls)
    decay = _ld_decay_length(genome, index[ordinary], calls, share)
    return Background(index, key, calls, share, decay, ancestry)


def _leading_axes(values: np.ndarray) -> np.ndarray:
    samples = values.shape[1]
    axes = [unit(axis) for axis in outstanding_axes(values, min(6, samples // 8)).T]
    return np.reshape(axes, (-1, samples)).astype(np.float32)


def _ancestry(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The genome's leading axes, and the SNPs that gave them.

    An inversion may be the first component, so stretches that carry an axis of their own are left out.
    """
    values, kept = centred(calls), np.arange(len(calls))
    axes = _leading_axes(values)
    for _ in range(3):
        if not len(axes):
            break
        r2 = np.square(unit_rows(values[kept]) @ axes.T)
        parts = np.array_split(np.arange(len(kept)), min(max(len(kept) // 12, 1), 100))
        means = np.array([r2[part].mean(0) for part in parts])
        chance = 1 / calls.shape[1]
        local = (means > _LOCAL_EXCESS * np.maximum(np.quantile(means, 0.1, axis=0), chance)).any(1)
        if not 0 < local.mean() < 0.9:
            break
        kept = kept[~np.repeat(local, list(map(len, parts)))]
        axes = _leading_axes(values[kept])
    return axes, kept


def _ld_decay_length(genome: Genome, ordinary: np.ndarray, calls: np.ndarray, share: float) -> float:
    """The distance at which the median decay curve around `ordinary` SNPs crosses _ORDINARY_R2.

    Population structure and large inversions add LD at every distance, so their axes are taken out first.
    """
    basis = _leading_axes(centred(calls))
    count = int(min(64 / share, 256))
    steps = np.arange(count) + np.geomspace(1, 8192, count).astype(int) - 1
    anchors = ordinary[evenly(len(ordinary), _ANCHORS)]
    curves = []
    for anchor, arm in zip(anchors, genome.arm_of(anchors).tolist(), strict=True):
        index = np.unique(np.r_[anchor - steps, anchor + steps])
        index = index[(index >= genome.offsets[arm]) & (index < genome.offsets[arm + 1])]
        curves.append(_decay(genome.panel_calls(index), genome.position_of(index), basis))
    sums, counts = np.reshape(curves, (-1, 2, 64)).transpose(1, 0, 2)
    seen = np.flatnonzero(counts.sum(0) >= _MIN_PAIRS)
    if not len(seen):
        return 1.0
    sums, counts = sums[:, seen], counts[:, seen]
    curve = np.nanmedian(sums / np.where(counts, counts, np.nan), axis=0)
    dense = (counts >= _MIN_PAIRS).sum(0) >= len(counts) / 8
    # The curve may level off above unlinked SNPs' r2, but if it stays far above, the arms are too short
    # for LD to decay on them.
    _, values = _residuals(calls[evenly(len(calls), 512)], basis)
    half = len(values) // 2
    unlinked = np.square(values[:half] @ values[half:].T).mean() if half else 0.0
    floor = min((curve[dense] if dense.any() else curve).min(), unlinked + _ORDINARY_R2 / 2)
    excess = (curve - floor) / max(1 - floor, 1e-6)
    # The curve is noisy where few places have pairs, so the crossing is the one that most of them agree with.
    votes = np.cumsum(np.where(excess > _ORDINARY_R2, 1, -1) * np.count_nonzero(counts, axis=0))
    if votes.max() <= 0:
        return float(2 ** (seen[0] / 2))
    last = int(votes.argmax())
    step = min(last + 1, len(seen) - 1)
    crossing = np.interp(_ORDINARY_R2, excess[[step, last]], seen[[step, last]])
    return float(2 ** ((crossing + 0.5) / 2))


def _residuals(calls: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of common SNPs that `basis` does not explain, and what it leaves, so that products estimate r."""
    rows = np.flatnonzero(is_informative(calls, 2, COMMON_FREQUENCY))
    values = unit_rows(centred(calls[rows]))
    values -= (values @ basis.T) @ basis
    free = row_squares(values) > 0.5
    return rows[free], correlating(values[free], calls[rows[free]])


def _decay(calls: np.ndarray, position: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Summed r2 and number of pairs of common SNPs, in 64 bins of distance, each half an octave wide."""
    rows, values = _residuals(calls, basis)
    distance = position[rows, None] - position[rows]
    pairs = distance > 0
    bins = np.minimum(2 * np.log2(distance[pairs]), 63).astype(int)
    counts = np.bincount(bins, minlength=64)
    sums = np.bincount(bins, np.minimum((values @ values.T)[pairs] ** 2, 1), minlength=64)
    return np.array([sums, counts])
