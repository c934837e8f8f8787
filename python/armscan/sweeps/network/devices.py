"""Where a network runs, and whether what it needs is installed."""

import ctypes
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from armscan.core.errors import InputError
from armscan.core.progress import log
from armscan.sweeps.network.architecture import INPUTS, Architecture

if TYPE_CHECKING:
    import onnxruntime

_CUDA, _DRIVER = "CUDAExecutionProvider", "libcuda.so.1"
SHIPPED_FILE = Path(__file__).with_name("shipped.onnx")
_PROBE_SNPS = 512


class _Obstacle(NamedTuple):
    reason: str
    gpu_failed: bool = False  # there is a GPU, so its owner should hear why it is not used


def require(*, training: bool, device: str) -> None:
    """Raise InputError unless a scan, and `training` too, can run on `device`."""
    require_extras(scanning=True, training=training)
    if device != "auto":
        scanning_device(device)
    if device == "cuda" and training:
        training_device(device)


def require_extras(*, scanning: bool = False, training: bool = False, exporting: bool = False) -> None:
    needs = {
        "cpu": ("onnxruntime", "onnx") * scanning + ("onnx",) * exporting,
        "train": ("torch", "onnx") * training,
    }
    missing = [extra for extra, modules in needs.items() if not all(map(find_spec, modules))]
    if missing:
        raise InputError(
            f"Sweeps need the extra [{','.join(missing)}], which is not installed. In armscan's folder, run "
            f"pip install '.[{','.join(missing)}]' (gpu in place of cpu for CUDA), or use --only inversions."
        )


@cache
def training_device(device: str) -> str:
    require_extras(training=True)
    return _choose(device, "Training", _torch_obstacle)


def _torch_obstacle() -> _Obstacle | None:
    """Why PyTorch cannot train on a GPU, found by taking a gradient there."""
    import torch

    if not torch.cuda.is_available():
        return _Obstacle("PyTorch finds no GPU")
    # A GPU that can be counted may still be too old or too new for the kernels that were built in.
    try:
        weights = torch.ones(8, 8, 3, device="cuda", requires_grad=True)
        (torch.conv1d(weights, weights)[:, :, 0] @ weights[:, :, 0]).relu().sum().backward()
        torch.cuda.synchronize()
    except RuntimeError as error:
        return _Obstacle(f"PyTorch cannot use the GPU: {str(error).splitlines()[0]}", gpu_failed=True)
    return None


@cache
def scanning_device(device: str) -> str:
    require_extras(scanning=True)
    return _choose(device, "Scanning", _cuda_obstacle)


def open_session(content: bytes, device: str) -> onnxruntime.InferenceSession:
    """A session that uses one core a call: callers spread chunks over threads themselves."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # TF32 would move scores by about 1e-3, and searching for algorithms costs more than a scan.
    cuda = (_CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"})
    session = onnxruntime.InferenceSession(
        content, options, [cuda if device == "cuda" else "CPUExecutionProvider"]
    )
    session.disable_fallback()
    if device == "cuda" and _CUDA not in session.get_providers():
        raise RuntimeError("its CUDA provider did not start")
    return session


def _cuda_obstacle() -> _Obstacle | None:
    """Why ONNX Runtime cannot use a GPU, found by running the shipped network there."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return _Obstacle("this ONNX Runtime has no CUDA provider (that is the extra [gpu])")
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        # ONNX Runtime would find this out too, but slowly and with a screen of errors.
        return _Obstacle("this machine, or this container, has no NVIDIA driver")
    try:
        onnxruntime.preload_dlls()
        _run_shipped_network("cuda")
    # ONNX Runtime's errors share no narrower base class.
    except Exception as error:
        return _Obstacle(f"ONNX Runtime cannot use the GPU: {str(error).splitlines()[0]}", gpu_failed=True)
    return None


def _run_shipped_network(device: str) -> None:
    """cuDNN alone would pass a smaller graph, even on a GPU for which ONNX Runtime has no kernels of its
    own.
    """
    session = open_session(SHIPPED_FILE.read_bytes(), device)
    steps = Architecture.named("wide").positions(_PROBE_SNPS)
    lengths = dict(zip(INPUTS, (_PROBE_SNPS, steps, 1), strict=True))
    session.run(
        None,
        {i.name: np.zeros((1, i.shape[1], 1, lengths[i.name]), np.float32) for i in session.get_inputs()},
    )


def _choose(device: str, work: str, probe: Callable[[], _Obstacle | None]) -> str:
    obstacle = None if device == "cpu" else probe()
    if device == "cuda" and obstacle:
        raise InputError(f"--device cuda was asked for, but {obstacle.reason}. Use --device cpu or auto.")
    chosen = "cpu" if device == "cpu" or obstacle else "cuda"
    if device == "auto":
        log.info("%s on the %s", work, "CPU" if chosen == "cpu" else "GPU")
        if obstacle and obstacle.gpu_failed:
            log.warning("%s.", obstacle.reason.rstrip("."))
    return chosen
