"""The stage functions: their files, options, refusals, and that splitting the work changes nothing."""

import numpy as np
import pytest
from support.haplotypes import Results, called, carriers, copies, dice, inverted, neutral, run, store_of

from armscan.core.errors import InputError
from armscan.core.tables import read_json, read_table
from armscan.inversions.stage import call_inversions, find_candidates, gather_candidates
from armscan.store import arms
from armscan.store.reading import Store

START, END = 1_230_000, 2_770_000
CARRIES = carriers(160, 0.3)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    table = "".join(f"s{number}\t{'north' if number < 30 else '=south'}\n" for number in range(80))
    (folder / "samples.tsv").write_text(f"sample\tpopulation\n{table}")
    contigs = {"chr1": neutral(seed=2), "chr2": inverted(neutral(), START, END, CARRIES)}
    return store_of(folder, contigs, samples=folder / "samples.tsv")


@pytest.fixture
def two_batches(store, monkeypatch):
    monkeypatch.setattr(arms, "_BATCH_SNPS", 100)
    store = Store.open(store.path)
    assert len(store.batches) == 2
    return store


def contents(folder):
    def content(file):
        if file.suffix != ".npz":
            return file.read_bytes()
        with np.load(file) as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    return {file.relative_to(folder): content(file) for file in folder.rglob("[!.]*.*")}


def test_the_evidence_describes_the_planted_inversion(store, tmp_path):
    results, truth = called(store, tmp_path), copies(CARRIES)
    (row,) = results.calls
    assert list(row)[:6] == ["id", "chrom", "start", "end", "verdict", "frequency"]
    assert row["karyotype_counts"] == ",".join(map(str, np.bincount(truth)))
    standard, both, rare = map(float, row["heterozygosity"].split(","))
    assert both > standard > rare
    assert float(row["ld_overall"]) > 0.1 > 0.02 > float(row["ld_within"])

    south, north = sorted(results.table("frequencies.tsv", row), key=lambda line: line["population"])
    assert (north["population"], south["population"]) == ("north", "=south")
    assert float(north["frequency"]) == pytest.approx(truth[:30].mean() / 2, abs=1e-5)

    arm = inverted(neutral(), START, END, CARRIES)
    tags = results.table("tags.tsv", row)
    assert row["best_tags"] == ",".join(tag["position"] for tag in tags[:5])
    for tag in tags[:5]:
        alleles = arm.alleles[arm.position == int(tag["position"])][0]
        np.testing.assert_array_equal(alleles == "AG".index(tag["rarer_arrangement_allele"]), CARRIES)

    coordinates = results.table("coordinates.tsv", row)
    np.testing.assert_allclose([float(line["score"]) for line in coordinates], truth, atol=0.2)
    assert np.corrcoef([float(line["pc1"]) for line in coordinates], truth)[0, 1] > 0.95
    with np.load(results.folder / "associations" / f"{row['id']}.npz") as snps:
        tagged = snps["position"][snps["r2"] > 0.9]
        assert snps["position"][0] < START <= tagged[0] < tagged[-1] <= END < snps["position"][-1]
    assert len(read_table(results.folder / "pca.tsv")) == 80


@pytest.mark.parametrize("method", ["armscan", "asaph"])
def test_batches_and_threads_change_nothing(two_batches, tmp_path, method):
    options = {"regions": ["chr1:1-900000"], "seed": 5}
    call_inversions(two_batches, tmp_path / "whole", method=method, threads=1, **options)
    for batch in (0, 1):
        find_candidates(
            two_batches, tmp_path / f"part{batch}", batch=batch, method=method, threads=3, **options
        )
    gather_candidates(
        two_batches, [tmp_path / "part1", tmp_path / "part0"], tmp_path / "split", threads=3, **options
    )
    assert contents(tmp_path / "split") == contents(tmp_path / "whole")
    assert Results(tmp_path / "split").calls


