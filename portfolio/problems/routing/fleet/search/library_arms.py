"""The arms for a fleet that run in other libraries. They run only when they are asked for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext, Solution
from portfolio.core.problem import Problem
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.search import ortools_routing, pyvrp_search
from portfolio.problems.routing.fleet.search.model import FleetModel
from portfolio.problems.routing.fleet.search.runs import ALL_FEATURES, first_routes, run_work
from portfolio.problems.routing.fleet.search.searching import SECONDS_PER_WORK, Search
from portfolio.problems.routing.fleet.solution import Route, routes_of, solution_of

#: OR-Tools ignores its seed, so a member is first shaken: so many neighbours are inserted anew.
_SHAKEN = 10


def _mended(model: FleetModel, solution: Solution, context: RunContext) -> Solution:
    """Return a plan that breaks no limit, with every absent customer who fits into it."""
    return Search(model, solution, context.seed, context.halt).found().solution


def _shaken(model: FleetModel, solution: Solution, seed: int) -> Solution:
    """Return a plan without the neighbours of a random customer."""
    if not model.size:
        return solution
    centre = np.random.default_rng(seed).choice(model.customers)
    removed = model.net.near[centre, :_SHAKEN]
    return solution_of(
        Route(kind, stops[~np.isin(stops, removed)]) for kind, stops in routes_of(solution)
    )


def _seconds(model: FleetModel, context: RunContext) -> float:
    """Return how long our own search would take for the run's work. No clock is read."""
    return run_work(model, context.effort) * SECONDS_PER_WORK


def _ortools(metaheuristic: str, model: FleetModel, context: RunContext) -> ArmOutput:
    if context.parents:
        start = _shaken(model, context.parents[0], context.seed)
    elif np.random.default_rng(context.seed).integers(2):
        start = first_routes(model, context.seed)
    else:
        # Inserting everyone in a random order gives starts that differ far more.
        start = solution_of([])
    first = _mended(model, start, context)
    seconds = _seconds(model, context)
    return ArmOutput(ortools_routing.improved(model, first, metaheuristic, seconds, context.halt))


def _pyvrp(model: FleetModel, context: RunContext) -> ArmOutput:
    first = context.parents[0] if context.parents else None
    seconds = _seconds(model, context)
    found = pyvrp_search.searched(model, first, context.seed, seconds, context.halt)
    return ArmOutput(_mended(model, found, context))


def _has_few_stops(most: int, problem: Problem[RoutingData]) -> bool:
    return problem.data.size <= most


def _arm(
    name: str,
    summary: str,
    run: Callable[[FleetModel, RunContext], ArmOutput],
    most_stops: int,
    *,
    parents: int = 0,
    extra: str | None = None,
) -> Arm:
    return Arm(
        name,
        summary,
        run,
        role="seeded" if parents else "fresh",
        parents=parents,
        honours=ALL_FEATURES,
        suits=partial(_has_few_stops, most_stops),
        group=name.partition("-")[0],
        uses_kernels=False,
        holds_gil=True,
        extra=extra,
    )


_GUIDED = partial(_ortools, "GUIDED_LOCAL_SEARCH")
ARMS = (
    _arm(
        "ortools-gls",
        "OR-Tools routing with guided local search",
        _GUIDED,
        ortools_routing.MAX_STOPS,
    ),
    _arm(
        "ortools-tabu",
        "OR-Tools routing with tabu search",
        partial(_ortools, "TABU_SEARCH"),
        ortools_routing.MAX_STOPS,
    ),
    _arm(
        "ortools-continue",
        "OR-Tools' guided local search, from a shaken member of the pool",
        _GUIDED,
        ortools_routing.MAX_STOPS,
        parents=1,
    ),
    _arm(
        "pyvrp-ils",
        "PyVRP's iterated local search (needs the extra pyvrp)",
        _pyvrp,
        pyvrp_search.MAX_STOPS,
        extra="pyvrp",
    ),
    _arm(
        "pyvrp-continue",
        "the same, from a member of the pool",
        _pyvrp,
        pyvrp_search.MAX_STOPS,
        parents=1,
        extra="pyvrp",
    ),
)
