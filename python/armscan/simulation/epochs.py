"""A history, a sweep and migration as one table of epochs, which is all the coalescent knows.

Lineages fall in classes, and only those of one class coalesce. Class 0 is the sampled population,
class 1 a source of migrants, and the last class the carriers of a favoured allele.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armscan.simulation.history import History

RESIDENT, MIGRANT, CARRIER = 0, 1, 2
# Steps of the allele's log odds. At 0.4, diversity around a sweep agrees with msprime's.
LOGIT_STEP = 0.4
# An allele bound to fix behaves as if it began at exp(-Euler's constant) / 4Ns.
ESTABLISHMENT = 0.5615
# When lineages migrate, as shares of the time since the split: most of them meet in its first moments.
MIGRATION_TIMES = np.geomspace(1e-5, 1, 96)


@dataclass(frozen=True)
class Sweep:
    strength: float  # 4Ns, where s is the heterozygote's advantage
    age: float = 0.0  # since selection ended, in 4N generations
    final_frequency: float = 1.0  # below 1, the sweep is under way today and `age` is 0
    standing_frequency: float = 0.0  # at which the allele drifted before selection; 0 for a new mutation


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


def trajectory(sweep: Sweep, history: History) -> tuple[np.ndarray, np.ndarray]:
    """Edges (steps + 1,) and frequencies (steps,) of the favoured allele, back to its origin."""
    # The allele is one copy at its origin, so the size then sets how rare it starts.
    duration = 2 * np.log(sweep.strength * max(history.sizes) / ESTABLISHMENT) / sweep.strength
    size = float(history.size_at(sweep.age + 0.999 * max(duration, 0)))
    rarest = min(ESTABLISHMENT / (sweep.strength * size), 0.05)
    top, bottom = min(sweep.final_frequency, 1 - rarest), max(sweep.standing_frequency, rarest)
    high, low = np.log(top / (1 - top)), np.log(bottom / (1 - bottom))
    logits = np.linspace(high, low, int((high - low) / LOGIT_STEP) + 2)
    edges = sweep.age + (high - logits) / sweep.strength
    frequency = 1 / (1 + np.exp(-(logits[1:] + logits[:-1]) / 2))
    if bottom > rarest:
        # Looking back, a neutral allele dwindles to its origin, on average in about this time.
        steps = np.arange(1, 9)
        edges = np.append(edges, edges[-1] + 2 * bottom * size * steps / 8)
        frequency = np.append(frequency, bottom * (8.5 - steps) / 8)
    return edges, frequency


def build_epochs(history: History, sweep: Sweep | None = None, migration: Migration | None = None) -> Epochs:
    swept, frequency = trajectory(sweep, history) if sweep else (np.zeros(1), np.zeros(0))
    flow = migration.split * MIGRATION_TIMES if migration else np.zeros(1)
    starts = np.unique(np.concatenate([history.times, swept, flow]))
    lengths = np.append(np.diff(starts), 0)
    favoured = np.concatenate([[0], frequency, [0]])[np.searchsorted(swept, starts, side="right")]
    during = favoured > 0
    rate = 2 / history.size_at(starts)
    carriers = rate / np.where(during, favoured, 1)
    coalescence = np.column_stack([rate / (1 - favoured), np.full(len(starts), 2.0), carriers])
    moves = np.tile(np.eye(3), (len(starts), 1, 1))
    if migration:
        leaving = -np.expm1(-migration.rate * _around_edges(lengths * (starts < migration.split)))
        moves[:, RESIDENT, RESIDENT], moves[:, RESIDENT, MIGRANT] = 1 - leaving, leaving
        moves[starts >= migration.split] = np.eye(3)[[RESIDENT, RESIDENT, CARRIER]]
    if sweep:
        first, last = np.flatnonzero(during)[[0, -1]]
        moves[first, RESIDENT] = np.eye(3)[CARRIER]
        moves[last + 1, CARRIER] = np.eye(3)[RESIDENT]
        # The allele arose once, so its last carriers must meet.
        coalescence[last, CARRIER] = max(coalescence[last, CARRIER], 5 / lengths[last])
    return Epochs(np.append(starts, np.inf), coalescence, moves, favoured, _around_edges(lengths * during))


def _around_edges(lengths: np.ndarray) -> np.ndarray:
    """Time that each epoch's start stands for: half of the epoch on either side."""
    return (lengths + np.append(0, lengths[:-1])) / 2
