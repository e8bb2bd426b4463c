"""Plans for limits of a few milliseconds. The time left is given, so no clock is read."""

import numpy as np
import pytest

import portfolio
from portfolio.core.arm import RunContext
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.tour.candidates import WIDTH


def far_groups(as_matrix):
    """Return four squares of 8 by 8 stops, 10 apart, whose middles lie far from one another."""
    square = 10 * np.argwhere(np.ones((8, 8)))
    corners = 1000 * np.argwhere(np.ones((2, 2)))
    points = np.random.default_rng(0).permutation((corners[:, None] + square).reshape(-1, 2))
    problem = portfolio.points(points)
    return portfolio.matrix(problem.data.matrix()) if as_matrix else problem


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize(("seconds", "has_ascended"), [(0.002, False), (0.01, True)])
def test_a_brief_plan_keeps_all_its_time_for_one_arm(as_matrix, seconds, has_ascended):
    problem = far_groups(as_matrix)
    plan = problem.plan(PlanRequest(budget=None, time_left=lambda: seconds))
    assert [arm.name for arm in plan.arms] == ["greedy-lk3"]
    assert plan.wrap_up_seconds == 0
    candidates = plan.model.candidates
    assert candidates.has_ascended == has_ascended

    origins = np.arange(256).repeat(WIDTH)
    stop_at = plan.model.model.stop_at
    legs = problem.data.legs(stop_at[origins], stop_at[candidates.neighbours.nodes])
    assert (legs > 900).sum() >= 3, "candidates must lead out of the squares"
    tour = plan.arms[0].run(plan.model, RunContext(0, 4, ints(1))).solution
    # No tour is shorter than four legs between the squares, and 63 within each.
    least = 4 * 930 + 4 * 63 * 10
    assert least <= problem.cost(tour) < 1.05 * least


def test_a_brief_plan_holds_a_local_optimum_even_if_time_is_up():
    problem = portfolio.points(10 * np.argwhere(np.ones((20, 20))))
    plan = problem.plan(PlanRequest(budget=None, time_left=lambda: 1e-3, halt=ints(1, 1)))
    # The best tour of this grid has 400 legs of 10.
    assert problem.cost(plan.known["first descent"].solution) < 1.01 * 4000
