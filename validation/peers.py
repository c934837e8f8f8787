"""Sweeps found by armscan and by other statistics, at one false-positive rate.

    python -m validation.peers PREFIX.vcf.gz... [--raisd PROGRAM]

Each genome is a row of equal blocks, and PREFIX.truth.json lists those with a sweep: "sweeps" holds each
one's "chrom", "start" and "end". A sweep is found if its block's highest value is above that of all the
neutral blocks but one. Each of scikit-allel's statistics is given the window that suits it best in that
genome.
"""

import argparse
import gzip
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import allel
import numpy as np

import armscan
from armscan.core.tables import read_json

WINDOWS = (50, 100, 200, 400, 800)
# A value at each of some places: its contig, positions and values.
Track = tuple[str, np.ndarray, np.ndarray]


def found(tracks: list[Track], sweeps: list[dict]) -> int:
    length, highest = sweeps[0]["end"] - sweeps[0]["start"] + 1, defaultdict(lambda: -np.inf)
    for chrom, position, values in tracks:
        blocks = (np.asarray(position, int) - 1) // length
        for block in np.unique(blocks):
            highest[chrom, block] = np.nan_to_num(values[blocks == block], nan=-np.inf).max()
    swept = [highest.pop((sweep["chrom"], sweep["start"] // length), -np.inf) for sweep in sweeps]
    return int((np.array(swept) > sorted(highest.values())[-2]).sum())


def _by_contig(rows: list[tuple]) -> list[Track]:
    chroms, position, values = map(np.array, zip(*rows, strict=True))
    return [(c, position[chroms == c].astype(float), values[chroms == c].astype(float)) for c in set(chroms)]


def ours(vcf: Path, work: Path) -> list[Track]:
    results = armscan.run(vcf, work / "results", only="sweeps", threads=1)
    with gzip.open(results / "tracks/all.sweep_score.bedgraph.gz", "rt") as lines:
        return _by_contig([(c, end, score) for c, _, end, score in map(str.split, list(lines)[1:])])


def raisd(program: Path, vcf: Path, work: Path, window: int) -> list[Track]:
    command = [program.resolve(), "-n", window, "-w", window, "-I", vcf.resolve(), "-R", "-s"]
    subprocess.run(list(map(str, command)), cwd=work, check=True, capture_output=True)
    tracks = []
    for report in work.glob(f"RAiSD_Report.{window}.*"):
        position, mu = np.loadtxt(report, usecols=(0, -1), comments="//", unpack=True)
        tracks.append((report.name.rpartition(".")[2], position, mu))
    return tracks


def haplotype_statistics(vcf: Path) -> Iterator[tuple[str, int, Track]]:
    """(name, window, track). Without phase there is only H12, of whole genotypes."""
    with gzip.open(vcf, "rt") as lines:
        phased = "|" in next(line for line in lines if not line.startswith("#"))
    calls = allel.read_vcf(str(vcf), ["CHROM", "POS", "GT"])
    for chrom in dict.fromkeys(calls["variants/CHROM"]):
        here = calls["variants/CHROM"] == chrom
        position, genotypes = calls["variants/POS"][here], allel.GenotypeArray(calls["calldata/GT"][here])
        haplotypes = genotypes.to_haplotypes() if phased else allel.HaplotypeArray(genotypes.to_n_alt())
        for window in WINDOWS:
            h12 = allel.moving_garud_h(haplotypes, window, step=window // 2)[1]
            yield (
                "H12",
                window,
                (chrom, allel.moving_statistic(position, np.median, window, step=window // 2), h12),
            )
        if not phased:
            continue
        alt = haplotypes.count_alleles(1)[:, 1]
        common = abs(alt / haplotypes.shape[1] - 0.5) <= 0.45
        haplotypes, position, alt = haplotypes[common], position[common], alt[common]
        scores = {"iHS": allel.ihs(haplotypes, position, include_edges=True, use_threads=False)}
        scores["nSL"] = allel.nsl(haplotypes, use_threads=False)
        for name, score in scores.items():
            extreme = abs(allel.standardize_by_allele_count(score, alt, n_bins=20, diagnostics=False)[0])
            for window in WINDOWS:
                means = (
                    allel.moving_statistic(v, np.nanmean, window, step=window // 2)
                    for v in (position, extreme)
                )
                yield name, window, (chrom, *means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vcfs", nargs="+", type=Path)
    parser.add_argument("--raisd", type=Path, help="a RAiSD program that reads gzip")
    options = parser.parse_args()
    names = ["armscan", "RAiSD", "H12", "iHS", "nSL"]
    print("| Genome | Sweeps |", " | ".join(names), "|\n" + "|---" * (len(names) + 2) + "|")
    for vcf in options.vcfs:
        prefix = vcf.name.removesuffix(".vcf.gz")
        sweeps, tracks = read_json(vcf.with_name(f"{prefix}.truth.json"))["sweeps"], defaultdict(list)
        with tempfile.TemporaryDirectory() as work:
            tracks["armscan", 0] = ours(vcf, Path(work))
            for window in (50, 200) if options.raisd else ():
                tracks["RAiSD", window] = raisd(options.raisd, vcf, Path(work), window)
        for name, window, track in haplotype_statistics(vcf):
            tracks[name, window].append(track)
        best = [
            max((found(t, sweeps) for (n, _), t in tracks.items() if n == name), default="") for name in names
        ]
        print(f"| {prefix} | {len(sweeps)} |", " | ".join(map(str, best)), "|", flush=True)


if __name__ == "__main__":
    main()
