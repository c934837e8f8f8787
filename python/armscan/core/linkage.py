"""Linkage disequilibrium (LD) along a subsample, whose alleles `core.sharing` describes.

Long shared runs come from a sweep, or from a stretch that does not recombine. LD tells the two apart, since
the haplotypes that a sweep has not reached go on recombining.
"""

import numpy as np

from armscan.core.kernels import kernel
from armscan.core.simd import LANES, bit_count, reaches

# Pairs are this many common SNPs apart. Each distance has two channels: r, and D'.
LAGS = np.array([2, 6, 20, 64, 200])
LD_CHANNELS = 2 * len(LAGS)
# A SNP is common if its rarer allele is at least this share of the subsample's, and has two copies.
COMMON = 0.04
# Sums are taken over this many steps on either side.
_SMOOTHING = 2


@kernel
def common_snps(alleles: np.ndarray, samples: int, first_step: int) -> np.ndarray:
    """(snps, 4): the bits of the samples' first alleles, second alleles and calls, and the SNP's step."""
    found, count = np.empty((8 * len(alleles), 4), np.int64), 0
    shifted, subsample = np.empty(3 * LANES, np.uint8), -1 if samples == LANES else (1 << samples) - 1
    for step in range(len(alleles)):
        rows = alleles[step].ravel()
        for snp in range(8):
            for lane in range(3 * LANES):
                shifted[lane] = rows[lane] & np.uint8(1 << snp)
            called = reaches(shifted, 2 * LANES, 1) & subsample
            first, second = reaches(shifted, 0, 1) & called, reaches(shifted, LANES, 1) & called
            alt, total = bit_count(first) + bit_count(second), 2 * bit_count(called)
            found[count, 0], found[count, 1], found[count, 2] = first, second, called
            found[count, 3] = first_step + step
            count += min(alt, total - alt) >= max(2.0, COMMON * total)
    return found[:count].copy()


@kernel
def ld_levels(common: np.ndarray, steps: int, phased: bool) -> np.ndarray:
    """(steps, LD_CHANNELS) uint8, from 0 for no LD or no pair to 255 for perfect LD.

    A pair counts at the common SNP midway. Each measure is a ratio of sums, so commoner SNPs weigh more.
    Without phase, D is half the covariance of the genotypes.
    """
    levels, sums = np.empty((steps, LD_CHANNELS), np.uint8), np.empty((steps + 2 * _SMOOTHING, 4), np.float32)
    for number in range(len(LAGS)):
        sums[:] = 0
        for snp in range(len(common) - LAGS[number]):
            other, middle = snp + LAGS[number], common[snp + LAGS[number] // 2, 3] + _SMOOTHING
            called = common[snp, 2] & common[other, 2]
            first, second = common[snp, 0] & called, common[snp, 1] & called
            its_first, its_second = common[other, 0] & called, common[other, 1] & called
            total = 2 * bit_count(called)
            alt, its_alt = bit_count(first) + bit_count(second), bit_count(its_first) + bit_count(its_second)
            # D and its limits are whole numbers, in units of one over the square of `total`.
            d = total * (bit_count(first & its_first) + bit_count(second & its_second)) - alt * its_alt
            if not phased:
                d += total * (bit_count(first & its_second) + bit_count(second & its_first)) - alt * its_alt
            ref, its_ref = total - alt, total - its_alt
            most = min(alt * its_ref, ref * its_alt) if d > 0 else min(alt * its_alt, ref * its_ref)
            sums[middle, 0] += d * d
            sums[middle, 1] += alt * ref * its_alt * its_ref
            sums[middle, 2] += min(abs(d), most)
            sums[middle, 3] += most
        # Near an end, the nearest pairs that fit stand in.
        paired = len(common) > LAGS[number]
        lowest = common[LAGS[number] // 2, 3] if paired else 0
        highest = common[len(common) - 1 - LAGS[number] // 2, 3] if paired else 0
        for step in range(steps):
            squared = variances = size = limit = np.float32(0)
            start = min(max(step, lowest), highest)
            for near in range(start, start + 2 * _SMOOTHING + 1):
                squared, variances = squared + sums[near, 0], variances + sums[near, 1]
                size, limit = size + sums[near, 2], limit + sums[near, 3]
            levels[step, number] = 255 * np.sqrt(min(squared / max(variances, np.float32(1)), np.float32(1)))
            levels[step, len(LAGS) + number] = 255 * size / max(limit, np.float32(1))
    return levels
