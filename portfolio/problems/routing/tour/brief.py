"""What changes when a solve has only milliseconds, so that every step of preparing it counts.

Such a solve makes a few descents with one arm, and combines them.
"""

import numpy as np

from portfolio.core.arm import ArmOutput
from portfolio.core.plan import PlanRequest
from portfolio.kernels.jit import ints
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.tour.construct import greedy
from portfolio.problems.routing.tour.local_search import LIN_KERNIGHAN, improve
from portfolio.problems.routing.tour.search import SECONDS_PER_WORK, TourSearch

ARM = "greedy-lk3"
_MOST_SECONDS = 0.08
#: With more stops, even one descent would pass the limit by too much.
_MOST_STOPS = 2500
#: Per node, from a greedy tour, in the units of ``TourSearch.work``.
_DESCENT_WORK = 130
#: Runs should end within this share of the time. The rest is for crossover.
_RUNS_SHARE = 0.7
_LEAST_RUNS_SHARE = 0.1
#: Each of several workers has a run under way and another in hand, when no more may start.
_LATE_RUNS = 2


def is_brief(instance: RoutingData, request: PlanRequest) -> bool:
    """Tell whether time is that short. One-way or forbidden legs need the usual plan even so."""
    is_plain = not instance.directed and not instance.forbidden_legs
    has_little_time = request.budget is None and request.time_left() < _MOST_SECONDS
    return is_plain and has_little_time and instance.size <= _MOST_STOPS


def first_descent(search: TourSearch, seed: int) -> ArmOutput:
    """Return a local optimum, whatever the time. On a busy machine, no run might finish."""
    order = greedy(search.model, search.candidates, np.random.default_rng(seed))
    order, _ = improve(search, order, LIN_KERNIGHAN, 0, seed, halt=ints(1))
    return search.output(order)


def runs_share(search: TourSearch, effort: float, request: PlanRequest) -> float:
    """Return the share of the time left in which runs of that effort may start."""
    run_work = max(search.work(effort), _DESCENT_WORK * search.model.size)
    late_runs = _LATE_RUNS if request.workers > 1 else 0
    late_share = late_runs * run_work * SECONDS_PER_WORK / request.time_left()
    return max(_RUNS_SHARE - late_share, _LEAST_RUNS_SHARE)
