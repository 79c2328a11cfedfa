"""Instance selection for regression: the methods against slow twins, and the task end to end."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor

import knnbench
import twins
from direct import command, fits_run, forked
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.methods.regression_selection.common import reduced_knn, residuals, search
from knnbench.methods.regression_selection.common.reduced_knn import (
    fit_reduced_knn,
    validate_kept_rows,
)
from knnbench.neighbours.distance import euclidean
from knnbench.tasks.common.lookup import find_method
from knnbench.toolkit import Prototypes
from one_fold import CLASSIC, make_table, trial
from scratch import HOME

TASK = "regression-selection"
KINDS = [kind for kind in twins.KINDS if kind != "one class"]


def problem(kind, rows=40, targets=2):
    rng = np.random.default_rng(len(kind))
    points, _ = twins.awkward_data(rng, kind, rows)
    y = (points.values[:, :1] + rng.normal(size=(rows, targets))) * [1, 1000][:targets]
    return TrainingSet(points, y, np.arange(rows))


def select(name, train, **params):
    result = find_method(name, TASK).function(train, np.random.default_rng(0), **params)
    return validate_kept_rows(result, len(train.y))


def nearest(distances, allowed, row, k):
    return [n for n in np.argsort(distances[row], kind="stable") if allowed[n] and n != row][:k]


def slow_error(distances, y, aims, kept, k):
    predicted = [y[nearest(distances, kept, row, k)].sum(axis=0) / k for row in range(len(y))]
    return np.square(predicted - aims).sum()


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_every_gain_is_that_of_recomputing(kind, k):
    points, rng = problem(kind, 24).points, np.random.default_rng(k)
    y, aims = rng.normal(size=(2, 24, 2))
    distances, state = twins.distance_matrix(points), residuals.no_prototypes(points, y, aims, k)

    def error(*flipped):
        return slow_error(distances, y, aims, state.is_kept ^ np.isin(range(24), flipped), k)

    for step in range(14):
        candidate, now = rng.choice(np.flatnonzero(~state.is_kept)), error()
        assert np.square(state.residuals).sum() == pytest.approx(now)
        gain = residuals.gain_of_adding(state, candidate, distances[candidate])
        assert now + gain == pytest.approx(error(candidate))
        for kept in np.flatnonzero(state.is_kept):
            assert now + state.removal[kept] == pytest.approx(error(kept))
            swapped = now + gain + state.removal[kept] + state.change[kept]
            assert swapped == pytest.approx(error(candidate, kept))
        residuals.add(state, points, candidate, distances[candidate])
        if step % 2:
            residuals.remove(state, points, rng.integers(state.size[0]))


@pytest.mark.parametrize("kind", ["continuous", "grid"])
def test_the_search_ends_where_no_move_pays(kind):
    train, price = problem(kind, 40, 1), 0.4
    points, y, distances = train.points, train.y, twins.distance_matrix(train.points)
    state = residuals.no_prototypes(points, y, y, 2)
    residuals.add(state, points, 0, distances[0])
    while residuals.try_candidates(state, points, np.arange(40), distances, price, 1):
        pass

    def cost(*flipped):
        kept = state.is_kept ^ np.isin(range(40), flipped)
        return slow_error(distances, y, y, kept, 2) + price * kept.sum()

    swaps = itertools.product(np.flatnonzero(state.is_kept), np.flatnonzero(~state.is_kept))
    assert state.size[0] > 2
    assert cost() <= min([*map(cost, range(40)), *(cost(*pair) for pair in swaps)]) + 1e-8


def exceeds_threshold(y, row, predicting, around, alpha):
    error = (y[predicting].mean(axis=0) - y[row]) / y.std(axis=0)
    deviations = y[around].std(axis=0) / y.std(axis=0) if around else 0
    return np.linalg.norm(error) > alpha * np.linalg.norm(deviations)


@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_editing_and_condensing_follow_their_definitions(kind, targets):
    train = problem(kind, targets=targets)
    y, distances = train.y, twins.distance_matrix(train.points)
    edited, condensed = np.ones(40, bool), np.arange(40) == 0
    for row in range(40):
        near = nearest(distances, edited, row, 5)
        edited[row] = not exceeds_threshold(y, row, near, near, 1.5)
    for row in range(1, 40):
        both = (nearest(distances, each, row, 5) for each in (condensed, ~condensed))
        condensed[row] = exceeds_threshold(y, row, *both, 1)
    assert 1 < edited.sum() < 40 and 1 < condensed.sum() < 40
    np.testing.assert_array_equal(select("regenn", train, k=5, alpha=1.5), edited)
    np.testing.assert_array_equal(select("regcnn", train, k=5, alpha=1), condensed)


def test_rounding_is_no_miss():
    train = TrainingSet(euclidean(np.c_[0:40]), np.repeat([[0.1], [0.7]], 20, 0), np.arange(40))
    assert select("regenn", train, k=3)[np.r_[:17, 23:40]].all()
    assert not select("regcnn", train, k=3)[1:20].any()


@pytest.mark.parametrize("name", ["regswap", "random"])
@pytest.mark.parametrize(("size", "count"), [(1, 1), (2, 2), (0.25, 10), (39, 39), (99, 40)])
def test_a_size_is_met_exactly(name, size, count):
    for kind in ("continuous", "identical"):
        assert select(name, problem(kind), size=size).sum() == count


def wave(rows):
    rng = np.random.default_rng(rows)
    X = rng.random((rows, 2))
    return X, np.sin(6 * X[:, :1]) * X[:, 1:] + rng.normal(0, 0.1, (rows, 1))


@pytest.mark.parametrize("most_rows", [search.MAX_ROWS, 300])
def test_regswap_beats_a_sample_of_its_size_and_keeps_fewer_at_a_higher_price(
    most_rows, monkeypatch
):
    monkeypatch.setattr(search, "MAX_ROWS", most_rows)
    (X, y), (queries, truth) = wave(600), wave(500)
    train = TrainingSet(euclidean(X), y, np.arange(600))
    kept = select("regswap", train, size=40)
    ours, sample = (
        np.linalg.norm(fit_reduced_knn(train, each).predict(queries) - truth)
        for each in (kept, select("random", train, size=kept.sum()))
    )
    assert ours < 0.8 * sample
    assert select("regswap", train, price=30).sum() < select("regswap", train).sum() < 200


@pytest.mark.parametrize("typo", [50, -1e12])
def test_regswap_drops_a_mistyped_target_and_selects_as_well_as_without_it(typo):
    (X, y), (queries, truth) = wave(300), wave(500)

    def error_with(targets):
        train = TrainingSet(euclidean(X), targets, np.arange(300))
        kept = select("regswap", train)
        return np.linalg.norm(KnnModel(train.take(kept), 3, False).predict(queries) - truth)

    typed = y.copy()
    typed[4] = typo
    assert error_with(typed) < 1.1 * error_with(y)
    train = TrainingSet(euclidean(X), typed, np.arange(300))
    assert select("regswap", train, size=299).sum() == 299
    assert not select("regswap", train, size=298)[4]


@pytest.mark.parametrize("kind", ["continuous", "grid", "mixed"])
@pytest.mark.parametrize("step", [1, 2])
def test_k_is_chosen_with_each_kept_row_left_out(kind, step, monkeypatch):
    monkeypatch.setattr(reduced_knn, "MAX_VALIDATION_ROWS", 40 // step)
    train, kept = problem(kind), np.arange(40) % 3 == 0
    y, distances = train.y, twins.distance_matrix(train.points)
    judges, errors = np.arange(0, 40, step), []
    for k in range(1, 14):
        predicted = [y[nearest(distances, kept, row, k)].mean(axis=0) for row in judges]
        ours, baseline = (
            np.linalg.norm(each - y[judges], axis=0) for each in (predicted, y[kept].mean(axis=0))
        )
        errors.append(np.mean(ours / baseline))
    assert fit_reduced_knn(train, kept).k == np.argmin(errors) + 1


def test_all_rows_are_knn_with_a_chosen_k():
    ours, plain = (trial(make_table(np.sin), CLASSIC, m).fold(0) for m in ("all-rows", "ibkmtrcv"))
    assert (ours["reduction"], ours["k"], ours["arrmse"]) == (0, plain["k"], plain["arrmse"])


def test_the_test_rows_reach_neither_the_selection_nor_k():
    first = trial(make_table(np.sin), CLASSIC, "regswap")
    table, tested = make_table(np.sin), first.parts == 0
    table.inputs[tested], table.targets[tested] = 1e3, -1e3
    fits = first.fit(0), trial(table, CLASSIC, "regswap").fit(0)
    assert fits[0].predictions != fits[1].predictions
    assert len({(fit.k, *fit.selected_rows) for fit in fits}) == 1


@pytest.mark.parametrize("name", ["regenn", "regcnn", "regswap", "all-rows"])
def test_an_estimator_keeps_types_and_serves_a_pipeline(name):
    X, y = wave(80)
    frame = pd.DataFrame(X, index=range(500, 580), columns=["a", "b"])
    series, targets = pd.Series(y[:, 0], frame.index), frame * [1, 1e6]
    selector = pickle.loads(pickle.dumps(clone(knnbench.estimator(name, random_state=0))))
    for given in (series, targets):
        kept, kept_targets = selector.fit_resample(frame, given)
        assert kept.equals(frame.iloc[selector.sample_indices_])
        assert kept_targets.equals(given.iloc[selector.sample_indices_])
    pipeline = Pipeline([("keep", selector), ("knn", KNeighborsRegressor(selector.k_))])
    assert pipeline.fit(frame, targets).score(frame, targets) > 0.8
    assert pipeline[-1].n_samples_fit_ == len(kept)


def own_method():
    text = (HOME / "docs/regression.md").read_text()
    return text.partition("```python\n# extremes.py\n")[2].partition("```")[0]


def test_an_own_method_is_checked_and_cannot_stray_into_another_task(tmp_path, capsys):
    (path := tmp_path / "extremes.py").write_text(own_method())
    main(["check", str(path)])
    assert "a constant target: ok" in capsys.readouterr().out
    with pytest.raises(InputError, match="cannot run in a selection study"):
        find_method(str(path), "selection")
    with pytest.raises(ValueError, match="and not new ones"):
        validate_kept_rows(Prototypes([[0]], [0]), 5)


def stored_fold():
    return next(knnbench.folds("mine", method="regswap"))


def test_a_study_is_run_reported_and_exported(folder):
    X, y = wave(90)
    frame = pd.DataFrame(np.c_[X, y, X.sum(axis=1)], columns=["a", "b", "y", "z"]).round(4)
    frame.to_csv(folder.path / "wave.csv", index=False)
    (folder.path / "extremes.py").write_text(own_method())
    data = {"name": "wave", "path": "wave.csv", "target": ["y", "z"]}
    methods = ["all-rows", "regswap", {"name": "random", "size_of": "regswap"}, "extremes.py"]
    study = {"task": TASK, "datasets": [data], "methods": methods, "split": {"folds": 2}}
    fits_run(folder, study | {"measures": ["r2"]}, report=True)

    folds = folder.folds().query("fold == 0").set_index("method")
    sizes = folds.selected_rows.map(len)
    np.testing.assert_allclose(folds.reduction, 100 - 100 * sizes / 45)
    assert sizes.iloc[0] == 45 > sizes.iloc[1] == sizes.iloc[2]
    for text in ("By R² (higher is better)", "R² against rows kept", "R² of each target"):
        assert text in folder.report()

    fold, ours = forked(folder, stored_fold), folds.loc["regswap"]
    knn = KNeighborsRegressor(ours.k).fit(fold.X_prototypes, fold.y_prototypes)
    np.testing.assert_allclose(ours.sse, np.square(knn.predict(fold.X_test) - fold.y_test).sum(0))
    command(folder, "export", "mine", "wave", "regswap", "-o", "kept.csv")
    expected = frame.iloc[ours.selected_rows].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(folder.path / "kept.csv"), expected)
