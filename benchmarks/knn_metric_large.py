"""The classifier `knn-metric` on large sets: a whole process that fits and predicts, on one thread.

Banking77 needs KNNBENCH_TEST_DATA, with `data/large`. Ringnorm is generated, with 20 inputs.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.swap_accuracy import LARGE, breiman
from benchmarks.timing import Row, usage_of

_PROGRAM = """
import numpy as np, knnbench
X, y, X_test = np.load("rows.npz").values()
np.save("predicted", knnbench.NeighbourClassifier(random_state=0).fit(X, y).predict(X_test))
"""


def _sets() -> Iterator[tuple[str, list[np.ndarray]]]:
    X, y = breiman("ringnorm", 110_000)
    yield "ringnorm", [X[:100_000], y[:100_000], X[100_000:], y[100_000:]]
    if LARGE.is_dir():
        parts = ("train", "train-labels", "test", "test-labels")
        yield "banking77", [np.load(LARGE / f"banking77-{part}.npy") for part in parts]


def run() -> Iterator[Row]:
    for name, (X, y, X_test, y_test) in _sets():
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "rows"), X, y, X_test)
            usage = usage_of([sys.executable, "-c", _PROGRAM], Path(folder))
            predicted = np.load(Path(folder, "predicted.npy"))
        yield {
            "Data set": name,
            "Training rows": f"{len(y):,}",
            "Test rows": f"{len(y_test):,}",
            "Accuracy": f"{100 * np.mean(predicted == y_test):.2f}",
            "CPU seconds": f"{usage.cpu_seconds:.0f}",
            "Peak MB": f"{usage.peak_mb:,.0f}",
        }
