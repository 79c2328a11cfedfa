"""The training set that a selection method receives, and the results that it may return."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from knnbench.neighbours.distance import Points, euclidean, require_measurable
from knnbench.preprocessing.matrix import MatrixLayout

X_MODIFIED_WARNING = (
    "wrote into `train.X`, which moves no row: the rows that it kept are scored as the data has "
    "them. To move rows, return `knnbench.toolkit.Prototypes(X, y)`."
)


class TrainingSet:
    """The training rows, as a method for selection or classification receives them.

    `X` and `points` are copied when they are first read, so a method that writes into them does not
    change the data.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The rows, imputed and scaled. The columns need not be in the order of the data file.
    y : ndarray of shape (n_rows,) or (n_rows, n_labels)
        The class of each row, as a number from 0. A fold may lack some classes. For label sets, it
        has a column for each label, with 1 where the row has that label and 0 elsewhere.
    class_names : tuple of str
        The data's own name for each class number, or for each label.
    points : Points
        The same rows with their metric, for the functions of `knnbench.toolkit`.
    manhattan : bool
        Whether the distance between rows of X is the Manhattan distance, and not the Euclidean one.
    sample_weight : ndarray of shape (n_rows,) or None
        The weights that an estimator was given. A method that honours them says so by setting
        `TAKES_SAMPLE_WEIGHT = True`.
    """

    has_unit_length = False  # whether rows are directions, as under the cosine distance
    shows_labels = False  # whether libraries must see the data's own labels; see `ClassLabels`

    def __init__(
        self,
        points: Points,
        y: np.ndarray,
        from_minimum: bool = True,
        class_names: Sequence[str] = (),
        sample_weight: np.ndarray | None = None,
    ) -> None:
        self._points, self.manhattan = points, points.manhattan
        self.y, self.sample_weight = y, sample_weight
        self.class_names = tuple(class_names)
        self.from_minimum = from_minimum  # whether the columns of X start at 0
        # Where the rows stood before a chain's steps, or None if a step has made new ones.
        self.positions: np.ndarray | None = np.arange(len(y))

    @property
    def n_classes(self) -> int:
        """The number of classes in the data set, some of which these rows may lack."""
        return max(len(self.class_names), int(self.y.max()) + 1)

    @cached_property
    def layout(self) -> MatrixLayout:
        """Turns coordinates into rows of X. Rows that are taken from this set keep it."""
        return MatrixLayout.of(self._points, self.from_minimum)

    @cached_property
    def points(self) -> Points:
        return copy.deepcopy(self._points)

    @cached_property
    def X(self) -> np.ndarray:
        return self.layout.to_matrix(vars(self).get("points", self._points).values)

    def part_of_X(self, rows: Any) -> np.ndarray:
        """Return `X[rows]`, without the memory that all of X would take."""
        if "X" in vars(self):
            return self.X[rows]
        return self.layout.to_matrix(vars(self).get("points", self._points).values[rows])

    @property
    def X_was_modified(self) -> bool:
        return "X" in vars(self) and not self.layout.gives(self._points.values, self.X)

    def library_X(self) -> Any:
        """Return a copy of the rows, as a pipeline would pass them to a library's estimator."""
        return self.layout.to_matrix(self._points.values)

    @property
    def to_library_X(self) -> tuple[Callable[[np.ndarray], Any], ...]:
        """The functions that bring other rows from their coordinates into that same form."""
        return (self.layout.to_matrix,)

    def copy(self) -> Self:
        """Return the same rows, without anything that a method has written into them."""
        same = copy.copy(self)
        for name in ("points", "X"):
            vars(same).pop(name, None)
        same.y, same.sample_weight = self.y.copy(), copy.copy(self.sample_weight)
        return same

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """Return the rows at these positions, in this order, with the same columns of X."""
        taken = self.copy()
        taken.layout, taken._points, taken.y = self.layout, self._points.take(rows), self.y[rows]
        if self.sample_weight is not None:
            taken.sample_weight = self.sample_weight[rows]
        if self.positions is not None:
            taken.positions = self.positions[rows]
        return taken

    def with_rows(
        self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> "TrainingSet":
        """Return other rows with the same classes, between which distances are measured in X."""
        return _MatrixRows(self, X, y, sample_weight)


class _MatrixRows(TrainingSet):
    """The rows that a step of a chain has made. Their coordinates are their values in X."""

    def __init__(
        self, before: TrainingSet, X: Any, y: np.ndarray, sample_weight: np.ndarray | None
    ) -> None:
        self._given = X if hasattr(X, "tocsr") else np.asarray(X)  # a sparse matrix stays one
        self.y, self.sample_weight, self.positions = y, sample_weight, None
        self.class_names, self.shows_labels = before.class_names, before.shows_labels
        self.manhattan, self.has_unit_length = before.manhattan, before.has_unit_length
        self.from_minimum = False

    @cached_property
    def _points(self) -> Points:  # type: ignore[override]
        X = dense(self._given)
        if not np.isfinite(X).all():
            raise ValueError("an earlier step returned values that are not finite numbers")
        return euclidean(X)._replace(manhattan=self.manhattan)

    def library_X(self) -> Any:
        return copy.deepcopy(self._given)

    @property
    def to_library_X(self) -> tuple[Callable[[np.ndarray], Any], ...]:
        return ()

    def take(self, rows: np.ndarray) -> TrainingSet:
        X = self._given.tocsr() if hasattr(self._given, "tocsr") else self._given
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return self.with_rows(X[rows], self.y[rows], weights)


def dense(X: Any) -> np.ndarray:
    """Return a library's matrix, which may be sparse, as the kernels take it."""
    return np.ascontiguousarray(X.toarray() if hasattr(X, "toarray") else X, np.float64)


class Resampled(NamedTuple):
    """What a library's sampler returned, in its own order."""

    X: Any
    y: np.ndarray
    positions: np.ndarray | None  # among the rows that it was given; None if any row is new


class Selection(NamedTuple):
    selected: np.ndarray  # a boolean for each training row
    evaluations: float = 0.0
    # A row for each checkpoint: the evaluations spent, and the training accuracy and the reduction
    # of the fittest subset so far, both in per cent.
    convergence: np.ndarray | None = None


@dataclass(frozen=True)
class Prototypes:
    """New rows and their classes, for the `select` of a method that generates rows to return.

    It unpacks as `X, y`.

    Parameters
    ----------
    X : array-like of shape (n_prototypes, n_columns)
        The prototypes, with the columns and the scaling of `train.X`. With a projection, they lie
        in the projected space instead, and have the shape (n_prototypes, n_components).
    y : array-like of shape (n_prototypes,) or (n_prototypes, n_labels)
        The class of each prototype, which must be one of the numbers in `train.y`. For label sets,
        each prototype has a row of zeros and ones.
    projection : array-like of shape (n_columns, n_components) or (n_columns,), default=None
        A matrix W. A row gets the class of the prototype that is nearest to `row @ W`. A vector
        stands for a diagonal matrix, and so holds a factor for each column.
    """

    X: np.ndarray
    y: np.ndarray
    projection: np.ndarray | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.X, self.y))


