"""The edges that a better tour could use.

A tour through an edge is at least as long as the Held-Karp bound plus the edge's alpha, which
rules out most edges once a good tour is known.
"""

import math

import numpy as np

from portfolio.core.arm import RunContext
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.tour.candidates import Edges, held_karp_bound
from portfolio.problems.routing.tour.construct import savings
from portfolio.problems.routing.tour.one_tree import nearness
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.routing.tour.sparse_graph import graph_of


def first_order(search: TourSearch, context: RunContext) -> Ints:
    """Return the order to beat: the best tour so far, or else a quick one."""
    if context.parents:
        return search.model.encode(context.parents[0])
    return savings(search.model, search.candidates, np.random.default_rng(context.seed))


def promising_edges(
    search: TourSearch, hint: Ints, cutoff: float, most: int
) -> tuple[Edges, float]:
    """Return the edges that a tour shorter than ``cutoff`` could use, and a bound on all others.

    They are the hint's edges, and at most so many more.
    """
    model = search.model
    penalties = search.candidates.penalties
    graph = graph_of(model, np.column_stack(np.triu_indices(model.size, 1)))
    bound = held_karp_bound(model, penalties, ints(1))
    # The small terms allow for the rounding of floats.
    bound_with_edge = bound + nearness(graph, penalties) * (1 - 1e-9) - 1e-12 * abs(bound)
    cutoff -= 0.999  # lengths are whole
    if len(bound_with_edge) > most:
        cutoff = min(cutoff, np.partition(bound_with_edge, most)[most])

    place = np.argsort(hint)
    places_apart = np.abs(place[graph.origins] - place[graph.ends])
    is_in_hint = (places_apart == 1) | (places_apart == model.size - 1)
    is_kept = (bound_with_edge < cutoff) | is_in_hint
    edges = Edges(graph.origins[is_kept], graph.ends[is_kept], graph.lengths[is_kept])
    return edges, float(bound_with_edge[~is_kept].min(initial=math.inf))
