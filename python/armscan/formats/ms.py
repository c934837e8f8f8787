"""Simulations in the text format of ms, as ms, mssel, msms, mbs, discoal and SLiM write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from armscan.core.errors import InputError
from armscan.core.sharing import SUBSAMPLE_HAPLOTYPES
from armscan.formats.files import open_bytes
from armscan.formats.reader import MAX_LINE_BYTES

# The region of the FAST-NN paper's experiments. ms itself gives positions only as shares of a region.
DEFAULT_LENGTH = 100_000
# ms prints four decimals.
_COARSEST_STEP = 1e-4
_SNIFFED_BYTES = 1 << 20
_SEGSITES = re.compile(rb"^segsites:\s*(\d{1,12})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Replicate:
    """The sites at which a replicate's haplotypes differ."""

    position: np.ndarray  # (sites,) float64, in bases, strictly rising
    derived: np.ndarray  # (sites,) int32 copies
    haplotypes: int
    length: float  # bases
    subsample: np.ndarray  # (sites, haplotypes) zeros and ones, of the first SUBSAMPLE_HAPLOTYPES


def is_ms(path: str | Path) -> bool:
    if not Path(path).is_file():
        return False
    with open_bytes(Path(path)) as handle:
        return _SEGSITES.search(handle.read(_SNIFFED_BYTES)) is not None


def read_ms(path: str | Path, *, length: float | None = None) -> Iterator[Replicate]:
    """Yield each replicate of a file, gzipped or not.

    `length` is the region's, in bases. Without it, the command on the file's first line is asked (mbs's
    -s, discoal's third number), and else DEFAULT_LENGTH is taken: ms's own -r counts breakpoints, not bases.
    """
    path, haplotypes, found = Path(path), 0, False
    with open_bytes(path) as handle:
        for number, sites, lines in _replicates(path, handle):
            if length is None:
                length = _stated_length(b"".join(lines).split()) or DEFAULT_LENGTH
            if sites == 0:
                yield Replicate(
                    np.empty(0), np.empty(0, np.int32), haplotypes, length, np.empty((0, 0), np.uint8)
                )
            found |= sites >= 0
            if sites <= 0:
                continue
            position = _positions(path, number + 1, b"".join(lines[:1]), sites, length)
            derived, count, subsample = _count_derived(path, enumerate(lines[1:], number + 2), sites)
            if not count or haplotypes not in (0, count):
                raise InputError(
                    f"{path}, line {number}: this replicate has {count} haplotypes, and those before it have "
                    f"{haplotypes}. The file is cut short, or joins simulations of different sample sizes."
                )
            haplotypes, varies = count, (derived > 0) & (derived < count)
            order = np.flatnonzero(varies)[np.argsort(position[varies], kind="stable")]
            yield Replicate(
                _untied(position[order], length), derived[order], haplotypes, length, subsample[order]
            )
    if not found:
        raise InputError(f"{path} has no line 'segsites: N'. Give simulations in the format of ms.")


def _replicates(path: Path, handle: BinaryIO) -> Iterator[tuple[int, int, list[bytes]]]:
    """Each 'segsites' line's number and value, and the lines after it. What comes first has the value -1."""
    start, sites, lines = 0, -1, list[bytes]()
    for number, line in enumerate(iter(lambda: handle.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(
                f"{path}, line {number}: it is longer than the limit of {MAX_LINE_BYTES >> 20} MB."
            )
        if match := _SEGSITES.match(line):
            yield start, sites, lines
            start, sites, lines = number, int(match[1]), []
        elif sites >= 0 or number == 1:
            lines.append(line.strip())
    yield start, sites, lines


def _stated_length(command: list[bytes]) -> int:
    program = b" ".join(command[:2]).lower()
    if b"discoal" in program:
        value = command[3:4]
    elif b"mbs" in program and b"-s" in command:
        value = command[command.index(b"-s") + 1 :][:1]
    else:
        return 0
    return int(value[0]) if value and value[0].isdigit() else 0


def _positions(path: Path, number: int, line: bytes, sites: int, length: float) -> np.ndarray:
    """Positions in bases. mbs writes them so, and the others as shares of the region."""
    try:
        position = np.array(line.removeprefix(b"positions:").split(), np.float64)
    except ValueError:
        position = np.empty(0)
    if len(position) != sites or not (position >= 0).all():
        raise InputError(
            f"{path}, line {number}: 'positions:' and {sites} numbers must follow 'segsites: {sites}'. "
            "The file is damaged or cut short: simulate again."
        )
    if position.max() > length:
        raise InputError(
            f"{path}, line {number}: position {position.max():g} lies beyond a region of {length:g} bases. "
            "Give the region's length."
        )
    return position if position.max() > 1 else position * length


def _count_derived(
    path: Path, lines: Iterator[tuple[int, bytes]], sites: int
) -> tuple[np.ndarray, int, np.ndarray]:
    """Derived copies, haplotypes, and the first of those."""
    derived, haplotypes, subsample = np.zeros(sites, np.int32), 0, []
    for number, line in lines:
        if not line[:1].isdigit():
            if line or haplotypes:
                break
            continue
        if len(line) != sites or line.translate(None, b"01"):
            raise InputError(
                f"{path}, line {number}: a haplotype must be {sites} characters, each 0 or 1. "
                "The file is damaged or cut short: simulate again."
            )
        derived += (haplotype := np.frombuffer(line, np.uint8) & 1)
        subsample += [haplotype] * (haplotypes < SUBSAMPLE_HAPLOTYPES)
        haplotypes += 1
    return derived, haplotypes, np.array(subsample, np.uint8).reshape(-1, sites).T


def _untied(position: np.ndarray, length: float) -> np.ndarray:
    """Spread sites that rounding put at one position over the rounding step, where they really lay."""
    values, first, counts = np.unique(position, return_index=True, return_counts=True)
    if len(values) == len(position):
        return position
    step = np.diff(values).min(initial=length * _COARSEST_STEP)
    low, high = np.maximum(values - step / 2, 0), np.minimum(values + step / 2, length)
    which = np.repeat(np.arange(len(values)), counts)
    share = (np.arange(len(position)) - first[which] + 0.5) / counts[which]
    return low[which] + share * (high - low)[which]
