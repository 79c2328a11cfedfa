"""What a report says. The files that it is written to are in test_report_exports.py."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from knnbench.measures.columns import BALANCE, SECONDS, TEST_ACCURACY
from knnbench.report import selection_sections, significance_tables
from knnbench.report.conclusions import finding
from knnbench.report.document import Picture, Table
from knnbench.report.figures.canvas import method_styles
from knnbench.report.figures.ranks import cd_diagram
from knnbench.report.figures.trade_off import pareto_front
from knnbench.report.opening import Standing, opening
from knnbench.report.score_tables import score_cells, score_table
from knnbench.report.study_description import describe_study
from knnbench.report.study_means import Summary
from knnbench.report.t_tests import t_tests_by_dataset
from knnbench.report.wording import p_value
from knnbench.stats.comparison import compare
from synthetic_results import (
    bibtex_of,
    document_of,
    made_up,
    numbered,
    report_of,
    table_of,
    text_of,
)

METHODS = ["first", "second", "third"]


@pytest.fixture(scope="module")
def errors():
    results = made_up("multi-target", numbered("d", 8), METHODS, alpha=0.1)
    return results, document_of(results, draw=True)


def pictures(document):
    return {each.name: each for each in document.blocks() if isinstance(each, Picture)}


def drawn(picture):
    """Return the methods from left to right, and each bar's level and the methods it touches."""
    svg = ElementTree.fromstring(picture.svg)
    lines = [
        (group.get("id"), [float(each) for each in re.findall(r"[\d.]+", group[0].get("d"))])
        for group in svg.iterfind(".//{*}g[@id]")
        if len(group) and group[0].get("d")
    ]
    names = [
        text.text.rpartition(" (")[0] for text in svg.iterfind(".//{*}text") if "(" in text.text
    ]
    stems = [xy[0] for name, xy in lines if name.startswith("line2d") and len(xy) == 6]
    places = dict(zip(names, stems, strict=True))
    bars = [
        (xy[1], [method for method, x in places.items() if xy[0] < x < xy[2]])
        for name, xy in lines
        if "-bar-" in name
    ]
    return sorted(places, key=places.get), bars


def diagram_of(rows):
    result = compare(pd.DataFrame(rows, columns=list("abc")))
    return drawn(cd_diagram(result, method_styles(result.methods), TEST_ACCURACY))[1]


def test_a_group_of_two_has_its_bar_and_a_lone_method_none():
    [(_, members)] = diagram_of([[3, 3, 1]] * 20)
    assert members == ["a", "b"]


def test_overlapping_groups_have_separate_bars_on_separate_levels():
    (upper, first), (lower, second) = diagram_of([[3, 2, 1]] * 6)
    assert (first, second) == (["a", "b"], ["b", "c"])
    assert upper != lower


def test_bars_touch_just_their_groups_among_many_close_ranks():
    scores = np.random.default_rng(0).normal(size=(60, 25)) + np.arange(25) / 12
    result = compare(pd.DataFrame(scores, columns=numbered("m", 25)))
    picture = cd_diagram(result, method_styles(result.methods), TEST_ACCURACY)
    _, bars = drawn(picture)
    assert [members for _, members in bars] == result.groups

    phone = ElementTree.fromstring(picture.for_phones[0])  # where the bars stand upright
    rows = {each.text.split()[0]: float(each.get("y")) for each in phone.iterfind(".//{*}text")}
    bars = [each for each in phone.iterfind(".//{*}g[@id]") if "-bar-" in each.get("id")]
    ends = [list(map(float, re.findall(r"[\d.]+", bar[0].get("d"))))[1::2] for bar in bars]
    assert [[name for name in rows if a < rows[name] < b] for a, b in ends] == result.groups


