"""Distance functions on arrays of points. TSPLIB's are as its specification defines them.

The checker recounts with these. The search has its own compiled form, in ``tour.space``.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: A row for each point, and a column for each axis.
Points = NDArray[np.float64]
Distances = NDArray[np.float64]

#: Straight lines, which are not rounded.
PLANE = "PLANE"
#: Straight lines cut down to one decimal, as is usual for Solomon's instances.
TENTHS = "TENTHS"
#: Kilometres along great circles, between degrees of latitude and longitude. Not rounded.
SPHERE = "SPHERE"
#: TSPLIB's whole kilometres, between latitudes and longitudes that are written degrees.minutes.
GEO = "GEO"
#: The mean radius in km, and the one that TSPLIB takes.
EARTH_RADIUS = 6371.0088
_GEO_RADIUS = 6378.388


class Metric(NamedTuple):
    """A way to measure legs."""

    dimensions: int  #: how many coordinates a TSPLIB file gives for each point
    distance: Callable[[Points, Points], Distances]  #: between two arrays of points, row by row


def geo_radians(points: Points) -> Points:
    """Convert degrees.minutes. The published optima need this short pi and cut-off degrees."""
    degrees = np.trunc(points)
    return 3.141592 * (degrees + 5.0 * (points - degrees) / 3.0) / 180.0


def _rounded(values: Distances) -> Distances:
    """Round halves up, as TSPLIB does. numpy would round them to the even number."""
    return np.floor(values + 0.5)


def _squared(a: Points, b: Points) -> Distances:
    steps = a - b
    total = np.zeros(len(a))
    for axis in range(a.shape[1]):
        total += steps[:, axis] ** 2
    return total


def _straight(a: Points, b: Points) -> Distances:
    return np.sqrt(_squared(a, b))


def _euclidean(a: Points, b: Points) -> Distances:
    return _rounded(_straight(a, b))


def _tenths(a: Points, b: Points) -> Distances:
    return np.floor(np.sqrt(100.0 * _squared(a, b))) / 10.0


def _ceiling(a: Points, b: Points) -> Distances:
    return np.ceil(_straight(a, b))


def _pseudo_euclidean(a: Points, b: Points) -> Distances:
    return np.ceil(np.sqrt(_squared(a, b) / 10.0))


def _manhattan(a: Points, b: Points) -> Distances:
    return _rounded(np.abs(a - b).sum(axis=1))


def _maximum(a: Points, b: Points) -> Distances:
    return _rounded(np.abs(a - b).max(axis=1))


def _geographical(a: Points, b: Points) -> Distances:
    latitude_a, longitude_a = geo_radians(a).T
    latitude_b, longitude_b = geo_radians(b).T
    # The names are those of the specification.
    q1 = np.cos(longitude_a - longitude_b)
    q2 = np.cos(latitude_a - latitude_b)
    q3 = np.cos(latitude_a + latitude_b)
    cosine = np.clip(0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3), -1.0, 1.0)
    return np.floor(_GEO_RADIUS * np.arccos(cosine) + 1.0)


def _slowest_motor(speeds: tuple[float, float, float], a: Points, b: Points) -> Distances:
    """Return how long a diffractometer takes to turn three angles. The first goes either way."""
    turns = np.abs(a - b)
    turns[:, 0] = np.minimum(turns[:, 0], np.abs(turns[:, 0] - 360.0))
    return _rounded(100.0 * (turns / speeds).max(axis=1))


def _great_circle(a: Points, b: Points) -> Distances:
    """Measure by Vincenty's form for a sphere, which keeps its digits for near and far points."""
    northward, eastward = np.radians(b - a).T
    latitude_a = np.radians(a[:, 0])
    latitude_b = np.radians(b[:, 0])
    sag = 2 * np.cos(latitude_b) * np.sin(eastward / 2) ** 2
    sine = np.hypot(
        np.cos(latitude_b) * np.sin(eastward), np.sin(northward) + np.sin(latitude_a) * sag
    )
    cosine = np.cos(northward) - np.cos(latitude_a) * sag
    return EARTH_RADIUS * np.arctan2(sine, cosine)


TSPLIB_METRICS = {
    "EUC_2D": Metric(2, _euclidean),
    "EUC_3D": Metric(3, _euclidean),
    "MAN_2D": Metric(2, _manhattan),
    "MAN_3D": Metric(3, _manhattan),
    "MAX_2D": Metric(2, _maximum),
    "MAX_3D": Metric(3, _maximum),
    "CEIL_2D": Metric(2, _ceiling),
    "ATT": Metric(2, _pseudo_euclidean),
    GEO: Metric(2, _geographical),
    "XRAY1": Metric(3, partial(_slowest_motor, (1.0, 1.0, 1.0))),
    "XRAY2": Metric(3, partial(_slowest_motor, (1.25, 1.5, 1.15))),
}
METRICS = TSPLIB_METRICS | {
    PLANE: Metric(2, _straight),
    TENTHS: Metric(2, _tenths),
    SPHERE: Metric(2, _great_circle),
}
