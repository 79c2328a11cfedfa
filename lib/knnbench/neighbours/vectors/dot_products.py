"""The inner loop of a matrix product of 16-bit integers, whose sums have 32 bits.

An x86 CPU multiplies and adds two neighbouring columns in one instruction, which makes this product
twice as fast as one in single precision. The sums wrap around, and are the same on every CPU.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from knnbench.neighbours.vectors.bits import emit_prefetch
from knnbench.neighbours.vectors.lanes import LANES

GROUP = 8  # rows that one call handles
STEP = 2 if llvm.get_process_triple().startswith("x86") else 1  # columns in one instruction
_FEATURES = numba.config.CPU_FEATURES or llvm.get_host_cpu_features().flatten()
_AT_ONCE = 8 if "+avx512bw" in _FEATURES else 2  # rows whose sums fit in the registers
_WORD = ir.IntType(32)


def _shuffle(builder: Any, vector: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(picks))(list(picks)))


def _read(builder: Any, data: Any, position: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [position]), kind.as_pointer()), align=2)


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _WORD(0))
    return _shuffle(builder, first, [0] * LANES)


def _add_products(builder: Any, left: Any, values: Any, total: Any) -> None:
    """Multiply each lane's STEP numbers by those in `values`, and add them to the lane's total."""
    wide = ir.VectorType(_WORD, STEP * LANES)
    right = builder.bitcast(_repeat(builder, values), left.type)
    products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    parts = [_shuffle(builder, products, range(part, STEP * LANES, STEP)) for part in range(STEP)]
    builder.store(builder.add(builder.load(total), reduce(builder.add, parts)), total)


@intrinsic
def score_group(
    _: Any, tile: Any, rows: Any, offsets: Any, first: Any, limits: Any, out: Any
) -> Any:
    """Score GROUP rows from `first` in every lane, and return whether one is below a lane's limit.

    A score is the row's uint32 offset, plus its dot product with the lane's vector. `tile` is int16
    [column // STEP, lane, column % STEP], and `rows` is int16 [row, column]. If the result is true,
    `out` gets a line of scores for each row, and then a line with their minimum.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, matrix, starts, lines = (
            context.make_array(signature.args[place])(context, builder, arguments[place])
            for place in (0, 1, 2, 5)
        )
        steps = builder.extract_value(lanes.shape, 0)
        index, sums = steps.type, ir.VectorType(_WORD, LANES)
        columns, step = builder.mul(steps, index(STEP)), ir.IntType(16 * STEP)
        numbers = [builder.add(arguments[3], index(row)) for row in range(GROUP + 1)]
        places = [builder.gep(matrix.data, [builder.mul(number, columns)]) for number in numbers]
        totals = [cgutils.alloca_once(builder, sums) for _ in range(GROUP)]

        for block in range(0, GROUP, _AT_ONCE):
            for row in range(block, block + _AT_ONCE):
                offset = _read(builder, starts.data, numbers[row], _WORD)
                builder.store(_repeat(builder, offset), totals[row])
            with cgutils.for_range(builder, steps) as loop:
                column = builder.mul(loop.index, index(STEP))
                if not block:  # meanwhile, fetch the next group
                    ahead = builder.mul(column, index(GROUP))
                    emit_prefetch(builder, builder.gep(places[GROUP], [ahead]))
                kind = ir.VectorType(ir.IntType(16), STEP * LANES)
                left = _read(builder, lanes.data, builder.mul(column, index(LANES)), kind)
                for row in range(block, block + _AT_ONCE):
                    _add_products(
                        builder, left, _read(builder, places[row], column, step), totals[row]
                    )

        scores = [builder.load(total) for total in totals]
        least = reduce(lambda a, b: builder.select(builder.icmp_unsigned("<", a, b), a, b), scores)
        below = builder.bitcast(builder.icmp_unsigned("<", least, arguments[4]), ir.IntType(LANES))
        is_below = cgutils.is_not_null(builder, below)
        with builder.if_then(is_below):
            first_line = builder.bitcast(lines.data, sums.as_pointer())
            for line, each in enumerate([*scores, least]):
                builder.store(each, builder.gep(first_line, [index(line)]), align=4)
        return is_below

    return types.boolean(tile, rows, offsets, types.intp, limits, out), generate
