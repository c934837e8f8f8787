"""A genetic map as strata of local recombination, each judged against its own null."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from armscan.sweeps.network.architecture import SPANS

UNMAPPED, ORDINARY = "unmapped", "ordinary"
# A stratum's recombination relative to the map's typical rate: its upper limit, and the rate simulated.
STRATA = {"cold": (0.05, 0.01), "cool": (0.3, 0.1), ORDINARY: (np.inf, 1.0)}


@dataclass(frozen=True)
class GeneticMap:
    chroms: dict[str, tuple[np.ndarray, np.ndarray]]  # positions, and centimorgans at each

    def save(self, path: Path) -> None:
        position, centimorgans = (np.concatenate(part) for part in zip(*self.chroms.values(), strict=True))
        sizes = [len(position) for position, _ in self.chroms.values()]
        np.savez(path, chroms=list(self.chroms), sizes=sizes, position=position, centimorgans=centimorgans)

    @classmethod
    def load(cls, path: Path) -> GeneticMap:
        """An empty map where there is no file."""
        if not path.exists():
            return cls({})
        with np.load(path) as file:
            cuts = np.cumsum(file["sizes"])[:-1]
            parts = zip(np.split(file["position"], cuts), np.split(file["centimorgans"], cuts), strict=True)
            return cls(dict(zip(file["chroms"].tolist(), parts, strict=True)))

    def local_rates(self, chrom: str, position: np.ndarray) -> np.ndarray:
        """Centimorgans a base over half the network's view around each point of a track; NaN off the map."""
        if chrom not in self.chroms:
            return np.full(len(position), np.nan)
        mapped, centimorgans = self.chroms[chrom]
        points, half_view = np.arange(len(position)), SPANS[-1] // 2
        left, right = (
            position.take(points + shift, mode="clip").clip(mapped[0], mapped[-1])
            for shift in (-half_view, half_view)
        )
        distance = np.interp(right, mapped, centimorgans) - np.interp(left, mapped, centimorgans)
        inside = (position >= mapped[0]) & (position <= mapped[-1]) & (right > left)
        return np.where(inside, distance / np.maximum(right - left, 1), np.nan)


def stratum_of(rate: float, typical: float) -> str:
    """The name of the null for a local `rate`."""
    if np.isnan(rate) or not typical > 0:
        return UNMAPPED
    return next(name for name, (limit, _) in STRATA.items() if rate < limit * typical)
