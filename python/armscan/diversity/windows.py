"""Diversity, Tajima's D, H12 and Fst for each population, in windows of equal length."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from armscan.core.parallel import ordered_map
from armscan.core.sharing import CALLED, FIRST, SECOND
from armscan.core.simd import LANES
from armscan.core.spacing import evenly
from armscan.diversity.homozygosity import h12_by_window
from armscan.store.arms import MIN_ARM_SNPS, Arm
from armscan.store.counts import Counts, hudson_fst
from armscan.store.reading import Store

STATISTICS = ("pi", "tajimas_d", "h12", "fst")
# A window holds about the first number of SNPs, or down to the second in a small input, and a genome has at
# most about so many windows.
_WINDOW_SNPS, _FEWEST_SNPS, _FEWEST_WINDOWS, _MOST_WINDOWS = 200, 20, 100, 50_000
# H12 compares at most this many samples of a population, since missing calls make it compare every pair.
H12_SAMPLES = 500
# Phase is used if this share of the calls are homozygous or phased.
_PHASED_SHARE = 0.99
# Tajima's D of fewer SNPs says nothing.
_FEWEST_FOR_D = 3
_CHUNK_CALLS = 1 << 23
# Arms with fewer SNPs are read together, about this many at a time.
_JOINED_SNPS = 20_000


@dataclass(frozen=True)
class WindowStatistics:
    """The windows that hold SNPs, in the genome's order."""

    length: int  # bases. The first and the last window of an arm are shorter
    phased: bool  # whether H12 is of haplotypes, and not of genotypes
    arm: np.ndarray  # (windows,)
    start: np.ndarray
    end: np.ndarray
    values: dict[str, np.ndarray]  # for each population, (5, windows): SNPs that vary, and the STATISTICS


def window_length(store: Store) -> int:
    """1, 2 or 5 times a power of ten."""
    snps = max(min(store.snps / _FEWEST_WINDOWS, _WINDOW_SNPS), _FEWEST_SNPS, store.snps / _MOST_WINDOWS)
    rough = snps * sum(arm.end - arm.start + 1 for arm in store.arms) / store.snps
    power = 10 ** max(math.floor(math.log10(rough)), 0)
    return min((factor * power for factor in (1, 2, 5, 10)), key=lambda length: abs(math.log(length / rough)))


def window_statistics(
    store: Store, populations: dict[str, np.ndarray], uncertain: bool, threads: int | None
) -> WindowStatistics:
    """With `uncertain` genotypes, Tajima's D and H12 are NaN: they rest on each single call."""
    length, phased = window_length(store), _is_phased(store)

    long_enough = np.array([arm.snps >= MIN_ARM_SNPS for arm in store.arms])

    def of_chunk(chunk: _WindowRun) -> tuple[np.ndarray, np.ndarray]:
        arm, rows, places = chunk
        values = _of_counts(store, arm, rows, _callable_bases(store, places), list(populations.values()))
        if uncertain:
            values[:, 2] = np.nan
        else:
            values[:, 3] = _h12(store, arm, rows, list(populations.values()), phased)
        kept = long_enough[places[0]]
        return places[:, kept], values[..., kept]

    places, values = zip(*ordered_map(of_chunk, _chunks(store, length), threads), strict=True)
    by_population = dict(zip(populations, np.concatenate(values, axis=2), strict=True))
    arms, starts, ends = np.concatenate(places, axis=1)
    return WindowStatistics(length, phased, arms, starts, ends, by_population)


def _is_phased(store: Store) -> bool:
    arm = max(store.arms, key=lambda arm: arm.snps)
    edges, ploidy = np.array([0, min(arm.snps, LANES)]), np.ones(len(store.samples), np.uint8)
    called = np.zeros(2)
    for first in evenly(arm.snps - edges[1] + 1, 16).tolist():
        planes = (store.sample_bits(arm, edges + first, ploidy, phased)[0] for phased in (False, True))
        for mode, plane in enumerate(planes):
            called[mode] += np.bitwise_count(
                ((plane[FIRST] ^ plane[SECOND]) & plane[CALLED]).view(np.uint64)
            ).sum()
    return bool(called[1] >= _PHASED_SHARE * called[0])


class _WindowRun(NamedTuple):
    """Neighbouring windows, of one arm or of several small ones."""

    source: Arm  # from which their calls are read
    rows: np.ndarray  # (windows + 1,) of `source`, at their edges
    places: np.ndarray  # (3, windows): the index of each one's arm, its start and its end


