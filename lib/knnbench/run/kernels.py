"""Loading our kernels before a fork, once an earlier fork has noted that it needed them."""

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from knnbench.run.notes import Notes

notes = Notes()
_loaded: set[tuple[str, str, Any]] = set()  # each kernel's module, name and signature
_shared: list[tuple[str, str, Any]] = []  # the kernels that were imported before the fork
_listed_modules = 0


class _WithoutImports(pickle.Unpickler):
    """A signature may name a type of a user's, whose code must not run before the fork."""

    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules:
            raise pickle.UnpicklingError(module)
        return super().find_class(module, name)


def _kernels_in(modules: list[str]) -> Iterator[tuple[str, str, Any]]:
    if dispatcher := sys.modules.get("numba.core.dispatcher"):
        for module in (name for name in modules if name.startswith("knnbench.")):
            for name, value in vars(sys.modules[module]).items():
                if isinstance(value, dispatcher.Dispatcher) and value.__module__ == module:
                    yield module, name, value


def note_loaded(new_modules: list[str]) -> None:
    """Note the kernels that this process has read from the cache since it was forked."""
    new = [
        (module, name, types)
        for module, name, kernel in [*_shared, *_kernels_in(new_modules)]
        for types in kernel.stats.cache_hits
        if (module, name, types) not in _loaded
    ]
    with suppress(pickle.PicklingError, AttributeError):  # a user's type that cannot be named
        notes.write([(module, name, pickle.dumps(types)) for module, name, types in new])


def list_shared() -> None:
    """List the kernels now, since going through all modules is slow in a fork."""
    global _listed_modules
    if len(sys.modules) != _listed_modules:
        _shared[:], _listed_modules = _kernels_in(list(sys.modules)), len(sys.modules)


def load_noted() -> None:
    list_shared()
    for note in notes.unread():
        for module, name, types in note:
            with suppress(KeyError, pickle.UnpicklingError):
                signature = _WithoutImports(io.BytesIO(types)).load()
                vars(sys.modules[module])[name].compile(signature)
                _loaded.add((module, name, signature))
