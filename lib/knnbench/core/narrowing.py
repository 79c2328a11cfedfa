"""Holding an array in fewer bytes, without changing any value."""

import numpy as np

_INTEGERS = (np.int8, np.uint8, np.int16, np.int32)
_TYPES_BY_KIND = {"i": _INTEGERS, "u": _INTEGERS, "f": (*_INTEGERS, np.float16, np.float32)}


def narrowed(array: np.ndarray) -> np.ndarray:
    """Return an array of numbers in the narrowest type that holds all of its values exactly."""
    types = map(np.dtype, _TYPES_BY_KIND.get(array.dtype.kind, ()))
    for narrow in sorted(types, key=lambda each: each.itemsize):
        if narrow.itemsize < array.itemsize:
            with np.errstate(all="ignore"):
                converted = array.astype(narrow)
            if np.array_equal(converted, array, equal_nan=True):
                return converted
    return array
