"""From a config to jobs: what is refused, what is shared, and what is asked of a scheduler."""

import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data.table import Shape
from knnbench.engine.project import Project
from knnbench.engine.staleness import flag_if_outdated, plan_marker
from knnbench.plan.config import read_configs
from knnbench.plan.resources import fit_needs
from scratch import NO_STUDIES

HOME = Path(__file__).parents[1]
DEFAULTS = yaml.safe_load((HOME / "config/config.yaml").read_text())
REGRESSION = {"task": "multi-target", "datasets": ["edm"], "methods": ["mean"]}


def plan(**settings):
    study = {"task": "selection", "datasets": ["iris"], "methods": ["chc"]} | settings
    return Project(NO_STUDIES | {"studies": {"mine": study}}, HOME).study("mine")


def files(**settings):
    return plan(**settings).fit_files


@pytest.fixture(autouse=True)
def no_stored_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_catalogue_and_the_shipped_studies():
    entries = yaml.safe_load((HOME / "resources/datasets.yaml").read_text())["datasets"].values()
    assert Counter(e["source"]["format"] for e in entries) == {
        "uci": 23,
        "mulan": 28,
        "bundled": 12,
    }
    assert json.loads(json.dumps(list(entries))) == list(entries)  # jobs get them as JSON
    project = Project(DEFAULTS, HOME)
    studies = map(project.study, DEFAULTS["studies"])
    fits = {study.name: sum(run.parts for run in study.runs) for study in studies}
    assert fits == {
        "quickstart-selection": 6 * 10 * 10, "quickstart-multi-target": 6 * 4 * 10,
        "ssma-paper": 8 * 8 * 10, "knnsp-paper": (8 * 10 + 4) * 4, "knnsp-tail": (8 * 10 + 4) * 4,
        "large": 8 * 3 * 10, "selection-survey": 19 * 43 * 10,
        "survey-under-noise": 2 * 15 * 17 * 10,
        "survey-at-equal-size": 15 * 9 * 10, "swap-survey": 19 * 8 * 10,
        "classifier-survey": 19 * 10 * 10,
        "imbalanced-example": 6 * 7 * 5,
        "multi-target-survey": (14 * 10 + 4) * 11, "revision-example": 3 * 7 * 13 * 10,
        "knn-metric-ablation": 12 * 7 * 10, "regression-selection-survey": (14 * 10 + 4) * 8,
        "multi-label-survey": 10 * 8 * 10, "multi-label-selection-survey": 10 * 14 * 10,
    }  # fmt: skip
    holdouts = [data.split["train_rows"] for data in project.study("knnsp-paper").datasets[8:]]
    assert holdouts == [4108, 4108, 8145, 7463]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fold_per_job": 2}, "did you mean 'folds_per_job'"),
        ({"split": {"fold": 2}}, r"studies.mine.split: unknown key 'fold'"),
        ({"datasets": ["irsi"]}, "called 'irsi'; did you mean 'iris'"),
        ({"datasets": ["edm"]}, "a multi-target data set, in a selection study"),
        ({"datasets": ["iris", "iris"]}, "2 data sets are called 'iris'"),
        ({"datasets": [{"name": 2024}]}, "put it in quotes"),
        (
            {"datasets": [{"name": "x", "path": "nowhere.csv", "target": "y"}]},
            "nowhere.csv cannot be read",
        ),
        ({"datasets": [{"name": "x", "path": "x.csv"}]}, "needs `target`"),
        ({"datasets": [{"name": "iris", "target": "y"}]}, "needs a `path`"),
        ({"methods": ["ibkmtr"]}, "ibkmtr is a multi-target method"),
        ({"methods": ["SSMA"]}, "did you mean 'ssma'"),
        ({"methods": ["chc", "chc"]}, "2 methods are called 'chc'"),
        ({"methods": [{"name": "chc", "params": {"evaluation": 99}}]}, "mean 'evaluations'"),
        ({"methods": [{"name": "chc-long", "params": {}}]}, "also needs `method`"),
        ({"split": {"kind": "clasic"}}, "did you mean 'classic'"),
        (
            {"datasets": [{"name": "x", "path": "x.csv", "target": "y", "fold_column": "f"}]},
            "needs `split",
        ),
        ({"methods": [{"name": "chc", "params": {"evaluations": 10}}]}, "first population of 50"),
        ({"split": {"strata": 5}}, "a classic split has no `strata`"),
        ({"split": {"folds": 1}}, "at least 2 folds"),
        ({"split": {"kind": "stratified", "strata": 15}}, "15 strata do not divide into 10 folds"),
        ({"split": {"kind": "holdout", "train_rows": 9, "test_share": 0.2}}, "not both"),
        ({"split": {"kind": "given"}}, "needs your own files"),
        ({"task": "multi-target", "datasets": ["edm"], "distance": "hvdm"}, "needs classes"),
        ({"task": "selecton"}, "did you mean 'selection'"),
        ({"measures": ["g-mean"]}, "did you mean 'gmean'"),
        ({"measures": ["rmse"]}, "no selection measure called 'rmse'"),
        ({"classifiers": ["svm"]}, "such as sklearn.svm.SVC"),
        ({"classifiers": ["1000000nn"]}, "more than the limit"),
        ({"classifiers": ["0nn"]}, "no classifier called '0nn'"),
        ({"classifiers": ["sklearn.svm.SVR"]}, "is not a scikit-learn classifier"),
        ({"classifiers": ["3nn", "3nn"]}, "2 classifiers are called '3nn'"),
        ({"classifiers": [{"name": "1nn", "method": "3nn"}]}, "stands for that k-NN"),
        ({"classifiers": [{"name": "3nn", "params": {"k": 1}}]}, "takes no `params`"),
        ({"classifiers": [{"name": "sklearn.svm.SVC", "params": {"C": -1}}]}, "'C' parameter"),
        ({"classifiers": [{"name": "sklearn.svm.SVC", "params": {"gama": 1}}]}, "mean 'gamma'"),
        (REGRESSION | {"classifiers": ["1nn"]}, "has no `classifiers`"),
        (REGRESSION | {"classifier_k": 3}, "has no `classifier_k`"),
        (REGRESSION | {"split": {"kind": "stratified"}}, "study cannot do"),
    ],
)
def test_a_bad_study_gets_a_message(settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"run": ["mien"]}, "no study called 'mien'"),
        ({"groups": {"all": []}}, "the name 'all' is taken"),
        ({"groups": {"../up": []}}, "must be letters"),
        ({"mirorr": "x"}, "did you mean 'mirror'"),
    ],
)
def test_a_bad_config_gets_a_message(change, message):
    with pytest.raises(InputError, match=message):
        Project(DEFAULTS | change, HOME)


