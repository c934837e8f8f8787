"""Diversity within each arrangement of an inversion, and the divergence between them."""

from dataclasses import dataclass

import numpy as np

from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.genotyping.karyotypes import Karyotypes
from armscan.store.counts import Counts, hudson_fst

# An interval is cut into this many windows with equal numbers of SNPs, if each then has so many.
_WINDOWS, _FEWEST_SNPS = 40, 10
_CHUNK_SNPS = 1 << 17


@dataclass(frozen=True)
class Divergence:
    """Arrays of shape (windows,). Differences are summed over the SNPs, and NaN where no samples tell
    them.
    """

    start: np.ndarray
    end: np.ndarray
    snps: np.ndarray
    bases: np.ndarray  # callable ones
    differences: np.ndarray  # (3, windows): within the other arrangement, within the counted one, and between

    def whole(self) -> Divergence:
        summed = (values.sum(-1, keepdims=True) for values in (self.snps, self.bases, self.differences))
        return Divergence(self.start[:1], self.end[-1:], *summed)

    def statistics(self) -> np.ndarray:
        """(4, windows): Fst, dxy, and the diversity of the counted arrangement and of the other."""
        other, counted, between = self.differences
        other, counted = np.maximum([other, counted], 0)
        return np.array([hudson_fst((other + counted) / 2, between), *[between, counted, other] / self.bases])


def divergence(genome: Genome, stretch: Stretch, karyotypes: Karyotypes) -> Divergence:
    store, arm, rows = genome.store, genome.arms[stretch.arm], genome.rows(stretch)
    edges = np.linspace(
        rows.start, rows.stop, int(np.clip(len(rows) // _FEWEST_SNPS, 1, _WINDOWS)) + 1
    ).astype(int)
    start = np.r_[stretch.start, genome.position_of(genome.offsets[stretch.arm] + edges[1:-1])]
    end = np.maximum(np.r_[start[1:] - 1, stretch.end], start)
    copies, ploidy = karyotypes.copies, karyotypes.ploidy
    groups = [copies == 0, copies == ploidy, (copies == 1) & (ploidy == 2)]
    has_pairs = [bool(ploidy[group].sum() > 1) for group in groups]
    differences, seen = np.zeros((2, 3, len(start)))
    for first in range(rows.start, rows.stop, _CHUNK_SNPS):
        stop = min(first + _CHUNK_SNPS, rows.stop)
        counts = store.counts_of(arm, [genome.distinct[group] for group in groups], first, stop)
        window = np.searchsorted(edges, np.arange(first, stop), "right") - 1
        for kind, values in enumerate(_differences(counts, has_pairs)):
            differences[kind] += np.bincount(window, np.nan_to_num(values), len(start))
            seen[kind] += np.bincount(window, np.isfinite(values), len(start))
    # A SNP that a group lacks is given the window's mean.
    differences *= np.diff(edges) / np.where(seen, seen, np.nan)
    bases = np.maximum(end - start + 1 - store.excluded_within(arm.chrom, start, end), 1)
    return Divergence(start, end, np.diff(edges), bases, differences)


def _differences(counts: list[Counts], has_pairs: list[bool]) -> list[np.ndarray]:
    """At each SNP, from the homokaryotypes. Where one of those is absent, the heterokaryotypes stand in."""
    other, counted, both = counts
    within = [np.where(own.called > 1, own.diversity(), np.nan) for own in (other, counted)]
    with np.errstate(invalid="ignore", divide="ignore"):
        if has_pairs[0] == has_pairs[1]:
            return [*within, other.divergence(counted)]
        # A heterokaryotype is heterozygous where the arrangements differ. Of the pairs of alleles among m
        # such samples, m squared are between the arrangements, and the rest are within one or the other.
        pairs, known = both.called / 2, within[has_pairs[1]]
        between = both.heterozygous / pairs
        unknown = (
            2
            * (both.diversity() * (2 * pairs - 1) - pairs * between)
            / np.where(pairs > 1, pairs - 1, np.nan)
        )
    within[has_pairs[0]] = unknown - known
    return [*within, between]
