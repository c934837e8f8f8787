import shutil

import pytest
from support.commands import assert_finds_the_inversion, assert_finds_the_sweep, tables

import armscan
from armscan.core.tables import read_json


def test_the_demo_gives_what_was_planted_and_nothing_else(demo, demo_run):
    assert_finds_the_sweep(demo_run / "results", demo)
    assert_finds_the_inversion(demo_run / "results", demo)


def test_results_hold_no_path_of_the_user(demo, demo_run):
    assert read_json(demo_run / "results" / "summary.json")["options"]["samples"] == "samples.tsv"
    for file in (demo_run / "results").rglob("*"):
        assert file.is_dir() or bytes(demo.parent) not in file.read_bytes(), file


def test_a_run_with_its_own_model_on_one_thread_repeats_the_tables(demo, demo_run, tmp_path):
    results = armscan.run(
        demo / "cohort.vcf.gz",
        tmp_path / "results",
        samples=demo / "samples.tsv",
        genes=demo / "genes.gff3",
        model=demo_run / "results" / "models" / "demo.onnx",
        threads=1,
    )
    assert tables(results) == tables(demo_run / "results")
    assert list(tmp_path.iterdir()) == [results]


def test_inversions_alone_fit_and_train_nothing(demo, tmp_path):
    armscan.run(str(demo / "cohort.vcf.gz"), tmp_path / "out", only="inversions", workdir=tmp_path / "stages")
    assert_finds_the_inversion(tmp_path / "out", demo)
    assert {folder.name for folder in (tmp_path / "stages").iterdir()} == {"store", "inversions"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 5}, "--fdr is 5"),
        ({"only": "both"}, "--only is 'both'"),
        ({"threads": 0}, "--threads is 0"),
        ({"seed": -1}, "--seed is -1"),
        ({"network": "deep"}, "deep"),
        ({"genetic_map": "absent.map"}, "--genetic-map: absent.map"),
        ({"model": __file__}, "test_pipeline.py"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(demo, tmp_path, options, message):
    with pytest.raises(armscan.InputError, match=message):
        armscan.run(demo / "cohort.vcf.gz", tmp_path / "out", workdir=tmp_path / "stages", **options)
    assert not list(tmp_path.iterdir())


def test_a_users_file_in_the_way_is_refused_before_any_work(demo, tmp_path):
    (tmp_path / "sweeps.tsv").write_text("mine")
    with pytest.raises(armscan.InputError, match="in the way"):
        armscan.run(demo / "cohort.vcf.gz", tmp_path, workdir=tmp_path / "stages")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("sweeps.tsv", "mine")]


def test_a_model_in_the_results_survives_the_run_that_uses_it(demo, demo_run, tmp_path):
    results = shutil.copytree(demo_run / "results", tmp_path / "results")
    model = results / "models" / "demo.onnx"
    before = model.read_bytes()
    # The first run would write other bytes to this name, and the second would not write it at all.
    for options in ({"samples": demo / "samples.tsv", "seed": 2}, {"only": "inversions"}):
        armscan.run(demo / "cohort.vcf.gz", results, model=model, **options)
        assert model.read_bytes() == before


def test_what_would_be_lost_or_is_in_the_way_is_refused_before_any_work(demo, demo_run, tmp_path):
    results = shutil.copytree(demo_run / "results", tmp_path / "results")
    stages = shutil.copytree(demo_run / "stages" / "p1.scan", tmp_path / "stages" / "p1.scan").parent
    for options, cause in [
        ({"mask": results / "inversions.bed"}, "inversions.bed is an input"),
        ({"model": stages / "p1.scan" / "model.onnx"}, "model.onnx is an input"),
        ({"workdir": results}, "--workdir would mix"),
    ]:
        with pytest.raises(armscan.InputError, match=cause):
            armscan.run(demo / "cohort.vcf.gz", results, **{"workdir": stages} | options)
    (results / "figures" / "sweep1.svg").write_text("edited for the paper")
    with pytest.raises(armscan.InputError, match=r"sweep1.svg is in the way"):
        armscan.run(demo / "cohort.vcf.gz", results, workdir=stages)
    assert not list(tmp_path.rglob("store"))
