"""Reading a user's file into a table, against pandas; and the memory of `knnbench predict`."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, execute, side_by_side, usage_of
from knnbench.data.loading import read_source
from knnbench.data.targets.classes import Classes

FILES = [
    ("csv", 60, 5000, "float32"),
    ("csv", 100_000, 20, "float32"),
    ("parquet", 20_000, 384, "float32"),
    ("parquet", 20_000, 384, "float64"),
]
INPUTS = 20  # of the files that are predicted


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder))
        yield from predicting(Path(folder))


def reading(folder: Path) -> Iterator[Row]:
    source = {"format": "file", "options": {"target": ["label"]}}
    for kind, rows, inputs, number_type in FILES:
        path = _written(folder / f"data.{kind}", rows, inputs, number_type)
        ours, theirs = side_by_side(
            3,
            partial(read_source, Classes(), source, [path]),
            partial(getattr(pd, f"read_{kind}"), path),
        )
        yield {
            "File": f"{rows:,} x {inputs:,}, .{kind}" + f" of {number_type}" * (kind == "parquet"),
            "CPU seconds": f"{ours:.2f}",
            "pandas": f"{theirs:.2f}",
            "Ratio": f"{ours / theirs:.1f}",
        }


def predicting(folder: Path) -> Iterator[Row]:
    program, training = Path(sys.executable).with_name("knnbench"), folder / "training.csv"
    flags = ["--target", "label", "--method", "kmeans", "--size", "100", "--no-estimate"]
    execute([program, "fit", _written(training, 2000, INPUTS), *flags, "-o", "model.npz"], folder)
    command: list[str | Path] = [program, "predict", "model.npz", "--probabilities"]
    execute([*command, training], folder)  # compiles the kernels
    for kind, output in [("csv", "csv"), ("parquet", "parquet"), ("npy", "csv")]:
        for rows in (100_000, 1_000_000):
            path = _written(folder / f"new.{kind}", rows, INPUTS)
            used = usage_of([*command, path, "-o", f"{kind}-{rows}.{output}"], folder)
            yield {
                "New rows": f"{rows:,}, from .{kind} to .{output}",
                "CPU seconds": f"{used.cpu_seconds:.1f}",
                "Peak MB": f"{used.peak_mb:,.0f}",
            }


def _written(path: Path, rows: int, inputs: int, number_type: str = "float32") -> Path:
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    X = (rng.normal(size=(rows, inputs)) + y[:, np.newaxis] / 2).astype(number_type)
    frame = pd.DataFrame(X).add_prefix("x").assign(label=np.array(["a", "b", "c"])[y])
    if path.suffix == ".npy":
        np.save(path, X)
    elif path.suffix == ".csv":
        frame.to_csv(path, index=False, float_format="%.4f")
    else:
        frame.to_parquet(path)
    return path
