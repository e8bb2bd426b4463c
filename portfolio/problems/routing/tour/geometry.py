"""Finds the stops that lie close together, on the plane or the globe.

scipy is imported late, since that takes longer than a small solve.
"""

from itertools import combinations

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.metrics import GEO, SPHERE, geo_radians

#: Up to so many stops, weighing all pairs takes less time than importing scipy.
_FEW_STOPS = 100


def uses_geometry(instance: RoutingData) -> bool:
    """Tell whether near stops are to be found from their coordinates."""
    return instance.metric != EXPLICIT and instance.size > _FEW_STOPS


def is_on_globe(instance: RoutingData) -> bool:
    """Tell whether legs are measured between latitudes and longitudes."""
    return instance.metric in (GEO, SPHERE)


def embedding(instance: RoutingData) -> Floats:
    """Return points that are close in a straight line where the instance's are close.

    Places on the globe become points on the unit sphere.
    """
    if not is_on_globe(instance):
        return instance.points
    to_radians = geo_radians if instance.metric == GEO else np.radians
    latitude, longitude = to_radians(instance.points).T
    from_axis = np.cos(latitude)
    return np.column_stack(
        (from_axis * np.cos(longitude), from_axis * np.sin(longitude), np.sin(latitude))
    )


def order_by_locality(points: Floats) -> Ints:
    """Return an order of the points in which those that are near in space tend to be near."""
    from scipy.spatial import KDTree

    return KDTree(points, leafsize=4, compact_nodes=False).indices


def nearest_pairs(points: Floats, count: int) -> Ints:
    """Return rows of two indices that pair each point with itself and its ``count`` nearest."""
    from scipy.spatial import KDTree

    count = min(count + 1, len(points))
    _, nearest = KDTree(points, balanced_tree=False).query(points, count)
    return np.column_stack((np.arange(len(points)).repeat(count), nearest.ravel()))


def delaunay_pairs(points: Floats, on_sphere: bool) -> Ints:
    """Return the edges of the Delaunay graph as rows of two indices, many of them twice."""
    from scipy.spatial import Delaunay, QhullError

    if on_sphere:
        points = _stereographic(points)
    try:
        cells = Delaunay(points - points.mean(axis=0), qhull_options="QJ").simplices
    except QhullError:
        return np.empty((0, 2), np.int64)  # too few points, or all on one spot
    return np.concatenate([cells[:, pair] for pair in combinations(range(cells.shape[1]), 2)])


def _stereographic(points: Floats) -> Floats:
    """Flatten the sphere around the points' middle. Circles stay circles, so triangles stay."""
    middle = points.mean(axis=0) + 1e-9
    _, _, directions = np.linalg.svd(middle[None])
    tangents = directions[1:]
    height = points @ middle / np.linalg.norm(middle)
    return points @ tangents.T / (1.0001 + height[:, None])
