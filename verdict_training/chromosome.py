"""One simulated chromosome, and the things that can happen to it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from verdict_training.copying import MUTATION, copy_among


@dataclass(frozen=True)
class Lineage:
    """Chromosomes that descend from one founder, and stay whole from site `first` to `stop`.

    An inversion has a long stretch, and a sweep a single site. Time is in units of 2N generations.
    """

    first: int
    stop: int
    carriers: np.ndarray  # (haplotypes,) bool
    age: float
    size: float  # of the carriers' population, relative to N
    divergence: float = 0.0  # how long the founder's own branch is
    leak: float = 1.0  # recombination with the others beside the stretch, relative to the usual
    conversion: float = 0.0  # the chance in a unit of time that a site takes the others' allele
    double_crossovers: float = 0.0  # in a unit of time


@dataclass
class Chromosome:
    distance: np.ndarray  # (sites,) 4Nr from the first site. Sites are evenly spaced in bases
    alleles: np.ndarray  # (haplotypes, sites) uint8
    varies: np.ndarray  # (sites,) bool: the site has mutated
    inversions: list[Lineage] = field(default_factory=list)

    @classmethod
    def neutral(cls, distance: np.ndarray, haplotypes: int, rng: Generator) -> Chromosome:
        made = cls(distance, np.zeros((haplotypes, len(distance)), np.uint8), np.zeros(len(distance), bool))
        made.drift(np.arange(haplotypes), 1.0, np.inf, rng)
        return made

    def drift(
        self, members: np.ndarray, size: float, age: float, rng: Generator, sites: slice = slice(None)
    ) -> None:
        """The `members` have been a population of this `size` for a time `age`."""
        held = np.ones((len(members), len(self.distance[sites])), bool)
        self._copy(sites, self.distance[sites], rng.permutation(members), held, size, age, False, rng)

    def _copy(self, sites: slice, distance: np.ndarray, members: np.ndarray, *history: object) -> None:
        alleles = np.ascontiguousarray(self.alleles[members, sites])
        copy_among(alleles, self.varies[sites], distance, np.arange(len(members)), *history)  # type: ignore[arg-type]
        self.alleles[members, sites] = alleles

    def plant(self, lineage: Lineage, rng: Generator) -> None:
        members, frequency = rng.permutation(np.flatnonzero(lineage.carriers)), lineage.carriers.mean()
        if not 0 < frequency < 1:
            return
        # The founder's haplotype reaches as far as its longest-reaching heir needs it.
        branch = np.minimum(rng.exponential(lineage.size / np.arange(1, len(members) + 1)), lineage.age)
        branch[0] = lineage.age
        reach = rng.exponential(2 / (branch * lineage.leak * max(1 - frequency, 0.5)), (2, len(members)))
        lows = np.minimum(
            np.searchsorted(self.distance, self.distance[lineage.first] - reach[0]), lineage.first
        )
        highs = np.searchsorted(self.distance, self.distance[lineage.stop - 1] + reach[1], "right")
        sites = slice(int(lows.min()), int(highs.max()))
        site = np.arange(sites.start, sites.stop)
        held = (site >= lows[:, None]) & (site < highs[:, None])
        inside = slice(lineage.first - sites.start, lineage.stop - sites.start)
        held[:, inside] &= ~_exchanged(lineage, branch, rng)

        mutates = held[0] & (rng.random(len(site)) < MUTATION * lineage.divergence)
        own = site[mutates & ~self.varies[sites]]
        others = site[self.varies[sites]]
        self.alleles[members[0], own], self.varies[own] = 1, True
        # Inside, carriers recombine only when they meet each other.
        steps = np.diff(self.distance[sites], prepend=0.0)
        steps[inside] *= frequency
        self._copy(sites, np.cumsum(steps), members, held, lineage.size, lineage.age, True, rng)
        if len(others):
            # Gene flux goes both ways. An allele that crossed over has the carriers of a SNP beside it.
            crossed = own[rng.random(len(own)) < lineage.conversion * lineage.age]
            beside = self.alleles[:, others[np.minimum(np.searchsorted(others, crossed), len(others) - 1)]]
            self.alleles[:, crossed] |= beside ^ (beside.mean(0) > 0.5)

    def breed(self, parents: np.ndarray, morgans: float, rng: Generator) -> None:
        """Each haplotype becomes a recombinant of its row of (haplotypes, 2) `parents`."""
        alleles, carried = self.alleles.copy(), [each.carriers.copy() for each in self.inversions]
        for child, pair in enumerate(parents):
            if pair[0] == pair[1] == child:
                continue
            pair = rng.permutation(pair)
            cuts = np.searchsorted(self.distance, rng.uniform(0, self.distance[-1], rng.poisson(morgans)))
            for inversion, carriers in zip(self.inversions, carried, strict=True):
                if carriers[pair[0]] != carriers[pair[1]]:
                    cuts = cuts[(cuts <= inversion.first) | (cuts >= inversion.stop)]
            edges = [0, *np.sort(cuts), len(self.distance)]
            for turn in range(len(edges) - 1):
                tract = slice(edges[turn], edges[turn + 1])
                self.alleles[child, tract] = alleles[pair[turn % 2], tract]
            for inversion, carriers in zip(self.inversions, carried, strict=True):
                inversion.carriers[child] = carriers[pair[np.count_nonzero(cuts <= inversion.first) % 2]]


def _exchanged(lineage: Lineage, branch: np.ndarray, rng: Generator) -> np.ndarray:
    """(members, sites) bool: where gene flux has brought in the other arrangement's alleles."""
    along = np.linspace(0, 1, lineage.stop - lineage.first)
    chance = -np.expm1(-lineage.conversion * branch[:, None] * (0.4 + 3.6 * along * (1 - along)))
    exchanged = rng.random(chance.shape, np.float32) < chance
    for member in np.repeat(np.arange(len(branch)), rng.poisson(lineage.double_crossovers * branch)):
        centre, half = rng.beta(3, 3), rng.uniform(0.02, 0.2)
        exchanged[member] |= (abs(along - centre) < half) & (abs(along - 0.5) < 0.45)
    return exchanged
