"""The methods in scikit-learn and imbalanced-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import knnbench
from knnbench import estimators
from knnbench.core.errors import InputError
from knnbench.tasks.common.lookup import all_methods, find_method

X, Y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, index=range(500, 650), columns=list("wxyz"))
LABELS = pd.Series(np.array(list("abc"))[Y], FRAME.index)
SMALL = {"evaluations": np.int64(200), "trees": 10, "folds": 2, "chains": 2}


def small(name, **params):
    keys = SMALL.keys() & find_method(name).defaults
    return knnbench.estimator(name, **params).set_params(**{key: SMALL[key] for key in keys})


def test_every_method_has_a_class():
    classes = [getattr(estimators, name) for name in estimators.__all__]
    assert classes == [type(knnbench.estimator(name)) for name in all_methods()]
    assert repr(estimators.SSMA2008(population=5)) == "SSMA2008(population=5)"
    with pytest.raises(InputError, match="did you mean 'population'"):
        estimators.CHC(populaton=5)


@pytest.mark.parametrize("name", all_methods("selection"))
def test_a_selector_clones_pickles_and_keeps_pandas_types(name):
    original = small(name, random_state=4)
    copy = pickle.loads(pickle.dumps(clone(original)))
    kept, kept_labels = copy.fit_resample(FRAME, LABELS)
    rows = original.fit(X, Y).sample_indices_
    assert copy.get_params() == original.get_params()
    pd.testing.assert_frame_equal(kept, FRAME.iloc[rows])
    pd.testing.assert_series_equal(kept_labels, LABELS.iloc[rows])


@pytest.mark.parametrize("name", all_methods("selection"))
def test_a_selector_in_a_pipeline_in_a_grid_search(name):
    pipeline = Pipeline([("keep", small(name)), ("classify", KNeighborsClassifier(1))])
    search = GridSearchCV(pipeline, {"keep__random_state": [0, 1]}, cv=2, error_score="raise")
    keep, classify = search.fit(FRAME, LABELS).best_estimator_.named_steps.values()
    assert classify.n_samples_fit_ == len(keep.sample_indices_)
    assert search.score(FRAME, LABELS) > 0.6


class Mine(estimators.ENN):
    pass


def test_a_subclass_stays_itself_through_pickling():
    copy = pickle.loads(pickle.dumps(Mine(k=5)))
    assert (type(copy), copy.k) == (Mine, 5)


def test_a_selector_in_an_ensemble_of_imbalanced_learn():
    ensemble = BalancedBaggingClassifier(sampler=estimators.ENN(), n_estimators=2, random_state=0)
    assert ensemble.fit(X, Y).score(X, Y) > 0.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", all_methods("multi-target"))
def test_a_regressor_passes_scikit_learns_checks(name):
    results = check_estimator(small(name))
    assert sum(result["status"] == "passed" for result in results) > 40
