"""Chains of steps: against the libraries' pipelines, and what they may see, share and refuse."""

import sys

import numpy as np
import pytest
import yaml
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import NearMiss, RandomUnderSampler
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest, chi2, mutual_info_classif
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KBinsDiscretizer

import knnbench
from knnbench.core.errors import InputError
from knnbench.methods.loading import import_dotted
from knnbench.methods.parameter_checks import resolve_params
from knnbench.methods.seeding import seeded
from knnbench.plan.limits import check_study_size
from knnbench.plan.variants import check_variants, resolve_variants
from knnbench.preprocessing.preprocessor import Metric
from knnbench.run.fit import method_of
from knnbench.tasks import selection
from knnbench.tasks.common.fold import Partition
from knnbench.tasks.common.lookup import find_method, find_task
from knnbench.tasks.common.timing import Stopwatch
from one_fold import CLASSIC, STRATIFIED, make_table, partition

TABLE = make_table(lambda inputs: np.digitize(inputs[:, 0] + inputs[:, 1] / 10, [0.5, 3]))
TABLE = TABLE._replace(output_names=["z", "m", "a"])
SEED = {"random_state": 1}
STRETCH = """
import numpy as np
from knnbench.toolkit import Prototypes
def select(train, rng, diagonal=True):
    W = np.arange(1.0, train.X.shape[1] + 1)
    W = W if diagonal else np.diag(W)[:, :2] + 1
    return Prototypes(train.X * W if diagonal else train.X @ W, train.y, W)
"""
WATCHED = """
from sklearn.preprocessing import StandardScaler
seen = []
class Scaler(StandardScaler):
    def fit(self, X, y=None):
        seen.append(X.copy())
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stretch.py").write_text(STRETCH)


def fold_of(table=TABLE, distance="euclidean"):
    return Partition(table, partition(TABLE, CLASSIC, 0), CLASSIC, 0, Metric(distance)).fold(0)


def variants(entry, task="classification"):
    entry = yaml.safe_load(entry) if isinstance(entry, str) else entry
    return resolve_variants({"name": "chain"} | entry, {}, find_task(task))


def chain_of(steps, task="classification"):
    """The chain's task and function, found as its job finds them."""
    (variant,) = variants({"steps": steps}, task)
    own = find_task(variant.task)
    spec = vars(variant) | {"family": own.methods, "chain": variant.steps}
    return own, method_of(spec).bound(variant.params)


def fitted(steps, fold, task="classification"):
    own, function = chain_of(steps, task)
    return own.fit(fold, function, Stopwatch())


def entry_of(estimator):
    if isinstance(estimator, str):
        return estimator
    defaults = type(estimator)().get_params()
    params = {name: v for name, v in estimator.get_params().items() if v != defaults[name]}
    return {"name": f"{type(estimator).__module__}.{type(estimator).__name__}", "params": params}


TREES = ExtraTreesClassifier(3, bootstrap=True, **SEED)  # it depends on the order of the rows
ONLINE = SGDClassifier("log_loss", max_iter=3, tol=None, **SEED)  # and this on sparseness too


@pytest.mark.parametrize(
    "steps",
    [
        [SMOTE(**SEED), "enn", TREES],
        ["enn", SelectKBest(k=2), PCA(), RandomUnderSampler(**SEED), TREES],
        [RandomOverSampler(**SEED), "tomek", ONLINE],
        [RandomOverSampler(shrinkage=1, **SEED), ONLINE],
        [KBinsDiscretizer(), RandomUnderSampler(**SEED), ONLINE],
        [LinearDiscriminantAnalysis(), LinearDiscriminantAnalysis()],
        [SMOTE(**SEED), ExtraTreesClassifier(2, class_weight={"a": 3}, **SEED)],
    ],
)
def test_a_chain_gives_the_same_bits_as_a_pipeline(steps):
    fold, entries = fold_of(), list(map(entry_of, steps))
    names_a_class = "class_weight" in str(entries)
    labels = np.array(TABLE.output_names) if names_a_class else np.arange(3)
    pipeline = make_pipeline(*(knnbench.estimator(s) if isinstance(s, str) else s for s in steps))
    pipeline.fit(fold.X_train, labels[fold.y_train])
    fit = fitted(entries, fold)
    np.testing.assert_array_equal(labels[fit.predicted], pipeline.predict(fold.X_test))
    in_their_order = np.array(fit.support)[:, np.argsort(labels)]
    np.testing.assert_array_equal(in_their_order, pipeline.predict_proba(fold.X_test))


