"""Matching new rows to a model's inputs, and the rule for a new level."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from knnbench.core.errors import InputError
from knnbench.data.matching import inputs_of
from knnbench.data.table import NEW_LEVEL
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor

GAP = np.nan


def matched(column, levels=(), **options):
    """Few rows and many are taken out of a frame in different ways, so both are checked."""
    few = pd.DataFrame({"other": "x", "a": column})
    inputs = inputs_of(few, ["a"], [levels], **options)
    many = inputs_of(pd.concat([few] * 20), ["a"], [levels], **options)
    np.testing.assert_array_equal(many, np.tile(inputs, (20, 1)))
    return inputs[:, 0]


@pytest.mark.parametrize(
    ("levels", "column", "expected"),
    [
        (["1", "2"], [2, 1, 3], [1, 0, NEW_LEVEL]),
        (["1", "2"], [2.0, np.nan], [1, GAP]),
        (["1", "2"], ["2", " 1 ", "1.00", "02", "2,0", "1,000"], [1, 0, 0, 1, 1, NEW_LEVEL]),
        (["1", "2"], pd.Categorical([2, None, 1]), [1, GAP, 0]),
        (["1", "2"], pd.array([2, None], "Int8"), [1, GAP]),
        (["007", "010"], [10, 7], [1, 0]),
        (["01", "1"], ["01", "1", 1.0, "001"], [0, 1, 1, NEW_LEVEL]),
        (["9007199254740992", "9007199254740993"], [2**53 + 1, 2**53 + 2], [1, NEW_LEVEL]),
        (["0.1", "0.2"], np.float32([0.2, 0.1]), [1, 0]),
        (["false", "true"], [True, False], [1, 0]),
        (["False", "True"], ["TRUE", "0", "yes"], [1, 0, NEW_LEVEL]),
        (["a", "A"], ["A", "a ", " A"], [1, 0, 1]),
        (["café", "New York"], ["cafe\u0301", "new  york.", "Paris"], [0, 1, NEW_LEVEL]),
        (["a", "b"], ["", "?", "NA", None, " "], [GAP] * 5),
        (["EU", "NA"], ["NA", " NA", "null"], [1, 1, GAP]),
        (["=a", "b"], ["'=a"], [0]),
        (["2024-02-01", "2024-02-02"], pd.to_datetime(["2024-02-02", None]), [1, GAP]),
        (["2024-02-01 00:00:00"], [date(2024, 2, 1), date(2024, 2, 2)], [0, NEW_LEVEL]),
    ],
)
def test_a_level_matches_however_it_is_typed(levels, column, expected):
    np.testing.assert_array_equal(matched(column, levels), expected)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["1.5", " -2e1 ", "1 500", "", "?", "N/A", None], [1.5, -20, 1500, *[GAP] * 4]),
        (pd.array([1, None], "Int64"), [1, GAP]),
        (pd.array([True, None], "boolean"), [1, GAP]),
        (pd.array([1.5, None], "float64[pyarrow]"), [1.5, GAP]),
        ([None], [GAP]),
        ([1, "2", Decimal("2.5"), pd.NA], [1, 2, 2.5, GAP]),
        (pd.Categorical([3, None]), [3, GAP]),
        (["True", "false"], [1, 0]),
    ],
)
def test_a_numeric_input_takes_numbers_of_any_type(column, expected):
    np.testing.assert_array_equal(matched(column), expected)


def test_stated_marks_replace_the_usual_ones():
    missing = ["-999", "none"]
    np.testing.assert_array_equal(matched(["-999.0", "none", "1"], missing=missing), [GAP, GAP, 1])
    np.testing.assert_array_equal(matched([-999, 1], missing=missing), [GAP, 1])
    levels = matched(["-999.0", "none", "NA"], ["a"], missing=missing)
    np.testing.assert_array_equal(levels, [GAP, GAP, NEW_LEVEL])


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["1", "ten"], "row 1, column 'a': 'ten' is not a number"),
        ([1, np.inf], "row 1, column 'a': 'inf' is infinite"),
        (pd.to_datetime(["2024-02-02"]), "row 0, column 'a'.*not a number"),
    ],
)
def test_a_numeric_input_refuses_other_values(column, cause):
    with pytest.raises(InputError, match=cause):
        matched(column)


def test_columns_are_found_by_name_in_any_order():
    frame = pd.DataFrame([[1, 2, 3, 4]], columns=[" B ", 0, "a", "A"])
    assert inputs_of(frame, ["A", "a", "b", "0"], [()] * 4).tolist() == [[4, 3, 1, 2]]
    with pytest.raises(InputError, match="column 'a', which is missing"):
        inputs_of(frame[["A"]], ["A", "a"], [()] * 2)
    with pytest.raises(InputError, match="2 columns are called 'a'"):
        inputs_of(frame[["a", "a"]], ["a"], [()])


def test_a_list_column_gives_its_elements():
    names, levels = ["v[1]", "a", "v[0]"], [()] * 3
    frame = pd.DataFrame({"v": [np.array([1.0, 2.0]), None], "a": 5})
    np.testing.assert_array_equal(inputs_of(frame, names, levels), [[2, 5, 1], [GAP, 5, GAP]])
    np.testing.assert_array_equal(inputs_of(frame[1:], names, levels), [[GAP, 5, GAP]])
    with pytest.raises(InputError, match="has 3 numbers, but the model needs 2"):
        inputs_of(pd.DataFrame({"v": [[1, 2, 3]], "a": 5}), names, levels)


def preprocessor_of(metric):
    inputs = np.array([[0.0], [1], [2], [2]])
    return fit_preprocessor(inputs, np.array([3]), np.array([0, 1, 0, 1]), metric)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_a_new_level_is_equally_far_from_all_levels(distance):
    preprocessor, points = preprocessor_of(Metric(distance))
    new = preprocessor.transform(np.array([[NEW_LEVEL]], float))
    distances = k_nearest(points, 4, new).squared_distances
    assert distances.min() == distances.max() > 0
    in_matrix = np.abs(preprocessor.matrix(points.values) - preprocessor.matrix(new)).sum(axis=1)
    assert in_matrix.min() == in_matrix.max() > 0


@pytest.mark.parametrize(
    "metric", [Metric(nominal="ordinal"), Metric("cosine", "ordinal"), Metric(nominal="hvdm")]
)
def test_a_new_level_is_a_gap_where_levels_have_values(metric):
    new, gap, first = preprocessor_of(metric)[0].transform(np.array([[NEW_LEVEL], [GAP], [0]]))
    assert new.tolist() == gap.tolist() != first.tolist()
