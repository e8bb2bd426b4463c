"""A tour as a two-level list: O(1) to step or compare, O(sqrt n) to reverse a path.

The tour is cut into blocks. A block has a reversal bit and a rank, so a long path is reversed
block by block. The tour has no lasting direction: a reversal turns whichever side is shorter.
"""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Ints, at, helper, inline, ints, kernel

# A node's fields. Along UP links its PLACE in the block rises by one.
_UP, _DOWN, _BLOCK, _PLACE = range(4)
# A block's fields: its nodes of highest and lowest place, then whether it runs down, and its rank.
_TOP, _BOTTOM, _REVERSED, _RANK = range(4)


class Tour(NamedTuple):
    nodes: Ints  # four fields per node
    blocks: Ints  # four fields per block
    ring: Ints  # the block at each rank


def new_tour(order: Ints) -> Tour:
    count = max(1, math.isqrt(len(order)))
    tour = Tour(ints(4 * len(order)), ints(4 * count), ints(count))
    _load(tour, order)
    return tour


def tour_order(tour: Tour) -> Ints:
    order = ints(len(tour.nodes) // 4)
    _store(tour, order)
    return order


@kernel
def _load(tour: Tour, order: Ints) -> None:
    size, count = len(order), len(tour.ring)
    for block in range(count):
        low, high = block * size // count, (block + 1) * size // count
        tour.ring[block] = tour.blocks[4 * block + _RANK] = block
        tour.blocks[4 * block + _BOTTOM] = order[low]
        tour.blocks[4 * block + _TOP] = order[high - 1]
        for place in range(low, high):
            node = order[place]
            tour.nodes[4 * node + _UP] = order[place + 1 - size]
            tour.nodes[4 * node + _DOWN] = order[place - 1]
            tour.nodes[4 * node + _BLOCK] = block
            tour.nodes[4 * node + _PLACE] = place


@kernel
def _store(tour: Tour, order: Ints) -> None:
    for i in range(1, len(order)):
        order[i] = step(tour, order[i - 1], 0)


@inline
def _link(tour: Tour, node: int, backward: int) -> int:
    """Return where in ``tour.nodes`` the node's link in that direction is kept."""
    return 4 * node + (
        at(tour.blocks, 4 * at(tour.nodes, 4 * node + _BLOCK) + _REVERSED) ^ backward
    )


@inline
def step(tour: Tour, node: int, backward: int) -> int:
    """Return the next node, or with ``backward`` = 1 the one before."""
    return at(tour.nodes, _link(tour, node, backward))


@inline
def position(tour: Tour, node: int) -> int:
    """Return a number that rises along the tour, but for one drop."""
    block = 4 * at(tour.nodes, 4 * node + _BLOCK)
    sign = 1 - 2 * at(tour.blocks, block + _REVERSED)
    return (at(tour.blocks, block + _RANK) << 40) + sign * at(tour.nodes, 4 * node + _PLACE)


@inline
def between(first: int, middle: int, last: int) -> bool:
    """Tell whether position ``middle`` lies on the way forward from ``first`` to ``last``."""
    return (first <= middle) + (middle <= last) + (last < first) >= 2


@helper
def exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    """Replace edges a-b and c-d, which point the same way, by a-c and b-d."""
    if b == c or a == d:
        return
    if step(tour, a, 0) != b:
        a, b, c, d = b, a, d, c
    for stage in range(3):
        if _in_one_block(tour, d, a):
            a, b, c, d = c, d, a, b
        if _in_one_block(tour, b, c):
            _reverse_nodes(tour, b, c)
            break
        if stage == 2:
            _reverse_blocks(tour, b, c)
        else:
            _split(tour, c if stage else a, d if stage else b)
    # Whichever side was turned, only the links across the two cuts are now stale.
    _relink(tour, a, b, c)
    _relink(tour, b, a, d)
    _relink(tour, c, d, a)
    _relink(tour, d, c, b)


@inline
def _relink(tour: Tour, node: int, old: int, new: int) -> None:
    tour.nodes[4 * node + (at(tour.nodes, 4 * node + _UP) != old)] = new


@inline
def _in_one_block(tour: Tour, first: int, last: int) -> bool:
    if at(tour.nodes, 4 * first + _BLOCK) != at(tour.nodes, 4 * last + _BLOCK):
        return False
    return position(tour, first) <= position(tour, last)


@inline
def _reverse_nodes(tour: Tour, first: int, last: int) -> None:
    nodes, blocks = tour.nodes, tour.blocks
    block = 4 * at(nodes, 4 * first + _BLOCK)
    low, high = (last, first) if at(blocks, block + _REVERSED) else (first, last)
    node = low
    for place in range(at(nodes, 4 * high + _PLACE), at(nodes, 4 * low + _PLACE) - 1, -1):
        above = at(nodes, 4 * node + _UP)
        nodes[4 * node + _UP] = at(nodes, 4 * node + _DOWN)
        nodes[4 * node + _DOWN] = above
        nodes[4 * node + _PLACE] = place
        node = above
    if at(blocks, block + _BOTTOM) == low:
        blocks[block + _BOTTOM] = high
    if at(blocks, block + _TOP) == high:
        blocks[block + _TOP] = low


@inline
def _split(tour: Tour, a: int, b: int) -> None:
    """Put a border between neighbours a and b: the smaller part of their block moves next door."""
    nodes, blocks = tour.nodes, tour.blocks
    block = at(nodes, 4 * a + _BLOCK)
    if block != at(nodes, 4 * b + _BLOCK):
        return
    low, high = (b, a) if at(blocks, 4 * block + _REVERSED) else (a, b)
    top = at(nodes, 4 * at(blocks, 4 * block + _TOP) + _PLACE)
    bottom = at(nodes, 4 * at(blocks, 4 * block + _BOTTOM) + _PLACE)
    cut = at(nodes, 4 * low + _PLACE)
    side, count = (_TOP, top - cut) if top - cut <= cut - bottom else (_BOTTOM, cut - bottom + 1)
    node = at(blocks, 4 * block + side)
    blocks[4 * block + side] = low if side == _TOP else high
    outside = at(nodes, 4 * node + side)
    target = at(nodes, 4 * outside + _BLOCK)
    turned = at(blocks, 4 * block + _REVERSED) ^ at(blocks, 4 * target + _REVERSED)
    grows = (1 - side) ^ turned
    place = at(nodes, 4 * outside + _PLACE)
    for _ in range(count):
        inward, outward = at(nodes, 4 * node + 1 - side), at(nodes, 4 * node + side)
        place += 1 - 2 * grows
        nodes[4 * node + grows], nodes[4 * node + 1 - grows] = inward, outward
        nodes[4 * node + _BLOCK], nodes[4 * node + _PLACE] = target, place
        outside, node = node, inward
    blocks[4 * target + grows] = outside


@inline
def _reverse_blocks(tour: Tour, first: int, last: int) -> None:
    blocks, ring, count = tour.blocks, tour.ring, len(tour.ring)
    low = at(blocks, 4 * at(tour.nodes, 4 * first + _BLOCK) + _RANK)
    high = at(blocks, 4 * at(tour.nodes, 4 * last + _BLOCK) + _RANK)
    span = high - low + 1 + (count if high < low else 0)
    if 2 * span > count:
        low, high, span = high + 1, low - 1, count - span
    for _ in range((span + 1) // 2):
        low, high = (0 if low == count else low), (count - 1 if high < 0 else high)
        left, right = at(ring, low), at(ring, high)
        ring[low], ring[high] = right, left
        blocks[4 * left + _RANK], blocks[4 * right + _RANK] = high, low
        blocks[4 * left + _REVERSED] ^= 1
        blocks[4 * right + _REVERSED] ^= left != right
        low, high = low + 1, high - 1