@pytest.mark.parametrize("steps", [[SMOTE(**SEED)], [PCA(2), NearMiss()]])
def test_1nn_follows_a_last_step_that_gives_rows(steps):
    fold, pipeline = fold_of(), make_pipeline(*steps, KNeighborsClassifier(1))
    expected = pipeline.fit(fold.X_train, fold.y_train).predict(fold.X_test).tolist()
    assert fitted(list(map(entry_of, steps)), fold).predicted == expected
    if len(steps) == 1:
        alone = find_method("imblearn.over_sampling.SMOTE", "classification").bound(SEED)
        assert find_task("classification").fit(fold, alone, Stopwatch()).predicted == expected


def test_a_parameter_may_name_a_function_or_a_class_of_the_libraries():
    select = {"k": 2, "score_func": "sklearn.feature_selection.chi2"}
    bagging = SEED | {"estimator": "sklearn.naive_bayes.GaussianNB", "n_estimators": 2}
    steps = [
        {"name": "sklearn.feature_selection.SelectKBest", "params": select},
        {"name": "sklearn.ensemble.BaggingClassifier", "params": bagging},
    ]
    pipeline = make_pipeline(SelectKBest(chi2, k=2), BaggingClassifier(GaussianNB(), 2, **SEED))
    expected = pipeline.fit((fold := fold_of()).X_train, fold.y_train).predict_proba(fold.X_test)
    np.testing.assert_array_equal(fitted(steps, fold).support, expected)
    select["score_func"] = "sklearn.feature_selection.chi3"
    with pytest.raises(InputError, match="chi3 cannot be imported"):
        fitted(steps, fold)


