"""Squared distances from some rows to all, in single precision, for searches that need very many.

They are coarser than those of `distance`, but like them the same on any CPU and for any number of
threads. Wide rows are rounded to whole numbers so small that a matrix product of them is exact.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads

PRODUCT_FROM_COLUMNS = 48
_CHUNK = 512  # rows whose sums stay in the first-level cache
# The longest row. No partial sum of a product passes its square, which a float32 holds exactly.
_LENGTH = 2.0**11.9


class Blocks:
    """`unit` times a result is the squared distance in the units of X."""

    def __init__(
        self, X: np.ndarray, manhattan: bool, pool: Executor | None = None, threads: int = 1
    ) -> None:
        self.rows, self._manhattan = len(X), manhattan
        self._pool, self._threads = pool, threads if pool else 1
        self._centre = np.median(X[:: len(X) // 1000 + 1], axis=0)
        extent = float((X.max(axis=0) - X.min(axis=0)).max()) or 1.0
        lengths = np.concatenate(
            [np.linalg.norm((part - self._centre) / extent, axis=1) for part in _parts(X)]
        )
        longest = float(lengths.max()) or 1.0
        # Beside a far outlier, rounding would leave the other rows too few steps.
        is_even = 32 * np.median(lengths) >= longest
        self._by_product = X.shape[1] >= PRODUCT_FROM_COLUMNS and is_even and not manhattan
        self._factor = 2.0 ** math.floor(math.log2(_LENGTH / longest / extent))
        self.unit = self._factor**-2
        values = np.concatenate([self._coded(part) for part in _parts(X)])
        if self._by_product:
            self._values, self._squares = values, np.einsum("ij,ij->i", values, values)
        else:  # as [chunk, column, row], so that one instruction serves many rows
            padded = np.pad(values, [(0, -len(values) % _CHUNK), (0, 0)])
            self._values = padded.reshape(-1, _CHUNK, values.shape[1]).transpose(0, 2, 1).copy()

    def _coded(self, X: np.ndarray) -> np.ndarray:
        values = (X - self._centre) * self._factor
        if not self._by_product:
            return np.pad(values, [(0, 0), (0, -X.shape[1] % 4)]).astype(np.float32)
        excess = np.linalg.norm(values, axis=1, keepdims=True) / _LENGTH
        return np.rint(values / np.maximum(excess, 1)).astype(np.float32)

    def measure(self, queries: np.ndarray) -> np.ndarray:
        """[query, row]"""
        coded, chunks = self._coded(queries), -(-self.rows // _CHUNK)
        out = np.empty((len(coded), self.rows), np.float32)

        def measure_share(first: int, last: int) -> None:
            if not self._by_product:
                return _by_differences(coded, self._values, first, last, self._manhattan, out)
            rows, squares = (
                slice(first * _CHUNK, last * _CHUNK),
                np.einsum("ij,ij->i", coded, coded),
            )
            products = coded @ self._values[rows].T
            return _from_products(products, squares, self._squares[rows], rows.start, out)

        self.share_out(measure_share, chunks)
        return out

    def share_out(self, work: Callable[[int, int], None], count: int) -> None:
        """Each thread gets a stretch of `range(count)`."""
        ends = [count * share // self._threads for share in range(self._threads + 1)]
        others = [
            self._pool.submit(work, *ends[n : n + 2]) for n in range(1, len(ends) - 1) if self._pool
        ]
        work(*ends[:2])
        for other in others:
            other.result()


def _parts(X: np.ndarray) -> list[np.ndarray]:
    """So that no temporary is as large as X."""
    return [X[start : start + 4096] for start in range(0, len(X), 4096)]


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
