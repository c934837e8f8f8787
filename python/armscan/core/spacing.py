"""Evenly spaced choices of SNPs."""

from collections.abc import Sequence

import numpy as np


def evenly(count: int, limit: int) -> np.ndarray:
    """At most `limit` evenly spaced indices below `count`."""
    taken = min(count, limit)
    return (2 * np.arange(taken) + 1) * count // (2 * max(taken, 1))


def evenly_over(runs: Sequence[range], limit: int) -> np.ndarray:
    """At most `limit` members of these runs of indices, evenly spaced as if the runs lay end to end."""
    before = np.cumsum([0, *map(len, runs)])
    chosen = evenly(int(before[-1]), limit)
    run = np.searchsorted(before, chosen, side="right") - 1
    return np.array([each.start for each in runs])[run] + chosen - before[run]
