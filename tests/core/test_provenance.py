"""Stages refuse folders of different runs, and notice one that is missing."""

import shutil

import pytest

import armscan
from armscan.core.tables import read_json, write_table
from armscan.inversions.stage import find_candidates, gather_candidates
from armscan.sweeps.fit.plan import read_population


@pytest.fixture
def stages(trained_run):
    return trained_run / "stages"


@pytest.fixture(scope="module")
def twin(demo, tmp_path_factory):
    """A store with the demo's samples and SNPs, in which two samples have swapped genotypes."""
    import gzip

    folder = tmp_path_factory.mktemp("twin")
    text = gzip.decompress((demo / "cohort.vcf.gz").read_bytes())
    (folder / "twin.vcf").write_bytes(text.replace(b"sample01\tsample02", b"sample02\tsample01"))
    return armscan.ingest(folder / "twin.vcf", folder / "store", samples=demo / "samples.tsv")


def test_no_stage_takes_what_another_store_gave(stages, twin, tmp_path):
    find_candidates(stages / "store", tmp_path / "part", batch=0)
    out = tmp_path / "out"
    for attempt in (
        lambda: gather_candidates(twin, [tmp_path / "part"], out),
        lambda: armscan.fit(twin, out, inversions=stages / "inversions"),
        lambda: armscan.scan(twin, stages / "m1.exported", out, fit=stages / "fit"),
        lambda: armscan.write_report(twin, out, inversions=stages / "inversions"),
        lambda: armscan.write_report(twin, out, fit=stages / "fit", only="sweeps"),
        lambda: armscan.write_report(twin, out, scans=[stages / "p1.scan"], only="sweeps"),
    ):
        with pytest.raises(armscan.InputError, match="another store"):
            attempt()
    assert not out.exists()


def test_the_report_needs_every_stage_of_one_run(stages, tmp_path):
    armscan.call_inversions(stages / "store", tmp_path / "inversions", regions=["chr1:1-900000"])
    other_fit = armscan.fit(stages / "store", tmp_path / "fit", inversions=stages / "inversions", seed=4)
    whole = {"inversions": stages / "inversions", "fit": stages / "fit", "scans": [stages / "p1.scan"]}
    for change, cause in [
        ({"scans": []}, "no scan of 'demo'"),
        ({"inversions": None}, "Give those with --inversions"),
        ({"inversions": tmp_path / "inversions"}, "other inversions"),
        ({"fit": other_fit}, "another fit"),
        ({"inversions": None, "only": "inversions"}, "needs the folder from armscan inversions"),
        ({"fit": None, "scans": [], "only": "sweeps"}, "needs the folders from armscan scan"),
    ]:
        with pytest.raises(armscan.InputError, match=cause):
            armscan.write_report(stages / "store", tmp_path / "out", **whole | change)


def test_a_store_saved_without_its_identity_gets_the_same_one(stages, tmp_path):
    copy = shutil.copytree(stages / "store", tmp_path / "store")
    (copy / "store.json").write_text((copy / "store.json").read_text().replace('"identity"', '"unread"'))
    assert armscan.Store.open(copy).identity == armscan.Store.open(stages / "store").identity


def test_a_shard_cannot_be_given_twice(stages, tmp_path):
    with pytest.raises(armscan.InputError, match="the same simulations"):
        armscan.evaluate(stages / "m1.exported", [stages / "m1.simulations"] * 2, tmp_path / "out")


def test_populations_named_like_ids_are_each_scanned_and_reported(demo, stages, tmp_path):
    rows = [(f"sample{number:02}", "p2" if number <= 25 else "zebra") for number in range(1, 61)]
    write_table(tmp_path / "samples.tsv", ["sample", "population"], rows)
    store = armscan.ingest(demo / "cohort.vcf.gz", tmp_path / "store", samples=tmp_path / "samples.tsv")
    fit = armscan.fit(store, tmp_path / "fit")
    for entry in read_json(fit / "plan.json")["populations"]:
        assert (
            read_population(fit, entry["id"]).name
            == read_population(fit, entry["name"]).name
            == entry["name"]
        )
    scan = armscan.scan(store, stages / "m1.exported", tmp_path / "scan", fit=fit, population="p2")
    assert read_json(scan / "scan.json")["samples"] == 25
    with pytest.raises(armscan.InputError, match="no scan of 'zebra'"):
        armscan.write_report(store, tmp_path / "out", scans=[scan])
