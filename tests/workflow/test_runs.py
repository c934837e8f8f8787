"""The workflow with its real stages."""

import shutil

import numpy as np
from support import genotypes
from support.commands import ROOT, assert_finds_the_inversion, demo_options, tables
from support.nextflow import Nextflow

from armscan.core.tables import read_json, read_table


def test_the_tables_are_those_of_armscan_run_and_a_new_fdr_only_reports_again(nextflow, demo, demo_run):
    arguments = ["--input", demo / "cohort.vcf.gz", "--samples", demo / "samples.tsv", "--ingest-chunk", 0.4]
    arguments += ["--split", "yes"]
    shown = nextflow.run(*arguments, "--genes", demo / "genes.gff3")
    assert "INGEST_PART" in nextflow.rerun()
    assert tables(nextflow.results) == tables(demo_run / "results")
    ours, theirs = (read_json(folder / "summary.json") for folder in (nextflow.results, demo_run / "results"))
    assert (ours["options"], ours["records"]) == (theirs["options"], theirs["records"])
    assert (demo_run / "stdout.txt").read_text().split("Report: ")[0] in shown
    assert f"Report: {nextflow.results}/report.html" in shown

    nextflow.run(*arguments, "--fdr", 1, "--threads", 1, "-resume")
    assert nextflow.rerun() == {"CHECK", "REPORT"}
    rows = read_table(nextflow.results / "sweeps.tsv")
    assert len(rows) > len(read_table(demo_run / "results" / "sweeps.tsv"))
    assert {row["genes"] for row in rows} == {"NA"}


def test_training_gives_the_tables_of_armscan_run(nextflow, demo, trained_run):
    nextflow.run("--input", demo / "cohort.vcf.gz", *demo_options(demo), "--train")
    assert tables(nextflow.results) == tables(trained_run / "results")


def test_awkward_paths_work_and_edited_code_is_run_again(demo, tmp_path):
    folder = tmp_path / "my project"
    data = shutil.copytree(demo, folder / 'it\'s a (b) & `touch ran`; "c"')
    vcf = (data / "cohort.vcf.gz").rename(data / "-my cohort's `touch ran`.vcf.gz")
    package = shutil.copytree(ROOT / "python" / "armscan", tmp_path / "python" / "armscan")
    nextflow = Nextflow(folder, "24.10", variables={"PYTHONPATH": str(package.parent)})
    arguments = ["--input", vcf, *demo_options(data), "--only", "inversions"]
    assert "differs" not in nextflow.run(*arguments)
    assert_finds_the_inversion(nextflow.results, demo)
    assert not list(tmp_path.rglob("ran"))

    first = nextflow.rerun()
    with (package / "pipeline.py").open("a") as source:
        source.write("# edited\n")
    assert "differs from this workflow" in nextflow.run(*arguments, "-resume")
    assert nextflow.rerun() == first


def test_plink_filesets_are_staged_whole_and_filters_reach_them(nextflow, tmp_path):
    alleles = genotypes.random_alleles(np.random.default_rng(1), 200, 20, missing=0.1)
    for name, chrom in (("one.bed", "1"), ("two.pgen", "2")):
        (tmp_path / "my data").mkdir(exist_ok=True)
        genotypes.write_plink(tmp_path / "my data" / name, alleles, chroms=chrom)
    nextflow.run("--input", tmp_path / "my data" / "*", "--only", "inversions", "--max-missing", 0)
    assert read_json(nextflow.results / "summary.json")["snps"] == 2 * (alleles >= 0).all((1, 2)).sum()
    assert len(read_table(nextflow.results / "samples.tsv")) == 20


def test_text_stays_text_and_bad_input_is_not_retried(nextflow, demo):
    contig = "x'; touch ran; '$(touch ran)`touch ran`\\\""
    arguments = ["--input", demo / "cohort.vcf.gz", "--only", "inversions", "--threads", 1]
    nextflow.run(*arguments, "--region", f"{contig}:1-200", code=1)
    failed = [task for task in nextflow.tasks() if task["status"] == "FAILED"]
    assert {(task["exit"], task["attempt"]) for task in failed} == {("2", "1")}
    assert "$(touch ran)`touch ran`" in nextflow.task_file(failed[0]["process"], ".command.err")
    assert not list(nextflow.folder.rglob("ran"))
    assert [file.name for file in nextflow.results.iterdir()] == ["pipeline_info"]


def test_a_clouds_path_and_staging_give_the_same_tables(nextflow, demo, demo_run):
    """As on AWS Batch: a copy of bin/ comes first on PATH, and each task works on copies in a scratch
    folder.
    """
    copy = shutil.copytree(ROOT / "bin", nextflow.folder / "nextflow-bin")
    cloud = f"""process {{
        beforeScript = 'export PATH="{copy}:$PATH"'
        stageInMode = 'copy'
        scratch = true
    }}"""
    inputs = "--input", demo / "cohort.vcf.gz", *demo_options(demo)
    nextflow.run(*inputs, "--split", "no", *nextflow.config(cloud))
    assert tables(nextflow.results) == tables(demo_run / "results")
