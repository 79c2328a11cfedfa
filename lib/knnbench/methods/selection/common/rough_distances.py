"""Fast squared distances in single precision, for `swap` and for moving prototypes.

They are less precise than those of `neighbours.distance`, but they too are the same on any CPU and
for any number of threads. Wide rows are rounded to integers so small that their matrix product is
exact.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads
from knnbench.neighbours.workers import Workers

PRODUCT_FROM_COLUMNS = 48
_CHUNK = 512  # rows whose sums stay in the first-level cache
_PIECE = 2**17  # values that a thread takes at a time, which stay in the second-level cache
# Rows are scaled to at most this length. No partial sum of a product then exceeds its square, which
# a float32 holds exactly.
_LENGTH = 2.0**11.9
# A row may be _SPREAD times as long as the median. Scaling to a longer one (such as a missing value
# coded as 3.4e38) would make the others' squares underflow, so it is clipped at _LARGEST.
_SPREAD, _LARGEST = 2.0**40, 2.0**30


class RoughDistances:
    """Measures from any queries to the rows of X. Multiply a result by `unit` to get X's units."""

    def __init__(self, X: np.ndarray, manhattan: bool, workers: Workers) -> None:
        self.rows, self._manhattan, self._workers = len(X), manhattan, workers
        self._centre = np.median(X[:: len(X) // 200 + 1], axis=0)
        self._piece = max(_PIECE // X.shape[1] // _CHUNK, 1) * _CHUNK
        lengths = np.empty(len(X))
        workers.share_out(partial(_lengths, X, self._centre, lengths), len(X), self._piece)
        typical = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
        longest = min(float(lengths.max()) or 1.0, _SPREAD * typical)
        self._factor = 2.0 ** math.floor(math.log2(_LENGTH / longest))
        # With a far outlier, rounding to integers would leave the other rows too few distinct
        # values.
        is_even = 32 * float(np.median(lengths)) >= longest
        self._by_product = (
            X.shape[1] >= PRODUCT_FROM_COLUMNS
            and is_even
            and not manhattan
            # Rounding must not merge neighbours, as it would if one column's scale dwarfs the rest.
            and _usual_gap(X) * self._factor >= 2 * math.sqrt(X.shape[1])
        )
        self.unit = self._factor**-2
        self._width = X.shape[1] + -X.shape[1] % 4
        self._values = np.empty((len(X) + -len(X) % _CHUNK, self._width), np.float32)
        self._squares = np.empty(len(self._values), np.float32)
        workers.share_out(partial(self._store, X), len(self._values), self._piece)

    def _store(self, X: np.ndarray, first: int, last: int) -> None:
        values = self._coded(X[first:last], last - first)
        self._squares[first:last] = np.einsum("ij,ij->i", values, values)
        if not self._by_product:  # as [chunk, column, row], so one instruction serves many rows
            values = values.reshape(-1, _CHUNK, self._width).transpose(0, 2, 1)
        self._values[first:last] = values.reshape(-1, self._width)

    def _coded(self, X: np.ndarray, rows: int) -> np.ndarray:
        out = np.zeros((rows, self._width), np.float32)
        _code(np.ascontiguousarray(X), self._centre, self._factor, self._by_product, out)
        return out

    def measure(
        self, queries: np.ndarray, meanwhile: Callable[[], object] | None = None
    ) -> np.ndarray:
        """Return squared distances as [query, row]. For `meanwhile`, see `Workers.share_out`."""
        out = np.empty((len(queries), self.rows), np.float32)
        measure = partial(self._measure_into, self._coded(queries, len(queries)), out)
        self._workers.share_out(measure, self.rows, 4 * _CHUNK, meanwhile)
        return out

    def _measure_into(self, coded: np.ndarray, out: np.ndarray, first: int, last: int) -> None:
        """Fill `out` for the rows from `first` to `last`. `first` must start a chunk."""
        if self._by_product:
            products, squares = coded @ self._values[first:last].T, self._squares[first:last]
            _from_products(products, np.einsum("ij,ij->i", coded, coded), squares, first, out)
        else:
            chunks = self._values.reshape(-1, self._width, _CHUNK)
            _by_differences(
                coded, chunks, first // _CHUNK, -(-last // _CHUNK), self._manhattan, out
            )


def _usual_gap(X: np.ndarray) -> float:
    """Estimate the median distance from a row to the nearest different row, from a sample."""
    sample, gaps = np.ascontiguousarray(X[:: len(X) // 1000 + 1]), []
    lengths = np.empty(len(sample))
    for row in sample[:: len(sample) // 9 + 1]:
        _lengths(sample, row, lengths, 0, len(sample))
        gaps.append(lengths.min(where=lengths > 0, initial=np.inf))
    return float(np.median(gaps))


@kernel_for_threads
def _lengths(X: np.ndarray, centre: np.ndarray, out: np.ndarray, first: int, last: int) -> None:
    for row in range(first, last):
        largest, total = 1e-300, 0.0  # dividing by the largest keeps the squares in range
        for column in range(len(centre)):
            largest = max(largest, abs(X[row, column] - centre[column]))
        for column in range(len(centre)):
            value = (X[row, column] - centre[column]) * (1 / largest)
            total += value * value
        out[row] = np.sqrt(total) * largest


@kernel_for_threads
def _code(X: np.ndarray, centre: np.ndarray, factor: float, whole: bool, out: np.ndarray) -> None:
    """Centre and scale the rows. With `whole`, shorten any that is too long, and round them."""
    for row in range(len(X)):
        total = 0.0
        for column in range(len(centre) * whole):
            value = (X[row, column] - centre[column]) * factor
            total += value * value
        scale = factor / max(np.sqrt(total) / _LENGTH, 1.0)
        for column in range(len(centre)):
            value = (X[row, column] - centre[column]) * scale
            out[row, column] = np.rint(value) if whole else min(max(value, -_LARGEST), _LARGEST)


@kernel_for_threads
def _by_differences(
    queries: np.ndarray, chunks: np.ndarray, first: int, last: int, manhattan: bool, out: np.ndarray
) -> None:
    sums = np.empty(_CHUNK, np.float32)
    for chunk in range(first, last):
        start = chunk * _CHUNK
        for query in range(len(queries)):
            sums[:] = 0
            for column in range(0, queries.shape[1], 4):
                a, b = chunks[chunk, column], chunks[chunk, column + 1]
                c, d = chunks[chunk, column + 2], chunks[chunk, column + 3]
                p, q = queries[query, column], queries[query, column + 1]
                r, s = queries[query, column + 2], queries[query, column + 3]
                if manhattan:
                    for row in range(_CHUNK):
                        near = abs(a[row] - p) + abs(b[row] - q)
                        sums[row] += near + (abs(c[row] - r) + abs(d[row] - s))
                else:
                    for row in range(_CHUNK):
                        w, x, y, z = a[row] - p, b[row] - q, c[row] - r, d[row] - s
                        sums[row] += (w * w + x * x) + (y * y + z * z)
            target = out[query, start : start + _CHUNK]
            for row in range(len(target)):
                target[row] = sums[row] * sums[row] if manhattan else sums[row]


@kernel_for_threads
def _from_products(
    products: np.ndarray, of_queries: np.ndarray, of_rows: np.ndarray, start: int, out: np.ndarray
) -> None:
    for query in range(len(products)):
        line, target = products[query], out[query, start:]
        for row in range(len(line)):
            target[row] = (of_queries[query] - line[row]) + (of_rows[row] - line[row])
