"""The few edges per node that the search tries, and the Held-Karp bound that comes with them.

Nearest neighbours alone miss the edges between clusters. So we start from a sparse graph that
spans every gap (the Delaunay graph, on the plane or the sphere; else cheap and spanning edges),
tune node penalties on it, and keep the edges that lie nearest to a minimum 1-tree.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, ints, kernel
from portfolio.problems.routing.data import EXPLICIT
from portfolio.problems.routing.metrics import SPHERE
from portfolio.problems.routing.tour.ascent import ascend
from portfolio.problems.routing.tour.assignment import duals
from portfolio.problems.routing.tour.model import TourModel, embedding, uses_geometry
from portfolio.problems.routing.tour.one_tree import Graph, complete_one_tree, nearness
from portfolio.problems.routing.tour.space import FIXED, WRONG_WAY

WIDTH = 8
_NEAREST, _NEAREST_IN_HASTE = 8, 5
#: Up to this size, a 1-tree over all pairs costs no more than a few dozen sparse ones.
_ALL_PAIRS_SIZE = 2500


class Neighbours(NamedTuple):
    """``WIDTH`` entries per node, shortest first. Unused ones have the length ``WRONG_WAY``."""

    nodes: Ints
    lengths: Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    neighbours: Neighbours
    penalties: Floats
    typical_length: float  #: of an edge that a good tour is free to choose
    bound: float  #: on model lengths, where it came at no extra cost; else minus infinity

    @cached_property
    def edges(self) -> tuple[Ints, Ints, Ints]:
        """Return the origin, end and length of each edge in the neighbour lists, once."""
        ends, lengths = self.neighbours
        origins = np.arange(len(ends)) // WIDTH
        mutual = (ends.reshape(-1, WIDTH)[ends] == origins[:, None]).any(axis=1)
        kept = (origins < ends) | ~mutual
        return origins[kept], ends[kept], lengths[kept]


def find_candidates(model: TourModel, steps: int, halt: Ints) -> Candidates:
    """With 0 ``steps`` of ascent, return the nearest neighbours as quickly as possible."""
    penalties = _dual_penalties(model) if model.instance.directed else np.zeros(model.size)
    if uses_geometry(model.instance):
        pairs = _close_pairs(model, triangulate=steps > 0)
    else:
        pairs = _cheapest_pairs(model, penalties)
    graph = graph_of(model, np.concatenate((pairs, _connecting_pairs(model))))
    nearest = _ranked(model, graph, graph.lengths.astype(np.float64))
    typical = _typical_length(model, nearest)
    if not steps or halt[0]:
        return Candidates(nearest, penalties, typical, -math.inf)
    all_pairs = model.size <= _ALL_PAIRS_SIZE or model.instance.metric == EXPLICIT
    best, bound = penalties, -math.inf
    for pace, share in (0.5, 0.3), (0.5, 0.3), (0.25, 0.4), (0.0, 0.0):
        # Penalties can run wild where the graph lacks an edge. The true 1-tree shows which.
        if all_pairs and (tree := complete_one_tree(model.space, penalties, halt)) is not None:
            graph = graph_of(model, np.concatenate((_pairs(graph), tree)))
            if (reached := _bound_from(model, penalties, tree)) > bound:
                best, bound = penalties, reached
        if pace and not halt[0]:
            penalties = ascend(graph, penalties, typical, pace, math.ceil(share * steps), halt)
    best = best if all_pairs else penalties
    if halt[0]:
        return Candidates(nearest, best, typical, bound)
    return Candidates(_ranked(model, graph, nearness(graph, best)), best, typical, bound)


def held_karp_bound(model: TourModel, penalties: Floats, halt: Ints) -> float:
    """Return a model length that no tour undercuts. It weighs all pairs, so it takes O(n²)."""
    tree = complete_one_tree(model.space, penalties, halt)
    return -math.inf if tree is None else _bound_from(model, penalties, tree)


def _dual_penalties(model: TourModel) -> Floats:
    """Return node penalties under which no leg is negative, and a good assignment's are zero."""
    costs = model.stop_table().astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    exits, entrances = duals(costs)
    return -np.column_stack((entrances, exits)).ravel()


def _bound_from(model: TourModel, penalties: Floats, tree: Ints) -> float:
    excess = np.bincount(tree.ravel(), minlength=model.size) - 2
    length = sum(model.lengths(*tree.T).tolist())
    rounding = 1e-14 * (abs(length) + 4 * float(np.abs(penalties).sum()))
    return length + math.fsum(excess * penalties) - rounding


def _pairs(graph: Graph) -> Ints:
    return np.column_stack((graph.origins, graph.ends))


def graph_of(model: TourModel, pairs: Ints) -> Graph:
    a, b = pairs.T
    keys = np.sort(np.maximum(a, b) * model.size + np.minimum(a, b))
    ends, origins = np.divmod(keys[np.append(True, keys[1:] != keys[:-1])], model.size)
    lengths = model.lengths(origins, ends)
    usable = (origins != ends) & (lengths != WRONG_WAY)
    inner = int((ends[usable] < model.size - 1).sum())
    return Graph(origins[usable], ends[usable], lengths[usable], inner)