def test_text_plot_and_tables_agree_when_lower_is_better(errors):
    results, document = errors
    assert results.folds.groupby("method").arrmse.mean().idxmin() == "first"
    said = text_of(document.blocks())
    assert "(lower is better) on 8 data sets, first ranks first" in said
    assert "are significantly better than third." in said
    assert drawn(pictures(document)["arrmse-ranks"])[0] == METHODS
    assert table_of(document, "arrmse-pairs")["first"]["third"].value == "better"
    assert table_of(document, "arrmse-wilcoxon")["third"]["first"].value == "worse"
    assert re.search(r"^first .* better than second, .* aRRMSE of 0\.6", document.opening[0].text)
    assert table_of(document, "arrmse-effects")["first"]["Median advantage"].value > 0
    assert table_of(document, "means")["first"]["aRRMSE"].bold


def test_a_pair_has_one_p_for_each_test_wherever_it_is_shown(errors):
    _, document = errors
    matrix, listed = table_of(document, "arrmse-pairs"), table_of(document, "arrmse-all-pairs")
    for ahead, row in listed.items():
        behind = row["Behind"].text
        assert matrix[ahead][behind].small_print[0] == row["Nemenyi"].text
        assert matrix[behind][ahead].csv_extras["p"] == row["Nemenyi"].value
    against_first = table_of(document, "arrmse-control")[listed["first"]["Behind"].text]
    assert against_first["Unadjusted"].value == listed["first"]["Unadjusted"].value

    two = document_of(made_up("multi-target", numbered("d", 7), METHODS[:2]))
    shown = [table_of(two, f"arrmse-{name}")["first"]["second"] for name in ("pairs", "wilcoxon")]
    assert [cell.small_print[0] for cell in shown] == ["0.0156"] * 2
    assert "p = 0.0156" in text_of(two.blocks())


def test_the_studys_alpha_is_used_everywhere(errors):
    _, document = errors
    texts = " ".join(
        getattr(each, "note", None) or getattr(each, "text", "") for each in document.blocks()
    )
    assert set(re.findall(r"(?:at|level of) (0\.\d+)", texts)) == {"0.1"}
    assert "critical difference 1.03" in texts  # 2.052 * sqrt(3 * 4 / (6 * 8))


def test_a_cell_is_the_mean_and_deviation_of_its_folds(errors):
    results, document = errors
    folds = results.folds.query("dataset == 'd2' and method == 'second'")
    cell = table_of(document, "arrmse")["d2"]["second"]
    assert (cell.value, cell.csv_extras["sd"]) == pytest.approx(
        (np.mean(folds.arrmse), np.std(folds.arrmse, ddof=1))
    )
    assert cell.csv_extras["median k"] == np.median(folds.k)
    pooled = np.sqrt(np.sum(folds.sse.tolist(), 0) / np.sum(folds.baseline_sse.tolist(), 0))
    assert table_of(document, "pooled-arrmse")["d2"]["second"].value == pytest.approx(pooled.mean())
    last = np.mean(
        [(e[1] / b[1]) ** 0.5 for e, b in zip(folds.sse, folds.baseline_sse, strict=True)]
    )
    assert table_of(document, "rrmse-by-target")["d2"]["second"].value == pytest.approx(last)


def test_folds_are_paired_by_number_not_by_position(errors):
    results, document = errors
    shuffled = document_of(replace(results, folds=results.folds.sample(frac=1, random_state=0)))
    assert table_of(shuffled, "arrmse-within") == table_of(document, "arrmse-within")


def test_no_pair_counts_unless_the_friedman_test_rejects():
    rows = [[9, 1, *np.roll(range(2, 9), shift)] for shift in range(7)]
    rows += [[1, 9, *range(2, 9)]]
    result = compare(pd.DataFrame(rows, columns=list("abcdefghi")), alpha=0.002)
    assert result.rank_tests.nemenyi.min() <= result.alpha < result.friedman.p
    assert (result.wins, len(result.groups)) == ([], 1)
    assert "no significant difference" in finding(result, "score")


def test_the_pareto_front():
    points = pd.DataFrame({"x": [100, 5, 6, 1, 1, 2], "y": [90, 88, 88, 80, 80, 79]}, [*"abcdef"])
    assert pareto_front(points, TEST_ACCURACY) == list("deba")
    assert pareto_front(points, TEST_ACCURACY._replace(lower_is_better=True)) == list("def")


