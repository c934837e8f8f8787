"""The stages of the sweep scan."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from armscan.cli import parameters as p

Fit = Annotated[Path, p.folder_argument("FIT", "Folder from `armscan fit`.")]
Model = Annotated[
    Path,
    Argument(
        metavar="MODEL.onnx", help="From `armscan export` or `armscan calibrate`, or the word `shipped`."
    ),
]
Simulations = Annotated[
    list[str],
    Argument(
        metavar="SIMULATIONS", help="Folders from `armscan simulate`, or CLASS=FILE for ms and .trees files."
    ),
]
Length = Annotated[float | None, Option(metavar="BASES", help="The length of an ms file's regions.")]
Recipe = Annotated[
    Literal["fast", "augmented", "paper", "long"],
    Option(help="augmented suits few simulations; paper is the paper's schedule; long suits --broad."),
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


@p.forwarded
def fit(
    store: p.Store,
    outdir: p.Outdir,
    inversions: p.Inversions = None,
) -> None:
    """Fit each population's history, and plan the simulations."""


@p.forwarded
def simulate(
    outdir: p.Outdir,
    fit: Annotated[Path | None, p.folder_argument("FIT", "Folder from `armscan fit`.")] = None,
    model: Annotated[str, Option(metavar="ID", help="A model's id in the fit's plan.json.")] = "m1",
    scenario: Annotated[
        str | None, Option(metavar="D1..D6", help="Simulate this scenario of the FAST-NN paper, with no fit.")
    ] = None,
    broad: Annotated[
        bool, Option("--broad", help="Simulate the broad prior of the shipped network, with no fit.")
    ] = False,
    simulations: Annotated[int | None, Option(metavar="N", help="Regions in all shards together.")] = None,
    shard: Shard = None,
) -> None:
    """Simulate neutral and swept regions to train on."""


@p.forwarded
def train(
    simulations: Simulations,
    outdir: p.Outdir,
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
) -> None:
    """Train a network on simulations, keeping its best epoch."""


@p.forwarded
def export(
    trained: Annotated[Path, p.folder_argument("TRAINED", "Folder from `armscan train`.")], outdir: p.Outdir
) -> None:
    """Write a trained network's dense form as model.onnx."""


@p.forwarded
def evaluate(
    model: Model,
    simulations: Simulations,
    outdir: p.Outdir,
    length: Length = None,
) -> None:
    """Measure accuracy, confusion and ROC on held-out simulations."""


@p.forwarded
def calibrate(
    model: Model,
    fit: Fit,
    outdir: p.Outdir,
    population: Population = "p1",
) -> None:
    """Give a model one population's null distribution."""


@p.forwarded
def scan(
    store: Annotated[
        Path, Argument(metavar="STORE", help="Folder from `armscan ingest`, or an ms or .trees file.")
    ],
    model: Model,
    outdir: p.Outdir,
    fit: p.Fit = None,
    population: Population = "p1",
    length: Length = None,
) -> None:
    """Score a population's genome, and find its swept regions."""
