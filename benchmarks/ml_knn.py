"""ML-kNN's whole fit and prediction of one fold, against scikit-learn's search for the same
neighbours alone: ten for each training row and each test row."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from benchmarks.data import fetch, scaled
from benchmarks.timing import Row, side_by_side
from knnbench.data.splits import Stream
from knnbench.methods.multi_label import ml_knn
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.training_set import training_set


def with_knnbench(fold: Fold) -> None:
    ml_knn.classify(training_set(fold), np.random.default_rng(0)).label(fold.queries)


def with_scikit_learn(known: Any, new: Any) -> None:
    search = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(known)
    search.kneighbors(return_distance=False)
    search.kneighbors(new, return_distance=False)


def run() -> Iterator[Row]:
    for name in ("yeast-labels", "enron"):
        table = fetch(name)
        rows = np.arange(len(table.inputs))
        train, test = rows[rows % 10 > 0], rows[::10]
        fold = Fold(Partition(table, rows[:0], {}, 0), 0, train, test, Stream.FOLD_METHOD)
        plain = scaled(table, train)[1]
        # scikit-learn is given the quicker of a dense and a sparse matrix.
        forms: list[Any] = [np.asarray, *[csr_array] * bool(np.mean(plain == 0) > 0.5)]
        theirs = [
            partial(with_scikit_learn, each(plain[train]), each(plain[test])) for each in forms
        ]
        ours, *their_seconds = side_by_side(9, partial(with_knnbench, fold), *theirs)
        yield {
            "Data set": name,
            "`ml-knn`, ms": f"{1000 * ours:.1f}",
            "scikit-learn's search, ms": f"{1000 * min(their_seconds):.1f}",
            "Times faster": f"{min(their_seconds) / ours:.1f}",
        }
