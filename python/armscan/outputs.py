"""Results appear whole or not at all, and replace only what armscan itself wrote."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from isal.isal_zlib import crc32

from armscan.errors import InputError

MANIFEST = ".armscan-files.json"
# Enough to notice an edit to any table, without reading a whole genotype store again.
_CHECKED_BYTES = 1 << 24


@contextmanager
def output_directory(path: str | Path, names: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move to `path` if the block succeeds.

    What an earlier run of the same command left in `path` is replaced or removed, and all else is left
    alone. `names` are files that the block will write: one that is in the way is refused at once.
    """
    check_output(path, names)
    target = Path(path).resolve()
    with scratch_directory(target) as scratch:
        yield scratch
        files = (file for file in scratch.rglob("*") if file.is_file())
        written = {file.relative_to(scratch).as_posix(): _signature(file) for file in sorted(files)}
        (scratch / MANIFEST).write_text(json.dumps(written))
        if not target.exists():
            scratch.rename(target)
            return
        _refuse_foreign(target, written)
        for name in _own_files(target):
            (target / name).unlink()
        for name in [MANIFEST, *written]:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(scratch / name, target / name)


def check_output(path: str | Path, names: Iterable[str] = ()) -> None:
    """Refuse a folder in which `names` cannot be written without loss. Nothing is written."""
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path} is a file, not a folder. Choose another --outdir.")
    _refuse_foreign(target, names)


@contextmanager
def scratch_directory(path: str | Path) -> Iterator[Path]:
    """Yield a folder on the file system of `path`, and remove it afterwards."""
    target = Path(path).resolve()
    parent = target if target.exists() else target.parent
    try:
        parent.mkdir(parents=True, exist_ok=True)
        holder = tempfile.TemporaryDirectory(prefix=".armscan-partial-", dir=parent)
    except OSError as error:
        raise InputError(f"Cannot write in {parent}: {error.strerror}. Choose another --outdir.") from error
    with holder:
        # A temporary folder is private to its owner; this one gets the user's usual permissions.
        scratch = Path(holder.name, "files")
        scratch.mkdir()
        yield scratch


def _signature(file: Path) -> list[int]:
    with file.open("rb") as handle:
        return [file.stat().st_size, crc32(handle.read(_CHECKED_BYTES))]


def _own_files(target: Path) -> set[str]:
    """Files that an earlier run wrote and that nobody has changed since."""
    try:
        listed = dict(json.loads((target / MANIFEST).read_text()))
    except (OSError, ValueError, TypeError):
        return set()
    present = (name for name in listed if (target / name).is_file())
    inside = (name for name in present if (target / name).resolve().is_relative_to(target))
    return {name for name in inside if _signature(target / name) == listed[name]}


def _refuse_foreign(target: Path, names: Iterable[str]) -> None:
    own, names = _own_files(target), list(names)
    if own and names and own.isdisjoint(names):
        raise InputError(f"{target} holds the results of another armscan command. Choose another --outdir.")
    for name in names:
        folders = (target / folder for folder in Path(name).parents)
        blocked = [folder for folder in folders if os.path.lexists(folder) and not folder.is_dir()]
        if name not in own and os.path.lexists(target / name):
            blocked.append(target / name)
        if blocked:
            raise InputError(
                f"{blocked[0]} is in the way, and armscan did not write it, or it has been edited since. "
                "Move it, or choose another --outdir."
            )
