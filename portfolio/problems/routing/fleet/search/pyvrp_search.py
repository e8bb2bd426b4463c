"""PyVRP's iterated local search on a fleet's routes (Wouda, Lan and Kool, 2024).

PyVRP serves every customer that it is given, and breaks limits if it must. Routes that break one
are left out of what it returns here.
"""

import warnings
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.fleet.search.library_tables import (
    HIGHEST_COST,
    LibraryTables,
    library_tables,
)
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.network import NEVER
from portfolio.problems.routing.fleet.solution import Route, routes_of, solution_of

#: It needs full matrices.
MAX_STOPS = 3100
#: An iteration takes about this long, and so much longer for each customer.
_SECONDS_PER_ITERATION = 4e-4
_SECONDS_PER_CUSTOMER = 1.4e-6
#: PyVRP multiplies an excess of time or load by a penalty, so limits must stay below about this.
_HIGHEST_LIMIT = 2**26


class _Scale(NamedTuple):
    """Makes times or loads coarser, so that whatever keeps the new limits keeps the model's."""

    step: int

    @classmethod
    def of(cls, *groups: Ints) -> "_Scale":
        values = np.concatenate([group[group < NEVER] for group in groups])
        common = max(1, int(np.gcd.reduce(values)))
        return cls(common * (1 + int(values.max(initial=0)) // common // _HIGHEST_LIMIT))

    def amounts(self, values: Ints) -> Ints:
        return -(-values // self.step)

    def limits(self, values: Ints) -> Ints:
        return np.where(values < NEVER, values // self.step, np.iinfo(np.int64).max)


def searched(
    model: FleetModel, first: Solution | None, seed: int, seconds: float, halt: Halt
) -> Solution:
    """Return the best plan of as many iterations as take about so long.

    From a ``first`` plan, it serves the customers that this serves.
    """
    customers = model.customers if first is None else np.sort(first[first >= 0])
    tables = library_tables(model)
    clock = _clock(model, tables)
    vehicles = model.net.kinds
    has_time = clock.amounts(vehicles["leaves"]) <= clock.limits(vehicles["due"])
    kinds = np.flatnonzero(model.counts * has_time)
    if first is not None and not all(has_time[route.kind] for route in routes_of(first)):
        return first
    if halt[0] or not len(customers) or not len(kinds):
        return solution_of([]) if first is None else first
    # Imported late, since it is optional.
    import pyvrp
    from pyvrp.exceptions import PenaltyBoundWarning

    data = _problem_data(model, tables, clock, customers, kinds)
    initial = None
    if first is not None:
        routes = [
            pyvrp.Route(data, customers.searchsorted(stops).tolist(), int(kinds.searchsorted(kind)))
            for kind, stops in routes_of(first)
        ]
        initial = pyvrp.Solution(data, routes)

    seconds_each = _SECONDS_PER_ITERATION + _SECONDS_PER_CUSTOMER * len(customers)
    iterations = max(1, int(seconds / seconds_each))
    done = count()
    # It warns when the fleet is too small for everyone, which our plans say themselves.
    warnings.filterwarnings("ignore", category=PenaltyBoundWarning)
    best = pyvrp.solve(
        data,
        stop=lambda best_cost: next(done) >= iterations or bool(halt[0]),
        seed=seed % 2**32,
        collect_stats=False,
        initial_solution=initial,
    ).best

    found = []
    for route in best.routes():
        kind = int(kinds[route.vehicle_type()])
        stops = customers[[visit.idx for visit in route if visit.is_client()]]
        visits = np.r_[model.net.kinds["start"][kind], stops, model.net.kinds["end"][kind]]
        if route.is_feasible() and not tables.is_forbidden[visits[:-1], visits[1:]].any():
            found.append(Route(kind, stops))
    is_whole = len(found) == best.num_routes()
    return solution_of(found) if is_whole or first is None else first


def _clock(model: FleetModel, tables: LibraryTables) -> _Scale:
    of_stops = (model.net.windows[field] for field in ("opens", "closes", "service"))
    of_vehicles = (model.net.kinds[field] for field in ("leaves", "due"))
    return _Scale.of(tables.times, *of_stops, *of_vehicles)


def _problem_data(
    model: FleetModel, tables: LibraryTables, clock: _Scale, customers: Ints, kinds: Ints
) -> Any:
    """Return PyVRP's form of these customers and kinds of vehicle. Its locations are our places."""
    import pyvrp

    net = model.net
    windows = net.windows
    vehicles = net.kinds
    closes = clock.limits(windows["closes"])
    opens = clock.amounts(windows["opens"])
    # A window that rounding would close before it opens starts earlier, and its service is longer.
    early = (opens - closes).clip(0)
    opens -= early
    service = clock.amounts(windows["service"]) + early
    leaves = clock.amounts(vehicles["leaves"])
    due = clock.limits(vehicles["due"])

    demand = net.demand.reshape(net.loads, -1).copy()
    capacity = net.capacity.copy()
    for load in range(net.loads):
        scale = _Scale.of(demand[load], capacity[:, load])
        is_limit = capacity[:, load] < demand[load].sum()
        demand[load] = scale.amounts(demand[load])
        capacity[:, load] = np.where(is_limit, scale.limits(capacity[:, load]), demand[load].sum())

    clients = [
        pyvrp.Client(
            stop,
            delivery=demand[:, stop].tolist(),
            service_duration=service[stop],
            tw_early=opens[stop],
            tw_late=closes[stop],
        )
        for stop in customers.tolist()
    ]
    depots = np.union1d(vehicles["start"], vehicles["end"])
    types = [
        pyvrp.VehicleType(
            model.counts[kind],
            capacity[kind].tolist(),
            start_depot=int(depots.searchsorted(vehicles["start"][kind])),
            end_depot=int(depots.searchsorted(vehicles["end"][kind])),
            fixed_cost=tables.fixed_costs[kind],
            tw_early=leaves[kind],
            tw_late=due[kind],
        )
        for kind in kinds.tolist()
    ]
    return pyvrp.ProblemData(
        [pyvrp.Location(0, 0) for _ in range(net.places)],
        clients,
        [pyvrp.Depot(depot) for depot in depots.tolist()],
        types,
        [np.where(tables.is_forbidden, HIGHEST_COST, tables.costs)],
        [clock.amounts(tables.times)],
    )
