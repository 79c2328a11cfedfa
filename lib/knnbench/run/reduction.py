"""Reducing a whole labelled set, outside any study, and estimating what that costs."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from knnbench.classifiers.classifier import Classifier
from knnbench.core.errors import InputError
from knnbench.data.splits import Stream, partition, random_stream
from knnbench.data.table import Table
from knnbench.tasks.common.fold import Fold, Partition, Record
from knnbench.tasks.common.task import Task
from knnbench.tasks.common.timing import Stopwatch

FOLDS, CROSS_VALIDATED_UP_TO, MOST_HELD_OUT = 5, 2000, 5000
_log = logging.getLogger(__name__)


class Estimate(NamedTuple):
    """Accuracies on rows that the method did not see, in per cent."""

    reduced: float
    whole: float
    error: float  # the standard error of their difference
    tested: int
    folds: int


class Reduction(NamedTuple):
    task: Task
    table: Table
    method: Callable[..., Any]
    metric: tuple[str, str, str]  # distance, nominal and scale
    seed: int

    def of_all_rows(self) -> Record:
        """As of one stratum that is the whole set, so prototypes are in the data's own units."""
        data = Partition(self.table, np.empty(0), {"seed": self.seed}, 0, *self.metric)
        order = random_stream(data.split, Stream.STRATUM_ORDER, 0)
        rows = order.permutation(len(self.table.targets))
        _log.info(f"Reducing all {len(rows):,} rows")
        whole = Fold(data, 0, rows, rows[:0], Stream.STRATUM_METHOD)
        return self.task.fit(whole, self.method, Stopwatch())

    def estimate(self) -> Estimate:
        """By further fits, on folds whose test rows reach neither the scaling nor the method."""
        assert self.task.score
        rows = len(self.table.targets)
        if rows < 2 * FOLDS:
            raise InputError(f"{rows} rows are too few for an estimate; add --no-estimate")
        split = {"kind": "classic", "folds": FOLDS, "seed": self.seed}
        if rows > CROSS_VALIDATED_UP_TO:
            share = min(1 / FOLDS, MOST_HELD_OUT / rows)
            split |= {"kind": "holdout", "folds": 1, "test_share": share}
        data = Partition(self.table, partition(self.table, split, 0), split, 0, *self.metric)
        hits = []
        for fold in map(data.fold, range(data.split["folds"])):
            _log.info(f"Estimating on {len(fold.test):,} held-out rows")
            fits = self.task.fit(fold, self.method, Stopwatch()), {"selected_rows": fold.train}
            scored = (self.task.score(fold, fit, Classifier("1nn", {})) for fit in fits)
            hits.append([each["predicted"] == fold.truth for each in scored])
        reduced, whole = 100.0 * np.hstack(hits)
        error = float(np.std(reduced - whole, ddof=1) / np.sqrt(len(whole)))
        return Estimate(reduced.mean(), whole.mean(), error, len(whole), len(hits))
