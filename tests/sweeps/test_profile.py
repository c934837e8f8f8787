import numpy as np
import pytest

from armscan.core.sharing import Subsample
from armscan.core.snps import Sampling
from armscan.simulation.damage import Damage
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, Unevenness, draw_region
from armscan.sweeps.fit.profile import fit_profile


@pytest.mark.parametrize("seed", range(3))
def test_a_true_crash_with_much_recombination_is_not_taken_for_an_array(seed):
    rng, sampling = np.random.default_rng(seed), Sampling(60, folded=True, subsample=Subsample(30))
    truth = Profile(sampling, Damage(), History((0, 0.01), (0.07, 1)).normalised(), 1e-3, 6e-3, 350.0)
    stretches = [draw_region(truth, TYPICAL, None, rng).snps for _ in range(30)]
    _, fitted = fit_profile(stretches, sampling, truth.damage, None, rng)
    assert fitted.history.spectrum(60)[0] < 0.5
    assert fitted.recombination > 4 * fitted.mutation


@pytest.mark.parametrize("truth", [Unevenness(0.05, 0.02), Unevenness(0.7, 0.02), Unevenness(0.3, 0.35)])
def test_how_much_rates_vary_along_the_genome_is_recovered(truth):
    rng, sampling = np.random.default_rng(1), Sampling(60, folded=True, subsample=Subsample(30, 2, True))
    profile = Profile(sampling, Damage(), History(), 1e-3, 2e-3, 215.0, truth)
    stretches = [draw_region(profile, TYPICAL, None, rng).snps for _ in range(60)]
    _, fitted = fit_profile(stretches, sampling, profile.damage, History(), rng)
    assert fitted.unevenness.recombination == pytest.approx(truth.recombination, abs=0.25)
    assert fitted.unevenness.density == pytest.approx(truth.density, abs=0.1)
