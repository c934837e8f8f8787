"""What is needed of each sample, gathered from SNPs that are spread through the genome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.spacing import evenly_over
from armscan.store.arms import Arm
from armscan.store.calls import alt_copies, heterozygosity, ploidy_of, weight_of
from armscan.store.reading import Store

# With this many common SNPs, kinship has a standard error of about 0.01.
_COMMON_SNPS, _MOST_SNPS, _PILOT_SNPS = 4096, 32_768, 256
COMMON_FREQUENCY, _FREQUENCY_SAMPLES = 0.05, 256
# A cohort of more samples is surveyed at half as many common SNPs, and not every pair of it is compared.
LARGE_COHORT = 2048
# Rare alleles and heterozygosity are counted in about this many calls, but at no fewer SNPs than this.
_SURVEYED_CALLS, _FEWEST_SNPS = 1 << 22, 2048
_SEGMENTS = 8
_BLOCK_CALLS = 1 << 20
_STRETCHES, _STRETCH_CALLS = 8, 1 << 16
# Heterozygosity is not judged from fewer calls.
FEWEST_CALLS = 100


@dataclass(frozen=True)
class Survey:
    # (samples, 3, words) bits by common SNP: called, heterozygous, and homozygous for the minor allele.
    genotypes: np.ndarray
    frequency: np.ndarray  # (common snps,) of the minor allele
    heterozygosity: np.ndarray  # (samples,) at all SNPs; NaN where it cannot be seen
    common_heterozygosity: np.ndarray  # the same at common SNPs, and NaN from under FEWEST_CALLS
    # (segments, samples): counts in each part of the genome, as if the sample had no missing calls.
    rare_alleles: np.ndarray  # that are rare in its population
    distance: np.ndarray  # differences from a random chromosome of its population
    ref_share: float  # of all calls, those that are homozygous for REF

    @property
    def expected_heterozygosity(self) -> float:
        return float(np.mean(2 * self.frequency * (1 - self.frequency))) if len(self.frequency) else np.nan

    @property
    def is_outbred(self) -> np.ndarray:
        return self.common_heterozygosity > self.expected_heterozygosity / 4


def spread(store: Store, arms: Sequence[Arm], limit: int) -> np.ndarray:
    """The indices of at most `limit` SNPs, evenly spaced over these arms."""
    return evenly_over([range(*store.first_site[arm.index : arm.index + 2]) for arm in arms], limit)


def stretches(store: Store, arms: Sequence[Arm], snps: int = 0) -> Iterator[tuple[Arm, int, int]]:
    """A few runs of neighbouring SNPs on these arms, each as (arm, first, stop)."""
    firsts, length = store.first_site, snps or _STRETCH_CALLS // len(store.samples) + 8
    reached = 0
    for middle in spread(store, arms, _STRETCHES).tolist():
        arm = store.arms[np.searchsorted(firsts, middle, "right") - 1]
        first = max(middle - length // 2, reached, firsts[arm.index]) - firsts[arm.index]
        stop = min(first + length, arm.snps)
        reached = firsts[arm.index] + stop
        if stop > first:
            yield arm, first, stop


def shares_and_weights(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each call's share of ALT times its weight, and that weight, as float32."""
    return alt_copies(calls) / np.maximum(ploidy_of(calls), 1, dtype=np.float32), weight_of(calls)


