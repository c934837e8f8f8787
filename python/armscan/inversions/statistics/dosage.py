"""The store's calls as numbers. `calls` is always (snps, samples), of hard or of expected calls."""

import math

import numpy as np

from armscan.core.kernels import bare_kernel, summing_kernel
from armscan.store.calls import alleles_called, alt_copies, ploidy_of, weight_of

# Cells of one working block: as float32 it stays in a core's cache.
BLOCK_CELLS = 1 << 18


def block_rows(samples: int) -> int:
    return max(64, BLOCK_CELLS // samples)


def allele_counts(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ALT copies and alleles called at each SNP."""
    alt, called = np.empty((2, len(calls)), np.float32)
    _count(np.require(calls, requirements=["C", "W"]), alt, called)
    return alt, called


def alt_frequency(calls: np.ndarray) -> np.ndarray:
    alt, called = allele_counts(calls)
    return (alt / np.maximum(called, 1)).astype(np.float32)


def is_informative(calls: np.ndarray, copies: int, frequency: float) -> np.ndarray:
    """SNPs whose rarer allele has at least this many copies and this frequency."""
    alt, called = allele_counts(calls)
    return np.minimum(alt, called - alt) >= np.maximum(copies, frequency * called)


def centred(calls: np.ndarray) -> np.ndarray:
    """Each call's share of ALT alleles minus the SNP's frequency, float32; a missing call is 0.

    Shares put all ploidies on one scale, and centring keeps missing calls from forming an axis.
    """
    calls = np.require(calls, requirements=["C", "W"])
    values = np.empty(calls.shape, np.float32)
    _centre(calls, alt_frequency(calls), values)
    return values


def row_squares(values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", values, values)


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Scale centred rows to length 1 in place, so that their products are correlations."""
    values /= np.sqrt(np.maximum(row_squares(values), 1e-12))[:, None]
    return values


def correlating(values: np.ndarray, calls: np.ndarray) -> np.ndarray:
    """Centred rows scaled so that their products estimate r in spite of missing or uncertain `calls`."""
    call_rate = np.maximum(weight_of(calls).sum(1), 1) / max(calls.shape[1], 1)
    return unit_rows(values) / np.sqrt(call_rate, dtype=np.float32)[:, None]


def unit(values: np.ndarray) -> np.ndarray:
    """One value a sample, centred and of length 1."""
    return unit_rows((values - values.mean()).astype(np.float32)[None])[0]


def quantile(values: np.ndarray, level: float) -> float:
    """The smallest value with at least this share of the others at or below it; 0 if there are none."""
    rank = math.ceil(level * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank]) if values.size else 0.0


@summing_kernel
def _count(calls: np.ndarray, alt: np.ndarray, called: np.ndarray) -> None:
    for snp in range(calls.shape[0]):
        row = calls[snp]
        copies = alleles = np.float32(0)
        for sample in range(len(row)):
            copies += np.float32(alt_copies(row[sample]))
            alleles += np.float32(alleles_called(row[sample]))
        alt[snp], called[snp] = copies, alleles


@bare_kernel
def centred_call(call: int, frequency: np.float32) -> np.float32:
    called, ploidy = np.float32(alleles_called(call)), np.float32(ploidy_of(call))
    return (np.float32(alt_copies(call)) - frequency * called) / max(ploidy, np.float32(1))


@bare_kernel
def _centre(calls: np.ndarray, frequency: np.ndarray, values: np.ndarray) -> None:
    for snp in range(calls.shape[0]):
        row, out, mean = calls[snp], values[snp], frequency[snp]
        for sample in range(len(row)):
            out[sample] = centred_call(row[sample], mean)
