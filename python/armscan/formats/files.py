"""Opening users' files, gzipped or not, so that any failure names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from armscan.core.errors import InputError, is_out_of_memory

GZIP_MAGIC = b"\x1f\x8b"
# Excel and LibreOffice save a zip archive, and Excel before 2007 a compound file.
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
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
    except OSError as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    with reading(path), path.open("rb") as handle:
        start = handle.peek(4)
        if start.startswith(_WORKBOOK_MAGICS):
            raise InputError(
                f"{path} is a spreadsheet's workbook, or a zip archive, and not a text file. Save the sheet "
                "as CSV or tab-separated text in UTF-8, or unpack the archive."
            )
        yield igzip.open(handle) if start.startswith(GZIP_MAGIC) else handle
