"""Haplotype sharing: how many pairs in a subsample are alike over runs of each length.

A sweep that is under way leaves one long haplotype, and almost no mark on frequencies. Real and simulated
genotypes both reach `shared_runs` as alleles: an array of (steps, 3, SUBSAMPLE_SAMPLES) bytes, in which each
bit stands for one of a step's SNPs. Its three rows are each sample's FIRST allele, its SECOND, and whether
it is CALLED. Without phase, and at any ploidy, FIRST is set if all the sample's alleles are ALT, and
SECOND if any is.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from armscan.core.kernels import bare_kernel, integer, kernel
from armscan.core.linkage import LD_CHANNELS, common_snps, ld_levels
from armscan.core.simd import LANES, bit_count, reaches

STEP_SNPS = 8
FIRST, SECOND, CALLED = range(3)
# More samples would add little, because the noise in sharing is the genealogy's and not the sample's.
SUBSAMPLE_SAMPLES = 64
SUBSAMPLE_HAPLOTYPES = 2 * SUBSAMPLE_SAMPLES
# The lengths of run that are counted, in steps.
RUN_STEPS = 2 ** np.arange(8)
# Runs without opposite homozygotes come first. Then come runs of identical haplotypes or, without phase, of
# identical genotypes.
PAIR_CHANNELS = 2 * len(RUN_STEPS)
# Trios that share these lengths follow, of either kind. They tell one large group from many small ones.
TRIO_STEPS = np.array([4, 16, 64])
_LENGTHS = np.r_[RUN_STEPS, RUN_STEPS, TRIO_STEPS, TRIO_STEPS]
# The channels of `core.linkage` come last.
CHANNELS = len(_LENGTHS) + LD_CHANNELS
# Each sample or haplotype is compared with this many that follow it in a ring.
_PARTNERS = 16
_MOST_PAIRS = _PARTNERS * SUBSAMPLE_HAPLOTYPES
# A number of pairs, out of _MOST_PAIRS, is kept as a byte on a log scale.
LEVELS_A_DOUBLING = 23
_LEVELS = np.rint(LEVELS_A_DOUBLING * np.log2(1 + np.arange(_MOST_PAIRS + 1))).astype(np.uint8)


class Subsample(NamedTuple):
    """The samples whose runs are counted."""

    samples: int = 0
    ploidy: int = 2
    phased: bool = False  # true of haploids


def shared_runs(blocks: Iterable[np.ndarray], subsample: Subsample) -> np.ndarray:
    """(steps, CHANNELS) uint8: the log shares that have a run of each length centred on each step, and LD.

    `blocks` are the alleles of consecutive steps. Near an end, the nearest run that fits stands in.
    """
    runs, steps = np.zeros((2, _MOST_PAIRS), np.uint8), 0
    ending, common = [np.empty((0, len(_LENGTHS)), np.uint8)], [np.empty((0, 4), np.int64)]
    for alleles in blocks:
        ending.append(count_runs(alleles, subsample, runs))
        common.append(common_snps(alleles, subsample.samples, steps))
        steps += len(alleles)
    return np.hstack(
        [_centred(np.concatenate(ending)), ld_levels(np.concatenate(common), steps, subsample.phased)]
    )


@kernel
def count_runs(alleles: np.ndarray, subsample: Subsample, runs: np.ndarray) -> np.ndarray:
    """The levels of the runs that end at each step. `runs` carries each pair's length between calls."""
    levels, samples = np.empty((len(alleles), len(_LENGTHS)), np.uint8), subsample.samples
    one, other, called, degree = np.empty((4, SUBSAMPLE_HAPLOTYPES + _PARTNERS), np.uint8)
    for step in range(len(alleles)):
        first, second, known = alleles[step, FIRST], alleles[step, SECOND], alleles[step, CALLED]
        for sample in range(samples):
            one[sample] = other[sample] = first[sample]
            called[sample] = known[sample] & ~(first[sample] ^ second[sample])
        partners = _advance(one, other, called, samples, SUBSAMPLE_SAMPLES, 2, runs[0])
        _tally(runs[0], partners, SUBSAMPLE_SAMPLES, 0, degree, levels[step])
        for sample in range(samples):
            other[sample], called[sample] = second[sample], known[sample]
        if subsample.phased:
            for sample in range(samples):
                other[sample], called[samples + sample] = first[sample], known[sample]
                one[samples + sample] = other[samples + sample] = second[sample]
        units, lanes = (
            (2 * samples, SUBSAMPLE_HAPLOTYPES) if subsample.phased else (samples, SUBSAMPLE_SAMPLES)
        )
        partners = _advance(one, other, called, units, lanes, 1, runs[1])
        _tally(runs[1], partners, lanes, 1, degree, levels[step])
    return levels


