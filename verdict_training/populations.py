"""The prior on a cohort's samples: their populations, admixture and families."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from verdict_training.chromosome import Chromosome
from verdict_training.draws import log_uniform, sometimes


@dataclass(frozen=True)
class Deme:
    members: np.ndarray  # haplotypes
    size: float
    age: float


@dataclass(frozen=True)
class Samples:
    """Neighbouring haplotypes form a sample."""

    ploidy: int
    ancestry: np.ndarray  # (haplotypes,) share from the second of two sources
    sources: tuple[Deme, ...]  # none, or those two
    tracts: float  # of admixture, on a chromosome
    demes: tuple[Deme, ...]  # that drifted later
    pedigree: tuple[np.ndarray, ...]  # for each generation, (haplotypes, 2) parents

    def chromosome(self, distance: np.ndarray, rng: Generator) -> Chromosome:
        made = Chromosome.neutral(distance, len(self.ancestry), rng)
        if self.sources:
            other = Chromosome(distance, made.alleles.copy(), made.varies)
            for copy, source in zip((made, other), self.sources, strict=True):
                copy.drift(source.members, source.size, source.age, rng)
            for haplotype, share in enumerate(self.ancestry):
                cuts = np.sort(rng.uniform(0, distance[-1], rng.poisson(self.tracts)))
                lengths = np.diff(np.r_[0, np.searchsorted(distance, cuts), len(distance)])
                second = np.repeat(rng.random(len(lengths)) < share, lengths)
                np.copyto(made.alleles[haplotype], other.alleles[haplotype], where=second)
        for deme in self.demes:
            made.drift(deme.members, deme.size, deme.age, rng)
        return made

    def carriers(self, frequency: float, cline: float, rng: Generator) -> np.ndarray:
        """`cline` is how far the log odds differ between the two sources."""
        odds = frequency / (1 - frequency) * np.exp(cline * (self.ancestry - 0.5))
        return rng.random(len(odds)) < odds / (1 + odds)


def draw_samples(rng: Generator) -> Samples:
    ploidy = int(rng.choice([1, 2, 4], p=[0.12, 0.84, 0.04]))
    count = round(log_uniform(20, 100 if ploidy == 4 else 300, rng))
    everyone, structure = (
        np.arange(count * ploidy),
        rng.choice(["none", "split", "cline"], p=[0.4, 0.25, 0.35]),
    )
    ancestry = np.full(count, 0.5)
    if structure == "split":
        ancestry = 1.0 * (np.arange(count) < rng.uniform(0.15, 0.5) * count)
    elif structure == "cline":
        one, other = log_uniform(0.1, 2, rng) * rng.uniform(0.6, 1.4, 2)
        ancestry = np.sort(rng.beta(one, other, count))
    fst = log_uniform(0.012, 0.35, rng)
    sources = [_deme(everyone, fst * rng.uniform(0.3, 1.7), rng) for _ in range(2 * (structure != "none"))]
    demes = [_deme(everyone, log_uniform(0.01, 0.3, rng), rng)] if rng.random() < 0.3 else []
    if rng.random() < 0.3:
        cuts = np.unique(rng.integers(1, count, rng.integers(1, 10))) * ploidy
        fst = log_uniform(0.003, 0.3, rng)
        demes += [_deme(part, fst * rng.uniform(0.3, 1.7), rng) for part in np.split(everyone, cuts)]
    pedigree = _pedigree(count, rng) if ploidy == 2 else []
    return Samples(
        ploidy,
        ancestry.repeat(ploidy),
        tuple(sources),
        log_uniform(5, 5000, rng),
        tuple(demes),
        tuple(pedigree),
    )


def _deme(members: np.ndarray, drift: float, rng: Generator) -> Deme:
    """The same drift leaves long haplotypes if it was recent, and short ones if it was slow."""
    size = log_uniform(0.02, 1, rng)
    return Deme(members, size, size * drift)


def _pedigree(count: int, rng: Generator) -> list[np.ndarray]:
    """Generations of few parents, then children among the samples, then inbreeding; each only sometimes."""
    unchanged = np.arange(2 * count).repeat(2).reshape(-1, 2)

    def of(parent: np.ndarray) -> np.ndarray:
        return 2 * parent[:, None] + np.arange(2)

    generations = []
    if parents := round(sometimes(0.07, 10, count, rng)):
        for _ in range(round(log_uniform(1, 8, rng))):
            generations.append(of(rng.choice(rng.permutation(count)[:parents], 2 * count)))
    if share := sometimes(0.2, 0.05, 0.5, rng):
        child = (rng.random(count) < share).repeat(2)
        nearby = np.clip(np.arange(count).repeat(2) + rng.integers(-4, 5, 2 * count), 0, count - 1)
        generations.append(np.where(child[:, None], of(nearby), unchanged))
    if share := sometimes(0.18, 0.2, 3, rng):
        selfed = (rng.random(count) < share).repeat(2)[:, None]
        generations += [np.where(selfed, of(np.arange(count).repeat(2)), unchanged)] * int(rng.integers(1, 8))
    return generations
