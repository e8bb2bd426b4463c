"""Lays stops out on a flat map, for the pictures of tours and of a fleet's routes."""

import math
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.charts import plain
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.metrics import GEO, SPHERE, geo_radians
from portfolio.problems.routing.scaling import estimated_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ESTIMATED = "positions are estimated from the matrix"


class FlatMap(msgspec.Struct, frozen=True):
    """Where stops are drawn."""

    points: NDArray[np.float64]  #: x and y of each stop
    titles: tuple[str, str] | None  #: of the axes; None where points are estimated from a matrix
    aspect: float = 1.0  #: how much longer a unit of y is drawn than one of x
    is_in_degrees: bool = False

    def inches(self, lowest: float, tallest: float) -> float:
        """Return the height of a chart that suits the map's shape, within these limits."""
        width, height = np.ptp(self.points, axis=0).tolist()
        return float(np.clip(1 + 9 * self.aspect * height / (width or 1e-300), lowest, tallest))

    def draw_axes(self, axes: "Axes") -> None:
        """Give the axes their aspect and their titles."""
        axes.set_aspect(self.aspect, adjustable="datalim")
        if self.titles is None:
            axes.set(xticks=[], yticks=[], xlabel=ESTIMATED)
        else:
            axes.set(xlabel=plain(self.titles[0]), ylabel=plain(self.titles[1]))
            axes.ticklabel_format(useOffset=False)


def flat_map(instance: RoutingData) -> FlatMap:
    """Return the map of all stops, in the user's order."""
    coordinates = instance.coordinates
    if coordinates is None:
        assert instance.costs is not None
        return FlatMap(estimated_points(instance.costs), titles=None)
    points = coordinates.points
    if coordinates.metric not in (SPHERE, GEO):
        x_title, y_title, *_ = coordinates.titles or ("x", "y")
        return FlatMap(points[:, :2], (x_title, y_title))
    if coordinates.metric == GEO:
        points = np.degrees(geo_radians(points))
    latitude, longitude = points.T
    # Places on both sides of the antimeridian stay together when longitudes run from 0 to 360.
    longitude = min(longitude, longitude % 360, key=np.ptp)
    aspect = 1 / max(math.cos(math.radians(latitude.mean())), 0.2)
    points = np.column_stack((longitude, latitude))
    return FlatMap(points, ("longitude", "latitude"), aspect, is_in_degrees=True)
