"""k-NN for several targets at once: one neighbour search serves every target and every k."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from knnbench.measures.relative_error import baseline_error, rrmse, squared_error
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

Validation = Literal["leave-one-out", "tail"]


@dataclass
class KnnModel(ExactModel):
    train: TrainingSet
    k: int
    weighted: bool
    # The errors for k = 1, 2, ... from which k was chosen. It is empty if k was given.
    validation_errors: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        self.k = min(self.k, len(self.train.y))

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return deque(self.predict_by_k(queries, self.k), 1)[0]

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.train.points, k, queries)

    def predict_by_k(self, queries: np.ndarray, max_k: int) -> Iterator[np.ndarray]:
        neighbours = k_nearest(self.train.points, max_k, queries, return_distance=self.weighted)
        return predictions_by_k(neighbours, self.train.y, self.weighted)


def predictions_by_k(
    neighbours: Neighbours, targets: np.ndarray, weighted: bool
) -> Iterator[np.ndarray]:
    """Yield the predictions for k = 1, 2, ..., which are computed from running sums."""
    weights = np.ones(neighbours.rows.shape)
    if weighted:
        # Weights are 1 / distance, relative to the nearest neighbour's. If that one is at distance
        # 0, the neighbours at distance 0 share all the weight.
        distances = np.sqrt(neighbours.squared_distances)
        np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
    targets = np.ascontiguousarray(targets, np.float64)
    total, weight_sum = np.zeros((len(weights), targets.shape[1])), np.zeros(len(weights))
    for rows, weight in zip(
        neighbours.rows.T.astype(np.uint32, "C"), weights.T.copy(), strict=True
    ):
        predicted = np.empty_like(total)
        _add_neighbour(targets, rows, weight, total, weight_sum, predicted)
        yield predicted


@kernel_in_place
def _add_neighbour(
    targets: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
    weight_sum: np.ndarray,
    predicted: np.ndarray,
) -> None:
    for query in range(len(rows)):
        weight_sum[query] += weights[query]
        added, sums, out = targets[rows[query]], total[query], predicted[query]
        weight, divisor = weights[query], weight_sum[query]
        for target in range(len(added)):
            sums[target] += weight * added[target]
            out[target] = sums[target] / divisor


def validation_errors(
    train: TrainingSet, max_k: int, weighted: bool, validation: Validation, tail_share: float
) -> np.ndarray:
    """Return the validation aRRMSE for k = 1, 2, ..., or an empty array if it is undefined."""
    rows = len(train.y)
    if rows < 2:
        return np.empty(0)
    if validation == "tail":
        cut = rows - min(max(round(tail_share * rows), 1), rows - 1)
        late = train.file_rows >= np.sort(train.file_rows)[cut]
        known, held_out = train.take(~late), train.take(late)
        neighbours = k_nearest(
            known.points, max_k, held_out.points.values, return_distance=weighted
        )
    else:
        known = held_out = train
        neighbours = k_nearest(train.points, max_k, return_distance=weighted)

    errors = errors_by_k(neighbours, known, held_out, weighted)
    defined = np.isfinite(errors[0])  # constant targets are ignored
    return errors[:, defined].mean(axis=1) if defined.any() else np.empty(0)


def errors_by_k(
    neighbours: Neighbours, known: TrainingSet, held_out: TrainingSet, weighted: bool
) -> np.ndarray:
    """Return the RRMSE of each target for each k, with the shape (k, targets).

    `neighbours` holds the nearest rows of `known` to each row of `held_out`.
    """
    errors = [
        squared_error(predicted, held_out.y)
        for predicted in predictions_by_k(neighbours, known.y, weighted)
    ]
    baseline = baseline_error(known.y, held_out.y)
    return rrmse(np.reshape(errors, (-1, len(baseline))), baseline)


def best_k(errors: np.ndarray) -> int:
    """Return the smallest k whose error is the lowest, apart from rounding."""
    return int(np.argmax(errors <= errors.min() + 1e-12)) + 1 if len(errors) else 1
