"""When a vehicle is where on its route, and what it has on board. It checks no rule."""

import math
from dataclasses import dataclass

import numpy as np

from portfolio.core.arm import Solution
from portfolio.io.names import Name
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet, Indices, Numbers, Timing
from portfolio.problems.routing.fleet.solution import Route, routes_of
from portfolio.problems.routing.fleet.wording import vehicle_names


@dataclass(frozen=True, eq=False)
class Times:
    """The times of a route, with an entry for each visit. At the first, all are the departure."""

    travel: Numbers  #: of the leg that leads here
    arrival: Numbers
    start: Numbers  #: of service
    departure: Numbers

    @property
    def wait(self) -> Numbers:
        """How long the vehicle waits for each stop to open."""
        return np.round(self.start - self.arrival, 9)

    @property
    def duration(self) -> float:
        """The time from leaving the depot to the end of the route."""
        return float(self.departure[-1] - self.departure[0])


@dataclass(frozen=True, eq=False)
class Timetable:
    """What one vehicle does. The arrays have an entry for each visit, those to depots included."""

    vehicle: Name  #: distinct within a plan
    route: Route
    visits: Indices  #: the first depot, the customers, and the last depot if there is one
    legs: Numbers  #: the cost of the leg that leads here; 0 at first
    #: (visits, loads): what is on board on leaving. Demands are taken as deliveries.
    on_board: Numbers
    fixed_cost: float
    times: Times | None  #: None for a fleet without a clock

    @property
    def totals(self) -> Numbers:
        """The cost of the legs so far."""
        return self.legs.astype(np.longdouble).cumsum().astype(np.float64)

    @property
    def length(self) -> float:
        """The cost of all legs."""
        return math.fsum(self.legs)

    @property
    def cost(self) -> float:
        """The cost of all legs, and the fixed cost."""
        return self.length + self.fixed_cost

    @property
    def load(self) -> Numbers:
        """The sum of the demands, for each kind of load."""
        return self.on_board[0]


def fleet_of(instance: RoutingData) -> Fleet:
    """Return the fleet of an instance that has one."""
    if instance.fleet is None:
        raise ValueError(f"{instance.name} has no fleet")
    return instance.fleet


def timetables(instance: RoutingData, solution: Solution) -> list[Timetable]:
    """Return the timetable of each route of a valid solution."""
    routes = routes_of(solution)
    names = vehicle_names(fleet_of(instance).vehicles, routes)
    return [timetable(instance, route, name) for route, name in zip(routes, names, strict=True)]


def timetable(instance: RoutingData, route: Route, vehicle: Name) -> Timetable:
    """Return the timetable of a valid route.

    The vehicle leaves late to save waiting, but ends no later, and keeps time in hand.
    """
    fleet = fleet_of(instance)
    visits = visits_of(fleet, route)
    legs = np.append(0.0, instance.legs(visits[:-1], visits[1:]))
    still_to_deliver = fleet.demand[visits[:0:-1]].cumsum(axis=0)[::-1]
    on_board = np.vstack([still_to_deliver, np.zeros((1, len(fleet.loads)))])
    times = None
    if fleet.timing is not None:
        shift_start = fleet.vehicles.shift_start[route.kind]
        earliest = times_from(instance, fleet.timing, visits, shift_start)
        leaves = earliest.departure[0] + _needless_wait(earliest, fleet.timing.closes[visits])
        times = times_from(instance, fleet.timing, visits, leaves)
    fixed_cost = float(fleet.vehicles.fixed_cost[route.kind])
    return Timetable(vehicle, route, visits, legs, on_board, fixed_cost, times)


def visits_of(fleet: Fleet, route: Route) -> Indices:
    """Return the stops of a route with its depots."""
    start = fleet.vehicles.start[route.kind]
    end = fleet.vehicles.end[route.kind]
    visits = np.concatenate([[start], route.stops, [end]], dtype=np.int64)
    return visits[:-1] if end == NO_DEPOT else visits


def times_from(instance: RoutingData, timing: Timing, visits: Indices, ready: float) -> Times:
    """Return the times of a vehicle that is ``ready`` then, and does all as soon as it can."""
    travel = np.append(0.0, instance.travel_times(visits[:-1], visits[1:]))
    service = timing.service[visits]
    opens = timing.opens[visits]
    arrivals = []
    now = max(float(ready), float(opens[0]))
    for leg, opening, stay in zip(travel.tolist(), opens.tolist(), service.tolist(), strict=True):
        now += leg
        arrivals.append(now)
        now = max(now, opening) + stay
    arrival = np.array(arrivals)
    start = np.maximum(arrival, opens)
    return Times(travel, arrival, start, start + service)


def _needless_wait(earliest: Times, closes: Numbers) -> float:
    """Return how much later a vehicle can leave, and still end at the same time.

    Each stop keeps at least half of the time that it has to spare before it closes.
    """
    # A delay is used up by the waits on the way, and only the rest of it reaches a stop.
    waited = (earliest.start - earliest.arrival).cumsum()
    room = waited + np.floor(np.maximum(closes - earliest.start, 0) / 2)
    return max(0.0, float(min(waited[-1], room.min())))
