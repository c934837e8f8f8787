"""VCFs of any size and shape, with a real spectrum and linkage, made quickly."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from benchmarks.timing import bgzipped

FIELDS = "GT:AD:DP:GQ:PL"
SPACING = 100  # bases from one SNP to the next, on average
_TILE_SNPS, _TILE_ALLELES = 20_000, 40_000_000
_FIELD_VARIANTS = 2000


@dataclass(frozen=True)
class Cohort:
    snps: int
    samples: int
    contigs: int = 1
    ploidy: int = 2
    missing: float = 0
    with_fields: bool = False  # for diploids without missing calls
    phased: bool = False

    def vcf(self, work: Path, level: int = 6) -> Path:
        rest = "".join(f".{value:g}" for value in astuple(self)[2:5]) * (astuple(self)[2:5] != (1, 2, 0))
        name = f"{self.snps}x{self.samples}{rest}{'.fields' * self.with_fields}{'.phased' * self.phased}"
        return bgzipped(work / f"{name}.vcf.gz", self.lines, level=level)

    def lines(self) -> Iterator[bytes]:
        keys, rng, each = (
            FIELDS if self.with_fields else "GT",
            np.random.default_rng(1),
            self.snps // self.contigs,
        )
        header = ["##fileformat=VCFv4.2", *(f"##contig=<ID={k + 1}>" for k in range(self.contigs))]
        for key in keys.split(":"):
            kind, count = "String" if key == "GT" else "Integer", "." if key in ("AD", "PL") else 1
            header.append(f'##FORMAT=<ID={key},Number={count},Type={kind},Description="">')
        names = "\t".join(f"s{sample}" for sample in range(self.samples))
        yield "\n".join(
            [*header, f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n"]
        ).encode()
        line, rows = b"%d\t%d\t.\tA\tT\t.\tPASS\t.\t" + keys.encode() + b"%s\n", self._rows(rng)
        for contig in range(1, self.contigs + 1):
            positions = np.cumsum(rng.geometric(1 / SPACING, each)).tolist()
            yield from (
                line % (contig, position, row) for position, row in zip(positions, rows, strict=False)
            )

    def _rows(self, rng: np.random.Generator) -> Iterator[bytes]:
        """One simulated tile over and over, dealt afresh to the samples so that tiles are unlinked."""
        tile = _tile(self.samples * self.ploidy)
        cells = _cells_with_fields(rng) if self.with_fields else None
        while True:
            alleles = tile.take(rng.permutation(tile.shape[1]), axis=1).reshape(len(tile), self.samples, -1)
            if cells is not None:
                for kinds in 2 * alleles[..., 0] + alleles[..., 1]:
                    yield b"".join(cells[kinds, rng.integers(_FIELD_VARIANTS, size=self.samples)])
                continue
            text = np.full((*alleles.shape, 2), ord("|" if self.phased else "/"), np.uint8)
            text[..., 0, 0], text[..., 1] = ord("\t"), alleles + ord("0")
            if self.missing:
                text[rng.random(alleles.shape[:2], np.float32) < self.missing, :, 1] = ord(".")
            yield from map(bytes, text.reshape(len(tile), -1))


def _tile(haplotypes: int) -> np.ndarray:
    """(snps, haplotypes) alleles."""
    import msprime

    snps = min(_TILE_SNPS, _TILE_ALLELES // haplotypes)
    length = snps * SPACING
    trees = msprime.sim_ancestry(
        haplotypes,
        ploidy=1,
        sequence_length=length,
        population_size=20_000,
        recombination_rate=2e-8,
        random_seed=1,
    )
    rate = snps / sum(tree.span * tree.total_branch_length for tree in trees.trees())
    trees = msprime.sim_mutations(trees, rate=rate, model="binary", discrete_genome=False, random_seed=1)
    return trees.genotype_matrix().astype(np.uint8)


def _cells_with_fields(rng: np.random.Generator) -> np.ndarray:
    """(4, variants) columns for the calls 0/0, 0/1, 1/0 and 1/1, as GATK writes them at a depth of 25."""

    def cell(kind: int) -> bytes:
        copies, depth = (kind + 1) // 2, int(rng.poisson(25)) + 1
        alt, near, far = int(rng.binomial(depth, copies / 2)), 3 * depth, int(depth * rng.uniform(30, 40))
        likelihoods = [f"0,{near},{far}", f"{30 * alt},0,{30 * (depth - alt)}", f"{far},{near},0"][copies]
        return f"\t{kind >> 1}/{kind & 1}:{depth - alt},{alt}:{depth}:{min(near, 99)}:{likelihoods}".encode()

    return np.array([[cell(kind) for _ in range(_FIELD_VARIANTS)] for kind in range(4)], object)
