"""`knnbench plot`: its regions are the study's classifier, and its words say what they are."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import knnbench
from direct import fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.report.decision_regions import scene as scenes
from knnbench.report.decision_regions.captions import caption_of, facts_of
from knnbench.report.decision_regions.scene import Choice, cell_centres, scene_of
from knnbench.store.results import load_study
from scratch import Folder, selection

ODD_INPUT, ODD_CLASS = "$a^$ <b>", "_up & <down> $x$"
MEANS = """
from knnbench.toolkit import Prototypes
def select(train, rng):
    return Prototypes([train.X[train.y == each].mean(axis=0) for each in (0, 1)], [0, 1])
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("plot") / "study")
    frame = pd.read_csv(folder.data).rename(columns={"a": ODD_INPUT})
    frame["b"] = 100 * frame.b + 30
    frame["kind"] = frame.kind.replace({"up": ODD_CLASS + "\a", "down": "下"})
    frame["colour"] = np.where(frame.c > 0, "red", "green")
    frame.assign(gaps=frame[ODD_INPUT].mask(frame.index < 9)).to_csv(folder.data, index=False)
    (folder.path / "means.py").write_text(MEANS)

    def data(name, *inputs, **settings):
        ignored = {ODD_INPUT, "b", "c", "colour", "gaps"} - set(inputs)
        return folder.own | {"name": name, "ignore": sorted(ignored)} | settings

    datasets = [
        data("two", ODD_INPUT, "b", split={"repeats": 2}),
        data("cosine", ODD_INPUT, "b", distance="cosine"),
        data("three", ODD_INPUT, "b", "c"),
        data("nominal", "colour", "gaps"),
        data("one", "b", split={"kind": "stratified"}),
    ]
    methods = [{"name": "random", "grid": {"reduction": [0.5, 0.8]}}, "means.py"]
    fits_run(folder, selection(datasets, methods, classifiers=["1nn", "3nn"], folds_per_job=2))
    tuned = {"name": "enn", "tune": {"k": [3, 5]}, "inner_folds": 2}
    fits_run(
        folder,
        selection(
            [data("two", ODD_INPUT, "b")], [tuned], noise={"labels": [0, 0.2]}, folds_per_job=2
        ),
        "noisy",
    )
    return folder


@pytest.fixture(autouse=True)
def _in_the_study(finished, monkeypatch):
    monkeypatch.chdir(finished.path)
    monkeypatch.setattr(scenes, "FINEST", scenes.COARSEST)


def scene(dataset, *arguments, **more):
    return scene_of(load_study("mine").study, Choice(dataset, *arguments, **more))


def cells_of(shown):
    return cell_centres(shown.limits, scenes.COARSEST).reshape(-1, 2)


def rows_of(shown):
    return shown.fold.data.table.inputs[shown.fold.train]


def texts_of(path):
    texts = ElementTree.parse(path).iterfind(".//{*}text")
    return " ".join("".join(each.itertext()) for each in texts)


@pytest.mark.parametrize(("dataset", "metric"), [("two", "euclidean"), ("cosine", "cosine")])
def test_with_two_inputs_each_region_is_of_the_nearest_prototype_drawn(dataset, metric):
    shown = scene(dataset, fold=1)
    span = np.ptp(rows_of(shown), axis=0) if metric == "euclidean" else 1
    for panel in shown.panels:
        nearest = cdist(cells_of(shown) / span, panel.prototypes.places / span, metric).argmin(1)
        assert (panel.regions.ravel() == panel.prototypes.labels[nearest]).all()
        assert panel.agreement == 100
    assert "slice" not in caption_of(shown)


def test_it_shows_the_chosen_fold_as_the_table_has_it(finished):
    shown = scene("two", ["means", "random"], repeat=1, fold=1)
    names = ["means", "random (reduction=0.5)", "random (reduction=0.8)"]
    assert [panel.method for panel in shown.panels] == names
    rows = finished.folds().query("dataset == 'two' and repeat == 1 and fold == 1")
    rows, file = rows.set_index("method"), pd.read_csv(finished.data)
    for panel in shown.panels:
        assert panel.score == pytest.approx(rows.test_accuracy[panel.method])
    kept = file.iloc[rows.selected_rows[names[2]], :2].to_numpy()
    np.testing.assert_allclose(
        *map(sorted, (shown.panels[2].prototypes.places.tolist(), kept.tolist()))
    )
    made = shown.panels[0].prototypes
    means = [rows_of(shown)[shown.fold.y_train == label].mean(axis=0) for label in made.labels]
    np.testing.assert_allclose(made.places, means)
    assert facts_of(shown.panels[0], shown)[0] == "2 prototypes generated from 45 rows"


