"""The shipped model of the odds that an event is an inversion: boosted trees, fitted to simulations."""

from dataclasses import astuple, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from armscan.inversions.verdict.evidence import Evidence

MODEL_FILE = Path(__file__).with_name("model.npz")


@dataclass(frozen=True)
class Trees:
    """Each tree is full, and its node n has the children 2n + 1 and 2n + 2. `make verdict-model` writes
    them.
    """

    measures: np.ndarray  # the names of the fields of Evidence that it reads
    typical: np.ndarray  # (measures,) their medians among simulated inversions
    baseline: np.ndarray  # log odds before any evidence
    column: np.ndarray  # (trees, nodes) the measure that each node tests
    threshold: np.ndarray  # (trees, nodes): a value above it goes right
    missing_right: np.ndarray  # (trees, nodes) 1 where NaN goes right
    leaves: np.ndarray  # (trees, nodes + 1) log odds

    def values_of(self, evidence: Evidence) -> np.ndarray:
        named = dict(zip((field.name for field in fields(evidence)), astuple(evidence), strict=True))
        return np.array([named[name] for name in self.measures], float)

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        """(rows,) for (rows, measures) `values`."""
        trees, nodes = np.arange(len(self.column)), self.column.shape[1]
        node = np.zeros((len(values), len(trees)), int)
        for _ in range(nodes.bit_length()):
            value = np.take_along_axis(values, self.column[trees, node], axis=1)
            right = np.where(
                np.isnan(value), self.missing_right[trees, node], value > self.threshold[trees, node]
            )
            node = 2 * node + 1 + right
        return self.baseline + self.leaves[trees, node - nodes].sum(1)


@cache
def shipped_trees() -> Trees:
    with np.load(MODEL_FILE) as arrays:
        return Trees(**arrays)
