"""Iterative stratification, and each kind of split that uses it."""

from fractions import Fraction

import numpy as np
import pytest

from knnbench.data.iterative_stratification import iterative_stratification
from knnbench.data.splits import partition
from knnbench.data.table import Table
from knnbench.data.targets.label_sets import LabelSets, by_label
from knnbench.preprocessing.preprocessor import Metric
from knnbench.run.steps.tuning import inner_partition
from knnbench.run.training import Trainer
from knnbench.tasks.common.fold import Partition
from knnbench.tasks.common.lookup import find_task

CLASSIC = {"kind": "classic", "folds": 5, "seed": 0}
HOLDOUT = {"kind": "holdout", "folds": 1, "seed": 0}


def slow_stratification(y, shares, rng):
    draws, parts, labels = rng.random(len(y)), {}, range(y.shape[1])
    row_wants = [share * len(y) for share in shares]
    wants = [[share * int(y[:, label].sum()) for label in labels] for share in shares]

    def place(row, keys):
        tied = [part for part, key in enumerate(keys) if key == max(keys)]
        part = parts[row] = tied[int(draws[row] * len(tied))]
        row_wants[part] -= 1
        for label in np.flatnonzero(y[row]):
            wants[part][label] -= 1

    def unplaced(label):
        return [row for row in range(len(y)) if y[row, label] and row not in parts]

    while left := [label for label in labels if unplaced(label)]:
        label = min(left, key=lambda label: len(unplaced(label)))
        for row in unplaced(label):
            place(row, [(wants[part][label], row_wants[part]) for part in range(len(shares))])
    for row in sorted(set(range(len(y))) - set(parts)):
        place(row, row_wants)
    return [parts[row] for row in range(len(y))]


def random_labels(seed, rows, shares=(0.02, 0.05, 0.1, 0.3, 0.5)):
    return np.random.default_rng(seed).random((rows, len(shares))) < shares


def table_of(y, **columns):
    inputs, names = np.arange(len(y), dtype=float)[:, None], list(map(str, range(y.shape[1])))
    table = Table(inputs, np.zeros(1, int), y.astype(np.int32), np.empty(0), names, [])
    return table._replace(**columns)


def spread(y, parts):
    """Return the largest difference between two parts in the number of rows of a label."""
    return np.ptp([y[parts == part].sum(axis=0) for part in np.unique(parts)], axis=0).max()


@pytest.mark.parametrize("seed", range(40))
def test_it_places_every_row_as_its_slow_twin_does(seed):
    rng = np.random.default_rng(seed)
    y, folds = (
        random_labels(seed, rng.integers(10, 90), rng.random(seed % 7 + 1) ** 3),
        seed % 9 + 2,
    )
    shares = [Fraction(1, folds)] * folds if seed % 4 else [Fraction(1, 4), Fraction(3, 4)]
    parts = iterative_stratification(y, list(map(float, shares)), np.random.default_rng(seed))
    assert parts.tolist() == slow_stratification(y, shares, np.random.default_rng(seed))


def test_repeats_differ_and_a_sorted_file_gives_no_pattern():
    y = np.repeat(np.eye(4, dtype=bool), 100, axis=0)
    first, again, second = (partition(table_of(y), CLASSIC, r, by_label) for r in (0, 0, 1))
    assert (first == again).all() and 0.1 < (first == second).mean() < 0.3
    assert spread(y, first) == 0 and 0.12 < (first[1:] == first[:-1]).mean() < 0.28


def test_strata_divide_the_classic_folds():
    table = table_of(y := random_labels(0, 1000))
    strata = partition(table, CLASSIC | {"kind": "stratified", "strata": 15}, 0, by_label)
    assert (strata // 3 == partition(table, CLASSIC, 0, by_label)).all()
    assert len(set(strata)) == 15 and spread(y, strata) <= 3


@pytest.mark.parametrize("seed", range(10))
def test_no_part_is_empty_however_few_the_rows(seed):
    table = table_of(random_labels(seed, 12, [0.3] * 20), groups=np.arange(12) // 2)
    for split, count in [
        (CLASSIC | {"folds": 12}, 12),
        (CLASSIC | {"kind": "stratified", "folds": 3, "strata": 12}, 12),
        (CLASSIC | {"kind": "grouped"}, 5),
        (HOLDOUT | {"test_share": 0.1}, 2),
    ]:
        assert len(set(partition(table, split, 0, by_label))) == count


def test_a_holdout_has_its_share_of_the_rows_and_of_each_label():
    split, y = HOLDOUT | {"test_share": 0.3}, random_labels(1, 1000)
    tested = partition(table_of(y), split, 0, by_label) == 0
    assert tested.sum() == 300 and np.abs(y[tested].sum(axis=0) - 0.3 * y.sum(axis=0)).max() <= 1
    assert (partition(table_of(np.eye(50)), split, 0, by_label) == 0).sum() == 15


def test_groups_stay_whole_and_a_rare_label_reaches_every_fold():
    groups, y = np.arange(400) // 10, random_labels(2, 400, [0, 0.5])
    y[:50:10, 0] = True
    parts = partition(table_of(y, groups=groups), CLASSIC | {"kind": "grouped"}, 0, by_label)
    assert (parts == parts[groups * 10]).all() and len(set(parts[y[:, 0]])) == 5


def test_given_folds_are_kept_and_inner_folds_and_a_trainers_are_stratified():
    table = table_of(y := random_labels(3, 1000), given_folds=np.arange(1000) % 5)
    parts = partition(table, CLASSIC | {"kind": "given"}, 0, by_label)
    assert (parts == table.given_folds).all() and spread(y, parts) > 5
    inner = inner_partition(Partition(table, parts, CLASSIC, 0, Metric()).fold(0), 3, by_label)
    assert spread(inner.table.targets, inner.parts) <= 2
    trainer = Trainer(find_task("multi-label"), table, None, Metric(), 0, thorough=True)
    assert spread(y, trainer.folds()[0].data.parts) <= 2


def test_labels_that_no_training_row_has_are_reported_for_each_test_row():
    y_train, y_test = np.array([[1, 0, 0, 0]]), np.array([[1, 1, 0, 0], [0, 1, 1, 0]])
    assert LabelSets().unseen(y_train, y_test).tolist() == [1, 1, 2]
