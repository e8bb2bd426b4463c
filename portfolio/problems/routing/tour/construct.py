"""Randomised first tours. Each one grows paths from the fixed edges, then joins the paths."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import HUGE, Floats, Ints, helper, ints, kernel
from portfolio.problems.routing.data import EXPLICIT
from portfolio.problems.routing.tour.assignment import successors
from portfolio.problems.routing.tour.candidates import WIDTH, Candidates, Neighbours
from portfolio.problems.routing.tour.model import TourModel
from portfolio.problems.routing.tour.space import Space, distance

#: Returns an order of the model's nodes.
Construction = Callable[[TourModel, Candidates, np.random.Generator], Ints]

#: Points are numbered by locality, so a near path end is among so many with near numbers.
_POINT_REACH = 300
#: In typical edge lengths. Much noise costs little after local search, and keeps the pool diverse.
_GREEDY_NOISE = 3.0
_ASSIGNMENT_NOISE = 0.1
#: The most by which noise multiplies a length, for savings.
_SAVINGS_NOISE = 1.2
#: The fields of a node in ``_Paths.ring``.
_PREVIOUS, _NEXT = range(2)


class _Paths(NamedTuple):
    """Paths that cover the nodes. At first, each node is one."""

    links: Ints  # (nodes * 2) each node's neighbours so far, then -1
    far_end: Ints  # (nodes) for the end of a path, its other end; while joining, else -1
    ring: Ints  # (nodes * 2) a doubly linked ring of the path ends not yet visited, by number


def nearest_neighbour(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Walk from a random node, always to the nearest one not yet visited."""
    return along_edges(model, candidates, ints(0), ints(0), rng)


def greedy(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take edges from short to long, with noise on their penalised lengths."""
    origins, ends, lengths = candidates.edges
    costs = lengths + candidates.penalties[origins] + candidates.penalties[ends]
    noise = rng.random(len(costs)) * _GREEDY_NOISE
    costs += noise * np.minimum(lengths + 1, candidates.typical_length)
    return _cheapest_first(model, candidates, costs, rng)


def savings(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take edges by what they save over two trips to a random hub (Clarke and Wright, 1964)."""
    origins, ends, lengths = candidates.edges
    nodes = np.arange(model.size)
    hubs = np.full(model.size, rng.integers(model.size))
    if model.instance.directed:
        # An exit is measured to the hub's entrance, and an entrance from the hub's exit.
        hubs = 2 * (hubs // 2) + 1 - nodes % 2
    to_hub = model.lengths(nodes, hubs)
    noisy_lengths = lengths * rng.uniform(1.0, _SAVINGS_NOISE, len(lengths))
    return _cheapest_first(model, candidates, noisy_lengths - to_hub[origins] - to_hub[ends], rng)


def from_assignment(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take the legs of a cheapest assignment of successors, under a little noise. Directed only."""
    costs = model.stop_table().astype(np.float64)
    costs += rng.random(costs.shape) * _ASSIGNMENT_NOISE * candidates.typical_length
    np.fill_diagonal(costs, np.inf)
    stops = rng.permutation(len(costs))
    exits = 2 * stops + 1
    entrances = 2 * successors(costs)[stops]
    return along_edges(model, candidates, exits, entrances, rng)


def _cheapest_first(
    model: TourModel, candidates: Candidates, costs: Floats, rng: np.random.Generator
) -> Ints:
    """Build an order from the candidate edges, which have these costs."""
    rising = np.argsort(costs)
    if not np.diff(costs[rising]).all():
        # The quick sort orders ties in a way that depends on the processor.
        rising = np.argsort(costs, kind="stable")
    edges = candidates.edges
    return along_edges(model, candidates, edges.origins[rising], edges.ends[rising], rng)


def along_edges(
    model: TourModel, candidates: Candidates, origins: Ints, ends: Ints, rng: np.random.Generator
) -> Ints:
    """Take each edge in turn if it fits, then join the paths by nearest neighbour."""
    size = model.size
    paths = _Paths(links=ints(2 * size, -1), far_end=np.arange(size), ring=ints(2 * size))
    _grow_paths(model.space, paths, origins, ends)
    first = int(rng.integers(size))
    reach = size if model.instance.metric == EXPLICIT else _POINT_REACH
    order = ints(size)
    _join_paths(model.space, candidates.neighbours, paths, first, reach, order)
    return order


@kernel
def _grow_paths(space: Space, paths: _Paths, origins: Ints, ends: Ints) -> None:
    """Add the fixed edges to ``paths``, then the given ones."""
    for slot in range(len(space.fixed)):
        node = slot // 2
        if space.fixed[slot] > node:
            _add_edge(paths, node, space.fixed[slot])
    for edge in range(len(origins)):
        _add_edge(paths, origins[edge], ends[edge])


@helper
def _add_edge(paths: _Paths, a: int, b: int) -> None:
    """Add edge a-b if it joins the ends of two different paths."""
    links, far_end, _ = paths
    if links[2 * a + 1] >= 0 or links[2 * b + 1] >= 0 or far_end[a] == b:
        return
    # The second slot if the first is taken.
    links[2 * a + (links[2 * a] >= 0)] = b
    links[2 * b + (links[2 * b] >= 0)] = a
    head = far_end[a]
    tail = far_end[b]
    far_end[head] = tail
    far_end[tail] = head


@kernel
def _join_paths(
    space: Space, neighbours: Neighbours, paths: _Paths, node: int, reach: int, order: Ints
) -> None:
    """Fill ``order``: walk along a path, jump to the nearest end of another, and so on.

    The walk starts at the first path end from ``node`` on. It uses ``paths`` up.
    """
    links, far_end, ring = paths
    size = space.size
    while links[2 * node + 1] >= 0:
        node = (node + 1) % size
    num_ends = _fill_ring(paths, node)
    previous = -1
    for i in range(size):
        order[i] = node
        if far_end[node] >= 0:
            # The node keeps its own links, from which the search for the next end starts.
            before = ring[2 * node + _PREVIOUS]
            after = ring[2 * node + _NEXT]
            ring[2 * before + _NEXT] = after
            ring[2 * after + _PREVIOUS] = before
            far_end[node] = -1
            num_ends -= 1
        following = links[2 * node + (links[2 * node] == previous)]
        previous = node
        if following >= 0:
            node = following
        elif num_ends > 0:
            node = _nearest_end(space, neighbours, paths, node, min(reach, (num_ends + 1) // 2))
            previous = -1


@helper
def _fill_ring(paths: _Paths, first_end: int) -> int:
    """Link all path ends into the ring, clear ``far_end`` elsewhere, and return their number."""
    links, far_end, ring = paths
    size = len(far_end)
    count = 0
    last = first_end
    for offset in range(1, size + 1):
        node = (first_end + offset) % size
        if links[2 * node + 1] < 0:
            ring[2 * last + _NEXT] = node
            ring[2 * node + _PREVIOUS] = last
            last = node
            count += 1
        else:
            far_end[node] = -1
    return count


@helper
def _nearest_end(space: Space, neighbours: Neighbours, paths: _Paths, node: int, reach: int) -> int:
    """Return a free path end among the candidates, or else the nearest within reach on the ring."""
    for slot in range(node * WIDTH, (node + 1) * WIDTH):
        if paths.far_end[neighbours.nodes[slot]] >= 0:
            return neighbours.nodes[slot]
    nearest = node
    shortest = HUGE
    for side in range(2):
        other = node
        for _ in range(reach):
            other = paths.ring[2 * other + side]
            length = distance(space, node, other)
            if length < shortest:
                nearest = other
                shortest = length
    return nearest
