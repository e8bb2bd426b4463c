"""Lower bounds as a problem states them, before the engine can discard a wrong one."""

from portfolio.jit import ints
from portfolio.protocols import Job, Request


def raw_bounds(problem, arms=None, effort=0.02):
    """Return the plan's bounds, and those of each arm without a parent and with a first one."""
    plan = problem.plan(Request())
    outcomes = list(plan.known.values())
    if not plan.is_settled:
        first = plan.fallback().solution
        for arm in problem.arms() if arms is None else arms:
            if arm.suits(problem):
                outcomes.append(arm.run(plan.model, Job(0, effort, ints(1))))
                if first is not None and arm.role == "exact":
                    outcomes.append(arm.run(plan.model, Job(0, effort, ints(1), (first,))))
    return [outcome.lower_bound for outcome in outcomes if outcome.lower_bound is not None]
