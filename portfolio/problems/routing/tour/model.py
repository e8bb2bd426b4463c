"""Turns any tour instance into a symmetric round trip over integers, and tours back again.

- Fractions are scaled, negative legs are shifted up, and huge ones are brought down.
- An open path gets a dummy stop, tied by fixed edges to the ends that are given.
- A forbidden leg costs more than any tour without one.
- Each stop of a directed instance becomes an entrance and an exit, joined by a fixed edge.
- Of many stops on one spot, the search sees two; the others follow the first.
- Points are renumbered so that near ones lie near in memory.
"""

import math
from dataclasses import dataclass

import numpy as np

from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.fixed_edges import required_edges
from portfolio.problems.routing.metrics import EARTH_RADIUS, PLANE, SPHERE, geo_radians
from portfolio.problems.routing.tour import space as spaces
from portfolio.problems.routing.tour.space import FIXED, Space, measure
from portfolio.problems.routing.tour.units import LONGEST_TOUR, Units
from portfolio.problems.routing.tour.weights import whole_lengths

_METRIC_CODES = {
    "EUC": spaces.EUCLIDEAN,
    "CEIL": spaces.CEILING,
    "ATT": spaces.ATT,
    "MAN": spaces.MANHATTAN,
    "MAX": spaces.MAXIMUM,
    "GEO": spaces.GEO,
    "XRAY1": spaces.XRAY1,
    "XRAY2": spaces.XRAY2,
    PLANE: spaces.EUCLIDEAN,
    SPHERE: spaces.ARC,
}
#: Up to these sizes, looking a distance up is faster than computing it.
_TABLE_SIZE, _GEO_TABLE_SIZE = 1000, 2500
_FEWEST_NODES, _FEW_STOPS = 8, 100


@dataclass(frozen=True, eq=False)
class TourModel:
    instance: RoutingData
    space: Space
    stop_at: Ints  #: the stop at each model position; ``instance.size`` is the dummy
    units: Units
    hidden: Ints  #: rows of a stop that the model leaves out, and the stop that it follows

    @property
    def size(self) -> int:
        return self.space.size

    def lengths(self, origins: Ints, ends: Ints) -> Ints:
        return _lengths(self.space, origins, ends)

    def length(self, order: Ints) -> int:
        return int(self.lengths(order, np.roll(order, -1)).sum())

    def fixed_edges(self) -> Ints:
        pairs = np.column_stack((np.arange(self.size).repeat(2), self.space.fixed))
        return pairs[pairs[:, 0] < pairs[:, 1]]

    def is_forbidden(self, length: float) -> bool:
        """Tell whether every tour of at least this length uses a forbidden leg."""
        return self.units.penalty is not None and length >= self.units.penalty - self.size

    def cost_bound(self, bound: float) -> int | float:
        """Turn a lower bound on model lengths into one on the user's costs."""
        if bound == math.inf or self.is_forbidden(bound):
            return math.inf
        length = max(math.ceil(bound), FIXED * int((self.space.fixed >= 0).sum()) // 2)
        return self.units.cost_bound(length)

    def stop_table(self) -> Ints:
        """Return the lengths between stops, by model position, as a matrix (row = from)."""
        count = len(self.stop_at)
        if len(self.space.table) == count * count:
            return self.space.table.reshape(count, count)
        origins, ends = np.indices((count, count), np.int64)
        if self.instance.directed:
            return self.lengths(2 * origins + 1, 2 * ends)
        return self.lengths(origins, ends)

    def nodes_of(self, stops: Ints) -> Ints:
        """Return the order of nodes for an order of stops, given by model position."""
        return (2 * stops[:, None] + (0, 1)).ravel() if self.instance.directed else stops

    def stops_of(self, order: Ints) -> Ints:
        if not self.instance.directed:
            return order.copy()
        forward = (order[0] ^ order[1] == 1) == (order[0] % 2 == 0)
        return (order[::2] if forward else order[::-2]) // 2

    def encode(self, tour: Ints) -> Ints:
        """Return the model's nodes in the order of a user's tour."""
        stops = np.append(tour, self.instance.size) if self.instance.open else tour
        positions = _positions(self.instance, self.stop_at)[stops]
        return self.nodes_of(positions[positions >= 0])

    def decode(self, order: Ints) -> Ints:
        """Return the user's tour, always from the same stop and in the same direction."""
        instance = self.instance
        stops = self.stop_at[self.stops_of(order)]
        if len(self.hidden):
            places = _positions(instance, stops)[self.hidden[:, 1]]
            stops = np.insert(stops, places + 1, self.hidden[:, 0])
        first = int((stops == (instance.size if instance.open else instance.start or 0)).argmax())
        rest = np.concatenate((stops[first + 1 :], stops[:first]))
        if not instance.directed and self._is_backward(rest):
            rest = rest[::-1].copy()
        return rest if instance.open else np.concatenate((stops[first : first + 1], rest))

    def _is_backward(self, stops: Ints) -> bool:
        instance = self.instance
        if instance.open and instance.start is not None:
            return bool(stops[0] != instance.start)
        if instance.open and instance.end is not None:
            return bool(stops[-1] != instance.end)
        return bool(stops[0] > stops[-1])


def build_model(instance: RoutingData) -> TourModel:
    stop_at, hidden = np.arange(instance.size), ints((0, 2))
    edges = np.array(required_edges(instance), np.int64).reshape(-1, 2)
    if instance.metric != EXPLICIT:
        hidden = _surplus_copies(instance, edges)
        stop_at = np.delete(stop_at, hidden[:, 0])
    if uses_geometry(instance):
        from scipy.spatial import KDTree

        stop_at = stop_at[
            KDTree(embedding(instance)[stop_at], leafsize=4, compact_nodes=False).indices
        ]
    if instance.open:
        stop_at = np.append(stop_at, instance.size)
    required = _positions(instance, stop_at)[edges]
    if instance.metric == EXPLICIT:
        space, units = _matrix_space(instance, required)
    else:
        space, units = _point_space(instance, stop_at, required)
    return TourModel(instance, space, stop_at, units, hidden)


def uses_geometry(instance: RoutingData) -> bool:
    """With few stops, weighing all pairs takes less time than importing the geometry."""
    return instance.metric != EXPLICIT and instance.size > _FEW_STOPS


def _positions(instance: RoutingData, stops: Ints) -> Ints:
    """Return where each stop, and the dummy, stands among these, or -1."""
    positions = ints(instance.size + 1, -1)
    positions[stops] = np.arange(len(stops))
    return positions


def _surplus_copies(instance: RoutingData, edges: Ints) -> Ints:
    """Return the stops to hide. Left in, they would fill one another's neighbour lists."""
    free = np.delete(np.arange(instance.size), edges[edges < instance.size])
    free = free[np.lexsort(instance.points[free].T)]
    is_first = np.append(True, np.diff(instance.points[free], axis=0).any(axis=1))[: len(free)]
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(free)), 0))
    surplus = np.arange(len(free)) - first >= 2
    return np.column_stack((free, free[first]))[surplus][: max(instance.size - _FEWEST_NODES, 0)]


