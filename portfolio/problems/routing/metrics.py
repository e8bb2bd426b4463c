"""Distance functions on arrays of points. TSPLIB's are as its specification defines them.

The checker recounts with these. The search has its own compiled form, in ``space``.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
#: Distances that are not rounded: straight lines, and kilometres between degrees of latitude and
#: longitude.
PLANE, SPHERE = "PLANE", "SPHERE"
EARTH_RADIUS = 6371.0088


class Metric(NamedTuple):
    dimensions: int
    distance: Callable[[Points, Points], Points]


def radians(points: Points) -> Points:
    """Convert degrees.minutes. The published optima need this short pi and cut-off degrees."""
    degrees = np.trunc(points)
    return 3.141592 * (degrees + 5.0 * (points - degrees) / 3.0) / 180.0


def _nearest(values: Points) -> Points:
    return np.floor(values + 0.5)


def _squared(a: Points, b: Points) -> Points:
    steps = a - b
    return sum((steps[:, axis] ** 2 for axis in range(a.shape[1])), np.zeros(len(a)))


def _euclidean(a: Points, b: Points) -> Points:
    return _nearest(np.sqrt(_squared(a, b)))


def _manhattan(a: Points, b: Points) -> Points:
    return _nearest(np.abs(a - b).sum(axis=1))


def _maximum(a: Points, b: Points) -> Points:
    return _nearest(np.abs(a - b).max(axis=1))


def _geographical(a: Points, b: Points) -> Points:
    a, b = radians(a), radians(b)
    q1 = np.cos(a[:, 1] - b[:, 1])
    q2 = np.cos(a[:, 0] - b[:, 0])
    q3 = np.cos(a[:, 0] + b[:, 0])
    cosine = np.clip(0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3), -1.0, 1.0)
    return np.floor(6378.388 * np.arccos(cosine) + 1.0)


def _diffractometer(*speeds: float) -> Metric:
    def slowest_motor(a: Points, b: Points) -> Points:
        turns = np.abs(a - b)
        turns[:, 0] = np.minimum(turns[:, 0], np.abs(turns[:, 0] - 360.0))
        return _nearest(100.0 * (turns / speeds).max(axis=1))

    return Metric(3, slowest_motor)


def _great_circle(a: Points, b: Points) -> Points:
    """Vincenty's form for a sphere, which keeps its digits for near and far points alike."""
    (north, east), start, end = np.radians(b - a).T, np.radians(a[:, 0]), np.radians(b[:, 0])
    sag = 2 * np.cos(end) * np.sin(east / 2) ** 2
    across = np.hypot(np.cos(end) * np.sin(east), np.sin(north) + np.sin(start) * sag)
    return EARTH_RADIUS * np.arctan2(across, np.cos(north) - np.cos(start) * sag)


TSPLIB_METRICS = {
    "EUC_2D": Metric(2, _euclidean),
    "EUC_3D": Metric(3, _euclidean),
    "MAN_2D": Metric(2, _manhattan),
    "MAN_3D": Metric(3, _manhattan),
    "MAX_2D": Metric(2, _maximum),
    "MAX_3D": Metric(3, _maximum),
    "CEIL_2D": Metric(2, lambda a, b: np.ceil(np.sqrt(_squared(a, b)))),
    "ATT": Metric(2, lambda a, b: np.ceil(np.sqrt(_squared(a, b) / 10.0))),
    "GEO": Metric(2, _geographical),
    "XRAY1": _diffractometer(1.0, 1.0, 1.0),
    "XRAY2": _diffractometer(1.25, 1.5, 1.15),
}
METRICS = TSPLIB_METRICS | {
    PLANE: Metric(2, lambda a, b: np.sqrt(_squared(a, b))),
    SPHERE: Metric(2, _great_circle),
}
