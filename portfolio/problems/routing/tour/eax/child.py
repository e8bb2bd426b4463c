"""A child as a few cuts in its parent, so that weighing it costs far less than copying a tour.

Cut c parts the places p and p + 1 of the parent's order. It leaves two *ends*, 2c at p and 2c + 1
at p + 1, and every end is joined to a *partner*. A *stretch* of the parent runs from the odd end of
one cut to the even end of the next. Stretches and partners together form subtours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.kernels.jit import Ints, at, helper, inline, ints
from portfolio.problems.routing.tour.eax.cycles import Cycles, edge_place
from portfolio.problems.routing.tour.eax.edge_counts import EdgeCounts, Nodes, entropy_change


class Child(NamedTuple):
    """The cuts, and scratch arrays. Without cuts, a child is its parent."""

    num_cuts: Ints  # one cell
    cut_after: Ints  # per place, the cut that follows it, or -1
    place: Ints  # per cut, the place that it follows
    by_place: Ints  # the cuts, sorted by place
    node: Ints  # per end
    partner: Ints  # per end
    across: Ints  # per end, the other end of its stretch, as of the last search for subtours
    is_traced: Ints  # per end, whether that search has met it
    is_inside: NDArray[np.int8]  # per place, whether it lies on the subtour being joined
    buffer: Nodes  # (nodes)


def new_child(size: int) -> Child:
    """Return a child without cuts, for tours of so many nodes."""
    return Child(
        num_cuts=ints(1),
        cut_after=ints(size, -1),
        place=ints(size),
        by_place=ints(size),
        node=ints(2 * size),
        partner=ints(2 * size),
        across=ints(2 * size),
        is_traced=ints(2 * size),
        is_inside=np.zeros(size, np.int8),
        buffer=np.zeros(size, np.int32),
    )


@helper
def clear(child: Child) -> None:
    """Remove all cuts."""
    for cut in range(child.num_cuts[0]):
        child.cut_after[child.place[cut]] = -1
    child.num_cuts[0] = 0


@inline
def cut_after(child: Child, order: Nodes, place: int) -> int:
    """Cut after a place, unless that is done, and return the end at that place.

    The two ends of a new cut are partners, so that it changes nothing yet.
    """
    cut = at(child.cut_after, place)
    if cut < 0:
        cut = child.num_cuts[0]
        child.num_cuts[0] = cut + 1
        child.cut_after[place] = cut
        child.place[cut] = place
        child.node[2 * cut] = order[place]
        child.node[2 * cut + 1] = order[place + 1 - len(order)]
        connect(child, 2 * cut, 2 * cut + 1)
        i = cut
        while i > 0 and at(child.place, at(child.by_place, i - 1)) > place:
            child.by_place[i] = at(child.by_place, i - 1)
            i -= 1
        child.by_place[i] = cut
    return 2 * cut


@inline
def connect(child: Child, end: int, other: int) -> None:
    """Make two ends partners."""
    child.partner[end] = other
    child.partner[other] = end


@inline
def stretch(child: Child, end: int) -> tuple[int, int]:
    """Return the first place and the size of the stretch that has this end. It may wrap round."""
    across = at(child.across, end)
    first_end, last_end = (end, across) if end & 1 else (across, end)
    before = at(child.place, first_end >> 1)
    size = at(child.place, last_end >> 1) - before
    if size <= 0:
        size += len(child.cut_after)
    return before + 1, size


@inline
def next_stretch(child: Child, end: int) -> int:
    """Return the end by which a subtour enters its next stretch, if it enters one by ``end``."""
    return at(child.partner, at(child.across, end))


@helper
def add_cycle(child: Child, cycles: Cycles, cycle: int, order: Nodes, places: Nodes) -> bool:
    """Swap in a cycle's B-edges. Return False if the parent has changed and it no longer fits."""
    start = cycles.starts[cycle]
    stop = cycles.starts[cycle + 1]
    previous = cycles.nodes[stop - 1]
    first_end = loose_end = -1
    for i in range(start, stop, 2):
        # The parent must lack the B-edge from the previous node to a, and have the A-edge a-b.
        a = cycles.nodes[i]
        b = cycles.nodes[i + 1]
        place = edge_place(places, a, b)
        if place < 0 or edge_place(places, previous, a) >= 0:
            return False
        end_at_a = cut_after(child, order, place) + (order[place] != a)
        if loose_end < 0:
            first_end = end_at_a
        else:
            connect(child, loose_end, end_at_a)
        loose_end = end_at_a ^ 1
        previous = b
    connect(child, loose_end, first_end)
    return True


@helper
def added_entropy(child: Child, counts: EdgeCounts) -> float:
    """Return what the population's entropy would gain if the child replaced its parent."""
    total = 0.0
    for end in range(2 * child.num_cuts[0]):
        partner = child.partner[end]
        if partner == end ^ 1:
            continue  # the cut is closed again
        # Each edge, removed or added, is counted from one of its ends.
        if end & 1:
            total += entropy_change(counts, child.node[end - 1], child.node[end], -1)
        if partner > end:
            total += entropy_change(counts, child.node[end], child.node[partner], 1)
    return total


@helper
def replace_parent(child: Child, order: Nodes, places: Nodes) -> None:
    """Rewrite the parent as the child, whose subtours have been joined.

    The longest stretch stays where it is, and the others are copied in behind it.
    """
    size = len(order)
    longest = 0  # by its last end
    longest_size = 0
    for end in range(0, 2 * child.num_cuts[0], 2):
        _, count = stretch(child, end)
        if count > longest_size:
            longest = end
            longest_size = count
    filled = 0
    end = child.partner[longest]
    while child.across[end] != longest:
        start, count = stretch(child, end)
        is_forward = end & 1
        for i in range(count):
            place = start + (i if is_forward else count - 1 - i)
            child.buffer[np.uint64(filled + i)] = at(order, wrapped(place, size))
        filled += count
        end = next_stretch(child, end)
    start = child.place[longest >> 1] + 1
    for i in range(filled):
        place = wrapped(start + i, size)
        order[np.uint64(place)] = child.buffer[i]
        places[np.uint64(child.buffer[i])] = place


@inline
def wrapped(place: int, size: int) -> int:
    """Return ``place % size`` for a place below twice the size, without a slow division."""
    return place - size if place >= size else place
