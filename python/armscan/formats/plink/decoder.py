"""The kernel that joins lines of a .bim or .pvar file with the genotypes that pgenlib has read."""

from typing import NamedTuple

import numpy as np

from armscan.core.intervals import MAX_POSITION
from armscan.core.kernels import bare_kernel, inlined_kernel, integer
from armscan.formats import record as room
from armscan.formats.numbers import real_number, whole_number
from armscan.formats.plink.tables import ALT, CHROM, FILTER, ID, INFO, POS, REF
from armscan.formats.record import DS, GT, MAX_ALLELES, NO_VALUES, FixedFields, Output, Record
from armscan.formats.rows import add_record
from armscan.formats.text import NEWLINE, skip_blanks, skip_word
from armscan.formats.vcf.fields import find_alleles, passes, read_info
from armscan.store.calls import MISSING, call_of
from armscan.store.phase import order_of

# What pgenlib gives for a missing call.
ABSENT_CALL = -9
_FAULT = 1


class Genotypes(NamedTuple):
    """Some variants' genotypes in one of three forms. The arrays of the other two have no rows."""

    counts: np.ndarray  # (variants, samples) int8: ALT copies
    alleles: np.ndarray  # (variants, 2 * samples) int32, which come with
    phased: np.ndarray  # (variants, samples) uint8
    dosages: np.ndarray  # (variants, samples) float32


@bare_kernel
def add_variants(
    text: np.ndarray,
    count: int,
    columns: np.ndarray,
    width: int,
    order: np.ndarray,
    genotypes: Genotypes,
    record: Record,
    output: Output,
) -> int:
    """`order` gives each chosen sample's column in `genotypes`.

    Returns a positive number at a faulty line.
    """
    # The alleles' places are kept at the start of `letters`, so its end has room for those of the columns.
    at, words, in_order = 0, record.letters[len(record.letters) - min(width, MAX_ALLELES // 2) :], True
    for sample in range(len(order)):
        in_order &= order[sample] == sample
    for variant in range(count):
        for column in range(len(words)):
            words[column, 0] = skip_blanks(text, at)
            at = words[column, 1] = skip_word(text, words[column, 0])
        at = skip_blanks(text, at)
        if text[at] != NEWLINE or words[-1, 0] == words[-1, 1]:
            return _FAULT
        at += 1
        position, end = whole_number(text, words[columns[POS], 0])
        if end != words[columns[POS], 1]:
            # R writes 1e+05, and PLINK marks a variant to leave out with a negative position.
            number, end = real_number(text, words[columns[POS], 0])
            position = integer(max(number, 0)) if number <= MAX_POSITION and number % 1 == 0 else -1
        if position < 0 or end != words[columns[POS], 1]:
            return _FAULT
        ref, alt, name = words[columns[REF]], words[columns[ALT]], words[columns[ID]]
        alleles = find_alleles(text, ref[0], ref[1], alt[0], alt[1], record.letters[: MAX_ALLELES // 2])
        passed = columns[FILTER] < 0 or passes(text, words[columns[FILTER], 0], words[columns[FILTER], 1])
        info = words[max(columns[INFO], 0)]
        ancestral, ancestral_stop, _, _ = read_info(text, info[0], info[1] if columns[INFO] >= 0 else info[0])
        if not _read_calls(genotypes, variant, order, in_order, alleles, record):
            return _FAULT
        room.continue_contig(text, words[columns[CHROM], 0], words[columns[CHROM], 1], output)
        keys, values = (1 << DS, DS) if len(genotypes.dosages) else (1 << GT, NO_VALUES)
        marker = room.marker_of(text, name[0], name[1])
        fixed = FixedFields(position, marker, alleles, passed, keys, ancestral, ancestral_stop, -1, -1)
        outcome = add_record(text, fixed, values, record, output)
        if outcome != room.DONE:
            return outcome
    return room.DONE


@inlined_kernel
def _read_calls(
    genotypes: Genotypes, variant: int, order: np.ndarray, in_order: bool, alleles: int, record: Record
) -> bool:
    codes = record.codes
    if len(genotypes.counts):
        counts = genotypes.counts[variant]
        for sample in range(len(order) if in_order else 0):
            codes[sample] = MISSING if counts[sample] < 0 else call_of(counts[sample], 2)
        for sample in range(0 if in_order else len(order)):
            copies = counts[np.uint64(order[sample])]
            codes[sample] = MISSING if copies < 0 else call_of(copies, 2)
        return alleles == 2
    record.wanted[4] = 1
    for sample in range(len(order)):
        if len(genotypes.dosages):
            dosage = genotypes.dosages[variant, order[sample]]
            codes[sample] = call_of(0, 2)
            record.values[0, sample] = dosage if dosage >= 0 else np.nan
            continue
        first, second = (
            genotypes.alleles[variant, 2 * order[sample]],
            genotypes.alleles[variant, 2 * order[sample] + 1],
        )
        if max(first, second) >= alleles:
            return False
        codes[sample] = MISSING if first < 0 else call_of((first > 0) + (second > 0), 2)
        record.copies[0, sample], record.copies[1, sample] = first, second
        record.order[sample] = order_of(genotypes.phased[variant, order[sample]] != 0, first, second)
    return True
