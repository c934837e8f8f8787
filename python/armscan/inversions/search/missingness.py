"""Groups of samples that lack calls together, as those of one poor sequencing run do."""

import numpy as np

from armscan.inversions.genome import MIN_CARRIERS
from armscan.inversions.statistics.change_points import best_run
from armscan.store.calls import is_called

# A group that lacks this much more of its calls than the rest is poorly called. Reference bias against one
# arrangement costs a few per cent.
_MISSING_EXCESS = 0.15
_SLICES, _MIN_SLICE_SNPS = 64, 16


def poorly_called_group(calls: np.ndarray) -> tuple[np.ndarray, slice] | None:
    """An arm's clearest such group, as 1 for its samples and 0 for the rest, and the SNPs that it lacks."""
    slices = min(_SLICES, len(calls) // _MIN_SLICE_SNPS)
    if slices < 2 or is_called(calls.min()):
        return None
    missing = ~is_called(calls)
    rates = np.array([part.mean(0) for part in np.array_split(missing, slices)])
    rates -= rates.mean(1, keepdims=True)
    members = _upper_group(np.abs(np.linalg.eigh(rates @ rates.T)[1][:, -1]) @ rates)
    if members is None:
        return None
    excess = missing[:, members].mean(1) - missing[:, ~members].mean(1)
    rows = best_run(excess - max(_MISSING_EXCESS, np.convolve(excess, np.ones(32) / 32, "valid").max()) / 2)
    if rows.stop - rows.start < 2 * _MIN_SLICE_SNPS or excess[rows].mean() < _MISSING_EXCESS:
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
