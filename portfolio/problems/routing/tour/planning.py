"""Fits the search for a tour to its size, and to the runs or the time allowed."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from portfolio.core.arm import Arm, ArmOutput, RunContext
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest, SlowBound
from portfolio.kernels.jit import Ints
from portfolio.problems.routing.checker import tour_cost
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.candidates import find_candidates, held_karp_bound
from portfolio.problems.routing.tour.construct import savings
from portfolio.problems.routing.tour.dead_ends import dead_end
from portfolio.problems.routing.tour.eax.combiner import Eax
from portfolio.problems.routing.tour.local_search import improve
from portfolio.problems.routing.tour.model import build_model
from portfolio.problems.routing.tour.moves import MAX_DEPTH, THREE_OPT
from portfolio.problems.routing.tour.search import (
    MAX_COST,
    SECONDS_PER_WORK,
    TourSearch,
    standard_work,
)
from portfolio.problems.routing.tour.stand_ins import without_stand_ins

#: Up to this size every order is tried, since the moves need more stops to work on.
_ENUMERATED_STOPS = 5
#: What other steps cost per node, or per pair of nodes, in the units of ``standard_work``.
_ASCENT_STEP_WORK, _TRIANGULATION_WORK, _GENERATION_WORK, _PAIR_WORK = 8, 700, 5, 0.15
_ASCENT_STEPS = 100
#: With time for fewer runs, trying every arm costs more than the allocator can win back.
_RUNS_FOR_ALL_ARMS = 120
_STRONGEST_ARMS = ("greedy-lk3", "nearest-lk3", "assignment-lk3")
#: Members times nodes: this keeps the pool and the population within about 1 GB.
_MAX_POOL_NODES, _MAX_POOL = 25_000_000, 1500
_RUNS_SHARE = 0.6
_GENERATIONS, _FEWEST_GENERATIONS = 50, 25
#: OR-Tools needs runs this many times as long as ours to get anywhere.
_SLOW_EFFORT = 100


def plan_tour(instance: RoutingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    if cause := dead_end(instance):
        return Plan.infeasible(f"There is no tour: {cause}.")
    if instance.size <= _ENUMERATED_STOPS:
        return _enumerated(instance, request)
    instance, first_tour = without_stand_ins(instance, request.halt)
    model = build_model(instance)
    size, run_work = model.size, standard_work(model.size)
    spare_work = 0.25 * request.time_left() / SECONDS_PER_WORK / size - _TRIANGULATION_WORK
    steps = int(min(_ASCENT_STEPS, spare_work / _ASCENT_STEP_WORK))
    candidates = find_candidates(model, steps if steps >= 10 else 0, request.halt)
    search = TourSearch(model, candidates)

    _refuse_if_too_costly(model.cost_bound(max(candidates.bound, 0)))

    slow = any(arm.is_library and arm.role != "exact" for arm in request.arms or ())
    share = 1.0 if not request.combine else 0.9 if slow else _RUNS_SHARE
    # How many runs of standard length there is time for.
    affordable = share * request.time_left() * request.workers / SECONDS_PER_WORK / run_work
    if request.budget is None:
        effort = _timed_effort(affordable, request, slow) * request.effort
        runs = int(affordable / effort)
    else:
        effort, runs = request.effort * (_SLOW_EFFORT if slow else 1), request.budget

    known = {"bound": search.outcome(None, candidates.bound)}
    if request.initial is not None:
        order, work = model.encode(request.initial), search.work(effort)
        order, _ = improve(search, order, THREE_OPT, MAX_DEPTH, work, request.seed, request.halt)
        known["local search from the initial tour"] = search.outcome(order)
    bound_runs = _PAIR_WORK * size * size / 2 / run_work
    worth_bounding = steps >= 10 and bound_runs < 0.1 * min(affordable, runs * effort) / share
    slow_bound = SlowBound(_held_karp, math.ceil(bound_runs / effort))
    exact = ExactSchedule(min(runs // 4, 40), 64, 0.15 if request.budget else 0.4)

    return Plan(
        search,
        request.arms or _line_up(instance, suited, runs, request),
        effort=effort,
        compiles=True,
        pool_size=_pool_size(size, request),
        exact={"cp-sat": ExactSchedule(0, max(2, runs // 24), 0.3) if slow else exact},
        run_seconds=run_work * effort * SECONDS_PER_WORK,
        known=known,
        notes=_rounding_notes(instance),
        bound=slow_bound if candidates.bound == -math.inf and worth_bounding else None,
        combiner=partial(_combiner, search, request) if request.combine else None,
        runs_share=share,
        wrap_up_seconds=(2e-6 if instance.solution_format == "tsplib" else 2e-5) * instance.size,
        fallback=partial(_fallback, search, first_tour),
    )


def _refuse_if_too_costly(bound: float) -> None:
    if MAX_COST < bound < math.inf:
        raise InputError(
            "every tour needs legs that add up to more than 1.8e308; write smaller weights for them"
        )


def _fallback(search: TourSearch, first_tour: Ints | None) -> ArmOutput:
    if first_tour is not None:
        return ArmOutput(first_tour)
    return search.outcome(savings(search.model, search.candidates, np.random.default_rng(0)))


def _timed_effort(standard_runs: float, request: PlanRequest, slow: bool) -> float:
    """Return the length of runs when there is time for so many standard ones."""
    workers = max(request.workers, 2)
    if not request.combine:
        return max(standard_runs / (12 * workers), 0.1)
    if slow:
        return standard_runs / max(200, 12 * workers)
    # Crossover gains more from more members than from better ones, up to a few hundred.
    return max(standard_runs / max(600, 12 * workers), min(standard_runs / 60, 1.0), 0.1)


def _pool_size(nodes: int, request: PlanRequest) -> int:
    if not request.combine:
        return 1
    budget = request.budget
    members = _MAX_POOL if budget is None else max(0.6 * budget, min(budget + 2, 60))
    return int(min(members, _MAX_POOL, _MAX_POOL_NODES // nodes))


def _line_up(
    instance: RoutingData, suited: Sequence[Arm], runs: int, request: PlanRequest
) -> list[Arm]:
    """Routing is left out: it needs worker processes, and loses to Lin-Kernighan at every size."""
    few = runs < _RUNS_FOR_ALL_ARMS and request.budget is None
    own = [arm for arm in suited if arm.uses_kernels and (arm.name in _STRONGEST_ARMS or not few)]
    provable = 40 if request.budget else min(20 * request.time_left(), 300)
    return own + [arm for arm in suited if arm.role == "exact" and instance.size <= provable]


def _combiner(
    search: TourSearch, request: PlanRequest, pool: Sequence[Ints], saved: Mapping[str, Any]
) -> Eax:
    work = request.time_left() * min(request.workers, os.cpu_count() or 1) / SECONDS_PER_WORK
    room = work / (_FEWEST_GENERATIONS * _GENERATION_WORK * search.model.size)
    members = len(saved["lengths"]) if saved else max(4, int(min(room, len(pool))))
    generations = _GENERATIONS if request.budget else 4 * _GENERATIONS
    eax = Eax(search, generations, request.seed, request.halt, pool[:members])
    eax.cut_short = members < len(pool)
    if saved:
        eax.restore(saved)
    return eax


def _rounding_notes(instance: RoutingData) -> list[str]:
    if instance.metric[:3] not in ("EUC", "MAN", "MAX", "CEI", "ATT"):
        return []
    points = instance.points
    if not (points % 1).any() or np.ptp(points, axis=0).max() > 2 * math.sqrt(instance.size):
        return []
    return [
        f"{instance.metric} rounds each leg to a whole number, which hides most of these "
        "distances. Scale the coordinates up."
    ]


def _held_karp(search: TourSearch, context: RunContext) -> ArmOutput:
    bound = held_karp_bound(search.model, search.candidates.penalties, context.halt)
    return search.outcome(None, bound)


def _enumerated(instance: RoutingData, request: PlanRequest) -> Plan:
    best, lowest = None, math.inf
    for tour in map(np.array, permutations(range(instance.size))):
        if instance.open or tour[0] == (instance.start or 0):
            with suppress(InvalidSolution):
                if (cost := tour_cost(instance, tour)) < lowest:
                    best, lowest = tour, cost
    _refuse_if_too_costly(lowest)
    return Plan(
        None,
        request.arms or (),
        known={"enumeration": ArmOutput(best, lowest)},
        notes=_rounding_notes(instance),
    )
