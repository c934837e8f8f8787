"""Dense SNPs thinned to one in a few, so that the network sees further."""

from collections.abc import Sequence

import numpy as np

from armscan.core.snps import Sampling
from armscan.store.reading import Store
from armscan.sweeps.fit.observed import Counted, SampleSummary
from armscan.sweeps.network.background import WINDOW, GenomeBackground, window_means
from armscan.sweeps.network.features import SnpStretch

THINNING = 4
# With SNPs this many bases apart the network sees 3 Mb, which holds all but the strongest sweeps.
_DENSE_SPACING = 1500
_FEWEST_WINDOWS = 3


def thinned_stretch(
    store: Store, counted: Counted, sampling: Sampling, rows: np.ndarray, subsample: Sequence[int]
) -> SnpStretch:
    """The first of every THINNING `rows`. Each keeps its distance to the next row, so the spacing stays."""
    sharing = counted.with_sharing(store, sampling, rows[::THINNING], subsample).sharing
    assert sharing is not None
    return SnpStretch(SnpStretch.of(counted.snps(sampling, rows)).rows[:, ::THINNING], sharing)


def thinned_background(
    store: Store,
    counted: Sequence[Counted],
    rows: Sequence[np.ndarray],
    summary: SampleSummary,
    spacing: float,
) -> GenomeBackground | None:
    """That of the thinned `rows` of each part, or None if they are too sparse or too few to be thinned."""
    if spacing >= _DENSE_SPACING or sum(len(seen) // (THINNING * WINDOW) for seen in rows) < _FEWEST_WINDOWS:
        return None
    stretches = [
        thinned_stretch(store, part, summary.sampling, seen, summary.subsample)
        for part, seen in zip(counted, rows, strict=True)
    ]
    return GenomeBackground.of(window_means(stretches, spacing), spacing, summary.sampling)
