"""The kernels that the index and the searches are built of, each against plain NumPy."""

import numpy as np
import pytest

import twins
from knnbench.methods.selection import chc
from knnbench.methods.selection.common import fast_random, operators
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.exact_sums import sums_are_exact
from knnbench.neighbours.search.bounding_boxes import make_boxes
from knnbench.neighbours.subset_index.neighbour_lists import TileSorter, make_plan
from knnbench.neighbours.vectors import bits, sorting
from knnbench.preprocessing.scaling import fit_scaling

DISTANCES = {
    "even": lambda rng, count: rng.random(count),
    "few values": lambda rng, count: rng.integers(4, size=count) / 3,
    "zeros": lambda rng, count: np.zeros(count),
    "every magnitude": lambda rng, count: 10.0 ** rng.uniform(-320, 300, count),
    # One far value leaves the others a single pile, which is too long to mend.
    "last bits": lambda rng, count: np.append(
        1 + rng.integers(999, size=count - 1) * 2.0**-52, 1e9
    ),
}


@pytest.mark.parametrize("kind", DISTANCES)
@pytest.mark.parametrize("count", [1, 2, 33, 700, 20_000])
def test_the_sort_is_stable(kind, count):
    distances = DISTANCES[kind](np.random.default_rng(count), count)
    sorter = sorting.make_sorter(count + 5)
    sorting.sort(distances.view(np.uint64), sorter)
    np.testing.assert_array_equal(sorter.order[:count], distances.argsort(kind="stable"))


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 200])
def test_subsets_as_bits(rows):
    subsets = np.random.default_rng(rows).random((3, rows)) < [[0.0], [0.5], [1.0]]
    found = np.empty(rows, np.uint32)
    for subset, words in zip(subsets, bits.pack(subsets), strict=True):
        np.testing.assert_array_equal(found[: bits.take_rows(words, found)], np.flatnonzero(subset))
        assert not words.any()


@pytest.mark.parametrize("digits", range(1, 13))
def test_fused_sums_are_taken_only_where_they_change_no_bit(digits):
    rng = np.random.default_rng(digits)
    inputs = rng.integers(10**digits, size=(64, 6)) / 100
    scaling = fit_scaling(inputs, np.zeros(6, int), "overlap")
    scaled = Points(scaling.transform(inputs), scaling.caps, scaling.weights)
    assert sums_are_exact(scaled) or digits > 6
    assert sums_are_exact(euclidean(np.rint(inputs * 100))) == (digits <= 7)
    for points in (scaled, euclidean(inputs), euclidean(np.rint(inputs * 100))):
        boxes = make_boxes(points, np.arange(64, dtype=np.uint32))
        sorter = TileSorter(make_plan(boxes, 1))
        sorter.measure(np.arange(32))
        np.testing.assert_array_equal(sorter.distances, twins.distance_matrix(points)[:, :32])


@pytest.fixture(params=[np.random.PCG64, np.random.MT19937])
def streams(request):
    """Two equal generators, which must have drawn equally far when the test ends."""
    ours, theirs = (np.random.Generator(request.param(4)) for _ in range(2))
    yield ours, theirs
    assert ours.integers(2**31, size=3).tolist() == theirs.integers(2**31, size=3).tolist()


def test_draws_are_numpys(streams):
    ours, theirs = streams
    for bound in [1, 2, 7, 5000, 3 * 2**30, 2**32 - 1, 2**32, 2**40] * 30:
        assert fast_random.random_integer(ours, bound) == theirs.integers(bound)
    for sizes in [(1, 1), (9, 0), (9, 9), (10_000, 9000), (10_020, 501), (10_020, 502)]:
        expected = theirs.choice(*sizes, replace=False, shuffle=False)
        np.testing.assert_array_equal(fast_random.random_positions(ours, *sizes), expected)
    for members in (3, 4, 17, 50, 300):
        expected = theirs.permutation(members)[: members // 2 * 2].reshape(-1, 2)
        np.testing.assert_array_equal(operators.random_pairs(ours, members), expected)


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (1, 2), (3, 5), (4, 50)])
def test_trials_are_numpys_even_at_the_chance_itself(streams, shape):
    ours, theirs = streams
    for _ in range(3):  # an odd count leaves half a word to the next
        for kind in range(5):
            drawn = theirs.random(shape, np.float32)
            chances = np.float32([0, 1, 0.3, drawn, np.nextafter(drawn, 1)][kind])
            np.testing.assert_array_equal(
                fast_random.bernoulli_trials(ours, shape, chances), drawn < chances
            )


@pytest.mark.parametrize("rows", [1, 64, 150])
def test_operators_equal_their_twins(streams, rows):
    ours, theirs = streams
    pair = np.random.default_rng(rows).random((2, rows)) < 0.5
    twin = pair.copy()

    def sample_differences(probability):
        differing = np.flatnonzero(twin[0] != twin[1])
        return differing[theirs.random(len(differing)) < probability]

    operators.uniform_crossover(ours, pair, 0.4)
    swapped = sample_differences(0.4)
    twin[:, swapped] = twin[::-1, swapped]
    np.testing.assert_array_equal(pair, twin)

    operators.mutate(ours, pair, 0.1, 0.3)
    hit = theirs.choice(twin.size, theirs.binomial(twin.size, 0.3), replace=False, shuffle=False)
    twin.flat[hit] ^= theirs.random(len(hit)) * 0.3 < np.where(twin.flat[hit], 0.3, 0.1)
    np.testing.assert_array_equal(pair, twin)

    chc.cross(fast_random.stream_of(ours), pair, 0.5, 0.25, np.empty(rows, int))
    swapped = sample_differences(0.5)
    twin[:, swapped] = twin[::-1, swapped] & (theirs.random(len(swapped)) < 0.25)
    np.testing.assert_array_equal(pair, twin)


@pytest.mark.parametrize("members", [2, 7, 50])
def test_parents_and_their_crossover_equal_their_twins(streams, members):
    ours, theirs = streams
    rng, weights = np.random.default_rng(members), operators.linear_ranking(members, 2.0)
    ranking, parents = rng.permutation(members), np.empty(99, int)
    operators.roulette(fast_random.stream_of(ours), weights, ranking, parents)
    expected = ranking[weights.searchsorted(theirs.random(99) * weights[-1])]
    np.testing.assert_array_equal(parents, expected)

    subsets = rng.random((members, 150)) < 0.5
    twin = subsets.copy()
    operators.two_point_crossover(fast_random.stream_of(ours), subsets, 0.6)
    for first in range(0, members - 1, 2):
        if theirs.random() < 0.6:
            stretch = slice(*sorted(theirs.integers(151, size=2)))
            twin[[first, first + 1], stretch] = twin[[first + 1, first], stretch]
    np.testing.assert_array_equal(subsets, twin)


@pytest.mark.parametrize(("density", "threshold"), [(0.5, 32), (0.5, 60), (0, 3)])
def test_the_threshold_falls_until_a_distant_pair_mates(streams, density, threshold):
    ours, theirs = streams
    members, parents = np.random.default_rng(0).random((41, 130)) < density, np.empty(41, int)
    mating, found = chc.find_mates(
        fast_random.stream_of(ours), bits.pack(members), threshold, parents
    )
    while threshold >= 0:
        pairs = theirs.permutation(41)[:40].reshape(20, 2)
        expected = pairs[(members[pairs[:, 0]] != members[pairs[:, 1]]).sum(axis=1) / 2 > threshold]
        if len(expected):
            break
        threshold -= 1
    assert (parents[:mating].tolist(), found) == (expected.ravel().tolist(), threshold)
