"""The default `knnbench reduce` on Breiman's problems, including its files and its estimate."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.swap_accuracy import breiman
from benchmarks.timing import Row, usage_of

JOBS = [
    ("twonorm", 1000, "npz"),  # only compiles the kernels, and is not shown
    ("twonorm", 100_000, "npz"),
    ("ringnorm", 100_000, "npz"),
    ("twonorm", 10**6, "csv"),
]


def run() -> Iterator[Row]:
    for name, rows, kind in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            (X, y), path = breiman(name, rows), Path(folder, f"data.{kind}")
            if kind == "npz":
                np.savez(path, X=X, y=y)
            else:
                frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
                frame.to_csv(path, index=False, float_format="%.4f")
            program = Path(sys.executable).with_name("knnbench")
            flags = ["--target", "y", "-o", "kept.npz"]
            used = usage_of([program, "reduce", path, *flags], Path(folder))
        if rows > 1000:
            yield {
                "File": f"{name}, {rows:,} rows, .{kind}",
                "CPU seconds": f"{used.cpu_seconds:.0f}",
                "Peak MB": f"{used.peak_mb:,.0f}",
            }
