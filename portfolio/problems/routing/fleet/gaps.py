"""The places in a plan where one more customer could go."""

from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.checker import with_tolerance
from portfolio.problems.routing.fleet.data import NO_DEPOT, Indices, Numbers, Timing
from portfolio.problems.routing.fleet.solution import Route, routes_of
from portfolio.problems.routing.fleet.timetable import fleet_of, times_from, visits_of


class Fit(NamedTuple):
    """How far a customer gets in looking for a place. Each field needs those before it."""

    has_room: bool  #: in some vehicle
    has_road: bool  #: to and from some gap in the route of such a vehicle
    route: int | None  #: where it fits in every way, as an index of ``Gaps.routes``


class Gaps:
    """The gap after each visit of each route, and that of an idle vehicle of each kind."""

    def __init__(self, instance: RoutingData, solution: Solution) -> None:
        self._instance = instance
        self._fleet = fleet_of(instance)
        vehicles = self._fleet.vehicles
        #: The plan's routes, and then an empty one for each kind that has an idle vehicle.
        self.routes = routes_of(solution)
        used = np.bincount([route.kind for route in self.routes], minlength=len(vehicles))
        idle: list[int] = np.flatnonzero(used < vehicles.count).tolist()
        self.routes += [Route(kind, np.empty(0, np.int64)) for kind in idle]

        routes = self.routes
        self._route = np.repeat(np.arange(len(routes)), [len(x.stops) + 1 for x in routes])
        self._before = np.concatenate([np.append(vehicles.start[x.kind], x.stops) for x in routes])
        self._after = np.concatenate([np.append(x.stops, vehicles.end[x.kind]) for x in routes])
        loads = np.array([self._fleet.demand[route.stops].sum(axis=0) for route in routes])
        self._room = with_tolerance(vehicles.capacity[[route.kind for route in routes]]) - loads
        if self._fleet.timing is not None:
            limits = [self._time_limits(self._fleet.timing, route) for route in routes]
            self._earliest, self._latest = np.concatenate(limits, axis=1)

    def __len__(self) -> int:
        return len(self._route)

    def routes_with_room(self, stop: int) -> Indices:
        """Return the routes whose vehicles could carry a customer's demand as well."""
        return np.flatnonzero((self._fleet.demand[stop] <= self._room).all(axis=1))

    def fit(self, stop: int) -> Fit:
        """Try a customer in every gap."""
        gaps = np.flatnonzero(np.isin(self._route, self.routes_with_room(stop)))
        if not len(gaps):
            return Fit(has_room=False, has_road=False, route=None)
        here = np.full(len(gaps), stop)
        before = self._before[gaps]
        is_last = self._after[gaps] == NO_DEPOT
        after = np.where(is_last, stop, self._after[gaps])
        fits = np.ones(len(gaps), np.bool_)
        if self._instance.forbidden_legs:
            legs = self._instance.legs
            fits = np.isfinite(legs(before, here) + legs(here, after))
        if not fits.any():
            return Fit(has_room=True, has_road=False, route=None)

        timing = self._fleet.timing
        if timing is not None:
            travel = self._instance.travel_times
            starts = np.maximum(self._earliest[gaps] + travel(before, here), timing.opens[stop])
            arrives = starts + timing.service[stop] + np.where(is_last, 0.0, travel(here, after))
            fits &= starts <= with_tolerance(timing.closes[stop])
            fits &= arrives <= with_tolerance(self._latest[gaps])
        route = int(self._route[gaps[fits.argmax()]]) if fits.any() else None
        return Fit(has_room=True, has_road=True, route=route)

    def _time_limits(self, timing: Timing, route: Route) -> Numbers:
        """Return when the vehicle can enter each gap of a route, and when it must be through."""
        vehicles = self._fleet.vehicles
        visits = visits_of(self._fleet, route)
        times = times_from(self._instance, timing, visits, vehicles.shift_start[route.kind])
        gaps = len(route.stops) + 1
        limit = vehicles.shift_end[route.kind]
        end = vehicles.end[route.kind]
        if end != NO_DEPOT:
            limit = min(limit, timing.closes[end]) if timing.opens[end] <= limit else -np.inf
        if times.departure[0] > with_tolerance(timing.closes[visits[0]]):
            limit = -np.inf
        latest = [limit]
        onward = np.append(times.travel, 0.0)
        for visit in range(gaps - 1, 0, -1):
            stop = visits[visit]
            limit = min(timing.closes[stop], limit - onward[visit + 1] - timing.service[stop])
            latest.append(limit)
        return np.array([times.departure[:gaps], latest[::-1]])
