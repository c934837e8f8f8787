"""The stages, with the model that --train makes for the demo."""

from pathlib import Path

import numpy as np
import pytest
from support.cohorts import haplotypes, make_store

import armscan
from armscan import write_report
from armscan.core.errors import InputError
from armscan.core.tables import read_json, read_table
from armscan.sweeps import stage
from armscan.sweeps.calibration.neutral_scores import Calibration
from armscan.sweeps.fit.plan import read_population
from armscan.sweeps.network.model import Model
from armscan.sweeps.network.trained import Trained
from armscan.sweeps.training.evaluation import roc
from armscan.sweeps.training.examples import Examples


@pytest.fixture
def stages(trained_run):
    return trained_run / "stages"


def calls(scan, fdr=0.05):
    return [row for row in read_table(scan / "regions.tsv") if float(row["q_value"]) <= fdr]


def test_shards_do_not_depend_on_how_work_is_split(stages, tmp_path):
    # Two threads take a whole shard each, and three share the one.
    stage.simulate(stages / "fit", tmp_path / "all", simulations=24, threads=2)
    stage.simulate(stages / "fit", tmp_path / "one", simulations=24, shard=2, threads=3)
    together, alone = (Examples.load(tmp_path / name / "shard-2.npz") for name in ("all", "one"))
    assert np.array_equal(together.snps.rows, alone.snps.rows) and together.labels.tolist() == [0, 1] * 3
    assert np.array_equal(together.snps.sharing, alone.snps.sharing)
    assert together.snps.rows.nbytes + together.snps.sharing.nbytes == 12 * together.offsets[-1]


def test_the_model_tells_new_simulations_apart(stages, tmp_path):
    stage.simulate(stages / "fit", tmp_path / "new", simulations=200, seed=77)
    result = read_json(
        stage.evaluate(stages / "m1.exported", tmp_path / "new", tmp_path / "e") / "evaluation.json"
    )
    assert result["accuracy"] > 0.85 and result["roc"]["auc"] > 0.93
    assert np.sum(result["confusion"], axis=1).tolist() == [100, 100]


def test_training_repeats_and_keeps_the_best_epoch(tmp_path):
    armscan.simulate(None, tmp_path / "d1", scenario="D1", simulations=120)
    first, second = (
        Trained.load(
            stage.train(tmp_path / "d1", tmp_path / name, network="fast-nn", epochs=12) / "weights.npz"
        )
        for name in "ab"
    )
    assert all(np.array_equal(first.weights[name], second.weights[name]) for name in first.weights)
    assert first.accuracy == max(epoch["validation_accuracy"] for epoch in first.training["epochs"]) > 0.8


def test_roc_area_is_scikit_learns():
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(1)
    positive = rng.random(300) < 0.3
    score = np.round(rng.normal(positive), 1)
    assert roc(score, positive)["auc"] == pytest.approx(roc_auc_score(positive, score))


