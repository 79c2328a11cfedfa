"""Importing libraries before a fork, so that folds and jobs need not each import them.

Only libraries are shared. A user's own files are run anew in each fold's process, so their state,
their threads and their patches reach no other fold. The libraries are known in two ways. The
planner names those in the user's `import` statements (`plan/libraries.py`), and each process notes
any others that it has imported, for the processes that are forked after it.
"""

import gc
import importlib
import json
import os
import pickle
import random
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from knnbench.methods.import_scope import is_user_file
from knnbench.run.notes import Notes
from knnbench.run.supervisor import continue_after_trial

PLAN_VARIABLE = "_KNNBENCH_LIBRARIES"
_IMPORT_SECONDS = 120
_OUR_SCRIPT = "__mp_main__"  # multiprocessing gives the main module this second name
# The environment variables that were set or deleted (None) before a module was imported. Many
# libraries read their settings, such as OMP_NUM_THREADS, only then.
Settings = dict[str, str | None]


@dataclass(eq=False)
class _Imports:
    """What this process knows of imports. As a finder of modules, it sees each one begin."""

    path: list[str] = field(default_factory=list)  # `sys.path` before a user's code has run
    environment: dict[str, str] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)  # the modules that were imported before the fork
    last_shared: str = ""
    begun: dict[str, Settings] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)
    users_names: set[str] = field(default_factory=set)  # the user's modules in earlier forks

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        present = dict(os.environ)
        changed = {key for key, _ in present.items() ^ self.environment.items()}
        self.begun.pop(name, None)
        self.begun[name] = {key: present.get(key) for key in changed}


notes, _imports = Notes(), _Imports()


def import_planned() -> None:
    """Import the libraries that the planner has named, and begin to watch for others."""
    plan = json.loads(os.environ.pop(PLAN_VARIABLE, "{}"))
    _share({name: {} for name in plan.get("names", [])})
    _imports.path = list(sys.path)
    if not plan.get("only_these"):
        notes.open()
    sys.meta_path.insert(0, _imports)


def import_noted() -> None:
    """Import the libraries that earlier forks have noted."""
    noted: dict[str, Settings] = {}
    for libraries, users_names in notes.unread():
        noted |= libraries
        _imports.users_names.update(users_names)
    missing = {name: settings for name, settings in noted.items() if name not in _imports.shared}
    if missing and not _share(missing):
        notes.close()


def keep_private(packages: Iterable[str]) -> None:
    """Treat these packages as a user's own code, even if they are installed."""
    _imports.private.update(packages)


def _share(libraries: dict[str, Settings]) -> bool:
    """Import the libraries, unless that would make this process unsafe to fork."""
    is_shared = not libraries or continue_after_trial(lambda: _import_for_forks(libraries))
    _imports.shared.update(sys.modules, libraries if is_shared else ())
    _imports.last_shared = next(reversed(sys.modules))
    _imports.environment = dict(os.environ)
    _imports.begun.clear()
    sys.stdout.flush()  # or each fork would write what an import has printed
    gc.freeze()
    return is_shared


def _import_for_forks(libraries: dict[str, Settings]) -> bool:
    """Import the libraries, and return whether a fork is now as good as a new process."""
    import numpy as np

    def random_states() -> object:
        return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002

    states, before, collects = random_states(), set(sys.modules), gc.isenabled()
    descriptors = _count_descriptors()
    gc.disable()
    signal.alarm(_IMPORT_SECONDS)  # an import that hangs then ends the trial
    for name, settings in libraries.items():
        _import(name, settings)
    _finish_loading_sklearn()
    signal.alarm(0)
    gc.freeze()
    if collects:
        gc.enable()
    new = set(sys.modules) - before - {_OUR_SCRIPT}
    return not (
        any(map(_is_users, new))  # edits to a user's file would be missed
        or _imports.users_names & _imports.begun.keys()  # it looked for a user's module
        or random_states() != states  # each fork seeds the global generators anew
        or _count_descriptors() > descriptors  # forks would share their position in an open file
        or _has_children()  # forks would share them, and a template would wait for them
        or _has_threads()
    )


def _import(name: str, settings: Settings) -> None:
    parent, _, last = name.rpartition(".")
    # The planner's list has `package.name` for `from package import name`, which may be no module.
    if name in sys.modules or last in getattr(sys.modules.get(parent), "__dict__", {}):
        return
    usual = {key: os.environ.get(key) for key in settings}
    _apply(settings)
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    _apply(usual)


def _finish_loading_sklearn() -> None:
    """Have scikit-learn search for plugins now, and not at the first fit of each fold."""
    if "sklearn.base" in sys.modules:
        from sklearn.base import BaseEstimator
        from sklearn.utils.validation import validate_data

        validate_data(BaseEstimator(), [[0.0]])


def _apply(settings: Settings) -> None:
    for key, value in settings.items():
        if value is None:
            os.environ.pop(key, None)
        else:
            os.environ[key] = value


def _count_descriptors() -> int:
    return len(list(Path("/dev/fd").iterdir()))


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _has_threads() -> bool:
    """Look for threads that a fork would lack, and might wait for, such as those of OpenMP."""
    # OpenBLAS ends its threads before any fork, and starts them again when they are needed.
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    for _ in range(20):  # a thread that has ended may still be listed for a moment
        with suppress(OSError):
            names = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
            # The thread of Arrow's allocator does no harm.
            if sum("jemalloc" not in name for name in names) <= 1:
                return False
        time.sleep(0.01)
    return True


def _file_of(name: str) -> str | None:
    # Read `__dict__`, because `getattr` would trigger the import of a lazy module.
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and Path(file).is_absolute() else None


def _is_users(name: str) -> bool:
    file = _file_of(name)
    return name.partition(".")[0] in _imports.private or bool(file and is_user_file(file))


def _hides_a_library(name: str) -> bool:
    """Tell whether a user's code has put another module in the place of an installed one."""
    if "." in name or name in sys.stdlib_module_names:
        return False
    usual = PathFinder.find_spec(name, _imports.path)
    return bool(usual and usual.origin and usual.origin != _file_of(name))


def new_modules() -> list[str]:
    """List the modules that were imported since the fork, beginning with the last."""
    # Stop at the last shared module: a fork must copy the memory of each object that it reads.
    names = list(takewhile(_imports.last_shared.__ne__, reversed(sys.modules)))
    return [name for name in names if name not in _imports.shared]


def users_modules() -> list[ModuleType]:
    names = (name for name in new_modules() if name != _OUR_SCRIPT and _is_users(name))
    return [sys.modules[name] for name in names]


def note_imports() -> None:
    """Note the libraries that this process has imported since it was forked."""
    new = {name: each for name, each in _imports.begun.items() if name not in _imports.shared}
    new = {name: each for name, each in new.items() if _file_of(name) and not _is_users(name)}
    if new and not any(map(_hides_a_library, new_modules())):
        notes.write((new, list(filter(_is_users, new_modules()))))
