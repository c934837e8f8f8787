"""The stages of the sweep scan. Each reads folders, and writes one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from threadpoolctl import threadpool_limits

from armscan.errors import InputError
from armscan.genotypes.genetic_map import coverage_warnings, read_genetic_map
from armscan.genotypes.ms import is_ms
from armscan.genotypes.store import Store
from armscan.outputs import Inputs, output_directory
from armscan.parallel import ordered_map, thread_count
from armscan.progress import log, tracked
from armscan.provenance import identity_of, read_stage
from armscan.scratch import scratch_directory
from armscan.simulation.scenarios import scenario_named
from armscan.sweeps import plan, simulating
from armscan.sweeps.architecture import Architecture
from armscan.sweeps.calibration import calibrate_model
from armscan.sweeps.classes import read_examples, read_regions
from armscan.sweeps.devices import require_extras, training_device
from armscan.sweeps.evaluation import evaluate_model
from armscan.sweeps.examples import CLASSES
from armscan.sweeps.fitting import fit_populations
from armscan.sweeps.model import Model
from armscan.sweeps.recombination import GeneticMap
from armscan.sweeps.results import write_replicate_scores, write_scan
from armscan.sweeps.scan import judge_group, score_group
from armscan.sweeps.trained import Trained
from armscan.tables import write_json

File = str | Path


def fit(
    store: File | Store,
    outdir: File,
    *,
    inversions: File | None = None,
    demography: File | None = None,
    genetic_map: File | None = None,
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Fit each population, clear of the called `inversions`, and plan the models that they need."""
    store = Store.open(store)
    inputs = [store, inversions, demography, genetic_map]
    with output_directory(outdir, ["plan.json"], inputs) as folder, threadpool_limits(1):
        warnings = []
        if genetic_map is not None:
            maps = read_genetic_map(genetic_map, store)
            GeneticMap(maps).save(folder / "map.npz")
            warnings = coverage_warnings(maps, store)
        fits = fit_populations(store, inversions, demography, seed, threads)
        plan.write_plan(folder, store, fits, identity_of("inversions", inversions), warnings)
    return Path(outdir)


