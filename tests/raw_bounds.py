"""Lower bounds as a problem states them, before the engine can discard a wrong one."""

import math

from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints


def raw_bounds(problem, arms=None, effort=0.02):
    """Return the plan's bounds, and those of each arm without a parent and with a first one."""
    plan = problem.plan(PlanRequest())
    outcomes = list(plan.known.values())
    if not plan.is_settled:
        first = plan.fallback().solution
        for arm in problem.arms() if arms is None else arms:
            if problem.admits(arm):
                outcomes.append(arm.run(plan.model, RunContext(0, effort, ints(1))))
                if first is not None and arm.role == "exact":
                    outcomes.append(arm.run(plan.model, RunContext(0, effort, ints(1), (first,))))
    return [outcome.lower_bound for outcome in outcomes if outcome.lower_bound is not None]


def highest_bound(problem, exact=True):
    """Return the best of a tour's planned bounds and, if ``exact``, those of its exact arms."""
    plan = problem.plan(PlanRequest(200))
    outcomes = list(plan.known.values())
    if plan.bound:
        outcomes.append(plan.bound[0](plan.model, RunContext(0, 1, ints(1))))
    if exact and plan.model is not None:
        tour = plan.arms[0].run(plan.model, RunContext(0, 1, ints(1))).solution
        job = RunContext(0, 100, ints(1), () if tour is None else (tour,))
        outcomes += [arm.run(plan.model, job) for arm in plan.arms if arm.role == "exact"]
    bounds = [outcome.lower_bound for outcome in outcomes if outcome.lower_bound is not None]
    return max(bounds, default=-math.inf)
