"""Fits the search for a tour to its size, and to the runs or the time allowed."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from portfolio.problems.routing.tour import brief
from portfolio.problems.routing.tour.candidates import (
    Candidates,
    brief_candidates,
    find_candidates,
    held_karp_bound,
)
from portfolio.problems.routing.tour.construct import savings
from portfolio.problems.routing.tour.dead_ends import dead_end
from portfolio.problems.routing.tour.eax.combiner import Eax
from portfolio.problems.routing.tour.local_search import LIN_KERNIGHAN, improve
from portfolio.problems.routing.tour.model import TourModel, build_model
from portfolio.problems.routing.tour.proof import branching
from portfolio.problems.routing.tour.search import MAX_COST, SECONDS_PER_WORK, TourSearch
from portfolio.problems.routing.tour.stand_ins import without_stand_ins
from portfolio.problems.search.pacing import has_library_runs, pace

#: Up to this size every order is tried, since the moves need more stops to work on.
_ENUMERATED_STOPS = 5

# What other steps cost, in the units of ``TourSearch.work``.
_ASCENT_STEP_WORK = 8  # per node
_TRIANGULATION_WORK = 700  # per node
_BRIEF_TRIANGULATION_WORK = 200  # per node, with no 1-trees over all pairs
_GENERATION_WORK = 5  # per node and member
_PAIR_WORK = 0.15  # per pair of nodes, for the Held-Karp bound

# The most that each stage may take, as a share of the time.
_CANDIDATES_SHARE = 0.25
_BOUND_SHARE = 0.1
_RUNS_SHARE = 0.6
_LIBRARY_RUNS_SHARE = 0.9

_MOST_ASCENT_STEPS = 100
_FEWEST_ASCENT_STEPS = 10
_MOST_BRIEF_STEPS = 25
#: OR-Tools needs runs this many times as long as ours to get anywhere.
_LIBRARY_EFFORT = 100
#: With time for fewer runs, trying every arm costs more than the allocator can win back.
_RUNS_FOR_ALL_ARMS = 120
_STRONGEST_ARMS = ("greedy-lk3", "nearest-lk3", "assignment-lk3", "two-way-lk3")
#: A proof is tried up to so many stops, or more under a long limit and fewer under a short one.
_PROVED_STOPS = 100
_PROVED_STOPS_PER_SECOND = 1000
_MAX_POOL = 1500
#: Members times nodes: this keeps the pool and the population within about 1 GB.
_MAX_POOL_NODES = 25_000_000
#: How long crossover cools, under a budget or a time limit alone.
_BUDGETED_GENERATIONS = 50
_TIMED_GENERATIONS = 200
#: Members are left out rather than cool in fewer generations than this.
_FEWEST_GENERATIONS = 25
_FEWEST_MEMBERS = 4
#: Under a budget, crossover takes about as long as so many standard runs for each member.
_RUNS_PER_MEMBER = 0.25
#: How long it takes to write a solution out, by its format.
_SECONDS_PER_STOP = {"tsplib": 2e-6, "table": 2e-5}
#: So much of it may pass the limit. A very short solve, which writes nothing, keeps all its time.
_UNNOTICED_SECONDS = 0.05
#: With fewer seconds left than this, a solve has run out of time.
_LAST_SECONDS = 0.05
_ROUNDED_METRICS = ("EUC_2D", "EUC_3D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "CEIL_2D", "ATT")


@dataclass(frozen=True)
class _Runs:
    """The runs that a solve is expected to make."""

    count: int
    effort: float  #: of each, in standard runs
    time_share: float  #: the rest is for crossover
    affordable: float  #: how many standard runs that share of the time has room for
    in_library: bool  #: whether the user has asked for OR-Tools' routing, which is far slower


def plan_tour(instance: RoutingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    """Build the model and its candidate edges, and choose a line-up from the suited arms."""
    cause = dead_end(instance)
    if cause is not None:
        return Plan.infeasible(f"There is no tour: {cause}.")
    if instance.size <= _ENUMERATED_STOPS:
        return _enumerated(instance, request)

    instance, first_tour = without_stand_ins(instance, request.halt)
    model = build_model(instance)
    is_brief = brief.is_brief(instance, request)
    candidates = _candidates(model, request, is_brief)
    _refuse_if_too_costly(model.cost_bound(max(candidates.bound, 0)))
    search = TourSearch(model, candidates)
    runs = _size_runs(search, request)

    known = {"bound": search.output(None, candidates.bound)}
    if request.initial is not None:
        order = model.encode(request.initial)
        work = search.work(runs.effort)
        order, _ = improve(search, order, LIN_KERNIGHAN, work, request.seed, request.halt)
        known["local search from the initial tour"] = search.output(order)
    runs_share = runs.time_share
    if is_brief and request.combine and request.arms is None:
        known["first descent"] = brief.first_descent(search, request.seed)
        runs_share = brief.runs_share(search, runs.effort, request)

    run_seconds = search.work(1) * runs.effort * SECONDS_PER_WORK
    writing_seconds = _SECONDS_PER_STOP[instance.solution_format] * instance.size
    return Plan(
        search,
        request.arms or _line_up(instance, suited, runs, request),
        effort=runs.effort,
        compiles=True,
        pool_size=_pool_size(model.size, request),
        exact={
            "branch-and-cut": _branching_schedule(runs, run_seconds, request),
            "cp-sat": _exact_schedule(runs, request),
            # Without a share, it is tried again only while there is no tour.
            "cp-sat-any": ExactSchedule(first=min(runs.count // 4, 16), span=128, share=0.0),
        },
        run_seconds=run_seconds,
        known=known,
        notes=_rounding_notes(instance),
        # Without an ascent, the bound would be too weak to be worth its time.
        bound=_slow_bound(search, runs) if candidates.has_ascended else None,
        combiner=partial(_combiner, search, request) if request.combine else None,
        runs_share=runs_share,
        combining_runs=_RUNS_PER_MEMBER * _pool_size(model.size, request) / runs.effort,
        wrap_up_seconds=max(writing_seconds - _UNNOTICED_SECONDS, 0.0),
        fallback=partial(_fallback, search, first_tour, request),
    )


def _enumerated(instance: RoutingData, request: PlanRequest) -> Plan:
    """Settle a tiny instance by trying every order."""
    best = None
    lowest = math.inf
    for tour in map(np.array, permutations(range(instance.size))):
        if not instance.open and tour[0] != (instance.start or 0):
            continue
        try:
            cost = tour_cost(instance, tour)
        except InvalidSolution:
            continue
        if cost < lowest:
            best = tour
            lowest = cost
    _refuse_if_too_costly(lowest)
    return Plan(
        None,
        request.arms or (),
        known={"enumeration": ArmOutput(best, lowest)},
        notes=_rounding_notes(instance),
    )


def _refuse_if_too_costly(bound: float) -> None:
    if MAX_COST < bound < math.inf:
        raise InputError(
            "every tour needs legs that add up to more than 1.8e308; write smaller weights for them"
        )


def _candidates(model: TourModel, request: PlanRequest, is_brief: bool) -> Candidates:
    """Choose the candidate edges as well as there is time for."""
    work_per_node = _CANDIDATES_SHARE * request.time_left() / SECONDS_PER_WORK / model.size
    steps = _ascent_steps(work_per_node - _TRIANGULATION_WORK, _MOST_ASCENT_STEPS)
    if not is_brief or steps == _MOST_ASCENT_STEPS:
        return find_candidates(model, steps, request.halt)
    steps = _ascent_steps(work_per_node - _BRIEF_TRIANGULATION_WORK, _MOST_BRIEF_STEPS)
    return (brief_candidates if steps else find_candidates)(model, steps, request.halt)


def _ascent_steps(work_per_node: float, most: int) -> int:
    """Return the steps of ascent that this work pays for, or 0 if they are too few to help."""
    steps = int(min(most, work_per_node / _ASCENT_STEP_WORK))
    return steps if steps >= _FEWEST_ASCENT_STEPS else 0


def _size_runs(search: TourSearch, request: PlanRequest) -> _Runs:
    """Decide how many runs to make, and how long."""
    in_library = has_library_runs(request)
    time_share = _LIBRARY_RUNS_SHARE if in_library else _RUNS_SHARE
    if not request.combine:
        time_share = 1.0
    seconds = time_share * request.time_left() * request.workers
    affordable = seconds / SECONDS_PER_WORK / search.work(1)
    timed_effort = partial(_timed_effort, affordable, request, in_library)
    effort, count = pace(request, affordable, _LIBRARY_EFFORT, timed_effort)
    return _Runs(count, effort, time_share, affordable, in_library)


def _timed_effort(standard_runs: float, request: PlanRequest, in_library: bool) -> float:
    """Return the length of runs when there is time for so many standard ones."""
    fewest_runs = 12 * max(request.workers, 2)
    if not request.combine:
        # Only the best run counts, so runs are few and long.
        return max(standard_runs / fewest_runs, 0.1)
    if in_library:
        return standard_runs / max(200, fewest_runs)
    # Crossover gains more from more members than from better ones. So as time grows, 60 runs first
    # reach the standard length, then become 600, and only then grow longer.
    return max(standard_runs / max(600, fewest_runs), min(standard_runs / 60, 1.0), 0.1)


def _line_up(
    instance: RoutingData, suited: Sequence[Arm], runs: _Runs, request: PlanRequest
) -> list[Arm]:
    """Return the default arms: our heuristics, and the exact arm that has a chance, if any.

    OR-Tools' routing is left out: it needs worker processes, and loses to Lin-Kernighan at every
    size.
    """
    arms = [arm for arm in suited if arm.uses_kernels and arm.role != "exact"]
    if brief.is_brief(instance, request):
        arms = [arm for arm in arms if arm.name == brief.ARM]
    elif request.budget is None and runs.count < _RUNS_FOR_ALL_ARMS:
        arms = [arm for arm in arms if arm.name in _STRONGEST_ARMS]
    seconds = request.time_left()
    timed_stops = min(_PROVED_STOPS_PER_SECOND * seconds, max(_PROVED_STOPS, 20 * seconds))
    provable_stops = _PROVED_STOPS if request.budget else timed_stops
    is_provable = instance.size <= min(provable_stops, branching.MAX_STOPS)
    exact = "branch-and-cut" if is_provable else "cp-sat-any"
    return arms + [arm for arm in suited if arm.name == exact]


def _pool_size(nodes: int, request: PlanRequest) -> int:
    if not request.combine:
        return 1
    most = min(_MAX_POOL, _MAX_POOL_NODES // nodes)
    if request.budget is None:
        return most
    # A small budget keeps every tour, and a large one the better part.
    wanted = max(int(0.6 * request.budget), min(request.budget + 2, 60))
    return min(wanted, most)


def _exact_schedule(runs: _Runs, request: PlanRequest) -> ExactSchedule:
    if runs.in_library:
        return ExactSchedule(first=0, span=max(2, runs.count // 24), share=0.3)
    # A proof waits for a good tour, which rules out most edges.
    share = 0.15 if request.budget else 0.4
    return ExactSchedule(first=min(runs.count // 4, 40), span=64, share=share)


def _branching_schedule(runs: _Runs, run_seconds: float, request: PlanRequest) -> ExactSchedule:
    """Begin early, since it finds good tours itself. Repeat only with more work than before."""
    first = min(runs.count // 4, 16)
    if request.budget:
        # The result is told after the span, so a short one ends the solve as soon as it can.
        return ExactSchedule(first, span=16, share=0.005)
    return ExactSchedule(first, span=math.ceil(branching.LEAST_SECONDS / run_seconds), share=0.4)


def _slow_bound(search: TourSearch, runs: _Runs) -> SlowBound | None:
    """Plan the Held-Karp bound, unless it is known already or would take too long."""
    if search.candidates.bound > -math.inf:
        return None
    nodes = search.model.size
    standard_runs = _PAIR_WORK * nodes * nodes / 2 / search.work(1)
    all_runs = min(runs.affordable, runs.count * runs.effort)
    if standard_runs >= _BOUND_SHARE * all_runs / runs.time_share:
        return None
    return SlowBound(_held_karp, span=math.ceil(standard_runs / runs.effort))


def _held_karp(search: TourSearch, context: RunContext) -> ArmOutput:
    bound = held_karp_bound(search.model, search.candidates.penalties, context.halt)
    return search.output(None, bound)


def _combiner(
    search: TourSearch, request: PlanRequest, pool: Sequence[Ints], saved: Mapping[str, Any]
) -> Eax:
    """Start crossover on as many of the best tours as there is time for, or go on with it."""
    if saved:
        members = len(saved["lengths"])
    else:
        threads = min(request.workers, os.cpu_count() or 1)
        work = request.time_left() * threads / SECONDS_PER_WORK
        affordable = work / (_FEWEST_GENERATIONS * _GENERATION_WORK * search.model.size)
        members = max(_FEWEST_MEMBERS, int(min(affordable, len(pool))))
    generations = _BUDGETED_GENERATIONS if request.budget else _TIMED_GENERATIONS
    eax = Eax(search, generations, request.seed, request.halt, pool[:members])
    eax.cut_short = members < len(pool)
    if saved:
        eax.restore(saved)
    return eax


def _fallback(search: TourSearch, first_tour: Ints | None, request: PlanRequest) -> ArmOutput:
    """Return a quick tour, for a solve in which no run has ended.

    In a matrix, savings can lose to nearest neighbour. So if time has run out, a matrix gets one
    descent, which takes less time than reading its file.
    """
    if first_tour is not None:
        return ArmOutput(first_tour)
    is_matrix = search.model.instance.costs is not None
    if is_matrix and request.time_left() < _LAST_SECONDS:
        return brief.first_descent(search, request.seed)
    return search.output(savings(search.model, search.candidates, np.random.default_rng(0)))


def _rounding_notes(instance: RoutingData) -> list[str]:
    """Warn of fractional coordinates so close together that whole legs cannot tell them apart."""
    if instance.metric not in _ROUNDED_METRICS:
        return []
    has_fractions = (instance.points % 1).any()
    # Near stops lie about the extent over the root of their number apart.
    is_crowded = np.ptp(instance.points, axis=0).max() <= 2 * math.sqrt(instance.size)
    if not (has_fractions and is_crowded):
        return []
    return [
        f"{instance.metric} rounds each leg to a whole number, which hides most of these "
        "distances. Scale the coordinates up."
    ]
