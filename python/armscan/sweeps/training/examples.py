"""Labelled regions for training and testing, and the files that hold them."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.simulation.prior import SimulatedRegion
from armscan.sweeps.network.features import compact

FORMAT_VERSION = 1
CLASSES = ("neutral", "sweep")
# A score should be high within this share of a sweep's footprint, and low only beyond the flank.
CORE, FLANK = 0.2, 1.5
# The wide network's view, and a little more.
CENTRAL_SNPS = 2304
_ARRAYS = ("rows", "offsets", "labels", "marks", "spacing")


@dataclass(frozen=True)
class Examples:
    """Regions laid end to end."""

    rows: np.ndarray  # (2, snps), as `features.compact` gives them
    offsets: np.ndarray  # (regions + 1,) where each starts in `rows`
    labels: np.ndarray  # (regions,) index in `classes`; 0 is the background
    marks: np.ndarray  # (regions, 5) SNPs from its start to: flank, core, site, core's end, flank's end
    spacing: np.ndarray  # (regions,) its cohort's bases between SNPs; NaN where there is no cohort
    classes: tuple[str, ...] = CLASSES
    folded: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def collect(
        cls,
        regions: Iterable[tuple[SimulatedRegion, int, float]],
        classes: Sequence[str] = CLASSES,
        folded: bool = False,
    ) -> "Examples":
        """From (region, label, spacing). A region without a footprint is labelled at its site only."""
        rows, labels, marks, spacings = [], [], [], []
        for region, label, spacing in regions:
            core, flank = CORE * region.footprint, FLANK * region.footprint or np.inf
            bases = region.site + np.array([-flank, -core, 0, core, flank])
            marks.append(np.searchsorted(region.snps.position, bases))
            rows.append(compact(region.snps))
            labels.append(label)
            spacings.append(spacing)
        offsets = np.cumsum([0, *(part.shape[1] for part in rows)])
        arrays = np.concatenate(rows, axis=1), offsets, np.array(labels), np.array(marks), np.array(spacings)
        return cls(*arrays, tuple(classes), folded)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        if len({(part.classes, part.folded) for part in parts}) > 1:
            raise InputError("These simulations differ in their classes or folding. Train on one kind.")
        rows = np.concatenate([part.rows for part in parts], axis=1)
        offsets = np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]))
        rest = (np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS[2:])
        labels, marks, spacing = rest
        return cls(rows, offsets, labels, marks, spacing, parts[0].classes, parts[0].folded)

    def region(self, index: int) -> np.ndarray:
        return self.rows[:, self.offsets[index] : self.offsets[index + 1]]

    def take(self, indices: np.ndarray) -> "Examples":
        rows = np.concatenate([self.region(index) for index in indices], axis=1)
        offsets = np.append(0, np.cumsum(np.diff(self.offsets)[indices]))
        labels, marks, spacing = self.labels[indices], self.marks[indices], self.spacing[indices]
        return Examples(rows, offsets, labels, marks, spacing, self.classes, self.folded)

    def at_least(self, snps: int) -> "Examples":
        """The regions with so many SNPs or more. Every class must keep some."""
        long = np.diff(self.offsets) >= snps
        for label, name in enumerate(self.classes):
            if not (long & (self.labels == label)).any():
                raise InputError(f"No simulation of class {name!r} has {snps} SNPs. Simulate longer regions.")
        return self if long.all() else self.take(np.flatnonzero(long))

    def save(self, path: Path) -> None:
        about = json.dumps({"format": FORMAT_VERSION, "classes": self.classes, "folded": self.folded})
        np.savez(path, about=about, **{name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, path: Path) -> "Examples":
        try:
            with np.load(path) as file:
                about, arrays = json.loads(str(file["about"])), {name: file[name] for name in _ARRAYS}
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged, or not from armscan simulate. Simulate again.") from error
        if about["format"] != FORMAT_VERSION:
            raise InputError(f"{path} has format {about['format']}, not {FORMAT_VERSION}. Simulate again.")
        return cls(**arrays, classes=tuple(about["classes"]), folded=about["folded"])


def central(region: SimulatedRegion) -> SimulatedRegion:
    """The SNPs around the site that any network can see from it."""
    site = int(np.searchsorted(region.snps.position, region.site))
    return replace(region, snps=region.snps[max(0, site - CENTRAL_SNPS // 2) : site + CENTRAL_SNPS // 2])
