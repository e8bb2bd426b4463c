"""Fits the search for a job shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.job_shop.arms import first_schedule
from portfolio.problems.scheduling.job_shop.cp_sat_arms import FEW_MODES
from portfolio.problems.scheduling.job_shop.graph import timed
from portfolio.problems.scheduling.job_shop.model import JobShopModel, build_model
from portfolio.problems.scheduling.job_shop.rules import best_textbook_pass
from portfolio.problems.scheduling.pacing import affordable_members, paced_plan, pool_size

#: Up to so many operations, CP-SAT often proves in seconds what tabu search has found.
_PROVABLE = 120
_MOST_MEMBERS = 10
#: To improve one schedule of a large shop in windows takes this work, times its operations squared.
_WORK_PER_MEMBER = 1000
_FLOW_NOTE = (
    "All jobs have one route. To keep one job order on all machines, use --format flowshop."
)


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. Unless the user chose the arms, it begins with the textbook rules."""
    model = build_model(data)
    known = {"bound": ArmOutput(lower_bound=data.in_units(model.shop.bound))}
    if request.arms is None:
        known["construction"] = ArmOutput(timed(model, best_textbook_pass(model, request.halt)))
    defaults = _default_arms(model)
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    return replace(
        paced,
        pool_size=_pool_size(model, paced, runs),
        distance=model.distance,
        radius=0.4,
        exact={"cp-sat": ExactSchedule(first=runs // 20, span=max(runs // 3, 32), share=0.8)},
        known=known,
        notes=[_FLOW_NOTE] if _may_be_flow_shop(data) else [],
        fallback=lambda: ArmOutput(first_schedule(model, seed=0)),
    )


def _default_arms(model: JobShopModel) -> list[str]:
    """Return the names of the line-up.

    An arm that often hands its parent back looks as good as the pool to the allocator. So those
    that search on from a member join only where a run is too short to exhaust one.
    """
    data = model.data
    names = ["tabu", "relink", "projection", "passes", "fluid", "feeding", "tight-fit"]
    if model.stages is not None:
        names += ["order", "mirror", "re-order", "re-mirror", "re-passes"]
    if model.is_large:
        names += ["windows", "continue", "re-passes"]
    if data.num_tasks <= _PROVABLE and data.num_modes <= 2 * FEW_MODES:
        names.append("cp-sat")
    return names


def _pool_size(model: JobShopModel, paced: Plan, runs: int) -> int:
    """Return how many schedules there is time to improve. On a large shop, that is often one."""
    members = pool_size(runs, _MOST_MEMBERS)
    if model.is_large and any(arm.name == "windows" for arm in paced.arms):
        affordable = affordable_members(model.run_length, paced, runs, _WORK_PER_MEMBER)
        return min(members, max(1, affordable))
    return members


def _may_be_flow_shop(data: SchedulingData) -> bool:
    """Tell whether all jobs have one route, on so many machines that one job order can matter."""
    # On up to three machines, some optimal schedule has one job order anyway.
    if data.kind != "jobshop" or data.num_jobs < 2 or data.num_machines <= 3:
        return False
    first_route = data.machine[: data.num_machines]
    return np.array_equal(data.machine, np.tile(first_route, data.num_jobs))
