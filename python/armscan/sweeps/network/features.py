"""SNPs as the network's input. Simulated and real ones both pass through here."""

import numpy as np

from armscan.core.kernels import kernel
from armscan.core.snps import Snps
from armscan.sweeps.network.architecture import Architecture

PAPER_DISTANCE_UNIT = 200.0
# Log distances stop at about 20 times the usual spacing, so that one long gap is never evidence.
LONGEST_LOG_DISTANCE = 3.0
# `_company` compares a SNP's frequency with those of this many SNPs on either side.
COMPANY_SNPS = 64
_CLASS_WIDTH = 0.02


def compact(snps: Snps) -> np.ndarray:
    """(2, snps) float32: bases to the next SNP (0 for the last), and frequency. That is 8 bytes a SNP."""
    return np.array([np.diff(snps.position, append=snps.position[-1:]), snps.frequency], np.float32)


def features(rows: np.ndarray, architecture: Architecture, spacing: float | np.ndarray) -> np.ndarray:
    """(channels, snps) float32 from `compact` rows. The wide network counts distances in `spacing`."""
    distance, frequency = rows
    if not architecture.wide:
        return np.array([distance / PAPER_DISTANCE_UNIT, frequency], np.float32)
    log_distance = np.minimum(np.log(distance / spacing + 0.05), LONGEST_LOG_DISTANCE)
    # Log odds tell a singleton from a doubleton, which differ little in frequency.
    log_odds = np.log((frequency + 0.002) / (1.002 - frequency))
    # On this scale the sampling noise of a frequency is the same everywhere.
    classes = np.arcsin(np.sqrt(np.minimum(frequency, 1 - frequency))) / _CLASS_WIDTH
    company = np.log(_company(classes.astype(np.int32) + 1))
    # Each channel is shifted and scaled to lie around zero, where training starts best.
    return np.array([log_distance + 0.5, 4 * frequency - 1, 0.5 * log_odds + 1, company + 2], np.float32)


@kernel
def _company(classes: np.ndarray) -> np.ndarray:
    """The share of nearby SNPs in each one's frequency class; the two classes beside it count half.

    SNPs on one branch share a frequency. Long branches are what a sweep leaves, and only this lets
    a trunk that sees 15 SNPs at a time notice them.
    """
    snps = len(classes)
    tally, shares = np.zeros(int(1 / _CLASS_WIDTH), np.int32), np.empty(snps, np.float32)
    for snp in range(-COMPANY_SNPS, snps):
        if snp + COMPANY_SNPS < snps:
            tally[classes[snp + COMPANY_SNPS]] += 1
        if snp > COMPANY_SNPS:
            tally[classes[snp - COMPANY_SNPS - 1]] -= 1
        if snp >= 0:
            own, nearby = classes[snp], min(snp + COMPANY_SNPS + 1, snps) - max(snp - COMPANY_SNPS, 0)
            shares[snp] = (tally[own] + 0.5 * (tally[own - 1] + tally[own + 1])) / nearby
    return shares
