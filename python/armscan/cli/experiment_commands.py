"""Commands for method developers."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import armscan
from armscan.cli import options as o
from armscan.cli.summary import print_ranking
from armscan.cli.sweep_commands import Epochs, Length, Recipe, Shard, Simulations


def search(
    simulations: Simulations,
    outdir: o.Outdir,
    window: Annotated[int, Option(metavar="SNPS", help="Models that do not fit it are skipped.")] = 128,
    recipe: Recipe = "fast",
    epochs: Epochs = None,
    length: Length = None,
    device: o.Device = "auto",
    seed: o.Seed = 1,
    part: Annotated[
        tuple[int, int] | None,
        Option(metavar="I N", help="Train only share I, from 0, of N. `armscan rank` joins the shares."),
    ] = None,
) -> None:
    """Train and rank the 180 shapes of the FAST-NN paper."""
    options: dict[str, Any] = {"window": window, "recipe": recipe, "epochs": epochs, "length": length}
    options |= {"device": device, "seed": seed}
    if part is None:
        print_ranking(armscan.search(simulations, outdir, **options))
    else:
        from armscan.sweeps.search import search_part

        search_part(simulations, outdir, part=part[0], parts=part[1], **options)


def rank(
    parts: Annotated[list[Path], o.folder_argument("PART", "Folders from `armscan search --part`.")],
    outdir: o.Outdir,
) -> None:
    """Join the shares of a split search."""
    from armscan.report.search import rank_models

    print_ranking(rank_models(parts, outdir))


def simulate_dfe(
    model: Annotated[
        str, Argument(metavar="MODEL[:DEME]", help="From stdpopsim, as in HomSap/OutOfAfrica_3G09:CEU.")
    ],
    outdir: o.Outdir,
    dfe: Annotated[str, Option(metavar="NAME", help="stdpopsim's fitness effects, as in Gamma_K17.")],
    chromosome: Annotated[str | None, Option(metavar="NAME", help="[default: the first]")] = None,
    genetic_map: Annotated[
        str | None, Option(metavar="FILE|NAME", help="A HapMap file, or stdpopsim's map.  [default: flat]")
    ] = None,
    annotation: Annotated[
        str | None, Option(metavar="BED|NAME", help="Where selection acts.  [default: everywhere]")
    ] = None,
    individuals: Annotated[int, Option(metavar="N", help="Individuals to sample.")] = 100,
    length: Annotated[int, Option(metavar="BASES", help="The length of a region.")] = 100_000,
    scaling: Annotated[
        float, Option(metavar="Q", help="Shrink sizes and times so much. 1 is exact, and slow.")
    ] = 10.0,
    simulations: Annotated[int, Option(metavar="N", help="Regions in all shards together.")] = 1000,
    shard: Shard = None,
    seed: o.Seed = 1,
    threads: o.Threads = None,
) -> None:
    """Simulate neutral and selected regions in SLiM."""
    armscan.simulate_dfe(
        model,
        outdir,
        dfe=dfe,
        chromosome=chromosome,
        genetic_map=genetic_map,
        annotation=annotation,
        individuals=individuals,
        length=length,
        scaling=scaling,
        simulations=simulations,
        shard=shard,
        seed=seed,
        threads=threads,
    )
