import re

import pytest
from support.commands import ROOT

from armscan.core.outputs import output_directory
from armscan.report.stage import RESULT_FILES

STUB = ["-stub", "--demo", "--only", "inversions"]


def test_an_earlier_run_is_replaced_and_a_users_files_stay(nextflow):
    with output_directory(nextflow.results) as folder:
        (folder / "figures").mkdir()
        for name in ("report.html", "figures/stale.svg"):
            (folder / name).write_text("earlier")
    mine = [nextflow.results / "notes.txt", nextflow.results / "figures" / "mine.svg"]
    for file in mine:
        file.write_text("my work")
    nextflow.run(*STUB)
    assert (nextflow.results / "report.html").read_text() == ""
    assert not (nextflow.results / "figures" / "stale.svg").exists()
    assert [file.read_text() for file in mine] == ["my work"] * 2
    with output_directory(nextflow.results, ["report.html"]):
        pass


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_users_file_is_never_overwritten(nextflow, when):
    mine = nextflow.results / "report.html"
    config = nextflow.config(f"process {{ withName: INGEST {{ beforeScript = 'echo mine > {mine}' }} }}")
    if when == "before":
        nextflow.results.mkdir()
        mine.write_text("mine\n")
    shown = nextflow.run(*STUB, *config, code=1)
    assert "report.html is in the way" in shown
    assert ("Submitted" in shown) == (when == "during")
    assert mine.read_text() == "mine\n"


def test_an_edit_far_into_any_result_is_refused_before_any_work(nextflow):
    with output_directory(nextflow.results) as folder:
        (folder / "report.html").touch()
        (folder / "large.tsv").write_text("x" * (17 << 20) + "ours")
    (nextflow.results / "large.tsv").write_text("x" * (17 << 20) + "mine")
    shown = nextflow.run(*STUB, code=1)
    assert "large.tsv is in the way" in shown and "Submitted" not in shown


def test_inputs_among_the_results_are_never_lost(nextflow):
    with output_directory(nextflow.results) as folder:
        for name in ("report.html", "inversions.bed", "all.onnx"):
            (folder / name).write_text("earlier")
    assert "inversions.bed is an input" in nextflow.run(
        *STUB, "--mask", nextflow.results / "inversions.bed", code=1
    )
    nextflow.run(*STUB, "--model", nextflow.results / "all.onnx")
    assert (nextflow.results / "all.onnx").read_text() == "earlier"
    assert not (nextflow.results / "inversions.bed").exists()


def test_the_early_check_knows_every_result():
    (names,) = re.findall(r"def usual = \[(.*)\]", (ROOT / "workflow" / "publish.nf").read_text())
    assert set(re.findall(r"'(.*?)'", names)) == set(RESULT_FILES)


def test_another_commands_folder_is_refused(nextflow):
    with output_directory(nextflow.results) as folder:
        (folder / "cohort.vcf.gz").touch()
    assert "another armscan command" in nextflow.run(*STUB, code=1)
    assert (nextflow.results / "cohort.vcf.gz").exists()
