"""The FAST-NN paper's search over layers, channels, kernel and stride."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from armscan.errors import InputError
from armscan.outputs import output_directory
from armscan.progress import tracked
from armscan.sweeps.architecture import Architecture
from armscan.sweeps.classes import read_examples
from armscan.sweeps.devices import training_device
from armscan.tables import write_json

LAYERS, CHANNELS, KERNELS, STRIDES = (2, 3, 4, 5), (8, 16, 32, 64, 80), (2, 3, 4), (1, 2, 3)


def grid(window: int) -> list[Architecture]:
    """All 180 shapes, some of which see more SNPs than `window` holds."""
    return [
        Architecture("fast-nn", *shape, window=window)
        for shape in product(LAYERS, CHANNELS, KERNELS, STRIDES)
    ]


def name_of(shape: Architecture) -> str:
    return f"layers{shape.layers}-channels{shape.channels}-kernel{shape.kernel}-stride{shape.stride}"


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
    device: str = "auto",
    seed: int = 1,
) -> Path:
    """Train share `part` (from 0) of `parts` of the grid: tried.json, and a folder in models/ for each.

    Every model has the same seed, and so the same split into training and validation.
    """
    if not 0 <= part < parts:
        raise InputError(f"There is no part {part} of {parts}. Parts are numbered from 0 to {parts - 1}.")
    fitting = [shape for shape in grid(window) if shape.fits]
    if not fitting:
        raise InputError(f"No model of the search fits a window of {window} SNPs. Widen it.")
    device = training_device(device)
    from armscan.sweeps.training import Recipe, train_network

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
