"""Simulated haplotypes as the genotypes of a subsample, with the faults that real ones have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.core.kernels import integer, kernel
from armscan.core.sharing import (
    CALLED,
    FIRST,
    SECOND,
    STEP_SNPS,
    SUBSAMPLE_HAPLOTYPES,
    SUBSAMPLE_SAMPLES,
    Subsample,
)

# Faults are read at random places from strips of this many random bytes, which is far cheaper than a draw
# for each call.
_STRIP = 1 << 14
_MISSED, _MISCALLED, _DROPPED, _SWITCHED, _COIN = range(5)
# Takes each bit of a byte to the lowest bit of a byte of its own.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view("<i8")[:, 0]


class Genotyper(NamedTuple):
    """A Subsample and its CallFaults, as tables for `genotype`."""

    subsample: Subsample
    sources: np.ndarray  # (samples, ploidy) the simulated haplotype behind each allele
    strips: np.ndarray  # (5, bytes) in which each bit is set with the chance of one fault


@dataclass(frozen=True)
class CallFaults:
    """Shares of calls. The defaults for miscalls and switches are usual rates."""

    missed: float = 0.0
    inbred: float = 0.0  # of samples whose haplotypes are copies of one
    dropped: float = 0.0  # of heterozygotes that too few reads show as homozygotes
    miscalled: float = 0.0005  # of alleles
    switched: float = 0.01  # of heterozygotes, after which the phase is reversed
    related: float = 0.0  # of samples that have one haplotype in common with another

    def genotyper(self, subsample: Subsample, haplotypes: int) -> Genotyper:
        rng = np.random.default_rng(0)
        own = np.ones((subsample.samples, subsample.ploidy), int)
        own[: round(self.inbred * subsample.samples), 1:] = 0
        sources = (own.cumsum().reshape(own.shape) - 1) % min(haplotypes, SUBSAMPLE_HAPLOTYPES)
        if relatives := min(round(self.related * subsample.samples), subsample.samples // 2):
            sources[-relatives:, 0] = sources[:relatives, -1]
        chances = np.array([self.missed, self.miscalled, self.dropped, self.switched, 0.5], np.float32)
        bits = rng.random((len(chances), 8 * (_STRIP + 2 * SUBSAMPLE_SAMPLES)), np.float32) < chances[:, None]
        return Genotyper(subsample, rng.permutation(sources), np.packbits(bits, axis=1))


def subsample_samples(haplotypes: int, ploidy: int, inbred: float) -> int:
    """How many samples of this `ploidy` can be made of so many independent `haplotypes`."""
    each = ploidy - inbred * (ploidy - 1)
    return min(int(min(haplotypes, SUBSAMPLE_HAPLOTYPES) / each), SUBSAMPLE_SAMPLES)


@kernel
def genotype(carriers: np.ndarray, genotyper: Genotyper, rng: Generator) -> np.ndarray:
    """The alleles, as `core.sharing` describes them, of whole steps of (snps, 2) bits of `carriers`."""
    subsample, sources, strips = genotyper
    alleles = np.zeros((len(carriers) // STEP_SNPS, 3, SUBSAMPLE_SAMPLES), np.uint8)
    words, swapped = np.empty(SUBSAMPLE_HAPLOTYPES // 8, np.int64), np.zeros(subsample.samples, np.bool_)
    haplotypes, ordered = words.view(np.uint8), subsample.phased and subsample.ploidy == 2
    for step in range(len(alleles)):
        for word in range(len(words)):
            spread = 0
            for snp in range(STEP_SNPS):
                spread |= _SPREAD[carriers[step * STEP_SNPS + snp, word // 8] >> 8 * (word % 8) & 255] << snp
            words[word] = spread
        faults = strips[:, int(rng.random() * _STRIP) :]
        for sample in range(subsample.samples):
            first = integer(haplotypes[sources[sample, 0]] ^ faults[_MISCALLED, sample])
            second = first
            for copy in range(1, subsample.ploidy):
                allele = integer(haplotypes[sources[sample, copy]])
                allele ^= integer(faults[_MISCALLED, SUBSAMPLE_SAMPLES + sample]) * (copy == 1)
                first, second = (first, allele) if ordered else (first & allele, second | allele)
            dropped, coin = (first ^ second) & faults[_DROPPED, sample], faults[_COIN, sample]
            first, second = first & ~dropped | coin & dropped, second & ~dropped | coin & dropped
            swapped[sample] ^= ordered and (first ^ second) & faults[_SWITCHED, sample] != 0
            alleles[step, FIRST, sample] = second if swapped[sample] else first
            alleles[step, SECOND, sample] = first if swapped[sample] else second
            alleles[step, CALLED, sample] = ~faults[_MISSED, sample]
    return alleles
