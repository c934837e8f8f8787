"""The statistics of windows, and the network's haplotype inputs, against scikit-allel on one core.

    python -m benchmarks.diversity

The statistics are timed from the same vcf.gz, in two populations: once as whole processes, and once inside
a process that has loaded its libraries. The haplotype inputs and nSL start from genotypes that are read.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.cohorts import SPACING, Cohort
from benchmarks.timing import compare, cpu_seconds, one_core, parser_for
from threadpoolctl import threadpool_limits

COHORTS = Cohort(200_000, 200, phased=True), Cohort(2_000_000, 200, phased=True)
# The length that armscan chooses for these cohorts.
WINDOW = 200 * SPACING
_CALL = "import sys; from benchmarks import diversity; diversity.{}(*sys.argv[1:])"


def by_armscan(vcf: Path, out: Path) -> None:
    import armscan

    statistics_of(armscan.ingest(vcf, out, threads=1))


def statistics_of(store) -> None:
    from armscan.diversity.windows import window_statistics

    halves = dict(zip("ab", np.array_split(np.arange(len(store.samples)), 2), strict=True))
    assert window_statistics(store, halves, False, 1).length == WINDOW


def by_scikit_allel(vcf: Path, _: Path) -> None:
    import allel

    position, genotypes = read_by_scikit_allel(vcf)
    halves = [genotypes.take(half, axis=1) for half in np.array_split(np.arange(genotypes.n_samples), 2)]
    counts = [half.count_alleles(1) for half in halves]
    allel.windowed_hudson_fst(position, *counts, size=WINDOW)
    for half, own in zip(halves, counts, strict=True):
        allel.windowed_diversity(position, own, size=WINDOW)
        allel.windowed_tajima_d(position, own, size=WINDOW)
        allel.windowed_statistic(position, half.to_haplotypes(), lambda h: allel.garud_h(h)[1], size=WINDOW)


def read_by_scikit_allel(vcf: Path) -> tuple:
    import allel

    read = allel.read_vcf(str(vcf), ["POS", "GT"])
    return read["variants/POS"], allel.GenotypeArray(read["calldata/GT"])


def inside_one_process(vcf: Path, scratch: Path, repeats: int) -> None:
    import allel

    import armscan
    from armscan.sweeps.fit.plan import read_population
    from armscan.sweeps.scan.scoring import segment_snps

    store = armscan.ingest(vcf, scratch / "store", threads=1)
    fitted = read_population(armscan.fit(store, scratch / "fit", threads=1), "p1").groups[0]
    haplotypes = read_by_scikit_allel(vcf)[1].to_haplotypes()
    pairs = {
        "Statistics from the VCF": (
            partial(by_armscan, vcf, scratch / "again"),
            partial(by_scikit_allel, vcf, scratch),
        ),
        "Haplotype inputs; nSL": (
            lambda: [segment_snps(store, fitted, part, sharing=True) for part in fitted.group.segments],
            partial(allel.nsl, haplotypes, use_threads=False),
        ),
        "Statistics; a default run": (
            partial(statistics_of, store),
            partial(armscan.run, vcf, scratch / "results", threads=1),
        ),
    }
    for name, jobs in pairs.items():
        ours, other = cpu_seconds(jobs, repeats)
        print(f"  {name:26}{ours:8.2f}{other:8.2f} CPU s, ratio {other / ours:.1f}", flush=True)


def main() -> None:
    options = parser_for(__doc__).parse_args()
    vcfs = [cohort.vcf(options.work) for cohort in COHORTS]
    tools = {
        name: lambda vcf, out, job=job: [[sys.executable, "-c", _CALL.format(job.__name__), vcf, out]]
        for name, job in (("armscan", by_armscan), ("scikit-allel", by_scikit_allel))
    }
    with one_core(), threadpool_limits(1), tempfile.TemporaryDirectory(dir=options.work) as scratch:
        for vcf in vcfs:
            compare(vcf, tools, options.work, options.repeats)
        print(f"{vcfs[0].name}, inside one process")
        inside_one_process(vcfs[0], Path(scratch), options.repeats)


if __name__ == "__main__":
    main()
