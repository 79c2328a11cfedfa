"""Label noise: which labels are wrong, who sees them, and what is stored."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import knnbench
from direct import Plan, command, fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.run.steps.noise import corrupted
from knnbench.store.results import load_results
from knnbench.tasks.common.fold import Partition
from one_fold import CLASSIC, STRATIFIED, make_table, partition
from scratch import Folder, assert_same_results
from small_study import study
from synthetic_results import skip_drawing

METHODS = ["1nn", "enn"]


def data_of(split, table=None, repeat=0):
    table = table or make_table()
    return Partition(table, partition(table, split, repeat), split, repeat)


def test_a_share_of_the_training_labels_is_wrong_and_a_higher_level_adds_to_them():
    clean = data_of(CLASSIC).fold(3)
    low, high = corrupted(clean, 0.1), corrupted(clean, 0.3)
    for fold, count in [(low, 18), (high, 55)]:
        assert (len(fold.train), np.sum(fold.y_train != clean.y_train)) == (183, count)
        np.testing.assert_array_equal(fold.y_test, clean.y_test)
    wrong = low.y_train != clean.y_train
    np.testing.assert_array_equal(high.y_train[wrong], low.y_train[wrong])
    np.testing.assert_array_equal(clean.data.table.targets, make_table().targets)


def test_a_wrong_label_is_any_other_class_alike_and_differs_by_repeat():
    pairs, rows = np.zeros((3, 3)), set()
    for repeat in range(40):
        clean = data_of(CLASSIC, repeat=repeat).fold(0)
        noisy = corrupted(clean, 0.5)
        np.add.at(pairs, (clean.y_train, noisy.y_train), 1)
        rows.add(frozenset(clean.train[clean.y_train != noisy.y_train]))
    shares = pairs / pairs.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares[:2], [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25]], atol=0.03)
    assert len(rows) == 40


def test_a_fold_has_the_labels_that_its_strata_had():
    data = data_of(STRATIFIED)
    labels = corrupted(data.fold(0), 0.2).data.table.targets
    for number in range(6):
        stratum = data.stratum(number)
        seen = corrupted(stratum, 0.2) if number >= 2 else stratum  # the first two are tested
        np.testing.assert_array_equal(labels[stratum.train], seen.y_train)
    assert np.sum(labels != data.table.targets) == 4 * 7


def test_one_class_cannot_be_corrupted():
    with pytest.raises(InputError, match="needs two classes"):
        corrupted(data_of(CLASSIC, make_table(lambda X: np.zeros(len(X), int))).fold(0), 0.1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("noise"))
    fits_run(folder, study(folder, METHODS))
    folder.clean, folder.ran = folder.folds(), []
    for levels in ([0.2, 0], [0, 0.2, 0.4]):
        planned = Plan(folder, study(folder, METHODS, noise={"labels": levels}))
        folder.ran.append((planned.finish(), planned.scored))
    return folder


@pytest.fixture
def noisy(finished, tmp_path, monkeypatch):
    shutil.copytree(finished.path, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    return Folder(tmp_path / "copy")


def test_a_level_runs_only_its_own_fits_and_level_0_is_the_study_without_noise(finished):
    assert finished.ran == [({"1nn": 2, "enn": 2}, {"1nn": 2})] * 2
    assert_same_results(finished.folds().query("noise == 0")[list(finished.clean)], finished.clean)


def test_all_methods_and_the_classifier_get_the_same_wrong_labels(noisy):
    truth = (pd.read_csv(noisy.data).kind == "up").to_numpy()
    table, wrong = noisy.folds().set_index(["method", "noise", "fold"]).sort_index(), {}
    for fold in knnbench.folds("mine"):
        is_up, row = (
            np.array(fold.output_names) == "up",
            table.loc[fold.method, fold.noise, fold.fold],
        )
        rows = np.sort(fold.train_rows[is_up[fold.y_train] != truth[fold.train_rows]]).tolist()
        assert len(rows) == round(45 * fold.noise)
        assert rows == wrong.setdefault((fold.noise, fold.fold), rows)
        assert rows == fold.corrupted_rows.tolist() == row.corrupted_rows.tolist()
        np.testing.assert_array_equal(is_up[fold.y_test], truth[fold.test_rows])
        model = KNeighborsClassifier(1).fit(fold.X_prototypes, fold.y_prototypes)
        assert row.test_accuracy == pytest.approx(100 * model.score(fold.X_test, fold.y_test))
        if fold.noise:
            assert row.corrupted_kept == len(set(rows) & set(row.selected_rows))
    assert len(wrong) == 6
    # The method saw them too: ENN removes what its neighbours contradict.
    assert (
        table.loc["enn", 0.2].corrupted_kept.sum() < 9 < table.loc["1nn", 0.2].corrupted_kept.sum()
    )


def test_predictions_and_exports_are_of_a_level(noisy):
    main(["predictions", "mine", "-o", "all.csv"])
    rows, keys = pd.read_csv("all.csv"), ["noise", "method", "fold"]
    accuracy = 100 * rows.truth.eq(rows.predicted).groupby([rows[key] for key in keys]).mean()
    np.testing.assert_allclose(accuracy, noisy.folds().set_index(keys).test_accuracy.sort_index())
    with pytest.raises(InputError, match=r"no noise level 0\.3; it has 0, 0\.2, 0\.4"):
        knnbench.folds("mine", noise=0.3)

    command(noisy, "export", "mine", noisy.own["name"], "1nn", "--noise", "0.2", "-o", "kept.csv")
    fold = next(knnbench.folds("mine", method="1nn", noise=0.2))
    kept, read = pd.read_csv("kept.csv"), pd.read_csv(noisy.data).iloc[np.sort(fold.train_rows)]
    np.testing.assert_array_equal(kept[["a", "b", "c"]], read[["a", "b", "c"]])
    assert read.index[kept.kind.to_numpy() != read.kind].tolist() == fold.corrupted_rows.tolist()


def test_status_partial_prune_and_forget_know_the_levels(noisy, capfd, monkeypatch):
    runs = load_results(noisy.path / "results/mine/folds.parquet").study["runs"]
    shutil.rmtree(noisy.path / "results/_cache" / runs[3])
    command(noisy, "status")
    assert "$x$ at noise 0.2: 0 done, 2 pending" in capfd.readouterr().out
    skip_drawing(monkeypatch)
    command(noisy, "partial", "mine")
    partial = noisy.folds("mine/partial")
    assert partial.groupby("noise").size().to_dict() == {0: 4, 0.2: 2, 0.4: 4}
    page = noisy.report("mine/partial")
    assert "$x$ with 20 % label noise." in page and "partial. Each table and test" in page
    shutil.rmtree(noisy.path / "results/mine")

    assert fits_run(noisy, study(noisy, METHODS, noise={"labels": [0, 0.2]})) == {"enn": 2}
    command(noisy, "prune", "--delete")
    stored = [(noisy.path / "results/_cache" / run).exists() for run in runs]
    assert stored == [True] * 4 + [False] * 2
    command(noisy, "forget", "mine", "enn")
    assert fits_run(noisy) == {"enn": 4}
