"""A size history from a folded spectrum: smooth change, and at most one sharp bottleneck.

A smooth dip and a sharp bottleneck give almost one spectrum, but the sharp one leaves far more stretches
that look swept. So the fit charges little for a bottleneck, and takes that explanation where both serve.
"""

from functools import partial

import numpy as np

from armscan.simulation.history import History, spectra

# The epochs are spaced on a log scale, in 4N generations. A spectrum can tell about this many apart.
EPOCH_STARTS = (0.0, 0.003, 0.01, 0.03, 0.08, 0.2, 0.5)
# A bottleneck is tried where the smooth history dips to this share of the sizes on both sides. Shallower
# dips serve as they are, and a genome's own sweeps can make one out of a plain decline.
DIP = 0.45
# When a bottleneck may have ended, and how much longer ago it began.
BOTTLENECK_ENDS, BOTTLENECK_SPAN = (0.006, 0.012, 0.02, 0.032, 0.05, 0.09, 0.15), 1.3
# A bottleneck's strength is the hazard that it adds for two lineages to meet. One of this strength
# costs as much as one e-fold change in size.
USUAL_STRENGTH = 0.3
# Linked SNPs are not independent, so no bin of the spectrum is trusted to better than this.
SPECTRUM_ERROR = 0.02
# The limits of an epoch's log size, and of a bottleneck's strength.
_BOUNDS = ([-3] * len(EPOCH_STARTS) + [0], 4)


def fit_history(observed: np.ndarray, seen_as: np.ndarray) -> History:
    """`observed` is (bins,) SNPs, and `seen_as` (haplotypes - 1, bins) takes true counts to those bins."""
    from scipy.optimize import least_squares

    haplotypes = len(seen_as) + 1
    excess = observed / (History().spectrum(haplotypes) @ seen_as)
    # A frequency filter empties the rarest bins and part of the next, so those are left out of the fit.
    first = int(np.argmax(excess > 0.1 * np.median(excess[len(excess) // 2 :])))
    used = np.arange(len(observed)) >= min(first + (first > 0), len(observed) - 1)
    weight = used / np.sqrt(SPECTRUM_ERROR**2 + 10 / (observed + 1))

    def residuals(end: float | None, values: np.ndarray) -> np.ndarray:
        """`values` are each epoch's log size, and then the bottleneck's strength."""
        misfit = np.log((observed + 0.5) / (spectra(*_epochs(end, values), haplotypes) @ seen_as))
        misfit -= misfit @ weight**2 / (weight @ weight)
        logs, strength = values[:-1], values[-1]
        return np.r_[weight * misfit, np.diff(logs), 0.5 * logs, strength / USUAL_STRENGTH]

    def solve(end: float | None) -> tuple[float, History]:
        """The misfit and the history. A fit that does not converge loses to any other."""
        fit = least_squares(
            partial(residuals, end), np.zeros(len(EPOCH_STARTS) + 1), bounds=_BOUNDS, method="dogbox"
        )
        # Rounding keeps the last digits, which differ between CPUs, out of the simulations.
        times, sizes = _epochs(end, fit.x.round(3))
        return (fit.cost, History(times, tuple(sizes))) if fit.success else (np.inf, History())

    smooth = solve(None)
    sizes = np.array(smooth[1].sizes)
    since, before = np.maximum.accumulate(sizes), np.maximum.accumulate(sizes[::-1])[::-1]
    # Only rare alleles show a recovery, so where they are filtered out any decline may be a bottleneck.
    rims = before if first else np.minimum(since, before)
    if (sizes / rims).min() > DIP:
        return smooth[1]
    return min([smooth, *map(solve, BOTTLENECK_ENDS)], key=lambda fit: fit[0])[1]


def _epochs(end: float | None, values: np.ndarray) -> tuple[tuple[float, ...], np.ndarray]:
    """Times and sizes, from each epoch's log size and the strength of a bottleneck that ends at `end`."""
    if end is None:
        return EPOCH_STARTS, np.exp(values[:-1])
    times = np.sort([*EPOCH_STARTS, end, BOTTLENECK_SPAN * end])
    rate = np.exp(-values[np.searchsorted(EPOCH_STARTS, times, side="right") - 1])
    during = (times >= end) & (times < BOTTLENECK_SPAN * end)
    return tuple(times), 1 / (rate + during * values[-1:] / (2 * (BOTTLENECK_SPAN - 1) * end))
