"""The few lines that close a run."""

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


def _lines(results: Path) -> Iterator[str]:
    from armscan.core.tables import NA, read_json, read_table

    summary = read_json(results / "summary.json")
    yield _records(summary["records"], summary["snps"])
    if (results / "sweeps.tsv").exists():
        sweeps = sorted(read_table(results / "sweeps.tsv"), key=lambda row: float(row["q_value"]))
        yield f"Sweeps: {len(sweeps) or 'none'}" if summary["scans"] else "Sweeps: not scanned"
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
        others = len(candidates) - len(called)
        events = summary["calls"]["inversions"]
        pieces = f", in {len(called):,} pieces" if len(called) > events else ""
        yield f"Inversions: {events or 'none'}{pieces}" + (f" (other candidates: {others})" if others else "")
        yield from _first([f"{_span(row)}  at frequency {float(row['frequency']):.2f}" for row in called])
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
