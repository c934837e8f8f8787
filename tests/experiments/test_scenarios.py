import numpy as np
import pytest
from validation.simulator import expected, simulated, summary

from armscan.core.errors import InputError
from armscan.experiments.scenarios import LENGTH, SCENARIOS, scenario_named


@pytest.mark.parametrize("name", SCENARIOS)
def test_neutral_regions_match_theory_or_msprime(name):
    _, spectrum = expected(SCENARIOS[name], trees=6000)
    np.testing.assert_allclose(summary(simulated(SCENARIOS[name], 300)), summary(spectrum), rtol=0.15)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_sweep_starts_on_time_from_a_rare_allele_and_clears_the_centre(name):
    scenario, rng = SCENARIOS[name], np.random.default_rng(1)
    epochs = scenario.epochs[True]
    first = np.flatnonzero(epochs.favoured)[-1]
    assert epochs.edges[first + 1] == pytest.approx(scenario.sweep_start)
    assert epochs.favoured[first] < 0.001 / scenario.history.size_at(scenario.sweep_start * 0.999)

    def central_diversity(swept):
        regions = [scenario.draw(swept, rng).snps for _ in range(40)]
        near = np.concatenate([snps.frequency[abs(snps.position - LENGTH / 2) < 200] for snps in regions])
        return (near * (1 - near)).sum()

    assert central_diversity(True) < 0.5 * central_diversity(False)


def test_an_unknown_scenario_is_refused():
    with pytest.raises(InputError, match="D1, D2"):
        scenario_named("D7")
