"""The blocks of a bgzip file, which can be found without an index and inflated in any order."""

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from isal import igzip

from armscan.core.errors import InputError
from armscan.formats.files import cut_short, reading

_MAGIC = b"\x1f\x8b\x08\x04"
_EXTRA = b"\x06\x00BC\x02\x00"
_HEADER = struct.Struct("<4s6x6sH")
_TEXT_SIZE = struct.Struct("<I")
_END_MARK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_MAX_BLOCK = 1 << 16
_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Run:
    """Neighbouring blocks."""

    path: Path
    data: bytes
    text_bytes: int
    end: int  # in the file

    def inflate(self, text: np.ndarray) -> None:
        with reading(self.path), igzip.open(io.BytesIO(self.data)) as blocks:
            # Reading on to the end checks the last block's checksum.
            if blocks.readinto(text[: self.text_bytes]) != self.text_bytes or blocks.read(1):
                raise igzip.BadGzipFile("a block has the wrong length")


def _block_size(data: bytes, at: int) -> int:
    """The size of the block that starts at `at`, or 0 if none does."""
    if at + _HEADER.size > len(data):
        return 0
    magic, extra, size = _HEADER.unpack_from(data, at)
    return size + 1 if magic == _MAGIC and extra == _EXTRA and size + 1 >= len(_END_MARK) else 0


def is_bgzip(path: Path) -> bool:
    """Whether `path` is bgzip. One that lacks the closing empty block is refused as truncated."""
    with reading(path), path.open("rb") as handle:
        if not _block_size(handle.read(_HEADER.size), 0):
            return False
        handle.seek(max(0, path.stat().st_size - len(_END_MARK)))
        if handle.read() != _END_MARK:
            raise cut_short(path)
    return True


def next_block(path: Path, offset: int) -> int:
    """Where the first block at or after `offset` starts, or the size of the file."""
    with reading(path), path.open("rb") as handle:
        data = os.pread(handle.fileno(), 3 * _MAX_BLOCK, offset)
    at = data.find(_MAGIC)
    while at >= 0:
        size = _block_size(data, at)
        if size and (at + size == len(data) or _block_size(data, at + size)):
            return offset + at
        at = data.find(_MAGIC, at + 1)
    return offset + len(data)


def runs(path: Path, start: int, stop: int, text_bytes: int) -> Iterator[Run]:
    """The blocks from byte `start` to byte `stop`, in runs of about `text_bytes` of text."""
    with reading(path), path.open("rb") as handle:
        while start < stop:
            data = os.pread(handle.fileno(), min(_READ_BYTES, stop - start), start)
            first = at = total = 0
            while (size := _block_size(data, at)) and at + size <= len(data):
                at += size
                total += min(_TEXT_SIZE.unpack_from(data, at - _TEXT_SIZE.size)[0], _MAX_BLOCK)
                if total >= text_bytes:
                    yield Run(path, data[first:at], total, start + at)
                    first, total = at, 0
            if at == 0:
                raise InputError(
                    f"{path} is a damaged bgzip file, at byte {start:,}. Copy or write it again."
                )
            if at > first:
                yield Run(path, data[first:at], total, start + at)
            start += at
