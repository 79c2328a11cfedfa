"""Parquet columns that hold a list of numbers in each row."""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from direct import fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data import limits
from knnbench.data.list_columns import ListColumn, join_lists
from own_files import read
from scratch import selection

KINDS = np.resize(["a", "b"], 40)
VALUES = np.random.default_rng(0).integers(50, size=(40, 3)) + 60 * (KINDS == "b")[:, None]
TYPES = [pa.list_(pa.float32()), pa.large_list(pa.int16()), pa.list_(pa.float64(), 3)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(lists, kind=None, path="data.parquet", **others):
    columns = {"v": pa.array(lists, kind), "kind": KINDS[: len(lists)], **others}
    pq.write_table(pa.table(columns), path, row_group_size=7)
    return path


def reduce(flags):
    main(f"reduce data.parquet --target kind --no-estimate {flags}".split())


@pytest.mark.parametrize("kind", TYPES)
def test_a_list_is_that_many_inputs(kind):
    table = read(write(VALUES.tolist(), kind, x=np.arange(40) / 2), target="kind")
    assert table.input_names == ("v[0]", "v[1]", "v[2]", "x")
    np.testing.assert_array_equal(table.inputs, np.c_[VALUES, np.arange(40) / 2])


def test_the_numbers_keep_every_bit():
    values = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)
    np.testing.assert_array_equal(read(write(list(values)), target="kind").inputs, values)


@pytest.mark.parametrize("kind", [pa.list_(pa.int8()), pa.large_list(pa.float32())])
def test_null_lists_null_elements_and_missing_codes_are_missing(kind):
    table = read(write([[1, 2], None, [None, 4], [5, -9]], kind), target="kind", missing=[-9])
    np.testing.assert_array_equal(table.inputs, [[1, 2], [np.nan] * 2, [np.nan, 4], [5, np.nan]])


def test_settings_name_the_list_or_one_element():
    path = write(VALUES.tolist(), x=np.arange(40) / 2)
    assert read(path, target="kind", ignore=["V"]).input_names == ("x",)
    assert read(path, target="kind", ignore=["v[1]"]).input_names == ("v[0]", "v[2]", "x")
    np.testing.assert_array_equal(read(path, target="v", task="multi-target").targets, VALUES)


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ([[1], [2, 3], [4, 5]], "row 1, column 'v': the list has 1 numbers, but .* row 2 has 2"),
        ([[1, 2], [], [4, 5]], "row 2, column 'v': the list has 0 numbers"),
        ([["a"], ["b"], ["c"]], "'v' holds list<.*string>"),
        ([[[1]], [[2]], [[3]]], "'v' holds list<.*list"),
    ],
)
def test_other_lists_are_refused_until_they_are_ignored(lists, message):
    path = write(lists, x=[1.5, 2, 3])
    with pytest.raises(InputError, match=f"{message}.*`ignore`"):
        read(path, target="kind")
    assert read(path, target="kind", ignore=["v"]).input_names == ("x",)


def test_the_elements_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 100)
    with pytest.raises(InputError, match="limit of 100 values"):
        read(write(VALUES.tolist()), target="kind")


@pytest.mark.parametrize("kind", TYPES)
def test_selected_rows_are_written_as_they_were_read(kind):
    tags = [["t"] * (row % 3) for row in range(40)]
    original = pq.read_table(write(VALUES.tolist(), kind, tags=tags))
    for suffix in ("parquet", "csv", "xlsx"):
        reduce(f"--ignore tags --method 1nn -o kept.{suffix}")
        kept = read(f"kept.{suffix}", target="kind", ignore=["tags"])
        np.testing.assert_array_equal(kept.inputs, VALUES)
    assert pq.read_schema("kept.parquet").field("v").type == kind
    assert pq.read_table("kept.parquet").to_pydict() == original.to_pydict()
    assert list(pd.read_parquet("kept.parquet")) == ["v", "kind", "tags"]


def test_generated_rows_take_values_of_the_file_and_keep_the_lists_type():
    write(VALUES.tolist(), kind := pa.list_(pa.int16()))
    reduce("--method kmeans --size 2 -o kept.parquet")
    assert pq.read_schema("kept.parquet").field("v").type == kind
    kept = np.stack(pd.read_parquet("kept.parquet").v)
    assert (kept[:, None] == VALUES).any(axis=1).all()


def test_a_studys_prototypes_between_whole_numbers_are_not_rounded():
    lists = {"v": ListColumn(["v[0]", "v[1]"], pa.list_(pa.int16()))}
    assert join_lists(pd.DataFrame({"v[0]": [1.5], "v[1]": [2.0]}), lists).v[0] == [1.5, 2.0]


def test_export_writes_a_list_column(folder, monkeypatch):
    monkeypatch.chdir(folder.path)
    own = {"name": "own", "path": write(VALUES.tolist(), TYPES[0]), "target": "kind"}
    fits_run(folder, selection([own], ["random"], split={"folds": 2}))
    main(["export", "mine", "own", "random", "-o", "kept.parquet", "--configfile", "mine.yaml"])
    (rows,) = folder.folds().query("fold == 0").selected_rows
    assert pq.read_table("kept.parquet")["v"].to_pylist() == VALUES[rows].tolist()
