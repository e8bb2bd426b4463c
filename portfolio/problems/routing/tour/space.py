"""The one distance function that every tour kernel sees: symmetric, whole and never negative,
except that a fixed edge has the length ``FIXED`` as its mark."""

import math
from typing import NamedTuple

from portfolio.kernels.jit import Floats, Ints, at, helper, inline, kernel

FIXED = -1
#: An edge that would enter a stop of a directed problem by its exit. No move can afford it.
WRONG_WAY = 2**56

TABLE, DIRECTED, EUCLIDEAN, CEILING, ATT, MANHATTAN, MAXIMUM, GEO, XRAY1, XRAY2, ARC = range(11)


class Space(NamedTuple):
    size: int
    metric: int
    planar: bool  # EUCLIDEAN or CEILING in two dimensions, with no fixed edge and no dummy
    dummy: int  # the node at distance 0 from all others, or -1
    table: Ints  # TABLE: (size * size); DIRECTED: the stops' own matrix, of half the size
    points: Floats  # (size * 3)
    fixed: Ints  # (size * 2) each node's fixed neighbours, then -1
    diameter: float = 0.0  # for ARC, of the sphere that the points lie on


@inline
def distance(space: Space, a: int, b: int) -> int:
    if space.metric == TABLE:
        return at(space.table, a * space.size + b)
    if space.planar:
        dx = at(space.points, 3 * a) - at(space.points, 3 * b)
        dy = at(space.points, 3 * a + 1) - at(space.points, 3 * b + 1)
        length = math.sqrt(dx * dx + dy * dy)
        return int(length + 0.5) if space.metric == EUCLIDEAN else math.ceil(length)
    return _any_distance(space, a, b)


@helper
def _any_distance(space: Space, a: int, b: int) -> int:
    if at(space.fixed, 2 * a) == b or at(space.fixed, 2 * a + 1) == b:
        return FIXED
    metric, points = space.metric, space.points
    if metric == DIRECTED:
        # Node 2s is the entrance of stop s, and node 2s + 1 its exit.
        if (a ^ b) & 1 == 0:
            return WRONG_WAY
        origin, end = (a, b) if a & 1 else (b, a)
        return at(space.table, (origin >> 1) * (space.size >> 1) + (end >> 1))
    if a == space.dummy or b == space.dummy:
        return 0
    dx = abs(at(points, 3 * a) - at(points, 3 * b))
    dy = abs(at(points, 3 * a + 1) - at(points, 3 * b + 1))
    dz = abs(at(points, 3 * a + 2) - at(points, 3 * b + 2))
    if metric == EUCLIDEAN:
        return int(math.sqrt(dx * dx + dy * dy + dz * dz) + 0.5)
    if metric == ARC:
        sine = min(math.sqrt(dx * dx + dy * dy + dz * dz) / space.diameter, 1.0)
        # For short arcs the series is as exact as a float, and quicker.
        angle = sine + sine**3 * (1 / 6 + sine**2 * 3 / 40) if sine < 0.004 else math.asin(sine)
        return int(space.diameter * angle + 0.5)
    if metric == CEILING:
        return math.ceil(math.sqrt(dx * dx + dy * dy))
    if metric == ATT:
        return math.ceil(math.sqrt((dx * dx + dy * dy) / 10.0))
    if metric == MANHATTAN:
        return int(dx + dy + dz + 0.5)
    if metric == GEO:
        q1, q2, q3 = math.cos(dy), math.cos(dx), math.cos(at(points, 3 * a) + at(points, 3 * b))
        cosine = max(-1.0, min(1.0, 0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3)))
        return int(6378.388 * math.acos(cosine) + 1.0)
    if metric == MAXIMUM:
        return int(max(dx, dy, dz) + 0.5)
    dx = min(dx, abs(dx - 360.0))
    if metric == XRAY2:
        dx, dy, dz = dx / 1.25, dy / 1.5, dz / 1.15
    return int(100.0 * max(dx, dy, dz) + 0.5)


@kernel
def measure(space: Space, origins: Ints, ends: Ints, lengths: Ints) -> None:
    for i in range(len(lengths)):
        lengths[i] = distance(space, origins[i], ends[i])
