"""Figures that say how far the data, and each population's model, can be trusted."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.tables import read_table
from armscan.report.figures import svg
from armscan.report.figures.chart import Axis, Chart, Figure, axis, category_axis, keys, log_axis
from armscan.report.figures.colours import BLUE, GREY, INK, LIGHT_GREY, ORANGE, SERIES, VERMILION
from armscan.report.figures.svg import shortened
from armscan.report.results import Results, Scan, number
from armscan.report.summary import POOR_SAMPLE

_NAMED_SAMPLES = 3
_SWEEP_KINDS = {"complete": "Complete", "partial": "Partial", "soft": "Soft"}


def missing_calls(results: Results) -> list[Figure]:
    missing = sorted(results.ingest["missing_calls"].items(), key=lambda item: -item[1])
    percent = 100 * np.array([count for _, count in missing]) / results.store.snps
    if not percent.any():
        return []
    ranks, poor = np.arange(1, len(missing) + 1), percent > 100 * POOR_SAMPLE
    x, y = axis("Samples, worst first", ranks, whole=True), axis("Calls missing (%)", percent, 0, 1)
    chart = Chart("Missing calls by sample", x, y)
    chart.dots(ranks[~poor], percent[~poor], BLUE)
    chart.dots(ranks[poor], percent[poor], VERMILION)
    worst = [
        f"{shortened(name, 40)} ({share:.1f}%)"
        for (name, _), share in zip(missing, percent, strict=True)
        if share
    ]
    note = f"A step in the curve suggests a poor batch. Worst: {', '.join(worst[:_NAMED_SAMPLES])}."
    return [Figure(chart.drawing, note)]


def genome_pca(folder: Path, variance: list[float]) -> list[Figure]:
    rows = read_table(folder / "pca.tsv")
    if not rows or "pc2" not in rows[0]:
        return []
    populations = np.array([row["population"] for row in rows])
    styles = [(colour, square) for square in (False, True) for colour in SERIES]
    named = sorted(name for name, _ in Counter(populations.tolist()).most_common(len(styles)))
    legend = [(name, *style) for name, style in zip(named, styles, strict=False)]
    others = ~np.isin(populations, named)
    pc1, pc2 = (np.array([number(row[key]) for row in rows]) for key in ("pc1", "pc2"))
    x, y = (
        axis(f"PC{k + 1} ({variance[k] or 0:.1%} of variance)", values) for k, values in enumerate((pc1, pc2))
    )
    entries = legend + keys(("others", LIGHT_GREY)) * int(others.any()) if len(legend) > 1 else []
    chart = Chart("Genome-wide PCA", x, y, legend=entries)
    chart.dots(pc1[others], pc2[others], LIGHT_GREY)
    for name, colour, square in legend:
        chart.dots(pc1[populations == name], pc2[populations == name], colour, square=square)
    note = "A dot for each sample. Clusters within one population are hidden structure, or a large inversion."
    return [Figure(chart.drawing, note)]


def model_figures(scan: Scan, trained_here: bool) -> list[Figure]:
    facts, figures = scan.facts, []
    resemblance, misfits = facts.get("resemblance") or {}, facts["misfits"]
    if resemblance.get("spectrum", {}).get("x"):
        figures.append(_spectrum(resemblance["spectrum"], misfits.get("spectrum", "The spectra agree.")))
    comparisons = {
        "spacing": (
            "Spacing of SNPs",
            "Quantile",
            "Bases to the next SNP",
            "The distances between SNPs agree.",
        ),
        "scores": (
            *("Scores", "Quantile", "Highest score of a window"),
            "The genome does not score far above its simulations. Sweeps lift the right end.",
        ),
    }
    for key, (title, x_label, y_label, note) in comparisons.items():
        if resemblance.get(key, {}).get("x"):
            x, data, simulated = (
                np.array(resemblance[key][name], float) for name in ("x", "data", "simulated")
            )
            series = [("Neutral simulations", ORANGE, simulated), ("Data", BLUE, data)]
            chart = _curves(
                f"{title}: data and model", axis(x_label, x), axis(y_label, data, simulated), x, series
            )
            figures.append(Figure(chart.drawing, misfits.get(key, note)))
    if facts.get("groups") and facts["groups"][0].get("history"):
        figures.append(_history(facts["groups"][0]["history"]))
    if (facts.get("training") or {}).get("epochs") and trained_here:
        figures.append(_training(facts["training"]))
    if power := {kind: share for kind, share in (facts.get("power") or {}).items() if share is not None}:
        figures.append(_power(power))
    return figures


def _spectrum(spectrum: dict[str, list[float]], note: str) -> Figure:
    starts, data, simulated = (np.array(spectrum[name], float) for name in ("x", "data", "simulated"))
    ticks = [(place, f"{start:.2g}") for place, start in enumerate(starts)][:: 1 + len(starts) // 7]
    x, y = (
        Axis("Minor allele frequency, in widening bins", -0.2, len(starts), ticks),
        axis("Share of SNPs", data, simulated, 0),
    )
    legend = keys(("Neutral simulations", ORANGE), ("Data", BLUE))
    chart = Chart("Frequency spectrum: data and model", x, y, height=245, legend=legend)
    places = np.arange(len(starts))
    chart.boxes(places + 0.1, places + 0.5, 0, simulated, ORANGE)
    chart.boxes(places + 0.5, places + 0.9, 0, data, BLUE)
    return Figure(chart.drawing, note)


def _curves(
    title: str, x_axis: Axis, y_axis: Axis, x: np.ndarray, series: list[tuple[str, str, np.ndarray]]
) -> Chart:
    chart = Chart(
        title, x_axis, y_axis, height=245, legend=keys(*((name, colour) for name, colour, _ in series))
    )
    for _, colour, y in series:
        chart.line(x, y, colour)
        chart.dots(x, y, colour)
    return chart


def _history(history: dict[str, list[float]]) -> Figure:
    later = np.log10([time for time in history["times"][1:] if time > 0] or [0.1])
    sizes = np.log10(history["sizes"][-len(later) - 1 :])
    edges = np.r_[later[0] - 0.5, later[: len(sizes) - 1], later[-1] + 0.5]
    x, y = log_axis("Time ago (4N generations)", edges), log_axis("Relative size", sizes, [-0.35, 0.35])
    chart = Chart("History that was simulated", x, y)
    chart.line(np.repeat(edges, 2)[1:-1], np.repeat(sizes, 2), BLUE, 2)
    return Figure(
        chart.drawing,
        "Simulations vary around this history. It serves the null, and is no estimate to publish.",
    )


def _training(training: dict[str, Any]) -> Figure:
    epochs = training["epochs"]
    x = np.arange(1, len(epochs) + 1)
    train, validation = (
        np.array([epoch[key] for epoch in epochs], float) for key in ("train_loss", "validation_loss")
    )
    series = [("Training", ORANGE, train), ("Validation", BLUE, validation)]
    chart = _curves("Training", axis("Epoch", x, whole=True), axis("Loss", train, validation, 0), x, series)
    chart.mark(training["best_epoch"], GREY)
    accuracy = epochs[training["best_epoch"] - 1]["validation_accuracy"]
    return Figure(
        chart.drawing,
        f"Both should fall. The dashed epoch was kept, with validation accuracy {accuracy:.1%}.",
    )


def _power(power: dict[str, float]) -> Figure:
    percent, places = 100 * np.array(list(power.values())), np.arange(len(power))
    x = category_axis("Kind of sweep", [_SWEEP_KINDS.get(kind, kind) for kind in power])
    chart = Chart("Power", x, axis("Simulated sweeps found (%)", 0, 105))
    chart.boxes(places - 0.3, places + 0.3, 0, percent, BLUE)
    for place, value in zip(chart.across(places), percent, strict=True):
        chart.add(svg.text(place, float(chart.down(value)) - 4, f"{value:.0f}%", "middle", colour=INK))
    return Figure(chart.drawing, "Where power is low, the absence of a call says little.")
