"""Fits the general search to an instance's size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from portfolio.core.arm import Arm
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.arms import first_output
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.pacing import paced_plan, pool_size


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search."""
    model = build_model(data)
    defaults = ["ruin-recreate", "annealing", "crossover", "reinsert", "continue"]
    if data.num_tasks <= 100:
        defaults.append("cp-sat")
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    return replace(
        paced,
        pool_size=pool_size(runs, most=10),
        distance=model.distance,
        radius=0.4,
        exact={"cp-sat": ExactSchedule(first=runs // 20, span=max(runs // 10, 32), share=0.2)},
        fallback=partial(first_output, model),
    )
