from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from armscan.sweeps.calibration.null import Null, q_values
from armscan.sweeps.calibration.recombination import GeneticMap
from armscan.sweeps.scan.peaks import find_peaks
from armscan.sweeps.scan.scoring import ScoredSegment, judge_group


@pytest.fixture
def null():
    return Null.fit(np.random.default_rng(1).gumbel(size=8000))


def test_the_fitted_tail_reaches_beyond_the_simulations(null):
    for p in (0.5, 0.05, 1e-3, 1e-6):
        assert 0.7 * p < null.p_value(stats.gumbel_r.isf(p)) < 10 * p
        assert null.p_value(null.score(p)) == pytest.approx(p)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (5, 1), (0, 2), (8, 3)])
def test_a_genome_unlike_its_simulations_does_not_flood(null, shift, scale):
    genome = shift + scale * np.random.default_rng(2).gumbel(size=5000)
    assert (q_values(null.held_against(genome).p_value(genome), 5000) <= 0.05).sum() <= 1


@pytest.mark.parametrize("shift", [-2, 2])
def test_the_null_follows_a_genome_up_and_down(null, shift):
    genome = shift + stats.gumbel_r.ppf((np.random.default_rng(2).permutation(5000) + 0.5) / 5000)
    held = null.held_against(genome)
    assert held.median == pytest.approx(np.median(genome), abs=0.15) and held.scale == 1


def test_only_a_likelihood_ratio_that_suits_its_cohort_gets_a_steeper_tail():
    maxima = np.random.default_rng(1).gumbel(-5, 2, 3000)
    plain, steep = Null.fit(maxima), Null.fit(maxima, adapts=True)
    assert steep.p_value(3.9) == pytest.approx(plain.p_value(3.9), rel=0.02)
    assert steep.p_value(6.0) / steep.p_value(7.0) == pytest.approx(np.e, rel=0.01)
    assert Null.fit(maxima + 5, adapts=True) == Null.fit(maxima + 5)


def test_one_sweep_does_not_move_the_null_of_a_short_input(null):
    genome = np.array([9.0] * 9 + [0.0] * 4)
    assert null.held_against(genome).score(1e-4) == pytest.approx(null.score(1e-4))


@pytest.mark.parametrize("swept", [20, 40, 55])
def test_an_input_that_was_cut_out_around_a_wide_sweep_keeps_its_null(null, swept):
    genome = np.random.default_rng(2).gumbel(size=80)
    genome[10 : 10 + swept] += 6 + 6 * np.hanning(swept)
    assert null.held_against(genome).score(1e-4) == pytest.approx(null.score(1e-4), abs=0.7)


def test_many_high_contigs_are_not_excused_as_one_sweep(null):
    contigs = np.random.default_rng(2).gumbel(size=(20, 30))
    contigs[:9] += 8
    assert (q_values(null.held_against(*contigs).p_value(contigs.ravel()), 600) <= 0.05).sum() <= 1


@pytest.mark.parametrize("windows", [1, 2, 30])
def test_windows_that_all_score_alike_have_no_hill(null, windows):
    assert np.isfinite(null.held_against(np.full(windows, 3.0)).score(0.01))


def test_sweeps_in_a_tenth_of_the_windows_move_the_null_little(null):
    genome = np.random.default_rng(2).gumbel(size=1000) + 8 * (np.arange(1000) < 100)
    assert null.held_against(genome).score(1e-3) < null.score(1e-3) + 0.3


