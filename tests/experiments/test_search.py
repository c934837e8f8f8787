import pytest
from support.commands import armscan as command

import armscan
from armscan.core.tables import NA, read_json, read_table
from armscan.experiments.architecture_search import grid
from armscan.experiments.ranking import rank_models

# Twenty models fit so narrow a window, and each trains at once.
QUICK = {"window": 10, "epochs": 2}


@pytest.fixture(scope="module")
def simulations(tmp_path_factory):
    return armscan.simulate(None, tmp_path_factory.mktemp("D5"), scenario="D5", simulations=40)


@pytest.fixture(scope="module")
def searched(simulations, tmp_path_factory):
    return armscan.search(simulations, tmp_path_factory.mktemp("search"), **QUICK)


def survives(shape):
    """Whether a window still has a position after every convolution and pool."""
    length = shape.window
    for _ in range(shape.layers):
        length = max(0, (length - shape.kernel) // shape.stride + 1) // 2
    return length > 0


@pytest.mark.parametrize("window", [10, 128, 1000])
def test_exactly_the_models_that_run_out_of_window_are_skipped(window):
    assert len(set(grid(window))) == 180
    assert [shape.fits for shape in grid(window)] == list(map(survives, grid(window)))


def test_the_table_ranks_what_fits_and_lists_the_rest(searched):
    rows = read_table(searched / "search.tsv")
    ranked = [row for row in rows if row["rank"] != NA]
    assert len({row["model"] for row in rows}) == 180
    assert [int(row["rank"]) for row in ranked] == list(range(1, 1 + sum(map(survives, grid(10)))))
    accuracy = [float(row["validation_accuracy"]) for row in ranked]
    assert accuracy == sorted(accuracy, reverse=True)
    assert {row["note"] for row in rows[len(ranked) :]} == {"does not fit 10 SNPs"}
    assert {folder.name for folder in (searched / "models").iterdir()} == {row["model"] for row in ranked}
    assert ranked[0]["model"] in (searched / "search.svg").read_text()


def test_parts_give_the_same_table_and_all_are_needed(simulations, searched, tmp_path):
    from armscan.experiments.architecture_search import search_part

    first = search_part(simulations, tmp_path / "0", part=0, parts=2, **QUICK)
    with pytest.raises(armscan.InputError, match="not the 2 parts"):
        rank_models([first, first], tmp_path / "ranked")
    command(
        "search", simulations, "--outdir", "1", "--part", 1, 2, "--window", 10, "--epochs", 2, cwd=tmp_path
    )
    shown = command("rank", "1", "0", "--outdir", "ranked", cwd=tmp_path).stdout
    assert (tmp_path / "ranked" / "search.tsv").read_text() == (searched / "search.tsv").read_text()
    assert shown.splitlines()[1].endswith(read_table(searched / "search.tsv")[0]["model"])


def test_the_winner_is_exported_and_scans_a_cohort(searched, demo, tmp_path):
    winner = read_table(searched / "search.tsv")[0]["model"]
    model = armscan.export(searched / "models" / winner, tmp_path / "model") / "model.onnx"
    results = armscan.run(
        demo / "cohort.vcf.gz", tmp_path / "results", model=model, workdir=tmp_path / "stages"
    )
    assert read_json(tmp_path / "stages" / "p1.scan" / "scan.json")["network"] == "fast-nn"
    assert (results / "tracks" / "all.sweep_score.bedgraph.gz").exists()
