"""A set of prototypes under a smooth loss of the rows' margins, and the exact gain of each move.

For a row, a is its distance to the nearest prototype of its class and b to that of any other. Its
margin is (a - b) / (a + b), and its loss rises from 0 to 1 as that goes from -tau to tau. Each row
keeps its two nearest of either kind, so one sweep gives the gain of adding a candidate together
with the cost of then removing each prototype.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads, kernel_in_place, kernel_inlined

FREE = -1
_OWN, _OTHER = 0, 2  # where each kind's two nearest start
_STRETCH = 64  # rows that are tested at once, since a candidate reaches few
_NOISE = 1e-9


class Margins(NamedTuple):
    """Rows are in the order of their classes. A prototype lives in a slot."""

    labels: np.ndarray
    starts: np.ndarray  # [class] its first row; the last entry is the number of rows
    weights: np.ndarray
    is_single: np.ndarray  # whether the row has no copy, and so is left out as its own prototype
    near: np.ndarray  # [row, 4] squared distances: two of its own class, then two of others
    holder: np.ndarray  # [row, 4] their slots
    reach: np.ndarray  # [2, row] within which a candidate of its own, or another, class matters
    distances: np.ndarray  # [slot, row] squared
    row_of: np.ndarray  # [slot], or FREE
    removal: np.ndarray  # [slot] what the loss would rise by without it
    members: np.ndarray  # [class] its prototypes
    slots_used: np.ndarray  # [1] no later slot has ever been
    tau: np.ndarray  # [1]
    change: np.ndarray  # [slot] what a candidate does to `removal`
    scratch: np.ndarray  # [row]


def no_prototypes(
    labels: np.ndarray, weights: np.ndarray, is_single: np.ndarray, slots: int, tau: float
) -> Margins:
    rows, starts = len(labels), np.searchsorted(labels, np.arange(labels[-1] + 2))
    return Margins(
        labels.astype(np.int64), starts, weights.astype(np.float64), is_single,
        np.full((rows, 4), np.inf, np.float32), np.full((rows, 4), FREE, np.int32),
        np.zeros((2, rows), np.float32), np.empty((slots, rows), np.float32), np.full(slots, FREE),
        np.zeros(slots), np.zeros(len(starts) - 1, np.int64), np.zeros(1, np.int64),
        np.full(1, tau), np.zeros(slots), np.empty(rows, np.int64),
    )  # fmt: skip


@kernel_inlined
def loss(own: float, other: float, tau: float) -> float:
    """Of distances that are not squared."""
    if own == np.inf:
        return 1.0
    if other == np.inf:
        return 0.0
    if own == other:
        return 0.5
    return min(max(0.5 + (own - other) / ((own + other) * 2 * tau), 0.0), 1.0)


@kernel_inlined
def _roots(near: np.ndarray, row: int) -> tuple[float, float, float, float]:
    return (
        np.float64(np.sqrt(near[row, 0])), np.float64(np.sqrt(near[row, 1])),
        np.float64(np.sqrt(near[row, 2])), np.float64(np.sqrt(near[row, 3])),
    )  # fmt: skip


@kernel_inlined
def _book(state: Margins, row: int, sign: float) -> None:
    """Add the row's part in the costs of removals, or take it back."""
    a1, a2, b1, b2 = _roots(state.near, row)
    tau, weight = state.tau[0], sign * state.weights[row]
    now, without_own, without_other = loss(a1, b1, tau), loss(a2, b1, tau), loss(a1, b2, tau)
    if without_own != now:
        state.removal[state.holder[row, _OWN]] += weight * (without_own - now)
    if without_other != now:
        state.removal[state.holder[row, _OTHER]] += weight * (without_other - now)
    # Where the loss is flat before and after any move, the row can be passed over.
    ramp = 1.001 * (1 + tau) / (1 - tau)
    own, other = min(a2, b2 * ramp), min(b2, a2 * ramp)
    state.reach[0, row] = 1.0001 * own * own if without_own > 0 else -1.0
    state.reach[1, row] = 1.0001 * other * other if without_other < 1 else -1.0


@kernel_in_place
def set_tau(state: Margins, tau: float) -> None:
    state.tau[0] = tau
    for slot in range(len(state.removal)):
        state.removal[slot] = 0.0
    for row in range(len(state.labels)):
        _book(state, row, 1.0)


@kernel_inlined
def _offer(state: Margins, row: int, kind: int, slot: int, distance: float) -> None:
    near, holder = state.near, state.holder
    if distance < near[row, kind]:
        near[row, kind + 1], holder[row, kind + 1] = near[row, kind], holder[row, kind]
        near[row, kind], holder[row, kind] = distance, slot
    elif distance < near[row, kind + 1]:
        near[row, kind + 1], holder[row, kind + 1] = distance, slot


