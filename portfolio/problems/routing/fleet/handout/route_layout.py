"""Where one route lies on its map, and where its numbers can be read. Lengths are in points."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from portfolio.problems.routing.flat_map import FlatMap
from portfolio.problems.routing.fleet.data import Indices
from portfolio.problems.routing.fleet.timetable import Timetable

Places = NDArray[np.float64]
#: The diameter of the disc on which a number stands.
DISC = 18.0
_WIDTH = 700.0
_MARGIN = 24.0
#: The height of a map: it grows with the number of stops, within these limits.
_LOWEST = 200.0
_USUAL_HEIGHT = 380.0
_TALLEST = 700.0
_HEIGHT_PER_STOP = 7.0
#: A longer route has a number only at every second stop, or third, and so on.
_MOST_NUMBERS = 250
#: A depot is left off the map if so many stops are crowded, and that draws them so much larger.
_CROWDED_SHARE = 0.5
_WORTHWHILE_ZOOM = 2.0
_SAMPLES_OF_LINE = 3000


@dataclass(frozen=True)
class Frame:
    """The part of the whole map that a route's map shows."""

    middle: Places  #: on the whole map
    scale: Places  #: points for a unit of x, and of y
    height: float
    width: float = _WIDTH

    @classmethod
    def around(cls, points: Places, aspect: float, tallest: float) -> "Frame":
        """Return the frame that draws these points as large as it can."""
        extent = np.ptp(points, axis=0) * (1, aspect)
        room = np.array([_WIDTH, tallest]) - 2 * _MARGIN
        scale = 1 / ((extent / room).max() or 1.0)
        height = max(extent[1] * scale + 2 * _MARGIN, _LOWEST)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        return cls(middle, np.array([scale, scale * aspect]), float(height))

    def placed(self, points: Places) -> Places:
        """Return where points of the whole map are, from the frame's lower left corner."""
        return (points - self.middle) * self.scale + (self.width / 2, self.height / 2)

    def shows(self, places: Places) -> NDArray[np.bool_]:
        """Tell for each place whether it is within the frame."""
        x, y = places.T
        return np.asarray((x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.height))


@dataclass(frozen=True, eq=False)
class RouteLayout:
    """One route on a map of its own."""

    whole: FlatMap
    timetable: Timetable

    @cached_property
    def frame(self) -> Frame:
        stops = self.whole.points[self.timetable.route.stops]
        tallest = float(np.clip(_HEIGHT_PER_STOP * len(stops), _USUAL_HEIGHT, _TALLEST))
        with_depots = Frame.around(
            self.whole.points[self.timetable.visits], self.whole.aspect, tallest
        )
        if not np.ptp(stops, axis=0).any():
            return with_depots
        close_up = Frame.around(stops, self.whole.aspect, tallest)
        is_crowded = _are_crowded(with_depots.placed(stops)).mean() > _CROWDED_SHARE
        is_worthwhile = close_up.scale[0] > _WORTHWHILE_ZOOM * with_depots.scale[0]
        return close_up if is_crowded and is_worthwhile else with_depots

    @cached_property
    def places(self) -> Places:
        """Per visit, those to depots included."""
        return self.frame.placed(self.whole.points[self.timetable.visits])

    @cached_property
    def numbered(self) -> Indices:
        """The visits that get a number, which is their place among the visits."""
        count = len(self.timetable.route.stops)
        step = math.ceil(count / _MOST_NUMBERS)
        return np.unique(np.r_[1, np.arange(step, count, step), count])

    @cached_property
    def depots(self) -> Places:
        """Where the route starts, and where it ends if that is another depot."""
        visits = self.timetable.visits
        returns = len(visits) == len(self.timetable.route.stops) + 2
        return self.places[[0, -1] if returns and visits[0] != visits[-1] else [0]]

    @cached_property
    def discs(self) -> Places:
        """Where each number stands: on its stop if there is room, or else on a spot nearby."""
        stops = self.places[self.numbered]
        marks = np.vstack((stops, self.depots))
        is_crowded = _are_crowded(marks)[: len(stops)]
        discs = stops.copy()
        if is_crowded.any():
            spots = _spots(self.frame)
            is_dot = np.append(is_crowded, np.zeros(len(self.depots), bool))
            needed = np.where(is_dot, 0.7 * DISC, DISC + 1)
            spots = spots[(cdist(spots, marks) >= needed).all(axis=1)]
            lengths = cdist(stops[is_crowded], spots)
            # A disc on a leg would look like a stop of it.
            lengths += DISC * _are_on_line(spots, self.places)
            # The lines to the spots would never cross if their total length were least. The power
            # allows a few crossings, so that no line gets very long.
            moved, chosen = linear_sum_assignment(lengths**1.2)
            discs[np.flatnonzero(is_crowded)[moved]] = spots[chosen]
        return discs


def _are_crowded(places: Places) -> NDArray[np.bool_]:
    """Tell for each place whether a disc on it would overlap one on another."""
    distances, _ = KDTree(places).query(places, k=2)
    return np.asarray(distances[:, 1] < DISC)


def _are_on_line(spots: Places, corners: Places) -> NDArray[np.bool_]:
    """Tell for each spot whether a disc on it would touch the line through these corners."""
    along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    samples = np.linspace(0, along[-1], _SAMPLES_OF_LINE)
    line = np.column_stack([np.interp(samples, along, axis) for axis in corners.T])
    distances, _ = KDTree(line).query(spots, distance_upper_bound=DISC / 2)
    return np.asarray(np.isfinite(distances))


def _spots(frame: Frame) -> Places:
    """Return a honeycomb of spots within the frame, on which discs do not touch."""
    step = DISC + 1.5
    columns = np.arange(step / 2, frame.width - step, step)
    rows = np.arange(step / 2, frame.height - step / 2, step * math.sqrt(3) / 2)
    x, y = np.meshgrid(columns, rows)
    x[1::2] += step / 2
    return np.column_stack((x.ravel(), y.ravel()))
