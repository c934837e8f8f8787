import pytest
from support.results import write_stages

from armscan.report.stage import write_report


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    return write_stages(tmp_path_factory.mktemp("stages"))


@pytest.fixture(scope="session")
def reported(stages, tmp_path_factory):
    return write_report(outdir=tmp_path_factory.mktemp("report") / "out", options={"seed": 7}, **stages)
