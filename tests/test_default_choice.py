"""What `fit` and `reduce` choose by default, and how honest their estimates are."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from knnbench.cli import main
from knnbench.data.table import Table
from knnbench.preprocessing.preprocessor import Metric
from knnbench.run.default_choice import Candidate, choose
from knnbench.run.training import Trainer
from knnbench.run.validation import checked_fit
from knnbench.store.model_file import load_model
from knnbench.tasks.common.comparison import margin_of_error
from knnbench.tasks.common.lookup import find_task


def table_of(X, y):
    names = list(map(str, range(y.max() + 1)))
    return Table(X, np.zeros(X.shape[1], int), y, np.empty(0), names, [])


def trainer_of(table, method, **settings):
    return Trainer(find_task("selection"), table, method, Metric(), 0, **settings)


def rare_class(rows, seed):
    """One row in ten is of a class that lies within the other, and is nowhere the majority."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 2)).round(3)
    return X, ((X[:, 0] < 0.3) & (rng.random(rows) < 0.3)).astype(int)


@pytest.mark.parametrize(
    ("flags", "is_protected"),
    [
        ("--size 6", True),
        ("--size 6 --no-estimate", True),
        ("--size 6 --method swap-lvq", False),
        ("--size 6 --params {class_weight:}", False),
    ],
)
def test_a_rare_class_keeps_half_of_its_recall(flags, is_protected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (X, y), (new, truth) = rare_class(500, 0), rare_class(5000, 1)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("data.csv", index=False)
    words = [word.replace(":}", ": uniform}") for word in flags.split()]
    main(["reduce", "data.csv", "--target", "y", "-o", "kept.csv", *words])
    named = load_model(tmp_path / "kept.model.npz")
    recall = named.classes[named.model.predict(new[truth == 1])].mean()
    assert (recall > 0.15) == is_protected  # 1-NN on all rows has a recall of 0.3


def fake_method(name, **defaults):
    return SimpleNamespace(name=name, defaults=defaults)


def chosen(table, functions, may_grow=True):
    candidates = [Candidate(fake_method(name, size=0), {}) for name in functions]
    functions = functions | {"all": lambda train, rng: np.arange(len(train.y))}

    def trainer(candidate):
        function = functions[candidate.method.name]
        return trainer_of(table, lambda train, rng: function(train, rng, **candidate.params))

    every_row = Candidate(fake_method("all"), {}) if may_grow else None
    return choose(candidates, trainer, every_row).candidate


def first_rows(train, rng, size=0.01):
    return np.arange(round(size * len(train.y)))


def board(cells):
    X = np.random.default_rng(0).random((500, 2))
    return table_of(X, (X * cells).astype(int).sum(axis=1) % 2)


def test_a_rival_wins_only_if_it_is_better():
    rivals = {"few": first_rows, "many": lambda train, rng: np.arange(200)}
    assert chosen(board(2), rivals, may_grow=False).method.name == "many"
    assert chosen(board(2), rivals | {"many": first_rows}, may_grow=False).method.name == "few"


def test_more_rows_are_kept_until_they_are_not_clearly_worse():
    rng = np.random.default_rng(0)
    cluster = rng.integers(12, size=500)
    clusters = table_of(cluster[:, None] + rng.normal(0, 0.05, (500, 1)), cluster % 2)
    assert 0.03 < chosen(clusters, {"few": first_rows}).params["size"] < 0.25
    assert chosen(board(8), {"few": first_rows}).method.name == "all"


@pytest.mark.parametrize(("failures", "fits"), [(0, 1), (1, 2), (5, 3)])
def test_a_final_fit_that_is_much_worse_than_the_tested_ones_is_repeated(failures, fits):
    draws = []

    def method(train, rng):
        if len(train.y) == 500:
            draws.append(rng.random())
            if len(draws) <= failures:
                return np.arange(30 if len(draws) == 2 else 2)
        return np.arange(200)

    model = checked_fit(trainer_of(board(3), method), with_margin=False)
    assert len(set(draws)) == fits
    assert len(model.y) == (30 if failures > 2 else 200)


def test_the_estimate_of_a_winner_is_from_other_folds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = rare_class(300, 0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("data.csv", index=False)
    held_out, real = [], Trainer.held_out
    monkeypatch.setattr(
        Trainer, "held_out", lambda self: held_out.append(tuple(self.folds()[0].test)) or real(self)
    )
    main(["reduce", "data.csv", "--target", "y", "--size", "6", "-o", "kept.csv"])
    assert re.search("more weight: '1'", capsys.readouterr().out)
    assert len(set(held_out)) == 2


@pytest.mark.parametrize(
    ("rare", "thorough", "folds"), [(99, True, 5), (99, False, 1), (999, True, 1)]
)
def test_a_choice_cross_validates_a_larger_set_with_a_rare_class(rare, thorough, folds):
    table = table_of(np.zeros((3000, 1)), (np.arange(3000) < rare).astype(int))
    assert len(trainer_of(table, None, thorough=thorough).folds()) == folds


@pytest.mark.parametrize("rows", [10, 40, 500])
@pytest.mark.parametrize("accuracy", [0.5, 0.9, 0.99, 0.999])
def test_the_margin_of_error_covers_the_true_accuracy(rows, accuracy):
    hits, folds = np.arange(rows + 1), np.zeros(rows, int)
    margins = np.array([margin_of_error(np.arange(rows) < each, folds) for each in hits])
    is_covered = np.abs(hits / rows - accuracy) <= margins
    assert binom.pmf(hits, rows, accuracy) @ is_covered > 0.95
    assert margins.max() < 1.6 / np.sqrt(rows)


def test_the_margin_of_error_grows_if_the_fits_differ():
    folds, place = np.divmod(np.arange(5000), 1000)
    alike = margin_of_error(place < 800, folds)
    unlike = margin_of_error(place < 700 + 50 * folds, folds)
    assert alike < 0.02
    assert unlike == pytest.approx(1.96 * np.std([0.7, 0.75, 0.8, 0.85, 0.9], ddof=1), rel=0.05)
