import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of `armscan demo`."""
    from armscan import write_demo

    return write_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="session")
def demo_run(demo, tmp_path_factory):
    """A whole `armscan run` on the demo, made once: a folder with results/, stages/ and its printed text."""
    from support.commands import armscan, demo_options

    folder = tmp_path_factory.mktemp("demo-run")
    done = armscan("run", demo / "cohort.vcf.gz", *demo_options(demo), "--workdir", "stages", cwd=folder)
    (folder / "stdout.txt").write_text(done.stdout)
    (folder / "stderr.txt").write_text(done.stderr)
    return folder


@pytest.fixture
def nextflow(tmp_path):
    from support.nextflow import Nextflow

    return Nextflow(tmp_path)
