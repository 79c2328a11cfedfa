"""Finding a method's function, and passing its parameters to it."""

import copy
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from knnbench.core.errors import InputError
from knnbench.methods import loading
from knnbench.neighbours.workers import thread_count

SEPARATOR = "__"  # between the name of a step and that of its parameter, as in scikit-learn


class Family(NamedTuple):
    """Where the built-in methods of a task are, and which function a method must define."""

    folders: Sequence[str]  # relative to this package
    entry: str  # the name of the function


@dataclass(frozen=True)
class Method:
    """A module that defines its family's function.

    `name` is a built-in name, the path of a file or a dotted path.
    """

    name: str
    task: str
    family: Family
    steps: tuple[tuple[str, "Method"], ...] = ()  # those of a `Chain`, each with its name

    @property
    def is_built_in(self) -> bool:
        return "." not in self.name

    @property
    def module(self) -> ModuleType:
        if self.name.endswith(".py"):
            return loading.import_file(Path(self.name).expanduser())
        if not self.is_built_in:
            module = loading.import_dotted(self.name)
            assert isinstance(module, ModuleType)
            return module
        stem = "one_nn" if self.name == "1nn" else self.name.replace("-", "_")
        here = Path(__file__).parent
        folder = next(each for each in self.family.folders if (here / each / f"{stem}.py").exists())
        with loading.importing(self.name):
            return importlib.import_module(f"knnbench.methods.{folder}.{stem}")

    @property
    def label(self) -> str:
        """The method's name in stored files. It stays the same if a user renames the file."""
        return "own" if self.name.endswith(".py") else self.name

    @property
    def function(self) -> Callable[..., Any]:
        module, wanted = self.module, self.family.entry
        if not callable(getattr(module, wanted, None)):
            raise InputError(f"{self.name} must define a function `{wanted}(train, rng)`")
        return getattr(module, wanted)

    @property
    def defaults(self) -> dict[str, Any]:
        """The default of each parameter, that is, of each argument after `train` and `rng`."""
        parameters = list(inspect.signature(self.function).parameters.values())
        if sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters) < 2:
            raise InputError(
                f"{self.name}: `{self.family.entry}` must take `train` and `rng` first"
            )
        return _named_defaults(parameters[2:])

    def bound(self, params: Mapping[str, Any]) -> Callable[[Any, Any], Any]:
        """Return a function of `train` and `rng`, which passes a fresh copy of the parameters."""
        function, arguments = self.function, self.arguments(params)
        return lambda train, rng: function(train, rng, **copy.deepcopy(arguments))

    def arguments(self, params: Mapping[str, Any]) -> dict[str, Any]:
        arguments = with_tuples(dict(params), self.defaults)
        if self.is_built_in and "n_jobs" in arguments:
            arguments["n_jobs"] = thread_count(arguments["n_jobs"])
        return arguments

    def parts(self, params: Mapping[str, Any]) -> list["BoundStep"]:
        """Return each step with its own parameters. A method that is no chain is its only step."""
        return [BoundStep("", self, dict(params))]

    def code(self) -> tuple[list[str], list[str]]:
        """Return the modules and the library versions that the cache key of a fit depends on."""
        return [self.module.__name__], []


@dataclass(frozen=True)
class LibraryMethod(Method):
    """A class with the interface of scikit-learn or imbalanced-learn, by its dotted path."""

    @property
    def estimator(self) -> Any:
        return loading.import_dotted(self.name)

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"knnbench.methods.{self.family.folders[0]}.common.library")

    @property
    def function(self) -> Callable[..., Any]:
        run, estimator = super().function, self.estimator
        return lambda train, rng, **params: run(train, rng, estimator, params)

    @property
    def defaults(self) -> dict[str, Any]:
        return defaults_of(self.estimator)

    def arguments(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return library_arguments(self.estimator, params)

    def start_workers(self, n_jobs: int) -> None:
        """Have joblib's workers import the class, since a method is not charged for imports."""
        import joblib  # imported here, since built-in methods do without it

        workers = joblib.effective_n_jobs(n_jobs)
        task = joblib.delayed(pkgutil.resolve_name)(self.name)
        joblib.Parallel(workers, batch_size=1)([task] * 2 * workers)

    def code(self) -> tuple[list[str], list[str]]:
        modules, releases = code_of(self.estimator)
        return [self.module.__name__, *modules], releases


@dataclass(frozen=True)
class Chain(Method):
    """Several methods that run in turn. Its parameters are theirs, named `step__parameter`."""

    @property
    def is_built_in(self) -> bool:
        return all(step.is_built_in for _, step in self.steps)

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"knnbench.methods.{self.family.folders[0]}.common.chain")

    @property
    def label(self) -> str:
        return "chain"

    @property
    def function(self) -> Callable[..., Any]:
        run = super().function
        return lambda train, rng, **params: run(train, rng, self.parts(params))

    @property
    def defaults(self) -> dict[str, Any]:
        return {
            f"{name}{SEPARATOR}{parameter}": default
            for name, step in self.steps
            for parameter, default in step.defaults.items()
        }

    def parts(self, params: Mapping[str, Any]) -> list["BoundStep"]:
        by_step: dict[str, dict[str, Any]] = {name: {} for name, _ in self.steps}
        for full_name, value in params.items():
            step, _, parameter = full_name.partition(SEPARATOR)
            by_step[step][parameter] = value
        return [BoundStep(name, method, by_step[name]) for name, method in self.steps]


