"""The defaults of `knnbench fit` and `knnbench reduce`, tried on a file that they never saw.

A fifth of each data set, with its share of each class, is written to a file of its own, and is
predicted by `knnbench predict` from the model file alone. "Least recall" is the lowest ratio of a
class's recall to that of 1-NN on all training rows, among the classes of which 1-NN gets at least
five rows, and a fifth of the rows, right. The seconds are the command's CPU time, without imports.

banking77 needs KNNBENCH_TEST_DATA, with `data/large`, and uses its published test rows.
"""

import io
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import fetch
from benchmarks.swap_accuracy import LARGE
from benchmarks.timing import Row
from knnbench.cli import main
from knnbench.data.splits import partition
from knnbench.data.targets.classes import by_class

BOTH = ("adult", "wine", "spambase", "car", "thyroid", "banking77")
SETS = {
    "fit": BOTH,
    "reduce": (*BOTH, "nursery", "splice", "tic-tac-toe", "page-blocks", "yeast"),
}


def split_of(name: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training rows, in the order of the data set, and the held-out rows."""
    if name == "banking77":
        train, test = (
            pd.DataFrame(np.load(LARGE / f"banking77-{part}.npy").astype(np.float32))
            .add_prefix("x")
            .assign(y=np.load(LARGE / f"banking77-{part}-labels.npy"))
            for part in ("train", "test")
        )
        return train, test
    table = fetch(name)
    frame = pd.DataFrame(table.inputs).add_prefix("x").assign(y=table.targets)
    for column in frame.columns[np.flatnonzero(table.levels)]:
        frame[column] = frame[column].map("level {:.0f}".format, na_action="ignore")
    split = {"kind": "holdout", "test_share": 0.2, "seed": seed}
    is_held_out = partition(table, split, 1000, by_class) == 0
    return frame[~is_held_out], frame[is_held_out]


def _knnbench(*words: object) -> str:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
        main(list(map(str, words)))
    return printed.getvalue()


def _hits(folder: Path, model: str, test: pd.DataFrame) -> pd.Series:
    output = folder / f"{model}.parquet"
    _knnbench("predict", folder / model, folder / "new.parquet", "-o", output)
    predicted = pd.read_parquet(output)["predicted"].astype(str).to_numpy()
    return (test.y.astype(str) == predicted).groupby(test.y).sum()


def trial(command: str, train: pd.DataFrame, test: pd.DataFrame, *flags: object) -> Row:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.to_parquet(folder / "data.parquet", index=False)
        test.drop(columns="y").to_parquet(folder / "new.parquet", index=False)
        data = [folder / "data.parquet", "--target", "y", "--task", "classification", *flags]
        output = "kept.model.npz" if command == "fit" else "kept.csv"
        start = time.process_time()
        printed = _knnbench(command, *data, "-o", folder / output)
        seconds = time.process_time() - start
        _knnbench("fit", *data, "--method", "1nn", "--no-estimate", "-o", folder / "all.npz")
        hits, of_all_rows = (_hits(folder, each, test) for each in ("kept.model.npz", "all.npz"))
        kept = len(pd.read_csv(folder / output)) if command == "reduce" else len(train)
    estimate, margin = map(float, re.findall(r"expect ([\d.]+) %.*±([\d.]+)", printed)[0])
    accuracy = 100 * hits.sum() / len(test)
    ratios = (hits / of_all_rows)[
        of_all_rows >= np.maximum(5, 0.2 * test.y.value_counts().sort_index())
    ]
    return {
        "Rows kept": f"{kept:,} of {len(train):,}",
        "Estimate": f"{estimate:.2f} ± {margin:.2f}",
        "Held-out file": f"{accuracy:.2f}",
        "Within the margin": "yes" if abs(accuracy - estimate) <= margin else "no",
        "1-NN": f"{100 * of_all_rows.sum() / len(test):.2f}",
        "Least recall": f"{ratios.min():.2f}",
        "Seconds": f"{seconds:.0f}",
    }


def run() -> Iterator[Row]:
    for command, names in SETS.items():
        trial(command, *split_of("tic-tac-toe", 0))  # compile the kernels first
        for name in names:
            if name != "banking77" or LARGE.is_dir():
                flags = ["--distance", "cosine"] * (name == "banking77")
                row = trial(command, *split_of(name, 0), *flags)
                yield {"Command": f"`{command}`", "Data set": name} | row
