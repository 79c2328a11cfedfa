"""Finding a method by its name, its file or its dotted path."""

import copy
import importlib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from types import ModuleType
from typing import Any

from knnbench.core.errors import InputError, unknown_name
from knnbench.core.fingerprint import PACKAGE, code_fingerprint, fingerprint
from knnbench.methods import loading

# For each task, the package whose files are its methods, and the function that each defines.
_TASKS = {"selection": ("selection", "select"), "multi-target": ("regression", "fit")}
_OWN_HINT = "Your own is a file ending in .py, or a dotted path."


@dataclass(frozen=True)
class Method:
    """A module with a function `select` or `fit`. `name` is what finds it again."""

    name: str
    task: str

    @property
    def module(self) -> ModuleType:
        if self.name.endswith(".py"):
            return loading.import_file(Path(self.name).expanduser())
        if "." in self.name:
            module = loading.import_dotted(self.name)
            assert isinstance(module, ModuleType)
            return module
        stem = "one_nn" if self.name == "1nn" else self.name.replace("-", "_")
        with loading.importing(self.name):
            return importlib.import_module(f"knnbench.methods.{_TASKS[self.task][0]}.{stem}")

    @property
    def label(self) -> str:
        """Its part in the names of stored files. Renaming a file changes no result."""
        return "own" if self.name.endswith(".py") else self.name

    @property
    def function(self) -> Callable[..., Any]:
        module, wanted = self.module, _TASKS[self.task][1]
        if not callable(getattr(module, wanted, None)):
            raise InputError(f"{self.name} must define a function `{wanted}(train, rng)`")
        return getattr(module, wanted)

    @property
    def defaults(self) -> dict[str, Any]:
        """The method's parameters are its function's arguments after `train` and `rng`."""
        parameters = list(inspect.signature(self.function).parameters.values())
        if sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters) < 2:
            wanted = _TASKS[self.task][1]
            raise InputError(f"{self.name}: `{wanted}` must take `train` and `rng` first")
        return _named_defaults(parameters[2:])

    def bound(self, params: Mapping[str, Any]) -> Callable[[Any, Any], Any]:
        """A function of `train` and `rng`. Each call gets parameters that no other has changed."""
        function, arguments = self.function, self.arguments(params)
        return lambda train, rng: function(train, rng, **copy.deepcopy(arguments))

    def arguments(self, params: Mapping[str, Any]) -> dict[str, Any]:
        defaults = self.defaults
        return {name: _with_tuples(value, defaults.get(name)) for name, value in params.items()}

    def code(self, runner: str) -> str:
        """The fingerprint of its code and of the module that runs it."""
        return code_fingerprint(self.module.__name__, runner)


@dataclass(frozen=True)
class LibraryMethod(Method):
    """A scikit-learn regressor or an imbalanced-learn sampler, by the dotted path of its class."""

    @property
    def estimator(self) -> Any:
        return loading.import_dotted(self.name)

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"knnbench.methods.{_TASKS[self.task][0]}.common.library")

    @property
    def function(self) -> Callable[..., Any]:
        run, estimator = super().function, self.estimator
        return lambda train, rng, **params: run(train, rng, estimator, params)

    @property
    def defaults(self) -> dict[str, Any]:
        return _named_defaults(inspect.signature(self.estimator).parameters.values())

    def code(self, runner: str) -> str:
        """A release stands for the code of these two libraries. Any other is read."""
        home = self.estimator.__module__
        libraries = {"sklearn": ["sklearn"], "imblearn": ["imblearn", "sklearn"]}
        names = libraries.get(home.partition(".")[0], [])
        code = code_fingerprint(self.module.__name__, runner, *([] if names else [home]))
        return fingerprint(code, [importlib.import_module(name).__version__ for name in names])


def _with_tuples(value: Any, default: Any) -> Any:
    """YAML and JSON have only lists. They become tuples again where the default has tuples."""
    if isinstance(value, dict) and isinstance(default, dict):
        return {key: _with_tuples(each, default.get(key)) for key, each in value.items()}
    if isinstance(value, list) and isinstance(default, list | tuple):
        examples = chain(default, repeat(default[-1] if default else None))
        items = map(_with_tuples, value, examples)
        return tuple(items) if isinstance(default, tuple) else list(items)
    return value


def _named_defaults(parameters: Iterable[inspect.Parameter]) -> dict[str, Any]:
    return {
        each.name: each.default
        for each in parameters
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def all_methods(task: str | None = None) -> dict[str, Method]:
    """The built-in methods by name: the file's name, with hyphens for underscores."""
    found = {}
    for each_task in [task] if task else _TASKS:
        for path in sorted((PACKAGE / "methods" / _TASKS[each_task][0]).glob("[!_.]*.py")):
            name = "1nn" if path.stem == "one_nn" else path.stem.replace("_", "-")
            found[name] = Method(name, each_task)
    return found


def find_method(name: str, task: str | None = None, hint: str = "") -> Method:
    if name.endswith(".py"):
        method = _in_module(name, loading.import_file(Path(name).expanduser()), task)
    elif re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)+", name):
        found = loading.import_dotted(name)
        method = (
            _of_class(name, found) if isinstance(found, type) else _in_module(name, found, task)
        )
    elif name in all_methods():
        method = all_methods()[name]
    else:
        what = f"{task} method" if task else "method"
        raise unknown_name(what, name, all_methods(task), hint or _OWN_HINT)
    if task not in (None, method.task):
        raise InputError(f"{name} is a {method.task} method, and cannot run in a {task} study")
    return method


def _in_module(name: str, module: ModuleType, wanted: str | None) -> Method:
    tasks = [task for task, (_, entry) in _TASKS.items() if callable(getattr(module, entry, None))]
    if not tasks:
        raise InputError(
            f"{name} must define a function `select(train, rng)` for selection, or "
            "`fit(train, rng)` for multi-target regression"
        )
    return Method(name, wanted if wanted in tasks else tasks[0])


def _of_class(name: str, estimator: type) -> Method:
    from sklearn.base import RegressorMixin  # slow to import, and built-in methods never get here

    if getattr(estimator, "_sampling_type", None) == "over-sampling":
        raise InputError(f"{name} adds rows, and a selection keeps some of those it is given")
    if hasattr(estimator, "fit_resample"):
        return LibraryMethod(name, "selection")
    if issubclass(estimator, RegressorMixin):
        return LibraryMethod(name, "multi-target")
    raise InputError(f"{name} is neither a scikit-learn regressor nor an imbalanced-learn sampler")
