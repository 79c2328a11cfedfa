"""Resolving a study's method entry into one variant, or one for each point of its grid."""

import itertools
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.core.fingerprint import qualified_name
from knnbench.methods import parameter_checks
from knnbench.methods.method import LibraryMethod, Method
from knnbench.plan.chains import resolve_chain
from knnbench.run.keys import depends_checksum, fit_code
from knnbench.tasks.common.lookup import find_method, find_task, short_name
from knnbench.tasks.common.task import Task

_INNER_FOLDS = 3


@dataclass(frozen=True)
class Variant:
    """A method with all its parameters, under the name that the study gives it."""

    name: str
    entry: str  # the name without the point of a grid
    point: dict[str, Any]
    task: str  # the study's own, or the one that it borrows the method from
    method: str
    steps: list[dict[str, Any]]  # of a chain: each one's name, and how a job finds its method
    label: str  # stands for the method in the names of stored files
    params: dict[str, Any]  # without those that `tuning` or `size_of` set in each fold
    changed: dict[str, Any]  # the parameters that differ from the method's defaults
    code: str
    is_class: bool  # whether it is a library's class, and not a module with a function
    depends: dict[str, str]  # the checksum of each file
    summary: str
    references: list[str]  # keys of the report's bibliography
    classifier_k: int | None  # if the config states it
    tuning: dict[str, Any] | None  # its `values`, `inner_folds` and `measure`
    size_of: str | None  # the name of the method whose size it takes, its "leader"
    ranked: bool


def resolve_variants(
    item: str | dict[str, Any], study: dict[str, Any], task: Task
) -> list[Variant]:
    item = {"name": item} if isinstance(item, str) else item
    if not task.has_classifiers and "classifier_k" in study | item:
        hint = "; end a chain of `steps` with knn instead" * task.takes_chains
        raise InputError(f"a {task.name} study has no `classifier_k`: its methods predict{hint}")
    name, method, item = _find(item, task)
    task, measures = find_task(method.task), task.measures
    code, k = fit_code(method, qualified_name(task.fit)), (study | item).get("classifier_k")
    with about(name):
        _check_sources(item, method, task)
        how = _how_tuned(item, study, {**measures, **task.measures})
        depends = {file: depends_checksum(file) for file in item.get("depends", [])}
    parts = [part.method for part in method.parts({})]
    cited = (getattr(each.module, "REFERENCES", []) for each in parts if each.is_built_in)
    references = list(dict.fromkeys(itertools.chain(*cited)))
    summary = " Then: ".join(filter(None, map(parameter_checks.docstring_summary, parts)))
    steps = [{"name": step} | _located(each) for step, each in method.steps]
    variants = []
    for point in points_of(item.get("grid", {})):
        with about(name) if steps else nullcontext():
            params, values = _checked(method, item, point)
        point = with_text_keys(point)  # as in the stored config, which must give the same names
        settings = ", ".join(f"{key}={value}" for key, value in point.items())
        variants.append(
            Variant(
                f"{name} ({settings})" if point else name, name, point, task.name,
                method.name, steps, method.label, params, _changed(method, params), code,
                isinstance(method, LibraryMethod), depends, summary,
                references, k and int(k), how and how | {"values": values}, item.get("size_of"),
                item.get("ranked", True),
            )
        )  # fmt: skip
    return variants


def _find(item: dict[str, Any], task: Task) -> tuple[str, Method, dict[str, Any]]:
    """Return an entry's name, its method, and the entry with the settings of any steps."""
    if "steps" in item:
        with about(item["name"]):
            return item["name"], *resolve_chain(item, task)
    renamed = item.keys() > {"name"} and "method" not in item
    hint = "A variant under a name of its own also needs `method`." if renamed else ""
    method = find_method(item.get("method", item["name"]), task.name, hint)
    return item["name"] if "method" in item else short_name(method.name), method, item


def _located(method: Method) -> dict[str, Any]:
    """Describe a method in the form that `run.fit.method_of` reads."""
    found = {"method": method.name, "task": method.task, "family": method.family}
    return found | {"is_class": isinstance(method, LibraryMethod)}


