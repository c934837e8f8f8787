"""The figures of one row of inversions.tsv."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from armscan.core.tables import NA
from armscan.report.figures import colours, svg
from armscan.report.figures.chart import (
    THIRD,
    Axis,
    Chart,
    Figure,
    axis,
    keys,
    position_axis,
    thinned,
)
from armscan.report.figures.colours import BLUE, GREY, INK, LIGHT_GREY
from armscan.report.figures.karyotypes import by_karyotype, karyotype_groups, trait_figure
from armscan.report.figures.svg import Drawing, shortened
from armscan.report.results import InversionRow, Results, number

_MOST_POPULATIONS = 60
# Several times as many as the figure has room to show.
_MOST_DOTS = 400_000
# From no LD to full LD, falling steadily in lightness.
_LD_COLOURS = np.array([(255, 255, 255), (158, 202, 225), (33, 113, 181), (8, 29, 88)])
# Few shades keep the picture small. The last one is for SNPs that do not vary.
_LD_STEPS = 20
_LD_PALETTE = np.array(
    [[*np.interp(np.linspace(0, 3, _LD_STEPS + 1), range(4), channel), 235] for channel in _LD_COLOURS.T],
    np.uint8,
).T.copy()
_MOST_TRAITS = 6


class InversionFigures:
    """Reads an inversions folder's tables once, and draws from them."""

    def __init__(self, results: Results) -> None:
        assert results.inversions is not None
        self._folder = results.inversions
        self._tables: dict[str, dict[str, list[dict[str, str]]]] = {}
        for name in ("karyotypes", "coordinates", "frequencies", "divergence", "traits", "trait_values"):
            self._tables[name] = defaultdict(list)
            for row in results.inversion_table(f"{name}.tsv"):
                self._tables[name][row.get("inversion") or row["trait"]].append(row)

    def of(self, candidate: InversionRow) -> list[Figure]:
        karyotypes = {row["sample"]: row["karyotype"] for row in self._tables["karyotypes"][candidate.id]}
        rows = self._tables["coordinates"][candidate.id]
        copies = np.array([number(karyotypes.get(row["sample"], NA)) for row in rows])
        pc1, pc2, heterozygosity = (
            np.array([number(row[key]) for row in rows]) for key in ("pc1", "pc2", "heterozygosity")
        )
        return [
            _association(self._folder, candidate),
            _linkage(self._folder, candidate),
            _components(pc1, pc2, copies),
            _heterozygosity(heterozygosity, copies),
            _frequencies(self._tables["frequencies"][candidate.id], number(candidate.row["frequency"])),
            *_divergence(self._tables["divergence"][candidate.id], candidate),
            *(
                trait_figure(test, self._tables["trait_values"][test["trait"]], karyotypes)
                for test in self._tables["traits"][candidate.id][:_MOST_TRAITS]
            ),
        ]


def associations(folder: Path, candidate: InversionRow) -> tuple[np.ndarray, np.ndarray]:
    """Positions, and r2 with the karyotype."""
    with np.load(folder / "associations" / f"{candidate.id}.npz") as file:
        return file["position"], file["r2"]


def _association(folder: Path, candidate: InversionRow) -> Figure:
    position, r2 = associations(folder, candidate)
    shown = thinned(r2, _MOST_DOTS)
    position, r2 = position[shown], r2[shown]
    x = position_axis(
        candidate.chrom, position.min(initial=candidate.start), position.max(initial=candidate.end), 10
    )
    chart = Chart("Association with the karyotype", x, axis("r² with the karyotype", 0, 1), width=2 * THIRD)
    inside = (position >= candidate.start) & (position <= candidate.end)
    radius = 1.3 if len(position) > 3000 else 2.2
    chart.dots(position[~inside], r2[~inside], LIGHT_GREY, radius)
    chart.dots(position[inside], r2[inside], BLUE, radius)
    for side, end in (("start", candidate.start), ("end", candidate.end)):
        low, high = (number(candidate.row[f"{side}_{bound}"]) for bound in ("low", "high"))
        if high > low:
            chart.bands([low], [high], colours.SWEEP_BAND)
        chart.mark(end, colours.VERMILION)
    note = (
        "A dot for each SNP. An inversion is a plateau with steep sides, not a peak. "
        "Dashed lines are the ends, and shading is the range in which each may lie."
    )
    return Figure(chart.drawing, note)


