"""Solves a small instance exactly, by trying every subset of its customers on every vehicle."""

import math

import numpy as np

from portfolio.core.arm import ArmOutput, Halt
from portfolio.kernels.jit import Flags, Floats, Ints
from portfolio.problems.routing.checker import SMALL_COST
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.checker import plan_cost, with_tolerance
from portfolio.problems.routing.fleet.data import NO_DEPOT, Fleet
from portfolio.problems.routing.fleet.search.subsets import Trip, add_vehicle, cheapest_routes
from portfolio.problems.routing.fleet.solution import Route, solution_of
from portfolio.problems.routing.fleet.timetable import fleet_of

_MOST_CUSTOMERS = 16
#: At most so many steps, of a nanosecond or two each.
_MOST_STEPS = 400_000_000
#: The steps that it takes to extend a label, and to set a kind of vehicle up.
_STEPS_PER_EXTENSION = 4
_STEPS_PER_KIND = 200_000
#: There is room for so many labels for each subset and last stop, and some more. Without windows,
#: one each is needed, and the rest of the memory is never touched.
_LABELS = 6
_SPARE_LABELS = 100_000


def is_enumerable(data: RoutingData) -> bool:
    """Tell whether an instance is so small that ``enumerate_plans`` takes a second or less."""
    fleet = fleet_of(data)
    size = len(fleet.customers)
    if size > _MOST_CUSTOMERS:
        return False
    vehicles = int(np.minimum(fleet.vehicles.count, size).sum())
    per_kind = _STEPS_PER_KIND + (_STEPS_PER_EXTENSION * size**2 + len(fleet.loads)) * 2**size
    return len(fleet.vehicles) * per_kind + vehicles * 3**size <= _MOST_STEPS


def enumerate_plans(data: RoutingData, halt: Halt) -> ArmOutput:
    """Return the cheapest of the plans that serve most customers, with its proof.

    Return nothing if halted, or if windows leave too many ways through the subsets.
    """
    fleet = fleet_of(data)
    size = len(fleet.customers)
    most_labels = _SPARE_LABELS + _LABELS * size * 2**size // 2
    plan_costs = np.full(2**size, math.inf)
    plan_costs[0] = 0.0
    choices = []
    for kind in range(len(fleet.vehicles)):
        routes = cheapest_routes(_trip(data, kind, fleet.customers), most_labels, halt)
        if routes is None:
            return ArmOutput()
        route_costs = routes.costs + fleet.vehicles.fixed_cost[kind]
        for _ in range(min(fleet.vehicles.count[kind], size)):
            taken = add_vehicle(plan_costs, route_costs, halt)
            if not taken.any():
                break
            choices.append((kind, taken))

    served = np.where(plan_costs < math.inf, np.bitwise_count(np.arange(2**size)), 0)
    subset = int(np.where(served == served.max(), plan_costs, math.inf).argmin())
    plan = []
    for kind, taken in reversed(choices):
        part = int(taken[subset])
        if not part:
            continue
        # Finding the order again is quick, and saves keeping the labels of every kind.
        stops = fleet.customers[(part >> np.arange(size)) & 1 == 1]
        routes = cheapest_routes(_trip(data, kind, stops), most_labels, halt)
        if routes is None:
            return ArmOutput()
        plan.append(Route(kind, stops[routes.stops(2 ** len(stops) - 1)]))
        subset ^= part
    if halt[0]:
        return ArmOutput()
    solution = solution_of(plan)
    cost = plan_cost(data, solution)
    # Larger sums of floats can hide whole units.
    bound = cost if cost < SMALL_COST else cost * (1 - 1e-13)
    return ArmOutput(solution, lower_bound=bound, least_unserved=size - int(served.max()))


def _trip(data: RoutingData, kind: int, customers: Ints) -> Trip:
    """Return what a kind of vehicle faces, by the checker's rules and with its tolerance."""
    fleet = fleet_of(data)
    vehicles = fleet.vehicles
    start = vehicles.start[kind]
    returns = vehicles.end[kind] != NO_DEPOT
    stops = np.append(customers, [start, vehicles.end[kind] if returns else start])
    origins = stops.repeat(len(stops))
    ends = np.tile(stops, len(stops))
    legs = _square(data.legs(origins, ends), returns)
    fits = _fitting_subsets(fleet, kind, customers)
    timing = fleet.timing
    if timing is None:
        no_time = np.zeros(len(stops))
        return Trip(legs, np.zeros_like(legs), no_time, no_time, 0.0, fits)

    travel = _square(data.travel_times(origins, ends), returns)
    opens = timing.opens[stops]
    closes = timing.closes[stops]
    if not returns:
        opens[-1] = 0.0
        closes[-1] = math.inf
    closes[-1] = min(closes[-1], vehicles.shift_end[kind])
    latest = with_tolerance(closes)
    leaves = float(max(vehicles.shift_start[kind], timing.opens[start]))
    if leaves > latest[-2]:
        fits[:] = False
    return Trip(legs, timing.service[stops, None] + travel, opens, latest, leaves, fits)


def _square(legs: Floats, returns: bool) -> Floats:
    """Return legs as a table. A vehicle that does not return has no way to its last depot."""
    table = legs.astype(np.float64).reshape(math.isqrt(len(legs)), -1)
    if not returns:
        table[:, -1] = 0.0
    return table


def _fitting_subsets(fleet: Fleet, kind: int, customers: Ints) -> Flags:
    fits = np.ones(2 ** len(customers), np.bool_)
    capacities = with_tolerance(fleet.vehicles.capacity[kind])
    for demands, capacity in zip(fleet.demand[customers].T, capacities, strict=True):
        totals = np.zeros(1)
        for demand in demands:
            totals = np.append(totals, totals + demand)
        fits &= totals <= capacity
    return fits
