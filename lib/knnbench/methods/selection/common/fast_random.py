"""Faster ways to draw exactly the random numbers that a `Generator` would give.

Passing a `Generator` to a kernel, or asking it for one integer, takes longer than the real work of
a generation. A kernel is therefore given a `stream`: the address of the generator's `bitgen_t`,
which is NumPy's interface for C.
"""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import voidptr_t
from numba.extending import intrinsic
from numpy.random import Generator

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.vectors.bits import signed


def stream_of(rng: Generator) -> int:
    """Return the address of the generator's state, which is valid as long as `rng` exists."""
    return rng.bit_generator.ctypes.bit_generator.value


def _call(builder: Any, stream: Any, field: int, result: Any) -> Any:
    fields = builder.inttoptr(stream, voidptr_t.as_pointer())
    state, function = (builder.load(builder.gep(fields, [ir.IntType(32)(n)])) for n in (0, field))
    kind = ir.FunctionType(result, [voidptr_t])
    return builder.call(builder.bitcast(function, kind.as_pointer()), [state])


@intrinsic
def _next_uint32(_: Any, stream: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(_call(builder, arguments[0], 2, ir.IntType(32)), ir.IntType(64))

    return types.uint64(types.int64), generate


@intrinsic
def uniform(_: Any, stream: Any) -> Any:
    """Draw as `rng.random()` does."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, arguments[0], 3, ir.DoubleType())

    return types.float64(types.int64), generate


@kernel_inlined
def integer_below(stream: int, bound: int) -> int:
    """Draw as `rng.integers(bound)` does, for a bound below 2**32.

    D. Lemire, "Fast random integer generation in an interval", ACM TOMACS 29(1) (2019).
    """
    if bound == 1:
        return 0
    while True:
        product = _next_uint32(stream) * np.uint64(bound)
        low = signed(np.uint32(product))
        if low >= bound or low >= 2**32 % bound:
            return signed(product >> np.uint64(32))


def random_integer(rng: Generator, bound: int) -> int:
    """Draw as `rng.integers(bound)` does."""
    return integer_below(stream_of(rng), bound) if 0 < bound < 2**32 else int(rng.integers(bound))


def bernoulli_trials(rng: Generator, shape: tuple[int, int], chances: np.ndarray) -> np.ndarray:
    """Compute `rng.random(shape, np.float32) < chances`, with half as many calls to PCG64."""
    source, count = rng.bit_generator, shape[0] * shape[1]
    if type(source) is not np.random.PCG64 or sys.byteorder != "little" or not count:
        return rng.random(shape, np.float32) < chances
    # NumPy makes a float32 from the top 24 bits of half a 64-bit word, and saves the other half for
    # the next draw. A saved half at either end is drawn in the ordinary way.
    words, spare = np.empty(count, np.uint32), source.state["has_uint32"]
    end = count - (count - spare) % 2
    if spare:
        words[0] = _next_half(source)
    words[spare:end] = source.random_raw((end - spare) // 2).view(np.uint32)
    if end < count:
        words[end] = _next_half(source)
    words >>= 8
    return words.reshape(shape) < np.ceil(chances * 2**24).astype(np.uint32)


def _next_half(source: np.random.BitGenerator) -> int:
    return source.ctypes.next_uint32(source.ctypes.state)


def random_positions(rng: Generator, length: int, count: int) -> np.ndarray:
    """Draw as `rng.choice(length, count, replace=False, shuffle=False)` does."""
    if length > 10_000 and not (count <= length // 20 and length < 2**32):
        return rng.choice(length, count, replace=False, shuffle=False)
    positions = np.empty(count, np.int64)
    _sample(stream_of(rng), np.zeros(length, np.bool_), positions)
    return positions


@kernel_in_place
def _sample(stream: int, taken: np.ndarray, positions: np.ndarray) -> None:
    """Fill `positions` with a sample without replacement, by Floyd's algorithm."""
    for place in range(len(positions)):
        highest = len(taken) - len(positions) + place
        drawn = integer_below(stream, highest + 1)
        positions[place] = highest if taken[drawn] else drawn
        taken[positions[place]] = True


@kernel_in_place
def shuffle(stream: int, values: np.ndarray) -> None:
    """Shuffle fewer than 2**32 values as `rng.shuffle(values)` does."""
    mask = 2**32 - 1
    for last in range(len(values) - 1, 0, -1):
        while mask >> 1 >= last:
            mask >>= 1
        drawn = last + 1
        while drawn > last:
            drawn = signed(_next_uint32(stream)) & mask
        values[last], values[drawn] = values[drawn], values[last]
