"""Regions drawn from a broad prior around a cohort's fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from armscan.simulation.coalescent import Rates, simulate_counts
from armscan.simulation.damage import Damage
from armscan.simulation.epochs import Sweep, build_epochs
from armscan.simulation.history import History
from armscan.simulation.snps import Sampling, Snps

SWEEP_KINDS = ("complete", "partial", "standing")
# Twice the widest span that a network sees.
REGION_SNPS = 4096
_CELLS = 256
# Narrower sweeps cannot be told from drift; wider ones fill the network's view.
FOOTPRINT_SNPS = (100, 4000)
# 4Ns. Below this an allele takes about as long to fix as the sample does to coalesce.
WEAKEST_SWEEP = 150.0
# 4N generations. After a sixth of the time in which two lineages coalesce, a sweep has mostly faded.
OLDEST_SWEEP = 0.08


@dataclass(frozen=True)
class Profile:
    """A cohort as the simulations imitate it."""

    sampling: Sampling
    damage: Damage
    history: History
    mutation: float  # 4Nu a base, before SNPs are lost
    recombination: float  # 4Nr a base
    spacing: float  # typical callable bases between the SNPs that are seen

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Profile":
        def tuples(name: str) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in fields[name].items()}

        sampling, damage, history = Sampling(**tuples("sampling")), tuples("damage"), tuples("history")
        rates = (fields[name] for name in ("mutation", "recombination", "spacing"))
        return cls(sampling, Damage(**damage), History(**history), *rates)


@dataclass(frozen=True)
class Breadth:
    """How far regions stray from the fit."""

    history: float  # standard deviation of each epoch's log size
    recombination: float  # of a region's log recombination rate
    cold: float  # share of regions with a cold spot
    troubled: float  # share with a gap; likewise with a thin stretch, and with background selection


# Training meets more than the genome holds, so that an error in the fit costs little.
TRAINING = Breadth(history=0.3, recombination=0.7, cold=0.2, troubled=0.25)
# The null is a genome: one history, with the trouble that any genome has here and there.
NULL = Breadth(history=0.1, recombination=0.5, cold=0.05, troubled=0.15)
TYPICAL = Breadth(history=0.0, recombination=0.3, cold=0.0, troubled=0.0)


@dataclass(frozen=True)
class Region:
    snps: Snps
    site: float  # of the sweep, if there is one
    footprint: float = 0.0  # bases from the site at which about half the lineages escape; 0 if neutral


def draw_region(profile: Profile, breadth: Breadth, kind: str | None, rng: Generator) -> Region:
    """One damaged region, with a sweep of `kind` or neutral for None."""
    length = REGION_SNPS * profile.spacing
    times, sizes = np.array(profile.history.times), np.array(profile.history.sizes)
    sizes = sizes * rng.lognormal(0, breadth.history, len(sizes))
    if rng.random() < breadth.troubled:
        # Background selection shrinks the population locally, so the same epochs last longer for it.
        sizes = sizes * rng.uniform(0.4, 1)
    history = History(tuple(times), tuple(sizes))
    rates = _draw_rates(profile, breadth, length, rng)
    site, sweep, footprint = rng.uniform(0.25, 0.75) * length, None, 0.0
    if kind:
        sweep, footprint = _draw_sweep(kind, profile, history, rates, rng)
    position, derived = simulate_counts(
        profile.sampling.haplotypes, build_epochs(history, sweep), rates, site, rng
    )
    frequency = profile.damage.observe(derived, profile.sampling, rng)
    return Region(Snps(np.floor(position), frequency)[frequency > 0], site, footprint)


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _stretch(shortest: float, longest: float, rng: Generator) -> slice:
    """Cells of a stretch whose length is between these shares of the region."""
    half, middle = _log_uniform(shortest, longest, rng) * _CELLS / 2, rng.uniform(0, _CELLS)
    return slice(max(0, int(middle - half)), int(middle + half) + 1)


def _draw_rates(profile: Profile, breadth: Breadth, length: float, rng: Generator) -> Rates:
    def waves(deviation: float) -> np.ndarray:
        return rng.lognormal(0, deviation, 8).repeat(_CELLS // 8)

    mutation = profile.mutation * rng.lognormal(0, 0.2) * waves(rng.uniform(0, 0.25))
    recombination = profile.recombination * rng.lognormal(0, breadth.recombination)
    recombination = recombination * waves(rng.uniform(0, 0.5))
    # From mostly in hotspots to nearly even.
    shape = _log_uniform(0.3, 10, rng)
    recombination *= rng.gamma(shape, 1 / shape, _CELLS)
    if rng.random() < breadth.cold:
        recombination[_stretch(0.3, 3, rng)] *= _log_uniform(0.005, 0.2, rng)
    if rng.random() < breadth.troubled:
        mutation[_stretch(0.05, 1.5, rng)] *= rng.uniform(0.2, 0.7)
    if rng.random() < breadth.troubled:
        mutation[_stretch(0.01, 0.4, rng)] = 0
    return Rates(np.linspace(0, length, _CELLS + 1), mutation, recombination)


def _draw_sweep(
    kind: str, profile: Profile, history: History, rates: Rates, rng: Generator
) -> tuple[Sweep, float]:
    """A sweep whose width, in SNPs, is one that the data can show, and its footprint in bases."""
    # Drift erases a sweep, so its age is counted in the size that the population has had since.
    size = history.sizes[0]
    age = 0.0 if kind == "partial" else OLDEST_SWEEP * min(size, 1) * rng.random() ** 2
    recombination = max(float(rates.recombination.mean()), 0.3 * profile.recombination)
    reach = np.array(FOOTPRINT_SNPS) * profile.spacing * recombination
    weakest, strongest = reach * np.log(10 + 6 * reach * size)
    weakest = max(weakest, WEAKEST_SWEEP / size)
    strength = _log_uniform(weakest, max(strongest, 4 * weakest), rng)
    footprint = strength / np.log(strength * size) / recombination
    if kind == "partial":
        return Sweep(strength, final_frequency=rng.uniform(0.6, 0.97)), footprint
    standing = _log_uniform(0.002, 0.03, rng) if kind == "standing" else 0.0
    return Sweep(strength, age, standing_frequency=standing), footprint
