"""The ranked table and the plot of an architecture search."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.outputs import output_directory
from armscan.core.tables import read_document, write_table
from armscan.report.figures.chart import Chart, axis, keys, log_axis
from armscan.report.figures.colours import INK, SERIES
from armscan.report.figures.svg import Drawing

COLUMNS = (
    *("rank", "model", "layers", "channels", "kernel", "stride", "parameters"),
    *("validation_accuracy", "validation_loss", "best_epoch", "note"),
)


def rank_models(parts: Sequence[str | Path], outdir: str | Path) -> Path:
    """Join the folders of `search_part` into search.tsv, its plot, and models/."""
    documents = [read_document(part, "tried.json", "search --part") for part in parts]
    settings = documents[0]["settings"]
    numbers = sorted(document["part"] for document in documents)
    if numbers != list(range(settings["parts"])) or any(other["settings"] != settings for other in documents):
        raise InputError(
            f"These are not the {settings['parts']} parts of one search. Give each of them once."
        )
    tried = [model for document in documents for model in document["tried"]]
    tried.sort(
        key=lambda model: (-model["validation_accuracy"], model["validation_loss"] or 0, model["model"])
    )
    rows = [model | {"rank": rank} for rank, model in enumerate(tried, 1)]
    rows += [model | {"note": f"does not fit {settings['window']} SNPs"} for model in documents[0]["skipped"]]
    with output_directory(outdir, ["search.tsv"]) as folder:
        write_table(folder / "search.tsv", COLUMNS, ([row.get(name) for name in COLUMNS] for row in rows))
        _plot(tried).save(folder / "search")
        for part, document in zip(parts, documents, strict=True):
            for name in (model["model"] for model in document["tried"]):
                shutil.copytree(Path(part, "models", name), folder / "models" / name)
    return Path(outdir)


def _plot(ranked: list[dict[str, Any]]) -> Drawing:
    parameters, accuracy, layers = (
        np.array([model[key] for model in ranked]) for key in ("parameters", "validation_accuracy", "layers")
    )
    size, colours = np.log10(parameters), dict(zip(np.unique(layers), SERIES, strict=False))
    legend = keys(*((f"{count} layers", colour) for count, colour in colours.items()))
    axes = log_axis("Parameters", size), axis("Validation accuracy", accuracy)
    chart = Chart(f"Best of {len(ranked)}: {ranked[0]['model']}", *axes, width=640, height=400, legend=legend)
    chart.dots(size[:1], accuracy[:1], INK, radius=5)
    for count, colour in colours.items():
        chart.dots(size[layers == count], accuracy[layers == count], colour, radius=3)
    return chart.drawing
