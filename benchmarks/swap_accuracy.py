"""`swap-lvq` on large data sets, without strata, against 1-NN on all training rows.

The seconds are the method's wall-clock time, so the machine needs two free cores.

Letter needs the data or a mirror; banking77 and skin need KNNBENCH_TEST_DATA, with `data/large`;
Fashion-MNIST is Debian's package. A data set that is missing is skipped.
"""

import gzip
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.data import fetch
from benchmarks.timing import Row
from knnbench.data.splits import partition
from knnbench.data.table import Table
from knnbench.data.targets.classes import by_class
from knnbench.models.classifier import Classifier
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.lookup import find_method
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.selection import TASK, SelectionFit, score

FASHION = Path("/usr/share/datasets/fashion-mnist")
LARGE = Path(os.environ.get("KNNBENCH_TEST_DATA", ""), "data/large")
DRAWS = 5


def _splits(X: np.ndarray, y: np.ndarray, tested: float, distance: str, scale: str) -> list[Fold]:
    """Hold out a random share `tested` several times or, if it is 1 or more, the last rows."""
    names, labels = np.unique(y, return_inverse=True)
    table = Table(X.astype(float), np.zeros(X.shape[1], int), labels, np.empty(0), list(names), [])
    size = {"test_share": tested} if tested < 1 else {"train_rows": len(y) - int(tested)}
    split = {"kind": "holdout", "folds": 1, "seed": 0, **size}
    metric = Metric(distance, "overlap", scale)
    return [
        Partition(table, partition(table, split, repeat, by_class), split, repeat, metric).fold(0)
        for repeat in range(DRAWS if tested < 1 else 1)
    ]


def breiman(name: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Generate Breiman's twonorm or ringnorm problem, with 20 inputs."""
    rng = np.random.default_rng(0)
    y, noise = rng.integers(2, size=(rows, 1)), rng.normal(size=(rows, 20))
    if name == "twonorm":
        return noise + (2 * y - 1) * 2 / np.sqrt(20), y.ravel()
    return np.where(y, noise + 1 / np.sqrt(20), 2 * noise), y.ravel()


def _best_possible(name: str, fold: Fold) -> str:
    """Return the test accuracy of the Bayes classifier, if the two densities are known."""
    X = fold.data.table.inputs[fold.test]
    if name == "twonorm":
        odds = X.sum(axis=1)
    elif name == "ringnorm":
        odds = (X**2 / 8 - (X - 1 / np.sqrt(20)) ** 2 / 2 + np.log(2)).sum(axis=1)
    else:
        return ""
    return f"{100 * np.mean((odds > 0) == fold.y_test):.2f}"


def fashion(kind: str, header: int) -> np.ndarray:
    files = (FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    contents = (gzip.decompress(file.read_bytes())[header:] for file in files)
    return np.frombuffer(b"".join(contents), np.uint8)


def _sets() -> Iterator[tuple[str, list[Fold]]]:
    letter = fetch("letter")
    yield "letter", _splits(letter.inputs, letter.targets, 0.1, "euclidean", "range")
    if LARGE.is_dir():
        X, y = (
            np.concatenate([np.load(LARGE / f"banking77-{n}{end}.npy") for n in ("train", "test")])
            for end in ("", "-labels")
        )
        yield "banking77", _splits(X, y, 3080, "cosine", "none")
        skin = np.loadtxt(LARGE / "skin.csv.gz", delimiter=",", skiprows=1)
        yield "skin", _splits(skin[:, :3], skin[:, 3], 0.1, "euclidean", "range")
    for name, rows in [("twonorm", 100_000), ("twonorm", 10**6), ("ringnorm", 10**6)]:
        yield name, _splits(*breiman(name, rows + 10_000), 10_000, "euclidean", "range")
    if FASHION.is_dir():
        images, labels = fashion("images-idx3", 16).reshape(-1, 784), fashion("labels-idx1", 8)
        yield "Fashion-MNIST", _splits(images, labels, 10_000, "euclidean", "none")


def _timed(fold: Fold, threads: int) -> tuple[SelectionFit, float]:
    method, seconds = find_method("swap-lvq").bound({"n_jobs": threads}), []

    def timed(*arguments: object) -> object:
        start = time.perf_counter()
        result = method(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    return TASK.fit(fold, timed, Stopwatch()), seconds[0]


def _kept_and_accuracies(fold: Fold, fit: SelectionFit) -> tuple[int, float, float]:
    plain = KNeighborsClassifier(1).fit(fold.X_train, fold.y_train)
    ours = score(fold, fit, Classifier("1nn", {}))["predicted"]
    return (
        fit.size,
        100 * np.mean(ours == fold.y_test),
        100 * plain.score(fold.X_test, fold.y_test),
    )


def run() -> Iterator[Row]:
    for columns in (3, 64):  # compile the kernels first
        rows = np.random.default_rng(0).random((50, columns))
        _timed(_splits(rows, np.arange(50) % 2, 5, "euclidean", "range")[0], 1)
    for name, (fold, *others) in _sets():
        (fit, alone), (shared_fit, shared) = _timed(fold, 1), _timed(fold, 2)
        assert fit.product == shared_fit.product
        fits = [(fold, fit), *((other, _timed(other, 2)[0]) for other in others)]
        figures = np.array([_kept_and_accuracies(*each) for each in fits])
        kept, ours, plain = figures.mean(axis=0)
        spread = f" ({figures[:, 1].min():.2f} to {figures[:, 1].max():.2f})" if others else ""
        yield {
            "Data set": name,
            "Rows": f"{len(fold.train):,}",
            "Prototypes": f"{kept:,.0f} ({100 * kept / len(fold.train):.2g} %)",
            "Accuracy": f"{ours:.2f}{spread}",
            "1-NN": f"{plain:.2f}",
            "Best possible": _best_possible(name, fold),
            "Seconds on two threads": f"{shared:.1f}",
            "Times faster than on one": f"{alone / shared:.2f}",
        }
