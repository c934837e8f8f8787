"""The tables, and the files for genome browsers."""

import math
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from isal import igzip

from armscan.core.outputs import MANIFEST
from armscan.core.tables import write_table
from armscan.diversity.windows import STATISTICS
from armscan.report.results import LISTED_REGIONS, InversionRow, Results, Scan, SweepCall, number

SWEEP_COLUMNS = (
    *("population", "chrom", "start", "end", "peak", "score", "p_value", "q_value", "inversion", "genes"),
    *("id", "shared_with", "flags", "locus", "kind", "carriers", *STATISTICS),
)
_GENE_COLUMNS = ("call", "gene", "gene_id", "chrom", "start", "end", "strand", "distance")
_MAIN_TABLES = ("inversions.tsv", "karyotypes.tsv")
_TRACK_LINES = 1 << 16


def _listed(names: Iterable[str]) -> str | None:
    return ",".join(dict.fromkeys(names)) or None


def _sweep_row(results: Results, s: SweepCall) -> tuple:
    return (
        *(s.population, s.chrom, s.start, s.end, s.peak, s.score, s.p_value, s.q_value, s.inversion),
        _listed(gene.name for gene in s.genes),
        s.id,
        _listed(s.shared_with),
        _listed(f"{other.id}:{other.verdict}" for other in s.inside),
        *(s.locus, s.kind, s.carriers),
        *results.windows.at(s.population, s.chrom, s.peak).values(),
    )


def write_sweeps(results: Results, folder: Path) -> None:
    write_table(folder / "sweeps.tsv", SWEEP_COLUMNS, (_sweep_row(results, s) for s in results.sweeps))
    order = {scan.population: place for place, scan in enumerate(results.scans)}
    best = [s for s in (*results.sweeps, *results.short_of_calls) if s.region < LISTED_REGIONS]
    best.sort(key=lambda s: (order[s.population], s.region))
    write_table(folder / "sweep_candidates.tsv", SWEEP_COLUMNS, (_sweep_row(results, s) for s in best))
    stems = {scan.population: scan.stem for scan in results.scans}
    features = [
        # The thick part marks the peak.
        (
            s.chrom,
            s.start,
            s.end,
            f"{s.id}_{stems[s.population]}",
            _bed_score(s.q_value),
            ".",
            s.peak - 1,
            s.peak,
        )
        for s in results.sweeps
    ]
    _write_bed(folder / "sweeps.bed", features)
    for scan in results.scans:
        for name in ("tracks", "models"):
            (folder / name).mkdir(exist_ok=True)
        shutil.copyfile(scan.folder / "model.onnx", folder / "models" / f"{scan.stem}.onnx")
        _write_bedgraph(scan, folder / "tracks" / f"{scan.stem}.sweep_score.bedgraph.gz")


def write_inversions(results: Results, source: Path, folder: Path) -> None:
    for name in _MAIN_TABLES:
        shutil.copyfile(source / name, folder / name)
    evidence = folder / "inversions"
    ignored = shutil.ignore_patterns(MANIFEST, *_MAIN_TABLES)
    shutil.copytree(source, evidence, ignore=ignored, copy_function=shutil.copyfile)

    def feature(c: InversionRow, name: str) -> tuple:
        frequency = number(c.row["frequency"])
        return c.chrom, c.start, c.end, name, 0 if math.isnan(frequency) else round(1000 * frequency), "."

    _write_bed(folder / "inversions.bed", [feature(c, c.id) for c in results.candidates if c.is_inversion])
    unresolved = [feature(c, c.id) for c in results.candidates if c.verdict == "unresolved"]
    _write_bed(evidence / "unresolved.bed", unresolved)
    others = [feature(c, f"{c.id}_{c.verdict}") for c in results.candidates if not c.is_inversion]
    _write_bed(evidence / "other_candidates.bed", others)


def write_genes(results: Results, folder: Path) -> None:
    """Distances are to a sweep's peak, or to an inversion's nearer end."""

    def rows() -> Iterator[tuple]:
        calls: list[tuple] = [(s.id, s.chrom, s.genes, (s.peak,)) for s in results.sweeps]
        calls += [
            (c.id, c.chrom, c.genes, (c.start, c.end)) for c in results.candidates if results.has_inversions
        ]
        for call, chrom, genes, marks in calls:
            for gene in genes:
                strand = {"+": "forward", "-": "reverse"}.get(gene.strand)
                yield (
                    call,
                    gene.name,
                    gene.id,
                    chrom,
                    gene.start,
                    gene.end,
                    strand,
                    min(map(gene.distance, marks)),
                )

    write_table(folder / "call_genes.tsv", _GENE_COLUMNS, rows())


def _bed_score(q_value: float) -> int:
    return min(1000, round(-100 * math.log10(max(q_value, 1e-10))))


def _write_bed(path: Path, features: list[tuple]) -> None:
    lines = (
        "\t".join(map(str, (chrom, start - 1, *rest))) + "\n" for chrom, start, *rest in sorted(features)
    )
    path.write_text("".join(lines), encoding="utf-8")


def _write_bedgraph(scan: Scan, path: Path) -> None:
    with path.open("wb") as raw, igzip.IGzipFile("", "wb", 1, raw, mtime=0) as out:
        out.write(f'track type=bedGraph name="{scan.stem} sweep score" visibility=full\n'.encode())
        for chrom, track in scan.track().items():
            scored = np.flatnonzero(np.isfinite(track["score"]))
            for first in range(0, len(scored), _TRACK_LINES):
                rows = scored[first : first + _TRACK_LINES]
                out.write(
                    bedgraph_lines(chrom, track["start"][rows] - 1, track["end"][rows], track["score"][rows])
                )


def bedgraph_lines(chrom: str, starts: np.ndarray, ends: np.ndarray, scores: np.ndarray) -> bytes:
    """Lines with scores to three decimals. A genome has millions, so they are laid out as one matrix.

    Zero bytes fill the places of leading zeros, and are dropped at the end.
    """
    thousandths = np.rint(np.abs(scores) * np.float64(1000)).astype(np.int64)

    def text(letters: str) -> np.ndarray:
        return np.frombuffer(letters.encode(), np.uint8)[:, None].repeat(len(starts), axis=1)

    def digits(values: np.ndarray, at_least: int) -> np.ndarray:
        places = np.empty((max(at_least, len(str(values.max()))), len(values)), np.uint8)
        for place in range(len(places)):
            tens = values // 10
            places[-1 - place] = (values - 10 * tens + ord("0")) * (True if place < at_least else values > 0)
            values = tens
        return places

    sign, score = text("-") * ((scores < 0) & (thousandths > 0)), digits(thousandths, 4)
    columns = [text(f"{chrom}\t"), digits(starts, 1), text("\t"), digits(ends, 1), text("\t")]
    return (
        np.vstack([*columns, sign, score[:-3], text("."), score[-3:], text("\n")])
        .T.tobytes()
        .translate(None, b"\0")
    )
