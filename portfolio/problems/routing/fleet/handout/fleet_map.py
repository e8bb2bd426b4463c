"""Draws all routes on one map, with the depots and the unserved stops."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from scipy.spatial import KDTree

from portfolio.core.charts import MOST_SHAPES, RED, plain
from portfolio.problems.routing.flat_map import FlatMap
from portfolio.problems.routing.fleet.data import Indices
from portfolio.problems.routing.fleet.handout.colours import INK, colour_of
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.route_layout import Frame
from portfolio.problems.time_charts import draw_legend

#: Up to so many routes, depots and unserved stops are named on the map.
_MOST_NAMED = 12
#: With more routes, the legs to and from depots are faint, or they would hide all else.
_FEW_ROUTES = 8
_FEW_STOPS = 200
#: Dots for more stops than this are drawn as pixels.
_MOST_DOTS = 1500
#: About how wide a letter of a name is, and how high a line.
_LETTER_POINTS = 7
_LINE_POINTS = 12


def fleet_map_inches(whole: FlatMap) -> float:
    """Return the height of the figure."""
    return whole.inches(4, 6.5 if len(whole.points) < _FEW_STOPS else 9)


def draw_fleet(dispatch: Dispatch, whole: FlatMap, axes: Axes) -> None:
    """Draw each route in its colour."""
    _draw_routes(dispatch, whole, axes)
    depots = dispatch.fleet.depots
    unserved = dispatch.unserved
    legend = axes.plot(
        *whole.points[depots].T, "s", color=INK, mec="white", ms=10, zorder=5, label="depot"
    )
    if len(depots) > 1:
        _name_stops(dispatch, whole, depots, INK, axes)
    if len(unserved):
        legend += axes.plot(
            *whole.points[unserved].T,
            "X",
            color=RED,
            mec="white",
            mew=0.5,
            ms=float(np.clip(100 / np.sqrt(len(unserved)), 4, 12)),
            zorder=4,
            label="not served",
            rasterized=len(unserved) > _MOST_DOTS,
        )
        _name_stops(dispatch, whole, unserved, RED, axes)
    if 1 < len(dispatch.timetables) <= _MOST_NAMED:
        _name_routes(dispatch, whole, axes)
    whole.draw_axes(axes)
    axes.margins(0.07 if len(dispatch.timetables) <= _MOST_NAMED else 0.02)
    draw_legend(legend, axes)


def _draw_routes(dispatch: Dispatch, whole: FlatMap, axes: Axes) -> None:
    """Draw the lines and their stops. The more stops, the finer they are."""
    routes = len(dispatch.timetables)
    if not routes:
        return
    size = len(whole.points)
    colours = [colour_of(route) for route in range(routes)]
    with_depots = [whole.points[each.visits] for each in dispatch.timetables]
    stops = [whole.points[each.route.stops] for each in dispatch.timetables]
    width = float(np.clip(35 / np.sqrt(size), 0.5, 1.6))
    opacity = 1.0 if routes <= _FEW_ROUTES else float(np.clip(6 / routes, 0.06, 0.35))
    for lines, alpha in (with_depots, opacity), (stops, 1.0):
        collection = LineCollection(lines, colors=colours, lw=width, alpha=alpha)
        collection.set_rasterized(size > MOST_SHAPES)
        axes.add_collection(collection)
    x, y = np.vstack(stops).T
    axes.scatter(
        x,
        y,
        s=float(np.clip(55 / np.sqrt(size), 1.2, 5.5)) ** 2,
        c=np.repeat(to_rgba_array(colours), [len(each) for each in stops], axis=0),
        lw=0,
        zorder=2,
        rasterized=size > _MOST_DOTS,
    )


def _name_routes(dispatch: Dispatch, whole: FlatMap, axes: Axes) -> None:
    """Write each vehicle's name by the stop of its route that is farthest from all others."""
    points = whole.points * (1, whole.aspect)
    for route, timetable in enumerate(dispatch.timetables):
        stops = timetable.route.stops
        distances, _ = KDTree(np.delete(points, stops, axis=0)).query(points[stops])
        stop = stops[np.argmax(distances)]
        # The name lies on the side away from the rest of the route.
        is_right, is_above = points[stop] >= points[timetable.visits].mean(axis=0)
        axes.annotate(
            plain(timetable.vehicle, 20),
            tuple(whole.points[stop]),
            (5 if is_right else -5, 5 if is_above else -5),
            textcoords="offset points",
            ha="left" if is_right else "right",
            va="bottom" if is_above else "top",
            color="white",
            fontsize=9,
            fontweight="bold",
            bbox={"boxstyle": "round,pad=0.25", "fc": colour_of(route), "lw": 0},
            zorder=3,
        )


def _name_stops(
    dispatch: Dispatch, whole: FlatMap, stops: Indices, colour: str, axes: Axes
) -> None:
    """Write the names of a few stops, but none that would cover another of them."""
    if len(stops) > _MOST_NAMED:
        return
    height = 72 * (fleet_map_inches(whole) - 1)
    places = Frame.around(whole.points, whole.aspect, height).placed(whole.points[stops])
    for index, stop in enumerate(stops.tolist()):
        name = plain(dispatch.instance.stops[stop], 20)
        right, up = (np.delete(places, index, axis=0) - places[index]).T
        length = _LETTER_POINTS * (len(name) + 2)
        if ((right >= 0) & (right < length) & (np.abs(up) < _LINE_POINTS)).any():
            continue
        axes.annotate(
            name,
            tuple(whole.points[stop]),
            (8, 0),
            textcoords="offset points",
            va="center",
            color=colour,
            fontsize=9,
            fontweight="bold",
            bbox={"boxstyle": "square,pad=0.1", "fc": "white", "alpha": 0.75, "lw": 0},
            zorder=6,
        )
