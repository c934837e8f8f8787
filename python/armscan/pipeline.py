"""The stages in turn on one machine, as main.nf runs them on many."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscan.errors import InputError
from armscan.genotypes.files import require_readable
from armscan.genotypes.ingest import ingest
from armscan.installation import check_installation
from armscan.inversions.stage import call_inversions
from armscan.outputs import check_output
from armscan.parallel import thread_count
from armscan.report.genes import read_genes
from armscan.report.stage import RESULT_FILES, check_options, report
from armscan.scratch import scratch_directory
from armscan.sweeps.architecture import Architecture
from armscan.tables import read_json

File = str | Path


def run(
    inputs: File | Sequence[File],
    outdir: File,
    *,
    samples: File | None = None,
    arms: File | None = None,
    mask: File | None = None,
    callable: File | None = None,
    ancestral: File | None = None,
    genes: File | None = None,
    genetic_map: File | None = None,
    model: File | None = None,
    demography: File | None = None,
    only: str | None = None,
    regions: Sequence[str] = (),
    fdr: float = 0.05,
    network: str = "wide",
    device: str = "auto",
    seed: int = 1,
    threads: int | None = None,
    workdir: File | None = None,
) -> Path:
    """Call sweeps and inversions in VCF or BCF files, and return `outdir`, which holds the results.

    The options are those of `armscan run`. Each stage's folder is kept in `workdir` if one is given;
    otherwise they are made in a hidden folder on the results' disk, and removed at the end.
    """
    inputs = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    regions = [regions] if isinstance(regions, str) else list(regions)
    cohort = {"samples": samples, "arms": arms, "mask": mask, "callable": callable, "ancestral": ancestral}
    files = cohort | {"genes": genes, "genetic_map": genetic_map, "model": model}
    _refuse_early(files, only, fdr, seed)
    thread_count(threads)
    Architecture.named(network)
    # The model of an earlier run in `outdir` stays there, as users are told to scan with it.
    read = [*inputs, *cohort.values(), genes, genetic_map, demography]
    check_output(outdir, RESULT_FILES, read, keep=model)
    if workdir is not None:
        _check_workdir(Path(workdir).resolve(), Path(outdir).resolve(), [*read, model])
    check_installation(only=only, model=model, device=device)
    # Names without their folders: a report is shared, and its author's paths should not go with it.
    options = {
        "input": [Path(file).name for file in inputs],
        **{name: file and Path(file).name for name, file in (files | {"demography": demography}).items()},
        **{"only": only, "region": regions, "fdr": fdr, "network": network, "device": device, "seed": seed},
    }

    with scratch_directory(outdir) as scratch:
        work = scratch if workdir is None else Path(workdir)
        store, inversions = work / "store", work / "inversions"
        ingest(inputs, store, **cohort, threads=threads)
        annotation = None if genes is None else read_genes(genes, store)
        call_inversions(store, inversions, regions=regions, seed=seed, threads=threads)
        fit, scans = None, []
        if only != "inversions":
            from armscan.sweeps import stage as sweeps

            fit = work / "fit"
            sweeps.fit(
                store,
                fit,
                inversions=inversions,
                demography=demography,
                genetic_map=genetic_map,
                seed=seed,
                threads=threads,
            )
            scans = _scan_populations(store, fit, work, model, network, device, seed, threads)
        report(
            store,
            outdir,
            inversions=inversions,
            fit=fit,
            scans=scans,
            genes=annotation,
            fdr=fdr,
            only=only,
            options=options,
            keep=model,
        )
    return Path(outdir)


def _refuse_early(files: dict[str, File | None], only: str | None, fdr: float, seed: int) -> None:
    """Refuse now what a late stage would refuse after all the work before it."""
    require_readable(**files)
    check_options(fdr, only)
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give 0 or more.")


def _check_workdir(workdir: Path, outdir: Path, inputs: Sequence[File | None]) -> None:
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


def _scan_populations(
    store: Path,
    fit: Path,
    work: Path,
    given: File | None,
    network: str,
    device: str,
    seed: int,
    threads: int | None,
) -> list[Path]:
    """Train each model of the fit's plan unless one is `given`, then scan each population."""
    from armscan.sweeps import stage as sweeps

    plan = read_json(fit / "plan.json")
    for name in [] if given else [model["id"] for model in plan["models"]]:
        simulations, trained = work / f"{name}.simulations", work / f"{name}.trained"
        sweeps.simulate(fit, simulations, model=name, seed=seed, threads=threads)
        sweeps.train([simulations], trained, network=network, device=device, seed=seed, threads=threads)
        sweeps.export(trained, work / f"{name}.exported")
    scans = []
    for population in plan["populations"]:
        name = population["id"]
        model = given or work / f"{population['model']}.exported" / "model.onnx"
        calibrated, scan = work / f"{name}.calibrated", work / f"{name}.scan"
        shared: dict[str, Any] = {"population": name, "device": device, "seed": seed, "threads": threads}
        sweeps.calibrate(model, fit, calibrated, **shared)
        sweeps.scan(store, calibrated / "model.onnx", scan, fit=fit, **shared)
        scans.append(scan)
    return scans
