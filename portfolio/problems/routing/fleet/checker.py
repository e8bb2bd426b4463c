"""Checks and recounts a fleet's routes from the instance as read, apart from the search.

A plan that leaves customers out breaks no rule. ``unserved_count`` says how many it leaves out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portfolio.core.arm import Cost, Solution
from portfolio.core.errors import InvalidSolution
from portfolio.io.names import Name
from portfolio.problems.routing.checker import total_cost
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers, Timing
from portfolio.problems.routing.fleet.solution import routes_of
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.wording import (
    amount_words,
    duration_words,
    time_words,
    vehicle_names,
)

#: A sum of floats may pass a limit by this share of it, as 0.1 + 0.2 passes 0.3.
TOLERANCE = 1e-9
#: Beyond this, the allowance grows no further, or it would come to hide whole units.
_LARGE_LIMIT = 1e6


def with_tolerance(limits: Any) -> Any:
    """Return the most that is taken to be within a limit, or within each of an array."""
    return limits + TOLERANCE * np.clip(limits, 1.0, _LARGE_LIMIT)


def plan_cost(
    instance: RoutingData, solution: Solution, names: Sequence[Name] | None = None
) -> Cost:
    """Return the cost of all legs and of the vehicles used. Raise ``InvalidSolution``.

    ``names`` are what messages call the vehicle of each route, in place of our own names.
    """
    _check_form(instance, solution)
    if not len(solution):
        return 0
    plan = _Plan(instance, solution, names)
    plan.check_stops()
    plan.check_counts()
    legs = plan.checked_legs()
    plan.check_loads()
    if plan.fleet.timing is not None:
        plan.check_times(plan.fleet.timing)
    return total_cost(np.concatenate([legs, plan.fleet.vehicles.fixed_cost[plan.kinds]]))


def unserved_count(instance: RoutingData, solution: Solution) -> int:
    """Return how many customers a valid plan leaves out."""
    return len(fleet_of(instance).customers) - int(np.count_nonzero(solution >= 0))


def _check_form(instance: RoutingData, solution: Solution) -> None:
    if not len(solution):
        return
    if solution.max() >= instance.size:
        raise InvalidSolution("a route visits a stop that does not exist")
    if solution[0] >= 0 or solution.min() < -len(fleet_of(instance).vehicles):
        raise InvalidSolution("a route has no vehicle of the fleet")
    is_mark = solution < 0
    if is_mark[-1] or (is_mark[1:] & is_mark[:-1]).any():
        raise InvalidSolution("a route has no stop")


class _Plan:
    """All routes in a row. Each place in the solution stands for the leg that leaves it."""

    def __init__(
        self, instance: RoutingData, solution: Solution, names: Sequence[Name] | None
    ) -> None:
        self.instance = instance
        self.fleet = fleet_of(instance)
        self._solution = solution
        self._names = names
        self.firsts = np.flatnonzero(solution < 0)
        self.lasts = np.append(self.firsts[1:], len(solution)) - 1
        self.kinds = -1 - solution[self.firsts]
        vehicles = self.fleet.vehicles
        self.origins = solution.copy()
        self.origins[self.firsts] = vehicles.start[self.kinds]
        self.ends = np.roll(self.origins, -1)
        # A vehicle that does not return has no last leg; its last stop stands in for the end.
        self.returns = vehicles.end[self.kinds] != NO_DEPOT
        last_stops = self.origins[self.lasts]
        self.ends[self.lasts] = np.where(self.returns, vehicles.end[self.kinds], last_stops)

    def check_stops(self) -> None:
        """Each customer is served at most once, and no depot is served."""
        solution = self._solution
        visits = np.bincount(solution[solution >= 0], minlength=self.instance.size)
        depots = self.fleet.depots[visits[self.fleet.depots] > 0]
        if len(depots):
            vehicle = self._vehicle_at(int((solution == depots[0]).argmax()))
            raise InvalidSolution(
                f"{vehicle} calls at the depot {self._stop(depots[0])} along its route"
            )
        if visits.max() > 1:
            stop = visits.argmax()
            first, second = map(self._vehicle_at, np.flatnonzero(solution == stop)[:2])
            by = f"twice by {first}" if first == second else f"by both {first} and {second}"
            raise InvalidSolution(f"stop {self._stop(stop)} is served {by}")

    def check_counts(self) -> None:
        vehicles = self.fleet.vehicles
        used = np.bincount(self.kinds, minlength=len(vehicles))
        if (used > vehicles.count).any():
            kind = int((used > vehicles.count).argmax())
            of_kind = f" for {vehicles.names[kind]}" if len(vehicles) > 1 else ""
            raise InvalidSolution(
                f"there are {used[kind]} routes{of_kind}, but the fleet has only "
                f"{vehicles.count[kind]} to drive them"
            )

    def checked_legs(self) -> Numbers:
        """Return the cost of each leg, all of which have a road."""
        legs = self.instance.legs(self.origins, self.ends)
        legs[self.lasts[~self.returns]] = 0.0
        if np.isinf(legs).any():
            place = int(legs.argmax())
            raise InvalidSolution(
                f"{self._vehicle_at(place)} takes the leg from {self._stop(self.origins[place])} "
                f"to {self._stop(self.ends[place])}, which is forbidden"
            )
        return legs

    def check_loads(self) -> None:
        loads = np.add.reduceat(self.fleet.demand[self.origins], self.firsts, axis=0)
        capacities = self.fleet.vehicles.capacity[self.kinds]
        too_much = np.argwhere(loads > with_tolerance(capacities))
        if len(too_much):
            route, load = too_much[0]
            carried = loads[route, load]
            capacity = capacities[route, load]
            raise InvalidSolution(
                f"{self._vehicle(route)} carries {amount_words(carried)} of "
                f"{self.fleet.loads[load]}, which is {amount_words(carried - capacity)} over its "
                f"capacity of {amount_words(capacity)}"
            )

    def check_times(self, timing: Timing) -> None:
        """Each vehicle, by doing all as soon as it can, keeps every window and its shift."""
        vehicles = self.fleet.vehicles
        depots = self.origins[self.firsts]
        leaves = np.maximum(vehicles.shift_start[self.kinds], timing.opens[depots])
        is_shut_in = leaves > with_tolerance(timing.closes[depots])
        if is_shut_in.any():
            route = int(is_shut_in.argmax())
            raise InvalidSolution(
                f"{self._vehicle(route)} cannot leave {self._stop(depots[route])}, which closes "
                "before its shift starts"
            )

        starts = self._starts(timing, leaves)
        is_late = starts > with_tolerance(timing.closes[self.ends])
        is_late[self.lasts[~self.returns]] = False
        if is_late.any():
            place = int(is_late.argmax())
            stop = self.ends[place]
            lateness = _too_late(timing, starts[place], timing.closes[stop], "it closes")
            raise InvalidSolution(
                f"{self._vehicle_at(place)} reaches {self._stop(stop)} {lateness}"
            )

        finishes = starts[self.lasts]
        shift_ends = vehicles.shift_end[self.kinds]
        is_overtime = finishes > with_tolerance(shift_ends)
        if is_overtime.any():
            route = int(is_overtime.argmax())
            lateness = _too_late(timing, finishes[route], shift_ends[route], "its shift ends")
            stop_name = self._stop(self.ends[self.lasts[route]])
            raise InvalidSolution(f"{self._vehicle(route)} finishes at {stop_name} {lateness}")

    def _starts(self, timing: Timing, leaves: Numbers) -> Numbers:
        """Return when service can start at the end of each leg."""
        travel = self.instance.travel_times(self.origins, self.ends)
        travel[self.lasts[~self.returns]] = 0.0
        steps = (timing.service[self.origins] + travel).tolist()
        opens = timing.opens[self.ends].tolist()
        starts = []
        routes = zip(leaves.tolist(), self.firsts.tolist(), self.lasts.tolist(), strict=True)
        for now, first, last in routes:
            for place in range(first, last + 1):
                now = max(now + steps[place], opens[place])
                starts.append(now)
        return np.array(starts)

    def _stop(self, stop: Any) -> Name:
        return self.instance.stops[int(stop)]

    def _vehicle_at(self, place: int) -> str:
        return self._vehicle(int(np.searchsorted(self.lasts, place)))

    def _vehicle(self, route: int) -> str:
        names = self._names or vehicle_names(self.fleet.vehicles, routes_of(self._solution))
        name = str(names[route])
        return f"vehicle {name}" if name.isdigit() else name


def _too_late(timing: Timing, time: float, limit: float, event: str) -> str:
    return (
        f"at {time_words(timing, time)}, which is {duration_words(timing, time - limit)} "
        f"after {event} at {time_words(timing, limit)}"
    )
