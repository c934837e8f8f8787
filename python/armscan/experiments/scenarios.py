"""The six data sets of the FAST-NN paper (van den Belt, Zhao and Alachiotis 2024)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from armscan.core.errors import InputError
from armscan.core.sharing import SUBSAMPLE_HAPLOTYPES, sharing_among
from armscan.core.snps import Snps
from armscan.simulation.coalescent import Rates, simulate_snps
from armscan.simulation.epochs import Epochs, Migration, Sweep, build_epochs, trajectory
from armscan.simulation.history import History
from armscan.simulation.prior import SimulatedRegion

LENGTH, HOTSPOT_LENGTH = 100_000, 5000
# Theta and rho are both 2,000 over the region.
RATE = 2000 / LENGTH
# 4Ns, with N = 50,000 and the heterozygote's advantage s = 0.02.
STRENGTH = 4000.0


@dataclass(frozen=True)
class Scenario:
    history: History
    sweep_start: float  # 4N generations ago
    migration: Migration | None = None
    hotspot: float = 1.0  # recombination in the centre, relative to the rest
    neutral_history: History | None = None  # where the paper's neutral runs differ
    haplotypes: int = 128

    def sweep(self) -> Sweep:
        """The sweep that begins at `sweep_start`, in a population of the size that it has then."""
        size = self.history.size_at(np.array([self.sweep_start * 0.999]))
        duration = trajectory(Sweep(STRENGTH), np.zeros(1), size)[0][-1]
        return Sweep(STRENGTH, age=max(0.0, self.sweep_start - duration))

    @cached_property
    def epochs(self) -> tuple[Epochs, Epochs]:
        """Without the sweep, and with it."""
        neutral = build_epochs(self.neutral_history or self.history, None, self.migration)
        return neutral, build_epochs(self.history, self.sweep(), self.migration)

    def draw(self, swept: bool, rng: Generator) -> SimulatedRegion:
        edges = np.array([0, LENGTH - HOTSPOT_LENGTH, LENGTH + HOTSPOT_LENGTH, 2 * LENGTH]) / 2
        rates = Rates(edges, np.full(3, RATE), RATE * np.array([1, self.hotspot, 1]))
        position, carriers = simulate_snps(self.haplotypes, self.epochs[swept], rates, LENGTH / 2, rng)
        subsample = np.unpackbits(
            carriers[:, 1:].copy().view(np.uint8),
            axis=1,
            count=min(self.haplotypes, SUBSAMPLE_HAPLOTYPES),
            bitorder="little",
        )
        frequency = (carriers[:, 0] / self.haplotypes).astype(np.float32)
        return SimulatedRegion(Snps(position, frequency, sharing_among(subsample)), LENGTH / 2)


def _bottleneck(start: float, end: float, size: float) -> History:
    return History((0.0, start, end), (1.0, size, 1.0))


def _island(split: float) -> Scenario:
    return Scenario(History((0.0, split), (0.05, 1.0)), 0.005, Migration(3.0, split))


BRIEF_BOTTLENECK = _bottleneck(0.1, 0.1004, 0.5)
_HOTSPOT = Scenario(History(), 0.005, neutral_history=BRIEF_BOTTLENECK)
SCENARIOS = {
    "D1": Scenario(_bottleneck(0.1, 0.101, 0.5), 0.016),
    "D2": Scenario(_bottleneck(0.01, 0.012, 0.005), 0.016),
    "D3": _island(0.003),
    "D4": _island(3.0),
    "D5": replace(_HOTSPOT, hotspot=2.0),
    "D6": replace(_HOTSPOT, hotspot=20.0),
}


def scenario_named(name: str) -> Scenario:
    if name.upper() not in SCENARIOS:
        raise InputError(f"--scenario is {name!r}. Give one of {', '.join(SCENARIOS)}.")
    return SCENARIOS[name.upper()]