def test_another_classifier_gives_its_own_regions():
    shown = scene("two", ["random"], classifier="3nn")
    marks, span = shown.panels[0].prototypes, np.ptp(rows_of(shown), axis=0)
    voters = cdist(cells_of(shown) / span, marks.places / span).argsort(axis=1)[:, :3]
    assert (shown.panels[0].regions.ravel() == (marks.labels[voters].sum(axis=1) > 1)).all()


def test_with_more_inputs_the_regions_are_a_slice_and_say_how_true_it_is():
    shown = scene("three", ["random (reduction=0.5)"])
    fold = next(knnbench.folds("mine", "three", "random (reduction=0.5)"))

    def classes(X):
        return fold.y_prototypes[cdist(X, fold.X_prototypes).argmin(axis=1)]

    centre = fold.X_train.mean(axis=0)
    axes = np.linalg.svd(fold.X_train - centre)[2][:2]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, np.newaxis]
    (panel,), flattened = shown.panels, centre + (fold.X_test - centre) @ axes.T @ axes
    assert (panel.regions.ravel() == classes(centre + cells_of(shown) @ axes)).all()
    share = 100 * np.mean(classes(flattened) == classes(fold.X_test))
    assert panel.agreement == pytest.approx(share)
    assert f"match {share:.0f} %" in facts_of(panel, shown)[-1]
    assert "3 inputs, so the regions are only a slice" in caption_of(shown)


def test_the_inputs_that_are_not_shown_follow_those_that_are():
    shown = scene("three", ["means"], inputs=["c", "1"])
    assert [axis.label for axis in shown.plane.axes] == ["c", ODD_INPUT]
    a, b, c = rows_of(shown).T
    terms = np.column_stack([c, a, np.ones(len(a))])
    estimate = terms @ np.linalg.lstsq(terms, b)[0]
    np.testing.assert_allclose(shown.plane.inputs_at(terms[:, :2]).T, [a, estimate, c])
    assert "least-squares" in caption_of(shown)


def test_nominal_and_missing_values_lie_on_the_regions_of_their_predictions():
    shown = scene("nominal")
    assert list(shown.plane.axes[0].levels) == ["green", "red"]
    assert [panel.agreement for panel in shown.panels] == [100] * 3
    assert np.isfinite(shown.rows.places).all()
    assert len(set(shown.rows.places[:, 0])) == 45
    assert "missing value" in caption_of(shown)


def test_one_input_in_strata():
    shown = scene("one", ["means"])
    assert (shown.panels[0].regions == shown.panels[0].regions[0]).all()
    assert all(words in caption_of(shown) for words in ("Only one input", "each stratum"))


def test_a_large_set_is_sampled_but_not_for_its_regions(monkeypatch):
    whole = scene("two").panels[0]
    monkeypatch.setattr(scenes, "MAX_MARKS", 10)
    shown = scene("two")
    assert len(shown.rows.places) == len(shown.panels[0].prototypes.places) == 10
    assert shown.panels[0].prototypes.total == whole.prototypes.total > 10
    assert (shown.panels[0].regions == whole.regions).all()
    assert "At most 10 rows" in caption_of(shown)


