"""The codes of calls, and the functions that take them apart. Those take numbers or arrays, in kernels too.

A hard call is a uint8: the low four bits count ALT copies, and the high four the alleles called.

An expected call is a uint32, for data in which the reads leave genotypes uncertain. It has a weight, the
share of the genotype's variance that the reads reveal: a half for one read of a diploid, and 1 for many. Its
ALT copies and alleles called are fractions, such that the first, less the SNP's frequency times the second,
is how far the expected dosage lies from its mean. So sums over expected calls estimate what sums over hard
calls would.

Either kind is 0 where it is missing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

MAX_PLOIDY = 15
MISSING = 0
# Hard calls run from 0 up to this.
CODES = 256
# From its low bits up, an expected call holds the ploidy (4 bits), the weight (7), the heterozygosity and its
# weight (6 each), and the weighted share of ALT (9, with a sign). These are the steps that make up 1.
_WEIGHT_STEPS, _HETEROZYGOSITY_STEPS, _SHARE_STEPS = 120, 63, 120
_WEIGHT_STEP, _SHARE_STEP = np.float32(1 / _WEIGHT_STEPS), np.float32(1 / _SHARE_STEPS)


def _for_either_kind(hard: Callable[[Any], Any], expected: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def function(call: Any) -> Any:
        return expected(call) if np.asarray(call).dtype == np.uint32 else hard(call)

    def in_kernels(call):  # type: ignore[no-untyped-def]
        return expected if call == types.uint32 else hard

    overload(function)(in_kernels)
    return function


alt_copies = _for_either_kind(
    lambda call: call & 15,
    lambda call: np.float32((np.int32(call) >> 23) * np.int32(call & 15)) * _SHARE_STEP,
)
alleles_called = _for_either_kind(
    lambda call: call >> 4,
    lambda call: np.float32(np.int32(call >> 4 & 127) * np.int32(call & 15)) * _WEIGHT_STEP,
)
ploidy_of = _for_either_kind(lambda call: call >> 4, lambda call: call & 15)
weight_of = _for_either_kind(
    lambda call: np.float32(call > 15), lambda call: np.float32(np.int32(call >> 4 & 127)) * _WEIGHT_STEP
)


@register_jitable
def is_called(call: Any) -> Any:
    return call != MISSING


@register_jitable
def call_of(alt: Any, called: Any) -> Any:
    return called * 16 + alt


@register_jitable
def expected_call(ploidy: Any, weight: Any, share: Any, heterozygous: Any, heterozygous_weight: Any) -> Any:
    """`share` is of ALT. It and `heterozygous` are already multiplied by their weights."""
    half = np.float32(0.5)
    steps = np.int32(weight * np.float32(_WEIGHT_STEPS) + half) << 4
    steps |= np.int32(heterozygous * np.float32(_HETEROZYGOSITY_STEPS) + half) << 11
    steps |= np.int32(heterozygous_weight * np.float32(_HETEROZYGOSITY_STEPS) + half) << 17
    return np.uint32(steps | np.int32(np.floor(share * np.float32(_SHARE_STEPS) + half)) << 23 | ploidy)


def heterozygosity(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chance that two of a call's alleles differ, times a weight, and that weight. Both are float32.

    The ratio of their sums estimates heterozygosity. The weight is the chance that the call would show a
    heterozygote as one, and so 0 for a missing call, a haploid one or a single read.
    """
    if calls.dtype == np.uint32:
        seen, weight = (np.float32(calls >> shift & 63) / _HETEROZYGOSITY_STEPS for shift in (11, 17))
        return np.asarray(seen), np.asarray(weight)
    return _DIFFER.take(calls), (ploidy_of(calls) > 1).astype(np.float32)


def as_expected(calls: np.ndarray, one_read: np.ndarray) -> np.ndarray:
    """Hard (snps, samples) `calls` as expected ones.

    Those of the samples `one_read` are one read of a diploid.
    """
    expected = _CERTAIN.take(calls)
    expected[:, one_read] = _ONE_READ.take(calls[:, one_read])
    return expected


def as_haploid(calls: np.ndarray) -> np.ndarray:
    """Hard `calls` in which each homozygous diploid is one allele."""
    return _HAPLOID.take(calls)


_ALT, _CALLED = alt_copies(np.arange(CODES)), alleles_called(np.arange(CODES))
_SHARE, _KNOWN = np.minimum(_ALT / np.maximum(_CALLED, 1), 1), _CALLED > 0
_DIFFER = np.float32(2 * _SHARE * (1 - _SHARE) * _CALLED / np.maximum(_CALLED - 1, 1) * (_CALLED > 1))
_CERTAIN = expected_call(_CALLED, _KNOWN, _SHARE * _KNOWN, _DIFFER, _CALLED > 1)
_ONE_READ = expected_call(2 * _KNOWN, _KNOWN / 2, _SHARE * _KNOWN / 2, 0, 0)


_HAPLOID = np.arange(CODES, dtype=np.uint8)
_HAPLOID[[call_of(0, 2), call_of(2, 2)]] = call_of(0, 1), call_of(1, 1)
