"""From the arrays of a file to columns: which array holds the inputs, and which the labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, InputError, Message, Setting
from knnbench.data.limits import check_shape
from knnbench.data.readers.array_files import UNNAMED, Arrays
from knnbench.data.readers.grid import TEXT, numbered_names, trimmed
from knnbench.data.roles import find_name

LABELS = "label"  # the column of a file of labels
_INPUT_NAMES = {"x", "data", "features", "fea", "inputs"}
_LABEL_NAMES = {"y", "target", "targets", "label", "labels", "gnd"}
_LARGEST_EXACT = 2**53


class Columns(NamedTuple):
    frame: pd.DataFrame  # numbers, and text that is yet to be typed
    outputs: list[str]  # those that the file marks as labels
    warnings: list[Message]


def join_arrays(
    arrays: Arrays, labels: np.ndarray | None, options: Mapping[str, Any], as_stored: bool = False
) -> Columns:
    """Put the arrays side by side. The inputs' columns are numbered, and the others named.

    Numbers become floats and text is trimmed, unless they are wanted `as_stored`.
    """
    names, has_labels = choose_arrays(arrays, options, labels is not None)
    inputs, *rest = (usable(arrays, name) for name in names)
    others = dict(zip(names[1:], rest, strict=True))
    if labels is not None:
        others = {LABELS: labels, **others}
    warnings = []
    if inputs.ndim == 2 and not _fit(len(inputs), others) and _fit(inputs.shape[1], others):
        inputs = inputs.T
        warning = f"The labels fit the {len(inputs):,} columns, so those became the rows."
        warnings.append(Message(warning))
    if not _fit(len(inputs), others):
        shapes = ", ".join(f"{name} is {_shape(array)}" for name, array in others.items())
        raise InputError(f"the numbers of rows differ: the inputs are {_shape(inputs)}, {shapes}")
    if not others and inputs.ndim != 2 and not inputs.dtype.names:
        raise InputError(
            f"it is an array of {_shape(inputs)}, not rows by columns",
            Fix("If its labels are in another file", "labels"),
        )
    frames = [_frame(inputs, None, as_stored)]
    for name, array in others.items():
        frames.append(_frame(array if len(array) == len(inputs) else array.T, name, as_stored))
    frame = pd.concat(frames, axis=1)
    check_shape(*frame.shape)
    for name in frame.columns[frame.columns.duplicated()]:
        raise InputError(f"two columns are called {name!r}; rename an array")
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return Columns(frame, list(frames[1].columns) if has_labels else [], warnings)


def usable(arrays: Arrays, name: str) -> np.ndarray:
    array, subject = arrays[name], "it" if name == UNNAMED else f"the array {name!r}"
    if isinstance(array, str):
        raise InputError(f"{subject} {array}")
    if not array.ndim or not array.size:
        raise InputError(f"{subject} has no rows")
    return array


def choose_arrays(
    arrays: Arrays, options: Mapping[str, Any], has_label_file: bool
) -> tuple[list[str], bool]:
    """Return the names of the arrays to read, and whether the second is known to be the labels."""
    if "arrays" in options:
        if UNNAMED in arrays:
            raise InputError(Setting("arrays"), " is for an .npz or .mat file with several arrays")
        chosen = [find_name(name, list(arrays), "array") for name in options["arrays"]]
        return chosen, has_label_file or len(chosen) > 1
    names = [name for name, array in arrays.items() if isinstance(array, str) or array.ndim]
    if len(names) == 1 or UNNAMED in arrays:
        return names or [UNNAMED], has_label_file
    inputs, labels = (
        [name for name in names if name.rpartition(".")[2].lower() in usual]
        for usual in (_INPUT_NAMES, _LABEL_NAMES)
    )
    if len(inputs) == 1 and (has_label_file or len(labels) == 1):
        return inputs if has_label_file else inputs + labels, True
    vectors = [name for name in names if _is_vector(arrays[name])]
    if len(names) == 2 and len(vectors) == 1 and not has_label_file:
        # The vector could hold ids. Only its name, or numpy.savez(file, X, y), marks it as labels.
        return sorted(names, key=vectors.__contains__), vectors in (labels, ["arr_1"])
    if not names:
        raise InputError("it holds no array")
    listed = ", ".join(f"{name} ({_shape(arrays[name])})" for name in names[:30])
    raise InputError(f"it holds {listed}", Fix("To name the inputs and then the labels", "arrays"))


def _is_vector(array: np.ndarray | str) -> bool:
    return not isinstance(array, str) and array.size == max(array.shape) and not array.dtype.names


def _fit(rows: int, arrays: Mapping[str, np.ndarray]) -> bool:
    return all(
        rows in (array.shape if array.ndim == 2 else array.shape[:1]) for array in arrays.values()
    )


def _shape(array: np.ndarray | str) -> str:
    return "not readable" if isinstance(array, str) else " x ".join(map(str, array.shape))


def _frame(array: np.ndarray, name: str | None, as_stored: bool) -> pd.DataFrame:
    """A row that is an image becomes its pixels, and a record its fields."""
    if array.dtype.names:
        return pd.concat(
            [_frame(array[field], field, as_stored) for field in array.dtype.names], axis=1
        )
    values = array.reshape(len(array), -1)
    check_shape(*values.shape)
    if name is None:
        names = numbered_names(values.shape[1])
    else:
        names = [f"{name}{n + 1}" for n in range(values.shape[1])] if values[0].size > 1 else [name]
    if as_stored and values.dtype.kind in "biu":
        return pd.DataFrame(values.astype(values.dtype.newbyteorder("=")), columns=names)
    if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > _LARGEST_EXACT:
        values = values.astype(np.dtypes.StringDType())  # as floats, long ids would merge
    if values.dtype.kind in "biuf":
        return pd.DataFrame(values.astype(float), columns=names, copy=False)
    if values.dtype.kind not in "USTM":
        raise InputError(f"it holds values of the type {values.dtype}, not real numbers or text")
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "", values.astype(str))
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind == "U":
        codes = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).view(np.uint32)
        if ((codes > 0x10FFFF) | ((codes >= 0xD800) & (codes < 0xE000))).any():  # no characters
            raise InputError("its text is damaged")
    text = pd.DataFrame(values, columns=names, dtype=TEXT)
    return text if as_stored else text.apply(trimmed)
