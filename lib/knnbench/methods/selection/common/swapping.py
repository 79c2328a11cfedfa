"""The swap search, which `swap` and the generators that start from it share."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from knnbench.methods.parameters import count_of
from knnbench.methods.selection.common import margins
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.rough_distances import RoughDistances
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.neighbours.compiled import kernel_for_threads
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.neighbours.workers import Workers

# The errors that a prototype must save. At 0, it follows from the number of rows.
Price = Annotated[float, {"minimum": 0}]
Passes = tuple[tuple[float, float], ...]  # for each pass, the width tau and the share of the price

# The first passes find the rough shape with a wide margin and a low price. Later passes sharpen it
# and remove prototypes.
GROWING = ((0.1, 0.4), (0.06, 0.7), (0.04, 1.0), (0.04, 1.0))
# Many prototypes can fit every row with a narrow margin, so the second search keeps a wide one.
THINNING = ((0.15, 0.4), (0.15, 0.7), (0.15, 1.0))
DENSE_START = 2500  # the second search starts from half of the rows, but at most so many
CHECKED_ROWS = 2500  # the rows on which the first search is compared with 1-NN
# A second search runs if the first one's error rate exceeds that of 1-NN by more than this.
TOLERATED_GAP = 0.015
# What a further prototype can save by chance, as a share of the default price of `swap`.
CHANCE_SHARE = 2 / 3
SMALL_SET = 4000  # with fewer rows, the default price is higher
MAX_ROWS = 60_000  # the search uses a sample of larger sets
# The most distances from prototypes to rows that are held. A `size` may use four times as many.
MAX_DISTANCES = 2**27
CANDIDATES = (2500, 7500)  # a pass tries a third of the rows, within these bounds
# The number of extra initial prototypes rises from 0 to 256 between these numbers of rows.
EXTRA_FIRST_ROWS = (20_000, 40_000), (0, 256)
# Of a block's candidates, only the most promising eighth is tried.
TRIED_ONE_IN = 8
_BLOCK, _BLOCK_VALUES = 128, 2**17
_log = logging.getLogger(__name__)


def default_price(rows: int, moved: bool) -> float:
    """Return the default price of a prototype for this number of rows.

    It is higher for a small set, where most of what a row seems to save is chance, and for a huge
    set, where one error matters little. It is also higher if the prototypes will be `moved`, since
    fewer are then needed.
    """
    sizes = (500, SMALL_SET, 20_000, 1_000_000)
    prices = (1.8, 0.7, 0.7, 5.0) if moved else (1.2, 0.35, 0.35, 2.5)
    return float(np.exp(np.interp(np.log(rows), np.log(sizes), np.log(prices))))


def smoothing_factor(rows: int) -> float:
    """Return the factor on the width of the smoothed loss. More rows need less smoothing."""
    return float(np.interp(np.log(rows), np.log([500, SMALL_SET]), (1, 0.5)))


class _RowsOnDemand:
    """Stands for the X of a training set, of which a search needs only some rows at a time."""

    def __init__(self, train: TrainingSet) -> None:
        self._train, self.shape = train, (len(train.y), train.part_of_X([0]).shape[1])

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self._train.part_of_X(rows)


class WeightedRows(NamedTuple):
    """The training rows with their weights, and the threads that work on them."""

    X: Any  # `take` gives an array; before that, it may be `_RowsOnDemand`
    y: np.ndarray
    weights: np.ndarray  # the mean weight is 1
    manhattan: bool
    workers: Workers

    def take(self, rows: np.ndarray) -> "WeightedRows":
        X = np.empty((len(rows), self.X.shape[1]))

        def copy(first: int, last: int) -> None:
            X[first:last] = self.X[rows[first:last]]

        self.workers.share_out(copy, len(rows), self.block_rows)
        return self._replace(X=X, y=self.y[rows], weights=self.weights[rows])

    @property
    def block_rows(self) -> int:
        """The number of rows of X to work on at a time."""
        return _BLOCK_VALUES // self.X.shape[1] + 1


@contextmanager
def weighted_rows(
    train: TrainingSet, class_weight: ClassWeight, threads: int
) -> Iterator[WeightedRows]:
    weights = row_weights(train, class_weight)
    with threadpool_limits(1, "blas"), Workers(threads) as workers:
        yield WeightedRows(_RowsOnDemand(train), train.y, weights, train.manhattan, workers)


@kernel_for_threads
def _hash_rows(bits: np.ndarray, keys: np.ndarray) -> None:
    """Hash each row into `keys`, since sorting wide rows would take longer than the search."""
    for row in range(len(keys)):
        key = keys[row]
        for value in bits[row]:
            key = (key ^ value ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        keys[row] = key


def _distinct_rows(data: WeightedRows, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct rows, sorted by class, with their weights and numbers of copies.

    If there are more than MAX_ROWS, a sample of them is returned.
    """
    keys = data.y.astype(np.uint64)

    def hash_block(first: int, last: int) -> None:
        _hash_rows(np.ascontiguousarray(data.X[first:last]).view(np.uint64), keys[first:last])

    data.workers.share_out(hash_block, len(keys), data.block_rows)
    _, rows, distinct, copies = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    weights = np.bincount(distinct, data.weights)
    if len(rows) > MAX_ROWS:
        # Sample so that every class keeps some rows, and its share of the weight.
        labels, order = data.y[rows], rng.permutation(len(rows))
        counts = np.bincount(labels)
        fewest = np.clip(MAX_ROWS // np.count_nonzero(counts), 2, 50)
        quotas = np.minimum(counts, np.maximum(counts * MAX_ROWS // len(rows), fewest))
        order = order[np.argsort(labels[order], kind="stable")]
        order = order[
            np.arange(len(rows)) - (counts.cumsum() - counts)[labels[order]] < quotas[labels[order]]
        ]
        scale = counts / np.maximum(quotas, 1) * len(order) / len(rows)
        rows, weights, copies = rows[order], (weights * scale[labels])[order], copies[order]
    order = np.lexsort((rows, data.y[rows]))
    return rows[order], weights[order], copies[order]


def swap_search(
    data: WeightedRows,
    rng: Generator,
    size: float,
    price: float,
    moved: bool,
    move: Callable[[np.ndarray], Prototypes] | None = None,
) -> np.ndarray:
    """Return the rows to keep: `size` of them, or else those that save more errors than `price`.

    The search grows from a few prototypes, which overfits least. But among few prototypes a new
    one takes over a large area, so where the classes form many small regions, every single
    addition does more harm than good. If the result is clearly worse than 1-NN with all rows, a
    second search therefore thins out many prototypes, and the better result is kept.

    A `price` of 0 stands for the default, which depends on whether the rows will be `moved`.
    If `move` is given, rows that are good enough once it has moved them need no second search.
    """
    total, wanted = len(data.y), count_of(size, len(data.y))
    rows, weights, copies = _distinct_rows(data, rng)
    search = _Search(data.take(rows)._replace(weights=weights), copies == 1, wanted, total)
    first_price = price or default_price(total, moved)
    more = int(np.interp(total, *EXTRA_FIRST_ROWS))
    result = search.run(search.first_rows(more, rng), GROWING, first_price, rng)

    is_behind = search.is_behind_all_rows(result)
    # In a small set, moved prototypes fit the rows too closely for their errors to say much.
    if is_behind and move and total >= SMALL_SET:
        is_behind = search.is_behind_all_rows(result, move(np.sort(rows[result.kept])))
    if is_behind:
        # Small regions save few errors each, so they cannot pay the higher price of a small set.
        second_price = price or default_price(max(total, SMALL_SET), moved)
        many = search.first_rows(min(total // 2, DENSE_START), rng)
        second = search.run(search.thinned(many, second_price), THINNING, second_price, rng)
        by_chance = CHANCE_SHARE * default_price(total, moved=False)
        charge = np.clip(by_chance, second_price, first_price)
        result = min(result, second, key=lambda each: each.loss + charge * len(each.kept))

    kept = rows[result.kept]
    if len(kept) < wanted:
        # The search kept too few rows, so add those that lie deepest within their class.
        depth = np.full(total, np.inf)
        with np.errstate(invalid="ignore", divide="ignore"):
            depth[rows] = np.nan_to_num(result.own / result.other, nan=1)
        others = np.setdiff1d(np.arange(total), kept)
        # Rows outside the sample come next. Shuffle them, since they may be sorted by class.
        if wanted > len(rows):
            others = rng.permutation(others)
        kept = np.append(
            kept, others[np.argsort(depth[others], kind="stable")[: wanted - len(kept)]]
        )
    return np.sort(kept)


class _Result(NamedTuple):
    kept: np.ndarray  # the prototypes' positions among the rows that the search sees
    loss: float  # the smooth count of errors, at the last tau of GROWING
    own: np.ndarray  # each row's squared distance to the nearest prototype of its class
    other: np.ndarray  # the same for the nearest prototype of any other class


class _Search:
    """The search itself. Its rows are distinct and sorted by class, and represent `total` rows."""

    def __init__(self, seen: WeightedRows, is_single: np.ndarray, wanted: int, total: int) -> None:
        self._X, self._labels, self._weights, self._manhattan, self._workers = seen
        self._is_single, self._wanted, self._smoothing = is_single, wanted, smoothing_factor(total)
        self._rough = RoughDistances(self._X, self._manhattan, self._workers)
        self._capacity = max(MAX_DISTANCES // len(seen.y), 2 * len(np.unique(seen.y)))
        self._max_prototypes = min(len(seen.y), min(wanted, 4 * self._capacity) or self._capacity)

    def first_rows(self, more: int, rng: Generator) -> np.ndarray:
        """Draw two rows of each class, the heaviest classes first, and `more` of any class."""
        labels, classes = self._labels, np.unique(self._labels)
        by_weight = classes[np.argsort(-np.bincount(labels, self._weights)[classes], kind="stable")]
        spans = np.searchsorted(labels, np.column_stack([by_weight, by_weight + 1]))
        pairs = [rng.permutation(np.arange(*span))[:2] for span in spans]
        first = np.array([pair[turn] for turn in (0, 1) for pair in pairs if turn < len(pair)])
        if not more:
            return first
        return np.append(first, rng.permutation(np.setdiff1d(np.arange(len(labels)), first))[:more])

    def thinned(self, rows: np.ndarray, price: float) -> np.ndarray:
        """Remove the least useful of `rows` one by one, and return those that remain."""
        (tau, share), rows = THINNING[0], rows[: self._capacity]
        state, found = self._state(rows, len(rows), tau), np.empty(len(self._X) + 1, np.int64)
        margins.drop(state, 0.0 if self._wanted else share * price, self._max_prototypes, found)
        return rows[state.row_of != margins.FREE]

    def run(self, first: np.ndarray, passes: Passes, price: float, rng: Generator) -> _Result:
        """Improve the prototypes `first`. The price is ignored if a size is wanted."""
        rows = len(self._X)
        state = self._state(first[: self._max_prototypes], self._max_prototypes + 1, passes[0][0])
        count = min(rows, max(np.clip(rows // 3, *CANDIDATES), 2 * self._wanted))
        order = np.concatenate([rng.permutation(rows) for _ in passes])
        for number, (tau, share) in enumerate(passes):
            _log.info("pass %d of %d: %d prototypes", number + 1, len(passes), state.members.sum())
            margins.set_tau(state, tau * self._smoothing)
            candidates = order[number * count : (number + 1) * count]
            self._make_moves(state, candidates, 0.0 if self._wanted else share * price)
        margins.set_tau(state, GROWING[-1][0] * self._smoothing)
        kept = state.row_of[state.row_of != margins.FREE]
        return _Result(kept, margins.total_loss(state), *margins.nearest_of_each_kind(state))

    def is_behind_all_rows(self, result: _Result, moved: Prototypes | None = None) -> bool:
        """Whether 1-NN with all rows can be expected to make clearly fewer errors on new rows.

        It is compared with the result's rows, or with the prototypes that they were `moved` to.
        Either were fitted to these rows, so each prototype counts as one more error.
        """
        checked, of_all_rows = self._errors_of_all_rows
        of_prototypes = (result.own >= result.other)[checked]
        if moved:
            points = euclidean(moved.X)._replace(manhattan=self._manhattan)
            nearest = k_nearest(points, 1, self._X[checked], return_distance=False).rows[:, 0]
            of_prototypes = moved.y[nearest] != self._labels[checked]
        gap = np.average(of_prototypes - of_all_rows, weights=self._weights[checked])
        return bool(gap + len(result.kept) / self._weights.sum() > TOLERATED_GAP)

    @cached_property
    def _errors_of_all_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Some evenly spaced rows, and the leave-one-out errors of 1-NN on them."""
        checked = np.arange(0, len(self._X), -(-len(self._X) // CHECKED_ROWS))
        blocks = np.array_split(checked, -(-len(checked) // _BLOCK))
        return checked, np.concatenate([self._leave_one_out_errors(block) for block in blocks])

    def _leave_one_out_errors(self, rows: np.ndarray) -> np.ndarray:
        """For each of the rows, the share of its equally near neighbours that has another class."""
        distances, single = self._rough.measure(self._X[rows]), self._is_single[rows]
        distances[single, rows[single]] = np.inf
        is_nearest = distances == distances.min(axis=1, keepdims=True)
        query, neighbour = np.divmod(np.flatnonzero(is_nearest), len(self._X))
        votes = self._weights[neighbour]
        is_wrong = self._labels[neighbour] != self._labels[rows[query]]
        return np.bincount(query, votes * is_wrong) / np.bincount(query, votes)

    def _state(self, prototypes: np.ndarray, slots: int, tau: float) -> margins.Margins:
        state = margins.no_prototypes(
            self._labels, self._weights, self._is_single, slots, tau * self._smoothing
        )
        found = np.empty(len(self._X) + 1, np.int64)
        for start in range(0, len(prototypes), _BLOCK):
            some = prototypes[start : start + _BLOCK]
            for row, distances in zip(some, self._rough.measure(self._X[some]), strict=True):
                margins.add(state, row, distances, found)
        return state

    def _make_moves(self, state: margins.Margins, candidates: np.ndarray, price: float) -> None:
        """Make one pass. One thread makes a block's moves while the others measure the next."""
        length, move = min(_BLOCK, len(self._X) // 32 + 1), None
        for start in range(0, len(candidates), length):
            some = candidates[start : start + length]
            block = state, some, self._rough.measure(self._X[some], meanwhile=move), price
            savings = np.empty(len(some))
            self._workers.share_out(partial(margins.find_savings, *block, savings), len(some), 16)
            best = np.argsort(-savings, kind="stable")[: -(-len(some) // TRIED_ONE_IN)]
            move = partial(margins.try_candidates, *block, best[savings[best] > 0])
        if move:
            move()
