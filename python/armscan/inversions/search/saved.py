"""Candidates on disk, between the tasks of a cluster run."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.tables import read_document, write_json
from armscan.inversions.genome import Genome, Stretch
from armscan.inversions.search.haplotypes import Candidate

FORMAT_VERSION = 1
_FILE = "candidates.json"


def _identity(genome: Genome) -> dict[str, Any]:
    return {"format": FORMAT_VERSION, "seed": genome.seed, "store": genome.store.identity}


def write_part(
    folder: Path, genome: Genome, batch: int, options: dict[str, Any], candidates: Sequence[Candidate]
) -> None:
    rows = [[astuple(c.stretch), c.axis, c.tags, c.strength, c.source] for c in candidates]
    write_json(
        folder / _FILE, {"made": _identity(genome), "batch": batch, "options": options, "candidates": rows}
    )


def read_parts(folders: Sequence[Path], genome: Genome) -> tuple[dict[str, Any] | None, list[Candidate]]:
    """The options that the parts were made with, and their candidates in batch order."""
    options, batches = None, []
    for folder in folders:
        part = read_document(folder, _FILE, "inversions --batch")
        if part["made"] != _identity(genome) or part["options"] != (options or part["options"]):
            raise InputError(
                f"{folder} was made from another store, or with another seed, method or version of armscan. "
                "Search every batch again with the same options."
            )
        candidates = [
            Candidate(Stretch(*stretch), np.array(axis, np.float32), np.array(tags, int), strength, source)
            for stretch, axis, tags, strength, source in part["candidates"]
        ]
        options = part["options"]
        batches.append((part["batch"], candidates))
    batches.sort(key=lambda pair: pair[0])
    wanted = len(genome.store.batches)
    if [batch for batch, _ in batches] != list(range(wanted)):
        raise InputError(
            f"The store has {wanted} batches, and the {len(batches)} parts given do not hold each once. "
            "Give one part for each batch."
        )
    return options, [candidate for _, candidates in batches for candidate in candidates]
