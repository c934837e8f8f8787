"""A whole simulated study: its VCF, and the inversions that are really there."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from verdict_training.draws import log_uniform
from verdict_training.genomes import draw_chromosome, draw_species
from verdict_training.observing import assemble, call, choose_snps, vcf_lines
from verdict_training.populations import draw_samples

# Each design's share of the cohorts, and the ranges of its genome's 4Nr and of its sites.
_DESIGNS = {
    "sequencing": (0.42, (3_000, 400_000), (50_000, 200_000)),
    "array": (0.18, (30_000, 600_000), (50_000, 200_000)),
    "reduced": (0.2, (100_000, 2_000_000), (12_000, 80_000)),
    "panel": (0.2, (300_000, 2_000_000), (30_000, 50_000)),
}
_MOST_ALLELES = 30_000_000


@dataclass(frozen=True)
class TrueInversion:
    contig: np.ndarray  # (snps,) where the reference puts the SNPs inside it
    position: np.ndarray
    copies: np.ndarray  # (samples,)


def write_cohort(vcf: Path, rng: Generator) -> list[TrueInversion]:
    design = str(rng.choice(list(_DESIGNS), p=[share for share, *_ in _DESIGNS.values()]))
    length, sites = (log_uniform(low, high, rng) for low, high in _DESIGNS[design][1:])
    count = 1 if rng.random() < (0.55 if design == "sequencing" else 0.15) else round(log_uniform(2, 12, rng))
    count = int(rng.integers(5, 15)) if design == "panel" else min(count, int(length / 3_000))
    samples, species = draw_samples(rng), draw_species(count, rng)
    sites = int(min(sites, _MOST_ALLELES / len(samples.ancestry)) / count)
    chromosomes = [draw_chromosome(species, samples, sites, length / count, rng) for _ in range(count)]
    typed = choose_snps(design, chromosomes, samples, rng)
    contig, position = assemble(design, typed, chromosomes, rng)

    def by_sample(alleles: np.ndarray) -> np.ndarray:
        return np.add.reduceat(alleles, np.arange(0, len(alleles), samples.ploidy), dtype=np.uint8)

    copies = np.concatenate(
        [by_sample(c.alleles[:, site]).T for c, site in zip(chromosomes, typed, strict=True)]
    )
    with vcf.open("wb") as file:
        file.writelines(vcf_lines(contig, position, call(copies, samples.ploidy, design, rng)))
    truth, first = [], 0
    for chromosome, site in zip(chromosomes, typed, strict=True):
        for inversion in chromosome.inversions:
            inside = first + np.arange(*np.searchsorted(site, [inversion.first, inversion.stop]))
            truth.append(TrueInversion(contig[inside], position[inside], by_sample(inversion.carriers)))
        first += len(site)
    return truth
