"""Class conditional selection: keep rows that mostly neighbour their own class, then thin them.

E. Marchiori, "Class conditional nearest neighbor for large margin instance selection", IEEE Trans.
Pattern Anal. Mach. Intell. 32(2) (2010).

Every row has an edge to its nearest other row in each class. Each class is paired with the class
whose in-degrees are most similar to its own.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.editing import all_if_empty
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.neighbours.search.nearest import NO_ROW, Neighbours, k_nearest

REFERENCES = ["marchiori2010ccis"]

Pair = tuple[int, int]


def job_cost(size: ProblemSize, params: Params) -> Cost:
    """Allow for four graphs in memory, each with a count for every class and row."""
    (memory, seconds), classes = costs.all_pairs(10)(size, params), size.outputs
    return Cost(
        memory + 16 * classes * size.train + 32 * classes**2,
        seconds + classes * (3e-3 + 2e-6 * size.train),
    )


def select(train: TrainingSet, rng: Generator) -> Selection:
    graph = Graph(train, np.ones(len(train.y), dtype=bool))
    pairs = paired_classes(graph)
    core = class_conditional(train, graph, pairs)
    return Selection(thin(train, core, pairs) if core.any() else all_if_empty(core))


class Graph:
    """The class conditional nearest-neighbour graph of the rows in the mask `among`."""

    def __init__(self, train: TrainingSet, among: np.ndarray) -> None:
        rows, self.labels = np.flatnonzero(among), train.y
        points, labels = train.points.take(rows), train.y[rows]
        self.classes = np.unique(labels).tolist()
        self.members = {label: rows[labels == label] for label in self.classes}
        # [class, row] the number of edges from that class into the row
        self.edges = np.zeros((self.labels.max() + 1, len(among)), np.int32)
        for label in self.classes:
            nearest = k_nearest(points, 1, among=labels == label, return_distance=False).rows[:, 0]
            has_edge = nearest != NO_ROW
            np.add.at(self.edges, (labels[has_edge], rows[nearest[has_edge]]), np.int32(1))

    def in_degrees(self, pair: Pair) -> np.ndarray:
        """Count each row's incoming edges from its own class, and from the pair's other class.

        Both counts are 0 for the rows of any other class.
        """
        degrees = np.zeros((2, len(self.labels)), np.int64)
        for own, other in (pair, pair[::-1]):
            for degree, source in zip(degrees, (own, other), strict=True):
                if own in self.members:
                    degree[self.members[own]] = self.edges[source, self.members[own]]
        return degrees


def paired_classes(graph: Graph) -> list[Pair]:
    classes = graph.classes
    if len(classes) < 2:
        return []
    # [class, other] how much the edges from the other class into this one differ from its own
    differences = np.array(
        [
            np.abs(graph.edges[:, members] - graph.edges[label, members]).sum(axis=1)[classes]
            for label, members in graph.members.items()
        ]
    )
    sizes = [len(members) for members in graph.members.values()]
    dissimilarity = (differences + differences.T) / np.minimum.outer(sizes, sizes)
    np.fill_diagonal(dissimilarity, np.inf)
    partners = [classes[place] for place in dissimilarity.argmin(axis=1)]
    return list(
        dict.fromkeys((min(pair), max(pair)) for pair in zip(classes, partners, strict=True))
    )


def class_conditional(train: TrainingSet, graph: Graph, pairs: list[Pair]) -> np.ndarray:
    selected = np.zeros(len(train.y), dtype=bool)
    baseline, nearest = errors(train, ~selected), k_nearest(train.points, 1, among=selected)
    first = max(len(graph.classes), (baseline + 1) // 2)
    for pair in pairs:
        rows = np.flatnonzero((train.y == pair[0]) | (train.y == pair[1]))
        within, between = (each[rows] / max(each.sum(), 1) for each in graph.in_degrees(pair))
        score = divergence(within, between) - divergence(between, within)
        ranked = rows[np.argsort(-score, kind="stable")[: np.count_nonzero(score >= 0)]]
        nearest = nearest_with(train, nearest, ranked[:first][~selected[ranked[:first]]])
        selected[ranked[:first]], error = True, errors_of(train, nearest)
        for row in ranked[first:]:
            if error <= baseline:
                break
            with_row = nearest_with(train, nearest, row)
            if (new_error := errors_of(train, with_row)) >= error:
                break
            selected[row], nearest, error = True, with_row, new_error
    return selected


def nearest_with(train: TrainingSet, before: Neighbours, added: np.ndarray) -> Neighbours:
    """Find each row's nearest prototype after some are added, by measuring only those."""
    among = np.zeros(len(train.y), dtype=bool)
    among[added] = True
    new = k_nearest(train.points, 1, among=among)
    is_tied = new.squared_distances == before.squared_distances
    wins = np.where(
        is_tied, new.rows < before.rows, new.squared_distances < before.squared_distances
    )
    return Neighbours(*(np.where(wins, one, other) for one, other in zip(new, before, strict=True)))


def thin(train: TrainingSet, core: np.ndarray, pairs: list[Pair]) -> np.ndarray:
    """Keep the border of `core`, and add the layers behind it while each lowers the errors."""
    before = Graph(train, core)
    kept = np.any([before.in_degrees(pair)[1] > 0 for pair in pairs], axis=0)
    if not kept.any():
        return core
    while (core & ~kept).any():
        graph, larger = Graph(train, core & ~kept), kept.copy()
        for pair in pairs:
            larger |= (graph.in_degrees(pair)[1] > 0) & before.in_degrees(pair).any(axis=0)
        if errors(train, larger) >= errors(train, kept):
            break
        kept, before = larger, graph
    return kept


def divergence(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return p * np.log(np.divide(2 * p, p + q, out=np.ones_like(p), where=p > 0))


def errors(train: TrainingSet, selected: np.ndarray) -> int:
    """Count the leave-one-out errors that 1-NN on the selected rows makes on all rows."""
    return errors_of(train, k_nearest(train.points, 1, among=selected, return_distance=False))


def errors_of(train: TrainingSet, nearest: Neighbours) -> int:
    rows = nearest.rows[:, 0]
    return int(np.count_nonzero((rows == NO_ROW) | (train.y[rows] != train.y)))
