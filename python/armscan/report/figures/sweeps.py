"""The figures of one sweep."""

import numpy as np

from armscan.formats.side_files.genes import Gene
from armscan.report.figures import svg
from armscan.report.figures.chart import (
    FULL_WIDTH,
    Axis,
    Chart,
    Figure,
    averaged,
    axis,
    position_axis,
    thinned,
)
from armscan.report.figures.colours import BLUE, GREEN, GREY, INK, SWEEP_BAND, VERMILION
from armscan.report.figures.haplotypes import haplotype_figure
from armscan.report.figures.svg import shortened, text_width
from armscan.report.results import Results, Scan, SweepCall
from armscan.report.windows import TITLES

_LINE_POINTS = 300
_FREQUENCY_POINTS = 1500
# A step between scores this many times the usual one is a gap in the data, and is not drawn over.
_GAP_STEPS = 25
_GENE_ROWS = 5
# A statistic is drawn for at least this many windows on each side, in at most so many points.
_FLANK_WINDOWS, _WINDOW_POINTS = 8, 80
# Each statistic's label, the factor that suits it, and how to read it.
_STATISTICS = {
    "pi": ("Differences per kb", 1000, "A finished sweep leaves a valley."),
    "tajimas_d": ("Tajima's D", 1, "A sweep leaves rare alleles, and so a low D."),
    "h12": ("H12", 1, "A sweep, even a soft or partial one, makes haplotypes alike."),
    "fst": ("Hudson's Fst", 1, "A local sweep sets its population apart from the others."),
}


def sweep_figures(
    results: Results,
    scan: Scan,
    sweep: SweepCall,
    track: dict[str, np.ndarray],
    frequencies: dict[str, np.ndarray],
) -> list[Figure]:
    """`track` is that of the sweep's contig, and `frequencies` the scan's frequencies.npz."""
    flank = max(sweep.end - sweep.start, 10_000)
    start, end = max(sweep.start - flank, track["start"][0]), min(sweep.end + flank, track["end"][-1])
    near = slice(*np.searchsorted(track["start"], [start, end]))
    middle = (track["start"][near] + track["end"][near]) / 2

    def chart(title: str, y: Axis) -> Chart:
        made = Chart(title, position_axis(sweep.chrom, start, end), y)
        made.bands([sweep.start], [sweep.end], SWEEP_BAND)
        return made

    score = track["score"][near]
    scores = chart("Sweep score", axis("Log odds", score, scan.threshold))
    shown = thinned(score, _LINE_POINTS)
    scores.line(*_broken(middle[shown], score[shown]), BLUE)
    scores.level(scan.threshold, VERMILION)
    scores.dots([sweep.peak], [sweep.score], VERMILION, 3.5)
    figures = [
        Figure(
            scores.drawing,
            "The called region is shaded, the dot is its peak, and the dashed line the threshold.",
        )
    ]

    windows, reach = results.windows, max(flank, _FLANK_WINDOWS * results.windows.found.length)
    around = windows.between(sweep.chrom, sweep.start - reach, sweep.end + reach)
    places = (windows.found.start[around] + windows.found.end[around]) / 2
    for statistic, (label, factor, note) in _STATISTICS.items():
        everywhere = factor * windows.values(sweep.population, statistic)
        if np.isfinite(values := everywhere[around]).any():
            usual = float(np.nanmedian(everywhere))
            x = position_axis(sweep.chrom, windows.found.start[around][0], windows.found.end[around][-1])
            drawn = Chart(TITLES[statistic], x, axis(label, values, 0, usual))
            drawn.bands([sweep.start], [sweep.end], SWEEP_BAND)
            drawn.line(*_broken(*averaged(places, values, _WINDOW_POINTS)), GREEN)
            drawn.level(usual, GREY)
            figures.append(Figure(drawn.drawing, f"{note} The dashed line is the genome's median."))

    own = np.flatnonzero(frequencies["region"] == sweep.region)
    own = own[(frequencies["position"][own] >= start) & (frequencies["position"][own] <= end)]
    if len(own):
        own, polarised = own[:: 1 + len(own) // _FREQUENCY_POINTS], scan.facts["polarised"]
        label = "Derived allele frequency" if polarised else "Minor allele frequency"
        alleles = chart(
            "Allele frequencies", axis(label, frequencies["frequency"][own], 0, 1 if polarised else 0.5)
        )
        alleles.dots(frequencies["position"][own], frequencies["frequency"][own], BLUE, 1.4)
        left = "rare or nearly fixed" if polarised else "rare"
        figures.append(
            Figure(alleles.drawing, f"A dot for each SNP. Near a finished sweep, alleles are {left}.")
        )
    figures += haplotype_figure(results, sweep, start + flank // 2, end - flank // 2)
    if results.annotation and (genes := results.annotation.overlapping(sweep.chrom, start, end, sweep.peak)):
        figures.append(_genes(sweep, genes, start, end))
    return figures


def _broken(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = np.diff(x)
    gaps = np.flatnonzero(steps > _GAP_STEPS * np.nanmedian(steps)) + 1 if len(steps) else np.empty(0, int)
    return np.insert(x, gaps, np.nan), np.insert(y.astype(float), gaps, np.nan)


def _genes(sweep: SweepCall, genes: list[Gene], start: int, end: int) -> Figure:
    """Genes nearest to the peak choose their rows first."""
    x = position_axis(sweep.chrom, start, end, 12)
    ruler = Chart("", x, Axis("", 0, 1, []), width=FULL_WIDTH)
    rows: list[list[tuple[float, float]]] = [[] for _ in range(_GENE_ROWS)]
    placed = []
    for gene in genes:
        label = {"+": "{} >", "-": "< {}"}.get(gene.strand, "{}").format(shortened(gene.name, 24))
        left, right = ruler.across([gene.start, gene.end])
        half = text_width(label) / 2
        centre = min((left + right) / 2, FULL_WIDTH - half)
        left, right = min(left, centre - half) - 3, max(right, centre + half) + 3
        free = (k for k, row in enumerate(rows) if all(right < low or high < left for low, high in row))
        if (row := next(free, None)) is not None:
            rows[row].append((left, right))
            placed.append((gene, label, centre, row))
    used = sum(map(bool, rows))
    chart = Chart("Genes", x, Axis("", used, 0, []), width=FULL_WIDTH, height=70 + 27 * used)
    chart.bands([sweep.start], [sweep.end], SWEEP_BAND)
    chart.mark(sweep.peak, VERMILION)
    for gene, label, centre, row in placed:
        chart.boxes([gene.start], [gene.end], row + 0.85, row + 0.62, BLUE)
        chart.add(svg.text(centre, float(chart.down(row + 0.5)), label, "middle", colour=INK))
    hidden = f" {len(genes) - len(placed):,} more did not fit." if len(placed) < len(genes) else ""
    return Figure(chart.drawing, f"The dashed line is the peak, and arrows give the strand.{hidden}")
