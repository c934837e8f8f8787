"""The package as users install it: in a new environment, away from the checkout."""

import os
import shutil
import sys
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

pytestmark = pytest.mark.deploy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_each_extra_adds_its_part(source, demo, demo_run, tmp_path):
    execute(sys.executable, "-m", "venv", tmp_path / "env")
    pip, armscan = tmp_path / "env" / "bin" / "pip", tmp_path / "env" / "bin" / "armscan"
    if source == "wheel":
        execute(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (wheel,) = tmp_path.glob("armscan-*.whl")
        url = wheel.as_uri()
    else:
        # Older pips want a host in every URL that follows a name.
        url = ROOT.as_uri().replace("file://", "git+file://localhost")
    install = [pip, "install", "--constraint", ROOT / "constraints.txt"]
    run = [armscan, "run", demo / "cohort.vcf.gz", *demo_options(demo)]

    def assert_refused(*arguments, naming):
        (message,) = execute(
            *run, *arguments, "--outdir", "refused", cwd=tmp_path, code=2
        ).stderr.splitlines()
        assert naming in message
        assert not (tmp_path / "refused").exists()

    execute(*install, f"armscan @ {url}")
    execute(*run, "--only", "inversions", cwd=tmp_path)
    assert_finds_the_inversion(tmp_path / "results", demo)
    assert_refused(naming="[cpu")

    execute(*install, f"armscan[cpu] @ {url}")
    assert_refused("--train", naming="train]")
    execute(*run, cwd=tmp_path)
    assert tables(tmp_path / "results") == tables(demo_run / "results")
    shutil.rmtree(tmp_path / "env")


def test_the_lowest_versions_that_we_declare_work(demo, tmp_path):
    python, armscan = tmp_path / "env" / "bin" / "python", tmp_path / "env" / "bin" / "armscan"
    execute(sys.executable, "-m", "venv", tmp_path / "env")
    uv = shutil.which("uv") or Path(sys.executable).with_name("uv")
    execute(
        uv,
        "pip",
        "install",
        "--python",
        python,
        "--resolution",
        "lowest-direct",
        "--editable",
        f"{ROOT}[cpu]",
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    execute(armscan, "demo", cwd=tmp_path, env=variables)
    execute(armscan, "run", demo / "cohort.vcf.gz", *demo_options(demo), cwd=tmp_path, env=variables)
    assert_finds_the_inversion(tmp_path / "results", demo)
    assert_finds_the_sweep(tmp_path / "results", demo)
    execute(python, "-c", "import cyvcf2, demes, msprime, pgenlib, scipy.special, stdpopsim")
    shutil.rmtree(tmp_path / "env")


def test_the_conda_profile_makes_an_environment_that_scans(demo, demo_run, tmp_path):
    nextflow = Nextflow(tmp_path, "25.04")
    config = nextflow.config("conda.useMicromamba = true")
    nextflow.run("-profile", "conda", "--input", demo / "cohort.vcf.gz", *demo_options(demo), *config)
    (versions,) = nextflow.results.glob("pipeline_info/versions_*.json")
    assert '"torch"' not in versions.read_text()
    assert tables(nextflow.results) == tables(demo_run / "results")
    shutil.rmtree(tmp_path / "work" / "conda")
