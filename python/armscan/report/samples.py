"""samples.tsv: what is known of each sample, and which methods used it."""

from collections import defaultdict
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from armscan.core.tables import write_table
from armscan.report.results import Results


@dataclass(frozen=True)
class SampleRow:
    sample: str
    population: str | None
    missing: float
    depth: float | None
    heterozygosity: float | None
    closest_relative: str | None
    kinship: float | None
    relationship: str | None
    used_for: str | None
    note: str | None


_STATISTICS = ("depth", "heterozygosity", "closest_relative", "kinship", "relationship")


def sample_rows(results: Results) -> list[SampleRow]:
    """A store of format 1 has no statistics but its missing calls."""
    store, statistics = results.store, results.ingest.get("sample_statistics", {})
    population = {member: name for name, members in store.populations.items() for member in members.tolist()}
    scanned = {member for scan in results.scans for member in scan.facts["members"]}
    # A cluster that was split off is a population of its own.
    population |= {member: name for name, members in results.clusters.items() for member in members}
    representatives, notes, rows = store.traits.representatives(len(store.samples)), _notes(results), []
    for number, name in enumerate(store.samples):
        uses = ["inversions"] * bool(results.inversions and representatives[number] == number)
        uses += ["sweeps"] * (number in scanned)
        rows.append(
            SampleRow(
                sample=name,
                population=population.get(number),
                missing=round(results.ingest["missing_calls"][name] / store.snps, 4),
                **{column: statistics[column][number] if statistics else None for column in _STATISTICS},
                used_for=",".join(uses) or None,
                note="; ".join(notes[number]) or None,
            )
        )
    return rows


def _notes(results: Results) -> dict[int, list[str]]:
    traits, names = results.store.traits, results.store.samples
    remarks = [
        *((members[1:], f"duplicate of {names[members[0]]}") for members in traits.duplicates),
        (traits.outliers, "far from its population"),
        (traits.barely_called, "almost no calls"),
        (traits.one_read, "pseudo-haploid"),
        *((samples, f"haploid on {chrom}") for chrom, samples in traits.haploid.items()),
    ]
    notes = defaultdict(list)
    for samples, remark in remarks:
        for sample in samples:
            notes[sample].append(remark)
    return notes


def write_samples(rows: list[SampleRow], folder: Path) -> None:
    write_table(folder / "samples.tsv", [column.name for column in fields(SampleRow)], map(astuple, rows))