def validate_prototypes(result: Prototypes, columns: int, labels: np.ndarray) -> Prototypes:
    X, y = np.array(result.X, dtype=np.float64, order="C"), np.asarray(result.y)
    projection, space = result.projection, "`train.X`"
    if projection is not None:
        projection = _validate_projection(projection, columns)
        columns, space = projection.shape[-1], "`train.X @ projection`"
    if X.ndim != 2 or X.shape[1] != columns or y.shape != (len(X), *labels.shape[1:]):
        raise ValueError(
            f"prototypes must have the {columns} columns of {space}, and a class each or labels "
            f"like a row of `train.y`, and these have the shapes {X.shape} and {y.shape}"
        )
    if not len(X):
        raise ValueError("a method must return at least one prototype")
    if not np.isfinite(X).all():
        raise ValueError("prototypes must be finite numbers")
    require_measurable(X)
    for unknown in y[~np.isin(y, labels)][:1]:
        raise ValueError(f"a prototype's class must be one of `train.y`, not {unknown}")
    return Prototypes(X, y.astype(np.int64), projection)


def _validate_projection(given: np.ndarray, columns: int) -> np.ndarray:
    projection = np.array(given, dtype=np.float64, order="C")
    if projection.ndim not in (1, 2) or len(projection) != columns or not projection.size:
        raise ValueError(
            f"a projection must have the shape ({columns}, n_components), with a row for each "
            f"column of `train.X`, or ({columns},) for a diagonal, and not {projection.shape}"
        )
    if not np.isfinite(projection).all():
        raise ValueError("a projection must hold finite numbers")
    require_measurable(projection)
    return projection


def validate_selection(result: object, rows: int) -> Selection:
    """Check a method's `Selection`, mask or row numbers, and return it as a `Selection`."""
    if not isinstance(result, Selection):
        result = Selection(np.asarray(sorted(result) if isinstance(result, set) else result))
    selected = _as_mask(np.asarray(result.selected), rows)
    if not selected.any():
        raise ValueError("a method must select at least one row")
    if not np.isfinite(result.evaluations):
        raise ValueError(f"a method must count its evaluations, not give {result.evaluations}")
    return result._replace(selected=selected, evaluations=float(result.evaluations))


def _as_mask(selected: np.ndarray, rows: int) -> np.ndarray:
    if selected.dtype == bool and selected.shape == (rows,):
        return selected
    if selected.ndim != 1 or (selected.dtype.kind not in "iu" and selected.size):
        found = f"{selected.dtype} of shape {selected.shape}" if selected.ndim else selected.item()
        hint = "; new rows go in `toolkit.Prototypes(X, y)`" * (selected.ndim == 2)
        raise ValueError(
            f"a method must return {rows} booleans or some row numbers, not {found}{hint}"
        )
    for outside in selected[(selected < 0) | (selected >= rows)][:1]:
        raise ValueError(f"a method must return row numbers from 0 to {rows - 1}, not {outside}")
    mask = np.isin(np.arange(rows), selected)
    if np.count_nonzero(mask) < len(selected):  # perhaps a mask of zeros and ones
        raise ValueError("a method must not return a row number twice; a mask must be of booleans")
    return mask
