"""A study's method entry, resolved: one variant, or one for each point of its grid."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.methods import checking
from knnbench.methods.registry import Method, find_method
from knnbench.run.fit import method_fingerprint


@dataclass(frozen=True)
class Variant:
    """A method with all its parameters, under the name that the study gives it."""

    name: str
    method: str
    label: str  # stands for the method in the names of stored files
    params: dict[str, Any]
    changed: dict[str, Any]  # the parameters that differ from the method's defaults
    code: str
    classifier_k: int


def resolve_variants(item: str | dict[str, Any], study: dict[str, Any]) -> list[Variant]:
    item = {"name": item} if isinstance(item, str) else item
    if study["task"] != "selection" and "classifier_k" in study | item:
        raise InputError("`classifier_k` is for selection studies alone")
    renamed = item.keys() > {"name"} and "method" not in item
    hint = "A variant under a name of its own also needs `method`." if renamed else ""
    method = find_method(item.get("method", item["name"]), study["task"], hint)
    name = item["name"] if "method" in item else _short_name(method.name)
    fixed, grid = item.get("params", {}), item.get("grid", {})
    for key in fixed.keys() & grid.keys():
        raise InputError(f"{name}: {key} is under both `params` and `grid`")

    code, k = method_fingerprint(method), int((study | item).get("classifier_k", 1))
    variants = []
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        settings = ", ".join(f"{key}={value}" for key, value in point.items())
        params = _storable(method, fixed | point)
        variants.append(
            Variant(
                f"{name} ({settings})" if point else name,
                method.name, method.label, params, _changed(method, params), code, k,
            )
        )  # fmt: skip
    return variants


def _short_name(reference: str) -> str:
    return Path(reference).stem if reference.endswith(".py") else reference.rpartition(".")[2]


def _storable(method: Method, given: dict[str, Any]) -> dict[str, Any]:
    """Jobs get their parameters as JSON, which must not change them on the way."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, dict):
            return all(isinstance(key, str) and is_plain(value[key]) for key in value)
        if isinstance(value, list | tuple):
            return all(map(is_plain, value))
        return value is None or isinstance(value, str | int | float)

    params = checking.resolve(method, given)
    for name, value in params.items():
        if not is_plain(value):
            raise InputError(
                f"{method.name}: parameter {name} must be a number, a text, or a list or a "
                f"mapping by text of those, not {value!r}"
            )
    return params


def _changed(method: Method, params: dict[str, Any]) -> dict[str, Any]:
    defaults = method.defaults
    return {name: value for name, value in params.items() if value != defaults[name]}
