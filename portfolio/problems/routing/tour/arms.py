"""The arms for tours."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.problem import Problem
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.data import (
    FIXED_EDGES,
    FORBIDDEN_LEGS,
    ONE_WAY_LEGS,
    OPEN_PATH,
    RoutingData,
)
from portfolio.problems.routing.tour import assignment, construct, ortools_routing
from portfolio.problems.routing.tour.annealing import anneal
from portfolio.problems.routing.tour.construct import Construction
from portfolio.problems.routing.tour.local_search import LIN_KERNIGHAN, Neighbourhood, improve
from portfolio.problems.routing.tour.moves import MAX_DEPTH, OR_OPT, THREE_OPT, TWO_OPT
from portfolio.problems.routing.tour.proof import branching, cp_sat
from portfolio.problems.routing.tour.search import TourSearch
from portfolio.problems.search.sampling import Sample, best_sample

#: The model turns all of these into a plain symmetric round trip.
_ANY_TOUR = frozenset({ONE_WAY_LEGS, FORBIDDEN_LEGS, FIXED_EDGES, OPEN_PATH})
#: A 2-opt move reverses a part of the tour, which one-way legs never allow.
_SYMMETRIC_TOUR = _ANY_TOUR - {ONE_WAY_LEGS}
#: An annealing proposal takes about as long as this much of the work of local search.
_PROPOSAL_WORK = 1.6
#: Building a tour takes about this much work per node, and no less than for so many nodes.
_CONSTRUCTION_WORK = 50
_CONSTRUCTION_NODES = 200
#: With no more legs out of an average stop, it can be hard to find any tour.
_FEW_LEGS = 10


def _iterated(
    build: Construction, moves: Neighbourhood, search: TourSearch, context: RunContext
) -> ArmOutput:
    """Build a tour, and improve it by iterated local search."""
    order = build(search.model, search.candidates, np.random.default_rng(context.seed))
    work = search.work(context.effort)
    order, _ = improve(search, order, moves, work, context.seed, context.halt)
    return search.output(order)


def _two_way_first(search: TourSearch, context: RunContext) -> ArmOutput:
    """Find a tour as if legs went both ways, so that parts can be reversed, and then mend it."""
    two_way = search.two_way
    order = construct.greedy(two_way.model, two_way.candidates, np.random.default_rng(context.seed))
    work = search.work(context.effort) // 2
    order, _ = improve(two_way, order, LIN_KERNIGHAN, work, context.seed, context.halt)
    tour = two_way.model.decode(order)
    model = search.model
    instance = model.instance
    has_given_end = instance.open and (instance.start is not None or instance.end is not None)
    directions = [tour] if has_given_end else [tour, tour[::-1]]
    order = min(map(model.encode, directions), key=model.length)
    order, _ = improve(search, order, LIN_KERNIGHAN, work, context.seed, context.halt)
    return search.output(order)


def _restarts(search: TourSearch, context: RunContext) -> ArmOutput:
    best = best_sample(_descents(search, context), search.work(context.effort), context.halt)
    return search.output(best)


def _descents(search: TourSearch, context: RunContext) -> Iterator[Sample[Ints]]:
    """Yield the local optimum of one greedy tour after another."""
    model = search.model
    rng = np.random.default_rng(context.seed)
    construction_work = _CONSTRUCTION_WORK * max(model.size, _CONSTRUCTION_NODES)
    while True:
        order = construct.greedy(model, search.candidates, rng)
        order, work = improve(search, order, LIN_KERNIGHAN, 0, context.seed, context.halt)
        yield Sample(order, model.length(order), construction_work + work, reserve=work)


def _annealing(search: TourSearch, context: RunContext) -> ArmOutput:
    order = construct.savings(search.model, search.candidates, np.random.default_rng(context.seed))
    proposals = int(search.work(context.effort) / _PROPOSAL_WORK)
    return search.output(anneal(search, order, proposals, context.seed, context.halt))


def _has_few_stops(most: int, problem: Problem[RoutingData]) -> bool:
    return problem.data.size <= most


def _suits_assignment(problem: Problem[RoutingData]) -> bool:
    return problem.data.directed and problem.data.size < assignment.MAX_STOPS


def _is_sparse(problem: Problem[RoutingData]) -> bool:
    data = problem.data
    forbidden = data.forbidden_legs if data.directed else 2 * data.forbidden_legs
    return forbidden > 0 and data.size - 1 - forbidden / data.size <= _FEW_LEGS


def _suits_two_way(problem: Problem[RoutingData]) -> bool:
    return problem.data.directed and _is_sparse(problem)


def _ortools_arm(name: str, metaheuristic: str) -> Arm:
    return Arm(
        f"ortools-{name}",
        f"OR-Tools routing with {metaheuristic.lower().replace('_', ' ')}",
        partial(ortools_routing.run, metaheuristic),
        honours=_ANY_TOUR,
        suits=partial(_has_few_stops, ortools_routing.MAX_STOPS),
        group="ortools",
        uses_kernels=False,
        holds_gil=True,
    )


ARMS = (
    Arm(
        "greedy-lk3",
        "noisy greedy edges, then iterated Lin-Kernighan with 3-opt steps",
        partial(_iterated, construct.greedy, LIN_KERNIGHAN),
        honours=_ANY_TOUR,
    ),
    Arm(
        "nearest-lk3",
        "nearest neighbour, then iterated Lin-Kernighan with at most ten 3-opt steps",
        partial(_iterated, construct.nearest_neighbour, Neighbourhood(THREE_OPT, depth=10)),
        honours=_ANY_TOUR,
    ),
    Arm(
        "assignment-lk3",
        "a noisy cheapest assignment of successors, then as nearest-lk3 (asymmetric)",
        partial(_iterated, construct.from_assignment, Neighbourhood(THREE_OPT, depth=10)),
        honours=_ANY_TOUR,
        suits=_suits_assignment,
    ),
    Arm(
        "two-way-lk3",
        "as greedy-lk3, at first as if all legs went both ways (asymmetric, sparse)",
        _two_way_first,
        honours=_ANY_TOUR - {FIXED_EDGES},
        suits=_suits_two_way,
    ),
    Arm(
        "savings-lk2",
        "savings around a random hub, then iterated Lin-Kernighan with 2-opt steps (symmetric)",
        partial(_iterated, construct.savings, Neighbourhood(TWO_OPT, depth=MAX_DEPTH)),
        honours=_SYMMETRIC_TOUR,
    ),
    Arm(
        "greedy-3opt",
        "noisy greedy edges, then iterated 3-opt",
        partial(_iterated, construct.greedy, Neighbourhood(THREE_OPT, depth=1)),
        honours=_ANY_TOUR,
    ),
    Arm(
        "savings-or-opt",
        "savings, then iterated 2-opt and Or-opt (symmetric)",
        partial(_iterated, construct.savings, Neighbourhood(OR_OPT, depth=1)),
        honours=_SYMMETRIC_TOUR,
    ),
    Arm(
        "nearest-2opt",
        "nearest neighbour, then iterated 2-opt (symmetric)",
        partial(_iterated, construct.nearest_neighbour, Neighbourhood(TWO_OPT, depth=1)),
        honours=_SYMMETRIC_TOUR,
    ),
    Arm(
        "restarts-lk3",
        "the best of several Lin-Kernighan descents, without kicks",
        _restarts,
        honours=_ANY_TOUR,
    ),
    Arm(
        "annealing",
        "savings, then annealing by 2-opt moves and segment swaps",
        _annealing,
        honours=_ANY_TOUR,
    ),
    _ortools_arm("gls", "GUIDED_LOCAL_SEARCH"),
    _ortools_arm("annealing", "SIMULATED_ANNEALING"),
    _ortools_arm("tabu", "TABU_SEARCH"),
    Arm(
        "branch-and-cut",
        "linear programs with subtour and comb cuts, which can prove a tour optimal",
        branching.run,
        role="exact",
        honours=_ANY_TOUR,
        suits=partial(_has_few_stops, branching.MAX_STOPS),
    ),
    Arm(
        "cp-sat",
        "OR-Tools CP-SAT's circuit model, which can prove a tour optimal",
        cp_sat.run,
        role="exact",
        honours=_ANY_TOUR,
        suits=partial(_has_few_stops, cp_sat.MAX_STOPS),
        group="ortools",
        uses_kernels=False,
    ),
    Arm(
        "cp-sat-any",
        "OR-Tools CP-SAT without costs, which finds a first tour or shows there is none (sparse)",
        cp_sat.find_any,
        role="exact",
        honours=_ANY_TOUR,
        suits=_is_sparse,
        uses_kernels=False,
    ),
)
