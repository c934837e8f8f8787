"""A part: some of the inputs, decoded to disk in the order they came, for `merge` to sort and filter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from armscan.core.errors import InputError
from armscan.core.options import RunOptions
from armscan.core.progress import advance
from armscan.core.tables import write_json
from armscan.formats.blocks import REASONS
from armscan.formats.reader import GenotypeFile
from armscan.formats.record import Filters
from armscan.store.building.runs import RunWriter
from armscan.store.reading import read_description

_TASK = "Reading genotypes"
_FORMAT_VERSION = 2


@dataclass(frozen=True)
class Part:
    folder: Path
    part: int
    parts: int
    inputs: list[str]
    sizes: list[int]  # of the inputs, in bytes
    samples: list[str]
    present: list[str]  # all samples of the inputs
    contigs: list[str]  # what the `contig` fields index
    declared: dict[str, int]  # the headers' contigs and lengths
    records: int
    words: int  # in calls.bin
    skipped: list[int]
    keys: int  # the FORMAT fields that any record has
    depths: list[list[int]]  # as in a Block
    filters: dict[str, float | None]
    is_from_plink: bool
    first_source: int = 0  # the place of its first input among those of all parts

    @staticmethod
    def open(folder: Path) -> Part:
        return Part(folder, **read_description(folder, "part.json", [_FORMAT_VERSION]))


def open_parts(folders: Sequence[Path]) -> list[Part]:
    """Whole sets of parts, each set in order."""
    sets: dict[tuple, list[Part]] = {}
    seen: Counter[tuple] = Counter()
    for part in map(Part.open, folders):
        origin = (*part.inputs, *part.sizes, part.parts)
        sets.setdefault((origin, seen[origin, part.part]), []).append(part)
        seen[origin, part.part] += 1
    if not sets:
        raise InputError("There is no part to merge. Give the folders that the parts were written to.")
    parts, sources = [], 0
    for members in sets.values():
        if absent := set(range(members[0].parts)) - {part.part for part in members}:
            raise InputError(
                f"Part {min(absent)} of {members[0].parts} of {members[0].inputs[0]} is missing, or another "
                "is given twice. Give every part once."
            )
        parts += [replace(part, first_source=sources) for part in sorted(members, key=lambda part: part.part)]
        sources += len(members[0].inputs)
    return parts


def input_names(parts: Sequence[Part]) -> list[str]:
    return [name for part in parts if part.part == 0 for name in part.inputs]


def declared_contigs(declarations: Iterable[dict[str, int]]) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for declared in declarations:
        for contig, length in declared.items():
            lengths[contig] = max(length, lengths.get(contig, 0))
    return lengths


def _spans(files: Sequence[GenotypeFile], part: int, parts: int) -> dict[int, range]:
    """The bytes of each input that fall to this part, as if the inputs lay end to end and were cut evenly."""
    low, high = (sum(file.size for file in files) * edge // parts for edge in (part, part + 1))
    spans = {}
    for source, file in enumerate(files):
        spans[source] = range(
            *(file.cut(at) if 0 < at < file.size else file.size * (at > 0) for at in (low, high))
        )
        low, high = low - file.size, high - file.size
    return {source: span for source, span in spans.items() if span}


def write_part(
    files: Sequence[GenotypeFile], samples: list[str], folder: Path, part: int, parts: int, chosen: RunOptions
) -> Part:
    own = _spans(files, part, parts)
    total, done = sum(map(len, own.values())), 0
    contigs: dict[str, int] = {}
    skipped = np.zeros(len(REASONS), np.int64)
    depths = np.zeros((2, len(samples)), np.int64)
    records = word_count = keys = 0
    with ExitStack() as opened:
        rows, spans = RunWriter(opened, folder / "rows"), RunWriter(opened, folder / "spans")
        sample_blocks = RunWriter(opened, folder / "sample_blocks")
        words = opened.enter_context((folder / "calls.bin").open("wb"))
        for source, span in own.items():
            column_of = {name: column for column, name in enumerate(files[source].samples)}
            for block, reached in files[source].read(
                np.array([column_of[name] for name in samples]), span, chosen
            ):
                ids = [contigs.setdefault(name, len(contigs)) for name in block.contigs]
                block.rows["source"] = source
                block.rows["offset"] += word_count
                rows.append(block.rows, ids, block.rows["position"], block.rows["position"])
                spans.append(block.spans, ids, block.spans["start"], block.spans["end"])
                sample_blocks.append(
                    block.sample_blocks, ids, block.sample_blocks["start"], block.sample_blocks["end"]
                )
                words.write(block.words.data)
                records += block.records
                skipped += block.skipped
                depths += block.depths
                keys |= block.keys
                word_count += len(block.words)
                advance(_TASK, done + reached - span.start, total)
            done += len(span)
            advance(_TASK, done, total)
    description = {
        "format": _FORMAT_VERSION,
        "part": part,
        "parts": parts,
        "inputs": [file.path for file in files],
        "sizes": [file.size for file in files],
        "samples": samples,
        "present": list(dict.fromkeys(name for file in files for name in file.samples)),
        "contigs": list(contigs),
        "declared": declared_contigs(file.contig_lengths for file in files),
        "records": records,
        "words": word_count,
        "skipped": skipped,
        "keys": keys,
        "depths": depths,
        "filters": {name: getattr(chosen, name) for name in Filters._fields},
        "is_from_plink": any(file.is_from_plink for file in files),
    }
    write_json(folder / "part.json", description)
    return Part.open(folder)
