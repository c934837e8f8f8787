"""Inversions in real cohorts: beside peers, with half of the data, and with one more planted.

    python -m validation.real_inversions FOLDER [peers] [halves] [planted] [--rscript PROGRAM]

FOLDER holds NAME.vcf.gz for each table NAME of its answers.toml. A table's `inversions` each have a `chrom`,
`start`, `end` and `expect`, which is "called" for those that the SNPs should show. `dice` is the overlap that
finds one (0.7), and `tolerated` is how many other calls in the cohort are no fault (0). Local PCA runs if
Rscript can load lostruct.
"""

import argparse
import gzip
import subprocess
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import armscan
from armscan.core.spacing import evenly
from armscan.core.tables import read_table
from armscan.store.calls import alleles_called, alt_copies
from armscan.store.reading import Store

DRAWS = 3
MOST_SNPS = 40_000
# Each window's first five coordinates, from its two leading components. A missing call takes its SNP's mean,
# because lostruct drops a window in which any two samples share no call.
LOSTRUCT = """
library(lostruct); a <- commandArgs(TRUE); n <- as.integer(a[2])
g <- matrix(readBin(a[1], "integer", file.size(a[1]), size = 1), ncol = n, byrow = TRUE); g[g < 0] <- NA
g[is.na(g)] <- rowMeans(g, na.rm = TRUE)[row(g)[is.na(g)]]
d <- pc_dist(eigen_windows(g, k = 2, win = as.integer(a[3])), npc = 2)
ok <- rowMeans(is.finite(d)) > 0.5; d[!is.finite(d)] <- 0
m <- matrix(0, nrow(d), 5); m[ok, ] <- cmdscale(d[ok, ok], k = 5)
write.table(m, row.names = FALSE, col.names = FALSE)
"""


@dataclass(frozen=True)
class Call:
    chrom: str
    start: int
    end: int
    event: str = ""

    def dice(self, other: Call) -> float:
        shared = max(0, min(self.end, other.end) - max(self.start, other.start)) * (self.chrom == other.chrom)
        return 2 * shared / max(1, self.end - self.start + other.end - other.start)


def calls_in(store: Store, **options: object) -> list[Call]:
    with tempfile.TemporaryDirectory() as folder:
        armscan.call_inversions(store, folder, **options)
        rows = read_table(Path(folder, "inversions.tsv"))
    return [
        Call(r["chrom"], int(r["start"]), int(r["end"]), r["event"])
        for r in rows
        if r["verdict"] == "inversion"
    ]


