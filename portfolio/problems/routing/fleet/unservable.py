"""The customers whom no plan can serve, and how many every plan must leave out.

All of it is proved for the legs as given, where a detour may be quicker than the direct leg.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.checker import with_tolerance
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet, Indices, Numbers, Timing
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.wording import amount_words, duration_words, time_words
from portfolio.problems.routing.metrics import PLANE, SPHERE

#: The search for detours looks at no more legs than this. Past it, less is proved.
_MOST_LEGS = 60_000_000


class _Obstacle(IntEnum):
    """What first keeps a vehicle from serving a stop, in the order in which it would meet them."""

    LOAD = 0
    DEPOT_CLOSED = 1
    NO_ROAD = 2
    CLOSES = 3
    NO_ROAD_BACK = 4
    SHIFT = 5
    NONE = 6


class _Attempts(NamedTuple):
    """How far vehicles get with each of some stops."""

    obstacle: Indices
    late_by: Numbers  #: where the obstacle is a time


class Shortage(NamedTuple):
    """More of a load is asked for than the whole fleet carries."""

    load: int
    demand: float  #: of the customers who could be served at all
    capacity: float
    left_out: int  #: so many of them, at least, cannot be served


def unservable(instance: RoutingData, stops: Indices | None = None) -> dict[int, str]:
    """Return the reason for each customer, of these or of all, whom no plan can serve."""
    stops = fleet_of(instance).customers if stops is None else stops
    # The direct legs clear nearly all stops, and only the others need the search for detours.
    suspects = np.array(list(unservable_directly(instance, stops)), np.int64)
    return _reasons(instance, suspects, _Ways(instance, with_detours=True))


def unservable_directly(instance: RoutingData, stops: Indices) -> dict[int, str]:
    """Return the reason for each of these customers whom no vehicle can serve alone."""
    return _reasons(instance, stops, _Ways(instance, with_detours=False))


def least_unserved(instance: RoutingData) -> int:
    """Return a number of customers that every plan leaves out."""
    hopeless = list(unservable(instance))
    shortage = worst_shortage(fleet_of(instance), hopeless)
    return len(hopeless) + (shortage.left_out if shortage else 0)


def worst_shortage(fleet: Fleet, hopeless: list[int]) -> Shortage | None:
    """Return the load that leaves out most customers besides the ``hopeless``, if any does."""
    demands = fleet.demand[np.setdiff1d(fleet.customers, hopeless)]
    vehicles = fleet.vehicles
    shortages = []
    for load in range(len(fleet.loads)):
        capacities = vehicles.capacity[:, load]
        # Most are served by taking the smallest demands first.
        totals = np.sort(demands[:, load]).astype(np.longdouble).cumsum()
        left_out = int(np.count_nonzero(totals > vehicles.count @ with_tolerance(capacities)))
        if left_out:
            capacity = float(vehicles.count @ capacities)
            shortages.append(Shortage(load, float(totals[-1]), capacity, left_out))
    return max(shortages, key=lambda shortage: shortage.left_out, default=None)


class _Ways:
    """How long it takes from a depot to stops, or back. Without a clock, only a road counts."""

    def __init__(self, instance: RoutingData, with_detours: bool) -> None:
        self._instance = instance
        self._fleet = fleet_of(instance)
        self._with_detours = with_detours and not _direct_is_quickest(instance)
        self._quickest: dict[tuple[int, bool], Numbers] = {}

    def times(self, depot: int, stops: Indices, is_outward: bool) -> Numbers:
        """Return the time of the direct legs, or one that no way by other customers beats."""
        if not self._with_detours:
            return self._direct(depot, stops, is_outward)
        if (depot, is_outward) not in self._quickest:
            if (len(self._quickest) + 1) * self._instance.size**2 > _MOST_LEGS:
                return np.zeros(len(stops))
            self._quickest[depot, is_outward] = self._by_any_way(depot, is_outward)
        return self._quickest[depot, is_outward][stops]

    def _direct(self, stop: int, others: Indices, is_outward: bool) -> Numbers:
        same = np.full(len(others), stop)
        origins, ends = (same, others) if is_outward else (others, same)
        is_forbidden = np.isinf(self._instance.legs(origins, ends))
        if self._fleet.timing is None:
            return np.where(is_forbidden, np.inf, 0.0)
        return np.where(is_forbidden, np.inf, self._instance.travel_times(origins, ends))

    def _by_any_way(self, depot: int, is_outward: bool) -> Numbers:
        """Return the least time to or from each customer, by Dijkstra's method."""
        timing = self._fleet.timing
        times = np.full(self._instance.size, np.inf)
        unsettled = self._fleet.customers
        stop = depot
        elapsed = 0.0
        while len(unsettled) and elapsed < np.inf:
            through = elapsed + self._direct(stop, unsettled, is_outward)
            times[unsettled] = np.minimum(times[unsettled], through)
            nearest = times[unsettled].argmin()
            stop = int(unsettled[nearest])
            unsettled = np.delete(unsettled, nearest)
            elapsed = times[stop] + (0.0 if timing is None else timing.service[stop])
        return times


def _direct_is_quickest(instance: RoutingData) -> bool:
    timing = fleet_of(instance).timing
    if timing is None:
        return not instance.forbidden_legs
    return timing.travel is None and instance.metric in (PLANE, SPHERE)


