import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support.commands import assert_finds_the_inversion, assert_finds_the_sweep, demo_options, tables

import armscan
from armscan.core.errors import InputError
from armscan.core.tables import read_json, read_table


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


def test_a_default_run_needs_no_pytorch_and_gives_the_same_calls_on_an_older_cpu(demo, demo_run, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from armscan.cli import main; main()"
    older = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "OPENBLAS_CORETYPE": "Nehalem"}
    older["NPY_DISABLE_CPU_FEATURES"] = " ".join(np._core._multiarray_umath.__cpu_dispatch__)
    command = [sys.executable, "-c", program, "run", demo / "cohort.vcf.gz", *demo_options(demo)]
    subprocess.run(command, cwd=tmp_path, env=os.environ | older, check=True)
    ours, usual = (read_table(run / "results" / "sweeps.tsv") for run in (tmp_path, demo_run))
    assert [(row["chrom"], row["peak"], row["kind"]) for row in ours] == [
        (row["chrom"], row["peak"], row["kind"]) for row in usual
    ]
    assert float(ours[0]["score"]) == pytest.approx(float(usual[0]["score"]), abs=0.01)


def test_a_run_that_trains_finds_the_same_sweep(demo, trained_run):
    assert_finds_the_sweep(trained_run / "results", demo)


def test_the_sweep_is_described_and_heads_the_candidates(demo_run):
    (sweep,), candidates = (
        read_table(demo_run / "results" / name) for name in ("sweeps.tsv", "sweep_candidates.tsv")
    )
    assert (sweep["locus"], sweep["kind"]) == ("locus1", "complete") and float(sweep["carriers"]) > 0.9
    assert (
        candidates[0] == sweep
        and candidates[1]["id"] == "candidate1"
        and float(candidates[1]["q_value"]) > 0.05
    )


def test_training_and_a_model_together_are_refused(demo, demo_run, tmp_path):
    with pytest.raises(InputError, match="Leave out one"):
        armscan.run(demo / "cohort.vcf.gz", tmp_path, train=True, model=demo_run / "results/models/demo.onnx")
