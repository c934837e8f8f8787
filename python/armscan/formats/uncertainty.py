"""Kernels that decide how far a record's calls can be trusted, and turn its fields into likelihoods."""

import numpy as np

from armscan.core.kernels import bare_kernel, inlined_kernel, integer
from armscan.formats import alleles as kinds
from armscan.formats.record import (
    AD,
    DP,
    DS,
    GL,
    GP,
    GQ,
    GT,
    LEN,
    NO_VALUES,
    PL,
    PS,
    UNSCALED,
    FixedFields,
    Record,
    has,
)
from armscan.store.calls import MISSING, alleles_called, alt_copies, call_of, is_called
from armscan.store.likelihoods import estimate_frequency
from armscan.store.packing import LIKELIHOODS, POSTERIOR
from armscan.store.phase import UNPHASED

# With this many reads or fewer, at least one heterozygote in eight looks homozygous.
_FEW_READS, _DOUBTFUL_LIKELIHOOD = 4, np.float32(0.05)
# A record keeps its likelihoods if this share of its calls are so doubtful, as at a mean depth below 7.
_DOUBTFUL_SHARE = 0.2
# It keeps imputed dosages if this share of its calls give a second genotype a quarter of the best one's
# chance.
_DOUBTFUL_IMPUTED_SHARE, _DOUBTFUL_PROBABILITY = 0.05, np.float32(0.25)
# The chance that a read shows the other allele, where only the numbers of reads are given.
_READ_ERROR = 0.01
_PHRED_OF_RIGHT, _PHRED_OF_WRONG, _PHRED_OF_HALF = -10 * np.log10([1 - _READ_ERROR, _READ_ERROR, 0.5])
_PHRED_STEPS = 10
_FROM_PHRED = (10 ** (-np.arange(60 * _PHRED_STEPS + 1) / (10 * _PHRED_STEPS))).astype(np.float32)
# Dosages are written with a few decimals, and may be rounded past their limits.
_DOSAGE_SLACK = 0.01
NOT_A_DOSAGE = -1


@inlined_kernel
def depth_key(keys: int) -> int:
    """The field that counts a call's reads, or -1."""
    return DP if has(keys, integer(DP)) else AD if has(keys, integer(AD)) else -1


@inlined_kernel
def wants_total(keys: int, key: int, record: Record) -> bool:
    """Whether a decoder must fill `Record.totals[key]`."""
    wanted = (
        (key == depth_key(keys)) | (key == LEN) | (key == PS) | ((key == GQ) & (record.filters.min_gq > 0))
    )
    return wanted and has(keys, key)


@bare_kernel
def filter_calls(text: np.ndarray, fixed: FixedFields, record: Record) -> int:
    """Make the calls that fail a filter missing, and return the field whose values are needed, or NO_VALUES.

    The decoder must then read those that `record.wanted` names into `record.values`.
    """
    keys, codes, samples = fixed.keys, record.codes, record.copies.shape[1]
    has_calls, imputed = has(keys, integer(GT)), has(keys, integer(DS)) or has(keys, integer(GP))
    for sample in range(0 if has_calls else samples):
        codes[sample], record.order[sample] = call_of(0, 2), UNPHASED
    # GATK and GLnexus write 0/0 for a sample that has no read. An imputed call does not rest on its own
    # reads.
    least, is_deep = max(record.filters.min_depth, 0 if imputed else 1), False
    if depth_key(keys) >= 0:
        depths, covered, shallow = record.totals[depth_key(keys)], 0, 0
        for sample in range(samples):
            codes[sample] = MISSING if 0 <= depths[sample] < least else codes[sample]
            covered += depths[sample] >= least
            shallow += least <= depths[sample] <= _FEW_READS
        is_deep = shallow < _DOUBTFUL_SHARE * covered
    for sample in range(samples if wants_total(keys, integer(GQ), record) else 0):
        codes[sample] = MISSING if 0 <= record.totals[GQ, sample] < record.filters.min_gq else codes[sample]

    key = NO_VALUES
    # Read counts that are deep and uncalled may come from pools of individuals, which have no genotype.
    for choice in (AD, GL, PL, GP, DS):
        key = choice if has(keys, choice) and not (choice == AD and is_deep) else key
    if key == NO_VALUES or (has_calls and is_deep):
        return NO_VALUES
    for sample in range(samples):
        if is_called(codes[sample]) and alleles_called(codes[sample]) != 2:
            return NO_VALUES
    allele, others = 0, 0
    for number in range(fixed.alleles - 1, 0, -1):
        if kinds.compare_with_ref(text, record.letters, number)[0] != kinds.ABSENT:
            allele, others = number, others + (allele > 0)
    wanted, mixed, alleles = record.wanted, allele * (allele + 1) // 2, fixed.alleles
    if key == DS:
        wanted[0], wanted[1], wanted[2], wanted[3] = allele - 1, allele - 1, allele - 1, alleles - 1
    elif key == AD:
        wanted[0], wanted[1], wanted[2], wanted[3] = 0, allele, allele, alleles
    else:
        wanted[0], wanted[1], wanted[2], wanted[3] = 0, mixed, mixed + allele, alleles * (alleles + 1) // 2
    wanted[4] = allele
    return key if allele and (has_calls or not others) else NO_VALUES


