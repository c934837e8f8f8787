"""A whole run through the command, Python and Nextflow, on every core.

    python -m benchmarks.interfaces [--nextflow PROGRAM]

Nextflow's peak memory is that of its largest process.
"""

import csv
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, compare, parser_for

ROOT = Path(__file__).parents[1]
COHORTS = (Cohort(60_000, 60, contigs=4), Cohort(4_000_000, 100, contigs=8))
PYTHON = "import sys, armscan; armscan.run(*sys.argv[1:])"
TRACE = "trace {{ raw = true; overwrite = true; fields = 'duration,realtime'; file = '{}' }}"


def main() -> None:
    parser = parser_for(__doc__)
    installed = shutil.which("nextflow") or max(ROOT.glob(".tools/nextflow-*/nextflow"), default=None)
    parser.add_argument("--nextflow", default=installed, help="by default the one that make setup gives")
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    tools = {
        "armscan run": lambda vcf, out: [[*ARMSCAN, "run", vcf, "--outdir", out]],
        "armscan.run": lambda vcf, out: [[sys.executable, "-c", PYTHON, vcf, out]],
    }
    vcfs = [cohort.vcf(options.work, level=1) for cohort in COHORTS]
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        config, trace = Path(scratch, "trace.config"), Path(scratch, "trace.tsv")
        config.write_text(TRACE.format(trace))
        if options.nextflow:
            launch = [options.nextflow, "run", ROOT, "-c", config]
            tools["nextflow run"] = lambda vcf, out: [
                ["env", "-C", out.parent, *launch, "--input", vcf, "--outdir", out]
            ]
        for vcf in vcfs:
            compare(vcf, tools, options.work, options.repeats)
            if options.nextflow:
                with trace.open() as table:
                    rows = list(csv.DictReader(table, delimiter="\t"))
                extra = statistics.median(int(row["duration"]) - int(row["realtime"]) for row in rows) / 1000
                print(f"  Nextflow ran {len(rows)} tasks, each {extra:.2f} s longer than its command")


if __name__ == "__main__":
    main()