def test_rounding_never_carries_a_p_across_alpha():
    assert [p_value(p, 0.05) for p in (0.05004, 0.04996, 1e-9)] == ["0.05004", "0.0500", "<0.0001"]


def test_a_partial_report_names_its_gaps_and_uses_complete_data_sets_only():
    missing = [("d1", "second"), *(("d3", method) for method in METHODS)]
    results = made_up("selection", numbered("d", 4), METHODS, missing)
    document = document_of(results)
    assert document.title.endswith("(partial)")
    assert re.search("partial.*second on d1 and d3; first on d3", text_of(document.opening))
    assert "on 2 data sets (leaving out 2 with missing scores)" in document.opening[0].detail
    cells = table_of(document, "test-accuracy")["d1"]
    assert (cells["second"].text, cells["first"].bold) == ("missing", False)
    complete = results.folds.query("dataset in ('d0', 'd2') and method == 'first'")
    mean = table_of(document, "means")["first"]["Test accuracy %"].value
    assert mean == pytest.approx(complete.test_accuracy.mean())
    assert table_of(document, "test-accuracy-pairs")["first"]["third"].small_print[1] == "2/0/0"
    assert table_of(document, "datasets")["d3"]["Rows"].text == "not read"


@pytest.mark.parametrize("task", ["selection", "multi-target"])
@pytest.mark.parametrize("finished", [[], [("d0", "first")]])
def test_a_partial_report_needs_no_complete_data_set(tmp_path, task, finished):
    runs = [(dataset, method) for dataset in ("d0", "d1") for method in METHODS]
    results = made_up(task, ["d0", "d1"], METHODS, [run for run in runs if run not in finished])
    page = report_of(results, tmp_path).read_text()
    assert "No data set is left" in page
    assert not re.search(r">(nan|undefined|None)\b", page)


def test_an_undefined_error_is_named_and_left_out():
    results = made_up("multi-target", numbered("d", 3), METHODS[:1])
    results.folds.loc[0, "arrmse"] = np.nan
    results.folds.at[0, "undefined_targets"] = ["flat"]
    document = document_of(results)
    assert re.search("out d0, where aRRMSE is undefined.*predicts flat", text_of(document.opening))
    assert table_of(document, "arrmse")["d0"]["first"].text == "undefined"
    mean = results.folds.query("dataset != 'd0'").arrmse.mean()
    assert table_of(document, "means")["first"]["aRRMSE"].value == pytest.approx(mean)


def test_entries_on_the_same_rows_count_once_and_show_what_strata_cost():
    results = made_up("selection", ["whole", "cut"], METHODS[:2])
    results.study["datasets"][1]["table"] = "whole"
    results.study["datasets"][1]["split"] |= {"kind": "stratified", "strata": 3}
    document = document_of(results)
    assert "on one data set, whole," in text_of(document.blocks())
    assert "on 1 data set, but" in document.opening[0].detail
    whole, cut = results.folds.query("method == 'second'").groupby("dataset").reduction.mean()[::-1]
    row = table_of(document, "stratification")["cut"]
    assert row["Reduction %: change"].value == pytest.approx(cut - whole)
    assert row["CPU seconds: ratio"].value == pytest.approx(4)
    assert "cano2005stratification" in bibtex_of(document)


def test_the_signs_of_the_holm_table_follow_the_adjusted_p():
    # A win on each of six data sets has p = 1/32, and 3/32 among three pairs; on seven, 3/64.
    for datasets, word, beaten in [(6, "not significant", 0), (7, "better", 2)]:
        result = compare(pd.DataFrame([[3, 2, 1]] * datasets, columns=list("abc")))
        _, _, cell, _, _, count = significance_tables.wilcoxon_matrix(result, TEST_ACCURACY).rows[0]
        assert (cell.value, count.value, cell.csv_extras["unadjusted"]) == (word, beaten, "better")
        assert float(cell.small_print[0]) == pytest.approx(6 / 2**datasets, abs=1e-4)


