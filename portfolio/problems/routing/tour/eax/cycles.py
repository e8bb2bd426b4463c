"""AB-cycles: the edges in which tours A and B differ, as cycles that alternate between them.

Swapping a cycle's A-edges for its B-edges leaves every node with two edges.
"""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, Rng, at, below, helper, inline, ints, random_bits
from portfolio.problems.routing.tour.eax.edge_counts import Nodes


class Cycles(NamedTuple):
    """The AB-cycles of two tours, with the scratch arrays that finding them takes."""

    nodes: Ints  # cycle after cycle; an A-edge starts at each even index, a B-edge at each odd one
    starts: Ints  # where each cycle starts in ``nodes``, and where the last one ends
    unwalked: Ints  # (nodes * 4) the far ends of a node's two A-edges, then B-edges, or -1
    differing: Ints  # the nodes whose neighbours in A and B differ
    path: Ints  # the walk so far, without the cycles that it has closed
    seen_at: Ints  # (nodes * 2) where the node stands on the path, at an even or odd step; or -1


def new_cycles(size: int) -> Cycles:
    """Return the arrays for ``find_cycles`` on tours of so many nodes."""
    return Cycles(
        nodes=ints(4 * size),
        starts=ints(size + 1),
        unwalked=ints(4 * size, -1),
        differing=ints(size),
        path=ints(4 * size + 1),
        seen_at=ints(2 * size, -1),
    )


@helper
def find_cycles(cycles: Cycles, a_links: Nodes, b_links: Nodes, rng: Rng) -> int:
    """Overwrite ``cycles`` with a random split of the differences, and return how many there are.

    A walk takes A-edges and B-edges in turn. When it comes back to a node after an even number of
    steps, it has closed a cycle, which is cut off.
    """
    nodes, starts, unwalked, differing, path, seen_at = cycles
    num_differing = _find_differences(cycles, a_links, b_links)
    num_cycles = 0
    filled = 0
    offset = below(rng, num_differing)
    for i in range(offset, offset + num_differing):
        node = differing[i if i < num_differing else i - num_differing]
        steps = 0
        path[0] = node
        seen_at[2 * node] = 0
        while steps > 0 or max(at(unwalked, 4 * node), at(unwalked, 4 * node + 1)) >= 0:
            node = _walk(unwalked, node, steps & 1, rng)
            steps += 1
            path[steps] = node
            parity = steps & 1
            earlier = at(seen_at, 2 * node + parity)
            if earlier < 0:
                seen_at[2 * node + parity] = steps
                continue
            for j in range(earlier, steps):
                # A cycle that began with a B-edge is stored from its next node.
                nodes[filled] = at(path, j + parity)
                filled += 1
                seen_at[2 * at(path, j) + (j & 1)] = -1
            num_cycles += 1
            starts[num_cycles] = filled
            seen_at[2 * node + parity] = earlier
            steps = earlier
        seen_at[2 * node] = -1
    return num_cycles


@inline
def _find_differences(cycles: Cycles, a_links: Nodes, b_links: Nodes) -> int:
    """Fill ``differing`` and ``unwalked``, and return the number of differing nodes."""
    differing = cycles.differing
    unwalked = cycles.unwalked
    count = 0
    # This loop reads every node of every member, so it is written without a branch.
    for node in range(len(differing)):
        a0, a1 = at(a_links, 2 * node), at(a_links, 2 * node + 1)
        b0, b1 = at(b_links, 2 * node), at(b_links, 2 * node + 1)
        differing[count] = node
        count += (a0 + a1 != b0 + b1) | ((a0 != b0) & (a0 != b1))
    for i in range(count):
        node = differing[i]
        a0, a1 = at(a_links, 2 * node), at(a_links, 2 * node + 1)
        b0, b1 = at(b_links, 2 * node), at(b_links, 2 * node + 1)
        unwalked[4 * node] = -1 if (a0 == b0) | (a0 == b1) else a0
        unwalked[4 * node + 1] = -1 if (a1 == b0) | (a1 == b1) else a1
        unwalked[4 * node + 2] = -1 if (b0 == a0) | (b0 == a1) else b0
        unwalked[4 * node + 3] = -1 if (b1 == a0) | (b1 == a1) else b1
    return count


@inline
def _walk(unwalked: Ints, node: int, parent: int, rng: Rng) -> int:
    """Use up a random one of the node's edges in parent A (0) or B (1), and return its far end."""
    slot = 4 * node + 2 * parent + (random_bits(rng) & 1)
    slot ^= at(unwalked, slot) < 0  # the other of the two, if this one is used up
    other = at(unwalked, slot)
    way_back = 4 * other + 2 * parent
    way_back += at(unwalked, way_back) != node
    unwalked[slot] = -1
    unwalked[way_back] = -1
    return other


@inline
def edge_place(places: Nodes, a: int, b: int) -> int:
    """Return the place at which edge a-b starts in a tour, or -1 if the tour lacks it."""
    low = min(at(places, a), at(places, b))
    high = max(at(places, a), at(places, b))
    if high - low == 1:
        return low
    return high if high - low == len(places) - 1 else -1
