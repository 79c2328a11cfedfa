"""Building blocks for a method of your own. docs/extending.md has examples.

A method is a function `select`, `classify`, `fit` or `select_for_regression`, with the arguments
`(train, rng, ...)`. `rng` is a `numpy.random.Generator`, from which the method must draw all its
random numbers. `train` is the training set, with these attributes:

train.X : ndarray of shape (n_rows, n_columns)
    The training rows, imputed and scaled. The columns need not be in the order of the data file.
train.y : ndarray of shape (n_rows,) or (n_rows, n_targets)
    The class of each row as a number from 0, its targets, or a 0 or a 1 for each label.
train.class_names : tuple of str
    The data's own name for each class number or label. A method for regression does not have it.
train.points : Points
    The same rows with their metric, in the form that the functions below take. Distances that are
    equal in theory are exactly equal between points. `train.points.take(rows)` gives some of them.

The toolkit also has two annotations for a method's parameters, against which their values are
checked, and a decorator:

Count
    A whole number of at least 1, as in `k: Count = 3`.
Probability
    A number from 0 to 1, as in `density: Probability = 0.05`.
kernel(function)
    Compile a function as `numba.njit` does, with a cache on disk that is renewed when you edit the
    function or the code that it calls.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnbench.methods.parameters import Count, Probability
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.selection.common.interface import Prototypes
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.compiled import kernel
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search import nearest

__all__ = [
    "Count",
    "PointsModel",
    "Probability",
    "Prototypes",
    "Search",
    "k_nearest",
    "kernel",
    "nearest_prototypes",
]


@dataclass
class PointsModel(ExactModel):
    """A model for `fit` or `classify` to return, which receives its rows as points and not as X.

    Use it to pass those rows to `k_nearest`.

    Parameters
    ----------
    train : TrainingSet
        The training set that the method was given.
    function : callable
        It takes the rows to predict as points, and returns an array of shape (n_queries,
        n_targets) or, for classification, a class for each row.
    k : int, default=None
        The number of neighbours in use, which is stored for the report.
    """

    train: TrainingSet
    function: Callable[[Points], np.ndarray]
    k: int | None = None

    def predict(self, queries: np.ndarray) -> np.ndarray:
        """Call `function` on the queries, which are in the coordinates of `train.points`."""
        return self.function(self.train.points._replace(values=queries))


def k_nearest(
    points: Points, k: int, queries: Points | None = None, *, n_jobs: int | None = 1
) -> nearest.Neighbours:
    """Find the k nearest neighbours of each query.

    Parameters
    ----------
    points : Points
        The rows to search: `train.points`, or `train.points.take(rows)`.
    k : int
        The number of neighbours. If there are fewer rows, all of them are returned.
    queries : Points, default=None
        The rows whose neighbours are wanted. By default they are `points` themselves, and no row
        counts as its own neighbour.
    n_jobs : int, default=1
        The number of threads, which does not change the result. None means 1, -1 means all the
        cores that the process may use, and -2 means all but one.

    Returns
    -------
    Neighbours
        Its `rows` are the neighbours' positions in `points`, and its `squared_distances` are their
        squared distances. Both have the shape (n_queries, k), with the nearest neighbour first. Of
        two equally near rows, the earlier one comes first.
    """
    _require_points(points)
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    if queries is None:
        return nearest.k_nearest(points, k, n_jobs=n_jobs)
    _require_points(queries)
    if not np.array_equal(points.weights, queries.weights):
        raise ValueError("the queries were scaled for another training set")
    return nearest.k_nearest(points, k, queries.values, n_jobs=n_jobs)


def nearest_prototypes(points: Points, mask: np.ndarray) -> np.ndarray:
    """Find each row's nearest selected row, other than itself.

    Parameters
    ----------
    points : Points
        The rows: `train.points`, or `train.points.take(rows)`.
    mask : array-like of bool, of shape (n_rows,)
        Whether each row is selected.

    Returns
    -------
    ndarray of shape (n_rows,)
        The position of each row's nearest selected row, or -1 if no other row is selected.
    """
    _require_points(points)
    mask, rows = np.asarray(mask), len(points.values)
    if mask.dtype != bool or mask.shape != (rows,):
        raise ValueError(f"the mask must have a boolean for each of the {rows} rows")
    return nearest.k_nearest(points, 1, among=mask, return_distance=False).rows[:, 0]


def _require_points(given: object) -> None:
    """Check the type here, since the compiled kernels trust their arguments."""
    if not isinstance(given, Points) or given.values.ndim != 2:
        raise TypeError(
            "the toolkit takes `train.points` or `train.points.take(rows)`, and not X; to get the "
            "rows to predict as points, return a `PointsModel`"
        )
