"""Draws the numbered map of one vehicle's route."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from portfolio.core.charts import GREY, MOST_SHAPES
from portfolio.problems.routing.flat_map import ESTIMATED
from portfolio.problems.routing.fleet.handout.colours import INK
from portfolio.problems.routing.fleet.handout.route_layout import DISC, RouteLayout
from portfolio.problems.routing.metrics import EARTH_RADIUS

#: The height in points of the line of remarks below the map, with the figure's margins.
_REMARK_POINTS = 24
#: The stops of other routes help to find one's way, unless there are more than this.
_MOST_OTHER_STOPS = 300
#: An arrowhead that points along x, and the shortest leg that has room for one.
_ARROWHEAD = np.array([6, -5 + 4.5j, -2.5, -5 - 4.5j])
_SHORTEST_WITH_ARROW = DISC + 12
#: On a leg that leaves the map, the arrowhead is so far from the stop.
_ARROW_FROM_STOP = DISC + 4
_KM_PER_DEGREE = math.radians(EARTH_RADIUS)
_LONGEST_SCALE_BAR = 110


def route_map_inches(layout: RouteLayout) -> float:
    """Return the height of the figure."""
    return (layout.frame.height + _REMARK_POINTS) / 72


def draw_route(layout: RouteLayout, colour: str, axes: Axes) -> None:
    """Draw a route. The axes count points, so that the layout's distances hold."""
    frame = layout.frame
    if len(layout.whole.points) <= _MOST_OTHER_STOPS:
        others = frame.placed(np.delete(layout.whole.points, layout.timetable.visits, axis=0))
        axes.plot(*others[frame.shows(others)].T, "o", color="#cbd2da", ms=3.5, mew=0, zorder=1)
    axes.plot(*layout.places.T, color=colour, lw=1.6, zorder=2)
    _draw_arrows(layout, colour, axes)
    _draw_numbers(layout, colour, axes)
    axes.plot(*layout.depots.T, "s", color=INK, mec="white", ms=13, zorder=4)
    if layout.whole.is_in_degrees:
        _draw_scale_bar(layout, axes)
    axes.set(xlim=(0, frame.width), ylim=(0, frame.height), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color="#cbd2da")
    axes.set_xlabel("; ".join(_remarks(layout)), loc="left", fontsize=9, color=INK)


def _draw_arrows(layout: RouteLayout, colour: str, axes: Axes) -> None:
    """Draw an arrowhead on each leg that is long enough."""
    # As complex numbers, arrowheads are turned by multiplying.
    places = layout.places[:, 0] + 1j * layout.places[:, 1]
    legs = np.diff(places)
    lengths = np.abs(legs)
    is_shown = layout.frame.shows(layout.places)
    # Short of halfway, so that the arrowheads of a way there and back do not meet.
    along = np.where(lengths > 3 * _SHORTEST_WITH_ARROW, 0.45, 0.5) * lengths
    along = np.where(is_shown[1:], along, _ARROW_FROM_STOP)
    along = np.where(is_shown[:-1], along, lengths - _ARROW_FROM_STOP)
    chosen = np.flatnonzero(lengths >= _SHORTEST_WITH_ARROW)[:MOST_SHAPES]
    directions = legs[chosen] / lengths[chosen]
    middles = places[chosen] + along[chosen] * directions
    heads = middles[:, None] + directions[:, None] * _ARROWHEAD
    corners: Any = np.stack((heads.real, heads.imag), axis=2)
    axes.add_collection(PolyCollection(corners, fc=colour, lw=0, zorder=2), autolim=False)


def _draw_numbers(layout: RouteLayout, colour: str, axes: Axes) -> None:
    """Draw a full disc on a stop, or a hollow one beside it, with a thin line to the stop's dot."""
    stops = layout.places[layout.numbered]
    discs = layout.discs
    is_moved = (discs != stops).any(axis=1)
    lines: Any = np.stack((stops[is_moved], discs[is_moved]), axis=1)
    axes.add_collection(LineCollection(lines, color=GREY, lw=0.7, zorder=3), autolim=False)
    axes.plot(*stops[is_moved].T, "o", color=colour, mec="white", mew=0.5, ms=5.5, zorder=5)
    for chosen, fill in (~is_moved, colour), (is_moved, "white"):
        axes.plot(*discs[chosen].T, "o", mfc=fill, mec=colour, ms=DISC - 1, zorder=6)
    for number, (x, y), moved in zip(layout.numbered.tolist(), discs, is_moved, strict=True):
        axes.text(
            x,
            y - 0.5,
            str(number),
            color=INK if moved else "white",
            fontsize=min(9.5, 22 / len(str(number))),
            fontweight="bold",
            ha="center",
            va="center_baseline",
            in_layout=False,
            zorder=7,
        )


def _draw_scale_bar(layout: RouteLayout, axes: Axes) -> None:
    """Draw a round number of kilometres in the lower left corner."""
    if not np.ptp(layout.places, axis=0).any():
        return
    points_per_km = layout.frame.scale[1] / _KM_PER_DEGREE
    longest = _LONGEST_SCALE_BAR / points_per_km
    power = 10.0 ** math.floor(math.log10(longest))
    km = max(digit * power for digit in (0.5, 1, 2, 5) if digit * power <= longest)
    end = 8 + km * points_per_km
    axes.plot([8, end], [9, 9], color=INK, lw=1, marker="|", ms=5)
    axes.text(end + 5, 9, f"{km:g} km", fontsize=9, color=INK, va="center", in_layout=False)


def _remarks(layout: RouteLayout) -> list[str]:
    """Return what is needed to read the map."""
    stops = len(layout.timetable.route.stops)
    is_shown = layout.frame.shows(layout.depots)
    if not is_shown.all():
        remarks = ["the depot is off the map" if len(is_shown) == 1 else "a depot is off the map"]
    else:
        remarks = ["■ depot"]
    if len(layout.timetable.visits) == stops + 1:
        remarks.append(f"the route ends at stop {stops}")
    if len(layout.numbered) < stops:
        remarks.append("only some stops are numbered")
    if layout.whole.titles is None:
        remarks.append(ESTIMATED)
    return remarks
