"""AB-cycles: the edges in which tours A and B differ, split into cycles that alternate between
them. Swapping a cycle's A-edges for its B-edges leaves every node with two edges."""

from typing import NamedTuple

from portfolio.kernels.jit import Ints, Rng, at, below, helper, inline, ints, random_bits
from portfolio.problems.routing.tour.eax.population import Nodes

#: Tabu steps without progress after which the choice of a block ends.
_BLOCK_PATIENCE = 8
#: A block is chosen among at most this many cycles around its centre.
_BLOCK_REACH = 48


class Cycles(NamedTuple):
    nodes: Ints  # cycle after cycle; each starts with an A-edge
    starts: Ints  # where each cycle starts in ``nodes``, and where the last one ends
    unused: Ints  # (nodes * 4) the far ends of a node's unwalked A-edges, then B-edges, or -1
    differing: Ints
    path: Ints
    seen_at: Ints  # (nodes * 2) where the node stands on the path, at an even or odd step


class Blocks(NamedTuple):
    owner: Ints  # per place in A, the cycle of the edge that starts there, or -1
    borders: Ints  # laid out as ``Cycles.nodes``: the cycles before and after each A-edge
    rank: Ints  # per cycle, its index in ``nearby``, or -1
    nearby: Ints  # (_BLOCK_REACH, 5) cycle, chosen, change if switched, tabu until, in best


def new_cycles(size: int) -> Cycles:
    return Cycles(
        ints(4 * size), ints(size + 1), ints(4 * size, -1), ints(size), ints(4 * size + 1),
        ints(2 * size, -1),
    )  # fmt: skip


def new_blocks(size: int) -> Blocks:
    return Blocks(ints(size, -1), ints(4 * size), ints(size, -1), ints((_BLOCK_REACH, 5)))


@helper
def find_cycles(cycles: Cycles, a_links: Nodes, b_links: Nodes, rng: Rng) -> int:
    """Split the differences at random. Return the number of cycles."""
    nodes, starts, unused, differing, path, seen_at = cycles
    found = 0
    for node in range(len(differing)):
        a0, a1 = at(a_links, 2 * node), at(a_links, 2 * node + 1)
        b0, b1 = at(b_links, 2 * node), at(b_links, 2 * node + 1)
        differing[found] = node
        found += (a0 + a1 != b0 + b1) | ((a0 != b0) & (a0 != b1))
    for i in range(found):
        node = differing[i]
        a0, a1 = at(a_links, 2 * node), at(a_links, 2 * node + 1)
        b0, b1 = at(b_links, 2 * node), at(b_links, 2 * node + 1)
        unused[4 * node] = -1 if (a0 == b0) | (a0 == b1) else a0
        unused[4 * node + 1] = -1 if (a1 == b0) | (a1 == b1) else a1
        unused[4 * node + 2] = -1 if (b0 == a0) | (b0 == a1) else b0
        unused[4 * node + 3] = -1 if (b1 == a0) | (b1 == a1) else b1
    count, filled = 0, 0
    first = below(rng, found)
    for i in range(found):
        node, steps = differing[first + i - (found if first + i >= found else 0)], 0
        path[0], seen_at[2 * node] = node, 0
        while steps or max(at(unused, 4 * node), at(unused, 4 * node + 1)) >= 0:
            node = _walk(unused, node, steps & 1, rng)
            steps += 1
            earlier = at(seen_at, 2 * node + (steps & 1))
            path[steps] = node
            if earlier < 0:
                seen_at[2 * node + (steps & 1)] = steps
                continue
            for j in range(earlier, steps):
                nodes[filled] = at(path, j + (earlier & 1))
                seen_at[2 * at(path, j) + (j & 1)] = -1
                filled += 1
            seen_at[2 * node + (earlier & 1)], steps = earlier, earlier
            count += 1
            starts[count] = filled
        seen_at[2 * node] = -1
    return count


@inline
def _walk(unused: Ints, node: int, parent: int, rng: Rng) -> int:
    """Use up a random one of the node's edges in that parent, and return its far end."""
    slot = 4 * node + 2 * parent
    slot += random_bits(rng) & 1
    slot ^= at(unused, slot) < 0
    other = at(unused, slot)
    back = 4 * other + 2 * parent
    unused[slot] = unused[back + (at(unused, back) != node)] = -1
    return other


