"""The bases of the estimators that select or generate rows, in the manner of imbalanced-learn."""

import copy
import warnings
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import MultiOutputMixin, OneToOneFeatureMixin
from sklearn.utils import InputTags, Tags, _safe_indexing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, is_multilabel

from knnbench.core.errors import InputError
from knnbench.estimators.method_classes import MethodEstimator
from knnbench.estimators.predictors import NumericTargetEstimator
from knnbench.estimators.validation import weighted_rows
from knnbench.methods.regression_selection.common.reduced_knn import (
    fit_reduced_knn,
    validate_kept_rows,
)
from knnbench.methods.selection.common import interface as selection
from knnbench.models.model import Model
from knnbench.preprocessing.preprocessor import fit_unscaled_preprocessor


# imbalanced-learn adds these tags to scikit-learn's, in a private module that is slow to import.
class _SamplerTags(NamedTuple):
    sample_indices: bool


@dataclass
class _InputTags(InputTags):
    dataframe: bool = True


@dataclass
class _Tags(Tags):
    sampler_tags: _SamplerTags | None = None


class _Sampler(OneToOneFeatureMixin, MethodEstimator):
    _estimator_type = "sampler"
    _sampling_type = "bypass"  # tells imbalanced-learn's ensembles that it takes no class ratios

    def __sklearn_tags__(self) -> Any:
        usual = super().__sklearn_tags__()
        tags = _Tags(**{field.name: getattr(usual, field.name) for field in fields(usual)})
        tags.estimator_type, tags.input_tags = "sampler", _InputTags(sparse=True)
        is_generator = ".generation." in self._method.module.__name__
        if not self._method.is_built_in or hasattr(self, "prototypes_"):  # its result tells
            is_generator = not hasattr(self, "sample_indices_")
        tags.sampler_tags = _SamplerTags(sample_indices=not is_generator)
        return tags


class _PrototypeSampler(_Sampler):
    def _select(
        self,
        X: np.ndarray,
        y: np.ndarray,
        names: list[str],
        rows: np.ndarray,
        weights: np.ndarray | None,
        float_type: type[np.floating],
    ) -> np.ndarray:
        """Run the method on some rows, set the attributes, and return the prototypes' targets."""
        for name in ("sample_indices_", "prototypes_", "projected_prototypes_"):
            self.__dict__.pop(name, None)  # an earlier fit may have set it
        # A user's method may rely on the order and the units of the columns.
        preprocessor, points = fit_unscaled_preprocessor(
            X if len(rows) == len(X) else X[rows], self._method.is_built_in
        )
        train = selection.TrainingSet(points, y[rows], True, names, weights)
        result = self._run_method(train)

        if isinstance(result, selection.Prototypes):
            generated = selection.validate_prototypes(result, X.shape[1], y[rows])
            self.evaluations_ = 0.0
            if generated.projection is None:
                self.prototypes_ = preprocessor.inverse_transform(generated.X).astype(float_type)
            else:
                self.projected_prototypes_ = generated.X
                self._model = Model(preprocessor, projection=generated.projection)
            return generated.y
        selected, self.evaluations_, _ = selection.validate_selection(result, len(rows))
        if train.X_was_modified:
            warnings.warn(f"{self._method.name} {selection.X_MODIFIED_WARNING}", stacklevel=3)
        self.sample_indices_ = rows[selected]
        self.prototypes_ = X[self.sample_indices_].astype(float_type)
        return y[self.sample_indices_]

    def _generated_like(self, X: Any) -> Any:
        if not hasattr(self, "prototypes_"):
            name = self._method.name
            raise InputError(
                f"the prototypes of {name} lie in a projected space, so they cannot stand in for "
                f"rows of X; to predict with them, use `knnbench.NeighbourClassifier({name!r})`"
            )
        return _in_type_of(X, self.prototypes_)


class Selector(_PrototypeSampler):
    """This estimator is a sampler in the manner of imbalanced-learn: call `fit_resample`.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
        The rows that were selected or generated. It does not exist if the method learns a
        projection.
    projected_prototypes_ : ndarray of shape (n_prototypes, n_components)
        The prototypes of a method that learns a projection. Compare them with `project(X)`.
    prototype_classes_ : ndarray of shape (n_prototypes,)
        The class of each prototype.
    sample_indices_ : ndarray of shape (n_prototypes,)
        The positions in X of the selected rows. It does not exist if the method generates new rows.
    sampling_strategy_ : dict
        The number of prototypes of each class.
    evaluations_ : float
        The number of evaluations that the search spent. It is 0 if the method reports none.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select or generate the prototypes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,)
            The class of each row. It may also be a 0/1 matrix with a single 1 in each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Rows of weight 0 are left out. A method that cannot weight the
            other rows raises an error if their weights differ.

        Returns
        -------
        self
            The fitted estimator.
        """
        float_type = _float_type(X)
        X, y = self._validate_input(X, _labels_of(y))
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        rows, weights = weighted_rows(sample_weight, len(y), self._method)
        if not np.ptp(labels[rows]):
            raise InputError(f"y has only one class, and {self._method.name} needs at least two")
        kept_labels = self._select(X, labels, list(map(str, classes)), rows, weights, float_type)
        self.prototype_classes_ = classes[kept_labels]
        counts = np.bincount(kept_labels, minlength=len(classes))
        self.sampling_strategy_ = dict(zip(classes.tolist(), counts.tolist(), strict=True))
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """Select or generate the prototypes, and return them.

        A method that learns a projection raises an error, since its prototypes are not rows of the
        data. Use it in `knnbench.NeighbourClassifier`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,)
            The class of each row. It may also be a 0/1 matrix with a single 1 in each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Rows of weight 0 are left out. A method that cannot weight the
            other rows raises an error if their weights differ.

        Returns
        -------
        X_resampled : {array-like, sparse matrix} of shape (n_prototypes, n_features)
            The prototypes, in the type of X. Selected rows of a DataFrame keep their index.
            Generated rows are floats, and are float32 where X is.
        y_resampled : array-like of shape (n_prototypes,)
            Their classes, in the type of y.
        """
        if hasattr(self.fit(X, y, sample_weight), "sample_indices_"):
            return _take_rows(X, self.sample_indices_), _take_rows(y, self.sample_indices_)
        generated = self._generated_like(X)
        classes, first_rows = np.unique(np.ravel(_labels_of(y)), return_index=True)
        labels = _take_rows(y, first_rows[np.searchsorted(classes, self.prototype_classes_)])
        if hasattr(labels, "reset_index"):
            labels = labels.reset_index(drop=True)
        return generated, labels

    @available_if(lambda self: hasattr(self, "projected_prototypes_"))
    def project(self, X: Any) -> np.ndarray:
        """Map rows into the space of `projected_prototypes_`, if the method learns a projection.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Rows with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries, n_components)
            The projected rows. Each belongs to the class of the nearest prototype.
        """
        return self._model.matrix(self._model.preprocessor.transform(self._validate_queries(X)))


