"""Iterative stratification of label sets (Sechidis et al., 2011), as Mulan does it."""

from collections.abc import Sequence

import numpy as np

_UNPLACED = -1


def iterative_stratification(
    has_label: np.ndarray, shares: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Return the part of each row, so that each part gets about its share of every label's rows.

    `has_label` is a [row, label] array of booleans. The label with the fewest unplaced rows is
    always dealt next, with its rows in their order, and the rows without a label come last. The
    parts vary in size. With equal shares, no part gets a second row while another is empty.
    """
    rows_with, wanted = np.ascontiguousarray(has_label.T), np.asarray(shares)
    parts, draws = np.full(len(has_label), _UNPLACED, np.int32), rng.random(len(has_label))

    def wants(their_parts: np.ndarray) -> list[float]:
        """Return how many more of some rows each part wants."""
        held = np.bincount(their_parts[their_parts != _UNPLACED], minlength=len(wanted))
        return (wanted * len(their_parts) - held).tolist()

    unplaced = rows_with.sum(axis=1)
    while unplaced.any():
        label = np.where(unplaced > 0, unplaced, np.inf).argmin()
        rows = np.flatnonzero(rows_with[label] & (parts == _UNPLACED))
        parts[rows] = _deal(wants(parts[rows_with[label]]), wants(parts), draws[rows])
        unplaced -= has_label[rows].sum(axis=0)
    rows = np.flatnonzero(parts == _UNPLACED)
    parts[rows] = _deal(wants(parts), wants(parts), draws[rows])
    return parts


def _deal(label_wants: list[float], row_wants: list[float], draws: np.ndarray) -> list[int]:
    """Give a row to the part that most wants the label, then rows, then that its draw picks."""
    wants, dealt = list(zip(label_wants, row_wants, strict=True)), []
    tied: list[int] = []
    for draw in draws.tolist():
        if not tied:  # until then, the other tied parts still want the most
            most = max(wants)
            tied = [part for part, want in enumerate(wants) if want == most]
        dealt.append(part := tied.pop(int(draw * len(tied))))
        wants[part] = wants[part][0] - 1, wants[part][1] - 1
    return dealt
