"""`knnbench fit --max-bytes 65536` on three data sets, measured through the saved file.

Letter is tested on five random tenths, and USPS and banking77 on their published splits. The
seconds are the CPU time of the whole command. Logistic regression is scikit-learn's on its
defaults, on the inputs as they are or standardised, whichever scores higher.

Letter needs the data or a mirror. The others need KNNBENCH_TEST_DATA, and are skipped without it.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnbench
from benchmarks.data import fetch
from benchmarks.timing import Row, usage_of

DATA = Path(os.environ.get("KNNBENCH_TEST_DATA", ""), "data")
MAX_BYTES, DRAWS = 65_536, 5
Split = tuple[pd.DataFrame, pd.DataFrame]  # training rows and test rows, with the column `label`


def _frame(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X, dtype=float).add_prefix("x").assign(label=y)


def _usps(part: str) -> pd.DataFrame:
    rows = pd.read_csv(DATA / f"tuning/usps-{part}.csv.gz")
    return _frame(rows.iloc[:, :-1].to_numpy(), rows.iloc[:, -1].to_numpy())


def _banking77(part: str) -> pd.DataFrame:
    return _frame(*(np.load(DATA / f"large/banking77-{part}{end}.npy") for end in ("", "-labels")))


def _sets() -> Iterator[tuple[str, str, list[Split]]]:
    """Yield each set's name, distance and splits."""
    table = fetch("letter")
    letter = _frame(table.inputs, table.targets)
    orders = [np.random.default_rng(seed).permutation(len(letter)) for seed in range(DRAWS)]
    tested = len(letter) // 10
    splits = [(letter.iloc[order[tested:]], letter.iloc[order[:tested]]) for order in orders]
    yield "letter", "euclidean", splits
    if (DATA / "tuning").is_dir():
        yield "USPS", "euclidean", [(_usps("train"), _usps("test"))]
    if (DATA / "large").is_dir():
        yield "banking77", "cosine", [(_banking77("train"), _banking77("test"))]


def _fit_and_test(train: pd.DataFrame, test: pd.DataFrame, distance: str) -> list[float]:
    """Return the accuracy, the bytes of the file, and the seconds of the fit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_parquet(folder / "train.parquet", index=False)
        flags = f"--target label --distance {distance} --max-bytes {MAX_BYTES} --no-estimate"
        program = Path(sys.executable).with_name("knnbench")
        used = usage_of([program, "fit", "train.parquet", "-o", "m.npz", *flags.split()], folder)
        predicted = knnbench.load(folder / "m.npz").predict(test.drop(columns="label"))
        is_right = predicted.astype(str) == test.label.to_numpy().astype(str)
        return [100 * is_right.mean(), (folder / "m.npz").stat().st_size, used.cpu_seconds]


def _logistic(train: pd.DataFrame, test: pd.DataFrame) -> float:
    models = LogisticRegression(), make_pipeline(StandardScaler(), LogisticRegression())
    X, X_test = (rows.drop(columns="label") for rows in (train, test))
    with warnings.catch_warnings(action="ignore"):  # it may stop at its limit of iterations
        return 100 * max(model.fit(X, train.label).score(X_test, test.label) for model in models)


def run() -> Iterator[Row]:
    for name, distance, splits in _sets():
        accuracies, sizes, seconds = np.array([_fit_and_test(*each, distance) for each in splits]).T
        spread = f" ({accuracies.min():.2f} to {accuracies.max():.2f})" if len(splits) > 1 else ""
        yield {
            "Data set": name,
            "Accuracy": f"{accuracies.mean():.2f}{spread}",
            "Logistic regression": f"{np.mean([_logistic(*each) for each in splits]):.2f}",
            "Bytes of the file": f"{sizes.max():,.0f}",
            "Seconds": f"{np.median(seconds):.0f}",
        }
