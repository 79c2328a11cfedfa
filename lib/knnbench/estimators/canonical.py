"""One form for all the tables that hold the same weighted rows."""

import numpy as np

from knnbench.data.table import Table


def merged_rows(table: Table, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the position of the first copy of each different row, and the copies' total weight.

    The rows come in an order that depends only on their values. A fit to them is therefore the
    same for any order of the table, and whether a row is repeated or has a weight. The weights are
    None if they are all equal.
    """
    # Adding 0 turns -0.0 into 0.0. Big-endian bytes sort alike on every machine.
    values = np.column_stack([table.inputs, table.targets]) + 0.0
    values[np.isnan(values)] = np.nan  # there are several kinds of NaN
    keys = values.astype(">f8", order="C").view(f"V{8 * values.shape[1]}")[:, 0]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(group, weights).astype(float)
    return first, totals if np.ptp(totals) else None
