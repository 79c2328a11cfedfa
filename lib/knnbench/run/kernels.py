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


class _WithoutImports(pickle.Unpickler):
    """A signature may name a type of a user's, whose code must not run before the fork."""

    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules:
            raise pickle.UnpicklingError(module)
        return super().find_class(module, name)


def _in_use() -> Iterator[tuple[str, str, Any]]:
    if dispatcher := sys.modules.get("numba.core.dispatcher"):
        for module in [name for name in sys.modules if name.startswith("knnbench.")]:
            for name, value in vars(sys.modules[module]).items():
                if isinstance(value, dispatcher.Dispatcher) and value.__module__ == module:
                    # A kernel that was compiled here may only be part of another one.
                    yield from ((module, name, each) for each in value.stats.cache_hits)


def note_loaded() -> None:
    """Note the kernels that this process has read from the cache since it was forked."""
    new = (each for each in _in_use() if each not in _loaded)
    with suppress(pickle.PicklingError, AttributeError):  # a user's type that cannot be named
        notes.write([(module, name, pickle.dumps(types)) for module, name, types in new])


def load_noted() -> None:
    for note in notes.unread():
        for module, name, types in note:
            with suppress(KeyError, pickle.UnpicklingError):
                signature = _WithoutImports(io.BytesIO(types)).load()
                vars(sys.modules[module])[name].compile(signature)
                _loaded.add((module, name, signature))