class LabelSelector(MultiOutputMixin, _PrototypeSampler):
    """This estimator is a sampler for label sets: call `fit_resample`.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
        The rows that were selected or generated.
    prototype_classes_ : ndarray of shape (n_prototypes, n_labels)
        The labels of each prototype, as zeros and ones.
    sample_indices_ : ndarray of shape (n_prototypes,)
        The positions in X of the selected rows. It does not exist if the method generates new rows.
    evaluations_ : float
        The number of evaluations that the search spent. It is 0 if the method reports none.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Select or generate the prototypes.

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
        float_type, data = _float_type(X), self._validate_label_sets(X, y)
        self.prototype_classes_ = self._select(*data, np.arange(len(data[0])), None, float_type)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Select or generate the prototypes, and return them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels)
            A 1 where a row has a label, and a 0 elsewhere.

        Returns
        -------
        X_resampled : {array-like, sparse matrix} of shape (n_prototypes, n_features)
            The prototypes, in the type of X.
        y_resampled : {array-like, sparse matrix} of shape (n_prototypes, n_labels)
            Their labels, in the type of y.
        """
        if hasattr(self.fit(X, y), "sample_indices_"):
            return _take_rows(X, self.sample_indices_), _take_rows(y, self.sample_indices_)
        labels = _in_type_of(y, self.prototype_classes_.astype(getattr(y, "dtype", int)))
        return self._generated_like(X), labels.astype(y.dtypes) if hasattr(y, "dtypes") else labels


class RegressionSelector(_Sampler, NumericTargetEstimator):
    """This estimator is a sampler for numeric targets: call `fit_resample`.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_selected,)
        The positions in X of the selected rows.
    k_ : int
        The number of neighbours with which the selected rows best predict all training rows.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the rows to keep.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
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
        X, targets = self._validate_numbers(X, y)
        rows, weights = weighted_rows(sample_weight, len(X), self._method)
        train = self._prepare(X[rows], targets[rows], weights)[1]
        kept = validate_kept_rows(self._run_method(copy.deepcopy(train)), len(rows))
        self.sample_indices_, self.k_ = rows[kept], fit_reduced_knn(train, kept).k
        return self

    def fit_resample(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """Select the rows to keep, and return them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows, which must be numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. Rows of weight 0 are left out. A method that cannot weight the
            other rows raises an error if their weights differ.

        Returns
        -------
        X_resampled : {array-like, sparse matrix} of shape (n_selected, n_features)
            The selected rows, in the type of X.
        y_resampled : array-like of shape (n_selected,) or (n_selected, n_targets)
            Their targets, in the type of y.
        """
        rows = self.fit(X, y, sample_weight).sample_indices_
        return _take_rows(X, rows), _take_rows(y, rows)


def _labels_of(y: Any) -> Any:
    """Return y as one label for each row. It may be one-hot, or a single column."""
    if y is None or issparse(y) or np.asarray(y).ndim != 2:
        return y
    matrix = np.asarray(y)
    if matrix.shape[1] == 1:
        return matrix[:, 0]
    if not is_multilabel(matrix) or (matrix.sum(axis=1) != 1).any():
        raise InputError("Multilabel and multioutput targets are not supported.")
    return matrix.argmax(axis=1)


def _take_rows(data: Any, rows: np.ndarray) -> Any:
    """Return the given rows of X or y, in the type that it has."""
    if issparse(data):
        return data.tocsr()[rows].asformat(data.format)
    # scikit-learn indexes these as NumPy arrays, which fails for those that Arrow backs.
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return data.take(rows)
    return _safe_indexing(data, rows)


def _float_type(X: Any) -> type[np.floating]:
    types = list(X.dtypes) if isinstance(X, pd.DataFrame) else [getattr(X, "dtype", None)]
    return np.float32 if all(each == np.float32 for each in types) else np.float64


def _in_type_of(X: Any, generated: np.ndarray) -> Any:
    """Return generated rows in the kind of container that X is."""
    if isinstance(X, pd.DataFrame):
        frame = pd.DataFrame(generated)
        is_float = pd.api.types.is_float_dtype
        floats = {place: kind for place, kind in enumerate(X.dtypes) if is_float(kind)}
        return frame.astype(floats).set_axis(X.columns, axis=1)
    if issparse(X):
        return type(X)(generated)
    return generated.tolist() if isinstance(X, list) else generated
