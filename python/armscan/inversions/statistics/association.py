"""How strongly each SNP follows an axis, that is, one number for each sample."""

import math

import numpy as np

from armscan.core.kernels import kernel, summing_kernel
from armscan.inversions.statistics.dosage import alt_frequency, centred_call, row_squares
from armscan.store.calls import CODES, call_of, is_called, weight_of

# A SNP called in fewer samples says nothing: any axis fits it.
_MIN_CALLED = 8
# The normal deviate of a two-sided p of 0.001.
_CHANCE_DEVIATE = 3.29


def chance_r2(samples: float, deviate: float = _CHANCE_DEVIATE) -> float:
    """The r2 that one unlinked SNP in a thousand exceeds."""
    return 1 - math.exp(-(deviate**2) / max(samples - 2.5, 1))


def squared_correlation(calls: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r2 of each SNP with each of `axes` (samples, k) over the called samples, and their number.

    Returns float32 (snps, k) and (snps,).
    """
    axes = np.ascontiguousarray((axes - axes.mean(0)).T, np.float32)
    r2, count = np.empty((len(calls), len(axes)), np.float32), np.empty(len(calls), np.float32)
    calls, room = np.require(calls, requirements=["C", "W"]), np.empty(calls.shape[1], np.float32)
    _correlate(calls, alt_frequency(calls), axes, row_squares(axes), room, r2, count)
    return r2, count


@summing_kernel
def _correlate(
    calls: np.ndarray,
    frequency: np.ndarray,
    axes: np.ndarray,
    whole: np.ndarray,
    values: np.ndarray,
    r2: np.ndarray,
    count: np.ndarray,
) -> None:
    samples, zero = calls.shape[1], np.float32(0)
    for snp in range(len(calls)):
        row, squares, called = calls[snp], zero, zero
        for sample in range(samples):
            values[sample] = centred_call(row[sample], frequency[snp])
            squares += values[sample] * values[sample]
            called += weight_of(row[sample])
        count[snp] = called
        for k in range(len(axes)):
            axis, product, spread = axes[k], zero, whole[k]
            for sample in range(samples):
                product += values[sample] * axis[sample]
            if called < samples:
                total = seen = zero
                for sample in range(samples):
                    value = axis[sample] * weight_of(row[sample])
                    total += value
                    seen += value * axis[sample]
                # Where the samples that set the axis apart are missing, the rest would only fit its noise.
                spread = max(
                    seen - total * total / max(called, np.float32(1)),
                    spread * called / np.float32(2 * samples),
                )
                product = product if called >= _MIN_CALLED else zero
            r2[snp, k] = min(product * product / max(squares * spread, np.float32(1e-9)), np.float32(1))


def correlation_log10_p(r2: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """-log10 p of the t test of a correlation, to within 2%.

    Wallace's (1959) normal approximation to t, then Börjesson and Sundberg's (1979) to the normal tail:
    unlike the exact tail, it neither underflows nor takes longer than the correlations themselves.
    """
    z2 = -np.maximum(samples - 2.5, 0) * np.log(np.maximum(1 - r2, 1e-6))
    mills = 0.661 * np.sqrt(z2) + 0.339 * np.sqrt(z2 + 5.51)
    return np.maximum((z2 / 2 + np.log(mills * math.sqrt(math.pi / 2))) / math.log(10), 0)


def anova(calls: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """p of a one-way ANOVA of `axis` by genotype at each SNP, without missing calls; 1 if undefined."""
    from scipy.special import fdtrc

    ratio, between, within = np.empty((3, len(calls)))
    _f_ratios(
        np.require(calls, requirements=["C", "W"]), axis - axis.mean(dtype=float), ratio, between, within
    )
    return np.nan_to_num(fdtrc(between, within, ratio), nan=1.0)


@kernel
def _f_ratios(
    calls: np.ndarray, axis: np.ndarray, ratio: np.ndarray, between: np.ndarray, within: np.ndarray
) -> None:
    counts, sums = np.zeros(CODES), np.zeros(CODES)
    for snp in range(len(calls)):
        squares, top = 0.0, 0
        for sample in range(len(axis)):
            code = calls[snp, sample]
            if is_called(code):
                counts[code] += 1
                sums[code] += axis[sample]
                squares += axis[sample] ** 2
                top = max(top, code)
        groups = samples = total = fitted = 0.0
        for genotype in range(call_of(0, 1), top + 1):
            if counts[genotype]:
                groups += 1
                samples += counts[genotype]
                total += sums[genotype]
                fitted += sums[genotype] ** 2 / counts[genotype]
                counts[genotype] = sums[genotype] = 0
        between[snp], within[snp] = groups - 1, samples - groups
        explained = max(fitted - total**2 / max(samples, 1), 0)
        ratio[snp] = (explained / between[snp]) / (max(squares - fitted, 0) / within[snp])