def thinned(store: Store) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Contigs, positions, and diploid copies of ALT with -1 for a missing call."""
    index = evenly(store.snps, MOST_SNPS)
    calls, arms = store.calls_at(index), np.searchsorted(store.first_site, index, "right") - 1
    copies = np.where(calls, 2 * alt_copies(calls) // np.maximum(alleles_called(calls), 1), np.int8(-1))
    return (
        np.array([arm.chrom for arm in store.arms])[arms],
        store.sites_at(index).position,
        copies.astype(np.int8),
    )


def local_pca(store: Store, rscript: str, work: Path) -> Iterator[tuple[str, list[Call]]]:
    """Runs of two windows or more that lie far out on one coordinate, for several settings of far."""
    chrom, position, copies = thinned(store)
    copies.tofile(work / "copies")
    window = max(len(copies) // 400, 6)
    command = [rscript, "-e", LOSTRUCT, work / "copies", str(copies.shape[1]), str(window)]
    scores = np.loadtxt(subprocess.run(command, capture_output=True, check=True).stdout.splitlines())
    scores = (scores - np.median(scores, axis=0)) / scores.std(0)
    for deviations in (1.5, 2, 3, 4):
        found: list[Call] = []
        for outlying in np.c_[scores > deviations, scores < -deviations].T:
            windows = np.flatnonzero(outlying)
            apart = (np.diff(windows) > 5) | (chrom[windows[1:] * window] != chrom[windows[:-1] * window])
            for run in (run for run in np.split(windows, np.flatnonzero(apart) + 1) if len(run) > 1):
                first, last = run[0] * window, (run[-1] + 1) * window - 1
                own = position[first : last + 1][chrom[first : last + 1] == chrom[first]]
                call = Call(str(chrom[first]), int(own[0]), int(own[-1]), str(len(found)))
                found += [call] * all(call.dice(other) < 0.5 for other in found)
        yield f"lostruct, beyond {deviations} standard deviations", found


def peers(cohorts: dict[str, tuple[dict, Path, Store]], rscript: str | None, work: Path) -> None:
    tally: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
    for known, _, store in cohorts.values():
        methods = {"armscan": calls_in(store)}
        for window in (10_000, 1_000_000):
            methods[f"Asaph's rule, windows of {window:,}"] = calls_in(store, method="asaph", window=window)
        methods |= dict(local_pca(store, rscript, work)) if rscript else {}
        truth = [(Call(true["chrom"], true["start"], true["end"]), true) for true in known["inversions"]]
        for name, calls in methods.items():
            hits = [
                any(call.dice(place) >= true.get("dice", 0.7) for call in calls)
                for place, true in truth
                if true["expect"] == "called"
            ]
            others = {call.event for call in calls if all(call.dice(place) < 0.2 for place, _ in truth)}
            tally[name] += sum(hits), len(hits), max(0, len(others) - known.get("tolerated", 0))
    print("| Method | Inversions found | False calls |\n|---|---|---|")
    for name, (found, total, false) in tally.items():
        print(f"| {name} | {found} of {total} | {false} |")


def halves(cohorts: dict[str, tuple[dict, Path, Store]], work: Path) -> None:
    """How often a call is lost with a random half of the SNPs, or of the samples."""
    rng, lost = np.random.default_rng(1), defaultdict(list)
    for name, (_, source, store) in cohorts.items():
        whole = calls_in(store)
        with gzip.open(source, "rt") as file:
            lines = file.readlines() if whole else []
        for halved in ("SNPs", "samples") * DRAWS * bool(whole):
            samples = rng.permutation(store.samples)[:: 1 + (halved == "samples")]
            (work / "samples.tsv").write_text("\n".join(["sample", *samples]))
            is_header = (line.startswith(("#", "marker")) for line in lines)
            kept = [header or halved == "samples" or rng.random() < 0.5 for header in is_header]
            (work / "half").write_text("".join(line for line, keep in zip(lines, kept, strict=True) if keep))
            calls = calls_in(armscan.ingest(work / "half", work / "half.store", samples=work / "samples.tsv"))
            for call in whole:
                lost[f"{name} {call.chrom}:{call.start}", halved].append(
                    all(call.dice(c) < 0.4 for c in calls)
                )
    for halved in ("SNPs", "samples"):
        own = {call: draws for (call, kind), draws in lost.items() if kind == halved}
        print(
            f"Half of the {halved}: {sum(map(sum, own.values()))} of {DRAWS * len(own)} calls are lost:",
            end=" ",
        )
        print(", ".join(f"{call} ({sum(draws)})" for call, draws in own.items() if any(draws)))


def planted(cohorts: dict[str, tuple[dict, Path, Store]], work: Path) -> None:
    """One sample's haplotype, changed at a twentieth of the SNPs, replaces a fifth to a tenth of a contig."""
    rng, found, others = np.random.default_rng(1), defaultdict(int), 0
    for name, (_, _, store) in cohorts.items():
        chrom, position, copies = thinned(store)
        before = calls_in(_store_of(chrom, position, copies, work))
        for _ in range(DRAWS):
            contig = np.flatnonzero(chrom == rng.choice(chrom))
            length = max(int(len(contig) * rng.uniform(0.1, 0.2)), 2)
            rows = contig[rng.integers(len(contig) - length + 1) :][:length]
            alleles = rng.random((length, copies.shape[1])) < copies[rows] / 2
            founder = alleles[:, [rng.integers(copies.shape[1])]] ^ (rng.random((length, 1)) < 0.05)
            carried = rng.binomial(2, rng.uniform(0.1, 0.45), copies.shape[1])
            changed = copies.copy()
            mixed = np.choose(carried, [copies[rows], 1 * alleles + founder, 2 * founder])
            changed[rows] = np.where(copies[rows] < 0, -1, mixed)
            true = Call(chrom[rows[0]], position[rows[0]], position[rows[-1]])
            calls = calls_in(_store_of(chrom, position, changed, work))
            found[name] += any(call.dice(true) >= 0.7 for call in calls)
            others += len({call.event for call in calls if not any(map(call.dice, [true, *before]))})
    print(
        f"Planted: {sum(found.values())} of {DRAWS * len(found)} are called, with {others} new calls "
        "elsewhere."
    )
    print("Missed:", ", ".join(f"{name} ({DRAWS - count})" for name, count in found.items() if count < DRAWS))


def _store_of(chrom: np.ndarray, position: np.ndarray, copies: np.ndarray, work: Path) -> Store:
    names, texts = (
        "\t".join(f"s{n}" for n in range(copies.shape[1])),
        np.array([b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."]),
    )
    with (work / "planted.vcf").open("wb") as vcf:
        vcf.write(
            f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n".encode()
        )
        for contig, place, row in zip(chrom, position, copies, strict=True):
            vcf.write(f"{contig}\t{place}\t.\tA\tG\t.\t.\t.\tGT".encode() + texts[row].tobytes() + b"\n")
    return armscan.ingest(work / "planted.vcf", work / "planted.store")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["peers", "halves", "planted"])
    parser.add_argument("--rscript", help="an Rscript that has lostruct")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, cohorts = Path(scratch), {}
        for name, known in tomllib.loads((options.folder / "answers.toml").read_text()).items():
            source = options.folder / known.get("input", f"{name}.vcf.gz")
            cohorts[name] = known, source, armscan.ingest(source, work / name)
        if "peers" in options.parts:
            peers(cohorts, options.rscript, work)
        if "halves" in options.parts:
            halves(cohorts, work)
        if "planted" in options.parts:
            planted(cohorts, work)


if __name__ == "__main__":
    main()
