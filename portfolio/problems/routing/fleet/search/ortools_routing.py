"""OR-Tools' routing solver on a fleet's routes. Each customer is optional, at a high price."""

from typing import Any

import numpy as np

from portfolio.core.arm import Halt, Solution
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.fleet.search.library_tables import LibraryTables, library_tables
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.solution import Route, routes_of, solution_of
from portfolio.problems.routing.ortools_search import improved_routes

#: It needs whole matrices as Python lists, and each step looks at every pair of stops.
MAX_STOPS = 1100
#: The solver asks whether to stop for each move that it looks at, which takes about this long.
_SECONDS_PER_MOVE = 1.4e-6
#: Taking a step costs as much as looking at so many moves for each stop.
_MOVES_PER_STOP = 10
#: However short a run is, it has the work for so many steps.
_FEWEST_STEPS = 20
#: Every vehicle slows the search, so of each kind it gets so many more than the first plan uses.
_SPARE_VEHICLES = 2
_IDLE_OPERATORS = ("use_relocate_expensive_chain", "use_lin_kernighan")


def improved(
    model: FleetModel, first: Solution, metaheuristic: str, seconds: float, halt: Halt
) -> Solution:
    """Improve a plan by as many steps of a metaheuristic as take about so long."""
    routes = _with_spare_vehicles(model, routes_of(first))
    if halt[0] or not routes:
        return first
    # Imported late, since most solves never need it.
    from ortools.constraint_solver import pywrapcp

    net = model.net
    kinds = np.array([route.kind for route in routes])
    starts = net.kinds["start"][kinds]
    ends = net.kinds["end"][kinds]
    # The nodes are the customers, and then the depots of these vehicles.
    places = np.concatenate([model.customers, np.union1d(starts, ends)])
    node_at = np.zeros(net.places, np.int64)
    node_at[places] = np.arange(len(places))
    tables = library_tables(model)

    manager = pywrapcp.RoutingIndexManager(
        len(places), len(routes), node_at[starts].tolist(), node_at[ends].tolist()
    )
    routing = pywrapcp.RoutingModel(manager)
    _add_costs(routing, manager, model, tables, places, kinds)
    _forbid_legs(routing, manager, tables, places)
    for demand, capacity in zip(net.demand.reshape(net.loads, -1), net.capacity.T, strict=True):
        if demand.any():
            carried = routing.RegisterUnaryTransitVector(demand[places].tolist())
            name = f"load {carried}"
            routing.AddDimensionWithVehicleCapacity(
                carried, 0, capacity[kinds].tolist(), True, name
            )
    if net.is_timed:
        _add_clock(routing, manager, model, tables, places, kinds)

    found = improved_routes(
        manager,
        routing,
        [node_at[route.stops].tolist() for route in routes],
        metaheuristic=metaheuristic,
        idle_operators=_IDLE_OPERATORS,
        solution_limit=_limit_work(routing, len(places), seconds, halt),
        halt=halt,
    )
    if found is None:
        return first
    return solution_of(
        Route(route.kind, places[nodes]) for route, nodes in zip(routes, found, strict=True)
    )


def _with_spare_vehicles(model: FleetModel, routes: list[Route]) -> list[Route]:
    """Return the routes, and an empty one for each further vehicle that the search may use."""
    kinds = model.net.kinds
    used = np.bincount([route.kind for route in routes], minlength=len(model.counts))
    spare = np.minimum(model.counts - used, _SPARE_VEHICLES)
    # The solver finds no plan at all if a vehicle cannot even stay at home.
    spare[kinds["leaves"] > kinds["due"]] = 0
    empty = np.empty(0, np.int64)
    return routes + [Route(kind, empty) for kind, count in enumerate(spare) for _ in range(count)]


def _add_costs(
    routing: Any, manager: Any, model: FleetModel, tables: LibraryTables, places: Ints, kinds: Ints
) -> None:
    costs = tables.costs[np.ix_(places, places)]
    fixed_costs = tables.fixed_costs[kinds]
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(costs.tolist()))
    for vehicle, fixed_cost in enumerate(fixed_costs.tolist()):
        routing.SetFixedCostOfVehicle(fixed_cost, vehicle)
    # Leaving out a customer costs more than any plan does.
    penalty = int(costs.max()) * (model.size + len(kinds)) + int(fixed_costs.sum()) + 1
    for node in range(model.size):
        routing.AddDisjunction([manager.NodeToIndex(node)], penalty)


def _forbid_legs(routing: Any, manager: Any, tables: LibraryTables, places: Ints) -> None:
    if not tables.is_forbidden.any():
        return
    # A depot has an index for each vehicle that starts or ends there.
    nodes = [manager.IndexToNode(index) for index in range(manager.GetNumberOfIndices())]
    place_at = places[nodes]
    for index in range(routing.Size()):
        ends = np.flatnonzero(tables.is_forbidden[place_at[index], place_at])
        routing.NextVar(index).RemoveValues(ends.tolist())


def _add_clock(
    routing: Any, manager: Any, model: FleetModel, tables: LibraryTables, places: Ints, kinds: Ints
) -> None:
    windows = model.net.windows[places]
    vehicles = model.net.kinds[kinds]
    # From the start of one service to the start of the next.
    spans = tables.times[np.ix_(places, places)] + windows["service"][:, None]
    # The solver adds these bounds up along a route. If that overflows, it passes over good moves.
    longest_wait = int(windows["opens"].max())
    horizon = max(longest_wait, int(vehicles["leaves"].max())) + int(spans.max(axis=1).sum())
    transit = routing.RegisterTransitMatrix(spans.tolist())
    routing.AddDimension(transit, longest_wait, horizon, False, "time")
    clock = routing.GetDimensionOrDie("time")
    for node in range(model.size):
        start = clock.CumulVar(manager.NodeToIndex(node))
        start.SetRange(int(windows["opens"][node]), int(windows["closes"][node]))
    for vehicle in range(len(kinds)):
        clock.CumulVar(routing.Start(vehicle)).SetValue(int(vehicles["leaves"][vehicle]))
        clock.CumulVar(routing.End(vehicle)).SetMax(int(vehicles["due"][vehicle]))


def _limit_work(routing: Any, stops: int, seconds: float, halt: Halt) -> int:
    """End the search after as many moves as take about so long. Return the most steps it can take.

    Steps alone are no measure of work: near a local optimum, one can take a hundred times as long.
    """
    step = _MOVES_PER_STOP * stops
    left = int(seconds / _SECONDS_PER_MOVE) + _FEWEST_STEPS * step

    def count_step() -> None:
        nonlocal left
        left -= step

    def count_move() -> bool:
        nonlocal left
        left -= 1
        if left % 1024 == 0 and halt[0]:
            left = 0
        return left <= 0

    routing.AddAtSolutionCallback(count_step)
    routing.AddSearchMonitor(routing.solver().CustomLimit(count_move))
    return 1 + left // step
