"""How compiled kernels are declared."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run in parallel."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
