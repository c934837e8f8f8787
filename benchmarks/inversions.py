"""Inversions from vcf.gz to the report, against plink2, pcadapt and Asaph, on one core.

    python -m benchmarks.inversions [--vcf FILE] [--rscript PATH] [--asaph DIR] [--repeats 3] [--work DIR]

Needs bgzip and plink2 on PATH. pcadapt runs if Rscript can load it, and Asaph if the folder of its
commands is given. Two arms of 198 samples are simulated once into --work, one with ten times the SNPs.
"""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import ARMSCAN, bgzipped, compare, one_core, parser_for, process_cost
from validation.arms import InvertedArm

# About 285,000 SNPs.
MUTATION = 4.6e-8
PCADAPT = 'library(pcadapt); x <- pcadapt(read.pcadapt(commandArgs(TRUE)[1], type = "bed"), K = 2)'


def simulated(work: Path, scale: int) -> Path:
    arm = InvertedArm(
        "In(2L)t", "2L", 23_000_000, 2_200_000, 13_200_000, 198, 0.12, mutation=MUTATION * scale
    )
    return bgzipped(work / f"inversion.x{scale}.vcf.gz", arm.vcf)


def armscan(vcf: Path, out: Path) -> list[list]:
    return [[*ARMSCAN, "run", vcf, "--only", "inversions", "--threads", "1", "--outdir", out]]


def plink2(task: list[str], vcf: Path, out: Path) -> list[list]:
    return [["plink2", "--vcf", vcf, "--allow-extra-chr", "--threads", "1", *task, "--out", out]]


def pcadapt(rscript: str, vcf: Path, out: Path) -> list[list]:
    return [*plink2(["--make-bed"], vcf, out), [rscript, "-e", PCADAPT, f"{out}.bed"]]


def asaph(folder: Path, vcf: Path, out: Path) -> list[list]:
    localize, table = folder / "asaph_detect_and_localize", ["--pca-associations-tsv", out / "snps.tsv"]
    coordinates = ["--pca-coordinates-tsv", out / "pca_coordinates.tsv"]
    return [
        [folder / "asaph_pca", "--workdir", out, "--vcf-gz", vcf, "--min-inversion-fraction", "0.1"],
        [localize, "association-tests", "--vcf-gz", vcf, *coordinates, *table, "--components", "1"],
        [localize, "detect-boundaries", *table, "--component", "1"],
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--vcf", type=Path, help="use this file in place of the smaller arm")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has pcadapt")
    parser.add_argument("--asaph", type=Path, help="the folder of Asaph 2.0's commands")
    options = parser.parse_args()
    small, large = options.vcf or simulated(options.work, 1), simulated(options.work, 10)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

    peers = {}
    loads = [options.rscript, "-e", "library(pcadapt)"]
    if options.rscript and not subprocess.run(loads, capture_output=True, check=False).returncode:
        peers["plink2 and pcadapt"] = partial(pcadapt, options.rscript)
    else:
        print("pcadapt is left out: give --rscript.")
    if options.asaph:
        peers["Asaph"] = partial(asaph, options.asaph)
    else:
        print("Asaph is left out: give --asaph.")
    pca = {"plink2 --pca 10": partial(plink2, ["--pca", "10"])}

    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        process_cost(*armscan(small, Path(scratch, "compiled")))
    with one_core():
        compare(small, {"armscan": armscan} | peers | pca, options.work, options.repeats)
        compare(large, {"armscan": armscan} | pca, options.work, options.repeats)


if __name__ == "__main__":
    main()
