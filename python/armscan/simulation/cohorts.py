"""The broad prior over cohorts, on which the shipped network is trained."""

import numpy as np
from numpy.random import Generator

from armscan.core.sharing import Subsample
from armscan.core.snps import Sampling
from armscan.simulation.damage import Damage, ascertained
from armscan.simulation.history import History, with_bottleneck
from armscan.simulation.prior import Breadth, Profile, Unevenness
from armscan.simulation.subsample import CallFaults, subsample_samples

# Distances reach the network in units of the usual spacing, so any spacing serves.
_SPACING = 1000.0
_EPOCH_STARTS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.08, 0.2, 0.5)
# The chance of a bottleneck, the range of when it ended, and that of its strength. A very recent one, as in
# livestock or a founded colony, leaves long haplotypes and little else.
_BOTTLENECKS = ((0.45, (0.005, 0.15), (0.05, 0.7)), (0.25, (2e-5, 3e-3), (0.002, 0.05)))
_PLOIDIES = {2: 0.84, 1: 0.08, 4: 0.06, 8: 0.02}


def draw_cohort(rng: Generator) -> tuple[Profile, Breadth]:
    """A population and the way that it was genotyped, and how much its genome varies from place to place."""
    # Cohorts of 20 to 150 diploids are the commonest, so a second draw favours them.
    haplotypes = round(_log_uniform(12, 400, rng) if rng.random() < 0.4 else _log_uniform(40, 300, rng))
    sampling, damage = _draw_observation(haplotypes, rng)
    history = _draw_history(rng)
    spectrum, frequency = history.spectrum(haplotypes), np.arange(1, haplotypes) / haplotypes
    kept = np.array(damage.kept)[sampling.bins(np.minimum(frequency, 1 - frequency))] if damage.kept else 1.0
    mutation = 1 / (_SPACING * float((spectrum * kept).sum()))
    # In recombinations for each SNP that is seen. Arrays are sparser than sequence.
    linkage = _log_uniform(0.6, 20, rng) if damage.kept else _log_uniform(0.25, 10, rng)
    recombination = linkage / (_SPACING * float(spectrum.sum()))
    unevenness = Unevenness(0.8 * rng.random() ** 1.3, 0.45 * rng.random() ** 1.5)
    breadth = Breadth(
        0.1,
        0.3,
        cold=rng.uniform(0.05, 0.25),
        troubled=0.3 * rng.random(),
        hotspots=_sometimes(0.5, 0.9 * rng.random() ** 0.5, rng),
    )
    return Profile(sampling, damage, history, mutation, recombination, _SPACING, unevenness), breadth


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def _sometimes(chance: float, value: float, rng: Generator) -> float:
    return value if rng.random() < chance else 0.0


def _draw_history(rng: Generator) -> History:
    """A random walk of the log size, which may tend to growth or to decline, with bottlenecks."""
    changes = rng.normal(rng.normal(0, 0.35), 0.5 * rng.random(), len(_EPOCH_STARTS))
    sizes = np.exp(np.cumsum(changes)[::-1] - changes[0]).clip(0.03, 50)
    history = History(_EPOCH_STARTS, tuple(sizes)).normalised()
    for chance, ends, strengths in _BOTTLENECKS:
        if rng.random() < chance:
            end, strength = _log_uniform(*ends, rng), _log_uniform(*strengths, rng)
            times, sizes = with_bottleneck(history.times, np.array(history.sizes), end, strength)
            history = History(times, tuple(sizes)).normalised()
    return history


def _draw_observation(haplotypes: int, rng: Generator) -> tuple[Sampling, Damage]:
    ploidy = int(rng.choice(list(_PLOIDIES), p=list(_PLOIDIES.values())))
    ploidy = ploidy if haplotypes >= 4 * ploidy else 2
    shallow = ploidy == 2 and rng.random() < 0.12
    phased = ploidy == 1 or (ploidy == 2 and not shallow and rng.random() < 0.5)
    faults = CallFaults(
        missed=rng.uniform(0.05, 0.5) if shallow else _sometimes(0.4, _log_uniform(0.005, 0.25, rng), rng),
        inbred=_sometimes(0.2, rng.random(), rng),
        dropped=min(rng.uniform(0.2, 1.1), 1) if shallow else _sometimes(0.2, 0.1 * rng.random(), rng),
        miscalled=_log_uniform(2e-5, 5e-3, rng),
        switched=_log_uniform(5e-4, 0.05, rng),
        related=_sometimes(0.15, 0.4 * rng.random(), rng),
    )
    subsample = Subsample(subsample_samples(haplotypes, ploidy, faults.inbred), ploidy, phased)
    sampling = Sampling(haplotypes, shallow or rng.random() < 0.2, rng.random() < 0.55, subsample)
    usual = (1 - faults.missed) * (1 - faults.dropped / 2)
    called = (
        rng.binomial(subsample.samples, usual, 32).clip(0.5 * usual * subsample.samples) / subsample.samples
    )
    kept: tuple[float, ...] = ()
    choice = rng.random()
    if choice < 0.2:
        rarest = _log_uniform(0.01, 0.1, rng)
        kept = tuple((sampling.bin_edges >= min(rarest * haplotypes, sampling.bin_edges[-1])).astype(float))
    elif choice < 0.55:
        kept = ascertained(sampling, _log_uniform(2, 30, rng), 1 + _sometimes(0.5, rng.random(), rng))
    unpolarised = _sometimes(0.3, 0.2 * rng.random(), rng)
    return sampling, Damage(tuple(called), unpolarised, _log_uniform(0.002, 0.08, rng), kept, faults)
