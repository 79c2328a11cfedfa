"""Selection and generation for label sets. Fits are those of `selection`, with a label set for each
prototype, and the classifiers of `multi-label` score them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from knnbench.data.splits import Stream
from knnbench.data.targets.label_sets import LabelSets
from knnbench.measures.columns import REDUCTION, SECONDS
from knnbench.measures.multi_label import MEASURES, LabelPredictions
from knnbench.methods.loading import describe_exception, import_dotted
from knnbench.methods.method import Family, library_arguments
from knnbench.methods.multi_label import brknn, brknn_a, brknn_b, iblr_ml, label_powerset, ml_knn
from knnbench.methods.multi_label.common import library
from knnbench.methods.multi_label.common.interface import LabelModel
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.models.classifier import Classifier, Scored
from knnbench.tasks import multi_label, selection
from knnbench.tasks.common.comparison import LabelComparison
from knnbench.tasks.common.fit import Record
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.packed import packed
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.selection import SelectionFit

_CLASSIFIERS: dict[str, Any] = {
    "brknn": brknn.classify,
    "brknn-a": brknn_a.classify,
    "brknn-b": brknn_b.classify,
    "iblr-ml": iblr_ml.classify,
    "label-powerset": label_powerset.classify,
    "ml-knn": ml_knn.classify,
}


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> SelectionFit:
    """Pack any new rows, since those of a sparse data set would take gigabytes as lists."""
    return selection.fit(fold, method, watch, packed)


def _trained(classifier: Classifier, rows: TrainingSet, rng: np.random.Generator) -> LabelModel:
    if classifier.k:
        return brknn.classify(rows, rng, k=classifier.k)
    if not classifier.is_class:
        return _CLASSIFIERS[classifier.method](rows, rng, **classifier.params)
    estimator: Any = import_dotted(classifier.method)
    return library.classify(rows, rng, estimator, library_arguments(estimator, classifier.params))


def score(fold: Fold, fit: SelectionFit, classifier: Classifier) -> Scored:
    model = selection.model(fold, fit)
    rows = TrainingSet(model.points, model.y, from_minimum=False)
    if not model.is_generated:
        rows.layout = fold.preprocessor.layout
    try:
        trained = _trained(classifier, rows, fold.rng(Stream.CLASSIFIER))
        predicted, scores = trained.label(model.queries(fold.queries))
    except ValueError as error:
        # An error that the prototypes cause, such as too few rows, is a result of the method.
        if not classifier.is_class or classifier.always_raises(error, ["0", "1"], rows.X.shape[1]):
            raise
        return {"refusal": np.array(describe_exception(error))}
    return {"predicted": predicted.astype(np.int32), "support": scores}


def outcome(fold: Fold, fit: SelectionFit, scored: Scored) -> LabelPredictions | None:
    if "predicted" not in scored:
        return None
    return LabelPredictions(fold.y_test, scored["predicted"], scored["support"])


def row(fold: Fold, fit: SelectionFit, scored: Scored) -> Record:
    is_dropped = fold.y_train.any(axis=0) & ~selection.prototype_targets(fold, fit).any(axis=0)
    return multi_label.measured(outcome(fold, fit, scored)) | {
        "seconds": fit.seconds,
        "reduction": 100 * (len(fold.train) - fit.size) / len(fold.train),
        "selected_rows": fit.selected_rows,
        "dropped_classes": np.compress(is_dropped, fold.data.table.output_names).tolist(),
    }


TASK = Task(
    name="multi-label-selection",
    target_kind=LabelSets(),
    methods=Family(("multi_label_selection",), "select"),
    job_cost=costs.search,
    takes_class=lambda estimator: False,
    fit=fit,
    fit_type=SelectionFit,
    train=selection.train_model,
    unite=selection.unite,
    model=selection.model,
    score=score,
    named_classifiers=list(_CLASSIFIERS),
    outcome=outcome,
    measures=MEASURES,
    row=row,
    estimator="samplers:LabelSelector",
    comparison=LabelComparison,
    default_methods=("regswap-lvq", "regswap"),
    keeps_every_row="1nn",
    columns=multi_label.COLUMNS
    | {"reduction": "float64", "selected_rows": "int32[]", "dropped_classes": "string[]"},
    report=Outline(
        measures=(*MEASURES.values(), REDUCTION, SECONDS),
        costs=[REDUCTION],
        scoring="Each set of prototypes was scored on the test rows by {classifier}. Reduction is "
        f"the share of training rows removed. {multi_label.CONVENTIONS}",
        timing="Times cover the selection in one fold, and exclude compilation.",
        baselines=["1nn"],
        sections={
            "Tests": [("further_tests", REDUCTION)],
            "By label": ["dropped_classes", "f1_by_label"],
        },
    ),
)
