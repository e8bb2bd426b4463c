"""The few edges per node that the search tries, and the Held-Karp bound that comes with them.

Node penalties are tuned on a sparse graph, and the edges that then lie nearest to a minimum 1-tree
are kept (Helsgaun, 2000).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, inline, ints, kernel
from portfolio.problems.routing.data import EXPLICIT
from portfolio.problems.routing.tour.ascent import ascend
from portfolio.problems.routing.tour.assignment import duals
from portfolio.problems.routing.tour.geometry import uses_geometry
from portfolio.problems.routing.tour.model import TourModel
from portfolio.problems.routing.tour.one_tree import Graph, complete_one_tree, nearness
from portfolio.problems.routing.tour.space import FIXED, WRONG_WAY
from portfolio.problems.routing.tour.sparse_graph import sparse_graph, with_edges

#: The number of candidate edges per node.
WIDTH = 8
#: Up to this size, a 1-tree over all pairs costs no more than a few dozen sparse ones.
_ALL_PAIRS_SIZE = 2500
#: Each phase of the ascent has a pace, and a share of the steps. The last only takes stock.
_PHASES = ((0.5, 0.3), (0.5, 0.3), (0.25, 0.4), (0.0, 0.0))
_BRIEF_PACE = 0.5
#: The weight of an edge's length beside its rank, which puts the shorter of equals first.
_TIE_BREAK = 1e-6


class Neighbours(NamedTuple):
    """``WIDTH`` slots per node, shortest first. Unused ones have the length ``WRONG_WAY``."""

    nodes: Ints  # (nodes * WIDTH)
    lengths: Ints  # (nodes * WIDTH)


class Edges(NamedTuple):
    """A list of edges."""

    origins: Ints
    ends: Ints
    lengths: Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    """The edges worth trying, with what was learnt while choosing them."""

    neighbours: Neighbours
    penalties: Floats  #: of each node
    typical_length: float  #: of an edge that a good tour is free to choose
    bound: float  #: on model lengths, where it came at no extra cost; else minus infinity
    has_ascended: bool = True  #: whether the penalties have been tuned

    @cached_property
    def edges(self) -> Edges:
        """The edges in the neighbour lists, each once."""
        ends, lengths = self.neighbours
        origins = np.arange(len(ends)) // WIDTH
        is_mutual = (ends.reshape(-1, WIDTH)[ends] == origins[:, None]).any(axis=1)
        is_kept = (origins < ends) | ~is_mutual
        return Edges(origins[is_kept], ends[is_kept], lengths[is_kept])


def find_candidates(model: TourModel, steps: int, halt: Ints) -> Candidates:
    """Choose candidate edges after so many steps of ascent.

    With 0 steps, or once ``halt`` is set, they are just the nearest neighbours.
    """
    penalties = _dual_penalties(model) if model.instance.directed else np.zeros(model.size)
    graph = sparse_graph(model, penalties, in_haste=steps == 0)
    nearest = _lowest_ranked(model, graph, graph.lengths.astype(np.float64))
    typical_length = _typical_length(model, nearest)
    if steps == 0 or halt[0]:
        return Candidates(nearest, penalties, typical_length, -math.inf, has_ascended=False)

    weighs_all_pairs = model.size <= _ALL_PAIRS_SIZE or model.instance.metric == EXPLICIT
    best_penalties = penalties
    best_bound = -math.inf
    for pace, share in _PHASES:
        # Penalties can run wild where the graph lacks an edge. The true 1-tree shows which.
        tree = complete_one_tree(model.space, penalties, halt) if weighs_all_pairs else None
        if tree is not None:
            graph = with_edges(model, graph, tree)
            bound = _bound_from(model, penalties, tree)
            if bound > best_bound:
                best_penalties = penalties
                best_bound = bound
        if pace > 0 and not halt[0]:
            phase_steps = math.ceil(share * steps)
            penalties = ascend(graph, penalties, typical_length, pace, phase_steps, halt)
    if not weighs_all_pairs:
        best_penalties = penalties
    if halt[0]:
        return Candidates(nearest, best_penalties, typical_length, best_bound)
    neighbours = _lowest_ranked(model, graph, nearness(graph, best_penalties))
    return Candidates(neighbours, best_penalties, typical_length, best_bound)


def brief_candidates(model: TourModel, steps: int, halt: Ints) -> Candidates:
    """Choose the candidates of a symmetric model after one short phase of ascent, with no bound."""
    penalties = np.zeros(model.size)
    graph = sparse_graph(model, penalties, in_haste=False)
    if not uses_geometry(model.instance):
        # For want of the Delaunay graph, a spanning tree gives the edges between clusters.
        tree = complete_one_tree(model.space, penalties, halt)
        graph = graph if tree is None else with_edges(model, graph, tree)
    nearest = _lowest_ranked(model, graph, graph.lengths.astype(np.float64))
    typical_length = _typical_length(model, nearest)
    penalties = ascend(graph, penalties, typical_length, _BRIEF_PACE, steps, halt)
    neighbours = _lowest_ranked(model, graph, nearness(graph, penalties))
    return Candidates(neighbours, penalties, typical_length, -math.inf)


def held_karp_bound(model: TourModel, penalties: Floats, halt: Ints) -> float:
    """Return a model length that no tour undercuts. It weighs all pairs, so it takes O(n²)."""
    tree = complete_one_tree(model.space, penalties, halt)
    return -math.inf if tree is None else _bound_from(model, penalties, tree)


def _bound_from(model: TourModel, penalties: Floats, tree: Ints) -> float:
    """Return the bound that a minimum 1-tree gives, less what rounding may have added."""
    excess = np.bincount(tree.ravel(), minlength=model.size) - 2
    length = sum(model.lengths(*tree.T).tolist())
    rounding = 1e-14 * (abs(length) + 4 * float(np.abs(penalties).sum()))
    return length + math.fsum(excess * penalties) - rounding


def _dual_penalties(model: TourModel) -> Floats:
    """Return node penalties under which no leg is negative, and a good assignment's are zero."""
    costs = model.stop_table().astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    exits, entrances = duals(costs)
    return -np.column_stack((entrances, exits)).ravel()


