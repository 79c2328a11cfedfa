"""`knn-metric` for label sets against its rivals, on five random folds of the catalogue's ten sets.

The forest is scikit-learn's on its defaults, fitted to all labels at once. `forest+` is the same
forest under the threshold with the highest micro F1 on its out-of-bag scores. Wins and losses are
those of `knn-metric`. The last table measures whole processes on generated sets.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.ensemble import RandomForestClassifier

from benchmarks.data import CATALOGUE, fetch
from benchmarks.timing import Row, usage_of
from knnbench.measures import multi_label
from knnbench.methods.multi_label.common.interface import Labelling, labelling_by
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor
from knnbench.tasks.common.lookup import find_method

FOLDS = 5
HELD_BACK = ["birds", "foodtruck", "scene"]  # no default was chosen with the help of these
RIVALS = ["ml-knn", "iblr-ml", "brknn", "brknn-a", "brknn-b", "label-powerset"]
MEASURES = ["average_precision", "micro_f1", "hamming_loss", "subset_accuracy"]
LARGE = [(50_000, 100, 20), (5_000, 100, 1_000)]  # training rows, inputs and labels

_PROGRAM = """
import numpy as np, knnbench
X, y, X_test = np.load("rows.npz").values()
np.save("predicted", knnbench.estimator("knn-metric", task="multi-label").fit(X, y).predict(X_test))
"""


def _forest(train: TrainingSet, queries: np.ndarray) -> dict[str, Labelling]:
    varying = np.ptp(train.y, axis=0) > 0
    forest = RandomForestClassifier(random_state=0, oob_score=lambda *_: 0.0)
    forest.fit(train.X, train.y[:, varying])
    scores = np.tile(train.y[0].astype(float), (len(queries), 1))
    scores[:, varying] = labelling_by(forest, train.layout.to_matrix(queries), varying.sum()).scores

    out_of_bag, y = forest.oob_decision_function_[:, 1, :], train.y[:, varying]
    best = max(
        np.arange(0.005, 1, 0.01),
        key=lambda threshold: multi_label.micro_f1(
            multi_label.LabelPredictions(y, out_of_bag > threshold, out_of_bag)
        ),
    )
    return {"forest": Labelling(scores > 0.5, scores), "forest+": Labelling(scores > best, scores)}


def _labellings(method: str, train: TrainingSet, queries: np.ndarray) -> dict[str, Labelling]:
    """Return the method's answer, and any that differs from it only in the threshold."""
    if method == "forest":
        return _forest(train, queries)
    name, _, turned_off = method.partition(" without ")
    function = find_method(name, "multi-label").bound({turned_off: False} if turned_off else {})
    own = function(train, np.random.default_rng(0)).label(queries)
    if method != "knn-metric":
        return {method: own}
    return {method: own, "knn-metric at 0.5": Labelling(own.scores > 0.5, own.scores)}


def records(name: str) -> Iterator[dict[str, str | float]]:
    table = fetch(name)
    rows = np.random.default_rng(1).permutation(len(table.targets))
    for fold in range(FOLDS):
        known, test = np.delete(rows, slice(fold, None, FOLDS)), rows[fold::FOLDS]
        y = table.targets[known]
        preprocessor, points = fit_preprocessor(table.inputs[known], table.levels, y, Metric())
        queries = preprocessor.transform(table.inputs[test])
        for method in ["knn-metric", "knn-metric without global_fit", "forest", *RIVALS]:
            start = time.process_time()
            labellings = _labellings(method, TrainingSet(points, y), queries)
            seconds = time.process_time() - start
            for title, labelling in labellings.items():
                outcome = multi_label.LabelPredictions(table.targets[test], *labelling)
                measured = {each: getattr(multi_label, each)(outcome) for each in MEASURES}
                yield {"set": name, "method": title, "seconds": seconds, **measured}


def tables(results: pd.DataFrame) -> Iterator[Row]:
    means = results.groupby(["method", "set"], sort=False).mean()
    ours = means.loc["knn-metric"]
    for name in ours.index:
        yield {"Set": name + " (held back)" * (name in HELD_BACK)} | {
            f"{measure}, {method}": f"{means.loc[(method, name), measure]:.3f}"
            for measure in [*MEASURES[:2], "seconds"]
            for method in ("knn-metric", "forest+", "ml-knn")
        }
    for method in results.method.unique():
        theirs, row = means.loc[method], {"Method": method}
        row |= {each: f"{theirs[each].mean():.4f}" for each in [*MEASURES, "seconds"]}
        for measure in MEASURES[:2]:
            lead = (ours[measure] - theirs[measure]).round(9)
            p = wilcoxon(lead[lead != 0]).pvalue if lead.any() else 1
            row[f"Wins, losses (p) in {measure}"] = f"{sum(lead > 0)}, {sum(lead < 0)} ({p:.2g})"
        yield row


def large_sets() -> Iterator[Row]:
    """Each label is a noisy threshold on a mixture of ten hidden factors, which the inputs show."""
    for rows, inputs, labels in LARGE:
        rng = np.random.default_rng(0)
        factors = rng.normal(size=(rows + rows // 10, 10))
        X = factors @ rng.normal(size=(10, inputs)) + rng.normal(size=(len(factors), inputs))
        y = factors @ rng.normal(size=(10, labels)) + rng.normal(size=(len(factors), labels)) > 6
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "rows"), X[:rows], y[:rows].astype(np.int8), X[rows:])
            usage = usage_of([sys.executable, "-c", _PROGRAM], Path(folder))
            predicted = np.load(Path(folder, "predicted.npy"))
        f1 = multi_label.micro_f1(multi_label.LabelPredictions(y[rows:], predicted, predicted))
        yield {
            "Training rows": f"{rows:,}",
            "Inputs": inputs,
            "Labels": f"{labels:,}",
            "Micro F1": f"{f1:.3f}",
            "CPU seconds": f"{usage.cpu_seconds:.0f}",
            "Peak MB": f"{usage.peak_mb:,.0f}",
        }


def run() -> Iterator[Row]:
    names = [name for name, entry in CATALOGUE.entries.items() if entry["task"] == "multi-label"]
    yield from tables(pd.DataFrame(record for name in names for record in records(name)))
    yield from large_sets()
