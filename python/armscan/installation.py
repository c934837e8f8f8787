"""What is installed: whether it can do a run, and a fingerprint that changes when it does."""

import hashlib
import platform
from pathlib import Path

from armscan.core.options import RunOptions

PACKAGE = Path(__file__).parent
# Libraries whose version can change a result.
_LIBRARIES = (
    "cyvcf2",
    "demes",
    "msprime",
    "numba",
    "numpy",
    "onnx",
    "onnxruntime",
    "onnxruntime-gpu",
    "pgenlib",
    "resvg-py",
    "scipy",
    "stdpopsim",
    "torch",
)


def check_installation(chosen: RunOptions) -> None:
    """Raise InputError for a missing extra, an unusable GPU or a damaged model."""
    if chosen.only == "inversions":
        return
    from armscan.sweeps.network.devices import require
    from armscan.sweeps.network.model import Model

    require(training=chosen.trains, device=chosen.device)
    if chosen.model is not None:
        Model.open(chosen.model, "cpu")


def source_digest(package: Path = PACKAGE) -> str:
    """SHA-256 of a copy of the package, templates included."""
    digest = hashlib.sha256()
    for file in sorted(package.rglob("*")):
        name = file.relative_to(package)
        if file.is_file() and not any(part == "__pycache__" or part.startswith(".") for part in name.parts):
            digest.update(name.as_posix().encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def versions() -> dict[str, str]:
    """Versions of armscan, Python and the libraries that are installed."""
    from importlib import metadata

    from armscan import __version__

    found = {"armscan": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        for distribution in metadata.distributions(name=name):
            found.setdefault(name, distribution.version)
    return found
