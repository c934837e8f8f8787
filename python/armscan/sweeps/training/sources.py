"""Simulations as users give them: our own shards, ms files and tree sequences, each with its class."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.progress import log
from armscan.core.provenance import signature
from armscan.core.sharing import sharing_among
from armscan.core.snps import Snps
from armscan.formats.ms import is_ms, read_ms
from armscan.simulation.prior import SimulatedRegion
from armscan.sweeps.fit.plan import SHARDS
from armscan.sweeps.training.examples import Examples, central

BACKGROUND = "neutral"


def read_examples(sources: Sequence[str | Path] | str | Path, length: float | None = None) -> Examples:
    """Read folders or shards from `simulate`, and files of one class each, given as FILE or CLASS=FILE.

    A bare file's class is its name up to the first dot. The class `neutral`, or else the first one
    given, is the background that scores are against. The site is the middle of each region.
    """
    shards, files = [], []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        name, path = Path(source).name.split(".")[0], Path(source)
        if not path.exists() and "=" in str(source):
            name, _, rest = str(source).partition("=")
            path = Path(rest)
        if not path.exists():
            raise InputError(
                f"{path} does not exist. Give a folder from armscan simulate, an ms or a .trees file."
            )
        found = sorted(path.glob("shard-*.npz")) if path.is_dir() else [path] * (path.suffix == ".npz")
        if found:
            shards += found
        elif path.is_dir():
            inside = sorted(file for file in path.iterdir() if file.suffix == ".trees" or is_ms(file))
            if not inside:
                raise InputError(
                    f"{path} holds no shard from armscan simulate, no ms file and no .trees file."
                )
            files += [(name, file) for file in inside]
        else:
            files.append((name, path))
    if bool(shards) == bool(files):
        raise InputError(
            "Give either folders from armscan simulate, or ms and .trees files with their classes."
        )
    if shards:
        _check_shards(shards)
        return Examples.join([Examples.load(path) for path in sorted(shards, key=lambda path: path.name)])
    classes = sorted(dict.fromkeys(name for name, _ in files), key=lambda name: name != BACKGROUND)
    regions = (
        (central(region), classes.index(name), None)
        for name, path in files
        for region in read_regions(path, length)
    )
    return Examples.collect(regions, classes)


def _check_shards(shards: Sequence[Path]) -> None:
    """A shard given twice would put the same regions among those that train and those that validate."""
    seen: dict[tuple[int, ...], Path] = {}
    for shard in shards:
        if (twin := seen.setdefault(tuple(signature(shard)), shard)) is not shard:
            raise InputError(f"{shard} and {twin} hold the same simulations. Give each shard once.")
    names = {shard.name for shard in shards}
    if 1 < len(names) < SHARDS and all(name.startswith("shard-") for name in names):
        log.warning("Only %d of the %d shards of armscan simulate were given.", len(names), SHARDS)


def read_regions(path: Path, length: float | None) -> Iterator[SimulatedRegion]:
    """The replicates of an ms file, or the one of a tree sequence."""
    if path.suffix == ".trees":
        from armscan.sweeps.training.trees import read_trees

        yield read_trees(path)
        return
    for replicate in read_ms(path, length=length):
        frequency = (replicate.derived / max(replicate.haplotypes, 1)).astype(np.float32)
        yield SimulatedRegion(
            Snps(replicate.position, frequency, sharing_among(replicate.subsample)), replicate.length / 2
        )
