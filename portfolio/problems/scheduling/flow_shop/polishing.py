"""Takes the idle time out of a flow shop's schedule."""

from portfolio.core.arm import Solution
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.model import build_model


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return the schedule with the same order of jobs in which no operation waits."""
    model = build_model(data)
    return model.timed(model.encode(solution))
