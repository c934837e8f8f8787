"""From rows to SNPs: the rows of one position are one site, however they were split between records."""

import numpy as np

from armscan.core.kernels import bare_kernel, integer
from armscan.formats import blocks
from armscan.formats.blocks import NO_BASE
from armscan.store.calls import MAX_PLOIDY, alleles_called, alt_copies, call_of
from armscan.store.packing import missing_calls, pack_row, same_calls, unpack_row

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
            return blocks.CONFLICTING, 0, 0
        same_base = same_base if row.alt == before.alt else index
        # Two alleles of a multi-base record may put the same base here, and then their carriers add up.
        repeated = False
        for earlier in range(same_base, index):
            if same_calls(words, offsets[earlier], rows[earlier].layout, offsets[index], row.layout, samples):
                repeated = True
            elif not (row.multi_base or rows[earlier].multi_base):
                return blocks.CONFLICTING, 0, 0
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
            return blocks.CONFLICTING, 0, 0
        has_ref |= called[sample] > non_ref[sample]
        # Splitting 1/2 may write the other allele as missing in both records.
        alleles = max(called[sample], non_ref[sample]) - unknown[sample]
        codes[sample] = call_of(of_last_base[sample], alleles)
    if bases + has_ref != 2:
        reason = blocks.INVARIANT if bases else blocks.NOT_SNP
        return blocks.MULTIALLELIC if bases > 1 else reason, 0, 0
    return _KEPT, integer(rows[stop - 1].ref) if has_ref else other_base, integer(rows[stop - 1].alt)


@bare_kernel
def join_sites(
    rows: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    excluded: np.ndarray,
    most_missing: int,
    codes: np.ndarray,
    copies: np.ndarray,
    sites: np.ndarray,
    site_rows: np.ndarray,
    at: int,
    skipped: np.ndarray,
) -> tuple[int, int]:
    """Write the biallelic SNPs among sorted `rows` to `sites`, and count the other records in `skipped`.

    `excluded` gives each row's reason for being left out, or 0. `site_rows` receives each SNP's first row.
    A SNP is also left out if it lacks more than `most_missing` calls.
    Calls that had to be joined go to `words[at:]`. Returns the number of sites, and where those words end.
    """
    samples = copies.shape[1]
    count, first, markers_stop = 0, 0, 0
    while first < len(rows):
        row, stop = rows[first], first + 1
        while (
            first >= markers_stop
            and stop < len(rows)
            and rows[stop].position == row.position
            and rows[stop].contig == row.contig
        ):
            stop += 1
        copied, record_count, ancestral, agreed = row.alt != NO_BASE, 0, 0, True
        for index in range(first, stop):
            other = rows[index]
            record_count += other.opens_record
            if other.ancestral:
                agreed &= ancestral == 0 or ancestral == other.ancestral
                ancestral = integer(other.ancestral)
            if index > first:
                copied &= other.ref == row.ref and other.alt == row.alt
                copied = copied and same_calls(
                    words, offsets[first], row.layout, offsets[index], other.layout, samples
                )
        # A row that stands alone, or only with copies of itself, keeps its place and so its phase and
        # likelihoods.
        fate, ref, alt = _KEPT if row.has_ref else blocks.INVARIANT, integer(row.ref), integer(row.alt)
        layout, offset, end = integer(row.layout), offsets[first], at
        if not copied:
            fate, ref, alt = _join(rows, first, stop, offsets, words, codes, copies)
        if (
            stop > first + 1
            and (copied or fate == blocks.CONFLICTING)
            and _are_distinct_markers(rows, first, stop)
        ):
            markers_stop = stop
            continue
        if fate == _KEPT and not copied:
            offset = at
            layout, end, _, _ = pack_row(codes, samples, words, at)
        if fate == _KEPT and excluded[first]:
            fate = excluded[first]
        if (
            fate == _KEPT
            and most_missing < samples
            and missing_calls(words, offset, layout, samples) > most_missing
        ):
            fate = blocks.TOO_MISSING
        if fate == _KEPT:
            skipped[blocks.JOINED] += max(record_count - 1, 0)
            site, site_rows[count] = sites[count], first
            site.position, site.offset, site.layout, site.ref, site.alt = (
                row.position,
                offset,
                layout,
                ref,
                alt,
            )
            site.ancestral = -1 if not agreed else 0 if ancestral == ref else 1 if ancestral == alt else -1
            count, at = count + 1, end
        else:
            skipped[fate] += record_count
        first = stop
    return count, at


@bare_kernel
def _are_distinct_markers(rows: np.ndarray, first: int, stop: int) -> bool:
    """Whether each row at one position has an ID of its own, as the markers of a linkage map do.

    The rows are sorted by ALT and then by ID, so a repeated record follows its twin.
    """
    distinct = rows[first].marker != 0
    for index in range(first + 1, stop):
        distinct &= rows[index].marker != 0 and rows[index].marker != rows[index - 1].marker
    return distinct
