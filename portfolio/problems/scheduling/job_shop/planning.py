"""Fits the search for a job shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.job_shop.arms import first_schedule
from portfolio.problems.scheduling.job_shop.cp_sat_arms import FEW_MODES
from portfolio.problems.scheduling.job_shop.model import build_model
from portfolio.problems.scheduling.pacing import paced_plan, pool_size

#: Up to so many operations, CP-SAT often proves in seconds what tabu search has found.
_PROVABLE = 120
_FLOW_NOTE = (
    "All jobs have one route. To keep one job order on all machines, use --format flowshop."
)


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, tabu search fills the pool and relinking combines it."""
    model = build_model(data)
    defaults = ["tabu", "relink"]
    if data.num_tasks <= _PROVABLE and data.num_modes <= 2 * FEW_MODES:
        defaults.append("cp-sat")
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    return replace(
        paced,
        pool_size=pool_size(runs, most=10),
        distance=model.distance,
        radius=0.4,
        exact={"cp-sat": ExactSchedule(first=runs // 20, span=max(runs // 3, 32), share=0.8)},
        known={"bound": ArmOutput(lower_bound=data.in_units(model.shop.bound))},
        notes=[_FLOW_NOTE] if _may_be_flow_shop(data) else [],
        fallback=lambda: ArmOutput(first_schedule(model, seed=0)),
    )


def _may_be_flow_shop(data: SchedulingData) -> bool:
    """Tell whether all jobs have one route, on so many machines that one job order can matter."""
    # On up to three machines, some optimal schedule has one job order anyway.
    if data.kind != "jobshop" or data.num_jobs < 2 or data.num_machines <= 3:
        return False
    first_route = data.machine[: data.num_machines]
    return np.array_equal(data.machine, np.tile(first_route, data.num_jobs))
