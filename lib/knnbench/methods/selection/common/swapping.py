"""What `swap` and the generators that start from it share: their rows, and the search itself."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from knnbench.methods.selection.common.problem import TrainingSet
from knnbench.neighbours import margins
from knnbench.neighbours.blocks import Blocks

# A count, or a share below 1. At 0, the price decides.
Size = Annotated[float, {"minimum": 0, "if": {"minimum": 1}, "then": {"type": "integer"}}]
# The errors that a prototype must save. At 0, it follows from the number of rows.
Price = Annotated[float, {"minimum": 0}]
Threads = Annotated[int, {"minimum": 1, "maximum": 1024}]
ClassWeight = Literal["uniform", "balanced"]

# Each pass's tau, and its share of the price: a wide margin and cheap rows first find the rough
# shape, which the later passes sharpen and thin out.
PASSES = ((0.1, 0.3), (0.06, 0.6), (0.04, 1.0), (0.04, 1.0))
MOST_ROWS = 60_000  # that the search sees; of more, it takes a sample
MOST_CELLS = 2**27  # of the matrix of distances from the prototypes; `size` may ask for 4 times
CANDIDATES = 1200  # of a pass, or an eighth of the rows
_BLOCK = 128  # candidates that are measured at once
_log = logging.getLogger(__name__)


def usual_price(rows: int, moved: bool) -> float:
    """In a small set, what a row seems to save is mostly chance. In a huge one, it is little.

    Prototypes that will be moved can do with fewer.
    """
    prices = (1.8, 0.7, 0.7, 5.0) if moved else (1.2, 0.35, 0.35, 2.5)
    return float(np.exp(np.interp(np.log(rows), np.log([500, 4e3, 2e4, 1e6]), np.log(prices))))


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray  # of the rows, with a mean of 1
    manhattan: bool
    pool: Executor
    threads: int

    def blocks(self, X: np.ndarray) -> Blocks:
        return Blocks(X, self.manhattan, self.pool, self.threads)


@contextmanager
def problem_of(train: TrainingSet, class_weight: ClassWeight, threads: int) -> Iterator[Problem]:
    counts, weights = np.bincount(train.y), np.ones(len(train.y))
    if class_weight == "balanced":
        weights = len(train.y) / np.count_nonzero(counts) / counts[train.y]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        yield Problem(train.X, train.y, weights, train.points.manhattan, pool, threads)


def count_of(size: float, rows: int) -> int:
    return min(rows, max(1, round(size * rows)) if 0 < size < 1 else int(size))


def _distinct(problem: Problem, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that the search sees, by class, with the weight and the number of their copies."""
    # A hash of each row, since sorting wide rows would take longer than the search.
    keys = problem.y.astype(np.uint64)
    for column in np.ascontiguousarray(problem.X).view(np.uint64).T:
        keys = (keys ^ column ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    _, rows, copies = np.unique(keys, return_index=True, return_counts=True)
    weights = problem.weights[rows] * copies
    if len(rows) > MOST_ROWS:
        # Every class keeps some rows, and its share of the weight.
        labels, order = problem.y[rows], rng.permutation(len(rows))
        counts = np.bincount(labels)
        quotas = np.minimum(counts, np.maximum(counts * MOST_ROWS // len(rows), 50))
        order = order[np.argsort(labels[order], kind="stable")]
        order = order[
            np.arange(len(rows)) - (counts.cumsum() - counts)[labels[order]] < quotas[labels[order]]
        ]
        scale = counts / np.maximum(quotas, 1) * len(order) / len(rows)
        rows, weights, copies = rows[order], (weights * scale[labels])[order], copies[order]
    order = np.lexsort((rows, problem.y[rows]))
    return rows[order], weights[order], copies[order]


def swap_search(problem: Problem, rng: Generator, size: float, price: float) -> np.ndarray:
    """The numbers of the rows to keep: `size` of them if it is set, and else those that pay."""
    wanted = count_of(size, len(problem.y))
    rows, weights, copies = _distinct(problem, rng)
    X, labels = problem.X[rows], problem.y[rows]
    blocks, classes = problem.blocks(X), np.unique(labels)
    room = max(MOST_CELLS // len(rows), 2 * len(classes))
    most = min(len(rows), min(wanted, 4 * room) or room)
    state = margins.no_prototypes(labels, weights, copies == 1, most + 1, PASSES[0][0])

    # Two random rows of each class, the heaviest classes first, as far as there is room.
    by_weight = classes[np.argsort(-np.bincount(labels, weights)[classes], kind="stable")]
    pairs = [rng.permutation(np.arange(*state.starts[each : each + 2]))[:2] for each in by_weight]
    first = np.array([pair[turn] for turn in (0, 1) for pair in pairs if turn < len(pair)])[:most]
    for start in range(0, len(first), _BLOCK):
        some = first[start : start + _BLOCK]
        for row, distances in zip(some, blocks.measure(X[some]), strict=True):
            margins.add(state, row, distances)

    count = min(len(rows), max(CANDIDATES, len(rows) // 8, 2 * wanted))
    order = np.concatenate([rng.permutation(len(rows)) for _ in PASSES])
    for number, (tau, share) in enumerate(PASSES):
        margins.set_tau(state, tau)
        candidates, cost = (
            order[number * count : (number + 1) * count],
            share * price * (not wanted),
        )
        for start in range(0, count, _BLOCK):
            some = candidates[start : start + _BLOCK]
            margins.try_candidates(state, some, blocks.measure(X[some]), cost, most)
            _log.info("pass %d of %d: %d prototypes", number + 1, len(PASSES), state.members.sum())

    kept = rows[state.row_of[state.row_of != margins.FREE]]
    if (
        len(kept) < wanted
    ):  # no other row helps or fits, so take those that are deepest within their class
        depth = np.full(len(problem.y), np.inf)
        with np.errstate(invalid="ignore", divide="ignore"):
            depth[rows] = np.nan_to_num(state.near[:, 0] / state.near[:, 2], nan=1)
        others = np.setdiff1d(np.arange(len(depth)), kept)
        kept = np.append(
            kept, others[np.argsort(depth[others], kind="stable")[: wanted - len(kept)]]
        )
    return np.sort(kept)
