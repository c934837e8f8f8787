"""Batches of samples that lack calls together."""

import numpy as np

from armscan.inversions.boundaries import best_run
from armscan.inversions.dosage import alleles_called, is_called
from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.karyotypes import Karyotypes

# A group that lacks this much more of its calls than the rest is a batch. Reference bias against one
# arrangement costs a few per cent.
BATCH_EXCESS = 0.15
_SLICES, _MIN_SLICE_SNPS = 64, 16


def missing_batch(calls: np.ndarray) -> tuple[np.ndarray, slice] | None:
    """The clearest batch of an arm: 1 for its samples and 0 for the rest, and the rows that it affects."""
    slices = min(_SLICES, len(calls) // _MIN_SLICE_SNPS)
    if slices < 2 or calls.min() > 15:
        return None
    missing = ~is_called(calls)
    rates = np.array([part.mean(0) for part in np.array_split(missing, slices)])
    rates -= rates.mean(1, keepdims=True)
    members = _upper_group(np.abs(np.linalg.eigh(rates @ rates.T)[1][:, -1]) @ rates)
    if members is None:
        return None
    excess = missing[:, members].mean(1) - missing[:, ~members].mean(1)
    rows = best_run(excess - max(BATCH_EXCESS, np.convolve(excess, np.ones(32) / 32, "valid").max()) / 2)
    if rows.stop - rows.start < 2 * _MIN_SLICE_SNPS or excess[rows].mean() < BATCH_EXCESS:
        return None
    return members.astype(np.float32), rows


def _upper_group(score: np.ndarray) -> np.ndarray | None:
    """The best split in two, if it explains nearly all of the variance: a normal's explains 64%."""
    ordered = np.sort(score)
    below = np.arange(1, len(score))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 * len(score) / (below * (len(score) - below))
    split = int(between.argmax()) + 1
    clear = between.max() > 0.9 * len(score) * score.var()
    return score >= ordered[split] if clear and MIN_CARRIERS <= split <= len(score) - MIN_CARRIERS else None


def batch_groups(calls: np.ndarray, panel_samples: np.ndarray, members: np.ndarray) -> Karyotypes:
    """Sort every sample into the batch or out of it, given its `members` among the panel samples."""
    rate = (~is_called(calls)).mean(0)
    rest, batch = (rate[panel_samples][group].mean() for group in (~members, members))
    ploidy = alleles_called(calls).max(0).astype(int)
    ploidy[ploidy == 0] = np.median(ploidy[ploidy > 0])
    excess = (rate - rest) / max(batch - rest, 1e-9)
    inside = excess > 0.5
    return Karyotypes(
        ploidy, excess * ploidy, inside * ploidy, np.full(len(rate), np.nan), inside * 1.0, discrete=True
    )


def missing_gap(calls: np.ndarray, copies: np.ndarray) -> float:
    """How much more of their calls one group lacks than another."""
    rate = (~is_called(calls)).mean(0)
    groups = [rate[copies == group] for group in np.unique(copies[copies >= 0])]
    rates = [np.median(group) for group in groups if len(group) >= MIN_CARRIERS]
    return float(np.ptp(rates)) if rates else 0.0
