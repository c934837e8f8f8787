"""Each stage on awkward inputs, at two sizes a factor of ten apart, on one core.

    python -m benchmarks.wide [--cases NAME...]

Prints medians of CPU seconds and peak memory, and marks a stage that grows faster than its input.
Needs bgzip, and bcftools for the case `bcf`.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from benchmarks.cohorts import SPACING, Cohort
from benchmarks.timing import ARMSCAN, bgzipped, one_core, parser_for, process_cost

from armscan.core.tables import read_json

SCALE = 10
POPULATION_SAMPLES = 10


@dataclass(frozen=True)
class Case:
    cohort: Cohort
    populations: int = 0
    mask_rows: int = 0
    annotation_rows: int = 0
    bcf: bool = False


def cases(scale: int) -> dict[str, Case | int]:
    """`scale` is 1 or SCALE. A number is of simulations, for the stages that take no cohort."""
    snps = 30_000 * scale
    return {
        "few-samples": Case(Cohort(snps, 20)),
        "many-samples": Case(Cohort(10_000, 2000 * scale)),
        "bcf": Case(Cohort(snps, 100), bcf=True),
        "tetraploid": Case(Cohort(snps, 100, ploidy=4)),
        "missing": Case(Cohort(snps, 100, missing=0.4)),
        "scaffolds": Case(Cohort(3_000_000 * scale, 20, contigs=10_000 * scale)),
        "populations": Case(Cohort(20_000, 500), populations=5 * scale),
        "mask": Case(Cohort(snps, 20), mask_rows=100_000 * scale),
        "genes": Case(Cohort(snps, 20), annotation_rows=300_000 * scale),
        "genome": Case(Cohort(3_000_000 * scale, 20, contigs=20)),
        "simulations": 2000 * scale,
    }


def table_lines(case: Case) -> Iterator[bytes]:
    return (
        b"s%d\tp%d\n" % (k, k // POPULATION_SAMPLES) for k in range(case.populations * POPULATION_SAMPLES)
    )


def mask_lines(case: Case) -> Iterator[bytes]:
    step = case.cohort.snps * SPACING // case.mask_rows
    return (b"1\t%d\t%d\n" % (k * step, k * step + step // 10) for k in range(case.mask_rows))


def annotation_lines(case: Case) -> Iterator[bytes]:
    """One row in fifty is a gene, as in a human annotation."""
    step = case.cohort.snps * SPACING // case.annotation_rows
    for k in range(case.annotation_rows):
        place = b"%s\t%d\t%d" % (b"exon" if k % 50 else b"gene", k * step + 1, (k + 40) * step)
        yield b"1\t.\t%s\t.\t+\t.\tID=f%d;Name=G%d;biotype=protein_coding;version=1\n" % (place, k, k)


def cohort_stages(case: Case, work: Path, scratch: Path) -> Iterator[list]:
    """Each command's name, output folder and arguments. The next is asked for once it has run."""
    calls = case.cohort.vcf(work, level=1)
    if case.bcf:
        vcf, calls = calls, calls.with_suffix(".bcf")
        subprocess.run(["bcftools", "view", "-Ob1", "-o", calls, vcf], check=True)

    def side_file(option: str, rows: int, lines: object) -> list:
        name = f"{option}.{rows}.{case.cohort.samples}.gz"
        return [f"--{option}", bgzipped(work / name, lines, case, level=1)] if rows else []

    samples, mask = (
        side_file("samples", case.populations, table_lines),
        side_file("mask", case.mask_rows, mask_lines),
    )
    yield ["ingest", "store", calls, *samples, *mask]
    yield ["inversions", "inversions", "store"]
    yield ["fit", "fit", "store", "--inversions", "inversions"]
    results = ["--inversions", "inversions", "--fit", "fit"]
    for name in (row["id"] for row in read_json(scratch / "fit" / "plan.json")["populations"]):
        yield ["calibrate", f"{name}.null", "shipped", "fit", "--population", name]
        yield ["scan", name, "store", f"{name}.null/model.onnx", "--fit", "fit", "--population", name]
        results += ["--scan", name]
    yield [
        "report",
        "results",
        "store",
        *results,
        *side_file("genes", case.annotation_rows, annotation_lines),
    ]


def training_stages(simulations: int) -> Iterator[list]:
    yield ["simulate", "simulations", "--scenario", "D2", "--simulations", str(simulations)]
    yield ["train", "trained", "simulations", "--network", "fast-nn", "--epochs", "10"]
    yield ["export", "exported", "trained"]
    yield ["evaluate", "evaluation", "exported/model.onnx", "simulations"]


def measure(case: Case | int, work: Path) -> dict[str, tuple[float, float]]:
    """CPU seconds and peak megabytes of each stage."""
    costs: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory(dir=work) as name:
        scratch = Path(name)
        stages = training_stages(case) if isinstance(case, int) else cohort_stages(case, work, scratch)
        for stage, outdir, *arguments in stages:
            cpu, _, memory = process_cost([*ARMSCAN, stage, *arguments, "--outdir", outdir], scratch)
            before = costs.get(stage, (0, 0))
            costs[stage] = before[0] + cpu, max(before[1], memory)
    return costs


def main(argv: list[str] | None = None) -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(cases(1)), default=list(cases(1)))
    options = parser.parse_args(argv)
    work = options.work / "wide"
    work.mkdir(exist_ok=True)
    print(f"{'':26}{'CPU s':>8}{'at 10x':>8}{'growth':>8}{'peak MB':>9}{'at 10x':>8}")
    with one_core():
        # Compiling the kernels is not part of any case.
        measure(Case(Cohort(10_000, 20), bcf="bcf" in options.cases), work)
        for name in options.cases:
            runs = [
                [measure(cases(scale)[name], work) for scale in (1, SCALE)] for _ in range(options.repeats)
            ]
            for stage in filter(runs[0][0].__contains__, runs[0][1]):
                costs = [[size[stage] for size in run] for run in runs]
                (cpu, memory), (large_cpu, large_memory) = np.median(costs, axis=0)
                row = f"{cpu:8.2f}{large_cpu:8.2f}{large_cpu / cpu:8.1f}{memory:9.0f}{large_memory:8.0f}"
                print(
                    f"{name:14}{stage:12}{row}{'  FASTER THAN ITS INPUT' * bool(large_cpu > SCALE * cpu)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
