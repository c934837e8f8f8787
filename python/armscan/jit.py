"""How compiled kernels are declared.

This uses numba's cache class, which is not public, so pyproject.toml caps numba at the tested version.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable)

# Widens a value inside a kernel, and stops numba from compiling a callee again for each constant argument.
integer: Any = np.int64
# As an index, this spares the test for counting from the end.
unsigned: Any = np.uint64


class _Cache(FunctionCache):
    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        # numba watches only a kernel's own file, and would go on using old code from those that it calls.
        self._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename).parent)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load machine code without first importing numba's whole compiler, which takes 0.2 s a process."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


@cache
def _stamp(package: Path) -> list[int]:
    return [zlib.crc32(path.read_bytes()) for path in (Path(__file__), *sorted(package.glob("*.py")))]


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run in parallel.

    A kernel may use kernels and constants of its own package only, as the cache watches no other.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled.targetoptions["no_cfunc_wrapper"] = True
    compiled._cache = _Cache(function)
    return compiled


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. Not counting references to arrays can halve its time."""
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def summing_kernel(function: Function) -> Function:
    """A bare kernel whose sums may be taken in any order, and so many terms at a time."""
    compiled: Any = bare_kernel(function)
    compiled.targetoptions["fastmath"] = {"reassoc", "nsz", "contract"}
    return compiled
