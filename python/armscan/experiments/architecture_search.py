"""The FAST-NN paper's search over layers, channels, kernel and stride."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.options import RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.parallel import check_part
from armscan.core.progress import tracked
from armscan.core.tables import write_json
from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.devices import training_device
from armscan.sweeps.training.sources import read_examples

LAYERS, CHANNELS, KERNELS, STRIDES = (2, 3, 4, 5), (8, 16, 32, 64, 80), (2, 3, 4), (1, 2, 3)


def grid(window: int) -> list[Architecture]:
    """All 180 shapes, some of which see more SNPs than `window` holds."""
    return [
        Architecture("fast-nn", *shape, window=window)
        for shape in product(LAYERS, CHANNELS, KERNELS, STRIDES)
    ]


def name_of(shape: Architecture) -> str:
    return f"layers{shape.layers}-channels{shape.channels}-kernel{shape.kernel}-stride{shape.stride}"


@takes_options("search")
def search_part(
    simulations: Sequence[str | Path] | str | Path,
    outdir: str | Path,
    *,
    part: int = 0,
    parts: int = 1,
    window: int = Architecture.window,
    recipe: str = "fast",
    epochs: int | None = None,
    length: float | None = None,
    chosen: RunOptions,
) -> Path:
    """Train `part` (from 0) of so many `parts` of the grid: tried.json, and a folder in models/ for each.

    Every model has the same seed, and so the same split into training and validation.
    """
    check_part(part, parts)
    fitting = [shape for shape in grid(window) if shape.fits]
    if not fitting:
        raise InputError(f"No model of the search fits a window of {window} SNPs. Widen it.")
    device, seed = training_device(chosen.device), chosen.seed
    from armscan.sweeps.training.optimising import Recipe, train_network

    examples, tried = read_examples(simulations, length), []
    with output_directory(outdir, ["tried.json"]) as folder:
        for shape in tracked("Searching", fitting[part::parts], len(fitting[part::parts])):
            trained = train_network(examples, shape, Recipe.named(recipe, shape, epochs), device, seed)
            (folder / "models" / name_of(shape)).mkdir(parents=True)
            trained.save(folder / "models" / name_of(shape) / "weights.npz")
            best = trained.training["best_epoch"]
            parameters = sum(weights.size for weights in trained.weights.values())
            outcome = trained.training["epochs"][best - 1] | {"best_epoch": best, "parameters": parameters}
            tried.append({"model": name_of(shape), **asdict(shape), **outcome})
        skipped = [{"model": name_of(shape), **asdict(shape)} for shape in grid(window) if not shape.fits]
        settings = {"parts": parts, "window": window, "recipe": recipe, "epochs": epochs, "seed": seed}
        write_json(
            folder / "tried.json", {"part": part, "settings": settings, "tried": tried, "skipped": skipped}
        )
    return Path(outdir)
