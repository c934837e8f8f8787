"""A part: some of the inputs, decoded to disk in the order they came, for `merge` to sort and filter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from armscan.errors import InputError
from armscan.genotypes import bgzf
from armscan.genotypes.header import Header, read_header
from armscan.genotypes.reader import Share, read_blocks
from armscan.genotypes.records import REASONS
from armscan.genotypes.runs import RunWriter
from armscan.genotypes.store import read_description
from armscan.progress import advance
from armscan.tables import write_json

_TASK = "Reading genotypes"
_FORMAT_VERSION = 2
_INDEX_SUFFIXES = (".tbi", ".csi", ".gzi", ".idx")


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
    first_source: int = 0  # the place of its first input among those of all parts

    @staticmethod
    def open(folder: Path) -> "Part":
        return Part(
            folder, **read_description(folder / "part.json", "a part from armscan ingest", _FORMAT_VERSION)
        )


def read_headers(inputs: str | Path | Sequence[str | Path]) -> list[Header]:
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    # A pattern such as calls/* also catches the indexes.
    paths = [path for path in paths if path.suffix not in _INDEX_SUFFIXES] or paths
    if not paths:
        raise InputError("There is no input. Give one or more VCF or BCF files.")
    return [read_header(path) for path in paths]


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


def _shares(headers: Sequence[Header], part: int, parts: int) -> dict[int, Share]:
    """This part's share of each input, as if the inputs were one run of bytes cut into equal lengths."""
    sizes = [header.path.stat().st_size for header in headers]
    low, high = (sum(sizes) * edge // parts for edge in (part, part + 1))
    shares = {}
    for source, (header, size) in enumerate(zip(headers, sizes, strict=True)):
        if bgzf.is_bgzip(header.path) and not header.is_bcf:
            start, stop = (
                0 if edge <= 0 else size if edge >= size else bgzf.next_block(header.path, edge)
                for edge in (low, high)
            )
            if start < stop:
                shares[source] = Share(header, start, stop, is_bgzip=True)
        elif low <= 0 < high:
            shares[source] = Share(header, 0, size, is_bgzip=False)
        low, high = low - size, high - size
    return shares


def write_part(
    headers: Sequence[Header], samples: list[str], folder: Path, part: int, parts: int, threads: int | None
) -> Part:
    shares = _shares(headers, part, parts)
    total, done = sum(share.stop - share.start for share in shares.values()), 0
    contigs: dict[str, int] = {}
    skipped = np.zeros(len(REASONS), np.int64)
    records = word_count = 0
    with ExitStack() as files:
        rows, spans = RunWriter(files, folder / "rows"), RunWriter(files, folder / "spans")
        sample_blocks = RunWriter(files, folder / "sample_blocks")
        words = files.enter_context((folder / "calls.bin").open("wb"))
        for source, share in shares.items():
            column_of = {name: column for column, name in enumerate(share.header.samples)}
            for block, read in read_blocks(share, np.array([column_of[name] for name in samples]), threads):
                ids = [contigs.setdefault(name, len(contigs)) for name in block.contigs]
                block.rows["source"] = source
                block.rows["offset"] += word_count
                rows.append(block.rows, ids, block.rows["position"], block.rows["position"])
                spans.append(block.spans, ids, block.spans["start"], block.spans["end"])
                own = block.sample_blocks
                sample_blocks.append(own, ids, own["start"], own["end"])
                words.write(block.words.data)
                records += block.records
                skipped += block.skipped
                word_count += len(block.words)
                advance(_TASK, done + read, total)
            done += share.stop - share.start
            advance(_TASK, done, total)
    description = {
        "format": _FORMAT_VERSION,
        "part": part,
        "parts": parts,
        "inputs": [header.path for header in headers],
        "sizes": [header.path.stat().st_size for header in headers],
        "samples": samples,
        "present": list(dict.fromkeys(name for header in headers for name in header.samples)),
        "contigs": list(contigs),
        "declared": declared_contigs(header.contig_lengths for header in headers),
        "records": records,
        "words": word_count,
        "skipped": skipped,
    }
    write_json(folder / "part.json", description)
    return Part.open(folder)
