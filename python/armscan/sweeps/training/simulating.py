"""Training simulations, in seeded shards."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from armscan.core.errors import InputError
from armscan.core.options import File, RunOptions
from armscan.core.outputs import Inputs, output_directory
from armscan.core.parallel import ordered_map, thread_count
from armscan.core.progress import tracked
from armscan.simulation.prior import SWEEP_KINDS, TRAINING, SimulatedRegion, draw_region
from armscan.sweeps.fit.plan import SHARDS
from armscan.sweeps.fit.populations import PopulationFit
from armscan.sweeps.training.examples import CLASSES, Examples

FITTED_REGIONS = 4000
# Shares of SWEEP_KINDS. Standing variation leaves the faintest mark, and teaches the least.
KIND_SHARES = (0.4, 0.45, 0.15)
# Keeps these simulations apart from calibration's, whatever the seeds.
_STREAM = 1
# Regions that a thread takes at a time, at most.
_CHUNK_REGIONS = 16

# Draws a region, swept or not, and gives it with its cohort's spacing.
Draw = Callable[[bool, Generator], tuple[SimulatedRegion, float]]


def fitted_draws(members: Sequence[PopulationFit]) -> tuple[Draw, bool]:
    """Draws from every group of `members`, by the root of its size; and whether they are folded."""
    groups = [group for fit in members for group in fit.groups]
    by_group, by_kind = _chooser(np.sqrt([group.snps for group in groups])), _chooser(np.array(KIND_SHARES))

    def draw(swept: bool, rng: Generator) -> tuple[SimulatedRegion, float]:
        profile = groups[by_group(rng)].profile
        kind = SWEEP_KINDS[by_kind(rng)] if swept else None
        return draw_region(profile, TRAINING, kind, rng), profile.spacing

    return draw, groups[0].profile.sampling.folded


def _chooser(weights: np.ndarray) -> Callable[[Generator], int]:
    limits = (weights.cumsum() / weights.sum())[:-1].tolist()
    return lambda rng: bisect(limits, rng.random())


def write_shards(
    draw: Draw,
    outdir: File,
    total: int,
    shard: int | None,
    chosen: RunOptions,
    *,
    classes: Sequence[str] = CLASSES,
    folded: bool = False,
    inputs: Inputs = (),
) -> Path:
    """Write one `shard` of `total` regions, or all shards if it is None."""
    if shard is not None and not 0 <= shard < SHARDS:
        raise InputError(f"--shard is {shard}. Give 0 to {SHARDS - 1}, or leave it out for all.")
    if total < 2 * SHARDS:
        raise InputError(f"--simulations is {total}. Give {2 * SHARDS} or more.")
    shards = range(SHARDS) if shard is None else [shard]
    # Whole shards run side by side as far as the threads divide evenly, so that none waits on a write.
    across = math.gcd(thread_count(chosen.threads), len(shards))
    within = thread_count(chosen.threads) // across
    with output_directory(outdir, [f"shard-{number}.npz" for number in range(SHARDS)], inputs) as folder:

        def write(number: int) -> None:
            examples = _simulate_shard(draw, number, total, chosen.seed, within, classes, folded)
            examples.save(folder / f"shard-{number}.npz")

        list(tracked("Simulating", ordered_map(write, shards, across), len(shards)))
    return Path(outdir)


def _simulate_shard(
    draw: Draw, shard: int, total: int, seed: int, threads: int, classes: Sequence[str], folded: bool
) -> Examples:
    """The regions of one shard, neutral and swept in turn, each from a seed of its own."""

    def one(number: int) -> tuple[SimulatedRegion, int, float]:
        region, spacing = draw(bool(number % 2), np.random.default_rng([seed, _STREAM, number]))
        return region, number % 2, spacing

    numbers = range(total * shard // SHARDS, total * (shard + 1) // SHARDS)
    size = max(1, min(_CHUNK_REGIONS, len(numbers) // (8 * threads)))
    chunks = (numbers[first : first + size] for first in range(0, len(numbers), size))
    parts = ordered_map(
        lambda chunk: Examples.collect(list(map(one, chunk)), classes, folded), chunks, threads
    )
    return Examples.join(list(parts))
