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


@pytest.mark.parametrize("frequency", [0.3, 0.7])
def test_karyotypes_count_the_arrangement_with_the_alt_alleles_whatever_its_frequency(tmp_path, frequency):
    carries = carriers(160, frequency)
    arm = inverted(neutral(), START, END, carries)
    results = run(tmp_path / "as given", arm)
    assert_found(results, *results.calls, carries)
    assert {tag["counted_allele"] for tag in results.table("tags.tsv", *results.calls)[:5]} == {"G"}
    results = run(tmp_path / "other reference", replace(arm, alleles=1 - arm.alleles))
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


def test_two_inversions_along_one_cline_keep_their_own_karyotypes(tmp_path):
    one, two = (np.r_[carriers(80, 0.06, seed), carriers(80, 0.9, seed)] for seed in (1, 2))
    arm = inverted(inverted(neutral(split=2000), 600_000, 1_900_000, one), 1_950_000, 2_900_000, two, seed=2)
    results = run(tmp_path, {"chr1": arm, "chr2": neutral(seed=2, split=2000)})
    left, right = results.calls
    assert_found(results, left, one, 600_000, 1_900_000, overlap=0.95)
    assert_found(results, right, two, 1_950_000, 2_900_000, overlap=0.95)


def test_alike_karyotypes_on_two_contigs_are_two_events(tmp_path):
    one = carriers(160, 0.4)
    two = one ^ (np.arange(160) % 27 == 0)
    contigs = {
        "chr1": inverted(neutral(), START, END, one),
        "chr2": inverted(neutral(seed=2), START, END, two),
    }
    results = run(tmp_path, contigs)
    first, second = results.calls
    assert first["event"] != second["event"]
    assert_found(results, first, one)
    assert_found(results, second, two)


@pytest.mark.parametrize("nested", [False, True], ids=["from the standard", "from the inverted"])
def test_three_arrangements_in_one_place(tmp_path, nested):
    arrangement = np.random.default_rng(1).choice(3, 160, p=[0.55, 0.25, 0.2])
    arm = inverted(neutral(), START, END, arrangement >= 1 if nested else arrangement == 1)
    results = run(tmp_path, inverted(arm, START, END, arrangement == 2, seed=2))
    rows = [row for row in results.rows if row["place"] == results.calls[0]["id"]]
    assert [row["arrangements"] for row in rows] == ["3", "3"]
    written = [line["arrangements"] for line in results.table("karyotypes.tsv", rows[0])]
    truth = [tuple(sorted(pair)) for pair in arrangement.reshape(-1, 2).tolist()]
    assert len(set(zip(written, truth, strict=True))) == len(set(written)) == len(set(truth)) == 6
    assert dict(zip(truth, written, strict=True))[0, 0] == "A/A"
    for row in rows:
        counted = [sum(letter in row["counted"] for letter in pair.split("/")) for pair in written]
        assert counted == results.karyotypes(row).tolist()


def test_inversions_over_most_of_every_contig(tmp_path):
    truth = [carriers(160, 0.35, seed) for seed in (1, 2, 3)]
    arms = [inverted(neutral(seed=n + 1), 300_000, 3_700_000, carries) for n, carries in enumerate(truth)]
    results = run(tmp_path, {f"chr{number}": arm for number, arm in enumerate(arms)})
    for row, carries in zip(results.calls, truth, strict=True):
        assert_found(results, row, carries, 300_000, 3_700_000)


def test_a_panel_in_which_every_snp_of_the_inversion_is_a_tag(tmp_path):
    carries = carriers(160, 0.3)
    arm = inverted(neutral(), START, END, carries)
    tags = np.flatnonzero((arm.alleles == carries).all(1))
    kept = np.union1d(tags[:: len(tags) // 15], np.flatnonzero(~arm.between(START, END))[::60])
    others = {f"chr{seed}": neutral(seed=seed).rows(slice(None, None, 60)) for seed in (2, 3)}
    results = run(tmp_path, {"chr1": arm.rows(kept)} | others)
    assert_found(results, *results.calls, carries, overlap=0.85)
    assert results.calls[0]["ld_within"] == "NA" and 0.9 < float(results.calls[0]["ld_overall"]) <= 1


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


def test_a_cline_is_an_inversion(tmp_path):
    carries = np.r_[carriers(80, 0.1), carriers(80, 0.7)]
    results = run(tmp_path, inverted(neutral(split=5000), START, END, carries))
    assert_found(results, *results.calls, carries)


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


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_two_sides_of_a_centromere_are_not_called(tmp_path, seed):
    arm = cold(neutral(), 1_000_000, 3_000_000, seed)
    assert not run(tmp_path, arm.rows(~arm.between(1_090_000, 2_910_000))).calls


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
