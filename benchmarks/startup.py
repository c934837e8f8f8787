"""What a command costs before any real work: `--help`, and a first run, which compiles the kernels.

python -m benchmarks.startup
"""

from functools import partial
from pathlib import Path

from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, compare, one_core, parser_for


def small_run(options: list, first: bool, vcf: Path, out: Path) -> list[list]:
    cache = ["env", f"NUMBA_CACHE_DIR={out}.cache"] if first else []
    return [[*cache, *ARMSCAN, "run", vcf, *options, "--threads", "1", "--outdir", out]]


def main(argv: list[str] | None = None) -> None:
    options = parser_for(__doc__).parse_args(argv)
    tools = {"armscan --help": lambda vcf, out: [[*ARMSCAN, "--help"]]}
    runs = {"inversions": ["--only", "inversions"], "sweeps too": []}
    for name, run in runs.items():
        tools |= {name: partial(small_run, run, False), f"{name}, first run": partial(small_run, run, True)}
    with one_core():
        compare(Cohort(10_000, 50).vcf(options.work), tools, options.work, options.repeats)


if __name__ == "__main__":
    main()
