import math

from portfolio.core.arm import Arm
from portfolio.core.plan import PlanRequest
from portfolio.problems.search.pacing import pace

OURS = Arm("ours", "", print)
LIBRARY = Arm("library", "", print, uses_kernels=False)
EXACT = Arm("exact", "", print, "exact", uses_kernels=False)


def test_with_a_budget_the_time_left_plays_no_part():
    request = PlanRequest(budget=30, effort=0.5, arms=(OURS, EXACT))

    assert pace(request, 2, 6, lambda: 9) == pace(request, math.inf, 6, lambda: 9) == (0.5, 30)


def test_a_librarys_heuristic_makes_all_runs_longer():
    request = PlanRequest(budget=30, effort=0.5, arms=(OURS, LIBRARY))

    assert pace(request, math.inf, 6, lambda: 9) == (3, 30)


def test_without_a_budget_the_runs_fill_the_time():
    request = PlanRequest(budget=None, effort=2)

    assert pace(request, 100, 6, lambda: 2.5) == (5, 20)
    assert pace(request, 1, 6, lambda: 2.5) == (5, 1)
