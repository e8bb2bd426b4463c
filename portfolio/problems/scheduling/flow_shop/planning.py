"""Fits the search for a flow shop to its size, and to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.model import build_model
from portfolio.problems.scheduling.work import standard_work
from portfolio.problems.search.pacing import paced_plan

_DEFAULT_ARMS = ("iterated-greedy", "beam", "continue", "relink", "beam-below", "wide-beam")


def plan(data: SchedulingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    """CP-SAT is left out by default: a complete beam proves far more in the same time."""
    model = build_model(data)
    paced, runs = paced_plan(
        model, standard_work(data), data.num_tasks, suited, _DEFAULT_ARMS, request
    )
    return replace(
        paced,
        pool_size=4,
        distance=model.distance,
        radius=0.3,
        exact={"wide-beam": ExactSchedule(0, max(runs // 32, 2), 1.0)},
        known={"bound": ArmOutput(None, data.in_units(model.bound))},
        fallback=lambda: ArmOutput(model.timed(np.arange(data.num_jobs))),
    )
