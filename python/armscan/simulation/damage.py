"""What calling and filtering do to true allele counts."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.core.kernels import bare_kernel, kernel
from armscan.core.snps import Sampling, frequency_of
from armscan.simulation.subsample import CallFaults


class Observer(NamedTuple):
    """A Damage and a Sampling, as tables for `observe`."""

    haplotypes: int
    steps: int
    missing: np.ndarray  # equally likely numbers of a SNP's alleles that are not called
    polarised: float  # share of SNPs with an ancestral allele
    flipped: float  # share of all SNPs with a wrong one
    kept: np.ndarray  # chance that a SNP survives filters, by its minor allele count
    log_factorials: np.ndarray


@dataclass(frozen=True)
class Damage:
    called: tuple[float, ...] = (1.0,)  # equally likely shares of a SNP's alleles that are called
    unpolarised: float = 0.0  # share of SNPs without an ancestral allele
    mispolarised: float = 0.0  # share of the others whose ancestral allele is wrong
    kept: tuple[float, ...] = ()  # chance that a SNP survives filters, by spectrum bin; empty for all
    calls: CallFaults = field(default_factory=CallFaults)

    def observer(self, sampling: Sampling) -> Observer:
        total, counts = sampling.haplotypes, np.arange(sampling.haplotypes + 1)
        missing = total - np.rint(np.multiply(self.called, total)).astype(np.int64)
        polarised = 0.0 if sampling.folded else 1.0 - self.unpolarised
        kept = np.array(self.kept, float)[sampling.bins(counts / total)] if self.kept else np.ones(total + 1)
        missing, flipped = missing if missing.any() else missing[:0], self.mispolarised * polarised
        return Observer(
            total, sampling.steps, missing, polarised, flipped, kept, np.log(counts.clip(1)).cumsum()
        )


def ascertained(sampling: Sampling, discovery: float, rounds: float) -> tuple[float, ...]:
    """The chance, by spectrum bin, that a SNP varies among so many `discovery` haplotypes, in each of
    so many `rounds` of choosing.
    """
    frequency = sampling.bin_edges / sampling.haplotypes
    varies = 1 - frequency**discovery - (1 - frequency) ** discovery
    return tuple((varies / varies.max()) ** rounds)


@kernel
def observe(derived: np.ndarray, observer: Observer, rng: Generator) -> np.ndarray:
    """The frequency that each true count is seen as: 0 for a SNP that is lost."""
    total, seen = observer.haplotypes, np.empty(len(derived), np.float32)
    for snp in range(len(derived)):
        copies, called = derived[snp], total
        if len(observer.missing):
            missing = observer.missing[int(rng.random() * len(observer.missing))]
            copies -= _copies_lost(copies, missing, observer.log_factorials, rng.random())
            called -= missing
        draw = rng.random() if observer.polarised else 1.0
        copies = called - copies if draw < observer.flipped else copies
        frequency = frequency_of(copies, called, draw < observer.polarised, observer.steps)
        chance = observer.kept[int(np.rint(min(frequency, 1 - frequency) * total))]
        seen[snp] = frequency if frequency < 1 and rng.random() < chance else 0.0
    return seen


@bare_kernel
def _copies_lost(copies: int, missing: int, log_factorials: np.ndarray, quantile: float) -> int:
    """This `quantile` of the hypergeometric number of `copies` among so many `missing` alleles."""
    logs, total = log_factorials, len(log_factorials) - 1
    others = total - copies
    lost = max(0, missing - others)
    ways = logs[copies] - logs[lost] - logs[copies - lost]
    ways += logs[others] - logs[missing - lost] - logs[others - missing + lost]
    chance = math.exp(ways - logs[total] + logs[missing] + logs[total - missing])
    while quantile >= chance and lost < min(copies, missing):
        quantile -= chance
        chance *= (copies - lost) * (missing - lost) / ((lost + 1) * (others - missing + lost + 1))
        lost += 1
    return lost
