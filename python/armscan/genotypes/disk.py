"""Reading stretches of binary arrays, without mapping them: mapped pages would count as our memory."""

import os
from pathlib import Path

import numpy as np

from armscan.errors import InputError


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
    with path.open("rb", buffering=0) as handle:
        for start, low, high in zip(
            starts[firsts].tolist(), bounds.tolist(), bounds[1:].tolist(), strict=False
        ):
            read_into(path, handle.fileno(), start * items.itemsize, items[low:high])
    return items, starts + np.repeat(bounds[:-1] - starts[firsts], stops - firsts)
