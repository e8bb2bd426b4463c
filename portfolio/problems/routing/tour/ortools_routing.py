"""OR-Tools' routing solver as an arm.

Its own seed has no effect on these metaheuristics, so the run's seed picks the first tour.
"""

import numpy as np

from portfolio.core.arm import ArmOutput, RunContext
from portfolio.problems.routing.tour.construct import nearest_neighbour, savings
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch

#: It needs the whole matrix as Python lists.
MAX_STOPS = 3000
#: At a local optimum, each further step takes about this long per pair of stops.
_SECONDS_PER_PAIR = 0.6e-6
#: The solver backtracks about three times per solution, and once more for each fruitless sweep.
_FAILURES_PER_SOLUTION = 50
#: In seconds, for a time limit that cannot be left out.
_NEVER = 10**9
_IDLE_OPERATORS = ("use_exchange", "use_relocate_expensive_chain", "use_cross")


def run(metaheuristic: str, search: TourSearch, context: RunContext) -> ArmOutput:
    model = search.model
    rng = np.random.default_rng(context.seed)
    start = (savings, nearest_neighbour)[rng.integers(2)](model, search.candidates, rng)
    if context.halt[0]:
        return search.outcome(start)
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2
    from ortools.util.optional_boolean_pb2 import BOOL_FALSE

    stops, table = model.stops_of(start).tolist(), model.stop_table()
    manager = pywrapcp.RoutingIndexManager(len(stops), 1, stops[0])
    routing = pywrapcp.RoutingModel(manager)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(table.clip(0).tolist()))
    indices = [routing.Start(0), *map(manager.NodeToIndex, stops[1:]), routing.End(0)]
    for i in np.flatnonzero(table[stops, np.roll(stops, -1)] < 0).tolist():
        routing.NextVar(indices[i]).SetValue(indices[i + 1])
    # The solver holds the GIL. Calling back into Python lets other threads run, and see a halt.
    routing.AddAtSolutionCallback(lambda: routing.CancelSearch() if context.halt[0] else None)

    parameters = pywrapcp.DefaultRoutingSearchParameters()
    strategies = routing_enums_pb2.LocalSearchMetaheuristic
    parameters.local_search_metaheuristic = getattr(strategies, metaheuristic)
    for operator in _IDLE_OPERATORS:
        setattr(parameters.local_search_operators, operator, BOOL_FALSE)
    seconds = search.work(context.effort) * SECONDS_PER_WORK
    steps = seconds / (_SECONDS_PER_PAIR * max(len(stops), 40) ** 2)
    parameters.solution_limit = 2 + min(len(stops) // 6, 50) + int(steps)
    # A search that finds no more neighbours would never reach the limit on solutions. The guard
    # counts, and no clock is left to run out, since clocks run on while a process is suspended.
    guard = routing.solver().FailuresLimit(_FAILURES_PER_SOLUTION * parameters.solution_limit)
    routing.AddSearchMonitor(guard)
    parameters.lns_time_limit.FromSeconds(_NEVER)
    routing.CloseModelWithParameters(parameters)
    first = routing.ReadAssignmentFromRoutes([indices[1:-1]], True)
    found = routing.SolveFromAssignmentWithParameters(first, parameters)
    if found is None:
        return search.outcome(start)
    index = routing.Start(0)
    for i in range(len(stops)):
        stops[i], index = manager.IndexToNode(index), found.Value(routing.NextVar(index))
    return search.outcome(model.nodes_of(np.array(stops, np.int64)))
