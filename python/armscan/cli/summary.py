"""The few lines that close a run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from armscan.cli.terminal import printable

# More calls or warnings than this belong in the tables and the report.
MOST_LINES = 8


def print_summary(results: Path) -> None:
    print(printable("\n".join(_lines(results))))


def print_ranking(results: Path) -> None:
    from armscan.core.tables import NA, read_table

    ranked = [row for row in read_table(results / "search.tsv") if row["rank"] != NA]
    best = [f"{float(row['validation_accuracy']):.3f}  {row['model']}" for row in ranked]
    print("\n".join(["Validation accuracy:", *_first(best), f"Table: {results / 'search.tsv'}"]))


def print_karyotypes(folder: Path) -> None:
    from armscan.core.tables import NA, read_table

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_table(folder / "karyotypes.tsv"):
        outcome = row["reason"] if row["karyotype"] == NA else f"with karyotype {row['karyotype']}"
        tallies[row["inversion"]][re.sub(r"^\d+ of \d+", "too few", outcome)] += 1
    lines = [
        f"{name}: "
        + ", ".join(
            f"{count:,} {kind if kind.startswith('with') else f'NA ({kind})'}"
            for kind, count in sorted(tally.items())
        )
        for name, tally in tallies.items()
    ]
    print(printable("\n".join(["Samples:", *_first(lines), f"Table: {folder / 'karyotypes.tsv'}"])))


def _lines(results: Path) -> Iterator[str]:
    from armscan.core.tables import NA, read_json, read_table

    summary = read_json(results / "summary.json")
    yield _records(summary["records"], summary["snps"])
    if (results / "sweeps.tsv").exists():
        sweeps = sorted(read_table(results / "sweeps.tsv"), key=lambda row: float(row["q_value"]))
        loci = summary["sweep_loci"]
        shared = f", at {loci:,} {'locus' if loci == 1 else 'loci'}" if sweeps and loci < len(sweeps) else ""
        yield f"Sweeps: {len(sweeps) or 'none'}{shared}" if summary["scans"] else "Sweeps: not scanned"
        yield from _first(
            [
                f"{_span(row)}  in {row['population']}, q = {float(row['q_value']):.2g}"
                + ("" if row["genes"] == NA else f", at {row['genes'].split(',')[0]}")
                for row in sweeps
            ]
        )
    if (results / "inversions.tsv").exists():
        candidates = read_table(results / "inversions.tsv")
        called = [row for row in candidates if row["verdict"] == "inversion"]
        unresolved = len({row["event"] for row in candidates if row["verdict"] == "unresolved"})
        events = summary["calls"]["inversions"]
        pieces = f", in {len(called):,} pieces" if len(called) > events else ""
        yield f"Inversions: {events or 'none'}{pieces}" + (
            f" (unresolved: {unresolved})" if unresolved else ""
        )
        yield from _first([f"{_span(row)}  at frequency {float(row['frequency']):.2f}" for row in called])
    if (results / "inversions" / "traits.tsv").exists():
        tests = [row for row in read_table(results / "inversions" / "traits.tsv") if row["p_value"] != NA]
        tests.sort(key=lambda row: float(row["p_value"]))
        yield f"Tests of traits: {len(tests) or 'none'}"
        yield from _first(
            [f"{r['inversion']} and {r['trait']}: p = {float(r['p_value']):.2g}" for r in tests]
        )
    if summary["warnings"]:
        yield "Warnings:"
        yield from _first(summary["warnings"])
    yield f"Report: {results / 'report.html'}"


def _records(counts: dict[str, Any], snps: int) -> str:
    line = f"Kept {counts['kept']:,} of {counts['read']:,} records"
    line += "." if snps == counts["kept"] else f", which hold {snps:,} SNPs."
    for reason, count in counts["skipped"].items():
        if count > counts["kept"]:
            line += f" Left out as '{reason}': {count:,}."
    return line


def _span(row: dict[str, str]) -> str:
    return f"{row['chrom']}:{int(row['start']):,}-{int(row['end']):,}"


def _first(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:MOST_LINES])
    if len(lines) > MOST_LINES:
        yield f"  and {len(lines) - MOST_LINES:,} more"
