"""Sets of rows stored as bits, 64 to an int64 word, and the CPU's instructions for them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, true_bit, voidptr_t
from numba.extending import intrinsic

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.vectors.lanes import LANES, bits_true, load

WORD = 64
# Use this before mixing unsigned and signed numbers, which numba would turn into a float. It is
# `np.int64`, declared to return `int` for the type checker.
signed = cast(Callable[[Any], int], np.int64)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the position of the lowest set bit. The word must not be 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], true_bit)

    return types.int64(types.int64), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def emit_prefetch(builder: Any, address: Any) -> None:
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [voidptr_t, flag, flag, flag])
    to_read_soon = [builder.bitcast(address, voidptr_t), flag(0), flag(3), flag(1)]
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), to_read_soon)


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to load `array.flat[position]` into the cache. The position may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(data, [arguments[1]]))

    return types.none(array, types.intp), generate


def words_for(rows: int) -> int:
    """Return the number of words needed to hold a bit for each row."""
    return -(-rows // WORD)


@kernel_inlined
def word_of(subset: np.ndarray, word: int) -> int:
    """Return the 64 booleans that start at `subset[WORD * word]`, as bits."""
    start = WORD * word
    if start + WORD <= len(subset):
        return bits_true(load(subset, start)) | bits_true(load(subset, start + LANES)) << LANES
    bits = 0
    for row in range(start, len(subset)):
        bits |= signed(subset[row]) << (row - start)
    return bits


def pack(subsets: np.ndarray) -> np.ndarray:
    """Return the rows of a boolean matrix as bits, in an array [subset, word]."""
    words = np.empty((len(subsets), words_for(subsets.shape[1])), np.int64)
    _pack(subsets, words)
    return words


@kernel_in_place
def _pack(subsets: np.ndarray, words: np.ndarray) -> None:
    for subset in range(len(subsets)):
        for word in range(words.shape[1]):
            words[subset, word] = word_of(subsets[subset], word)


@kernel_in_place
def take_rows(words: np.ndarray, rows: np.ndarray) -> int:
    """Write the positions of the set bits to `rows`, in ascending order, and return their number.

    `words` is cleared.
    """
    count = 0
    for word in range(len(words)):
        bits, words[word] = words[word], 0
        while bits:
            rows[np.uint64(count)] = WORD * word + lowest_bit(bits)
            bits, count = bits & (bits - 1), count + 1
    return count
