"""Instance selection for regression: a fit is the kept rows, and what k-NN predicts from them."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnbench.data.targets.numbers import Numbers
from knnbench.measures import regression
from knnbench.measures.columns import REDUCTION, SECONDS
from knnbench.methods.method import Family
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.methods.regression_selection.common import costs
from knnbench.methods.regression_selection.common.reduced_knn import (
    MAX_K,
    fit_reduced_knn,
    validate_kept_rows,
)
from knnbench.models.classifier import Scored
from knnbench.models.model import Model
from knnbench.tasks import multi_target
from knnbench.tasks.common.comparison import NumberComparison
from knnbench.tasks.common.fit import Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch

ARRMSE = regression.MEASURES["arrmse"]


@dataclass(frozen=True, kw_only=True)
class ReducedRegressionFit(multi_target.RegressionFit):
    PRODUCT = ("selected_rows", "predictions")

    selected_rows: list[int]
    k: int

    @property
    def size(self) -> int:
        return len(self.selected_rows)


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> ReducedRegressionFit:
    train = multi_target.training_set(fold)
    given, rng = copy.deepcopy(train), fold.rng(fold.stream)  # the method may change its copy
    with watch:
        result = method(given, rng)
    mask = validate_kept_rows(result, len(fold.train))
    regressor = fit_reduced_knn(train, mask)
    return ReducedRegressionFit(
        seconds=watch.seconds,
        selected_rows=np.sort(fold.train[mask]).tolist(),
        k=regressor.k,
        predictions=regressor.predict(fold.queries).tolist(),
    )


def model(fold: Fold, fit: ReducedRegressionFit) -> Model:
    kept = multi_target.training_set(fold).take(fold.mask_of(fit.selected_rows))
    regressor = KnnModel(kept, fit.k, weighted=False)
    prototypes = fold.prototypes(fit.selected_rows)
    return Model(fold.preprocessor, prototypes, fit.k, predictor=regressor)


def train_model(fold: Fold, method: Callable[..., Any]) -> Model:
    return model(fold, fit(fold, method, Stopwatch()))


def row(fold: Fold, fit: ReducedRegressionFit, scored: Scored) -> Record:
    removed = len(fold.train) - fit.size
    return multi_target.row(fold, fit, scored) | {"reduction": 100 * removed / len(fold.train)}


TASK = Task(
    name="regression-selection",
    target_kind=Numbers(),
    methods=Family(("regression_selection",), "select_for_regression"),
    job_cost=costs.all_pairs(1),
    takes_class=lambda estimator: False,
    estimator="samplers:RegressionSelector",
    fit=fit,
    fit_type=ReducedRegressionFit,
    train=train_model,
    model=model,
    outcome=multi_target.outcome,
    measures=regression.MEASURES,
    row=row,
    comparison=NumberComparison,
    default_methods=("regswap",),
    keeps_every_row="all-rows",
    columns={
        "seconds": "float64",
        "reduction": "float64",
        "arrmse": "float64",
        "k": "int64",
        "train_rows": "int64",
        "test_rows": "int64",
        "selected_rows": "int32[]",
        "sse": "float64[]",
        "baseline_sse": "float64[]",
        "undefined_targets": "string[]",
    },
    report=Outline(
        measures=(ARRMSE, REDUCTION, SECONDS),
        costs=[REDUCTION],
        scoring="Each test row was predicted by the mean of its k nearest selected rows. The "
        f"value of k, up to {MAX_K}, was chosen by leave-one-out on the training rows. Reduction "
        f"is the share of training rows removed. {multi_target.TASK.report.scoring}",
        timing="Times cover the selection in one fold, and exclude compilation.",
        baselines=["all-rows"],
        sections={
            "Tests": [("further_tests", REDUCTION)],
            "By data set": ["pooled_arrmse"],
            "Targets": ["error_by_target"],
        },
    ),
)
