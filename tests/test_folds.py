"""Splits, and what is computed on one fold."""

import os
import time

import numba
import numpy as np
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

from knnbench.core.errors import InputError
from knnbench.data.splits import fold_rows
from knnbench.tasks.common.timing import Stopwatch
from one_fold import CLASSIC, STRATIFIED, make_table, partition, trial


@pytest.mark.parametrize(("split", "count"), [(CLASSIC, 10), (STRATIFIED, 6)])
def test_parts_keep_the_class_proportions(split, count):
    table = make_table()
    parts = partition(table, split, 0)
    for rows in (parts, *(parts[table.targets == label] for label in range(3))):
        assert np.ptp(np.bincount(rows, minlength=count)) <= 1


@pytest.mark.parametrize("split", [CLASSIC, STRATIFIED])
def test_every_row_is_tested_once_and_training_rows_come_shuffled(split):
    parts = partition(make_table(), split, 0)
    folds = [fold_rows(parts, split, 0, fold) for fold in range(split["folds"])]
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(203))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(203))
        assert train.tolist() != sorted(train)


def test_stratified_test_folds_are_the_classic_ones():
    table = make_table()
    strata = partition(table, CLASSIC | {"kind": "stratified", "strata": 40}, 0)
    np.testing.assert_array_equal(strata // 4, partition(table, CLASSIC, 0))


def test_seed_and_repeat_decide_the_split_and_the_inputs_do_not():
    table = make_table()
    keys = [(0, 0), (0, 1), (1, 0)]
    assert len({partition(table, CLASSIC | {"seed": s}, r).tobytes() for s, r in keys}) == 3
    other = table._replace(inputs=-table.inputs)
    np.testing.assert_array_equal(partition(other, CLASSIC, 0), partition(table, CLASSIC, 0))


def test_holdout():
    table, holdout = make_table(), {"kind": "holdout", "folds": 1, "seed": 0}
    fixed, drawn = holdout | {"train_rows": 150}, holdout | {"test_share": 0.3}
    assert fold_rows(partition(table, fixed, 0), fixed, 0, 0)[1].tolist() == list(range(150, 203))
    test = fold_rows(partition(table, drawn, 0), drawn, 0, 0)[1]
    assert np.bincount(table.targets[test]).tolist() == [39, 21, 1]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (CLASSIC | {"folds": 204}, "203 rows cannot be cut into 204 folds"),
        ({"kind": "holdout", "seed": 0, "train_rows": 203}, "no test rows"),
        ({"kind": "holdout", "seed": 0, "test_share": 0.999}, "no training rows"),
    ],
)
def test_impossible_splits(split, message):
    with pytest.raises(InputError, match=message):
        partition(make_table(), split, 0)


