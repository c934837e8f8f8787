import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of `armscan demo`."""
    from armscan import write_demo

    return write_demo(tmp_path_factory.mktemp("demo"))


def run_the_demo(demo, folder, *options):
    from support.commands import armscan, demo_options

    arguments = demo / "cohort.vcf.gz", *demo_options(demo), "--workdir", "stages", *options
    done = armscan("run", *arguments, cwd=folder)
    (folder / "stdout.txt").write_text(done.stdout)
    (folder / "stderr.txt").write_text(done.stderr)
    return folder


@pytest.fixture(scope="session")
def demo_run(demo, tmp_path_factory):
    """A whole `armscan run` on the demo, made once: a folder with results/, stages/ and its printed text."""
    return run_the_demo(demo, tmp_path_factory.mktemp("demo-run"))


@pytest.fixture(scope="session")
def trained_run(demo, tmp_path_factory):
    """The same with --train."""
    return run_the_demo(demo, tmp_path_factory.mktemp("trained-run"), "--train")


@pytest.fixture
def nextflow(tmp_path):
    from support.nextflow import Nextflow

    return Nextflow(tmp_path)
