"""Builds the ``Space`` of a model, with its ``Units``, from coordinates or from a matrix."""

import numpy as np

from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.metrics import EARTH_RADIUS, PLANE, SPHERE, TENTHS, geo_radians
from portfolio.problems.routing.tour import space as spaces
from portfolio.problems.routing.tour.geometry import embedding
from portfolio.problems.routing.tour.space import FIXED, Space, edge_lengths
from portfolio.problems.routing.tour.units import LONGEST_TOUR, Units
from portfolio.problems.routing.tour.weights import whole_lengths

_METRIC_CODES = {
    "EUC_2D": spaces.EUCLIDEAN,
    "EUC_3D": spaces.EUCLIDEAN,
    "MAN_2D": spaces.MANHATTAN,
    "MAN_3D": spaces.MANHATTAN,
    "MAX_2D": spaces.MAXIMUM,
    "MAX_3D": spaces.MAXIMUM,
    "CEIL_2D": spaces.CEILING,
    "ATT": spaces.ATT,
    "GEO": spaces.GEO,
    "XRAY1": spaces.XRAY1,
    "XRAY2": spaces.XRAY2,
    TENTHS: spaces.TENTHS,
    PLANE: spaces.EUCLIDEAN,
    SPHERE: spaces.ARC,
}
#: Up to so many nodes, looking a length up is faster than computing it. A straight line on the
#: plane takes hardly longer than that, and an angle much longer.
_TABLE_SIZE = 1000
_PLANAR_TABLE_SIZE = 200
_GLOBE_TABLE_SIZE = 2500
#: On the globe, floats are good to a nanometre, so this many units to the km are fine enough.
_FINEST_GLOBE_SCALE = 1e9
#: In km: how far off the arc between nearly opposite points can be.
_OPPOSITE_ERROR = 3e-4


def point_space(instance: RoutingData, stop_at: Ints, required: Ints) -> tuple[Space, Units]:
    """Return the space whose nodes are these stops. ``required`` has rows of two nodes."""
    if instance.metric in (PLANE, SPHERE):
        return _scaled_space(instance, stop_at, required)
    metric = _METRIC_CODES[instance.metric]
    points = geo_radians(instance.points) if metric == spaces.GEO else instance.points
    space = _space_of_points(instance, points, stop_at, required, scale=1.0)
    fixed_cost = sum(int(leg) for leg in instance.legs(*instance.fixed_edges.T))
    offset = fixed_cost - FIXED * len(required)
    if metric not in (spaces.CEILING, spaces.ATT):
        # Where legs are rounded to the nearest, a detour through a hidden stop can save one unit.
        num_hidden = instance.size - np.count_nonzero(stop_at < instance.size)
        offset -= int(num_hidden)
    return space, Units(offset=offset, least=0)


def matrix_space(instance: RoutingData, required: Ints) -> tuple[Space, Units]:
    """Return the space of all stops, in the user's order. ``required`` has rows of two stops."""
    table, units = whole_lengths(instance, required)
    size = len(table)
    if instance.directed:
        # Each stop's entrance is fixed to its exit, and a fixed leg joins an exit to an entrance.
        through_stops = 2 * np.arange(size)[:, None] + (0, 1)
        required = np.concatenate((through_stops, 2 * required + (1, 0)))
        size *= 2
    space = Space(
        size,
        spaces.DIRECTED if instance.directed else spaces.TABLE,
        is_planar=False,
        dummy=size - 1 if instance.open else -1,
        table=table.ravel(),
        points=np.zeros(0),
        fixed=_fixed_neighbours(size, required),
    )
    if instance.directed and size <= _TABLE_SIZE:
        space = _tabulated(space)
    return space, units


def _scaled_space(instance: RoutingData, stop_at: Ints, required: Ints) -> tuple[Space, Units]:
    """Scale up points whose legs the user does not round, so that rounding them hardly matters."""
    size = len(stop_at)
    is_sphere = instance.metric == SPHERE
    points = embedding(instance) * EARTH_RADIUS if is_sphere else instance.points
    points = points - points.min(axis=0)
    extent = float(points.max())
    scale = LONGEST_TOUR / (16 * size * max(extent, 1e-100))
    error_per_leg = 1.0
    if is_sphere:
        scale = min(scale, _FINEST_GLOBE_SCALE)
        if extent > EARTH_RADIUS:
            error_per_leg += _OPPOSITE_ERROR * scale
    space = _space_of_points(instance, points, stop_at, required, scale)
    offset = -FIXED * len(required)
    return space, Units(scale, offset, size * error_per_leg, least=0, is_whole=False)


def _space_of_points(
    instance: RoutingData, points: Floats, stop_at: Ints, required: Ints, scale: float
) -> Space:
    size = len(stop_at)
    metric = _METRIC_CODES[instance.metric]
    dimensions = points.shape[1]
    real_stops = stop_at[:-1] if instance.open else stop_at
    node_points = np.zeros((size, 3))
    node_points[: len(real_stops), :dimensions] = scale * points[real_stops]
    is_flat = metric in (spaces.EUCLIDEAN, spaces.CEILING) and dimensions == 2
    space = Space(
        size,
        metric,
        is_planar=is_flat and not instance.open and not len(required),
        dummy=size - 1 if instance.open else -1,
        table=ints(0),
        points=node_points.ravel(),
        fixed=_fixed_neighbours(size, required),
        diameter=2 * EARTH_RADIUS * scale,
    )
    table_size = _GLOBE_TABLE_SIZE if metric in (spaces.GEO, spaces.ARC) else _TABLE_SIZE
    if space.is_planar:
        table_size = _PLANAR_TABLE_SIZE
    return _tabulated(space) if size <= table_size else space


def _fixed_neighbours(size: int, edges: Ints) -> Ints:
    """Return ``Space.fixed`` for these edges."""
    neighbours = ints(2 * size, -1)
    for a, b in edges.tolist():
        for node, other in (a, b), (b, a):
            slot = 2 * node if neighbours[2 * node] < 0 else 2 * node + 1
            neighbours[slot] = other
    return neighbours


def _tabulated(space: Space) -> Space:
    origins, ends = np.indices((space.size, space.size), np.int64)
    return space._replace(metric=spaces.TABLE, table=edge_lengths(space, origins, ends).ravel())
