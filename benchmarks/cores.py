"""Two cores against one, for a default run, simulation, the scan and inversions.

    python -m benchmarks.cores

Compare the wall times.
"""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.cohorts import Cohort
from benchmarks.inversions import simulated
from benchmarks.timing import ARMSCAN, compare, parser_for, process_cost

COHORT, GENOME = Cohort(4_000_000, 100, contigs=8), Cohort(12_000_000, 100, contigs=24)


def _threaded(command: list, threads: str, _: Path, out: Path) -> list[list]:
    return [[*ARMSCAN, *command, "--threads", threads, "--outdir", out]]


def main() -> None:
    options = parser_for(__doc__).parse_args()
    vcf = COHORT.vcf(options.work, level=1)
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        store, fit = Path(scratch, "store"), Path(scratch, "fit")
        process_cost([*ARMSCAN, "ingest", vcf, "--outdir", store])
        process_cost([*ARMSCAN, "fit", store, "--outdir", fit])
        cases = [
            ("default run", vcf, ["run", vcf]),
            ("simulate", vcf, ["simulate", fit]),
            ("scan", vcf, ["scan", store, "shipped", "--fit", fit]),
        ]
        for calls in (simulated(options.work, 10), vcf, GENOME.vcf(options.work, level=1)):
            cases.append(("inversions", calls, ["run", calls, "--only", "inversions"]))
        for name, calls, command in cases:
            tools = {f"{name}, --threads {n}": partial(_threaded, command, n) for n in "21"}
            compare(calls, tools, options.work, options.repeats)


if __name__ == "__main__":
    main()
