"""What a method for classification may return, and how it becomes the predictor of a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from knnbench.methods.chain import Transform, with_prototypes
from knnbench.methods.class_labels import class_numbers
from knnbench.methods.classification.common.margins import NearestRowClassifier
from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet, dense
from knnbench.preprocessing.matrix import MatrixLayout

_SCORE_METHODS = ("predict_proba", "decision_function")
_SUM_TOLERANCE = 1e-4  # leaves room for probabilities in single precision


@dataclass(frozen=True)
class AdaptedClassifier(ExactModel):
    """Lets a user's or a library's classifier take coordinates, and validates its answers.

    It has `predict_proba` and `decision_function` only if the classifier does.
    """

    classifier: Any
    transforms: tuple[Transform, ...]  # turn coordinates into what the classifier takes
    labels: np.ndarray  # [class] what the classifier calls it
    trained_on: np.ndarray  # the classes that its training rows had
    is_strict: bool = True  # whether to refuse scores that are invalid, instead of passing them on

    def predict(self, queries: np.ndarray) -> np.ndarray:
        predict = getattr(self.classifier, "predict", self.classifier)
        predicted, rows = np.asarray(predict(self._transformed(queries))), len(queries)
        if predicted.shape not in ((rows,), (rows, 1)):
            raise ValueError(
                f"`predict` must return one class for each of the {rows} rows, and not an array "
                f"of shape {predicted.shape}"
            )
        return class_numbers(predicted, self.labels)

    def __getattr__(self, name: str) -> Callable[[np.ndarray], np.ndarray]:
        if name in _SCORE_METHODS and hasattr(self.classifier, name):
            return partial(self._scores, name)
        raise AttributeError(f"this classifier has no {name}")

    def _scores(self, name: str, queries: np.ndarray) -> np.ndarray:
        """Return scores as [row, class]. A class that has no column of its own scores 0."""
        given = np.asarray(getattr(self.classifier, name)(self._transformed(queries)), float)
        if name == "decision_function" and given.ndim == 1:
            given = np.column_stack([-given, given])
        if hasattr(self.classifier, "classes_"):
            classes = class_numbers(self.classifier.classes_, self.labels)
        elif given.shape[-1:] == self.trained_on.shape:
            classes = self.trained_on[np.argsort(self.labels[self.trained_on])]
        elif given.shape[-1:] == (self.trained_on[-1] + 1,):
            classes = np.arange(given.shape[-1])
        else:
            classes = np.arange(len(self.labels))
        if given.shape != (len(queries), len(classes)):
            raise ValueError(
                f"`{name}` must return a column for each class, in the shape "
                f"{(len(queries), len(classes))}, and not {given.shape}"
            )
        if self.is_strict and np.isnan(given).any():
            raise ValueError(f"`{name}` must return numbers, and not NaN")
        if self.is_strict and name == "predict_proba" and not are_probabilities(given):
            raise ValueError(
                "`predict_proba` must return probabilities, which are not negative and sum to 1 "
                "in each row; return other scores from `decision_function`"
            )
        scores = np.zeros((len(queries), len(self.labels)))
        scores[:, classes] = given
        return scores

    def _transformed(self, queries: np.ndarray) -> Any:
        rows = queries.copy()  # a classifier may write into them
        for transform in self.transforms:
            rows = transform(rows)
        return rows


def as_classifier(result: Any, train: TrainingSet) -> Any:
    """Return what a method returned as the predictor of a `Model`."""
    if isinstance(result, Prototypes):
        return by_nearest_row(*with_prototypes(train, result))
    is_exact = isinstance(result, ExactModel)
    if is_exact and type(result).__module__.startswith("knnbench.methods."):
        return result
    if not callable(getattr(result, "predict", result)):
        raise TypeError(f"`classify` must return an object with `predict`, not {result!r:.60}")
    transforms = (dense,) if is_exact else (dense, train.layout.to_matrix)
    return AdaptedClassifier(result, transforms, np.arange(train.n_classes), np.unique(train.y))


def by_nearest_row(rows: TrainingSet, transforms: list[Transform]) -> AdaptedClassifier:
    return with_transforms(
        transforms, NearestRowClassifier(rows.points, rows.y, rows.n_classes), rows
    )


def with_transforms(
    transforms: list[Transform], predictor: Any, train: TrainingSet
) -> AdaptedClassifier:
    """Return a predictor that first transforms new rows into the columns of its `train`."""
    if not isinstance(predictor, AdaptedClassifier):
        classes = np.arange(train.n_classes)
        predictor = AdaptedClassifier(predictor, (dense,), classes, np.unique(train.y))
    return replace(predictor, transforms=(*transforms, *predictor.transforms))


def class_scores(predictor: Any, queries: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """Return any scores of a predictor as [row, class], and whether they are probabilities."""
    if hasattr(predictor, "predict_proba"):
        scores = predictor.predict_proba(queries)
        return scores, are_probabilities(scores)
    if hasattr(predictor, "decision_function"):
        return predictor.decision_function(queries), False
    return None, False


def are_probabilities(scores: np.ndarray) -> bool:
    return bool((scores >= 0).all() and (np.abs(scores.sum(axis=1) - 1) <= _SUM_TOLERANCE).all())


def predicting_parts(predictor: Any) -> Any:
    """Return the parts that count towards a predictor's size: its transformers and classifier."""
    if not isinstance(predictor, AdaptedClassifier):
        return predictor
    owners = (getattr(transform, "__self__", None) for transform in predictor.transforms)
    fitted = [each for each in owners if each is not None and not isinstance(each, MatrixLayout)]
    return (*fitted, predictor.classifier) if fitted else predictor.classifier
