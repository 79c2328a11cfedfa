"""The rows that the benchmarks run on."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workspace import HOME
from knnbench.data.catalogue import Catalogue
from knnbench.data.download import download
from knnbench.data.loading import read_source
from knnbench.data.table import Table
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points
from knnbench.preprocessing.scaling import fit_scaling
from knnbench.tasks.common.lookup import find_task

CATALOGUE = Catalogue.load(HOME / "resources" / "datasets.yaml")


def fetch(name: str) -> Table:
    entry, remote = CATALOGUE.entry(name), CATALOGUE.remote_files()
    with tempfile.TemporaryDirectory() as folder:
        paths = {file: Path(folder, file) for file in entry["source"].get("files", ())}
        for file, path in paths.items():
            download(remote[file], os.environ.get("KNNBENCH_MIRROR"), path)
        return read_source(
            find_task(entry["task"]).target_kind, entry["source"], list(paths.values())
        )


def scaled(table: Table, train: np.ndarray) -> tuple[Points, np.ndarray]:
    """Scale all rows by the training rows. Return our points, and an array for scikit-learn."""
    scaling, known = fit_scaling(table.inputs[train], table.levels, "ordinal"), table.inputs[train]
    plain = (table.inputs - known.min(axis=0)) / np.maximum(np.ptp(known, axis=0), 1e-300)
    return Points(scaling.transform(table.inputs), scaling.caps, scaling.weights), plain


def training_fold(name: str) -> tuple[TrainingSet, np.ndarray]:
    """Return nine rows in ten, shuffled, as a training set and as an array for scikit-learn."""
    table = fetch(name)
    train = np.random.default_rng(0).permutation(np.flatnonzero(np.arange(len(table.inputs)) % 10))
    points, plain = scaled(table, train)
    return TrainingSet(points.take(train), table.targets[train]), plain[train]


def generate(rows: int, path: Path) -> dict[str, str]:
    """Write a CSV file of 10 inputs and 3 overlapping classes, and return its study entry."""
    rng = np.random.default_rng(0)
    centres, cluster = rng.normal(scale=1.2, size=(12, 10)), rng.integers(12, size=rows)
    frame = pd.DataFrame(centres[cluster] + rng.normal(size=(rows, 10))).add_prefix("x")
    frame.assign(label=cluster % 3).to_csv(path, index=False, float_format="%.4f")
    return {"name": path.stem, "path": str(path), "target": "label"}
