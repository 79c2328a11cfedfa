"""The one rule by which the sizes of models are measured."""

import pickle
import threading
from functools import cached_property

import numpy as np
import pytest
from sklearn.svm import SVC

from knnbench.methods.model_size import model_bytes
from knnbench.tasks import classification
from knnbench.tasks.common.fold import Partition
from knnbench.tasks.common.timing import Stopwatch
from one_fold import CLASSIC, make_table, partition

VALUES = np.random.default_rng(0).normal(size=(1000, 10))


@pytest.mark.parametrize(
    ("values", "width"),
    [(VALUES, 8), (VALUES.astype("f4"), 4), (VALUES.astype("f2"), 2), (np.rint(VALUES), 1)],
)
def test_an_array_counts_in_its_narrowest_type_and_only_once(values, width):
    values = values.astype(float)
    assert 0 < model_bytes((values, values, None)) - width * values.size < 200


def as_closure(values):
    def predict(X):
        return predict(values)

    return predict


def as_local_class(values):
    class Model:
        @staticmethod
        def helper():
            return np.sum(values)

        @cached_property
        def total(self):
            return self.helper()

    return Model()


def as_class_attribute(values):
    return type("Model", (), {"values": values})()


@pytest.mark.parametrize(
    "holding", [as_closure, as_local_class, as_class_attribute, lambda x: lambda X, own=x: own]
)
def test_values_are_found_wherever_code_holds_them(holding):
    assert 0 < model_bytes(holding(VALUES)) - VALUES.nbytes < 400


def fitted(method):
    table = make_table()
    fold = Partition(table, partition(table, CLASSIC, 0), CLASSIC, 0).fold(0)
    return classification.fit(fold, method, Stopwatch())


def test_a_librarys_model_is_measured_without_the_preprocessing():
    model = SVC().fit(VALUES[:200, :3], VALUES[:200, 3] > 0)
    size = fitted(lambda train, rng: model).model_bytes
    assert size == model_bytes(model)
    assert model.support_vectors_.nbytes < size < len(pickle.dumps(model))


def test_a_model_that_cannot_be_pickled_has_no_size_but_is_scored():
    lock = threading.Lock()
    fit = fitted(lambda train, rng: lambda X: [lock.locked()] * len(X))
    assert (fit.model_bytes, set(fit.predicted)) == (None, {0})
    assert "cannot be pickled" in fit.warning
