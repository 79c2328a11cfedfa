"""Measures and classifiers, against scikit-learn and imbalanced-learn."""

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from knnbench.data.targets.classes import minority_class
from knnbench.measures import classification, regression
from knnbench.measures.classification import ClassPredictions
from knnbench.measures.regression import NumericPredictions
from knnbench.models.classifier import Classifier
from knnbench.models.model import Model
from knnbench.models.prototypes import PrototypeSet
from knnbench.preprocessing.preprocessor import fit_unscaled_preprocessor
from knnbench.run.steps.noise import corrupted
from knnbench.tasks.common.fold import Partition
from one_fold import CLASSIC, make_table, partition

pytestmark = pytest.mark.filterwarnings("ignore")


def measured(fold):
    return {name: measure.score_func(fold) for name, measure in classification.MEASURES.items()}


def areas(truth, support):
    return [metrics.roc_auc_score(truth == each, support[:, each]) for each in np.unique(truth)]


@pytest.mark.parametrize("seed", range(20))
def test_class_measures_on_folds_that_lack_classes_and_have_ties(seed):
    rng = np.random.default_rng(seed)
    classes = int(rng.integers(2, 7))
    truth = np.append(
        rng.choice(classes, rng.integers(2, 40), p=rng.dirichlet([1] * classes)), [0, 1]
    )
    predicted = np.where(
        rng.random(len(truth)) < 0.7, truth, rng.integers(classes, size=len(truth))
    )
    support = rng.integers(4, size=(len(truth), classes)) + 2 * np.eye(classes)[predicted]
    gmean = geometric_mean_score(truth, predicted, labels=np.unique(truth))
    precisions = [
        metrics.average_precision_score(truth == each, support[:, each])
        for each in (np.unique(truth) if classes > 2 else [seed % 2])
    ]
    shares = support / support.sum(axis=1, keepdims=True)
    fold = ClassPredictions(truth, predicted, classes, support, True, seed % 2)
    assert measured(fold) == pytest.approx(
        {
            "accuracy": 100 * metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": 100 * metrics.balanced_accuracy_score(truth, predicted),
            "kappa": metrics.cohen_kappa_score(truth, predicted),
            "macro_f1": 100 * metrics.f1_score(truth, predicted, average="macro"),
            "gmean": 100 * gmean,
            "auc": 100 * np.mean(areas(truth, support)),
            "average_precision": 100 * np.mean(precisions),
            "minority_f1": 100 * metrics.f1_score(truth == seed % 2, predicted == seed % 2),
            "log_loss": metrics.log_loss(truth, shares, labels=range(classes)),
        }
    )
    verdicts = classification.auc(ClassPredictions(truth, predicted, classes))
    assert verdicts == pytest.approx(100 * np.mean(areas(truth, np.eye(classes)[predicted])))


def test_auc_and_average_precision_are_scikit_learns_one_against_the_rest():
    rng = np.random.default_rng(0)
    truth, shares = rng.integers(4, size=200), rng.dirichlet([1] * 4, 200)
    ours = measured(ClassPredictions(truth, shares.argmax(axis=1), 4, shares))
    theirs = metrics.roc_auc_score(truth, shares, multi_class="ovr")
    assert ours["auc"] == pytest.approx(100 * theirs)
    theirs = metrics.average_precision_score(truth, shares)
    assert ours["average_precision"] == pytest.approx(100 * theirs)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("1nn", KNeighborsClassifier(1)),
        ("5nn", KNeighborsClassifier(5)),
        ("sklearn.naive_bayes.GaussianNB", GaussianNB()),
        ("sklearn.svm.SVC", None),
    ],
)
def test_only_probabilities_enter_log_loss(name, model):
    labels, truth = np.arange(80) % 4, np.arange(40) % 4
    result, X, queries = scored(name, {}, labels, np.ones(80, bool))
    fold = ClassPredictions(
        truth, result["predicted"], 4, result.get("support"), result["is_probability"]
    )
    theirs = model and metrics.log_loss(truth, model.fit(X, labels).predict_proba(queries))
    assert classification.log_loss(fold) == pytest.approx(theirs or np.nan, nan_ok=True)


def test_the_minority_class_is_the_positive_one_or_the_rarest_before_any_noise():
    table = make_table(lambda inputs: np.repeat([0, 1, 2], [68, 67, 68]))
    assert minority_class(table) == 1
    assert minority_class(table._replace(positive_class=2)) == 2
    data = Partition(table, partition(table, CLASSIC, 0), CLASSIC, 0)
    noisy = [corrupted(data.fold(number), 0.4).data.table for number in range(10)]
    assert {np.bincount(each.targets).argmin() for each in noisy} > {1}
    assert set(map(minority_class, noisy)) == {1}


