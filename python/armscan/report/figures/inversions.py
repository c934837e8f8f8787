"""The figures of one row of inversions.tsv."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from armscan.core.tables import NA, read_table
from armscan.report.figures import colours, svg
from armscan.report.figures.chart import (
    THIRD,
    Axis,
    Chart,
    Figure,
    axis,
    category_axis,
    keys,
    position_axis,
    thinned,
)
from armscan.report.figures.colours import BLUE, GREY, INK, LIGHT_GREY, SERIES
from armscan.report.figures.svg import Drawing, shortened
from armscan.report.results import InversionRow, number

_MOST_POPULATIONS = 60
# Several times as many as the figure has room to show.
_MOST_DOTS = 400_000
# From no LD to full LD, falling steadily in lightness.
_LD_COLOURS = np.array([(255, 255, 255), (158, 202, 225), (33, 113, 181), (8, 29, 88)])
_UNDEFINED_LD = (235, 235, 235)


class InversionFigures:
    """Reads an inversions folder's tables once, and draws from them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tables: dict[str, dict[str, list[dict[str, str]]]] = {}
        for name in ("karyotypes", "coordinates", "frequencies"):
            self._tables[name] = defaultdict(list)
            for row in read_table(folder / f"{name}.tsv"):
                self._tables[name][row["inversion"]].append(row)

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
        svg.picture(left, top, side, _ld_colours(r2)),
        svg.text(left + side + 8, top + 10, "Above: all", colour=INK),
        svg.text(left + side + 8, top + 24, "samples", colour=INK),
        svg.upright(left - 8, top + side / 2, "Below: within one karyotype"),
        svg.text(left, top + side + 16, f"{position[0]:,}"),
        svg.text(left + side, top + side + 16, f"{position[-1]:,}", "end"),
    ]
    for step, value in enumerate((1, 0.5, 0.25, 0.1, 0)):
        x, y = left + side + 10, top + side - 75 + 15 * step
        colour = "#" + _ld_colours(np.array([value], float)).tobytes().hex()
        figure.elements.append(svg.boxes(np.array([[x - 1, y - 1, x + 13, y + 15]]), LIGHT_GREY))
        figure.elements.append(svg.boxes(np.array([[x, y, x + 12, y + 14]]), colour))
        figure.elements.append(svg.text(x + 18, y + 11, f"r² = {value:g}"))
    note = (
        "Pairs of SNPs. An inversion's LD (above) vanishes within one karyotype (below), and a cold spot's "
        "stays. Grey SNPs do not vary there."
    )
    return Figure(figure, note)


def _ld_colours(r2: np.ndarray) -> np.ndarray:
    # Few shades keep the picture small.
    shade, stops = np.round(np.nan_to_num(r2) * 20) / 20, np.linspace(0, 1, len(_LD_COLOURS))
    colours = np.stack([np.interp(shade, stops, channel) for channel in _LD_COLOURS.T], axis=-1)
    return np.where(np.isnan(r2)[..., None], _UNDEFINED_LD, colours).astype(np.uint8)


def _groups(copies: np.ndarray) -> list[tuple[int, str, np.ndarray]]:
    """Each karyotype that occurs, with its colour and its samples."""
    return [
        (k, SERIES[k % len(SERIES)], copies == k) for k in np.unique(copies[copies >= 0]).astype(int).tolist()
    ]


def _components(pc1: np.ndarray, pc2: np.ndarray, copies: np.ndarray) -> Figure:
    groups = [
        (f"{k} {'copy' if k == 1 else 'copies'}", colour, members) for k, colour, members in _groups(copies)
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
    groups = _groups(copies)
    x = category_axis(
        "Copies of the counted arrangement", [f"{k} (n = {members.sum():,})" for k, _, members in groups]
    )
    chart = Chart("Heterozygosity in the interval", x, axis("Share of SNPs heterozygous", values, 0))
    # The golden ratio spreads dots sideways evenly, and the same way each time.
    jitter = (np.arange(len(values)) * 0.618034 % 1 - 0.5) * 0.5
    for place, (_, colour, members) in enumerate(groups):
        chart.dots(place + jitter[members], values[members], colour, 1.8)
        if len(known := values[members & np.isfinite(values)]):
            chart.line([place - 0.35, place + 0.35], [np.median(known)] * 2, INK, 2)
    return Figure(
        chart.drawing, "Bars are medians. Samples with both arrangements should be the most heterozygous."
    )


def _frequencies(rows: list[dict[str, str]], overall: float) -> Figure:
    known = [row for row in rows if row["frequency"] != NA]
    shown = sorted(known, key=lambda row: -int(row["samples"]))[:_MOST_POPULATIONS]
    shown.sort(key=lambda row: float(row["frequency"]))
    names = [f"{shortened(row['population'], 16)} ({int(row['samples']):,})" for row in shown]
    values = np.array([float(row["frequency"]) for row in shown])
    spare = max(0, 5 - len(shown)) / 2
    y = Axis("", -0.6 - spare, len(names) - 0.4 + spare, list(enumerate(names)))
    left = int(max([56, *(svg.text_width(name) + 10 for name in names)]))
    x = axis("Frequency of the counted arrangement", values, 0, 0.5, ticks=5)
    chart = Chart("Frequency by population", x, y, height=max(260, 70 + 13 * len(shown)), left=left)
    places = np.arange(len(shown))
    chart.boxes(0 * values, values, places - 0.35, places + 0.35, BLUE)
    chart.mark(overall, INK)
    some = f" The {len(shown)} largest populations are shown." if len(shown) < len(known) else ""
    return Figure(
        chart.drawing, f"Sample sizes are in brackets. The dashed line is the whole cohort's.{some}"
    )
