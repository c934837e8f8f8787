"""Kernels that read numbers from text, which has at least eight more bytes after its last line."""

import numpy as np

from armscan.core.intervals import MAX_POSITION
from armscan.core.kernels import bare_kernel, inlined_kernel, integer
from armscan.core.simd import four_bytes

_ZERO, _DOT, _MINUS, _PLUS, _E = b"0.-+e"
_LOWER_CASE = 0x20
# A float32 holds no more digits, and no larger or smaller powers of ten.
_MOST_DIGITS, _WIDEST = 10**17, 60
_POWERS = 10.0 ** np.arange(-_WIDEST, _WIDEST + 1)


@inlined_kernel
def whole_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """The number at `at` (-1 if there is none, or it is too large for a position), and its end."""
    value, start = 0, at
    while _ZERO <= text[np.uint64(at)] <= _ZERO + 9 and value <= MAX_POSITION:
        value = 10 * value + text[np.uint64(at)] - _ZERO
        at += 1
    return value if at > start and value <= MAX_POSITION else -1, at


@inlined_kernel
def real_number(text: np.ndarray, at: int) -> tuple[float, int]:
    """The decimal number at `at` (NaN if there is none), and its end."""
    # C's printf writes six decimals, and such a number is read in one step.
    letters = (integer(four_bytes(text, at)) | integer(four_bytes(text, at + 4)) << 32) ^ 0x3030303030302E30
    all_digits = (letters | letters + 0x7676767676767F76) & -0x7F7F7F7F7F7F7F80 == 0
    if all_digits and text[np.uint64(at + 8)] <= ord(" "):
        digits = (letters & 255) << 8 | letters & ~0xFFFF
        digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
        digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF
        return ((digits * 10_000 + (digits >> 32)) & 0xFFFFFFFF) * 1e-6, at + 8
    return _any_real_number(text, at)


@bare_kernel
def _any_real_number(text: np.ndarray, at: int) -> tuple[float, int]:
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += (text[at] == _MINUS) | (text[at] == _PLUS)
    digits, power, seen, fraction = 0, 0, False, False
    while True:
        letter = text[np.uint64(at)]
        if _ZERO <= letter <= _ZERO + 9:
            kept, seen = digits < _MOST_DIGITS, True
            digits, power = 10 * digits + letter - _ZERO if kept else digits, power + (not kept) - fraction
        elif letter == _DOT and not fraction:
            fraction = True
        else:
            break
        at += 1
    if seen and text[at] | _LOWER_CASE == _E:
        negative = text[at + 1] == _MINUS
        exponent, at = whole_number(text, at + 1 + (negative | (text[at + 1] == _PLUS)))
        seen, power = exponent >= 0, power + (-exponent if negative else exponent)
    return sign * digits * _POWERS[min(max(power, -_WIDEST), _WIDEST) + _WIDEST] if seen else np.nan, at
