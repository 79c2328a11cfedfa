"""The report's first screen: its sentences, leaderboard, figures and warnings."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text as Label

from knnbench.measures.columns import REDUCTION, SECONDS, TEST_ACCURACY
from knnbench.measures.cost import MODEL_BYTES
from knnbench.measures.regression import MEASURES
from knnbench.report.caveats import caveats
from knnbench.report.costs import cost_of
from knnbench.report.document import Collapsible, Picture, Table
from knnbench.report.figures import canvas
from knnbench.report.figures.trade_off import trade_off
from knnbench.report.full_study import FullStudy
from knnbench.report.opening import Standing, headline
from knnbench.stats.comparison import compare
from knnbench.store.results import Results
from synthetic_results import document_of, made_up, numbered, table_of, text_of

METHODS = ["ant", "bee", "cat"]
CLEAR = [[90, 88, 80]] * 20


def said(rows, measure=TEST_ACCURACY, baselines=()):
    scores = pd.DataFrame(rows, columns=METHODS[: len(rows[0])], dtype=float)
    kept = pd.Series([4, 100, 99.99], METHODS)
    result = compare(scores, measure.lower_is_better)
    return text_of([headline(Standing(result, measure, [(cost_of(REDUCTION), kept)], baselines))])


@pytest.mark.parametrize(
    ("rows", "baselines", "size", "certainty"),
    [
        (CLEAR, ["cat"], "keeps 4.0 % of the rows, and is 10.0 points above cat", "all the others"),
        (CLEAR, [], "is 2.0 points above bee, with a mean test accuracy of 90.0 %", "first of 3"),
        (CLEAR, ["ant"], "2.0 points above bee", "on 20 data sets"),
        (CLEAR[:4], ["cat"], "10.0 points above cat", "significantly better than only cat"),
        (CLEAR[:4], ["bee"], "2.0 points above bee", "significantly better than only cat"),
        (CLEAR[:2], [], "2.0 points above", "is not significantly better than any other"),
        (CLEAR[:1], [], "2.0 points above", "on 1 data set, but a test .* needs more"),
        ([[90, 88]] * 5, [], "above bee", "is not significantly better than bee"),
        ([[90, 88]] * 6, [], "above bee", "and is significantly better than bee"),
        ([[90]] * 3, [], "ant keeps 4.0 % of the rows, with a mean", "only method"),
        ([[90, 90, 90]] * 3, [], "is level with bee", "have the same scores"),
        ([[90, 90, 80]] * 9, [], "is level with bee", "joint first .*, with bee, .* than only cat"),
        ([[90, 89], [70, 79]], [], "^bee keeps 100 % .* 4.0 points above ant", "joint first"),
        (
            [[81, 80], [81, 80], [60, 80]],
            [],
            "^ant ranks first .* but is 6.0 points below",
            "is not signif",
        ),
        ([[90.004, 90]] * 2, [], "0.004 points above", "ranks first"),
        ([[1, 2, 3]], [], "^cat keeps 99.99 % of the rows", "ranks first"),
    ],
)
def test_the_sentences_are_true(rows, baselines, size, certainty):
    first, second = re.split(r"(?<=%\.) ", said(rows, baselines=baselines))
    assert re.search(size, first)
    assert re.search(certainty, second)


@pytest.mark.parametrize(("baseline", "verdict"), [("e", "including"), ("b", "though not than")])
def test_a_count_of_beaten_methods_says_whether_the_rival_is_one(baseline, verdict):
    result = compare(pd.DataFrame([[5, 5, 1, 1, 1]] * 20, columns=[*"abcde"]))
    text = headline(Standing(result, TEST_ACCURACY, baselines=[baseline])).detail
    assert text.endswith(f"better than 3 of the other 4, {verdict} {baseline}.")


def test_the_sentences_follow_a_measure_for_which_lower_is_better():
    error = MEASURES["arrmse"]
    assert re.match(r"bee .* 0.125 better than ant, .* of 0.500\.", said([[0.625, 0.5]], error))
    assert re.match("ant .* 0.100 worse than bee", said([[0.4, 0.5]] * 2 + [[1, 0.5]], error))


def test_costs_are_written_in_their_own_units():
    sizes = [cost_of(MODEL_BYTES).text(each) for each in (12, 1234, 250_000, 3.2e7)]
    times = [cost_of(SECONDS).text(each) for each in (0, 0.00042, 0.25, 61)]
    assert " ".join(sizes + times).split() == [
        *("12", "B", "1.2", "kB", "250", "kB", "32", "MB"),
        *("0", "ms", "0.42", "ms", "250", "ms", "61", "s"),
    ]


def test_a_long_leaderboard_has_the_leaders_and_the_baseline():
    results = made_up("selection", numbered("d", 2), [*numbered("m", 13), "1nn"])
    document = document_of(results)
    board, means = table_of(document, "leaderboard"), table_of(document, "means")
    assert (len(board), len(means), list(board)[-1]) == (9, 14, "1nn")
    for method, row in board.items():
        folds = results.folds[results.folds.method == method]
        assert row["Rows kept"].value == pytest.approx(100 - folds.reduction.mean())
        assert row["CPU time"].value == pytest.approx(folds.seconds.mean())
        assert row["Test accuracy %"].value == pytest.approx(folds.test_accuracy.mean())
        assert row["Mean rank"].value == means[method]["Mean rank by test accuracy"].value
    assert "above 1nn" in document.opening[0].text
    names = [each.name for each in document.blocks() if isinstance(each, Picture)]
    assert names[:3] == ["test-accuracy-ranks-leaders", "accuracy-reduction", "test-accuracy-ranks"]


def test_a_classification_study_opens_with_sizes_and_times_and_shows_one_test():
    study, folds = made_up("selection", numbered("d", 6), METHODS)
    size = folds.method.map({"ant": 2500, "bee": 4e6, "cat": 80})
    folds = folds.assign(model_bytes=size, predict_seconds=size / 1e6)
    document = document_of(Results(study | {"task": "classification"}, folds))
    finding, board, *pictures = document.opening
    assert text_of([finding]).startswith("ant has a model of 2.5 kB")
    assert board.header[3:] == ["Model size", "Prediction time", "Fit time"]
    assert [each.name for each in pictures] == [
        "test-accuracy-ranks", "accuracy-model-size", "accuracy-prediction-time",
    ]  # fmt: skip
    shown = [b.name for s in document.sections for b in s.blocks if isinstance(b, Table)]
    assert shown == ["means", "test-accuracy-pairs", "test-accuracy"]
    for name in ("wilcoxon", "effects", "omnibus", "all-pairs", "control", "within"):
        assert table_of(document, f"test-accuracy-{name}")


def test_a_size_that_is_undefined_is_not_claimed_or_drawn():
    study, folds = made_up("selection", numbered("d", 2), METHODS)
    size = np.where((folds.method == "ant") & (folds.dataset == "d1"), np.nan, 900)
    folds = folds.assign(model_bytes=size, predict_seconds=0.0)
    finding, board, _, by_size, *_ = document_of(
        Results(study | {"task": "classification"}, folds)
    ).opening
    assert finding.text.startswith("ant is ")
    assert [row[3].text.split()[0] for row in board.rows] == ["undefined", "900", "900"]
    assert "model size of ant is undefined" in by_size.note


def test_names_in_the_figure_of_costs_cover_nothing_and_none_is_lost(monkeypatch):
    figures, names = [], numbered("a-method-", 14)
    monkeypatch.setattr(canvas, "finish", lambda wide, *rest: figures.extend([wide, rest[-1]]))
    points = pd.DataFrame(np.random.default_rng(0).random((14, 2)) ** 4, names, ["x", "y"])
    trade_off(points, "", TEST_ACCURACY, names, canvas.method_styles(names), "", "", "")
    for figure in figures:
        [axes], [legend] = figure.axes, figure.legends
        assert sorted(each.get_text() for each in [*axes.texts, *legend.texts]) == sorted(names)
        FigureCanvasAgg(figure).draw()
        boxes = [Label.get_window_extent(each) for each in axes.texts]
        assert len(boxes) > 4
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        assert not any(box.count_contains(axes.transData.transform(points)) for box in boxes)


def warned(facts, gap=2, **study):
    """ant ranks first, but only because of d0 and d1. `facts` are added to the data sets."""
    results = made_up("selection", numbered("d", 3), METHODS[:2])
    folds = results.folds
    folds["test_accuracy"] = 80 + gap * ((folds.method == "ant") != (folds.dataset == "d2"))
    for dataset in results.study["datasets"]:
        dataset |= facts.get(dataset["name"], {})
    full = FullStudy(replace(results, study=results.study | study))
    return caveats(full, Standing(full.summary().compare(TEST_ACCURACY), TEST_ACCURACY))


@pytest.mark.parametrize(
    "fact",
    [
        {"copied_share": 0.2},
        {"between_levels": ["ant"]},
        {"unseen_classes": {"yew": 0.1}},
        {"warning": "Its class is doubtful."},
    ],
)
def test_a_caveat_is_a_warning_only_if_the_result_depends_on_its_data_sets(fact):
    [warning], [] = warned({"d0": fact, "d1": fact})
    assert warning.text.endswith("On the other data sets, bee ranks first.")
    assert len(warning.text) < 140
    [], [note] = warned({"d2": fact})
    assert "d2" in note.text
    [], [_] = warned({"d0": fact, "d1": fact}, gap=0.1)  # the two are level in practice
    [_], [] = warned(dict.fromkeys(numbered("d", 3), fact))


def test_doubts_about_a_users_file_or_code_are_always_warnings():
    own = {"d2": {"warning": "An input looks like an id.", "catalogue_name": None}}
    [data, code], [] = warned(own, warnings=["ant wrote into its rows. Return prototypes."])
    assert ("d2" in data.text, "like an id" in data.detail) == (True, True)
    assert (code.text, code.detail) == ("ant wrote into its rows.", "Return prototypes.")


def test_only_the_winners_dropped_classes_are_a_warning():
    results = made_up("selection", numbered("d", 3), METHODS[:2])
    for method, is_warned in [("bee", False), ("ant", True)]:
        dropped = [["yew"] * (each == method) for each in results.folds.method]
        document = document_of(
            replace(results, folds=results.folds.assign(dropped_classes=dropped))
        )
        assert ("dropped a whole class" in text_of(document.opening, "warning")) == is_warned
        [section] = (each for each in document.sections if each.title == "By class")
        assert isinstance(section.blocks[0], Collapsible)
        assert table_of(document, "dropped-classes")["d0"]["Method"].text == method