def _typical_length(model: TourModel, neighbours: Neighbours) -> float:
    """Return the median length of the three shortest edges at each node."""
    lengths = neighbours.lengths.reshape(-1, WIDTH)[:, :3]
    usable = lengths[(lengths > 0) & (lengths < (model.units.penalty or WRONG_WAY))]
    return float(np.median(usable)) if len(usable) else 1.0


def _lowest_ranked(model: TourModel, graph: Graph, ranks: Floats) -> Neighbours:
    """Keep each node's edges of lowest rank, and sort them by length."""
    num_slots = model.size * WIDTH
    kept = Neighbours(np.arange(model.size).repeat(WIDTH), ints(num_slots, WRONG_WAY))
    _keep_lowest(graph, ranks, kept, np.full(num_slots, math.inf))
    order_at_node = np.argsort(kept.lengths.reshape(-1, WIDTH), axis=1, kind="stable")
    first_slots = np.arange(0, num_slots, WIDTH)
    order = (first_slots[:, None] + order_at_node).ravel()
    return Neighbours(kept.nodes[order], kept.lengths[order])


@kernel
def _keep_lowest(graph: Graph, ranks: Floats, kept: Neighbours, kept_ranks: Floats) -> None:
    """Offer every edge that is not fixed to the lists of both its ends."""
    for edge in range(len(ranks)):
        length = graph.lengths[edge]
        if length != FIXED:
            a = graph.origins[edge]
            b = graph.ends[edge]
            rank = ranks[edge] + _TIE_BREAK * length
            _insert(kept, kept_ranks, a, b, length, rank)
            _insert(kept, kept_ranks, b, a, length, rank)


@inline
def _insert(
    kept: Neighbours, kept_ranks: Floats, node: int, other: int, length: int, rank: float
) -> None:
    """Insert an edge into a node's list, which is sorted by rank. The last one drops out."""
    first = node * WIDTH
    slot = first + WIDTH - 1
    if rank >= kept_ranks[slot]:
        return
    while slot > first and rank < kept_ranks[slot - 1]:
        kept.nodes[slot] = kept.nodes[slot - 1]
        kept.lengths[slot] = kept.lengths[slot - 1]
        kept_ranks[slot] = kept_ranks[slot - 1]
        slot -= 1
    kept.nodes[slot] = other
    kept.lengths[slot] = length
    kept_ranks[slot] = rank
