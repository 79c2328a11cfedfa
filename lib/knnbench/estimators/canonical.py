"""One form for the training rows, whatever their order, and whether they are repeated or weighted.

scikit-learn defines a whole weight as that many copies of a row. Equal rows are not merged into
weights instead, because the methods learn from which rows recur, and would differ from a study.
"""

import numpy as np

from knnbench.data.table import Table

MAX_GROWTH = 10  # whole weights become copies only if their mean is at most this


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
    if (weights % 1 == 0).all() and weights.mean() <= MAX_GROWTH:
        return np.repeat(order, weights[order].astype(int)), None
    return order, weights[order]
