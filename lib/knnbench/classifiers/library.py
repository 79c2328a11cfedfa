"""A scikit-learn classifier, trained on the kept rows."""

import copy
from typing import Any

import numpy as np

from knnbench.methods.method import defaults_of, with_tuples
from knnbench.methods.seeding import seeded


def trained(
    estimator_class: type,
    params: dict[str, Any],
    X: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
) -> Any:
    arguments = with_tuples(copy.deepcopy(params), defaults_of(estimator_class))
    if "decision_function_shape" in arguments:  # changes no prediction, and AUC needs this shape
        arguments["decision_function_shape"] = "ovr"
    return seeded(estimator_class(**arguments), rng).fit(X, y)


def refuses_any_rows(
    estimator_class: type, params: dict[str, Any], columns: int, error: ValueError
) -> bool:
    """Whether it says the same of rows that could not be easier, and so is set up wrongly."""
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    try:
        trained(estimator_class, params, (rng.random((400, columns)) + y[:, None]) / 2, y, rng)
    except ValueError as again:
        return str(again) == str(error)
    return False


def support(model: Any, X: np.ndarray, seen: np.ndarray, classes: int) -> np.ndarray | None:
    """[row, class], and the same in every row for a class that the model has not seen."""
    if hasattr(model, "predict_proba"):
        known = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        known = model.decision_function(X)
    else:
        return None
    every = np.zeros((len(X), classes))
    columns = getattr(model, "classes_", np.unique(seen))
    every[:, columns] = np.column_stack([-known, known]) if known.ndim == 1 else known
    return every
