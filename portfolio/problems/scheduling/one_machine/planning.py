"""Fits the search for weighted tardiness to the runs or the time allowed."""

from collections.abc import Sequence
from dataclasses import replace

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.plan import Plan, PlanRequest
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.one_machine.arms import by_due_date
from portfolio.problems.scheduling.one_machine.model import build_model
from portfolio.problems.scheduling.one_machine.opening import opening
from portfolio.problems.scheduling.pacing import paced_plan, pool_size

_DEFAULT_ARMS = ("wspt", "edd", "covert", "rm", "iterated", "crossover")
_LARGEST_POOL = 20
#: Beyond so many jobs a fresh run is slow to catch up, so all runs go on from the best rule.
_MANY_JOBS = 1000
_ARMS_FOR_MANY = ("continue", "crossover")
_POOL_FOR_MANY = 2
#: With setups, it takes longer to improve an order, so that holds for fewer jobs.
_MANY_JOBS_WITH_SETUPS = 200


def plan(data: SchedulingData, admitted: Sequence[Arm], request: PlanRequest) -> Plan:
    """Plan the search. By default, rules and local search fill the pool for crossover."""
    model = build_model(data)
    has_many_jobs = data.num_jobs > (_MANY_JOBS if data.setups is None else _MANY_JOBS_WITH_SETUPS)
    defaults = _ARMS_FOR_MANY if has_many_jobs and request.combine else _DEFAULT_ARMS
    paced, runs = paced_plan(model, model.run_length, admitted, defaults, request)
    known = {"bound": ArmOutput(lower_bound=data.cost_in_units(model.bound))}
    # Whoever names arms wants to see what those find.
    if request.arms is None:
        known |= opening(model, request.halt)
    return replace(
        paced,
        pool_size=pool_size(runs, most=_POOL_FOR_MANY if has_many_jobs else _LARGEST_POOL),
        distance=model.distance,
        radius=0.4,
        known=known,
        fallback=lambda: ArmOutput(model.timed(by_due_date(model))),
    )
