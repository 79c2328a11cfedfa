"""Making an estimator class of a method, with the method's parameters and their explanations."""

import inspect
import pkgutil
import textwrap
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from knnbench.core.errors import InputError
from knnbench.estimators.validation import (
    densified,
    label_matrix,
    require_complete_targets,
    seed_of,
)
from knnbench.methods import parameter_checks
from knnbench.methods.documentation import Parameter, describe_method, describe_parameters
from knnbench.methods.method import LibraryMethod, Method
from knnbench.tasks.common.lookup import find_method, find_task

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


class MethodEstimator(BaseEstimator):
    """An estimator whose parameters are those of a method's function, and `random_state`.

    Each task names a subclass as its `estimator`. A subclass's docstring has one paragraph on its
    use, and then its attributes.
    """

    _method: ClassVar[Method]
    random_state: Any

    def _validate_input(self, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        require_complete_targets(y)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, **options)
        return densified(X), y

    def _validate_label_sets(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Return X, the 0/1 matrix, and the names of its columns."""
        X, labels = self._validate_input(X, y if y is None else label_matrix(y), multi_output=True)
        return X, labels, list(map(str, getattr(y, "columns", range(labels.shape[1]))))

    def _validate_queries(self, X: Any) -> np.ndarray:
        return densified(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))

    def _run_method(self, train: Any) -> Any:
        params = {name: getattr(self, name) for name in self._method.defaults}
        rng = np.random.default_rng(seed_of(self.random_state))
        return self._method.bound(parameter_checks.resolve_params(self._method, params))(train, rng)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        # A class that this module generates may have no name that pickle could import.
        if type(self) is class_of(self._method):
            return _new_instance, (self._method,), self.__getstate__()
        return object.__new__, (type(self),), self.__getstate__()


def make_estimator(name: str, params: dict[str, Any]) -> Any:
    method = find_method(absolute_name(name))
    if "task" in params.keys() - method.defaults.keys():  # a user's method may have its own `task`
        method = find_method(absolute_name(name), params.pop("task"))
    if isinstance(method, LibraryMethod):
        raise InputError(f"{name} is an estimator already; import it")
    return class_of(method)(**params)


def absolute_name(name: str) -> str:
    """Make a file's path absolute, so that its estimator still works after a change of folder."""
    return str(Path(name).expanduser().resolve()) if name.endswith(".py") else name


def class_name(method: Method) -> str:
    """Return the name of a method's class, such as SSMA2008 for `ssma-2008`."""
    return "ONENN" if method.name == "1nn" else method.label.upper().replace("-", "")


@cache
def class_of(method: Method) -> type:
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
    if not (base_name := find_task(method.task).estimator):
        raise InputError(f"the methods of the task {method.task} have no estimators")
    base = pkgutil.resolve_name(f"{__package__}.{base_name}")
    members = {"__init__": __init__, "__doc__": _docstring(method, base), "__module__": __package__}
    return type(class_name(method), (base,), members | {"_method": method})


def _new_instance(method: Method) -> Any:
    return object.__new__(class_of(method))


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