@pytest.mark.parametrize("damage", ["gaps", "filter", "folded", "errors"])
def test_another_cohorts_model_makes_no_calls_in_damaged_neutral_data(stages, tmp_path, damage):
    position, alleles = haplotypes(40, 25_000_000, 5, size_before=3 if damage == "filter" else 1)
    rng, keep = np.random.default_rng(1), np.ones(len(position), bool)
    if damage == "gaps":
        keep = (position // 1_000_000 % 8 != 2) & (
            (position // 1_000_000 % 8 != 5) | (rng.random(len(keep)) < 0.4)
        )
    if damage == "filter":
        keep = abs(alleles.mean(axis=1) - 0.5) <= 0.4
    if damage == "errors":
        alleles = np.where(
            rng.random(alleles.shape) < 0.05, -1, alleles ^ (rng.random(alleles.shape) < 0.005)
        )
    store = make_store(
        tmp_path, {"1": (position[keep], alleles[keep])}, 20, "." if damage == "folded" else "A"
    )
    scan = stage.scan(store, stages / "m1.exported", tmp_path / "scan")
    # One neutral genome in twenty has a call at 0.05, and the weights that --train gives differ with the CPU.
    assert calls(scan, 0.005) == []
    assert calls(stage.scan(store, "shipped", tmp_path / "shipped")) == []
    saved = stage.scan(store, Path(__file__).with_name("saved") / "wide-format-1.onnx", tmp_path / "saved")
    warned = any("ancestral alleles" in warning for warning in read_json(saved / "scan.json")["warnings"])
    assert calls(saved) == [] and warned == (damage == "folded")


def test_a_genetic_map_gives_cold_stretches_a_wider_null(stages, tmp_path):
    (sweep,) = calls(stages / "p1.scan")
    rows = ["Chromosome Position(bp) Rate(cM/Mb) Map(cM)"]
    for chrom in read_json(stages / "store/store.json")["contig_lengths"]:
        rows += [f"{chrom} 1 1 0", f"{chrom} 10000001 0 10"]
    (tmp_path / "map.txt").write_text("\n".join(rows))
    fit = stage.fit(stages / "store", tmp_path / "fit", genetic_map=tmp_path / "map.txt")
    scan = stage.scan(stages / "store", stages / "m1.exported", tmp_path / "scan", fit=fit)
    assert abs(int(calls(scan)[0]["peak"]) - int(sweep["peak"])) < 50_000
    scanned = Calibration.stored(Model.open(scan), read_population(fit, "p1"), mapped=True)
    assert {"cold", "ordinary"} <= scanned.nulls[0].keys()
    # How much wider depends on the weights, and those that the demo trains differ with the CPU.
    saved = stage.calibrate(Path(__file__).with_name("saved") / "wide-format-1.onnx", fit, tmp_path / "saved")
    nulls = Calibration.stored(Model.open(saved), read_population(fit, "p1"), mapped=True).nulls[0]
    cold, ordinary = (nulls[name].score(0.01) - nulls[name].median for name in ("cold", "ordinary"))
    assert cold > ordinary + 1


def test_a_calibration_is_used_only_with_its_own_fit(stages, tmp_path):
    calibrated = stages / "p1.calibrated"
    other = stage.fit(stages / "store", tmp_path / "fit", seed=5)
    stage.calibrate(calibrated, stages / "fit", tmp_path / "same", seed=9)
    stage.calibrate(calibrated, other, tmp_path / "other")
    before, same, anew = (
        Model.open(f).description["calibration"] for f in (calibrated, tmp_path / "same", tmp_path / "other")
    )
    assert before == same and before["nulls"] != anew["nulls"]


def test_a_fit_of_another_store_is_refused(stages, tmp_path):
    store = make_store(tmp_path, {"1": haplotypes(20, 250_000, 1)}, 10)
    with pytest.raises(InputError, match="another store"):
        stage.scan(store, stages / "m1.exported", tmp_path / "scan", fit=stages / "fit")
    assert not (tmp_path / "scan").exists()


def test_the_augmented_recipe_keeps_a_settled_epoch(tmp_path, monkeypatch):
    accuracies = iter([0.99, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.95, 0.93])
    monkeypatch.setattr("armscan.sweeps.training.optimising._validate", lambda *_: (0.1, next(accuracies)))
    simulations = armscan.simulate(None, tmp_path / "simulations", scenario="D2", simulations=16)
    stage.train(simulations, tmp_path / "trained", network="fast-nn", recipe="augmented", epochs=10)
    assert Trained.load(tmp_path / "trained" / "weights.npz").training["best_epoch"] == 9


def test_a_map_that_leaves_contigs_out_is_a_warning(stages, tmp_path):
    (tmp_path / "map.txt").write_text("chr1 a 0 1\nchr1 b 4 4000000\n")
    fit = stage.fit(stages / "store", tmp_path / "fit", genetic_map=tmp_path / "map.txt")
    scan = stage.scan(stages / "store", stages / "m1.exported", tmp_path / "scan", fit=fit)
    results = write_report(stages / "store", tmp_path / "results", fit=fit, scans=[scan])
    assert "no distances on 'chr2', 'chr3', 'chr4', 'chr5'" in " ".join(
        read_json(results / "summary.json")["warnings"]
    )


def test_a_peak_that_the_network_takes_for_neutral_is_never_a_call(stages, tmp_path):
    trained = Trained.load(stages / "m1.trained" / "weights.npz")
    trained.weights["output.bias"][1] -= 100
    trained.save(tmp_path / "weights.npz")
    scan = stage.scan(
        stages / "store", stage.export(tmp_path, tmp_path / "model"), tmp_path / "scan", fit=stages / "fit"
    )
    assert read_table(scan / "regions.tsv") == []
    assert read_json(scan / "scan.json")["power"]["complete"] == 0


def test_a_lack_of_memory_is_not_blamed_on_the_model(stages, monkeypatch):
    def fail(*_):
        raise RuntimeError("[ONNXRuntimeError] : 6 : Exception during initialization: std::bad_alloc")

    monkeypatch.setattr("armscan.sweeps.network.model.open_session", fail)
    with pytest.raises(RuntimeError, match="bad_alloc"):
        Model.open(stages / "m1.exported", "cpu")
