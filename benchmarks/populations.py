"""A default run on 50 populations against one, on one core.

    python -m benchmarks.populations

The one population is either all the samples of the 50, or the first of the 50 alone.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.cohorts import Cohort
from benchmarks.timing import ARMSCAN, bgzipped, compare, one_core, parser_for

POPULATIONS, SAMPLES_EACH = 50, 20
COHORTS = [Cohort(snps, POPULATIONS * SAMPLES_EACH) for snps in (20_000, 200_000)]


def table_lines(samples: int, each: int) -> Iterator[bytes]:
    return (b"s%d\tpopulation%d\n" % (sample, sample // each) for sample in range(samples))


def run(table: Path, vcf: Path, out: Path) -> list[list]:
    return [[*ARMSCAN, "run", vcf, "--samples", table, "--threads", "1", "--outdir", out]]


def main() -> None:
    options = parser_for(__doc__).parse_args()
    everyone = POPULATIONS * SAMPLES_EACH
    tables = {
        f"{POPULATIONS} populations": (everyone, SAMPLES_EACH),
        "all samples as one": (everyone, everyone),
        "the first alone": (SAMPLES_EACH, SAMPLES_EACH),
    }
    tools = {
        name: partial(run, bgzipped(options.work / "samples.{}.{}.gz".format(*sizes), table_lines, *sizes))
        for name, sizes in tables.items()
    }
    for vcf in [cohort.vcf(options.work) for cohort in COHORTS]:
        with one_core():
            compare(vcf, tools, options.work, options.repeats)


if __name__ == "__main__":
    main()
