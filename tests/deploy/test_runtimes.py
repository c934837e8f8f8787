"""The CPU image under Docker, Apptainer and Slurm."""

import os
import shutil
from pathlib import Path

import pytest
from support.commands import (
    ROOT,
    assert_finds_the_inversion,
    assert_finds_the_sweep,
    demo_options,
    execute,
    tables,
)
from support.nextflow import Nextflow

from armscan.core.tables import read_table

pytestmark = pytest.mark.deploy

# What the test machine needs, or the tests add, and users' profiles should not have.
SITE = """
apptainer.runOptions = '--no-privs'
executor.pollInterval = '1 s'
"""


def run_demo(folder, demo, profile, variables, *arguments, config=""):
    nextflow = Nextflow(folder, "25.04", variables=variables)
    inputs = ["--input", demo / "cohort.vcf.gz", *demo_options(demo)]
    nextflow.run("-profile", profile, *inputs, *arguments, *nextflow.config(SITE + config))
    return nextflow


@pytest.fixture(scope="module")
def in_docker(demo, docker, tmp_path_factory):
    return run_demo(tmp_path_factory.mktemp("docker"), demo, "docker", docker)


def test_docker_makes_the_local_runs_calls(in_docker, demo, demo_run):
    assert "docker run" in in_docker.task_file("SCAN", ".command.run")
    assert_finds_the_sweep(in_docker.results, demo)
    assert_finds_the_inversion(in_docker.results, demo)
    ours, local = (read_table(run / "karyotypes.tsv") for run in (in_docker.results, demo_run / "results"))
    assert ours == local


def test_the_image_suits_a_cloud_that_puts_bin_first_and_a_site_that_sets_parameters(
    in_docker, demo, docker, tmp_path
):
    cloud = f"""
    env.PATH = '{ROOT}/bin:$PATH'
    params.config_profile_name = 'A university'
    """
    nextflow = run_demo(tmp_path, demo, "docker", docker, "--split", "no", config=cloud)
    assert tables(nextflow.results) == tables(in_docker.results)


def test_the_default_image_has_aws_and_no_pytorch(docker):
    def inside(*command, code=0):
        return execute(
            "docker",
            "run",
            "--rm",
            "--network=none",
            "armscan:cpu",
            *command,
            code=code,
            env=os.environ | docker,
        )

    assert inside("aws", "--version").stdout.startswith("aws-cli")
    assert "No module named 'torch'" in inside("python", "-c", "import torch", code=1).stderr


def test_apptainer_writes_dockers_tables(in_docker, demo, sif, tmp_path):
    nextflow = run_demo(tmp_path, demo, "apptainer", {}, "--container", sif, "--threads", 1)
    assert "apptainer exec" in nextflow.task_file("SCAN", ".command.run")
    assert tables(nextflow.results) == tables(in_docker.results)


def test_slurm_with_apptainer_writes_dockers_tables(in_docker, demo, sif, slurm, tmp_path):
    arguments = ["--container", sif, "--queue", "tests", "--ingest-chunk", 0.4]
    limits = "process.resourceLimits = [cpus: 2, memory: 4.GB]"
    nextflow = run_demo(tmp_path, demo, "slurm,apptainer", slurm, *arguments, config=limits)
    wrapper = nextflow.task_file("SCAN", ".command.run")
    assert "#SBATCH -c 2" in wrapper
    assert "apptainer exec" in wrapper
    assert tables(nextflow.results) == tables(in_docker.results)


def test_a_task_that_runs_out_of_memory_is_retried_with_more(in_docker, demo, docker, tmp_path):
    config = "process { withName: INGEST { ext.memory = 48.MB } }"
    nextflow = run_demo(tmp_path, demo, "docker", docker, "--only", "inversions", config=config)
    tries = [(task["exit"], task["memory"]) for task in nextflow.tasks() if task["process"] == "INGEST"]
    assert tries[0] == ("137", "48 MB")
    assert tries[1][1] == "96 MB"
    assert tries[-1][0] == "0"
    assert tables(nextflow.results).items() <= tables(in_docker.results).items()


def test_the_image_runs_as_anyone_on_a_read_only_root_and_compiles_nothing(in_docker, demo, docker, tmp_path):
    data = shutil.copytree(demo, tmp_path / "data")
    data.chmod(0o777)
    confined = ["--rm", "--user=4321:4321", "--read-only", "--network=none", "--env=HOME=/absent"]
    mounts = [f"--volume={data}:/data", "--env=NUMBA_DEBUG_CACHE=1", "--workdir=/"]
    command = ["armscan", "run", "/data/cohort.vcf.gz", *demo_options(Path("/data")), "--outdir=/data/out"]
    done = execute("docker", "run", *confined, *mounts, "armscan:cpu", *command, env=os.environ | docker)
    assert tables(data / "out") == tables(in_docker.results)
    assert "data loaded" in done.stdout
    assert "data saved" not in done.stdout


@pytest.mark.parametrize(
    ("profile", "requests"),
    [
        ("gpu,docker", ["--gpus all"]),
        ("slurm,gpu,apptainer", ["#SBATCH --gres=gpu:1", "--nv", "CUDA_VISIBLE_DEVICES"]),
    ],
)
def test_the_gpu_profile_asks_for_a_gpu_and_stops_without_one(
    profile, requests, docker, sif, slurm, tmp_path
):
    nextflow = Nextflow(tmp_path, "25.04", variables=docker | slurm)
    container = "armscan:cpu" if "docker" in profile else sif
    nextflow.run("-profile", f"{profile},test", "--container", container, *nextflow.config(SITE), code=1)
    (wrapper,) = tmp_path.glob("work/*/*/.command.run")
    assert all(request in wrapper.read_text() for request in requests)
