"""Classifiers and their peers, on the same five stratified folds of many data sets.

The sets are the catalogue's, and those in `data/tuning` below KNNBENCH_TEST_DATA. A set of more
than 10,000 rows is sampled down to that size. Peers run on their defaults. Two methods are compared
on the folds that both have run. For the options, run `python -m benchmarks classifiers --options`.
"""

import argparse
import json
import os
import pickle
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd
import yaml
from scipy.stats import wilcoxon
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.data import CATALOGUE, fetch
from benchmarks.timing import Row
from knnbench.core.files import atomic_write
from knnbench.data.table import Table
from knnbench.methods.model_size import model_bytes
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor
from knnbench.run.training import Trainer
from knnbench.tasks.common.lookup import all_methods, find_method, find_task

TUNING = Path(os.environ.get("KNNBENCH_TEST_DATA", ""), "data/tuning")
# No default of our own methods was chosen with the help of these sets.
HELD_BACK = (
    "ecoli", "bupa", "ionosphere", "soybean", "column3C", "analcatdata_authorship", "waveform5000",
    "satimage", "page-blocks", "pendigits",
)  # fmt: skip
COPIES = ("iris-sklearn", "wine-sklearn", "breast-cancer", "usps-test")  # of other sets
TOO_SLOW = {("catboost", "isolet"), ("catboost", "orl")}  # many minutes for one fold
FOLDS, MOST_ROWS, SMALL_ROWS = 5, 10_000, 2000
LEAST_PROBABILITY = 1e-3  # in the log loss, since a forest often gives the true class none at all


class Fitted(NamedTuple):
    """A fitted method. Its functions take a table's inputs."""

    predict: Callable[[np.ndarray], np.ndarray]
    probabilities: Callable[[np.ndarray], np.ndarray] | None  # for the classes in training
    size: Callable[[], int]


def read_csv(path: Path) -> Table:
    """Read a file whose last column is the class. Columns of text are nominal."""
    frame = pd.read_csv(path)
    labels, names = pd.factorize(frame.pop(frame.columns[-1]), sort=True)
    inputs, levels = np.empty(frame.shape), np.zeros(frame.shape[1], int)
    for position, (_, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column):
            inputs[:, position] = column
        else:
            codes, found = pd.factorize(column, sort=True)
            inputs[:, position], levels[position] = np.where(codes < 0, np.nan, codes), len(found)
    return Table(inputs, levels, labels, np.empty(0), list(map(str, names)), [])


def data_sets(folders: Sequence[Path]) -> dict[str, Callable[[], Table]]:
    """Return a loader for each set of classes in the catalogue, and each CSV file in `folders`."""
    loaders = {
        name: partial(fetch, name)
        for name, entry in CATALOGUE.entries.items()
        if entry["task"] == "selection"
    }
    for folder in folders:
        for path in sorted(folder.glob("*.csv*")):
            loaders[path.name.partition(".")[0]] = partial(read_csv, path)
    return {name: loader for name, loader in loaders.items() if name not in COPIES}


