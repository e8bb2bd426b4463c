"""Fits the search for weighted tardiness to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.one_machine.arms import by_due_date
from portfolio.problems.scheduling.one_machine.model import build_model
from portfolio.problems.scheduling.pacing import paced_plan, pool_size

_DEFAULT_ARMS = ("wspt", "edd", "covert", "rm", "iterated", "crossover")


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, rules and local search fill the pool for crossover."""
    model = build_model(data)
    paced, runs = paced_plan(model, model.run_length, admitted, _DEFAULT_ARMS, request)
    return replace(
        paced,
        pool_size=pool_size(runs, most=20),
        distance=model.distance,
        radius=0.4,
        known={"bound": ArmOutput(lower_bound=data.cost_in_units(model.bound))},
        fallback=lambda: ArmOutput(model.timed(by_due_date(model))),
    )
