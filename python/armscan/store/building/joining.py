"""From rows to SNPs: the rows of one position are one site, however they were split between records."""

import numpy as np

from armscan.core.kernels import bare_kernel, integer
from armscan.formats import records
from armscan.formats.records import NO_BASE
from armscan.store.calls import MAX_PLOIDY, alleles_called, alt_copies, call_of
from armscan.store.packing import pack_row, same_calls, unpack_row

_KEPT = -1


@bare_kernel
def _join(
    rows: np.ndarray,
    first: int,
    stop: int,
    offsets: np.ndarray,
    words: np.ndarray,
    codes: np.ndarray,
    copies: np.ndarray,
) -> tuple[int, int, int]:
    """Put one site's calls in `codes`. Returns _KEPT or a reason, and the site's two bases.

    `rows[first:stop]` are sorted by ALT, so NO_BASE leads. `copies` is scratch space, (4, samples).
    """
    samples = copies.shape[1]
    for sample in range(samples):
        copies[0, sample] = copies[1, sample] = copies[2, sample] = 0
    called, non_ref, unknown, of_last_base = copies[0], copies[1], copies[2], copies[3]
    bases, other_base, ploidy, same_base = 0, 0, 2, first
    for index in range(first, stop):
        row, before = rows[index], rows[max(first, index - 1)]
        if row.alt != NO_BASE and before.alt != NO_BASE and row.ref != before.ref:
            return records.CONFLICTING, 0, 0
        same_base = same_base if row.alt == before.alt else index
        # Two alleles of a multi-base record may put the same base here, and then their carriers add up.
        repeated = False
        for earlier in range(same_base, index):
            if same_calls(words, offsets[earlier], rows[earlier].layout, offsets[index], row.layout, samples):
                repeated = True
            elif not (row.multi_base or rows[earlier].multi_base):
                return records.CONFLICTING, 0, 0
        if repeated:
            continue
        unpack_row(words, offsets[index], integer(row.layout), samples, codes, integer(0))
        for sample in range(samples):
            carried = alt_copies(codes[sample])
            called[sample] = max(called[sample], alleles_called(codes[sample]))
            non_ref[sample] = min(non_ref[sample] + carried, MAX_PLOIDY + 1)
            unknown[sample] += carried if row.alt == NO_BASE else 0
            of_last_base[sample] = carried + (of_last_base[sample] if index > same_base else 0)
            ploidy = max(ploidy, called[sample])
        if row.alt != NO_BASE and index == same_base:
            bases += 1
            other_base = other_base or integer(row.alt)
    has_ref = False
    for sample in range(samples):
        if non_ref[sample] > min(ploidy, MAX_PLOIDY):
            return records.CONFLICTING, 0, 0
        has_ref |= called[sample] > non_ref[sample]
        # Splitting 1/2 may write the other allele as missing in both records.
        alleles = max(called[sample], non_ref[sample]) - unknown[sample]
        codes[sample] = call_of(of_last_base[sample], alleles)
    if bases + has_ref != 2:
        reason = records.INVARIANT if bases else records.NOT_SNP
        return records.MULTIALLELIC if bases > 1 else reason, 0, 0
    return _KEPT, integer(rows[stop - 1].ref) if has_ref else other_base, integer(rows[stop - 1].alt)


@bare_kernel
def join_sites(
    rows: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    excluded: np.ndarray,
    codes: np.ndarray,
    copies: np.ndarray,
    sites: np.ndarray,
    site_rows: np.ndarray,
    at: int,
    skipped: np.ndarray,
) -> tuple[int, int]:
    """Write the biallelic SNPs among sorted `rows` to `sites`, and count the other records in `skipped`.

    `excluded` gives each row's reason for being left out, or 0. `site_rows` receives each SNP's first row.
    Calls that had to be joined go to `words[at:]`. Returns the number of sites, and where those words end.
    """
    samples = copies.shape[1]
    count, stop = 0, 0
    while stop < len(rows):
        first, row = stop, rows[stop]
        record_count, ancestral, agreed = 0, 0, True
        while stop < len(rows) and rows[stop].position == row.position and rows[stop].contig == row.contig:
            record_count += rows[stop].opens_record
            if rows[stop].ancestral:
                agreed &= ancestral == 0 or ancestral == rows[stop].ancestral
                ancestral = integer(rows[stop].ancestral)
            stop += 1
        alone = stop == first + 1 and row.alt != NO_BASE
        if alone:
            fate, ref, alt = _KEPT if row.has_ref else records.INVARIANT, integer(row.ref), integer(row.alt)
        else:
            fate, ref, alt = _join(rows, first, stop, offsets, words, codes, copies)
        if fate != _KEPT or excluded[first]:
            skipped[excluded[first] if fate == _KEPT else fate] += record_count
            continue
        skipped[records.JOINED] += max(record_count - 1, 0)
        site = sites[count]
        site.position, site.offset, site.ref, site.alt = row.position, at, ref, alt
        site.ancestral = -1 if not agreed else 0 if ancestral == ref else 1 if ancestral == alt else -1
        if alone:
            site.layout, site.offset = row.layout, offsets[first]
        else:
            site.layout, at, _, _ = pack_row(codes, samples, words, at)
        site_rows[count] = first
        count += 1
    return count, at
