"""Chooses AB-cycles that are best swapped together, as a block.

Two cycles have a *border* where their A-edges follow one another among the differing edges along
tour A. At each border between a chosen cycle and another one, a subtour may form. A short tabu
search makes such borders few. This is Nagata and Kobayashi's block2 strategy.
"""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, Rng, below, helper, inline, ints
from portfolio.problems.routing.tour.eax.cycles import Cycles, edge_place
from portfolio.problems.routing.tour.eax.edge_counts import Nodes

#: A block is chosen among at most this many cycles around its centre.
_MAX_NEARBY = 48
#: Tabu steps without progress after which the search ends.
_PATIENCE = 8
#: A cycle that was switched stays so for a random number of steps up to this.
_MAX_TENURE = 8
#: Each border of the centre brings its other cycle into the first block with one chance in so many.
_START_ODDS = 3
#: An A-edge is packed into one number: its cycle, then its index in ``Cycles.nodes`` in these bits.
_INDEX_BITS = 32
_INDEX_MASK = 2**_INDEX_BITS - 1


class Blocks(NamedTuple):
    """The borders between cycles, and the state of the search."""

    edge_at: Ints  # (nodes) scratch: the packed A-edge that starts at each place, or -1
    borders: Ints  # laid out as ``Cycles.nodes``: the cycles before and after each A-edge
    rank: Ints  # (cycles) the index of each in ``nearby``, or -1
    nearby: Ints  # (_MAX_NEARBY) the cycles to choose from, centre first
    # The rest have a cell for each cycle in ``nearby``.
    is_chosen: Ints
    change: Ints  # in the block's borders, if the cycle is switched
    tabu_until: Ints
    is_in_best: Ints


def new_blocks(size: int) -> Blocks:
    """Return the arrays for blocks of tours of so many nodes."""
    return Blocks(
        edge_at=ints(size, -1),
        borders=ints(4 * size),
        rank=ints(size, -1),
        nearby=ints(_MAX_NEARBY),
        is_chosen=ints(_MAX_NEARBY),
        change=ints(_MAX_NEARBY),
        tabu_until=ints(_MAX_NEARBY),
        is_in_best=ints(_MAX_NEARBY),
    )


@helper
def find_borders(blocks: Blocks, cycles: Cycles, num_cycles: int, places: Nodes) -> None:
    """Fill ``blocks.borders``. There must be a cycle, and ``places`` are those of tour A."""
    edge_at = blocks.edge_at
    for cycle in range(num_cycles):
        for i in range(cycles.starts[cycle], cycles.starts[cycle + 1], 2):
            place = edge_place(places, cycles.nodes[i], cycles.nodes[i + 1])
            edge_at[place] = (cycle << _INDEX_BITS) | i
    first = previous = -1
    for place in range(len(edge_at)):
        edge = edge_at[place]
        if edge >= 0:
            edge_at[place] = -1
            if previous < 0:
                first = edge
            else:
                _note_border(blocks.borders, previous, edge)
            previous = edge
    _note_border(blocks.borders, previous, first)


@inline
def _note_border(borders: Ints, edge: int, following: int) -> None:
    """Give each of two packed A-edges the cycle of the other."""
    borders[(edge & _INDEX_MASK) + 1] = following >> _INDEX_BITS
    borders[following & _INDEX_MASK] = edge >> _INDEX_BITS


@helper
def choose_block(blocks: Blocks, starts: Ints, centre: int, rng: Rng, chosen: Ints) -> int:
    """Fill ``chosen`` with the centre and smaller cycles that go well with it; return how many."""
    _, borders, rank, nearby, is_chosen, change, tabu_until, is_in_best = blocks
    count = _gather_nearby(blocks, starts, centre)
    num_borders = _switch(blocks, starts, centre)
    for slot in range(starts[centre], starts[centre + 1]):
        other = borders[slot]
        if rank[other] > 0 and not is_chosen[rank[other]] and below(rng, _START_ODDS) == 0:
            num_borders += _switch(blocks, starts, other)

    fewest = num_borders + 1
    step = 0
    last_progress = 0
    while step - last_progress < _PATIENCE:
        step += 1
        if num_borders < fewest:
            fewest = num_borders
            last_progress = step
            for i in range(count):
                is_in_best[i] = is_chosen[i]
        pick = 0  # the centre is never switched, so it stands for none
        for i in range(1, count):
            is_allowed = tabu_until[i] < step or num_borders + change[i] < fewest
            if is_allowed and (pick == 0 or change[i] < change[pick]):
                pick = i
        if pick == 0:
            break
        num_borders += _switch(blocks, starts, nearby[pick])
        tabu_until[pick] = step + 1 + below(rng, _MAX_TENURE)

    num_chosen = 0
    for i in range(count):
        rank[nearby[i]] = -1
        chosen[num_chosen] = nearby[i]
        num_chosen += is_in_best[i]
    return num_chosen


@inline
def _gather_nearby(blocks: Blocks, starts: Ints, centre: int) -> int:
    """List cycles no longer than the centre, breadth first across borders. Return how many."""
    rank = blocks.rank
    nearby = blocks.nearby
    centre_size = starts[centre + 1] - starts[centre]
    rank[centre] = 0
    nearby[0] = centre
    count = 1
    i = 0
    while i < count:
        cycle = nearby[i]
        num_borders = 0
        for slot in range(starts[cycle], starts[cycle + 1]):
            other = blocks.borders[slot]
            num_borders += other != cycle
            is_small = starts[other + 1] - starts[other] <= centre_size
            if rank[other] < 0 and count < _MAX_NEARBY and is_small:
                rank[other] = count
                nearby[count] = other
                count += 1
        blocks.is_chosen[i] = 0
        blocks.change[i] = num_borders
        blocks.tabu_until[i] = 0
        i += 1
    return count


@inline
def _switch(blocks: Blocks, starts: Ints, cycle: int) -> int:
    """Take a cycle into the block or out of it. Return the change in the number of borders."""
    is_chosen = blocks.is_chosen
    i = blocks.rank[cycle]
    change = blocks.change[i]
    is_chosen[i] = 1 - is_chosen[i]
    blocks.change[i] = -change
    for slot in range(starts[cycle], starts[cycle + 1]):
        j = blocks.rank[blocks.borders[slot]]
        if j >= 0 and j != i:
            blocks.change[j] += 2 if is_chosen[j] == is_chosen[i] else -2
    return change
