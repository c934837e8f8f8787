"""A PLINK fileset as a format of genotypes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError, is_out_of_memory
from armscan.core.options import RunOptions
from armscan.core.parallel import ordered_map
from armscan.formats import reader
from armscan.formats.blocks import Block
from armscan.formats.plink import tables
from armscan.formats.plink.decoder import ABSENT_CALL, Genotypes, add_variants
from armscan.formats.reader import GenotypeFile
from armscan.formats.record import RECORDS, BlockBuilder
from armscan.formats.text import padded

# A variant's line is about this long, which sets how many are read at a time.
_LINE_BYTES = 32
_PROBED_VARIANTS = 64


class PlinkFile(GenotypeFile):
    is_from_plink = True

    def __init__(self, path: Path) -> None:
        own = slice(None, None, -1 if path.suffix == ".bed" else 1)
        self.sample_table = tables.beside(path, *(".psam", ".fam")[own])
        self.variants = tables.read_variant_header(tables.beside(path, *(".pvar", ".bim")[own]))
        super().__init__(path, tables.read_samples(self.sample_table), self.variants.contig_lengths)

    @staticmethod
    def recognises(start: bytes) -> bool:
        return start.startswith(b"\x6c\x1b")

    def cut(self, offset: int) -> int:
        """A span of bytes stands for the same share of the variants, so the file can be cut anywhere."""
        return offset

    def read(self, columns: np.ndarray, span: range, chosen: RunOptions) -> Iterator[tuple[Block, int]]:
        builder, table = BlockBuilder(len(columns), chosen), self.variants
        # pgenlib gives the samples in the file's order.
        setting = np.array(table.columns), table.width, np.argsort(np.argsort(columns))

        def decode(chunk: tuple[bytes, int, int, Genotypes]) -> tuple[Block, int]:
            lines, first, count, genotypes = chunk
            text = padded(lines)
            if builder.fill(count, lambda *arrays: add_variants(text, count, *setting, genotypes, *arrays)):
                number = table.header_lines + first + builder.output.counts[RECORDS] + 1
                raise InputError(
                    f"{table.path}, line {number}: it does not have {table.width} columns with a position, "
                    f"or lacks an allele that {self.path.name} uses. Write the files again with PLINK."
                )
            return builder.block_of_text(text), (first + count) * self.size // total

        with self._opened(np.sort(columns)) as (file, is_multiallelic):
            total = file.get_variant_ct()
            wanted = range(*(total * edge // self.size for edge in (span.start, span.stop)))
            chunks = self._chunks(file, len(columns), wanted, is_multiallelic)
            yield from ordered_map(decode, chunks, chosen.threads)

    @contextmanager
    def _opened(self, samples: np.ndarray) -> Iterator[tuple[Any, bool]]:
        """pgenlib's reader, and whether any variant has over two alleles."""
        import pgenlib

        offsets = self._allele_offsets()
        try:
            with pgenlib.PgenReader(
                os.fsencode(self.path),
                len(self.samples),
                sample_subset=samples.astype(np.uint32),
                allele_idx_offsets=offsets,
            ) as file:
                yield file, offsets is not None
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            raise self._mismatch(f"the {len(self.samples):,} samples of {self.sample_table.name}") from error

    def _allele_offsets(self) -> np.ndarray | None:
        """Where each variant's alleles would start in one list of them all, or None if each has two."""
        table, column = self.variants, self.variants.columns[tables.ALT]
        if self.path.suffix == ".bed" or not any(b"," in chunk for chunk in table.chunks(reader.CHUNK_BYTES)):
            return None
        lines = (line for chunk in table.chunks(reader.CHUNK_BYTES) for line in chunk.splitlines())
        commas = (b"".join(line.split(None, column + 1)[column : column + 1]).count(b",") for line in lines)
        alleles = np.fromiter(commas, np.uint16) + 2
        return np.append(0, np.cumsum(alleles)).astype(np.uintp) if alleles.max() > 2 else None

    def _chunks(
        self, file: Any, samples: int, wanted: range, is_multiallelic: bool
    ) -> Iterator[tuple[bytes, int, int, Genotypes]]:
        """The `wanted` variants in chunks: their lines, the first one's number, their count and genotypes."""
        total, stop = file.get_variant_ct(), 0
        has_dosages = not is_multiallelic and self.path.suffix != ".bed" and _has_dosages(file, samples)
        by_allele = not has_dosages and (is_multiallelic or file.hardcall_phase_present())
        most_calls = reader.CHUNK_BYTES // (8 if by_allele or has_dosages else 2)
        for lines in self.variants.chunks(_LINE_BYTES * min(most_calls // samples + 1, 1 << 15)):
            first, stop = stop, stop + lines.count(b"\n")
            if stop > total:
                break
            low, high = max(first, wanted.start), min(stop, wanted.stop)
            if low >= high:
                continue
            if (low, high) != (first, stop):
                lines = b"\n".join(lines.split(b"\n")[low - first : high - first]) + b"\n"
            yield lines, low, high - low, _read_genotypes(file, low, high, samples, by_allele, has_dosages)
        if stop != total:
            raise self._mismatch(f"the variants of {self.variants.path.name}")

    def _mismatch(self, what: str) -> InputError:
        return InputError(
            f"{self.path} does not hold {what}. It is damaged or cut short, or the files are of different "
            "filesets: write or copy them again."
        )


def _read_genotypes(
    file: Any, first: int, stop: int, samples: int, by_allele: bool, dosages: bool
) -> Genotypes:
    count = stop - first
    genotypes = Genotypes(
        np.empty((count * (not by_allele and not dosages), samples), np.int8),
        np.empty((count * by_allele, 2 * samples), np.int32),
        np.empty((count * by_allele, samples), np.uint8),
        np.empty((count * dosages, samples), np.float32),
    )
    if by_allele:
        file.read_alleles_and_phasepresent_range(first, stop, genotypes.alleles, genotypes.phased)
    elif dosages:
        file.read_dosages_range(first, stop, genotypes.dosages)
    else:
        file.read_range(first, stop, genotypes.counts)
    return genotypes


def _has_dosages(file: Any, samples: int) -> bool:
    """Whether some calls are missing only because PLINK found their dosages too far from a whole number."""
    total = file.get_variant_ct()
    probed = np.unique(np.linspace(0, total - 1, _PROBED_VARIANTS).astype(np.uint32))
    counts, dosages = np.empty((len(probed), samples), np.int8), np.empty((len(probed), samples), np.float32)
    file.read_list(probed, counts)
    file.read_dosages_list(probed, dosages)
    return bool(((counts == ABSENT_CALL) & (dosages != ABSENT_CALL)).any())
