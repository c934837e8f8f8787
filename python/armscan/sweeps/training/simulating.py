"""Training simulations, in seeded shards."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from armscan.core.errors import InputError
from armscan.core.options import File, RunOptions
from armscan.core.outputs import Inputs, output_directory
from armscan.core.parallel import ordered_map, thread_count
from armscan.core.progress import tracked
from armscan.simulation.prior import SWEEP_KINDS, TRAINING, Breadth, Profile, SimulatedRegion, draw_region
from armscan.sweeps.fit.plan import SHARDS
from armscan.sweeps.fit.populations import PopulationFit
from armscan.sweeps.network.background import GenomeBackground, window_means
from armscan.sweeps.network.features import SnpStretch
from armscan.sweeps.training.examples import CLASSES, Examples, central

FITTED_REGIONS = 4000
# Shares of SWEEP_KINDS. Complete sweeps are the easiest to learn.
KIND_SHARES = (0.3, 0.45, 0.25)
# Regions that are simulated together. Where there are cohorts, these are the regions of one.
BATCH_REGIONS = 24
# A background is that of all of a cohort's neutral regions, and of each swept one by a chance of up to this.
MOST_SWEPT = 0.5
# This share of regions stand for a short input, whose background is mostly the region itself.
SHORT_INPUTS = 0.2
# Keeps these simulations apart from calibration's, whatever the seeds.
_STREAM = 1

# Simulates the regions of these numbers from a seed. Even ones are neutral, and odd ones swept.
Batch = Callable[[range, int], Examples]


def lone_regions(
    draw: Callable[[bool, Generator], SimulatedRegion], classes: Sequence[str] = CLASSES
) -> Batch:
    """Regions that belong to no cohort, as in the papers' experiments, each cut down to its site."""

    def batch(numbers: range, seed: int) -> Examples:
        regions = (draw(bool(n % 2), np.random.default_rng([seed, _STREAM, n])) for n in numbers)
        return Examples.collect(
            ((central(r), n % 2, None) for r, n in zip(regions, numbers, strict=True)), classes
        )

    return batch


def fitted_cohorts(members: Sequence[PopulationFit]) -> Batch:
    """Cohorts like each group of `members`, chosen by the root of its size."""
    groups = [group for fit in members for group in fit.groups]
    by_size = _chooser(np.sqrt([group.snps for group in groups]))
    return cohorts_from(lambda rng: (groups[by_size(rng)].profile, TRAINING))


def cohorts_from(draw: Callable[[Generator], tuple[Profile, Breadth]]) -> Batch:
    by_kind = _chooser(np.array(KIND_SHARES))

    def batch(numbers: range, seed: int) -> Examples:
        rng = np.random.default_rng([seed, _STREAM, numbers.start])
        profile, breadth = draw(rng)
        labels = np.array(numbers) % 2
        regions = [
            draw_region(profile, breadth, SWEEP_KINDS[by_kind(rng)] if s else None, rng) for s in labels
        ]
        rows = zip(regions, labels, _backgrounds(profile, regions, rng), strict=True)
        return Examples.collect(rows, folded=profile.sampling.folded, cohort=numbers.start)

    return batch


def _backgrounds(
    profile: Profile, regions: Sequence[SimulatedRegion], rng: Generator
) -> Iterator[GenomeBackground]:
    """A background for each region, as uncertain and as raised by sweeps as a real genome's may be."""
    means = [window_means([SnpStretch.of(region.snps)], profile.spacing) for region in regions]
    neutral = np.array([region.kind is None for region in regions])
    for own in means:
        chosen = np.flatnonzero(neutral | (rng.random(len(regions)) < MOST_SWEPT * rng.random()))
        windows = np.concatenate([own, *(means[other] for other in rng.permutation(chosen))])
        if rng.random() < SHORT_INPUTS:
            windows = windows[: max(len(own), round(4 * 24 ** rng.random()))]
        yield GenomeBackground.of(windows, profile.spacing, profile.sampling)


def _chooser(weights: np.ndarray) -> Callable[[Generator], int]:
    limits = (weights.cumsum() / weights.sum())[:-1].tolist()
    return lambda rng: bisect(limits, rng.random())


def write_shards(
    batch: Batch,
    outdir: File,
    total: int,
    shard: int | None,
    chosen: RunOptions,
    *,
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
            examples = _simulate_shard(batch, number, total, chosen.seed, within)
            examples.save(folder / f"shard-{number}.npz")

        list(tracked("Simulating", ordered_map(write, shards, across), len(shards)))
    return Path(outdir)


def _simulate_shard(batch: Batch, shard: int, total: int, seed: int, threads: int) -> Examples:
    numbers = range(total * shard // SHARDS, total * (shard + 1) // SHARDS)
    batches = (numbers[first : first + BATCH_REGIONS] for first in range(0, len(numbers), BATCH_REGIONS))
    return Examples.join(list(ordered_map(lambda some: batch(some, seed), batches, threads)))
