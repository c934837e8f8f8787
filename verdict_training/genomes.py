"""The prior on a chromosome: its recombination map, its inversions, and what only looks like them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from verdict_training.chromosome import Chromosome, Lineage
from verdict_training.draws import log_uniform, sometimes
from verdict_training.populations import Samples


@dataclass(frozen=True)
class Species:
    """What the chromosomes of one cohort have in common. Counts are means for a chromosome."""

    unevenness: float  # standard deviation of the log of the recombination rate, at each scale
    pericentromere: float  # share of a chromosome
    cold_spots: float
    inversions: float
    sweeps: float
    young_haplotypes: float
    islands: float  # of low diversity, as background selection leaves them


def draw_species(chromosomes: int, rng: Generator) -> Species:
    return Species(
        unevenness=rng.uniform(0, 0.9) * (rng.random() < 0.85),
        pericentromere=sometimes(0.55, 0.02, 0.45, rng),
        cold_spots=sometimes(0.6, 0.5, 4, rng),
        inversions=sometimes(0.9, 1.5, 4, rng) / chromosomes**0.3,
        sweeps=sometimes(0.7, 0.5, 8, rng),
        young_haplotypes=sometimes(0.35, 5, 100, rng) / chromosomes,
        islands=sometimes(0.5, 0.5, 4, rng),
    )


def draw_chromosome(
    species: Species, samples: Samples, sites: int, length: float, rng: Generator
) -> Chromosome:
    """`length` is 4Nr."""
    steps = _recombination(species, sites, length, rng)
    steps *= length / steps.sum()
    inversions = _inversions(species, samples, steps, rng)
    for inversion in inversions:
        # The standard arrangement, too, is a smaller population that recombines only with itself.
        steps[inversion.first : inversion.stop] *= max(1 - inversion.carriers.mean(), 0.3) ** 2
    made = samples.chromosome(np.cumsum(steps), rng)
    for _ in range(rng.poisson(species.islands)):
        where, size = slice(*_stretch(sites, log_uniform(0.005, 0.12, rng), rng)), log_uniform(0.03, 0.5, rng)
        for side in (samples.ancestry > 0.5, samples.ancestry <= 0.5):
            made.drift(np.flatnonzero(side), size, size * log_uniform(0.1, 2, rng), rng, where)
    for _ in range(rng.poisson(species.young_haplotypes)):
        carriers = samples.carriers(log_uniform(0.01, 0.15, rng), 0, rng)
        made.plant(_sweep(int(rng.integers(sites)), carriers, length, rng), rng)
    for _ in range(rng.poisson(species.sweeps)):
        for sweep in _selected_locus(samples, sites, length, rng):
            made.plant(sweep, rng)
    for inversion in inversions:
        made.plant(inversion, rng)
        if rng.random() < 0.35:
            # Where an arrangement is rare it seldom meets itself, so a young lineage of it stays whole.
            heirs = inversion.carriers & samples.carriers(log_uniform(0.04, 0.4, rng), _cline(rng), rng)
            age = log_uniform(0.002, 0.05, rng)
            made.plant(Lineage(inversion.first, inversion.stop, heirs, age, 5 * age, divergence=age), rng)
    made.inversions = inversions
    for parents in samples.pedigree:
        made.breed(parents, 1.2, rng)
    return made


def _stretch(sites: int, share: float, rng: Generator) -> tuple[int, int]:
    length = max(2, int(share * sites))
    first = int(rng.integers(sites - length + 1))
    return first, first + length


def _recombination(species: Species, sites: int, length: float, rng: Generator) -> np.ndarray:
    """Each site's relative rate, which varies at three scales."""
    along = np.linspace(0, 1, sites)
    waves = [np.interp(along, np.linspace(0, 1, cells), rng.normal(size=cells)) for cells in (12, 100, 1000)]
    rate = np.exp(species.unevenness * np.sum(waves, axis=0))
    if species.pericentromere:
        depth = np.exp(
            -(abs((along - rng.uniform(0, 0.6)) / species.pericentromere * 2) ** rng.uniform(1.5, 6))
        )
        rate *= log_uniform(0.001, 0.1, rng) ** depth
    longest = float(np.clip(5000 / length, 0.03, 0.45))
    for _ in range(rng.poisson(species.cold_spots)):
        cold = slice(*_stretch(sites, log_uniform(longest / 15, longest, rng), rng))
        rate[cold] *= sometimes(0.55, 0.002, 0.1, rng)
    return rate


