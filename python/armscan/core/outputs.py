"""Results appear whole or not at all, and replace only what armscan itself wrote."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from armscan.core.errors import InputError
from armscan.core.provenance import signature
from armscan.core.scratch import scratch_directory

MANIFEST = ".armscan-files.json"

# Files and folders that a command reads. None stands for an option that was not given.
Inputs = Iterable[str | os.PathLike[str] | None]


@contextmanager
def output_directory(
    path: str | Path, names: Iterable[str] = (), inputs: Inputs = (), keep: str | Path | None = None
) -> Iterator[Path]:
    """Yield a scratch folder whose files move to `path` if the block succeeds.

    What an earlier run of the same command left in `path` is replaced or removed, and all else is left
    alone. `names` are files that the block will write: one that is in the way is refused at once, and so is
    any of `inputs` that would be lost. The file `keep` stays as it is, even if the block writes its name.
    """
    check_output(path, names, inputs, keep)
    target = Path(path).resolve()
    kept = _names_in(target, [keep])
    with scratch_directory(target) as scratch:
        yield scratch
        files = (file for file in scratch.rglob("*") if file.is_file())
        written = {file.relative_to(scratch).as_posix(): signature(file) for file in sorted(files)}
        own = _own_files(target)
        moved = [name for name in written if name not in kept]
        listed = {name: written[name] for name in moved} | {name: own[name] for name in kept if name in own}
        (scratch / MANIFEST).write_text(json.dumps(listed))
        if not target.exists():
            scratch.rename(target)
            return
        if obstacle := _obstacle(target, own, moved):
            rescued = Path(tempfile.mkdtemp(prefix="armscan-results-", dir=target))
            scratch.replace(rescued)
            raise InputError(f"{obstacle} The finished results are in {rescued}.")
        for name in own.keys() - kept:
            (target / name).unlink()
        for name in [MANIFEST, *moved]:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(scratch / name, target / name)


def check_output(
    path: str | Path, names: Iterable[str] = (), inputs: Inputs = (), keep: str | Path | None = None
) -> None:
    """Refuse a folder to which `names` cannot be written without loss. Nothing is written."""
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path} is a file, not a folder. Choose another --outdir.")
    own, names = _own_files(target), list(names)
    # Which figures a run writes is known only at its end, so any result that was edited counts as in the way.
    edited = [name for name in _listed(target) if name not in own and name not in _names_in(target, [keep])]
    if obstacle := _obstacle(target, own, names) or _obstacle(target, {}, edited):
        raise InputError(obstacle)
    for name in _names_in(target, inputs):
        if any(Path(file).is_relative_to(name) for file in own):
            raise InputError(
                f"{target / name} is an input, and writing to {path} would replace or remove it. "
                "Copy it elsewhere, or choose another folder to write to."
            )


def _names_in(target: Path, paths: Inputs) -> set[str]:
    """The names within `target` of those `paths` that lie there."""
    resolved = (Path(path).resolve() for path in paths if path is not None)
    return {path.relative_to(target).as_posix() for path in resolved if path.is_relative_to(target)}


def _listed(target: Path) -> dict[str, list[int]]:
    """The files of an earlier run that are still in `target`, with the signatures that they had then."""
    try:
        listed = dict(json.loads((target / MANIFEST).read_text()))
    except OSError, ValueError, TypeError:
        return {}
    present = (name for name in listed if (target / name).is_file())
    return {name: listed[name] for name in present if (target / name).resolve().is_relative_to(target)}


def _own_files(target: Path) -> dict[str, list[int]]:
    """Files that an earlier run wrote and that nobody has changed since."""
    return {name: then for name, then in _listed(target).items() if signature(target / name) == then}


def _obstacle(target: Path, own: Collection[str], names: Collection[str]) -> str | None:
    """Why files of these `names` cannot go to `target`."""
    if own and names and not any(name in own for name in names):
        return f"{target} holds the results of another armscan command. Choose another --outdir."
    for name in names:
        folders = (target / folder for folder in Path(name).parents)
        blocked = [folder for folder in folders if os.path.lexists(folder) and not folder.is_dir()]
        if name not in own and os.path.lexists(target / name):
            blocked.append(target / name)
        if blocked:
            return (
                f"{blocked[0]} is in the way, and armscan did not write it, or it has been edited since. "
                "Move it, or choose another --outdir."
            )
    return None
