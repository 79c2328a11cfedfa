"""The classifiers and measures for label sets, against Mulan's own results on fixed folds."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from knnbench.data.splits import Stream
from knnbench.measures.multi_label import MEASURES
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.lookup import find_method
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.multi_label import TASK
from test_references import read

# How far the ten-fold means may lie from Mulan's, which draws among tied labels, sets and rows, and
# whose optimiser stops early on separable labels. At 0, every fold must agree.
GAPS = pd.DataFrame.from_dict(
    {
        "brknn": [0, 0, 0.001],
        "ml-knn": [0, 0, 0.001],
        "iblr-ml": [0, 0, 0.001],
        "brknn-a": [0.003, 0.001, 0.015],
        "brknn-b": [0.006, 0.005, 0.011],
        "label-powerset": [0.009, 0.005, 0.004],
        "iblr-ml+": [0.006, 0.008, np.nan],
    },
    "index",
    columns=["emotions", "yeast", "scene"],
)


@cache
def folds_of(name, test_data):
    table = read(name.replace("yeast", "yeast-labels"), test_data)
    data, rows = Partition(table, None, {"seed": 0}, 0), np.arange(len(table.inputs))
    return [Fold(data, n, rows[rows % 10 != n], rows[n::10], Stream.FOLD_METHOD) for n in range(10)]


@pytest.mark.parametrize(
    ("name", "dataset"),
    [
        pytest.param(*pair, marks=[pytest.mark.slow] * (pair == ("iblr-ml+", "yeast")))
        for pair in GAPS.stack().dropna().index
    ],
)
def test_a_classifier_agrees_with_mulan(name, dataset, test_data):
    expected = pd.read_csv(test_data / "reference/multi-label/results.csv")
    expected = expected.query("dataset == @dataset and method == @name").set_index("fold")
    expected = expected[list(MEASURES)].dropna(axis=1)
    params = {"with_inputs": True} if name.endswith("+") else {}
    method = find_method(name.removesuffix("+")).bound(params)
    folds = folds_of(dataset, test_data)
    found = pd.DataFrame(TASK.row(fold, TASK.fit(fold, method, Stopwatch()), {}) for fold in folds)
    differences = found[expected.columns] - expected
    assert differences.shape == (10, 5 if name == "label-powerset" else 9)
    if gap := GAPS.loc[name, dataset]:
        assert round(differences.mean(skipna=False).abs().max(skipna=False), 3) <= gap
    else:
        np.testing.assert_allclose(differences, 0, atol=5.1e-7)
