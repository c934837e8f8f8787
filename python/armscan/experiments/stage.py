"""Stages for method developers, which a run on a cohort does not use."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from armscan.core.errors import InputError
from armscan.core.options import File, RunOptions, takes_options
from armscan.core.outputs import check_output
from armscan.core.progress import log
from armscan.core.scratch import scratch_directory
from armscan.experiments.architecture_search import search_part
from armscan.experiments.scenarios import scenario_named
from armscan.simulation.cohorts import draw_cohort
from armscan.sweeps import stage as sweeps
from armscan.sweeps.training.simulating import cohorts_from, lone_regions, write_shards

# The paper's 1,700 to train and 300 to validate.
_SCENARIO_REGIONS = 2000
_BROAD_REGIONS = 163_200


def search(simulations: Sequence[File] | File, outdir: File, **options: Any) -> Path:
    """Train every FAST-NN of the paper's grid, and rank them. `options` are those of `search_part`."""
    from armscan.experiments.ranking import rank_models

    check_output(outdir, ["search.tsv"])
    with scratch_directory(outdir) as scratch:
        return rank_models([search_part(simulations, scratch / "part", **options)], outdir)


@takes_options("simulate")
def simulate(
    fit: File | None,
    outdir: File,
    *,
    model: str = "m1",
    shard: int | None = None,
    scenario: str | None = None,
    broad: bool = False,
    simulations: int | None = None,
    chosen: RunOptions,
) -> Path:
    """Simulate neutral and swept regions for a `model` of a fit's plan, or for a `scenario` of the paper.

    With `broad`, they are of the cohorts that the shipped network is trained on.
    `simulations` is the number in all shards together. Without `shard`, every shard is written.
    """
    if (fit is not None) + (scenario is not None) + broad != 1:
        raise InputError("Give either a folder from armscan fit, or --scenario, or --broad.")
    if broad:
        count = _BROAD_REGIONS if simulations is None else simulations
        return write_shards(cohorts_from(draw_cohort), outdir, count, shard, chosen)
    if scenario is None:
        return sweeps.simulate(
            fit, outdir, model=model, shard=shard, simulations=simulations, **chosen.of("simulate")
        )
    draw, count = scenario_named(scenario).draw, _SCENARIO_REGIONS if simulations is None else simulations
    return write_shards(lone_regions(draw), outdir, count, shard, chosen)


@takes_options("simulate-dfe")
def simulate_dfe(
    model: str,
    outdir: File,
    *,
    dfe: str,
    chromosome: str | None = None,
    genetic_map: File | None = None,
    annotation: File | None = None,
    individuals: int = 100,
    length: int = 100_000,
    scaling: float = 10.0,
    simulations: int = 1000,
    shard: int | None = None,
    chosen: RunOptions,
) -> Path:
    """Simulate regions of a stdpopsim MODEL[:DEME] in SLiM, half neutral and half under `dfe`."""
    from armscan.experiments import slim

    catalogued = slim.catalogued(
        model,
        dfe=dfe,
        chromosome=chromosome,
        genetic_map=genetic_map,
        annotation=annotation,
        individuals=individuals,
        length=length,
        scaling=scaling,
    )
    # stdpopsim repeats its warnings, about scaling above all, for every region.
    with warnings.catch_warnings(record=True, action="always") as raised:
        write_shards(lone_regions(catalogued.draw, slim.CLASSES), outdir, simulations, shard, chosen)
    for message in dict.fromkeys(str(warning.message) for warning in raised):
        log.warning("stdpopsim: %s", message)
    return Path(outdir)
