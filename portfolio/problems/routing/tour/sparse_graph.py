"""A sparse graph from which the candidate edges are chosen.

Nearest neighbours alone miss the edges between clusters. So the graph also spans every gap: by the
Delaunay graph where there is geometry, and always by a ring through all nodes.
"""

import math

import numpy as np

from portfolio.kernels.jit import Floats, Ints, Rng, ints, kernel, new_rng, uniform
from portfolio.problems.routing.tour import geometry
from portfolio.problems.routing.tour.model import TourModel
from portfolio.problems.routing.tour.one_tree import Graph
from portfolio.problems.routing.tour.space import WRONG_WAY

#: How many near stops each one is joined to, by coordinates and by a matrix.
_NEAREST = 8
_CHEAPEST = 10
#: In haste the shortest edges become the candidates. So few leave room for the ring's, which are
#: then the only ones that lead out of a cluster.
_NEAREST_IN_HASTE = 5
_CHEAPEST_IN_HASTE = 6


def sparse_graph(model: TourModel, penalties: Floats, in_haste: bool) -> Graph:
    """Return a connected graph with a few short edges at each node."""
    if geometry.uses_geometry(model.instance):
        pairs = _close_pairs(model, in_haste)
    else:
        is_plain = not model.instance.directed and model.units.penalty is None
        count = _CHEAPEST_IN_HASTE if in_haste and is_plain else _CHEAPEST
        pairs = _cheapest_pairs(model, penalties, count)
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


def _cheapest_pairs(model: TourModel, penalties: Floats, count: int) -> Ints:
    """Return each stop's cheapest legs. One-way legs are weighed with penalties, out and in."""
    table = model.stop_table()
    count = min(count, len(table) - 1)
    stops = np.arange(len(table)).repeat(count)
    if not model.instance.directed:
        return np.column_stack((stops, _cheapest_columns(table, penalties, count)))
    successors = _cheapest_columns(table, penalties[::2], count)  # those of the entrances
    predecessors = _cheapest_columns(table.T, penalties[1::2], count)
    origins = np.concatenate((stops, predecessors))
    ends = np.concatenate((successors, stops))
    return np.column_stack((2 * origins + 1, 2 * ends))


def _cheapest_columns(table: Ints, penalties: Floats, count: int) -> Ints:
    """Return ``count`` columns for each row in turn, after adding a penalty to each column."""
    columns = ints((len(table), count))
    costs = np.full(columns.shape, np.inf)
    _keep_cheapest(np.ascontiguousarray(table), penalties.copy(), new_rng(0), columns, costs)
    return columns.ravel()


@kernel
def _keep_cheapest(table: Ints, penalties: Floats, rng: Rng, columns: Ints, costs: Floats) -> None:
    """Fill each row of ``columns``, cheapest first, and of ``costs`` with what they cost."""
    last = columns.shape[1] - 1
    for row in range(len(table)):
        dearest = math.inf
        for column in range(len(table)):
            cost = table[row, column] + penalties[column]
            if cost >= dearest or column == row:
                continue
            # The noise spreads ties over many nodes, which would else go to the same few.
            cost += uniform(rng)
            if cost >= dearest:
                continue
            slot = last
            while slot > 0 and cost < costs[row, slot - 1]:
                columns[row, slot] = columns[row, slot - 1]
                costs[row, slot] = costs[row, slot - 1]
                slot -= 1
            columns[row, slot] = column
            costs[row, slot] = cost
            dearest = costs[row, last]