@inlined_kernel
def _from_phred(none: float, one: float, two: float) -> tuple[np.float32, np.float32, np.float32]:
    best, most = min(none, one, two), len(_FROM_PHRED) - 1
    return (
        _FROM_PHRED[np.uint64(min((none - best) * _PHRED_STEPS + 0.5, most))],
        _FROM_PHRED[np.uint64(min((one - best) * _PHRED_STEPS + 0.5, most))],
        _FROM_PHRED[np.uint64(min((two - best) * _PHRED_STEPS + 0.5, most))],
    )


@inlined_kernel
def _likelihoods(
    key: int, first: float, second: float, third: float
) -> tuple[np.float32, np.float32, np.float32]:
    """The chances of 0, 1 and 2 ALT copies, up to a factor, from three values of the field `key`."""
    if key == DS:
        return (
            np.float32(max(1 - first, 0)),
            np.float32(max(1 - abs(first - 1), 0)),
            np.float32(max(first - 1, 0)),
        )
    # Before VCF 4.3, GP was phred-scaled.
    if key == UNSCALED or (key == GP and first + second + third < 1.5):
        return np.float32(max(first, 0)), np.float32(max(second, 0)), np.float32(max(third, 0))
    if key == AD:
        right, wrong = _PHRED_OF_RIGHT, _PHRED_OF_WRONG
        return _from_phred(
            first * right + second * wrong, (first + second) * _PHRED_OF_HALF, first * wrong + second * right
        )
    scale = -10.0 if key == GL else 1.0
    return _from_phred(scale * first, scale * second, scale * third)


@bare_kernel
def weigh_values(key: int, has_calls: bool, record: Record) -> tuple[int, float]:
    """Turn `record.values` into likelihoods, and make hard calls of them if the record has none.

    Returns the flags of a row that should keep them (0 if they add little, or NOT_A_DOSAGE), and the
    frequency.
    """
    values, codes, imputed = record.values, record.codes, key in (DS, GP)
    limit, one = _DOUBTFUL_PROBABILITY if imputed else _DOUBTFUL_LIKELIHOOD, np.float32(1)
    called, doubtful = 0, 0
    for sample in range(values.shape[1]):
        first, second, third = values[0, sample], values[1, sample], values[2, sample]
        if key == DS and not has_calls and abs(first - 1) > 1 + _DOSAGE_SLACK:
            return NOT_A_DOSAGE, 0.0
        none = mixed = both = one
        if is_called(codes[sample]) and np.isfinite(first + second + third):
            none, mixed, both = _likelihoods(key, first, second, third)
        elif is_called(codes[sample]) and has_calls:
            copies = alt_copies(codes[sample])
            none, mixed, both = np.float32(copies == 0), np.float32(copies == 1), np.float32(copies == 2)
        best, worst = max(none, mixed, both), min(none, mixed, both)
        # Rounding leaves 0.333333 and 0.333334 for a sample without reads.
        if worst >= np.float32(0.99) * best:
            none = mixed = both = best = one
            codes[sample] = MISSING
        else:
            called += 1
            doubtful += 1 if none + mixed + both - best - worst > limit * best else 0
        values[0, sample], values[1, sample], values[2, sample] = none / best, mixed / best, both / best
    keeps = doubtful > 0 and doubtful >= (_DOUBTFUL_IMPUTED_SHARE if imputed else _DOUBTFUL_SHARE) * called
    frequency = estimate_frequency(values) if keeps and not imputed else 0.0
    if not has_calls:
        _call_likeliest(record, frequency if keeps and not imputed else -1.0)
    return (LIKELIHOODS | POSTERIOR * imputed) * keeps, frequency


@bare_kernel
def _call_likeliest(record: Record, frequency: float) -> None:
    """Call each sample's likeliest genotype, given the `frequency` unless that is negative."""
    values, codes, allele = record.values, record.codes, record.wanted[4]
    p = np.float32(frequency)
    q, one = np.float32(1 - frequency), np.float32(1)
    priors = (one, one, one) if frequency < 0 else (q * q, np.float32(2) * p * q, p * p)
    for sample in range(values.shape[1]):
        none, mixed, both = (
            values[0, sample] * priors[0],
            values[1, sample] * priors[1],
            values[2, sample] * priors[2],
        )
        copies = 2 if both > max(none, mixed) else integer(mixed > none)
        codes[sample] = call_of(copies, 2) if is_called(codes[sample]) else MISSING
        record.copies[0, sample], record.copies[1, sample] = allele * (copies > 0), allele * (copies > 1)