def _reasons(instance: RoutingData, stops: Indices, ways: _Ways) -> dict[int, str]:
    best = _best_attempts(instance, stops, ways)
    found = zip(stops.tolist(), best.obstacle.tolist(), best.late_by.tolist(), strict=True)
    return {
        stop: _reason(fleet_of(instance), stop, obstacle, late_by)
        for stop, obstacle, late_by in found
        if obstacle != _Obstacle.NONE
    }


def _best_attempts(instance: RoutingData, stops: Indices, ways: _Ways) -> _Attempts:
    """Return, for each stop, the attempt of the kind of vehicle that gets furthest."""
    best = _Attempts(np.full(len(stops), _Obstacle.LOAD), np.full(len(stops), np.inf))
    for kind in range(len(fleet_of(instance).vehicles)):
        unsolved = np.flatnonzero(best.obstacle != _Obstacle.NONE)
        if not len(unsolved):
            break
        obstacle, late_by = _attempts(fleet_of(instance), kind, stops[unsolved], ways)
        is_nearer = (obstacle == best.obstacle[unsolved]) & (late_by < best.late_by[unsolved])
        is_better = (obstacle > best.obstacle[unsolved]) | is_nearer
        best.obstacle[unsolved[is_better]] = obstacle[is_better]
        best.late_by[unsolved[is_better]] = late_by[is_better]
    return best


def _attempts(fleet: Fleet, kind: int, stops: Indices, ways: _Ways) -> _Attempts:
    """Return how far a vehicle gets that has only one of these stops to serve."""
    vehicles = fleet.vehicles
    start = int(vehicles.start[kind])
    end = int(vehicles.end[kind])
    outward = ways.times(start, stops, is_outward=True)
    back = np.zeros(len(stops)) if end == NO_DEPOT else ways.times(end, stops, is_outward=False)
    is_too_much = fleet.demand[stops] > with_tolerance(vehicles.capacity[kind])
    meets = {
        _Obstacle.LOAD: is_too_much.any(axis=1),
        _Obstacle.NO_ROAD: np.isinf(outward),
        _Obstacle.NO_ROAD_BACK: np.isinf(back),
    }
    late_by = np.zeros(len(stops))

    timing = fleet.timing
    if timing is not None:
        leaves = max(vehicles.shift_start[kind], timing.opens[start])
        # Where there is no road, the time does not matter, and infinity less infinity is NaN.
        arrives = leaves + np.nan_to_num(outward, posinf=0.0)
        served = np.maximum(arrives, timing.opens[stops]) + timing.service[stops]
        finishes = served + np.nan_to_num(back, posinf=0.0)
        deadline = vehicles.shift_end[kind]
        if end != NO_DEPOT:
            finishes = np.maximum(finishes, timing.opens[end])
            deadline = min(deadline, timing.closes[end])
        closes = timing.closes[stops]
        is_closed = arrives > with_tolerance(closes)
        is_shut_in = leaves > with_tolerance(timing.closes[start])
        meets[_Obstacle.DEPOT_CLOSED] = np.full(len(stops), is_shut_in)
        meets[_Obstacle.CLOSES] = is_closed
        meets[_Obstacle.SHIFT] = finishes > with_tolerance(deadline)
        late_by = np.where(is_closed, arrives - closes, finishes - deadline)

    in_order = sorted(meets)
    return _Attempts(np.select([meets[x] for x in in_order], in_order, _Obstacle.NONE), late_by)


def _reason(fleet: Fleet, stop: int, obstacle: int, late_by: float) -> str:
    if obstacle == _Obstacle.LOAD:
        return _reason_of_load(fleet, stop)
    fits_all = (fleet.demand[stop] <= with_tolerance(fleet.vehicles.capacity)).all()
    vehicle = "vehicle" if fits_all else "vehicle that can carry it"
    if obstacle == _Obstacle.DEPOT_CLOSED:
        return f"the shift of every {vehicle} starts after its depot closes"
    if obstacle == _Obstacle.NO_ROAD:
        return f"no {vehicle} has a road to it"
    if obstacle == _Obstacle.NO_ROAD_BACK:
        return "no vehicle that can serve it has a road from there to its depot"
    assert fleet.timing is not None
    return _reason_of_time(fleet.timing, stop, obstacle, late_by, vehicle)


def _reason_of_load(fleet: Fleet, stop: int) -> str:
    largest = fleet.vehicles.capacity.max(axis=0)
    for load, demand, capacity in zip(fleet.loads, fleet.demand[stop], largest, strict=True):
        if demand > with_tolerance(capacity):
            return (
                f"its {load} of {amount_words(demand)} is {amount_words(demand - capacity)} "
                f"more than any vehicle carries"
            )
    return f"no one vehicle has the capacity for its {' and '.join(fleet.loads)} together"


def _reason_of_time(timing: Timing, stop: int, obstacle: int, late_by: float, vehicle: str) -> str:
    amount = duration_words(timing, late_by)
    if obstacle == _Obstacle.CLOSES:
        closes = time_words(timing, timing.closes[stop])
        return f"it closes at {closes}, at least {amount} before any {vehicle} can arrive"
    return (
        f"any vehicle that served it would finish at least {amount} after its shift ends "
        "or its depot closes"
    )
