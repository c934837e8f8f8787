"""What a command costs before any real work: `--help`, and a first run, which compiles the kernels.

python -m benchmarks.startup
"""

from pathlib import Path

from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, compare, one_core, parser_for


def small_run(vcf: Path, out: Path) -> list:
    return [*ARMSCAN, "run", vcf, "--only", "inversions", "--threads", "1", "--outdir", out]


def main(argv: list[str] | None = None) -> None:
    options = parser_for(__doc__).parse_args(argv)
    tools = {
        "armscan --help": lambda vcf, out: [[*ARMSCAN, "--help"]],
        "inversions and report": lambda vcf, out: [small_run(vcf, out)],
        "the same, first run": lambda vcf, out: [
            ["env", f"NUMBA_CACHE_DIR={out}.cache", *small_run(vcf, out)]
        ],
    }
    with one_core():
        compare(Cohort(2000, 50).vcf(options.work), tools, options.work, options.repeats)


if __name__ == "__main__":
    main()
