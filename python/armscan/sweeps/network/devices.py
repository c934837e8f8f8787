"""Where a network runs, and whether what it needs is installed."""

import ctypes
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from armscan.core.errors import InputError
from armscan.core.progress import log
from armscan.core.sharing import STEP_SNPS
from armscan.sweeps.network.architecture import INPUTS

if TYPE_CHECKING:
    import onnxruntime

_CUDA, _DRIVER = "CUDAExecutionProvider", "libcuda.so.1"
SHIPPED_FILE = Path(__file__).with_name("shipped.onnx")
_PROBE_SNPS = 512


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
    return _choose(device, "Training", "" if device == "cpu" else _torch_obstacle())


def _torch_obstacle() -> str:
    """Why PyTorch cannot train on a GPU, found by taking a gradient there; empty if it can."""
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    # A GPU that can be counted may still be too old or too new for the kernels that were built in.
    try:
        weights = torch.ones(8, 8, 3, device="cuda", requires_grad=True)
        (torch.conv1d(weights, weights)[:, :, 0] @ weights[:, :, 0]).relu().sum().backward()
        torch.cuda.synchronize()
    except RuntimeError as error:
        return f"PyTorch cannot use the GPU: {str(error).splitlines()[0]}"
    return ""


@cache
def scanning_device(device: str) -> str:
    require_extras(scanning=True)
    return _choose(device, "Scanning", "" if device == "cpu" else _cuda_obstacle())


def open_session(content: bytes, device: str) -> "onnxruntime.InferenceSession":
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


def _cuda_obstacle() -> str:
    """Why ONNX Runtime cannot use a GPU, found by running the shipped network there; empty if it can."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return "this ONNX Runtime has no CUDA provider (that is the extra [gpu])"
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        # ONNX Runtime would find this out too, but slowly and with a screen of errors.
        return "this machine, or this container, has no NVIDIA driver"
    try:
        onnxruntime.preload_dlls()
        _run_shipped_network("cuda")
    # ONNX Runtime's errors share no narrower base class.
    except Exception as error:
        return f"ONNX Runtime cannot use the GPU: {str(error).splitlines()[0]}"
    return ""


def _run_shipped_network(device: str) -> None:
    """cuDNN alone would pass a smaller graph, even on a GPU for which ONNX Runtime has no kernels of its
    own.
    """
    session = open_session(SHIPPED_FILE.read_bytes(), device)
    # The shipped network has one output fewer than a stretch has steps.
    lengths = dict(zip(INPUTS, (_PROBE_SNPS, _PROBE_SNPS // STEP_SNPS - 1, 1), strict=True))
    session.run(
        None,
        {i.name: np.zeros((1, i.shape[1], 1, lengths[i.name]), np.float32) for i in session.get_inputs()},
    )


def _choose(device: str, work: str, obstacle: str) -> str:
    if device == "cuda" and obstacle:
        raise InputError(f"--device cuda was asked for, but {obstacle}. Use --device cpu or auto.")
    chosen = "cpu" if device == "cpu" or obstacle else "cuda"
    if device == "auto":
        log.info("%s on the %s", work, "CPU" if chosen == "cpu" else "GPU")
        if "cannot use the GPU" in obstacle:
            log.warning("%s.", obstacle.rstrip("."))
    return chosen
