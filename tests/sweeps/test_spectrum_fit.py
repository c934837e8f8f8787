import numpy as np
import pytest

from armscan.core.snps import Sampling
from armscan.simulation.history import History
from armscan.sweeps.fit.spectrum_fit import candidate_histories

COUNTS = np.arange(1, 120)
SAMPLING = Sampling(120)
SEEN_AS = np.eye(len(SAMPLING.bin_edges))[SAMPLING.bins(np.minimum(COUNTS, 120 - COUNTS) / 120)]


def refitted(history, seen_as=SEEN_AS):
    histories = candidate_histories(50_000 * history.spectrum(120) @ seen_as, SEEN_AS)
    return {name: found.normalised() for name, found in histories.items()}


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_has_the_spectrum_of_a_random_history(seed):
    rng = np.random.default_rng(seed)
    history = History((0, *np.sort(rng.uniform(0.01, 0.4, 2))), tuple(rng.lognormal(0, 0.8, 3))).normalised()
    assert refitted(history)["smooth"].spectrum(120) @ SEEN_AS == pytest.approx(
        history.spectrum(120) @ SEEN_AS, rel=0.08
    )


@pytest.mark.parametrize("rarest", [1, 6])
def test_a_sharp_bottleneck_is_offered_and_none_is_invented_even_behind_a_filter(rarest):
    common = SEEN_AS * (np.minimum(COUNTS, 120 - COUNTS) >= rarest)[:, None]
    assert min(refitted(History((0, 0.035, 0.05), (1, 0.1, 1)), common)["bottleneck"].sizes) < 0.2
    for name in ("smooth", "bottleneck"):
        assert refitted(History(), common)[name].spectrum(120) == pytest.approx(1 / COUNTS, rel=0.05)


def test_ascertainment_is_offered_only_where_rare_alleles_are_lacking():
    assert "ascertained" in refitted(History((0, 0.05), (0.2, 1)))
    assert "ascertained" not in refitted(History((0, 0.05), (5, 1)))