def test_a_peak_that_spans_several_windows_is_one_false_discovery():
    null = Null.fit(np.random.default_rng(1).gumbel(size=4000).repeat(2))
    assert null.of_peaks().p_value(8.0) == pytest.approx(null.p_value(8.0) / 2, rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_q_values_are_scipys(seed):
    p_values = np.random.default_rng(seed).random(30) ** 6
    expected = stats.false_discovery_control(np.append(p_values, np.ones(170)))[:30]
    assert q_values(p_values, 200) == pytest.approx(expected)


def hill(centre, height, width):
    return height * np.exp(-(((np.arange(3000) - centre) / width) ** 2))


def test_a_rough_sweep_is_one_region_around_its_middle():
    score = hill(1500, 10, 300) + np.random.default_rng(1).normal(0, 0.3, 3000) - 2
    (peak,) = find_peaks(score, -2, 1)
    assert abs(peak.centre - 1500) < 15
    assert peak.rise[0] < 1100 < peak.region[0] < 1400 and 1600 < peak.region[1] < 1900 < peak.rise[1]


def test_the_peak_is_the_middle_in_bases():
    score, bases = hill(1500, 10, 300) - 2, np.where(np.arange(3000) < 1500, 100, 300)
    weights = (np.maximum(score + 2 - 6.5, 0) ** 2).repeat(bases // 100)
    middle = np.arange(3000).repeat(bases // 100)[np.argmax(weights.cumsum() >= weights.sum() / 2)]
    (peak,) = find_peaks(score, -2, 1, bases=bases)
    assert peak.centre == middle > 1520


def test_a_bump_on_a_strong_sweeps_flank_is_part_of_it_and_a_distant_one_is_not():
    score = hill(1000, 18, 200) + hill(1500, 8, 60) + hill(2700, 8, 60) - 0.5
    assert [peak.centre for peak in find_peaks(score, 0, 4)] == pytest.approx([1000, 2700], abs=5)


def test_neighbouring_sweeps_and_those_at_the_ends_are_regions_of_their_own():
    score = hill(0, 8, 50) + hill(1000, 10, 100) + hill(1400, 7, 100) + hill(2999, 6, 50)
    assert [peak.centre for peak in find_peaks(score, -0.1, 2)] == pytest.approx(
        [0, 1000, 1400, 2999], abs=12
    )
    assert find_peaks(score, -0.1, 11) == []


def test_a_peak_at_the_edge_of_a_centromere_is_no_candidate(null):
    score, position = hill(500, 14, 40) + hill(1490, 14, 40) + hill(2500, 14, 40) - 5, 100 * np.arange(3000)
    position[1500:] += 3_000_000
    position[2500:] += 200_000
    segment = ScoredSegment(None, "1", position, position, position + 99, score, None)
    judged = judge_group(None, [segment], {"unmapped": null}, GeneticMap({}))
    assert [found.peak.centre for found in judged.candidates] == [500, 2500]


@pytest.mark.parametrize(("spacing", "centres"), [(100, [500, 2000]), (200_000, [500])])
def test_a_hill_that_is_wider_in_bases_than_any_sweep_is_no_candidate(null, spacing, centres):
    score, position = hill(500, 14, 10) + hill(2000, 14, 150) - 5, spacing * np.arange(3000)
    segment = ScoredSegment(None, "1", position, position, position + spacing - 1, score, None)
    judged = judge_group(None, [segment], {"unmapped": null}, GeneticMap({}))
    assert [found.peak.centre for found in judged.candidates] == centres


def test_each_peak_is_judged_under_the_null_of_its_recombination(null):
    score, position = hill(500, 14, 40) + hill(1500, 14, 40) + hill(2700, 14, 40) - 5, 100 * np.arange(3000)
    segment = ScoredSegment(None, "1", position, position, position, score, None)
    genetic_map = GeneticMap({"1": (np.array([0, 130_000, 170_000, 250_000]), np.array([0, 1.3, 1.3, 2.1]))})
    rng = np.random.default_rng(1)
    cold, ordinary = (Null.fit(rng.gumbel(shift, size=8000)) for shift in (4, -1))
    nulls = {"unmapped": null, "ordinary": ordinary, "cold": cold}
    judged = judge_group(None, [segment], nulls, genetic_map)
    p_values, shift = [found.p_value for found in judged.candidates], null.held_against(judged.maxima)
    held = [replace(n, shift=shift.shift, scale=shift.scale).of_peaks() for n in (ordinary, cold, null)]
    assert p_values == pytest.approx([under.p_value(9) for under in held])
