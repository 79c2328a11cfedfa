"""The report's sections on noise, tuning, grids, sizes and published scores, of made-up results."""

import json
import re
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from knnbench.report import optional_sections as sections
from knnbench.report.document import Document, Picture, Table
from knnbench.report.export import as_csv
from knnbench.report.figures import canvas
from knnbench.report.full_study import FullStudy
from knnbench.report.latex import as_latex
from knnbench.report.optional_sections import grids, noise, published_scores, sizes, tuning
from knnbench.report.replication import matching_paper
from knnbench.store.results import Results
from synthetic_results import (
    PUBLISHED,
    bibtex_of,
    document_of,
    made_up,
    numbered,
    skip_drawing,
    table_of,
    text_of,
)
from test_planning import DEFAULTS, plan

DATASETS, RANKED = numbered("set", 6), ["a", "tuned", "floor"]
SWEEP = {"s (size=0.01)": (1, 70), "s (size=0.1)": (10, 95), "s (size=0.3)": (30, 94)}
SOURCE = "O'Neil & Co 2020"
THEIRS = f"PSO ({SOURCE}, other folds)"


def protocols(missing=()):
    """Under noise the order of the methods is reversed, and 40 of each fold's rows are wrong."""
    study, clean = made_up("selection", DATASETS, [*RANKED, *SWEEP])
    clean = clean.assign(train_rows=200, corrupted_rows=[[]] * len(clean), reduction=80.0)
    for name, (kept, accuracy) in SWEEP.items():
        clean.loc[clean.method == name, ["reduction", "test_accuracy"]] = 100 - kept, accuracy
    noisy = clean.assign(noise=0.2, test_accuracy=160 - clean.test_accuracy)
    noisy["corrupted_rows"] = [list(range(40))] * len(noisy)
    noisy["corrupted_kept"] = noisy.method.map({"a": 2 + noisy.fold.max(), "floor": 8})
    folds = pd.concat([clean, noisy], ignore_index=True).assign(search_seconds=0.005)
    folds["chosen"] = [json.dumps({"k": 9 if fold else 1}) for fold in folds.fold]
    folds.loc[folds.eval("method == 'floor' and dataset == 'set1' and fold == 0"), "reduction"] = 81

    methods = {each["name"]: each for each in study["methods"]}
    methods["tuned"]["tuning"] = {"values": {"k": [1, 3, 9]}, "inner_folds": 4, "measure": "gmean"}
    methods["floor"]["size_of"] = "a"
    for name, (kept, _) in SWEEP.items():
        methods[name] |= {
            "entry": "s",
            "method": "s",
            "point": {"size": kept / 100},
            "ranked": False,
        }
    theirs = {"PSO": dict.fromkeys(DATASETS[:4], 99.0), "LVQ": dict.fromkeys(DATASETS[:3], 50.0)}
    table = {"name": SOURCE, "file": "t.csv", "measure": "accuracy", "noise": 0, "notes": []}
    table["is_shipped"] = False
    study |= {"noise": [0.0, 0.2], "published": [table | {"scores": theirs}]}
    for dataset, method, level in missing:
        folds = folds.query("not (dataset == @dataset and method == @method and noise == @level)")
        run = {"dataset": dataset, "method": method, "noise": level}
        study["missing"].append(run | {"done": 1, "expected": 3})
    return Results(study, folds)


@cache
def means(method, level):
    folds = protocols().folds.query("method == @method and noise == @level")
    return folds.groupby("dataset").test_accuracy.mean()


def rows_of(blocks, name):
    blocks = Document("", list(blocks), []).blocks()
    [table] = (each for each in blocks if isinstance(each, Table) and each.name == name)
    return [[cell.text if cell.value is None else cell.value for cell in row] for row in table.rows]


