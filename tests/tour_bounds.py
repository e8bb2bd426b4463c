"""Bounds as the plan and the arms state them, before the engine has weighed them against a tour."""

import math

from portfolio.jit import ints
from portfolio.protocols import Job, Request


def highest_bound(problem, exact=True):
    """Return the best of the plan's bounds and, if ``exact``, those of its exact arms."""
    plan = problem.plan(Request(200))
    outcomes = list(plan.known.values())
    if plan.bound:
        outcomes.append(plan.bound[0](plan.model, Job(0, 1, ints(1))))
    if exact and plan.model is not None:
        tour = plan.arms[0].run(plan.model, Job(0, 1, ints(1))).solution
        job = Job(0, 100, ints(1), () if tour is None else (tour,))
        outcomes += [arm.run(plan.model, job) for arm in plan.arms if arm.role == "exact"]
    bounds = [outcome.lower_bound for outcome in outcomes if outcome.lower_bound is not None]
    return max(bounds, default=-math.inf)
