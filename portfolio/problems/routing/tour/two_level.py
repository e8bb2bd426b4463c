"""A tour as a two-level list: O(1) to step or compare, O(sqrt n) to reverse a path.

The tour is cut into blocks. A block has a reversal bit and a rank, so a long path is reversed
block by block (Fredman, Johnson, McGeoch and Ostheimer, 1995). The tour has no lasting direction:
a reversal turns whichever side is shorter.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline, ints, kernel

#: The directions of ``step``. ``direction ^ 1`` is the other one.
FORWARD, BACKWARD = range(2)

#: The fields of a node: its two neighbours, its block, and its place in that block. Within a
#: block, the place rises by one along UP links.
_UP, _DOWN, _BLOCK, _PLACE = range(4)
#: The fields of a block: its nodes of highest and lowest place, whether the tour runs through it
#: downward, and its rank along the tour. TOP equals UP and BOTTOM equals DOWN, so one number
#: names both an end of a block and the link that leads toward it.
_TOP, _BOTTOM, _REVERSED, _RANK = range(4)
#: A position holds a node's place in so many bits, below the rank of its block.
_PLACE_BITS = 40


class Tour(NamedTuple):
    """The fields of a node lie side by side, so that a step reads one cache line."""

    nodes: Ints  # (nodes * 4)
    blocks: Ints  # (blocks * 4)
    block_at_rank: Ints  # (blocks)


def new_tour(order: Ints) -> Tour:
    """Return the tour that visits the nodes in this order."""
    num_blocks = max(1, math.isqrt(len(order)))
    tour = Tour(ints(4 * len(order)), ints(4 * num_blocks), ints(num_blocks))
    _load(tour, order)
    return tour


def tour_order(tour: Tour) -> Ints:
    """Return the nodes in the order of the tour, from node 0."""
    order = ints(len(tour.nodes) // 4)
    _store(tour, order)
    return order


@kernel
def _load(tour: Tour, order: Ints) -> None:
    size = len(order)
    num_blocks = len(tour.block_at_rank)
    for block in range(num_blocks):
        start = block * size // num_blocks
        stop = (block + 1) * size // num_blocks
        tour.block_at_rank[block] = block
        tour.blocks[4 * block + _RANK] = block
        tour.blocks[4 * block + _BOTTOM] = order[start]
        tour.blocks[4 * block + _TOP] = order[stop - 1]
        for place in range(start, stop):
            node = order[place]
            # Negative indices make both neighbours wrap round.
            tour.nodes[4 * node + _UP] = order[place + 1 - size]
            tour.nodes[4 * node + _DOWN] = order[place - 1]
            tour.nodes[4 * node + _BLOCK] = block
            tour.nodes[4 * node + _PLACE] = place


@kernel
def _store(tour: Tour, order: Ints) -> None:
    for i in range(1, len(order)):
        order[i] = step(tour, order[i - 1], FORWARD)


@inline
def step(tour: Tour, node: int, direction: int) -> int:
    """Return the node's neighbour in a direction."""
    block = at(tour.nodes, 4 * node + _BLOCK)
    link = direction ^ at(tour.blocks, 4 * block + _REVERSED)
    return at(tour.nodes, 4 * node + link)


@inline
def position(tour: Tour, node: int) -> int:
    """Return a number that rises along the tour, but for one drop."""
    block = at(tour.nodes, 4 * node + _BLOCK)
    rank = at(tour.blocks, 4 * block + _RANK)
    sign = 1 - 2 * at(tour.blocks, 4 * block + _REVERSED)
    return (rank << _PLACE_BITS) + sign * at(tour.nodes, 4 * node + _PLACE)


@inline
def between(first: int, middle: int, last: int) -> bool:
    """Tell whether position ``middle`` lies on the way forward from ``first`` to ``last``."""
    # Wherever the drop falls, two of these hold. Adding them up needs no branch.
    return (first <= middle) + (middle <= last) + (last < first) >= 2


@helper
def exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    """Replace edges a-b and c-d, which point the same way, by a-c and b-d."""
    if b == c or a == d:
        return
    if step(tour, a, FORWARD) != b:
        a, b = b, a
        c, d = d, c
    # Reversing b..c or d..a gives the same tour. A path within one block is reversed node by node.
    # Any other is reversed block by block, once a border has been put at each of its two ends.
    for borders in range(3):
        if _in_one_block(tour, d, a):
            a, c = c, a
            b, d = d, b
        if _in_one_block(tour, b, c):
            _reverse_nodes(tour, b, c)
            break
        if borders == 2:
            _reverse_blocks(tour, b, c)
        else:
            before, after = (a, b) if borders == 0 else (c, d)
            _split(tour, before, after)
    # Whichever side was turned, only the links across the two cuts are now stale.
    _relink(tour, a, b, c)
    _relink(tour, b, a, d)
    _relink(tour, c, d, a)
    _relink(tour, d, c, b)


