"""Operations on 64 bytes at once, for compiled kernels. LLVM lowers them for whichever CPU is at hand.

Arrays are contiguous uint8. Bit masks are int64, with bit i standing for byte i. Loads and stores obey
NUMBA_BOUNDSCHECK, as ordinary indexing does.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config

LANES = 64
intrinsic: Any = extending.intrinsic
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BYTES, _BITS = ir.VectorType(_BYTE, LANES), ir.VectorType(ir.IntType(1), LANES)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any, size: int) -> Any:
    """The address of `size` bytes at `arguments[0][arguments[1]]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if vars(config)["BOUNDSCHECK"]:
        for index in (arguments[1], builder.add(arguments[1], _WORD(size - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]], inbounds=True), kind.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_BYTES(None), builder.trunc(value, _BYTE), _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _comparison(operator: str) -> Any:
    def compare(typing: Any, array: Any, at: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            loaded = builder.load(_pointer(context, builder, signature, arguments, _BYTES, LANES), align=1)
            holds = builder.icmp_unsigned(operator, loaded, _repeat(builder, arguments[2]))
            return builder.bitcast(holds, _WORD)

        return types.int64(array, types.int64, types.int64), build

    return intrinsic(compare)


# The masks of `array[at : at + 64] == value`, and of `>= value`. Both take (array, at, value).
matches, reaches = _comparison("=="), _comparison(">=")


@intrinsic
def spread(typing: Any, array: Any, at: Any, low: Any, high: Any, base: Any) -> Any:
    """Set `array[at : at + 64]` to base + low + 2 * high, bit by bit, or to 0 where both bits are set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ones, twos = (builder.bitcast(mask, _BITS) for mask in arguments[2:4])
        values = builder.select(twos, _BYTES([2] * LANES), builder.zext(ones, _BYTES))
        values = builder.add(values, _repeat(builder, arguments[4]))
        values = builder.select(builder.and_(ones, twos), _BYTES(None), values)
        builder.store(values, _pointer(context, builder, signature, arguments, _BYTES, LANES), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64, types.int64, types.int64), build


@intrinsic
def four_bytes(typing: Any, array: Any, at: Any) -> Any:
    """`array[at : at + 4]` as one little-endian number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, ir.IntType(32), 4), align=1)

    return types.uint32(array, types.int64), build


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The index of the lowest set bit, or 64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), build


@intrinsic
def bit_count(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build
