"""The built-in methods as scikit-learn estimators.

Each class is named after its method, in capitals and without hyphens: `SSMA`, `SWAPLVQ`, and
`ONENN` for `1nn`. `knnbench.estimator("ssma")` gives the same estimator as `SSMA()`.

The estimators use X as it is given, so scale, encode and impute the data first.
"""

import copy
import inspect
import textwrap
import warnings
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import _safe_indexing, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from knnbench.core.errors import InputError
from knnbench.methods import parameter_checks
from knnbench.methods.documentation import Parameter, describe_method, describe_parameters
from knnbench.methods.method import LibraryMethod, Method
from knnbench.methods.regression.common import interface as regression
from knnbench.methods.regression_selection.common.reduced_knn import (
    fit_reduced_knn,
    validate_kept_rows,
)
from knnbench.methods.selection.common import interface as selection
from knnbench.models.model import Model
from knnbench.preprocessing.preprocessor import Preprocessor, fit_unscaled_preprocessor
from knnbench.preprocessing.unscaled import TargetUnits
from knnbench.tasks.common.lookup import all_methods, find_method

# scikit-learn's checks expect a good score on a data set that is too small for these methods.
_POOR_ON_SMALL_SETS = ("mean", "ibkmtr")
_RANDOM_STATE = Parameter(
    "random_state",
    "int, Generator, RandomState or None",
    None,
    "The seed of the method's random choices. Pass an int for a result that can be reproduced. "
    "A method that makes no random choices ignores it.",
)
_INPUT_ATTRIBUTES = """
n_features_in_ : int
    The number of columns of X.
feature_names_in_ : ndarray of str
    The names of the columns of X. It exists only if X was a DataFrame with text for names.
"""


