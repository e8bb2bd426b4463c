"""Turns any tour instance into a symmetric round trip over integers, and tours back again.

- Fractions are scaled, negative legs are shifted up, and huge ones are brought down.
- An open path gets a dummy stop, tied by fixed edges to the ends that are given.
- A forbidden leg costs more than any tour without one.
- Each stop of a directed instance becomes an entrance and an exit, joined by a fixed edge
  (Jonker and Volgenant, 1983).
- Of many stops on one spot, the search sees two; the others follow the first.
- Points are renumbered so that near ones lie near in memory.

So there are three numberings: the user's *stops*, the *model stops* that ``stop_at`` lists, and the
*nodes*, of which a model stop has one or two.
"""

import math
from dataclasses import dataclass

import numpy as np

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.fixed_edges import required_edges
from portfolio.problems.routing.tour.geometry import embedding, order_by_locality, uses_geometry
from portfolio.problems.routing.tour.space import FIXED, Space, edge_lengths
from portfolio.problems.routing.tour.space_building import matrix_space, point_space
from portfolio.problems.routing.tour.units import Units

#: Hiding stops leaves at least so many, for the moves to work on.
_FEWEST_NODES = 8


@dataclass(frozen=True, eq=False)
class TourModel:
    """An instance as the kernels search it."""

    instance: RoutingData
    space: Space
    units: Units
    stop_at: Ints  #: the user's stop for each model stop; ``instance.size`` is the dummy
    hidden: Ints  #: rows of a stop that the model leaves out, and the stop that it follows

    @property
    def size(self) -> int:
        """The number of nodes."""
        return self.space.size

    def lengths(self, origins: Ints, ends: Ints) -> Ints:
        """Return the length of the edge from each node in ``origins`` to its end."""
        return edge_lengths(self.space, origins, ends)

    def length(self, order: Ints) -> int:
        """Return the length of the round trip through the nodes in this order."""
        return int(self.lengths(order, np.roll(order, -1)).sum())

    def fixed_edges(self) -> Ints:
        """Return a row of two nodes for each fixed edge."""
        pairs = np.column_stack((np.arange(self.size).repeat(2), self.space.fixed))
        return pairs[pairs[:, 0] < pairs[:, 1]]

    def is_forbidden(self, length: float) -> bool:
        """Tell whether every tour of at least this length uses a forbidden leg."""
        return self.units.penalty is not None and length >= self.units.penalty - self.size

    def cost_bound(self, bound: float) -> int | float:
        """Turn a lower bound on model lengths into one on the user's costs."""
        if bound == math.inf or self.is_forbidden(bound):
            return math.inf
        num_fixed = int((self.space.fixed >= 0).sum()) // 2
        # Only fixed edges have negative lengths, so no tour is shorter than they are.
        return self.units.cost_bound(max(math.ceil(bound), FIXED * num_fixed))

    def stop_table(self) -> Ints:
        """Return the lengths between model stops as a matrix, with a row for each origin."""
        count = len(self.stop_at)
        if len(self.space.table) == count * count:
            return self.space.table.reshape(count, count)
        origins, ends = np.indices((count, count), np.int64)
        if self.instance.directed:
            return self.lengths(2 * origins + 1, 2 * ends)
        return self.lengths(origins, ends)

    def nodes_of(self, stops: Ints) -> Ints:
        """Return the order of nodes for an order of model stops."""
        if not self.instance.directed:
            return stops
        return (2 * stops[:, None] + (0, 1)).ravel()

    def stops_of(self, order: Ints) -> Ints:
        """Return the model stops of an order of nodes, in the direction of travel."""
        if not self.instance.directed:
            return order.copy()
        starts_at_entrance = order[0] % 2 == 0
        stays_in_first_stop = order[0] // 2 == order[1] // 2
        is_forward = starts_at_entrance == stays_in_first_stop
        return (order[::2] if is_forward else order[::-2]) // 2

    def encode(self, tour: Ints) -> Ints:
        """Return the order of nodes for a user's tour."""
        stops = np.append(tour, self.instance.size) if self.instance.open else tour
        model_stops = _positions(self.instance, self.stop_at)[stops]
        return self.nodes_of(model_stops[model_stops >= 0])

    def decode(self, order: Ints) -> Ints:
        """Return the user's tour, always from the same stop and in the same direction."""
        instance = self.instance
        stops = self.stop_at[self.stops_of(order)]
        if len(self.hidden):
            hidden, leaders = self.hidden.T
            stops = np.insert(stops, _positions(instance, stops)[leaders] + 1, hidden)
        # A path is cut open at its dummy.
        anchor = instance.size if instance.open else instance.start or 0
        cut = int((stops == anchor).argmax())
        rest = np.concatenate((stops[cut + 1 :], stops[:cut]))
        if not instance.directed and self._is_backward(rest):
            rest = rest[::-1].copy()
        return rest if instance.open else np.concatenate((stops[cut : cut + 1], rest))

    def _is_backward(self, stops: Ints) -> bool:
        instance = self.instance
        if instance.open and instance.start is not None:
            return bool(stops[0] != instance.start)
        if instance.open and instance.end is not None:
            return bool(stops[-1] != instance.end)
        return bool(stops[0] > stops[-1])


def build_model(instance: RoutingData) -> TourModel:
    """Return the model of an instance."""
    edges = np.array(required_edges(instance), np.int64).reshape(-1, 2)
    has_matrix = instance.metric == EXPLICIT
    hidden = ints((0, 2)) if has_matrix else _surplus_copies(instance, edges)
    stop_at = np.delete(np.arange(instance.size), hidden[:, 0])
    if uses_geometry(instance):
        stop_at = stop_at[order_by_locality(embedding(instance)[stop_at])]
    if instance.open:
        stop_at = np.append(stop_at, instance.size)
    required = _positions(instance, stop_at)[edges]
    if has_matrix:
        space, units = matrix_space(instance, required)
    else:
        space, units = point_space(instance, stop_at, required)
    return TourModel(instance, space, units, stop_at, hidden)


def _positions(instance: RoutingData, stops: Ints) -> Ints:
    """Return where each of the user's stops, and the dummy, stands among these, or -1."""
    positions = ints(instance.size + 1, -1)
    positions[stops] = np.arange(len(stops))
    return positions


def _surplus_copies(instance: RoutingData, required: Ints) -> Ints:
    """Return ``TourModel.hidden``: all but two of the stops on each spot.

    Left in, they would fill one another's neighbour lists. A stop on a required edge stays.
    """
    free = np.delete(np.arange(instance.size), required[required < instance.size])
    by_spot = free[np.lexsort(instance.points[free].T)]
    indices = np.arange(len(by_spot))
    is_new_spot = np.ones(len(by_spot), np.bool_)
    is_new_spot[1:] = np.diff(instance.points[by_spot], axis=0).any(axis=1)
    first_on_spot = np.maximum.accumulate(np.where(is_new_spot, indices, 0))
    is_surplus = indices - first_on_spot >= 2
    most = max(instance.size - _FEWEST_NODES, 0)
    return np.column_stack((by_spot, by_spot[first_on_spot]))[is_surplus][:most]
