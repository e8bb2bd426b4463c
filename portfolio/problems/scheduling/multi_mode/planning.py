"""Fits the search for a project with modes to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import ExactSchedule, Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.infeasibility import clash_of_constraints, plain_cause
from portfolio.problems.scheduling.multi_mode.model import build_model
from portfolio.problems.scheduling.multi_mode.reduction import NoModes
from portfolio.problems.scheduling.multi_mode.starts import first_schedule
from portfolio.problems.scheduling.pacing import paced_plan, pool_size
from portfolio.problems.scheduling.project.network import Cycle
from portfolio.problems.scheduling.project.planning import most_members, plan_for_cycle

_DEFAULT_ARMS = ("mode-annealing", "mode-crossover", "squeezing", "squeeze-crossover", "cp-sat")


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search, or say why there plainly is no schedule."""
    try:
        model = build_model(data)
    except Cycle as cycle:
        return plan_for_cycle(data, cycle)
    except NoModes:
        return Plan.infeasible(plain_cause(data) or clash_of_constraints(data))
    paced, runs = paced_plan(model, model.run_length, admitted, _DEFAULT_ARMS, request)
    return replace(
        paced,
        pool_size=pool_size(runs, most=most_members(model.run_length, paced, runs)),
        distance=model.distance,
        radius=0.7,
        exact={"cp-sat": ExactSchedule(first=runs // 30, span=max(8, runs // 30), share=0.15)},
        known={"bound": ArmOutput(lower_bound=data.in_units(data.release + model.modes.bound))},
        fallback=lambda: ArmOutput(first_schedule(model)),
    )
