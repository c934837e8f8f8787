"""Where a network runs, and whether what it needs is installed."""

import ctypes
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from armscan.core.errors import InputError
from armscan.core.progress import log

if TYPE_CHECKING:
    import onnxruntime

_CUDA, _DRIVER = "CUDAExecutionProvider", "libcuda.so.1"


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
    import torch

    usable = device != "cpu" and torch.cuda.is_available()
    return _choose(device, "Training", "" if usable else "PyTorch finds no GPU")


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
    """Why ONNX Runtime cannot use a GPU, found by running a one-node graph; empty if it can."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return "this ONNX Runtime has no CUDA provider (that is the extra [gpu])"
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        # ONNX Runtime would find this out too, but slowly and with a screen of errors.
        return "this machine, or this container, has no NVIDIA driver"
    import numpy as np
    from onnx import parser

    graph = (
        '<ir_version: 8, opset_import: ["": 17]> g (float[1,1,1,1] x) => (float[1,1,1,1] y) {y = Conv(x, x)}'
    )
    try:
        onnxruntime.preload_dlls()
        session = open_session(parser.parse_model(graph).SerializeToString(), "cuda")
        session.run(None, {"x": np.ones((1, 1, 1, 1), np.float32)})
    # ONNX Runtime's errors share no narrower base class.
    except Exception as error:
        return f"ONNX Runtime cannot use the GPU: {str(error).splitlines()[0]}"
    return ""


def _choose(device: str, work: str, obstacle: str) -> str:
    if device == "cuda" and obstacle:
        raise InputError(f"--device cuda was asked for, but {obstacle}. Use --device cpu or auto.")
    chosen = "cpu" if device == "cpu" or obstacle else "cuda"
    if device == "auto":
        log.info("%s on the %s", work, "CPU" if chosen == "cpu" else "GPU")
    return chosen
