"""The dense ONNX graphs against the torch networks, and the model file."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from armscan.core.errors import InputError
from armscan.core.sharing import CHANNELS
from armscan.sweeps.network import devices
from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.background import BACKGROUND_VALUES, GenomeBackground, window_means
from armscan.sweeps.network.devices import scanning_device
from armscan.sweeps.network.export import dense_model
from armscan.sweeps.network.features import COMPANY_SNPS, SnpStretch, _company, features
from armscan.sweeps.network.layers import build_network
from armscan.sweeps.network.metadata import described
from armscan.sweeps.network.model import Model
from armscan.sweeps.network.trained import Trained

SPACING = 150.0
BACKGROUND = GenomeBackground(SPACING, tuple(np.random.default_rng(0).normal(size=BACKGROUND_VALUES)))
WIDE = Architecture.named("wide")
WITH_HAPLOTYPES = WIDE.with_haplotypes()
SHAPES = [
    {},
    {"layers": 2, "channels": 8, "kernel": 4, "stride": 3},
    {"layers": 4, "channels": 16, "kernel": 3, "window": 96, "fusion": "late"},
    {"channels": 16, "stride": 2, "window": 201, "fusion": "none"},
]


def random_model(architecture, classes=("neutral", "sweep")):
    torch.manual_seed(1)
    network = build_network(architecture, len(classes))
    network(
        *(
            torch.cat([values, -values])
            for values in tensors(random_stretch(architecture.window), architecture)
        )
    )
    weights = {name: value.numpy() for name, value in network.eval().state_dict().items()}
    trained = Trained(architecture, classes, False, None, {}, weights)
    return network, Model(dense_model(trained), trained.description(), "cpu")


def random_stretch(snps):
    rng = np.random.default_rng(snps)
    rows = np.array([rng.exponential(SPACING, snps), rng.beta(0.5, 2, snps)], np.float32)
    return SnpStretch(rows, rng.integers(0, 254, (-(-snps // 8), CHANNELS), np.uint8))


def tensors(stretch, architecture):
    return [torch.from_numpy(v)[None] for v in features(stretch, architecture, SPACING, BACKGROUND.values)]


def test_fast_nn_has_the_papers_parameters():
    assert sum(weights.numel() for weights in build_network(Architecture()).parameters()) == 28_818


@pytest.mark.parametrize("shape", SHAPES)
def test_dense_onnx_equals_torch_window_by_window(shape):
    architecture = Architecture.named("fast-nn", **shape)
    network, model = random_model(architecture, ("a", "b", "c"))
    stretch = random_stretch(400)
    windows = tensors(stretch, architecture)[0][0].unfold(1, architecture.window, 1)
    windows = windows.transpose(0, 1).clone()
    windows[:, 0, -1] = 0
    assert model.logits(stretch, BACKGROUND) == pytest.approx(
        network(windows)[:, 0].T.detach().numpy(), abs=1e-5
    )


@pytest.mark.parametrize("snps", [128, 135, 3001])
@pytest.mark.parametrize("architecture", [WIDE, WITH_HAPLOTYPES])
def test_wide_onnx_equals_torch_to_the_ends_of_an_arm(snps, architecture):
    network, model = random_model(architecture)
    stretch = random_stretch(snps)
    expected = network(*tensors(stretch, architecture))[0].T.detach().numpy()
    assert model.logits(stretch, BACKGROUND) == pytest.approx(expected, abs=1e-5)
    assert (
        model.track(stretch, BACKGROUND).snp[0] < 8 and model.track(stretch, BACKGROUND).snp[-1] > snps - 24
    )


@pytest.mark.parametrize("architecture", [WIDE, WITH_HAPLOTYPES, Architecture()])
@pytest.mark.parametrize("chunk", [200, 1031])
def test_chunked_equals_unchunked(architecture, chunk):
    _, model = random_model(architecture)
    stretch = random_stretch(5003)
    whole = model.logits(stretch, BACKGROUND, chunk=1 << 20)
    assert model.logits(stretch, BACKGROUND, threads=2, chunk=chunk) == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("snps", [1, 70, 500])
def test_company_equals_a_plain_count(snps):
    classes = np.random.default_rng(snps).integers(1, 12, snps).astype(np.int32)
    apart = [
        abs(classes[max(0, i - COMPANY_SNPS) : i + COMPANY_SNPS + 1] - own) for i, own in enumerate(classes)
    ]
    assert _company(classes) == pytest.approx([np.mean((gap == 0) + 0.5 * (gap == 1)) for gap in apart])


def test_stretches_shorter_than_a_window_still_give_a_background():
    short = random_stretch(64)
    means = window_means([random_stretch(16), short], SPACING)
    np.testing.assert_allclose(means, window_means([SnpStretch.join([short] * 4)], SPACING))
    assert len(means) == 1


def test_a_long_gap_looks_like_a_short_one():
    stretch, architecture = random_stretch(300), Architecture.named("wide")
    inputs = []
    for gap in (1e4, 1e8):
        stretch.rows[0, 150] = gap
        inputs.append(features(stretch, architecture, SPACING))
    assert np.array_equal(*inputs)


def test_damaged_and_foreign_files_are_refused(tmp_path):
    _, model = random_model(Architecture())
    flipped, foreign = bytearray(model.content), onnx.load_model_from_string(model.content)
    flipped[len(flipped) // 2] ^= 1
    del foreign.metadata_props[:]
    files = [
        (b"", "not an armscan model"),
        (b"##fileformat=VCFv4.2\n", "not an armscan model"),
        (model.content[:5000], "damaged"),
        (bytes(flipped), "checksum"),
        (model.content.replace(b'"window": 128', b'"window": 129'), "checksum"),
        (foreign.SerializeToString(), "not an armscan model"),
        (described(foreign.SerializeToString(), model.description | {"format": 99}), "format 99"),
    ]
    for content, message in files:
        (tmp_path / "model.onnx").write_bytes(content)
        with pytest.raises(InputError, match=message):
            Model.open(tmp_path / "model.onnx", "cpu")


def test_a_calibrated_file_is_valid_onnx_with_one_description(tmp_path):
    (tmp_path / "model.onnx").write_bytes(random_model(Architecture())[1].content)
    for calibration in ({"nulls": "x" * 20_000}, {"nulls": []}):
        (tmp_path / "model.onnx").write_bytes(Model.open(tmp_path, "cpu").calibrated(calibration))
        onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
        assert Model.open(tmp_path, "cpu").description["calibration"] == calibration


def test_cuda_without_a_gpu_is_an_error():
    if scanning_device("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(InputError, match="--device cuda was asked for"):
        scanning_device("cuda")


def test_a_cuda_install_without_a_driver_says_so_and_nothing_else(monkeypatch, capfd):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr("armscan.sweeps.network.devices._DRIVER", "libabsent.so")
    with pytest.raises(InputError, match="no NVIDIA driver"):
        scanning_device.__wrapped__("cuda")
    assert capfd.readouterr() == ("", "")


def test_a_gpu_that_cannot_run_the_real_graph_is_left_alone(monkeypatch, caplog):
    def no_kernels(content, device):
        assert (content, device) == (devices.SHIPPED_FILE.read_bytes(), "cuda")
        raise RuntimeError("no kernel image is available for execution on the device")

    devices._run_shipped_network("cpu")
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: None)
    monkeypatch.setattr("ctypes.CDLL", lambda name: None)
    monkeypatch.setattr(devices, "open_session", no_kernels)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", lambda *_, **__: no_kernels(devices.SHIPPED_FILE.read_bytes(), "cuda"))
    for choose in (scanning_device.__wrapped__, devices.training_device.__wrapped__):
        assert choose("auto") == "cpu"
        with pytest.raises(InputError, match="no kernel image"):
            choose("cuda")
    assert caplog.text.count("cannot use the GPU") == 2


def test_cuda_scores_equal_the_cpus():
    if scanning_device("auto") == "cpu":
        pytest.skip("no GPU")
    for architecture in (WIDE, WITH_HAPLOTYPES, Architecture()):
        _, model = random_model(architecture)
        on_gpu, stretch = Model(model.content, model.description, "cuda"), random_stretch(100_000)
        assert on_gpu.logits(stretch, BACKGROUND) == pytest.approx(
            model.logits(stretch, BACKGROUND), abs=1e-4
        )


def test_a_saved_model_of_format_1_still_gives_its_scores():
    """Inputs are computed outside the file, so a change to `features` would silently alter old models."""
    snp = np.arange(3000)
    rows = np.array([1 + snp * 37 % 400, (1 + snp * snp % 61) / 120], np.float32)
    model = Model.open(Path(__file__).with_name("saved") / "wide-format-1.onnx", "cpu")
    assert model.track(SnpStretch(rows, np.empty((0, CHANNELS), np.uint8)), GenomeBackground(200.0)).score[
        ::90
    ] == pytest.approx([-6.623, -9.489, -9.726, -9.524, -7.774], abs=2e-3)


def test_the_shipped_network_is_small_and_reads_haplotypes():
    model = Model.open("shipped", "cpu")
    assert model.architecture == WITH_HAPLOTYPES and len(model.content) < 2_000_000
