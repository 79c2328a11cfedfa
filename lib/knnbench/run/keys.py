"""Fingerprints of the code and files that decide a fit. The planner and the job both use them."""

from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import Source, code_fingerprint, file_checksum, fingerprint, sources
from knnbench.methods.loading import import_dotted
from knnbench.methods.method import Method, code_of
from knnbench.neighbours.compiled import cache_folder

_RUNNER = "knnbench.run.fit"
# One of run/steps: its `function`, the functions that it `calls` and the `classes` that it trains,
# all by name, and the fingerprint of their `code`.
Step = dict[str, Any]


def fit_sources(method: Method, fit: str) -> list[Source]:
    """Return all the code that runs between a table and a fit. `fit` names the task's function."""
    of_steps = [source for _, step in method.steps for source in fit_sources(step, fit)]
    return sources(*method.code()[0], fit, _RUNNER) + of_steps


def fit_code(method: Method, fit: str) -> str:
    # Each step is hashed alone, since two users' files may import different modules by one name.
    of_steps = [fit_code(step, fit) for _, step in method.steps]
    modules, releases = method.code()
    return fingerprint(code_fingerprint(*modules, fit, _RUNNER), fit, releases, *of_steps)


def _named_by(step: Step) -> tuple[list[str], list[str]]:
    names, releases = [step["function"], *step["calls"]], list[str]()
    for estimator in map(import_dotted, step["classes"]):
        assert isinstance(estimator, type)
        modules, versions = code_of(estimator)
        names, releases = names + modules, releases + versions
    return names, releases


def step_sources(step: Step) -> list[Source]:
    return sources(*_named_by(step)[0])


def step_code(step: Step) -> str:
    names, releases = _named_by(step)
    return fingerprint(code_fingerprint(*names), releases)


def runs_users_code(method: Method, steps: list[Step]) -> bool:
    """Tell whether a fit runs a user's code, which may load more code than its key covers."""
    classes = (name for step in steps for name in step["classes"])
    return not method.is_built_in or any(not name.startswith("sklearn.") for name in classes)


def own_packages(method: Method) -> set[str]:
    """Return the packages of the modules that a user has named as methods, or as steps."""
    parts = (part.method for part in method.parts({}))
    names = (each.name for each in parts if not each.is_built_in and type(each) is Method)
    return {name.partition(".")[0] for name in names if not name.endswith(".py")}


def compiled_folder(code: str, depends: list[str]) -> Path:
    """Return the cache folder for the kernels that a user's own code compiles."""
    return cache_folder() / fingerprint(code, depends)


def depends_checksum(name: str) -> str:
    """Return the checksum of a file, or of all the files in a folder."""
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{name} is listed under `depends`, and does not exist")
    if not path.is_dir():
        return file_checksum(path)
    files = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    # Python and version control write into these by themselves.
    own = (each for each in files if not {"__pycache__", ".git"} & set(each.parts))
    return fingerprint({file.as_posix(): file_checksum(path / file) for file in own})
