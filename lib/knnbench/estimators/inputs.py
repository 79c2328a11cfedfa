"""Turning a raw X into a model's inputs: numbers, level numbers, and NaN for gaps."""

import warnings
from collections.abc import Iterator
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from knnbench.core.errors import InputError
from knnbench.data.many_levels import reject_many_levels
from knnbench.data.matching import inputs_of
from knnbench.data.new_rows.request import NUMBERED
from knnbench.data.readers.grid import TEXT, clean_name, numbered_names
from knnbench.data.readers.nominal import require_nominal
from knnbench.data.readers.numbers import PLAIN, Notation, gap_marks, to_numbers
from knnbench.estimators.validation import densified
from knnbench.models.named import NamedModel

_BLOCK_VALUES = 2**22  # a sparse X is predicted in dense blocks of this size
_FEW_LEVELS = 20  # up to so many different texts are levels, even if they look like quantities


class TrainingInputs(NamedTuple):
    values: np.ndarray  # [row, input]
    names: tuple[str, ...]
    level_names: tuple[tuple[str, ...], ...]  # [input][level], and empty for a numeric input
    unordered: list[str]  # the nominal inputs whose levels have no order


def as_rows(X: Any) -> Any:
    """Return X as a DataFrame, a two-dimensional array or a sparse matrix in the CSR format."""
    if isinstance(X, pd.DataFrame) or (type(X) is np.ndarray and X.dtype.kind in "biuf"):
        if X.ndim == 2 and 0 not in X.shape:  # scikit-learn's validation takes longer than a model
            return X
    elif hasattr(X, "to_pandas"):  # a table of Polars or Arrow, whose columns have names and types
        return as_rows(X.to_pandas())
    if isinstance(X, list | tuple):  # NumPy would turn the numbers beside some text into text
        X = np.array(X, dtype=None if np.asarray(X).dtype.kind in "biufc" else object)
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def training_inputs(X: Any, rows: np.ndarray) -> TrainingInputs:
    """Decide which columns of `as_rows(X)` are nominal, from the given rows, and convert those."""
    if len(rows) < X.shape[0]:
        X = X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
    if isinstance(X, pd.DataFrame):
        names = tuple(map(str, X.columns))
    else:
        X, names = densified(X), tuple(numbered_names(X.shape[1]))
        if X.dtype.kind in "biuf":
            return TrainingInputs(_as_floats(X), names, ((),) * len(names), [])
    frame = pd.DataFrame(X).set_axis(names, axis=1)
    levels = {name: _levels_of(column) for name, column in frame.items()}
    level_names = tuple(tuple(levels[name].categories) for name in names)
    values = inputs_of(frame, names, level_names)

    nominal = {
        name: pd.Categorical(values[:, place])
        for place, name in enumerate(names)
        if level_names[place]
    }
    declared = [name for name in nominal if isinstance(frame[name].dtype, pd.CategoricalDtype)]
    reject_many_levels(pd.DataFrame(nominal), declared)
    unordered = [name for name in nominal if not levels[name].ordered]
    return TrainingInputs(values, names, level_names, unordered)


def query_blocks(X: Any, named: NamedModel, owner: str) -> Iterator[np.ndarray]:
    """Yield the inputs of rows to predict: in blocks if X is sparse, and otherwise all at once."""
    X, names = as_rows(X), named.input_names
    if isinstance(X, pd.DataFrame) and _is_matched_by_name(X, named):
        yield _by_name(X, named)
        return
    if X.shape[1] != len(names):
        raise InputError(
            f"X has {X.shape[1]} features, but {owner} is expecting {len(names)} features as input"
        )
    if named.settings.get("has_text_names"):
        warnings.warn(
            f"X does not have valid feature names, but {owner} was fitted with feature names, so "
            "its columns are taken in the order of `feature_names_in_`",
            stacklevel=4,
        )
    if not issparse(X):
        yield _by_position(X, named)
        return
    step = _BLOCK_VALUES // len(names) + 1
    for start in range(0, X.shape[0], step):
        yield _by_position(X[start : start + step].toarray(), named)


