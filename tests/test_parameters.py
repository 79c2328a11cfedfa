"""The parameters that many methods share: `size`, `class_weight` and `n_jobs`."""

import json

import numpy as np
import pytest

from knnbench.commands.parameters import count_or_share
from knnbench.core.errors import InputError
from knnbench.methods.parameter_checks import resolve_params
from knnbench.methods.parameters import count_of
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.weights import row_weights
from knnbench.neighbours.distance import euclidean
from knnbench.report.full_study import mixes_units
from knnbench.tasks.common.lookup import find_method
from test_planning import no_stored_runs, plan  # noqa: F401

SWAP = find_method("swap")


def resolved(**params):
    return resolve_params(SWAP, params)


@pytest.mark.parametrize(
    ("size", "rows"),
    [(1, 1), (np.int64(1), 1), (1.0, 500), (np.float32(1), 500), (0.1, 50), (200.0, 200), (0.0, 0)],
)
def test_a_float_is_a_share_and_an_int_is_a_count(size, rows):
    assert count_of(json.loads(json.dumps(resolved(size=size)))["size"], 500) == rows


def test_the_flag_tells_a_count_from_a_share():
    counts = [count_of(count_or_share(text), 500) for text in ("1", "1.0", "200", "2e2", ".5")]
    assert counts == [1, 500, 200, 200, 250]


def test_only_different_settings_have_different_stored_fits():
    def folders(name, values):
        return [run.folder for run in plan(methods=[{"name": "swap", "grid": {name: values}}]).runs]

    assert len(set(folders("size", [1, 1.0]))) == 2
    assert len(set(folders("size", [20, 20.0]))) == 1
    assert len(set(folders("class_weight", [None, "uniform"]))) == 1
    assert len(set(folders("class_weight", [{1: 2}, {"1": 2.0}, {1: 3}]))) == 2
    assert len(set(folders("n_jobs", [None, 1, -1]))) == 1
    with pytest.raises(InputError, match="size twice"):
        folders("size", [5, 5])


def test_a_report_takes_all_rows_for_a_share():
    assert not mixes_units("size", [0.5, 1.0])
    assert mixes_units("size", [0.5, 1])


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("size", 2.5, "float from 0 to 1"),
        ("size", True, "float from 0 to 1"),
        ("n_jobs", 0, "other than 0"),
        ("class_weight", "auto", "balanced"),
        ("class_weight", [1, 2], "dict"),
        ("class_weight", {"a": "heavy"}, "dict of weights"),
        ("class_weight", {"a": 0}, "positive"),
        ("class_weight", {"a": np.nan}, "positive"),
    ],
)
def test_a_wrong_value_is_refused(name, value, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        resolved(**{name: value})


def test_class_weights_go_by_label_and_not_by_position():
    train = TrainingSet(euclidean(np.eye(3)), np.arange(3), class_names=["2", "0.0", "1"])
    weights = row_weights(train, resolved(class_weight={0: 4})["class_weight"])
    np.testing.assert_allclose(weights, [0.5, 2, 0.5])
    with pytest.raises(InputError, match="names the class 3"):
        row_weights(train, {3: 4})


def test_all_cores_are_those_of_the_job(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    threads = [SWAP.arguments(resolved(n_jobs=n))["n_jobs"] for n in (None, 3, -1, -2, -9)]
    assert threads == [1, 3, 6, 5, 1]
