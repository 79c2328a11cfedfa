"""Every built-in method keeps the contract, and `knnbench check` catches one that does not."""

import pytest

from knnbench.cli import main
from knnbench.methods import parameter_checks
from knnbench.tasks.common.contract import breach, cases
from knnbench.tasks.common.lookup import all_methods, all_tasks, find_method

SMALL = {"evaluations": 70, "trees": 3, "folds": 3, "iterations": 20, "generations": 10}
IMPORTS = (
    "import types, numpy as np; from knnbench.toolkit import Prototypes; scoring = lambda scores: "
    "types.SimpleNamespace(predict=lambda X: np.zeros(len(X), int), predict_proba=scores)"
)


@pytest.mark.parametrize(("task", "name"), [(t, n) for t in all_tasks() for n in all_methods(t)])
def test_a_built_in_method(task, name):
    method = find_method(name, task)
    params = parameter_checks.resolve_params(
        method, {key: SMALL[key] for key in SMALL.keys() & method.defaults}
    )
    assert {breach(method, params, case) for case in cases(method.task)} == {None}


@pytest.mark.parametrize(
    ("function", "body", "message"),
    [
        ("select", "return []", "at least one row"),
        ("select", "pass", "booleans or some row numbers, not None"),
        ("select", "return [0, len(train.y)]", "from 0 to 59, not 60"),
        ("select", "return [-1]", "from 0 to 59, not -1"),
        ("select", "return np.ones(len(train.y), int)", "a mask must be of booleans"),
        ("select", "return train.X[:1]", "not float64 of shape (1, 3)"),
        ("select", "return [np.random.randint(len(train.y))]", "one seed gives different results"),
        ("select", "train.X[:] += 1; return [0]", "changes `train.X`"),
        ("select", "train.y.sort(); return [0]", "changes `train.y`"),
        ("select", "return [0, 1]", "one row: FAILED"),
        ("select", "return [np.flatnonzero(train.y == 1)[0]]", "(mine.py, line 3)"),
        ("fit", "return train.y.mean(axis=0)", "a function of X, or an object with `predict`"),
        ("fit", "return lambda X: np.zeros(len(X))", "in the shape (7, 2), not (7,)"),
        ("fit", "return lambda X: np.full((len(X), 2), np.nan)", "finite numbers"),
        ("select", "return Prototypes(train.X, train.y, np.eye(2))", "shape (3, n_components)"),
        ("select", "return Prototypes(train.X, train.y, np.ones((3, 2)))", "the 2 columns of"),
        ("select", "return Prototypes(train.X, train.y, [1, 1, np.inf])", "hold finite numbers"),
        ("classify", "pass", "an object with `predict`, not None"),
        ("classify", "return lambda X: train.y", "one class for each of the 7 rows"),
        ("classify", "return lambda X: ['up'] * len(X)", "'up', which is no class"),
        ("classify", "return lambda X: X[:, 0]", "which is no class"),
        ("classify", "return lambda X: np.random.randint(3, size=len(X))", "different results"),
        ("classify", "return scoring(lambda X: np.ones((len(X), 3)))", "sum to 1"),
        ("classify", "return scoring(lambda X: np.ones(len(X)))", "a column for each class"),
        ("classify", "return scoring(lambda X: np.full((len(X), 3), np.nan))", "not NaN"),
    ],
)
def test_a_breach_is_named(function, body, message, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(f"{IMPORTS}\ndef {function}(train, rng):\n  {body}")
    with pytest.raises(SystemExit, match=r"mine\.py failed \d+ of these checks"):
        main(["check", str(tmp_path / "mine.py")])
    assert message in capsys.readouterr().out


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("sklearn.tree.DecisionTreeClassifier", "{class_weight: {sick: 3, 7: 2}}"),
        ("mine.py", "{positive: sick}"),
    ],
)
def test_a_parameter_may_name_any_class(method, params, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "def select(train, rng, positive='a'):\n"
        "    return [0] * (positive in train.class_names)\n"
        "def classify(train, rng, positive='a'):\n"
        "    return lambda X: [train.class_names.index(positive)] * len(X)\n"
    )
    main(["check", method, "--params", params])
    assert capsys.readouterr().out.count("ordinary data: ok") == 1 + (method == "mine.py")


def test_a_name_that_two_tasks_share_is_checked_in_both(monkeypatch, capsys):
    monkeypatch.setattr("knnbench.tasks.common.contract.cases", lambda task: [])
    main(["check", "knn-metric"])
    printed = capsys.readouterr().out
    assert "classification" in printed and "multi-target" in printed
