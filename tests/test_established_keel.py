"""The established selectors against KEEL's results, on its folds and with its scaling."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import twins
from knnbench.methods.selection.common.problem import TrainingSet
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.local_sets import nearest_enemies
from knnbench.neighbours.nearest import k_nearest
from knnbench.neighbours.relative import relative_neighbours
from knnbench.neighbours.sweep import nearest_prototypes
from knnbench.tasks.common.lookup import find_method


def read_fold(path):
    """The inputs, scaled by the ranges in the header, and the classes in the header's order."""
    header, body = path.read_text().split("@data")
    *inputs, target = [line for line in header.splitlines() if line.startswith("@attribute")]
    low, high = np.array([line.split("[")[1].strip("] ").split(",") for line in inputs], float).T
    classes = target.split("{")[1].strip("} ").replace(" ", "").split(",")
    cells = np.array([line.replace(" ", "").split(",") for line in body.strip().splitlines()])
    labels = np.array([classes.index(label) for label in cells[:, -1]])
    return (cells[:, :-1].astype(float) - low) / (high - low), labels


def beside_keel(method, test_data):
    """KEEL's table of folds, with our figures added."""
    keel = pd.read_csv(test_data / "reference/keel/small-sets.csv").query("method == @method")
    ours = []
    for name, fold in zip(keel.dataset, keel.fold, strict=True):
        stem = test_data / "data/keel" / name / f"{name}-10-{fold}"
        (values, labels), (queries, truth) = (
            read_fold(stem.with_name(f"{stem.name}{part}.dat")) for part in ("tra", "tst")
        )
        train = TrainingSet(euclidean(values), labels)
        kept = find_method(method).function(train, np.random.default_rng(fold)).selected
        predicted = labels[nearest_prototypes(train.points, kept, queries)]
        ours.append((kept.sum(), 100 * (1 - kept.mean()), 100 * (predicted == truth).mean()))
    keel[["our_kept", "our_reduction", "our_accuracy"]] = ours
    return keel


@pytest.mark.parametrize(
    "method", ["enn", "allknn", "rng", "cnn", "fcnn", "mss", "drop3", "icf", "hmnei", "rmhc"]
)
def test_a_method_is_close_to_keel(method, test_data):
    folds = beside_keel(method, test_data)
    mean, same = folds.mean(numeric_only=True), (folds.kept == folds.our_kept).sum()
    print(
        f"\n| `{method}` | {mean.our_reduction:.1f} | {mean.reduction:.1f} "
        f"| {mean.our_accuracy:.1f} | {mean.test_accuracy:.1f} | {same} |"
    )
    assert mean.our_accuracy >= mean.test_accuracy - 2
    if method in ("fcnn", "hmnei", "rmhc"):
        assert (folds.kept - folds.our_kept).abs().max() <= 1
    elif method not in AS_KEEL_DEFINES:
        assert mean.our_reduction == pytest.approx(mean.reduction, abs=5)


def first_class_wins(labels, voters):
    return np.array([np.bincount(labels[each]).argmax() for each in voters]) == labels


def edited(points, labels, sizes=(3,)):
    found = k_nearest(points, 10)
    apart = np.array([rows[distances > 0][:3] for rows, distances in zip(*found, strict=True)])
    return np.all([first_class_wins(labels, apart[:, :size]) for size in sizes], axis=0)


def graph_edited(points, labels):
    graph = dict(relative_neighbours(points))
    return first_class_wins(labels, [graph[row] for row in range(len(labels))])


def mss_by_the_prototypes_radius(points, labels):
    radii = nearest_enemies(points, labels).squared_distances
    within, kept = twins.distance_matrix(points) < radii[:, None], np.zeros(len(labels), bool)
    for row in np.argsort(radii, kind="stable"):
        kept[row] = not within[kept, row].any()
    return kept


def icf_reversed_with_fixed_enemies(points, labels):
    within = twins.distance_matrix(points) < nearest_enemies(points, labels)[1][:, None]
    kept = edited(points, labels)
    while (flagged := kept & (within[kept].sum(axis=0) > within[:, kept].sum(axis=1))).any():
        kept &= ~flagged
    return kept


AS_KEEL_DEFINES = {
    "enn": edited,
    "allknn": partial(edited, sizes=(1, 2, 3)),
    "rng": graph_edited,
    "mss": mss_by_the_prototypes_radius,
    "icf": icf_reversed_with_fixed_enemies,
}


@pytest.mark.parametrize("method", AS_KEEL_DEFINES)
def test_the_documented_differences_explain_keels_counts(method, test_data):
    keel = pd.read_csv(test_data / "reference/keel/small-sets.csv").query("method == @method")
    counts = []
    for name, fold in zip(keel.dataset, keel.fold, strict=True):
        values, labels = read_fold(test_data / f"data/keel/{name}/{name}-10-{fold}tra.dat")
        counts.append(AS_KEEL_DEFINES[method](euclidean(values), labels).sum())
    assert counts == keel.kept.tolist()
