"""Each fast statistic against a slow and plain one."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from support.haplotypes import neutral, random_calls, store_of, with_missing

from armscan.inversions.asaph.rule import window_test
from armscan.inversions.asaph.sketch import (
    full_features,
    hashed_columns,
    hashed_features,
    heuristic_dimensions,
)
from armscan.inversions.search.seeds import _score_partners
from armscan.inversions.statistics.association import anova, correlation_log10_p, squared_correlation
from armscan.inversions.statistics.axes import principal_components
from armscan.inversions.statistics.change_points import best_run, end_levels, fit_ends
from armscan.inversions.statistics.dosage import allele_counts, centred
from armscan.inversions.statistics.equilibrium import hardy_weinberg_p
from armscan.store.calls import heterozygosity

PLOIDIES = [1, 2, 4, [2, 4, 1] * 15]


@pytest.mark.parametrize("ploidy", PLOIDIES)
def test_dosage(ploidy):
    calls = random_calls(np.random.default_rng(1), 20, 45, ploidy=ploidy)
    mixed, visible = heterozygosity(calls)
    for codes, values, seen, alt, called in zip(
        calls.tolist(), centred(calls), np.where(visible, mixed, np.nan), *allele_counts(calls), strict=True
    ):
        genotypes = [[1] * (code % 16) + [0] * (code // 16 - code % 16) for code in codes]
        assert (alt, called) == (sum(map(sum, genotypes)), sum(map(len, genotypes)))
        np.testing.assert_allclose(
            values, [np.mean(g) - alt / called if g else 0 for g in genotypes], atol=1e-6
        )
        pairs = [[a != b for a, b in itertools.combinations(g, 2)] or [np.nan] for g in genotypes]
        np.testing.assert_allclose(seen, [np.mean(differ) for differ in pairs], atol=1e-6)


@pytest.mark.parametrize("ploidy", PLOIDIES)
def test_anova_equals_scipy(ploidy):
    rng = np.random.default_rng(2)
    calls = random_calls(rng, 60, 45, ploidy=ploidy)
    axis = rng.normal(5, 1, 45) + 2 * (calls[0] & 15)
    for codes, p_value in zip(calls, anova(calls, axis), strict=True):
        groups = [axis[codes == code] for code in set(codes) - {0}]
        assert p_value == pytest.approx(stats.f_oneway(*groups).pvalue if len(groups) > 1 else 1, rel=1e-7)


def test_anova_of_degenerate_snps():
    calls = np.array([[0, 0, 0, 0], [32, 32, 32, 0], [32, 33, 0, 0], [32, 32, 34, 34]], np.uint8)
    np.testing.assert_array_equal(anova(calls, np.array([0.0, 0, 1, 1])), [1, 1, 1, 0])


@pytest.mark.parametrize("missing", [0, 0.2])
def test_correlation_over_called_samples(missing):
    rng = np.random.default_rng(3)
    calls, axes = random_calls(rng, 40, 90, missing), rng.normal(3, 1, (90, 2))
    r2, count = squared_correlation(calls, axes)
    for codes, found, samples in zip(calls, r2, count, strict=True):
        assert samples == np.count_nonzero(codes)
        expected = np.corrcoef(codes[codes > 0] & 15, axes[codes > 0].T)[0, 1:] ** 2
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_seeds_score_sums_its_distant_partners(seed):
    rng, score = np.random.default_rng(seed), np.empty(70)
    r, position = rng.normal(0, 0.25, (70, 70)).astype(np.float32), np.sort(rng.integers(1000, size=70))
    far = rng.uniform(0, 400, 70)
    _score_partners(r, position, far, 0.25, score)
    partners = (r**2 > 0.25) & (abs(position[:, None] - position) >= far[:, None])
    assert score == pytest.approx(((r**2 - 0.125) * partners).sum(1) * (partners.sum(1) >= 2), abs=1e-5)


@pytest.mark.parametrize("samples", [20, 200, 20_000])
def test_p_of_a_correlation(samples):
    r2 = np.geomspace(1e-4, min(0.99, 1000 / samples), 50)
    exact = -np.log10(stats.f.sf(r2 / (1 - r2) * (samples - 2), 1, samples - 2))
    np.testing.assert_allclose(correlation_log10_p(r2, np.array(samples)), exact, rtol=0.02, atol=0.003)


@pytest.mark.parametrize("samples", [60, 700], ids=["exact", "iterated"])
def test_components_equal_scikit_learns(samples):
    from sklearn.decomposition import PCA

    rng = np.random.default_rng(4)
    values = rng.normal(size=(300, 3)) * [1, 0.7, 0.5] @ rng.normal(size=(3, samples))
    values = (values + rng.normal(size=values.shape)).astype(np.float32)
    values -= values.mean(1, keepdims=True)
    found = principal_components(lambda: np.array_split(values, 7), samples, 3)
    model = PCA(3, whiten=True, svd_solver="full")
    np.testing.assert_allclose(np.abs(found.scores), np.abs(model.fit_transform(values.T)), atol=2e-3)
    np.testing.assert_allclose(found.variance, model.explained_variance_ratio_, rtol=1e-3)


def test_the_dimension_heuristic_gives_the_papers_figures():
    assert [heuristic_dimensions(samples, 0.1) for samples in (198, 89, 81)] == [4532, 3847, 3766]


def test_features_hold_each_called_allele(tmp_path):
    store = store_of(tmp_path, with_missing(neutral(40).rows(slice(300)), 0.2))
    (arm,) = store.arms
    sites, calls, expected = store.sites(arm), store.calls(arm).astype(int), np.zeros((16, 20))
    for alleles, counts in ((sites.alt, calls % 16), (sites.ref, calls // 16 - calls % 16)):
        np.add.at(expected, hashed_columns("chr1", sites.position, alleles, 16), counts)
    np.testing.assert_array_equal(hashed_features(store, arm, 16), expected)
    np.testing.assert_array_equal(list(full_features(store, arm)), [calls == code for code in (32, 33, 34)])


def test_hashing_spreads_regular_positions_evenly():
    position = np.arange(0, 64 * 50_000, 64)
    columns = [hashed_columns(chrom, position, np.uint8(allele), 64) for chrom in "12" for allele in b"AG"]
    assert stats.chisquare(np.bincount(columns[0])).pvalue > 0.001
    assert all(np.mean(one == other) < 0.02 for one, other in itertools.combinations(columns, 2))


def test_window_test_equals_scipy():
    rng = np.random.default_rng(5)
    position = np.unique(np.r_[1, 100, 101, rng.integers(1, 3000, 400)])
    significant = rng.random(len(position)) < np.where(position > 2000, 0.7, 0.05)
    for centre, p_value in zip(*window_test(position, significant, 100), strict=True):
        here = significant[(position > centre - 50) & (position <= centre + 50)]
        test = stats.binomtest(int(here.sum()), len(here), significant.mean(), alternative="greater")
        assert p_value == pytest.approx(test.pvalue)


@pytest.mark.parametrize("seed", range(30))
def test_best_run_is_the_best_of_all_runs(seed):
    rng = np.random.default_rng(seed)
    gain = rng.normal(-0.3, 1, rng.integers(1, 25))
    first, stop = np.sort(rng.choice(len(gain) + 1, 2, replace=False))
    runs = [slice(*ends) for ends in itertools.combinations(range(len(gain) + 1), 2)]
    assert best_run(gain) == max(runs, key=lambda run: gain[run].sum())
    touching = [run for run in runs if run.start < stop and run.stop > first]
    assert best_run(gain, slice(first, stop)) == max(touching, key=lambda run: gain[run].sum())


def test_the_intervals_of_ends_hold_the_truth():
    rng, held = np.random.default_rng(6), []
    for _ in range(100):
        position = np.unique(rng.integers(1, 10**6, 1500))
        tagged = (position > 300_000) & (position < 700_000) & (rng.random(len(position)) < 0.1)
        r2 = np.where(tagged, rng.uniform(0.3, 1, len(position)), rng.beta(0.5, 50, len(position)))
        start, end = fit_ends(position, r2, slice(600, 900), rng.beta(0.5, 50, 1000), 100)
        held += [start.low <= 300_000 <= start.high, end.low <= 700_000 <= end.high]
        assert start.high - start.low < 100_000
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("half_width", [50_000, 150_000, 300_000])
def test_only_a_step_is_sharp(half_width):
    position, unlinked = np.arange(0, 10**6, 500), np.zeros(100)
    distance, ends = np.abs(position - 500_000), (500_000 - half_width, 500_000 + half_width)
    assert (
        end_levels(position, 1.0 * (distance <= half_width), *ends, unlinked, 1000).tolist() == [[1, 0]] * 2
    )
    assert -np.diff(end_levels(position, np.exp(-distance / 150_000), *ends, unlinked, 1000)).min() < 0.3


@pytest.mark.parametrize("counts", [(10, 5, 2), (1, 20, 0), (30, 0, 4), (0, 1, 9), (3, 9, 12)])
def test_the_exact_test_of_hardy_weinberg(counts):
    samples, copies = sum(counts), counts[1] + 2 * counts[2]

    def ways(heterozygotes):
        doubles = (copies - heterozygotes) // 2
        return math.comb(samples, doubles) * math.comb(samples - doubles, heterozygotes) * 2**heterozygotes

    every = [ways(count) for count in range(copies % 2, copies + 1, 2)]
    expected = sum(count for count in every if count <= ways(counts[1])) / sum(every)
    assert hardy_weinberg_p(np.array(counts)) == pytest.approx(expected)


def test_hardy_weinberg_in_other_ploidies():
    rng = np.random.default_rng(7)
    p_values = [hardy_weinberg_p(np.bincount(rng.binomial(4, 0.3, 200), minlength=5)) for _ in range(1000)]
    assert 0.03 < np.mean(np.array(p_values) < 0.05) < 0.07
    assert hardy_weinberg_p(np.array([70, 0, 0, 0, 30])) < 1e-10
    assert math.isnan(hardy_weinberg_p(np.array([70, 30])))
