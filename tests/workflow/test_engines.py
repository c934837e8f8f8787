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
    nextflow.run("-stub", "--input", "calls.vcf.gz", "--outdir", "elsewhere", "--split", "yes", *arguments)
    once = Counter(["CHECK", "MERGE", "GATHER_CANDIDATES", "FIT", "TRAIN", "EXPORT", "REPORT"])
    several = Counter(INGEST_PART=3, FIND_CANDIDATES=2, SIMULATE=2, CALIBRATE=2, SCAN=3)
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
    [
        "docker,awsbatch,gpu",
        "apptainer,slurm,gpu,test",
        "singularity,k8s",
        "conda,googlebatch,gpu",
        "docker,azurebatch",
    ],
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


def test_without_a_shared_file_system_the_copies_do_not_grow_with_the_input(nextflow):
    for name in ("a.vcf.gz", "b.vcf.gz"):
        (nextflow.folder / name).write_bytes(bytes(2500))
    nextflow.run("-stub", "--input", "*.vcf.gz", "--ingest-chunk", "0.001", "--split", "no")
    once = Counter(["CHECK", "MERGE", "GATHER_CANDIDATES", "FIT", "SCAN", "REPORT"])
    assert Counter(task["process"] for task in nextflow.tasks()) == once + Counter(INGEST_PART=2, CALIBRATE=2)
    assert "p2.scan" in nextflow.task_file("REPORT", ".command.run")


@pytest.mark.parametrize(("cores", "searches", "scans"), [(4, 0, 1), (5, 2, 3)])
def test_a_machine_that_one_task_fills_gets_no_tasks_for_batches(nextflow, cores, searches, scans):
    (nextflow.folder / "calls.vcf.gz").touch()
    nextflow.variables = {"JAVA_TOOL_OPTIONS": f"-XX:ActiveProcessorCount={cores}"}
    nextflow.run("-stub", "--input", "calls.vcf.gz")
    tasks = Counter(task["process"] for task in nextflow.tasks())
    assert (tasks["FIND_CANDIDATES"], tasks["SCAN"]) == (searches, scans)


@pytest.mark.parametrize(
    ("cores", "options", "requests"), [(3, [], {"3"}), (8, ["--threads", 6], {"6"}), (8, [], {"1", "4"})]
)
def test_tasks_never_overlap_where_one_needs_every_core(nextflow, cores, options, requests):
    """If they did, the local executor could lose count of a core, and the run would hang."""
    (nextflow.folder / "calls.vcf.gz").write_bytes(bytes(2500))
    nextflow.variables = {"JAVA_TOOL_OPTIONS": f"-XX:ActiveProcessorCount={cores}"}
    arguments = "--input", "calls.vcf.gz", "--ingest-chunk", "0.001", "--split", "yes", "--train"
    nextflow.run("-stub", *arguments, *options)
    assert {task["cpus"] for task in nextflow.tasks()} == requests


@pytest.mark.parametrize("engine", ["24.10", "strict"])
def test_a_sites_own_parameters_are_left_alone(engine, tmp_path):
    nextflow = Nextflow(tmp_path, engine)
    site = "params { config_profile_name = 'A university'; max_memory = 200.GB; igenomes_base = '/data' }"
    nextflow.run("-stub", "--demo", "--only", "inversions", *nextflow.config(site.replace("; ", "\n")))
    assert "REPORT" in nextflow.rerun()


def test_a_launch_folder_with_a_dollar_needs_only_another_work_folder(tmp_path):
    nextflow = Nextflow(tmp_path / "cost$5")
    nextflow.folder.mkdir()
    arguments = "-stub", "--demo", "--only", "inversions"
    assert "Give another with -work-dir" in nextflow.run(*arguments, code=1)
    nextflow.run(*arguments, "-work-dir", tmp_path / "work")
    assert (nextflow.results / "report.html").exists()


@pytest.mark.parametrize(
    ("options", "flavour"), [([], "cpu"), (["--train"], "train"), (["--network", "fast-nn"], "train")]
)
def test_only_a_run_that_trains_takes_the_image_with_pytorch(nextflow, options, flavour):
    noting = 'process.beforeScript = { "echo ${task.ext.image} > image.txt" }'
    nextflow.run("-stub", "--demo", "--only", "inversions", *options, *nextflow.config(noting))
    assert nextflow.task_file("CHECK", "image.txt") == f"armscan:{flavour}\n"


def test_a_clouds_requests_reach_the_tasks_that_need_them(nextflow):
    noting = """
    process.executor = 'local'
    process.beforeScript = { "echo '${task.machineType} ${task.disk} ${task.accelerator?.type}' > asked" }
    """
    nextflow.engine = "25.04"
    nextflow.run("-stub", "--demo", "-profile", "googlebatch,gpu", "--disk", 70, *nextflow.config(noting))
    assert nextflow.task_file("SCAN", "asked") == "n1-* 70 GB nvidia-tesla-t4\n"
    assert nextflow.task_file("FIT", "asked") == "null 70 GB null\n"


def test_a_reclaimed_spot_machine_is_retried(nextflow):
    # No process can exit with such a status, but Slurm's executor takes it from the file, as Google's does.
    sbatch = nextflow.folder / "programs" / "sbatch"
    sbatch.parent.mkdir()
    first = nextflow.folder / "first"
    sbatch.write_text(
        f"#!/bin/bash\nif mkdir {first} 2>/dev/null; then touch .command.begin; echo 50001 > .exitcode\n"
        "else bash .command.run >/dev/null 2>&1; fi\necho Submitted batch job $$\n"
    )
    sbatch.with_name("squeue").write_text("#!/bin/bash\n")
    for program in sbatch.parent.iterdir():
        program.chmod(0o755)
    nextflow.variables = {"PATH": f"{sbatch.parent}:{nextflow.environment['PATH']}"}
    config = "process.executor = 'slurm'\nexecutor.pollInterval = '200 ms'"
    nextflow.run("-stub", "--demo", "--only", "inversions", *nextflow.config(config))
    assert [task["exit"] for task in nextflow.tasks() if task["process"] == "CHECK"] == ["50001", "0"]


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
    assert {task["cpus"] for task in nextflow.tasks() if task["process"] == "SEARCH"} == {"1"}
    assert (nextflow.results / "search" / "search.tsv").exists()
