"""A task is one file, even with a new kind of target: no other code changes for this one."""

import importlib
import re

import numpy as np
import pandas as pd
import pytest

from direct import fits_run
from knnbench.core.errors import InputError
from knnbench.run.queries import predictions
from knnbench.tasks.common import contract
from knnbench.tasks.common.lookup import all_tasks, find_method

TAGGING = """
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knnbench.data.targets.kind import TargetKind
from knnbench.measures.columns import REDUCTION, SECONDS
from knnbench.measures.measure import Measure
from knnbench.methods.method import Family
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import TrainingSet, validate_selection
from knnbench.tasks.common.fit import Fit
from knnbench.tasks.common.task import Outline, Task
from knnbench.toolkit import k_nearest


def by_set(targets):
    return np.unique(targets, axis=0, return_inverse=True)[1].ravel()


class TagSets(TargetKind):
    outputs, cache_key, stratify_by = "tags", "tag sets", staticmethod(by_set)

    def label_columns(self, names):
        return names

    def encode(self, columns, options):
        tags = columns.iloc[:, 0].astype(str).str.get_dummies("+")
        return tags.to_numpy(bool), list(tags)

    def example(self, values):
        return values > 0


@dataclass(frozen=True, kw_only=True)
class Tagged(Fit):
    PRODUCT = ("tags",)
    reduction: float
    tags: list


class Outcome(NamedTuple):
    y_true: np.ndarray
    y_pred: np.ndarray


def fit(fold, method, watch):
    with watch:
        result = method(TrainingSet(fold.points, by_set(fold.y_train)), fold.rng(fold.stream))
    kept = validate_selection(result, len(fold.train)).selected
    nearest = k_nearest(fold.points.take(kept), 1, fold.preprocessor.points(fold.queries)).rows
    tags = fold.y_train[kept][nearest[:, 0]].tolist()
    return Tagged(seconds=watch.seconds, reduction=100 * np.mean(~kept), tags=tags)


def outcome(fold, fit, scored):
    return Outcome(fold.y_test, np.array(fit.tags))


def wrong_tags(outcome):
    return np.mean(outcome.y_true != outcome.y_pred, axis=0)


def row(fold, fit, scored):
    return fit.to_record() | {"hamming": wrong_tags(outcome(fold, fit, scored)).mean()}


HAMMING = Measure("hamming", "Hamming loss", "Loss", 3, True, score_func=wrong_tags)
TASK = Task(
    "tagging", TagSets(), Family(("selection",), "select"), costs.search, lambda estimator: False,
    fit, Tagged, None, outcome, {"hamming": HAMMING}, row,
    dict.fromkeys(["seconds", "reduction", "hamming", "train_rows", "test_rows"], "float64"),
    Outline([HAMMING, REDUCTION, SECONDS], [REDUCTION], "The nearest kept row gave tags.", ""),
)
"""


def test_a_task_whose_target_is_a_set_of_tags(folder, monkeypatch):
    (folder.path / "tagging.py").write_text(TAGGING)
    monkeypatch.syspath_prepend(folder.path)
    monkeypatch.setitem(all_tasks(), "tagging", importlib.import_module("tagging").TASK)
    genres = np.repeat(["rock", "rock+pop", "pop", "jazz+pop"], [40, 30, 26, 4])
    tempo = np.unique(genres, return_inverse=True)[1] + np.linspace(0, 0.1, 100)
    pd.DataFrame({"tempo": tempo, "genre": genres}).to_csv(folder.path / "songs.csv", index=False)
    study = {
        "task": "tagging",
        "datasets": [{"name": "songs", "path": "songs.csv", "target": "genre"}],
        "methods": ["1nn", {"name": "random", "tune": {"reduction": [0.98]}, "inner_folds": 2}],
        "split": {"folds": 2},
    }
    assert fits_run(folder, study, report=True) == {"1nn": 2, "random": 2}
    assert folder.folds().reduction.tolist() == [0, 0, 98, 98]
    assert (folder.folds().hamming > 0).tolist() == [False, False, True, True]
    assert re.search("1nn keeps 100.% of the rows, .* better than random", folder.report())
    assert 'id="figure-hamming-reduction"' in folder.report()
    assert ">Tags<" in folder.report()

    monkeypatch.chdir(folder.path)
    rows = predictions("mine", method="1nn")
    assert rows.truth.equals(rows.predicted)
    by_fold = rows.pivot_table("truth", "fold", "target", "sum").to_dict("list")
    assert by_fold == {"jazz": [2, 2], "pop": [30, 30], "rock": [35, 35]}  # evenly spread

    method = find_method("random", "tagging")
    assert not any(contract.breach(method, {}, case) for case in contract.cases("tagging"))
    with pytest.raises(InputError, match="noise"):
        fits_run(folder, study | {"noise": {"labels": [0.1]}})
