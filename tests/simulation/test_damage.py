"""The compiled damage against the same steps in plain numpy."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from armscan.core.snps import Sampling
from armscan.simulation.damage import Damage, _copies_lost, observe


def plain_frequencies(sampling, derived, called, known):
    derived = np.where(known & (not sampling.folded), derived, np.minimum(derived, called - derived))
    frequency = derived / np.maximum(called, 1)
    return np.rint(frequency * sampling.haplotypes) / sampling.haplotypes if sampling.projected else frequency


def plainly_observed(derived, damage, sampling, rng):
    total, snps = sampling.haplotypes, len(derived)
    called = np.rint(rng.choice(damage.called, snps) * total).astype(int)
    derived = rng.hypergeometric(derived, total - derived, called)
    derived = np.where(rng.random(snps) < damage.mispolarised, called - derived, derived)
    frequency = plain_frequencies(sampling, derived, called, rng.random(snps) >= damage.unpolarised)
    chance = np.array(damage.kept)[sampling.bins(np.minimum(frequency, 1 - frequency))]
    return frequency * (frequency < 1) * (rng.random(snps) < chance)


@pytest.mark.parametrize("seed", range(8))
def test_damage_gives_the_frequencies_of_the_plain_steps(seed):
    rng = np.random.default_rng(seed)
    sampling = Sampling(int(rng.integers(12, 400)), projected=bool(seed & 1), folded=bool(seed & 2))
    called = tuple(rng.uniform(0.4, 1, 5)) if seed & 4 else (1.0,)
    damage = Damage(called, *rng.uniform(0, 0.4, 2), tuple(rng.uniform(0.2, 1, len(sampling.bin_edges))))
    derived = (sampling.haplotypes ** rng.random(100_000)).astype(int)
    ours, plain = (
        np.histogram(frequency, np.geomspace(1e-3, 1.01, 30))[0].cumsum() / len(derived)
        for frequency in (
            observe(derived, damage.observer(sampling), rng),
            plainly_observed(derived, damage, sampling, rng),
        )
    )
    assert ours == pytest.approx(plain, abs=0.008)


def test_lost_copies_are_hypergeometric():
    rng = np.random.default_rng(1)
    for total in rng.integers(2, 401, 300):
        copies, missing, quantile = rng.integers(1, total), rng.integers(0, total + 1), rng.random()
        logs = Damage().observer(Sampling(int(total))).log_factorials
        assert _copies_lost(copies, missing, logs, quantile) == hypergeom.ppf(
            quantile, total, copies, missing
        )


@pytest.mark.parametrize("projected", [False, True])
@pytest.mark.parametrize("folded", [False, True])
def test_frequencies_equal_the_plain_ones(projected, folded):
    rng, sampling = np.random.default_rng(1), Sampling(20, projected, folded)
    called = rng.integers(0, 60, 2000, np.int32)
    counts = rng.integers(0, called + 1, dtype=np.int32), called, rng.random(2000) < 0.7
    assert sampling.frequencies(*counts) == pytest.approx(plain_frequencies(sampling, *counts), abs=1e-7)
