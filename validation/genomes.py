"""Whole genomes from msprime, with varied histories and damage, each with and without sweeps."""

from dataclasses import dataclass
from pathlib import Path

import msprime
import numpy as np

CHROMOSOMES, BLOCKS, BLOCK = 6, 8, 1_200_000
# (chromosome, block) of each sweep, which sits in its block's middle.
SWEPT = ((0, 2), (2, 5), (3, 0), (5, 4))
MUTATION = 1.5e-8
# The homozygote's advantage.
SELECTION = 0.08


@dataclass(frozen=True)
class Genome:
    history: str
    sizes: tuple[tuple[float, float], ...]  # (generations ago, diploids)
    samples: int = 60
    recombination: float = 1e-8
    damage: tuple[str, ...] = ()
    background: bool = False  # purifying selection, as a size that falls to 30% in some blocks
    split: float = 0  # generations since two pooled populations parted
    hotspots: bool = False
    ploidy: int = 2
    inbred: bool = False

    @property
    def label(self) -> str:
        traits = {
            "background selection": self.background,
            "two populations": self.split,
            "hotspots": self.hotspots,
            "inbred": self.inbred,
            f"ploidy {self.ploidy}": self.ploidy != 2,
        }
        return ", ".join([self.history, *(name for name, has in traits.items() if has), *self.damage])

    def write(self, path: Path, swept: bool, seed: int) -> None:
        """Both versions of a genome share every block without a sweep."""
        names = "\t".join(f"s{number}" for number in range(self.samples))
        partial = path.with_suffix(".partial")
        with partial.open("wb") as out:
            columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
            out.write(f"##fileformat=VCFv4.2\n{columns}\t{names}\n".encode())
            for chrom, block in np.ndindex(CHROMOSOMES, BLOCKS):
                rng = np.random.default_rng([seed, chrom, block])
                trees = self._trees(swept and (chrom, block) in SWEPT, rng)
                out.writelines(self._records(trees, f"chr{chrom + 1}", block * BLOCK + 1, rng))
        partial.rename(path)

    def _trees(self, swept: bool, rng: np.random.Generator):
        scale = rng.uniform(0.3, 1) if self.background and rng.random() < 0.5 else 1
        rate = self.recombination * rng.lognormal(0, 0.5)
        if self.hotspots:
            rate = msprime.RateMap(position=np.linspace(0, BLOCK, 241), rate=rate * rng.gamma(0.2, 5, 240))
        size, seeds = self.sizes[0][1] * scale, iter(rng.integers(1, 2**31, 3))
        haplotypes = self.samples * (1 if self.inbred else self.ploidy)
        start = {"samples": [msprime.SampleSet(haplotypes, ploidy=1)], "sequence_length": BLOCK}
        if self.split:
            tables = msprime.sim_ancestry(
                [msprime.SampleSet(haplotypes // 2, population=deme, ploidy=1) for deme in (0, 1)],
                demography=msprime.Demography.isolated_model([size, size]),
                sequence_length=BLOCK,
                recombination_rate=rate,
                end_time=self.split,
                random_seed=next(seeds),
            ).dump_tables()
            # msprime sweeps need one population, so the ancestors' stage starts afresh from these lineages.
            tables.nodes.population = np.zeros_like(tables.nodes.population)
            tables.populations.truncate(1)
            start = {"initial_state": tables}
        history = msprime.Demography.isolated_model([size])
        for time, then in self.sizes[1:]:
            history.add_population_parameters_change(time, initial_size=then * scale)
        models = [msprime.StandardCoalescent()]
        if swept:
            ends = {"start_frequency": 0.5 / size, "end_frequency": 1 - 0.5 / size}
            models.insert(
                0, msprime.SweepGenicSelection(position=BLOCK / 2, s=SELECTION, dt=0.025 / size, **ends)
            )
        trees = msprime.sim_ancestry(
            **start, demography=history, recombination_rate=rate, model=models, random_seed=next(seeds)
        )
        mutation = MUTATION * rng.lognormal(0, 0.2)
        return msprime.sim_mutations(trees, mutation, model="binary", random_seed=next(seeds))

    def _records(self, trees, chrom: str, origin: int, rng: np.random.Generator):
        position, alleles = trees.sites_position.astype(int), trees.genotype_matrix().astype(np.uint8)
        alleles = alleles.repeat(self.ploidy if self.inbred else 1, axis=1)
        if "errors" in self.damage:
            alleles ^= rng.random(alleles.shape) < 0.003
        minor = 0.5 - abs(alleles.mean(axis=1) - 0.5)
        keep = minor >= (0.05 if "MAF filter" in self.damage else 1e-9)
        if "array" in self.damage:
            keep &= rng.random(len(keep)) < 2 * minor
        if "gaps" in self.damage and rng.random() < 0.4:
            start, loss = rng.uniform(0, BLOCK), rng.choice([0.6, 1])
            keep &= (abs(position - start) > 150_000) | (rng.random(len(keep)) > loss)
        text = np.full((len(alleles), self.samples, 2 * self.ploidy), ord("/"), np.uint8)
        text[:, :, ::2] = alleles.reshape(len(alleles), self.samples, -1) + ord("0")
        if "missing" in self.damage:
            lost = rng.random(text.shape[:2]) < rng.uniform(0.02, 0.25)
            text[:, :, ::2][lost] = ord(".")
        text[:, :, -1], text[:, -1, -1] = ord("\t"), ord("\n")
        wrong = rng.random(len(keep)) < (0.05 if "mispolarised" in self.damage else 0)
        for row in np.flatnonzero(keep):
            info = "." if "folded" in self.damage else f"AA={'T' if wrong[row] else 'A'}"
            yield (
                f"{chrom}\t{origin + position[row]}\t.\tA\tT\t.\t.\t{info}\tGT\t".encode()
                + text[row].tobytes()
            )


_CONSTANT = "constant", ((0, 10_000),)
_GROWTH = "growth", ((0, 40_000), (2000, 6000))
_BOTTLENECK = "bottleneck", ((0, 12_000), (1500, 1200), (2200, 14_000))
_DECLINE = "decline", ((0, 6000), (4000, 20_000))
GENOMES = (
    Genome(*_CONSTANT),
    Genome(*_CONSTANT, samples=12, damage=("folded",)),
    Genome(*_CONSTANT, samples=300, damage=("missing",)),
    Genome(*_CONSTANT, background=True),
    Genome(*_CONSTANT, split=1000),
    Genome(*_CONSTANT, inbred=True, damage=("missing",)),
    Genome(*_CONSTANT, ploidy=4, samples=25, damage=("gaps",)),
    Genome(*_CONSTANT, hotspots=True, damage=("array", "folded")),
    Genome(*_GROWTH),
    Genome(*_GROWTH, damage=("MAF filter", "missing")),
    Genome(*_GROWTH, background=True, hotspots=True, damage=("mispolarised",)),
    Genome(*_GROWTH, ploidy=1, damage=("errors",)),
    Genome(*_BOTTLENECK),
    Genome(*_BOTTLENECK, damage=("folded", "gaps")),
    Genome(*_BOTTLENECK, background=True, damage=("missing",)),
    Genome(*_BOTTLENECK, split=400, recombination=2e-8, damage=("MAF filter",)),
    Genome(*_DECLINE),
    Genome(*_DECLINE, hotspots=True, damage=("errors", "gaps")),
    Genome(*_DECLINE, background=True, recombination=2e-8, damage=("folded",)),
    Genome(*_DECLINE, split=600, damage=("missing", "mispolarised")),
    Genome(*_BOTTLENECK, damage=("MAF filter", "folded")),
)
