"""Genetic operators on subsets, which are the rows of a boolean matrix."""

import numpy as np
from numpy.random import Generator

from knnbench.methods.selection.common.fast_random import (
    bernoulli_trials,
    integer_below,
    random_integer,
    random_positions,
    shuffle,
    stream_of,
    uniform,
)
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.vectors.bits import WORD, lowest_bit, word_of


def random_subsets(
    rng: Generator, count: int, rows: int, density: float | np.ndarray
) -> np.ndarray:
    """Draw subsets that contain each row with the probability `density`, which may vary by row."""
    return bernoulli_trials(rng, (count, rows), np.asarray(density, dtype=np.float32))


def random_pairs(rng: Generator, members: int) -> np.ndarray:
    """Pair the members at random. If their number is odd, one is left out."""
    order = np.arange(members)
    shuffle(stream_of(rng), order)
    return order[: members // 2 * 2].reshape(-1, 2)


def binary_tournament(rng: Generator, ranking: list[int]) -> int:
    """Draw two different members and return the better one. `ranking` lists them best first."""
    others = len(ranking) - 1
    first, second = divmod(random_integer(rng, (others + 1) * others), others)
    return ranking[first if first <= second else second]  # `second` does not count `first`


def tournament_winners(rng: Generator, members: np.ndarray, ranking: list[int]) -> np.ndarray:
    """Return copies of the winners of two binary tournaments."""
    return members.take((binary_tournament(rng, ranking), binary_tournament(rng, ranking)), 0)


def linear_ranking(members: int, pressure: float) -> np.ndarray:
    """Return cumulative weights, which fall from `pressure` for the best to 2 - `pressure`."""
    return np.linspace(pressure, 2 - pressure, members).cumsum()


@kernel_in_place
def roulette(stream: int, cumulative: np.ndarray, ranking: np.ndarray, parents: np.ndarray) -> None:
    """Fill `parents` with members, which are drawn with the weights of their ranks."""
    for place in range(len(parents)):
        drawn, rank = uniform(stream) * cumulative[-1], 0
        for weight in cumulative:
            rank += weight < drawn
        parents[place] = ranking[rank]


@kernel_in_place
def exchange(pair: np.ndarray, positions: np.ndarray) -> None:
    """Swap the given positions between two subsets, in place."""
    for position in positions:
        pair[0, position], pair[1, position] = pair[1, position], pair[0, position]


@kernel_in_place
def two_point_crossover(stream: int, subsets: np.ndarray, probability: float) -> None:
    """Let each two consecutive subsets swap one stretch with the given probability, in place."""
    for pair in range(len(subsets) // 2):
        if uniform(stream) < probability:
            first, second = subsets[2 * pair], subsets[2 * pair + 1]
            one = integer_below(stream, len(first) + 1)
            other = integer_below(stream, len(first) + 1)
            for row in range(np.uint64(min(one, other)), np.uint64(max(one, other))):
                first[row], second[row] = second[row], first[row]


@kernel_in_place
def sample_differences(stream: int, pair: np.ndarray, probability: float, out: np.ndarray) -> int:
    """Sample the positions at which two subsets differ, each with the given probability.

    They are written to `out`, which has room for all rows, and their number is returned.
    """
    count = 0
    for word in range(-(-pair.shape[1] // WORD)):
        differing = word_of(pair[0], word) ^ word_of(pair[1], word)
        while differing:
            out[count] = WORD * word + lowest_bit(differing)
            count += uniform(stream) < probability
            differing &= differing - 1
    return count


def uniform_crossover(rng: Generator, pair: np.ndarray, probability: float) -> None:
    positions = np.empty(pair.shape[1], np.int64)
    if count := sample_differences(stream_of(rng), pair, float(probability), positions):
        exchange(pair, positions[:count])  # equal bits need no swap


def mutate(rng: Generator, subsets: np.ndarray, to_one: float, to_zero: float) -> None:
    """Flip each 0 with probability `to_one` and each 1 with `to_zero`, in a contiguous array."""
    # Drawing a number for every bit would be slow. Draw the few bits that the higher rate hits, and
    # flip each of them with the ratio of its own rate to the higher one.
    if count := rng.binomial(subsets.size, to_one if to_one > to_zero else to_zero):
        hit = random_positions(rng, subsets.size, count)
        _flip(stream_of(rng), subsets.ravel(), hit, float(to_one), float(to_zero))


@kernel_in_place
def _flip(stream: int, bits: np.ndarray, hit: np.ndarray, to_one: float, to_zero: float) -> None:
    rate = to_one if to_one > to_zero else to_zero
    for position in hit:
        bits[position] ^= uniform(stream) * rate < (to_zero if bits[position] else to_one)
