"""Reading stretches of binary arrays, without mapping them: mapped pages would count as our memory."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import types

from armscan.core.errors import InputError
from armscan.core.kernels import bare_kernel

_pread: Any = types.ExternalFunction("pread", types.int64(types.int32, types.uintp, types.uintp, types.int64))
# A search reads this many items at once, rather than halve them further.
_SEARCHED_ITEMS = 2048


def read_into(path: Path, descriptor: int, offset: int, target: np.ndarray) -> None:
    view = target.view(np.uint8).data
    while view:
        count = os.preadv(descriptor, [view], offset)
        if not count:
            raise InputError(f"{path} is cut short. Run armscan ingest again.")
        view, offset = view[count:], offset + count


def read_items(path: Path, dtype: np.dtype, first: int, stop: int, spare: int = 0) -> np.ndarray:
    """Items `first` to `stop`, with room for `spare` more."""
    items = np.empty(max(0, stop - first) + spare, dtype)
    with path.open("rb", buffering=0) as handle:
        read_into(path, handle.fileno(), first * items.itemsize, items[: len(items) - spare])
    return items


def read_ranges(
    path: Path, dtype: np.dtype, starts: np.ndarray, lengths: np.ndarray, gap: int = 0, spare: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Read ranges of items, in one call where they follow each other within `gap` items.

    Returns the items, with room for `spare` more, and where each range starts among them.
    """
    if not len(starts):
        return np.empty(spare, dtype), np.empty(0, np.int64)
    ends = starts + lengths
    skipped = starts[1:] - ends[:-1]
    if skipped.min(initial=0) < 0 and (starts[1:] < starts[:-1]).any():
        order, places = np.argsort(starts, kind="stable"), np.empty(len(starts), np.int64)
        items, places[order] = read_ranges(path, dtype, starts[order], lengths[order], gap, spare)
        return items, places
    if skipped.max(initial=0) <= gap:
        return read_items(path, dtype, starts[0], ends[-1], spare), starts - starts[0]
    firsts = np.r_[0, np.flatnonzero(skipped > gap) + 1]
    stops = np.r_[firsts[1:], len(starts)]
    bounds = np.r_[0, np.cumsum(ends[stops - 1] - starts[firsts])]
    items = np.empty(bounds[-1] + spare, dtype)
    offsets, edges = starts[firsts] * items.itemsize, bounds * items.itemsize
    with path.open("rb", buffering=0) as handle:
        whole = _read_all(handle.fileno(), offsets, edges, items.view(np.uint8))
        for short in range(whole, len(offsets)):
            read_into(path, handle.fileno(), offsets[short], items[bounds[short] : bounds[short + 1]])
    return items, starts + np.repeat(bounds[:-1] - starts[firsts], stops - firsts)


@bare_kernel
def _read_all(descriptor: int, offsets: np.ndarray, edges: np.ndarray, target: np.ndarray) -> int:
    """Fill `target` between `edges` from `offsets`, without Python's lock. Stops at a read that is short."""
    for read in range(len(offsets)):
        size = edges[read + 1] - edges[read]
        if _pread(descriptor, target[edges[read] :].ctypes.data, size, offsets[read]) != size:
            return read
    return len(offsets)


def search_items(
    path: Path, dtype: np.dtype, field: str, first: int, stop: int, values: Sequence[int]
) -> list[int]:
    """`np.searchsorted` for each of `values` in a rising field of items `first` to `stop`."""
    with path.open("rb", buffering=0) as handle:

        @cache
        def read(start: int, count: int) -> np.ndarray:
            items = np.empty(min(count, stop - start), dtype)
            read_into(path, handle.fileno(), start * items.itemsize, items)
            return items[field]

        pages = range(first, stop, _SEARCHED_ITEMS)
        starts = (pages[bisect_left(pages, value, 1, key=lambda at: read(at, 1)[0]) - 1] for value in values)
        return [
            start - first + bisect_left(read(start, _SEARCHED_ITEMS), value)
            for start, value in zip(starts, values, strict=True)
        ]
