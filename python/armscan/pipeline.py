"""The stages in turn on one machine, as main.nf runs them on many."""

from collections.abc import Sequence
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.options import SHIPPED, File, RunOptions, takes_options
from armscan.core.outputs import check_output
from armscan.core.scratch import scratch_directory
from armscan.core.tables import read_json
from armscan.formats.side_files.genes import read_genes
from armscan.installation import check_installation
from armscan.inversions.stage import call_inversions
from armscan.report.stage import RESULT_FILES, write_report
from armscan.store.building.ingest import ingest


@takes_options("run")
def run(inputs: File | Sequence[File], outdir: File, *, chosen: RunOptions) -> Path:
    """Call sweeps and inversions in files of genotypes, and return `outdir`, which holds the results.

    The options are those of `armscan run`. Each stage's folder is kept in `workdir` if one is given;
    otherwise they are made in a hidden folder on the results' disk, and removed at the end.
    """
    inputs = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    read = [*inputs, *chosen.files("run")]
    # The model of an earlier run in `outdir` stays there, since users are told to scan with it.
    check_output(outdir, RESULT_FILES, [file for file in read if file is not chosen.model], keep=chosen.model)
    if chosen.workdir is not None:
        _check_workdir(Path(chosen.workdir).resolve(), Path(outdir).resolve(), read)
    check_installation(chosen)
    with scratch_directory(outdir) as scratch:
        work = Path(chosen.workdir or scratch)
        store = ingest(inputs, work / "store", **chosen.of("ingest"))
        # A faulty annotation should not wait for the scans.
        annotation = None if chosen.genes is None else read_genes(chosen.genes, store)
        call_inversions(store, work / "inversions", **chosen.of("inversions"))
        fit, scans = (None, []) if chosen.only == "inversions" else _scan_populations(work, chosen)
        return write_report(
            store,
            outdir,
            inversions=work / "inversions",
            fit=fit,
            scans=scans,
            options={"input": [Path(file).name for file in inputs], **chosen.recorded()},
            annotation=annotation,
            keep=chosen.model,
            **chosen.of("report"),
        )


def _check_workdir(workdir: Path, outdir: Path, inputs: Sequence[File]) -> None:
    """Refuse a --workdir whose stages would collide with the results, or replace an input."""
    stages = [workdir / name for name in ("store", "inversions", "fit")]
    if workdir in (outdir, outdir / "inversions") or any(map(outdir.is_relative_to, stages)):
        raise InputError(
            "The stages in --workdir would mix with the results in --outdir. Give another, such as "
            f"{outdir}.work."
        )
    # Training is not repeated when a model is given, so one in a folder from export is safe.
    for suffix in ("simulations", "trained", "calibrated", "scan"):
        stages += workdir.glob(f"*.{suffix}")
    for stage in stages:
        check_output(stage, inputs=inputs)


def _scan_populations(work: Path, chosen: RunOptions) -> tuple[Path, list[Path]]:
    """Fit, train each model of the fit's plan if that is asked for, and scan.

    Returns the fit and the scans.
    """
    from armscan.sweeps import stage as sweeps

    fit = sweeps.fit(work / "store", work / "fit", inversions=work / "inversions", **chosen.of("fit"))
    plan, scans = read_json(fit / "plan.json"), []
    for name in [model["id"] for model in plan["models"] if chosen.trains]:
        simulations = sweeps.simulate(fit, work / f"{name}.simulations", model=name, **chosen.of("simulate"))
        trained = sweeps.train(simulations, work / f"{name}.trained", **chosen.of("train"))
        sweeps.export(trained, work / f"{name}.exported")
    for population in plan["populations"]:
        name, model = population["id"], work / f"{population['null']}.calibrated"
        if population["null"] == name:
            network = work / f"{population['model']}.exported" if chosen.trains else chosen.model or SHIPPED
            sweeps.calibrate(network, fit, model, population=name, **chosen.of("calibrate"))
        scans.append(
            sweeps.scan(
                work / "store", model, work / f"{name}.scan", fit=fit, population=name, **chosen.of("scan")
            )
        )
    return fit, scans
