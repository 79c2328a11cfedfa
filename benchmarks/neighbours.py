"""`k_nearest` against SciPy's cKDTree, scikit-learn's k-d tree and brute force, and flat FAISS.

Each cell gives k = 1, then k = 10. A search for all rows leaves each one out of its own neighbours.
Times are CPU milliseconds on one thread, and include building the index. FAISS is given its rows in
single precision, and uses its matrix product from 20 queries on, which is faster than its default.
A peer that is over three times as slow as the fastest one is timed on a part of the queries, and
its time is scaled up. The gain from two threads is in wall-clock time. The answers agree if the
first 32 queries get cKDTree's distances, and two threads give the same bits as one.

It needs `pip install knnbench[benchmarks]`. Skin and banking77 need KNNBENCH_TEST_DATA, and
Fashion-MNIST needs Debian's `dataset-fashion-mnist`. The plot goes to docs/figures/search.svg.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from statistics import median
from typing import Any, NamedTuple

import faiss
import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

from benchmarks.data import fetch, scaled
from benchmarks.swap_accuracy import FASHION, LARGE, fashion
from benchmarks.timing import Row, side_by_side
from benchmarks.workspace import HOME
from knnbench.neighbours.distance import Points, column_weights, euclidean
from knnbench.neighbours.search.nearest import k_nearest

KS = (1, 10)
PLOT = HOME / "docs" / "figures" / "search.svg"
_ENOUGH = 0.05  # seconds, after which the time for a part of the queries can be scaled up

Query = Callable[[np.ndarray, int], Any]


class Shape(NamedTuple):
    name: str
    points: Points
    queries: np.ndarray | None  # None for leave-one-out


class Result(NamedTuple):
    inputs: int
    k: int
    seconds: float
    speeds: dict[str, float]  # how many times faster than each peer we are
    gain: float  # from a second thread
    agrees: bool


def _faiss(rows: np.ndarray) -> Query:
    faiss.cvar.distance_compute_blas_threshold = 20 * rows.shape[1]
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rows)
    return index.search


def _scikit_learn(algorithm: str, rows: np.ndarray) -> Query:
    return NearestNeighbors(algorithm=algorithm).fit(rows).kneighbors


PEERS: dict[str, Callable[[np.ndarray], Query]] = {
    "cKDTree": lambda rows: cKDTree(rows).query,
    "scikit-learn tree": partial(_scikit_learn, "kd_tree"),
    "scikit-learn brute": partial(_scikit_learn, "brute"),
    "FAISS": _faiss,
}


def _split(name: str, points: Points | np.ndarray, queries: int = 0) -> Shape:
    """Hold out some random rows as queries. Without any, the search is leave-one-out."""
    points = points if isinstance(points, Points) else euclidean(points)
    if not queries:
        return Shape(name, points, None)
    order = np.random.default_rng(0).permutation(len(points.values))
    return Shape(name, points.take(np.sort(order[queries:])), points.values[order[:queries]])


def _real_shapes() -> Iterator[Shape]:
    held_out = {"magic": 1902, "letter": 2000, "satimage": 643, "spambase": 0, "enron": 0}
    for name, queries in held_out.items():
        table = fetch(name)
        yield _split(name, scaled(table, np.arange(len(table.inputs)))[0], queries)
    if LARGE.is_dir():
        skin = np.loadtxt(LARGE / "skin.csv.gz", delimiter=",", skiprows=1)
        yield _split("skin", skin[:, :3], 24_505)
        train, test = (np.load(LARGE / f"banking77-{part}.npy") for part in ("train", "test"))
        yield Shape("banking77", euclidean(train), test.astype(float))
    if FASHION.is_dir():
        yield _split("Fashion-MNIST", fashion("images-idx3", 16).reshape(-1, 784)[:20_500], 500)


def _generated_shapes() -> Iterator[Shape]:
    rng = np.random.default_rng(0)
    yield _split("uniform", rng.random((5000, 2)))
    yield _split("uniform", rng.random((1_100_000, 2)), 100_000)
    yield _split("Gaussian", rng.normal(size=(200_100, 3)), 100)
    yield _split("lattice", rng.integers(12, size=(50_000, 4)) / 11)
    yield _split("uniform", rng.random((110_000, 5)), 10_000)
    yield _split("Gaussian", rng.normal(size=(6000, 8)), 1000)
    yield _split("Gaussian", rng.normal(size=(105_000, 8)), 5000)
    yield _split("uniform", rng.random((501_000, 12)), 1000)
    yield _split("Gaussian", rng.normal(size=(52_000, 20)), 2000)
    clusters = rng.uniform(-10, 10, (100, 32))[rng.integers(100, size=55_000)]
    clusters[0] = 1e6
    yield _split("clusters, an outlier", rng.normal(clusters), 5000)
    sheet = np.sin(rng.random((55_000, 3)) @ rng.normal(size=(3, 100)))
    yield _split("3-dimensional surface", sheet, 5000)
    yield _split("Gaussian", rng.normal(size=(50_010, 128)), 10)
    yield _split("sparse 0/1", rng.random((6000, 500)) < 0.02, 1000)
    yield _split("Gaussian", rng.normal(size=(6000, 784)), 1000)


def _seconds(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def _time(function: Callable[[], Any]) -> float:
    """Return the seconds of one call if it is long, and otherwise the median of three more."""
    seconds, _ = _seconds(function)
    return seconds if seconds > 4 * _ENOUGH else side_by_side(3, function)[0]


def _estimate(query: Query, queries: np.ndarray, k: int) -> float:
    """Time ever more of the queries, until that takes long enough to be scaled up."""
    count = 32
    while (seconds := _seconds(query, queries[:count], k)[0]) < _ENOUGH and count < len(queries):
        count *= 4
    return seconds * max(1, len(queries) / count)


def time_peers(shape: Shape) -> tuple[dict[int, dict[str, float]], np.ndarray]:
    """Return each peer's seconds for each k, and cKDTree's distances for the first queries."""
    scales, extra = np.sqrt(column_weights(shape.points.weights)), int(shape.queries is None)
    rows = shape.points.values * scales
    queries = rows if shape.queries is None else shape.queries * scales
    built = {}
    for name, build in PEERS.items():
        given, asked = (each.astype("f4" if name == "FAISS" else "f8") for each in (rows, queries))
        building, query = _seconds(build, given)
        if building < _ENOUGH:  # the first call of a library is slow
            building, query = _seconds(build, given)
        built[name] = building, query, asked

    seconds: dict[int, dict[str, float]] = {}
    for k in KS:
        seconds[k] = {
            name: building + _estimate(query, asked, k + extra)
            for name, (building, query, asked) in built.items()
        }
        fastest = min(seconds[k].values())
        for name, (building, query, asked) in built.items():
            if seconds[k][name] < 3 * fastest:
                seconds[k][name] = building + _time(partial(query, asked, k + extra))
    return seconds, built["cKDTree"][1](queries[:32], max(KS) + extra)[0][:, extra:]


def _compare(shape: Shape) -> Iterator[Result]:
    peers, expected = time_peers(shape)
    for k in KS:
        one, two = (partial(k_nearest, shape.points, k, shape.queries, n_jobs=n) for n in (1, 2))
        found, ours = one(), _time(one)
        alone, shared = side_by_side(3, one, two, clock=time.perf_counter)
        agrees = np.allclose(found.squared_distances[:32] ** 0.5, expected[:, :k], 1e-9, 0)
        agrees = agrees and all(map(np.array_equal, found, two()))
        speeds = {name: seconds / ours for name, seconds in peers[k].items()}
        yield Result(shape.points.values.shape[1], k, ours, speeds, alone / shared, agrees)


def run() -> Iterator[Row]:
    results: list[Result] = []
    for shape in chain(_real_shapes(), _generated_shapes()):
        results += (pair := list(_compare(shape)))
        fastest = [min(each.speeds, key=each.speeds.__getitem__) for each in pair]
        yield {
            "Data": shape.name,
            "Rows": f"{len(shape.points.values):,}",
            "Inputs": pair[0].inputs,
            "Queries": "all rows" if shape.queries is None else f"{len(shape.queries):,}",
            "knnbench, ms": " / ".join(f"{1000 * each.seconds:.1f}" for each in pair),
            "Fastest peer": " / ".join(dict.fromkeys(fastest)),
            "Times faster": " / ".join(f"{min(each.speeds.values()):.1f}" for each in pair),
            "Gain from two threads": " / ".join(f"{each.gain:.1f}" for each in pair),
            "Agree": "yes" if all(each.agrees for each in pair) else "NO",
        }
    speeds = [min(result.speeds.values()) for result in results]
    yield {
        "Times faster, at least": f"{min(speeds):.1f}",
        "In the median": f"{median(speeds):.1f}",
        "Median gain from two threads": f"{median(result.gain for result in results):.1f}",
    }
    plot(results)


def plot(results: list[Result]) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, len(KS), sharey=True)
    for k, panel in zip(KS, panels, strict=True):
        shown = [result for result in results if result.k == k]
        inputs = [result.inputs for result in shown]
        for name, marker in zip(PEERS, "os^D", strict=True):
            speeds = [result.speeds[name] for result in shown]
            panel.loglog(inputs, speeds, marker, markersize=4.5, alpha=0.8, label=name)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(title=f"k = {k}", xlabel="Inputs")
        panel.set_xticks([2, 5, 10, 20, 50, 100, 200, 784])
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter("{x:,.0f}")
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("How many times faster knnbench is")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "search"}):
        figure.savefig(PLOT, metadata={"Date": None})
