"""The state of the `swap` search: a set of prototypes, its loss, and the exact gain of each move.

For a row, a is its distance to the nearest prototype of its class and b to that of any other. Its
margin is (a - b) / (a + b), and its loss rises from 0 to 1 as the margin goes from -tau to tau.
Each row keeps its two nearest prototypes of either kind. So one pass over the rows gives the gain
of adding a candidate, together with the cost of then removing each prototype.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads, kernel_in_place, kernel_inlined

FREE = -1  # an empty slot; as an index, it is a spare last entry of `removal` and `change`
_OWN, _OTHER = 0, 2  # where each kind's two nearest start
# These stand for the distance to a missing prototype. A row that lacks both kinds counts as wrong.
_NO_OWN, _NO_OTHER = np.float32(1e30), np.float32(1e20)
_ZERO, _HALF, _ONE, _TINY = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e-30)
_STRETCH = 32  # rows that are tested at once, since a candidate reaches few
_TILE = 8  # slots that are stored side by side, since a removal reads all slots for a few rows
_TOLERANCE = 1e-9


class Margins(NamedTuple):
    """The rows are sorted by class. Each prototype occupies a slot."""

    labels: np.ndarray
    starts: np.ndarray  # [class] its first row; the last entry is the number of rows
    is_single: np.ndarray  # whether the row has no copy, and so is left out as its own prototype
    near: np.ndarray  # [4, row] squared distances: two of its own class, then two of others
    holder: np.ndarray  # [row, 4] their slots
    # [row, 8] the four distances, not squared; the row's loss as it is, without its nearest own
    # prototype, and without its nearest other one; and the row's weight
    cached: np.ndarray
    # [own or other class, row] the squared distance within which a candidate matters
    reach: np.ndarray
    distances: np.ndarray  # [tile, row, slot in the tile] squared
    row_of: np.ndarray  # [slot], or FREE
    class_of: np.ndarray  # [slot], or FREE
    removal: np.ndarray  # [slot] how much the loss would rise without it
    members: np.ndarray  # [class] the number of its prototypes
    slots_used: np.ndarray  # [1] the number of slots that have ever been used
    tau: np.ndarray  # [1]


def no_prototypes(
    labels: np.ndarray, weights: np.ndarray, is_single: np.ndarray, slots: int, tau: float
) -> Margins:
    rows, starts = len(labels), np.searchsorted(labels, np.arange(labels[-1] + 2))
    cached, tiles = np.zeros((rows, 8), np.float32), -(-slots // _TILE)
    cached[:, 7] = weights
    state = Margins(
        labels.astype(np.int64), starts, is_single, np.full((4, rows), np.inf, np.float32),
        np.full((rows, 4), FREE, np.int32), cached, np.zeros((2, rows), np.float32),
        np.empty((tiles, rows, _TILE), np.float32), np.full(slots, FREE),
        np.full(tiles * _TILE, FREE), np.zeros(slots + 1), np.zeros(len(starts) - 1, np.int64),
        np.zeros(1, np.int64), np.zeros(1, np.float32),
    )  # fmt: skip
    set_tau(state, tau)
    return state


def total_loss(state: Margins) -> float:
    return float((state.cached[:, 4].astype(np.float64) * state.cached[:, 7]).sum())


def nearest_of_each_kind(state: Margins) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's squared distance to the nearest prototype of its class, and of another."""
    return state.near[_OWN], state.near[_OTHER]


@kernel_inlined
def _loss(own: np.float32, other: np.float32, tau: np.float32) -> np.float32:
    """Return a row's loss, from distances that are not squared."""
    return min(max(_HALF + (own - other) / ((own + other) * (tau + tau) + _TINY), _ZERO), _ONE)


@kernel_inlined
def _update_row(state: Margins, row: int) -> None:
    """Recompute the row's losses and reach, and add its share to the costs of removals."""
    near, tau, line = state.near, state.tau[0], state.cached[row]
    a1, a2 = min(np.sqrt(near[0, row]), _NO_OWN), min(np.sqrt(near[1, row]), _NO_OWN)
    b1, b2 = min(np.sqrt(near[2, row]), _NO_OTHER), min(np.sqrt(near[3, row]), _NO_OTHER)
    line[0], line[1], line[2], line[3] = a1, a2, b1, b2
    line[4], line[5], line[6] = _loss(a1, b1, tau), _loss(a2, b1, tau), _loss(a1, b2, tau)
    _add_removal_costs(state, row, 1.0)
    # A candidate does not matter to a row whose loss is 0, or 1, both before and after the move.
    ramp = 1.001 * (1 + tau) / (1 - tau)
    own, other = min(a2, b2 * ramp), min(b2, a2 * ramp)
    state.reach[0, row] = 1.0001 * own * own if line[5] > 0 else -1.0
    state.reach[1, row] = 1.0001 * other * other if line[6] < 1 else -1.0


