"""Multi-target regression: a fit is a regressor's predictions for the test rows."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from knnbench.data.targets.numbers import Numbers
from knnbench.measures import regression
from knnbench.measures.columns import SECONDS
from knnbench.measures.regression import NumericPredictions
from knnbench.measures.relative_error import baseline_error, rrmse, squared_error
from knnbench.methods.method import Family
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.interface import TrainingSet, as_predictor, predictions
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.models.classifier import Scored
from knnbench.models.model import Model
from knnbench.tasks.common.comparison import NumberComparison
from knnbench.tasks.common.fit import Fit, Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch

ARRMSE = regression.MEASURES["arrmse"]


@dataclass(frozen=True, kw_only=True)
class RegressionFit(Fit):
    PRODUCT: ClassVar[tuple[str, ...]] = ("predictions",)

    predictions: list[list[float]]  # [test row, target]
    k: int | None
    k_by_target: list[int] | None = None
    validation_arrmse_by_k: list[float] | None = None
    test_arrmse_by_k: list[float] | None = None


def training_set(fold: Fold) -> TrainingSet:
    from_minimum = fold.preprocessor.from_minimum
    return TrainingSet(fold.points, fold.y_train, fold.train, from_minimum, fold.sample_weight)


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> RegressionFit:
    train, queries = training_set(fold), fold.queries
    given, rng = copy.deepcopy(train), fold.rng(fold.stream)  # the method may change its copy
    with watch:
        regressor = method(given, rng)
        predicted = predictions(regressor, train, queries)

    k, k_by_target = getattr(regressor, "k", None), getattr(regressor, "k_by_target", None)
    result = RegressionFit(
        seconds=watch.seconds,
        predictions=predicted.tolist(),
        k=int(k) if isinstance(k, int | np.integer) else None,
        k_by_target=None if k_by_target is None else np.asarray(k_by_target, int).tolist(),
    )
    if not isinstance(regressor, KnnModel) or not len(validation := regressor.validation_errors):
        return result
    # These curves are only for the report. By now k has been chosen, and the clock has stopped.
    y_test, by_k = fold.y_test, regressor.predict_by_k(queries, len(validation))
    errors = np.array([squared_error(each, y_test) for each in by_k])
    tested = rrmse(errors, baseline_error(fold.y_train, y_test)).mean(axis=1)
    return replace(
        result, validation_arrmse_by_k=validation.tolist(), test_arrmse_by_k=tested.tolist()
    )


def train_model(fold: Fold, method: Callable[..., Any]) -> Model:
    rows = training_set(fold)
    regressor = method(copy.deepcopy(rows), fold.rng(fold.stream))
    return Model.of_predictor(fold.preprocessor, as_predictor(regressor, rows), fold.train, rows.y)


def outcome(fold: Fold, fit: RegressionFit, scored: Scored) -> NumericPredictions:
    return NumericPredictions(fold.y_test, np.array(fit.predictions), fold.y_train)


def row(fold: Fold, fit: RegressionFit, scored: Scored) -> Record:
    y_test, predicted, y_train = outcome(fold, fit, scored)
    error, baseline = squared_error(predicted, y_test), baseline_error(y_train, y_test)
    names = fold.data.table.output_names
    return fit.to_record() | {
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
    target_kind=Numbers(),
    methods=Family(("regression",), "fit"),
    job_cost=costs.knn_search,
    takes_class=_is_regressor,
    estimator="predictors:Regressor",
    fit=fit,
    fit_type=RegressionFit,
    train=train_model,
    outcome=outcome,
    measures=regression.MEASURES,
    row=row,
    comparison=NumberComparison,
    default_methods=("knn-metric", "regswap"),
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
        costs=[SECONDS],
        scoring="The error is aRRMSE: each target's root squared error on the test rows, relative "
        "to that of predicting its training mean, averaged over the targets.",
        timing="Times cover fitting and predicting one fold, and exclude compilation.",
        sections={
            "By data set": ["pooled_arrmse"],
            "Targets and k": ["error_by_target", "error_against_k"],
        },
    ),
)
