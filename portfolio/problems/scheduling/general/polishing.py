"""Moves the tasks of a schedule to the left."""

from portfolio.core.arm import Solution
from portfolio.problems.scheduling import checker
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.model import build_model
from portfolio.problems.scheduling.schedule import Schedule


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return a valid schedule that is no worse."""
    model = build_model(data)
    tidied = model.output(model.encode(solution)).solution
    if tidied is None:
        return solution
    old, new = (Schedule.from_solution(data, each) for each in (solution, tidied))
    return tidied if checker.objective_value(new) <= checker.objective_value(old) else solution
