"""The rule of Nowling et al. 2022: PCA of an arm, ANOVA at each SNP, and a binomial test in windows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from armscan.core.errors import InputError
from armscan.inversions.asaph.sketch import full_features, hashed_features, heuristic_dimensions
from armscan.inversions.statistics.association import anova
from armscan.inversions.statistics.axes import Components, principal_components
from armscan.store.reading import Arm, Store

# The paper's constants. Both levels are divided by the number of tests.
COMPONENTS = 10
SNP_LEVEL = 0.01
WINDOW_LEVEL = 0.0001
# The hashed matrix is held whole: 4 GB as float32.
_MAX_CELLS = 10**9


@dataclass(frozen=True)
class AsaphOptions:
    component: int = 1
    features: str = "hashed"
    dimensions: int | None = None
    window: int = 10_000
    min_fraction: float = 0.1

    def __post_init__(self) -> None:
        for name, valid, choices in (
            ("component", 1 <= self.component <= COMPONENTS, f"1 to {COMPONENTS}"),
            ("features", self.features in ("hashed", "full"), "hashed or full"),
            ("dimensions", self.dimensions is None or self.dimensions >= 1, "1 or more"),
            ("window", self.window >= 1, "1 or more bases"),
            ("min_fraction", 0 < self.min_fraction < 1, "a number between 0 and 1"),
        ):
            if not valid:
                raise InputError(f"--{name.replace('_', '-')} is {getattr(self, name)}. Give {choices}.")


@dataclass(frozen=True)
class AsaphScan:
    components: np.ndarray  # (samples, up to 10)
    p_value: np.ndarray  # (snps,)
    significant: np.ndarray  # (snps,) bool
    interval: tuple[int, int] | None


def arm_components(store: Store, arm: Arm, options: AsaphOptions, seed: int) -> Components:
    """The arm's whitened principal components."""
    samples = len(store.samples)
    hashed = None
    if options.features == "hashed":
        dimensions = options.dimensions or heuristic_dimensions(samples, options.min_fraction)
        if dimensions * samples > _MAX_CELLS:
            raise InputError(
                f"{dimensions:,} dimensions by {samples:,} samples would take more than 4 GB. "
                "Give fewer --dimensions, a larger --min-fraction, or --features full."
            )
        hashed = hashed_features(store, arm, dimensions)

    def blocks() -> Iterator[np.ndarray]:
        for block in full_features(store, arm) if hashed is None else [hashed]:
            block -= block.mean(1, keepdims=True)
            yield block

    return principal_components(blocks, samples, COMPONENTS, seed)


def window_test(position: np.ndarray, significant: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres of the windows that hold SNPs, and p that each has no more significant SNPs than the arm."""
    from scipy.special import bdtrc

    windows, number, snps = np.unique((position - 1) // window, return_inverse=True, return_counts=True)
    hits = np.bincount(number[significant], minlength=len(windows))
    p_value = np.where(hits > 0, bdtrc(np.maximum(hits - 1, 0), snps, significant.mean()), 1.0)
    return windows * window + (window + 1) // 2, p_value


def scan_arm(store: Store, arm: Arm, options: AsaphOptions, seed: int) -> AsaphScan:
    components = arm_components(store, arm, options, seed).scores
    if options.component > components.shape[1]:
        return AsaphScan(components, np.ones(arm.snps), np.zeros(arm.snps, bool), None)
    axis = components[:, options.component - 1]
    p_value = np.concatenate([anova(calls, axis) for _, calls in store.blocks(arm)])
    significant = p_value < SNP_LEVEL / arm.snps
    centres, window_p = window_test(store.sites(arm).position, significant, options.window)
    windows = (centres[-1] - centres[0]) // options.window + 1
    found = np.clip(centres[window_p < WINDOW_LEVEL / windows], arm.start, arm.end)
    return AsaphScan(
        components, p_value, significant, (int(found[0]), int(found[-1])) if len(found) else None
    )
