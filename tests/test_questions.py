"""What can be asked of a finished study: its scores, its predictions, its folds and its report."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import knnbench
from direct import Plan, fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.report.document import Collapsible, Table
from knnbench.store.results import load_results
from scratch import Folder, selection
from synthetic_results import document_of, table_of, text_of

KEYS = ["dataset", "method", "classifier", "repeat", "fold"]
WITHOUT_RARE = """
import numpy as np
def select(train, rng):
    return train.y != np.bincount(train.y).argmin()
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("questions") / "study")
    frame = pd.read_csv(folder.data)
    frame.loc[frame.b > 1, "kind"] = "=rare"
    pd.concat([frame, frame[:6]]).to_csv(folder.data, index=False)
    (folder.path / "biased.py").write_text(WITHOUT_RARE)
    own = folder.own | {"name": "own"}
    numbers = {"task": "multi-target", "methods": ["mean", "ibkmtr"], "split": {"folds": 2}}
    numbers |= {"datasets": [own | {"target": ["b", "c"]}], "measures": ["mae", "rmse", "r2"]}
    fits_run(folder, numbers, "numbers")
    study = selection(
        [own, {"name": "wine-sklearn", "split": {"kind": "stratified", "repeats": 2}}],
        ["1nn", "biased.py", {"name": "random", "params": {"reduction": 0.7}}],
        classifiers=["1nn", {"name": "svm", "method": "sklearn.svm.SVC", "params": {"C": 3}}],
        measures=["gmean", "macro_f1"],
        folds_per_job=2,
    )
    fits_run(folder, study)
    return folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A copy, as the working folder."""
    copy = Folder(tmp_path / "copy")
    shutil.copytree(finished.path, copy.path, dirs_exist_ok=True)
    monkeypatch.chdir(copy.path)
    return copy


def test_predictions_give_the_scores_and_name_the_rows_of_the_file(study):
    main(["predictions", "mine", "-o", "p.parquet"])
    rows, scores = pd.read_parquet("p.parquet"), pd.read_parquet("results/mine/scores.parquet")
    assert list(rows) == [*KEYS, "row", "truth", "predicted"]
    assert list(scores) == [*KEYS[:3], "noise", *KEYS[3:], "measure", "value"]
    assert len(scores) == (2 + 4) * 3 * 2 * 2
    assert len(rows) == (96 + 2 * 178) * 3 * 2
    own = rows.query("dataset == 'own'")
    assert own.truth.tolist() == pd.read_csv(study.data).kind[own.row].tolist()

    by_fold = rows.groupby(KEYS)[["truth", "predicted"]]
    f1 = by_fold.apply(lambda f: 100 * metrics.f1_score(f.truth, f.predicted, average="macro"))
    stored = scores.query("measure == 'macro_f1'").set_index(KEYS).value
    np.testing.assert_allclose(stored[f1.index], f1)
    accuracy = by_fold.apply(lambda f: 100 * (f.truth == f.predicted).mean()).xs("1nn", level=2)
    folds = study.folds().set_index(accuracy.index.names)
    np.testing.assert_allclose(folds.test_accuracy[accuracy.index], accuracy)
    assert set(folds.noise) == set(scores.noise) == {0}

    main(["predictions", "mine", "--dataset", "own", "--method", "biased", "-o", "p.csv"])
    assert pd.read_csv("p.csv").truth.value_counts()["'=rare"] == own.truth.eq("=rare").sum() / 3
    with pytest.raises(SystemExit, match="did you mean 'biased'"):
        main(["predictions", "mine", "--method", "biassed", "-o", "q.csv"])


def test_predictions_of_numbers_give_the_scores_of_each_target(study):
    main(["predictions", "numbers", "-o", "p.csv"])
    rows, scores = pd.read_csv("p.csv"), pd.read_parquet("results/numbers/scores.parquet")
    data = pd.read_csv(study.data)
    assert rows.truth.tolist() == [data.loc[at] for at in zip(rows.row, rows.target, strict=True)]
    errors = (rows.truth - rows.predicted).abs().groupby([rows.method, rows.fold, rows.target])
    mae = scores.query("measure == 'mae'").set_index(["method", "fold"])
    by_target = mae.dropna(subset="target").set_index("target", append=True).value
    np.testing.assert_allclose(by_target.sort_index(), errors.mean())
    means = mae[mae.target.isna()].value.sort_index()
    np.testing.assert_allclose(means, errors.mean().groupby(level=[0, 1]).mean())
    document = document_of(load_results(study.path / "results/numbers/folds.parquet"))
    shown = table_of(document, "mae-by-target")["own"]
    assert shown["ibkmtr"].value == pytest.approx(
        by_target["ibkmtr", :, shown["Target"].text].mean()
    )
    fold = next(knnbench.folds("numbers"))
    assert (fold.X_prototypes, fold.y_train.shape) == (None, (48, 2))


def test_folds_hold_what_the_classifiers_were_trained_and_tested_on(study):
    main(["predictions", "mine", "-o", "p.parquet"])
    predicted = pd.read_parquet("p.parquet").groupby(KEYS).predicted
    folds = list(knnbench.folds("mine"))
    assert len(folds) == len(study.folds())
    for fold in folds:
        assert (fold.X_train.min(), fold.X_train.max()) == pytest.approx((0, 1))
        assert set(fold.prototype_rows) <= set(fold.train_rows) - set(fold.test_rows)
        for name, model in {"1nn": KNeighborsClassifier(1), "svm": SVC(C=3)}.items():
            labels = model.fit(fold.X_prototypes, fold.y_prototypes).predict(fold.X_test)
            ours = predicted.get_group((fold.dataset, fold.method, name, fold.repeat, fold.fold))
            assert ours.tolist() == [fold.output_names[label] for label in labels]
    assert [(f.method, f.fold) for f in knnbench.folds("mine", "own", "random")] == [
        ("random", 0),
        ("random", 1),
    ]
    with pytest.raises(InputError, match="run the study first"):
        knnbench.folds("other")


def test_fits_that_changed_after_the_table_answer_no_question(study):
    first, second = (
        next(study.path.glob(f"results/_cache/file*/*/{n}-*/*.json")) for n in ("1nn", "own")
    )
    shutil.copy(first, second)
    with pytest.raises(InputError, match="fits of biased on own have changed"):
        list(knnbench.folds("mine"))


def test_the_report_ranks_each_pair_and_names_dropped_classes(study):
    results = load_results(study.path / "results/mine/folds.parquet")
    document = document_of(results)
    (section,) = (each for each in document.sections if each.title == "Other measures")
    assert [type(block) for block in section.blocks] == [Table, *[Collapsible] * 3]
    means = results.scores.query("classifier == 'svm' and measure == 'gmean'")
    means = means.groupby(["dataset", "method"]).value.mean().unstack()
    row = table_of(document, "measures")["G-mean %, svm"]
    for method in means:
        assert row[method].value == pytest.approx(means[method].mean())
        assert row[method].csv_extras["rank"] == means.rank(axis=1, ascending=False)[method].mean()
    assert table_of(document, "gmean-classifier-2-pairs").keys() == set(means)

    assert re.search("mean G-mean of .* on 2 data sets", text_of(document.opening))
    dropped = table_of(document, "dropped-classes")["own"]
    assert [cell.text for cell in dropped.values()] == ["own", "biased", "=rare", "2", "2"]

    main(["predictions", "mine", "--dataset", "own", "-o", "p.parquet"])
    rows = pd.read_parquet("p.parquet").query("classifier == '1nn'")
    recall = 100 * rows.truth.eq(rows.predicted).groupby([rows.truth, rows.method]).mean()
    (table,) = (b for b in document.blocks() if getattr(b, "name", "") == "recall-by-class")
    for _, label, _, *cells in table.rows[:3]:
        assert [cell.value for cell in cells] == pytest.approx(recall[label.text].tolist())

    repeats = rows.query("method == '1nn'").set_index("row").fold.sort_index().to_numpy()
    share = 100 * 2 * np.count_nonzero(repeats[:6] != repeats[90:]) / 96
    assert f"share is {share:.3g} % in own." in text_of(document.blocks())


def test_a_classifier_that_refuses_the_kept_rows_is_reported(folder):
    methods = ["1nn", {"name": "random", "params": {"reduction": 0.8}}]
    picky = {"name": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 20}}
    study = selection([folder.own, "iris-sklearn"], methods, classifiers=[picky], folds_per_job=2)
    fits_run(folder, study, report=True)
    assert folder.folds().groupby("method").test_accuracy.count().tolist() == [4, 0]
    assert re.search("KNeighborsClassifier could not be trained .* 4 folds", folder.report())


def test_a_report_from_the_tables_alone(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(finished.path / "results/numbers/folds.parquet", "table.parquet")
    shutil.copy(finished.path / "results/mine/scores.parquet", ".")  # of another study
    main(["report", "table.parquet", "-o", "out"])
    assert "needs the study&#39;s scores.parquet" in (tmp_path / "out/report.html").read_text()
    shutil.copy(finished.path / "results/numbers/scores.parquet", ".")
    main(["report", "table.parquet", "-o", "out"])
    assert (tmp_path / "out/tables/r2.csv").exists()

    shutil.copytree("out", "paper")
    (tmp_path / "paper/figures/mine.pdf").touch()
    (tmp_path / "out/references.bib").write_text("edited")
    for table, output, message in [
        ("table.parquet", "paper", "mine.pdf would be lost"),
        ("table.parquet", "out", "references.bib would be lost"),
        ("scores.parquet", "new", "holds only scores"),
        ("nowhere.parquet", "new", "is not a file"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["report", table, "-o", output])


def test_a_colleague_without_the_data_file(study, capsys):
    study.data.unlink()
    shutil.rmtree("results/mine")
    shutil.rmtree(next(study.path.glob("results/_cache/wine*/*/random-*")))
    shutil.rmtree(next(study.path.glob("results/_cache/file*/*/scored-1nn-*")))
    main(["status", "--configfile", "mine.yaml"])
    assert "of 18 folds, 14 done, 4 pending, 0 failed" in capsys.readouterr().out
    main(["partial", "mine", "--configfile", "mine.yaml"])
    assert len(study.folds("mine/partial")) == 14
    with pytest.raises(InputError, match="cannot be read"):  # a run could not tell if it changed
        Plan(study)
