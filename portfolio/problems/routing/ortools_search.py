"""Improves routes with OR-Tools' routing solver, for tours and fleets alike.

Its own seed has no effect on the metaheuristics, so runs differ by the routes that they start from.
"""

from collections.abc import Sequence
from typing import Any

from portfolio.core.arm import Halt

#: The solver backtracks about three times per solution, and once more for each fruitless sweep.
_FAILURES_PER_SOLUTION = 50
#: In seconds, for a time limit that cannot be left out.
_NEVER = 10**9


def improved_routes(
    manager: Any,
    routing: Any,
    routes: Sequence[Sequence[int]],
    *,
    metaheuristic: str,
    idle_operators: Sequence[str],
    solution_limit: int,
    halt: Halt,
) -> list[list[int]] | None:
    """Return the best routes that a search finds from these, or None if it finds none.

    Args:
        manager: OR-Tools' ``RoutingIndexManager``.
        routing: Its ``RoutingModel``, which this closes.
        routes: For each vehicle, its nodes without the depots.
        metaheuristic: One of OR-Tools' names, such as ``GUIDED_LOCAL_SEARCH``.
        idle_operators: The local search operators to switch off.
        solution_limit: How many steps the search takes.
        halt: Ends the search at its next step.
    """
    # The solver holds the GIL. Calling back into Python lets other threads run, and see a halt.
    routing.AddAtSolutionCallback(lambda: routing.CancelSearch() if halt[0] else None)
    # A search that finds no more neighbours would never reach the limit on solutions.
    guard = routing.solver().FailuresLimit(_FAILURES_PER_SOLUTION * solution_limit)
    routing.AddSearchMonitor(guard)
    parameters = _parameters(metaheuristic, idle_operators, solution_limit)
    routing.CloseModelWithParameters(parameters)
    indices = [list(map(manager.NodeToIndex, route)) for route in routes]
    first = routing.ReadAssignmentFromRoutes(indices, True)
    found = first and routing.SolveFromAssignmentWithParameters(first, parameters)
    if found is None:
        return None

    found_routes = []
    for vehicle in range(len(routes)):
        nodes = []
        index = found.Value(routing.NextVar(routing.Start(vehicle)))
        while not routing.IsEnd(index):
            nodes.append(manager.IndexToNode(index))
            index = found.Value(routing.NextVar(index))
        found_routes.append(nodes)
    return found_routes


def _parameters(metaheuristic: str, idle_operators: Sequence[str], solution_limit: int) -> Any:
    """Return parameters under which only counts end a search.

    A clock runs on while a process is suspended, so it would change the result.
    """
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2
    from ortools.util.optional_boolean_pb2 import BOOL_FALSE

    parameters = pywrapcp.DefaultRoutingSearchParameters()
    metaheuristics = routing_enums_pb2.LocalSearchMetaheuristic
    parameters.local_search_metaheuristic = getattr(metaheuristics, metaheuristic)
    for operator in idle_operators:
        setattr(parameters.local_search_operators, operator, BOOL_FALSE)
    parameters.solution_limit = solution_limit
    parameters.lns_time_limit.FromSeconds(_NEVER)
    return parameters
