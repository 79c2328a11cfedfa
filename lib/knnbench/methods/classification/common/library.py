"""A class with scikit-learn's interface as a classifier, or as a transformer in a chain."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from knnbench.methods.chain import Transformed, apply_result
from knnbench.methods.class_labels import ClassLabels
from knnbench.methods.classification.common.interface import AdaptedClassifier, by_nearest_row
from knnbench.methods.classification.knn import KnnClassifier
from knnbench.methods.seeding import seeded
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.selection.common.library import resample


def classify(
    train: TrainingSet, rng: Generator, estimator_class: type, params: dict[str, Any]
) -> AdaptedClassifier | KnnClassifier:
    if not hasattr(estimator_class, "predict"):  # an over-sampler
        return by_nearest_row(*apply_result(train, resample(train, rng, estimator_class, params)))
    if train.y.min() == train.y.max():  # many classifiers refuse a single class
        first = train.take(np.arange(1))
        if hasattr(estimator_class(**params), "predict_proba"):  # as it has in the other folds
            return KnnClassifier(first.points, first.y, first.n_classes)
        return by_nearest_row(first, [])
    fitted = fit_classifier(
        estimator_class, params, train.library_X(), train.y, train.class_names, rng,
        train.shows_labels,
    )  # fmt: skip
    return replace(fitted, transforms=train.to_library_X)


def fit_classifier(
    estimator_class: type,
    params: dict[str, Any],
    X: Any,
    y: np.ndarray,
    class_names: Sequence[str],
    rng: Generator,
    shows_labels: bool = False,
) -> AdaptedClassifier:
    """Fit a library's classifier to class numbers. The result takes rows of X."""
    if "decision_function_shape" in params:  # it changes no prediction, and AUC needs this
        params = params | {"decision_function_shape": "ovr"}
    classes = ClassLabels(class_names, estimator_class, params, shows_labels)
    estimator = seeded(estimator_class(**copy.deepcopy(classes.params_for(y))), rng)
    labels, present = classes.labels, np.unique(y)
    if not classes.refers_to_classes:  # XGBoost refuses a gap, so absent classes are numbered last
        labels = np.argsort(np.append(present, np.setdiff1d(labels, present)))
    estimator.fit(X, labels[y])
    return AdaptedClassifier(estimator, (), labels, present, is_strict=False)


def transform(
    train: TrainingSet, rng: Generator, transformer_class: type, params: dict[str, Any]
) -> Transformed:
    """Fit a transformer as scikit-learn's `Pipeline` does."""
    classes = ClassLabels(train.class_names, transformer_class, params, train.shows_labels)
    transformer = seeded(transformer_class(**classes.params_for(train.y)), rng)
    X, y = train.library_X(), classes.labels_of(train.y)
    if hasattr(transformer, "fit_transform"):
        return Transformed(transformer.fit_transform(X, y), transformer.transform)
    return Transformed(transformer.fit(X, y).transform(X), transformer.transform)
