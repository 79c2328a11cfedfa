from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knnbench.core.errors import InputError
from knnbench.data.splits import fold_rows
from knnbench.measures.columns import TEST_ACCURACY
from knnbench.report.study_description import describe_study
from knnbench.report.study_means import Summary
from knnbench.report.t_tests import resampled_datasets, t_tests_by_dataset
from one_fold import partition
from own_files import resolve, table_of
from synthetic_results import FOLDS, made_up


@pytest.fixture
def folds(tmp_path):
    """The table, and each fold's training and test rows, of a file with a column `key`."""

    def folds(key, repeat=0, classes=None, **split):
        classes = np.arange(len(key)) % 2 if classes is None else classes
        pd.DataFrame({"key": key, "x": 0.5, "y": classes}).to_csv(tmp_path / "d.csv", index=False)
        role = "time_column" if split["kind"] == "time" else "group_column"
        dataset = resolve(path=str(tmp_path / "d.csv"), target="y", split=split, **{role: "KEY"})
        table, split = table_of(dataset), dataset.split
        assert table.inputs.tolist() == [[0.5]] * len(key)
        parts = partition(table, split, repeat)
        return [fold_rows(parts, split, repeat, fold) for fold in range(split["folds"])]

    return folds


def rows_tested(folds):
    return [test.tolist() for _, test in folds]


def test_a_group_is_never_on_both_sides_and_classes_are_spread(folds):
    number = np.random.default_rng(0).integers(40, size=400)
    patient = np.array([f"p{each}" for each in number])
    settings = {"kind": "grouped", "folds": 5, "classes": number < 10}
    made = folds(patient, **settings)
    for train, test in made:
        assert not set(patient[train]) & set(patient[test])
        assert len(train) + len(test) == 400
        assert (len(set(number[test])), len(set(number[test][number[test] < 10]))) == (8, 2)
    assert sorted(np.concatenate(rows_tested(made))) == list(range(400))
    assert rows_tested(made) == rows_tested(folds(1000 - number, **settings))  # names do not count
    for other in ({"repeat": 1}, {"seed": 1}):
        assert sorted(rows_tested(made)) != sorted(rows_tested(folds(patient, **settings, **other)))


def test_one_group_a_fold_is_the_same_in_every_repeat(folds):
    sites = [10**18 + n // 2 for n in range(8)]  # as floats, these would be one group
    for repeat in (0, 1):
        made = folds(sites, repeat, kind="grouped", folds=4)
        assert rows_tested(made) == [[0, 1], [2, 3], [4, 5], [6, 7]]


@pytest.mark.parametrize("seed", range(5))
def test_every_test_row_is_later_than_every_training_row(folds, seed):
    days = np.random.default_rng(seed).geometric(0.5, size=200)  # half share the first day
    for train, test in folds(days, kind="time", folds=4):
        assert days[train].max() < days[test].min()
        assert sorted([*train, *test]) == np.flatnonzero(days <= days[test].max()).tolist()
    assert days[test].max() == days.max()


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ({"folds": 3}, [[3, 4, 5], [6, 7, 8], [9, 10, 11]]),
        ({"folds": 1}, [[6, 7, 8, 9, 10, 11]]),
        ({"test_share": 0.25}, [[9, 10, 11]]),
        ({"test_share": 1 / 3, "folds": 2}, [[8, 9], [10, 11]]),
    ],
)
def test_the_periods_with_and_without_a_time_column(folds, split, expected):
    assert rows_tested(folds(np.arange(12) / 2, kind="time", **split)) == expected
    dataset = resolve("selection", dataset="iris-sklearn", split={"kind": "time", **split})
    table = table_of(dataset)
    parts = partition(table._replace(targets=table.targets[:12]), dataset.split, 0)
    assert [np.flatnonzero(parts == n).tolist() for n in range(len(expected))] == expected


@pytest.mark.parametrize(
    "times",
    [
        ["10", "9", "100"],
        ["2024-02-01", "2023-12-31 23:59", "2024-02-01T00:00:01"],
        ["2024-02-01T12:00Z", "2024-02-01T13:00+02:00", "2024-02-01T09:00-05:00"],
        ["01.02.2024", "02.01.2024", "01.03.2024"],
        ["01/02/2024", "13/01/2024", "01/03/2024"],
        ["02/01/2024", "01/13/2024", "03/01/2024"],
    ],
)
def test_times_are_ordered_as_times(folds, times):
    assert rows_tested(folds(times, kind="time", folds=2)) == [[0], [2]]


@pytest.mark.parametrize(
    ("kind", "key", "message"),
    [
        ("time", ["01/02/2024", "02/01/2024", "03/01/2024"], "the day or the month could come"),
        ("time", ["2024-01-01", "today", "2024-01-03"], "line 3, column 'key': 'today' is not a"),
        ("time", [1, 2, "soon"], "line 4, column 'key': 'soon' is not a time"),
        ("time", [1, None, 3], "line 3, column 'key': the value is missing"),
        ("time", [1, 1, 2, 2], "need 3 different times, and the 4 rows have 2"),
        ("grouped", ["a", "a", "a"], "1 group.* cannot be cut into 2 folds"),
        ("grouped", ["a", "", "b"], "line 3, column 'key': the value is missing"),
        ("grouped", ["a", "NA", "b"], "a missing value or a name"),
        ("grouped", ["a", "b", "A"], "only in case"),
    ],
)
def test_a_column_that_gives_no_split(folds, kind, key, message):
    with pytest.raises(InputError, match=message):
        folds(key, kind=kind, folds=2)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"path": "x.arff", "group_column": "g"}, "needs `split: {kind: grouped}`"),
        ({"path": "x.arff", "time_column": "t"}, "needs `split: {kind: time}`"),
        ({"path": "x.arff", "split": {"kind": "grouped"}}, "needs a `group_column`"),
        ({"dataset": "iris", "split": {"kind": "grouped"}}, "needs your own files"),
        ({"dataset": "iris", "split": {"folds": 151}}, "its 150 rows cannot be cut into 151"),
    ],
)
def test_a_bad_entry_gets_a_message(entry, message):
    with pytest.raises(InputError, match=message):
        resolve(**entry)


def test_the_report_describes_the_splits_and_tests_only_where_that_is_valid():
    results = made_up("selection", ["wards", "days"], ["a", "b"])
    wards, days = results.study["datasets"]
    wards["split"]["kind"], days["split"]["kind"] = "grouped", "time"
    summary = Summary(results)
    text = describe_study(summary, summary.compare(TEST_ACCURACY))[0].text
    assert "(seed 0) for wards" in text.partition("each group")[2]
    assert f"last 75 % of the rows tested in {FOLDS} consecutive periods, each after" in text
    assert resampled_datasets(summary) == ["wards"]

    def cell(folds):
        [table] = t_tests_by_dataset(Summary(replace(results, folds=folds)), TEST_ACCURACY)
        return table.rows[0][2]

    # With a fold for each group, a second repeat is the same evidence again.
    twice = pd.concat([results.folds, results.folds.assign(repeat=1)])
    assert cell(twice) != cell(results.folds)
    wards["groups"] = FOLDS
    assert cell(twice) == cell(results.folds)
    # So it is with a fold for each row.
    del wards["groups"]
    wards["rows"] = FOLDS
    assert cell(twice) == cell(results.folds)
