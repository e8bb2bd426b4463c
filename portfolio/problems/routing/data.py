"""A routing problem as the user stated it. It knows no file and no solver.

Make it with the functions of ``building``, which check the values. Records store the fields by
name, so a new field needs a default, and a renamed one a migration.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name, Names
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet
from portfolio.problems.routing.metrics import METRICS

#: The metric of an instance whose legs are listed in a matrix. The word is TSPLIB's.
EXPLICIT = "EXPLICIT"

# The features of an instance. An arm is offered only instances all of whose features it honours.
ONE_WAY_LEGS = "one-way legs"
FORBIDDEN_LEGS = "forbidden legs"
FIXED_EDGES = "fixed edges"
OPEN_PATH = "open path"
# Those that only an instance with a fleet has.
CAPACITIES = "capacities"
SEVERAL_LOADS = "several kinds of load"
TIME_WINDOWS = "time windows"
MIXED_FLEET = "vehicles that differ"
FIXED_COSTS = "fixed costs"
OPEN_ROUTES = "routes that do not return"

SolutionFormat = Literal["table", "tsplib"]


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Where the stops are."""

    points: NDArray[np.float64]  #: (stops, axes): x, y and perhaps z, or latitude and longitude
    metric: str  #: a key of ``METRICS``, which says what the numbers mean
    titles: Sequence[str] = ()  #: the user's name for each axis, if they have any


@dataclass(frozen=True, eq=False)
class RoutingData:
    """Stops, and the legs between them. Stops are indexed from 0, in the user's order.

    It has ``costs``, ``coordinates`` or both. With both, the coordinates only give the map.
    """

    name: str
    stops: Sequence[Name]  #: each stop's name
    coordinates: Coordinates | None = None
    #: (stops, stops), with a row for each origin. The diagonal is 0, and infinity forbids a leg.
    costs: NDArray[np.float64] | None = None
    directed: bool = False  #: whether a leg is another one than the way back
    #: (edges, 2): pairs of stops of which one must follow the other.
    fixed_edges: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    open: bool = False  #: a path, which does not return to its start
    start: int | None = None
    end: int | None = None  #: only a path has one
    #: The user's other columns, by title, with a cell for each stop. Solutions hand them back.
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    solution_format: SolutionFormat = "table"  #: the form in which the user expects a tour
    #: Without one, this is a tour. With one, the vehicles say where routes begin and end.
    fleet: Fleet | None = None

    @property
    def size(self) -> int:
        """The number of stops."""
        return len(self.stops)

    @property
    def metric(self) -> str:
        """What gives the cost of a leg: ``EXPLICIT``, or the metric of the coordinates."""
        if self.costs is None and self.coordinates is not None:
            return self.coordinates.metric
        return EXPLICIT

    @property
    def points(self) -> NDArray[np.float64]:
        """The coordinates of each stop, for an instance that has them."""
        if self.coordinates is None:
            raise ValueError(f"{self.name} has no coordinates")
        return self.coordinates.points

    @property
    def data(self) -> NDArray[np.float64]:
        """For users' functions: the coordinates if there are any, and else the matrix."""
        if self.coordinates is None and self.costs is not None:
            return self.costs
        return self.points

    @cached_property
    def forbidden_legs(self) -> int:
        """How many legs may not be used. Unless legs are one-way, both ways count as one."""
        if self.costs is None:
            return 0
        count = int(np.count_nonzero(np.isinf(self.costs)))
        return count if self.directed else count // 2

    @cached_property
    def features(self) -> frozenset[str]:
        """What the instance uses that an arm must honour."""
        is_used = {
            ONE_WAY_LEGS: self.directed,
            FORBIDDEN_LEGS: self.forbidden_legs > 0,
            FIXED_EDGES: len(self.fixed_edges) > 0,
            OPEN_PATH: self.open,
        }
        if self.fleet is not None:
            vehicles = self.fleet.vehicles
            is_used |= {
                CAPACITIES: len(self.fleet.loads) > 0,
                SEVERAL_LOADS: len(self.fleet.loads) > 1,
                TIME_WINDOWS: self.fleet.timing is not None,
                MIXED_FLEET: len(vehicles) > 1,
                FIXED_COSTS: bool(vehicles.fixed_cost.any()),
                OPEN_ROUTES: bool((vehicles.end == NO_DEPOT).any()),
            }
        return frozenset(feature for feature in is_used if is_used[feature])

    @cached_property
    def names(self) -> Names:
        """Finds a stop's index by its name."""
        return Names(self.stops)

    def legs(self, origins: NDArray[np.integer], ends: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return the cost of the leg from each origin to its end, in the user's units."""
        if self.costs is not None:
            return self.costs[origins, ends]
        distance = METRICS[self.metric].distance
        return distance(self.points.take(origins, axis=0), self.points.take(ends, axis=0))

    def travel_times(
        self, origins: NDArray[np.integer], ends: NDArray[np.integer]
    ) -> NDArray[np.float64]:
        """Return how long the leg from each origin to its end takes, for a fleet with a clock."""
        timing = None if self.fleet is None else self.fleet.timing
        if timing is None:
            raise ValueError(f"{self.name} has no times")
        if timing.travel is not None:
            return timing.travel[origins, ends]
        return self.legs(origins, ends) * timing.time_per_cost

    def matrix(self) -> NDArray[np.float64]:
        """Return a new array with the cost of every leg, and a row for each origin."""
        if self.costs is not None:
            return self.costs.copy()
        stops = np.arange(self.size)
        return np.array([self.legs(np.full(self.size, origin), stops) for origin in stops])