@kernel_in_place
def add(state: Margins, candidate: int, distances: np.ndarray) -> None:
    """`distances` are the candidate's. There must be a free slot."""
    slot, label = 0, state.labels[candidate]
    while state.row_of[slot] != FREE:
        slot += 1
    state.row_of[slot], state.removal[slot] = candidate, 0.0
    state.members[label] += 1
    state.slots_used[0] = max(state.slots_used[0], slot + 1)
    stored = state.distances[slot]
    for row in range(len(stored)):
        stored[row] = distances[row]
    stored[candidate] = np.inf if state.is_single[candidate] else 0.0
    for row in range(len(stored)):
        kind = _OWN if state.labels[row] == label else _OTHER
        if stored[row] < state.near[row, kind + 1]:
            _book(state, row, -1.0)
            _offer(state, row, kind, slot, stored[row])
            _book(state, row, 1.0)


@kernel_in_place
def remove(state: Margins, slot: int) -> None:
    label, rows, count = state.labels[state.row_of[slot]], state.scratch, 0
    state.row_of[slot] = FREE
    state.members[label] -= 1
    for row in range(len(rows)):
        kind = _OWN if state.labels[row] == label else _OTHER
        if state.holder[row, kind] == slot or state.holder[row, kind + 1] == slot:
            _book(state, row, -1.0)
            state.near[row, kind] = state.near[row, kind + 1] = np.inf
            state.holder[row, kind] = state.holder[row, kind + 1] = FREE
            rows[count], count = row, count + 1
    for other in range(state.slots_used[0]):
        if state.row_of[other] != FREE:
            its_label, distances = state.labels[state.row_of[other]], state.distances[other]
            for position in range(count):
                row = rows[position]
                is_own = state.labels[row] == label
                if is_own == (state.labels[row] == its_label):
                    _offer(state, row, _OWN if is_own else _OTHER, other, distances[row])
    for position in range(count):
        _book(state, rows[position], 1.0)


@kernel_in_place
def _sweep(
    state: Margins, candidate: int, distances: np.ndarray, first: int, last: int, is_own: bool
) -> float:
    reach, tau, total = state.reach[1 - is_own], state.tau[0], 0.0
    for start in range(first, last, _STRETCH):
        stop = min(start + _STRETCH, last)
        some, limits, reached = distances[start:stop], reach[start:stop], False
        for lane in range(len(some)):
            reached |= some[lane] <= limits[lane]
        if not reached:
            continue
        for row in range(start, stop):
            if distances[row] > reach[row] or (row == candidate and state.is_single[row]):
                continue
            a1, a2, b1, b2 = _roots(state.near, row)
            now, new = loss(a1, b1, tau), np.float64(np.sqrt(distances[row]))
            own = new if is_own else np.inf
            other = np.inf if is_own else new
            a, b, weight = min(a1, own), min(b1, other), state.weights[row]
            added = loss(a, b, tau)
            total += weight * (added - now)
            slot = state.holder[row, _OWN]
            if slot != FREE:
                after = loss(min(a2, own), b, tau) - added
                state.change[slot] += weight * (after - (loss(a2, b1, tau) - now))
            slot = state.holder[row, _OTHER]
            if slot != FREE:
                after = loss(a, min(b2, other), tau) - added
                state.change[slot] += weight * (after - (loss(a1, b2, tau) - now))
    return total


@kernel_in_place
def gain_of_adding(state: Margins, candidate: int, distances: np.ndarray) -> float:
    """The change in the loss. Removing a slot then changes it by `removal + change` more."""
    for slot in range(state.slots_used[0]):
        state.change[slot] = 0.0
    label, rows = state.labels[candidate], len(state.labels)
    ends, total = (0, state.starts[label], state.starts[label + 1], rows), 0.0
    for part in range(3):
        total += _sweep(state, candidate, distances, ends[part], ends[part + 1], part == 1)
    return total


@kernel_in_place
def _cheapest(state: Margins, spare_class: int | np.integer) -> tuple[int, float]:
    """The slot to remove, and its cost. A class keeps its last prototype unless one is coming."""
    best, lowest = FREE, np.inf
    for slot in range(state.slots_used[0]):
        if state.row_of[slot] != FREE:
            cost = state.removal[slot] + (state.change[slot] if spare_class != FREE else 0.0)
            label = state.labels[state.row_of[slot]]
            if cost < lowest and (state.members[label] > 1 or label == spare_class):
                best, lowest = slot, cost
    return best, lowest


@kernel_in_place
def _drop(state: Margins, price: float) -> None:
    """The cheapest first, since each removal changes what the others save."""
    while True:
        slot, cost = _cheapest(state, np.int64(FREE))
        if cost >= price - _NOISE:
            return
        remove(state, slot)


@kernel_for_threads
def try_candidates(
    state: Margins, candidates: np.ndarray, distances: np.ndarray, price: float, most: int
) -> None:
    """For each, make the better of adding and swapping if it helps; then drop what does not pay.

    There must be a slot more than `most`, the prototypes that there may be.
    """
    _drop(state, price)  # which may have risen
    for position in range(len(candidates)):
        candidate, is_kept = candidates[position], False
        for slot in range(state.slots_used[0]):
            is_kept |= state.row_of[slot] == candidate
        if is_kept:
            continue
        gain = gain_of_adding(state, candidate, distances[position])
        slot, cost = _cheapest(state, state.labels[candidate])
        adding = price if state.members.sum() < most else np.inf
        if gain + min(cost, adding) < -_NOISE:
            add(state, candidate, distances[position])
            if cost < adding:
                remove(state, slot)
            _drop(state, price)
