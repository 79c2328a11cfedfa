"""Data sets that were made from the same rows."""

import re

import numpy as np
import pandas as pd
import pytest

from direct import fits_run
from knnbench.cli import main
from knnbench.data.shared_rows import share_rows, signature_of
from knnbench.data.tabulate import tabulate
from knnbench.data.targets.classes import Classes
from knnbench.report.conclusions import shared_rows
from own_files import resolve, table_of
from scratch import selection


def sample(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": range(60), "zero": 0.0, "a": rng.normal(size=60)})
    frame.loc[3, "a"] = np.nan
    for name in ("colour", "y", "z"):
        frame[name] = pd.Categorical(rng.choice(["blue", "green", "red"], 60))
    return frame


def signature(frame, target="y"):
    return signature_of(tabulate(frame, Classes(), {"target": [target]}))


FRAME = sample(0)
RECODED = FRAME.assign(colour=FRAME.colour.cat.reorder_categories(["red", "blue", "green"]))


@pytest.mark.parametrize(
    ("other", "target", "expected"),
    [
        (FRAME, "z", True),
        (FRAME[["z", "y", "a"]], "y", True),
        (FRAME.iloc[:20], "y", True),
        (RECODED.astype({"a": "float32"}).sample(frac=1, random_state=0), "y", True),
        (sample(1), "y", False),
        (sample(1)[["id", "zero", "a", "y"]], "y", False),
        (FRAME.assign(a=sample(1).a, z=sample(1).z), "y", False),
    ],
)
def test_shared_rows_are_found_by_content(other, target, expected):
    first, second = signature(FRAME), signature(other, target)
    assert share_rows(first, second) == share_rows(second, first) == expected


def test_unrelated_sets_of_few_binary_inputs_do_not_share_rows():
    frames = (np.random.default_rng(seed).integers(2, size=(100, 4)) for seed in (0, 1))
    assert not share_rows(*(signature(pd.DataFrame(each, columns=[*"abcy"])) for each in frames))


def test_the_warning_joins_groups_and_skips_sets_outside_the_tests():
    related = {"a": "", "b": "", "c": "ab", "d": "", "e": "d", "f": "", "g": "f"}
    datasets = {name: {"shares_rows_with": list(others)} for name, others in related.items()}
    _, details = shared_rows(datasets, list("abcdef"))
    assert re.match("a, b and c are made from the same rows. d and e are", details)
    assert not list(shared_rows(datasets, list("adf")))


def test_the_report_names_positive_sets_and_a_copy(folder, capsys):
    iris = table_of(resolve(dataset="iris-sklearn"))
    pd.DataFrame(iris.inputs, columns=[*"abcd"]).assign(y=iris.targets)[::-1].to_csv(
        folder.path / "copy.csv", index=False
    )
    ones = [{"name": f"iris-{n}", "dataset": "iris-sklearn", "positive": [n]} for n in (1, 2)]
    datasets = [*ones, folder.own, {"path": "copy.csv", "target": "y"}]
    fits_run(folder, selection(datasets, ["1nn", "enn"]), report=True)
    warning = "iris-1, iris-2 and copy are made from the same rows."
    assert folder.report().count(warning) == 1
    main(["compare", str(folder.path / "results/mine/scores.parquet")])
    assert warning in " ".join(capsys.readouterr().out.split())
