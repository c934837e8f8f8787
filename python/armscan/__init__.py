"""Genome-wide calls of selective sweeps and large polymorphic inversions, from VCFs.

`run` goes from variant files to results. Each of its stages is a function too, which reads paths and
writes one folder. They are imported on first use, so that `import armscan` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from armscan.errors import InputError

if TYPE_CHECKING:
    from armscan.demo import write_demo
    from armscan.experiments import search, simulate_dfe
    from armscan.genotypes.ingest import ingest
    from armscan.genotypes.store import Store
    from armscan.inversions.stage import call_inversions
    from armscan.pipeline import run
    from armscan.report.stage import report as write_report
    from armscan.sweeps.stage import calibrate, evaluate, export, fit, scan, simulate, train

__version__ = "0.2.0"

# No function is named `inversions`, `report` or `demo`: importing that module would replace it.
_LAZY = {
    "run": "pipeline:run",
    "ingest": "genotypes.ingest:ingest",
    "Store": "genotypes.store:Store",
    "call_inversions": "inversions.stage:call_inversions",
    "fit": "sweeps.stage:fit",
    "simulate": "sweeps.stage:simulate",
    "train": "sweeps.stage:train",
    "export": "sweeps.stage:export",
    "evaluate": "sweeps.stage:evaluate",
    "calibrate": "sweeps.stage:calibrate",
    "scan": "sweeps.stage:scan",
    "search": "experiments:search",
    "simulate_dfe": "experiments:simulate_dfe",
    "write_report": "report.stage:report",
    "write_demo": "demo:write_demo",
}

__all__ = [
    "InputError",
    "Store",
    "calibrate",
    "call_inversions",
    "evaluate",
    "export",
    "fit",
    "ingest",
    "run",
    "scan",
    "search",
    "simulate",
    "simulate_dfe",
    "train",
    "write_demo",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'armscan' has no attribute {name!r}")
    module, attribute = _LAZY[name].split(":")
    return getattr(import_module(f"armscan.{module}"), attribute)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