def frequency_of(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return shares.sum(1) / np.maximum(weights.sum(1), 1e-6)


def is_common(frequency: np.ndarray) -> np.ndarray:
    return abs(frequency - 0.5) <= 0.5 - COMMON_FREQUENCY


def survey_snps(store: Store, arms: Sequence[Arm]) -> Survey:
    samples = len(store.samples)
    index = spread(store, arms, min(max(_FEWEST_SNPS, _SURVEYED_CALLS // samples), _MOST_SNPS))
    mixed, loads = np.zeros((2, samples)), np.zeros((_SEGMENTS, 3, 2, samples))
    ref_calls = all_calls = 0
    for segment, part in enumerate(np.array_split(index, _SEGMENTS)):
        for calls in _blocks(store, part):
            shares, weights = shares_and_weights(calls)
            mixed += [values.sum(0) for values in heterozygosity(calls)]
            ref_calls += int(np.count_nonzero(4 * shares < weights))
            all_calls += int(np.count_nonzero(weights))
            for members in store.populations.values():
                own = slice(None) if len(members) == samples else members
                loads[segment][..., own] += _loads(shares[:, own], weights[:, own])
    rare_alleles, distance = (loads[:, 0] * loads[:, 2] / np.maximum(loads[:, 1], 1)).transpose(1, 0, 2)
    genotypes, frequency, common_heterozygosity = _read_common(store, _common_snps(store, arms))
    return Survey(
        genotypes=genotypes,
        frequency=frequency,
        heterozygosity=mixed[0] / np.where(mixed[1] >= 1, mixed[1], np.nan),
        common_heterozygosity=common_heterozygosity,
        rare_alleles=rare_alleles,
        distance=distance,
        ref_share=ref_calls / all_calls if all_calls >= FEWEST_CALLS else np.nan,
    )


def _blocks(store: Store, index: np.ndarray) -> Iterator[np.ndarray]:
    """Calls at these SNPs. Every block but the last has a multiple of 8 rows."""
    size = 8 * max(1, _BLOCK_CALLS // (8 * len(store.samples)))
    return (
        store.calls_at(index[first : first + size], expected=True) for first in range(0, len(index), size)
    )


def _common_snps(store: Store, arms: Sequence[Arm]) -> np.ndarray:
    """The indices of evenly spread SNPs that are common, which a few hundred samples are enough to tell."""
    step = -(-len(store.samples) // _FREQUENCY_SAMPLES)

    def among(count: int) -> np.ndarray:
        index = spread(store, arms, count)
        found = (
            is_common(frequency_of(*shares_and_weights(calls[:, ::step]))) for calls in _blocks(store, index)
        )
        return index[np.concatenate([np.zeros(0, bool), *found])]

    wanted = _COMMON_SNPS // (2 if len(store.samples) > LARGE_COHORT else 1)
    return among(min(wanted * _PILOT_SNPS // (len(among(_PILOT_SNPS)) + 1), _MOST_SNPS))


def _read_common(store: Store, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Survey's `genotypes`, `frequency` and `common_heterozygosity`.

    An uncertain call counts as the genotype that its reads show.
    """
    samples, first = len(store.samples), 0
    planes, mixed = np.zeros((samples, 3, -(-len(index) // 64) * 8), np.uint8), np.zeros((2, samples))
    frequencies = [np.zeros(0)]
    for calls in _blocks(store, index):
        shares, weights = shares_and_weights(calls)
        frequency = frequency_of(shares, weights)
        minor = np.where(frequency[:, None] > 0.5, weights - shares, shares)
        called, homozygous = weights > 0, 4 * minor > 3 * weights
        bits = np.array([called, called & (4 * minor >= weights) & ~homozygous, called & homozygous])
        packed = np.packbits(bits, axis=1, bitorder="little").transpose(2, 0, 1)
        planes[..., first : first + packed.shape[2]] = packed
        first += packed.shape[2]
        mixed += [values.sum(0) for values in heterozygosity(calls)]
        frequencies.append(np.minimum(frequency, 1 - frequency))
    heterozygous = mixed[0] / np.where(mixed[1] >= FEWEST_CALLS, mixed[1], np.nan)
    return planes.view(np.int64), np.concatenate(frequencies), heterozygous


def _loads(shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, 2, samples) for rare alleles and distance: the sum, its SNPs' weight, and their number."""
    frequency = frequency_of(shares, weights)
    minor, varies = np.minimum(frequency, 1 - frequency), (frequency > 0) & (frequency < 1)
    # An allele of two samples is rare, unless the population is so small that most alleles would be.
    rare = varies & (minor <= np.clip(2.5 / shares.shape[1], COMMON_FREQUENCY, 0.15))
    used, flipped = np.array([rare, varies], np.float32), frequency > 0.5
    of_alt = used * np.array([1 - 2 * flipped, 1 - 2 * frequency], np.float32)
    of_any = used * np.array([flipped, frequency], np.float32)
    counts = np.broadcast_to(used.sum(1, keepdims=True), (2, shares.shape[1]))
    return np.array([of_alt @ shares + of_any @ weights, used @ weights, counts])
