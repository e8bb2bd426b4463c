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

Construction = Callable[[TourModel, Candidates, np.random.Generator], Ints]
#: Points are numbered by locality, so a near path end is among those with near numbers.
_POINT_REACH = 300
#: In typical edge lengths. Much noise costs little after local search, and keeps the pool diverse.
_NOISE = 3.0


class _Paths(NamedTuple):
    links: Ints  # (nodes * 2) neighbours so far, then -1
    far_end: Ints  # for the end of a path, its other end
    loose: Ints  # (nodes * 2) a ring of the path ends not yet visited: previous, next


def nearest_neighbour(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Walk from a random node, always to the nearest one not yet visited."""
    return _from_edges(model, candidates, ints(0), ints(0), rng)


def greedy(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take edges from short to long, with noise on their penalised lengths."""
    origins, ends, lengths = candidates.edges
    costs = lengths + candidates.penalties[origins] + candidates.penalties[ends]
    costs += rng.random(len(costs)) * _NOISE * np.minimum(lengths + 1, candidates.typical_length)
    return _by_rising(costs, model, candidates, origins, ends, rng)


def savings(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take edges by what they save over two trips to a random hub (Clarke and Wright)."""
    origins, ends, lengths = candidates.edges
    nodes = np.arange(model.size)
    hub = np.full(model.size, rng.integers(model.size))
    if model.instance.directed:
        hub = (hub & ~1) | (~nodes & 1)
    to_hub = model.lengths(nodes, hub)
    costs = lengths * rng.uniform(1.0, 1.2, len(lengths)) - to_hub[origins] - to_hub[ends]
    return _by_rising(costs, model, candidates, origins, ends, rng)


def from_assignment(model: TourModel, candidates: Candidates, rng: np.random.Generator) -> Ints:
    """Take the legs of a cheapest assignment of successors, under a little noise."""
    costs = model.stop_table().astype(np.float64)
    costs += rng.random(costs.shape) * 0.1 * candidates.typical_length
    np.fill_diagonal(costs, np.inf)
    stops = rng.permutation(len(costs))
    return _from_edges(model, candidates, 2 * stops + 1, 2 * successors(costs)[stops], rng)


def _from_edges(
    model: TourModel, candidates: Candidates, origins: Ints, ends: Ints, rng: np.random.Generator
) -> Ints:
    """Take each edge in turn if it fits, then join the paths by nearest neighbour."""
    size = model.size
    paths = _Paths(ints(2 * size, -1), np.arange(size), ints(2 * size))
    reach = size if model.instance.metric == EXPLICIT else _POINT_REACH
    order = ints(size)
    _link(model.space, paths, origins, ends)
    _join(model.space, candidates.neighbours, paths, int(rng.integers(size)), reach, order)
    return order


def _by_rising(
    costs: Floats,
    model: TourModel,
    candidates: Candidates,
    origins: Ints,
    ends: Ints,
    rng: np.random.Generator,
) -> Ints:
    order = np.argsort(costs)
    if not np.diff(costs[order]).all():
        # The quick sort orders ties in a way that depends on the processor.
        order = np.argsort(costs, kind="stable")
    return _from_edges(model, candidates, origins[order], ends[order], rng)


@helper
def _add_edge(paths: _Paths, a: int, b: int) -> None:
    links, far_end, _ = paths
    if links[2 * a + 1] < 0 and links[2 * b + 1] < 0 and far_end[a] != b:
        links[2 * a + (links[2 * a] >= 0)] = b
        links[2 * b + (links[2 * b] >= 0)] = a
        head, tail = far_end[a], far_end[b]
        far_end[head], far_end[tail] = tail, head


@kernel
def _link(space: Space, paths: _Paths, origins: Ints, ends: Ints) -> None:
    for slot in range(len(space.fixed)):
        if space.fixed[slot] > slot // 2:
            _add_edge(paths, slot // 2, space.fixed[slot])
    for edge in range(len(origins)):
        _add_edge(paths, origins[edge], ends[edge])


@kernel
def _join(
    space: Space, neighbours: Neighbours, paths: _Paths, node: int, reach: int, order: Ints
) -> None:
    links, far_end, loose = paths
    size, count = space.size, 0
    while links[2 * node + 1] >= 0:
        node = (node + 1) % size
    last = node
    for offset in range(1, size + 1):
        end = (node + offset) % size
        if links[2 * end + 1] < 0:
            loose[2 * last + 1], loose[2 * end], last = end, last, end
            count += 1
        else:
            far_end[end] = -1
    previous = -1
    for i in range(size):
        order[i] = node
        if far_end[node] >= 0:
            before, after = loose[2 * node], loose[2 * node + 1]
            loose[2 * before + 1], loose[2 * after], far_end[node] = after, before, -1
            count -= 1
        following = links[2 * node + (links[2 * node] == previous)]
        previous = node
        if following >= 0:
            node = following
        elif count:
            node = _nearest_end(space, neighbours, paths, node, min(reach, (count + 1) // 2))
            previous = -1


@helper
def _nearest_end(space: Space, neighbours: Neighbours, paths: _Paths, node: int, reach: int) -> int:
    for slot in range(node * WIDTH, (node + 1) * WIDTH):
        if paths.far_end[neighbours.nodes[slot]] >= 0:
            return neighbours.nodes[slot]
    nearest, shortest = node, HUGE
    for side in range(2):
        other = node
        for _ in range(reach):
            other = paths.loose[2 * other + side]
            length = distance(space, node, other)
            if length < shortest:
                nearest, shortest = other, length
    return nearest
