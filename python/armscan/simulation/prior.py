"""Regions drawn from a broad prior around a cohort's fit."""

import math
from dataclasses import dataclass, field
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
from armscan.simulation.subsample import Genotyper, genotype

SWEEP_KINDS = ("complete", "partial", "soft")
_NEUTRAL, _COMPLETE, _PARTIAL, _SOFT = range(4)
# A region is twice as long as the widest span that a network sees.
REGION_SNPS = 4096
# No sweep lies within this share of either end, where a region's runs are cut short.
MARGIN = 0.08
_CELLS = 256
# Rates vary in waves of so many cells.
_WAVES = (1, 4, 16, 64)
# This share of cold spots have a long gap in their middle.
_CENTROMERES = 0.3
# This share of cells hold a hotspot.
_HOT_CELLS = 0.25
# Narrower sweeps cannot be told from drift. The widest fill the network's view, as many do in insects.
FOOTPRINT_SNPS = (20, 16_000)
# 4Ns. Below this an allele takes about as long to fix as the sample does to coalesce.
WEAKEST_SWEEP = 150.0
# 4N generations. After a sixth of the time in which two lineages coalesce, a sweep has mostly faded.
OLDEST_SWEEP = 0.08


class Unevenness(NamedTuple):
    """How much a genome's rates vary: the standard deviation of the log rate, at each of four scales."""

    recombination: float = 0.3
    density: float = 0.1  # of SNPs, whether through mutation, mapping or an array's design


class _Cohort(NamedTuple):
    """A Profile as kernels take it."""

    times: np.ndarray
    sizes: np.ndarray
    mutation: float
    recombination: float
    spacing: float
    unevenness: Unevenness


@dataclass(frozen=True)
class Profile:
    """A cohort as the simulations imitate it."""

    sampling: Sampling
    damage: Damage
    history: History
    mutation: float  # 4Nu a base, before SNPs are lost
    recombination: float  # 4Nr a base
    spacing: float  # typical callable bases between the SNPs that are seen
    unevenness: Unevenness = field(default_factory=Unevenness)

    @cached_property
    def _tables(self) -> tuple[_Cohort, Observer, Genotyper]:
        history = np.array(self.history.times, float), np.array(self.history.sizes, float)
        rates = float(self.mutation), float(self.recombination), float(self.spacing)
        genotyper = self.damage.calls.genotyper(self.sampling.subsample, self.sampling.haplotypes)
        return (
            _Cohort(*history, *rates, Unevenness(*map(float, self.unevenness))),
            self.damage.observer(self.sampling),
            genotyper,
        )


class Breadth(NamedTuple):
    """How far regions stray from the fit."""

    history: float  # standard deviation of each epoch's log size
    recombination: float  # of a region's log recombination rate
    cold: float  # share of regions with a cold spot
    troubled: (
        float  # share with a gap; likewise with a thin stretch, a constrained one, and background selection
    )
    hotspots: float = 0.0  # share of recombination that is in hotspots


# Training regions vary more than a genome's do, so that an error in the fit costs little.
TRAINING = Breadth(history=0.2, recombination=0.5, cold=0.2, troubled=0.25)
# The null's regions resemble one genome: they share a history, and a few have gaps or cold spots.
NULL = Breadth(history=0.1, recombination=0.3, cold=0.05, troubled=0.15)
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
    sharing = (
        shared_runs([alleles], profile.sampling.subsample) if profile.sampling.subsample.samples else None
    )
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
    site = rates.edges[int(_uniform(MARGIN, 1 - MARGIN, rng) * _CELLS)] + rng.random() * length / _CELLS
    sweep, footprint = _draw_sweep(
        kind, cohort, min(_recent_size(cohort.times, sizes), 1.0), rates, site, rng
    )
    epochs = epochs_of(cohort.times, sizes, sweep)
    position, carriers = simulate_snps(observer.haplotypes, epochs, rates, site, rng)
    frequency, seen = observe(carriers[:, 0], observer, rng), 0
    if rng.random() < breadth.troubled:
        _constrain(position, frequency, length, rng)
    for snp in range(len(position)):
        position[seen], frequency[seen] = math.floor(position[snp]), frequency[snp]
        carriers[seen, 1], carriers[seen, 2] = carriers[snp, 1], carriers[snp, 2]
        seen += frequency[snp] > 0
    # Whole steps let regions be laid end to end.
    seen -= seen % STEP_SNPS
    alleles = genotype(carriers[:seen, 1:], genotyper, rng)
    return position[:seen], frequency[:seen], alleles, site, footprint, sweep.final_frequency


