"""The whole run, and the stages before and after the sweep scan."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import armscan
from armscan.cli import options as o
from armscan.cli.summary import print_summary
from armscan.errors import InputError


def run(
    inputs: o.Inputs,
    outdir: o.Outdir = Path("results"),
    samples: o.Samples = None,
    arms: o.Arms = None,
    mask: o.Mask = None,
    callable: o.Callable = None,
    ancestral: o.Ancestral = None,
    genes: o.Genes = None,
    genetic_map: o.GeneticMap = None,
    model: o.Model = None,
    demography: o.Demography = None,
    only: o.Only = None,
    regions: o.Regions = None,
    fdr: o.Fdr = 0.05,
    network: o.Network = "wide",
    device: o.Device = "auto",
    seed: o.Seed = 1,
    threads: o.Threads = None,
    workdir: Annotated[Path | None, Option(metavar="DIR", help="Keep each stage's folder here.")] = None,
) -> None:
    """Go from variant files to tables of calls and a report."""
    armscan.run(
        inputs,
        outdir,
        samples=samples,
        arms=arms,
        mask=mask,
        callable=callable,
        ancestral=ancestral,
        genes=genes,
        genetic_map=genetic_map,
        model=model,
        demography=demography,
        only=only,
        regions=regions or (),
        fdr=fdr,
        network=network,
        device=device,
        seed=seed,
        threads=threads,
        workdir=workdir,
    )
    print_summary(outdir)


def demo(outdir: o.Outdir = Path("demo"), seed: o.Seed = 1) -> None:
    """Write a small cohort with a planted sweep and inversion."""
    import shlex

    armscan.write_demo(outdir, seed=seed)
    vcf, samples, genes = (str(outdir / name) for name in ("cohort.vcf.gz", "samples.tsv", "genes.gff3"))
    print(f"{outdir / 'truth.json'} says what is planted. To find it:")
    print("  " + shlex.join(["armscan", "run", vcf, "--samples", samples, "--genes", genes]))


def check(
    only: o.Only = None,
    model: o.Model = None,
    device: o.Device = "auto",
    sources: Annotated[Path | None, o.folder_option("Say if this copy of the package differs.")] = None,
) -> None:
    """Check that this installation can do a run."""
    import json

    from armscan.installation import check_installation, source_digest, versions
    from armscan.jit import cache_folder

    check_installation(only=only, model=model, device=device)
    found: dict[str, object] = {"versions": versions(), "digest": source_digest()}
    found["caches_compiled_code"] = cache_folder() is not None
    if sources is not None:
        found["matches_sources"] = found["digest"] == source_digest(sources)
    print(json.dumps(found, indent=1))


def ingest(
    inputs: o.Inputs,
    outdir: o.Outdir,
    samples: o.Samples = None,
    arms: o.Arms = None,
    mask: o.Mask = None,
    callable: o.Callable = None,
    ancestral: o.Ancestral = None,
    threads: o.Threads = None,
    part: Annotated[
        tuple[int, int] | None,
        Option(metavar="I N", help="Decode only share I, from 0, of N. `armscan merge` joins the shares."),
    ] = None,
) -> None:
    """Parse variant files into a genotype store."""
    if part is None:
        armscan.ingest(
            inputs,
            outdir,
            samples=samples,
            arms=arms,
            mask=mask,
            callable=callable,
            ancestral=ancestral,
            threads=threads,
        )
        return
    if arms or mask or callable or ancestral:
        raise InputError("With --part, give --arms, --mask, --callable and --ancestral to `armscan merge`.")
    from armscan.genotypes.ingest import ingest_part

    ingest_part(inputs, outdir, part=part[0], parts=part[1], samples=samples, threads=threads)


def merge(
    parts: Annotated[list[Path], o.folder_argument("PART", "Folders from `armscan ingest --part`.")],
    outdir: o.Outdir,
    samples: o.Samples = None,
    arms: o.Arms = None,
    mask: o.Mask = None,
    callable: o.Callable = None,
    ancestral: o.Ancestral = None,
) -> None:
    """Join the shares of a split ingest into a store."""
    from armscan.genotypes.ingest import merge_parts

    merge_parts(parts, outdir, samples=samples, arms=arms, mask=mask, callable=callable, ancestral=ancestral)


def inversions(
    store: o.Store,
    outdir: o.Outdir,
    regions: o.Regions = None,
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
    seed: o.Seed = 1,
    threads: o.Threads = None,
    batch: Annotated[
        int | None, Option(metavar="I", min=0, help="Only find candidates in this batch of arms, from 0.")
    ] = None,
    gather: Annotated[
        list[Path] | None, o.folder_option("Judge the candidates in this folder from --batch. Repeatable.")
    ] = None,
) -> None:
    """Find inversions, genotype them and judge them."""
    from armscan.inversions import stage

    if batch is not None and gather:
        raise InputError("--batch and --gather are separate steps. Give one of them.")
    shared: dict[str, Any] = {"regions": regions or (), "seed": seed, "threads": threads}
    if gather:
        stage.gather_candidates(store, gather, outdir, **shared)
        return
    shared |= {"method": method, "component": component, "features": features, "dimensions": dimensions}
    shared |= {"min_fraction": min_fraction, "window": window}
    if batch is None:
        stage.call_inversions(store, outdir, **shared)
    else:
        stage.find_candidates(store, outdir, batch=batch, **shared)


def report(
    store: o.Store,
    outdir: o.Outdir,
    inversions: o.Inversions = None,
    fit: o.Fit = None,
    scans: Annotated[
        list[Path] | None, o.folder_option("Folder from `armscan scan`. Repeatable.", "--scan")
    ] = None,
    genes: o.Genes = None,
    fdr: o.Fdr = 0.05,
    only: o.Only = None,
    options: Annotated[Path | None, Option(metavar="FILE.json", help="The run's options, to record.")] = None,
) -> None:
    """Write the final tables, figures and report.html."""
    from armscan.tables import read_json

    try:
        recorded = None if options is None else dict(read_json(options))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--options: {options} does not hold a JSON object: {error}") from error
    armscan.write_report(
        store,
        outdir,
        inversions=inversions,
        fit=fit,
        scans=scans or (),
        genes=genes,
        fdr=fdr,
        only=only,
        options=recorded,
    )
    print_summary(outdir)
