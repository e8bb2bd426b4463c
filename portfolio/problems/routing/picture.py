"""Draws a tour."""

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
from portfolio.problems.routing.flat_map import FlatMap, flat_map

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

    map: FlatMap
    tour: Solution
    names: Sequence[Name]  #: in the order of travel
    is_closed: bool

    @property
    def points(self) -> NDArray[np.float64]:
        """The x and y of each stop, in the order of travel."""
        return self.map.points[self.tour]


def route_of(instance: RoutingData, tour: Solution) -> Route:
    """Lay a tour out on a flat map."""
    names = [instance.stops[stop] for stop in tour.tolist()]
    return Route(flat_map(instance), tour, names, is_closed=not instance.open)


def route_chart(route: Route) -> Chart:
    """Return the chart of a route, as tall as its shape asks for."""
    inches = route.map.inches(4, 6.5 if len(route.tour) < _FEW_STOPS else 10)
    return Chart("solution", "The tour", partial(_draw, route), inches)


def _draw(route: Route, axes: "Axes") -> None:
    _draw_legs(route, axes)
    is_named = len(route.points) <= _NAMED_STOPS
    if is_named:
        _draw_names(route, axes)
    if 1 < len(route.points) <= _DOTTED_STOPS:
        _draw_direction(route, axes)
    route.map.draw_axes(axes)
    axes.margins(0.08 if is_named else 0.02)
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))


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
