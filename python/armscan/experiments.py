"""Stages for method developers, which a run on a cohort does not use."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from armscan.outputs import check_output
from armscan.progress import log
from armscan.report.search import rank_models
from armscan.scratch import scratch_directory
from armscan.sweeps.examples import central
from armscan.sweeps.search import search_part
from armscan.sweeps.stage import write_shards

File = str | Path


def search(simulations: Sequence[File] | File, outdir: File, **options: Any) -> Path:
    """Train every FAST-NN of the paper's grid, and rank them. `options` are those of `search_part`."""
    check_output(outdir, ["search.tsv"])
    with scratch_directory(outdir) as scratch:
        return rank_models([search_part(simulations, scratch / "part", **options)], outdir)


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
    seed: int = 1,
    threads: int | None = None,
) -> Path:
    """Simulate regions of a stdpopsim MODEL[:DEME] in SLiM, half neutral and half under `dfe`."""
    from armscan.simulation import slim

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
        write_shards(
            lambda selected, rng: (central(catalogued.draw(selected, rng)), np.nan),
            outdir,
            simulations,
            shard=shard,
            seed=seed,
            threads=threads,
            classes=slim.CLASSES,
        )
    for message in dict.fromkeys(str(warning.message) for warning in raised):
        log.warning("stdpopsim: %s", message)
    return Path(outdir)