def points_of(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _check_sources(item: dict[str, Any], method: Method, task: Task) -> None:
    """Refuse a repeated value, and a parameter that two of params, grid, tune and size_of set."""
    for key in ("grid", "tune"):
        for name, values in item.get(key, {}).items():
            # The schema cannot check this, since it takes `size: 1` and `size: 1.0` for equal.
            if len(set(map(repr, values))) < len(values):
                raise InputError(f"`{key}` lists a value of {name} twice")
    sources = {key: list(item.get(key, {})) for key in ("params", "grid", "tune")}
    if "size_of" in item:
        if task.borrows_from:
            raise InputError("`size_of` needs a method that selects or generates rows")
        if not task.model:
            raise InputError(f"a {task.name} study has no `size_of`: its methods keep no rows")
        if "size" not in method.defaults:
            raise InputError(f"`size_of` sets the parameter `size`, and {method.name} has none")
        sources["size_of"] = ["size"]
    for first, second in itertools.combinations(sources, 2):
        for key in (each for each in sources[first] if each in sources[second]):
            raise InputError(f"{key} is under both `{first}` and `{second}`")


def _how_tuned(
    item: dict[str, Any], study: dict[str, Any], measures: Collection[str]
) -> dict[str, Any] | None:
    if "tune" not in item:
        for key in (each for each in ("inner_folds", "tune_by") if each in item):
            raise InputError(f"`{key}` needs `tune`, with the values to choose from")
        return None
    measure = item.get("tune_by", next(iter(study.get("measures", measures))))
    if measure not in measures:
        raise unknown_name("measure to tune by", measure, measures)
    return {"inner_folds": int(item.get("inner_folds", _INNER_FOLDS)), "measure": measure}


def _checked(
    method: Method, item: dict[str, Any], point: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Return the parameters that are known in advance, and the values of those that are tuned."""
    tune, later = item.get("tune", {}), {"size": 1} if "size_of" in item else {}
    given = item.get("params", {}) | point | later
    candidates = [_resolved(method, given | each) for each in points_of(tune)]
    values = {key: list({repr(c[key]): c[key] for c in candidates}.values()) for key in tune}
    return {key: value for key, value in candidates[0].items() if key not in tune | later}, values


def _resolved(method: Method, params: dict[str, Any]) -> dict[str, Any]:
    resolved: dict[str, Any] = {}
    for part in method.parts(params):
        own = parameter_checks.resolve_params(part.method, part.params)
        own = with_text_keys(own) if isinstance(part.method, LibraryMethod) else own
        require_plain(part.method.name, own)
        resolved |= {part.full_name(name): value for name, value in own.items()}
    return resolved


def check_variants(variants: list[Variant]) -> None:
    """Check that a method is ranked, and that each `size_of` names a method without a cycle."""
    if not any(variant.ranked for variant in variants):
        raise InputError("every method has `ranked: false`; leave at least one in the ranking")
    leaders = {variant.name: variant.size_of for variant in variants}
    tasks = {variant.name: variant.task for variant in variants}
    for variant in variants:
        if variant.size_of and variant.size_of not in leaders:
            with about(variant.name):
                if points := [each.name for each in variants if each.entry == variant.size_of]:
                    raise InputError(f"`size_of` must name one point of a grid, as {points[0]!r}")
                raise unknown_name("method of this study", variant.size_of, leaders)
        if variant.size_of and tasks[variant.size_of] != variant.task:
            raise InputError(
                f"{variant.name}: `size_of` must name a method that selects or generates rows, "
                f"and {variant.size_of} does not"
            )
    for name in leaders:
        chain = [name]
        while leader := leaders[chain[-1]]:
            if leader in chain:
                raise InputError(f"`size_of` goes in a circle: {' to '.join([*chain, leader])}")
            chain.append(leader)


def with_text_keys(params: dict[str, Any]) -> dict[str, Any]:
    """Write the keys in a library's parameters as text. The job matches them with the classes."""
    return {
        name: {str(key): value[key] for key in value} if isinstance(value, dict) else value
        for name, value in params.items()
    }


def require_plain(owner: str, params: dict[str, Any]) -> None:
    """Refuse parameters that would change when they are passed to a job as JSON."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, dict):
            return all(isinstance(key, str) and is_plain(value[key]) for key in value)
        if isinstance(value, list | tuple):
            return all(map(is_plain, value))
        return value is None or isinstance(value, str | int | float)

    for name, value in params.items():
        if not is_plain(value):
            raise InputError(
                f"{owner}: parameter {name} must be a number, text, a list, or a "
                f"mapping whose keys are text, not {value!r}"
            )


def _changed(method: Method, params: dict[str, Any]) -> dict[str, Any]:
    defaults = method.defaults
    return {name: value for name, value in params.items() if value != defaults[name]}
