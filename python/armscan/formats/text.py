"""Formats with one record a line: from a file, or a span of its bytes, to decoded blocks in file order."""

import codecs
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from armscan.core.errors import InputError
from armscan.core.kernels import inlined_kernel
from armscan.core.options import RunOptions
from armscan.core.parallel import ordered_map
from armscan.core.simd import LANES
from armscan.formats import bgzf, reader
from armscan.formats.blocks import Block
from armscan.formats.files import open_bytes
from armscan.formats.reader import LINE_TOO_LONG, MAX_LINE_BYTES, GenotypeFile

PADDING = 2 * LANES
NEWLINE, _SPACE = b"\n "


class BadLine(Exception):
    """A line that is not of its file's format. `line` counts from 0 within the decoded text."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def padded(text: bytes) -> np.ndarray:
    """`text` as a decoder takes it."""
    return np.frombuffer(bytearray(text) + bytes(PADDING), np.uint8)


@inlined_kernel
def skip_blanks(text: np.ndarray, at: int) -> int:
    """Where the next word of the line starts, or where the line ends."""
    while text[np.uint64(at)] <= _SPACE and text[np.uint64(at)] != NEWLINE:
        at += 1
    return at


@inlined_kernel
def skip_word(text: np.ndarray, at: int) -> int:
    while text[np.uint64(at)] > _SPACE:
        at += 1
    return at


class LineDecoder(Protocol):
    def decode(self, text: np.ndarray, start: int, stop: int) -> Block:
        """Decode the whole lines in `text[start:stop]`, or raise BadLine. PADDING bytes follow `stop`."""


class TextFile(GenotypeFile):
    """Text that is plain, gzip or bgzip. Only bgzip can be cut, at its blocks."""

    def __init__(self, path: Path, samples: Sequence[str], contig_lengths: dict[str, int]) -> None:
        super().__init__(path, samples, contig_lengths)
        self.is_bgzip = bgzf.is_bgzip(path)

    @abstractmethod
    def decoder(self, columns: np.ndarray, chosen: RunOptions) -> LineDecoder:
        """A decoder of the samples number `columns`, which threads may share."""

    def cut(self, offset: int) -> int:
        return bgzf.next_block(self.path, offset) if self.is_bgzip else self.size

    def read(self, columns: np.ndarray, span: range, chosen: RunOptions) -> Iterator[tuple[Block, int]]:
        return _read_blocks(self, self.decoder(columns, chosen), span, chosen.threads)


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


def _read_blocks(
    file: TextFile, decoder: LineDecoder, span: range, threads: int | None
) -> Iterator[tuple[Block, int]]:
    """A line belongs to the span that holds the newline before it."""
    buffer = _Buffer()

    def decoded(text: np.ndarray, start: int, stop: int) -> Block | BadLine:
        try:
            return decoder.decode(text, start, stop)
        except BadLine as fault:
            return fault

    def work(source: bgzf.Run | bytes) -> _Chunk:
        data, size = buffer.fill(source)
        end = source.end if isinstance(source, bgzf.Run) else span.start
        first, last = data.find(b"\n", 0, size) + 1, data.rfind(b"\n", 0, size) + 1
        if not first:
            return _Chunk(bytes(data[:size]), None, b"", end)
        body = decoded(np.frombuffer(data, np.uint8), first, last)
        return _Chunk(bytes(data[:first]), body, bytes(data[last:size]), end)

    lines = 0

    def checked(block: Block | BadLine) -> Block:
        nonlocal lines
        if isinstance(block, BadLine):
            number = lines + block.line + 1 + _lines_before(file.path, span.start)
            raise InputError(f"{file.path}, line {number}: {block}")
        lines += block.lines
        return block

    def whole(line: bytearray) -> Block:
        if len(line) > MAX_LINE_BYTES:
            return checked(BadLine(0, LINE_TOO_LONG))
        text = bytes(line if lines else line.removeprefix(codecs.BOM_UTF8))
        return checked(decoded(padded(text), 0, len(text)))

    line, owned = bytearray(), span.start == 0
    for chunk in ordered_map(work, _sources(file, span), threads):
        line += chunk.head if owned else b""
        if chunk.body is not None or len(line) > MAX_LINE_BYTES:
            if owned:
                yield whole(line), chunk.end
            if chunk.body is not None:
                yield checked(chunk.body), chunk.end
            line, owned = bytearray(chunk.tail), True
    if owned:
        for run in bgzf.runs(file.path, span.stop, file.size, 1):
            data, size = buffer.fill(run)
            rest, newline, _ = data[:size].partition(b"\n")
            line += rest
            if newline or len(line) > MAX_LINE_BYTES:
                break
        yield whole(line + b"\n"), span.stop


def _sources(file: TextFile, span: range) -> Iterator[bgzf.Run | bytes]:
    if file.is_bgzip:
        yield from bgzf.runs(file.path, span.start, span.stop, reader.CHUNK_BYTES)
    else:
        with open_bytes(file.path) as handle:
            yield from iter(lambda: handle.read(reader.CHUNK_BYTES), b"")


def _lines_before(path: Path, start: int) -> int:
    """The lines that belong to the spans before byte `start`. Only an error message needs this."""
    texts = map(_Buffer().fill, bgzf.runs(path, 0, start, reader.CHUNK_BYTES))
    return sum(data.count(b"\n", 0, size) for data, size in texts) + (start > 0)
