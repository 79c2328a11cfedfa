"""The gradient of a smooth loss of the rows' margins with respect to the prototypes."""

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads, kernel_inlined

NONE = -1
LISTED = 3  # prototypes of each kind in a row's shortlist; only these can be its nearest


@kernel_for_threads
def shortlist(
    distances: np.ndarray,
    first_prototype: int,
    classes: np.ndarray,
    labels: np.ndarray,
    near: np.ndarray,
    listed: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Update the shortlists of the rows from `first` to `last` with some more prototypes.

    `near` and `listed` are [kind, rank, row]. Kind 0 is the row's own class, and 1 any other.
    """
    for position in range(len(distances)):
        prototype, line = first_prototype + position, distances[position]
        for row in range(first, last):
            kind, rank = np.int64(labels[row] != classes[prototype]), LISTED - 1
            if line[row] < near[kind, rank, row]:
                while rank and line[row] < near[kind, rank - 1, row]:
                    near[kind, rank, row] = near[kind, rank - 1, row]
                    listed[kind, rank, row] = listed[kind, rank - 1, row]
                    rank -= 1
                near[kind, rank, row], listed[kind, rank, row] = line[row], prototype


@kernel_inlined
def _distance(row: np.ndarray, prototype: np.ndarray, manhattan: bool) -> float:
    # Four partial sums, in a fixed order, so that no addition waits for the one before.
    a = b = c = d = 0.0
    whole = len(row) // 4 * 4
    for column in range(0, whole, 4):
        w, x = row[column] - prototype[column], row[column + 1] - prototype[column + 1]
        y, z = row[column + 2] - prototype[column + 2], row[column + 3] - prototype[column + 3]
        if manhattan:
            a, b, c, d = a + abs(w), b + abs(x), c + abs(y), d + abs(z)
        else:
            a, b, c, d = a + w * w, b + x * x, c + y * y, d + z * z
    for column in range(whole, len(row)):
        w = row[column] - prototype[column]
        a += abs(w) if manhattan else w * w
    return (a + b) + (c + d) if manhattan else np.sqrt((a + b) + (c + d))


@kernel_for_threads
def find_nearest(
    X: np.ndarray,
    rows: np.ndarray,
    prototypes: np.ndarray,
    listed: np.ndarray,
    manhattan: bool,
    nearest: np.ndarray,
    distances: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill `nearest` and `distances`, as [position in rows, kind], from the rows' shortlists."""
    for position in range(first, last):
        row = rows[position]
        for kind in range(2):
            best, shortest = NONE, np.inf
            for rank in range(LISTED):
                prototype = listed[kind, rank, row]
                if prototype != NONE:
                    distance = _distance(X[row], prototypes[prototype], manhattan)
                    if distance < shortest:
                        best, shortest = prototype, distance
            nearest[position, kind], distances[position, kind] = best, shortest


@kernel_for_threads
def add_gradient(
    X: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    prototypes: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
    manhattan: bool,
    softness: float,
    gradient: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Add the gradient of the loss to `gradient`, for the prototypes from `first` to `last`.

    The loss is the weighted sum of sigmoid(margin / softness) over `rows`.
    """
    for position in range(len(rows)):
        row, a, b = rows[position], distances[position, 0], distances[position, 1]
        is_mine = first <= nearest[position, 0] < last or first <= nearest[position, 1] < last
        if not (is_mine and 0 < a + b < np.inf):
            continue
        loss = 1 / (1 + np.exp((b - a) / (a + b) / softness))
        slope = weights[row] * loss * (1 - loss) / softness * 2 / ((a + b) * (a + b))
        for kind in range(2):
            prototype, distance = nearest[position, kind], distances[position, kind]
            if first <= prototype < last and distance > 0:
                pull = slope * (-a if kind else b)
                target, place, point = gradient[prototype], prototypes[prototype], X[row]
                if manhattan:
                    for column in range(len(point)):
                        target[column] += pull * np.sign(place[column] - point[column])
                else:
                    pull /= distance
                    for column in range(len(point)):
                        target[column] += pull * (place[column] - point[column])