def assert_scored_as_scikit_learn_does(record, table, train, test):
    values = MinMaxScaler().fit(table.inputs[train]).transform(table.inputs)
    labels, kept = table.targets, np.array(record["selected_rows"])
    model = KNeighborsClassifier(1).fit(values[kept], labels[kept])
    predicted = model.predict(values[test])
    two = kept[model.kneighbors(values[train], 2, return_distance=False)]
    left_out = np.where(two[:, 0] == train, two[:, 1], two[:, 0])
    accuracy, reduction = (
        100 * np.mean(predicted == labels[test]),
        100 - 100 * len(kept) / len(train),
    )
    expected = {
        "reduction": reduction,
        "train_accuracy": 100 * np.mean(labels[left_out] == labels[train]),
        "test_accuracy": accuracy,
        "balance": (accuracy + reduction) / 2,
        "kappa": metrics.cohen_kappa_score(labels[test], predicted),
        "balanced_accuracy": 100
        * metrics.recall_score(
            labels[test], predicted, labels=np.unique(labels[test]), average="macro"
        ),
    }
    assert set(kept) <= set(train)
    assert {name: record[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("fold", range(3))
def test_a_classic_fold(fold):
    each = trial(make_table(), CLASSIC, "chc", evaluations=200)
    record = each.fold(fold)
    assert_scored_as_scikit_learn_does(record, each.table, *fold_rows(each.parts, CLASSIC, 0, fold))


def test_the_manhattan_distance_and_a_classifier_of_three():
    table = make_table()
    table = table._replace(targets=table.targets % 2)
    each = trial(table, CLASSIC, "1nn", distance="manhattan")
    for fold in range(10):
        train, test = fold_rows(each.parts, CLASSIC, 0, fold)
        values = MinMaxScaler().fit(table.inputs[train]).transform(table.inputs)
        model = KNeighborsClassifier(3, p=1).fit(values[train], table.targets[train])
        record = each.fold(fold, "3nn")
        assert [record["test_accuracy"], record["train_accuracy"]] == pytest.approx(
            [
                100 * model.score(values[test], table.targets[test]),
                100 * model.score(None, table.targets[train]),
            ]
        )


def test_a_stratified_fold_unites_the_strata_that_it_does_not_test_on():
    each = trial(make_table(), STRATIFIED, "chc", evaluations=100)
    strata = [each.stratum(stratum) for stratum in range(6)]
    for number, stratum in enumerate(strata):
        assert set(each.parts[stratum.selected_rows]) == {number}
    record, used = each.fold(1), [*strata[:2], *strata[4:]]
    assert record["selected_rows"] == sorted(row for s in used for row in s.selected_rows)
    assert each.task.unite(used).seconds == sum(stratum.seconds for stratum in used)
    assert record["evaluations"] == 400
    assert_scored_as_scikit_learn_does(record, each.table, *fold_rows(each.parts, STRATIFIED, 0, 1))


def spoil_test_rows(table, test):
    inputs, targets = table.inputs.copy(), table.targets.copy()
    inputs[test, :2], inputs[test, 2], targets[test] = inputs[test, :2] * 1e3 + 0.12345, 3, 2
    return table._replace(inputs=inputs, targets=targets)


def with_gaps_and_levels(table):
    table.inputs[:, 2] = np.arange(203) % 4
    table.inputs[::7, 0] = table.inputs[::5, 2] = np.nan
    return table._replace(levels=np.array([0, 0, 4]))


@pytest.mark.parametrize("nominal", ["overlap", "ordinal", "hvdm"])
@pytest.mark.parametrize("split", [CLASSIC, STRATIFIED])
def test_test_rows_do_not_influence_the_selection(split, nominal):
    table = with_gaps_and_levels(make_table())
    parts, records = partition(table, split, 0), []
    for version in (table, spoil_test_rows(table, fold_rows(parts, split, 0, 0)[1])):
        each = trial(version, split, "ssma", nominal, parts, evaluations=100)
        records.append(each.fold(0))
    for name in ("selected_rows", "train_accuracy"):
        assert records[0][name] == records[1][name]
    assert records[0]["test_accuracy"] != records[1]["test_accuracy"]


@pytest.mark.parametrize("validation", ["leave-one-out", "tail"])
def test_test_rows_do_not_influence_k(validation):
    table = with_gaps_and_levels(make_table(lambda inputs: inputs + np.sin(inputs * 99)))
    parts = partition(table, CLASSIC, 0)
    clean, spoilt = (
        trial(t, CLASSIC, "ibkmtrcv", parts=parts, validation=validation).fold(0)
        for t in (table, spoil_test_rows(table, parts == 0))
    )
    assert clean["k"] == spoilt["k"] > 1
    assert clean["arrmse"] != spoilt["arrmse"]


def test_the_error_against_k_passes_through_the_chosen_k():
    table = make_table(lambda inputs: inputs + np.sin(inputs * 99))
    record = trial(table, CLASSIC, "ibkmtrcvw").fold(0)
    assert np.argmin(record["validation_arrmse_by_k"]) == record["k"] - 1
    assert record["test_arrmse_by_k"][record["k"] - 1] == pytest.approx(record["arrmse"])


def test_an_undefined_target_is_named():
    table = make_table(lambda inputs: inputs * [1, 0, 1] + 0.1)
    record = trial(table, CLASSIC, "ibkmtr").fold(0)
    assert np.isnan(record["arrmse"])
    assert record["undefined_targets"] == ["b"]


def test_ordinal_needs_a_declared_order():
    each = trial(make_table()._replace(unordered=["size"]), CLASSIC, "1nn", "ordinal")
    with pytest.raises(InputError, match="levels of 'size'"):
        each.fold(0)


def test_the_stopwatch_leaves_compilation_out(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])

    def slow_to_compile():
        pass

    @numba.extending.overload(slow_to_compile)
    def _():
        clock[0] += 1000
        return lambda: 1

    with Stopwatch() as watch:
        clock[0] += 2
        numba.njit(lambda: slow_to_compile())()
        clock[0] += 3
    assert clock[0] > 1000
    assert watch.seconds == 5


def test_the_stopwatch_counts_a_program_that_the_method_runs(monkeypatch):
    children = iter([(1.0, 1.0), (4.0, 1.5)])
    monkeypatch.setattr("knnbench.tasks.common.timing._may_have_children", lambda: False)
    monkeypatch.setattr(time, "process_time", lambda: 0.0)
    monkeypatch.setattr(os, "times", lambda: os.times_result((0, 0, *next(children), 0)))
    with Stopwatch() as watch:
        pass
    assert watch.seconds == 3.5