@inline
def edge_place(places: Nodes, a: int, b: int) -> int:
    """Return the place at which edge a-b starts in a tour, or -1 if the tour lacks it."""
    low, high = min(at(places, a), at(places, b)), max(at(places, a), at(places, b))
    return low if high - low == 1 else high if high - low == len(places) - 1 else -1


@helper
def find_borders(blocks: Blocks, cycles: Cycles, count: int, places: Nodes) -> None:
    """Note, for each A-edge, the cycles of the differing edges next to it along tour A."""
    owner, borders = blocks.owner, blocks.borders
    for cycle in range(count):
        for i in range(cycles.starts[cycle], cycles.starts[cycle + 1], 2):
            owner[edge_place(places, cycles.nodes[i], cycles.nodes[i + 1])] = cycle << 32 | i
    first = previous = -1
    for place in range(len(owner)):
        edge = owner[place]
        if edge >= 0:
            owner[place] = -1
            if previous < 0:
                first = edge
            else:
                _border(borders, previous, edge)
            previous = edge
    _border(borders, previous, first)


@inline
def _border(borders: Ints, edge: int, following: int) -> None:
    borders[(edge & 0xFFFFFFFF) + 1] = following >> 32
    borders[following & 0xFFFFFFFF] = edge >> 32


@helper
def choose_block(blocks: Blocks, starts: Ints, centre: int, rng: Rng, chosen: Ints) -> int:
    """Fill ``chosen`` with the centre and smaller cycles that go well with it; return how many.

    Each time that tour A passes between a chosen cycle and another one, a subtour may form. A
    short tabu search makes such borders few.
    """
    _, borders, rank, nearby = blocks
    count, rank[centre], nearby[0, 0] = 1, 0, centre
    for i in range(_BLOCK_REACH):
        if i == count:
            break
        cycle, touching = nearby[i, 0], 0
        for slot in range(starts[cycle], starts[cycle + 1]):
            other = borders[slot]
            touching += other != cycle
            smaller = starts[other + 1] - starts[other] <= starts[centre + 1] - starts[centre]
            if rank[other] < 0 and count < _BLOCK_REACH and smaller:
                rank[other], nearby[count, 0] = count, other
                count += 1
        nearby[i, 1], nearby[i, 2], nearby[i, 3] = 0, touching, 0
    score = _switch(blocks, starts, centre)
    for slot in range(starts[centre], starts[centre + 1]):
        if rank[borders[slot]] > 0 and not nearby[rank[borders[slot]], 1] and not below(rng, 3):
            score += _switch(blocks, starts, borders[slot])
    lowest, step, last_progress = score + 1, 0, 0
    while step - last_progress < _BLOCK_PATIENCE:
        step += 1
        if score < lowest:
            lowest, last_progress = score, step
            for i in range(count):
                nearby[i, 4] = nearby[i, 1]
        pick = 0
        for i in range(1, count):
            allowed = nearby[i, 3] < step or score + nearby[i, 2] < lowest
            if allowed and (not pick or nearby[i, 2] < nearby[pick, 2]):
                pick = i
        if not pick:
            break
        score += _switch(blocks, starts, nearby[pick, 0])
        nearby[pick, 3] = step + 1 + below(rng, 8)
    size = 0
    for i in range(count):
        rank[nearby[i, 0]], chosen[size] = -1, nearby[i, 0]
        size += nearby[i, 4]
    return size


@helper
def _switch(blocks: Blocks, starts: Ints, cycle: int) -> int:
    """Take a cycle into the block or out of it. Return the change in the number of borders."""
    _, borders, rank, nearby = blocks
    i = rank[cycle]
    change = nearby[i, 2]
    nearby[i, 1], nearby[i, 2] = 1 - nearby[i, 1], -change
    for slot in range(starts[cycle], starts[cycle + 1]):
        j = rank[borders[slot]]
        if j >= 0 and j != i:
            nearby[j, 2] += 2 if nearby[j, 1] == nearby[i, 1] else -2
    return change
