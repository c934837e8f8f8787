"""Running armscan as a user does, and judging what a run wrote."""

import subprocess
import sys
import time
from pathlib import Path

from armscan.core.tables import read_json, read_table

ROOT = Path(__file__).parents[2]
TABLES = ("sweeps.tsv", "inversions.tsv", "karyotypes.tsv")


def execute(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == code, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def armscan(*arguments, **options):
    return execute(sys.executable, "-m", "armscan", *arguments, **options)


def demo_options(demo):
    return ["--samples", demo / "samples.tsv", "--genes", demo / "genes.gff3"]


def tables(results):
    return {name: (results / name).read_text() for name in TABLES if (results / name).exists()}


def assert_finds_the_inversion(results, demo):
    (planted,) = read_json(demo / "truth.json")["inversions"]
    (call,) = (row for row in read_table(results / "inversions.tsv") if row["verdict"] == "inversion")
    assert call["chrom"] == planted["chrom"]
    assert abs(int(call["start"]) - planted["start"]) < 100_000
    assert abs(int(call["end"]) - planted["end"]) < 100_000
    rows = (row for row in read_table(results / "karyotypes.tsv") if row["inversion"] == call["id"])
    assert {row["sample"]: int(row["karyotype"]) for row in rows} == planted["karyotypes"]


def assert_finds_the_sweep(results, demo):
    (planted,) = read_json(demo / "truth.json")["sweeps"]
    (call,) = read_table(results / "sweeps.tsv")
    assert call["chrom"] == planted["chrom"]
    assert int(call["start"]) <= planted["position"] <= int(call["end"])


def wait_until(happened, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not happened():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.05)
