"""OR-Tools' routing solver as an arm.

Its own seed has no effect on these metaheuristics, so the run's seed picks the first tour.
"""

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.problems.routing.ortools_search import improved_routes
from portfolio.problems.routing.tour.construct import nearest_neighbour, savings
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch
from portfolio.problems.routing.tour.space import FIXED

#: It needs the whole matrix as Python lists.
MAX_STOPS = 3000
#: At a local optimum, each further step takes about this long per pair of stops.
_SECONDS_PER_PAIR = 0.6e-6
#: The local search operators that we switch off.
_IDLE_OPERATORS = ("use_exchange", "use_relocate_expensive_chain", "use_cross")


def run(metaheuristic: str, search: TourSearch, context: RunContext) -> ArmOutput:
    """Improve a random first tour with one of OR-Tools' metaheuristics, given by its name."""
    model = search.model
    rng = np.random.default_rng(context.seed)
    build = savings if rng.integers(2) == 0 else nearest_neighbour
    first_order = build(model, search.candidates, rng)
    if context.halt[0]:
        return search.output(first_order)
    # Imported late, since most solves never need it.
    from ortools.constraint_solver import pywrapcp

    stops = model.stops_of(first_order).tolist()
    table = model.stop_table()
    manager = pywrapcp.RoutingIndexManager(len(stops), 1, stops[0])
    routing = pywrapcp.RoutingModel(manager)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(table.clip(0).tolist()))
    # The first tour has all the fixed edges. They are kept in the direction in which it takes them.
    indices = [routing.Start(0), *map(manager.NodeToIndex, stops[1:]), routing.End(0)]
    for leg in np.flatnonzero(table[stops, np.roll(stops, -1)] == FIXED).tolist():
        routing.NextVar(indices[leg]).SetValue(indices[leg + 1])

    found = improved_routes(
        manager,
        routing,
        [stops[1:]],
        metaheuristic=metaheuristic,
        idle_operators=_IDLE_OPERATORS,
        solution_limit=_solution_limit(len(stops), search.work(context.effort)),
        halt=context.halt,
    )
    if found is None:
        return search.output(first_order)
    return search.output(model.nodes_of(np.array([stops[0], *found[0]], np.int64)))


def _solution_limit(stops: int, work: int) -> int:
    """Return how many steps reach a local optimum, and then take about as long as this work."""
    descent = 2 + min(stops // 6, 50)
    seconds_per_step = _SECONDS_PER_PAIR * max(stops, 40) ** 2
    return descent + int(work * SECONDS_PER_WORK / seconds_per_step)
