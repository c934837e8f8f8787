"""CPU time, memory and disk of each stage on one core, for sizing a run.

python -m benchmarks.sizing --samples 1000 --snps 1000000
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmarks.timing import ARMSCAN, bgzipped, one_core, parser_for, process_cost

CHROMOSOMES = 2
BLOCK = 500_000  # bases; a chromosome is a row of independent blocks, which keeps it quick to make
TAG_SHARE = 0.05  # of the SNPs in the middle third of chr1, which follow an inversion's karyotype

STAGES = {
    "store": "ingest {vcf}",
    "inversions": "inversions store",
    "fit": "fit store --inversions inversions",
    "simulations": "simulate fit",
    "trained": "train simulations",
    "exported": "export trained",
    "calibrated": "calibrate shipped fit",
    "scan": "scan store calibrated/model.onnx --fit fit",
    "results": "report store --inversions inversions --fit fit --scan scan",
}


def cohort(samples: int, snps: int) -> Iterator[bytes]:
    """The lines of a human-like VCF with genotypes only."""
    rng = np.random.default_rng(1)
    inverted = rng.random(2 * samples) < 0.3
    calls = np.frombuffer(b"\t0/0" * samples + b"\n", np.uint8).copy()
    names = "\t".join(f"s{number}" for number in range(samples))
    each = snps // CHROMOSOMES
    yield b'##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    yield f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
    for chrom in range(1, CHROMOSOMES + 1):
        for row, (position, alleles) in zip(range(each), _variants(samples, rng), strict=False):
            is_tag = chrom == 1 and 3 * row // each == 1 and rng.random() < TAG_SHARE
            calls[1::2] = (inverted if is_tag else alleles) + ord("0")
            yield f"chr{chrom}\t{position}\t.\tA\tG\t.\t.\tAA=A\tGT".encode() + calls.tobytes()


def _variants(samples, rng):
    import msprime

    start = 1
    while True:
        trees = msprime.sim_ancestry(
            samples,
            population_size=10_000,
            sequence_length=BLOCK,
            recombination_rate=1e-8,
            random_seed=rng.integers(1, 2**31),
        )
        trees = msprime.sim_mutations(trees, 1.25e-8, model="binary", random_seed=rng.integers(1, 2**31))
        for variant in trees.variants(copy=False):
            yield start + int(variant.site.position), variant.genotypes
        start += BLOCK


def measure(folder: Path, vcf: Path) -> None:
    print(f"{'stage':12}{'CPU s':>8}{'peak MB':>9}{'disk MB':>9}", flush=True)
    for outdir, command in STAGES.items():
        words = [word.format(vcf=vcf) for word in command.split()]
        cpu, _, memory = process_cost([*ARMSCAN, *words, "--outdir", outdir], folder)
        disk = sum(file.stat().st_size for file in (folder / outdir).rglob("*")) / 1e6
        print(f"{words[0]:12}{cpu:8.1f}{memory:9.0f}{disk:9.1f}", flush=True)


def main() -> None:
    parser = parser_for(__doc__, repeats=False)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--snps", type=int, default=1_000_000)
    options = parser.parse_args()
    name = f"sizing-{options.samples}x{options.snps}.vcf.gz"
    vcf = bgzipped(options.work / name, cohort, options.samples, options.snps, level=1)
    print(f"{options.samples:,} samples, {options.snps:,} SNPs, {vcf.stat().st_size / 1e6:.0f} MB")
    with one_core(), tempfile.TemporaryDirectory(dir=options.work) as folder:
        measure(Path(folder), vcf)


if __name__ == "__main__":
    main()
