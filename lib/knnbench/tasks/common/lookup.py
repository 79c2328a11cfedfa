"""Finding a task by its name, and a method by its name, its file or its dotted path."""

import importlib
import re
from functools import cache
from pathlib import Path
from types import ModuleType

from knnbench.core.errors import InputError, unknown_name
from knnbench.core.fingerprint import PACKAGE
from knnbench.methods import loading
from knnbench.methods.method import LibraryMethod, Method, is_over_sampler
from knnbench.tasks.common.task import Task

DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+")
_OWN_HINT = "Your own is a file ending in .py, or a dotted path."
# A method that suits several tasks belongs to the first of these, unless another is asked for.
_PRECEDENCE = ["selection", "multi-target", "regression-selection", "classification"]


def _files(folder: Path) -> list[str]:
    return [path.stem for path in sorted(folder.glob("[!_.]*.py"))]


@cache
def all_tasks() -> dict[str, Task]:
    modules = (importlib.import_module(f"knnbench.tasks.{n}") for n in _files(PACKAGE / "tasks"))
    tasks = {module.TASK.name: module.TASK for module in modules}
    return {name: tasks[name] for name in _PRECEDENCE} | tasks


def find_task(name: str) -> Task:
    if name not in all_tasks():
        raise unknown_name("task", name, all_tasks())
    return all_tasks()[name]


def _tasks(wanted: str | None) -> list[Task]:
    """Return all tasks with the wanted one first, since a method may suit several."""
    return sorted(all_tasks().values(), key=lambda task: task.name != wanted)


def all_methods(task: str | None = None) -> dict[str, Method]:
    """Return the built-in methods. Each is named after its file, with hyphens for underscores."""
    found: dict[str, Method] = {}
    for each in [find_task(task)] if task else all_tasks().values():
        folders = (PACKAGE / "methods" / folder for folder in each.methods.folders)
        for stem in (stem for folder in folders for stem in _files(folder)):
            name = "1nn" if stem == "one_nn" else stem.replace("_", "-")
            found.setdefault(name, Method(name, each.name, each.methods))
    return found


def short_name(reference: str) -> str:
    """Return the name of a method in a study, if the config gives it none."""
    return Path(reference).stem if reference.endswith(".py") else reference.rpartition(".")[2]


def _offered(task: str | None) -> dict[str, Method]:
    """Return the built-in methods that can run in a task, including those that it borrows."""
    lender = task and find_task(task).borrows_from
    return all_methods(task) | (all_methods(lender.name) if lender else {})


def find_method(name: str, task: str | None = None, hint: str = "") -> Method:
    """Find a method that can run in `task`. Its own task may be the one that this borrows from."""
    if name.endswith(".py"):
        method = _in_module(name, loading.import_file(Path(name).expanduser()), task)
    elif DOTTED.fullmatch(name):
        found = loading.import_dotted(name)
        if isinstance(found, type):
            method = _of_class(name, found, task)
        else:
            method = _in_module(name, found, task)
    elif name in (built_in := all_methods() | _offered(task)):
        method = built_in[name]
    else:
        what = f"{task} method" if task else "method"
        raise unknown_name(what, name, _offered(task), hint or _OWN_HINT)
    if task and find_task(method.task) not in (find_task(task), find_task(task).borrows_from):
        problem = f"{name} is a {method.task} method, and cannot run in a {task} study"
        if method.is_built_in:
            problem += f"; its methods are: {', '.join(_offered(task))}"
        elif not isinstance(method, LibraryMethod):
            problem += f"; for that, it must define `{find_task(task).methods.entry}(train, rng)`"
        elif find_task(task).has_classifiers and find_task(method.task).borrows_from:
            problem += "; there, a classifier goes under `classifiers`"
        raise InputError(problem)
    return method


def find_methods(name: str) -> list[Method]:
    """Return the method of this name in each task that has one, since a file may serve several.

    If tasks call the same function of a user's file, only the first of them is returned.
    """
    first = find_method(name)
    if first.is_built_in:
        return [found[name] for found in map(all_methods, all_tasks()) if name in found]
    if isinstance(first, LibraryMethod):
        return [first]
    tasks = (task for task in _first_of_each_entry() if _serves(first.module, task))
    return [Method(name, task.name, task.methods) for task in tasks]


def _first_of_each_entry() -> list[Task]:
    found: dict[str, Task] = {}
    for task in all_tasks().values():
        found.setdefault(task.methods.entry, task)
    return list(found.values())


def _serves(module: ModuleType, task: Task) -> bool:
    return callable(getattr(module, task.methods.entry, None))


def _in_module(name: str, module: ModuleType, wanted: str | None) -> Method:
    for task in _tasks(wanted):
        if _serves(module, task):
            return Method(name, task.name, task.methods)
    tasks = [find_task(wanted)] if wanted else _first_of_each_entry()
    ways = (f"`{task.methods.entry}(train, rng)` for {task.name}" for task in tasks)
    raise InputError(f"{name} must define a function {', or '.join(ways)}")


def _of_class(name: str, estimator: type, wanted: str | None) -> Method:
    if wanted and is_over_sampler(estimator) and not find_task(wanted).takes_class(estimator):
        raise InputError(f"{name} is an over-sampler, and a {wanted} method may not add rows")
    for task in _tasks(wanted):
        if task.takes_class(estimator):
            return LibraryMethod(name, task.name, task.methods)
    if hasattr(estimator, "transform"):
        raise InputError(f"{name} is a transformer; put it before a classifier, under `steps`")
    raise InputError(
        f"{name} is neither a scikit-learn classifier or regressor, nor an imbalanced-learn sampler"
    )
