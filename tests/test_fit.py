"""`knnbench fit`: a labelled file in, a model file out."""

import re
import shlex
import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knnbench.cli import main
from knnbench.commands import model_contents
from knnbench.commands.fit import byte_count
from knnbench.commands.method_choice import chosen_methods, is_plainly_continuous
from knnbench.run import training
from knnbench.store.model_file import load_model


def rows(count, seed):
    rng = np.random.default_rng(seed)
    dose, ward = rng.random(count).round(3), rng.choice(["north", "south"], count)
    amount = 10 * dose + 3 * (ward == "north")
    frame = pd.DataFrame({"dose": dose, "ward": ward})
    return frame.assign(amount=amount.round(2), grade=np.where(amount > 6, 20, 10))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(training, "CROSS_VALIDATED_UP_TO", 50)  # one held-out fit is quicker
    rows(120, 0).to_csv("data.csv", index=False)
    rows(300, 1)[["ward", "dose"]].to_csv("new.csv", index=False)


def fit(target, flags="", output="model.npz"):
    other = "grade" if target == "amount" else "amount"
    main(
        [
            "fit",
            "data.csv",
            "--target",
            target,
            "--ignore",
            other,
            "-o",
            output,
            *shlex.split(flags),
        ]
    )


def predicted_by_the_printed_command(out, *flags):
    main([*shlex.split(out.splitlines()[-1])[1:], *flags])
    return pd.read_csv("predicted.csv")


@pytest.mark.parametrize(
    ("flags", "method", "contents"),
    [
        ("", "knn-metric", "holds the training rows"),
        ("--price 1", "swap-lvq", "generated prototypes"),
        ("--method cnn --task classes", "cnn", r"holds \d+ training rows"),
    ],
)
def test_a_classifier_scores_within_its_margin_of_error(flags, method, contents, capsys):
    fit("grade", flags, "my model.npz")
    out = capsys.readouterr().out
    size = Path("my model.npz").stat().st_size
    assert f"{method}, fitted to 120 rows, in {size:,} bytes" in out
    assert re.search(contents, out)
    estimate, margin = map(float, re.search(r"expect ([\d.]+) %.*±([\d.]+)", out).groups())
    result = predicted_by_the_printed_command(out, "--probabilities")
    accuracy = 100 * np.mean(result.predicted == rows(300, 1).grade)
    assert accuracy > 90
    assert abs(accuracy - estimate) < margin
    named = load_model(Path("my model.npz"))
    assert sorted(named.classes.tolist()) == [10, 20]
    assert method == "knn-metric" or named.model.calibration.held_out_rows >= 24


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ("", "knn-metric"),
        ("--size 60", "regswap"),
        ("--method ibkmtrcv --task regression", "ibkmtrcv"),
    ],
)
def test_a_continuous_target_is_regression(flags, method, capsys):
    fit("amount", flags)
    out, err = capsys.readouterr()
    assert f"for {method}," in out
    assert ("is continuous" in err) == ("--task" not in flags)
    assert (
        np.abs(predicted_by_the_printed_command(out).predicted - rows(300, 1).amount).mean() < 0.4
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(9) / 2, True),
        (np.arange(400) ** 2 % 997, True),  # whole numbers, many of which occur once
        (np.arange(400) % 77, False),
        ([0.5, 1.0, 1.5] * 9, False),
        ([f"class {number}" for number in range(99)], False),
    ],
)
def test_which_targets_are_plainly_continuous(values, expected):
    assert is_plainly_continuous(pd.Series(values)) == expected


@pytest.mark.parametrize(
    ("named", "word", "params", "name", "task"),
    [
        (None, "classification", ["size"], "lvq-metric", "selection"),
        (None, "Classify", ["max_bytes"], "lvq-metric", "selection"),
        (None, "selection", ["class_weight"], "knn-metric", "classification"),
        (None, "numbers", ["price"], "regswap", "regression-selection"),
        ("knn-metric", "classes", [], "knn-metric", "classification"),
        ("knn-metric", "regression-selection", [], "knn-metric", "multi-target"),
        ("random", "regression", [], "random", "regression-selection"),
    ],
)
def test_the_method_follows_from_the_task_and_the_parameters(named, word, params, name, task):
    arguments = Namespace(method=named, task=word)
    (method,) = chosen_methods(arguments, word, dict.fromkeys(params), reducing=False)
    assert (method.name, method.task) == (name, task)


