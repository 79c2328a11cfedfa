"""A matrix within a JSON record: either a list of rows, or packed into a short text."""

import base64
import io
import zlib

import numpy as np

from knnbench.core.narrowing import narrowed

StoredMatrix = list[list[float]] | str


def packed(matrix: np.ndarray) -> str:
    """Return the matrix as an .npy file of its narrowest exact type, in zlib and base64."""
    np.save(file := io.BytesIO(), narrowed(matrix))
    return base64.b64encode(zlib.compress(file.getvalue(), level=1)).decode()


def unpacked(stored: StoredMatrix) -> np.ndarray:
    if not isinstance(stored, str):
        return np.array(stored)
    return np.load(io.BytesIO(zlib.decompress(base64.b64decode(stored)))).astype(float)
