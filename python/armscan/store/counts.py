"""Allele counts in a set of samples, and the diversity and inbreeding that they show."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from armscan.store.calls import alleles_called, alt_copies, heterozygosity, weight_of


@dataclass(frozen=True)
class Counts:
    """Arrays of shape (snps,)."""

    alt: np.ndarray  # ALT copies
    called: np.ndarray  # alleles called
    heterozygous: np.ndarray  # samples with both alleles

    @classmethod
    def of(cls, calls: np.ndarray) -> Counts:
        alt, called = alt_copies(calls), alleles_called(calls)
        copies, alleles = alt.sum(1, dtype=float), called.sum(1, dtype=float)
        if calls.dtype == np.uint8:
            return cls(copies, alleles, ((alt > 0) & (alt < called)).sum(1))
        seen, visible = heterozygosity(calls)
        if visible.any():
            return cls(copies, alleles, seen.sum(1) * weight_of(calls).sum() / visible.sum())
        # Single reads cannot show heterozygotes, so random mating is assumed.
        return cls(copies, alleles, copies * (alleles - copies) / np.maximum(alleles - 1, 1))

    def diversity(self) -> np.ndarray:
        """The chance that two alleles differ, or 0 where fewer than two are called."""
        alt, called = self.alt.astype(float), self.called.astype(float)
        return 2 * alt * (called - alt) / np.where(called > 1, called * (called - 1), np.inf)

    def divergence(self, other: Counts) -> np.ndarray:
        """The chance that one allele from each differs, or NaN where either has none."""
        with np.errstate(invalid="ignore", divide="ignore"):
            ours, theirs = self.alt / self.called, other.alt / other.called
        return ours + theirs - 2 * ours * theirs

    def within_and_between(self, other: Counts) -> tuple[np.ndarray, np.ndarray]:
        """The terms of `hudson_fst`, which are 0 unless both have two alleles."""
        both = (self.called > 1) & (other.called > 1)
        return both * (self.diversity() + other.diversity()) / 2, np.where(both, self.divergence(other), 0)


def hudson_fst(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    """From differences that are summed over SNPs."""
    return 1 - within / np.where(between > 0, between, np.nan)


def inbreeding(groups: Iterable[tuple[Counts, np.ndarray]], rarest: float = 0) -> float:
    """The shortfall of heterozygotes within `groups`, each given with its samples' ploidies.

    Only SNPs with a minor allele frequency of `rarest` or more count. It is NaN where no heterozygote is
    expected, as among haploids.
    """
    observed = expected = 0.0
    for counts, ploidy in groups:
        used = (abs(counts.alt - counts.called / 2) <= (0.5 - rarest) * counts.called) & (counts.called > 1)
        called = counts.called[used]
        frequency = counts.alt[used] / called
        if_all_called = sum(
            samples * (1 - frequency**copies - (1 - frequency) ** copies)
            for copies, samples in enumerate(np.bincount(ploidy))
            if copies > 1
        )
        observed += float(counts.heterozygous[used].sum())
        expected += float(np.sum(if_all_called * called / max(1, ploidy.sum()) * called / (called - 1)))
    return 1 - observed / expected if expected else np.nan
