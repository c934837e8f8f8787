"""The default method on planted inversions and on their look-alikes."""

from dataclasses import replace

import numpy as np
import pytest
from support.haplotypes import (
    LENGTH,
    called,
    carriers,
    cold,
    copies,
    dice,
    inverted,
    neutral,
    run,
    store_of,
    with_missing,
)

START, END = 1_230_000, 2_770_000


def assert_found(results, row, carries, start=START, end=END, ploidy=2, overlap=0.97):
    assert dice(row, start, end) >= overlap
    np.testing.assert_array_equal(results.karyotypes(row), copies(carries, ploidy))


@pytest.mark.parametrize(
    ("haplotypes", "ploidy", "frequency"),
    [(160, 2, 0.3), (160, 2, 0.06), (40, 2, 0.3), (40, 1, 0.3), (160, 4, 0.3), (160, [2, 4, 1, 1] * 20, 0.3)],
    ids=["diploid", "rare", "twenty samples", "haploid", "tetraploid", "mixed ploidy"],
)
def test_one_inversion(tmp_path, haplotypes, ploidy, frequency):
    carries = carriers(haplotypes, frequency)
    results = run(tmp_path, inverted(neutral(haplotypes), START, END, carries), ploidy)
    (row,) = results.calls
    assert_found(results, row, carries, ploidy=ploidy)
    assert float(row["frequency"]) == pytest.approx(carries.mean(), abs=1e-5)
    assert int(row["start_low"]) <= int(row["start"]) <= int(row["start_high"]) < int(row["end_low"])


def test_karyotypes_count_the_rarer_arrangement(tmp_path):
    carries = carriers(160, 0.7)
    results = run(tmp_path, inverted(neutral(), START, END, carries))
    assert_found(results, *results.calls, ~carries)


def test_a_young_inversion_has_no_mutations_of_its_own(tmp_path):
    carries = carriers(160, 0.25)
    results = run(tmp_path, inverted(neutral(), 500_000, 3_500_000, carries, mutated=0))
    assert_found(results, *results.calls, carries, 500_000, 3_500_000)


def test_inbred_lines_are_homozygous(tmp_path):
    carries, twice = carriers(160, 0.15), np.arange(0, 160, 2).repeat(2)
    arm = inverted(neutral(), START, END, carries)
    results = run(tmp_path, replace(arm, alleles=arm.alleles[:, twice]))
    assert_found(results, *results.calls, carries[twice])


@pytest.mark.parametrize(
    "second", [(2_000_000, 3_400_000), (1_400_000, 3_400_000)], ids=["adjacent", "overlapping"]
)
def test_two_inversions(tmp_path, second):
    one = carriers(160, 0.3)
    two = carriers(160, 0.3, seed=2) & ~one
    results = run(tmp_path, inverted(inverted(neutral(), 600_000, 2_000_000, one), *second, two, seed=2))
    left, right = results.calls
    assert_found(results, left, one, 600_000, 2_000_000)
    assert_found(results, right, two, *second)
    assert left["event"] != right["event"]


def test_a_double_crossover_does_not_move_a_karyotype(tmp_path):
    carries = carriers(160, 0.3)
    arm = inverted(neutral(), START, END, carries)
    middle = np.ix_(arm.between(START + 300_000, END - 300_000), np.flatnonzero(carries)[-4:])
    arm.alleles[middle] = neutral().alleles[middle]
    results = run(tmp_path, arm)
    assert_found(results, *results.calls, carries)


def test_sparse_snps(tmp_path):
    carries = carriers(160, 0.3)
    results = run(tmp_path, inverted(neutral(), START, END, carries).rows(slice(None, None, 12)))
    assert_found(results, *results.calls, carries, overlap=0.9)


def test_a_sample_without_calls_is_undecided(tmp_path):
    carries, arm = carriers(160, 0.3), neutral()
    rate = np.where(arm.between(START - 100_000, END + 100_000)[:, None] & (np.arange(80) == 7), 1, 0.4)
    results = run(tmp_path, with_missing(inverted(arm, START, END, carries), rate))
    expected = np.where(np.arange(80) == 7, -1, copies(carries))
    np.testing.assert_array_equal(results.karyotypes(*results.calls), expected)


