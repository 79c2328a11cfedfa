"""A scikit-learn classifier for label sets. If it takes one target, each label gets its own."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from knnbench.methods.multi_label.common.interface import Labelling, LabelModel, labelling_by
from knnbench.methods.seeding import seeded
from knnbench.methods.selection.common.interface import TrainingSet

_CERTAIN = 1e300  # the value of a decision function that ranks before or after all others


@dataclass(frozen=True)
class LibraryLabelModel(LabelModel):
    fitted: list[tuple[np.ndarray, Any]]  # some labels, and their classifier
    to_matrix: Callable[[np.ndarray], np.ndarray]
    # [label] the prediction and the score of a label that has no classifier
    constants: np.ndarray
    constant_scores: np.ndarray

    def label(self, queries: np.ndarray) -> Labelling:
        X, each_row = self.to_matrix(queries), (len(queries), 1)
        predicted = np.tile(self.constants, each_row)
        scores = np.tile(self.constant_scores, each_row)
        for labels, classifier in self.fitted:
            predicted[:, labels], scores[:, labels] = labelling_by(classifier, X, len(labels))
        return Labelling(predicted, scores)

    @property
    def scores_are_probabilities(self) -> bool:
        return all(hasattr(classifier, "predict_proba") for _, classifier in self.fitted)


def classify(
    train: TrainingSet, rng: Generator, estimator_class: type, params: dict[str, Any]
) -> LibraryLabelModel:
    """Fit the labels that vary among the training rows, since many classifiers refuse any other."""
    example, varying = estimator_class(**params), np.flatnonzero(np.ptp(train.y, axis=0))
    groups = [varying] if len(varying) and _takes_label_sets(example) else varying[:, np.newaxis]
    fitted = []
    for labels in groups:
        classifier = seeded(estimator_class(**copy.deepcopy(params)), rng)
        is_flat = len(labels) == 1 and _takes_one_target(example)
        classifier.fit(train.library_X(), train.y[:, labels[0] if is_flat else labels])
        fitted.append((labels, classifier))
    scores = train.y[0].astype(float)
    if fitted and not hasattr(example, "predict_proba") and hasattr(example, "decision_function"):
        scores = np.where(scores, _CERTAIN, -_CERTAIN)
    return LibraryLabelModel(fitted, train.layout.to_matrix, train.y[0], scores)


def _takes_one_target(classifier: Any) -> bool:
    """A `ClassifierChain` does not: it needs a matrix even for a single label."""
    tags = getattr(classifier, "__sklearn_tags__", None)
    return not tags or tags().target_tags.single_output


def _takes_label_sets(classifier: Any) -> bool:
    if not hasattr(classifier, "__sklearn_tags__"):  # a plain class, with only `fit` and `predict`
        return False
    tags = classifier.__sklearn_tags__()
    return tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", False)
