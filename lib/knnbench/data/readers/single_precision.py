"""Widening 32-bit floats to the numbers that they are printed as: 5.1, and not 5.0999999.

A data set then gives the same table whether it is saved as Parquet or as text.
"""

import numpy as np
import pyarrow as pa

# By a float's exponent: the decimal places at which its neighbours are 1 to 10 units away.
_PLACES = -np.floor((np.arange(256) - 150) * np.log10(2)).astype(int)
# The power of ten for one place fewer. Beyond 12 places, a float times that power is not exact.
_SCALES = np.array([float(10 ** (n - 1)) if 0 < n <= 12 else np.nan for n in _PLACES.tolist()])
_SCALES[0] = 1.0  # for zeros


def as_printed(singles: np.ndarray) -> np.ndarray:
    """Return the shortest decimal number that rounds to each float, in double precision.

    With one place fewer than `_PLACES`, at most one decimal rounds to a float. If none does, the
    nearest one with all those places is the shortest. This is the idea of the Schubfach algorithm.
    """
    with np.errstate(invalid="ignore"):
        values = singles.astype(float)
        scales = _SCALES.take((singles.view(np.uint32) >> 23).astype(np.uint8))
        is_longer = _rounded(values, scales).astype(np.float32) != singles
        scales *= is_longer * np.uint8(9) + np.uint8(1)  # several times faster than a mask
        values = _rounded(values, scales)
        rest = np.flatnonzero(values.astype(np.float32) != singles)
    if len(rest):  # very small and very large numbers are really printed
        values[rest] = pa.array(singles[rest]).cast(pa.string()).cast(pa.float64())
    return values


def _rounded(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    scaled = values * scales
    return np.divide(np.rint(scaled, out=scaled), scales, out=scaled)
