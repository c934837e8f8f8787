"""Rows and spans on disk, indexed by runs: neighbours in the input that lie on one contig."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from armscan.store.disk import read_ranges

RUN = np.dtype([(name, "<i8") for name in ("contig", "first", "count", "low", "high", "bases", "part")])


class RunWriter:
    def __init__(self, files: ExitStack, stem: Path) -> None:
        self._items = files.enter_context(stem.with_suffix(".bin").open("wb"))
        self._runs = files.enter_context(stem.with_suffix(".runs").open("wb"))
        self._count = 0

    def append(self, items: np.ndarray, contigs: list[int], starts: np.ndarray, ends: np.ndarray) -> None:
        """Items cover bases `starts` to `ends`. Their `contig` fields index `contigs`, and never fall."""
        if not len(items):
            return
        local = items["contig"]
        firsts = (
            np.r_[0, np.flatnonzero(local[1:] != local[:-1]) + 1] if len(contigs) > 1 else np.zeros(1, int)
        )
        runs = np.zeros(len(firsts), RUN)
        runs["contig"], runs["first"] = np.take(contigs, local[firsts]), self._count + firsts
        runs["count"], runs["bases"] = (
            np.diff(firsts, append=len(items)),
            np.add.reduceat(ends - starts + 1, firsts),
        )
        runs["low"], runs["high"] = np.minimum.reduceat(starts, firsts), np.maximum.reduceat(ends, firsts)
        self._runs.write(runs.data)
        self._items.write(items.view(np.uint8).data)
        self._count += len(items)


class RunReader:
    """The rows, or the spans, of all parts. Contigs are given as ranks."""

    def __init__(self, stems: Sequence[Path], ranks: Sequence[np.ndarray], dtype: np.dtype) -> None:
        """`ranks[k]` gives the rank of each of part k's contigs."""
        self._stems, self._dtype = stems, dtype
        tables = [np.fromfile(stem.with_suffix(".runs"), RUN) for stem in stems]
        for part, table in enumerate(tables):
            table["contig"], table["part"] = ranks[part][table["contig"]], part
        self.runs = np.concatenate(tables)

    def read(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The items of the runs number `chosen`, in the order of the input, and the runs in that order."""
        runs, pieces = self.runs[np.sort(chosen)], [np.empty(0, np.uint8)]
        for part in dict.fromkeys(runs["part"].tolist()):
            own, path = runs[runs["part"] == part], self._stems[part].with_suffix(".bin")
            pieces.append(read_ranges(path, self._dtype, own["first"], own["count"])[0].view(np.uint8))
        items = (pieces[1] if len(pieces) == 2 else np.concatenate(pieces)).view(self._dtype)
        items["contig"] = np.repeat(runs["contig"], runs["count"])
        return items, runs
