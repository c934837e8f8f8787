"""Training simulations, in seeded shards."""

from bisect import bisect
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from armscan.errors import InputError
from armscan.parallel import ordered_map, thread_count
from armscan.simulation.prior import SWEEP_KINDS, TRAINING, Region, draw_region
from armscan.simulation.scenarios import Scenario
from armscan.sweeps.examples import Examples, central
from armscan.sweeps.fitting import PopulationFit
from armscan.sweeps.plan import SHARDS

FITTED_REGIONS = 4000
# The paper's 1,700 to train and 300 to validate.
SCENARIO_REGIONS = 2000
# Shares of SWEEP_KINDS. Standing variation leaves the faintest mark, and teaches the least.
KIND_SHARES = (0.4, 0.45, 0.15)
# Keeps these simulations apart from calibration's, whatever the seeds.
_STREAM = 1
# Regions that a thread takes at a time, at most.
_LOT = 16

# Draws a region, swept or not, and gives it with its cohort's spacing.
Draw = Callable[[bool, Generator], tuple[Region, float]]


def fitted_draws(members: Sequence[PopulationFit]) -> tuple[Draw, bool]:
    """Draws from every group of `members`, by the root of its size; and whether they are folded."""
    groups = [group for fit in members for group in fit.groups]
    by_group, by_kind = _chooser(np.sqrt([group.snps for group in groups])), _chooser(np.array(KIND_SHARES))

    def draw(swept: bool, rng: Generator) -> tuple[Region, float]:
        profile = groups[by_group(rng)].profile
        kind = SWEEP_KINDS[by_kind(rng)] if swept else None
        return draw_region(profile, TRAINING, kind, rng), profile.spacing

    return draw, groups[0].profile.sampling.folded


def _chooser(weights: np.ndarray) -> Callable[[Generator], int]:
    limits = (weights.cumsum() / weights.sum())[:-1].tolist()
    return lambda rng: bisect(limits, rng.random())


def scenario_draws(scenario: Scenario) -> Draw:
    return lambda swept, rng: (central(scenario.draw(swept, rng)), np.nan)


def simulate_shard(
    draw: Draw, shard: int, total: int, seed: int, threads: int | None, classes: Sequence[str], folded: bool
) -> Examples:
    """This shard's share of `total` regions, neutral and swept in turn, each from a seed of its own."""
    if total < 2 * SHARDS:
        raise InputError(f"--simulations is {total}. Give {2 * SHARDS} or more.")

    def one(number: int) -> tuple[Region, int, float]:
        region, spacing = draw(bool(number % 2), np.random.default_rng([seed, _STREAM, number]))
        return region, number % 2, spacing

    numbers = range(total * shard // SHARDS, total * (shard + 1) // SHARDS)
    size = max(1, min(_LOT, len(numbers) // (8 * thread_count(threads))))
    lots = (numbers[first : first + size] for first in range(0, len(numbers), size))
    parts = ordered_map(lambda lot: Examples.collect(list(map(one, lot)), classes, folded), lots, threads)
    return Examples.join(list(parts))
