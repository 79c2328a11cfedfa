"""The size of a model in bytes, by one rule for every method.

The size is the length of the pickle of what predicts, with each array in the narrowest type that
holds its values exactly. Code is not counted, but the values that a closure or a local class holds
are. Neither is the preprocessing that all methods share.
"""

import pickle
import sys
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from knnbench.core.narrowing import narrowed
from knnbench.preprocessing.matrix import MatrixLayout

_PROTOCOL = 5
_NOT_COUNTED = (MatrixLayout, ModuleType, Dispatcher)


def model_bytes(value: Any) -> int:
    """Return the size of a model. For prototypes, pass the tuple `(X, y, projection)`.

    If a part of the model cannot be pickled, the error of `pickle` is raised.
    """
    counter = _ByteCounter()
    _SizePickler(counter, _PROTOCOL).dump(value)
    return counter.count


class _ByteCounter:
    """A file that keeps only its length."""

    count = 0

    def write(self, data: Any) -> None:
        self.count += memoryview(data).nbytes


class _SizePickler(pickle.Pickler):
    """Writes a pickle that is only measured, and need not load."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            return np.ascontiguousarray(narrowed(value)).__reduce_ex__(_PROTOCOL)
        if isinstance(value, _NOT_COUNTED):
            return object, ()
        if isinstance(value, FunctionType | type) and not _can_be_found_by_name(value):
            return object, (), _held_by(value)
        return NotImplemented


def _can_be_found_by_name(code: FunctionType | type) -> bool:
    found: Any = sys.modules.get(code.__module__)
    for name in code.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is code


def _held_by(code: FunctionType | type) -> list[Any]:
    """Return a function's defaults and closure, or a class's bases, attributes and methods."""
    if isinstance(code, type):
        members = [each for name, each in vars(code).items() if _may_hold_values(name, each)]
        return [*code.__bases__, *map(_unwrapped, members)]
    held = [code.__defaults__, code.__kwdefaults__, vars(code)]
    for cell in code.__closure__ or ():
        with suppress(ValueError):  # the variable was never set
            held.append(cell.cell_contents)
    return held


def _may_hold_values(name: str, member: Any) -> bool:
    """Python and its libraries keep their own records about a class under private names."""
    return isinstance(member, FunctionType | np.ndarray) or not name.startswith(("__", "_abc_"))


def _unwrapped(member: Any) -> Any:
    """Return the function within a static method, a class method or a property."""
    if isinstance(member, staticmethod | classmethod):
        return member.__func__
    if isinstance(member, FunctionType) or not hasattr(type(member), "__get__"):
        return member
    return getattr(member, "fget", None) or getattr(member, "func", None)