def _connecting_pairs(model: TourModel) -> Ints:
    """Return the fixed edges, the dummy's, and a ring that keeps any graph connected."""
    nodes = np.arange(model.size)
    pairs = [model.fixed_edges(), np.column_stack((nodes, np.roll(nodes, 1)))]
    if model.space.dummy >= 0:
        for dummy in range(model.space.dummy - model.instance.directed, model.size):
            pairs.append(np.column_stack((nodes, np.full(model.size, dummy))))
    return np.concatenate(pairs)


def _close_pairs(model: TourModel, triangulate: bool) -> Ints:
    from scipy.spatial import Delaunay, KDTree, QhullError

    points = embedding(model.instance)[model.stop_at[: model.size - model.instance.open]]
    count = min((_NEAREST if triangulate else _NEAREST_IN_HASTE) + 1, len(points))
    nearest = KDTree(points, balanced_tree=False).query(points, count)[1]
    pairs = [np.column_stack((np.arange(len(points)).repeat(count), nearest.ravel()))]
    if triangulate:
        try:
            flat = _stereographic(points) if model.instance.metric in ("GEO", SPHERE) else points
            cells = Delaunay(flat - flat.mean(axis=0), qhull_options="QJ").simplices
        except QhullError:
            return pairs[0]  # too few points, or all on one spot
        pairs += [cells[:, [i, j]] for i in range(cells.shape[1]) for j in range(i)]
    return np.concatenate(pairs)


def _stereographic(points: Floats) -> Floats:
    """Flatten the sphere around the points' middle. Circles stay circles, so triangles stay."""
    middle = points.mean(axis=0) + 1e-9
    across = np.linalg.svd(middle[None])[2][1:]
    height = points @ middle / np.linalg.norm(middle)
    return points @ across.T / (1.0001 + height[:, None])


def _cheapest_pairs(model: TourModel, penalties: Floats) -> Ints:
    # The noise spreads ties over many nodes, which would else go to the same few.
    table = model.stop_table()
    costs = np.random.default_rng(0).random(table.shape)
    costs += table
    np.fill_diagonal(costs, np.inf)
    stops, count = len(table), min(_NEAREST + 2, len(table) - 1)
    rows = np.arange(stops).repeat(count)
    if not model.instance.directed:
        return np.column_stack((rows, _cheapest_columns(costs, count)))
    costs += penalties[1::2, None]
    costs += penalties[::2]
    onward = _cheapest_columns(costs, count)
    inward = _cheapest_columns(costs.T, count)
    exits, entrances = np.concatenate((rows, inward)), np.concatenate((onward, rows))
    return np.column_stack((2 * exits + 1, 2 * entrances))


def _cheapest_columns(costs: Floats, count: int) -> Ints:
    """Return ``count`` columns for each row in turn. Of equal ones, the first are taken.

    Which of them ``argpartition`` takes depends on the processor.
    """
    limits = np.partition(costs, count - 1)[:, count - 1, None]
    taken = costs <= limits
    for row in np.flatnonzero(taken.sum(axis=1) > count):
        taken[row, np.argsort(costs[row], kind="stable")[count:]] = False
    return np.nonzero(taken)[1]


def _typical_length(model: TourModel, neighbours: Neighbours) -> float:
    lengths = neighbours.lengths.reshape(-1, WIDTH)[:, :3]
    usable = lengths[(lengths > 0) & (lengths < (model.units.penalty or WRONG_WAY))]
    return float(np.median(usable)) if len(usable) else 1.0


def _ranked(model: TourModel, graph: Graph, ranks: Floats) -> Neighbours:
    """Keep each node's edges of lowest rank, the shorter of equals, and sort them by length."""
    slots = model.size * WIDTH
    neighbours = Neighbours(np.arange(model.size).repeat(WIDTH), ints(slots, WRONG_WAY))
    _keep_best(graph, ranks, neighbours, np.full(slots, math.inf))
    order = np.argsort(neighbours.lengths.reshape(-1, WIDTH), axis=1, kind="stable")
    order = (order + np.arange(0, slots, WIDTH)[:, None]).ravel()
    return Neighbours(neighbours.nodes[order], neighbours.lengths[order])


@kernel
def _keep_best(graph: Graph, ranks: Floats, neighbours: Neighbours, kept: Floats) -> None:
    nodes, lengths = neighbours
    for edge in range(len(ranks)):
        a, b, length = graph.origins[edge], graph.ends[edge], graph.lengths[edge]
        if length == FIXED:
            continue
        rank = ranks[edge] + 1e-6 * length
        for _ in range(2):
            slot = (a + 1) * WIDTH
            while slot > a * WIDTH and rank < kept[slot - 1]:
                if slot < (a + 1) * WIDTH:
                    nodes[slot], lengths[slot] = nodes[slot - 1], lengths[slot - 1]
                    kept[slot] = kept[slot - 1]
                slot -= 1
            if slot < (a + 1) * WIDTH:
                nodes[slot], lengths[slot], kept[slot] = b, length, rank
            a, b = b, a