@bare_kernel
def _advance(
    one: np.ndarray,
    other: np.ndarray,
    called: np.ndarray,
    units: int,
    lanes: int,
    halvings: int,
    runs: np.ndarray,
) -> int:
    """Advance the `runs` of pairs among so many `units` by a step, and return how many partners each has.

    A step with one mismatch halves a run `halvings` times, so that a miscall or a young mutation does not
    end it. A step with more ends it. The ring is repeated to fill the `lanes`, which vectors need.
    """
    partners = min(_PARTNERS, max(1, (units - 1) // 2))
    for lane in range(units, lanes + partners):
        one[lane], other[lane], called[lane] = one[lane - units], other[lane - units], called[lane - units]
    for partner in range(partners):
        here, shift = runs[partner * lanes :], partner + 1
        its_one, its_other, its_called = one[shift:], other[shift:], called[shift:]
        for lane in range(lanes):
            differ = (one[lane] ^ its_one[lane]) | (other[lane] ^ its_other[lane])
            differ = np.uint8(differ & called[lane] & its_called[lane])
            run = here[lane]
            longer = np.uint8(min(run, np.uint8(254)) + np.uint8(1))
            shorter = np.uint8(run >> 1) if halvings == 1 else np.uint8(run >> 2)
            shorter = shorter if np.uint8(differ & np.uint8(differ - np.uint8(1))) == 0 else np.uint8(0)
            here[lane] = longer if differ == 0 else shorter
    return partners


@bare_kernel
def _tally(
    runs: np.ndarray, partners: int, lanes: int, kind: int, degree: np.ndarray, levels: np.ndarray
) -> None:
    """Write the levels of one `kind` of `runs`. `degree` is room for each lane's partners with a long run."""
    for length in range(len(RUN_STEPS)):
        pairs = 0
        for at in range(0, partners * lanes, LANES):
            pairs += bit_count(reaches(runs, at, RUN_STEPS[length]))
        levels[kind * len(RUN_STEPS) + length] = _LEVELS[pairs * _MOST_PAIRS // (partners * lanes)]
    for length in range(len(TRIO_STEPS)):
        least, trios = np.uint8(TRIO_STEPS[length]), 0
        for lane in range(lanes):
            degree[lane] = 0
        for partner in range(partners):
            here = runs[partner * lanes :]
            for lane in range(lanes):
                degree[lane] += np.uint8(here[lane] >= least)
        for lane in range(lanes):
            trios += integer(np.uint8(degree[lane] * np.uint8(degree[lane] - np.uint8(1))))
        possible = lanes * max(partners * (partners - 1), 1)
        levels[PAIR_CHANNELS + kind * len(TRIO_STEPS) + length] = _LEVELS[trios * _MOST_PAIRS // possible]


@kernel
def _centred(ending: np.ndarray) -> np.ndarray:
    centred = np.empty_like(ending)
    for step in range(len(ending)):
        for channel in range(len(_LENGTHS)):
            length = _LENGTHS[channel]
            centred[step, channel] = ending[
                min(max(step + length // 2, length - 1), len(ending) - 1), channel
            ]
    return centred


def sharing_among(haplotypes: np.ndarray) -> np.ndarray:
    """`shared_runs` of a (snps, haplotypes) matrix of zeros and ones, taken as phased diploids."""
    samples = min(haplotypes.shape[1] // 2, SUBSAMPLE_SAMPLES)
    packed = np.packbits(haplotypes[:, : 2 * samples], axis=0, bitorder="little")
    alleles = np.full((len(packed), 3, SUBSAMPLE_SAMPLES), 255, np.uint8)
    alleles[:, FIRST, :samples], alleles[:, SECOND, :samples] = packed[:, ::2], packed[:, 1::2]
    return shared_runs([alleles], Subsample(max(samples, 1), 2, True))