@kernel_inlined
def _add_removal_costs(state: Margins, row: int, sign: float) -> None:
    line = state.cached[row]
    weight, now = sign * line[7], np.float64(line[4])
    state.removal[state.holder[row, _OWN]] += weight * (line[5] - now)
    state.removal[state.holder[row, _OTHER]] += weight * (line[6] - now)


@kernel_in_place
def set_tau(state: Margins, tau: float) -> None:
    state.tau[0] = tau
    for slot in range(len(state.removal)):
        state.removal[slot] = 0.0
    for row in range(len(state.labels)):
        _update_row(state, row)


@kernel_inlined
def _offer(state: Margins, row: int, kind: int, slot: int, distance: float) -> None:
    near, holder = state.near, state.holder
    if distance < near[kind, row]:
        near[kind + 1, row], holder[row, kind + 1] = near[kind, row], holder[row, kind]
        near[kind, row], holder[row, kind] = distance, slot
    elif distance < near[kind + 1, row]:
        near[kind + 1, row], holder[row, kind + 1] = distance, slot


@kernel_in_place
def _within(
    distances: np.ndarray, limits: np.ndarray, first: int, last: int, found: np.ndarray
) -> int:
    """List the rows that are within their limits, and return how many they are."""
    count = np.uint64(0)
    for start in range(first, last, _STRETCH):
        stop, reached = min(start + _STRETCH, last), False
        some, their_limits = distances[start:stop], limits[start:stop]
        for lane in range(len(some)):
            reached |= some[lane] <= their_limits[lane]
        if reached:
            for lane in range(len(some)):  # without a branch, which would be guessed wrong
                found[count] = start + lane
                count += np.uint64(some[lane] <= their_limits[lane])
    return np.int64(count)  # type: ignore[return-value]


@kernel_inlined
def _ends(state: Margins, label: int) -> tuple[int, int, int, int]:
    """Return the limits of three runs of rows: before the class, the class, and after it."""
    return 0, state.starts[label], state.starts[label + 1], len(state.labels)