def splits(table: Table) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the training rows and the test rows of each fold."""
    rows = np.random.default_rng(0).permutation(len(table.targets))[:MOST_ROWS]
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        parts = list(StratifiedKFold(FOLDS).split(rows, table.targets[rows]))
    return [(rows[train], rows[test]) for train, test in parts]


def _on_matrix(make: Callable[[], Any], table: Table, rows: np.ndarray) -> Fitted:
    """Fit a scikit-learn classifier to the matrix X that a study would give it."""
    y = table.targets[rows]
    preprocessor, points = fit_preprocessor(table.inputs[rows], table.levels, y, Metric())
    with warnings.catch_warnings(action="ignore"):
        model = make().fit(preprocessor.matrix(points.values), y)
    matrix = preprocessor.transform_to_matrix
    return Fitted(
        lambda inputs: model.predict(matrix(inputs)),
        (lambda inputs: model.predict_proba(matrix(inputs)))
        if hasattr(model, "predict_proba")
        else None,
        lambda: len(pickle.dumps(model)),
    )


def _catboost(table: Table, rows: np.ndarray) -> Fitted:
    """Fit CatBoost to the raw inputs, since it has its own ways with levels and gaps."""
    from catboost import CatBoostClassifier  # optional, and slow to import

    nominal = np.flatnonzero(table.levels).tolist()

    def frame(inputs: np.ndarray) -> pd.DataFrame:
        columns = pd.DataFrame(inputs).fillna(dict.fromkeys(nominal, -1))
        return columns.astype(dict.fromkeys(nominal, int))

    model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(frame(table.inputs[rows]), table.targets[rows], cat_features=nominal)
    return Fitted(
        lambda inputs: model.predict(frame(inputs), thread_count=1).ravel(),
        lambda inputs: model.predict_proba(frame(inputs), thread_count=1),
        lambda: len(pickle.dumps(model)),
    )


def _tuned_knn() -> GridSearchCV:
    grid = {"n_neighbors": [1, 3, 5, 9, 15, 25]}
    return GridSearchCV(KNeighborsClassifier(), grid, cv=KFold(3))


PEERS: dict[str, Callable[[Table, np.ndarray], Fitted]] = {
    "forest": partial(_on_matrix, lambda: RandomForestClassifier(random_state=0)),
    "catboost": _catboost,
    "svm": partial(_on_matrix, lambda: make_pipeline(StandardScaler(), SVC())),
    "tuned-knn": partial(_on_matrix, _tuned_knn),
    "logistic": partial(_on_matrix, lambda: make_pipeline(StandardScaler(), LogisticRegression())),
}


def _ours(method: str, table: Table, rows: np.ndarray) -> Fitted:
    """Fit a built-in method, which is written as NAME or as NAME:PARAMETER=VALUE,..."""
    name, _, settings = method.partition(":")
    params = yaml.safe_load("{" + settings.replace("=", ": ") + "}")
    task = "selection" if name in all_methods("selection") else "classification"
    known = table._replace(inputs=table.inputs[rows], targets=table.targets[rows])
    function = find_method(name, task).bound(params)
    model = Trainer(find_task(task), known, function, Metric(), seed=0).fit_all()
    return Fitted(
        model.predict,
        (lambda inputs: model.predict_proba(inputs)[:, np.unique(known.targets)])
        if model.has_probabilities
        else None,
        lambda: model_bytes(model.predictor or (model.points.values, model.y, model.projection)),
    )


def measure(method: str, table: Table, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    fit = PEERS.get(method, partial(_ours, method))
    inputs, y_test = table.inputs[test], table.targets[test]
    start = time.process_time()
    fitted = fit(table, train)
    middle = time.process_time()
    predicted = fitted.predict(inputs)
    end, loss = time.process_time(), np.nan
    if fitted.probabilities:
        is_true = y_test[:, np.newaxis] == np.unique(table.targets[train])
        given = (fitted.probabilities(inputs) * is_true).sum(axis=1)
        loss = -np.log(np.maximum(given, LEAST_PROBABILITY)).mean()
    return {
        "rows": len(train) + len(test),
        "accuracy": 100 * np.mean(predicted == y_test),
        "log_loss": loss,
        "fit_seconds": middle - start,
        "predict_seconds": end - middle,
        "bytes": fitted.size(),
    }


def results_of(
    method: str, name: str, load: Callable[[], Table], options: argparse.Namespace
) -> list[dict[str, float]]:
    """Return the figures of each fold, from the cache if they are there."""
    path = options.cache / quote(method, safe="=,:") / f"{name}.json"
    if path.exists() and method not in options.again:
        return json.loads(path.read_text())
    if options.stored_only or (method, name) in TOO_SLOW:
        return []
    table, folds = load(), []
    if method not in PEERS:  # load or compile the kernels before the clock starts
        measure(method, table, *(rows[:100] for rows in splits(table)[0]))
    for train, test in splits(table):
        folds.append(measure(method, table, train, test))
        if sum(fold["fit_seconds"] for fold in folds) > options.seconds:
            break
    with atomic_write(path) as file:
        file.write(json.dumps(folds).encode())
    return folds


def _comparison(results: pd.DataFrame, first: str, other: str) -> Row:
    """Compare two methods by their means over the sets, on the folds that both have run."""
    shared = results.loc[first].index.intersection(results.loc[other].index)
    ours, theirs = (results.loc[each].loc[shared].groupby("set").mean() for each in (first, other))
    lead = (ours.accuracy - theirs.accuracy).round(9)
    seconds = [each.fit_seconds + each.predict_seconds for each in (ours, theirs)]
    return {
        "Method": other,
        "Sets": len(lead),
        "Accuracy": f"{theirs.accuracy.mean():.2f}",
        "Log loss": f"{theirs.log_loss.mean():.3f}",
        "Seconds a fold": f"{seconds[1].mean():.2f}",
        "Median kB": f"{theirs.bytes.median() / 1000:,.1f}",
        f"Lead of {first}": f"{lead.mean():+.2f}",
        "Wins, losses": f"{(lead > 0).sum()}, {(lead < 0).sum()}",
        "Wilcoxon p": f"{wilcoxon(lead[lead != 0]).pvalue:.2g}" if lead.any() else "",
        f"Log loss of {first}": f"{ours.log_loss.mean():.3f}",
        f"Relative time of {first}": f"{seconds[0].sum() / seconds[1].sum():.2g}",
    }


def _tables(results: pd.DataFrame, methods: list[str], by_set: bool) -> Iterator[Row]:
    if by_set:
        accuracies = results.accuracy.groupby(["set", "method"]).mean().unstack()
        for name, row in accuracies.reindex(columns=methods).iterrows():
            yield {"Set": name, **{method: f"{value:.1f}" for method, value in row.items()}}
    is_held_back = results.index.get_level_values("set").isin(HELD_BACK)
    groups = {
        "All": results,
        f"Under {SMALL_ROWS:,} rows": results[results.rows < SMALL_ROWS],
        # Without held-back sets, this group would repeat the first.
        "Tuning": results[~is_held_back] if is_held_back.any() else results[:0],
        "Held back": results[is_held_back],
    }
    for title, group in groups.items():
        present = [each for each in methods if each in group.index.get_level_values("method")]
        for method in present:
            yield {"Group": title, **_comparison(group, present[0], method)}


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks classifiers", add_help=False)
    add = parser.add_argument
    add("--options", action="help", help="show this list")
    add(
        "--methods",
        nargs="+",
        default=["knn-metric", *PEERS],
        help="peers, and our methods as NAME or NAME:PARAMETER=VALUE,...; the first is compared "
        "with the others (default: %(default)s)",
    )
    add("--sets", nargs="+", help="the sets to run (default: all that are not held back)")
    add("--held-back", action="store_true", help="add the sets that are held back from tuning")
    add("--folder", type=Path, action="append", default=[], help="add this folder's CSV files")
    add("--cache", type=Path, help="keep the results in this folder, and reuse those in it")
    add("--again", nargs="+", default=[], help="run these methods even if they are in the cache")
    add("--stored-only", action="store_true", help="report what is in the cache, and run nothing")
    add(
        "--seconds",
        type=float,
        default=20,
        help="start no further fold of a set once a method has spent this long on it "
        "(default: %(default)s)",
    )
    add("--by-set", action="store_true", help="also print the accuracies on each set")
    return parser.parse_args(arguments)


def run(arguments: Sequence[str] = ()) -> Iterator[Row]:
    options = _options(arguments)
    loaders = data_sets([TUNING, *options.folder])
    names = options.sets or [name for name in loaders if options.held_back or name not in HELD_BACK]
    with tempfile.TemporaryDirectory() as temporary:
        options.cache = options.cache or Path(temporary)
        records = [
            {"method": method, "set": name, "fold": fold, **figures}
            for name in names
            for method in options.methods
            for fold, figures in enumerate(results_of(method, name, loaders[name], options))
        ]
    results = pd.DataFrame(records).set_index(["method", "set", "fold"]).sort_index()
    yield from _tables(results, options.methods, options.by_set)