def test_under_noise_the_corrupted_rows_are_marked_in_their_wrong_class(finished, tmp_path):
    study = load_study("noisy").study
    assert not scene_of(study, Choice("two")).rows.is_corrupted.any()
    shown, file = scene_of(study, Choice("two", noise=0.2)), pd.read_csv(finished.data)
    (row,) = finished.folds("noisy").query("noise > 0 and repeat == 0 and fold == 0").itertuples()
    marked = shown.rows.places[shown.rows.is_corrupted]
    assert sorted(marked[:, 1]) == pytest.approx(sorted(file.b[row.corrupted_rows]))
    names = np.array(shown.fold.data.table.output_names)[shown.rows.labels]
    assert (((names == "下") == (shown.rows.places[:, 0] > 0)) == shown.rows.is_corrupted).all()
    assert shown.panels[0].agreement == 100
    main(["plot", "noisy", "two", "--noise", "0.2", "-o", str(tmp_path / "kept.svg")])
    kept, k = int(row.corrupted_kept), json.loads(row.chosen)["k"]
    assert f"{kept} of 9 corrupted rows kept Tuned to k={k}" in texts_of(tmp_path / "kept.svg")


def test_users_text_stays_text_and_the_same_results_give_the_same_file(tmp_path):
    for name in ("a.svg", "b.SVG"):
        main(
            [
                *["plot", "mine", "three", "--inputs", "1", "b", "--method", "means", "-o"],
                f"{tmp_path}/{name}",
            ]
        )
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.SVG").read_bytes()
    texts = texts_of(tmp_path / "a.svg")
    assert all(each in texts for each in (ODD_INPUT, ODD_CLASS, "下", "means", "only a slice"))


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_other_formats(suffix, start, tmp_path, capsys):
    path = tmp_path / f"kept.{suffix}"
    main(["plot", "mine", "nominal", "--methods", "means", "--no-caption", "-o", str(path)])
    assert path.read_bytes().startswith(start)
    said = capsys.readouterr().out
    assert "The font lacks 下" in said
    assert "nominal, fold 0 of repeat 0" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nine two", "does not exist; run the study first"),
        ("mine tow", "did you mean 'two'"),
        ("mine two --methods mean", "did you mean 'means'"),
        ("mine two --fold 2", "no fold 2; they run from 0 to 1"),
        ("mine two --repeat -1", "no repeat -1"),
        ("noisy two --noise 20", "no noise level 20; it has 0, 0.2"),
        ("mine two --inputs b 3", "no input called '3'.* from 1 to 2"),
        ("mine two --inputs b 2", "both axes would be 'b'"),
        ("mine two --classifier svm", "the choices are: 1nn, 3nn"),
        ("mine two -o kept.jpg", "must end in one of .svg, .pdf, .png"),
    ],
)
def test_errors_name_their_cause(arguments, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        main(["plot", "-o", str(tmp_path / "kept.svg"), *arguments.split()])
    assert not any(tmp_path.iterdir())


def test_no_file_is_replaced_and_no_fit_is_made(finished, tmp_path, monkeypatch):
    shutil.copytree(finished.path / "results", tmp_path / "results")
    monkeypatch.chdir(tmp_path)  # without the config, the data or the method
    main(["plot", "mine", "two", "--methods", "means", "--no-regions", "-o", "kept.svg"])
    assert "background" not in texts_of("kept.svg")
    with pytest.raises(SystemExit, match="exists already"):
        main(["plot", "mine", "two", "-o", "kept.svg"])
    for path in Path().glob("results/_cache/*/*/own-*/*.json"):
        path.unlink()
    with pytest.raises(SystemExit, match="the fit of a fold was deleted"):
        main(["plot", "mine", "two", "-o", "other.svg"])


def test_results_of_version_1_and_a_regression_study(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "stored/v1/project")
    shown = scene_of(load_study("every").study, Choice("classes", ["enn"], inputs=["2", "1"]))
    assert [axis.label for axis in shown.plane.axes] == ["input 2", "input 1"]
    stored = load_study("every").folds.query("method == 'enn' and fold == 0")
    assert shown.panels[0].score == pytest.approx(stored.test_accuracy.item())
    with pytest.raises(SystemExit, match="numbers have no prototypes"):
        main(["plot", "numbers", "numbers", "-o", "kept.svg"])


@pytest.mark.parametrize("task", ["regression-selection", "multi-label-selection"])
def test_prototypes_without_classes_are_refused(task):
    study = {"name": "mine", "task": task, "methods": [{"name": "random", "task": task}]}
    with pytest.raises(InputError, match="shows classes"):
        scene_of(study, Choice("songs", []))
