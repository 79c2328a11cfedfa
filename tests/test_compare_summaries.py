"""Rows that are no data sets, and columns that are no methods."""

import numpy as np
import pandas as pd
import pytest

from knnbench.cli import main
from knnbench.data.readers.scores import Choices
from knnbench.data.readers.scores.intruders import Certainty, find_intruders
from score_tables import SCORES, Compare, assert_scores, assert_shape

RANKS = SCORES.rank(axis=1, ascending=False)
STATISTICS = {
    "mean": SCORES.mean().round(3),
    "median": SCORES.median().round(3),
    "sum": SCORES.sum().round(2),
    "standard deviation": SCORES.std().round(3),
    "mean rank": RANKS.mean().round(2),
    "count of wins": (RANKS == 1).sum(),
}


@pytest.fixture
def compare(tmp_path, capsys):
    return Compare(tmp_path, capsys)


def with_rows(table, **rows):
    """Each is (its place, its values)."""
    for name, (place, values) in rows.items():
        row = pd.DataFrame([list(values)], [name], table.columns)
        table = pd.concat([table[:place], row, table[place:]]).rename_axis("dataset")
    return table


def found_in(table, decimals=3):
    units = table * 0 + 10.0**-decimals
    rows, columns = find_intruders(table, units, Choices(), (), ())
    found = rows | columns
    return {name: what for name, (what, how) in found.items() if how > Certainty.POSSIBLE}


@pytest.mark.parametrize(
    ("statistic", "place"), [*zip(STATISTICS, [3, 0, 6, 2, 4, 6], strict=True)]
)
def test_a_summary_is_known_by_its_values(compare, statistic, place):
    path = compare.saved(with_rows(SCORES, xyz=(place, STATISTICS[statistic])))
    try:
        said = compare.json(path)["read"]["ignored"]["xyz"]
    except SystemExit as stop:
        said = str(stop)
        assert_shape(compare.settled(path, "--ignore xyz"))
    assert f"the {statistic} of the others" in said


@pytest.mark.parametrize("places", [(6, 7, 8, 9), (0, 3, 5, 8)])
def test_summaries_do_not_hide_each_other(places):
    names = ["mean", "sum", "median", "count of wins"]
    rows = {
        key: (at, STATISTICS[name]) for key, at, name in zip("pqrs", places, names, strict=True)
    }
    assert set(found_in(with_rows(SCORES, **rows))) == set("pqrs")


def test_summary_rows_with_a_summary_column_and_a_size(compare):
    table = SCORES.assign(xyz=SCORES.mean(axis=1).round(3))
    table.insert(0, "koko", [150, 4177, 214, 690, 178, 20000])
    means, ranks = [np.nan, *table.mean()[1:].round(3)], [np.nan, *STATISTICS["mean rank"], np.nan]
    read = compare.read(with_rows(table, p=(6, means), q=(7, ranks)))
    assert_scores(read.scores)
    assert set(read.ignored) == {"p", "q", "xyz", "koko"}


def test_a_total_that_takes_in_the_mean_does_not_hide_it():
    table = with_rows(SCORES, p=(6, SCORES.mean().round(4)))
    assert set(found_in(with_rows(table, q=(7, table.sum())), 4)) == set("pq")


def test_the_means_of_groups_of_data_sets():
    table = with_rows(
        SCORES, p=(3, SCORES[:3].mean()), q=(7, SCORES[3:].mean()), r=(8, SCORES.mean())
    )
    assert set(found_in(table.round(3))) == set("pqr")


def test_a_mean_of_unrounded_scores_need_not_be_that_of_the_printed_ones():
    exact = SCORES + 0.00049 * np.sign(np.random.default_rng(0).normal(0.5, 1, SCORES.shape))
    assert set(found_in(with_rows(SCORES, p=(6, exact.mean().round(4))))) == {"p"}


def test_a_summary_is_left_out_of_a_long_or_a_transposed_table(compare):
    table = with_rows(SCORES, xyz=(6, SCORES.mean().round(4)))
    assert_scores(compare.read(table.T.rename_axis("method")).scores)
    assert_scores(compare.read(table.reset_index().melt("dataset")).scores)


