"""Opening users' files, gzipped or not, so that any failure names the file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from isal import igzip, isal_zlib

from armscan.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
# isal's type hints call this class an instance.
_INFLATE_ERROR: Any = isal_zlib.error


def cut_short(path: Path) -> InputError:
    return InputError(f"{path} is truncated: its compressed data end early. Copy or write the file again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading `path` can fail into InputError."""
    try:
        yield
    except EOFError as error:
        raise cut_short(path) from error
    except (igzip.BadGzipFile, _INFLATE_ERROR) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy or write it again.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as plain text or CSV, in UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    with reading(path), path.open("rb") as handle:
        yield igzip.open(handle) if handle.peek(2).startswith(GZIP_MAGIC) else handle


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with open_bytes(path) as handle, io.TextIOWrapper(handle, encoding="utf-8-sig") as text:
        yield text
