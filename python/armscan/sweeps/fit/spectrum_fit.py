"""Size histories that explain a folded spectrum."""

from functools import partial

import numpy as np

from armscan.simulation.history import History, spectra, with_bottleneck

# The epochs are spaced on a log scale, in 4N generations. A spectrum can tell about this many apart.
EPOCH_STARTS = (0.0, 0.003, 0.01, 0.03, 0.08, 0.2, 0.5)
# When a bottleneck may have ended.
BOTTLENECK_ENDS = (0.006, 0.015, 0.035, 0.08)
# A bottleneck's strength is the hazard that it adds for two lineages to meet. One of this strength
# costs as much as one e-fold change in size.
USUAL_STRENGTH = 0.3
# Linked SNPs are not independent, so no bin of the spectrum is trusted to better than this.
SPECTRUM_ERROR = 0.02
# Rare alleles are lacking where they are under this share of those of a constant size, for the common ones.
LACKING = 0.75
# The limits of an epoch's log size, and of a bottleneck's strength.
_BOUNDS = ([-3] * len(EPOCH_STARTS) + [0], [4] * len(EPOCH_STARTS) + [1])
_SLOPE_STEP = 6e-6


def candidate_histories(observed: np.ndarray, seen_as: np.ndarray, noisy_bins: int = 0) -> dict[str, History]:
    """The histories that are worth simulating, by name.

    `observed` is (bins,) SNPs, and `seen_as` (haplotypes - 1, bins) takes true counts to those bins. The
    first `noisy_bins` say nothing of the history.
    """
    from scipy.optimize import least_squares

    haplotypes = len(seen_as) + 1
    excess = observed / (History().spectrum(haplotypes) @ seen_as)
    # A frequency filter empties the rarest bins and part of the next, so those are left out of the fit.
    first = int(np.argmax(excess > 0.1 * np.median(excess[len(excess) // 2 :])))
    used = np.arange(len(observed)) >= min(max(first + (first > 0), noisy_bins), len(observed) - 1)
    weight = used / np.sqrt(SPECTRUM_ERROR**2 + 10 / (observed + 1))

    def residuals(end: float | None, values: np.ndarray) -> np.ndarray:
        """The last axis of `values` has each epoch's log size, and then the bottleneck's strength."""
        misfit = np.log((observed + 0.5) / (spectra(*_epochs(end, values), haplotypes) @ seen_as))
        misfit -= (misfit @ weight**2)[..., None] / (weight @ weight)
        logs, strength = values[..., :-1], values[..., -1:]
        penalties = np.diff(logs), 0.5 * logs, strength / USUAL_STRENGTH
        return np.concatenate([weight * misfit, *penalties], axis=-1)

    def slopes(end: float | None, values: np.ndarray) -> np.ndarray:
        """Central differences, all in one call, which is several times as fast as the solver's own."""
        steps = _SLOPE_STEP * np.eye(len(values))
        above, below = residuals(end, values + np.array([steps, -steps]))
        return (above - below).T / (2 * _SLOPE_STEP)

    def solve(end: float | None) -> tuple[float, History]:
        """The misfit and the history. A fit that does not converge loses to any other."""
        fit = least_squares(
            partial(residuals, end),
            np.zeros(len(EPOCH_STARTS) + 1),
            bounds=_BOUNDS,
            method="dogbox",
            jac=partial(slopes, end),
        )
        # Rounding keeps the last digits, which differ between CPUs, out of the simulations.
        times, sizes = _epochs(end, fit.x.round(2))
        return (fit.cost, History(times, tuple(sizes))) if fit.success else (np.inf, History())

    histories = {"smooth": solve(None)[1]}
    histories["bottleneck"] = min(map(solve, BOTTLENECK_ENDS), key=lambda fit: fit[0])[1]
    # Where rare alleles are lacking, the choice of SNPs may have made the spectrum, and hidden the history.
    if excess[used][0] < LACKING * excess[-1]:
        histories["ascertained"] = History()
        times, sizes = with_bottleneck((0.0,), np.ones(1), BOTTLENECK_ENDS[2], USUAL_STRENGTH)
        histories["ascertained bottleneck"] = History(times, tuple(sizes))
    return histories


def _epochs(end: float | None, values: np.ndarray) -> tuple[tuple[float, ...], np.ndarray]:
    """Times and sizes, from each epoch's log size and the strength of a bottleneck that ends at `end`."""
    sizes, strength = np.exp(values[..., :-1]), values[..., -1:]
    return (EPOCH_STARTS, sizes) if end is None else with_bottleneck(EPOCH_STARTS, sizes, end, strength)
