"""Multi-target regression: a fit is a regressor's predictions for the test rows."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from knnbench.classifiers.classifier import Scored
from knnbench.measures import regression
from knnbench.measures.columns import SECONDS
from knnbench.measures.regression import Regressed
from knnbench.measures.relative_error import baseline_error, rrmse, squared_error
from knnbench.methods.method import Family
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.methods.regression.common.problem import TrainingSet, predictions
from knnbench.tasks.common.fold import Fold, Record
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch

ARRMSE = regression.MEASURES["arrmse"]


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> Record:
    known = TrainingSet(fold.points, fold.known, fold.train, fold.from_minimum)
    queries = fold.queries
    given, rng = copy.deepcopy(known), fold.rng(fold.stream)  # the method may change it
    with watch:
        model = method(given, rng)
        predicted = predictions(model, known, queries)

    k = getattr(model, "k", None)
    record = {
        "seconds": watch.seconds,
        "k": int(k) if isinstance(k, int | np.integer) else None,
        "predictions": predicted.tolist(),
    }
    if hasattr(model, "k_by_target"):
        record["k_by_target"] = np.asarray(model.k_by_target, int).tolist()
    if isinstance(model, KnnModel) and len(validation := model.validation_errors):
        # For the report alone, once k is chosen and the clock has stopped.
        truth, by_k = fold.truth, model.predict_by_k(queries, len(validation))
        errors = np.array([squared_error(each, truth) for each in by_k])
        relative = rrmse(errors, baseline_error(fold.known, truth))
        record["validation_arrmse_by_k"] = validation.tolist()
        record["test_arrmse_by_k"] = relative.mean(axis=1).tolist()
    return record


def outcome(fold: Fold, fit: Record, scored: Scored) -> Regressed:
    return Regressed(fold.truth, np.array(fit["predictions"]), fold.known)


def row(fold: Fold, fit: Record, scored: Scored) -> Record:
    truth, predicted, training = outcome(fold, fit, scored)
    error, baseline = squared_error(predicted, truth), baseline_error(training, truth)
    names = fold.data.table.output_names
    return fit | {
        "arrmse": float(rrmse(error, baseline).mean()),
        "sse": error.tolist(),
        "baseline_sse": baseline.tolist(),
        "undefined_targets": [names[target] for target in np.flatnonzero(baseline == 0)],
    }


def _is_regressor(estimator: type) -> bool:
    from sklearn.base import RegressorMixin  # slow to import, and built-in methods never get here

    return issubclass(estimator, RegressorMixin)


TASK = Task(
    name="multi-target",
    has_classes=False,
    methods=Family(("regression",), "fit"),
    job_cost=costs.one_search,
    takes_class=_is_regressor,
    fit=fit,
    product=["predictions"],
    outcome=outcome,
    measures=regression.MEASURES,
    row=row,
    columns={
        "seconds": "float64",
        "arrmse": "float64",
        "k": "int64",
        "train_rows": "int64",
        "test_rows": "int64",
        "sse": "float64[]",
        "baseline_sse": "float64[]",
        "undefined_targets": "string[]",
        "k_by_target": "int64[]",
        "validation_arrmse_by_k": "float64[]",
        "test_arrmse_by_k": "float64[]",
    },
    report=Outline(
        measures=(ARRMSE, SECONDS),
        scoring="The error is aRRMSE: each target's root squared error on the test rows, relative "
        "to that of predicting its training mean, averaged over the targets.",
        timing="Seconds are those of fitting and predicting one fold, without compilation.",
        opening=[("finding", ARRMSE), "chosen_finding", "undefined_target_warning"],
        sections={
            "Means": ["means"],
            "Tests": [("tests", ARRMSE)],
            "Other measures": ["chosen_measures"],
            "By data set": ["arrmse_with_k", "pooled_arrmse"],
            "Targets and k": ["error_by_target", "error_against_k"],
            "Time": ["time"],
        },
    ),
)