@inline
def _relink(tour: Tour, node: int, old: int, new: int) -> None:
    """Give a node a new neighbour in place of an old one."""
    link = _UP if at(tour.nodes, 4 * node + _UP) == old else _DOWN
    tour.nodes[4 * node + link] = new


@inline
def _in_one_block(tour: Tour, first: int, last: int) -> bool:
    """Tell whether the path forward from ``first`` to ``last`` stays within a block."""
    if at(tour.nodes, 4 * first + _BLOCK) != at(tour.nodes, 4 * last + _BLOCK):
        return False
    return position(tour, first) <= position(tour, last)


@inline
def _reverse_nodes(tour: Tour, first: int, last: int) -> None:
    """Reverse a path within one block, but for the links that lead out of it."""
    nodes = tour.nodes
    blocks = tour.blocks
    block = at(nodes, 4 * first + _BLOCK)
    low, high = (last, first) if at(blocks, 4 * block + _REVERSED) else (first, last)
    node = low
    for place in range(at(nodes, 4 * high + _PLACE), at(nodes, 4 * low + _PLACE) - 1, -1):
        above = at(nodes, 4 * node + _UP)
        nodes[4 * node + _UP] = at(nodes, 4 * node + _DOWN)
        nodes[4 * node + _DOWN] = above
        nodes[4 * node + _PLACE] = place
        node = above
    if at(blocks, 4 * block + _BOTTOM) == low:
        blocks[4 * block + _BOTTOM] = high
    if at(blocks, 4 * block + _TOP) == high:
        blocks[4 * block + _TOP] = low


@inline
def _split(tour: Tour, a: int, b: int) -> None:
    """Put a border between neighbours a and b: the smaller part of their block moves next door."""
    nodes = tour.nodes
    blocks = tour.blocks
    block = at(nodes, 4 * a + _BLOCK)
    if block != at(nodes, 4 * b + _BLOCK):
        return
    low, high = (b, a) if at(blocks, 4 * block + _REVERSED) else (a, b)
    top_place = at(nodes, 4 * at(blocks, 4 * block + _TOP) + _PLACE)
    bottom_place = at(nodes, 4 * at(blocks, 4 * block + _BOTTOM) + _PLACE)
    low_place = at(nodes, 4 * low + _PLACE)
    upper_size = top_place - low_place
    lower_size = low_place - bottom_place + 1
    side = _TOP if upper_size < lower_size else _BOTTOM

    node = at(blocks, 4 * block + side)
    blocks[4 * block + side] = low if side == _TOP else high
    target_end = at(nodes, 4 * node + side)
    target = at(nodes, 4 * target_end + _BLOCK)
    runs_other_way = at(blocks, 4 * block + _REVERSED) ^ at(blocks, 4 * target + _REVERSED)
    growing_side = (1 - side) ^ runs_other_way
    place = at(nodes, 4 * target_end + _PLACE)
    place_step = 1 - 2 * growing_side
    for _ in range(min(upper_size, lower_size)):
        inward = at(nodes, 4 * node + 1 - side)
        outward = at(nodes, 4 * node + side)
        place += place_step
        nodes[4 * node + growing_side] = inward
        nodes[4 * node + 1 - growing_side] = outward
        nodes[4 * node + _BLOCK] = target
        nodes[4 * node + _PLACE] = place
        target_end = node
        node = inward
    blocks[4 * target + growing_side] = target_end


@inline
def _reverse_blocks(tour: Tour, first: int, last: int) -> None:
    """Reverse a path of whole blocks, or the rest of the tour if that has fewer."""
    nodes, blocks, block_at_rank = tour
    num_blocks = len(block_at_rank)
    low = at(blocks, 4 * at(nodes, 4 * first + _BLOCK) + _RANK)
    high = at(blocks, 4 * at(nodes, 4 * last + _BLOCK) + _RANK)
    count = high - low + 1
    if high < low:
        count += num_blocks
    if 2 * count > num_blocks:
        low, high = high + 1, low - 1
        count = num_blocks - count
    for _ in range((count + 1) // 2):
        if low == num_blocks:
            low = 0
        if high < 0:
            high = num_blocks - 1
        left = at(block_at_rank, low)
        right = at(block_at_rank, high)
        block_at_rank[low] = right
        block_at_rank[high] = left
        blocks[4 * left + _RANK] = high
        blocks[4 * right + _RANK] = low
        blocks[4 * left + _REVERSED] ^= 1
        if right != left:
            blocks[4 * right + _REVERSED] ^= 1
        low += 1
        high -= 1
