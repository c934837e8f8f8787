"""Simulated chromosome arms, each with one inversion.

An arm is a row of independent coalescent blocks. Inside the inversion, the two arrangements are
populations: the inverted one descends from a single chromosome, and they exchange a few migrants.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

POPULATION_SIZE = 10_000
RECOMBINATION = 1.5e-8
BLOCK = 200_000  # bases
AGE = 20_000  # generations since the inversion arose
FLUX = 1e-6  # a lineage's chance in a generation of moving to the other arrangement


@dataclass(frozen=True)
class InvertedArm:
    name: str
    chrom: str
    length: int
    start: int
    end: int
    samples: int
    frequency: float
    inbred: bool = False
    mutation: float = 2e-8
    seed: int = 1

    def carriers(self) -> np.ndarray:
        """(samples, 2) bool: which chromosomes are inverted."""
        drawn = np.random.default_rng(self.seed).random((self.samples, 2)) < self.frequency
        return drawn[:, [0, 0]] if self.inbred else drawn

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Positions, and alleles as (snps, 2 * samples)."""
        import msprime

        inverted = self.carriers().ravel()
        edges = np.unique(np.r_[np.arange(0, self.length, BLOCK), self.start, self.end, self.length])
        seeds = np.random.default_rng([self.seed, 1]).integers(1, 2**31, len(edges))
        for left, right, seed in zip(edges, edges[1:], seeds, strict=False):
            inside = self.start <= left < self.end
            population = (inverted & inside).astype(int)
            trees = msprime.sim_ancestry(
                [msprime.SampleSet(n, population=p, ploidy=1) for p, n in enumerate(np.bincount(population))],
                demography=self._arrangements()
                if inside
                else msprime.Demography.isolated_model([POPULATION_SIZE]),
                sequence_length=right - left,
                recombination_rate=RECOMBINATION,
                random_seed=seed,
            )
            trees = msprime.sim_mutations(trees, self.mutation, model="binary", random_seed=seed)
            column = np.argsort(np.argsort(population, kind="stable"))
            column = column[::2].repeat(2) if self.inbred else column
            yield (
                left + 1 + trees.sites_position.astype(int),
                trees.genotype_matrix().astype(np.uint8)[:, column],
            )

    def _arrangements(self):
        import msprime

        model = msprime.Demography.island_model(
            [POPULATION_SIZE * (1 - self.frequency), POPULATION_SIZE * self.frequency], FLUX
        )
        model.add_simple_bottleneck(AGE, population=1, proportion=1)
        model.add_migration_rate_change(AGE, rate=0)
        model.add_mass_migration(AGE + 1, source=1, dest=0, proportion=1)
        model.add_population_parameters_change(AGE + 1, initial_size=POPULATION_SIZE, population=0)
        return model

    def vcf(self) -> Iterator[bytes]:
        names = "\t".join(f"s{number}" for number in range(self.samples))
        yield (
            f"##fileformat=VCFv4.2\n##contig=<ID={self.chrom},length={self.length}>\n"
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n"
        ).encode()
        site = self.chrom.encode() + b"\t%d\t.\tA\tG\t.\tPASS\t.\tGT%s"
        for position, alleles in self.blocks():
            varies = np.ptp(alleles, axis=1) > 0
            calls = np.tile(np.frombuffer(b"\t0/0" * self.samples + b"\n", np.uint8), (varies.sum(), 1))
            calls[:, 1::2] += alleles[varies]
            yield b"".join(
                site % (place, row.tobytes()) for place, row in zip(position[varies], calls, strict=True)
            )
