"""`NeighbourClassifier`, `NeighbourRegressor` and `load`."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from knnbench.core.errors import InputError
from knnbench.data.rounding import without_rounding_errors
from knnbench.data.targets.classes import Classes
from knnbench.data.targets.kind import TargetKind
from knnbench.data.targets.label_sets import LabelSets
from knnbench.data.targets.numbers import Numbers
from knnbench.estimators.predictors import POOR_ON_SMALL_SETS, untied_probabilities
from knnbench.estimators.raw_data import RawDataEstimator, Targets, with_param
from knnbench.estimators.validation import classes_of_labels, densified, label_matrix
from knnbench.methods.method import Method
from knnbench.models.model import Model
from knnbench.run.training import Trainer
from knnbench.store.model_file import load_model


class NeighbourClassifier(ClassifierMixin, RawDataEstimator):
    """A nearest-neighbour classifier that takes raw data.

    It imputes, encodes and scales X as a study does, fits a method, and gives probabilities.
    Columns of text, categories or booleans are nominal, and NaN or None marks a gap. The columns of
    a DataFrame are matched by name. If y is a 0/1 matrix, each row may have any number of labels,
    and the method must be one for label sets, such as "knn-metric" or "ml-knn".

    Parameters
    ----------
    method : str or path-like, default="knn-metric"
        A built-in classifier, selector or generator, as `knnbench methods` lists them, the path of
        a `.py` file with `classify` or `select`, or the dotted path of a scikit-learn classifier.
        With a selector or a generator, a row gets the class of its nearest prototype.
    params : dict, default=None
        The method's parameters, such as `{"size": 200}`. `knnbench methods NAME` explains them. In
        `set_params` and in a grid search, each can also be set alone, as `params__size`.
    distance : {"euclidean", "manhattan", "cosine", "hvdm"}, default="euclidean"
        The distance between rows. A method that learns a metric starts from this one.
    scale : {"range", "standard", "none"}, default=None
        How numeric columns are scaled: from 0 to 1, to a standard deviation of 1, or not at all.
        None means "range", or "none" under the cosine distance.
    nominal : {"overlap", "ordinal"}, default="overlap"
        Whether any two levels of a nominal column differ by 1, or lie evenly from 0 to 1 in their
        order. "ordinal" needs ordered categories.
    class_weight : dict, "balanced", "uniform" or None, default=None
        A dict gives the weight of each row of a class by its label, and any other class has the
        weight 1. "balanced" gives every class the same total weight. A method that cannot weight
        the classes raises an error.
    n_jobs : int, default=None
        The number of threads for fitting, which does not change the result. None means 1, and -1
        means all the cores that the process may use. A method without threads gives a warning.
        `knn-metric` also predicts with these threads, up to the number of cores.
    random_state : int, Generator, RandomState or None, default=None
        The seed of the method's random choices, and of the order that settles ties between rows.
        Pass an int for a result that can be reproduced.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in their own type. This is the order of the columns of `predict_proba`.
        For label sets, it has a row with the classes 0 and 1 for each label.
    label_names_ : ndarray of shape (n_labels,)
        The name of each column of `predict`. It exists only for label sets.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X. It exists only if X was a DataFrame with text for names.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the weight in the learned metric. It exists only if the method learns
        a metric.
    prototypes_ : DataFrame or ndarray of shape (n_prototypes, n_features)
        The prototypes in the data's units, with gaps filled and each nominal value at its nearest
        level. It exists only for a selector, or a generator without a projection.
    prototype_classes_ : ndarray of shape (n_prototypes,)
        The class or the labels of each prototype. It exists only for a selector or a generator.
    sample_indices_ : ndarray of shape (n_prototypes,)
        The position in X of each prototype. It exists only for a selector.

    Examples
    --------
    >>> model = NeighbourClassifier("swap-lvq", params={"size": 200}, random_state=0).fit(frame, y)
    >>> model.predict(new), model.predict_proba(new)
    >>> model.save("model.npz")
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = RawDataEstimator._parameter_constraints | {
        "distance": [StrOptions({"euclidean", "manhattan", "cosine", "hvdm"})],
        "class_weight": [Mapping, StrOptions({"balanced", "uniform"}), None],
    }

    def __init__(
        self,
        method: str | os.PathLike[str] = "knn-metric",
        params: Mapping[str, Any] | None = None,
        *,
        distance: str = "euclidean",
        scale: str | None = None,
        nominal: str = "overlap",
        class_weight: Mapping[Any, float] | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.method, self.params = method, params
        self.distance, self.scale, self.nominal = distance, scale, nominal
        self.class_weight, self.n_jobs, self.random_state = class_weight, n_jobs, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the preprocessing and the method.

        A selector or a generator is fitted a second time with some rows held out, on which its
        probabilities are calibrated.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_samples, n_features)
            The raw training rows. A sparse matrix may have at most 50 million rows times columns.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The class of each row, or a 0 or a 1 for each of several labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Rows of weight 0 are left out. A method that cannot weight the
            other rows raises an error if their weights differ.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, densified(y), sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the class or the labels of each row.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_queries, n_features)
            The raw rows to predict. A DataFrame may have further columns, and any order.

        Returns
        -------
        ndarray of shape (n_queries,) or (n_queries, n_labels)
            The predicted classes, or a 0 or a 1 for each label.
        """
        return self._labels[self._apply(self._fitted.model.predict, X)]

    @available_if(lambda self: not hasattr(self, "_named") or self._named.model.has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate the probability of each class. The class that `predict` gives has the highest.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_queries, n_features)
            The raw rows to predict. A DataFrame may have further columns, and any order.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            The probabilities, in the order of `classes_`. Those of labels need not sum to 1.
        """
        if self._fitted.labels:
            return self._apply(self._fitted.model.predict_proba, X)
        probabilities = self._apply(partial(untied_probabilities, self._fitted.model), X)
        return probabilities[:, self._fitted.class_order]

    @property
    def classes_(self) -> np.ndarray:
        labels = self._fitted.labels
        return classes_of_labels(len(labels)) if labels else np.sort(self._labels)

    @property
    def label_names_(self) -> np.ndarray:
        if not self._fitted.labels:
            raise AttributeError("y did not hold label sets")
        return np.array(self._fitted.labels, object)

    @property
    def prototype_classes_(self) -> np.ndarray:
        if not self._fitted.model.prototypes:
            raise AttributeError(f"{self._fitted.method} makes no prototypes")
        return self._labels[self._fitted.model.y]

    @property
    def _labels(self) -> np.ndarray:
        """The label of each class number. A file of `knnbench fit` may have them in any order."""
        return np.arange(2) if self._fitted.classes is None else self._fitted.classes

    def _target_kind(self, y: Any) -> type[TargetKind]:
        shape = np.asarray(y).shape
        return LabelSets if len(shape) == 2 and shape[1] > 1 else Classes

    def _encode_targets(self, y: Any, rows: np.ndarray) -> Targets:
        if self._target_kind(y) is LabelSets:
            matrix = label_matrix(y)
            columns = _column_names(y, matrix.shape[1])
            return Targets(matrix[rows], list(columns), columns, is_flat=False, labels=columns)
        labels = column_or_1d(np.asarray(y), warn=True)
        if labels.dtype == object and not isinstance(labels[0], str):
            labels = pd.Series(labels).infer_objects().to_numpy()
        check_array(labels, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        # A class whose rows all have the weight 0 stays among the classes, as in scikit-learn.
        classes, numbers = np.unique(labels, return_inverse=True)
        if not np.ptp(numbers[rows]):
            raise InputError(f"y has only one class, {str(labels[rows[0]])!r}, and needs two")
        names = list(map(str, classes))
        return Targets(numbers[rows].astype(np.int32), names, _column_names(y, 1), classes)

    def _method_params(self, method: Method) -> dict[str, Any]:
        params = super()._method_params(method)
        if self.class_weight in (None, "uniform"):
            return params
        weights = self.class_weight
        return with_param(
            params, "class_weight", weights if isinstance(weights, str) else {**weights}
        )

    def _train(self, trainer: Trainer) -> Model:
        return trainer.calibrated(trainer.fit_all())


class NeighbourRegressor(MultiOutputMixin, RegressorMixin, RawDataEstimator):
    """A nearest-neighbour regressor for one or several targets, which takes raw data.

    It imputes, encodes and scales X as a study does, and fits a method. Columns of text, categories
    or booleans are nominal, and NaN or None marks a gap. The columns of a DataFrame are matched by
    name.

    Parameters
    ----------
    method : str or path-like, default="knn-metric"
        A built-in regressor or selector for regression, as `knnbench methods` lists them, the path
        of a `.py` file with `fit` or `select_for_regression`, or the dotted path of a scikit-learn
        regressor. With a selector, a row is predicted by k-NN among the selected rows.
    params : dict, default=None
        The method's parameters, such as `{"k": 32}`. `knnbench methods NAME` explains them. In
        `set_params` and in a grid search, each can also be set alone, as `params__k`.
    distance : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between rows. A method that learns a metric starts from this one.
    scale : {"range", "standard", "none"}, default=None
        How numeric columns are scaled: from 0 to 1, to a standard deviation of 1, or not at all.
        None means "range", or "none" under the cosine distance.
    nominal : {"overlap", "ordinal"}, default="overlap"
        Whether any two levels of a nominal column differ by 1, or lie evenly from 0 to 1 in their
        order. "ordinal" needs ordered categories.
    n_jobs : int, default=None
        The number of threads for fitting, which does not change the result. None means 1, and -1
        means all the cores that the process may use. A method without threads gives a warning.
    random_state : int, Generator, RandomState or None, default=None
        The seed of the method's random choices, and of the order that settles ties between rows.
        Pass an int for a result that can be reproduced.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X. It exists only if X was a DataFrame with text for names.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the weight in the learned metric. It exists only if the method learns
        a metric.
    prototypes_ : DataFrame or ndarray of shape (n_prototypes, n_features)
        The selected rows in the data's units, with gaps filled. It exists only for a selector.
    sample_indices_ : ndarray of shape (n_prototypes,)
        The position in X of each selected row. It exists only for a selector.

    Examples
    --------
    >>> model = NeighbourRegressor(random_state=0).fit(frame, y)
    >>> model.predict(new)
    >>> model.save("model.npz")
    """

    def __init__(
        self,
        method: str | os.PathLike[str] = "knn-metric",
        params: Mapping[str, Any] | None = None,
        *,
        distance: str = "euclidean",
        scale: str | None = None,
        nominal: str = "overlap",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.method, self.params = method, params
        self.distance, self.scale, self.nominal = distance, scale, nominal
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the preprocessing and the method.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_samples, n_features)
            The raw training rows. A sparse matrix may have at most 50 million rows times columns.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Rows of weight 0 are left out. A method that cannot weight the
            other rows raises an error if their weights differ.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets of each row.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_queries, n_features)
            The raw rows to predict. A DataFrame may have further columns, and any order.

        Returns
        -------
        ndarray of shape (n_queries,) or (n_queries, n_targets)
            The predictions, which have one dimension if y had one.
        """
        named = self._fitted
        predicted = self._apply(named.model.predict, X)
        is_flat = named.settings.get("has_flat_targets", predicted.shape[1] == 1)
        return predicted[:, 0] if is_flat else predicted

    def _encode_targets(self, y: Any, rows: np.ndarray) -> Targets:
        given = check_array(np.asarray(y), ensure_2d=False, dtype=np.float64, input_name="y")
        values = given.reshape(len(given), -1)[rows]
        names = _column_names(y, values.shape[1])
        return Targets(without_rounding_errors(values), list(names), names, None, given.ndim == 1)

    def _target_kind(self, y: Any) -> type[TargetKind]:
        return Numbers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.method in POOR_ON_SMALL_SETS
        return tags


def load(path: str | os.PathLike[str]) -> NeighbourClassifier | NeighbourRegressor:
    """Read a model file as a fitted estimator. Reading it runs no code.

    Parameters
    ----------
    path : str or path-like
        A file that an estimator's `save`, `knnbench fit` or `knnbench reduce` wrote.

    Returns
    -------
    NeighbourClassifier or NeighbourRegressor
        The fitted estimator, which predicts exactly as the one that was saved.
    """
    named = load_model(Path(path).expanduser())
    is_classifier = named.classes is not None or named.labels
    return (NeighbourClassifier if is_classifier else NeighbourRegressor)._from_model(named)


def _column_names(y: Any, count: int) -> tuple[str, ...]:
    if isinstance(y, pd.DataFrame):
        return tuple(map(str, y.columns))
    if count > 1:
        return tuple(f"y{number + 1}" for number in range(count))
    name = getattr(y, "name", None)
    return ("y" if name is None else str(name),)