def _cline(rng: Generator) -> float:
    return sometimes(0.65, 1.5, 14, rng) * rng.choice([-1, 1])


def _inversions(species: Species, samples: Samples, steps: np.ndarray, rng: Generator) -> list[Lineage]:
    """`steps` is each site's 4Nr. None lies where recombination is rare anyway, as it would have no
    effect.
    """
    found: list[Lineage] = []
    sites, length = len(steps), steps.sum()
    for _ in range(min(rng.poisson(species.inversions), 4)):
        share = log_uniform(min(max(150 / length, 200 / sites), 0.3), 0.85, rng)
        first, stop = _stretch(sites, share, rng)
        carriers = samples.carriers(0.02 + 0.68 * rng.beta(1.2, 2), _cline(rng), rng)
        if beside := found and rng.random() < 0.3:
            # It shares a breakpoint with the last one: beside it, or as a third arrangement in its place.
            last = found[-1]
            if rng.random() < 0.4 and sites - last.stop > stop - first:
                first, stop = last.stop, last.stop + stop - first
            else:
                first, stop = (
                    last.first,
                    last.stop if rng.random() < 0.7 else min(sites, last.first + stop - first),
                )
        if steps[first:stop].sum() < 60 or np.quantile(steps[first:stop], 0.3) < np.median(steps) / 6:
            continue
        overlapped = [other for other in found if other.first < stop and first < other.stop]
        if overlapped and not beside and rng.random() < 0.7:
            continue
        for other in overlapped:
            carriers &= other.carriers if rng.random() < 0.25 else ~other.carriers
        found.append(draw_inversion(first, stop, carriers, rng))
    return found


def draw_inversion(first: int, stop: int, carriers: np.ndarray, rng: Generator) -> Lineage:
    age = log_uniform(0.12, 8, rng)
    return Lineage(
        first,
        stop,
        carriers,
        age=age,
        size=min(max(carriers.mean(), 0.01), age) * log_uniform(0.2, 5, rng),
        divergence=age,
        leak=sometimes(0.5, 0.005, 1, rng) or 1.0,
        conversion=sometimes(0.85, 0.05, 1.5, rng) / age,
        double_crossovers=sometimes(0.5, 0.2, 4, rng) / age,
    )


def _sweep(site: int, carriers: np.ndarray, length: float, rng: Generator) -> Lineage:
    # A strong sweep spans a hundredth of a chromosome, and far more of a short stretch that a study cut out.
    reach = log_uniform(max(10, length / 3000), max(length / 100, min(length / 15, 500)), rng)
    return Lineage(site, site + 1, carriers, age=1 / reach, size=log_uniform(2, 100, rng) / reach)


def _selected_locus(samples: Samples, sites: int, length: float, rng: Generator) -> list[Lineage]:
    """A sweep, an introgressed haplotype, or a cluster of old alleles that one ecotype favours."""
    site, frequency, cline = int(rng.integers(sites)), rng.uniform(0.05, 0.85), _cline(rng)
    sweep = _sweep(site, samples.carriers(frequency, cline, rng), length, rng)
    sweep = replace(sweep, divergence=sometimes(0.4, 0.5, 5, rng))
    beside = rng.normal(site, sites / length / sweep.age, rng.integers(4) * (abs(cline) > 4))
    return [sweep] + [
        replace(sweep, first=other, stop=other + 1, carriers=samples.carriers(frequency, cline, rng))
        for other in np.clip(beside, 0, sites - 1).astype(int).tolist()
    ]
