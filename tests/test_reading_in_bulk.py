"""The readers' quick paths, each against a slow and obvious one."""

import csv
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from knnbench.data import tabulate
from knnbench.data.readers import column_types, grid
from knnbench.data.readers.delimited import rows_of
from knnbench.data.readers.numbers import NUMBER, PLAIN, stored_numbers, to_numbers
from knnbench.data.table import checksum_of
from own_files import read_content, saved


def random_texts(pieces, count, longest):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(pieces, rng.integers(longest + 1))) for _ in range(count)]


def test_single_precision_is_read_as_it_is_printed():
    rng = np.random.default_rng(0)
    any_bits = rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
    usual = rng.normal(size=20_000) * 10.0 ** rng.integers(-6, 8, 20_000)
    special = [0.0, -0.0, np.inf, -np.nan, *2.0 ** np.arange(-30, 30)]
    singles = np.concatenate([any_bits, np.float32([*usual, *usual.round(2), *special])])
    printed = np.array([float(str(each)) for each in singles])
    assert stored_numbers(pa.array(singles)).tobytes() == printed.tobytes()


def test_only_what_looks_like_a_number_is_read_as_one():
    for text in set(random_texts([*"0123+-.eEx_(", "nan", "inf"], 300, 4)):
        expected = float(text) if re.fullmatch(f"{NUMBER}|[+-]?inf", text) else np.nan
        read = to_numbers(pd.Series([text], dtype=grid.TEXT), PLAIN).to_numpy()
        assert read.tobytes() == np.float64(expected).tobytes(), text


def test_lines_are_split_as_by_the_csv_module():
    for line in random_texts([*"ab ,,\t", '"a,"'], 500, 6):
        (values,) = csv.reader([line + "\n"], skipinitialspace=True)
        assert list(rows_of(line + "\n", ",")) == [(1, values)] * grid.is_filled(values)


@pytest.mark.parametrize("block_cells", [7, 500, 10**6])
def test_columns_keep_their_places_whatever_is_read_together(block_cells, tmp_path, monkeypatch):
    for module in (grid, column_types, tabulate):
        monkeypatch.setattr(module, "BLOCK_CELLS", block_cells)
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(120, 9)).astype(float)
    values[1:][rng.random((119, 9)) < 0.1] = np.nan
    values[0, 5] = np.nan  # so that no word shows in this column's first row
    frame = pd.DataFrame(values).add_prefix("x").assign(y=["a", "b"] * 60)
    for name in ("x1", "x5"):
        frame[name] = frame[name].map({0: "p", 1: "q", 2: "r"})
    table = read_content(tmp_path, frame.to_csv(index=False), target="y")
    np.testing.assert_array_equal(table.inputs, values)
    assert np.flatnonzero(table.levels).tolist() == [1, 5]
    stored = saved(frame.astype({"x0": "float32", "x2": "Int8", "x3": "string"}).to_parquet)
    assert checksum_of(read_content(tmp_path, stored, target="y")) == checksum_of(table)
