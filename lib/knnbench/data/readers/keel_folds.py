"""KEEL's partition files, as one table with a column for the fold."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, about
from knnbench.data.limits import check_shape
from knnbench.data.readers.arff import Relation, read_arff
from knnbench.data.readers.text import decode
from knnbench.data.unpack import read_stored

KEEL_FOLD = "(partition file)"  # the column that is added for it


def read_keel_folds(paths: list[Path], encoding: str | None) -> Relation:
    """Join the rows of the test files. `paths` has each fold's training file and test file."""
    tests: list[pd.DataFrame] = []
    for path in paths[1::2]:
        with about(path):
            frame, outputs, *_ = _read_like(path, encoding, tests, paths[1])
            tests.append(frame)
            check_shape(sum(map(len, tests)), frame.shape[1])
    everything = pd.concat(tests, ignore_index=True)
    all_rows = _count_rows(everything)
    for path, test in zip(paths[::2], tests, strict=True):
        with about(path):
            train = _read_like(path, encoding, tests, paths[1]).frame
            if _count_rows(train) + _count_rows(test) != all_rows:
                raise InputError("its rows are not those of the other folds' test files")
    everything[KEEL_FOLD] = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    everything.index = pd.RangeIndex(1, len(everything) + 1, name="test row")
    return Relation(everything, outputs)


def _read_like(path: Path, encoding: str | None, read: list[pd.DataFrame], first: Path) -> Relation:
    relation = read_arff(decode(read_stored(path), encoding))
    if read and not relation.frame.dtypes.equals(read[0].dtypes):
        raise InputError(f"its attributes are not those of {first}")
    return relation


def _count_rows(frame: pd.DataFrame) -> Counter[int]:
    return Counter(pd.util.hash_pandas_object(frame, index=False))
