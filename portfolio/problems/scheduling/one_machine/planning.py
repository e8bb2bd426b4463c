"""Fits the search for weighted tardiness to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.one_machine.arms import by_due_date
from portfolio.problems.scheduling.one_machine.model import build_model
from portfolio.problems.search.pacing import paced_plan

_DEFAULT_ARMS = ("wspt", "edd", "covert", "rm", "iterated", "crossover")


def plan(data: SchedulingData, suited: Sequence[Arm], request: PlanRequest) -> Plan:
    model = build_model(data)
    paced, runs = paced_plan(model, model.work(), data.num_jobs, suited, _DEFAULT_ARMS, request)
    return replace(
        paced,
        pool_size=min(20, 2 + runs // 20),
        distance=model.distance,
        radius=0.4,
        known={"bound": ArmOutput(None, data.cost_in_units(model.bound))},
        fallback=lambda: ArmOutput(model.timed(by_due_date(model))),
    )
