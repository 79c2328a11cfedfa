import numpy as np
import pytest

import twins
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.subset_index import count_by_cache, count_by_changes, subset_accuracy
from knnbench.neighbours.subset_index.index import build_index
from knnbench.neighbours.subset_index.subset_accuracy import (
    BY_BOXES,
    BY_LISTS,
    BY_RANKS,
    count_correct,
)
from knnbench.neighbours.workers import ONE_THREAD, Workers

THREE = Workers(3)


def each_way(index, subsets):
    """The counts from every path, whichever the scorer would choose."""
    yield count_correct(index, subsets)
    yield np.concatenate([count_correct(index, subset[None]) for subset in subsets])
    for strategy in (BY_LISTS, BY_RANKS, BY_BOXES)[: 3 if index.boxes else 2]:
        for workers in (ONE_THREAD, THREE):
            counts = np.zeros(len(subsets), np.int64)
            subset_accuracy.score_batch(index, subsets, counts, workers, strategy)
            yield counts
    if len(index.ranks):  # whatever the last subsets left as a hint
        for hint in (0, 40, 0xFFFE):
            index.reach[:], counts = hint, np.zeros(len(subsets), np.int64)
            subset_accuracy.score_batch(index, subsets, counts, ONE_THREAD, BY_RANKS)
            yield counts


@pytest.mark.parametrize("kind", twins.KINDS + twins.ROUNDED_KINDS)
@pytest.mark.parametrize("rows", [1, 2, 3, 17, 64, 150, 420])
def test_every_path_equals_brute_force(kind, rows):
    rng = np.random.default_rng([rows, len(kind)])
    points, labels = twins.awkward_data(rng, kind, rows)
    sizes = [0, 1, 2, rows, *np.ceil(rows * np.array([0.01, 0.03, 0.1, 0.3, 0.5, 0.9]))]
    strangers = np.array([rng.permutation(rows) < size for size in sizes])
    relatives = strangers[6] ^ (rng.random((5, rows)) < 0.02)
    distances = twins.distance_matrix(points)
    for subsets in (strangers, relatives):
        expected = [twins.correct(distances, labels, subset) for subset in subsets]
        for index in twins.all_indexes(points, labels):
            for counts in each_way(index, subsets):
                assert counts.tolist() == expected


@pytest.mark.parametrize("count", [0, 63, 64, 65, 130])
@pytest.mark.parametrize("density", [0.02, 0.4])
def test_batches_of_any_size(count, density):
    rng = np.random.default_rng(count)
    points, labels = twins.awkward_data(rng, "grid", 90)
    subsets, distances = rng.random((count, 90)) < density, twins.distance_matrix(points)
    expected = [twins.correct(distances, labels, subset) for subset in subsets]
    for index in twins.all_indexes(points, labels):
        assert count_correct(index, subsets).tolist() == expected
        for counts in each_way(index, subsets[:64]) if count else ():
            assert counts.tolist() == expected[:64]


@pytest.mark.parametrize("kind", twins.KINDS + twins.ROUNDED_KINDS)
@pytest.mark.parametrize("rows", [2, 96, 210])
def test_children_are_scored_from_their_parents(kind, rows, monkeypatch):
    monkeypatch.setattr(count_by_changes, "_SLOTS", 4)
    monkeypatch.setattr(count_by_changes, "_LONGEST_GAP", 60)
    rng = np.random.default_rng([rows, len(kind)])
    points, labels = twins.awkward_data(rng, kind, rows)
    subsets = [rng.random(rows) < density for density in (0.03, 0.1, 0.5)]
    for _ in range(20):
        parent = subsets[rng.integers(len(subsets))]
        subsets.append(parent ^ (rng.random(rows) < np.where(parent, 0.1, 0.01)))
    distances = twins.distance_matrix(points)
    expected = [twins.correct(distances, labels, subset) for subset in subsets]
    for index in (each for each in twins.all_indexes(points, labels) if not each.boxes):
        recent = count_by_changes.RecentSubsets(index, ONE_THREAD)
        batches = np.array_split(np.array(subsets), 12)
        assert np.concatenate([recent.count_correct(some) for some in batches]).tolist() == expected


def test_a_full_cache_of_ranks_makes_room_for_new_prototypes(monkeypatch):
    monkeypatch.setattr(count_by_cache, "_BLOCK", 32)
    monkeypatch.setattr(count_by_cache, "CACHE_MB", 1)
    rng = np.random.default_rng(0)
    points, labels = twins.awkward_data(rng, "single ties", 1100)  # in two blocks
    index, distances = build_index(points, labels, 0, 5), twins.distance_matrix(points)
    for _ in range(5):  # Each batch fills over half of the cache's 248 lines.
        subsets, counts = rng.random((2, 1100)) < 0.08, np.zeros(2, np.int64)
        subset_accuracy.score_batch(index, subsets, counts, THREE, BY_RANKS)
        assert counts.tolist() == [twins.correct(distances, labels, each) for each in subsets]
    assert index.cache.note(subsets) == 0
    assert index.cache.note(np.ones((1, 1100), bool)) == np.inf


def test_a_duplicate_is_a_neighbour_but_the_row_itself_is_not():
    index = build_index(euclidean([[0.0], [0.0], [5.0]]), [0, 0, 1])
    subsets = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]], dtype=bool)
    assert count_correct(index, subsets).tolist() == [2, 1, 0, 0]


def test_a_tie_goes_to_the_lower_row():
    points, subset = euclidean([[-1.0], [0.0], [1.0]]), np.array([[True, False, True]])
    assert count_correct(build_index(points, [0, 0, 1]), subset) == 1
    assert count_correct(build_index(points, [1, 0, 0]), subset) == 0


def test_subsets_of_the_wrong_length_are_refused():
    index = build_index(euclidean([[0.0], [1.0]]), [0, 1])
    recent = count_by_changes.RecentSubsets(index, ONE_THREAD)
    for shape in [(1, 3), (1, 1), (2,)]:
        with pytest.raises(ValueError, match="subsets of 2 rows"):
            count_correct(index, np.ones(shape, bool))
        with pytest.raises(ValueError, match="subsets of 2 rows"):
            recent.count_correct(np.ones(shape, bool))