def test_a_mean_row_does_not_make_five_wins_significant(compare, capsys):
    five = SCORES.drop("yew")[["ant", "bee"]]
    path = compare.saved(with_rows(five, **{"Mean accuracy": (5, five.mean().round(2))}))
    main(["compare", str(path)])
    printed = " ".join(capsys.readouterr().out.split())
    assert "Read 5 data sets: oak, ash, lime, pine, teak. Read 2 methods: ant, bee." in printed
    assert "Higher is better, by default" in printed
    assert "Not counted: 'Mean accuracy'" in printed
    assert "p = 0.0625" in printed
    assert compare.json(path, "--keep", "Mean accuracy")["wilcoxon"][0]["p"] == 2 / 2**6


def test_a_match_that_may_be_chance_stops_only_a_significant_result(compare):
    rows = ["oak,0.52,0.55", "ash,0.61,0.66", "xyz,0.7,0.73", "yew,0.83,0.85", "fig,0.74,0.75"]
    text = "set,ant,bee\n" + "\n".join([*rows, "box,0.8,0.84"])
    assert len(compare.settled(compare.saved(text), "--ignore xyz")["datasets"]) == 5
    result = compare.json(compare.saved(text), "--alpha", "0.01")
    assert (len(result["datasets"]), list(result["read"]["suspects"])) == (6, ["xyz"])


@pytest.mark.parametrize(
    ("scale", "column"),
    [
        (1, [4, 8, 9, 14, 13, 16]),
        (100, [4, 8, 9, 14, 13, 60]),
        (1, [1.87, 9.35, 3.2, 41.4, 2.06, 15.5]),
        (1, SCORES.bee - SCORES.ant),
        (1, 100 * SCORES.ant + 0.1),
        (1, SCORES.max(axis=1) + SCORES.min(axis=1) + SCORES.median(axis=1)),
    ],
)
def test_a_column_on_another_scale_is_asked_about(compare, scale, column):
    path = compare.saved((scale * SCORES).assign(xyz=column).round(3))
    assert_shape(compare.settled(path, "--ignore xyz"))


def test_a_size_among_whole_scores(compare):
    table = (100 * SCORES).round().assign(xyz=[150, 210, 178, 345, 214, 270]).astype(int)
    assert compare.settled(compare.saved(table), "--keep xyz")["mean_ranks"]["xyz"] == 1


def test_a_slow_method_is_no_size():
    sizes = np.array([[0.02], [1.3], [0.4], [25], [6], [0.11]])
    assert not found_in((SCORES * sizes * [1, 1.2, 400]).round(3))


@pytest.mark.parametrize("row", ["1,1,1", "1.000,1.000,1.000", "1.0,1.0,0.9", "0.7,0.8,0.8"])
def test_a_row_of_perfect_or_round_scores_is_no_rounded_mean(compare, row):
    table = compare.read(SCORES.to_csv() + f"xyz,{row}\n")
    assert (len(table.scores), table.ignored) == (7, {})


def test_ordinary_tables_raise_no_alarm():
    rng = np.random.default_rng(0)
    for _ in range(40):
        rows, methods, decimals = rng.choice([4, 6, 12]), rng.choice([2, 3, 6]), rng.choice([2, 3])
        values = rng.uniform(0.6, 1, (rows, 1)) + rng.normal(0, 0.03, (rows, methods))
        table = pd.DataFrame(
            values.clip(0, 1), list("ABCDEFGHIJKL"[:rows]), list("uvwxyz"[:methods])
        )
        assert not found_in(table.round(decimals), decimals)


def test_a_name_to_ignore_must_be_there(compare):
    assert "did you mean 'lime'" in compare.refusal(compare.saved(SCORES), "--ignore", "lima")


def test_ignoring_a_method_keeps_the_rows_that_it_won(compare):
    table = compare.read(SCORES.assign(winner=SCORES.idxmax(axis=1)), ignore=["bee"])
    assert_scores(table.scores, SCORES[["ant", "fly"]])
