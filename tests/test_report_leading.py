"""The report ranks by the study's first measure, and opens with warnings about the scores."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from direct import fits_run
from knnbench.measures.classification import MEASURES
from knnbench.measures.columns import BALANCE, REDUCTION, TEST_ACCURACY, TRAIN_ACCURACY
from knnbench.report.document import Picture, Table
from knnbench.report.pages import write_index
from knnbench.report.study_means import Summary, with_chosen_measures
from knnbench.report.t_tests import t_tests_by_dataset
from knnbench.store.results import Results, load_results
from scratch import Folder, selection
from synthetic_results import document_of, made_up, numbered, skip_drawing, table_of, text_of

METHODS = ["ant", "bee", "cat"]
MEANS = """
import numpy as np
from knnbench.toolkit import Prototypes

def select(train, rng):
    classes = np.unique(train.y)
    return Prototypes(np.array([train.X[train.y == c].mean(axis=0) for c in classes]), classes)
"""
COPIES = """
from knnbench.toolkit import Prototypes

def select(train, rng):
    return Prototypes(train.X.copy(), train.y.copy())
"""


def reversed_by(task, measures):
    """The default measure puts ant first, and the first of `measures` puts cat first."""
    study, folds = made_up(task, numbered("d", 6), METHODS)
    is_selection, sign = task == "selection", -1 if measures[0] in ("mae", "rmse") else 1
    value = 50 + sign * 10.0 * folds.method.map(METHODS.index) + folds.fold
    keys = folds[["dataset", "method", "noise", "repeat", "fold"]]
    keys = keys.assign(classifier="1nn") if is_selection else keys.assign(target=None)
    scores = [keys.assign(measure=name, value=100 - value) for name in measures[1:]]
    scores.append(keys.assign(measure=measures[0], value=value))
    if measures[0] in folds:
        folds[measures[0]] = value
    return Results(study | {"measures": measures}, folds, pd.concat(scores))


def opening_of(results):
    return text_of(document_of(results).opening)


@pytest.mark.parametrize(
    ("task", "measures", "words"),
    [
        ("selection", ["auc", "gmean"], "AUC (higher"),
        ("selection", ["kappa", "accuracy"], "kappa (higher"),
        ("multi-target", ["mae", "arrmse"], "MAE (lower"),
        ("multi-target", ["r2"], "R² (higher"),
    ],
)
def test_the_first_measure_leads(task, measures, words):
    results, name = reversed_by(task, measures), words.split()[0]
    document = document_of(results)
    assert re.match(f"cat .* mean {name} of", text_of(document.opening, "finding"))
    assert f"By {words} is better) on 6 data sets, cat ranks first" in text_of(document.blocks())
    assert list(table_of(document, "leaderboard")) == METHODS[::-1]
    means = table_of(document, "means")
    assert list(means) == METHODS[::-1]
    rank, score = list(means["cat"])[1:3]
    assert (rank, means["cat"][score].bold) == (f"Mean rank by {name}", True)
    assert score.lower().startswith(name.lower())
    sections = {each.title: each.blocks for each in document.sections}
    cost = "reduction" if task == "selection" else "time"
    names = [block.name for block in document.opening if isinstance(block, Picture)]
    assert names == [f"{measures[0]}-ranks", f"{measures[0]}-{cost}"]
    assert sections["Tests"][1].name == f"{measures[0]}-pairs"
    assert sections["By data set"][0].name == measures[0]
    for kind in (Table, Picture):
        names = [block.name for block in document.blocks() if isinstance(block, kind)]
        assert len(names) == len(set(names))


def test_no_other_measure_names_the_winner_if_the_first_is_lost():
    opening = opening_of(replace(reversed_by("selection", ["auc"]), scores=None))
    assert re.search("AUC.* scores.parquet", opening)
    assert "ranks first" not in opening


def test_a_data_set_on_which_the_first_measure_is_undefined_is_named():
    results = reversed_by("selection", ["auc"])
    results.scores.loc[results.scores.dataset == "d2", "value"] = np.nan
    assert "leave out d2, where AUC is undefined" in opening_of(results)


@pytest.mark.parametrize("measures", [["auc"], ["kappa", "auc"]])
def test_a_method_without_scores_is_a_warning_only_for_the_first_measure(measures):
    results = reversed_by("selection", measures)
    results.study["warnings"] = ["bee gives no scores, so it is not ranked by AUC."]
    document, leads = document_of(results), len(measures) == 1
    assert ("bee" in text_of(document.opening, "warning")) == leads
    assert "bee gives no scores" in text_of(document.blocks())


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """The last rows have a class of their own, and one input is nominal."""
    folder, rng = Folder(tmp_path_factory.mktemp("leading")), np.random.default_rng(0)
    kinds = [*["oak", "oak", "ash"] * 18, *["yew"] * 6]
    frame = pd.DataFrame({"a": rng.normal(size=60), "soil": rng.choice(["clay", "sand"], 60)})
    frame.assign(kind=kinds).to_csv(folder.path / "trees.csv", index=False)
    (folder.path / "means.py").write_text(MEANS)
    (folder.path / "copies.py").write_text(COPIES)
    trees = {"name": "trees", "path": "trees.csv", "target": "kind"}
    trees["split"] = {"kind": "holdout", "train_rows": 36}
    angles = trees | {"name": "angles", "distance": "cosine", "split": {"folds": 2}}
    sizes = [{"name": f"r{size}", "method": "random", "params": {"size": size}} for size in (3, 4)]
    study = selection(
        [trees, angles, folder.own], ["means.py", "copies.py", *sizes],
        classifiers=["1nn", "3nn"], measures=["auc", "gmean", "balance"],
    )  # fmt: skip
    with pytest.MonkeyPatch.context() as patch:
        skip_drawing(patch)
        fits_run(folder, study, report=True)
    return folder


def test_the_index_and_a_table_without_its_scores_lead_with_the_first_measure(studied, tmp_path):
    write_index(studied.path / "results")
    assert "with a mean AUC of" in (studied.path / "results/index.html").read_text()
    table = studied.path / "results/mine/folds.parquet"
    whole, alone = load_results(table), load_results(tmp_path / shutil.copy(table, tmp_path))
    assert alone.scores is None
    assert opening_of(alone) == opening_of(whole)
    # Earlier tables lack these columns.
    earlier = replace(whole, folds=whole.folds.drop(columns=["auc", "gmean"]))
    recovered = with_chosen_measures(earlier).folds
    assert recovered[["auc", "gmean"]].equals(whole.folds[["auc", "gmean"]])
    recovered = with_chosen_measures(replace(earlier, scores=None)).folds
    assert recovered.gmean.tolist() == pytest.approx(whole.folds.gmean.tolist())
    assert recovered.gmean.any()


def test_balance_leads_only_if_it_is_asked_for(studied):
    results = load_results(studied.path / "results/mine/folds.parquet")
    assert "balance" not in opening_of(results)
    scores = results.scores.query("measure == 'balance' and classifier == '1nn'")
    assert scores.value.tolist() == pytest.approx(
        ((results.folds.test_accuracy + results.folds.reduction) / 2).tolist()
    )
    asked = replace(results, study=results.study | {"measures": ["balance"]})
    assert "mean balance of accuracy and reduction of" in opening_of(asked)


def test_rmse_is_recovered_from_the_squared_errors():
    results = replace(reversed_by("multi-target", ["rmse"]), scores=None)
    results.folds.at[0, "sse"] = np.array([400.0, 1600.0])  # of 100 test rows
    results.folds["sse"] = results.folds["sse"].map(np.array)
    assert with_chosen_measures(results).folds.rmse[0] == pytest.approx(3)


def test_the_report_tells_of_unseen_classes_few_voters_and_mixed_levels(studied):
    document = document_of(load_results(studied.path / "results/mine/folds.parquet"))
    said, every = text_of(document.blocks()), f"trees, angles and {studied.own['name']}"
    assert re.search(r"no training row has.* yew in trees \(25 % of its test", said)
    assert "3-NN had 3 prototypes or fewer" in said
    assert f"voted, for means on {every}; r3 on {every}." in said
    assert re.search("between the levels of a nominal input.* means on trees and angles\\.", said)


def test_training_accuracy_is_not_said_to_leave_out_a_generators_rows(studied):
    for name in ("means", "train-accuracy"):
        text = (studied.path / f"results/mine/tables/{name}.tex").read_text()
        assert re.search(r"optimistic .*\(means and copies\)", text)
        assert TRAIN_ACCURACY.note not in text
    assert TRAIN_ACCURACY.note not in studied.report()


def within(measure, **columns):
    """Return the t-test's cell for two methods on folds of 189, 190 and 190 test rows."""
    study, folds = made_up("selection", ["d"], METHODS[:2])
    folds = folds.assign(test_rows=[189, 190, 190] * 2, train_rows=[380, 379, 379] * 2)
    right, kept = np.sum(columns["class_hits"], axis=1), np.array(columns.pop("kept"))
    folds = folds.assign(test_accuracy=100 * right / folds.test_rows, **columns)
    folds["reduction"] = 100 - 100 * kept / folds.train_rows
    folds["balance"] = (folds.test_accuracy + folds.reduction) / 2
    recalls = np.array(columns["class_hits"]) / ([[170, 19], [170, 20], [170, 20]] * 2)
    folds["balanced_accuracy"] = 100 * recalls.mean(axis=1)
    [table] = t_tests_by_dataset(Summary(Results(study, folds)), measure)
    return table.rows[0][2]


@pytest.mark.parametrize(
    "measure", [TEST_ACCURACY, BALANCE, REDUCTION, MEASURES["balanced_accuracy"]]
)
def test_the_same_gap_in_rows_gives_no_t_test(measure):
    hits = [[160, 12], [163, 15], [158, 11], [160, 10], [163, 13], [158, 9]]
    cell = within(measure, class_hits=hits, kept=[10, 12, 11, 20, 22, 21])
    assert (cell.value > 0, cell.small_print) == (True, ["no test"])
    hits[0] = [160, 13]
    assert within(measure, class_hits=hits, kept=[10, 12, 11, 20, 22, 25]).csv_extras["p"] > 0.01


def test_rows_traded_between_classes_alike_in_every_fold_give_no_t_test():
    hits = [[160, 12], [163, 15], [158, 11], [162, 10], [165, 13], [160, 9]]
    cell = within(MEASURES["balanced_accuracy"], class_hits=hits, kept=[9] * 6)
    assert cell.small_print == ["no test"]
