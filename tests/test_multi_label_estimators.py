"""The scikit-learn estimators for label sets."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics import average_precision_score, get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import estimator_checks

import knnbench
from knnbench import NeighbourClassifier
from knnbench.core.errors import InputError

X, Y = make_multilabel_classification(90, 6, n_classes=3, random_state=0)
FRAME = pd.DataFrame(X, range(100, 190)).add_prefix("x")
LABELS = pd.DataFrame(Y == 1, FRAME.index, ["rock", "pop", "jazz"])


def test_every_form_of_the_matrix_gives_the_same_model():
    expected = knnbench.estimator("ml-knn").fit(X, Y).predict(X)
    assert expected.shape == Y.shape and np.mean(expected == Y) > 0.7
    for x, y in [(X, Y.tolist()), (csr_array(X), csr_array(Y)), (FRAME, LABELS), (X, Y * 1.0)]:
        model = pickle.loads(pickle.dumps(knnbench.estimator("ml-knn").fit(x, y)))
        np.testing.assert_array_equal(model.predict(x), expected, strict=True)


@pytest.mark.parametrize("y", [Y[:, 0], Y * 2, Y * 0.5, np.where(Y, "yes", "no")])
def test_another_target_is_refused(y):
    with pytest.raises(InputError, match="matrix of zeros and ones"):
        knnbench.estimator("brknn").fit(X, y)


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("model", [knnbench.estimator("ml-knn"), NeighbourClassifier("ml-knn")])
def test_scikit_learns_scorers_and_searches_take_it(model, labels):
    y, k = Y[:, :labels], "k" if hasattr(model, "k") else "params__k"
    pipeline = make_pipeline(MinMaxScaler(), model)
    grid = {f"{pipeline.steps[1][0]}__{k}": [44, 7]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, error_score="raise").fit(X, y)
    assert list(search.best_params_.values()) == [7]
    expected = average_precision_score(y, search.predict_proba(X))
    assert get_scorer("average_precision")(search, X, y) == expected
    assert cross_val_predict(model, X, y, cv=2, method="predict_proba").shape == y.shape


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_classifiers_multilabel_representation_invariance,
        estimator_checks.check_classifiers_multilabel_output_format_predict,
        estimator_checks.check_classifiers_multilabel_output_format_predict_proba,
        estimator_checks.check_classifier_multioutput,
        estimator_checks.check_estimators_unfitted,
    ],
)
def test_scikit_learns_checks_for_label_sets(check):
    check("ml-knn", knnbench.estimator("ml-knn"))


def test_a_name_that_several_tasks_share_is_chosen_by_task():
    sampler = knnbench.estimator("random", task="multi-label-selection", size=5, random_state=0)
    kept, labels = sampler.fit_resample(FRAME, LABELS)
    assert len(kept) == 5 and labels.equals(LABELS.loc[kept.index])


def test_generated_labels_have_the_type_of_y(tmp_path):
    (tmp_path / "first.py").write_text(
        "from knnbench.toolkit import Prototypes\n"
        "def select(train, rng): return Prototypes(train.X[:4], train.y[:4])"
    )
    sampler = knnbench.estimator(str(tmp_path / "first.py"), task="multi-label-selection")
    assert sampler.fit_resample(FRAME, LABELS)[1].equals(LABELS[:4].reset_index(drop=True))
    np.testing.assert_array_equal(sampler.fit_resample(X, csr_array(Y))[1].toarray(), Y[:4])


@pytest.mark.parametrize("method", ["ml-knn", "1nn"])
def test_raw_data_with_label_sets_is_saved_and_loaded(method, tmp_path):
    frame = FRAME.assign(mood=np.where(Y[:, 0], "loud", None))
    model = NeighbourClassifier(method, random_state=0).fit(frame, LABELS)
    model.save(tmp_path / "model.npz")
    loaded = knnbench.load(tmp_path / "model.npz")
    assert loaded.label_names_.tolist() == list(LABELS)
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame), strict=True)
    assert hasattr(loaded, "predict_proba") == (method == "ml-knn")
    assert loaded.kneighbors(frame)[1].ravel().tolist() == list(range(90))
    assert (loaded.score(frame, LABELS) == 1) == (method == "1nn")


def test_a_method_must_suit_the_target():
    with pytest.raises(InputError, match="needs one of multi-label"):
        NeighbourClassifier("knn").fit(X, Y)
    with pytest.raises(InputError, match="needs one of selection"):
        NeighbourClassifier("ml-knn").fit(X, Y[:, 0])
    with pytest.raises(InputError, match="hvdm needs classes"):
        NeighbourClassifier("ml-knn", distance="hvdm").fit(X, Y)
