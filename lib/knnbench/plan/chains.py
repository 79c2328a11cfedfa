"""Resolving an entry with `steps` into one method, whose parameters are named `step__parameter`."""

from collections import Counter
from typing import Any

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.methods.loading import import_dotted
from knnbench.methods.method import SEPARATOR, Chain, Family, LibraryMethod, Method
from knnbench.tasks.common.lookup import DOTTED, find_method, short_name
from knnbench.tasks.common.task import Task

_PARAMETER_KEYS = ("params", "grid", "tune")
_SAMPLERS = Family(("selection",), "resample")


def resolve_chain(item: dict[str, Any], task: Task) -> tuple[Chain, dict[str, Any]]:
    """Return the chain, and its entry with the settings of all steps moved into it."""
    if not task.takes_chains:
        raise InputError(f"a {task.name} study has no `steps`")
    if "method" in item:
        raise InputError("give either `method` or `steps`, and not both")
    entries = [{"name": each} if isinstance(each, str) else each for each in item["steps"]]
    names, methods = _step_names(entries), []
    for place, (name, entry) in enumerate(zip(names, entries, strict=True), 1):
        with about(f"step {name}"):
            methods.append(_find_step(entry, task, is_last=place == len(entries)))
    # A chain that only selects and generates shares its fits with selection studies.
    lender = task.borrows_from
    owner = lender if lender and all(each.task == lender.name for each in methods) else task
    described = ", ".join(each.name for each in methods)
    chain = Chain(described, owner.name, owner.methods, tuple(zip(names, methods, strict=True)))
    return chain, _with_settings_of_steps(item, dict(zip(names, entries, strict=True)))


def _step_names(entries: list[dict[str, Any]]) -> list[str]:
    """Name each step as a method would be named. A name that repeats gets a number, as enn-2."""
    names = [each["name"] if "method" in each else short_name(each["name"]) for each in entries]
    counts, seen = Counter(name.lower() for name in names), Counter[str]()
    for place, name in enumerate(names):
        if counts[name.lower()] > 1:
            seen[name.lower()] += 1
            names[place] = f"{name}-{seen[name.lower()]}"
    for name, count in Counter(map(str.lower, names)).items():
        if count > 1 or SEPARATOR in name or name.endswith("_"):
            raise InputError(
                f"the name {name!r} cannot be used for a step, since it is taken or could be "
                "confused with `step__parameter`; give the step another `name`, and a `method`"
            )
    return names


def _find_step(entry: dict[str, Any], task: Task, is_last: bool) -> Method:
    """Find a step's method. Its `task` is that of the studies in which it could run alone."""
    name, selecting = entry.get("method", entry["name"]), task.borrows_from or task
    found = import_dotted(name) if DOTTED.fullmatch(name) and not name.endswith(".py") else None
    if isinstance(found, type) and hasattr(found, "fit_resample"):
        return LibraryMethod(name, find_method(name, task.name).task, _SAMPLERS)
    is_transformer = isinstance(found, type) and hasattr(found, "transform")
    if is_transformer and not (is_last and task.takes_class(found)):  # type: ignore[arg-type]
        if task.model:
            raise InputError(
                f"{name} is a transformer, and a {task.name} study scores rows in the data's own "
                "columns; use `task: classification`"
            )
        if is_last:
            raise InputError(f"{name} is a transformer; add a classifier, such as knn, after it")
        return LibraryMethod(name, task.name, task.methods._replace(entry="transform"))
    renamed = entry.keys() > {"name"} and "method" not in entry
    hint = "A step under a name of its own also needs `method`." if renamed else ""
    method = find_method(name, task.name, hint)
    if is_last or method.task == selecting.name:
        return method
    if not isinstance(found, type) and hasattr(method.module, selecting.methods.entry):
        return find_method(name, selecting.name)  # a user's file with both functions
    raise InputError(f"{name} is a classifier, and so it can only be the last step")


def _with_settings_of_steps(
    item: dict[str, Any], entries: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    merged = dict(item)
    for key in _PARAMETER_KEYS:
        settings = [(_full_name(name, entries), value) for name, value in item.get(key, {}).items()]
        for step, entry in entries.items():
            settings += [
                (f"{step}{SEPARATOR}{n}", value) for n, value in entry.get(key, {}).items()
            ]
        for name, count in Counter(name for name, _ in settings).items():
            if count > 1:
                raise InputError(f"{name} is under `{key}` twice")
        if settings:
            merged[key] = dict(settings)
    files = (file for entry in [item, *entries.values()] for file in entry.get("depends", []))
    return merged | {"depends": list(dict.fromkeys(files))}


def _full_name(name: object, steps: dict[str, Any]) -> str:
    """Match the step in `step__parameter`. Case is ignored, since scikit-learn writes `svc__C`."""
    step, separator, parameter = str(name).partition(SEPARATOR)
    if not separator:
        raise InputError(
            f"the parameter {name} must say which step it belongs to, as in "
            f"{list(steps)[-1]}{SEPARATOR}{name}"
        )
    for known in steps:
        if known.lower() == step.lower():
            return f"{known}{SEPARATOR}{parameter}"
    raise unknown_name("step", step, steps)
