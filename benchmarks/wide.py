"""Each stage on awkward inputs, at two sizes a factor of ten apart, on one core.

    python -m benchmarks.wide [--cases NAME...] [--model FILE.onnx] [--genome-snps 30000000]

Prints CPU seconds and peak memory, and marks a stage that grows faster than its input. The sweep stages
run if a model is given, and take most of the time. Needs bgzip, and bcftools for the case `bcf`.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cohorts import SPACING, Cohort
from benchmarks.timing import ARMSCAN, bgzipped, one_core, parser_for, process_cost

from armscan.tables import read_json

# Ten, and room for the noise of a single run.
LINEAR = 12


@dataclass(frozen=True)
class Case:
    cohort: Cohort
    populations: int = 0
    mask_rows: int = 0
    annotation_rows: int = 0
    bcf: bool = False


def cases(scale: int, genome_snps: int) -> dict[str, Case]:
    """`scale` is 1 or 10."""
    snps = 30_000 * scale
    return {
        "few-samples": Case(Cohort(snps, 20)),
        "many-samples": Case(Cohort(10_000, 2000 * scale)),
        "bcf": Case(Cohort(snps, 100), bcf=True),
        "tetraploid": Case(Cohort(snps, 100, ploidy=4)),
        "missing": Case(Cohort(snps, 100, missing=0.4)),
        "scaffolds": Case(Cohort(250_000 * scale, 20, contigs=10_000 * scale)),
        "populations": Case(Cohort(20_000, 50 * scale), populations=5 * scale),
        "mask": Case(Cohort(snps, 20), mask_rows=100_000 * scale),
        "genes": Case(Cohort(snps, 20), annotation_rows=300_000 * scale),
        "genome": Case(Cohort(genome_snps * scale // 10, 20, contigs=20)),
    }


def table_lines(case: Case) -> Iterator[bytes]:
    return (b"s%d\tp%d\n" % (k, k % case.populations) for k in range(case.cohort.samples))


def mask_lines(case: Case) -> Iterator[bytes]:
    step = case.cohort.snps * SPACING // case.mask_rows
    return (b"1\t%d\t%d\n" % (k * step, k * step + step // 10) for k in range(case.mask_rows))


def annotation_lines(case: Case) -> Iterator[bytes]:
    """One row in fifty is a gene, as in a human annotation."""
    step = case.cohort.snps * SPACING // case.annotation_rows
    for k in range(case.annotation_rows):
        place = b"%s\t%d\t%d" % (b"exon" if k % 50 else b"gene", k * step + 1, (k + 40) * step)
        yield b"1\t.\t%s\t.\t+\t.\tID=f%d;Name=G%d;biotype=protein_coding;version=1\n" % (place, k, k)


def measure(case: Case, work: Path, model: Path | None) -> dict[str, tuple[float, float]]:
    """CPU seconds and peak megabytes of each stage."""
    calls = case.cohort.vcf(work, level=1)
    if case.bcf:
        vcf, calls = calls, calls.with_suffix(".bcf")
        subprocess.run(["bcftools", "view", "-Ob1", "-o", calls, vcf], check=True)
    costs: dict[str, tuple[float, float]] = {}

    def side_file(option: str, rows: int, lines: object) -> list:
        return [f"--{option}", bgzipped(work / f"{option}.{rows}.gz", lines, case, level=1)] if rows else []

    with tempfile.TemporaryDirectory(dir=work) as scratch:

        def stage(name: str, outdir: str, *arguments: object) -> None:
            threads = [] if name == "report" else ["--threads", "1"]
            cpu, _, memory = process_cost(
                [*ARMSCAN, name, *arguments, "--outdir", outdir, *threads], Path(scratch)
            )
            before = costs.get(name, (0, 0))
            costs[name] = before[0] + cpu, max(before[1], memory)

        samples = side_file("samples", case.populations, table_lines)
        stage("ingest", "store", calls, *samples, *side_file("mask", case.mask_rows, mask_lines))
        stage("inversions", "inversions", "store")
        results = ["--inversions", "inversions", *side_file("genes", case.annotation_rows, annotation_lines)]
        if model:
            stage("fit", "fit", "store", "--inversions", "inversions")
            results += ["--fit", "fit"]
            for name in (row["id"] for row in read_json(Path(scratch, "fit", "plan.json"))["populations"]):
                stage("calibrate", f"{name}.null", model, "fit", "--population", name)
                stage("scan", name, "store", f"{name}.null/model.onnx", "--fit", "fit", "--population", name)
                results += ["--scan", name]
        stage("report", "results", "store", *results)
    return costs


def main(argv: list[str] | None = None) -> None:
    parser = parser_for(__doc__, repeats=False)
    parser.add_argument("--cases", nargs="+", choices=list(cases(1, 0)), default=list(cases(1, 0)))
    parser.add_argument("--model", type=Path, help="an exported model, for the sweep stages")
    parser.add_argument(
        "--genome-snps", type=int, default=3_000_000, help="the larger size of the case `genome`"
    )
    options = parser.parse_args(argv)
    work, model = options.work.resolve() / "wide", options.model and options.model.resolve()
    print(f"{'':26}{'CPU s':>8}{'at 10x':>8}{'growth':>8}{'peak MB':>9}{'at 10x':>8}")
    with one_core():
        # Compiling the kernels is not part of any case.
        measure(Case(Cohort(2000, 20), bcf="bcf" in options.cases), work, None)
        for name in options.cases:
            small, large = (
                measure(cases(scale, options.genome_snps)[name], work, model) for scale in (1, 10)
            )
            for stage in filter(small.__contains__, large):
                (cpu, memory), (large_cpu, large_memory) = small[stage], large[stage]
                row = f"{cpu:8.2f}{large_cpu:8.2f}{large_cpu / cpu:8.1f}{memory:9.0f}{large_memory:8.0f}"
                print(
                    f"{name:14}{stage:12}{row}{'  FASTER THAN ITS INPUT' * (large_cpu > LINEAR * cpu)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
