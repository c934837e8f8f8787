"""What the page's search knows beyond its tables of calls: every sample with its karyotypes, and the
genes.
"""

from collections import defaultdict
from dataclasses import astuple
from typing import Any

from armscan.core.tables import NA
from armscan.report.results import InversionRow, Results
from armscan.report.samples import SampleRow

# These keep the page under 10 MB.
MOST_SAMPLES, _MOST_KARYOTYPES, _MOST_EVENTS, _GENE_BYTES = 12_000, 400_000, 60, 1_000_000


def sample_table(
    results: Results, samples: list[SampleRow], candidates: list[InversionRow]
) -> dict[str, Any]:
    """Rows as in samples.tsv, and for each inversion or unresolved event one letter a sample: its copies,
    or -.
    """
    samples = sorted(samples, key=lambda row: (not row.note, not row.relationship))[:MOST_SAMPLES]
    events = [c.id for c in candidates if c.id == c.event and c.verdict in ("inversion", "unresolved")]
    copies: dict[str, dict[str, str]] = defaultdict(dict)
    for row in results.inversion_table("karyotypes.tsv") if events else []:
        copies[row["inversion"]][row["sample"]] = (
            "-" if row["karyotype"] == NA else f"{int(row['karyotype']):x}"
        )
    shown = events[: min(_MOST_EVENTS, _MOST_KARYOTYPES // len(samples))]
    return {
        "rows": [astuple(row) for row in samples],
        "karyotypes": {event: "".join(copies[event][row.sample] for row in samples) for event in shown},
    }


def gene_index(results: Results, chroms: list[str]) -> dict[str, str]:
    """For each contig, lines of a gene's name, its start less the last one's, and its length, in base 16."""
    index, room = {}, _GENE_BYTES
    for chrom in chroms if results.annotation else ():
        assert results.annotation is not None
        lines, last = [], 0
        for gene in sorted(results.annotation.on(chrom), key=lambda gene: gene.start):
            lines.append(f"{' '.join(gene.name.split())};{gene.start - last:x};{gene.end - gene.start:x}")
            last = gene.start
        text = "|".join(line.replace("|", " ") for line in lines)
        if lines and len(text) <= room:
            index[chrom], room = text, room - len(text)
    return index
