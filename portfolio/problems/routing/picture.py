"""Draws a tour."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Solution
from portfolio.core.charts import BLUE, MOST_SHAPES, RED, Chart, plain
from portfolio.io.names import Name
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.metrics import GEO, SPHERE, geo_radians
from portfolio.problems.routing.scaling import estimated_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREEN = "#2f855a"
#: Up to these sizes, stops get their names, a smaller figure, and dots.
_NAMED_STOPS = 60
_FEW_STOPS = 200
_DOTTED_STOPS = 2000
_NAMES_PER_SPOT = 4


class Route(msgspec.Struct, frozen=True):
    """A tour on a flat map."""

    points: NDArray[np.float64]  #: x and y of each stop, in the order of travel
    names: Sequence[Name]
    is_closed: bool
    titles: tuple[str, str] | None  #: of the axes; None where points are estimated from a matrix
    aspect: float = 1.0  #: how much longer a unit of y is drawn than one of x


def route_of(instance: RoutingData, tour: Solution) -> Route:
    """Lay a tour out on a flat map."""
    names = [instance.stops[stop] for stop in tour.tolist()]
    is_closed = not instance.open
    coordinates = instance.coordinates
    if coordinates is None:
        assert instance.costs is not None
        return Route(estimated_points(instance.costs)[tour], names, is_closed, titles=None)
    points = coordinates.points[tour]
    if coordinates.metric not in (SPHERE, GEO):
        x_title, y_title, *_ = coordinates.titles or ("x", "y")
        return Route(points[:, :2], names, is_closed, (x_title, y_title))
    if coordinates.metric == GEO:
        points = np.degrees(geo_radians(points))
    latitude, longitude = points.T
    # Places on both sides of the antimeridian stay together when longitudes run from 0 to 360.
    longitude = min(longitude, longitude % 360, key=np.ptp)
    aspect = 1 / max(math.cos(math.radians(latitude.mean())), 0.2)
    points = np.column_stack((longitude, latitude))
    return Route(points, names, is_closed, ("longitude", "latitude"), aspect)


def route_chart(route: Route) -> Chart:
    """Return the chart of a route, as tall as its shape asks for."""
    width, height = np.ptp(route.points, axis=0).tolist()
    inches = float(np.clip(1 + 9 * route.aspect * height / (width or 1e-300), 4, 10))
    if len(route.points) < _FEW_STOPS:
        inches = min(inches, 6.5)
    return Chart("solution", "The tour", partial(_draw, route), inches)


def _draw(route: Route, axes: "Axes") -> None:
    _draw_legs(route, axes)
    is_named = len(route.points) <= _NAMED_STOPS
    if is_named:
        _draw_names(route, axes)
    if 1 < len(route.points) <= _DOTTED_STOPS:
        _draw_direction(route, axes)
    axes.set_aspect(route.aspect, adjustable="datalim")
    axes.margins(0.08 if is_named else 0.02)
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    if route.titles is None:
        axes.set(xticks=[], yticks=[], xlabel="positions are estimated from the matrix")
    else:
        axes.set(xlabel=plain(route.titles[0]), ylabel=plain(route.titles[1]))
        axes.ticklabel_format(useOffset=False)


def _draw_legs(route: Route, axes: "Axes") -> None:
    """Draw the line, its stops and its ends. The more stops, the finer they are."""
    size = len(route.points)
    line = np.vstack((route.points, route.points[:1])) if route.is_closed else route.points
    x, y = line.T
    width = float(np.clip(40 / np.sqrt(size), 0.5, 1.5))
    axes.plot(x, y, color=BLUE, linewidth=width, rasterized=size > 40 * MOST_SHAPES)
    if size <= _DOTTED_STOPS:
        axes.plot(x, y, "o", color=BLUE, markersize=float(np.clip(60 / np.sqrt(size), 1.5, 5)))
    axes.plot(x[:1], y[:1], "s", color=RED, markersize=8, label="start")
    if not route.is_closed:
        axes.plot(x[-1:], y[-1:], "D", color=_GREEN, markersize=7, label="end")


def _draw_names(route: Route, axes: "Axes") -> None:
    """Write the stops' names, one below the other where they share a spot."""
    names_at: dict[tuple[float, float], list[str]] = {}
    for name, (x, y) in zip(route.names, route.points.tolist(), strict=True):
        names_at.setdefault((x, y), []).append(plain(name))
    for spot, names in names_at.items():
        label = "\n".join(names[:_NAMES_PER_SPOT])
        axes.annotate(label, spot, (5, 5), textcoords="offset points", fontsize=9)


def _draw_direction(route: Route, axes: "Axes") -> None:
    """Draw an arrow halfway along the first leg."""
    first, second = route.points[:2]
    halfway = (first + second) / 2
    axes.annotate("", tuple(halfway), tuple(first), arrowprops={"arrowstyle": "-|>", "color": RED})
