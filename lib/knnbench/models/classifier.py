"""A study's classifier, by its name: `3nn`, or the dotted path of a scikit-learn class."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knnbench.methods.class_labels import ClassLabels
from knnbench.methods.classification.common.interface import class_scores
from knnbench.methods.classification.common.library import fit_classifier
from knnbench.methods.loading import describe_exception, import_dotted
from knnbench.methods.method import library_arguments
from knnbench.models.model import Model
from knnbench.models.voting import count_votes
from knnbench.neighbours.majority import majority

Scored = dict[str, np.ndarray]  # the arrays that are stored for one classifier on one fit


class Classifier(NamedTuple):
    method: str
    params: dict[str, Any]
    leave_one_out: bool = False  # whether a k-NN also classifies the training rows

    @property
    def k(self) -> int | None:
        """The number of neighbours, or None if the classifier is a library's class."""
        found = re.fullmatch(r"([1-9][0-9]*)nn", self.method)
        return int(found[1]) if found else None

    def score(
        self,
        model: Model,
        queries: np.ndarray,
        class_names: Sequence[str],
        rng: np.random.Generator,
    ) -> Scored:
        """Train on the model's prototypes, and classify `queries`, which are preprocessed rows.

        The result has the classes as `predicted`, and any votes or scores per class as `support`.
        `is_probability` says whether shares of the support, or else the classes themselves, are the
        classifier's probabilities. If it cannot be trained on these prototypes, the result has only
        the error, as `refusal`.
        """
        if self.k:
            voters = replace(model, k=self.k).voters(queries)
            support = count_votes(voters, len(class_names)) if self.k > 1 else None
            return _scored(majority(voters), support, True)
        if model.y.min() == model.y.max():  # many classifiers refuse a single class
            return _scored(np.full(len(queries), model.y[0]), None, True)

        estimator_class = import_dotted(self.method)
        assert isinstance(estimator_class, type)
        params, X = library_arguments(estimator_class, self.params), model.matrix(queries)
        try:
            fitted = fit_classifier(
                estimator_class, params, model.X.copy(), model.y, class_names, rng
            )
            return _scored(fitted.predict(X), *class_scores(fitted, X))
        except ValueError as error:
            # An error that the prototypes cause, such as too few rows, is a result of the method.
            if str(error) == _error_on_easy_rows(estimator_class, params, class_names, X.shape[1]):
                raise
            return {"refusal": np.array(describe_exception(error))}


def _error_on_easy_rows(
    estimator_class: type, params: dict[str, Any], class_names: Sequence[str], columns: int
) -> str | None:
    """Return the error that a classifier raises on rows that could not be easier, if any."""
    names_classes = ClassLabels(class_names, estimator_class, params).refers_to_classes
    classes, rng = len(class_names) if names_classes else 2, np.random.default_rng(0)
    y = np.arange(200 * classes) % classes
    X = (rng.random((len(y), columns)) + y[:, np.newaxis]) / classes
    try:
        fit_classifier(estimator_class, params, X, y, class_names, rng)
    except ValueError as error:
        return str(error)
    return None


def _scored(predicted: np.ndarray, support: np.ndarray | None, is_probability: bool) -> Scored:
    scored = {"predicted": predicted, "is_probability": np.array(is_probability)}
    return scored | ({} if support is None else {"support": support})
