"""Small random fleets with every feature, and their best plans by brute force.

Only ``build`` and ``as_solution`` use the package. Numbers are whole or in quarters, so sums of
floats are exact. Matrices need not keep the triangle inequality.
"""

import math
import random
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np

from portfolio.problems.routing.building import from_coordinates, from_matrix
from portfolio.problems.routing.data import Coordinates
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT
from portfolio.problems.routing.fleet.solution import Route, solution_of


@dataclass(frozen=True)
class Kind:
    count: int
    start: int
    end: int | None  #: None if it does not return
    capacity: tuple
    shift: tuple
    fixed_cost: float


@dataclass(frozen=True)
class Sketch:
    """An instance as plain lists. The depots come first."""

    depots: int
    costs: list
    points: list | None  #: if so, the costs are their rounded distances
    demand: list
    kinds: list
    travel: list | None  #: None without a clock
    time_per_cost: float | None  #: if so, the travel times follow from the costs
    windows: list
    service: list

    @property
    def customers(self):
        return range(self.depots, len(self.costs))


@dataclass(frozen=True)
class Truth:
    """The best plan: it leaves out the fewest, and of those costs the least."""

    unserved: int
    cost: float
    routes: tuple  #: pairs of a kind and its stops
    servable: frozenset  #: the customers whom some plan serves
    cheapest: dict  #: by the number unserved, the least cost of the plans that leave out so many


@cache
def random_fleet(seed, most_customers=6):
    """Return a sketch. In a good part of them, some customer cannot be served."""
    rng = random.Random(seed)
    depots = rng.choice([1, 1, 2])
    size = depots + rng.randint(1 if seed % 10 == 0 else 4, most_customers)
    unit = rng.choice([1, 1, 0.25])
    points, costs = _legs(rng, size, unit)
    loads = rng.choice([0, 1, 1, 2])
    demand = [
        [0 if stop < depots else rng.randint(0, 9) * unit for _ in range(loads)]
        for stop in range(size)
    ]

    has_clock = rng.random() < 0.65
    travel = None
    time_per_cost = None
    windows = [(0, math.inf)] * size
    service = [0] * size
    if has_clock:
        time_per_cost = rng.choice([None, 1, 0.5])
        travel = [[_travel(rng, cost, time_per_cost, unit) for cost in row] for row in costs]
        for stop in range(size):
            travel[stop][stop] = 0
        windows = [_window(rng, stop < depots, unit) for stop in range(size)]
        service = [0 if stop < depots else rng.choice([0, 2, 7]) * unit for stop in range(size)]
    kinds = [_kind(rng, depots, loads, has_clock, unit) for _ in range(rng.choice([1, 1, 2, 3]))]
    return Sketch(depots, costs, points, demand, kinds, travel, time_per_cost, windows, service)


def _legs(rng, size, unit):
    if unit == 1 and rng.random() < 0.5:
        points = [(rng.randint(0, 25), rng.randint(0, 25)) for _ in range(size)]
        return points, [[int(math.dist(a, b) + 0.5) for b in points] for a in points]
    is_symmetric = rng.random() < 0.5
    forbidden_share = rng.choice([0, 0, 0.2, 0.5])
    costs = [[0] * size for _ in range(size)]
    for a, b in permutations(range(size), 2):
        costs[a][b] = math.inf if rng.random() < forbidden_share else rng.randint(0, 30) * unit
        if is_symmetric:
            costs[b][a] = costs[a][b]
    return None, costs


def _travel(rng, cost, time_per_cost, unit):
    if cost == math.inf:
        return math.inf
    return rng.randint(0, 30) * unit if time_per_cost is None else cost * time_per_cost


def _window(rng, is_depot, unit):
    if rng.random() < (0.6 if is_depot else 0.3):
        return 0, math.inf
    if is_depot:
        return rng.choice([0, 5, 20]) * unit, rng.randint(60, 200) * unit
    opens = rng.randint(0, 70)
    return opens * unit, (opens + rng.choice([0, 10, 30, 60])) * unit


def _kind(rng, depots, loads, has_clock, unit):
    start = rng.randrange(depots)
    shift = (0, math.inf)
    if has_clock and rng.random() < 0.5:
        begins = rng.choice([0, 0, 10, 40, 70])
        shift = (begins * unit, (begins + rng.randint(40, 140)) * unit)
    return Kind(
        count=rng.choice([1, 2, 3, 9]),
        start=start,
        end=rng.choice([start, start, start, None, rng.randrange(depots)]),
        capacity=tuple(rng.choice([8, 10, 14, 25, math.inf]) * unit for _ in range(loads)),
        shift=shift,
        fixed_cost=rng.choice([0, 0, 5, 40]) * unit,
    )


