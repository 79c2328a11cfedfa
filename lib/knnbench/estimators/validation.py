"""The checks of sparse matrices, targets, weights and seeds that all estimators share."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from knnbench.core.errors import InputError
from knnbench.methods.method import Method

MAX_DENSIFIED = 50_000_000  # rows times columns, which take 400 MB; docs/library.md states it


def densified(X: Any) -> Any:
    """Return a sparse matrix as an array, and anything else as it is."""
    if not issparse(X):
        return X
    if (values := int(np.prod(X.shape, dtype=float))) > MAX_DENSIFIED:
        raise InputError(
            f"the sparse X of shape {X.shape} must be made dense, and its {values:,} values are "
            f"more than the limit of {MAX_DENSIFIED:,}; reduce its columns with TruncatedSVD, or "
            f"pass `X.toarray()` if you can spare several times {8 * values / 1e9:,.1f} GB"
        )
    return X.toarray()


def require_complete_targets(y: Any) -> None:
    """Refuse a sparse y, and one with None or pandas' NA, since scikit-learn rejects only NaN."""
    if issparse(y):
        raise InputError("y is sparse, and must be dense; use `y.toarray()`")
    values = np.asarray(y)
    if y is not None and values.dtype == object and np.any(pd.isna(values)):
        raise InputError("y has a missing value, such as None or NaN; drop that row or fill it")


def label_matrix(y: Any) -> np.ndarray:
    """Return a target of label sets as zeros and ones, with a column for each label."""
    require_complete_targets(y := densified(y))
    matrix = np.asarray(y)
    if matrix.ndim != 2 or not matrix.size or not np.isin(matrix, [0, 1]).all():
        raise InputError(
            "for label sets, y must be a matrix of zeros and ones with a column for each label; "
            "scikit-learn's MultiLabelBinarizer makes one from lists of labels"
        )
    return matrix.astype(np.int32, order="C")


def classes_of_labels(count: int) -> np.ndarray:
    """Return `classes_` in the form by which scikit-learn's scorers recognise label sets."""
    return np.tile([0, 1], (count, 1))


def weighted_rows(
    sample_weight: Any, rows: int, method: Method
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the positions of the rows whose weight is not 0, and their weights.

    Any method can do without some rows. If it cannot weight the others, they must weigh the same,
    and their weights are returned as None.
    """
    if sample_weight is None:
        return np.arange(rows), None
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight must have the shape ({rows},), not {weights.shape}")
    if (weights < 0).any():
        raise InputError("sample_weight has a negative value")
    if not len(positions := np.flatnonzero(weights)):
        raise InputError("every sample_weight is zero, so no row is left to fit")
    if takes_sample_weight(method):
        return positions, weights[positions]
    if np.ptp(weights[positions]):
        hint = "; a method that can sets `TAKES_SAMPLE_WEIGHT = True`" * (not method.is_built_in)
        raise InputError(
            f"{method.name} cannot take sample_weight, except to drop the rows of weight 0{hint}"
        )
    return positions, None


def takes_sample_weight(method: Method) -> bool:
    return getattr(method.module, "TAKES_SAMPLE_WEIGHT", False)


def seed_of(random_state: Any) -> Any:
    """Return a seed that `np.random.default_rng` takes, which a `RandomState` is not."""
    is_legacy = isinstance(random_state, np.random.RandomState)
    return random_state.randint(2**31) if is_legacy else random_state
