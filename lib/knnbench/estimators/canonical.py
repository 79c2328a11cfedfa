"""One form for the training rows, whatever their order, and whether they are repeated or counted.

scikit-learn defines a whole number in `sample_weight` as that many copies of a row. Equal rows are
not merged into weights, because the methods learn from which rows recur. For the same reason, only
small counts become copies: many copies would teach a method that the nearest row is always right.
"""

import numpy as np

from knnbench.data.table import Table

MAX_COUNT = 4


def canonical_rows(
    table: Table, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return positions in the table, sorted by the rows' values, and any weights that remain."""
    # Adding 0 turns -0.0 into 0.0. Big-endian bytes sort alike on every machine.
    values = (np.column_stack([table.inputs, table.targets]) + 0.0).astype(">f8", order="C")
    values[np.isnan(values)] = np.nan  # there are several kinds of NaN
    order = np.argsort(values.view(f"V{8 * values.shape[1]}")[:, 0], kind="stable")
    if weights is None or not np.ptp(weights):
        return order, None
    if _are_counts(weights, table.targets):
        return np.repeat(order, weights[order].astype(int)), None
    return order, weights[order]


def _are_counts(weights: np.ndarray, targets: np.ndarray) -> bool:
    if (weights % 1).any() or weights.max() > MAX_COUNT:
        return False
    # Weights that depend only on the class are class weights.
    return targets.ndim > 1 or any(
        np.ptp(weights[targets == label]) for label in np.unique(targets)
    )
