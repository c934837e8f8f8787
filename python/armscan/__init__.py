"""Genome-wide calls of selective sweeps and large polymorphic inversions, from VCFs.

`run` goes from variant files to results. Each of its stages is a function too, which reads paths and
writes one folder. They are imported on first use, so that `import armscan` costs nothing.
"""

from importlib import import_module
from typing import Any

from armscan.core.errors import InputError

__version__ = "0.2.0"

# No function is named `inversions`, `report` or `demo`, because importing that module would replace it.
_MODULES = {
    "run": "pipeline",
    "ingest": "store.building.ingest",
    "Store": "store.reading",
    "call_inversions": "inversions.stage",
    "genotype": "inversions.new_samples.genotype",
    **dict.fromkeys(("fit", "train", "export", "evaluate", "calibrate", "scan"), "sweeps.stage"),
    **dict.fromkeys(("simulate", "simulate_dfe", "search"), "experiments.stage"),
    "write_report": "report.stage",
    "write_demo": "demo",
}
__all__ = ["InputError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'armscan' has no attribute {name!r}")
    return getattr(import_module(f"armscan.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
