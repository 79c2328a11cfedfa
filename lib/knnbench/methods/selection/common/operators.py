"""Genetic operators on subsets, which are the rows of a boolean matrix."""

import numpy as np
from numpy.random import Generator


def random_subsets(
    rng: Generator, count: int, rows: int, density: float | np.ndarray
) -> np.ndarray:
    """Subsets that hold each row with the given probability: one for all rows, or one each."""
    return rng.random((count, rows), dtype=np.float32) < np.asarray(density, dtype=np.float32)


def random_positions(rng: Generator, length: int, count: int) -> np.ndarray:
    return rng.choice(length, count, replace=False, shuffle=False)


def random_pairs(rng: Generator, members: int) -> np.ndarray:
    """The members two by two; of an odd number, one sits out."""
    return rng.permutation(members)[: members // 2 * 2].reshape(-1, 2)


def binary_tournament(rng: Generator, ranking: np.ndarray) -> int:
    """The better of two different members drawn at random. `ranking` lists them best first."""
    first, second = divmod(int(rng.integers(len(ranking) * (len(ranking) - 1))), len(ranking) - 1)
    return int(ranking[min(first, second + (second >= first))])


class LinearRanking:
    """Draws parents with a weight that falls from `pressure` for the best to 2 - `pressure`."""

    def __init__(self, members: int, pressure: float) -> None:
        self.cumulative = np.linspace(pressure, 2 - pressure, members).cumsum()

    def draw(self, rng: Generator, ranking: np.ndarray, count: int) -> np.ndarray:
        return ranking[self.cumulative.searchsorted(rng.random(count) * self.cumulative[-1])]


def exchange(pair: np.ndarray, positions: np.ndarray | slice) -> None:
    """Swap the given positions between two subsets, in place."""
    first, second = pair
    differing = first[positions] ^ second[positions]
    first[positions] ^= differing
    second[positions] ^= differing


def two_point_crossover(rng: Generator, pair: np.ndarray) -> None:
    cuts = int(rng.integers(pair.shape[1] + 1)), int(rng.integers(pair.shape[1] + 1))
    exchange(pair, slice(min(cuts), max(cuts)))


def uniform_crossover(rng: Generator, pair: np.ndarray, probability: float) -> None:
    differing = np.flatnonzero(pair[0] != pair[1])  # swapping the others changes nothing
    exchange(pair, differing[rng.random(len(differing)) < probability])


def mutate(rng: Generator, subsets: np.ndarray, to_one: float, to_zero: float) -> None:
    """Flip each 0 with probability `to_one` and each 1 with `to_zero`, in place."""
    # Draw the few bits that the higher rate hits, not a number for every bit; then thin them.
    rate = max(to_one, to_zero)
    hit = random_positions(rng, subsets.size, rng.binomial(subsets.size, rate))
    bits = subsets.take(hit)
    flip = rng.random(len(hit)) * rate < np.where(bits, to_zero, to_one)
    subsets.put(hit, bits ^ flip)