def with_figures(results):
    """Return the report, and every figure that was drawn for it."""
    figures = []

    def start(**options):
        figures.append(Figure(**options))
        return figures[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(canvas, "Figure", start)
        return document_of(results), figures


@pytest.fixture(scope="module")
def drawn():
    return with_figures(protocols())


@pytest.fixture
def document(drawn):
    return drawn[0]


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a report's time."""
    for module in (noise, grids, sizes):
        monkeypatch.setattr(
            module, "curves", lambda points, *_: Picture("", "", "", points, b"", 1)
        )
    monkeypatch.setattr(noise.overview, "tests", lambda *_, **__: [])
    monkeypatch.setattr(published_scores, "significance_section", lambda *_, **__: [])


def line_of(picture, label):
    """The first panel's line, from a picture that `undrawn` filled with its points."""
    points = next(iter(picture.svg.values())).query("line == @label")
    return dict(zip(points.x, points.y, strict=True))


def test_a_study_without_them_has_no_such_section():
    full = FullStudy(made_up("selection", DATASETS, RANKED))
    assert sections.sections(full) == sections.sentences(full) == []


def test_the_main_report_is_of_the_ranked_methods_without_noise(document):
    table = table_of(document, "means")
    assert table.keys() == set(RANKED)
    assert table["a"]["Test accuracy %"].value == pytest.approx(means("a", 0).mean())
    opening, said = text_of(document.opening), text_of(document.blocks())
    assert "first of 3 methods on 6 data sets without noise" in opening
    assert "By test accuracy (higher is better) on 6 data sets, a ranks first of 3" in said
    ranks = pd.DataFrame({name: means(name, 0.2) for name in RANKED}).rank(axis=1).mean()
    leaders = " and ".join(ranks.index[ranks == ranks.max()])
    assert f"20 % label noise (higher is better) on 6 data sets, {leaders} rank" in said
    assert f"With 20 % label noise, {leaders} rank" in text_of(document.opening, "warning")
    assert "leave out the grid of s" in said
    assert table_of(document, "means-unranked").keys() == SWEEP.keys()
    assert list(table_of(document, "parameters")) == [*RANKED, *SWEEP]
    for kind in (Table, Picture):
        names = [block.name for block in document.blocks() if isinstance(block, kind)]
        assert len(names) == len(set(names))


def looks_by_name(figures):
    """Pair each name in the figures with the colour and marker that it points at."""

    def look(line):
        return line.get_color(), line.get_marker()

    for figure in figures:
        lines = [line for axes in figure.axes for line in axes.lines]
        named = [
            (text.get_text(), look(line))
            for legend in figure.legends
            for text, line in zip(legend.texts, legend.legend_handles, strict=True)
        ]
        for label in (text for axes in figure.axes for text in axes.texts if hasattr(text, "xy")):
            [line] = (
                each for each in lines
                if each.get_marker() != "None" and (each.get_xydata()[-1] == label.xy).all()
            )  # fmt: skip
            named.append((re.sub(r" \(\d+\.\d\d\)$", "", label.get_text()), look(line)))
        marked = {look(line) for line in lines if line.get_marker() not in ("None", "|")}
        assert marked <= {each for _, each in named}
        yield from ((name, each) for name, each in named if each[0] != canvas.FAINT)


def test_a_method_has_one_colour_and_marker_in_every_figure(drawn):
    results = made_up("multi-target", DATASETS[:2], ["first", *numbered("m", 4)])
    for place, method in enumerate(results.study["methods"][1:]):  # a ranked grid
        method |= {"entry": "m", "method": "m", "point": {"k": place // 2, "vote": place % 2}}
    for figures, methods in [(drawn[1], 6), (with_figures(results)[1], 5)]:
        # An unranked grid is one method, whether it is named alone or as a curve by size.
        pairs = {(re.sub(r"^s .*", "s", name), look) for name, look in looks_by_name(figures)}
        names, looks = map(set, zip(*pairs, strict=True))
        assert len(pairs) == len(names) == len(looks) == methods


def test_an_unranked_grid_looks_like_the_ranked_method_of_its_name():
    results = protocols()
    for method in results.study["methods"][3:]:
        method["entry"] = "floor"
    styles = FullStudy(results).styles
    assert all(styles[name] == styles["floor"] != styles["a"] for name in SWEEP)


def test_many_methods_differ_in_shape_as_well_as_in_colour():
    styles = [tuple(each.values()) for each in canvas.method_styles(numbered("m", 72)).values()]
    assert len(set(styles)) == 72
    assert len({marker for _, marker in styles[:9]}) == 9


def test_a_published_table_is_cited(document):
    [table] = (b for b in document.blocks() if getattr(b, "name", "").endswith("published-1"))
    assert r"\cite{published-1}" in as_latex(table)
    assert re.search(r"@misc{published-1,\s+howpublished = {O'Neil \\& Co", bibtex_of(document))


def test_each_level_has_its_own_means_ranks_and_tests(document):
    table = table_of(document, "test-accuracy-against-noise")
    for level, column in [(0, "0 % noise"), (0.2, "20 % noise")]:
        scores = pd.DataFrame({name: means(name, level) for name in RANKED})
        ranks = scores.rank(axis=1, ascending=False).mean()
        for name in RANKED:
            assert table[name][column].value == pytest.approx(scores[name].mean())
            assert table[name][column].csv_extras["rank"] == pytest.approx(ranks[name])
    assert table["s (size=0.1)"]["Change"].value == pytest.approx(65 - 95)
    noisy = table_of(document, "test-accuracy-noise-20")
    assert [row["a"].value for row in noisy.values()] == pytest.approx(list(means("a", 0.2)))


def test_the_corrupted_rows_that_were_removed(document):
    # Of 200 rows 40 are kept: a keeps 4 of the 40 wrong ones, and so 36 of the 160 others.
    rows = rows_of(document.blocks(), "corrupted")
    assert rows[0] == ["a", 0.2, 40, 36, 90, pytest.approx(77.5)]
    assert [row[0] for row in rows] == ["a", "floor"]


def test_the_chosen_values(document):
    first = rows_of(document.blocks(), "chosen-1")[0]
    assert first[:6] == ["set0", 0, pytest.approx(100 / 3), 0, pytest.approx(200 / 3), 0.005]
    said = text_of(document.blocks())
    assert said.count("k from {1, 3, 9} by 4-fold cross-validation") == 2
    assert "tuned chose its highest k, 9, in 67 % of the searches" in said


def test_a_pair_at_equal_size(document):
    assert "floor missed the size of a in 2 of 36 folds" in text_of(document.opening)
    floor, leader = means("floor", 0), means("a", 0)
    row = rows_of(document.blocks(), "test-accuracy-equal-size")[0]
    assert row[:4] == ["floor", "a", 0, "17 of 18"]
    expected = [floor.mean(), leader.mean(), (floor - leader).mean(), 0, 0, 6]
    assert row[4:] == pytest.approx([*expected, stats.wilcoxon(floor, leader).pvalue])


def test_the_pareto_front(document):
    rows = rows_of(document.blocks(), "test-accuracy-against-size")
    assert [row[:3] for row in rows if row[3] == "yes"] == [
        [name, *SWEEP[name]] for name in list(SWEEP)[:2]
    ]
    assert len(rows) == 6


def test_published_columns_are_marked_in_every_form(document):
    [section] = (each for each in document.sections if each.title == "Published scores")
    blocks = published_scores.section(FullStudy(protocols()))
    shown = list(replace(document, opening=blocks, sections=[]).blocks())
    tables, [picture] = ([b for b in shown if isinstance(b, kind)] for kind in (Table, Picture))
    assert len(tables) == 3
    for text in [*map(as_csv, tables), *map(as_latex, tables), picture.svg]:
        assert 0 < text.count("PSO") <= text.count("other folds")
    assert all("on other folds" in each.title for each in [*tables, picture])
    assert f"on 3 data sets, {THEIRS} ranks first of 5 methods" in text_of(shown)
    row = table_of(document, "test-accuracy-published-1")["set3"]
    assert (row["a"].value, row[THEIRS].value) == (pytest.approx(means("a", 0)["set3"]), 99)
    others = replace(document, sections=[s for s in document.sections if s is not section])
    assert not any("PSO" in as_csv(each) for each in others.blocks() if isinstance(each, Table))


def test_published_scores_far_from_ours_are_doubted(document, undrawn):
    assert "Check the measure" not in text_of(document.blocks())
    results = protocols()
    results.study["published"][0]["scores"]["LVQ"] = dict.fromkeys(DATASETS[:3], 18.0)
    said = text_of(published_scores.section(FullStudy(results)))
    assert f"Check the measure and the unit of LVQ ({SOURCE}, other folds):" in said


def test_a_study_that_is_all_under_noise_says_so_in_its_finding_and_captions():
    study, folds = made_up("selection", DATASETS[:2], RANKED[:2])
    folds = folds.assign(noise=0.2, corrupted_rows=[[0]] * len(folds), corrupted_kept=0)
    document = document_of(Results(study | {"noise": [0.2]}, folds))
    assert "with 20 % label noise" in document.opening[0].detail
    titles = [section.title for section in document.sections]
    usual = replace(document, sections=document.sections[: titles.index("Label noise")])
    notes = [block.note for block in usual.blocks() if isinstance(block, Table | Picture)]
    assert notes
    assert all("with 20 % label noise" in note for note in notes)


def test_a_grid_of_two_parameters_is_drawn_against_each(undrawn):
    points = [{"k": k, "vote": vote} for k in (9, 1) for vote in ("plain", "near")]
    results = made_up("multi-target", DATASETS, numbered("m", 4))
    for method, point in zip(results.study["methods"], points, strict=True):
        method |= {"entry": "m", "method": "m", "point": point}
    advice, by_k, by_vote, _ = grids.section(FullStudy(results))
    errors = results.folds.groupby("method").arrmse.mean()
    assert "ranked: false" in advice.text
    assert line_of(by_k, "vote=near") == pytest.approx({1: errors.m3, 9: errors.m1})
    assert line_of(by_vote, "k=9") == pytest.approx({"plain": errors.m0, "near": errors.m1})


def test_a_further_measure_is_that_of_each_methods_first_classifier(undrawn):
    results = protocols()
    keys = results.folds[["dataset", "method", "noise", "repeat", "fold"]]
    values = {"3nn": 0, "1nn": results.folds.test_accuracy / 2}
    scores = [keys.assign(classifier=name, measure="gmean", value=values[name]) for name in values]
    results.study["measures"] = ["gmean"]
    blocks = noise.section(FullStudy(replace(results, scores=pd.concat(scores)[::-1])))
    halves = [means("a", level).mean() / 2 for level in (0, 0.2)]
    assert rows_of(blocks, "gmean-against-noise")[0][1:3] == pytest.approx(halves)


def test_every_measure_of_the_study_is_in_each_section(monkeypatch):
    skip_drawing(monkeypatch)
    results = protocols()
    keys = results.folds[["dataset", "method", "noise", "repeat", "fold"]]
    scores = keys.assign(classifier="1nn", measure="auc", value=results.folds.test_accuracy / 2)
    scores.loc[scores.dataset == "set0", "value"] = None
    results.study["measures"] = ["accuracy", "auc"]
    shown = sections.sections(FullStudy(replace(results, scores=scores)))
    blocks = list(Document("", [], shown).blocks())
    halves = [means("a", level)[1:].mean() / 2 for level in (0, 0.2)]
    assert rows_of(blocks, "auc-against-noise")[0][1:3] == pytest.approx(halves)
    assert rows_of(blocks, "auc-noise-20")[1][1] == pytest.approx(means("a", 0.2)["set1"] / 2)
    assert [row[5] for row in rows_of(blocks, "auc-equal-size")] == pytest.approx(halves)
    assert rows_of(blocks, "grid-1-auc") == [[0.01, 35], [0.1, 47.5], [0.3, 47]]
    assert rows_of(blocks, "auc-against-size")[0][1:3] == [1, 35]
    # Where one measure is undefined, the others keep the data set.
    accuracy = rows_of(blocks, "test-accuracy-against-noise")[0][1]
    assert accuracy == pytest.approx(means("a", 0).mean())


@pytest.mark.parametrize("other", [{"params": {"stratified": True}}, {"classifiers": ["3nn"]}])
def test_two_grids_of_one_name_are_two_curves(undrawn, other):
    results = made_up("selection", DATASETS, numbered("m", 4))
    for place, method in enumerate(results.study["methods"]):
        method |= {"entry": "m", "method": "m", "point": {"size": 1 + place}}
        method |= other if place % 2 else {}
    full, accuracy = FullStudy(results), results.folds.groupby("method").test_accuracy.mean()
    _, first, _, second, _ = grids.section(full)
    assert line_of(first, "m") == pytest.approx({1: accuracy.m0, 3: accuracy.m2})
    assert line_of(second, "m, grid 2") == pytest.approx({2: accuracy.m1, 4: accuracy.m3})
    assert pd.Series(sizes._sweeps(full)).sort_index().factorize()[0].tolist() == [0, 1, 0, 1]


def test_a_partial_study_compares_levels_on_the_data_sets_that_all_have(undrawn):
    full = FullStudy(protocols([("set0", "tuned", 0.2)]))
    first = rows_of(noise.section(full), "test-accuracy-against-noise")[0]
    assert first[1] == pytest.approx(means("a", 0)[1:].mean())
    everything = [(name, method, 0.0) for name in DATASETS for method in [*RANKED, *SWEEP]]
    for missing in (everything, [(name, "a", 0.2) for name in DATASETS]):
        assert sections.sections(FullStudy(protocols(missing)))


def test_a_tuned_or_noisy_method_replicates_no_paper():
    settings = DEFAULTS["studies"]["ssma-paper"]
    tuned = [{"name": "ssma", "tune": {"evaluations": [5000]}}, *settings["methods"][2:]]
    for more, matches in [
        ({}, True),
        ({"methods": tuned}, False),
        ({"noise": {"labels": [0.1]}}, False),
    ]:
        assert bool(matching_paper(plan(**settings | more).description, PUBLISHED)) == matches


def test_sizes_in_rows_and_in_shares_are_drawn_in_the_order_of_the_rows_kept(undrawn):
    results = made_up("selection", DATASETS, numbered("m", 3))
    for method, size in zip(results.study["methods"], [0.5, 10, 0.2], strict=True):
        method |= {"entry": "m", "method": "m", "point": {"size": size}}
    results.folds["reduction"] = results.folds.method.map({"m0": 50, "m1": 97, "m2": 80})
    _, picture, _ = grids.section(FullStudy(results))
    accuracy = results.folds.groupby("method").test_accuracy.mean()
    assert list(line := line_of(picture, "m")) == ["10 rows", "20 %", "50 %"]
    assert list(line.values()) == pytest.approx(list(accuracy[["m1", "m2", "m0"]]))


def test_a_count_among_shares_is_not_called_the_highest_size():
    results = protocols()
    results.folds["chosen"] = json.dumps({"size": 10})
    for values, is_said in [([10, 0.2, 0.5], False), ([10, 2, 5], True)]:
        results.study["methods"][1]["tuning"]["values"] = {"size": values}
        assert ("highest size" in text_of(tuning.section(FullStudy(results)))) == is_said


def test_only_one_front_is_called_the_pareto_front(document):
    shown = (each for each in document.blocks() if isinstance(each, Table | Picture))
    assert [each.name for each in shown if "Pareto" in each.note] == ["accuracy-reduction"]


def test_the_sections_lead_with_the_first_measure(monkeypatch):
    skip_drawing(monkeypatch)
    results = protocols()
    results.folds["gmean"] = 160 - results.folds.test_accuracy
    results.study["measures"], results.study["published"] = ["gmean"], []
    full = FullStudy(results)
    blocks = list(Document("", [], sections.sections(full)).blocks())
    assert "By G-mean with 20 % label noise" in text_of(blocks)
    titles = [each.title for each in blocks if isinstance(each, Table | Picture)]
    assert not any("accuracy" in title for title in titles)
    assert rows_of(blocks, "means-unranked")[0][:2] == ["s (size=0.01)", 90]
    on_front = [row[0] for row in rows_of(blocks, "gmean-against-size") if row[3] == "yes"]
    assert on_front == ["s (size=0.01)"]