def simulate(
    fit: File | None,
    outdir: File,
    *,
    model: str = "m1",
    shard: int | None = None,
    scenario: str | None = None,
    simulations: int | None = None,
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Simulate neutral and swept regions for a `model` of a fit's plan, or for a `scenario` of the paper.

    `simulations` is the number in all shards together. Without `shard`, every shard is written.
    """
    if (fit is None) == (scenario is None):
        raise InputError("Give either a folder from armscan fit, or --scenario.")
    if fit is None:
        draw, folded = simulating.scenario_draws(scenario_named(str(scenario))), False
        simulations = simulating.SCENARIO_REGIONS if simulations is None else simulations
    else:
        draw, folded = simulating.fitted_draws(plan.read_members(fit, model))
        simulations = simulating.FITTED_REGIONS if simulations is None else simulations
    return write_shards(
        draw, outdir, simulations, shard=shard, seed=seed, threads=threads, folded=folded, inputs=[fit]
    )


def write_shards(
    draw: simulating.Draw,
    outdir: File,
    simulations: int,
    *,
    shard: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    classes: Sequence[str] = CLASSES,
    folded: bool = False,
    inputs: Inputs = (),
) -> Path:
    """Write one `shard` of so many `simulations`, or all of them, with the two classes in turn."""
    if shard is not None and not 0 <= shard < plan.SHARDS:
        raise InputError(f"--shard is {shard}. Give 0 to {plan.SHARDS - 1}, or leave it out for all.")
    shards = range(plan.SHARDS) if shard is None else [shard]
    # Whole shards run side by side as far as the threads divide evenly, so that none waits on a write.
    across = math.gcd(thread_count(threads), len(shards))
    within = thread_count(threads) // across
    with output_directory(outdir, [f"shard-{number}.npz" for number in range(plan.SHARDS)], inputs) as folder:

        def write(number: int) -> None:
            examples = simulating.simulate_shard(draw, number, simulations, seed, within, classes, folded)
            examples.save(folder / f"shard-{number}.npz")

        list(tracked("Simulating", ordered_map(write, shards, across), len(shards)))
    return Path(outdir)


def train(
    simulations: Sequence[File] | File,
    outdir: File,
    *,
    network: str = "wide",
    layers: int | None = None,
    channels: int | None = None,
    kernel: int | None = None,
    stride: int | None = None,
    window: int | None = None,
    fusion: str | None = None,
    recipe: str = "fast",
    epochs: int | None = None,
    length: float | None = None,
    device: str = "auto",
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Train on folders from `simulate`, or on ms and .trees files of `length` bases, as CLASS=FILE.

    `layers` to `fusion` change FAST-NN's shape. Training uses one thread whatever `threads` allows.
    """
    shape = Architecture.named(
        network, layers=layers, channels=channels, kernel=kernel, stride=stride, window=window, fusion=fusion
    )
    device = training_device(device)
    from armscan.sweeps.training import Recipe, train_network

    with output_directory(outdir, ["weights.npz"]) as folder:
        chosen = Recipe.named(recipe, shape, epochs)
        trained = train_network(read_examples(simulations, length), shape, chosen, device, seed)
        trained.save(folder / "weights.npz")
    log.info("Validation accuracy %.3f, at epoch %d", trained.accuracy, trained.training["best_epoch"])
    return Path(outdir)


def export(trained: File, outdir: File) -> Path:
    """Write the dense form of a folder from `train` as model.onnx."""
    require_extras(exporting=True)
    from armscan.sweeps.export import dense_model

    with output_directory(outdir, ["model.onnx"], [trained]) as folder:
        (folder / "model.onnx").write_bytes(dense_model(Trained.load(Path(trained, "weights.npz"))))
    return Path(outdir)


def evaluate(
    model: File,
    simulations: Sequence[File] | File,
    outdir: File,
    *,
    length: float | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Path:
    """Write evaluation.json: accuracy, confusion matrix and ROC on held-out simulations."""
    with output_directory(outdir, ["evaluation.json"], [model]) as folder:
        result = evaluate_model(Model.open(model, device), read_examples(simulations, length), threads)
        write_json(folder / "evaluation.json", result)
    log.info("Accuracy %.4f on %d simulations", result["accuracy"], result["simulations"])
    return Path(outdir)


def calibrate(
    model: File,
    fit: File,
    outdir: File,
    *,
    population: str = "p1",
    device: str = "auto",
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Write model.onnx: `model` with the null and the power for one population of a fit."""
    opened, fitted = Model.open(model, device), plan.read_population(fit, population)
    with output_directory(outdir, ["model.onnx"], [model, fit]) as folder:
        calibration = calibrate_model(opened, fitted, Path(fit, "map.npz").exists(), seed, threads)
        (folder / "model.onnx").write_bytes(opened.calibrated(asdict(calibration)))
    return Path(outdir)


def scan(
    store: File | Store,
    model: File,
    outdir: File,
    *,
    fit: File | None = None,
    population: str = "p1",
    length: float | None = None,
    device: str = "auto",
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Scan one population of a store. Without a `fit`, or a calibration for it, those are made first.

    In place of a store, an ms or .trees file of `length` bases gives scores.tsv alone.
    """
    opened = Model.open(model, device)
    if Path(store).is_file() and (Path(store).suffix == ".trees" or is_ms(Path(store))):
        with output_directory(outdir, ["scores.tsv"], [store, model]) as folder:
            write_replicate_scores(folder / "scores.tsv", opened, read_regions(Path(store), length))
        return Path(outdir)
    store = Store.open(store)
    with (
        output_directory(outdir, ["regions.tsv", "model.onnx"], [store, model, fit]) as folder,
        scratch_directory(folder) as scratch,
    ):
        fit = fit or _fit(store, scratch / "fit", seed=seed, threads=threads)
        planned = read_stage("fit", fit, store=store.identity)
        origin = {"made_from": planned["made_from"] | {"fit": identity_of("fit", fit)}, "plan": planned}
        fitted, genetic_map = plan.read_population(fit, population), GeneticMap.load(Path(fit, "map.npz"))
        calibration = calibrate_model(opened, fitted, bool(genetic_map.chroms), seed, threads)
        groups = [
            judge_group(group, score_group(store, opened, group, threads), nulls, genetic_map)
            for group, nulls in zip(fitted.groups, calibration.nulls, strict=True)
        ]
        write_scan(folder, store, opened, fitted, calibration, groups, origin)
        (folder / "model.onnx").write_bytes(opened.calibrated(asdict(calibration)))
    return Path(outdir)


# `scan` has an option of the same name.
_fit: Callable[..., Path] = fit
