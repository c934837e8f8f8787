"""The stages of the sweep scan."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import armscan
from armscan.cli import options as o

Fit = Annotated[Path, o.folder_argument("FIT", "Folder from `armscan fit`.")]
Model = Annotated[Path, Argument(metavar="MODEL.onnx", help="From `armscan export` or `armscan calibrate`.")]
Simulations = Annotated[
    list[str],
    Argument(
        metavar="SIMULATIONS", help="Folders from `armscan simulate`, or CLASS=FILE for ms and .trees files."
    ),
]
Length = Annotated[float | None, Option(metavar="BASES", help="The length of an ms file's regions.")]
Recipe = Annotated[
    Literal["fast", "augmented", "paper"],
    Option(help="augmented suits few simulations; paper is the paper's schedule."),
]
Epochs = Annotated[
    int | None, Option(metavar="N", help="Passes over the simulations.  [default: the recipe's]")
]
Shard = Annotated[
    int | None, Option(metavar="I", min=0, help="Write only this shard, from 0.  [default: all]")
]
Population = Annotated[
    str, Option(metavar="ID", help="A population's name, or its id in the fit's plan.json.")
]


def fit(
    store: o.Store,
    outdir: o.Outdir,
    inversions: o.Inversions = None,
    demography: o.Demography = None,
    genetic_map: o.GeneticMap = None,
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Fit each population's history, and plan the simulations."""
    armscan.fit(
        store,
        outdir,
        inversions=inversions,
        demography=demography,
        genetic_map=genetic_map,
        seed=seed,
        threads=threads,
    )


def simulate(
    outdir: o.Outdir,
    fit: Annotated[Path | None, o.folder_argument("FIT", "Folder from `armscan fit`.")] = None,
    model: Annotated[str, Option(metavar="ID", help="A model's id in the fit's plan.json.")] = "m1",
    scenario: Annotated[
        str | None, Option(metavar="D1..D6", help="Simulate this scenario of the FAST-NN paper, with no fit.")
    ] = None,
    simulations: Annotated[int | None, Option(metavar="N", help="Regions in all shards together.")] = None,
    shard: Shard = None,
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Simulate neutral and swept regions to train on."""
    armscan.simulate(
        fit,
        outdir,
        model=model,
        shard=shard,
        scenario=scenario,
        simulations=simulations,
        seed=seed,
        threads=threads,
    )


def train(
    simulations: Simulations,
    outdir: o.Outdir,
    network: o.Network = "wide",
    layers: Annotated[int | None, Option(metavar="N", help="fast-nn: blocks.  [default: 3]")] = None,
    channels: Annotated[int | None, Option(metavar="N", help="fast-nn: channels.  [default: 80]")] = None,
    kernel: Annotated[int | None, Option(metavar="N", help="fast-nn: kernel width.  [default: 2]")] = None,
    stride: Annotated[int | None, Option(metavar="N", help="fast-nn: stride.  [default: 1]")] = None,
    window: Annotated[int | None, Option(metavar="SNPS", help="fast-nn: window.  [default: 128]")] = None,
    fusion: Annotated[
        Literal["early", "late", "none"] | None,
        Option(help="fast-nn: where distances enter.  [default: early]"),
    ] = None,
    recipe: Recipe = "fast",
    epochs: Epochs = None,
    length: Length = None,
    device: o.Device = "auto",
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Train a network on simulations, keeping its best epoch."""
    armscan.train(
        simulations,
        outdir,
        network=network,
        layers=layers,
        channels=channels,
        kernel=kernel,
        stride=stride,
        window=window,
        fusion=fusion,
        recipe=recipe,
        epochs=epochs,
        length=length,
        device=device,
        seed=seed,
        threads=threads,
    )


def export(
    trained: Annotated[Path, o.folder_argument("TRAINED", "Folder from `armscan train`.")], outdir: o.Outdir
) -> None:
    """Write a trained network's dense form as model.onnx."""
    armscan.export(trained, outdir)


def evaluate(
    model: Model,
    simulations: Simulations,
    outdir: o.Outdir,
    length: Length = None,
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Measure accuracy, confusion and ROC on held-out simulations."""
    armscan.evaluate(model, simulations, outdir, length=length, device=device, threads=threads)


def calibrate(
    model: Model,
    fit: Fit,
    outdir: o.Outdir,
    population: Population = "p1",
    device: o.Device = "auto",
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Give a model one population's null distribution."""
    armscan.calibrate(model, fit, outdir, population=population, device=device, seed=seed, threads=threads)


def scan(
    store: Annotated[
        Path, Argument(metavar="STORE", help="Folder from `armscan ingest`, or an ms or .trees file.")
    ],
    model: Model,
    outdir: o.Outdir,
    fit: o.Fit = None,
    population: Population = "p1",
    length: Length = None,
    device: o.Device = "auto",
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Score a population's genome, and find its swept regions."""
    armscan.scan(
        store,
        model,
        outdir,
        fit=fit,
        population=population,
        length=length,
        device=device,
        seed=seed,
        threads=threads,
    )
