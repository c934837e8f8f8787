"""The rows of all parts in genome order, a chromosome or a group of scaffolds at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from armscan.errors import InputError
from armscan.genotypes.disk import read_ranges
from armscan.genotypes.packing import row_words
from armscan.genotypes.parts import Part, input_names
from armscan.genotypes.records import ROW, SPAN, genome_key
from armscan.genotypes.store import WORD

_GROUP_ROWS = 1 << 18
# A row's offset names its part in the bits above these.
_PART_SHIFT = 44
# Rows that were a few places out of order are still read in one call.
_GAP_WORDS = 64


@dataclass(frozen=True)
class Group:
    """Whole contigs. The `contig` fields hold ranks."""

    rows: np.ndarray  # ROW, sorted by contig, position and ALT
    keys: np.ndarray  # (rows,) genome keys
    spans: np.ndarray  # SPAN


def groups(parts: Sequence[Part], ranks: dict[str, int]) -> Iterator[Group]:
    rank_of = [np.array([ranks[name] for name in part.contigs], np.int32) for part in parts]
    runs = [(part.runs("rows"), part.runs("spans")) for part in parts]
    sizes = np.zeros(len(ranks), np.int64)
    for rank, tables in zip(rank_of, runs, strict=True):
        for table in tables:
            np.add.at(sizes, rank[table[:, 0]], table[:, 2])
    group_of = (np.cumsum(sizes) - 1) // _GROUP_ROWS

    def read(name: str, dtype: np.dtype, group: int) -> np.ndarray:
        pieces = []
        for index, (part, rank) in enumerate(zip(parts, rank_of, strict=True)):
            table = runs[index][name == "spans"]
            _, starts, lengths = table[group_of[rank[table[:, 0]]] == group].T
            items = read_ranges(part.folder / f"{name}.bin", dtype, starts, lengths)[0]
            items["contig"] = rank[items["contig"]]
            if name == "rows" and index:
                items["offset"] += index << _PART_SHIFT
                items["source"] += part.first_source
            pieces.append(items)
        return (
            pieces[0] if len(pieces) == 1 else np.concatenate([p.view(np.uint8) for p in pieces]).view(dtype)
        )

    for group in dict.fromkeys(group_of[sizes > 0].tolist()):
        rows = read("rows", ROW, group)
        keys = genome_key(rows["contig"], rows["position"])
        if not (keys[1:] > keys[:-1]).all():
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            shared = np.flatnonzero(np.r_[keys[1:] == keys[:-1], False] | np.r_[False, keys[1:] == keys[:-1]])
            order[shared] = order[shared][np.lexsort((rows["alt"][order[shared]], keys[shared]))]
            rows = rows.take(order)
            _refuse_overlap(rows.take(shared), input_names(parts), ranks)
        yield Group(rows, keys, read("spans", SPAN, group))


def _refuse_overlap(rows: np.ndarray, inputs: Sequence[str], ranks: dict[str, int]) -> None:
    clash = rows["source"][1:] != rows["source"][:-1]
    for field in ("contig", "position", "alt"):
        clash &= rows[field][1:] == rows[field][:-1]
    if clash.any():
        one, other = rows[clash.argmax() :][:2]
        raise InputError(
            f"{inputs[one['source']]} and {inputs[other['source']]} overlap: both hold the SNP at "
            f"{list(ranks)[one['contig']]}:{one['position']}. Give each stretch of the genome once, or join "
            "the files with bcftools concat --allow-overlaps --rm-dups exact."
        )


def read_words(parts: Sequence[Part], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The calls of `rows`, and each row's offset among them."""
    starts = rows["offset"].copy()
    lengths = row_words(rows["layout"], len(parts[0].samples))
    order = np.argsort(starts, kind="stable")
    edges = np.searchsorted(starts[order], np.arange(len(parts) + 1) << _PART_SHIFT)
    pieces: list[np.ndarray] = []
    for index in np.flatnonzero(np.diff(edges)).tolist():
        own = order[edges[index] : edges[index + 1]]
        path, local = parts[index].folder / "words.bin", starts[own] - (index << _PART_SHIFT)
        words, offsets = read_ranges(path, WORD, local, lengths[own], _GAP_WORDS)
        starts[own] = offsets + sum(map(len, pieces))
        pieces.append(words)
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), starts