def _chunks(store: Store, length: int) -> Iterator[_WindowRun]:
    most_snps = max(_CHUNK_CALLS // len(store.samples), 1)
    for source, arms in _sources(store, most_snps):
        bounds = np.array([(arm.index, arm.start, arm.end) for arm in arms])
        edges = np.cumsum([0, *(arm.snps for arm in arms)])
        number = (store.sites(source).position - 1) // length
        rows = np.union1d(np.flatnonzero(np.diff(number)) + 1, edges)
        number = number[rows[:-1]]
        index, start, end = bounds[np.searchsorted(edges, rows[:-1], "right") - 1].T
        places = np.array(
            [index, np.maximum(number * length + 1, start), np.minimum((number + 1) * length, end)]
        )
        cuts = np.flatnonzero(np.diff(rows[:-1] // most_snps, prepend=-1, append=-1))
        for first, stop in pairwise(cuts.tolist()):
            yield _WindowRun(source, rows[first : stop + 1], places[:, first:stop])


def _sources(store: Store, most_snps: int) -> Iterator[tuple[Arm, Sequence[Arm]]]:
    """An arm to read, and the arms that it holds. Reading each of many scaffolds alone would be slow."""
    together = min(most_snps, _JOINED_SNPS)
    for _, group in groupby(
        store.arms,
        lambda arm: store.first_site[arm.index] // together if arm.snps < together else -1 - arm.index,
    ):
        arms = list(group)
        if len(arms) > 1 and (whole := store.joined(arms)):
            yield whole, arms
        else:
            yield from ((arm, [arm]) for arm in arms if arm.snps >= MIN_ARM_SNPS)


def _callable_bases(store: Store, places: np.ndarray) -> np.ndarray:
    index, start, end = places
    bases = end - start + 1
    for arm in np.unique(index).tolist() if store.has_exclusions else ():
        own = index == arm
        bases[own] -= store.excluded_within(store.arms[arm].chrom, start[own], end[own])
    return bases


def _of_counts(
    store: Store, arm: Arm, rows: np.ndarray, bases: np.ndarray, populations: list[np.ndarray]
) -> np.ndarray:
    """(populations, 5, windows), with NaN for H12."""

    def summed(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, rows[:-1] - rows[0], dtype=float)

    counts = store.counts_of(arm, populations, int(rows[0]), int(rows[-1]))
    pooled = [sum(getattr(own, name) for own in counts) for name in ("alt", "called", "heterozygous")]
    most = int(max(own.called.max() for own in counts)) + 1
    harmonic = [np.r_[0, 0, np.cumsum(1 / np.arange(1, most + 1) ** power)] for power in (1, 2)]
    values = np.full((len(populations), 1 + len(STATISTICS), len(bases)), np.nan)
    for own, found in zip(counts, values, strict=True):
        seen, varies = own.called > 1, np.minimum(own.alt, own.called - own.alt) >= 0.5
        snps, differences, alleles = summed(varies), summed(own.diversity()), np.rint(own.called).astype(int)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Where a population has no calls at some SNPs, it has none at that share of the other bases.
            found[:2] = snps, differences / (bases * summed(seen) / np.diff(rows))
            watterson = summed(varies / np.maximum(harmonic[0][alleles], 1))
            typical = np.rint(summed(own.called * varies) / np.maximum(snps, 1)).astype(int)
            found[2] = (differences - watterson) / _deviation_of_d(
                snps, typical, *(h[typical] for h in harmonic)
            )
        if len(counts) > 1:
            others = Counts(pooled[0] - own.alt, pooled[1] - own.called, pooled[2] - own.heterozygous)
            found[4] = hudson_fst(*map(summed, own.within_and_between(others)))
    return values


def _deviation_of_d(snps: np.ndarray, n: np.ndarray, a1: np.ndarray, a2: np.ndarray) -> np.ndarray:
    """The denominator of Tajima (1989), in his letters, for `n` alleles."""
    c1 = (n + 1) / (3 * (n - 1)) - 1 / a1
    c2 = 2 * (n**2 + n + 3) / (9 * n * (n - 1)) - (n + 2) / (a1 * n) + a2 / a1**2
    variance = c1 / a1 * snps + c2 / (a1**2 + a2) * snps * (snps - 1)
    return np.sqrt(np.where((snps >= _FEWEST_FOR_D) & (n > 3), variance, np.nan))


def _h12(store: Store, arm: Arm, rows: np.ndarray, populations: list[np.ndarray], phased: bool) -> np.ndarray:
    """(populations, windows)."""
    snps, ploidy = np.diff(rows), store.ploidy(arm, int(rows[0]), int(rows[-1]))
    blocks = np.r_[0, np.cumsum(-(-snps // LANES))]
    edges = np.repeat(rows[:-1] - LANES * blocks[:-1], np.diff(blocks)) + LANES * np.arange(blocks[-1])
    bits = np.ascontiguousarray(store.sample_bits(arm, np.r_[edges, rows[-1]], ploidy, phased))
    found = []
    for members in populations:
        # One read a site is no haplotype.
        samples = np.setdiff1d(members, store.traits.one_read)
        samples = samples[evenly(len(samples), H12_SAMPLES)]
        planes = np.tile([FIRST, SECOND], (len(samples), 1))
        if phased:
            diploid = samples[ploidy[samples] > 1]
            planes = np.repeat([[FIRST, FIRST], [SECOND, SECOND]], [len(samples), len(diploid)], axis=0)
            samples = np.r_[samples, diploid]
        found.append(h12_by_window(bits, blocks, snps, samples, planes))
    return np.array(found)
