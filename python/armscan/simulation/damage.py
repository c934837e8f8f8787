"""What calling and filtering do to true allele counts."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from armscan.simulation.snps import Sampling, varies


@dataclass(frozen=True)
class Damage:
    called: tuple[float, ...] = (1.0,)  # equally likely shares of a SNP's alleles that are called
    unpolarised: float = 0.0  # share of SNPs without an ancestral allele
    mispolarised: float = 0.0  # share of the others whose ancestral allele is wrong
    kept: tuple[float, ...] = ()  # chance that a SNP survives filters, by spectrum bin; empty for all

    def observe(self, derived: np.ndarray, sampling: Sampling, rng: Generator) -> np.ndarray:
        """The frequency that each true count is seen as: 0 for a SNP that is lost."""
        total, snps = sampling.haplotypes, len(derived)
        called = np.full(snps, total)
        if min(self.called) < 1:
            called = np.rint(rng.choice(self.called, snps) * total).astype(np.int64)
            derived = derived - rng.hypergeometric(derived, total - derived, total - called)
        draw = rng.random(snps)
        derived = np.where(draw < self.mispolarised * (1 - self.unpolarised), called - derived, derived)
        frequency = sampling.frequencies(derived, called, draw < 1 - self.unpolarised)
        seen = varies(frequency)
        if self.kept:
            chance = np.array(self.kept)[sampling.bins(np.minimum(frequency, 1 - frequency))]
            seen &= rng.random(snps) < chance
        return frequency * seen
