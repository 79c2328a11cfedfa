"""A vector type for kernels: LANES numbers that are handled as one value, in registers.

numba vectorises simple loops, but stores every partial result in memory, which makes distances
several times slower. LLVM maps these vectors to whatever the CPU has, and each lane gets the result
that plain numbers would. Lanes hold float64 or float32 distances, uint16 ranks, uint32 row numbers
or booleans. Nothing here checks array bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
KEY_BITS, LAST_KEY = 10, 0x7FFF  # the bits of a mantissa that `as_keys` keeps, and its highest key
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


_FLOATS, _RANKS, _ROWS = _Lanes(types.float64), _Lanes(types.uint16), _Lanes(types.uint32)
_SINGLES = _Lanes(types.float32)
_VECTORS = {
    types.float32: ir.VectorType(ir.FloatType(), LANES),
    types.uint32: ir.VectorType(ir.IntType(32), LANES),
    types.float64: ir.VectorType(ir.DoubleType(), LANES),
    types.uint16: ir.VectorType(ir.IntType(16), LANES),
    types.boolean: ir.VectorType(ir.IntType(8), LANES),
}
register_model(_Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTORS[kind.dtype])
)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    assert kind.layout == "C"
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _VECTORS[kind.dtype].as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, LANES)(picks))


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + LANES]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return _Lanes(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array.flat[start : start + LANES] = lanes`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=2)

    return types.none(array, types.intp, _Lanes(array.dtype)), generate


def _broadcast(builder: Any, lanes: _Lanes, value: Any) -> Any:
    first = builder.insert_element(_VECTORS[lanes.dtype](None), value, _INDEX(0))
    return _shuffle(builder, first, first, [0] * LANES)


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """Put the value in every lane. A uint16 or float32 keeps its type; others become float64."""
    lanes = _Lanes(value) if value in (types.uint16, types.float32) else _FLOATS

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, lanes, *arguments)

    return lanes(lanes.dtype), generate


@intrinsic
def broadcast_row(_: Any, row: Any) -> Any:
    """Put a row number in every lane, as a uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, _ROWS, *arguments)

    return _ROWS(types.uint32), generate


def _compare(builder: Any, kind: _Lanes, symbol: str, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if kind in (_FLOATS, _SINGLES) else builder.icmp_unsigned
    return compare(symbol, left, right)


def _as_bits(builder: Any, answers: Any) -> Any:
    return builder.zext(builder.bitcast(answers, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left < right, then, otherwise)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, "<", *arguments[:2]), *arguments[2:])

    return then(left, left, then, then), generate


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """`np.where(left < right, left, right)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, "<", *arguments), *arguments)

    return left(left, left), generate


@intrinsic
def where_equal(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left == right, then, otherwise)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, "==", *arguments[:2]), *arguments[2:])

    return then(left, left, then, then), generate


@intrinsic
def bits_at_most(_: Any, left: Any, right: Any) -> Any:
    """A number whose bit i is `left[i] <= right[i]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_bits(builder, _compare(builder, left, "<=", *arguments))

    return types.int64(left, left), generate


@intrinsic
def bits_equal(_: Any, left: Any, right: Any) -> Any:
    """A number whose bit i is `left[i] == right[i]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_bits(builder, _compare(builder, left, "==", *arguments))

    return types.int64(left, left), generate


