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
from portfolio.problems.scheduling.work import standard_work
from portfolio.problems.search.pacing import paced_plan

#: Up to so many operations, CP-SAT often proves in seconds what tabu search has found.
_PROVABLE = 120
_FLOW_NOTE = (
    "All jobs have one route. To keep one job order on all machines, use --format flowshop."
)


def plan(data: SchedulingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    """By default, tabu search fills the pool and relinking combines it."""
    model = build_model(data)
    provable = data.num_tasks <= _PROVABLE and len(data.machine) <= 2 * FEW_MODES
    names = ["tabu", "relink", *["cp-sat"] * provable]
    paced, runs = paced_plan(model, standard_work(data), data.num_tasks, suited, names, request)
    return replace(
        paced,
        pool_size=min(10, 2 + runs // 20),
        distance=model.distance,
        radius=0.4,
        exact={"cp-sat": ExactSchedule(runs // 20, max(runs // 3, 32), 0.8)},
        known={"bound": ArmOutput(None, data.in_units(model.shop.bound))},
        notes=[_FLOW_NOTE] if _has_one_route(data) else [],
        fallback=lambda: ArmOutput(first_schedule(model, 0)),
    )


def _has_one_route(data: SchedulingData) -> bool:
    """On up to three machines, one job order loses nothing."""
    if data.kind != "jobshop" or data.num_jobs < 2 or data.num_machines <= 3:
        return False
    return np.array_equal(data.machine, np.tile(data.machine[: data.num_machines], data.num_jobs))
