"""Compute what the picture shows from a study's stored fits. Drawing is left to figure.py."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError, unknown_name
from knnbench.data.splits import Stream
from knnbench.measures.measure import Measure
from knnbench.models.classifier import Classifier
from knnbench.models.model import Model
from knnbench.report.decision_regions.planes import Plane, choose_plane
from knnbench.run.fold_results import FoldResult, task_of
from knnbench.run.queries import verified_results
from knnbench.run.score import scorer_of
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.lookup import find_task

MAX_MARKS = 4000  # rows or prototypes per panel; more would only cover each other
# These limit a panel's grid: cells times inputs, and cells times inputs times prototypes.
_MAX_VALUES, _MAX_WORK = 1e7, 1e10
COARSEST, FINEST = 50, 400
_JITTER = 0.3


class Choice(NamedTuple):
    """What the user asked to plot."""

    dataset: str
    methods: Sequence[str] = ()  # by default, all
    repeat: int = 0
    fold: int = 0
    noise: float | None = None  # by default, the study's lowest
    inputs: Sequence[str] = ()
    classifier: str | None = None  # by default, each method's first
    regions: bool = True


class Marks(NamedTuple):
    places: np.ndarray  # [mark, axis]
    labels: np.ndarray  # as the method saw them
    is_corrupted: np.ndarray
    total: int  # the number of points before sampling
    corrupted: int  # the number of corrupted points before sampling

    @classmethod
    def sample(cls, places: np.ndarray, labels: np.ndarray, is_corrupted: np.ndarray) -> "Marks":
        """Take up to `MAX_MARKS` points in random order, so that no class covers the others."""
        drawn = np.random.default_rng(0).permutation(len(labels))[:MAX_MARKS]
        return cls(
            places[drawn], labels[drawn], is_corrupted[drawn], len(labels), int(is_corrupted.sum())
        )


class Panel(NamedTuple):
    method: str
    classifier: str
    prototypes: Marks
    is_generated: bool
    is_projected: bool
    chosen: dict[str, Any] | None  # the tuned values, unless each stratum has its own
    measure: Measure  # the study's first
    score: float | None  # on the fold's test rows; None if the classifier could not be trained
    regions: np.ndarray | None  # the class of each cell, indexed by [y, x]
    agreement: float | None  # the percentage of test rows in the region of their predicted class


@dataclass(frozen=True)
class Scene:
    choice: Choice
    fold: Fold
    plane: Plane
    limits: np.ndarray  # [axis, lower or upper]
    rows: Marks
    noise: float
    panels: list[Panel]


def scene_of(study: dict[str, Any], choice: Choice) -> Scene:
    """Build the scene. `study` is the description stored in the study's folds.parquet."""
    task = find_task(study["task"])
    if not any(task_of(study, method).model for method in study["methods"]):
        raise InputError(f"the methods of {study['name']} have no prototypes to draw")
    if task.target_kind.has_columns:
        raise InputError(f"the picture shows classes, and a {task.name} study has none")
    dataset, results = _fold_results(study, choice)
    fold = results[0].fold
    plane = choose_plane(fold, choice.inputs)
    rows, tested = _jittered(plane, plane.place_rows(fold.train)), plane.place_rows(fold.test)
    models = [model for result in results if (model := result.model)]
    kept = [_prototypes(*each, plane, rows) for each in zip(results, models, strict=True)]
    limits = _limits(plane, np.vstack([rows, tested, *(marks.places for marks in kept)]))

    panels, measure = [], task.measures[first := study["measures"][0]]
    for result, model, marks in zip(results, models, kept, strict=True):
        by_name = {name or "1nn": scored for name, scored in result.scored.items()}
        if (name := choice.classifier or next(iter(by_name))) not in by_name:
            raise unknown_name(f"classifier of {result.method}", name, by_name)
        predicted = by_name[name].get("predicted")
        score = regions = agreement = None
        if predicted is not None:
            scored, function = (fold, result.fit, by_name[name]), measure.score_func
            score = function(task.outcome(*scored)) if function else task.row(*scored)[first]
        if predicted is not None and choice.regions:
            described = study.get("borrowed_classifier") or study["classifiers"][name]
            classifier = scorer_of(described, dataset, is_first=False)[0]
            cells = cell_centres(limits, _cells_a_side(fold, marks.total))
            places = np.vstack([cells.reshape(-1, 2), tested])
            classes = _classify(fold, model, classifier, plane.inputs_at(places))
            regions = classes[: -len(tested)].reshape(cells.shape[:2])
            agreement = 100 * float(np.mean(classes[-len(tested) :] == predicted))
        chosen = result.chosen if isinstance(result.chosen, dict) else None
        facts = result.method, name, marks, model.is_generated, model.projection is not None, chosen
        panels.append(Panel(*facts, measure, score, regions, agreement))
    training = Marks.sample(rows, fold.y_train, np.isin(fold.train, results[0].corrupted))
    return Scene(choice, fold, plane, limits, training, results[0].noise, panels)