@bare_kernel
def _recent_size(times: np.ndarray, sizes: np.ndarray) -> float:
    """The harmonic mean of the size, over the time in which most sweeps happen."""
    hazard, span = 0.0, OLDEST_SWEEP / 4
    for epoch in range(len(times)):
        end = times[epoch + 1] if epoch + 1 < len(times) else np.inf
        hazard += max(min(end, span) - times[epoch], 0.0) / sizes[epoch]
    return span / hazard


@bare_kernel
def _constrain(position: np.ndarray, frequency: np.ndarray, length: float, rng: Generator) -> None:
    """Lose SNPs in a short stretch, and common ones most, as purifying selection does in a gene."""
    middle, half, strength = (
        rng.random() * length,
        _log_uniform(0.003, 0.05, rng) * length,
        0.8 * rng.random(),
    )
    for snp in range(len(position)):
        if abs(position[snp] - middle) < half and rng.random() < strength * min(
            0.3 + 7 * frequency[snp], 1.0
        ):
            frequency[snp] = 0.0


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
def _waves(mean: float, deviation: float, rng: Generator) -> np.ndarray:
    """A rate for each cell, with a log-normal factor for each of the _WAVES that it lies in."""
    rates = np.empty(_CELLS)
    for cell in range(_CELLS):
        rates[cell] = mean * math.exp(-len(_WAVES) * deviation**2 / 2)
    for cells in _WAVES:
        offset, factor = int(rng.random() * cells), _log_normal(deviation, rng)
        for cell in range(_CELLS):
            factor = factor if (cell + offset) % cells else _log_normal(deviation, rng)
            rates[cell] *= factor
    return rates


@kernel
def _draw_rates(cohort: _Cohort, breadth: Breadth, length: float, rng: Generator) -> Rates:
    edges, (uneven, patchy) = np.empty(_CELLS + 1), cohort.unevenness
    for cell in range(_CELLS + 1):
        edges[cell] = length * cell / _CELLS
    mutation = _waves(cohort.mutation * _log_normal(0.15, rng), patchy, rng)
    recombination = _waves(cohort.recombination * _log_normal(breadth.recombination, rng), uneven, rng)
    for cell in range(_CELLS):
        heat = rng.standard_exponential() * (rng.random() < _HOT_CELLS) / _HOT_CELLS
        recombination[cell] *= 1 + breadth.hotspots * (heat - 1)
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
def _draw_sweep(
    kind: int, cohort: _Cohort, size: float, rates: Rates, site: float, rng: Generator
) -> tuple[Sweep, float]:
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
    strength = weakest * (strongest / weakest) ** rng.random() ** 1.5
    footprint = _reach(rates, site, strength / math.log(strength * size), recombination)
    # Drift erases a sweep, so its age is counted in the `size` that the population has had since.
    age, reached, standing, recurrence = OLDEST_SWEEP * size * rng.random() ** 2, 1.0, 0.0, 0.0
    if kind == _PARTIAL or (kind == _SOFT and rng.random() < 0.4):
        age, reached = 0.0, _uniform(0.3 if kind == _PARTIAL else 0.5, 0.97, rng)
    if kind == _SOFT and rng.random() < 0.5:
        standing = _log_uniform(0.003, 0.05, rng)
    elif kind == _SOFT:
        recurrence = _log_uniform(0.5, 5.0, rng) / size
    return Sweep(strength, age, reached, standing, recurrence), footprint


@bare_kernel
def _reach(rates: Rates, site: float, linkage: float, usual: float) -> float:
    """The bases from `site` to where so much `linkage` (4Nr) is reached, on the side where that is nearer.

    Recombination is taken as `usual` beyond the region, and as at least a fifth of that within it.
    """
    nearest = np.inf
    for sign in range(-1, 2, 2):
        bases, left = 0.0, linkage
        for passed in range(_CELLS):
            cell = passed if sign > 0 else _CELLS - 1 - passed
            rate, end = max(rates.recombination[cell], usual / 5), rates.edges[cell + (sign > 0)]
            step = min(max(sign * (end - site) - bases, 0.0), left / rate)
            bases, left = bases + step, max(left - step * rate, 0.0)
        nearest = min(nearest, bases + left / usual)
    return nearest
