"""Which rows train and which test, and the random streams of a fold.

A partition gives each row a part. A fold tests on one part, or on several strata, and trains on
all other rows or, in time order, on the earlier ones. All of it follows from the study's seed, the
repeat and the fold.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.iterative_stratification import iterative_stratification
from knnbench.data.table import Table

Split = dict[str, Any]  # a study's `split`, with its defaults filled in and without `repeats`
# Returns what a split spreads evenly: a number for each row, or [row, label] booleans.
StratifyBy = Callable[[np.ndarray], np.ndarray]
ALWAYS_TRAINS = -1


class Stream(IntEnum):
    PARTITION = 0
    FOLD_ORDER = 1
    FOLD_METHOD = 2
    STRATUM_ORDER = 3
    STRATUM_METHOD = 4
    CLASSIFIER = 5
    NOISE = 6
    TUNING = 7


def random_stream(
    split: Split, stream: Stream, repeat: int, number: int = 0
) -> np.random.Generator:
    key = (int(stream), repeat, number)
    return np.random.default_rng(np.random.SeedSequence(split["seed"], spawn_key=key))


def partition(table: Table, split: Split, repeat: int, stratify_by: StratifyBy) -> np.ndarray:
    """Return the part of each row. `stratify_by` is that of the table's `TargetKind`."""
    rows = len(table.targets)
    if split["kind"] == "given":
        if (found := len(np.unique(table.given_folds))) != split["folds"]:
            raise InputError(f"the data gives {found} folds, but `folds` is {split['folds']}")
        return table.given_folds
    if split["kind"] == "time":
        return _periods(table.times if len(table.times) else np.arange(rows), split)
    rng, classes = random_stream(split, Stream.PARTITION, repeat), stratify_by(table.targets)
    if split["kind"] == "grouped":
        return _dealt_groups(table.groups, classes, split["folds"], rng)

    order, parts = rng.permutation(rows), np.empty(rows, np.int32)
    if split["kind"] != "holdout":
        key = "strata" if split["kind"] == "stratified" else "folds"
        if split[key] > rows:
            raise InputError(f"{rows} rows cannot be cut into {split[key]} {key}")
        parts[order] = _dealt(classes[order], split["folds"], split[key] // split["folds"], rng)
        return parts

    if "train_rows" in split:
        parts[:] = np.where(np.arange(rows) < split["train_rows"], ALWAYS_TRAINS, 0)
    else:
        parts[:] = ALWAYS_TRAINS
        parts[order[_held_out(classes[order], split["test_share"], rng)]] = 0
    if parts.min() == parts.max():
        lacking = "training" if parts[0] == 0 else "test"
        raise InputError(f"this holdout split of {rows} rows leaves no {lacking} rows")
    return parts


def _dealt(classes: np.ndarray, folds: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Deal shuffled rows to the folds, and then each fold's rows to its `width` strata.

    The test folds are thus the classic ones, and no fold's strata get all of a rare class.
    """
    if classes.ndim == 1:  # class by class, so every part gets its share of each and of the rows
        turn, fold = np.divmod(np.argsort(np.argsort(classes, kind="stable")), folds)
        return fold * width + turn % width
    fold = iterative_stratification(classes, [1 / folds] * folds, rng)
    if width == 1:
        return fold
    while (sizes := np.bincount(fold)).min() < width:  # or one of its strata would be empty
        fold[np.argmax(fold == sizes.argmax())] = sizes.argmin()
    parts = fold * width
    for rows in fold == np.arange(folds)[:, None]:
        parts[rows] += iterative_stratification(classes[rows], [1 / width] * width, rng)
    return parts


def _held_out(classes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of a `share` of shuffled rows, rounded to the nearest row."""
    taken = np.floor(np.arange(len(classes) + 1) * share + 0.5)
    if classes.ndim == 1:
        return np.argsort(classes, kind="stable")[np.diff(taken) > 0]
    # The size of the first part is only roughly right, so the last rows may change sides.
    side = iterative_stratification(classes, [share, 1 - share], rng)
    return np.argsort(side, kind="stable")[: int(taken[-1])]


def _dealt_groups(
    groups: np.ndarray, classes: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Deal whole groups to the folds, each by its most frequent class or its typical labels."""
    count = int(groups.max()) + 1
    if folds > count:
        raise InputError(f"{count} groups cannot be cut into {folds} folds; lower `folds`")
    if folds == count:
        return groups  # the same in every repeat, so that a report can pair them up
    typical = _commonest_class if classes.ndim == 1 else _typical_labels
    order, fold_of_group = rng.permutation(count), np.empty(count, np.int32)
    fold_of_group[order] = _dealt(typical(groups, classes)[order], folds, 1, rng)
    return fold_of_group[groups]


def _typical_labels(groups: np.ndarray, has_label: np.ndarray) -> np.ndarray:
    """Return, for each group, the labels that are more frequent in it than among all rows."""
    counts = np.column_stack([np.bincount(groups, column) for column in has_label.T])
    return counts * len(groups) > np.outer(np.bincount(groups), counts.sum(axis=0))


def _commonest_class(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    class_count = int(classes.max()) + 1
    pairs, sizes = np.unique(groups.astype(np.int64) * class_count + classes, return_counts=True)
    group, label = np.divmod(pairs[np.argsort(-sizes, kind="stable")], class_count)
    return label[np.unique(group, return_index=True)[1]]


def _periods(times: np.ndarray, split: Split) -> np.ndarray:
    """Cut the rows into a first period that always trains, and one to test in each fold."""
    folds, rows = split["folds"], len(times)
    rows_before = np.concatenate([[0], np.cumsum(np.bincount(times))])  # by time
    different = len(rows_before) - 1
    if different <= folds:
        raise InputError(
            f"{folds} folds in time order need {folds + 1} different times, and the {rows} rows "
            f"have {different}; lower `folds`"
        )
    share = split.get("test_share", folds / (folds + 1))
    starts = [0]
    for fold in range(folds):
        wanted = rows * (1 - share + share * fold / folds)
        nearest = int(np.abs(rows_before - wanted).argmin())
        # Every period keeps a time of its own, however many rows share one.
        starts.append(min(max(nearest, starts[-1] + 1), different - folds + fold))
    return (np.searchsorted(starts[1:], times, side="right") - 1).astype(np.int32)


def tested_parts(split: Split, fold: int) -> range:
    """Return the parts that a fold tests on. The SSMA paper's equation 6 calls their number b."""
    width = split["strata"] // split["folds"] if split["kind"] == "stratified" else 1
    return range(fold * width, (fold + 1) * width)


def fold_rows(
    parts: np.ndarray, split: Split, repeat: int, fold: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training rows, shuffled so that file order settles no tie, and the test rows."""
    tested = tested_parts(split, fold)
    test = (parts >= tested.start) & (parts < tested.stop)
    train = parts < fold if split["kind"] == "time" else ~test
    rng = random_stream(split, Stream.FOLD_ORDER, repeat, fold)
    return rng.permutation(np.flatnonzero(train)), np.flatnonzero(test)


def stratum_rows(parts: np.ndarray, split: Split, repeat: int, stratum: int) -> np.ndarray:
    rng = random_stream(split, Stream.STRATUM_ORDER, repeat, stratum)
    return rng.permutation(np.flatnonzero(parts == stratum))
