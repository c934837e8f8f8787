"""Asaph's features: allele counts hashed into a few columns, or three indicators for each SNP."""

import math
import zlib
from collections.abc import Iterator

import numpy as np

from armscan.core.kernels import kernel
from armscan.inversions.statistics.dosage import block_rows
from armscan.store.calls import alleles_called, alt_copies
from armscan.store.reading import Arm, Store


def heuristic_dimensions(samples: int, min_fraction: float) -> int:
    """The Johnson-Lindenstrauss bound; `min_fraction` is the smallest inversion's SNPs over the others."""
    return max(1, int(4 * math.log(samples) / (min_fraction**2 / 2 - min_fraction**3 / 3)))


def hashed_columns(chrom: str, position: np.ndarray, allele: np.ndarray, dimensions: int) -> np.ndarray:
    """The column of each (chromosome, position, allele), by the SplitMix64 finaliser."""
    key = (position.astype(np.uint64) << 8 | allele) ^ np.uint64(zlib.crc32(chrom.encode()) << 32)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        key = (key ^ key >> shift) * np.uint64(factor)
    return ((key ^ key >> 31) % dimensions).astype(np.int64)


def hashed_features(store: Store, arm: Arm, dimensions: int) -> np.ndarray:
    """float32 (dimensions, samples): each sample's copies of the alleles that hash to each column."""
    sites = store.sites(arm)
    features = np.zeros((dimensions, len(store.samples)), np.float32)
    for first, calls in store.blocks(arm):
        rows = slice(first, first + len(calls))
        ref, alt = (
            hashed_columns(arm.chrom, sites.position[rows], allele[rows], dimensions)
            for allele in (sites.ref, sites.alt)
        )
        _add_counts(calls, ref, alt, features)
    return features


def full_features(store: Store, arm: Arm) -> Iterator[np.ndarray]:
    """Blocks of float32 (features, samples): homozygous REF, heterozygous and homozygous ALT as 0 or 1."""
    size = block_rows(len(store.samples))
    for first in range(0, arm.snps, size):
        calls = store.calls(arm, first, min(first + size, arm.snps))
        alt = alt_copies(calls)
        has_alt, has_ref = alt > 0, alt < alleles_called(calls)
        for genotype in (has_ref & ~has_alt, has_ref & has_alt, has_alt & ~has_ref):
            yield genotype.astype(np.float32)


@kernel
def _add_counts(calls: np.ndarray, ref: np.ndarray, alt: np.ndarray, features: np.ndarray) -> None:
    for snp in range(len(calls)):
        row, column = calls[snp], features[ref[snp]]
        for sample in range(len(row)):
            column[sample] += np.float32(alleles_called(row[sample]) - alt_copies(row[sample]))
        column = features[alt[snp]]
        for sample in range(len(row)):
            column[sample] += np.float32(alt_copies(row[sample]))
