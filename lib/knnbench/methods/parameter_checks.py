"""Validation of a method's parameters.

Jobs receive parameters that are already valid, so this module is not part of a fit's cache key.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, get_args, get_origin

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.methods.method import LibraryMethod, Method

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
# Memory grows with these parameters. config/README.md lists the limits.
MAX_K = 10_000
_LIMITS = {"k": MAX_K, "max_k": MAX_K, "population": 100_000, "trees": 100_000, "chains": 10_000}
_MAX_COUNT = 10**15  # the limit for any other count; a float holds it exactly
_ABILITIES = {
    "class_weight": "weight the classes",
    "n_jobs": "use several threads",
    "size": "aim at a number of rows",
}
_YAML_BOOLEANS = ("yes", "no", "on", "off")


def resolve_params(method: Method, params: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the given parameters, and return them with the defaults filled in."""
    reject_unknown(method, params)
    if isinstance(method, LibraryMethod):
        # A library's defaults are not filled in: they may be objects that cannot be stored.
        for name in filter(lambda name: name.endswith("n_neighbors"), params):
            with about(f"{method.name}: parameter {name}"):
                _check_limit(params[name], MAX_K)
        check_estimator_params(method.name, method.estimator, method.arguments(params))
        return dict(params)
    resolved, function = {}, method.function
    for name, value in {**method.defaults, **params}.items():
        if value is inspect.Parameter.empty:
            raise InputError(f"{method.name} needs a value for its parameter {name}")
        with about(f"{method.name}: parameter {name}"):
            if isinstance(value, bool) and _is_yaml_boolean(method.defaults[name]):
                raise InputError(f"it takes a word, not {value}; put the word in quotes")
            is_valid = method.is_built_in and name not in params
            resolved[name] = _validate_value(function, name, value, is_valid)
    budget, population = resolved.get("evaluations"), resolved.get("population")
    if isinstance(budget, int) and isinstance(population, int) and budget < population:
        raise InputError(
            f"{method.name}: a budget of {budget} evaluations cannot score a first "
            f"population of {population}"
        )
    return resolved


def docstring_summary(method: Method) -> str:
    """Return the first paragraph of the method's docstring, on one line."""
    described = method.estimator if isinstance(method, LibraryMethod) else method.module
    return " ".join((inspect.getdoc(described) or "").partition("\n\n")[0].split())


def reject_unknown(method: Method, names: Iterable[str]) -> None:
    for name in names:
        if name in _ABILITIES and name not in method.defaults:
            raise InputError(
                f"there is no parameter of {method.name} called {name!r}: it cannot "
                f"{_ABILITIES[name]}"
            )
        if name not in method.defaults:
            raise unknown_name(f"parameter of {method.name}", name, method.defaults)


def check_estimator_params(name: str, estimator_class: type, params: Mapping[str, Any]) -> None:
    try:
        estimator = estimator_class(**params)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()  # otherwise `fit` would fail later, in every job
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def parameter_schema(function: Callable[..., Any], name: str) -> tuple[Any, dict[str, Any]]:
    """Return a parameter's plain type, and the JSON Schema that its annotation stands for."""
    return _schema(_annotation(function, name))


def _annotation(function: Callable[..., Any], name: str) -> Any:
    function = inspect.unwrap(function)
    hint = inspect.get_annotations(function).get(name)
    # A postponed annotation may use a name that is imported only for type checkers.
    if isinstance(hint, str):
        with suppress(NameError):
            hint = eval(hint, function.__globals__)
    return hint


def _validate_value(function: Callable[..., Any], name: str, value: Any, is_valid: bool) -> Any:
    """Check a value against the parameter's annotation, and convert it to the annotated type."""
    hint = _annotation(function, name)
    value = value.tolist() if hasattr(value, "tolist") else value  # a NumPy value, as in a grid
    kind, schema = _schema(hint)
    for error in () if is_valid else _errors(schema, value):
        wants_text = kind is str or any(isinstance(each, str) for each in schema.get("enum", []))
        unquoted = wants_text and isinstance(value, int | float)
        accepted = schema.get("description")
        problem = f"it takes {accepted}, not {value!r}" if accepted else error.message
        raise InputError(problem + ("; put text in quotes" * unquoted))
    if kind is int and get_origin(hint) is Annotated:
        _check_limit(value, schema.get("maximum", _LIMITS.get(name, _MAX_COUNT)))
    if value != value:  # NaN
        raise InputError("it is not a number")
    extras = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    for respell in (extra for extra in extras if _is_our_function(extra)):
        return respell(value)
    return kind(value) if kind in _JSON_TYPES else value


def _errors(schema: dict[str, Any], value: Any) -> Iterable[Any]:
    import jsonschema  # slow to import, and not needed for the defaults of built-in methods

    return jsonschema.Draft202012Validator(schema).iter_errors(value)


def _is_our_function(extra: Any) -> bool:
    """A user's annotation may carry any object, which must not be called."""
    return inspect.isfunction(extra) and extra.__module__.startswith("knnbench.")


def _check_limit(value: Any, limit: int) -> None:
    if isinstance(value, int | float) and value > limit:
        raise InputError(f"{value:,.0f} is more than the limit of {limit:,}")


def _is_yaml_boolean(default: Any) -> bool:
    """Whether the default is a word that YAML reads as a boolean unless it is quoted."""
    return isinstance(default, str) and default.lower() in _YAML_BOOLEANS


def _schema(hint: Any) -> tuple[Any, dict[str, Any]]:
    if get_origin(hint) is Annotated:
        kind, *extras = get_args(hint)
        limits = next((extra for extra in extras if isinstance(extra, dict)), {})
        return kind, _schema(kind)[1] | limits
    if get_origin(hint) is Literal:
        return None, {"enum": list(get_args(hint))}
    return hint, {"type": _JSON_TYPES[hint]} if hint in _JSON_TYPES else {}
