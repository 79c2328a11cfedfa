"""What `NeighbourClassifier` and `NeighbourRegressor` share: fitting, searching and saving."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_consistent_length
from sklearn.utils._param_validation import StrOptions

from knnbench.core.errors import InputError, Setting, unknown_name
from knnbench.data.table import Table
from knnbench.data.targets.kind import TargetKind
from knnbench.estimators.canonical import canonical_rows
from knnbench.estimators.inputs import as_rows, query_blocks, training_inputs
from knnbench.estimators.inspection import input_shares, prototype_rows
from knnbench.estimators.method_classes import absolute_name
from knnbench.estimators.validation import (
    require_complete_targets,
    seed_of,
    takes_sample_weight,
    weighted_rows,
)
from knnbench.methods.method import Method
from knnbench.methods.parameter_checks import resolve_params
from knnbench.models.model import Model
from knnbench.models.named import NamedModel
from knnbench.preprocessing.preprocessor import resolve_metric
from knnbench.run.training import Trainer
from knnbench.store.model_file import save_model
from knnbench.tasks.common.lookup import all_methods, all_tasks, find_method, find_task

_NESTED = "params__"
_METRIC_SETTINGS = ("distance", "scale", "nominal")
# How a user of Python does what these settings of a study do.
_INSTEAD_OF_SETTING = {
    "ignore": "`X.drop(columns=...)`",
    "nominal_columns": '`astype("category")`',
    "missing": "NaN",
    "levels": "`pd.Categorical(..., ordered=True)`",
}


class Targets(NamedTuple):
    values: np.ndarray  # as in a `Table`
    output_names: list[str]
    column_names: tuple[str, ...]
    classes: np.ndarray | None = None
    is_flat: bool = True  # whether y had one dimension
    labels: tuple[str, ...] = ()  # if the columns are those of label sets


class RawDataEstimator(BaseEstimator, ABC):
    """Preprocesses raw data as a study does, and fits any method of its kind of target."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "method": [str, os.PathLike],
        "params": [Mapping, None],
        "distance": [StrOptions({"euclidean", "manhattan", "cosine"})],
        "scale": [StrOptions({"range", "standard", "none"}), None],
        "nominal": [StrOptions({"overlap", "ordinal"})],
        "n_jobs": [Integral, None],
        "random_state": ["random_state", np.random.Generator],
    }
    method: str | os.PathLike[str]
    params: Mapping[str, Any] | None
    n_jobs: int | None
    random_state: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. With `deep`, each entry of `params` is also `params__<name>`."""
        own = self.params if deep and isinstance(self.params, Mapping) else {}
        return super().get_params(deep) | {f"{_NESTED}{name}": own[name] for name in own}

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A name such as `params__size` sets one parameter of the method."""
        nested = {
            name.removeprefix(_NESTED): params.pop(name)
            for name in list(params)
            if name.startswith(_NESTED)
        }
        super().set_params(**params)
        if nested:
            self.params = {**(self.params or {}), **nested}  # the old dict belongs to the caller
        return self

    def kneighbors(self, X: Any, n_neighbors: int = 1, return_distance: bool = True) -> Any:
        """Find the nearest prototypes or training rows, under the model's own metric.

        A large distance to the nearest one marks a row that is unlike the training data.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_queries, n_features)
            The raw rows to search for.
        n_neighbors : int, default=1
            The number of neighbours of each row.
        return_distance : bool, default=True
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            The distances after preprocessing, nearest first. Only if `return_distance` is true.
        indices : ndarray of shape (n_queries, n_neighbors)
            The positions of the neighbours in the X that was fitted or, if the method generates
            prototypes, among those prototypes.
        """
        if not isinstance(n_neighbors, Integral) or n_neighbors < 1:
            raise InputError(f"n_neighbors must be an int of at least 1, not {n_neighbors!r}")
        model = self._fitted.model
        found = [model.nearest(block, int(n_neighbors)) for block in self._blocks(X)]
        rows = np.vstack([each.rows for each in found])
        if rows.shape[1] < n_neighbors:
            raise InputError(f"n_neighbors is {n_neighbors}, but the model holds {rows.shape[1]}")
        return (np.vstack([each.distances for each in found]), rows) if return_distance else rows

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, which `knnbench.load` and `knnbench predict` read.

        The file holds only arrays, so opening it runs no code. A model that holds other objects,
        as that of a library's class does, raises an error; use pickle or joblib for it.

        Parameters
        ----------
        path : str or path-like
            The file to write, such as "model.npz". An existing file is replaced.
        """
        save_model(self._fitted, Path(path).expanduser())

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.input_names)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._fitted.settings.get("has_text_names", True):
            raise AttributeError("X was not a DataFrame with text for the names of its columns")
        return np.array(self._fitted.input_names, object)

    @property
    def feature_importances_(self) -> np.ndarray:
        return input_shares(self._fitted)

    @property
    def prototypes_(self) -> pd.DataFrame | np.ndarray:
        rows = prototype_rows(self._fitted)
        return rows if self._fitted.settings.get("has_input_names", True) else rows.to_numpy()

    @property
    def sample_indices_(self) -> np.ndarray:
        model = self._fitted.model
        if not model.prototypes or model.rows is None:
            raise AttributeError(f"{self._fitted.method} does not select rows")
        return model.rows.copy()

    @classmethod
    def _from_model(cls, named: NamedModel) -> Self:
        """Return a fitted estimator with the settings that the model was fitted with."""
        own = cls._get_param_names()
        settings = {name: value for name, value in named.settings.items() if name in own}
        estimator = cls(**{"method": named.method, "params": named.params or None} | settings)
        estimator._named = named
        return estimator

    @abstractmethod
    def _target_kind(self, y: Any) -> type[TargetKind]: ...

    @abstractmethod
    def _encode_targets(self, y: Any, rows: np.ndarray) -> Targets:
        """Validate y, and encode the given rows of it."""

    def _train(self, trainer: Trainer) -> Model:
        return trainer.fit_all()

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self.__dict__.pop("_named", None)  # a failed fit must not leave the earlier model in use
        self._validate_params()
        kind = self._target_kind(y)
        method = self._find_method(absolute_name(os.fspath(self.method)), kind)
        if self.distance == "hvdm" and "hvdm" not in kind.features:
            raise InputError(f"the distance hvdm needs classes, and y holds {kind.outputs}")
        params = resolve_params(method, self._method_params(method))
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None")
        require_complete_targets(y)
        X = as_rows(X)
        check_consistent_length(X, np.asarray(y))
        rows, weights = weighted_rows(sample_weight, X.shape[0], method)
        targets = self._encode_targets(y, rows)
        stated = {name: getattr(self, name) for name in _METRIC_SETTINGS}
        seed = seed_of(self.random_state)
        if not isinstance(seed, Integral):
            seed = np.random.default_rng(seed).integers(2**32)

        with _settings_as_python():
            metric = resolve_metric({name: value for name, value in stated.items() if value})
            inputs = training_inputs(X, rows)
            levels = np.array(list(map(len, inputs.level_names)))
            table = Table(
                inputs.values, levels, targets.values, rows[:0], targets.output_names,
                inputs.unordered, input_names=inputs.names, level_names=inputs.level_names,
            )  # fmt: skip
            if method.is_built_in and takes_sample_weight(method):
                order, weights = canonical_rows(table, weights)
                table = table._replace(inputs=table.inputs[order], targets=table.targets[order])
                rows = rows[order]
            task, function = find_task(method.task), method.bound(params)
            trainer = Trainer(task, table, function, metric, int(seed), weights, quick=True)
            model = _with_row_numbers(self._train(trainer), rows)

        is_frame = isinstance(X, pd.DataFrame)
        settings = self._plain_settings() | {
            "has_input_names": is_frame,
            "has_text_names": is_frame and all(isinstance(name, str) for name in X.columns),
            "has_flat_targets": targets.is_flat,
        }
        self._named = NamedModel(
            model, inputs.names, inputs.level_names, targets.column_names, targets.classes,
            method.name, params, settings=settings, labels=targets.labels,
        )  # fmt: skip
        # This is not taken from the model, so that a loaded file can never cause an import.
        self._own_file = method.name if method.name.endswith(".py") else None
        return self

    def _find_method(self, name: str, kind: type[TargetKind]) -> Method:
        """Look in the tasks for this kind of target, since methods of others may share the name."""
        tasks = [task.name for task in all_tasks().values() if type(task.target_kind) is kind]
        if "." not in name and name not in all_methods():
            known = [each for task in tasks for each in all_methods(task)]
            raise unknown_name("method", name, known, "Your own is a file ending in .py.")
        method = find_method(name)
        if method.task in tasks:
            return method
        for task in tasks:
            with suppress(InputError):
                return find_method(name, task)
        raise InputError(
            f"{name} is a method of the task {method.task}, and for this y {type(self).__name__} "
            f"needs one of {' or '.join(tasks)}"
        )

    def _method_params(self, method: Method) -> dict[str, Any]:
        params = dict(self.params or {})
        if self.n_jobs in (None, 1):
            return params
        if "n_jobs" not in method.defaults:
            message = f"{method.name} cannot use several threads, so n_jobs has no effect"
            warnings.warn(message, stacklevel=4)
            return params
        return with_param(params, "n_jobs", self.n_jobs)

    def _plain_settings(self) -> dict[str, Any]:
        """Return the constructor's arguments, in types that a model file can hold."""
        settings = self.get_params(deep=False)
        del settings["method"]  # the model names it
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = None
        return {
            name: dict(value) if isinstance(value, Mapping) else value
            for name, value in settings.items()
        }

    @property
    def _fitted(self) -> NamedModel:
        if not hasattr(self, "_named"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call `fit` first.")
        return self._named

    def _blocks(self, X: Any) -> Iterator[np.ndarray]:
        return query_blocks(X, self._fitted, type(self).__name__)

    def _apply(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        results = [function(block) for block in self._blocks(X)]
        return results[0] if len(results) == 1 else np.concatenate(results)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_named")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        state = dict(super().__getstate__())
        if named := state.get("_named"):
            # Replacing the model leaves out what it has cached.
            state["_named"] = replace(named, model=replace(named.model))
        return _new_instance, (type(self), state.get("_own_file")), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib may map arrays read-only, for which numba would compile its kernels again.
        super().__setstate__(deepcopy(state))


def _new_instance(estimator_class: type, own_file: str | None) -> Any:
    """Import a user's file before the model is unpickled, since it may define the model's class."""
    if own_file and Path(own_file).is_file():
        find_method(own_file)
    return object.__new__(estimator_class)


def with_param(params: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Pass one of the estimator's own parameters on to its method."""
    if name in params and params[name] != value:
        raise InputError(f"{name} is given twice, as {value!r} and in `params`; give it once")
    return params | {name: value}


def _with_row_numbers(model: Model, rows: np.ndarray) -> Model:
    """Number the model's rows as X does. The table that it was fitted to holds `X[rows]`."""
    if model.prototypes and model.rows is not None:
        model = replace(model, prototypes=replace(model.prototypes, rows=rows[model.rows]))
    if model.training:
        model = replace(model, training=model.training._replace(rows=rows[model.training.rows]))
    return model


@contextmanager
def _settings_as_python() -> Iterator[None]:
    """Reword errors that mention a study's config."""

    def spell(setting: Setting) -> str | None:
        if setting.key in _METRIC_SETTINGS:
            return f"`{setting.key}={setting.value!r}`"
        return _INSTEAD_OF_SETTING.get(setting.key)

    try:
        yield
    except InputError as error:
        raise InputError(error.message.worded(spell)) from None
