"""Fits the search for a project to its kind, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.pacing import (
    RunLength,
    affordable_members,
    paced_plan,
    pool_size,
)
from portfolio.problems.scheduling.project.arms import first_schedule
from portfolio.problems.scheduling.project.dispatching import best_dispatched
from portfolio.problems.scheduling.project.model import build_model
from portfolio.problems.scheduling.project.network import Cycle
from portfolio.problems.scheduling.project.structures import Clash

_DEFAULT_ARMS = ("lst", "mst", "mts", "lpf", "rsm", "annealing", "crossover", "cp-sat")
#: Local search joins only when time is short. Once it has exhausted a member it repeats its cost,
#: and so takes runs from crossover.
_ARMS_FOR_SHORT_SOLVES = (*_DEFAULT_ARMS, "local-search")
_LARGEST_POOL = 16
#: Improving one member of the pool takes this much work, times the square of the activities.
_WORK_PER_MEMBER = 25_000
_LONGEST_CYCLE_SHOWN = 12


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search, or say why there plainly is no schedule."""
    excess = _excess_demand(data)
    if excess is not None:
        return _no_schedule(excess)
    try:
        model = build_model(data)
    except Cycle as cycle:
        return plan_for_cycle(data, cycle)
    except Clash as clash:
        first, second = clash.args
        return _no_schedule(
            f"the resources do not let activities {first} and {second} overlap, "
            "and the lags leave no room to keep them apart"
        )
    paced_with = partial(paced_plan, model, model.run_length, admitted, request=request, brevity=3)
    paced, runs = paced_with(_DEFAULT_ARMS)
    members = most_members(model.run_length, paced, runs)
    if members < _LARGEST_POOL:
        paced, runs = paced_with(_ARMS_FOR_SHORT_SOLVES)
    # With maximum lags, CP-SAT may be the only arm to find a schedule or to prove there is none.
    share = 0.25 if model.project.tied else 0.1
    known = {"bound": ArmOutput(lower_bound=data.in_units(data.release + model.bound))}
    # Whoever names arms wants to see what those find.
    if request.arms is None:
        known["priority rules"] = ArmOutput(model.solution(best_dispatched(model, request.halt)))
    return replace(
        paced,
        pool_size=pool_size(runs, most=members),
        distance=model.distance,
        radius=0.7,
        exact={"cp-sat": ExactSchedule(first=runs // 30, span=max(32, runs // 30), share=share)},
        known=known,
        fallback=lambda: ArmOutput(first_schedule(model)),
    )


def most_members(length: RunLength, paced: Plan, runs: int) -> int:
    """Return how many schedules of a project there is time to improve. Crossover needs two."""
    affordable = affordable_members(length, paced, runs, _WORK_PER_MEMBER)
    return max(2, min(affordable, _LARGEST_POOL))


def _no_schedule(cause: str) -> Plan:
    return Plan.infeasible(f"There is no schedule: {cause}.")


def _excess_demand(data: SchedulingData) -> str | None:
    """Describe the first activity that needs more of a resource than there is, if any does."""
    resources = data.resources
    excess = (resources.demand > resources.capacity) & (data.duration > 0)[:, None]
    if not excess.any():
        return None
    activity, resource = np.argwhere(excess)[0]
    needed = resources.in_units(resources.demand[activity, resource], resource)
    capacity = resources.in_units(resources.capacity[resource], resource)
    return (
        f"{data.label(activity)} needs {needed} of {resources.names[resource]}, "
        f"whose capacity is {capacity}"
    )


def plan_for_cycle(data: SchedulingData, cycle: Cycle) -> Plan:
    """Return the plan that says which activities wait for one another."""
    names = [str(data.job_names[activity]) for activity in cycle.activities]
    if len(names) > _LONGEST_CYCLE_SHOWN:
        names = [*names[: _LONGEST_CYCLE_SHOWN - 2], "...", names[-1]]
    return _no_schedule(f"the activities {' -> '.join(names)} form a cycle")
