"""The rows of all parts in genome order. Only stretches that came out of order are held whole."""

from collections.abc import Iterator, Sequence

import numpy as np

from armscan.core.errors import InputError
from armscan.core.intervals import genome_key
from armscan.store.building.parts import Part, input_names
from armscan.store.building.runs import RunReader

_GROUP_ROWS = 1 << 15


def sorted_rows(
    reader: RunReader, parts: Sequence[Part], contigs: Sequence[str]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield ROWs sorted by contig, position, ALT and ID, with their genome keys.

    Offsets count words as if the parts' calls lay end to end.
    """
    first_words = np.cumsum([0, *(part.words for part in parts)])
    first_sources = np.array([part.first_source for part in parts], np.int32)
    for group in _groups(reader.runs):
        rows, runs = reader.read(group)
        if runs["part"].any():
            rows["offset"] += np.repeat(first_words[runs["part"]], runs["count"])
            rows["source"] += np.repeat(first_sources[runs["part"]], runs["count"])
        keys = genome_key(rows["contig"], rows["position"])
        if not (keys[1:] > keys[:-1]).all():
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            repeated = keys[1:] == keys[:-1]
            shared = np.flatnonzero(np.r_[repeated, False] | np.r_[False, repeated])
            order[shared] = order[shared][
                np.lexsort((rows["marker"][order[shared]], rows["alt"][order[shared]], keys[shared]))
            ]
            rows = rows.take(order)
            _refuse_overlap(rows.take(shared), parts, contigs)
        yield rows, keys


def _groups(runs: np.ndarray) -> list[np.ndarray]:
    """Sets of runs, each wholly before the next in the genome."""
    low, high = genome_key(runs["contig"], runs["low"]), genome_key(runs["contig"], runs["high"])
    order = np.argsort(low, kind="stable")
    cuts = np.flatnonzero(low[order][1:] > np.maximum.accumulate(high[order])[:-1]) + 1
    filled = np.cumsum(runs["count"][order])[cuts - 1] // _GROUP_ROWS
    return np.split(order, cuts[np.diff(filled, prepend=0) > 0]) if len(runs) else []


def _refuse_overlap(rows: np.ndarray, parts: Sequence[Part], contigs: Sequence[str]) -> None:
    clash = rows["source"][1:] != rows["source"][:-1]
    # A multi-base allele in the last record of one file may reach past the first record of the next.
    clash &= (rows["multi_base"][1:] | rows["multi_base"][:-1]) == 0
    markers = rows["marker"]
    clash &= (markers[1:] == markers[:-1]) | (markers[1:] == 0) | (markers[:-1] == 0)
    for field in ("contig", "position", "alt"):
        clash &= rows[field][1:] == rows[field][:-1]
    if clash.any():
        inputs, (one, other) = input_names(parts), rows[clash.argmax() :][:2]
        raise InputError(
            f"{inputs[one['source']]} and {inputs[other['source']]} overlap: both hold the SNP at "
            f"{contigs[one['contig']]}:{one['position']}. Give each stretch of the genome once, or join "
            "the files with bcftools concat --allow-overlaps --rm-dups exact."
        )
