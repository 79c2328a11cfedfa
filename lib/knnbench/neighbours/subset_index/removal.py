"""The effect of removing each prototype from a subset, kept up to date as prototypes are removed.

Each row remembers its two nearest prototypes, which gives the gain of any removal without a search.
Only a removal that is carried out looks for new neighbours. The rows of a tile lie close together
and share few prototypes, so the work is done by tile and prototype, and not by row.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import aligned_empty
from knnbench.neighbours.subset_index.candidates import (
    Candidates,
    drop_candidate,
    list_candidates,
    make_candidates,
    nearest_candidate,
)
from knnbench.neighbours.subset_index.index import Index
from knnbench.neighbours.subset_index.next_nearest import (
    SearchState,
    StateBuilder,
    find_next,
    forget,
)
from knnbench.neighbours.vectors.bits import WORD, count_bits, lowest_bit, signed, word_of
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_equal,
    broadcast_row,
    load,
    store,
    where_bit,
)

_FEW = 256  # a subset of at most this many prototypes is not worth compacting


class RemovalGains(NamedTuple):
    """A subset, each row's two nearest prototypes, and what follows from them for each prototype.

    Rows are identified by their positions in the index. The number of rows means "no prototype".
    """

    selected: np.ndarray  # [row]
    prototypes: np.ndarray  # the selected rows come first, in ascending order until one is removed
    gain: np.ndarray  # [prototype] the change in the number of correct rows if it is removed
    served: np.ndarray  # [prototype] the number of rows whose nearest prototype it is
    first: np.ndarray  # [position] the nearest prototype
    second: np.ndarray  # [position] the next nearest
    right: np.ndarray  # [first or second, tile] a bit for each row of that prototype's class
    tiles: np.ndarray  # scratch space


class ShrinkingSubset:
    """A subset with its `RemovalGains`. Call `start` to reuse the memory for another subset.

    Neighbours are found `by_ranks` or `by_distance`, and the other of the two is None. Kernels take
    both, since numba does not compile the branch for an argument that is None.
    """

    def __init__(self, index: Index) -> None:
        rows, tiles = len(index.labels), len(index.order) // LANES
        self.selected, self.correct, self.size = np.zeros(rows, np.bool_), 0, 0
        prototypes, scratch = np.empty(rows, np.uint32), np.empty(tiles, np.uint32)
        gain, served = np.empty((2, rows + 1), np.int32)
        first, second = aligned_empty((2, tiles * LANES), np.uint32)
        right = np.empty((2, tiles), np.int64)
        self.gains = RemovalGains(
            self.selected, prototypes, gain, served, first, second, right, scratch
        )
        self.by_ranks = None if index.boxes else make_candidates(index)
        self.by_distance: SearchState | None = None
        self._builder = StateBuilder(index, index.boxes, self.selected) if index.boxes else None
        self._first_reach = np.zeros(tiles, np.uint16)

    def start(self, selected: np.ndarray) -> None:
        self.selected[:] = selected
        if self._builder:
            self.by_distance = self._builder.start()
            # The reach that the previous subset needed at its start is a good guess for this one.
            self.by_distance.reach[:] = self._first_reach
        self.correct, self.size = _compute_gains(self.gains, self.by_ranks, self.by_distance)
        if self.by_distance:
            self._first_reach[:] = self.by_distance.reach

    @property
    def compact_at(self) -> int:
        """The size at which it pays to call `compact`, or 0 if it never does."""
        slots = len(self.by_distance.prototypes) if self.by_distance else 0
        return slots // 2 if slots > _FEW else 0

    def compact(self) -> None:
        """Drop the removed prototypes from the arrays of the search by distance."""
        assert self._builder
        self.by_distance = self._builder.compact()


@kernel_in_place
def _compute_gains(
    gains: RemovalGains, by_ranks: Candidates | None, by_distance: SearchState | None
) -> tuple[int, int]:
    """Fill in `gains` for the selected rows, and return the count of correct rows and the size."""
    rows, correct, size = len(gains.selected), 0, 0
    for word in range(-(-rows // WORD)):
        bits = word_of(gains.selected, word)
        while bits:
            row, bits = np.uint64(WORD * word + lowest_bit(bits)), bits & (bits - 1)
            gains.prototypes[np.uint64(size)], size = row, size + 1
            gains.gain[row] = gains.served[row] = 0
    if by_ranks is not None:
        list_candidates(by_ranks, gains.prototypes, size)
    for tile in range(len(gains.tiles)):
        store(gains.first, tile * LANES, broadcast_row(rows))
        store(gains.second, tile * LANES, broadcast_row(rows))
        gains.right[0, tile] = gains.right[1, tile] = 0
        lanes = ~(-1 << min(LANES, rows - tile * LANES))
        for turn in range(2):
            _move_up(gains, by_ranks, by_distance, size, tile, lanes, lanes, lanes * turn)
        correct += count_bits(gains.right[0, tile])
    return correct, size


@kernel_inlined
def remove(
    gains: RemovalGains,
    by_ranks: Candidates | None,
    by_distance: SearchState | None,
    size: int,
    place: int,
) -> None:
    """Take `prototypes[place]` out of the subset, and update the gains. `size` is the new size."""
    prototype, tiles = signed(gains.prototypes[place]), gains.tiles
    gains.prototypes[place], gains.selected[prototype] = gains.prototypes[size], False
    listed = affected = 0
    if by_ranks is not None:
        listed = drop_candidate(by_ranks, prototype, tiles)
    if by_distance is not None:
        listed = forget(by_distance, prototype, tiles)
    name = broadcast_row(prototype)
    for each in range(listed):  # A branch in this loop would be mispredicted half the time.
        start, tiles[np.uint64(affected)] = tiles[each] * LANES, tiles[each]
        was_first = bits_equal(load(gains.first, start), name)
        affected += was_first | bits_equal(load(gains.second, start), name) != 0
    for each in range(affected):
        tile = signed(tiles[each])
        was_first = bits_equal(load(gains.first, tile * LANES), name)
        lanes = was_first | bits_equal(load(gains.second, tile * LANES), name)
        _move_up(gains, by_ranks, by_distance, size, tile, was_first, lanes, lanes)


@kernel_inlined
def _move_up(
    gains: RemovalGains,
    by_ranks: Candidates | None,
    by_distance: SearchState | None,
    size: int,
    tile: int,
    promoted: int,
    lanes: int,
    counted: int,
) -> None:
    """Make the second prototype the first in the `promoted` lanes; find a new second in `lanes`.

    The gains are updated for the `counted` lanes.
    """
    start, first, second = tile * LANES, gains.first, gains.second
    store(first, start, where_bit(promoted, load(second, start), load(first, start)))
    before = then = gains.right[1, tile]
    now = gains.right[0, tile] & ~promoted | before & promoted
    if by_ranks is not None:
        then = nearest_candidate(by_ranks, gains.prototypes, tile, lanes, first, second)
    if by_distance is not None:
        then = find_next(by_distance, size, tile, lanes, first, second)
    gains.right[0, tile], gains.right[1, tile] = now, before & ~lanes | then & lanes

    # A promoted row brings its whole effect to its new prototype. Another row changes the gain only
    # if its second prototype has changed from the right class to a wrong one, or back.
    lost = now & promoted | before & ~promoted
    changed = counted & (promoted | before ^ then)
    while changed:
        lane, changed = lowest_bit(changed), changed & (changed - 1)
        prototype = first[np.uint64(start + lane)]
        gains.served[prototype] += promoted >> lane & 1
        gains.gain[prototype] += (then >> lane & 1) - (lost >> lane & 1)
