"""From a variant file, or a byte range of one, to decoded blocks in file order."""

import codecs
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from armscan.errors import InputError
from armscan.genotypes import bgzf
from armscan.genotypes.bcf import read_bcf
from armscan.genotypes.decoder import PADDING, BadLine, Decoder, padded
from armscan.genotypes.files import open_bytes
from armscan.genotypes.header import LINE_TOO_LONG, MAX_LINE_BYTES, Header
from armscan.genotypes.records import Block
from armscan.parallel import ordered_map

# Large enough to hide Python's work on each chunk, and small enough to stay in the CPU's cache.
CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Share:
    """Bytes `start` to `stop` of a file. A line belongs to the share that holds the newline before it."""

    header: Header
    start: int
    stop: int
    is_bgzip: bool


@dataclass(frozen=True)
class _Chunk:
    """Decoded text. The lines that it shares with its neighbours are left to whoever has both ends."""

    head: bytes  # up to and including the first newline, or everything
    body: Block | BadLine | None  # None where there is no newline
    tail: bytes
    end: int  # in the file


class _Buffer(threading.local):
    """Each thread's room for text."""

    def __init__(self) -> None:
        self._data = bytearray()

    def fill(self, source: bgzf.Run | bytes) -> tuple[bytearray, int]:
        """The source's text, with PADDING bytes or more after it, and its length."""
        size = len(source) if isinstance(source, bytes) else source.text_bytes
        if len(self._data) < size + PADDING:
            self._data = bytearray(size + size // 8 + PADDING)
        if isinstance(source, bytes):
            self._data[:size] = source
        else:
            source.inflate(np.frombuffer(self._data, np.uint8))
        return self._data, size


def read_blocks(share: Share, columns: np.ndarray, threads: int | None) -> Iterator[tuple[Block, int]]:
    """Yield each block, with the number of the share's bytes that have been read."""
    if share.header.is_bcf:
        yield from ((block, 0) for block in read_bcf(share.header, columns, CHUNK_BYTES, threads))
        return
    header, decoder, buffer = share.header, Decoder(share.header, columns), _Buffer()

    def decoded(text: np.ndarray, start: int, stop: int) -> Block | BadLine:
        try:
            return decoder.decode(text, start, stop)
        except BadLine as fault:
            return fault

    def work(source: bgzf.Run | bytes) -> _Chunk:
        data, size = buffer.fill(source)
        end = source.end if isinstance(source, bgzf.Run) else share.start
        first, last = data.find(b"\n", 0, size) + 1, data.rfind(b"\n", 0, size) + 1
        if not first:
            return _Chunk(bytes(data[:size]), None, b"", end)
        body = decoded(np.frombuffer(data, np.uint8), first, last)
        return _Chunk(bytes(data[:first]), body, bytes(data[last:size]), end)

    lines = 0

    def checked(block: Block | BadLine) -> Block:
        nonlocal lines
        if isinstance(block, BadLine):
            number = lines + block.line + 1 + _lines_before(share)
            raise InputError(f"{header.path}, line {number}: {block}")
        lines += block.lines
        return block

    def whole(line: bytearray) -> Block:
        if len(line) > MAX_LINE_BYTES:
            return checked(BadLine(0, LINE_TOO_LONG))
        text = bytes(line if lines else line.removeprefix(codecs.BOM_UTF8))
        return checked(decoded(padded(text), 0, len(text)))

    line, owned = bytearray(), share.start == 0
    for chunk in ordered_map(work, _sources(share), threads):
        line += chunk.head if owned else b""
        if chunk.body is not None or len(line) > MAX_LINE_BYTES:
            if owned:
                yield whole(line), chunk.end - share.start
            if chunk.body is not None:
                yield checked(chunk.body), chunk.end - share.start
            line, owned = bytearray(chunk.tail), True
    if owned:
        for run in bgzf.runs(header.path, share.stop, header.path.stat().st_size, 1):
            data, size = buffer.fill(run)
            rest, newline, _ = data[:size].partition(b"\n")
            line += rest
            if newline or len(line) > MAX_LINE_BYTES:
                break
        yield whole(line + b"\n"), share.stop - share.start


def _sources(share: Share) -> Iterator[bgzf.Run | bytes]:
    path = share.header.path
    if share.is_bgzip:
        yield from bgzf.runs(path, share.start, share.stop, CHUNK_BYTES)
    else:
        with open_bytes(path) as handle:
            yield from iter(lambda: handle.read(CHUNK_BYTES), b"")


def _lines_before(share: Share) -> int:
    """Lines that earlier shares own. Only an error message needs this."""
    texts = map(_Buffer().fill, bgzf.runs(share.header.path, 0, share.start, CHUNK_BYTES))
    return sum(data.count(b"\n", 0, size) for data, size in texts) + (share.start > 0)
