"""Populations that are much alike share their simulations, and others do not."""

from dataclasses import replace

import numpy as np
import pytest
from support.cohorts import haplotypes, make_store

import armscan
from armscan.core.tables import read_json
from armscan.report.methods import methods_paragraph
from armscan.simulation.history import History
from armscan.sweeps.calibration import neutral_scores
from armscan.sweeps.fit.likeness import share_a_null
from armscan.sweeps.fit.plan import read_population

SAMPLES = {"north": 20, "south": 20, "few": 8, "inbred": 20}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """All four are drawn from one population."""
    folder = tmp_path_factory.mktemp("alike")
    names = np.repeat(list(SAMPLES), list(SAMPLES.values()))
    position, alleles = haplotypes(2 * len(names), 20_000_000, 1)
    inbred = 2 * np.flatnonzero(names == "inbred")
    alleles[:, inbred + 1] = alleles[:, inbred]
    (folder / "samples.tsv").write_text("".join(f"s{number}\t{name}\n" for number, name in enumerate(names)))
    make_store(folder, {"chr1": (position, alleles)}, len(names))
    options = {"samples": folder / "samples.tsv", "workdir": folder / "work", "only": "sweeps"}
    armscan.run(folder / "cohort.vcf", folder / "results", **options)
    return folder


def test_only_the_population_that_is_alike_borrows_a_null(run):
    summary = read_json(run / "results/summary.json")
    sources = {scan["population"]: scan["groups"][0]["null_of"] for scan in summary["scans"]}
    assert sources == {"north": "north", "south": "north", "few": "few", "inbred": "inbred"}
    assert len(list((run / "work").glob("*.calibrated"))) == 3
    assert methods_paragraph(summary).count("the simulations were those of north") == 1


def test_a_borrowed_null_is_the_same_whether_it_is_handed_over_or_simulated_again(run, tmp_path, monkeypatch):
    work = run / "work"
    ids = {entry["name"]: entry["id"] for entry in read_json(work / "fit/plan.json")["populations"]}
    options = {"fit": work / "fit", "population": "south"}
    again = armscan.scan(work / "store", "shipped", tmp_path / "again", **options)
    monkeypatch.delattr(neutral_scores, "neutral_maxima")
    handed = armscan.scan(work / "store", work / f"{ids['north']}.calibrated", tmp_path / "handed", **options)
    for name in ("regions.tsv", "model.onnx"):
        assert (again / name).read_bytes() == (handed / name).read_bytes()


def test_a_history_that_was_given_is_never_replaced_by_another(run):
    north = read_population(run / "work/fit", "north").groups[0]
    given = replace(north, account="given")
    other = replace(given, profile=replace(given.profile, history=History((0.0, 0.1), (1.0, 3.0))))
    assert share_a_null(given, given)
    assert not share_a_null(given, north) and not share_a_null(given, other)
