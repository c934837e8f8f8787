"""Sets of stretches: int64 arrays (k, 2) of first and last bases, sorted and not touching.

Ends are genome keys (see `genome_key`), so one array serves any number of contigs.
"""

import numpy as np

# A contig's rank and a position share one int64 sort key.
POSITION_BITS = 36
MAX_POSITION = (1 << POSITION_BITS) - 2
NONE = np.empty((0, 2), np.int64)


def genome_key(contig: np.ndarray | int, position: np.ndarray | int) -> np.ndarray:
    """One number that sorts by contig, then by position."""
    return (np.asarray(contig, np.int64) << POSITION_BITS) + position


def union(*sets: np.ndarray) -> np.ndarray:
    """Merge stretches that may be in any order, and may overlap or touch."""
    stretches = np.concatenate([NONE, *sets])
    stretches = stretches[stretches[:, 0] <= stretches[:, 1]]
    if not len(stretches):
        return NONE
    starts, ends = np.sort(stretches[:, 0], kind="stable"), np.sort(stretches[:, 1], kind="stable")
    apart = starts[1:] > ends[:-1] + 1
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])


def subtract(stretches: np.ndarray, removed: np.ndarray) -> np.ndarray:
    return _complement(union(_complement(stretches), removed))


def _complement(stretches: np.ndarray) -> np.ndarray:
    gaps = np.column_stack([np.r_[0, stretches[:, 1] + 1], np.r_[stretches[:, 0] - 1, 1 << 62]])
    return gaps[gaps[:, 0] <= gaps[:, 1]]


def locate(stretches: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The stretch that holds each key, or -1."""
    if not len(stretches):
        return np.full(len(keys), -1)
    index = np.searchsorted(stretches[:, 0], keys, "right") - 1
    return np.where(keys <= stretches[index, 1], index, -1)
