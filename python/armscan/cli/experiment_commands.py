"""Commands for method developers."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import armscan
from armscan.cli import parameters as p
from armscan.cli.summary import print_ranking
from armscan.cli.sweep_commands import Epochs, Length, Recipe, Shard, Simulations


def search(
    simulations: Simulations,
    outdir: p.Outdir,
    window: Annotated[int, Option(metavar="SNPS", help="Models that do not fit it are skipped.")] = 128,
    recipe: Recipe = "fast",
    epochs: Epochs = None,
    length: Length = None,
    part: Annotated[
        tuple[int, int] | None,
        Option(metavar="I N", help="Train only part I, from 0, of N. `armscan rank` joins the parts."),
    ] = None,
    *,
    chosen: dict[str, Any],
) -> None:
    """Train and rank the 180 shapes of the FAST-NN paper."""
    options = chosen | {"window": window, "recipe": recipe, "epochs": epochs, "length": length}
    if part is None:
        print_ranking(armscan.search(simulations, outdir, **options))
    else:
        from armscan.experiments.architecture_search import search_part

        search_part(simulations, outdir, part=part[0], parts=part[1], **options)


def rank(
    parts: Annotated[list[Path], p.folder_argument("PART", "Folders from `armscan search --part`.")],
    outdir: p.Outdir,
    *,
    chosen: dict[str, Any],
) -> None:
    """Join the parts of a split search."""
    from armscan.experiments.ranking import rank_models

    print_ranking(rank_models(parts, outdir))


@p.forwarded
def simulate_dfe(
    model: Annotated[
        str, Argument(metavar="MODEL[:DEME]", help="From stdpopsim, as in HomSap/OutOfAfrica_3G09:CEU.")
    ],
    outdir: p.Outdir,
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
) -> None:
    """Simulate neutral and selected regions in SLiM."""
