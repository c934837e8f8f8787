"""What is ordinary in a genome, against which the network reads each stretch of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.sharing import CHANNELS, STEP_SNPS, Subsample
from armscan.core.snps import Sampling
from armscan.sweeps.network.architecture import WIDE_INPUTS
from armscan.sweeps.network.features import SnpStretch, sharing_inputs, wide_inputs

# Inputs are averaged over windows of this many SNPs. Quantiles of those are little moved by sweeps or gaps.
WINDOW = 256
SUMMARISED = len(WIDE_INPUTS) + CHANNELS
# The network is told how many windows the quantiles rest on, up to this many.
ENOUGH_WINDOWS = 256
BACKGROUND_VALUES = 2 * SUMMARISED + 5


@dataclass(frozen=True)
class GenomeBackground:
    """For each input of the wide network, and then each channel of sharing: its median among windows, and
    then the log of its interquartile range. Five values that describe the sample follow.
    """

    spacing: float  # typical bases between SNPs
    values: tuple[float, ...] = ()  # empty where there are no haplotypes

    @classmethod
    def of(cls, means: np.ndarray, spacing: float, sampling: Sampling) -> GenomeBackground:
        """From the rows of `window_means`."""
        low, median, high = np.quantile(means, [0.25, 0.5, 0.75], axis=0)
        sample = [
            np.log(sampling.haplotypes / 100),
            sampling.folded,
            sampling.subsample.phased,
            np.log(sampling.subsample.ploidy / 2),
            np.log(min(len(means) / ENOUGH_WINDOWS, 1)) / 2,
        ]
        # Rounding keeps the last digits, which differ between CPUs, out of the scores.
        return cls(
            spacing, tuple(np.r_[median, np.log(high - low + 0.03) / 2 + 0.7, sample].round(3).tolist())
        )


def window_means(stretches: Sequence[SnpStretch], spacing: float) -> np.ndarray:
    """(windows, SUMMARISED) means. What is left over of each stretch is dropped.

    If no stretch fills a window, the longest is repeated until it does.
    """
    longest = max(stretches, key=len)
    if STEP_SNPS <= len(longest) < WINDOW:
        whole_steps = longest[: len(longest) // STEP_SNPS * STEP_SNPS]
        stretches = [SnpStretch.join([whole_steps] * -(-WINDOW // len(whole_steps)))]
    means = [np.empty((0, SUMMARISED))]
    for stretch in stretches:
        if windows := len(stretch) // WINDOW:
            whole = stretch[: windows * WINDOW]
            by_snp = wide_inputs(whole.rows, spacing).reshape(-1, windows, WINDOW)
            by_step = sharing_inputs(whole.sharing).reshape(-1, windows, WINDOW // STEP_SNPS)
            means.append(np.concatenate([by_snp.mean(2), by_step.mean(2)]).T)
    return np.concatenate(means)


def own_background(stretch: SnpStretch) -> GenomeBackground:
    """The background of a simulated region that has no cohort, as in an ms file: the region itself."""
    distance, frequency = stretch.rows
    spacing = max(1.0, float(distance.mean()))
    if not len(stretch.sharing):
        return GenomeBackground(spacing)
    means = window_means([stretch], spacing)
    # The rarest alleles of a simulation are single copies.
    return GenomeBackground.of(
        means, spacing, Sampling(round(1 / frequency.min()), subsample=Subsample(phased=True))
    )
