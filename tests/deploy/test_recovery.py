import os
import signal
import subprocess

import pytest
from support.commands import ROOT, demo_options, tables, wait_until

pytestmark = pytest.mark.deploy


def kill_during(stage, nextflow, arguments):
    """Start the workflow, and kill it and its tasks outright once `stage` has begun to write."""

    def is_writing():
        scripts = nextflow.folder.glob("work/*/*/.command.sh")
        tasks = [script.parent for script in scripts if f"armscan {stage} " in script.read_text()]
        return any(list(task.glob(".armscan-partial-*")) for task in tasks)

    command = [nextflow.launcher, "run", ROOT, *arguments]
    with subprocess.Popen(
        command,
        cwd=nextflow.folder,
        env=nextflow.environment,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_writing(), stage, seconds=1200)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
    assert not tables(nextflow.results)


def test_a_run_killed_in_training_and_again_in_the_scan_resumes_to_the_same_tables(
    nextflow, demo, trained_run
):
    arguments = ["--input", demo / "cohort.vcf.gz", *demo_options(demo), "--train"]
    kill_during("train", nextflow, arguments)
    kill_during("scan", nextflow, [*arguments, "-resume"])
    assert "TRAIN" in nextflow.rerun()
    assert "SIMULATE" not in nextflow.rerun()
    nextflow.run(*arguments, "-resume")
    assert nextflow.rerun() == {"CHECK", "SCAN", "REPORT"}
    assert tables(nextflow.results) == tables(trained_run / "results")
