"""Random subsets of a given size."""

import numpy as np
from numpy.random import Generator


def sample(rng: Generator, rows: int, reduction: float) -> np.ndarray:
    """A mask that leaves out the share `reduction` of the rows, to the nearest row, but not all."""
    return rng.permutation(rows) < max(1, rows - round(reduction * rows))