@kernel_in_place
def add(state: Margins, candidate: int, distances: np.ndarray, found: np.ndarray) -> None:
    """Add a candidate, given its `distances` to all rows. There must be a free slot.

    `found` is scratch space.
    """
    slot, label = 0, state.labels[candidate]
    while state.row_of[slot] != FREE:
        slot += 1
    state.row_of[slot], state.class_of[slot], state.removal[slot] = candidate, label, 0.0
    state.members[label] += 1
    state.slots_used[0] = max(state.slots_used[0], slot + 1)
    stored, ends = state.distances[slot // _TILE, :, slot % _TILE], _ends(state, label)
    for row in range(len(stored)):
        stored[row] = distances[row]
    if state.is_single[candidate]:
        stored[candidate] = np.inf
    for part in range(3):
        kind = _OWN if part == 1 else _OTHER
        count = _within(distances, state.near[kind + 1], ends[part], ends[part + 1], found)
        for row in found[:count]:
            _add_removal_costs(state, row, -1.0)
            _offer(state, row, kind, slot, stored[row])
            _update_row(state, row)


@kernel_in_place
def _held_by(state: Margins, slot: int, found: np.ndarray) -> int:
    """List the rows that have the slot among their four nearest, and return how many they are."""
    count, holders = 0, state.holder.reshape(-1)
    for start in range(0, len(holders), 2 * _STRETCH):
        some, is_held = holders[start : start + 2 * _STRETCH], False
        for lane in range(len(some)):
            is_held |= some[lane] == np.int32(slot)
        for lane in range(len(some) * is_held):
            if some[lane] == slot:
                found[count], count = (start + lane) // 4, count + 1
    return count


@kernel_in_place
def remove(state: Margins, slot: int, found: np.ndarray) -> None:
    label, rows = state.class_of[slot], found[: _held_by(state, slot, found)]
    state.row_of[slot] = state.class_of[slot] = FREE
    state.members[label] -= 1
    first = last = 0  # the limits, within `rows`, of the rows of its class
    for row in rows:
        first, last = first + (state.labels[row] < label), last + (state.labels[row] <= label)
        _add_removal_costs(state, row, -1.0)
        kind = _OWN if state.labels[row] == label else _OTHER
        state.near[kind, row] = state.near[kind + 1, row] = np.inf
        state.holder[row, kind] = state.holder[row, kind + 1] = FREE
    for other in range(state.slots_used[0]):
        if state.class_of[other] == label:
            for row in rows[first:last]:
                _offer(state, row, _OWN, other, state.distances[other // _TILE, row, other % _TILE])
    for tile in range((state.slots_used[0] + _TILE - 1) // _TILE):
        _offer_enemies(state, tile, rows[:first])
        _offer_enemies(state, tile, rows[last:])
    for row in rows:
        _update_row(state, row)


@kernel_inlined
def _offer_enemies(state: Margins, tile: int, rows: np.ndarray) -> None:
    for row in rows:
        distances, limit = state.distances[tile, row], state.near[_OTHER + 1, row]
        for lane in range(_TILE):
            if distances[lane] < limit:
                slot = tile * _TILE + lane
                if state.class_of[slot] != FREE and state.class_of[slot] != state.labels[row]:
                    _offer(state, row, _OTHER, slot, distances[lane])


@kernel_in_place
def gain_of_adding(
    state: Margins, candidate: int, distances: np.ndarray, change: np.ndarray, found: np.ndarray
) -> float:
    """Return the change in the loss from adding the candidate, and fill `change`.

    Removing a slot afterwards would change the loss by a further `removal + change`.
    """
    for slot in range(state.slots_used[0]):
        change[slot] = 0.0
    ends, tau, total = _ends(state, state.labels[candidate]), state.tau[0], 0.0
    left_out = candidate if state.is_single[candidate] else -1
    for part in range(3):
        is_own = part == 1
        count = _within(distances, state.reach[1 - is_own], ends[part], ends[part + 1], found)
        for row in found[:count]:
            if row == left_out:
                continue
            line, new = state.cached[row], np.sqrt(distances[row])
            own, other = new if is_own else _NO_OWN, _NO_OWN if is_own else new
            a, b, weight = min(line[0], own), min(line[2], other), np.float64(line[7])
            rise = np.float64(_loss(a, b, tau)) - line[4]
            total += weight * rise
            without_own = np.float64(_loss(min(line[1], own), b, tau)) - line[5]
            without_other = np.float64(_loss(a, min(line[3], other), tau)) - line[6]
            change[state.holder[row, _OWN]] += weight * (without_own - rise)
            change[state.holder[row, _OTHER]] += weight * (without_other - rise)
    return total


@kernel_inlined
def _size(state: Margins) -> int:
    """Count the prototypes. A kernel that calls `sum` is slow to compile and to load."""
    size = 0
    for label in range(len(state.members)):
        size += state.members[label]
    return size


@kernel_in_place
def _cheapest(state: Margins, spare_class: int, change: np.ndarray) -> tuple[int, float]:
    """Return the slot that is cheapest to remove, and its cost.

    A class keeps its last prototype, unless it is `spare_class`, which is about to get another.
    """
    best, lowest = FREE, np.inf
    for slot in range(state.slots_used[0]):
        cost = state.removal[slot] + (change[slot] if spare_class != FREE else 0.0)
        label = state.class_of[slot]
        if cost < lowest and label != FREE and (state.members[label] > 1 or label == spare_class):
            best, lowest = slot, cost
    return best, lowest


@kernel_in_place
def drop(state: Margins, price: float, most: int, found: np.ndarray) -> None:
    """Remove the prototypes that save less than `price`, and then more until at most `most` remain.

    The cheapest goes first, since each removal changes what the others save.
    """
    while True:
        slot, cost = _cheapest(state, np.int64(FREE), state.removal)  # type: ignore[arg-type]
        if slot == FREE or (cost >= price - _TOLERANCE and _size(state) <= most):
            return
        remove(state, slot, found)


@kernel_in_place
def _best_move(
    state: Margins,
    candidate: int,
    distances: np.ndarray,
    price: float,
    change: np.ndarray,
    found: np.ndarray,
) -> tuple[float, int]:
    """Return what the best move saves, net of prices, and the slot to swap out (FREE to add)."""
    is_kept = False
    for slot in range(state.slots_used[0]):
        is_kept |= state.row_of[slot] == candidate
    if is_kept:
        return 0.0, FREE
    gain = gain_of_adding(state, candidate, distances, change, found)
    slot, cost = _cheapest(state, state.labels[candidate], change)
    adding = price if _size(state) < len(state.row_of) - 1 else np.inf
    return -(gain + min(cost, adding)) - _TOLERANCE, slot if cost < adding else FREE


@kernel_for_threads
def find_savings(
    state: Margins,
    candidates: np.ndarray,
    distances: np.ndarray,
    price: float,
    savings: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill `savings` with what each candidate's best move would save, without changing `state`."""
    change, found = np.zeros(len(state.removal)), np.empty(len(state.labels) + 1, np.int64)
    for position in range(first, last):
        candidate, its_distances = candidates[position], distances[position]
        savings[position] = _best_move(state, candidate, its_distances, price, change, found)[0]


@kernel_for_threads
def try_candidates(
    state: Margins, candidates: np.ndarray, distances: np.ndarray, price: float, order: np.ndarray
) -> None:
    """Make each candidate's best move if it saves anything, and `drop` after each move.

    Candidates are tried in `order`. The last slot is reserved for swaps.
    """
    change, found = np.zeros(len(state.removal)), np.empty(len(state.labels) + 1, np.int64)
    most = len(state.row_of) - 1
    drop(state, price, most, found)  # the price may have risen
    for position in order:
        candidate, its_distances = candidates[position], distances[position]
        saving, slot = _best_move(state, candidate, its_distances, price, change, found)
        if saving > 0:
            add(state, candidate, its_distances, found)
            if slot != FREE:
                remove(state, slot, found)
            drop(state, price, most, found)
