"""Classification: a fit is a classifier's predictions for the test rows, with its size and speed.

Selectors and generators run as they do in a selection study, whose stored fits they share. A score
job then applies 1-NN to their prototypes, and stores the predictions, the size and the speed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnbench.data.targets.classes import Classes, minority_class
from knnbench.measures import classification
from knnbench.measures.classification import ClassPredictions
from knnbench.measures.columns import SECONDS, TEST_ACCURACY
from knnbench.measures.cost import MODEL_BYTES, PREDICT_SECONDS
from knnbench.measures.measure import by_column
from knnbench.methods.classification.common import costs
from knnbench.methods.classification.common.interface import (
    as_classifier,
    class_scores,
    predicting_parts,
)
from knnbench.methods.classification.common.margins import margins
from knnbench.methods.method import Family, is_classifier, is_over_sampler
from knnbench.methods.model_size import model_bytes
from knnbench.models.classifier import Classifier, Scored
from knnbench.models.model import Model
from knnbench.tasks import selection
from knnbench.tasks.common.comparison import ClassComparison
from knnbench.tasks.common.fit import Fit, Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.common.training_set import training_set

# The first call of any code is slow, so a prediction that is shorter than this is timed again.
_SHORT_SECONDS = 0.05


@dataclass(frozen=True, kw_only=True)
class ClassificationFit(Fit):
    PRODUCT = ("predicted",)

    predicted: list[int]
    support: list[list[float]] | None  # [test row, class], if the classifier gives scores
    is_probability: bool  # whether those scores are probabilities
    model_bytes: int | None  # None if the model cannot be pickled
    predict_seconds: float


@dataclass(frozen=True, kw_only=True)
class PredictionsWithCost(ClassPredictions):
    model_bytes: float
    predict_seconds: float


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> ClassificationFit:
    train, queries = training_set(fold), fold.queries
    given, rng = train.copy(), fold.rng(fold.stream)  # the method may change its copy
    with watch:
        result = method(given, rng)
    seconds, predictor = watch.seconds, as_classifier(result, train)
    needs = fold.data.needs
    # The size is taken first, since predicting may fill a cache.
    size, warning = _size(predicting_parts(predictor)) if "size" in needs else (None, None)
    predicted, predict_seconds = _timed(predictor.predict, queries, watch)
    with watch:  # for its time limit
        support, is_probability = (
            class_scores(predictor, queries) if "scores" in needs else (None, False)
        )
    if "speed" in needs and predict_seconds < _SHORT_SECONDS:
        predict_seconds = min(predict_seconds, _timed(predictor.predict, queries, watch)[1])
    return ClassificationFit(
        seconds=seconds,
        predicted=predicted.tolist(),
        support=None if support is None else support.tolist(),
        is_probability=is_probability,
        model_bytes=size,
        predict_seconds=predict_seconds,
        warning=warning,
    )


def _size(parts: Any) -> tuple[int | None, str | None]:
    """Return a model's bytes, or a warning that says why they are unknown."""
    try:
        return model_bytes(parts), None
    except Exception as error:  # an object may refuse to be pickled with any error
        return None, f"has no size, because its model cannot be pickled ({type(error).__name__})."


def _timed(
    predict: Callable[[np.ndarray], np.ndarray], queries: np.ndarray, watch: Stopwatch
) -> tuple[np.ndarray, float]:
    before = watch.seconds
    with watch:
        predicted = predict(queries)
    return predicted, watch.seconds - before


def train_model(fold: Fold, method: Callable[..., Any]) -> Model:
    train = training_set(fold)
    predictor = as_classifier(method(train.copy(), fold.rng(fold.stream)), train)
    return Model.of_predictor(fold.preprocessor, predictor, fold.train, train.y)


