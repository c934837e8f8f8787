"""Genotype likelihoods in the store, and the frequencies and expected calls that follow from them.

`values` is always float32 (3, samples): the likelihoods of 0, 1 and 2 ALT copies, scaled so that the largest
is 1. In a row flagged POSTERIOR they are imputed probabilities, which need no prior. On disk, a word with the
SNP's frequency is followed by one byte for each value: the top bits of its float32, in 16 steps to a factor
of two.
"""

import numpy as np

from armscan.core.kernels import bare_kernel, integer, summing_kernel
from armscan.store.calls import MISSING, call_of, expected_call
from armscan.store.packing import LIKELIHOODS, POSTERIOR, call_words, likelihood_words

_ONE_BITS, _STEP_BITS, _SMALLEST = 0x3F800000, 19, 255
_VALUES = (_ONE_BITS - (np.arange(256, dtype=np.int32) << _STEP_BITS)).view(np.float32)
_FREQUENCY_STEPS = 1 << 30
# Newton's method usually needs five steps to come this close.
_TOLERANCE, _MOST_STEPS = 1e-6, 50
_ZERO, _HALF, _ONE, _TWO, _TINY = map(np.float32, (0, 0.5, 1, 2, 1e-12))


@summing_kernel
def estimate_frequency(values: np.ndarray) -> float:
    """The ALT frequency of highest likelihood under Hardy-Weinberg proportions, as EM would find it."""
    none, one, two = values[0], values[1], values[2]
    low, high, frequency = 0.0, 1.0, 0.25
    for _ in range(_MOST_STEPS):
        p, q = np.float32(frequency), np.float32(1 - frequency)
        slope = bend = _ZERO
        for sample in range(len(none)):
            inverse = _ONE / (none[sample] * q * q + _TWO * one[sample] * p * q + two[sample] * p * p + _TINY)
            rise = _TWO * ((one[sample] - none[sample]) * q + (two[sample] - one[sample]) * p) * inverse
            slope += rise
            bend += rise * rise - _TWO * (none[sample] - _TWO * one[sample] + two[sample]) * inverse
        low, high = (frequency, high) if slope > 0 else (low, frequency)
        step = slope / bend if bend > 0 else np.sign(slope)
        # A step that would leave what is known to hold the maximum goes most of the way to that limit.
        if not low < frequency + step < high:
            step = 0.8 * ((high if slope > 0 else low) - frequency) * (slope != 0)
        frequency += float(step)
        if abs(step) < _TOLERANCE:
            break
    return frequency


@bare_kernel
def pack_likelihoods(values: np.ndarray, frequency: float, words: np.ndarray, at: int) -> int:
    """Write a row's likelihoods at `words[at]`, and return where they end."""
    samples = values.shape[1]
    end = at + likelihood_words(samples)
    words[at], words[end - 1] = integer(frequency * _FREQUENCY_STEPS), 0
    steps, bits = words[at + 1 : end].view(np.uint8), values.reshape(values.size).view(np.int32)
    for value in range(len(bits)):
        steps[value] = min((_ONE_BITS + (1 << _STEP_BITS - 1) - bits[value]) >> _STEP_BITS, _SMALLEST)
    return end


@bare_kernel
def call_by_reads(words: np.ndarray, at: int, samples: int, chosen: np.ndarray, codes: np.ndarray) -> None:
    """Set the `chosen` samples' `codes` to the genotypes that their likelihoods at `words[at]` favour.

    Callers differ in the prior that they add, and this has none.
    """
    steps = words[at + 1 : at + likelihood_words(samples)].view(np.uint8)
    for sample in chosen:
        none, one, two = steps[sample], steps[samples + sample], steps[2 * samples + sample]
        alt = 1 if one <= min(none, two) else 0 if none < two else 2
        codes[sample] = MISSING if none == one == two else call_of(alt, 2)


@bare_kernel
def _unpack(words: np.ndarray, at: int, samples: int, chosen: np.ndarray, values: np.ndarray) -> float:
    """Put the `chosen` samples' likelihoods at `words[at]` in `values`, and return the frequency."""
    steps = words[at + 1 : at + likelihood_words(samples)].view(np.uint8)
    for genotype in range(3):
        own, out = steps[genotype * samples :], values[genotype]
        for sample in range(len(chosen)):
            out[sample] = _VALUES[own[np.uint64(chosen[sample])]]
    return words[at] / _FREQUENCY_STEPS


