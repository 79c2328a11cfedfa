"""`swap` and `swap-lvq` on shapes with many small regions, against 1-NN on all rows.

Each seed draws new training rows and 10,000 test rows. A gap is a method's test accuracy minus that
of 1-NN on the same rows, in points. The table gives its mean, and its worst value in brackets.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from benchmarks.timing import Row
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.neighbours.distance import euclidean
from knnbench.tasks.common.lookup import find_method

SEEDS = {1000: 20, 3000: 20, 10_000: 5}  # by the number of training rows
TEST_ROWS = 10_000
METHODS = ("swap", "swap-lvq")

Sample = tuple[np.ndarray, np.ndarray]  # rows and their classes
Shape = Callable[[Generator, int], Sample]


def board(rng: Generator, rows: int, cells: tuple[int, ...]) -> Sample:
    """A checkerboard with so many cells along each axis."""
    X = rng.random((rows, len(cells)))
    return X, (X * cells).astype(int).sum(axis=1) % 2


def rings(rng: Generator, rows: int) -> Sample:
    """Eight rings of equal width in a disc, whose classes alternate."""
    radius, angle = np.sqrt(rng.random(rows)), rng.uniform(0, 2 * np.pi, rows)
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return X, (8 * radius).astype(int) % 2


def spirals(rng: Generator, rows: int) -> Sample:
    """Two interleaved arms of four turns each."""
    y, radius = rng.integers(2, size=rows), np.sqrt(rng.random(rows))
    angle = 8 * np.pi * radius + np.pi * y
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return X + rng.normal(scale=0.02, size=X.shape), y


def clusters(rng: Generator, rows: int) -> Sample:
    """Two hundred tight clusters in five dimensions, each of one of three classes."""
    centres, classes = rng.random((200, 5)), rng.integers(3, size=200)
    cluster = rng.integers(200, size=rows)
    return centres[cluster] + rng.normal(scale=0.03, size=(rows, 5)), classes[cluster]


def parity(rng: Generator, rows: int, bits: int) -> Sample:
    """The blurred corners of a cube. The class is the parity of a corner's bits."""
    corners = rng.integers(2, size=(rows, bits))
    return corners + rng.normal(scale=0.1, size=corners.shape), corners.sum(axis=1) % 2


SHAPES: dict[str, Shape] = {
    "Board, 4 by 4": partial(board, cells=(4, 4)),
    "Board, 8 by 8": partial(board, cells=(8, 8)),
    "Board, 4 by 4 by 4": partial(board, cells=(4, 4, 4)),
    "16 stripes": partial(board, cells=(16, 1)),
    "8 rings": rings,
    "2 spirals": spirals,
    "200 clusters": clusters,
    "Parity of 7 bits": partial(parity, bits=7),
}


def _accuracy(prototypes: Sample, test: Sample) -> float:
    nearest = KDTree(prototypes[0]).query(test[0])[1]
    return 100 * float(np.mean(prototypes[1][nearest] == test[1]))


def trial(shape: Shape, rows: int, seed: int) -> list[tuple[float, int]]:
    """The test accuracy and the number of prototypes of 1-NN, and then of each method."""
    rng = np.random.default_rng(seed)
    X, y = shape(rng, rows + TEST_ROWS)
    X, y, test = X[:rows], y[:rows], (X[rows:], y[rows:])
    models: list[Sample] = [(X, y)]
    for name in METHODS:
        fit = find_method(name).function(TrainingSet(euclidean(X), y, from_minimum=False), rng)
        is_generated = isinstance(fit, Prototypes)
        models.append((fit.X, fit.y) if is_generated else (X[fit.selected], y[fit.selected]))
    return [(_accuracy(model, test), len(model[1])) for model in models]


def run() -> Iterator[Row]:
    for name, shape in SHAPES.items():
        for rows, seeds in SEEDS.items():
            accuracies, sizes = np.transpose([trial(shape, rows, seed) for seed in range(seeds)])
            row: Row = {"Shape": name, "Rows": f"{rows:,}", "1-NN": f"{accuracies[0].mean():.1f}"}
            for number, method in enumerate(METHODS, start=1):
                gaps = accuracies[number] - accuracies[0]
                row[f"Gap of `{method}`"] = f"{gaps.mean():+.1f} ({gaps.min():+.1f})"
                row[f"`{method}` keeps"] = f"{sizes[number].mean():.0f}"
            yield row
