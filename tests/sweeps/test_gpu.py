"""What only a GPU can show. Without one, these skip."""

import numpy as np
import pytest
from support.commands import armscan, assert_finds_the_sweep

from armscan import simulate
from armscan.core.tables import read_table
from armscan.sweeps import stage
from armscan.sweeps.network.devices import scanning_device, training_device
from armscan.sweeps.network.trained import Trained


@pytest.fixture(autouse=True, scope="module")
def gpu():
    if "cpu" in (scanning_device("auto"), training_device("auto")):
        pytest.skip("no GPU")


@pytest.mark.parametrize("network", ["wide", "fast-nn"])
def test_one_seed_trains_the_same_weights(network, tmp_path):
    simulations = simulate(None, tmp_path / "simulations", scenario="D2", simulations=200)
    folders = (
        stage.train(simulations, tmp_path / name, network=network, epochs=5, device="cuda") for name in "ab"
    )
    one, other = (Trained.load(folder / "weights.npz").weights for folder in folders)
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_a_run_finds_the_sweep_and_its_model_calls_the_same_on_a_cpu(demo, tmp_path):
    run = ["run", demo / "cohort.vcf.gz", "--threads", "2", "--outdir"]
    armscan(*run, "gpu", "--device", "cuda", cwd=tmp_path)
    armscan(*run, "cpu", "--device", "cpu", "--model", "gpu/models/all.onnx", cwd=tmp_path)
    assert_finds_the_sweep(tmp_path / "gpu", demo)
    (on_gpu,), (on_cpu,) = (read_table(tmp_path / name / "sweeps.tsv") for name in ("gpu", "cpu"))
    assert all(on_gpu[column] == on_cpu[column] for column in ("chrom", "start", "end", "peak"))
    assert float(on_gpu["score"]) == pytest.approx(float(on_cpu["score"]), abs=1e-3)
