"""The statistics of windows, for the report's populations: their table, and their values at any place."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from isal import igzip

from armscan.core.tables import NA, write_rows
from armscan.diversity.windows import STATISTICS, WindowStatistics, window_statistics
from armscan.store.reading import Store

TITLES = dict(zip(STATISTICS, ("Diversity", "Tajima's D", "H12", "Fst"), strict=True))


@dataclass(frozen=True)
class GenomeWindows:
    store: Store
    populations: dict[str, np.ndarray]  # the samples that stand for each
    found: WindowStatistics

    @classmethod
    def of(
        cls, store: Store, clusters: dict[str, list[int]], uncertain: bool, threads: int | None
    ) -> GenomeWindows:
        """The samples are those of the sweep scan, and `clusters` are the populations that it split off."""
        split_off = [sample for members in clusters.values() for sample in members]
        populations = {
            name: np.setdiff1d(store.traits.scanned(members), split_off)
            for name, members in store.populations.items()
        }
        populations = {name: members for name, members in populations.items() if len(members)}
        populations |= {name: np.array(members) for name, members in clusters.items()}
        return cls(store, populations, window_statistics(store, populations, uncertain, threads))

    @cached_property
    def statistics(self) -> list[str]:
        """Those that have a value somewhere."""
        return [
            name
            for name in STATISTICS
            if any(np.isfinite(self.values(p, name)).any() for p in self.populations)
        ]

    @cached_property
    def chroms(self) -> dict[str, slice]:
        """The windows of each contig."""
        arms, firsts = np.unique(self.found.arm, return_index=True)
        spans: dict[str, slice] = {}
        for arm, first, stop in zip(
            arms.tolist(), firsts.tolist(), [*firsts[1:].tolist(), len(self.found.arm)], strict=True
        ):
            chrom = self.store.arms[arm].chrom
            spans[chrom] = slice(spans[chrom].start if chrom in spans else first, stop)
        return spans

    def values(self, population: str, statistic: str) -> np.ndarray:
        own = self.found.values.get(population)
        return np.full(len(self.found.arm), np.nan) if own is None else own[1 + STATISTICS.index(statistic)]

    def between(self, chrom: str, start: float, end: float) -> slice:
        """The windows that touch a stretch."""
        own = self.chroms.get(chrom, slice(0, 0))
        first = own.start + int(np.searchsorted(self.found.end[own], start))
        return slice(first, own.start + int(np.searchsorted(self.found.start[own], end, "right")))

    def at(self, population: str, chrom: str, position: int) -> dict[str, float]:
        here = self.between(chrom, position, position)
        return {name: float(next(iter(self.values(population, name)[here]), np.nan)) for name in STATISTICS}

    def write(self, path: Path) -> None:
        """A genome has many windows for each population, so each line is formatted in one step."""
        found, line = self.found, "\t%d" + "\t%.6g" * len(STATISTICS) + "\n"
        chroms = {arm: _as_text([self.store.arms[arm].chrom]) for arm in set(found.arm.tolist())}
        rows = zip(found.arm.tolist(), found.start.tolist(), found.end.tolist(), strict=True)
        places = [f"\t{chroms[arm]}\t{start}\t{end}" for arm, start, end in rows]
        with path.open("wb") as raw, igzip.IGzipFile("", "wb", 1, raw, mtime=0) as out:
            out.write(_as_text(["population", "chrom", "start", "end", "snps", *STATISTICS]).encode() + b"\n")
            for population, values in found.values.items():
                name, numbers = (
                    _as_text([population]),
                    (line * len(places) % tuple(values.T.ravel().tolist())),
                )
                lines = zip(places, numbers.replace("nan", NA).splitlines(keepends=True), strict=True)
                out.write("".join([f"{name}{place}{rest}" for place, rest in lines]).encode())


def _as_text(cells: list[str]) -> str:
    write_rows(text := io.StringIO(), [cells])
    return text.getvalue().removesuffix("\n")