@summing_kernel
def _expect(values: np.ndarray, frequency: float, posterior: bool, parts: np.ndarray) -> None:
    """Fill `parts` (4, samples) with the last four arguments of `expected_call`, or zeros without reads.

    A heterozygote shows only one of its alleles in n reads with the chance 2 / 2^n. For a call that looks
    homozygous, 1 / 2^n is the likelihood of the heterozygote. For the others it is the mean over such calls.
    """
    none, one, two = values[0], values[1], values[2]
    weight, share, mixed, mixed_weight = parts[0], parts[1], parts[2], parts[3]
    p, q = np.float32(frequency), np.float32(1 - frequency)
    priors = (_ONE, _ONE, _ONE) if posterior else (q * q, _TWO * p * q, p * p)
    total = count = _ZERO
    for sample in range(len(none)):
        revealing = max(_ONE - _TWO * one[sample], _ZERO)
        total, count = total + revealing * one[sample], count + revealing
    usual = total / count if count > _HALF else np.float32(0.25)
    for sample in range(len(none)):
        read = np.float32(min(none[sample], one[sample], two[sample]) < _ONE)
        looks_mixed = max(none[sample], two[sample]) < _ONE
        hidden = usual if looks_mixed else min(one[sample], _HALF)
        hidden = _ZERO if posterior else hidden
        as_none, as_one, as_two = none[sample] * priors[0], one[sample] * priors[1], two[sample] * priors[2]
        inverse = read / (as_none + as_one + as_two + _TINY)
        lost = hidden * (q / (q + _TWO * p * hidden + _TINY) + p / (p + _TWO * q * hidden + _TINY))
        weight[sample] = read * (_ONE - lost)
        share[sample] = (_HALF * as_one + as_two) * inverse - read * p * lost
        mixed[sample] = as_one * inverse if posterior else np.float32(looks_mixed)
        mixed_weight[sample] = read * (_ONE - _TWO * hidden)


@bare_kernel
def expect_rows(
    words: np.ndarray,
    offsets: np.ndarray,
    layouts: np.ndarray,
    everyone: np.ndarray,
    room: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Overwrite those rows of `expected` (rows, samples) that have likelihoods.

    `room` is float32 (7, samples).
    """
    samples, values, parts = len(everyone), room[:3], room[3:]
    for row in range(len(offsets)):
        if layouts[row] & LIKELIHOODS:
            frequency = _unpack(
                words, offsets[row] + call_words(layouts[row], samples), samples, everyone, values
            )
            _expect(values, frequency, layouts[row] & POSTERIOR != 0, parts)
            out, weight, share, mixed, mixed_weight = expected[row], parts[0], parts[1], parts[2], parts[3]
            for k in range(samples):
                call = expected_call(2, weight[k], share[k], mixed[k], mixed_weight[k])
                out[k] = call if weight[k] > 0 else MISSING


@summing_kernel
def count_expected(
    words: np.ndarray,
    offsets: np.ndarray,
    layouts: np.ndarray,
    samples: int,
    chosen: np.ndarray,
    room: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Overwrite `counts` (3, rows) where a row has likelihoods, with the frequency among `chosen` samples
    alone.
    """
    values, parts = room[:3], room[3:]
    for row in range(len(offsets)):
        if layouts[row] & LIKELIHOODS:
            _unpack(words, offsets[row] + call_words(layouts[row], samples), samples, chosen, values)
            posterior = layouts[row] & POSTERIOR != 0
            frequency = 0.0 if posterior else estimate_frequency(values)
            _expect(values, frequency, posterior, parts)
            weight = share = mixed = mixed_weight = _ZERO
            for k in range(len(chosen)):
                weight, share = weight + parts[0, k], share + parts[1, k]
                mixed, mixed_weight = mixed + parts[2, k], mixed_weight + parts[3, k]
            counts[0, row], counts[1, row] = 2 * (share if posterior else frequency * weight), 2 * weight
            heterozygosity = mixed / mixed_weight if mixed_weight > _HALF else 2 * frequency * (1 - frequency)
            counts[2, row] = weight * heterozygosity
