"""One fold of a selection study: select, or unite the strata's selections, and score k-NN."""

import copy

import numpy as np

from knnbench.classifiers.knn import classify
from knnbench.data.splits import Stream, fold_rows, random_stream, stratum_rows, tested_parts
from knnbench.methods.selection.common.problem import TrainingSet, checked
from knnbench.tasks.common.fold import Record, Setting
from knnbench.tasks.common.timing import Stopwatch


def run_stratum(setting: Setting, stratum: int) -> Record:
    rows = stratum_rows(setting.parts, setting.split, setting.repeat, stratum)
    train = TrainingSet(setting.scale(rows)[0], setting.table.targets[rows])
    rng = random_stream(setting.split, Stream.STRATUM_METHOD, setting.repeat, stratum)
    return {"stratum": stratum, **_select(setting, train, rows, rng)}


def run_fold(setting: Setting, fold: int, strata: list[Record]) -> Record:
    split, labels = setting.split, setting.table.targets
    train, test = fold_rows(setting.parts, split, setting.repeat, fold)
    points, scale = setting.scale(train)
    if split["kind"] == "stratified":
        found = _unite(
            [each for each in strata if each["stratum"] not in tested_parts(split, fold)]
        )
    else:
        rng = random_stream(split, Stream.FOLD_METHOD, setting.repeat, fold)
        found = _select(setting, TrainingSet(points, labels[train]), train, rng)

    selected = np.isin(train, found["selected_rows"], kind="table")
    known, k = labels[train], setting.classifier_k
    right = classify(points, known, selected, k) == known
    predicted = classify(points, known, selected, k, scale(test))
    scores = classification_scores(labels[test], predicted)
    reduction = 100 * (len(train) - np.count_nonzero(selected)) / len(train)
    return {
        "seconds": found["seconds"],
        "reduction": reduction,
        "train_accuracy": 100 * np.count_nonzero(right) / len(train),
        **scores,
        "balance": 0.5 * scores["test_accuracy"] + 0.5 * reduction,
        "evaluations": found["evaluations"],
        "train_rows": len(train),
        "test_rows": len(test),
        "convergence": found["convergence"],
        "selected_rows": found["selected_rows"],
    }


def _select(
    setting: Setting, train: TrainingSet, rows: np.ndarray, rng: np.random.Generator
) -> Record:
    # The same points score the selection afterwards, so the method works on a copy.
    train = copy.deepcopy(train)
    with Stopwatch(setting.time_limit) as watch:
        result = setting.method(train, rng)
    selected, evaluations, convergence = checked(result, len(rows))
    return {
        "seconds": watch.seconds,
        "evaluations": evaluations,
        "convergence": None if convergence is None else np.asarray(convergence).tolist(),
        "selected_rows": np.sort(rows[selected]).tolist(),
    }


def _unite(strata: list[Record]) -> Record:
    curves = [stratum["convergence"] for stratum in strata]
    return {
        "convergence": None if None in curves else np.mean(curves, axis=0).tolist(),
        "seconds": sum(stratum["seconds"] for stratum in strata),
        "evaluations": sum(stratum["evaluations"] for stratum in strata),
        "selected_rows": sorted(row for stratum in strata for row in stratum["selected_rows"]),
    }


def classification_scores(actual: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Accuracies in per cent, and Cohen's kappa, which is undefined if only one class occurs."""
    classes = int(max(actual.max(), predicted.max())) + 1
    present = np.bincount(actual, minlength=classes)
    hits = np.bincount(actual[actual == predicted], minlength=classes)
    rows, chance = len(actual), int(present @ np.bincount(predicted, minlength=classes))
    return {
        "test_accuracy": 100 * int(hits.sum()) / rows,
        "balanced_accuracy": 100 * float(np.mean(hits[present > 0] / present[present > 0])),
        "kappa": (rows * int(hits.sum()) - chance) / (rows * rows - chance or np.nan),
    }