@pytest.mark.parametrize(
    ("scores", "measure", "shown"),
    [
        ([95.333, 95.327, 90.111], TEST_ACCURACY, ["*95.333", "95.327", "90.11"]),
        ([95.33301, 95.33304, 95.33], TEST_ACCURACY, ["95.33301", "*95.33304", "95.33000"]),
        ([0.125, 0.125 + 1e-16, 0.1], TEST_ACCURACY, ["*0.13", "*0.13", "0.10"]),
        ([0.00004, 0.00002, 1.5], SECONDS, ["0.00004", "*0.00002", "1.500"]),
    ],
)
def test_cells_that_read_the_same_are_bold_alike(scores, measure, shown):
    assert ["*" * c.bold + c.text for c in score_cells(pd.Series(scores), measure)] == shown


@pytest.mark.parametrize("sign", [1, -1])
def test_a_best_mean_without_the_best_rank_is_explained(sign):
    measure = TEST_ACCURACY._replace(lower_is_better=sign < 0)
    scores = sign * pd.DataFrame({"a": [81, 81, 60, 0], "b": [80, 80, 80, 9]}, list("wxyz"))
    table = score_table(scores, measure, "", countable=list("wxy"))
    means, ranks = ([(cell.value, cell.bold) for cell in row[1:]] for row in table.footer)
    assert means == [(sign * 74, False), (sign * 80, True)]
    assert ranks == [(4 / 3, True), (5 / 3, False)]
    assert "The means leave out z." in table.note
    shown = opening(Standing(compare(scores[:3], sign < 0), measure), method_styles("ab"), 3)
    for text in (table.note, text_of(shown, "warning")):
        assert "b has the best mean (" in text
        assert re.search(r"a beats b on 2 of 3 .* by 20\.00 on y\.", text)


def test_every_caption_names_its_measure(errors):
    about_no_measure = {"datasets", "parameters", "versions", "leaderboard"}
    exhibits = [each for each in errors[1].blocks() if isinstance(each, Table | Picture)]
    for each in exhibits:
        assert each.name in about_no_measure or re.search("RRMSE|CPU", each.title), each.name
    [table] = t_tests_by_dataset(Summary(made_up("selection", ["d"], METHODS)), BALANCE)
    assert table.title.endswith(BALANCE.name)
    assert f"{BALANCE.name} (first method minus second)" in table.note


def test_convergence_is_of_the_folds_of_the_means_and_marks_their_values(monkeypatch):
    results = made_up("selection", numbered("d", 3), METHODS)
    folds = results.folds
    folds.loc[0, "test_accuracy"] = np.nan  # so the means leave d0 out
    folds.at[len(folds) - 1, "convergence"] = None
    monkeypatch.setattr(selection_sections.figures, "convergence", lambda *arguments: arguments)
    monkeypatch.setattr(selection_sections, "collapsed", lambda picture: picture)
    [(curves, returned, _, note)] = selection_sections.convergence(Summary(results))
    counted = folds.query("dataset != 'd0' and method == 'first'")
    assert list(curves) == METHODS[:2]
    assert curves["first"] == pytest.approx(np.mean(counted.convergence.tolist(), axis=0))
    expected = counted[["train_accuracy", "reduction"]].mean()
    assert returned.loc["first"].tolist() == pytest.approx(expected.tolist())
    assert re.search("over 2 data sets.*in only some folds.*: third", note)


def test_the_protocol_says_which_splits_keep_the_class_proportions():
    results = made_up("selection", ["folds", "share", "head", "days"], METHODS)
    _, share, head, days = (each["split"] for each in results.study["datasets"])
    share |= {"kind": "holdout", "test_share": 0.3}
    head |= {"kind": "holdout", "train_rows": 9}
    days["kind"] = "time"
    summary = Summary(results)
    text = describe_study(summary, summary.compare(TEST_ACCURACY))[0].text
    assert "class proportions were kept for folds and share; not kept for head and days." in text