def test_a_cline_is_an_inversion_and_its_populations_are_structure(tmp_path):
    carries = np.r_[carriers(80, 0.1), carriers(80, 0.7)]
    results = run(tmp_path, inverted(neutral(split=5000), START, END, carries))
    assert_found(results, *results.calls, carries)
    assert "structure" in results.verdicts


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_neutral_arm_has_no_call(tmp_path, seed):
    results = run(tmp_path, neutral(40 if seed > 1 else 160, seed))
    assert not results.calls
    assert len(results.rows) <= 2


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_cold_spot(tmp_path, seed):
    results = run(tmp_path, cold(neutral(), START, END, seed))
    (row,) = (row for row in results.rows if dice(row, START, END) > 0.9)
    assert row["verdict"] == "low_recombination"
    assert not results.calls


def test_structure_alone(tmp_path):
    results = run(tmp_path, neutral(split=5000))
    assert "structure" in results.verdicts
    assert not results.calls


def test_a_sex_linked_block(tmp_path):
    assert run(tmp_path, inverted(neutral(), START, END, np.arange(160) % 4 == 0)).verdicts == ["sex_linked"]


def test_a_batch_of_missing_calls(tmp_path):
    batch = np.arange(80) < 15
    results = run(tmp_path, with_missing(neutral(), 0.7 * (neutral().between(START, END)[:, None] & batch)))
    assert results.verdicts == ["missing_data"]
    assert dice(results.rows[0], START, END) > 0.95
    np.testing.assert_array_equal(results.karyotypes(results.rows[0]) > 0, batch)


@pytest.mark.parametrize("mutated", [0, 0.1], ids=["partial sweep", "introgression"])
def test_a_fraying_haplotype_is_not_called(tmp_path, mutated):
    left, right = np.random.default_rng(1).exponential(600_000, (2, 160))
    assert not run(tmp_path, inverted(neutral(), 2e6 - left, 2e6 + right, carriers(160, 0.4), mutated)).calls


def test_a_short_haplotype_across_a_gap_is_not_called(tmp_path):
    arm = inverted(neutral(), 1_000_000, 3_000_000, carriers(160, 0.3), mutated=0.2)
    assert run(tmp_path, arm.rows(~arm.between(1_090_000, 2_910_000))).verdicts == ["unresolved"]


def test_copies_of_one_sample_are_not_called(tmp_path):
    clones = replace(neutral(), alleles=neutral().alleles[:, np.r_[[0, 1] * 8, 16:160]])
    assert not run(tmp_path, clones).calls


@pytest.mark.parametrize("cut", [2_000_000, END - 60_000], ids=["in the middle", "near an end"])
def test_an_inversion_across_two_arms_is_one_event(tmp_path, cut):
    carries = carriers(160, 0.3)
    (tmp_path / "arms.bed").write_text(f"chr1\t0\t{cut}\tp\nchr1\t{cut}\t{LENGTH}\tq\n")
    store = store_of(tmp_path, inverted(neutral(), START, END, carries), arms=tmp_path / "arms.bed")
    results = called(store, tmp_path)
    left, right = results.calls
    assert (left["arm"], right["arm"], right["event"]) == ("p", "q", left["id"])
    assert_found(results, left, carries, START, cut)
    assert_found(results, right, carries, cut, END, overlap=0.8)


def scaffolds(arm, size):
    order = np.random.default_rng(1).permutation(LENGTH // size)
    return {f"s{number}": arm.rows(arm.between(number * size + 1, (number + 1) * size)) for number in order}


@pytest.mark.parametrize("size", [400_000, 50_000])
def test_an_inversion_over_many_scaffolds(tmp_path, size):
    carries = carriers(160, 0.3)
    results = run(tmp_path, scaffolds(inverted(neutral(), START, END, carries), size))
    assert len({row["event"] for row in results.calls}) == 1
    assert sum(dice(row, START, END) > 0 for row in results.calls) == len(results.calls)
    assert sum(int(row["end"]) - int(row["start"]) for row in results.calls) > 0.8 * (END - START)
    np.testing.assert_array_equal(results.karyotypes(results.calls[-1]), copies(carries))


def test_structure_over_many_scaffolds(tmp_path):
    results = run(tmp_path, scaffolds(neutral(split=10_000), 400_000))
    assert results.verdicts.count("structure") == 1
    assert not results.calls


def test_samples_beyond_the_panel_are_genotyped(tmp_path):
    carries = carriers(1200, 0.2)
    results = run(tmp_path, inverted(neutral(1200).rows(slice(None, None, 2)), START, END, carries))
    assert_found(results, *results.calls, carries)