def _linkage(folder: Path, candidate: InversionRow) -> Figure:
    with np.load(folder / "ld" / f"{candidate.id}.npz") as file:
        position, overall, within = file["position"], file["overall"], file["within"]
    left, top, side = 56, 26, 206
    title = "Linkage disequilibrium"
    figure = Drawing(THIRD, 260, title, [svg.heading(left, 17, title)])
    if len(position) < 2:
        figure.elements.append(svg.text(left, 130, "Too few SNPs vary here."))
        return Figure(figure, "LD needs SNPs at which both alleles are common.")
    r2 = np.where(np.tri(len(position), dtype=bool), within, overall)
    np.fill_diagonal(r2, 1)
    figure.elements += [
        svg.boxes(np.array([[left - 1, top - 1, left + side + 1, top + side + 1]]), LIGHT_GREY),
        svg.picture(left, top, side, side, _ld_shades(r2), _LD_PALETTE),
        svg.text(left + side + 8, top + 10, "Above: all", colour=INK),
        svg.text(left + side + 8, top + 24, "samples", colour=INK),
        svg.upright(left - 8, top + side / 2, "Below: within one karyotype"),
        svg.text(left, top + side + 16, f"{position[0]:,}"),
        svg.text(left + side, top + side + 16, f"{position[-1]:,}", "end"),
    ]
    for step, value in enumerate((1, 0.5, 0.25, 0.1, 0)):
        x, y = left + side + 10, top + side - 75 + 15 * step
        colour = "#" + _LD_PALETTE[_ld_shades(np.array(value))].tobytes().hex()
        figure.elements.append(svg.boxes(np.array([[x - 1, y - 1, x + 13, y + 15]]), LIGHT_GREY))
        figure.elements.append(svg.boxes(np.array([[x, y, x + 12, y + 14]]), colour))
        figure.elements.append(svg.text(x + 18, y + 11, f"r² = {value:g}"))
    note = (
        "Pairs of SNPs. An inversion's LD (above) vanishes within one karyotype (below), and a cold spot's "
        "stays. Grey SNPs do not vary there."
    )
    return Figure(figure, note)


def _ld_shades(r2: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.rint(r2 * _LD_STEPS), nan=_LD_STEPS + 1).astype(int)


def _components(pc1: np.ndarray, pc2: np.ndarray, copies: np.ndarray) -> Figure:
    groups = [
        (f"{k} {'copy' if k == 1 else 'copies'}", colour, members)
        for k, colour, members in karyotype_groups(copies)
    ]
    if np.isnan(copies).any():
        groups.append(("not called", GREY, np.isnan(copies)))
    legend = keys(*((name, colour) for name, colour, _ in groups))
    chart = Chart("PCA of the interval", axis("PC1", pc1), axis("PC2", pc2), legend=legend, height=245)
    for _, colour, members in groups:
        chart.dots(pc1[members], pc2[members], colour)
    note = (
        "A dot for each sample, by copies of the counted arrangement. Expect separate, evenly spaced groups."
    )
    return Figure(chart.drawing, note)


def _heterozygosity(values: np.ndarray, copies: np.ndarray) -> Figure:
    chart = by_karyotype(
        "Heterozygosity in the interval", axis("Share of SNPs heterozygous", values, 0), values, copies
    )
    return Figure(
        chart.drawing, "Bars are medians. Samples with both arrangements should be the most heterozygous."
    )


def _divergence(rows: list[dict[str, str]], candidate: InversionRow) -> list[Figure]:
    def column(name: str) -> np.ndarray:
        return np.array([number(row[name]) for row in rows])

    if len(rows) < 2 or np.isnan(column("dxy")).all():
        return []
    middle, x = (
        (column("start") + column("end")) / 2,
        position_axis(candidate.chrom, candidate.start, candidate.end),
    )
    fst = Chart("Fst between the arrangements", x, axis("Hudson's Fst", column("fst"), 0, 1))
    fst.line(middle, column("fst"), BLUE)
    series = [
        ("Between (dxy)", INK, "dxy"),
        ("Counted", colours.GREEN, "pi_counted"),
        ("Other", BLUE, "pi_other"),
    ]
    y = axis("Differences per kb", *(1000 * column(name) for *_, name in series), 0)
    legend = keys(*((label, colour) for label, colour, _ in series))
    diversity = Chart("Diversity by arrangement", x, y, legend=legend, height=245)
    for _, colour, name in series:
        diversity.line(middle, 1000 * column(name), colour)
    return [
        Figure(fst.drawing, "Gene flux wears down the middle of an old inversion, and leaves its ends."),
        Figure(diversity.drawing, "A young or rare arrangement has little diversity of its own."),
    ]


def _frequencies(rows: list[dict[str, str]], overall: float) -> Figure:
    known = [row for row in rows if row["frequency"] != NA]
    shown = sorted(known, key=lambda row: -int(row["samples"]))[:_MOST_POPULATIONS]
    shown.sort(key=lambda row: float(row["frequency"]))
    names = [f"{shortened(row['population'], 16)} ({int(row['samples']):,})" for row in shown]
    values = np.array([float(row["frequency"]) for row in shown])
    spare = max(0, 5 - len(shown)) / 2
    y = Axis("", -0.6 - spare, len(names) - 0.4 + spare, list(enumerate(names)))
    left = int(max([56, *(svg.text_width(name) + 10 for name in names)]))
    x = axis("Frequency of the counted arrangement", 1.1 * values + 0.02, 0, 0.5, ticks=6)
    chart = Chart("Frequency by population", x, y, height=max(260, 70 + 13 * len(shown)), left=left)
    places = np.arange(len(shown))
    chart.boxes(0 * values, values, places - 0.35, places + 0.35, BLUE)
    chart.mark(overall, INK)
    for value, place in zip(values, chart.down(places), strict=True):
        chart.add(svg.text(float(chart.across(value)) + 4, place + 4, f"{value:.2f}", colour=INK))
    some = f" The {len(shown)} largest populations are shown." if len(shown) < len(known) else ""
    return Figure(
        chart.drawing, f"Sample sizes are in brackets. The dashed line is the whole cohort's.{some}"
    )