def test_a_data_set_overrides_the_split_key_by_key():
    datasets = [
        "iris",
        {"name": "wine", "split": {"kind": "holdout"}},
        {"name": "car", "split": {"kind": "stratified"}},
    ]
    study = plan(datasets=datasets, split={"folds": 5, "seed": 3})
    assert [dataset.split for dataset in study.datasets] == [
        {"kind": "classic", "seed": 3, "folds": 5},
        {"kind": "holdout", "seed": 3, "folds": 1, "test_share": 0.3},
        {"kind": "stratified", "seed": 3, "folds": 5, "strata": 5},
    ]


def test_names_and_spelled_out_defaults_share_runs():
    method = {"name": "mine", "method": "chc", "params": {"evaluations": 1e4, "alpha": 0.5}}
    assert files(methods=[method], datasets=[{"name": "a", "dataset": "iris"}]) == files()
    assert files(split={"repeats": 2})[:1] == files()


@pytest.mark.parametrize(
    "change",
    [
        {"methods": [{"name": "chc", "params": {"alpha": 0.6}}]},
        {"split": {"seed": 1}},
        {"split": {"folds": 5}},
        {"split": {"kind": "stratified"}},
        {"nominal": "ordinal"},
        {"distance": "manhattan"},
        {"distance": "hvdm"},
        {"datasets": ["iris-sklearn"]},
    ],
)
def test_whatever_changes_a_result_changes_its_file(change):
    assert not set(files(**change)) & set(files())


def test_a_files_content_counts_and_its_place_does_not(tmp_path):
    def planned(name, text):
        (tmp_path / name).write_text(text)
        return files(datasets=[{"name": "x", "path": str(tmp_path / name), "target": "y"}])

    assert (
        planned("a.csv", "x,y\n1,a") == planned("b.csv", "x,y\n1,a") != planned("a.csv", "x,y\n2,a")
    )


def test_rows_in_time_order_are_not_shuffled_unless_that_is_asked_for():
    def splits(**settings):
        study = plan(task="multi-target", datasets=["rf1", "edm"], methods=["mean"], **settings)
        return [dataset.split for dataset in study.datasets]

    assert splits(split={"seed": 3}) == [
        {"kind": "holdout", "seed": 3, "folds": 1, "train_rows": 4108},
        {"kind": "classic", "seed": 3, "folds": 10},
    ]
    for split in ({"kind": "classic"}, {"folds": 5}):
        assert [each["kind"] for each in splits(split=split)] == ["classic", "classic"]


def test_stored_folds_serve_whatever_the_folds_per_job():
    for file in [*files(folds_per_job=2)[1:3], *files(folds_per_job=1)[3:9:5]]:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).touch()
    spans = [file.rpartition("-folds")[2][:3] for file in files(folds_per_job=10)]
    assert spans == ["0-1", "2-3", "4-5", "6-7", "8-8", "9-9"]