class BoundStep(NamedTuple):
    name: str
    method: Method
    params: dict[str, Any]

    def full_name(self, parameter: str) -> str:
        return f"{self.name}{SEPARATOR}{parameter}" if self.name else parameter

    def run(self, train: Any, rng: Any) -> Any:
        # The function is looked up only now, which puts the imports of a user's file in place.
        return self.method.bound(self.params)(train, rng)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(f"This happened in the step {self.name}.")
            raise


def code_of(estimator_class: type) -> tuple[list[str], list[str]]:
    """Return the modules and the library versions that identify an estimator's code.

    A version is enough for scikit-learn and imbalanced-learn. Any other class is identified by the
    source of its module.
    """
    home = estimator_class.__module__
    libraries = {"sklearn": ["sklearn"], "imblearn": ["imblearn", "sklearn"]}
    names = libraries.get(home.partition(".")[0], [])
    return [] if names else [home], [importlib.import_module(name).__version__ for name in names]


def is_classifier(estimator_class: type) -> bool:
    from sklearn import base  # slow to import, and built-in methods never get here

    others = base.RegressorMixin, base.ClusterMixin, base.DensityMixin, base.OutlierMixin
    return (
        hasattr(estimator_class, "fit")
        and hasattr(estimator_class, "predict")
        and not issubclass(estimator_class, others)
        and getattr(estimator_class, "_estimator_type", "classifier") == "classifier"
    )


def is_over_sampler(estimator_class: type) -> bool:
    return getattr(estimator_class, "_sampling_type", None) == "over-sampling"


def defaults_of(estimator_class: type) -> dict[str, Any]:
    """Return the parameters of a class, with those that `**kwargs` passes on to its bases."""
    parameters = inspect.signature(estimator_class).parameters.values()
    defaults = _named_defaults(parameters)
    if any(each.kind == each.VAR_KEYWORD for each in parameters):  # as in XGBoost
        for base in filter(lambda base: "__init__" in vars(base), estimator_class.__mro__[1:-1]):
            return defaults_of(base) | defaults
    return defaults


def library_arguments(estimator_class: type, params: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a config's plain values into the arguments of a library's class.

    A dotted path within scikit-learn or imbalanced-learn stands for that function, or for an
    instance of that class.
    """
    arguments = with_tuples(dict(params), defaults_of(estimator_class))
    for name, value in params.items():
        if isinstance(value, str) and value.startswith(("sklearn.", "imblearn.")):
            with loading.importing(value):
                found = pkgutil.resolve_name(value)
                arguments[name] = found() if isinstance(found, type) else found
    return arguments


def with_tuples(value: Any, default: Any) -> Any:
    """Turn lists into tuples wherever the default has tuples, which YAML and JSON lack."""
    if isinstance(value, dict) and isinstance(default, dict):
        return {key: with_tuples(each, default.get(key)) for key, each in value.items()}
    if isinstance(value, list) and isinstance(default, list | tuple):
        examples = chain(default, repeat(default[-1] if default else None))
        items = map(with_tuples, value, examples)
        return tuple(items) if isinstance(default, tuple) else list(items)
    return value


def _named_defaults(parameters: Iterable[inspect.Parameter]) -> dict[str, Any]:
    return {
        each.name: each.default
        for each in parameters
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
