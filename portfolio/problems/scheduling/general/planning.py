"""Fits the general search to an instance's size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.arms import first_sequencing
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.pacing import paced_plan, pool_size


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search."""
    can_run = np.logical_or.reduceat(data.is_usable, data.first_mode[:-1])
    if not can_run.all():
        return Plan.infeasible(f"There is no schedule: {data.label(can_run.argmin())} cannot run.")
    model = build_model(data)
    defaults = ["annealing", "continue"]
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    return replace(
        paced,
        pool_size=pool_size(runs, most=6),
        fallback=lambda: model.output(first_sequencing(model)),
    )
