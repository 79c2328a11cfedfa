"""What a report says. The files that it is written to are in test_report_exports.py."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from knnbench.report.document import Picture
from knnbench.report.figures.canvas import looks_of
from knnbench.report.figures.ranks import cd_diagram
from knnbench.report.finding import finding
from knnbench.report.selection import pareto_front
from knnbench.report.wording import p_value
from knnbench.stats.comparison import compare
from synthetic_results import document_of, made_up, numbered, report_of, table_of

METHODS = ["first", "second", "third"]


@pytest.fixture(scope="module")
def errors():
    results = made_up("multi-target", numbered("d", 8), METHODS, alpha=0.1)
    return results, document_of(results)


def pictures(document):
    return {each.name: each for each in document.blocks() if isinstance(each, Picture)}


def drawn(picture):
    """The methods from left to right, and each bar's level and the methods that it touches."""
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
    return drawn(cd_diagram(result, looks_of(result.methods), "ranks"))[1]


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
    _, bars = drawn(cd_diagram(result, looks_of(result.methods), "ranks"))
    assert [members for _, members in bars] == result.groups


def test_text_plot_and_tables_agree_when_lower_is_better(errors):
    results, document = errors
    assert results.folds.groupby("method").arrmse.mean().idxmin() == "first"
    assert "(lower is better) on 8 data sets, first ranks first" in document.opening[0].text
    assert "are significantly better than third." in document.opening[0].text
    assert drawn(pictures(document)["arrmse-ranks"])[0] == METHODS
    assert table_of(document, "arrmse-pairs")["first"]["third"].value == "better"
    assert table_of(document, "arrmse-wilcoxon")["third"]["first"].value == "worse"
    assert table_of(document, "arrmse-effects")["first"]["Median advantage"].value > 0
    assert table_of(document, "means")["first"]["aRRMSE"].bold


def test_a_pair_has_one_p_for_each_test_wherever_it_is_shown(errors):
    _, document = errors
    matrix, listed = table_of(document, "arrmse-pairs"), table_of(document, "arrmse-all-pairs")
    for ahead, row in listed.items():
        behind = row["Behind"].text
        assert matrix[ahead][behind].asides[0] == row["Nemenyi"].text
        assert matrix[behind][ahead].more["p"] == row["Nemenyi"].value
    against_first = table_of(document, "arrmse-control")[listed["first"]["Behind"].text]
    assert against_first["Unadjusted"].value == listed["first"]["Unadjusted"].value

    two = document_of(made_up("multi-target", numbered("d", 7), METHODS[:2]))
    shown = [table_of(two, f"arrmse-{name}")["first"]["second"] for name in ("pairs", "wilcoxon")]
    assert [cell.asides[0] for cell in shown] == ["0.0156"] * 2
    assert "p = 0.0156" in two.opening[0].text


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
    assert (cell.value, cell.more["sd"]) == pytest.approx(
        (np.mean(folds.arrmse), np.std(folds.arrmse, ddof=1))
    )
    assert cell.more["median k"] == np.median(folds.k)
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


def test_a_method_keeps_its_colour_in_a_figure_that_others_are_not_in(errors):
    figures, looks = pictures(errors[1]), looks_of(METHODS)
    assert {"arrmse-ranks", "rrmse-by-target", "error-against-k", "time-size"} <= figures.keys()
    second, third = (looks[method]["color"].lower() for method in METHODS[1:])
    for name, figure in figures.items():
        if name != "arrmse-wilcoxon-groups":
            assert (second in figure.svg, third in figure.svg) == (True, name != "error-against-k")
    assert len({tuple(look.values()) for look in looks_of(numbered("m", 72)).values()}) == 72


def test_no_pair_counts_unless_the_friedman_test_rejects():
    rows = [[9, 1, *np.roll(range(2, 9), shift)] for shift in range(7)]
    rows += [[1, 9, *range(2, 9)]]
    result = compare(pd.DataFrame(rows, columns=list("abcdefghi")), alpha=0.002)
    assert result.rank_tests.nemenyi.min() <= result.alpha < result.friedman.p
    assert (result.wins, len(result.groups)) == ([], 1)
    assert "no pair counts as different" in finding(result, "score")


def test_the_pareto_front():
    means = pd.DataFrame(
        {"test_accuracy": [90, 88, 88, 80, 80, 79], "reduction": [0, 95, 94, 99, 99, 98]},
        list("abcdef"),
    )
    assert pareto_front(means) == list("abde")


def test_rounding_never_carries_a_p_across_alpha():
    assert [p_value(p, 0.05) for p in (0.05004, 0.04996, 1e-9)] == ["0.05004", "0.0500", "<0.0001"]


def test_a_partial_report_names_its_gaps_and_uses_complete_data_sets_only():
    missing = [("d1", "second"), *(("d3", method) for method in METHODS)]
    results = made_up("selection", numbered("d", 4), METHODS, missing)
    document = document_of(results)
    assert document.title.endswith("(partial)")
    assert document.opening[0].text.startswith(
        "This report is partial. Missing: second on d1; every method on d3. "
    )
    cells = table_of(document, "test-accuracy")["d1"]
    assert (cells["second"].text, cells["first"].bold) == ("missing", False)
    complete = results.folds.query("dataset in ('d0', 'd2') and method == 'first'")
    mean = table_of(document, "means")["first"]["Test accuracy %"].value
    assert mean == pytest.approx(complete.test_accuracy.mean())
    assert table_of(document, "test-accuracy-pairs")["first"]["third"].asides[1] == "2/0/0"
    assert table_of(document, "datasets")["d3"]["Rows"].text == "not read"


@pytest.mark.parametrize("task", ["selection", "multi-target"])
@pytest.mark.parametrize("finished", [[], [("d0", "first")]])
def test_a_partial_report_needs_no_complete_data_set(tmp_path, task, finished):
    runs = [(dataset, method) for dataset in ("d0", "d1") for method in METHODS]
    results = made_up(task, ["d0", "d1"], METHODS, [run for run in runs if run not in finished])
    page = report_of(results, tmp_path).read_text()
    assert "No data set is left for means and tests." in page
    assert not re.search(r">(nan|undefined|None)\b", page)


def test_an_undefined_error_is_named_and_left_out():
    results = made_up("multi-target", numbered("d", 3), METHODS[:1])
    results.folds.loc[0, "arrmse"] = np.nan
    results.folds.at[0, "undefined_targets"] = ["flat"]
    document = document_of(results)
    assert re.match("d0: aRRMSE is undefined.*predicts flat", document.opening[1].text)
    assert table_of(document, "arrmse")["d0"]["first"].text == "undefined"
    mean = results.folds.query("dataset != 'd0'").arrmse.mean()
    assert table_of(document, "means")["first"]["aRRMSE"].value == pytest.approx(mean)


def test_entries_on_the_same_rows_count_once_and_show_what_strata_cost():
    results = made_up("selection", ["whole", "cut"], METHODS[:2])
    results.study["datasets"][1]["table"] = "whole"
    results.study["datasets"][1]["split"] |= {"kind": "stratified", "strata": 3}
    document = document_of(results)
    assert "on one data set, whole," in document.opening[0].text
    whole, cut = results.folds.query("method == 'second'").groupby("dataset").reduction.mean()[::-1]
    row = table_of(document, "stratification")["cut"]
    assert row["Reduction %: change"].value == pytest.approx(cut - whole)
    assert row["CPU seconds: ratio"].value == pytest.approx(4)
    assert "cano2005stratification" in document.bibtex
