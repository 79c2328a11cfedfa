"""One fold of a multi-target study: fit, predict and score."""

import copy

import numpy as np

from knnbench.data.splits import Stream, fold_rows, random_stream
from knnbench.measures.relative_error import baseline_error, rrmse, squared_error
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.methods.regression.common.problem import TrainingSet, predictions
from knnbench.tasks.common.fold import Record, Setting
from knnbench.tasks.common.timing import Stopwatch


def run_fold(setting: Setting, fold: int, strata: list[Record]) -> Record:
    """`strata` is always empty: that scheme is for selection."""
    train, test = fold_rows(setting.parts, setting.split, setting.repeat, fold)
    points, scale = setting.scale(train)
    targets, queries = setting.table.targets, scale(test)
    rng = random_stream(setting.split, Stream.FOLD_METHOD, setting.repeat, fold)
    known = TrainingSet(points, targets[train], train)
    given = copy.deepcopy(known)  # the method may change it
    with Stopwatch(setting.time_limit) as watch:
        model = setting.method(given, rng)
        predicted = predictions(model, known, queries)

    error = squared_error(predicted, targets[test])
    baseline = baseline_error(targets[train], targets[test])
    k, curves = getattr(model, "k", None), {}
    if hasattr(model, "k_by_target"):
        curves["k_by_target"] = np.asarray(model.k_by_target, int).tolist()
    if isinstance(model, KnnModel) and len(validation := model.validation_errors):
        # For the report alone, once k is chosen and the clock has stopped.
        tested = [
            squared_error(each, targets[test])
            for each in model.predict_by_k(queries, len(validation))
        ]
        curves["validation_arrmse_by_k"] = validation.tolist()
        curves["test_arrmse_by_k"] = rrmse(np.array(tested), baseline).mean(axis=1).tolist()
    return {
        **curves,
        "seconds": watch.seconds,
        "arrmse": float(rrmse(error, baseline).mean()),
        "k": int(k) if isinstance(k, int | np.integer) else None,
        "train_rows": len(train),
        "test_rows": len(test),
        "sse": error.tolist(),
        "baseline_sse": baseline.tolist(),
        "undefined_targets": [setting.table.output_names[i] for i in np.flatnonzero(baseline == 0)],
    }
