import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from support.cohorts import haplotypes, make_store
from support.commands import armscan, assert_finds_the_inversion, execute

from armscan import __version__
from armscan.core.tables import read_json, read_table


def test_version():
    assert armscan("--version").stdout == f"armscan {__version__}\n"


def test_a_cohort_too_small_to_scan_is_not_said_to_have_no_sweeps(tmp_path):
    make_store(tmp_path, {"1": haplotypes(20, 250_000, 1)}, 10)
    assert "Sweeps: not scanned" in armscan("run", "cohort.vcf", cwd=tmp_path).stdout


def test_the_screen_names_the_reason_that_most_records_were_left_out(demo, tmp_path):
    (tmp_path / "callable.bed").write_text("chr4\t0\t4000000\n")
    done = armscan(
        "run", demo / "cohort.vcf.gz", "--only", "inversions", "--callable", "callable.bed", cwd=tmp_path
    )
    assert "Left out as 'masked'" in done.stdout and "--callable what to keep" in done.stdout


def test_a_run_closes_with_its_calls(demo_run):
    lines = (demo_run / "stdout.txt").read_text().splitlines()
    assert lines[lines.index("Sweeps: 1") + 1].startswith("  chr2:")
    assert any(line.startswith("  chr4:") and line.endswith("at frequency 0.30") for line in lines)
    assert lines[-1] == "Report: results/report.html"
    progress = (demo_run / "stderr.txt").read_text()
    assert (
        "Scanning on the CPU" in progress or "Scanning on the GPU" in progress
    ) and "Training" not in progress
    assert "leaked" not in progress


def test_an_inversion_across_two_arms_is_counted_once(demo, tmp_path):
    (tmp_path / "arms.bed").write_text("chr4\t0\t2000000\tleft\nchr4\t2000000\t4000000\tright\n")
    done = armscan("run", demo / "cohort.vcf.gz", "--only", "inversions", "--arms", "arms.bed", cwd=tmp_path)
    assert "Inversions: 1, in 2 pieces" in done.stdout


def test_stages_run_alone(demo, tmp_path):
    armscan("ingest", demo / "cohort.vcf.gz", "--outdir", "store", cwd=tmp_path)
    armscan("inversions", "store", "--outdir", "found", cwd=tmp_path)
    armscan("report", "store", "--inversions", "found", "--outdir", "results", cwd=tmp_path)
    assert_finds_the_inversion(tmp_path / "results", demo)


def test_asaphs_options_reach_its_rule(demo_run, tmp_path):
    options = ["--method", "asaph", "--dimensions", 500, "--window", 20_000]
    armscan("inversions", demo_run / "stages" / "store", "--outdir", tmp_path, *options)
    recorded = read_json(tmp_path / "inversions.json")["options"]["asaph"]
    assert (recorded["dimensions"], recorded["window"]) == (500, 20_000)
    assert "chr4" in {row["chrom"] for row in read_table(tmp_path / "inversions.tsv")}


def test_evaluate_scores_a_model(trained_run, tmp_path):
    stages = trained_run / "stages"
    armscan(
        "evaluate", stages / "m1.exported" / "model.onnx", stages / "m1.simulations", "--outdir", tmp_path
    )
    assert read_json(tmp_path / "evaluation.json")["accuracy"] > 0.7


def test_check_says_whether_sources_are_the_installed_ones(tmp_path):
    found = json.loads(armscan("check", "--only", "inversions", "--sources", tmp_path).stdout)
    assert found["versions"]["armscan"] == __version__
    assert found["matches_sources"] is False


def test_bad_input_is_one_message_and_leaves_nothing(demo, tmp_path):
    cut = tmp_path / "cut.vcf.gz"
    cut.write_bytes((demo / "cohort.vcf.gz").read_bytes()[:500_000])
    done = armscan("run", cut, "--only", "inversions", cwd=tmp_path, code=2)
    assert done.stderr.splitlines()[-1].startswith(f"Error: {cut}")
    assert "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == [cut]


def test_cuda_without_a_gpu_is_an_error(demo, tmp_path):
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = armscan("run", demo / "cohort.vcf.gz", "--device", "cuda", cwd=tmp_path, env=no_gpu, code=2)
    assert "cuda" in done.stderr.lower()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "allocation", ["import numpy; numpy.ones(1 << 55)", "import torch; torch.ones(1 << 55)"]
)
def test_a_failed_allocation_has_the_code_that_is_retried(allocation):
    script = f"from armscan import cli; cli.app.command('big')(lambda: exec({allocation!r})); cli.main()"
    done = execute(sys.executable, "-c", script, "big", code=137)
    assert done.stderr.startswith("Error: Out of memory")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_run_leaves_nothing(demo, tmp_path, number):
    command = [sys.executable, "-m", "armscan", "run", demo / "cohort.vcf.gz"]
    # The tests themselves may run under nohup.
    listen = partial(signal.signal, number, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    ) as process:
        next(line for line in process.stderr if line.endswith("...\n"))
        process.send_signal(number)
        process.communicate()
    assert process.returncode == 128 + number
    assert not list(tmp_path.iterdir())