def embedding(instance: RoutingData) -> Floats:
    """Return points that are close in a straight line where the instance's are close."""
    if instance.metric not in ("GEO", SPHERE):
        return instance.points
    latitude, longitude = (geo_radians if instance.metric == "GEO" else np.radians)(
        instance.points
    ).T
    across = np.cos(latitude)
    return np.column_stack(
        (across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude))
    )


def _point_space(instance: RoutingData, stop_at: Ints, required: Ints) -> tuple[Space, Units]:
    size, metric = len(stop_at), _METRIC_CODES[instance.metric.partition("_")[0]]
    data, scale = geo_radians(instance.points) if metric == spaces.GEO else instance.points, 1.0
    if is_unrounded := instance.metric in (PLANE, SPHERE):
        data = embedding(instance) * (EARTH_RADIUS if metric == spaces.ARC else 1.0)
        data = data - data.min(axis=0)
        scale = LONGEST_TOUR / (16 * size * max(float(data.max()), 1e-100))
        # Points on the globe are good to a nanometre, and opposite ones to a fifth of a metre.
        scale = min(scale, 1e9) if metric == spaces.ARC else scale
    points = np.zeros((size, 3))
    points[: size - instance.open, : data.shape[1]] = scale * data[stop_at[: size - instance.open]]
    is_flat = metric in (spaces.EUCLIDEAN, spaces.CEILING) and data.shape[1] == 2
    planar = is_flat and not instance.open and not len(required)
    dummy, fixed = size - 1 if instance.open else -1, _partners(size, required)
    space = Space(
        size, metric, planar, dummy, ints(0), points.ravel(), fixed, 2 * EARTH_RADIUS * scale
    )
    if size <= (_GEO_TABLE_SIZE if metric in (spaces.GEO, spaces.ARC) else _TABLE_SIZE):
        space = _tabulated(space)
    if is_unrounded:
        is_global = metric == spaces.ARC and data.max() > EARTH_RADIUS
        error = size * (1 + 3e-4 * scale * is_global)
        return space, Units(scale, -FIXED * len(required), error, least=0, is_whole=False)
    fixed_cost = sum(int(leg) for leg in instance.legs(*instance.fixed_edges.T))
    # Where legs are rounded to the nearest, a detour through a hidden stop can save one unit.
    detours = 0 if metric in (spaces.CEILING, spaces.ATT) else instance.size + instance.open - size
    return space, Units(offset=fixed_cost - FIXED * len(required) - detours, least=0)


def _matrix_space(instance: RoutingData, required: Ints) -> tuple[Space, Units]:
    table, units = whole_lengths(instance, required)
    size = len(table)
    if instance.directed:
        doors = 2 * np.arange(size)[:, None] + (0, 1)
        required = np.concatenate((doors, 2 * required + (1, 0)))
        size *= 2
    metric = spaces.DIRECTED if instance.directed else spaces.TABLE
    dummy = size - 1 if instance.open else -1
    space = Space(size, metric, False, dummy, table.ravel(), np.zeros(0), _partners(size, required))
    if instance.directed and size <= _TABLE_SIZE:
        space = _tabulated(space)
    return space, units


def _partners(size: int, edges: Ints) -> Ints:
    partners = ints(2 * size, -1)
    for a, b in edges.tolist():
        partners[2 * a + (partners[2 * a] >= 0)] = b
        partners[2 * b + (partners[2 * b] >= 0)] = a
    return partners


def _lengths(space: Space, origins: Ints, ends: Ints) -> Ints:
    lengths = np.empty(origins.shape, np.int64)
    measure(space, origins.ravel(), ends.ravel(), lengths.reshape(-1))
    return lengths


def _tabulated(space: Space) -> Space:
    origins, ends = np.indices((space.size, space.size), np.int64)
    return space._replace(metric=spaces.TABLE, table=_lengths(space, origins, ends).ravel())
