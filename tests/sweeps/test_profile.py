import numpy as np
import pytest

from armscan.core.snps import Sampling
from armscan.simulation.damage import Damage
from armscan.simulation.history import History
from armscan.simulation.prior import TYPICAL, Profile, draw_region
from armscan.sweeps.fit.profile import fit_profile


@pytest.mark.parametrize("seed", range(3))
def test_a_true_crash_with_much_recombination_is_not_taken_for_an_array(seed):
    rng, sampling = np.random.default_rng(seed), Sampling(60, folded=True)
    truth = Profile(sampling, Damage(), History((0, 0.01), (0.07, 1)).normalised(), 1e-3, 6e-3, 350.0)
    stretches = [draw_region(truth, TYPICAL, None, rng).snps for _ in range(30)]
    fitted = fit_profile(stretches, sampling, truth.damage, None, rng)
    assert fitted.history.spectrum(60)[0] < 0.5
    assert fitted.recombination > 4 * fitted.mutation
