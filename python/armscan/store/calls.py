"""The one-byte code of a call, as `Store.calls` gives it.

The low four bits count ALT copies, and the high four the alleles called, so a missing call is 0. These
functions take numbers or arrays, in kernels too.
"""

from typing import Any

from numba.extending import register_jitable

MAX_PLOIDY = 15
MISSING = 0
# Codes run from 0 up to this.
CODES = 256


@register_jitable
def call_of(alt: Any, called: Any) -> Any:
    return called * 16 + alt


@register_jitable
def alt_copies(call: Any) -> Any:
    return call & 15


@register_jitable
def alleles_called(call: Any) -> Any:
    return call >> 4


@register_jitable
def is_called(call: Any) -> Any:
    return call > 15