def test_two_studies_cut_a_shared_run_into_the_same_jobs():
    study = {"task": "selection", "datasets": ["iris"], "methods": ["chc"]}
    studies = {"a": study | {"folds_per_job": 3}, "b": study | {"folds_per_job": 10}}
    project = Project(NO_STUDIES | {"studies": studies}, HOME)
    assert project.study("a").fit_files == project.study("b").fit_files


def test_a_repeated_key_is_refused():
    Path("mine.yaml").write_text("studies:\n  a: {}\n  b: {}\n  a: {}\n")
    with pytest.raises(InputError, match="line 4: 'a' is there twice"):
        read_configs([Path("mine.yaml")])


def test_classifier_k_names_the_first_classifier():
    methods = ["1nn", {"name": "chc", "classifier_k": 5}, {"name": "enn", "classifier_k": 3}]
    study = plan(methods=methods, classifiers=["1nn", {"name": "three", "method": "3nn"}])
    assert study.scored_by == {
        "1nn": ["1nn", "three"],
        "chc": ["5nn", "1nn", "three"],
        "enn": ["three", "1nn"],
    }


def test_many_fits_share_a_score_job_and_dear_ones_are_spread():
    def score_jobs(dataset, **settings):
        study = plan(datasets=[dataset], methods=["1nn", "chc", "ssma"], **settings)
        return sum(len(study.score_jobs(batch)) for batch in study.batches)

    assert score_jobs("page-blocks") == 1
    assert score_jobs("adult", classifiers=["sklearn.svm.SVC"]) == 10


def test_a_job_declares_its_threads_which_are_no_part_of_its_key():
    one, four = (plan(methods=[{"name": "swap", "params": {"n_jobs": n}}]).runs[0] for n in (1, 4))
    assert (one.threads, four.threads, json.loads(four.spec)["params"]["n_jobs"]) == (1, 4, 4)
    assert one.folder == four.folder


def test_folds_per_job():
    spans = [file.rpartition("-folds")[2] for file in files(folds_per_job=4)]
    assert spans == ["0-3.json", "4-7.json", "8-9.json"]


def test_needs_follow_the_data_and_large_folds_fit_in_two_gigabytes():
    (run,) = plan(methods=["ssma"]).runs
    needs = {rows: fit_needs(run, Shape(rows, 14, 2), 1) for rows in range(1000, 60_000, 500)}
    assert max(each.mem_mb for each in needs.values()) < 2000
    assert needs[20_000].mem_mb > needs[1000].mem_mb + 2 * 18_000**2 / 1e6
    assert needs[58_000].runtime > needs[1000].runtime
    assert fit_needs(run, Shape(58_000, 14, 2), 10).runtime > 5 * needs[58_000].runtime


def test_one_file_read_in_two_ways_is_one_sample():
    Path("a.csv").write_text("x,y,z\n1,2,3\n")
    Path("b.csv").write_text("x,y,z\n4,5,6\n")
    entries = [
        {"path": "a.csv", "target": "z"},
        {"path": "a.csv", "target": "Z", "ignore": ["x"]},
        {"path": "a.csv", "target": "y"},
        {"path": "b.csv", "target": "z"},
    ]
    study = plan(datasets=[each | {"name": f"d{n}"} for n, each in enumerate(entries)])
    samples = [each["sample"] for each in study.description["datasets"]]
    assert [samples.index(each) for each in samples] == [0, 0, 2, 3]


@pytest.mark.parametrize("prefix", ["iris-2", "iris-2dobscv"])
def test_keels_two_kinds_of_partition_files(prefix):
    names = [f"{prefix}-{fold}{role}.dat" for fold in (1, 2) for role in ("tra", "tst")]
    for name in names:
        Path(name).touch()
    study = plan(datasets=[{"name": "iris", "path": ".", "split": {"kind": "given"}}])
    assert study.datasets[0].paths == names


def test_planning_an_edited_study_leaves_what_the_running_one_will_collect():
    running = Path(plan_marker(plan()))
    plan_marker(plan(methods=["ssma"]))
    plan_marker(plan(folds_per_job=5))
    assert json.loads(running.read_bytes())["study"] == plan().description


def test_prune_stops_at_a_study_that_it_cannot_plan():
    for name, dataset in [("a", {"name": "x", "path": "away.csv", "target": "y"}), ("b", "iris")]:
        study = {"task": "selection", "datasets": [dataset], "methods": ["1nn"]}
        Path(f"{name}.yaml").write_text(yaml.safe_dump({"studies": {"mine": study}}))
    with pytest.raises(SystemExit, match=r"away\.csv cannot be read"):
        main(["prune", "--delete", "--configfile", "a.yaml", "b.yaml"])


def test_exports_that_outlive_a_failed_report_are_flagged():
    study, notice = plan(), Path("results/mine/OUT-OF-DATE.txt")
    assert not flag_if_outdated(study)
    Path("results/mine/tables").mkdir(parents=True)
    Path("results/mine/tables/means.tex").touch()
    assert flag_if_outdated(study)
    assert notice.exists()
