"""A history, a sweep and migration as one table of epochs, which is all the coalescent knows.

Lineages fall in classes, and only those of one class coalesce. Class 0 is the sampled population,
class 1 a source of migrants, and the last class the carriers of a favoured allele.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armscan.core.kernels import kernel
from armscan.simulation.history import History

RESIDENT, MIGRANT, CARRIER = 0, 1, 2
# Steps of the allele's log odds. At 0.4, diversity around a sweep agrees with msprime's.
LOGIT_STEP = 0.4
# An allele bound to fix behaves as if it began at exp(-Euler's constant) / 4Ns.
ESTABLISHMENT = 0.5615
# When lineages migrate, as shares of the time since the split: most of them meet in its first moments.
MIGRATION_TIMES = np.geomspace(1e-5, 1, 96)
# Steps in which an allele drifts back to its origin.
_DRIFT_STEPS = 8


class Sweep(NamedTuple):
    strength: float  # 4Ns, where s is the heterozygote's advantage; 0 for no sweep
    age: float = 0.0  # since selection ended, in 4N generations
    final_frequency: float = 1.0  # below 1, the sweep is under way today and `age` is 0
    standing_frequency: float = 0.0  # at which the allele drifted before selection; 0 for a new mutation
    recurrence: float = 0.0  # 4Nu of mutations to the favoured allele; 0 if it arose once


@dataclass(frozen=True)
class Migration:
    """One-way gene flow from a population of size N, since the two split."""

    rate: float  # 4Nm
    split: float  # 4N generations ago


class Epochs(NamedTuple):
    edges: np.ndarray  # (epochs + 1,) from 0 to infinity
    coalescence: np.ndarray  # (epochs, classes) rate for one pair
    moves: np.ndarray  # (epochs, classes, classes) chance of changing class on entering the epoch
    favoured: np.ndarray  # (epochs,) the favoured allele's frequency; 0 outside the sweep
    exposure: np.ndarray  # (epochs,) time for which recombination acts on entering the epoch
    mixed: int  # from this epoch on, every lineage is a resident


def build_epochs(history: History, sweep: Sweep | None = None, migration: Migration | None = None) -> Epochs:
    times = np.union1d(history.times, migration.split * MIGRATION_TIMES if migration else [])
    sizes = history.size_at(times).astype(float)
    epochs = epochs_of(times, sizes, Sweep(*map(float, sweep or Sweep(0))))
    if not migration:
        return epochs
    starts, moves = epochs.edges[:-1], epochs.moves
    apart, free = starts < migration.split, moves[:, RESIDENT, CARRIER] == 0
    lengths = np.where(apart, np.diff(epochs.edges), 0)
    leaving = -np.expm1(-migration.rate * (lengths + np.append(0, lengths[:-1])) / 2) * apart
    moves[free, RESIDENT, RESIDENT], moves[free, RESIDENT, MIGRANT] = 1 - leaving[free], leaving[free]
    moves[~apart, MIGRANT] = np.eye(3)[RESIDENT]
    return epochs._replace(mixed=max(epochs.mixed, int(apart.sum())))


@kernel
def trajectory(sweep: Sweep, times: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges (steps + 1,) and frequencies (steps,) of the favoured allele, back to its origin."""
    if not sweep.strength:
        return np.empty(0), np.empty(0)
    largest = size = sizes[0]
    for other in sizes:
        largest = max(largest, other)
    # The allele is one copy at its origin, so the size then sets how rare it starts.
    duration = 2 * math.log(sweep.strength * largest / ESTABLISHMENT) / sweep.strength
    for epoch in range(len(times)):
        size = sizes[epoch] if times[epoch] <= sweep.age + 0.999 * max(duration, 0.0) else size
    rarest = min(ESTABLISHMENT / (sweep.strength * size), 0.05)
    top, bottom = min(sweep.final_frequency, 1 - rarest), max(sweep.standing_frequency, rarest)
    high, low = math.log(top / (1 - top)), math.log(bottom / (1 - bottom))
    steps, drifting = int((high - low) / LOGIT_STEP) + 1, _DRIFT_STEPS if bottom > rarest else 0
    edges, frequency = np.empty(steps + drifting + 1), np.empty(steps + drifting)
    edges[0], fall = sweep.age, (high - low) / steps
    for step in range(steps):
        edges[step + 1] = edges[step] + fall / sweep.strength
        frequency[step] = 1 / (1 + math.exp(fall * (step + 0.5) - high))
    for step in range(steps, steps + drifting):
        # Looking back, a neutral allele dwindles to its origin, on average in about this time.
        edges[step + 1] = edges[step] + 2 * bottom * size / drifting
        frequency[step] = bottom * (1 - (step - steps + 0.5) / drifting)
    return edges, frequency


@kernel
def epochs_of(times: np.ndarray, sizes: np.ndarray, sweep: Sweep) -> Epochs:
    """The epochs of a history's `times` and `sizes`, cut further at each step of `sweep`."""
    swept, frequency = trajectory(sweep, times, sizes)
    most = len(times) + len(swept)
    edges, favoured, exposure = np.empty(most + 1), np.empty(most), np.empty(most)
    coalescence, moves = np.empty((most, 3)), np.empty((most, 3, 3))
    edges[0] = before = 0.0
    epoch = size = step = mixed = 0
    while edges[epoch] < np.inf:
        size += size < len(times) and times[size] <= edges[epoch]
        step += step < len(swept) and swept[step] <= edges[epoch]
        edges[epoch + 1] = min(
            times[size] if size < len(times) else np.inf, swept[step] if step < len(swept) else np.inf
        )
        during, rate = 0 < step < len(swept), 2 / sizes[size - 1]
        favoured[epoch], length = (
            (frequency[step - 1], edges[epoch + 1] - edges[epoch]) if during else (0.0, 0.0)
        )
        coalescence[epoch, RESIDENT], coalescence[epoch, MIGRANT] = rate / (1 - favoured[epoch]), 2.0
        coalescence[epoch, CARRIER] = rate / favoured[epoch] if during else rate
        # Each start stands for half of the epoch on either side.
        exposure[epoch] = (before + length) / 2
        for old in range(3):
            new = old
            if old == RESIDENT and during and not before:
                new = CARRIER
            elif old == CARRIER and before and not during:
                new, mixed = RESIDENT, epoch
                # The allele arose once, so its last carriers must meet.
                coalescence[epoch - 1, CARRIER] = max(coalescence[epoch - 1, CARRIER], 5 / before)
            for state in range(3):
                moves[epoch, old, state] = state == new
        if during and before and sweep.recurrence:
            # Looking back, a carrier leaves its class at the mutation that made it one.
            arisen = -math.expm1(-sweep.recurrence * exposure[epoch] * (1 / favoured[epoch] - 1))
            moves[epoch, CARRIER, RESIDENT], moves[epoch, CARRIER, CARRIER] = arisen, 1 - arisen
        epoch, before = epoch + 1, length
    return Epochs(
        edges[: epoch + 1], coalescence[:epoch], moves[:epoch], favoured[:epoch], exposure[:epoch], mixed
    )
