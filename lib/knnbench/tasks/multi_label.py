"""Multi-label classification: a fit is the labels and the scores that the test rows were given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnbench.data.targets.label_sets import LabelSets
from knnbench.measures.columns import SECONDS
from knnbench.measures.multi_label import MEASURES, LabelPredictions
from knnbench.methods.classification.common import costs
from knnbench.methods.method import Family, is_classifier
from knnbench.methods.multi_label.common.interface import as_label_model
from knnbench.models.classifier import Scored
from knnbench.models.model import Model
from knnbench.tasks.common.comparison import LabelComparison
from knnbench.tasks.common.fit import Fit, Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.common.training_set import training_set

COLUMNS = dict.fromkeys(["seconds", *MEASURES], "float64") | {
    "train_rows": "int64",
    "test_rows": "int64",
    # For each label: the test rows that have it, those that were given it, and those that are both.
    "label_test_rows": "int64[]",
    "label_predictions": "int64[]",
    "label_hits": "int64[]",
}
CONVENTIONS = (
    "The measures follow Mulan's conventions, by which the later of two labels with equal scores "
    "ranks first."
)


@dataclass(frozen=True, kw_only=True)
class LabellingFit(Fit):
    PRODUCT = ("predicted", "support")

    predicted: list[list[int]]  # [test row, label]
    support: list[list[float]]  # the scores, likewise


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> LabellingFit:
    train, queries = training_set(fold), fold.queries
    given, rng = train.copy(), fold.rng(fold.stream)  # the method may change its copy
    with watch:
        predicted, scores = as_label_model(method(given, rng), train).label(queries)
    return LabellingFit(
        seconds=watch.seconds, predicted=predicted.astype(int).tolist(), support=scores.tolist()
    )


def train_model(fold: Fold, method: Callable[..., Any]) -> Model:
    train = training_set(fold)
    predictor = as_label_model(method(train.copy(), fold.rng(fold.stream)), train)
    return Model.of_predictor(fold.preprocessor, predictor, fold.train, train.y)


def outcome(fold: Fold, fit: LabellingFit, scored: Scored) -> LabelPredictions:
    return LabelPredictions(fold.y_test, np.array(fit.predicted), np.array(fit.support, float))


def measured(labelled: LabelPredictions | None) -> Record:
    """Return the columns of folds.parquet that follow from a fold's predictions."""
    if labelled is None:
        return dict.fromkeys(MEASURES, np.nan)
    return {
        name: each.score_func(labelled) for name, each in MEASURES.items() if each.score_func
    } | {
        "label_test_rows": labelled.y_true.sum(axis=0).tolist(),
        "label_predictions": labelled.y_pred.sum(axis=0).tolist(),
        "label_hits": (labelled.y_true * labelled.y_pred).sum(axis=0).tolist(),
    }


def row(fold: Fold, fit: LabellingFit, scored: Scored) -> Record:
    return {"seconds": fit.seconds} | measured(outcome(fold, fit, scored))


TASK = Task(
    name="multi-label",
    target_kind=LabelSets(),
    methods=Family(("multi_label",), "classify"),
    job_cost=costs.unknown_classifier,
    takes_class=is_classifier,
    fit=fit,
    fit_type=LabellingFit,
    train=train_model,
    outcome=outcome,
    measures=MEASURES,
    row=row,
    estimator="predictors:LabelClassifier",
    comparison=LabelComparison,
    default_methods=("knn-metric", "regswap-lvq"),
    columns=COLUMNS,
    report=Outline(
        measures=(*MEASURES.values(), SECONDS),
        costs=[SECONDS],
        scoring="Each method was fitted on the training rows, and gave each test row a set of "
        f"labels and a score for every label. {CONVENTIONS}",
        timing="Times cover fitting and predicting one fold, and exclude compilation.",
        baselines=["ml-knn", "brknn"],
        sections={"By label": ["f1_by_label"]},
    ),
)
