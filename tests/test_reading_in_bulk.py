"""The readers' quick paths, each against a slow and obvious one."""

import csv
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from knnbench.core.errors import InputError
from knnbench.data import tabulate
from knnbench.data.readers import column_types, delimited, grid, regular_text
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


@pytest.mark.parametrize("separator", ",;\t|")
def test_arrow_splits_a_text_as_it_is_split_line_by_line(separator, monkeypatch):
    def read(text):
        try:
            found = delimited.read_delimited(text, ["y"], separator=separator)
        except InputError as error:
            return str(error)
        return [array.to_pylist() for array in found.arrays], found.rows.tolist()

    rng, taken = np.random.default_rng(0), 0
    usual = ["", " ", "1", " a b ", "e\u0301", "\ufeffNA", '""', '"a;|\t,"', '" a""b"', "\\"]
    odd = ['a"b', ' "a"', '"a" ', '"a\nb"', '"', separator, "\n", "\n\n", "a " * 70_000]
    monkeypatch.setattr(regular_text, "BLOCK_CHARACTERS", 20)
    monkeypatch.setattr(regular_text, "BLOCK_ROWS", 1)
    for number in range(150):
        cells = [usual[each] for each in rng.integers(len(usual), size=18)]
        cells[rng.integers(18)] = odd[number // 2 % len(odd)] if number % 2 else ""
        lines = [
            separator.join(cells[at : at + 3]) * (rng.random() > 0.1) for at in range(0, 18, 3)
        ]
        text = "\n".join(["A title", separator.join("wxy"), *lines]) + "\n" * (number % 3)
        taken += bool(regular_text.split_regular(text, 3, separator, 3))
        with monkeypatch.context() as patched:
            patched.setattr(delimited, "split_regular", lambda *_: [])
            expected = read(text)
        assert read(text) == expected, text[:300]
    assert 75 <= taken < 150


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