def test_a_users_selector_is_saved_and_runs_once_without_an_estimate(capsys):
    Path("mine.py").write_text(
        "def select(train, rng):\n    print('selecting')\n    return range(40)\n"
        "def classify(train, rng):\n    raise NotImplementedError\n"
    )
    fit("grade", "--method mine.py --no-estimate")
    out = capsys.readouterr().out
    assert out.count("selecting") == 1
    assert "holds 40 training rows" in out
    Path("mine.py").unlink()
    assert np.mean(predicted_by_the_printed_command(out).predicted == rows(300, 1).grade) > 0.85


@pytest.mark.parametrize(
    ("target", "method", "contents"),
    [
        ("amount", "mean", "holds no training rows"),
        ("amount", "sst", "holds the training rows"),
        ("grade", "kmeans --size 120", r"of which \d+ coincide with training rows"),
        ("grade", "kmeans --size 2", "2 generated prototypes, and no training rows"),
    ],
)
def test_it_says_whether_the_file_holds_training_rows(target, method, contents, capsys):
    fit(target, f"--method {method} --no-estimate")
    assert re.search(contents, capsys.readouterr().out)


SIZED = """
import numpy as np
from knnbench.toolkit import Prototypes

def select(train, rng, max_bytes=0):
    count = max_bytes // {bytes_per_prototype}  # a prototype takes about 25 bytes
    return Prototypes(rng.random((count, train.X.shape[1])), np.arange(count) % 2)
"""


@pytest.mark.parametrize(("bytes_per_prototype", "fits"), [(26, 1), (20, 2)])
def test_the_file_is_within_max_bytes_even_if_the_method_overshoots(
    bytes_per_prototype, fits, capsys
):
    Path("mine.py").write_text(SIZED.format(bytes_per_prototype=bytes_per_prototype))
    fit("grade", "--method mine.py --no-estimate --max-bytes 20kB")
    assert 15_000 < Path("model.npz").stat().st_size <= 20_000
    assert capsys.readouterr().err.count("Fitting on all") == fits


def test_a_file_that_stays_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(model_contents, "_MOST_ATTEMPTS", 1)
    Path("mine.py").write_text(SIZED.format(bytes_per_prototype=20))
    with pytest.raises(SystemExit, match="no model fits in 20,000 bytes"):
        fit("grade", "--method mine.py --no-estimate --max-bytes 20000")
    assert not Path("model.npz").exists()


def test_a_model_of_a_few_kilobytes(capsys):
    fit("grade", "--method lvq-metric --params '{teacher: false}' --no-estimate --max-bytes 2600")
    assert Path("model.npz").stat().st_size <= 2600
    predicted = predicted_by_the_printed_command(capsys.readouterr().out).predicted
    assert np.mean(predicted == rows(300, 1).grade) > 0.9


def test_numbers_of_bytes():
    texts = ["64000", "64kB", "64 k", "64KiB", "6.4e4", "1.5MB", "64_000"]
    assert list(map(byte_count, texts)) == [64000, 64000, 64000, 65536, 64000, 1_500_000, 64000]
    for text in ("-5", "many", "64 gallons", "64,000"):
        with pytest.raises(ArgumentTypeError):
            byte_count(text)


@pytest.mark.parametrize(
    ("target", "flags", "message"),
    [
        ("grade", "-o data.csv", "must end in .npz"),
        ("grade", "-o old.npz", "exists already"),
        ("grade", "--max-bytes 500", "no model fits in 500 bytes"),
        ("grade", "--max-bytes 9000 --method swap", "swap cannot aim at a number of bytes"),
        ("amount", "--max-bytes 9000", "needs classes"),
        ("amount", "--method random-forest --params '{trees: 2}'", "cannot be saved"),
        ("grade", "--method sklearn.svm.SVC", "cannot be saved"),
        ("grade", "--method regswap --task classification", "does not suit"),
        ("amount", "--method swap", "with fractions"),
        ("grade", "--params '{colour: 3}'", "no parameter of knn-metric called 'colour'"),
    ],
)
def test_a_mistake_is_named_before_the_fit(target, flags, message, capsys):
    Path("old.npz").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        fit(target, flags)
    assert "Fitting" not in capsys.readouterr().err
    assert {path.name for path in Path().iterdir()} == {"data.csv", "new.csv", "old.npz"}
    assert Path("old.npz").read_text() == "mine"
