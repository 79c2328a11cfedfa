"""`knnbench reduce` with numbers for targets."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

from knnbench.cli import main
from knnbench.data.table import Table
from knnbench.run import training
from knnbench.store.model_file import load_model
from knnbench.tasks.common.comparison import NumberComparison

NUMBERS = "--task regression"
FIGURES = r"([\d.]+) reduced, ([\d.]+) with every row"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng = np.random.default_rng(0)
    x = rng.random(200).round(4)
    frame = pd.DataFrame({"x": x, "price": (100 * np.sin(5 * x) + rng.normal(0, 9, 200)).round(2)})
    frame = frame.assign(grade=(4 * x).astype(int), count=np.arange(200) * 7 % 200, flat=0.1)
    frame = frame.assign(word=np.where(x < 0.5, "low", "high"), half=(x * 8).round() / 2)
    frame.to_csv("data.csv", index=False)
    return frame


def reduce(targets, flags=""):
    ignored = " ".join(set(pd.read_csv("data.csv")) - {"x", *targets.split()})
    main(f"reduce data.csv -o kept.csv --target {targets} --ignore {ignored} {flags}".split())


@pytest.mark.parametrize(
    ("targets", "flags"),
    [
        ("price", "--task regression-selection"),
        ("price", "--method regswap"),
        ("price half flat", ""),
    ],
)
def test_whole_rows_are_kept_that_predict_with_the_k_that_is_named(data, capsys, targets, flags):
    reduce(targets, f"{flags} --size 20")
    kept, (out, err) = pd.read_csv("kept.csv"), capsys.readouterr()
    assert len(kept.merge(data)) == 20
    assert list(kept) == list(data)
    knn = KNeighborsRegressor(int(re.search(r"mean of k = (\d+)", out)[1]))
    assert knn.fit(kept[["x"]], kept.price).score(data[["x"]], data.price) > 0.95
    assert all(0.05 < float(each) < 0.25 for each in re.search(FIGURES, out).groups())
    assert "Note" not in err
    new = np.random.default_rng(1).random((50, 1))
    expected = knn.fit(kept[["x"]].to_numpy(), kept[targets.split()]).predict(new)
    np.testing.assert_allclose(load_model(Path("kept.model.npz")).model.predict(new), expected)


def test_by_default_more_rows_are_kept_if_few_predict_clearly_worse(data, capsys):
    data.assign(price=np.sin(90 * data.x).round(4)).to_csv("data.csv", index=False)
    reduce("price", "--method regswap")
    few, whole = map(float, re.search(FIGURES, capsys.readouterr().out).groups())
    for path in Path().glob("kept*"):
        path.unlink()
    reduce("price", NUMBERS)
    out = capsys.readouterr().out
    assert few > whole + 0.05
    assert "clearly worse" in out
    assert np.subtract(*map(float, re.search(FIGURES, out).groups())) < 0.05


@pytest.mark.parametrize("limit", [2000, 100])
def test_the_estimate_is_of_rows_that_the_method_did_not_see(capsys, monkeypatch, limit):
    monkeypatch.setattr(training, "CROSS_VALIDATED_UP_TO", limit)
    reduce("count", "--method all-rows")  # x says nothing about it
    out = capsys.readouterr().out
    reduced, whole = map(float, re.search(FIGURES, out).groups())
    assert min(reduced, whole) > 0.97
    assert ("40 held-out rows" in out) == (limit == 100)


def test_the_standard_error_is_that_of_drawing_other_test_rows():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(400, 3, 300, 2)) * np.array([0.7, 0.5, 1])[:, None, None]
    sums = np.square(errors).sum(axis=2)
    arrmse = np.sqrt(sums[:, :2] / sums[:, 2:]).mean(axis=2)
    y, rows = rng.normal(size=(300, 2)), np.arange(300)
    table = Table(y, np.zeros(2, int), y, np.empty(0), ["a", "b"], [])
    comparison = NumberComparison(table, rows, 0 * rows, *(y + errors[0]))
    assert comparison.gain[0] == pytest.approx(arrmse[0, 1] - arrmse[0, 0])
    assert comparison.gain[1] == pytest.approx(np.diff(arrmse).std(), rel=0.2)
    margin = float(re.search(r"±([\d.]+)", comparison.describe("", None)[1])[1])
    assert margin == pytest.approx(1.96 * np.sqrt(2) * arrmse[:, 0].std(), rel=0.2)


@pytest.mark.parametrize("shape", [(200,), (200, 2)])
def test_arrays(data, shape):
    y = data[["price", "half"]].to_numpy()[:, : len(shape)].reshape(shape)
    np.save("X.npy", X := data[["x", "count"]].to_numpy())
    np.save("y.npy", y)
    main(f"reduce X.npy --labels y.npy {NUMBERS} --method random --no-estimate -o k.npz".split())
    with np.load("k.npz") as kept:
        rows = np.isin(X[:, 1], kept["X"][:, 1])
        assert rows.sum() == 20
        np.testing.assert_array_equal(kept["y"], y[rows], strict=True)


@pytest.mark.parametrize(
    ("target", "flags", "note"),
    [
        ("grade", "--method 1nn", "4 numbers in 'grade'.* class"),
        ("grade", "--method all-rows", "4 whole numbers in 'grade'.* quantities"),
        ("grade", f"--method all-rows {NUMBERS}", None),
        ("half", "--method 1nn --task selection", None),
        ("word", "--method 1nn", None),
    ],
)
def test_digits_are_never_taken_for_either_in_silence(capsys, target, flags, note):
    reduce(target, flags)
    out, err = capsys.readouterr()
    assert re.search(note, err) if note else "Note" not in err
    assert ("aRRMSE" in out) == ("all-rows" in flags) != ("accuracy" in out)
    assert "multi-target" not in err


@pytest.mark.parametrize(
    ("targets", "flags", "message"),
    [
        ("price", "", f"with fractions; add `{NUMBERS}` for regression"),
        ("half", "--method swap", "has 9 different numbers, with fractions"),
        ("count", "", f"does not hold classes.*`{NUMBERS}`"),
        ("grade word", "--method swap", f"one target column, not 2.*`{NUMBERS}`"),
        ("word", NUMBERS, "'low'|'high'|not numeric"),
        ("flat", NUMBERS, "no target varies"),
        ("price", f"{NUMBERS} --method swap", "swap is a selection method"),
        ("price", "--task selection --method regswap", "is a regression-selection method"),
        ("price", "--method ibkmtr", "is a multi-target method.*`knnbench fit`"),
        ("price", "--task regresion", "did you mean 'regression'"),
        ("price", f"{NUMBERS} --distance hvdm", "hvdm needs classes"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(targets, flags, message):
    with pytest.raises(SystemExit, match=message):
        reduce(targets, flags)
    assert not Path("kept.csv").exists()