def test_parts_must_be_whole_and_of_one_run(two_batches, tmp_path):
    find_candidates(two_batches, tmp_path / "first", batch=0)
    find_candidates(two_batches, tmp_path / "other", batch=1, seed=2)
    for names, message in [
        (["first"], "one part for each batch"),
        (["first", "first"], "one part for each batch"),
        (["first", "other"], "another seed"),
        (["first", "absent"], "no readable"),
    ]:
        with pytest.raises(InputError, match=message):
            gather_candidates(two_batches, [tmp_path / name for name in names], tmp_path / "out")
    with pytest.raises(InputError, match="2 batches"):
        find_candidates(two_batches, tmp_path / "out", batch=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pca"}, "armscan or asaph"),
        ({"component": 2}, "Add --method asaph"),
        ({"method": "asaph", "component": 11}, "1 to 10"),
        ({"method": "asaph", "features": "some"}, "hashed or full"),
        ({"method": "asaph", "dimensions": 10**9}, "4 GB"),
        ({"regions": ["chr2"]}, "CHROM:START-END"),
        ({"regions": ["chr2:9-5"]}, "START below END"),
        ({"regions": ["chr9:1-500"]}, "chr9"),
        ({"regions": ["chr2:9000000-9900000"]}, "holds 0 SNPs"),
    ],
)
def test_bad_options_are_refused(store, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        call_inversions(store, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("start", "end"), [(START, END), (1, 4_000_000), (1_500_000, 2_300_000)])
def test_a_given_region_adds_a_row_and_changes_no_call(store, tmp_path, start, end):
    def places(rows):
        return [(row["chrom"], int(row["start"]), int(row["end"])) for row in rows]

    without = places(called(store, tmp_path).calls)
    results = called(store, tmp_path, regions=[f"2:{start:,}-{end:,}"])
    assert places(results.calls) == without
    (row,) = (row for row in results.rows if row["region"] == f"2:{start:,}-{end:,}")
    (arm,) = (arm for arm in store.arms if arm.chrom == "chr2")
    assert places([row]) == [("chr2", max(start, arm.start), min(end, arm.end))]
    assert "inversion called at {}:{}-{}".format(*without[0]) in row["reason"]
    np.testing.assert_array_equal(results.karyotypes(row), copies(CARRIES))


def test_a_region_does_not_turn_a_partial_sweep_into_an_inversion(tmp_path):
    arm, rng = neutral(), np.random.default_rng(1)
    alleles = arm.alleles.copy()
    for heir in np.flatnonzero(CARRIES):
        tract = arm.between(*(2_000_000 + rng.exponential(2_000_000, 2) * (-1, 1)))
        alleles[tract, heir] = arm.alleles[tract, 0]
    results = run(tmp_path, type(arm)(arm.position, alleles), regions=["chr1:1600000-2400000"])
    assert [row["verdict"] for row in results.rows if row["region"] != "NA"] == ["unresolved"]


def test_a_region_is_not_an_inversion_for_being_given(store, tmp_path):
    regions = [
        f"chr1:{start + 1}-{start + size}" for start in range(0, 4_000_000, 10**6) for size in (30_000, 10**6)
    ]
    results = called(store, tmp_path, regions=regions)
    assert {row["region"] for row in results.rows} >= set(regions)
    assert [row["chrom"] for row in results.calls] == ["chr2"]


@pytest.mark.parametrize("frequency", [0.3, 0.02])
def test_a_region_without_flanks(tmp_path, frequency):
    carries = carriers(160, frequency)
    arm = inverted(neutral(), START, END, carries, mutated=0.2)
    results = run(tmp_path, arm.rows(arm.between(START, END)), regions=[f"chr1:{START}-{END}"])
    (row,) = (row for row in results.rows if row["region"] != "NA")
    np.testing.assert_array_equal(results.karyotypes(row), copies(carries))


@pytest.mark.parametrize("features", ["hashed", "full"])
def test_asaphs_rule(store, tmp_path, features):
    results = called(store, tmp_path, method="asaph", features=features, window=50_000)
    (row,) = (row for row in results.calls if row["chrom"] == "chr2")
    assert dice(row, START, END) > 0.8
    assert START - 50_000 < int(row["start"]) < int(row["end"]) < END + 50_000
    assert int(row["start"]) % 50_000 == int(row["end"]) % 50_000 == 25_000
    np.testing.assert_array_equal(results.karyotypes(row), copies(CARRIES))
    for arm in store.arms:
        with np.load(results.folder / "asaph" / f"arm{arm.index}.npz") as scan:
            assert (scan["log10_p"].shape, scan["components"].shape) == ((arm.snps,), (80, 10))


def test_too_few_samples_give_empty_tables_and_say_why(tmp_path):
    results = run(tmp_path, neutral(12))
    summary = read_json(results.folder / "inversions.json")
    assert results.rows == read_table(results.folder / "karyotypes.tsv") == []
    assert "10 samples" in summary["warnings"][0]
    assert summary["not_scanned"] == [{"arm": "chr1", "chrom": "chr1", "reason": "fewer than 10 samples"}]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(24))
def test_awkward_little_cohorts_give_whole_tables(tmp_path, seed):
    rng = np.random.default_rng(seed)
    arm = inverted(neutral(), START, END, carriers(160, rng.random()))
    arm = arm.rows(np.sort(rng.choice(len(arm.position), rng.choice([25, 60, 400]), replace=False)))
    ploidy = [int(rng.choice([1, 2, 4]))] * int(rng.choice([4, 10, 13, 40]))
    alleles = arm.alleles[:, : sum(ploidy)].copy()
    alleles[rng.random(alleles.shape) < rng.choice([0, 0.3, 0.8])] = -2
    alleles[:, : ploidy[0] * rng.integers(2)] = -2
    alleles[:, -2:] = 0, 1
    store = store_of(tmp_path, type(arm)(arm.position, alleles), ploidy)
    for method in ("armscan", "asaph"):
        results = called(store, tmp_path, method=method, regions=[f"chr1:1-{END}"])
        assert results.rows
        for row in results.rows:
            karyotypes = results.karyotypes(row)
            assert len(karyotypes) == len(ploidy)
            assert -1 <= karyotypes.min() <= karyotypes.max() <= ploidy[0]
            assert 1 <= int(row["start"]) <= int(row["end"])
