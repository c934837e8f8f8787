"""Hidden folders for unfinished files, on the disk that the results go to."""

import fcntl
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.progress import log

_PREFIX = ".armscan-partial-"
# A run holds a lock on this file for as long as it lives, and writes its machine's name in it.
_OWNER = "owner"
_mentioned: set[Path] = set()


@contextmanager
def scratch_directory(path: str | Path) -> Iterator[Path]:
    """Yield a folder on the file system of `path`, and remove it afterwards."""
    target = Path(path).resolve()
    parent = target if target.exists() else target.parent
    for abandoned in (*target.glob(f"{_PREFIX}*"), *target.parent.glob(f"{_PREFIX}*")):
        _remove_if_abandoned(abandoned)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        holder = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write in {parent}: {error.strerror}. Choose another --outdir.") from error
    try:
        with holder, Path(holder.name, _OWNER).open("wb", buffering=0) as owner:
            # Some cluster file systems have no locks. The name is then left out, and no run removes the
            # folder.
            with suppress(OSError):
                fcntl.flock(owner, fcntl.LOCK_EX)
                owner.write(socket.gethostname().encode())
            # A temporary folder is private to its owner; this one gets the user's usual permissions.
            scratch = Path(holder.name, "files")
            scratch.mkdir()
            yield scratch
    except OSError as error:
        # A write that fails, as on a full disk, names no file.
        if error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror or f"Cannot write ({error})", str(parent)) from error


def _remove_if_abandoned(folder: Path) -> None:
    """Remove what a killed run left. A lock shows that a run is alive only on that run's own machine."""
    try:
        with (folder / _OWNER).open("rb") as owner:
            fcntl.flock(owner, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if owner.read() == socket.gethostname().encode():
                shutil.rmtree(folder)
                log.info("Removed %s, which a killed run left behind.", folder)
    except BlockingIOError, PermissionError:
        return
    except OSError:
        pass
    if folder.exists() and folder not in _mentioned:
        _mentioned.add(folder)
        log.warning("%s holds the unfinished files of another run. If that has ended, remove it.", folder)
