"""The stages of the sweep scan. Each reads folders, and writes one."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from threadpoolctl import threadpool_limits

from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import output_directory
from armscan.core.progress import log
from armscan.core.provenance import identity_of, read_stage
from armscan.core.scratch import scratch_directory
from armscan.core.tables import write_json
from armscan.formats.ms import is_ms
from armscan.formats.side_files.genetic_map import coverage_warnings, read_genetic_map
from armscan.store.reading import Store
from armscan.sweeps.calibration.neutral_scores import calibrate_model
from armscan.sweeps.calibration.recombination import GeneticMap
from armscan.sweeps.fit import plan
from armscan.sweeps.fit.populations import fit_populations
from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.devices import require_extras, training_device
from armscan.sweeps.network.model import Model
from armscan.sweeps.network.trained import Trained
from armscan.sweeps.scan.results import write_replicate_scores, write_scan
from armscan.sweeps.scan.scoring import judge_group, score_group
from armscan.sweeps.training import simulating
from armscan.sweeps.training.evaluation import evaluate_model
from armscan.sweeps.training.sources import read_examples, read_regions


@takes_options("fit")
def fit(store: File | Store, outdir: File, *, inversions: File | None = None, chosen: RunOptions) -> Path:
    """Fit each population, clear of the called `inversions`, and plan the models that they need."""
    store = Store.open(store)
    inputs = [store, inversions, chosen.demography, chosen.genetic_map]
    with output_directory(outdir, ["plan.json"], inputs) as folder, threadpool_limits(1):
        warnings = []
        if chosen.genetic_map is not None:
            maps = read_genetic_map(chosen.genetic_map, store)
            GeneticMap(maps).save(folder / "map.npz")
            warnings = coverage_warnings(maps, store)
        fits = fit_populations(store, inversions, chosen.demography, chosen.seed, chosen.threads)
        plan.write_plan(folder, store, fits, identity_of("inversions", inversions), warnings)
    return Path(outdir)


@takes_options("simulate")
def simulate(
    fit: File,
    outdir: File,
    *,
    model: str = "m1",
    shard: int | None = None,
    simulations: int | None = None,
    chosen: RunOptions,
) -> Path:
    """Simulate neutral and swept regions for a `model` of a fit's plan."""
    batch = simulating.fitted_cohorts(plan.read_members(fit, model))
    count = simulating.FITTED_REGIONS if simulations is None else simulations
    return simulating.write_shards(batch, outdir, count, shard, chosen, inputs=[fit])


@takes_options("train")
def train(
    simulations: Sequence[File] | File,
    outdir: File,
    *,
    recipe: str = "fast",
    epochs: int | None = None,
    length: float | None = None,
    chosen: RunOptions,
    **changes: int | str | None,
) -> Path:
    """Train on folders from `simulate`, or on ms and .trees files of `length` bases, as CLASS=FILE.

    `changes` may give FAST-NN other layers, channels, kernel, stride, window or fusion. The weights do not
    depend on `threads`, which only prepare the minibatches.
    """
    shape = Architecture.named(chosen.network, **changes)
    device = training_device(chosen.device)
    from armscan.sweeps.training.optimising import Recipe, train_network

    with output_directory(outdir, ["weights.npz"]) as folder:
        schedule = Recipe.named(recipe, shape, epochs)
        trained = train_network(
            read_examples(simulations, length), shape, schedule, device, chosen.seed, chosen.threads
        )
        trained.save(folder / "weights.npz")
    log.info("Validation accuracy %.3f, at epoch %d", trained.accuracy, trained.training["best_epoch"])
    return Path(outdir)


def export(trained: File, outdir: File) -> Path:
    """Write the dense form of a folder from `train` as model.onnx."""
    require_extras(exporting=True)
    from armscan.sweeps.network.export import dense_model

    with output_directory(outdir, ["model.onnx"], [trained]) as folder:
        (folder / "model.onnx").write_bytes(dense_model(Trained.load(Path(trained, "weights.npz"))))
    return Path(outdir)


@takes_options("evaluate")
def evaluate(
    model: File,
    simulations: Sequence[File] | File,
    outdir: File,
    *,
    length: float | None = None,
    chosen: RunOptions,
) -> Path:
    """Write evaluation.json: accuracy, confusion matrix and ROC on held-out simulations."""
    with output_directory(outdir, ["evaluation.json"], [model]) as folder:
        result = evaluate_model(
            Model.open(model, chosen.device), read_examples(simulations, length), chosen.threads
        )
        write_json(folder / "evaluation.json", result)
    log.info("Accuracy %.4f on %d simulations", result["accuracy"], result["simulations"])
    return Path(outdir)


@takes_options("calibrate")
def calibrate(model: File, fit: File, outdir: File, *, population: str = "p1", chosen: RunOptions) -> Path:
    """Write model.onnx: `model` with the null and the power for one population of a fit."""
    opened, fitted = Model.open(model, chosen.device), plan.read_population(fit, population)
    with output_directory(outdir, ["model.onnx"], [model, fit]) as folder:
        calibration = calibrate_model(
            opened, fitted, Path(fit, "map.npz").exists(), chosen.seed, chosen.threads
        )
        (folder / "model.onnx").write_bytes(opened.calibrated(asdict(calibration)))
    return Path(outdir)


@takes_options("scan")
def scan(
    store: File | Store,
    model: File,
    outdir: File,
    *,
    fit: File | None = None,
    population: str = "p1",
    length: float | None = None,
    chosen: RunOptions,
) -> Path:
    """Scan one population of a store. Without a `fit`, or a calibration for it, those are made first.

    In place of a store, an ms or .trees file of `length` bases gives scores.tsv alone.
    """
    opened = Model.open(model, chosen.device)
    if Path(store).is_file() and (Path(store).suffix == ".trees" or is_ms(Path(store))):
        with output_directory(outdir, ["scores.tsv"], [store, model]) as folder:
            write_replicate_scores(folder / "scores.tsv", opened, read_regions(Path(store), length))
        return Path(outdir)
    store = Store.open(store)
    with (
        output_directory(outdir, ["regions.tsv", "model.onnx"], [store, model, fit]) as folder,
        scratch_directory(folder) as scratch,
    ):
        fit = fit or _fit(store, scratch / "fit", seed=chosen.seed, threads=chosen.threads)
        planned = read_stage("fit", fit, store=store.identity)
        origin = {"made_from": planned["made_from"] | {"fit": identity_of("fit", fit)}, "plan": planned}
        fitted, genetic_map = plan.read_population(fit, population), GeneticMap.load(Path(fit, "map.npz"))
        calibration = calibrate_model(opened, fitted, bool(genetic_map.chroms), chosen.seed, chosen.threads)
        groups = [
            judge_group(group, score_group(store, opened, group, chosen.threads), nulls, genetic_map)
            for group, nulls in zip(fitted.groups, calibration.nulls, strict=True)
        ]
        write_scan(folder, store, opened, fitted, calibration, groups, origin)
        (folder / "model.onnx").write_bytes(opened.calibrated(asdict(calibration)))
    return Path(outdir)


# `scan` has an option of the same name.
_fit: Callable[..., Path] = fit
