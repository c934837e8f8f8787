"""Regions drawn from a broad prior around a cohort's fit."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from armscan.core.kernels import bare_kernel, kernel
from armscan.core.sharing import STEP_SNPS, shared_runs
from armscan.core.snps import Sampling, Snps
from armscan.simulation.coalescent import Rates, simulate_snps
from armscan.simulation.damage import Damage, Observer, observe
from armscan.simulation.epochs import Sweep, epochs_of
from armscan.simulation.history import History
from armscan.simulation.panel import Genotyper, genotype

SWEEP_KINDS = ("complete", "partial", "soft")
_NEUTRAL, _COMPLETE, _PARTIAL, _SOFT = range(4)
# A region is twice as long as the widest span that a network sees.
REGION_SNPS = 4096
_CELLS, _WAVE_CELLS = 256, 32
# This share of cold spots have a long gap in their middle.
_CENTROMERES = 0.3
# Narrower sweeps cannot be told from drift; wider ones fill the network's view.
FOOTPRINT_SNPS = (20, 4000)
# 4Ns. Below this an allele takes about as long to fix as the sample does to coalesce.
WEAKEST_SWEEP = 150.0
# 4N generations. After a sixth of the time in which two lineages coalesce, a sweep has mostly faded.
OLDEST_SWEEP = 0.08


class _Cohort(NamedTuple):
    """A Profile as kernels take it."""

    times: np.ndarray
    sizes: np.ndarray
    mutation: float
    recombination: float
    spacing: float


@dataclass(frozen=True)
class Profile:
    """A cohort as the simulations imitate it."""

    sampling: Sampling
    damage: Damage
    history: History
    mutation: float  # 4Nu a base, before SNPs are lost
    recombination: float  # 4Nr a base
    spacing: float  # typical callable bases between the SNPs that are seen

    @cached_property
    def _tables(self) -> tuple[_Cohort, Observer, Genotyper]:
        history = np.array(self.history.times, float), np.array(self.history.sizes, float)
        rates = map(float, (self.mutation, self.recombination, self.spacing))
        genotyper = self.damage.calls.genotyper(self.sampling.panel, self.sampling.haplotypes)
        return _Cohort(*history, *rates), self.damage.observer(self.sampling), genotyper


class Breadth(NamedTuple):
    """How far regions stray from the fit."""

    history: float  # standard deviation of each epoch's log size
    recombination: float  # of a region's log recombination rate
    cold: float  # share of regions with a cold spot
    troubled: float  # share with a gap; likewise with a thin stretch, and with background selection


# Training regions vary more than a genome's do, so that an error in the fit costs little.
TRAINING = Breadth(history=0.3, recombination=0.7, cold=0.2, troubled=0.25)
# The null's regions resemble one genome: they share a history, and a few have gaps or cold spots.
NULL = Breadth(history=0.1, recombination=0.5, cold=0.05, troubled=0.15)
TYPICAL = Breadth(history=0.0, recombination=0.3, cold=0.0, troubled=0.0)


@dataclass(frozen=True)
class SimulatedRegion:
    snps: Snps
    site: float  # of the sweep, if there is one
    footprint: float = 0.0  # bases from the site at which about half the lineages escape; 0 if neutral
    kind: str | None = None  # one of SWEEP_KINDS
    carriers: float = 0.0  # the favoured allele's frequency today


def draw_region(profile: Profile, breadth: Breadth, kind: str | None, rng: Generator) -> SimulatedRegion:
    """One damaged region, with a sweep of `kind` or neutral for None."""
    number = (None, *SWEEP_KINDS).index(kind)
    position, frequency, alleles, *sweep = _draw_region(*profile._tables, breadth, number, rng)
    site, footprint, carriers = sweep
    sharing = shared_runs([alleles], profile.sampling.panel) if profile.sampling.panel.samples else None
    return SimulatedRegion(Snps(position, frequency, sharing), site, footprint, kind, carriers)


# All of a region is one kernel, since threads that return to Python between its steps wait on each other.
@kernel
def _draw_region(
    cohort: _Cohort, observer: Observer, genotyper: Genotyper, breadth: Breadth, kind: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, float]:
    length, sizes = REGION_SNPS * cohort.spacing, np.empty(len(cohort.sizes))
    # Background selection shrinks the population locally, so the same epochs last longer for it.
    shrunk = _uniform(0.4, 1.0, rng) if rng.random() < breadth.troubled else 1.0
    for epoch in range(len(sizes)):
        sizes[epoch] = cohort.sizes[epoch] * shrunk * _log_normal(breadth.history, rng)
    rates = _draw_rates(cohort, breadth, length, rng)
    site = rates.edges[int(_uniform(0.25, 0.75, rng) * _CELLS)] + rng.random() * length / _CELLS
    sweep, footprint = _draw_sweep(kind, cohort, sizes[0], rates, rng)
    epochs = epochs_of(cohort.times, sizes, sweep)
    position, carriers = simulate_snps(observer.haplotypes, epochs, rates, site, rng)
    frequency, seen = observe(carriers[:, 0], observer, rng), 0
    for snp in range(len(position)):
        position[seen], frequency[seen] = math.floor(position[snp]), frequency[snp]
        carriers[seen, 1], carriers[seen, 2] = carriers[snp, 1], carriers[snp, 2]
        seen += frequency[snp] > 0
    # Whole steps let regions be laid end to end.
    seen -= seen % STEP_SNPS
    alleles = genotype(carriers[:seen, 1:], genotyper, rng)
    return position[:seen], frequency[:seen], alleles, site, footprint, sweep.final_frequency


@bare_kernel
def _uniform(low: float, high: float, rng: Generator) -> float:
    return low + (high - low) * rng.random()


@bare_kernel
def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return low * (high / low) ** rng.random()


@bare_kernel
def _log_normal(deviation: float, rng: Generator) -> float:
    return math.exp(deviation * rng.standard_normal())


@bare_kernel
def _scale_stretch(rates: np.ndarray, shortest: float, longest: float, factor: float, rng: Generator) -> int:
    """Scale the cells of a stretch whose length is between these shares of the region, and return its
    middle one.
    """
    half, middle = _log_uniform(shortest, longest, rng) * _CELLS / 2, rng.random() * _CELLS
    for cell in range(max(0, int(middle - half)), min(int(middle + half) + 1, _CELLS)):
        rates[cell] *= factor
    return int(middle)


@kernel
def _draw_rates(cohort: _Cohort, breadth: Breadth, length: float, rng: Generator) -> Rates:
    edges, mutation, recombination = np.empty(_CELLS + 1), np.empty(_CELLS), np.empty(_CELLS)
    theta, theta_waves = cohort.mutation * _log_normal(0.2, rng), 0.25 * rng.random()
    rho, rho_waves = cohort.recombination * _log_normal(breadth.recombination, rng), 0.5 * rng.random()
    # From mostly in hotspots to nearly even.
    shape, edges[0] = _log_uniform(0.3, 10.0, rng), 0
    for first in range(0, _CELLS, _WAVE_CELLS):
        wave = theta * _log_normal(theta_waves, rng), rho * _log_normal(rho_waves, rng)
        for cell in range(first, first + _WAVE_CELLS):
            edges[cell + 1] = length * (cell + 1) / _CELLS
            mutation[cell], recombination[cell] = wave[0], wave[1] * rng.standard_gamma(shape) / shape
    if rng.random() < breadth.cold:
        middle = _scale_stretch(recombination, 0.1, 2.0, _log_uniform(0.005, 0.2, rng), rng)
        if rng.random() < _CENTROMERES:
            # Many bases have no SNP, and next to no recombination.
            gap = length * _log_uniform(0.05, 2.0, rng)
            mutation[middle], recombination[middle] = 0.0, recombination[middle] * length / _CELLS / gap
            for cell in range(middle + 1, _CELLS + 1):
                edges[cell] += gap
    if rng.random() < breadth.troubled:
        _scale_stretch(mutation, 0.05, 1.5, _uniform(0.2, 0.7, rng), rng)
    if rng.random() < breadth.troubled:
        _scale_stretch(mutation, 0.01, 0.4, 0.0, rng)
    return Rates(edges, mutation, recombination)


@bare_kernel
def _draw_sweep(kind: int, cohort: _Cohort, size: float, rates: Rates, rng: Generator) -> tuple[Sweep, float]:
    """A sweep whose width, in SNPs, is one that the data can show, and its footprint in bases."""
    if kind == _NEUTRAL:
        return Sweep(0.0, 0.0, 0.0, 0.0, 0.0), 0.0
    recombination = 0.0
    for rate in rates.recombination:
        recombination += rate / _CELLS
    recombination = max(recombination, 0.3 * cohort.recombination)
    near, far = (
        FOOTPRINT_SNPS[0] * cohort.spacing * recombination,
        FOOTPRINT_SNPS[1] * cohort.spacing * recombination,
    )
    weakest = max(near * math.log(10 + 6 * near * size), WEAKEST_SWEEP / size)
    strongest = max(far * math.log(10 + 6 * far * size), 4 * weakest)
    strength = weakest * (strongest / weakest) ** rng.random() ** 1.25
    footprint = strength / math.log(strength * size) / recombination
    # Drift erases a sweep, so its age is counted in the `size` that the population has had since.
    age, reached, standing, recurrence = OLDEST_SWEEP * min(size, 1.0) * rng.random() ** 2, 1.0, 0.0, 0.0
    if kind == _PARTIAL or (kind == _SOFT and rng.random() < 0.4):
        age, reached = 0.0, _uniform(0.3 if kind == _PARTIAL else 0.5, 0.97, rng)
    if kind == _SOFT and rng.random() < 0.5:
        standing = _log_uniform(0.003, 0.05, rng)
    elif kind == _SOFT:
        recurrence = _log_uniform(0.5, 5.0, rng) / size
    return Sweep(strength, age, reached, standing, recurrence), footprint
