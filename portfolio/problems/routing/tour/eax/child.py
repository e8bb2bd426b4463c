"""A child as a few cuts in its parent, so that weighing it costs far less than copying a tour.

Cut c parts the places p and p + 1 of the parent's order. It leaves two ends, 2c at p and 2c + 1
at p + 1, and every end is joined to a mate. The stretches between cuts then form subtours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import HUGE, Ints, at, helper, inline, ints
from portfolio.problems.routing.tour.candidates import WIDTH, Neighbours
from portfolio.problems.routing.tour.eax.cycles import Cycles, edge_place
from portfolio.problems.routing.tour.eax.population import Census, Nodes, entropy_change
from portfolio.problems.routing.tour.space import FIXED, Space, distance

#: A subtour is searched for a joint this far from each cut, which keeps the cost per child flat.
_REACH = 300


class Child(NamedTuple):
    counts: Ints  # one cell: the number of cuts
    cut_at: Ints  # per place, its cut or -1
    cuts: Ints  # per cut, its place
    rising: Ints  # the cuts in order of place
    node: Ints  # per end
    mate: Ints  # per end
    across: Ints  # per end, the other end of its stretch
    subtour: Ints  # per end
    joint: Ints  # the best so far: its cost, then the place and side of each edge to remove
    inside: NDArray[np.int8]  # per place, whether it lies on the subtour being joined
    buffer: Nodes


def new_child(size: int) -> Child:
    return Child(
        counts=ints(1),
        cut_at=ints(size, -1),
        cuts=ints(size),
        rising=ints(size),
        node=ints(2 * size),
        mate=ints(2 * size),
        across=ints(2 * size),
        subtour=ints(2 * size),
        joint=ints(5),
        inside=np.zeros(size, np.int8),
        buffer=np.zeros(size, np.int32),
    )


@helper
def clear(child: Child) -> None:
    for cut in range(child.counts[0]):
        child.cut_at[child.cuts[cut]] = -1
    child.counts[0] = 0


@inline
def _cut(child: Child, order: Nodes, place: int) -> int:
    """Cut after a place, unless that is done, and return the end at that place."""
    cut = at(child.cut_at, place)
    if cut < 0:
        cut = child.counts[0]
        child.counts[0], child.cut_at[place], child.cuts[cut] = cut + 1, cut, place
        child.node[2 * cut] = order[place]
        child.node[2 * cut + 1] = order[place + 1 - len(order)]
        child.mate[2 * cut], child.mate[2 * cut + 1] = 2 * cut + 1, 2 * cut
        i = cut
        while i and at(child.cuts, at(child.rising, i - 1)) > place:
            child.rising[i] = at(child.rising, i - 1)
            i -= 1
        child.rising[i] = cut
    return 2 * cut


@helper
def add_cycle(child: Child, cycles: Cycles, cycle: int, order: Nodes, places: Nodes) -> bool:
    """Swap in a cycle's B-edges. Return False if the parent has changed and it no longer fits."""
    start, stop = cycles.starts[cycle], cycles.starts[cycle + 1]
    first = loose = -1
    for i in range(start, stop, 2):
        a, b = cycles.nodes[i], cycles.nodes[i + 1]
        place = edge_place(places, a, b)
        if place < 0 or edge_place(places, cycles.nodes[(i if i > start else stop) - 1], a) >= 0:
            return False
        end = _cut(child, order, place) + (order[place] != a)
        if loose < 0:
            first = end
        else:
            child.mate[loose], child.mate[end] = end, loose
        loose = end ^ 1
    child.mate[loose], child.mate[first] = first, loose
    return True


@inline
def _stretch(child: Child, end: int) -> tuple[int, int]:
    """Return the first place and the size of the stretch that has this end."""
    low, high = (end, at(child.across, end)) if end & 1 else (at(child.across, end), end)
    before = at(child.cuts, low >> 1)
    size = at(child.cuts, high >> 1) - before
    return before + 1, size if size > 0 else size + len(child.cut_at)


@helper
def _smallest_subtour(child: Child) -> int:
    """Return an end on the smallest subtour, or -1 if there is just one tour."""
    count, size = child.counts[0], len(child.cut_at)
    previous = child.rising[count - 1]
    for i in range(count):
        cut = child.rising[i]
        child.across[2 * previous + 1], child.across[2 * cut] = 2 * cut, 2 * previous + 1
        child.subtour[2 * cut] = child.subtour[2 * cut + 1] = -1
        previous = cut
    smallest, least = -1, size
    for first in range(2 * count):
        end, nodes = first, 0
        while at(child.subtour, end) < 0:
            child.subtour[end] = child.subtour[at(child.across, end)] = first
            nodes += _stretch(child, end)[1]
            end = at(child.mate, at(child.across, end))
        if 0 < nodes < least:
            smallest, least = first, nodes
    return smallest


