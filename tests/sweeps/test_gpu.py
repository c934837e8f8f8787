"""What only a GPU can show. Without one, these skip."""

import numpy as np
import pytest
from support.commands import armscan, assert_finds_the_sweep

from armscan import simulate
from armscan.core.tables import read_table
from armscan.sweeps import stage
from armscan.sweeps.network.devices import scanning_device, training_device
from armscan.sweeps.network.trained import Trained


@pytest.fixture
def torch_has_a_gpu():
    if training_device("auto") == "cpu":
        pytest.skip("no GPU for PyTorch")


@pytest.fixture
def runtime_has_a_gpu():
    if scanning_device("auto") == "cpu":
        pytest.skip("no GPU for ONNX Runtime")


@pytest.mark.usefixtures("torch_has_a_gpu")
@pytest.mark.parametrize(
    ("network", "simulated"),
    [("wide", {"broad": True}), ("wide", {"scenario": "D2"}), ("fast-nn", {"scenario": "D2"})],
)
def test_one_seed_trains_the_same_weights(network, simulated, tmp_path):
    simulations = simulate(None, tmp_path / "simulations", simulations=200, **simulated)
    folders = (
        stage.train(simulations, tmp_path / name, network=network, epochs=5, device="cuda") for name in "ab"
    )
    one, other = (Trained.load(folder / "weights.npz").weights for folder in folders)
    assert all(np.array_equal(one[name], other[name]) for name in one)


@pytest.mark.usefixtures("torch_has_a_gpu")
def test_a_network_that_was_trained_on_a_gpu_finds_the_sweep(demo, tmp_path):
    done = armscan("run", demo / "cohort.vcf.gz", "--train", "--outdir", "results", cwd=tmp_path)
    assert "Training on the GPU" in done.stderr
    assert_finds_the_sweep(tmp_path / "results", demo)


@pytest.mark.usefixtures("runtime_has_a_gpu")
def test_a_run_finds_the_sweep_and_its_model_calls_the_same_on_a_cpu(demo, tmp_path):
    run = ["run", demo / "cohort.vcf.gz", "--threads", "2", "--outdir"]
    armscan(*run, "gpu", "--device", "cuda", cwd=tmp_path)
    armscan(*run, "cpu", "--device", "cpu", "--model", "gpu/models/all.onnx", cwd=tmp_path)
    assert_finds_the_sweep(tmp_path / "gpu", demo)
    (on_gpu,), (on_cpu,) = (read_table(tmp_path / name / "sweeps.tsv") for name in ("gpu", "cpu"))
    assert all(on_gpu[column] == on_cpu[column] for column in ("chrom", "start", "end", "peak"))
    assert float(on_gpu["score"]) == pytest.approx(float(on_cpu["score"]), abs=1e-3)
