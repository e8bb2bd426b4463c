"""Fits the search for a tour to its size, and to the runs or the time allowed."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from portfolio.errors import InvalidSolution
from portfolio.jit import Ints
from portfolio.problems.tour.candidates import find_candidates, held_karp_bound
from portfolio.problems.tour.checker import tour_cost
from portfolio.problems.tour.construct import greedy
from portfolio.problems.tour.eax.combiner import Eax
from portfolio.problems.tour.instance import TourInstance
from portfolio.problems.tour.local_search import improve
from portfolio.problems.tour.model import build_model
from portfolio.problems.tour.moves import MAX_DEPTH, THREE_OPT
from portfolio.problems.tour.search import SECONDS_PER_WORK, TourSearch, standard_work
from portfolio.protocols import Arm, Combiner, ExactSchedule, Job, Outcome, Plan, Request

#: Up to this size every order is tried, since the moves need more stops to work on.
_ENUMERATED_STOPS = 5
#: What other steps cost, in the units of ``standard_work``.
_ASCENT_STEP_WORK, _PAIR_WORK, _GENERATION_WORK, _TRIANGULATION_WORK = 8, 0.15, 5, 700
_ASCENT_STEPS = 100
#: With fewer runs than this, trying every arm costs more than the allocator can win back.
_RUNS_FOR_ALL_ARMS = 120
_STRONGEST_ARMS = ("greedy-lk3", "nearest-lk3", "assignment-lk3")
#: Members times nodes: this keeps the pool and the population within about 1 GB.
_MAX_POOL_NODES, _MAX_POOL = 25_000_000, 1500
_RUNS_SHARE = 0.6
_GENERATIONS, _FEWEST_GENERATIONS = 50, 25
_NO_TOUR = "Every tour would need a forbidden leg."


def plan_tour(instance: TourInstance, suited: Sequence[Arm], request: Request) -> Plan:
    if (
        instance.size <= _ENUMERATED_STOPS
        or len(instance.required_edges()) >= instance.size + instance.open
    ):
        return _enumerated(instance, request.arms or ())
    model = build_model(instance)
    size, run_work = model.size, standard_work(model.size)
    # The work that there is time for, on one thread and on all.
    serial = math.inf if request.seconds is None else request.seconds / SECONDS_PER_WORK
    parallel = serial * request.workers

    steps = int(
        min(_ASCENT_STEPS, (0.25 * serial / size - _TRIANGULATION_WORK) / _ASCENT_STEP_WORK)
    )
    candidates = find_candidates(model, steps if steps >= 10 else 0, request.halt)
    search = TourSearch(model, candidates)

    share = _RUNS_SHARE if request.combine else 1.0
    if request.budget is None:
        effort = _timed_effort(share * parallel / run_work, request.combine) * request.effort
        runs = int(share * parallel / (run_work * effort))
    else:
        effort, runs = request.effort, request.budget
    pool_size = 1
    if request.combine:
        members = _MAX_POOL if request.budget is None else max(0.6 * runs, min(runs, 60))
        pool_size = int(min(members, _MAX_POOL, max(_MAX_POOL_NODES // size, 8)))

    known = {"bound": search.outcome(None, candidates.bound)}
    if request.initial is not None:
        order = model.encode(request.initial)
        work = search.work(effort)
        order, _ = improve(search, order, THREE_OPT, MAX_DEPTH, work, request.seed, request.halt)
        known["local search from the initial tour"] = search.outcome(order)
    bound_work = _PAIR_WORK * size * size / 2
    affordable = bound_work < 0.1 * min(parallel, runs * run_work * effort / share)
    slow_bound = _held_karp, math.ceil(bound_work / (run_work * effort))

    def combiner(pool: Sequence[Ints], seconds: float | None, state: dict[str, Any]) -> Combiner:
        members = len(pool)
        if seconds is not None:
            work = seconds * request.workers / SECONDS_PER_WORK
            members = max(4, int(work / (_FEWEST_GENERATIONS * _GENERATION_WORK * size)))
        generations = _GENERATIONS if request.budget else 4 * _GENERATIONS
        eax = Eax(search, generations, request.seed, request.halt, pool[:members])
        eax.state["hurried"] = members < len(pool)
        return eax

    return Plan(
        search,
        request.arms or _line_up(instance, suited, runs, request),
        effort=effort,
        pool_size=pool_size,
        exact=ExactSchedule(first=min(runs // 4, 40), span=64, share=0.15),
        known=known,
        bound=slow_bound if candidates.bound == -math.inf and steps >= 10 and affordable else None,
        combiner=combiner if request.combine else None,
        runs_share=share,
        fallback=lambda: (
            search.outcome(greedy(model, candidates, np.random.default_rng(0))).solution
        ),
    )


def _timed_effort(standard_runs: float, combine: bool) -> float:
    """Return the length of runs when there is time for so many standard ones."""
    if not combine:
        return max(standard_runs / 24, 0.1)
    # Crossover gains more from more members than from better ones, up to a few hundred.
    return max(standard_runs / 600, min(standard_runs / 60, 1.0), 0.1)


def _line_up(
    instance: TourInstance, suited: Sequence[Arm], runs: int, request: Request
) -> list[Arm]:
    """Routing is left out: it needs worker processes, and loses to Lin-Kernighan at every size."""
    few_runs = runs < _RUNS_FOR_ALL_ARMS and request.budget is None
    own = [
        arm for arm in suited if not arm.family and (arm.name in _STRONGEST_ARMS or not few_runs)
    ]
    provable = 60 if request.budget else min(60 + 20 * (request.seconds or 0), 400)
    return own + [arm for arm in suited if arm.role == "exact" and instance.size <= provable]


def _held_karp(search: TourSearch, job: Job) -> Outcome:
    return search.outcome(
        None, held_karp_bound(search.model, search.candidates.penalties, job.halt)
    )


def _enumerated(instance: TourInstance, arms: Sequence[Arm]) -> Plan:
    best = Outcome(None, math.inf)
    tours = permutations(range(instance.size))
    for tour in map(np.array, tours):
        if not instance.open and tour[0] != (instance.start or 0):
            continue
        try:
            cost = tour_cost(instance, tour)
        except InvalidSolution:
            continue
        if best.lower_bound is None or cost < best.lower_bound:
            best = Outcome(tour, cost)
    return Plan(
        None, arms, known={"enumeration": best}, cause=_NO_TOUR if best.solution is None else None
    )
