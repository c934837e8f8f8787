import numpy as np
import pytest

from armscan.core.snps import Sampling
from armscan.simulation.history import History
from armscan.sweeps.fit.spectrum_fit import fit_history

COUNTS = np.arange(1, 120)
SAMPLING = Sampling(120)
SEEN_AS = np.eye(len(SAMPLING.bin_edges))[SAMPLING.bins(np.minimum(COUNTS, 120 - COUNTS) / 120)]


def refitted(history):
    return fit_history(50_000 * history.spectrum(120) @ SEEN_AS, SEEN_AS).normalised()


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_has_the_spectrum_of_a_random_history(seed):
    rng = np.random.default_rng(seed)
    history = History((0, *np.sort(rng.uniform(0.01, 0.4, 2))), tuple(rng.lognormal(0, 0.8, 3))).normalised()
    assert refitted(history).spectrum(120) @ SEEN_AS == pytest.approx(
        history.spectrum(120) @ SEEN_AS, rel=0.08
    )


def test_a_sharp_bottleneck_is_not_smoothed_away_and_none_is_invented():
    assert min(refitted(History((0, 0.035, 0.05), (1, 0.1, 1))).sizes) < 0.15
    assert refitted(History()).sizes == pytest.approx([1] * 7, rel=0.05)


def test_a_bottleneck_is_still_found_when_a_filter_hides_the_recovery():
    common = SEEN_AS * (np.minimum(COUNTS, 120 - COUNTS) >= 6)[:, None]
    bottleneck, constant = (
        fit_history(50_000 * history.spectrum(120) @ common, SEEN_AS).normalised()
        for history in (History((0, 0.035, 0.05), (1, 0.1, 1)), History())
    )
    assert min(bottleneck.sizes) < 0.15
    assert constant.sizes == pytest.approx([1] * 7, rel=0.05)