def cell_centres(limits: np.ndarray, side: int) -> np.ndarray:
    """Return the grid's points, indexed by [y, x, axis]. The outermost lie on the limits."""
    return np.stack(np.meshgrid(*(np.linspace(low, high, side) for low, high in limits)), axis=-1)


def _fold_results(study: dict[str, Any], choice: Choice) -> tuple[dict[str, Any], list[FoldResult]]:
    """Return the data set's description, and each chosen method's result on the chosen fold."""
    datasets = {each["name"]: each for each in study["datasets"]}
    if choice.dataset not in datasets:
        raise unknown_name(f"data set in {study['name']}", choice.dataset, datasets)
    for unit, number in {"repeat": choice.repeat, "fold": choice.fold}.items():
        if number not in range(count := datasets[choice.dataset]["split"][f"{unit}s"]):
            raise InputError(
                f"{choice.dataset} has no {unit} {number}; they run from 0 to {count - 1}"
            )
    methods, found = _methods(study, choice.methods), {}
    for _, result in verified_results(study, [choice.dataset], methods, True, choice.noise):
        if (result.fold.data.repeat, result.fold.number) == (choice.repeat, choice.fold):
            found[result.method] = result
            if len(found) == len(methods):
                break
    return datasets[choice.dataset], [found[method] for method in methods]


def _methods(study: dict[str, Any], asked: Sequence[str]) -> list[str]:
    """Resolve the requested names. The name of an entry with a grid selects all its variants."""
    names = [each["name"] for each in study["methods"]]
    chosen: list[str] = []
    for name in asked:
        variants = [each["name"] for each in study["methods"] if each.get("entry") == name]
        if name not in names and not variants:
            raise unknown_name(f"method in {study['name']}", name, names)
        chosen += [name] if name in names else variants
    drawable = [each["name"] for each in study["methods"] if task_of(study, each).model]
    for name in (each for each in chosen if each not in drawable):
        raise InputError(f"{name} has no prototypes to draw; choose among {', '.join(drawable)}")
    return list(dict.fromkeys(chosen or drawable))


def _prototypes(result: FoldResult, model: Model, plane: Plane, rows: np.ndarray) -> Marks:
    if model.rows is None:
        X = model.X if model.projection is None else _unprojected(model, result.fold)
        places = _jittered(plane, plane.place_prototypes(X))
        return Marks.sample(places, model.y, np.zeros(len(places), bool))
    mask = result.fold.mask_of(model.rows)
    is_corrupted = np.isin(result.fold.train[mask], result.corrupted)
    return Marks.sample(rows[mask], result.fold.y_train[mask], is_corrupted)


def _unprojected(model: Model, fold: Fold) -> np.ndarray:
    """Estimate a row of X for each projected prototype, by least squares on the training rows."""
    X, projected = fold.X_train, model.matrix(fold.points.values)
    centre = projected.mean(axis=0)
    slopes = np.linalg.lstsq(projected - centre, X - X.mean(axis=0))[0]
    return X.mean(axis=0) + (model.X - centre) @ slopes


def _jittered(plane: Plane, places: np.ndarray) -> np.ndarray:
    """Spread points at random within each nominal level, so that they do not coincide."""
    is_spread = [bool(axis.levels) or not axis.label for axis in plane.axes]
    return places + np.random.default_rng(0).uniform(-_JITTER, _JITTER, places.shape) * is_spread


def _limits(plane: Plane, places: np.ndarray) -> np.ndarray:
    limits = []
    for axis, values in zip(plane.axes, places.T, strict=True):
        margin = 0.05 * (np.ptp(values) or abs(values[0]) or 1)
        ends = values.min() - margin, values.max() + margin
        limits.append((-0.5, len(axis.levels) - 0.5) if axis.levels else ends)
    return np.array(limits)


def _cells_a_side(fold: Fold, prototypes: int) -> int:
    cells = min(_MAX_VALUES, _MAX_WORK / prototypes) / len(fold.points.caps)
    return min(max(math.isqrt(int(cells)), COARSEST), FINEST)


def _classify(fold: Fold, model: Model, classifier: Classifier, inputs: np.ndarray) -> np.ndarray:
    """Classify these rows as the fold's test rows were classified."""
    queries, names = model.preprocessor.transform(inputs), fold.data.table.output_names
    return classifier.score(model, queries, names, fold.rng(Stream.CLASSIFIER))["predicted"]
