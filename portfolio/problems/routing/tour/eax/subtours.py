"""Joins the subtours of a child into one tour, by the cheapest 2-opt moves between them."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, at, helper, inline
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.eax.child import (
    Child,
    connect,
    cut_after,
    next_stretch,
    stretch,
    wrapped,
)
from portfolio.problems.routing.tour.eax.edge_counts import Nodes
from portfolio.problems.routing.tour.space import FIXED, Space, distance

#: A subtour is searched for a joint this far from each cut, which keeps the cost per child flat.
_REACH = 300


class _Joint(NamedTuple):
    """Edges a-b inside a subtour and c-d outside it, which are to become a-c and b-d.

    An edge is given by the place of a or c, and its side: after that place (0) or before it (1).
    """

    cost: int
    a_place: int
    a_side: int
    c_place: int
    c_side: int


@helper
def join_subtours(
    space: Space, neighbours: Neighbours, child: Child, order: Nodes, places: Nodes, allowance: int
) -> int:
    """Join the smallest subtour to another until one is left. Return the length that this adds.

    Give up and return ``HUGE`` once that passes the allowance.
    """
    added = 0
    while True:
        first = _smallest_subtour(child)
        if first < 0:
            return added
        _mark(child, first, 1)
        best = _Joint(allowance - added + 1, -1, -1, -1, -1)
        end = first
        while True:
            best = _search_stretch(space, neighbours, child, order, places, end, best)
            end = next_stretch(child, end)
            if end == first:
                break
        _mark(child, first, 0)
        added += best.cost
        if added > allowance:
            return HUGE
        _join(child, order, best)


@helper
def _smallest_subtour(child: Child) -> int:
    """Return an end on the smallest subtour, or -1 if there is just one. Updates ``across``."""
    num_cuts = child.num_cuts[0]
    previous = child.by_place[num_cuts - 1]
    for i in range(num_cuts):
        cut = child.by_place[i]
        child.across[2 * previous + 1] = 2 * cut
        child.across[2 * cut] = 2 * previous + 1
        child.is_traced[2 * cut] = 0
        child.is_traced[2 * cut + 1] = 0
        previous = cut
    smallest = -1
    smallest_size = len(child.cut_after)
    for first in range(2 * num_cuts):
        size = 0
        end = first
        while not at(child.is_traced, end):
            child.is_traced[end] = 1
            child.is_traced[at(child.across, end)] = 1
            _, count = stretch(child, end)
            size += count
            end = next_stretch(child, end)
        if 0 < size < smallest_size:
            smallest = first
            smallest_size = size
    return smallest


@helper
def _mark(child: Child, first: int, value: int) -> None:
    """Set ``is_inside`` all along the subtour that has this end."""
    size = len(child.is_inside)
    end = first
    while True:
        start, count = stretch(child, end)
        # Unsigned indices let the compiler fill many places at once.
        for place in range(np.uint64(start), np.uint64(min(start + count, size))):
            child.is_inside[place] = value
        for place in range(start + count - size):  # the part that wraps round
            child.is_inside[place] = value
        end = next_stretch(child, end)
        if end == first:
            return


@inline
def _search_stretch(
    space: Space,
    neighbours: Neighbours,
    child: Child,
    order: Nodes,
    places: Nodes,
    end: int,
    best: _Joint,
) -> _Joint:
    """Return the cheapest joint whose a lies on this stretch, or ``best`` if none is cheaper."""
    start, count = stretch(child, end)
    for i in range(min(count, 2 * _REACH)):
        # Forward from the first place, then backward from the last.
        offset = i if i < _REACH else count - 1 - (i - _REACH)
        a_place = wrapped(start + offset, len(order))
        a = at(order, a_place)
        outside = 0  # a bit for each candidate of a that lies on another subtour
        for k in range(WIDTH):
            candidate = at(neighbours.nodes, a * WIDTH + k)
            outside |= (1 - at(child.is_inside, at(places, candidate))) << k
        if not outside:
            continue
        for a_side in range(2):
            b = _neighbour(child, order, a_place, a_side)
            length_ab = distance(space, a, b)
            for k in range(WIDTH):
                half_cost = at(neighbours.lengths, a * WIDTH + k) - length_ab
                if length_ab == FIXED or half_cost >= max(best.cost, 0):
                    break
                if not (outside >> k) & 1:
                    continue
                c = at(neighbours.nodes, a * WIDTH + k)
                c_place: int = np.int64(at(places, c))  # type: ignore[assignment]
                for c_side in range(2):
                    d = _neighbour(child, order, c_place, c_side)
                    length_cd = distance(space, c, d)
                    cost = half_cost - length_cd + distance(space, b, d)
                    if cost < best.cost and length_cd != FIXED:
                        best = _Joint(cost, a_place, a_side, c_place, c_side)
    return best


@inline
def _neighbour(child: Child, order: Nodes, place: int, side: int) -> int:
    """Return the child's node after (side 0) or before (side 1) the one at this place."""
    cut = child.cut_after[place - side]
    if cut >= 0:
        return at(child.node, at(child.partner, 2 * cut + side))
    return order[place - 1 if side else place + 1 - len(order)]


@helper
def _join(child: Child, order: Nodes, joint: _Joint) -> None:
    size = len(order)
    end_a = cut_after(child, order, (joint.a_place - joint.a_side) % size) + joint.a_side
    end_c = cut_after(child, order, (joint.c_place - joint.c_side) % size) + joint.c_side
    end_b = child.partner[end_a]
    end_d = child.partner[end_c]
    connect(child, end_a, end_c)
    connect(child, end_b, end_d)
