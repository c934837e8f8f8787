"""The calls that files of genotypes have at given SNPs, even where their samples do not vary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armscan.core.names import matching_contigs
from armscan.core.options import RunOptions
from armscan.core.progress import advance
from armscan.formats.blocks import Block
from armscan.formats.reader import GenotypeFile
from armscan.store.calls import alleles_called, alt_copies, call_of
from armscan.store.packing import code_buffer, unpack_rows

Site = tuple[str, int, str, str]


class _WithReferenceCalls(RunOptions):
    reads_reference_calls = True


@dataclass(frozen=True)
class TagCalls:
    calls: np.ndarray  # (sites, samples) hard calls, which count the given ALT
    only_variants: (
        bool  # the file has no record at which all its samples are REF, so it may have left those out
    )


def calls_at(file: GenotypeFile, sites: Sequence[Site], chosen: RunOptions) -> TagCalls:
    """A record whose REF and ALT are swapped counts. One with other alleles does not."""
    chroms, position, ref, alt = (np.array(column) for column in zip(*sites, strict=True))
    ref, alt = (letters.astype("S1").view(np.uint8) for letters in (ref, alt))
    calls, only_variants = np.zeros((len(sites), len(file.samples)), np.uint8), True
    by_chrom = {chrom: np.flatnonzero(chroms == chrom) for chrom in set(chroms.tolist())}
    by_chrom = {chrom: own[np.argsort(position[own])] for chrom, own in by_chrom.items()}
    options = _WithReferenceCalls(**vars(chosen))
    for block, reached in file.read(np.arange(len(file.samples)), range(file.size), options):
        only_variants &= not len(block.sample_blocks)
        matched = matching_contigs(block.contigs, by_chrom)
        for number, name in enumerate(block.contigs):
            if name in matched:
                own = by_chrom[matched[name]]
                found = calls[own]
                _add_reference_calls(block, number, position[own], ref[own], alt[own], found)
                _add_rows(block, number, position[own], ref[own], alt[own], found)
                calls[own] = found
        advance(f"Reading {file.path.name}", reached, file.size)
    return TagCalls(calls, only_variants)


def _overlaps(position: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a stretch and a sorted position inside it."""
    first, stop = np.searchsorted(position, start), np.searchsorted(position, end, "right")
    stretch = np.repeat(np.arange(len(first)), stop - first)
    return stretch, first[stretch] + np.arange(len(stretch)) - np.searchsorted(stretch, stretch)


def _add_reference_calls(
    block: Block, contig: int, position: np.ndarray, ref: np.ndarray, alt: np.ndarray, calls: np.ndarray
) -> None:
    blocks = block.sample_blocks[block.sample_blocks["contig"] == contig]
    which, site = _overlaps(position, blocks["start"], blocks["end"])
    blocks = blocks[which]
    # Only a block's first base is written. PLINK calls whichever allele its samples have the reference.
    base = np.where(blocks["start"] == position[site], blocks["base"], ref[site])
    fits = ((base == ref[site]) | (base == alt[site])) & (calls[site, blocks["sample"]] == 0)
    codes = call_of(blocks["ploidy"] * (base == alt[site]), blocks["ploidy"])
    calls[site[fits], blocks["sample"][fits]] = codes[fits]


def _add_rows(
    block: Block, contig: int, position: np.ndarray, ref: np.ndarray, alt: np.ndarray, calls: np.ndarray
) -> None:
    rows = block.rows[block.rows["contig"] == contig]
    which, site = _overlaps(position, rows["position"], rows["position"])
    rows, samples = rows[which], calls.shape[1]
    swapped = (rows["ref"] == alt[site]) & (rows["alt"] == ref[site])
    fits = swapped | ((rows["ref"] == ref[site]) & (rows["alt"] == alt[site]))
    codes = code_buffer(len(rows) * samples)
    unpack_rows(block.words, rows["offset"].copy(), rows["layout"].copy(), samples, codes)
    found = codes[: len(rows) * samples].reshape(len(rows), samples)
    found[swapped] = call_of(alleles_called(found) - alt_copies(found), alleles_called(found))[swapped]
    calls[site[fits]] = np.where(found, found, calls[site])[fits]
