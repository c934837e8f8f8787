"""How compiled kernels are declared, and where their machine code is cached."""

import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError

from armscan.core.progress import log

# Widens a value inside a kernel, and stops numba from compiling a callee again for each constant argument.
integer: Any = np.int64
# As an index, this spares the test for counting from the end.
unsigned: Any = np.uint64

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from armscan\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_settings: Any = numba.config


def kernel[Function: Callable](function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run in parallel."""
    return _compiled(function)


def bare_kernel[Function: Callable](function: Function) -> Function:
    """A kernel that allocates nothing. Not counting references to arrays can halve its time."""
    return _compiled(function, _nrt=False)


def inlined_kernel[Function: Callable](function: Function) -> Function:
    """A bare kernel that becomes part of its callers, because handing it its arrays would cost more than it
    does.
    """
    return _compiled(function, _nrt=False, forceinline=True)


def summing_kernel[Function: Callable](function: Function) -> Function:
    """A bare kernel whose sums may be taken in any order, and so many terms at a time."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "nsz", "contract"})


@cache
def cache_folder() -> Path | None:
    """The first usual place for machine code that can be written to, or None if there is none."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for place in filter(None, (_settings.CACHE_DIR, _PACKAGE / "__pycache__", user_cache)):
        with suppress(OSError):
            folder = Path(place, "armscan-kernels")
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    _warn_once("No folder can hold compiled code")
    return None


def _compiled(function: Callable, **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    if (root := cache_folder()) is None:
        return compiled
    # numba watches only a kernel's own file, and would go on using old code from the files that it imports.
    # So each state of all those files has a cache of its own.
    sources = _with_imports(Path(function.__code__.co_filename))
    folder = root / f"{function.__module__}-{_checksum(sources):08x}"
    usual, _settings.CACHE_DIR = _settings.CACHE_DIR, str(folder)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _warn_once(f"{root} cannot hold compiled code")
    finally:
        _settings.CACHE_DIR = usual
    compiled.compile = _despite_the_cache(compiled.compile, folder)
    return compiled


def _despite_the_cache(compile_for: Callable[[Any], Any], folder: Path) -> Callable[[Any], Any]:
    """`compile_for`, made to survive a cache that is full or damaged."""

    def compile_safely(signature: Any) -> Any:
        for _ in range(2):
            try:
                return compile_for(signature)
            except NumbaError, MemoryError:
                raise
            # A damaged file can raise anything. If only the saving failed, the next try finds the code in
            # memory.
            except Exception as error:
                shutil.rmtree(folder, ignore_errors=True)
                if isinstance(error, OSError):
                    _warn_once(f"{folder.parent} cannot hold compiled code ({error.strerror})")
        return compile_for(signature)

    return compile_safely


class _FirstCompile(event.Listener):
    """Says why a first run pauses. numba sends this event only for code that its cache lacks."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("armscan."):
            self.said = True
            log.info("Compiling for this CPU. That can take up to a minute, and only a first run needs it.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@cache
def _warn_once(cause: str) -> None:
    log.warning("%s, so every run compiles anew. Set NUMBA_CACHE_DIR to a folder that has room.", cause)


@cache
def _with_imports(source: Path) -> frozenset[Path]:
    """A source file, and those of this package that it imports at its top, directly or not."""
    found = {source}
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        stem = _PACKAGE.joinpath(*module.split("."))
        for imported in (stem, *(stem / name for name in re.findall(r"\w+", names) if stem.is_dir())):
            if (file := imported.with_suffix(".py")).is_file():
                found |= _with_imports(file)
    return frozenset(found)


@cache
def _checksum(sources: frozenset[Path]) -> int:
    return zlib.crc32(b"".join(source.read_bytes() for source in sorted(sources)))