def _is_matched_by_name(frame: pd.DataFrame, named: NamedModel) -> bool:
    """Match by position only if the training columns had no names."""
    if (has_names := named.settings.get("has_input_names")) is not None:
        return has_names
    # In a model of `knnbench fit`, a name such as c1 may or may not come from the training file.
    is_numbered = all(map(NUMBERED.fullmatch, named.input_names))
    return not is_numbered or frame.columns.isin(named.input_names).any()


def _by_name(frame: pd.DataFrame, named: NamedModel) -> np.ndarray:
    notation = Notation(*named.notation) if named.notation else PLAIN
    return inputs_of(frame, named.input_names, named.level_names, named.missing, notation)


def _by_position(X: np.ndarray | pd.DataFrame, named: NamedModel) -> np.ndarray:
    is_numbers = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
    if is_numbers and not named.missing and not any(named.level_names):
        return _as_floats(X)
    return _by_name(pd.DataFrame(X).set_axis(named.input_names, axis=1), named)


def _as_floats(X: np.ndarray) -> np.ndarray:
    # A read-only or strided array would make numba compile a kernel again.
    values = np.require(X, np.float64, ["C", "W", "E"])
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"X[{row}, {column}] is infinite; correct it, or use NaN for a gap")
    return values


def _levels_of(column: pd.Series) -> pd.CategoricalDtype:
    """Return the names of a column's levels. A numeric column has none."""
    kind = column.dtype
    if kind.kind in "iuf":
        return pd.CategoricalDtype([])
    if column.isna().all():  # the model will ignore it, and must accept any value in new rows
        return pd.CategoricalDtype(["?"], ordered=True)
    if isinstance(kind, pd.CategoricalDtype):
        # A level that no row has matters only as a step of an ordered scale.
        used = kind.categories if kind.ordered else sorted(column.dropna().unique(), key=str)
        return pd.CategoricalDtype(list(dict.fromkeys(map(str, used))), kind.ordered)
    values = _different_values(column)
    if all(isinstance(each, bool | np.bool_) for each in values):
        return pd.CategoricalDtype(["False", "True"], ordered=True)
    return pd.CategoricalDtype(_levels_of_text(column, values))


def _different_values(column: pd.Series) -> list[Any]:
    if column.dtype.kind in "mM":
        raise InputError(
            f"column {column.name!r} holds dates or durations; convert them to numbers, such as "
            "days, or leave the column out"
        )
    values = column.dropna().astype(object)
    for kind in set(map(type, values)):
        if not issubclass(kind, str | Number | np.bool_) or issubclass(kind, complex):
            raise TypeError(
                f"column {column.name!r} holds a {kind.__name__}, but each value of the X argument "
                "must be a string, a real number or a gap"
            )
    return values.unique().tolist()


def _levels_of_text(column: pd.Series, values: list[Any]) -> list[str]:
    """Read text as a study reads it in a file: numbers are numbers, and "?" is a gap."""
    if not any(isinstance(each, str) for each in values):
        return []
    codes, different = pd.factorize(column)
    names = pd.Series([clean_name(str(each)) for each in different], dtype=TEXT)
    known = codes >= 0

    def by_row(series: pd.Series) -> pd.Series:
        cells = series.take(codes[known]).rename(column.name)
        return cells.set_axis(pd.Index(np.flatnonzero(known), name="row"))

    numbers = to_numbers(names, PLAIN)
    words = names.where(numbers.isna() & ~names.str.lower().isin(gap_marks(None)))
    if words.isna().all():
        return []
    if len(names) > _FEW_LEVELS:
        require_nominal(by_row(words).dropna(), by_row(numbers).dropna())
    return sorted(set(names) - set(gap_marks(missing=())))
