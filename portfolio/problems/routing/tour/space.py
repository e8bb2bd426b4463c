"""The one distance function that every tour kernel sees.

It is symmetric, whole and never negative, except that a fixed edge has the length ``FIXED`` as its
mark. Where legs are one-way, node 2s is the entrance of stop s, and node 2s + 1 its exit.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, kernel

FIXED = -1
#: The length of an edge between two entrances or two exits. No move can afford it.
WRONG_WAY = 2**56

#: Lengths are looked up for pairs of nodes (TABLE) or of stops (DIRECTED), or are computed by one
#: of TSPLIB's metrics, or as the ARC of a great circle.
TABLE, DIRECTED, EUCLIDEAN, CEILING, ATT, MANHATTAN, MAXIMUM, GEO, XRAY1, XRAY2, ARC = range(11)
#: Straight lines, in whole tenths.
TENTHS = 11
#: Below this sine, three terms of the series for its angle are as exact as a float, and quicker.
_SMALL_SINE = 0.004


class Space(NamedTuple):
    """The nodes of a model, with all that it takes to measure an edge. It is never written."""

    size: int  # the number of nodes
    metric: int
    is_planar: bool  # EUCLIDEAN or CEILING in two dimensions, with no fixed edge and no dummy
    dummy: int  # the node at distance 0 from all others, which closes a path; or -1
    table: Ints  # TABLE: (nodes * nodes); DIRECTED: (stops * stops), by origin
    points: Floats  # (nodes * 3)
    fixed: Ints  # (nodes * 2) each node's fixed neighbours, then -1
    diameter: float = 0.0  # for ARC, of the sphere that the points lie on


def edge_lengths(space: Space, origins: Ints, ends: Ints) -> Ints:
    """Return the length of the edge from each origin to its end, in an array of their shape."""
    lengths = np.empty(origins.shape, np.int64)
    _measure(space, origins.ravel(), ends.ravel(), lengths.reshape(-1))
    return lengths


@kernel
def _measure(space: Space, origins: Ints, ends: Ints, lengths: Ints) -> None:
    for i in range(len(lengths)):
        lengths[i] = distance(space, origins[i], ends[i])


@inline
def distance(space: Space, a: int, b: int) -> int:
    """Return the length of edge a-b. Only the two commonest cases are inlined."""
    if space.metric == TABLE:
        return at(space.table, a * space.size + b)
    if space.is_planar:
        dx = at(space.points, 3 * a) - at(space.points, 3 * b)
        dy = at(space.points, 3 * a + 1) - at(space.points, 3 * b + 1)
        length = math.sqrt(dx * dx + dy * dy)
        return int(length + 0.5) if space.metric == EUCLIDEAN else math.ceil(length)
    return _any_distance(space, a, b)


@helper
def _any_distance(space: Space, a: int, b: int) -> int:
    if at(space.fixed, 2 * a) == b or at(space.fixed, 2 * a + 1) == b:
        return FIXED
    metric = space.metric
    if metric == DIRECTED:
        if (a & 1) == (b & 1):
            return WRONG_WAY
        exit_node, entrance = (a, b) if a & 1 else (b, a)
        num_stops = space.size >> 1
        return at(space.table, (exit_node >> 1) * num_stops + (entrance >> 1))
    if a == space.dummy or b == space.dummy:
        return 0
    points = space.points
    dx = abs(at(points, 3 * a) - at(points, 3 * b))
    dy = abs(at(points, 3 * a + 1) - at(points, 3 * b + 1))
    dz = abs(at(points, 3 * a + 2) - at(points, 3 * b + 2))
    if metric == EUCLIDEAN:
        return int(math.sqrt(dx * dx + dy * dy + dz * dz) + 0.5)
    if metric == TENTHS:
        return int(math.sqrt(100.0 * (dx * dx + dy * dy)))
    if metric == ARC:
        sine = min(math.sqrt(dx * dx + dy * dy + dz * dz) / space.diameter, 1.0)
        if sine < _SMALL_SINE:
            half_angle = sine + sine**3 * (1 / 6 + sine**2 * 3 / 40)
        else:
            half_angle = math.asin(sine)
        return int(space.diameter * half_angle + 0.5)
    if metric == CEILING:
        return math.ceil(math.sqrt(dx * dx + dy * dy))
    if metric == ATT:
        return math.ceil(math.sqrt((dx * dx + dy * dy) / 10.0))
    if metric == MANHATTAN:
        return int(dx + dy + dz + 0.5)
    if metric == GEO:
        # The points are latitudes and longitudes in radians. The formula is TSPLIB's.
        q1 = math.cos(dy)
        q2 = math.cos(dx)
        q3 = math.cos(at(points, 3 * a) + at(points, 3 * b))
        cosine = max(-1.0, min(1.0, 0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3)))
        return int(6378.388 * math.acos(cosine) + 1.0)
    if metric == MAXIMUM:
        return int(max(dx, dy, dz) + 0.5)
    # XRAY1 and XRAY2: the slowest of three motors, of which the first turns either way.
    dx = min(dx, abs(dx - 360.0))
    if metric == XRAY2:
        dx /= 1.25
        dy /= 1.5
        dz /= 1.15
    return int(100.0 * max(dx, dy, dz) + 0.5)
