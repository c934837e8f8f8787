"""Small cohorts with planted inversions and look-alikes, and the inversion stage's results as tables."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from armscan.core.tables import read_table
from armscan.inversions.stage import call_inversions
from armscan.store.building.ingest import ingest

LENGTH = 4_000_000
BLOCK = 100_000
MISSING = -2  # "." is two below "0" in ASCII


@dataclass(frozen=True)
class Haplotypes:
    position: np.ndarray
    alleles: np.ndarray  # (snps, haplotypes) int8

    def rows(self, keep):
        return Haplotypes(self.position[keep], self.alleles[keep])

    def between(self, start, end):
        return (self.position >= start) & (self.position <= end)


def _coalescent(haplotypes, length, recombination, seed, split=0):
    import msprime

    demography = msprime.Demography.isolated_model([10_000] * 2)
    demography.add_mass_migration(split + 1, source=1, dest=0, proportion=1)
    halves = [haplotypes // 2, haplotypes - haplotypes // 2]
    trees = msprime.sim_ancestry(
        [msprime.SampleSet(count, population=number, ploidy=1) for number, count in enumerate(halves)],
        demography=demography,
        sequence_length=length,
        recombination_rate=recombination,
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, 1e-8, model="binary", random_seed=seed)
    return trees.sites_position.astype(int) + 1, trees.genotype_matrix().astype(np.int8)


@cache
def neutral(haplotypes=160, seed=1, split=0):
    """One arm. Its first and second half of the haplotypes have been apart for `split` generations."""
    starts = range(0, LENGTH, BLOCK)
    blocks = [_coalescent(haplotypes, BLOCK, 2e-8, seed * LENGTH + start, split) for start in starts]
    position = np.concatenate([start + block[0] for start, block in zip(starts, blocks, strict=True)])
    return Haplotypes(position, np.concatenate([block[1] for block in blocks]))


def carriers(haplotypes, frequency, seed=1):
    return np.random.default_rng(seed).permutation(haplotypes) < round(frequency * haplotypes)


def inverted(arm, start, end, carries, mutated=0.08, seed=1):
    """Carriers get the first one's haplotype, with mutations of its own at a share of the SNPs.

    `start` and `end` may be given for each haplotype.
    """
    founder = arm.alleles[:, np.argmax(carries)]
    founder = founder ^ (np.random.default_rng(seed).random(len(founder)) < mutated)
    held = (arm.position[:, None] >= start) & (arm.position[:, None] <= end) & carries
    return replace(arm, alleles=np.where(held, founder[:, None], arm.alleles).astype(np.int8))


def cold(arm, start, end, seed=1):
    """One genealogy from `start` to `end`."""
    position, alleles = _coalescent(arm.alleles.shape[1], end - start, 0, seed)
    rest = arm.rows(~arm.between(start, end))
    position, alleles = np.r_[rest.position, start + position], np.r_[rest.alleles, alleles]
    return Haplotypes(position, alleles).rows(np.argsort(position))


def with_missing(arm, rate, seed=1):
    """`rate` broadcasts to (snps, diploid samples)."""
    shape = len(arm.position), arm.alleles.shape[1] // 2
    lost = (np.random.default_rng(seed).random(shape) < rate).repeat(2, axis=1)
    return replace(arm, alleles=np.where(lost, np.int8(MISSING), arm.alleles))


def ploidies(haplotypes, ploidy):
    return np.full(haplotypes // ploidy, ploidy) if np.isscalar(ploidy) else np.array(ploidy)


def copies(carries, ploidy=2):
    ploidy = ploidies(len(carries), ploidy)
    return np.add.reduceat(carries.astype(int), np.cumsum(ploidy) - ploidy)


def store_of(folder, contigs, ploidy=2, **options):
    """Ingest one arm, or a dict of them by name."""
    contigs = contigs if isinstance(contigs, dict) else {"chr1": contigs}
    ends = np.cumsum(ploidies(next(iter(contigs.values())).alleles.shape[1], ploidy))
    line = np.full(2 * ends[-1], ord("/"), np.uint8)
    line[2 * ends - 1], line[-1] = ord("\t"), ord("\n")
    names = "\t".join(f"s{number}" for number in range(len(ends)))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "cohort.vcf").open("wb") as file:
        file.write(
            f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
        )
        for name, arm in contigs.items():
            for position, alleles in zip(arm.position, arm.alleles, strict=True):
                line[::2] = alleles + ord("0")
                file.write(f"{name}\t{position}\t.\tA\tG\t.\t.\t.\tGT\t".encode() + line.tobytes())
    return ingest([folder / "cohort.vcf"], folder / "store", threads=1, **options)


class Results:
    def __init__(self, folder):
        self.folder, self.rows = folder, read_table(folder / "inversions.tsv")
        self.verdicts = [row["verdict"] for row in self.rows]
        self.calls = [row for row in self.rows if row["verdict"] == "inversion"]

    def table(self, name, row):
        return [line for line in read_table(self.folder / name) if line["inversion"] == row["id"]]

    def karyotypes(self, row):
        """-1 for NA."""
        return np.array(
            [int(line["karyotype"].replace("NA", "-1")) for line in self.table("karyotypes.tsv", row)]
        )


def called(store, folder, **options):
    call_inversions(store, folder / "inversions", **{"threads": 1} | options)
    return Results(folder / "inversions")


def run(folder, contigs, ploidy=2, **options):
    return called(store_of(folder, contigs, ploidy), folder, **options)


def dice(row, start, end):
    low, high = int(row["start"]), int(row["end"])
    return 2 * max(0, min(high, end) - max(low, start)) / (high - low + end - start)


def random_calls(rng, snps, samples, missing=0.1, ploidy=2):
    """Call codes of unlinked SNPs."""
    alt = rng.binomial(ploidy, rng.uniform(0.05, 0.95, (snps, 1)), (snps, samples))
    return np.where(rng.random(alt.shape) < missing, 0, alt + 16 * np.array(ploidy)).astype(np.uint8)
