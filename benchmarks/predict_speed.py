"""Predicting raw rows with `lvq-metric` and with a random forest, both on their defaults."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.data import fetch
from benchmarks.timing import Row, side_by_side
from knnbench import NeighbourClassifier

SETS = ("wine", "sonar", "wdbc", "yeast", "spambase", "satimage")
MANY_ROWS, ROUNDS = 10_000, 15


def run() -> Iterator[Row]:
    for name in SETS:
        table = fetch(name)
        is_test = np.arange(len(table.inputs)) % 5 == 0
        X, y = table.inputs[~is_test], table.targets[~is_test]
        ours = NeighbourClassifier("lvq-metric", random_state=0).fit(X, y)
        forest = RandomForestClassifier(random_state=0).fit(X, y)
        rows = np.random.default_rng(0).choice(table.inputs[is_test], MANY_ROWS)
        result: Row = {"Data set": name}
        for heading, queries in ("One row", rows[:1]), (f"{MANY_ROWS:,} rows", rows):
            calls = (partial(model.predict, queries) for model in (ours, forest))
            seconds, forest_seconds = side_by_side(ROUNDS, *calls)
            result[f"{heading}, ms"] = f"{1000 * seconds:.2f}"
            result[f"{heading}, times the forest's speed"] = f"{forest_seconds / seconds:.0f}"
        yield result