def score(fold: Fold, fit: Any, classifier: Classifier) -> Scored:
    """Classify the test rows by the nearest of a selector's or a generator's prototypes."""
    model, queries, watch = selection.model(fold, fit), fold.queries, Stopwatch()
    assert model.prototypes
    predicted, seconds = _timed(model.predict_coordinates, queries, watch)
    if seconds < _SHORT_SECONDS:
        seconds = min(seconds, _timed(model.predict_coordinates, queries, watch)[1])
    squared_distances = model.class_distances(queries, len(fold.data.table.output_names))[0]
    return {
        "predicted": predicted,
        "support": margins(np.sqrt(squared_distances)),
        "is_probability": np.array(False),
        "model_bytes": np.array(model_bytes((model.prototypes.values, model.y, model.projection))),
        "predict_seconds": np.array(seconds),
    }


def outcome(fold: Fold, fit: Fit, scored: Scored) -> PredictionsWithCost:
    stored, table = scored or fit.to_record(), fold.data.table
    support, size = stored.get("support"), stored["model_bytes"]
    return PredictionsWithCost(
        fold.y_test,
        np.array(stored["predicted"]),
        len(table.output_names),
        None if support is None else np.array(support),
        bool(stored["is_probability"]),
        minority_class(table),
        model_bytes=np.nan if size is None else float(size),
        predict_seconds=float(stored["predict_seconds"]),
    )


def row(fold: Fold, fit: Fit, scored: Scored) -> Record:
    classified = outcome(fold, fit, scored)
    of_prototypes = (
        selection.row(fold, fit, scored) if isinstance(fit, selection.SelectionFit) else {}
    )
    return of_prototypes | {
        "seconds": fit.seconds,
        "predict_seconds": classified.predict_seconds,
        "model_bytes": classified.model_bytes,
        "test_accuracy": classification.accuracy(classified),
        "balanced_accuracy": classification.balanced_accuracy(classified),
        "kappa": classification.kappa(classified),
        "class_test_rows": classified.true_counts.tolist(),
        "class_hits": classified.true_positives.tolist(),
    }


TASK = Task(
    name="classification",
    target_kind=Classes(),
    methods=Family(("classification",), "classify"),
    job_cost=costs.unknown_classifier,
    # An over-sampler adds rows, so it cannot be a method for selection as other samplers are.
    takes_class=lambda estimator: is_classifier(estimator) or is_over_sampler(estimator),
    takes_chains=True,
    borrows_from=selection.TASK,
    estimator="predictors:Classifier",
    fit=fit,
    fit_type=ClassificationFit,
    train=train_model,
    score=score,
    outcome=outcome,
    measures=classification.MEASURES | by_column(MODEL_BYTES, PREDICT_SECONDS),
    row=row,
    comparison=ClassComparison,
    default_methods=("knn-metric", "lvq-metric", "swap-lvq"),
    columns={
        "seconds": "float64",
        "predict_seconds": "float64",
        "model_bytes": "float64",
        "test_accuracy": "float64",
        "balanced_accuracy": "float64",
        "kappa": "float64",
        "train_rows": "int64",
        "test_rows": "int64",
        "class_test_rows": "int64[]",
        "class_hits": "int64[]",
        # These are empty unless the method is a selector or a generator.
        "reduction": "float64",
        "selected_rows": "int32[]",
        "dropped_classes": "string[]",
    },
    report=Outline(
        measures=(
            TEST_ACCURACY,
            classification.MEASURES["balanced_accuracy"],
            *(MODEL_BYTES, PREDICT_SECONDS, SECONDS),
        ),
        costs=[MODEL_BYTES, PREDICT_SECONDS],
        scoring="Each method was fitted on the training rows and classified the test rows. A "
        "method that selects or generates prototypes classified them by 1-NN, and scored each "
        "class by the distance to its nearest prototype.",
        timing="Times cover the fitting in one fold, including any tuning, and exclude prediction "
        "and compilation.",
        baselines=["knn", "1nn"],
        sections={"By class": ["dropped_classes", "recall_by_class"]},
    ),
)
