"""SNPs as the network's input. Simulated and real ones both pass through here."""

import numpy as np

from armscan.simulation.snps import Snps
from armscan.sweeps.architecture import Architecture

PAPER_DISTANCE_UNIT = 200.0
# Log distances stop at about 20 times the usual spacing, so that one long gap is never evidence.
LONGEST_LOG_DISTANCE = 3.0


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
    return np.array([log_distance + 0.5, 4 * frequency - 1, 0.5 * log_odds + 1], np.float32)
