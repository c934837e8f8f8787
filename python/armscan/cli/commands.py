"""The whole run, and the stages before and after the sweep scan."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import armscan
from armscan.cli import parameters as p
from armscan.cli.summary import print_karyotypes, print_summary
from armscan.core.errors import InputError
from armscan.core.options import RunOptions, flag_of, options_of


def run(inputs: p.Inputs, outdir: p.Outdir = Path("results"), *, chosen: dict[str, Any]) -> None:
    """Go from variant files to tables of calls and a report."""
    armscan.run(inputs, outdir, **chosen)
    print_summary(outdir)


def genotype(
    results: Annotated[Path, p.folder_argument("RESULTS", "The results of an earlier run.")],
    inputs: p.Inputs,
    outdir: p.Outdir,
    *,
    chosen: dict[str, Any],
) -> None:
    """Give new samples the karyotypes of an earlier run's inversions."""
    print_karyotypes(armscan.genotype(results, inputs, outdir, **chosen))


def demo(outdir: p.Outdir = Path("demo"), *, chosen: dict[str, Any]) -> None:
    """Write a small cohort with a planted sweep and inversion."""
    import shlex

    armscan.write_demo(outdir, **chosen)
    vcf, samples, genes = (str(outdir / name) for name in ("cohort.vcf.gz", "samples.tsv", "genes.gff3"))
    print(f"{outdir / 'truth.json'} says what is planted. To find it:")
    print("  " + shlex.join(["armscan", "run", vcf, "--samples", samples, "--genes", genes]))


def check(
    sources: Annotated[Path | None, p.folder_option("Say if this copy of the package differs.")] = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Check that this installation can do a run."""
    import json

    from armscan.core.kernels import cache_folder
    from armscan.installation import check_installation, source_digest, versions

    check_installation(RunOptions(**chosen))
    found: dict[str, object] = {"versions": versions(), "digest": source_digest()}
    found["caches_compiled_code"] = cache_folder() is not None
    if sources is not None:
        found["matches_sources"] = found["digest"] == source_digest(sources)
    print(json.dumps(found, indent=1))


def ingest(
    inputs: p.Inputs,
    outdir: p.Outdir,
    part: Annotated[
        tuple[int, int] | None,
        Option(metavar="I N", help="Decode only part I, from 0, of N. `armscan merge` joins the parts."),
    ] = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Parse variant files into a genotype store."""
    if part is None:
        armscan.ingest(inputs, outdir, **chosen)
        return
    if later := [flag_of(name) for name in chosen if chosen[name] and name not in options_of("part")]:
        raise InputError(f"With --part, give {' and '.join(later)} to `armscan merge`.")
    from armscan.store.building.ingest import ingest_part

    ingest_part(inputs, outdir, part=part[0], parts=part[1], **RunOptions(**chosen).of("part"))


def merge(
    parts: Annotated[list[Path], p.folder_argument("PART", "Folders from `armscan ingest --part`.")],
    outdir: p.Outdir,
    *,
    chosen: dict[str, Any],
) -> None:
    """Join the parts of a split ingest into a store."""
    from armscan.store.building.ingest import merge_parts

    merge_parts(parts, outdir, **chosen)


def inversions(
    store: p.Store,
    outdir: p.Outdir,
    method: Annotated[
        Literal["armscan", "asaph"], Option(help="asaph is the paper's rule on one component.")
    ] = "armscan",
    component: Annotated[int, Option(metavar="N", help="asaph: the principal component, from 1.")] = 1,
    features: Annotated[Literal["hashed", "full"], Option(help="asaph: what the PCA is of.")] = "hashed",
    dimensions: Annotated[
        int | None, Option(metavar="N", help="asaph: hashed columns.  [default: from --min-fraction]")
    ] = None,
    min_fraction: Annotated[
        float, Option(metavar="SHARE", help="asaph: the smallest inversion's SNPs over the other SNPs.")
    ] = 0.1,
    window: Annotated[int, Option(metavar="BASES", help="asaph: the windows that find the ends.")] = 10_000,
    batch: Annotated[
        int | None, Option(metavar="I", min=0, help="Only find candidates in this batch of arms, from 0.")
    ] = None,
    gather: Annotated[
        list[Path] | None, p.folder_option("Judge the candidates in this folder from --batch. Repeatable.")
    ] = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Find inversions, genotype them and judge them."""
    from armscan.inversions import stage

    if batch is not None and gather:
        raise InputError("--batch and --gather are separate steps. Give one of them.")
    if gather:
        stage.gather_candidates(store, gather, outdir, **chosen)
        return
    shared = chosen | {
        "method": method,
        "component": component,
        "features": features,
        "dimensions": dimensions,
    }
    shared |= {"min_fraction": min_fraction, "window": window}
    if batch is None:
        stage.call_inversions(store, outdir, **shared)
    else:
        stage.find_candidates(store, outdir, batch=batch, **shared)


def report(
    store: p.Store,
    outdir: p.Outdir,
    inversions: p.Inversions = None,
    fit: p.Fit = None,
    scans: Annotated[
        list[Path] | None, p.folder_option("Folder from `armscan scan`. Repeatable.", "--scan")
    ] = None,
    options: Annotated[Path | None, Option(metavar="FILE.json", help="The run's options, to record.")] = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Write the final tables, figures and report.html."""
    from armscan.core.tables import read_json

    try:
        recorded = None if options is None else dict(read_json(options))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--options: {options} does not hold a JSON object: {error}") from error
    armscan.write_report(
        store, outdir, inversions=inversions, fit=fit, scans=scans or (), options=recorded, **chosen
    )
    print_summary(outdir)
