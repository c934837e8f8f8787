"""The stages of the sweep scan."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import armscan
from armscan.cli import options as o

Fit = Annotated[Path, o.folder_argument("FIT", "Folder from `armscan fit`.")]
Model = Annotated[Path, Argument(metavar="MODEL.onnx", help="From `armscan export` or `armscan calibrate`.")]
Simulations = Annotated[
    list[Path], Argument(metavar="SIMULATIONS", help="Folders from `armscan simulate`, or ms files.")
]
Population = Annotated[str, Option(metavar="ID", help="A population's id in the fit's plan.json.")]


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
    fit: Fit,
    outdir: o.Outdir,
    model: Annotated[str, Option(metavar="ID", help="A model's id in the fit's plan.json.")] = "m1",
    shard: Annotated[
        int | None, Option(metavar="I", min=0, help="Write only this shard, from 0.  [default: all]")
    ] = None,
    network: o.Network = "wide",
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Simulate neutral and swept regions that resemble the cohort."""
    armscan.simulate(fit, outdir, model=model, shard=shard, network=network, seed=seed, threads=threads)


def train(
    simulations: Simulations,
    outdir: o.Outdir,
    network: o.Network = "wide",
    device: o.Device = "auto",
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Train a network on simulations, keeping its best epoch."""
    armscan.train(simulations, outdir, network=network, device=device, seed=seed, threads=threads)


def export(
    trained: Annotated[Path, o.folder_argument("TRAINED", "Folder from `armscan train`.")], outdir: o.Outdir
) -> None:
    """Write a trained network's dense form as model.onnx."""
    armscan.export(trained, outdir)


def evaluate(
    model: Model,
    simulations: Simulations,
    outdir: o.Outdir,
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Measure accuracy, confusion and ROC on held-out simulations."""
    armscan.evaluate(model, simulations, outdir, device=device, threads=threads)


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
    store: Annotated[Path, Argument(metavar="STORE", help="Folder from `armscan ingest`, or an ms file.")],
    model: Model,
    outdir: o.Outdir,
    fit: o.Fit = None,
    population: Population = "p1",
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Score a population's genome, and find its swept regions."""
    armscan.scan(store, model, outdir, fit=fit, population=population, device=device, threads=threads)
