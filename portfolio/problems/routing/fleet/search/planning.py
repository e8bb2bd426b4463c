"""Fits the search for a fleet's routes to its size, and to the runs or the time allowed."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from portfolio.core.arm import Arm, ArmOutput, Solution
from portfolio.core.plan import Plan, PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.search.combiner import FleetCombiner
from portfolio.problems.routing.fleet.search.enumeration import enumerate_plans, is_enumerable
from portfolio.problems.routing.fleet.search.model import FleetModel, build_model
from portfolio.problems.routing.fleet.search.runs import first_routes, run_work
from portfolio.problems.routing.fleet.search.schedule import MOST_MEMBERS, schedule_for
from portfolio.problems.routing.fleet.search.searching import SECONDS_PER_WORK, Search
from portfolio.problems.search.pacing import pace

#: A library's heuristic needs runs this many times as long as ours to get anywhere.
_LIBRARY_EFFORT = 20
#: Under a time limit, the runs get this share of it if combining follows.
_RUNS_SHARE = 0.05
_CHOSEN_RUNS_SHARE = 0.5
#: In that time, each worker makes so many runs.
_RUNS_PER_WORKER = 8
#: With a budget, combining does so many times the work of that many standard runs.
_COMBINING_WORK = 1.0
#: How long it takes to write a stop out.
_SECONDS_PER_STOP = 2e-5


def plan_fleet(data: RoutingData, arms: Sequence[Arm], request: PlanRequest) -> Plan:
    """Build the model, and choose a line-up from the arms that suit the instance."""
    model = build_model(data)
    known = {}
    if request.arms is None and is_enumerable(data):
        known["enumeration"] = enumerate_plans(data, request.halt)
    is_proved = any(output.solution is not None for output in known.values())

    runs_share = _runs_share(request)
    standard_seconds = run_work(model, 1.0) * SECONDS_PER_WORK
    standard_runs = runs_share * request.time_left() * request.workers / standard_seconds
    timed_effort = standard_runs / (_RUNS_PER_WORKER * request.workers)
    effort, runs = pace(request, standard_runs, _LIBRARY_EFFORT, lambda: timed_effort)
    return Plan(
        model,
        request.arms or _line_up(arms, request),
        effort=effort,
        run_seconds=effort * standard_seconds,
        compiles=not is_proved,
        pool_size=max(2, min(runs // 2, MOST_MEMBERS)) if request.combine else 1,
        known=known,
        combiner=partial(_combiner, model, request) if request.combine else None,
        runs_share=runs_share,
        wrap_up_seconds=_SECONDS_PER_STOP * data.size,
        fallback=partial(_fallback, model),
    )


def _runs_share(request: PlanRequest) -> float:
    """Return the runs' share of a time limit. The user's own choice of arms gets more."""
    if not request.combine:
        return 1.0
    is_left_to_us = not request.has_chosen_arms and request.budget is None
    return _RUNS_SHARE if is_left_to_us else _CHOSEN_RUNS_SHARE


def _line_up(arms: Sequence[Arm], request: PlanRequest) -> list[Arm]:
    """Return our own heuristics. Where enumeration suits, planning has tried it.

    Local search is left out: it loses to ruin and recreate, and would lengthen the first compile.
    """
    roles = ("fresh", "seeded") if request.combine else ("fresh",)
    return [
        arm for arm in arms if arm.uses_kernels and arm.role in roles and arm.name != "local-search"
    ]


def _combiner(
    model: FleetModel, request: PlanRequest, pool: Sequence[Solution], saved: Mapping[str, Any]
) -> FleetCombiner:
    """Fit the second stage to the budget or to the time that is left, or go on with it."""
    threads = min(request.workers, os.cpu_count() or 1)
    affordable = request.time_left() * threads / SECONDS_PER_WORK
    wanted = math.inf
    if request.budget is not None:
        wanted = _COMBINING_WORK * request.budget * run_work(model, request.effort)
    if wanted <= affordable:
        schedule = schedule_for(model.size, wanted)
    else:
        schedule = schedule_for(model.size, affordable, threads)
    combiner = FleetCombiner(model, schedule, request.seed, request.halt, pool)
    if saved:
        combiner.restore(saved)
    return combiner


def _fallback(model: FleetModel) -> ArmOutput:
    return ArmOutput(Search(model, first_routes(model, 0), 0, ints(1)).found().solution)
