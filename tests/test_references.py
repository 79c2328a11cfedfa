"""Against results from elsewhere, on the real data."""

import json
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

from knnbench.data.catalogue import Catalogue
from knnbench.data.loading import read_source
from knnbench.data.table import Shape, shape_of
from knnbench.data.targets.classes import Classes
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.plan.datasets import resolve_dataset
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fold import Fold, Partition
from one_fold import trial

CATALOGUE = Catalogue.load(Path(__file__).parents[1] / "resources/datasets.yaml")
EVOLUTIONARY = ["chc", "gga", "ssga", "pbil", "iga", "ssma-2008"]
NOMINAL_INPUTS_AND_CARDINALITY = {
    "emotions": (0, 1.868), "scene": (0, 1.074), "yeast-labels": (0, 4.237), "flags": (9, 3.392),
    "genbase": (1185, 1.252), "medical": (1449, 1.245), "enron": (1001, 3.378),
    "cal500": (0, 26.044), "birds": (2, 1.014), "foodtruck": (4, 2.29),
}  # fmt: skip


def read(name, test_data):
    """From the text that the workflow hands to its job."""
    dataset = resolve_dataset(name, {"task": CATALOGUE.entry(name)["task"]}, CATALOGUE)
    spec = json.loads(dataset.reading_spec)
    paths = [test_data / "data/mirror" / file for file in spec["source"]["files"]]
    return read_source(resolve_name(spec["target_kind"])(), spec["source"], paths)


def test_the_catalogue_pins_the_upstream_files(test_data):
    lists = (test_data / "data/mirror").rglob("FILES.tsv")
    upstream = pd.concat(pd.read_csv(path, sep="\t", index_col="path") for path in lists)
    upstream = upstream[~upstream.index.str.endswith(".xml")]  # the catalogue counts the labels
    files = CATALOGUE.remote_files()
    assert {path: file.url for path, file in files.items()} == upstream.upstream_url.to_dict()
    for path, file in files.items():
        assert path.endswith(".Z") or file.sha256 == upstream.sha256[path]


@pytest.mark.parametrize(
    "name", [n for n, e in CATALOGUE.entries.items() if "files" in e["source"]]
)
def test_catalogue_sets_read_to_their_stated_shape(name, test_data):
    table = read(name, test_data)
    assert shape_of(table) == Shape(**CATALOGUE.entry(name)["shape"])
    assert np.isnan(table.inputs).any() == (name in ("rf1", "rf2", "osales", "scpf"))
    assert not table.unordered and not table.warnings
    if CATALOGUE.entry(name)["task"] == "multi-label":
        facts = np.count_nonzero(table.levels), round(table.targets.sum(axis=1).mean(), 3)
        assert facts == NOMINAL_INPUTS_AND_CARDINALITY[name]


def test_nursery_neighbours_are_those_of_integer_arithmetic(test_data):
    table, rows = read("nursery", test_data), np.random.default_rng(0).permutation(12960)[:4000]
    points = Fold(
        Partition(table, None, {}, 0, Metric(nominal="ordinal")), 0, rows, [], None
    ).points
    whole = table.inputs[rows].astype(np.int64) * (12 // (table.levels - 1))
    exact = sum((column[:, None] - column) ** 2 for column in whole.T)
    np.fill_diagonal(exact, 10**9)
    expected = np.argsort(exact, axis=1, kind="stable")[:, :500]
    np.testing.assert_array_equal(k_nearest(points, 500).rows, expected)


@pytest.mark.parametrize("name", ["wq", "oes97", "oes10", "atp1d"])
def test_knn_sp_matches_the_reference(name, test_data):
    reference = pd.read_csv(test_data / "reference/multi-target/knn-sp.csv", index_col=0).loc[name]
    table = read(name, test_data)
    parts, split = np.arange(len(table.inputs)) % 10, {"kind": "given", "folds": 10, "seed": 0}
    for method, expected in reference.items():
        each = trial(table, split, method, parts=parts)
        folds = [each.fold(fold)["arrmse"] for fold in range(10)]
        assert np.mean(folds) == pytest.approx(expected, abs=1e-5)


def beside_keel(method, test_data, seeds, folds):
    """Our results and KEEL's, on the first `folds` of each of its sets."""
    keel = pd.read_csv(test_data / "reference/keel/small-sets.csv").query("method == @method")
    keel = keel.sort_values(["dataset", "fold"]).groupby("dataset").head(folds)
    records = []
    for name in keel.dataset.unique():
        item = {
            "name": name,
            "path": str(test_data / "data/keel" / name),
            "split": {"kind": "given"},
        }
        dataset = resolve_dataset(item, {"task": "selection"}, CATALOGUE)
        table = read_source(Classes(), dataset.reading["source"], list(map(Path, dataset.paths)))
        for seed in range(seeds):
            split = dataset.split | {"seed": seed}
            each = trial(table, split, method, "ordinal", table.given_folds)
            records += [each.fold(fold) | {"seed": seed} for fold in range(folds)]
    ours = pd.DataFrame(records)
    assert ours.query("seed == 0").train_rows.tolist() == keel.train_rows.tolist()
    return ours, keel


@pytest.mark.parametrize("method", EVOLUTIONARY)
def test_reduction_is_close_to_keel_on_some_folds(method, test_data):
    ours, keel = beside_keel(method, test_data, seeds=1, folds=2)
    assert ours.reduction.mean() == pytest.approx(keel.reduction.mean(), abs=2)


@pytest.mark.slow
@pytest.mark.parametrize("method", EVOLUTIONARY)
def test_selection_is_close_to_keel(method, test_data):
    ours, keel = beside_keel(method, test_data, seeds=5, folds=10)
    print(
        f"\n{method}: reduction {ours.reduction.mean():.2f} (KEEL {keel.reduction.mean():.2f}), "
        f"accuracy {ours.test_accuracy.mean():.2f} (KEEL {keel.test_accuracy.mean():.2f})"
    )
    assert ours.reduction.mean() == pytest.approx(keel.reduction.mean(), abs=2)
    assert ours.test_accuracy.mean() >= keel.test_accuracy.mean() - 3