@helper
def _mark(child: Child, first: int, value: int) -> None:
    end, size = first, len(child.inside)
    while True:
        start, count = _stretch(child, end)
        for place in range(np.uint64(start), np.uint64(min(start + count, size))):
            child.inside[place] = value
        for place in range(start + count - size):
            child.inside[place] = value
        end = child.mate[child.across[end]]
        if end == first:
            return


@inline
def _neighbour(child: Child, order: Nodes, place: int, side: int) -> int:
    """Return the child's node after (side 0) or before (side 1) the one at this place."""
    cut = child.cut_at[place - side]
    if cut >= 0:
        return at(child.node, at(child.mate, 2 * cut + side))
    return order[place - 1 if side else place + 1 - len(order)]


@helper
def join_subtours(
    space: Space, neighbours: Neighbours, child: Child, order: Nodes, places: Nodes, allowance: int
) -> int:
    """Make one tour, by joining the smallest subtour to another as cheaply as possible until one
    is left. Return the length that this adds, or ``HUGE`` once it passes the allowance."""
    added = 0
    while True:
        first = _smallest_subtour(child)
        if first < 0:
            return added
        _mark(child, first, 1)
        child.joint[0], end = allowance - added + 1, first
        while True:
            _search_stretch(space, neighbours, child, order, places, end)
            end = child.mate[child.across[end]]
            if end == first:
                break
        _mark(child, first, 0)
        added += child.joint[0]
        if added > allowance:
            return HUGE
        _join(child, order)


@inline
def _search_stretch(
    space: Space, neighbours: Neighbours, child: Child, order: Nodes, places: Nodes, end: int
) -> None:
    """Look for a cheaper joint: edges a-b inside and c-d outside, to become a-c and b-d."""
    size, joint = len(order), child.joint
    start, count = _stretch(child, end)
    for i in range(min(count, 2 * _REACH)):
        place = start + (i if i < _REACH else count + _REACH - 1 - i)
        place -= size if place >= size else 0
        a, outside = at(order, place), 0
        for k in range(WIDTH):
            outside |= (1 - at(child.inside, at(places, at(neighbours.nodes, a * WIDTH + k)))) << k
        if not outside:
            continue
        for a_side in range(2):
            b = _neighbour(child, order, place, a_side)
            ab = distance(space, a, b)
            for k in range(WIDTH):
                opened = at(neighbours.lengths, a * WIDTH + k) - ab
                if ab == FIXED or opened >= max(joint[0], 0):
                    break
                if outside >> k & 1:
                    c = at(neighbours.nodes, a * WIDTH + k)
                    for c_side in range(2):
                        d = _neighbour(child, order, at(places, c), c_side)
                        cd = distance(space, c, d)
                        cost = opened - cd + distance(space, b, d)
                        if cost < joint[0] and cd != FIXED:
                            joint[0], joint[1], joint[2] = cost, place, a_side
                            joint[3], joint[4] = places[c], c_side


@helper
def _join(child: Child, order: Nodes) -> None:
    _, a_place, a_side, c_place, c_side = child.joint
    a = _cut(child, order, (a_place - a_side) % len(order)) + a_side
    c = _cut(child, order, (c_place - c_side) % len(order)) + c_side
    b, d = child.mate[a], child.mate[c]
    child.mate[a], child.mate[c], child.mate[b], child.mate[d] = c, a, d, b


@helper
def added_entropy(child: Child, census: Census) -> float:
    total = 0.0
    for end in range(2 * child.counts[0]):
        mate = child.mate[end]
        if mate != end ^ 1:
            if end & 1:
                total += entropy_change(census, child.node[end - 1], child.node[end], -1)
            if mate > end:
                total += entropy_change(census, child.node[end], child.node[mate], 1)
    return total


@helper
def replace_parent(child: Child, order: Nodes, places: Nodes) -> None:
    """Rewrite the parent as the child. Its longest stretch stays where it is."""
    size, longest = len(order), 0
    for end in range(2, 2 * child.counts[0], 2):
        if _stretch(child, end)[1] > _stretch(child, longest)[1]:
            longest = end
    filled, end = 0, child.mate[longest]
    while child.across[end] != longest:
        start, count = _stretch(child, end)
        for i in range(count):
            place = start + (i if end & 1 else count - 1 - i)
            child.buffer[np.uint64(filled + i)] = at(
                order, place - size if place >= size else place
            )
        filled += count
        end = child.mate[child.across[end]]
    start = child.cuts[longest >> 1] + 1
    for i in range(filled):
        place = start + i - (size if start + i >= size else 0)
        order[np.uint64(place)] = child.buffer[i]
        places[np.uint64(child.buffer[i])] = place
