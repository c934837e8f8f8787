from collections import Counter

import pytest
from support.commands import ROOT
from support.nextflow import ENGINES, Nextflow


@pytest.mark.parametrize("engine", ENGINES)
def test_shards_batches_and_populations_are_tasks_of_their_own(engine, tmp_path):
    nextflow = Nextflow(tmp_path, engine, outdir="elsewhere")
    (tmp_path / "calls.vcf.gz").write_bytes(bytes(2500))
    (tmp_path / "rates.map").touch()
    arguments = ["--ingest-chunk", "0.001", "--genetic-map", "rates.map", "--threads", "1", "--train"]
    nextflow.run("-stub", "--input", "calls.vcf.gz", "--outdir", "elsewhere", *arguments)
    once = Counter(["CHECK", "MERGE", "GATHER_CANDIDATES", "FIT", "TRAIN", "EXPORT", "REPORT"])
    several = Counter(INGEST_PART=3, FIND_CANDIDATES=2, SIMULATE=2, CALIBRATE=2, SCAN=2)
    assert Counter(task["process"] for task in nextflow.tasks()) == once + several
    assert {task["cpus"] for task in nextflow.tasks()} == {"1"}
    assert "rates.map" in nextflow.task_file("FIT", ".command.run")
    info = {file.name.split("_")[0] for file in (nextflow.results / "pipeline_info").iterdir()}
    assert info == {"parameters", "timeline", "trace", "versions"}


@pytest.mark.parametrize(
    ("options", "trains"), [([], False), (["--model", "mine.onnx"], False), (["--network", "fast-nn"], True)]
)
def test_only_a_run_that_asks_for_it_trains(nextflow, options, trains):
    (nextflow.folder / "mine.onnx").touch()
    nextflow.run("-stub", "-profile", "test", *options)
    assert {"DEMO", "SCAN"} <= nextflow.rerun()
    training = {"SIMULATE", "TRAIN", "EXPORT"}
    assert training & nextflow.rerun() == (training if trains else set())


@pytest.mark.parametrize(
    "profiles",
    ["docker,awsbatch,gpu", "apptainer,slurm,gpu,test", "singularity,k8s", "conda,googlebatch,gpu"],
)
def test_profiles_combine_in_any_order(nextflow, profiles):
    def settings(names):
        lines = nextflow.call("config", "-flat", "-profile", ",".join(names), ROOT).splitlines()
        return {
            line for line in lines if " = " in line and "pipeline_info" not in line and "Suffix" not in line
        }

    # Only the newest parser applies profiles in the order given.
    forward = settings(profiles.split(","))
    assert forward == settings(profiles.split(",")[::-1])
    assert f"{profiles.split(',')[0]}.enabled = true" in forward


def test_a_killed_task_is_retried_with_more_up_to_the_limit(nextflow):
    config = """process {
        resourceLimits = [memory: 3.GB]
        withName: INGEST {
            ext.memory = 1.GB
            beforeScript = { task.attempt < 3 ? 'exit 137' : '' }
        }
    }"""
    nextflow.run("-stub", "--demo", "--only", "inversions", *nextflow.config(config))
    tries = [(task["exit"], task["memory"]) for task in nextflow.tasks() if task["process"] == "INGEST"]
    assert tries == [("137", "1 GB"), ("137", "2 GB"), ("0", "3 GB")]


@pytest.mark.parametrize("engine", ["24.10", "strict"])
def test_a_search_is_shared_among_tasks(engine, tmp_path):
    nextflow = Nextflow(tmp_path, engine)
    nextflow.run("-stub", "--search", "D4", "--search-parts", 3)
    counts = Counter(task["process"] for task in nextflow.tasks())
    assert counts == Counter(CHECK=1, SIMULATE_SCENARIO=1, SEARCH=3, RANK=1)
    assert (nextflow.results / "search" / "search.tsv").exists()
