"""The arrays in NumPy's .npy and .npz files and in MATLAB's .mat files. Nothing is unpickled."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.limits import check_bytes, check_shape, check_values
from knnbench.data.readers.cells import NPY_START
from knnbench.data.unpack import ZIP_START, open_zip, read_member

# Arrays by name. An unusable one is replaced by the reason, which is reported if it is chosen.
Arrays = dict[str, np.ndarray | str]
UNNAMED = ""
_SCIPY_SPARSE = {"format", "shape", "data"}
_MATLAB_HEADER, _MATLAB_COMPRESSED = 128, 15
_CHUNK = 2**14  # unpacks to at most a thousand times as much


def read_arrays(content: bytes) -> Arrays:
    if content.startswith(NPY_START):
        return {UNNAMED: _read_npy(content)}
    if not content.startswith(ZIP_START):
        return _read_mat(content)
    with open_zip(content) as archive:
        arrays = {
            name.removesuffix(".npy"): _read_npy(read_member(archive, name))
            for name in archive.namelist()
        }
    if arrays.keys() >= _SCIPY_SPARSE and arrays.keys() & {"indptr", "row", "coords", "offsets"}:
        from scipy.sparse import load_npz

        with _reading("a SciPy sparse"):
            return {UNNAMED: _dense(load_npz(io.BytesIO(content)))}
    return arrays


def mapped_npy(path: Path) -> np.ndarray:
    """Open an .npy file of any size, without reading its values."""
    with _reading("a NumPy"):
        return np.load(path, mmap_mode="r", allow_pickle=False)


def _read_npy(content: bytes) -> np.ndarray | str:
    with _reading("a NumPy"):
        file, form = io.BytesIO(content), np.lib.format
        is_old = form.read_magic(file) == (1, 0)
        shape, _, kind = (form.read_array_header_1_0 if is_old else form.read_array_header_2_0)(
            file
        )
        if kind.hasobject:
            return (
                "holds Python objects, and reading those could run any code; save it as numbers, "
                "or with .astype(str)"
            )
        # NumPy would reserve as much memory as the header states.
        _check_size((*shape, len(kind.names or [0])))
        if math.prod(shape) * kind.itemsize > len(content) - file.tell():
            raise ValueError("it is cut short")
        if math.prod(shape) * kind.itemsize < len(content) - file.tell():
            raise ValueError("more follows its first array; save several with numpy.savez")
        return np.load(io.BytesIO(content), allow_pickle=False)


def _read_mat(content: bytes) -> Arrays:
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("it is a MATLAB file of version 7.3; save it again with '-v7'")
    from scipy.io import loadmat, whosmat

    with _reading("a MATLAB"):
        _check_unpacked_size(content)
        for _, shape, kind in whosmat(io.BytesIO(content)):
            if kind != "sparse":
                _check_size(shape)
        variables = loadmat(io.BytesIO(content), simplify_cells=True)
        return dict(_usable({n: v for n, v in variables.items() if not n.startswith("__")}))


def _usable(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The fields of a struct are called like `data.X`."""
    from scipy.sparse import issparse

    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _usable(value, f"{prefix}{name}.")
        elif issparse(value):
            try:
                yield prefix + name, _dense(value)
            except InputError as error:  # such as a graph of the rows, which nobody asked for
                yield prefix + name, f"is too large: {error}"
        elif not (array := np.asarray(value)).dtype.hasobject:
            yield prefix + name, array
        elif array.dtype == object and all(np.isscalar(x) or not np.size(x) for x in array.flat):
            cells = [str(cell) if np.size(cell) else "" for cell in array.flat]
            check_bytes(4 * len(cells) * max(map(len, cells), default=0), "unpacks to")
            yield prefix + name, np.array(cells, str).reshape(array.shape)
        else:
            yield prefix + name, "is a table, an object or nested cells; save a plain matrix"


def _check_unpacked_size(content: bytes) -> None:
    """Each variable is compressed by itself, and SciPy sets no limit."""
    tag = struct.Struct("<II" if content[126:128] == b"IM" else ">II")
    start, size = _MATLAB_HEADER, 0
    while start + tag.size <= len(content):
        kind, length = tag.unpack_from(content, start)
        start, stream = start + tag.size, zlib.decompressobj()
        end = min(start + length, len(content))
        for at in range(start, end, _CHUNK) if kind == _MATLAB_COMPRESSED else []:
            size += len(stream.decompress(content[at : min(at + _CHUNK, end)]))
            check_bytes(size, "unpacks to")
        start = end


def _dense(sparse: Any) -> np.ndarray:
    _check_size(sparse.shape)
    if hasattr(sparse, "check_format"):  # a wrong index would write outside the array
        sparse.check_format()
    return sparse.toarray()


def _check_size(shape: tuple[int, ...]) -> None:
    """Either side may turn out to be the rows, so the columns are checked later."""
    check_values(math.prod(shape))
    check_shape(max(shape, default=1), 1)


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about variables that are not used
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the libraries have no one error for a damaged file
        raise InputError(f"it is not {kind} file that can be read: {error}") from None