class _MethodEstimator(BaseEstimator):
    """An estimator whose parameters are those of a method's function, and `random_state`."""

    _method: ClassVar[Method]
    random_state: Any

    @property
    def _is_built_in(self) -> bool:
        """Whether the columns may be reordered and rescaled. A user's method may rely on them."""
        return self._method in _BUILT_IN.values()

    def _validate_input(self, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        if issparse(y):
            raise InputError("y is sparse, and must be dense; use `y.toarray()`")
        if y is not None and _has_missing_values(np.asarray(y)):
            raise InputError("y has a missing value, such as None or NaN; drop that row or fill it")
        return validate_data(self, X, y, dtype=np.float64, **options)

    def _run_method(self, train: Any) -> Any:
        params = {name: getattr(self, name) for name in self._method.defaults}
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        rng = np.random.default_rng(seed)
        return self._method.bound(parameter_checks.resolve_params(self._method, params))(train, rng)

    def __reduce__(self) -> tuple[Any, ...]:
        # A class that this module generates may have no name that pickle could import.
        if type(self) is _class_of(self._method):
            return _new_instance, (self._method,), self.__getstate__()
        return object.__new__, (type(self),), self.__getstate__()


def _has_missing_values(y: np.ndarray) -> bool:
    """Look for None and pandas' NA, since scikit-learn rejects only NaN."""
    if y.dtype != object:
        return False
    return bool(np.any(pd.isna(y)))


def _take_rows(data: Any, rows: np.ndarray) -> Any:
    """Return the given rows of X or y, in the type that it has."""
    # scikit-learn indexes these as NumPy arrays, which fails for those that Arrow backs.
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return data.take(rows)
    return _safe_indexing(data, rows)


class _Sampler(_MethodEstimator):
    _estimator_type = "sampler"
    _sampling_type = "bypass"  # tells imbalanced-learn's ensembles that it takes no class ratios

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = "sampler", True
        return tags


class _Selector(_Sampler):
    """This estimator is a sampler in the manner of imbalanced-learn: call `fit_resample`.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
        The rows that were selected or generated.
    prototype_classes_ : ndarray of shape (n_prototypes,)
        The class of each prototype.
    sample_indices_ : ndarray of shape (n_prototypes,)
        The positions in X of the selected rows. It does not exist if the method generates new rows.
    evaluations_ : float
        The number of evaluations that the search spent. It is 0 if the method reports none.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Select or generate the prototypes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, which must be dense, numeric and complete. They are not scaled.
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
        preprocessor, points = fit_unscaled_preprocessor(X, self._is_built_in)
        train = selection.TrainingSet(points, labels.copy(), class_names=list(map(str, classes)))
        result = self._run_method(train)
        self.__dict__.pop("sample_indices_", None)  # an earlier fit may have set it
        if isinstance(result, selection.Prototypes):
            generated = selection.validate_prototypes(result, X.shape[1], labels)
            if generated.projection is not None:
                raise InputError(f"the prototypes of {self._method.name} lie in a projected space")
            self.prototypes_ = preprocessor.inverse_transform(generated.X)
            self.prototype_classes_, self.evaluations_ = classes[generated.y], 0.0
            return self
        selected, self.evaluations_, _ = selection.validate_selection(result, len(y))
        if train.X_was_modified:
            warnings.warn(f"{self._method.name} {selection.X_MODIFIED_WARNING}", stacklevel=2)
        self.sample_indices_ = np.flatnonzero(selected)
        self.prototypes_, self.prototype_classes_ = X[selected], y[selected]
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Select or generate the prototypes, and return them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, which must be dense, numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,)
            The class of each row.

        Returns
        -------
        X_resampled : array-like of shape (n_prototypes, n_features)
            The prototypes. A DataFrame or a list comes back as one, and selected rows keep their
            index.
        y_resampled : array-like of shape (n_prototypes,)
            Their classes, in the type of y.
        """
        if hasattr(self.fit(X, y), "sample_indices_"):
            return _take_rows(X, self.sample_indices_), _take_rows(y, self.sample_indices_)
        classes, first_rows = np.unique(np.ravel(y), return_index=True)
        labels = _take_rows(y, first_rows[np.searchsorted(classes, self.prototype_classes_)])
        if hasattr(labels, "reset_index"):
            labels = labels.reset_index(drop=True)
        if hasattr(X, "iloc"):
            return type(X)(self.prototypes_, columns=X.columns), labels
        return self.prototypes_.tolist() if isinstance(X, list) else self.prototypes_, labels


class _NumericTargetEstimator(_MethodEstimator):
    def _prepare(self, X: Any, y: Any) -> tuple[Preprocessor, regression.TrainingSet]:
        X, y = self._validate_input(X, y, multi_output=True, y_numeric=True)
        targets = np.array(y, dtype=np.float64).reshape(len(y), -1)
        assert_all_finite(targets, input_name="y")  # the conversion may have turned text into inf
        self._units, self._target_shape = TargetUnits(targets, self._is_built_in), y.shape[1:]
        preprocessor, points = fit_unscaled_preprocessor(X, self._is_built_in)
        return preprocessor, regression.TrainingSet(points, self._units.targets, np.arange(len(y)))


class _RegressionSelector(MultiOutputMixin, _Sampler, _NumericTargetEstimator):
    """This estimator is a sampler for numeric targets: call `fit_resample`.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_selected,)
        The positions in X of the selected rows.
    k_ : int
        The number of neighbours with which the selected rows best predict all training rows.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Select the rows to keep.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, which must be dense, numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        train = self._prepare(X, y)[1]
        kept = validate_kept_rows(self._run_method(copy.deepcopy(train)), len(train.y))
        self.sample_indices_, self.k_ = np.flatnonzero(kept), fit_reduced_knn(train, kept).k
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Select the rows to keep, and return them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, which must be dense, numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.

        Returns
        -------
        X_resampled : array-like of shape (n_selected, n_features)
            The selected rows, in the type of X.
        y_resampled : array-like of shape (n_selected,) or (n_selected, n_targets)
            Their targets, in the type of y.
        """
        rows = self.fit(X, y).sample_indices_
        return _take_rows(X, rows), _take_rows(y, rows)


class _Regressor(MultiOutputMixin, RegressorMixin, _NumericTargetEstimator):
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
        X : array-like of shape (n_samples, n_features)
            The training rows, which must be dense, numeric and complete. They are not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The numeric targets of each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        preprocessor, train = self._prepare(X, y)
        fitted = self._run_method(copy.deepcopy(train))  # the method may change its copy
        self._model = Model(preprocessor, predictor=regression.as_predictor(fitted, train))
        self.k_ = getattr(fitted, "k_by_target", getattr(fitted, "k", None))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets of new rows.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The rows to predict, with the columns and units of the training rows.

        Returns
        -------
        ndarray of shape (n_queries,) or (n_queries, n_targets)
            The predictions, which have one dimension if y had one.
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._units.restore(self._model.predict(X)).reshape(len(X), *self._target_shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self._method.name in _POOR_ON_SMALL_SETS
        return tags


_BASE_BY_TASK = {
    "selection": _Selector,
    "regression-selection": _RegressionSelector,
    "multi-target": _Regressor,
}


def class_name(method: Method) -> str:
    """Return the name of a method's class, such as SSMA2008 for `ssma-2008`."""
    return "ONENN" if method.name == "1nn" else method.label.upper().replace("-", "")


def _docstring(method: Method, base: type) -> str:
    """Join the method's description, its parameters and the base class's attributes."""
    described, entries = describe_parameters(method), []
    if "random_state" not in method.defaults:
        described.append(_RANDOM_STATE)
    for name, accepts, default, meaning in described:
        value = "required" if default is inspect.Parameter.empty else f"default={default!r}"
        entries.append(f"{name} : {', '.join(filter(None, [accepts, value]))}")
        entries += textwrap.wrap(meaning, 96, initial_indent="    ", subsequent_indent="    ")
    usage, _, attributes = (inspect.getdoc(base) or "").partition("\n\n")
    parameters = "\n".join(["Parameters", "----------", *entries])
    sections = [describe_method(method), usage, parameters, attributes + _INPUT_ATTRIBUTES]
    return "\n\n".join(filter(None, sections))


@cache
def _class_of(method: Method) -> type:
    defaults = {"random_state": None} | method.defaults

    def __init__(self: Any, **params: Any) -> None:
        parameter_checks.reject_unknown(method, params.keys() - {"random_state"})
        vars(self).update(defaults | params)

    # scikit-learn reads an estimator's parameters from this signature.
    parameter = inspect.Parameter
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter("self", parameter.POSITIONAL_OR_KEYWORD)]
        + [parameter(name, parameter.KEYWORD_ONLY, default=defaults[name]) for name in defaults]
    )
    base = _BASE_BY_TASK[method.task]
    members = {"__init__": __init__, "__doc__": _docstring(method, base), "__module__": __name__}
    return type(class_name(method), (base,), members | {"_method": method})


def _new_instance(method: Method) -> Any:
    return object.__new__(_class_of(method))


def make_estimator(name: str, params: dict[str, Any]) -> Any:
    # The path is made absolute, so that the estimator still works after a change of folder.
    method = find_method(str(Path(name).expanduser().resolve()) if name.endswith(".py") else name)
    if isinstance(method, LibraryMethod):
        raise InputError(f"{name} is an estimator already; import it")
    return _class_of(method)(**params)


_BUILT_IN = {class_name(method): method for method in all_methods().values()}
__all__ = list(_BUILT_IN)


def __getattr__(name: str) -> type:
    """Create a method's class when it is first imported, so that only that method is loaded."""
    if name not in _BUILT_IN:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _class_of(_BUILT_IN[name])


def __dir__() -> list[str]:
    return __all__
