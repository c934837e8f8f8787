"""Figures that set samples' values, such as a trait, against their karyotypes."""

import numpy as np

from armscan.core.names import in_natural_order
from armscan.core.tables import NA
from armscan.report.figures.chart import Axis, Chart, Figure, axis, category_axis, keys
from armscan.report.figures.colours import INK, SERIES
from armscan.report.figures.svg import shortened
from armscan.report.results import number


def karyotype_groups(copies: np.ndarray) -> list[tuple[int, str, np.ndarray]]:
    """Each karyotype that occurs, with its colour and its samples."""
    return [
        (k, SERIES[k % len(SERIES)], copies == k) for k in np.unique(copies[copies >= 0]).astype(int).tolist()
    ]


def _karyotype_axis(copies: np.ndarray) -> Axis:
    names = [f"{k} (n = {members.sum():,})" for k, _, members in karyotype_groups(copies)]
    return category_axis("Copies of the counted arrangement", names)


def by_karyotype(title: str, y: Axis, values: np.ndarray, copies: np.ndarray) -> Chart:
    """A dot for each sample, and a bar at each karyotype's median."""
    chart = Chart(title, _karyotype_axis(copies), y)
    # The golden ratio spreads dots sideways evenly, and the same way each time.
    jitter = (np.arange(len(values)) * 0.618034 % 1 - 0.5) * 0.5
    for place, (_, colour, members) in enumerate(karyotype_groups(copies)):
        chart.dots(place + jitter[members], values[members], colour, 1.8)
        if len(known := values[members & np.isfinite(values)]):
            chart.line([place - 0.35, place + 0.35], [np.median(known)] * 2, INK, 2)
    return chart


def trait_figure(test: dict[str, str], rows: list[dict[str, str]], karyotypes: dict[str, str]) -> Figure:
    """`test` is a row of traits.tsv, and `rows` are its trait's in trait_values.tsv."""
    copies, name = np.array([number(karyotypes[row["sample"]]) for row in rows]), shortened(test["trait"], 30)
    outcome = f"There is no test ({test['test']})."
    if test["p_value"] != NA:
        outcome = (
            f"p = {float(test['p_value']):.2g}, {test['test']}, allowing for ancestry. The figure does not "
            "allow for it."
        )
    if all(row["category"] == NA for row in rows):
        values = np.array([number(row["value"]) for row in rows])
        return Figure(
            by_karyotype(f"Trait: {name}", axis(name, values), values, copies).drawing,
            f"Bars are medians. {outcome}",
        )
    category = np.array([row["category"] for row in rows])
    colours = {
        each: SERIES[k % len(SERIES)] for k, each in enumerate(in_natural_order(set(category.tolist())))
    }
    y = axis("Share of samples", 0, 1)
    chart = Chart(f"Trait: {name}", _karyotype_axis(copies), y, legend=keys(*colours.items()), height=245)
    for place, (_, _, members) in enumerate(karyotype_groups(copies)):
        tops = np.cumsum([0, *(np.mean(category[members] == each) for each in colours)])
        for colour, low, high in zip(colours.values(), tops, tops[1:], strict=False):
            chart.boxes([place - 0.35], [place + 0.35], low, high, colour)
    return Figure(chart.drawing, outcome)
