"""Reading genotypes on one core: `armscan ingest` against plink2, and the decoder against cyvcf2.

    python -m benchmarks.ingest [--snps 2000000] [--samples 200]

Needs bgzip and plink2 on PATH.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, compare, cpu_seconds, one_core, parser_for

TOOLS = {
    "armscan ingest": lambda vcf, out: [[*ARMSCAN, "ingest", vcf, "--threads", "1", "--outdir", out]],
    "plink2 --make-bed": lambda vcf, out: [
        ["plink2", "--vcf", vcf, "--make-bed", "--threads", "1", "--out", out]
    ],
}


def against_cyvcf2(path: Path, repeats: int) -> None:
    import cyvcf2

    from armscan.core.options import RunOptions
    from armscan.formats.registry import open_genotypes

    def decoder() -> int:
        (file,) = open_genotypes(path)
        blocks = file.read(np.arange(len(file.samples)), range(file.size), RunOptions(threads=1))
        return sum(block.records for block, _ in blocks)

    def record_loop() -> int:
        return sum(record.genotype.array() is not None for record in cyvcf2.VCF(str(path)))

    assert decoder() == record_loop()
    ours, theirs = cpu_seconds([decoder, record_loop], repeats)
    print(
        f"{path.name}: decoder {ours:.2f} CPU s, cyvcf2 {theirs:.2f}, ratio {theirs / ours:.1f}",
        flush=True,
    )


def main(argv: list[str] | None = None) -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--snps", type=int, default=2_000_000)
    parser.add_argument("--samples", type=int, default=200)
    options = parser.parse_args(argv)
    small = Cohort(options.snps // 8, options.samples).vcf(options.work)
    with one_core():
        # This also compiles the kernels. It has its own process, so that this one stays small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(against_cyvcf2, small, options.repeats).result()
        for kind in ({}, {"phased": True}, {"with_fields": True}):
            vcf = Cohort(options.snps, options.samples, **kind).vcf(options.work)
            compare(vcf, TOOLS, options.work, options.repeats)


if __name__ == "__main__":
    main()
