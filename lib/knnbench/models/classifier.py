"""A study's classifier, by its name: `3nn`, a scikit-learn class's path, or one of its task's."""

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
        """The number of neighbours, or None unless the classifier is a plain k-NN."""
        found = re.fullmatch(r"([1-9][0-9]*)nn", self.method)
        return int(found[1]) if found else None

    @property
    def is_class(self) -> bool:
        return "." in self.method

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

        (estimator_class, params), X = self._class_and_arguments(), model.matrix(queries)
        try:
            fitted = fit_classifier(
                estimator_class, params, model.X.copy(), model.y, class_names, rng
            )
            return _scored(fitted.predict(X), *class_scores(fitted, X))
        except ValueError as error:
            # An error that the prototypes cause, such as too few rows, is a result of the method.
            if self.always_raises(error, class_names, X.shape[1]):
                raise
            return {"refusal": np.array(describe_exception(error))}

    def always_raises(self, error: ValueError, class_names: Sequence[str], columns: int) -> bool:
        """Whether a library's class raises the same error on rows that could not be easier."""
        estimator_class, params = self._class_and_arguments()
        names_classes = ClassLabels(class_names, estimator_class, params).refers_to_classes
        classes, rng = len(class_names) if names_classes else 2, np.random.default_rng(0)
        y = np.arange(200 * classes) % classes
        X = (rng.random((len(y), columns)) + y[:, np.newaxis]) / classes
        try:
            fit_classifier(estimator_class, params, X, y, class_names, rng)
        except ValueError as again:
            return str(again) == str(error)
        return False

    def _class_and_arguments(self) -> tuple[type, dict[str, Any]]:
        estimator_class = import_dotted(self.method)
        assert isinstance(estimator_class, type)
        return estimator_class, library_arguments(estimator_class, self.params)


def _scored(predicted: np.ndarray, support: np.ndarray | None, is_probability: bool) -> Scored:
    scored = {"predicted": predicted, "is_probability": np.array(is_probability)}
    return scored | ({} if support is None else {"support": support})