def route_cost(sketch, kind, stops):
    """Return what a route costs with its vehicle, or infinity if it breaks a rule."""
    vehicle = sketch.kinds[kind]
    for load, capacity in enumerate(vehicle.capacity):
        if sum(sketch.demand[stop][load] for stop in stops) > capacity:
            return math.inf
    here = vehicle.start
    now = max(vehicle.shift[0], sketch.windows[here][0])
    if now > sketch.windows[here][1]:
        return math.inf
    cost = vehicle.fixed_cost
    for stop in stops if vehicle.end is None else (*stops, vehicle.end):
        cost += sketch.costs[here][stop]
        if sketch.travel is not None:
            opens, closes = sketch.windows[stop]
            now = max(now + sketch.travel[here][stop], opens)
            if now > closes:
                return math.inf
            now += sketch.service[stop]
        here = stop
    return cost if now <= vehicle.shift[1] else math.inf


@cache
def truth(seed, most_customers=6):
    """Return the best plan of ``random_fleet`` with these arguments."""
    sketch = random_fleet(seed, most_customers)
    customers = sketch.customers
    plans = {frozenset(): (0, ())}  # the cheapest way to serve each set
    for kind, vehicle in enumerate(sketch.kinds):
        routes = _cheapest_routes(sketch, kind)
        for _ in range(min(vehicle.count, len(customers))):
            for served, (cost, plan) in list(plans.items()):
                for members, (more, stops) in routes.items():
                    known, _ = plans.get(served | members, (math.inf, ()))
                    if served.isdisjoint(members) and cost + more < known:
                        plans[served | members] = (cost + more, (*plan, (kind, stops)))
    cheapest = {}
    for served, (cost, _) in plans.items():
        unserved = len(customers) - len(served)
        cheapest[unserved] = min(cost, cheapest.get(unserved, math.inf))
    best = min(plans, key=lambda served: (-len(served), plans[served][0]))
    return Truth(len(customers) - len(best), *plans[best], frozenset().union(*plans), cheapest)


def _cheapest_routes(sketch, kind):
    routes = {}
    for size in range(1, len(sketch.customers) + 1):
        for members in combinations(sketch.customers, size):
            cost, stops = min((route_cost(sketch, kind, x), x) for x in permutations(members))
            if cost < math.inf:
                routes[frozenset(members)] = (cost, stops)
    return routes


def build(sketch):
    """Return the ``RoutingData`` of a sketch. Its stops are named ``s0``, ``s1`` and so on."""
    size = len(sketch.costs)
    names = [f"s{stop}" for stop in range(size)]
    if sketch.points is None:
        data = from_matrix("small", names, np.array(sketch.costs, float))
    else:
        points = Coordinates(np.array(sketch.points, float), "EUC_2D", ("x", "y"))
        data = from_coordinates("small", names, points)
    kinds = sketch.kinds
    vehicles = make_vehicles(
        ["Van", "Truck", "Bike"][: len(kinds)],
        count=[kind.count for kind in kinds],
        start=[kind.start for kind in kinds],
        end=[NO_DEPOT if kind.end is None else kind.end for kind in kinds],
        capacity=[kind.capacity for kind in kinds],
        shift_start=[kind.shift[0] for kind in kinds],
        shift_end=[kind.shift[1] for kind in kinds],
        fixed_cost=[kind.fixed_cost for kind in kinds],
    )
    timing = None
    if sketch.travel is not None:
        timing = make_timing(
            size,
            opens=[opens for opens, _ in sketch.windows],
            closes=[closes for _, closes in sketch.windows],
            service=sketch.service,
            travel=None if sketch.time_per_cost else np.array(sketch.travel, float),
            time_per_cost=sketch.time_per_cost or 1,
        )
    loads = ["kg", "pallets"][: len(sketch.demand[0])]
    depots = range(sketch.depots)
    return with_fleet(
        data, vehicles, loads=loads, demand=sketch.demand, timing=timing, depots=depots
    )


def as_solution(routes):
    """Return the array for pairs of a kind and its stops."""
    return solution_of(Route(kind, np.array(stops, np.int64)) for kind, stops in routes)


def random_plan(sketch, rng):
    """Return routes for some of the customers, which may well break a rule."""
    customers = rng.sample(sketch.customers, rng.randint(0, len(sketch.customers)))
    routes = []
    while customers:
        length = rng.randint(1, 3)
        routes.append((rng.randrange(len(sketch.kinds)), tuple(customers[:length])))
        del customers[:length]
    return routes


def plan_cost(sketch, routes):
    """Return what routes cost, or infinity if they break a rule."""
    for kind, vehicle in enumerate(sketch.kinds):
        if sum(used == kind for used, _ in routes) > vehicle.count:
            return math.inf
    return sum(route_cost(sketch, kind, stops) for kind, stops in routes)
