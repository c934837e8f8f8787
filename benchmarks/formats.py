"""The other formats on one core: a .bed against the same cohort's vcf.gz, and a Beagle file against PCAngsd.

    python -m benchmarks.formats [--pcangsd-python PYTHON]

Needs bgzip and plink2 on PATH, and a Python that has PCAngsd. Each format is read at two sizes, to show
whether memory follows the number of SNPs. Last, inversions from likelihoods are timed against PCAngsd's
components.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmarks.cohorts import Cohort
from benchmarks.inversions import armscan as inversions
from benchmarks.timing import ARMSCAN, bgzipped, compare, one_core, parser_for, process_cost

PLINK_COHORTS = [Cohort(500_000, 200), Cohort(2_000_000, 200), Cohort(1_000_000, 2000)]
# The SNPs and samples of the Beagle files that are only read, and of the one that is analysed.
READ, ANALYSED = [(100_000, 200), (400_000, 200)], (1_000_000, 100)
DEPTH = 2
_READ_BEAGLE = "import sys; from pcangsd import reader_cy; reader_cy.readBeagle(sys.argv[1])"
_PCANGSD = "from pcangsd.main import main; main()"


def ingest(path: Path, out: Path) -> list[list]:
    return [[*ARMSCAN, "ingest", path, "--threads", "1", "--outdir", out]]


def bed_of(vcf: Path) -> Path:
    return vcf.with_suffix("").with_suffix(".bed")


def beagle_lines(snps: int, samples: int) -> Iterator[bytes]:
    """Likelihoods with six decimals, as ANGSD writes them, from reads of varying quality."""
    rng = np.random.default_rng(1)
    names = "".join(f"\tInd{sample}" * 3 for sample in range(samples))
    yield f"marker\tallele1\tallele2{names}\n".encode()
    variants, cells = 500, []
    for copies in np.repeat([0, 1, 2], variants):
        error = 10 ** (-rng.integers(20, 41, rng.poisson(DEPTH)) / 10)[:, None]
        alt = error + np.array([0, 0.5, 1]) * (1 - 2 * error)
        values = np.where(rng.random((len(alt), 1)) < alt[:, [copies]], alt, 1 - alt).prod(0)
        cells.append(b"\t%.6f\t%.6f\t%.6f" % tuple(values / values.sum()))
    table = np.array(cells, object).reshape(3, variants)
    for snp in range(snps):
        copies = rng.binomial(2, 0.05 + 0.45 * rng.random() ** 2, samples)
        yield b"1_%d\t0\t3%s\n" % (
            100 * snp + 1,
            b"".join(table[copies, rng.integers(variants, size=samples)]),
        )


def main(argv: list[str] | None = None) -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--pcangsd-python", default=sys.executable)
    options = parser.parse_args(argv)
    plink_tools = {
        "armscan, .bed": lambda vcf, out: ingest(bed_of(vcf), out),
        "armscan, vcf.gz": ingest,
    }
    beagle_tools = {
        "armscan ingest": ingest,
        "PCAngsd's reader": lambda path, _: [[options.pcangsd_python, "-c", _READ_BEAGLE, path]],
    }
    for cohort in PLINK_COHORTS:
        vcf = cohort.vcf(options.work)
        if not bed_of(vcf).exists():
            process_cost(["plink2", "--vcf", vcf, "--make-bed", "--out", bed_of(vcf).with_suffix("")])
        with one_core():
            compare(vcf, plink_tools, options.work, options.repeats)
    pcangsd = [options.pcangsd_python, "-c", _PCANGSD, "--threads", "1"]
    whole_tools = {
        "armscan, inversions": inversions,
        "PCAngsd": lambda path, out: [[*pcangsd, "--beagle", path, "--out", out]],
    }
    for snps, samples, tools in [*((*size, beagle_tools) for size in READ), (*ANALYSED, whole_tools)]:
        path = bgzipped(options.work / f"{snps}x{samples}.beagle.gz", beagle_lines, snps, samples)
        with one_core():
            compare(path, tools, options.work, options.repeats)


if __name__ == "__main__":
    main()
