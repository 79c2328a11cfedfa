"""Made-up results in the form of folds.parquet, for testing reports without running a study."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from knnbench.report.document import File, Table, Text
from knnbench.report.figures import canvas, trade_off
from knnbench.report.study import study_document, write_report
from knnbench.store.results import Results
from knnbench.store.version1 import migrate_results

PUBLISHED = Path(__file__).parents[1] / "resources/published"
AWKWARD = ["a_b & <c>", "=1+1", "_x $y_{$ 5%", "[z]\\#~^--ñ\N{GREEK SMALL LETTER ALPHA}"]
FOLDS = 3


def made_up(task, datasets, methods, missing=(), alpha=0.05):
    """Each method tends to score worse than the one before it."""
    rng, rows = np.random.default_rng(0), []
    fold_of = _selection_fold if task == "selection" else _multi_target_fold
    for size, dataset in enumerate(datasets, 1):
        for place, method in enumerate(methods):
            handicap = place / len(methods) + rng.normal(0, 0.12)
            for fold in range(FOLDS):
                keys = {"dataset": dataset, "method": method, "repeat": 0, "fold": fold}
                sizes = {"train_rows": 200 * size**2, "test_rows": 100 * size**2}
                scores = fold_of(handicap + rng.normal(0, 0.05), place, rng)
                rows.append(keys | sizes | scores | {"seconds": 0.01 * size**2 * (place + 1)})
    split = {"kind": "classic", "folds": FOLDS, "seed": 0, "repeats": 1}
    study = {
        "name": "made-up", "task": task, "alpha": alpha, "versions": {"knnbench": "0.1.0"},
        "datasets": [
            {
                "name": name, "catalogue_name": name, "table": name, "split": dict(split),
                "distance": "euclidean",
                "nominal": "overlap", "rows": 300 * size**2, "inputs": 4, "outputs": 2,
                "output_names": AWKWARD[:2], "checksum": "0",
            }
            for size, name in enumerate(datasets, 1)
        ],
        "methods": [
            {"name": name, "method": name, "params": {"size": 3}, "changed": {}, "classifier_k": 1}
            for name in methods
        ],
        "missing": [
            {"dataset": dataset, "method": method, "done": 1, "expected": FOLDS}
            for dataset, method in missing
        ],
    }  # fmt: skip
    for dataset in study["datasets"]:
        if all((dataset["name"], method) in missing for method in methods):
            dataset.update(dict.fromkeys(["rows", "inputs", "outputs", "output_names", "checksum"]))
    folds = pd.DataFrame(rows)
    kept = [key not in missing for key in zip(folds.dataset, folds.method, strict=True)]
    return Results(*migrate_results(study, folds[kept].reset_index(drop=True)))


def _selection_fold(handicap, place, rng):
    accuracy, reduction = 90 - 10 * handicap, 85 + (place * 5) % 13 + rng.uniform()
    progress = 1 - np.exp(-np.arange(1, 51) / (5 + place))
    curve = [np.arange(1, 51) * 200, 60 + (accuracy - 60) * progress, 50 + 40 * progress]
    return {
        "reduction": reduction, "train_accuracy": accuracy + 2, "test_accuracy": accuracy,
        "balanced_accuracy": accuracy - 3, "kappa": accuracy / 110,
        "balance": (accuracy + reduction) / 2, "convergence": np.column_stack(curve).tolist(),
        "selected_rows": [0],
    }  # fmt: skip


def _multi_target_fold(handicap, place, rng):
    errors, baseline = np.array([0.5, 0.7]) + handicap / 5, rng.uniform(1, 9, 2)
    curve = (errors.mean() + (np.arange(12) - 4) ** 2 / 400).tolist() if place % 2 else None
    return {
        "arrmse": errors.mean(), "k": int(rng.integers(3, 7)) if curve else 25,
        "sse": (errors**2 * baseline).tolist(), "baseline_sse": baseline.tolist(),
        "undefined_targets": [], "validation_arrmse_by_k": curve, "test_arrmse_by_k": curve,
    }  # fmt: skip


def numbered(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def skip_drawing(monkeypatch):
    """Skip the layout of figures, which takes most of a report's time."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    monkeypatch.setattr(Figure, "get_tightbbox", lambda *_: Bbox.unit())
    monkeypatch.setattr(trade_off, "_label", lambda *_: [])
    monkeypatch.setattr(canvas, "_as_svg", lambda *_: ("<svg></svg>", 1.0))


def document_of(results, draw=False):
    """Build the report. Unless `draw` is true, its figures are empty."""
    with pytest.MonkeyPatch.context() as patch:
        if not draw:
            skip_drawing(patch)
        return study_document(results, PUBLISHED)


def text_of(blocks, style=None):
    """The sentences among the blocks, with their details."""
    texts = (each for each in blocks if isinstance(each, Text) and style in (None, each.style))
    return " ".join(f"{each.text} {each.detail}".strip() for each in texts).replace("\xa0", " ")


def bibtex_of(document):
    files = {each.name: each.text for each in document.blocks() if isinstance(each, File)}
    return files["references.bib"]


def table_of(document, name):
    """A table's cells by the first one's text and the column's title."""
    [table] = (each for each in document.blocks() if isinstance(each, Table) and each.name == name)
    return {row[0].text: dict(zip(table.header, row, strict=True)) for row in table.rows}


def report_of(results, folder):
    folder.mkdir(parents=True, exist_ok=True)
    stored = {"format_version": "1", "study": json.dumps(results.study)}
    table = pa.Table.from_pandas(results.folds).replace_schema_metadata(stored)
    pq.write_table(table, folder / "folds.parquet")
    write_report(folder / "folds.parquet", PUBLISHED, folder / "report.html")
    return folder / "report.html"


def read_export(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
