"""Reading genotypes on one core: the decoder against cyvcf2, and `armscan ingest` against plink2.

    python benchmarks/ingest.py [--snps 2000000] [--samples 200] [--repeats 3] [--work DIR]

Needs bgzip and plink2 on PATH. Inputs are simulated once into --work.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

BLOCK_SNPS = 50_000
# A file with all five fields has about five times the text, so it gets a fifth of the SNPs by default.
FIELDS = "GT:AD:DP:GQ:PL"


def simulated_calls(samples: int) -> np.ndarray:
    """(BLOCK_SNPS, samples) values 0 to 3 for 0/0, 0/1, 1/0 and 1/1, with a real spectrum and linkage."""
    import msprime

    length = BLOCK_SNPS * 100
    trees = msprime.sim_ancestry(
        samples, sequence_length=length, population_size=10_000, recombination_rate=1e-8, random_seed=1
    )
    trees = msprime.sim_mutations(trees, rate=5e-8, model="binary", random_seed=1)
    alleles = np.resize(trees.genotype_matrix().astype(np.uint8), (BLOCK_SNPS, 2 * samples))
    return 2 * alleles[:, ::2] + alleles[:, 1::2]


def cells(with_fields: bool, rng: np.random.Generator) -> np.ndarray:
    """(4, variants) texts of each kind of call."""

    def cell(kind: int) -> bytes:
        genotype, copies = f"{kind >> 1}/{kind & 1}", (kind + 1) // 2
        if not with_fields:
            return genotype.encode()
        depth = int(rng.poisson(25)) + 1
        alt = int(rng.binomial(depth, copies / 2))
        near, far = 3 * depth, int(depth * rng.uniform(30, 40))
        likelihoods = [f"0,{near},{far}", f"{30 * alt},0,{30 * (depth - alt)}", f"{far},{near},0"][copies]
        return f"{genotype}:{depth - alt},{alt}:{depth}:{min(near, 99)}:{likelihoods}".encode()

    return np.array([[cell(kind) for _ in range(2000 if with_fields else 1)] for kind in range(4)], object)


def vcf_lines(snps: int, samples: int, with_fields: bool) -> Iterator[bytes]:
    rng, keys = np.random.default_rng(1), FIELDS if with_fields else "GT"
    texts = cells(with_fields, rng)
    rows = [
        b"\t".join(texts[kinds, rng.integers(texts.shape[1], size=samples)])
        for kinds in simulated_calls(samples)
    ]
    yield b"##fileformat=VCFv4.2\n##contig=<ID=1>\n"
    for key in keys.split(":"):
        kind, count = "String" if key == "GT" else "Integer", "." if key in ("AD", "PL") else 1
        yield f'##FORMAT=<ID={key},Number={count},Type={kind},Description="">\n'.encode()
    names = "\t".join(f"s{sample}" for sample in range(samples))
    yield f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
    for snp, position in enumerate(np.cumsum(rng.integers(1, 100, snps)).tolist()):
        yield b"1\t%d\t.\tA\tT\t.\tPASS\t.\t%s\t%s\n" % (position, keys.encode(), rows[snp % BLOCK_SNPS])


def cohort(work: Path, snps: int, samples: int, with_fields: bool) -> Path:
    path = work / f"{snps}x{samples}{'.fields' * with_fields}.vcf.gz"
    if not path.exists():
        partial = path.with_suffix(".partial")
        with (
            partial.open("wb") as out,
            subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=out) as bgzip,
        ):
            bgzip.stdin.writelines(vcf_lines(snps, samples, with_fields))
        partial.rename(path)
    return path


def process_cost(command: list) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024


def against_plink(path: Path, work: Path, repeats: int) -> None:
    commands = {
        "armscan": [sys.executable, "-m", "armscan", "ingest", path, "--threads", "1", "--outdir"],
        "plink2": ["plink2", "--vcf", path, "--make-bed", "--threads", "1", "--out"],
    }
    costs: dict[str, list] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory(dir=work) as scratch:
                costs[name].append(process_cost([*command, Path(scratch, "out")]))
    medians = {name: np.median(runs, axis=0) for name, runs in costs.items()}
    for name, (cpu, wall, memory) in medians.items():
        print(f"{path.name:32}{name:10}{cpu:7.2f} CPU s{wall:7.2f} wall s{memory:7.0f} MB")
    print(
        f"{path.name:32}{medians['plink2'][0] / medians['armscan'][0]:.2f} times plink2's speed, in CPU time"
    )


def against_cyvcf2(path: Path, repeats: int) -> None:
    import cyvcf2

    from armscan.genotypes.header import read_header
    from armscan.genotypes.reader import Share, read_blocks

    def decoder() -> int:
        header = read_header(path)
        share = Share(header, 0, path.stat().st_size, is_bgzip=True)
        return sum(block.records for block, _ in read_blocks(share, np.arange(len(header.samples)), 1))

    def record_loop() -> int:
        return sum(record.genotype.array() is not None for record in cyvcf2.VCF(str(path)))

    def seconds(read: Callable[[], int]) -> float:
        started = time.process_time()
        assert read() == records
        return time.process_time() - started

    records = decoder()
    ours, theirs = (
        statistics.median(seconds(read) for _ in range(repeats)) for read in (decoder, record_loop)
    )
    print(f"{path.name:32}decoder {ours:.2f} CPU s, cyvcf2 {theirs:.2f}: {theirs / ours:.1f} times its speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--snps", type=int, default=2_000_000)
    parser.add_argument("--field-snps", type=int, help=f"SNPs in the file with {FIELDS}")
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "armscan-bench"))
    parser.add_argument("--make", action="store_true", help="only write the inputs")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if not options.make:
        # A child's peak memory starts from its parent's, so this process must stay small.
        subprocess.run([sys.executable, *sys.argv, "--make"], check=True)
    small = cohort(options.work, options.snps // 8, options.samples, False)
    plain = cohort(options.work, options.snps, options.samples, False)
    with_fields = cohort(options.work, options.field_snps or options.snps // 5, options.samples, True)
    if options.make:
        return
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for path in (plain, with_fields):
        against_plink(path, options.work, options.repeats)
    against_cyvcf2(small, options.repeats)


if __name__ == "__main__":
    main()
