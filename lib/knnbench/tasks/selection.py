"""Prototype selection: a fit is the training rows that were kept, and classifiers score it."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from knnbench.classifiers.classifier import Classifier, Scored
from knnbench.data.splits import Stream
from knnbench.measures import classification
from knnbench.measures.classification import Classified
from knnbench.measures.columns import BALANCE, REDUCTION, SECONDS, TEST_ACCURACY, TRAIN_ACCURACY
from knnbench.methods.method import Family
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.problem import TrainingSet, checked
from knnbench.tasks.common.fold import Fold, Record
from knnbench.tasks.common.task import Outline, Task
from knnbench.tasks.common.timing import Stopwatch


def fit(fold: Fold, method: Callable[..., Any], watch: Stopwatch) -> Record:
    train = TrainingSet(copy.deepcopy(fold.points), fold.known)  # the method may change it
    rng = fold.rng(fold.stream)
    with watch:
        result = method(train, rng)
    selected, evaluations, convergence = checked(result, len(fold.train))
    return {
        "seconds": watch.seconds,
        "evaluations": evaluations,
        "convergence": None if convergence is None else np.asarray(convergence).tolist(),
        "selected_rows": np.sort(fold.train[selected]).tolist(),
    }


def unite(strata: list[Record]) -> Record:
    curves = [stratum["convergence"] for stratum in strata]
    return {
        "seconds": sum(stratum["seconds"] for stratum in strata),
        "evaluations": sum(stratum["evaluations"] for stratum in strata),
        "convergence": None if None in curves else np.mean(curves, axis=0).tolist(),
        "selected_rows": sorted(row for stratum in strata for row in stratum["selected_rows"]),
    }


def kept(fold: Fold, fit: Record) -> np.ndarray:
    return np.isin(fold.train, fit["selected_rows"], kind="table")


def score(fold: Fold, fit: Record, classifier: Classifier) -> Scored:
    classes, rng = len(fold.data.table.output_names), fold.rng(Stream.CLASSIFIER)
    return classifier.score(fold.points, fold.known, kept(fold, fit), fold.queries, classes, rng)


def outcome(fold: Fold, fit: Record, scored: Scored) -> Classified | None:
    if "predicted" not in scored:
        return None
    classes = len(fold.data.table.output_names)
    return Classified(fold.truth, scored["predicted"], classes, scored.get("support"))


def row(fold: Fold, fit: Record, scored: Scored) -> Record:
    rows, classified = len(fold.train), outcome(fold, fit, scored)
    accuracy, balanced, kappa = (
        measure(classified) if classified else np.nan
        for measure in (
            classification.accuracy,
            classification.balanced_accuracy,
            classification.kappa,
        )
    )
    reduction = 100 * (rows - len(fit["selected_rows"])) / rows
    dropped = np.setdiff1d(fold.known, fold.data.table.targets[fit["selected_rows"]])
    return fit | {
        "reduction": reduction,
        "train_accuracy": 100 * float(scored.get("train_hits", np.nan)) / rows,
        "test_accuracy": accuracy,
        "balanced_accuracy": balanced,
        "kappa": kappa,
        "balance": 0.5 * accuracy + 0.5 * reduction,
        "class_test_rows": classified and classified.present.tolist(),
        "class_hits": classified and classified.hits.tolist(),
        "dropped_classes": [fold.data.table.output_names[label] for label in dropped],
    }


TASK = Task(
    name="selection",
    has_classes=True,
    methods=Family("selection", "select"),
    job_cost=costs.search,
    takes_class=lambda estimator: hasattr(estimator, "fit_resample"),
    fit=fit,
    product="selected_rows",
    unite=unite,
    kept=kept,
    score=score,
    outcome=outcome,
    measures=classification.MEASURES,
    row=row,
    columns={
        "seconds": "float64",
        "reduction": "float64",
        "train_accuracy": "float64",
        "test_accuracy": "float64",
        "balanced_accuracy": "float64",
        "kappa": "float64",
        "balance": "float64",
        "evaluations": "float64",
        "train_rows": "int64",
        "test_rows": "int64",
        "selected_rows": "int32[]",
        "convergence": "float64[][]",
        "class_test_rows": "int64[]",
        "class_hits": "int64[]",
        "dropped_classes": "string[]",
    },
    report=Outline(
        measures=(
            *(TEST_ACCURACY, REDUCTION, BALANCE, TRAIN_ACCURACY),
            *(classification.MEASURES[name] for name in ("balanced_accuracy", "kappa")),
            SECONDS,
        ),
        scoring="Each selected subset was scored on the test rows by {classifier}; reduction is "
        "the share of training rows removed.",
        timing="Seconds are those of one fold's selection, with its neighbour index and without "
        "compilation; a stratified fold's are the sum over its strata.",
        opening=[
            ("finding", TEST_ACCURACY),
            ("further_finding", BALANCE),
            "chosen_finding",
            "dropped_class_warning",
        ],
        sections={
            "Means": ["means", "trade_off"],
            "Tests of accuracy": [("tests", TEST_ACCURACY)],
            "Tests of balance": [("tests", BALANCE)],
            "Classifiers and measures": ["chosen_measures"],
            "By data set": [("by_dataset", 2)],
            "By class": ["dropped_classes", "recall_by_class"],
            "Stratification": ["stratification"],
            "Time and convergence": ["selection_time", "convergence"],
        },
    ),
)
