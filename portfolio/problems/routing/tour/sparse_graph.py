"""A sparse graph from which the candidate edges are chosen.

Nearest neighbours alone miss the edges between clusters. So the graph also spans every gap: by the
Delaunay graph where there is geometry, and always by a ring through all nodes.
"""

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.tour import geometry
from portfolio.problems.routing.tour.model import TourModel
from portfolio.problems.routing.tour.one_tree import Graph
from portfolio.problems.routing.tour.space import WRONG_WAY

#: How many near stops each one is joined to: by coordinates, so in haste, and by a matrix.
_NEAREST = 8
_NEAREST_IN_HASTE = 5
_CHEAPEST = 10


def sparse_graph(model: TourModel, penalties: Floats, in_haste: bool) -> Graph:
    """Return a connected graph with a few short edges at each node."""
    if geometry.uses_geometry(model.instance):
        pairs = _close_pairs(model, in_haste)
    else:
        pairs = _cheapest_pairs(model, penalties)
    return graph_of(model, np.concatenate((pairs, _connecting_pairs(model))))


def graph_of(model: TourModel, pairs: Ints) -> Graph:
    """Return the graph of these rows of two nodes, without loops, repeats or wrong ways."""
    a, b = pairs.T
    # Sorting by the higher node puts the edges at the last node last.
    keys = np.sort(np.maximum(a, b) * model.size + np.minimum(a, b))
    is_first = np.append(True, keys[1:] != keys[:-1])
    ends, origins = np.divmod(keys[is_first], model.size)
    lengths = model.lengths(origins, ends)
    is_usable = (origins != ends) & (lengths != WRONG_WAY)
    num_inner = int((ends[is_usable] < model.size - 1).sum())
    return Graph(origins[is_usable], ends[is_usable], lengths[is_usable], num_inner)


def with_edges(model: TourModel, graph: Graph, pairs: Ints) -> Graph:
    """Return the graph with these rows of two nodes added."""
    present = np.column_stack((graph.origins, graph.ends))
    return graph_of(model, np.concatenate((present, pairs)))


def _connecting_pairs(model: TourModel) -> Ints:
    """Return the fixed edges, the dummy's, and a ring that keeps any graph connected."""
    nodes = np.arange(model.size)
    pairs = [model.fixed_edges(), np.column_stack((nodes, np.roll(nodes, 1)))]
    if model.instance.open:
        dummy_stop = np.array([len(model.stop_at) - 1])
        for dummy in model.nodes_of(dummy_stop):
            pairs.append(np.column_stack((nodes, np.full(model.size, dummy))))
    return np.concatenate(pairs)


def _close_pairs(model: TourModel, in_haste: bool) -> Ints:
    instance = model.instance
    real_stops = model.stop_at[:-1] if instance.open else model.stop_at
    points = geometry.embedding(instance)[real_stops]
    if in_haste:
        return geometry.nearest_pairs(points, _NEAREST_IN_HASTE)
    nearest = geometry.nearest_pairs(points, _NEAREST)
    spanning = geometry.delaunay_pairs(points, on_sphere=geometry.is_on_globe(instance))
    return np.concatenate((nearest, spanning))


def _cheapest_pairs(model: TourModel, penalties: Floats) -> Ints:
    """Return each stop's cheapest legs. One-way legs are weighed with penalties, out and in."""
    table = model.stop_table()
    # The noise spreads ties over many nodes, which would else go to the same few.
    costs = np.random.default_rng(0).random(table.shape)
    costs += table
    np.fill_diagonal(costs, np.inf)
    count = min(_CHEAPEST, len(table) - 1)
    stops = np.arange(len(table)).repeat(count)
    if not model.instance.directed:
        return np.column_stack((stops, _cheapest_columns(costs, count)))
    costs += penalties[1::2, None]  # of each origin's exit
    costs += penalties[::2]  # of each end's entrance
    successors = _cheapest_columns(costs, count)
    predecessors = _cheapest_columns(costs.T, count)
    origins = np.concatenate((stops, predecessors))
    ends = np.concatenate((successors, stops))
    return np.column_stack((2 * origins + 1, 2 * ends))


def _cheapest_columns(costs: Floats, count: int) -> Ints:
    """Return ``count`` columns for each row in turn. Of equal ones, the first are taken.

    Which of them ``argpartition`` takes depends on the processor.
    """
    limits = np.partition(costs, count - 1)[:, count - 1, None]
    is_taken = costs <= limits
    for row in np.flatnonzero(is_taken.sum(axis=1) > count):
        is_taken[row, np.argsort(costs[row], kind="stable")[count:]] = False
    return np.nonzero(is_taken)[1]
