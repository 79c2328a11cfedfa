"""What a method for label sets may return, and how it becomes the predictor of a model.

The method receives the `TrainingSet` of classification, whose `y` is then a matrix of zeros and
ones with a column for each label, and whose `class_names` are the labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import TrainingSet, dense


class Labelling(NamedTuple):
    """What is predicted for some rows, as [row, label]."""

    predicted: np.ndarray  # zeros and ones
    scores: np.ndarray  # higher for a likelier label


class LabelModel(ExactModel, ABC):
    """The base of fitted classifiers for label sets. One search gives both labels and scores."""

    @abstractmethod
    def label(self, queries: np.ndarray) -> Labelling: ...

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return self.label(queries).predicted.astype(np.int32)

    @property
    def scores_are_probabilities(self) -> bool:
        return True

    @property
    def predict_proba(self) -> Callable[[np.ndarray], np.ndarray]:
        if not self.scores_are_probabilities:
            raise AttributeError("this classifier has no predict_proba")
        return lambda queries: self.label(queries).scores


@dataclass(frozen=True)
class AdaptedLabelModel(LabelModel):
    """Lets a user's or a library's classifier take coordinates, and validates its answers."""

    classifier: Any
    transform: Callable[[np.ndarray], np.ndarray]  # turns coordinates into what it takes
    n_labels: int

    def label(self, queries: np.ndarray) -> Labelling:
        return labelling_by(self.classifier, self.transform(queries), self.n_labels)

    @property
    def scores_are_probabilities(self) -> bool:
        return hasattr(self.classifier, "predict_proba")


def as_label_model(result: Any, train: TrainingSet) -> LabelModel:
    """Return what a method returned as the predictor of a `Model`."""
    if isinstance(result, LabelModel):
        return result
    if not callable(getattr(result, "predict", result)):
        raise TypeError(f"`classify` must return an object with `predict`, not {result!r:.60}")
    transform = dense if isinstance(result, ExactModel) else train.layout.to_matrix
    return AdaptedLabelModel(result, transform, train.y.shape[1])


def labelling_by(classifier: Any, X: np.ndarray, n_labels: int) -> Labelling:
    """Ask a classifier that follows scikit-learn. Without scores, a predicted label scores 1."""

    def checked(name: str, answer: Any) -> np.ndarray:
        matrix, shape = dense(answer), (len(X), n_labels)
        if n_labels == 1 and matrix.shape == (len(X),):
            matrix = matrix[:, np.newaxis]
        if matrix.shape != shape:
            raise ValueError(
                f"`{name}` must return a column for each label, in the shape {shape}, and not "
                f"{matrix.shape}"
            )
        if not np.isfinite(matrix).all():
            raise ValueError(f"`{name}` must return finite numbers")
        return matrix

    # Each call gets a copy of the rows, since a classifier may write into them.
    predicted = checked("predict", getattr(classifier, "predict", classifier)(X.copy()))
    if not np.isin(predicted, [0, 1]).all():
        raise ValueError("`predict` must return zeros and ones; return scores from `predict_proba`")
    if hasattr(classifier, "predict_proba"):
        scores = _of_each_label(classifier, classifier.predict_proba(X.copy()), n_labels)
        return Labelling(predicted, checked("predict_proba", scores))
    if hasattr(classifier, "decision_function"):
        scores = classifier.decision_function(X.copy())
        return Labelling(predicted, checked("decision_function", scores))
    return Labelling(predicted, predicted)


def _of_each_label(classifier: Any, probabilities: Any, n_labels: int) -> Any:
    """Take the labels' columns, if each label has a matrix of [row, its classes 0 and 1]."""
    classes: Any = getattr(classifier, "classes_", None)
    if isinstance(probabilities, list) and np.ndim(probabilities[0]) == 2:
        classes = [[0, 1]] * n_labels if classes is None else classes
    elif n_labels == 1 and (np.ndim(classes) == 1 or np.shape(probabilities)[1:] == (2,)):
        probabilities, classes = [probabilities], [classes if np.ndim(classes) == 1 else [0, 1]]
    else:
        return probabilities
    # A label that is constant in the training rows has only one class.
    pairs = zip(probabilities, classes, strict=True)
    return np.column_stack([np.asarray(own) @ np.equal(values, 1) for own, values in pairs])
