"""Ancestral alleles from a FASTA file, read in one pass and a few megabytes at a time."""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.names import match_contigs
from armscan.formats.files import open_bytes
from armscan.store.disk import read_items
from armscan.store.reading import SITE

_CHUNK_BYTES = 4 << 20
_LONGEST_TITLE = 1 << 20
# A random base is neither allele at half of all SNPs, and a real outgroup's at a few in a hundred.
_MOST_STRANGERS, _FEWEST_JUDGED = 0.35, 200
# Ensembl's ancestral genomes: >ANCESTOR_for_chromosome:GRCh38:2:1:242193529:1
_ENSEMBL = re.compile(r"ANCESTOR_for_\w+:[^:]*:([^:]+):")


def _pieces(path: Path) -> Iterator[str | bytes]:
    """Each sequence's name, and then its letters in pieces."""
    with open_bytes(path) as handle:
        data = handle.read(_CHUNK_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
        if not data.startswith(b">"):
            raise InputError(
                f"{path}, line 1: a FASTA file starts with '>'. Give the ancestral genome as FASTA."
            )
        while data:
            at = 0
            while (mark := data.find(b">", at)) >= 0:
                yield data[at:mark]
                at = data.find(b"\n", mark) + 1 or len(data)
                title = data[mark + 1 : at]
                if not title.endswith(b"\n"):
                    title += handle.readline(_LONGEST_TITLE)
                name = "".join(title.decode(errors="replace").split()[:1])
                yield ensembl[1] if (ensembl := _ENSEMBL.match(name)) else name
            yield data[at:]
            data = handle.read(_CHUNK_BYTES)


def _checked(fasta: Path, known: int, strangers: int) -> int:
    if known + strangers >= _FEWEST_JUDGED and strangers > _MOST_STRANGERS * (known + strangers):
        raise InputError(
            f"{fasta}: at {strangers / (known + strangers):.0%} of SNPs its base is neither allele, as if by "
            "chance. Give an ancestral genome in the coordinates of the variant files' assembly."
        )
    return known


def polarise(
    fasta: Path, sites_path: Path, site_ranges: dict[str, tuple[int, int]], contigs: Sequence[str]
) -> int:
    """Set the ancestral allele of the sites on each contig of `fasta`. Returns how many are known."""
    matched = match_contigs(
        (piece for piece in _pieces(fasta) if isinstance(piece, str)), set(contigs), fasta
    )
    known: dict[str, int] = {}
    pieces, strangers = _pieces(fasta), 0
    name = next(piece for piece in pieces if isinstance(piece, str))
    with sites_path.open("r+b") as handle:
        while True:
            first, stop = site_ranges.get(matched.get(name, ""), (0, 0))
            sites = read_items(sites_path, SITE, first, stop)
            positions, bases, length = sites["position"] - 1, np.zeros(len(sites), np.uint8), 0
            following = None
            for piece in pieces:
                if isinstance(piece, str):
                    following = piece
                    break
                if len(sites):
                    letters = np.frombuffer(piece.translate(None, b" \t\r\n"), np.uint8)
                    low, high = np.searchsorted(positions, [length, length + len(letters)])
                    bases[low:high] = letters[positions[low:high] - length] & 0xDF
                    length += len(letters)
            if len(sites):
                if name in known:
                    raise InputError(f"{fasta} has two sequences named {name!r}. Keep one.")
                if positions[-1] >= length:
                    raise InputError(
                        f"{fasta}: {name!r} has {length:,} bases, but there is a SNP at "
                        f"{positions[-1] + 1:,}. "
                        "Give the whole ancestral genome, in the coordinates of the variant files' assembly."
                    )
                sites["ancestral"] = np.select([bases == sites["ref"], bases == sites["alt"]], [0, 1], -1)
                strangers += int((np.isin(bases, list(b"ACGT")) & (sites["ancestral"] < 0)).sum())
                known[name] = int((sites["ancestral"] >= 0).sum())
                handle.seek(first * SITE.itemsize)
                handle.write(sites.data)
            if following is None:
                return _checked(fasta, sum(known.values()), strangers)
            name = following
