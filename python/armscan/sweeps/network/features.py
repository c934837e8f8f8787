"""SNPs as the network's input. Simulated and real ones both pass through here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.kernels import kernel
from armscan.core.sharing import CHANNELS, LEVELS_A_DOUBLING, STEP_SNPS
from armscan.core.snps import Snps
from armscan.sweeps.network.architecture import Architecture

PAPER_DISTANCE_UNIT = 200.0
# Log distances stop at about 20 times the usual spacing, so that one long gap is never evidence.
LONGEST_LOG_DISTANCE = 3.0
# `_company` compares a SNP's frequency with those of this many SNPs on either side.
COMPANY_SNPS = 64
_CLASS_WIDTH = 0.02


@dataclass(frozen=True)
class SnpStretch:
    """Consecutive SNPs at twelve bytes each, from which any network's inputs are made."""

    rows: np.ndarray  # (2, snps) float32: bases to the next SNP (0 for the last), and frequency
    sharing: np.ndarray  # (steps, CHANNELS) from `shared_runs`; no steps where haplotypes are not known

    @classmethod
    def of(cls, snps: Snps) -> SnpStretch:
        rows = np.array([np.diff(snps.position, append=snps.position[-1:]), snps.frequency], np.float32)
        return cls(rows, np.empty((0, CHANNELS), np.uint8) if snps.sharing is None else snps.sharing)

    @classmethod
    def join(cls, parts: Sequence[SnpStretch]) -> SnpStretch:
        """Where there is sharing, all parts but the last must be whole steps."""
        rows = np.concatenate([part.rows for part in parts], axis=1)
        return cls(rows, np.concatenate([part.sharing for part in parts]))

    def __len__(self) -> int:
        return self.rows.shape[1]

    def __getitem__(self, snps: slice) -> SnpStretch:
        """Where there is sharing, `snps` must start at a step."""
        start, stop, _ = snps.indices(len(self))
        return SnpStretch(self.rows[:, snps], self.sharing[start // STEP_SNPS : -(-stop // STEP_SNPS)])

    def mirrored(self) -> SnpStretch:
        distance, frequency = self.rows[:, ::-1]
        return SnpStretch(np.array([np.roll(distance, -1), frequency]), self.sharing[::-1])


def features(
    stretch: SnpStretch,
    architecture: Architecture,
    spacing: float,
    background: Sequence[float] | np.ndarray = (),
) -> tuple[np.ndarray, ...]:
    """The network's float32 inputs, each (channels, length).

    Those are the SNPs' own and, for a network that reads haplotypes, the sharing at each output and the
    values of the `background`. The first two are then given as departures from the background's medians.
    """
    if not architecture.wide:
        return (paper_inputs(stretch.rows),)
    by_snp = wide_inputs(stretch.rows, spacing)
    if not architecture.haplotypes:
        return (by_snp,)
    values = np.asarray(background, np.float32)[:, None]
    by_step = sharing_inputs(stretch.sharing[: architecture.positions(len(stretch))])
    return by_snp - values[: len(by_snp)], by_step - values[len(by_snp) :][:CHANNELS], values


def paper_inputs(rows: np.ndarray) -> np.ndarray:
    return np.array([rows[0] / PAPER_DISTANCE_UNIT, rows[1]], np.float32)


def sharing_inputs(sharing: np.ndarray) -> np.ndarray:
    """(CHANNELS, steps), around zero. For runs, one unit is a factor of four."""
    return sharing.T * np.float32(0.5 / LEVELS_A_DOUBLING) - np.float32(3)


def wide_inputs(rows: np.ndarray, spacing: float) -> np.ndarray:
    """The wide network counts distances in `spacing`."""
    distance, frequency = rows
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
