"""Labelled regions for training and testing, and the files that hold them."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError
from armscan.core.sharing import STEP_SNPS
from armscan.simulation.prior import SWEEP_KINDS, SimulatedRegion
from armscan.sweeps.network.background import GenomeBackground
from armscan.sweeps.network.features import SnpStretch

FORMAT_VERSION = 2
CLASSES = ("neutral", "sweep")
# A score should be high within this share of a sweep's footprint.
CORE = 0.2
# The wide network's view, and a little more.
CENTRAL_SNPS = 2304
_BY_REGION = ("labels", "marks", "sweeps", "cohorts", "spacing", "backgrounds")


@dataclass(frozen=True)
class Examples:
    """Regions laid end to end."""

    snps: SnpStretch
    offsets: np.ndarray  # (regions + 1,) where each starts in `snps`
    labels: np.ndarray  # (regions,) index in `classes`; scores are against the first
    marks: np.ndarray  # (regions, 3) SNPs from its start to its core, its site and its core's end
    sweeps: np.ndarray  # (regions, 2) its index in SWEEP_KINDS and its carriers, where those are known
    cohorts: np.ndarray  # (regions,) a number that the consecutive regions of one simulated cohort share
    spacing: np.ndarray  # (regions,) of its GenomeBackground; NaN where there is no cohort
    backgrounds: np.ndarray  # (regions, values) of its GenomeBackground; no values where there is no cohort
    classes: tuple[str, ...] = CLASSES
    folded: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_haplotypes(self) -> bool:
        return self.backgrounds.size > 0

    @classmethod
    def collect(
        cls,
        regions: Iterable[tuple[SimulatedRegion, int, GenomeBackground | None]],
        classes: Sequence[str] = CLASSES,
        folded: bool = False,
        cohort: int = 0,
    ) -> Examples:
        """From (region, label, background). A region without a footprint is labelled at its site only."""
        stretches, rows = [], []
        for region, label, background in regions:
            marks = np.searchsorted(
                region.snps.position, region.site + CORE * region.footprint * np.array([-1, 0, 1])
            )
            sweep = SWEEP_KINDS.index(region.kind) if region.kind else 0, region.carriers
            background = background or GenomeBackground(np.nan)
            rows.append((label, marks, sweep, cohort, background.spacing, background.values))
            stretches.append(SnpStretch.of(region.snps))
        by_region = dict(zip(_BY_REGION, map(np.array, zip(*rows, strict=True)), strict=True))
        offsets = np.cumsum([0, *map(len, stretches)])
        return cls(SnpStretch.join(stretches), offsets, **by_region, classes=tuple(classes), folded=folded)

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Examples:
        """Only a network that reads haplotypes is told of folding, and so can learn from both kinds."""
        if (
            len({(part.classes, part.has_haplotypes or part.folded, part.has_haplotypes) for part in parts})
            > 1
        ):
            raise InputError("These simulations differ in their classes or their inputs. Train on one kind.")
        offsets = np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]))
        by_region: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_REGION
        }
        return replace(
            parts[0], snps=SnpStretch.join([part.snps for part in parts]), offsets=offsets, **by_region
        )

    def region(self, index: int) -> SnpStretch:
        return self.snps[self.offsets[index] : self.offsets[index + 1]]

    def background(self, index: int) -> tuple[float, np.ndarray]:
        """The spacing and the values of a region's GenomeBackground."""
        return float(self.spacing[index]), self.backgrounds[index]

    def take(self, indices: np.ndarray) -> Examples:
        snps = SnpStretch.join([self.region(index) for index in indices])
        offsets = np.append(0, np.cumsum(np.diff(self.offsets)[indices]))
        return replace(
            self, snps=snps, offsets=offsets, **{name: getattr(self, name)[indices] for name in _BY_REGION}
        )

    def at_least(self, snps: int) -> Examples:
        """The regions with so many SNPs or more. Every class must keep some."""
        long = np.diff(self.offsets) >= snps
        for label, name in enumerate(self.classes):
            if not (long & (self.labels == label)).any():
                raise InputError(f"No simulation of class {name!r} has {snps} SNPs. Simulate longer regions.")
        return self if long.all() else self.take(np.flatnonzero(long))

    def save(self, path: Path) -> None:
        about = json.dumps({"format": FORMAT_VERSION, "classes": self.classes, "folded": self.folded})
        arrays = {name: getattr(self, name) for name in ("offsets", *_BY_REGION)}
        np.savez(path, about=about, rows=self.snps.rows, sharing=self.snps.sharing, **arrays)

    @classmethod
    def load(cls, path: Path) -> Examples:
        try:
            with np.load(path) as file:
                arrays = dict(file)
            about = json.loads(str(arrays.pop("about")))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged, or not from armscan simulate. Simulate again.") from error
        if about["format"] != FORMAT_VERSION:
            raise InputError(f"{path} has format {about['format']}, not {FORMAT_VERSION}. Simulate again.")
        snps = SnpStretch(arrays.pop("rows"), arrays.pop("sharing"))
        return cls(snps, **arrays, classes=tuple(about["classes"]), folded=about["folded"])


def central(region: SimulatedRegion) -> SimulatedRegion:
    """The SNPs around the site that any network can see from it."""
    site = int(np.searchsorted(region.snps.position, region.site))
    first, snps = max(0, site - CENTRAL_SNPS // 2), region.snps
    kept = snps[first : site + CENTRAL_SNPS // 2]
    if snps.sharing is not None:
        steps = len(kept) // STEP_SNPS
        kept = replace(kept[: steps * STEP_SNPS], sharing=snps.sharing[first // STEP_SNPS :][:steps])
    return replace(region, snps=kept)