@intrinsic
def where_bit(_: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    """Take lane i from `then` if bit i is set, and from `otherwise` if it is not."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        low = builder.trunc(arguments[0], ir.IntType(LANES))
        return builder.select(
            builder.bitcast(low, ir.VectorType(ir.IntType(1), LANES)), *arguments[1:]
        )

    return then(types.int64, then, then), generate


@intrinsic
def leading_bits(_: Any, floats: Any) -> Any:
    """Convert floats to uint16 keys, such that a larger float never has a smaller key.

    A negative float gives 0.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        singles, words = ir.VectorType(ir.FloatType(), LANES), _VECTORS[types.uint32]
        bits = builder.bitcast(builder.fptrunc(arguments[0], singles), words)
        bits = builder.select(builder.icmp_signed("<", bits, words(None)), words(None), bits)
        return builder.trunc(builder.lshr(bits, words([15] * LANES)), _VECTORS[types.uint16])

    return _RANKS(_FLOATS), generate


@intrinsic
def as_keys(_: Any, floats: Any, floor: Any) -> Any:
    """`np.clip((floats.view(np.int64) >> 52 - KEY_BITS) - floor, 0, LAST_KEY)`, as uint16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        longs, words = ir.VectorType(ir.IntType(64), LANES), _VECTORS[types.uint32]
        high = builder.lshr(builder.bitcast(arguments[0], longs), longs([32] * LANES))
        keys = builder.lshr(builder.trunc(high, words), words([20 - KEY_BITS] * LANES))
        keys = builder.sub(keys, _broadcast(builder, _ROWS, arguments[1]))
        for symbol, end in (("<", words(None)), (">", words([LAST_KEY] * LANES))):
            keys = builder.select(builder.icmp_signed(symbol, keys, end), end, keys)
        return builder.trunc(keys, _VECTORS[types.uint16])

    return _RANKS(_FLOATS, types.int32), generate


@intrinsic
def scale_keys(_: Any, keys: Any, factors: Any) -> Any:
    """`np.minimum(keys * factors // 256, LAST_KEY)`, without overflow."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = _VECTORS[types.uint32]
        product = builder.mul(*(builder.zext(each, words) for each in arguments))
        product, last = builder.lshr(product, words([8] * LANES)), words([LAST_KEY] * LANES)
        product = builder.select(builder.icmp_unsigned("<", product, last), product, last)
        return builder.trunc(product, _VECTORS[types.uint16])

    return _RANKS(_RANKS, _RANKS), generate


@intrinsic
def narrow(_: Any, rows: Any) -> Any:
    """Convert row numbers below 2**16 to uint16, which takes half the instructions to handle."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.trunc(arguments[0], _VECTORS[types.uint16])

    return _RANKS(_ROWS), generate


@intrinsic
def widen(_: Any, rows: Any) -> Any:
    """Convert uint16 row numbers back to uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(arguments[0], _VECTORS[types.uint32])

    return _ROWS(_RANKS), generate


def _call(builder: Any, name: str, lanes: _Lanes, arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
    full_name = f"llvm.{name}.v{LANES}f{lanes.dtype.bitwidth}"
    return builder.call(get_or_insert_function(builder.module, kind, full_name), arguments)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total`

    Some CPUs round this once and others twice, so use it only where rounding changes no result.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", total, arguments)

    return total(total, total, total), generate


@intrinsic
def bits_true(_: Any, booleans: Any) -> Any:
    """A number whose bit i is `booleans[i]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (lanes,) = arguments
        return _as_bits(builder, _compare(builder, booleans, "!=", lanes, lanes.type(None)))

    return types.int64(booleans), generate


@intrinsic
def absolute(_: Any, floats: Any) -> Any:
    """`abs(floats)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fabs", floats, arguments)

    return floats(floats), generate


def _reduce(builder: Any, lanes: _Lanes, extreme: str, vector: Any) -> Any:
    name = f"f{extreme}.v{LANES}f64" if lanes == _FLOATS else f"u{extreme}.v{LANES}i16"
    kind = ir.FunctionType(vector.type.element, [vector.type])
    function = get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{name}")
    return builder.call(function, [vector], fastmath=["nnan"] * (lanes == _FLOATS))


@intrinsic
def smallest(_: Any, lanes: Any) -> Any:
    """`lanes.min()`. No lane may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _reduce(builder, lanes, "min", *arguments)

    return lanes.dtype(lanes), generate


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """`lanes.max()`. No lane may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _reduce(builder, lanes, "max", *arguments)

    return lanes.dtype(lanes), generate


def _define(symbol: Callable[..., Any], instructions: dict[_Lanes, str]) -> None:
    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if left == right and left in instructions else None

    @lower_builtin(symbol, _Lanes, _Lanes)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instructions[signature.return_type])(*arguments)


_define(operator.add, {_FLOATS: "fadd", _SINGLES: "fadd", _RANKS: "add"})
_define(operator.sub, {_FLOATS: "fsub", _SINGLES: "fsub", _RANKS: "sub"})
_define(operator.mul, {_FLOATS: "fmul"})
_define(operator.or_, {_RANKS: "or_"})
_define(operator.xor, {_RANKS: "xor"})
