"""Inversions from vcf.gz to the report, against plink2, pcadapt and Asaph, on one core.

    python -m benchmarks.inversions [--vcf FILE] [--rscript PATH] [--asaph DIR] [--repeats 3] [--work DIR]

Needs bgzip and plink2 on PATH. pcadapt runs if Rscript can load it, and Asaph if the folder of its
commands is given. Two arms of 198 samples are simulated once into --work, one with ten times the SNPs.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.ingest import process_cost
from validation.arms import InvertedArm

# About 285,000 SNPs.
MUTATION = 4.6e-8
PCADAPT = 'library(pcadapt); x <- pcadapt(read.pcadapt(commandArgs(TRUE)[1], type = "bed"), K = 2)'


def write_arm(path: Path, scale: int) -> None:
    arm = InvertedArm(
        "In(2L)t", "2L", 23_000_000, 2_200_000, 13_200_000, 198, 0.12, mutation=MUTATION * scale
    )
    partial = path.with_suffix(".partial")
    with partial.open("wb") as out, subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=out) as bgzip:
        bgzip.stdin.writelines(arm.vcf())
    partial.rename(path)


def simulated(work: Path, scale: int) -> Path:
    path = work / f"inversion.x{scale}.vcf.gz"
    if not path.exists():
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_arm, path, scale).result()
    return path


def armscan(vcf: Path, out: Path, threads: int = 1) -> list[list]:
    run = [sys.executable, "-m", "armscan", "run", vcf, "--only", "inversions"]
    return [[*run, "--threads", str(threads), "--outdir", out]]


def plink2(vcf: Path, out: Path, *task: str) -> list:
    return ["plink2", "--vcf", vcf, "--allow-extra-chr", "--threads", "1", *task, "--out", out]


def asaph(folder: Path, vcf: Path, out: Path) -> list[list]:
    localize, table = folder / "asaph_detect_and_localize", ["--pca-associations-tsv", out / "snps.tsv"]
    coordinates = ["--pca-coordinates-tsv", out / "pca_coordinates.tsv"]
    return [
        [folder / "asaph_pca", "--workdir", out, "--vcf-gz", vcf, "--min-inversion-fraction", "0.1"],
        [localize, "association-tests", "--vcf-gz", vcf, *coordinates, *table, "--components", "1"],
        [localize, "detect-boundaries", *table, "--component", "1"],
    ]


def compare(vcf: Path, tools: dict, work: Path, repeats: int) -> dict[str, np.ndarray]:
    """Run the tools in turn. Each is a function of (vcf, out) that gives its commands."""
    costs: dict[str, list] = {name: [] for name in tools}
    for _ in range(repeats):
        for name, commands in tools.items():
            with tempfile.TemporaryDirectory(dir=work) as scratch:
                steps = np.array([process_cost(command) for command in commands(vcf, Path(scratch, "out"))])
            costs[name].append([*steps[:, :2].sum(0), steps[:, 2].max()])
    medians = {name: np.median(runs, axis=0) for name, runs in costs.items()}
    ours = next(iter(medians.values()))
    print(f"{vcf.name:28}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}{'CPU ratio':>11}{'wall ratio':>12}")
    for name, (cpu, wall, memory) in medians.items():
        print(
            f"  {name:26}{cpu:8.2f}{wall:8.2f}{memory:9.0f}{cpu / ours[0]:11.2f}{wall / ours[1]:12.2f}",
            flush=True,
        )
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--vcf", type=Path, help="use this file in place of the smaller arm")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has pcadapt")
    parser.add_argument("--asaph", type=Path, help="the folder of Asaph 2.0's commands")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "armscan-bench"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    small, large = options.vcf or simulated(options.work, 1), simulated(options.work, 10)

    peers = {}
    loads = [options.rscript, "-e", "library(pcadapt)"]
    if options.rscript and not subprocess.run(loads, capture_output=True, check=False).returncode:
        peers["plink2 and pcadapt"] = lambda vcf, out: [
            plink2(vcf, out, "--make-bed"),
            [options.rscript, "-e", PCADAPT, f"{out}.bed"],
        ]
    else:
        print("pcadapt is left out: give --rscript.")
    if options.asaph:
        peers["Asaph"] = lambda vcf, out: asaph(options.asaph, vcf, out)
    else:
        print("Asaph is left out: give --asaph.")
    pca = {"plink2 --pca 10": lambda vcf, out: [plink2(vcf, out, "--pca", "10")]}

    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        process_cost(*armscan(small, Path(scratch, "compiled")))
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cores) > 1:
        threads = {"armscan, two cores": lambda vcf, out: armscan(vcf, out, 2), "armscan, one core": armscan}
        compare(large, threads, options.work, options.repeats)
        os.sched_setaffinity(0, cores[-1:])
    compare(small, {"armscan": armscan} | peers | pca, options.work, options.repeats)
    compare(large, {"armscan": armscan} | pca, options.work, options.repeats)


if __name__ == "__main__":
    main()
