"""The bases of the estimators that run one regressor or classifier on X as it is given."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from knnbench.estimators.method_classes import MethodEstimator
from knnbench.estimators.validation import classes_of_labels
from knnbench.methods.classification.common.interface import as_classifier
from knnbench.methods.multi_label.common.interface import as_label_model
from knnbench.methods.regression.common import interface as regression
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.models.model import Model
from knnbench.preprocessing.preprocessor import Preprocessor, fit_unscaled_preprocessor
from knnbench.preprocessing.unscaled import TargetUnits

# scikit-learn's checks expect a good score on a data set that is too small for these methods.
POOR_ON_SMALL_SETS = ("mean", "ibkmtr")


class NumericTargetEstimator(MultiOutputMixin, MethodEstimator):
    def _validate_numbers(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return X, and the targets as [row, target]."""
        X, y = self._validate_input(X, y, multi_output=True, y_numeric=True)
        targets = np.array(y, dtype=np.float64).reshape(len(y), -1)
        assert_all_finite(targets, input_name="y")  # the conversion may have turned text into inf
        self._target_shape = y.shape[1:]
        return X, targets

    def _prepare(
        self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[Preprocessor, regression.TrainingSet]:
        # A user's method may rely on the order and the units of the columns.
        self._units = TargetUnits(targets, self._method.is_built_in)
        preprocessor, points = fit_unscaled_preprocessor(X, self._method.is_built_in)
        return preprocessor, regression.TrainingSet(
            points, self._units.targets, np.arange(len(X)), sample_weight=weights
        )


class Regressor(RegressorMixin, NumericTargetEstimator):
    """This estimator is a regressor for one or several targets: call `fit` and `predict`.

    Attributes
    ----------
    k_ : int, ndarray of shape (n_targets,) or None
        The number of neighbours in use. It is an array if each target has its own, and None if the
        method has no single k.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the regressor.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        preprocessor, train = self._prepare(*self._validate_numbers(X, y))
        fitted = self._run_method(copy.deepcopy(train))  # the method may change its copy
        self._model = Model(preprocessor, predictor=regression.as_predictor(fitted, train))
        self.k_ = getattr(fitted, "k_by_target", getattr(fitted, "k", None))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets of new rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries,) or (n_queries, n_targets)
            The predictions, which have one dimension if y had one.
        """
        check_is_fitted(self)
        X = self._validate_queries(X)
        return self._units.restore(self._model.predict(X)).reshape(len(X), *self._target_shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self._method.name in POOR_ON_SMALL_SETS
        return tags


class Classifier(ClassifierMixin, MethodEstimator):
    """This estimator is a classifier: call `fit`, and then `predict` or `predict_proba`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the order of the columns of `predict_proba`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, y = self._validate_input(X, y)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        preprocessor, points = fit_unscaled_preprocessor(X, self._method.is_built_in)
        train = TrainingSet(points, labels, class_names=list(map(str, classes)))
        fitted = self._run_method(train.copy())  # the method may change its copy
        self._model = Model(preprocessor, predictor=as_classifier(fitted, train))
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries,)
            The predicted labels.
        """
        check_is_fitted(self, "classes_")
        return self.classes_[self._model.predict(self._validate_queries(X))]

    @available_if(lambda self: not hasattr(self, "_model") or self._model.has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate the probability of each class. The class that `predict` gives has the highest.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self, "classes_")
        return untied_probabilities(self._model, self._validate_queries(X))


class LabelClassifier(MultiOutputMixin, ClassifierMixin, MethodEstimator):
    """This estimator is a multi-label classifier: call `fit`, then `predict` or `predict_proba`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_labels, 2)
        The classes 0 and 1, once for each label.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            A 1 where a row has a label, and a 0 elsewhere.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, labels, names = self._validate_label_sets(X, y)
        preprocessor, points = fit_unscaled_preprocessor(X, self._method.is_built_in)
        train = TrainingSet(points, labels, class_names=names)
        fitted = self._run_method(train.copy())  # the method may change its copy
        self._model = Model(preprocessor, predictor=as_label_model(fitted, train))
        self.classes_ = classes_of_labels(len(names))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the labels of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries, n_labels)
            A 1 for each predicted label, and a 0 for any other.
        """
        check_is_fitted(self, "classes_")
        return self._model.predict(self._validate_queries(X)).astype(int)

    @available_if(lambda self: not hasattr(self, "_model") or self._model.has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate the probability that each row has each label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries, n_labels)
            The probabilities. Those of a row need not sum to 1.
        """
        check_is_fitted(self, "classes_")
        return self._model.predict_proba(self._validate_queries(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label, tags.classifier_tags.multi_class = True, False
        tags.target_tags.single_output = False
        return tags


def untied_probabilities(model: Model, inputs: np.ndarray) -> np.ndarray:
    """Of equally probable classes, raise the predicted one by the smallest step."""
    probabilities = model.predict_proba(inputs)
    highest = probabilities.max(axis=1, keepdims=True)
    if len(tied := np.flatnonzero((probabilities == highest).sum(axis=1) > 1)):
        predicted = model.predict(inputs[tied])
        probabilities[tied, predicted] = np.nextafter(probabilities[tied, predicted], 1)
    return probabilities