def test_a_random_function_among_the_parameters_is_seeded():
    X, y = np.arange(90.0).reshape(30, 3) % 4, np.arange(30) % 3  # ties, which it breaks at random
    first, second = (
        seeded(SelectKBest(mutual_info_classif, k=1), np.random.default_rng(0)).fit(X, y).scores_
        for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("last", ["svm.SVC", "naive_bayes.GaussianNB"])
def test_a_single_class_does_not_change_whether_there_are_probabilities(last):
    one_class = fold_of(TABLE._replace(targets=np.ones_like(TABLE.targets)))
    usual, alone = (fitted([f"sklearn.{last}"], fold) for fold in (fold_of(), one_class))
    assert (set(alone.predicted), alone.is_probability) == ({1}, usual.is_probability)


@pytest.mark.parametrize("needs", [None, "scores", "size"])
def test_a_search_measures_only_what_it_needs(needs):
    fold = fold_of()
    fit = fitted(["knn"], fold.data._replace(needs=(needs,)).fold(0))
    assert fit.predicted == fitted(["knn"], fold).predicted
    assert (bool(fit.support), bool(fit.model_bytes)) == (needs == "scores", needs == "size")


def test_every_step_is_fitted_on_training_rows_only(tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED)
    steps = ["watched.Scaler", "imblearn.over_sampling.SMOTE", "enn"]
    steps += [entry_of(SelectKBest(k=2)), "stretch.py", "sklearn.naive_bayes.GaussianNB"]
    fold = fold_of()
    first = fitted(steps, fold)
    (seen,) = sys.modules[import_dotted("watched.Scaler").__module__].seen
    np.testing.assert_array_equal(seen, fold.X_train)

    # Whatever the other test rows and all test labels are, the first test row gets the same scores.
    inputs, targets = TABLE.inputs.copy(), TABLE.targets.copy()
    inputs[fold.test[1:]] *= -50
    targets[fold.test] = (targets[fold.test] + 1) % 3
    second = fitted(steps, fold_of(TABLE._replace(inputs=inputs, targets=targets)))
    assert (second.support[0], second.model_bytes) == (first.support[0], first.model_bytes)
    assert second.support[1] != first.support[1]


def test_a_chain_of_selectors_keeps_rows_of_the_data_set():
    fold, steps = fold_of(), [RandomUnderSampler(**SEED), "enn", NearMiss()]
    rows, X, y = fold.train, fold.X_train, fold.y_train
    for step in (knnbench.estimator(each) if each == "enn" else each for each in steps):
        X, y = step.fit_resample(X, y)
        rows = rows[step.sample_indices_]
    for task in ("selection", "classification"):
        assert fitted(list(map(entry_of, steps)), fold, task).selected_rows == sorted(rows)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(
    "steps",
    [
        ["cnn"],
        ["enn", "rhc"],
        ["rhc", "enn"],
        ["stretch.py", {"name": "stretch.py", "params": {"diagonal": False}}, "enn"],
        [{"name": "stretch.py", "params": {"diagonal": False}}, "stretch.py"],
    ],
)
def test_a_selection_chain_predicts_as_it_does_with_1nn_as_its_last_step(steps, distance):
    fold = fold_of(distance=distance)
    model = selection.model(fold, fit := fitted(steps, fold))
    with_last = fitted([*steps, {"name": "knn", "params": {"k": 1}}], fold)
    assert model.predict_coordinates(fold.queries).tolist() == with_last.predicted
    # A step that changes nothing makes it a classifier's chain, whose scores must be the same.
    scored = find_task("classification").score(fold, fit, None)
    as_classifier = fitted([*steps, "sklearn.preprocessing.FunctionTransformer", "1nn"], fold)
    np.testing.assert_allclose(as_classifier.support, scored["support"], atol=1e-9)


def test_classify_may_return_prototypes_and_strata_refuse_a_projection():
    fold, method = fold_of(), find_method("stretch.py").bound({})
    nearest = KNeighborsClassifier(1).fit(fold.X_train * [1, 2, 3], fold.y_train)
    predicted = find_task("classification").fit(fold, method, Stopwatch()).predicted
    assert predicted == nearest.predict(fold.X_test * [1, 2, 3]).tolist()
    strata = Partition(TABLE, partition(TABLE, STRATIFIED, 0), STRATIFIED, 0)
    with pytest.raises(InputError, match="projection cannot run in strata"):
        selection.fit(strata.stratum(0), method, Stopwatch())


def test_an_error_names_its_step():
    with pytest.raises(ValueError, match=r"(?s)n_components=9.*in the step PCA"):
        fitted([entry_of(PCA(9)), "knn"], fold_of())


def test_a_steps_parameters_are_set_in_its_entry_or_by_its_name():
    within = "steps: [{name: enn, grid: {k: [1, 5]}}, {name: sklearn.svm.SVC, tune: {C: [1, 9]}}]"
    by_name = "{steps: [enn, sklearn.svm.SVC], grid: {enn__k: [1, 5]}, tune: {svc__C: [1, 9]}}"
    assert variants(within) == variants(by_name)
    second = variants(within)[1]
    assert (second.name, second.params["enn__k"]) == ("chain (enn__k=5)", 5)
    assert second.tuning["values"] == {"SVC__C": [1, 9]}
    (twice,) = variants("{steps: [enn, enn], params: {enn-2__k: 7}}")
    assert twice.changed == {"enn-2__k": 7}


def test_the_code_of_every_step_is_in_the_key(tmp_path, edit):
    (tmp_path / "watched.py").write_text(WATCHED)
    codes = []
    for change in [
        lambda: None,
        lambda: edit("methods/selection/enn.py"),
        lambda: edit("methods/classification/fuzzy_knn.py"),
        lambda: edit("methods/chain.py"),
        lambda: (tmp_path / "stretch.py").write_text(STRETCH + "A = 1"),
        lambda: (tmp_path / "watched.py").write_text(WATCHED + "A = 1"),
    ]:
        change()
        codes.append(variants("steps: [stretch.py, watched.Scaler, enn, fuzzy-knn]")[0].code)
    assert len(set(codes)) == len(codes)


@pytest.mark.parametrize(
    ("task", "entry", "cause"),
    [
        ("classification", "steps: [knn, enn]", "step knn: .*only be the last step"),
        ("classification", "steps: [sklearn.svm.SVC, knn]", "only be the last step"),
        ("classification", "steps: [enn, sklearn.decomposition.PCA]", "add a classifier"),
        ("classification", "steps: [enn, sklearn.linear_model.Ridge]", "a multi-target method"),
        ("classification", "steps: [emn, knn]", "did you mean 'enn'"),
        ("classification", "{steps: [enn, knn], method: knn}", "either `method` or `steps`"),
        ("classification", "{steps: [enn, knn], tune: {k: [1]}}", "as in knn__k"),
        ("classification", "{steps: [enn, knn], grid: {kmn__k: [1]}}", "no step called 'kmn'"),
        ("classification", "{steps: [enn, knn], params: {knn__kk: 1}}", "parameter of knn"),
        ("classification", "steps: [{name: enn, params: {k: 0}}, knn]", "enn: parameter k"),
        ("classification", "{steps: [{name: knn, params: {k: 1}}], params: {knn__k: 2}}", "twice"),
        ("classification", "{steps: [{name: knn, params: {k: 1}}], tune: {knn__k: [2]}}", "both"),
        ("classification", "steps: [{name: a__b, method: knn}]", "cannot be used for a step"),
        ("classification", "{method: sklearn.decomposition.PCA}", "transformer.*`steps`"),
        ("classification", "{method: sklearn.mixture.GaussianMixture}", "neither"),
        ("classification", "{method: enn, classifier_k: 3}", "`steps` with knn"),
        ("classification", "{method: knn, size_of: enn}", "selects or generates"),
        ("selection", "steps: [enn, knn]", "cannot run in a selection study"),
        ("selection", "steps: [imblearn.over_sampling.SMOTE, enn]", "may not add rows"),
        ("selection", "steps: [sklearn.decomposition.PCA, enn]", "`task: classification`"),
        ("multi-target", "steps: [mean]", "no `steps`"),
    ],
)
def test_a_bad_entry_is_refused_when_it_is_planned(task, entry, cause):
    with pytest.raises(InputError, match=cause):
        variants(entry, task)


def test_a_selector_cannot_take_the_size_of_a_classifier():
    both = variants("{name: knn}") + variants("{name: random, size_of: knn}")
    with pytest.raises(InputError, match="knn does not"):
        check_variants(both)


class Booster:
    """Like XGBoost's classes, it has no base from scikit-learn, and passes its parameters on."""

    def __init__(self, depth=3):
        self.depth = depth

    def fit(self, X, y):
        assert set(y) == set(range(y.max() + 1))  # it refuses a gap among the class numbers
        self.nearest = KNeighborsClassifier(self.depth).fit(X, y)

    def predict(self, X):
        return self.nearest.predict(X)

    def predict_proba(self, X):
        return self.nearest.predict_proba(X)


class BoostedClassifier(Booster):
    def __init__(self, objective="softmax", **others):
        super().__init__(**others)


def test_another_librarys_classifier_needs_only_the_interface():
    method = find_method("test_chains.BoostedClassifier", "classification")
    assert resolve_params(method, {"depth": 5}) == {"depth": 5}
    fold = fold_of(TABLE._replace(targets=np.maximum(TABLE.targets, 1)))
    fit = find_task("classification").fit(fold, method.bound({"depth": 5}), Stopwatch())
    expected = KNeighborsClassifier().fit(fold.X_train, fold.y_train)
    assert fit.predicted == expected.predict(fold.X_test).tolist()
    np.testing.assert_array_equal(np.array(fit.support)[:, 1:], expected.predict_proba(fold.X_test))


def test_the_combinations_of_all_steps_count_towards_the_limit():
    step = {"name": "enn", "tune": {"k": list(range(1, 41))}}
    study = {"methods": [{"name": "chain", "steps": [step, step]}], "datasets": []}
    with pytest.raises(InputError, match="1,600 points"):
        check_study_size(study)
