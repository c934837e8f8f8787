"""Populations that were pooled without being named, found so that each can be scanned by itself.

In a pool, a stretch where the populations differ most looks like a sweep under way.
"""

from collections.abc import Sequence

import numpy as np

from armscan.core.spacing import evenly_over
from armscan.store.calls import alleles_called, alt_copies
from armscan.store.reading import Store
from armscan.sweeps.fit.groups import Segment

# Two groups are distinct if they hold this share of the variance along the first principal component. An
# even cline has 0.75, and the three karyotypes of an inversion have less.
DISTINCT = 0.85
# They are populations if Fst between them is at least this in three quarters of the genome.
LEAST_FST = 0.03
# A smaller group may be one family.
FEWEST_SAMPLES = 5
_SNPS, _CALLS, _PARTS, _ITERATIONS = 8192, 1 << 23, 16, 20


def find_clusters(store: Store, segments: Sequence[Segment], samples: np.ndarray) -> list[np.ndarray]:
    """`samples` as the populations that `segments` show, the largest first."""
    if not segments:
        return [samples]
    origins = store.first_site
    runs = [range(origins[s.arm] + s.first, origins[s.arm] + s.stop) for s in segments]
    chosen = evenly_over(runs, int(np.clip(_CALLS // len(store.samples), 512, _SNPS)))
    calls = store.calls_at(np.sort(chosen), expected=True)
    clusters, pending = [], [samples]
    while pending:
        members = pending.pop()
        own = calls[:, members]
        side = _split(alt_copies(own).astype(np.float32), alleles_called(own).astype(np.float32))
        if side is None:
            clusters.append(members)
        else:
            pending += [members[side], members[~side]]
    return sorted(clusters, key=lambda members: (-len(members), min(store.samples[s] for s in members)))


def _split(alt: np.ndarray, called: np.ndarray) -> np.ndarray | None:
    """Which samples are in one of two populations, or None if (snps, samples) counts show only one."""
    samples = alt.shape[1]
    if samples < 2 * FEWEST_SAMPLES or len(alt) < _PARTS:
        return None
    centred = alt - called * (alt.sum(1) / np.maximum(called.sum(1), 1))[:, None]
    component = np.random.default_rng(0).standard_normal((samples,), np.float32)
    for _ in range(_ITERATIONS):
        component = component @ centred.T @ centred
        component /= np.linalg.norm(component) or 1
    # A sample's place must not depend on how much of it is called.
    component /= np.maximum(called.sum(0), 1)
    order, sizes = np.argsort(component), np.arange(1, samples)
    deviation = component[order].astype(float) - component.mean()
    between = np.cumsum(deviation)[:-1] ** 2 * samples / (sizes * (samples - sizes))
    size = int(between.argmax()) + 1
    if between.max() <= DISTINCT * (deviation @ deviation) or min(size, samples - size) < FEWEST_SAMPLES:
        return None
    side = np.isin(np.arange(samples), order[:size])
    return side if np.quantile(_fst_by_part(alt, called, side), 0.25) >= LEAST_FST else None


def _fst_by_part(alt: np.ndarray, called: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Hudson's Fst between the two sides, in each part of the genome."""
    copies, alleles = (
        np.array([counts[:, side].sum(1), counts[:, ~side].sum(1)]) for counts in (alt, called)
    )
    frequency, usable = copies / np.maximum(alleles, 1), (alleles >= 2).all(0)
    within = (frequency * (1 - frequency) * alleles / np.maximum(alleles - 1, 1)).sum(0)
    between = (frequency * (1 - frequency[::-1])).sum(0)
    starts = np.arange(_PARTS) * len(alt) // _PARTS
    within, between = (np.add.reduceat(values * usable, starts) for values in (within, between))
    return (between - within) / np.maximum(between, 1e-9)