def test_the_rules_for_a_class_that_is_lacking():
    never_predicted = measured(ClassPredictions(np.array([0, 0, 1, 2]), np.array([0, 0, 1, 1]), 4))
    assert never_predicted["gmean"] == 0
    assert never_predicted["macro_f1"] == pytest.approx(100 * (1 + 2 / 3 + 0) / 3)
    one_class = measured(ClassPredictions(np.array([0, 0]), np.array([0, 1]), 3))
    assert np.isnan([one_class[name] for name in ("auc", "average_precision", "minority_f1")]).all()
    assert (one_class["gmean"], one_class["macro_f1"]) == pytest.approx((50, 100 / 3))


@pytest.mark.parametrize("seed", range(5))
def test_measures_of_numbers(seed):
    rng = np.random.default_rng(seed)
    truth, predicted, training = rng.normal(3, [1, 10, 0.1], size=(3, 25, 3))
    ours = {
        n: m.score_func(NumericPredictions(truth, predicted, training))
        for n, m in regression.MEASURES.items()
    }
    for name, theirs in {
        "mae": metrics.mean_absolute_error,
        "rmse": metrics.root_mean_squared_error,
        "r2": metrics.r2_score,
    }.items():
        np.testing.assert_allclose(ours[name], theirs(truth, predicted, multioutput="raw_values"))
        assert ours[name].mean() == pytest.approx(theirs(truth, predicted))
    baseline = np.sqrt(((truth - training.mean(axis=0)) ** 2).mean(axis=0))
    np.testing.assert_allclose(ours["arrmse"], ours["rmse"] / baseline)


def test_r2_of_a_constant_target_is_undefined():
    truth = np.column_stack([np.full(7, 0.1), np.arange(7)])
    np.testing.assert_array_equal(
        regression.r2(NumericPredictions(truth, truth, truth)), [np.nan, 1]
    )


def scored(name, params, labels, selected):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(len(labels), 3)) + labels[:, None], rng.normal(1, size=(40, 3))
    preprocessor, points = fit_unscaled_preprocessor(X, may_rearrange=False)
    kept = PrototypeSet(points.values[selected], labels[selected], np.flatnonzero(selected))
    result = Classifier(name, params).score(Model(preprocessor, kept), queries, "abcd", rng)
    return result, X - X.min(axis=0), queries - X.min(axis=0)


@pytest.mark.parametrize("kept_classes", [[1, 3], [0, 1, 3]])
@pytest.mark.parametrize(
    ("name", "params", "model", "evidence"),
    [
        ("sklearn.svm.SVC", {"C": 3}, SVC(C=3), "decision_function"),
        ("sklearn.svm.SVC", {"decision_function_shape": "ovo"}, SVC(), "decision_function"),
        ("sklearn.svm.LinearSVC", {}, LinearSVC(), "decision_function"),
        ("sklearn.naive_bayes.GaussianNB", {}, GaussianNB(), "predict_proba"),
        (
            "sklearn.ensemble.RandomForestClassifier",
            {"n_estimators": 5, "random_state": 4},
            RandomForestClassifier(5, random_state=4),
            "predict_proba",
        ),
    ],
)
def test_a_library_classifier_is_trained_on_the_kept_rows(
    name, params, model, evidence, kept_classes
):
    labels = np.arange(80) % 4
    selected = np.isin(labels, kept_classes) & (np.arange(80) < 60)
    result, X, queries = scored(name, params, labels, selected)
    model.fit(X[selected], labels[selected])
    np.testing.assert_array_equal(result["predicted"], model.predict(queries))
    expected = getattr(model, evidence)(queries)
    expected = np.column_stack([-expected, expected]) if expected.ndim == 1 else expected
    np.testing.assert_allclose(result["support"][:, kept_classes], expected, atol=1e-6)
    assert not result["support"][:, 2].any()


def test_knn_ranks_rows_by_its_votes():
    labels, selected = np.arange(80) % 4, np.arange(80) % 3 > 0
    result, X, queries = scored("5nn", {}, labels, selected)
    model = KNeighborsClassifier(5).fit(X[selected], labels[selected])
    np.testing.assert_allclose(result["support"], 5 * model.predict_proba(queries))


def test_an_unseeded_classifier_repeats():
    arguments = "sklearn.tree.ExtraTreeClassifier", {}, np.arange(80) % 4, np.ones(80, bool)
    np.testing.assert_array_equal(*(scored(*arguments)[0]["predicted"] for _ in range(2)))


def test_a_selection_that_a_classifier_cannot_learn_from():
    labels = np.arange(80) % 4
    assert set(scored("sklearn.svm.SVC", {}, labels, labels == 2)[0]["predicted"]) == {2}
    refused = scored("sklearn.neighbors.KNeighborsClassifier", {}, labels, np.arange(80) < 3)[0]
    assert list(refused) == ["refusal"]
    assert "n_neighbors" in str(refused["refusal"])
    with pytest.raises(ValueError, match="supports only dual=False"):  # whatever the rows
        scored("sklearn.linear_model.LogisticRegression", {"dual": True}, labels, labels < 3)
