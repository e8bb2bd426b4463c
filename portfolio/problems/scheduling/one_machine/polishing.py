"""Takes the idle time out of a sequence on one machine, and breaks ties by the makespan."""

import numpy as np

from portfolio.core.arm import Solution
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.one_machine.model import build_model, timed
from portfolio.problems.scheduling.one_machine.ties import shortened
from portfolio.problems.scheduling.schedule import Schedule


def polished(data: SchedulingData, solution: Solution) -> Solution:
    """Return the schedule in which no job waits for anything but its setup."""
    order = Schedule.from_solution(data, solution).machine_order()
    if data.setups is None:
        # A job that takes no time delays no other.
        order = order[np.argsort(data.duration[order] > 0, kind="stable")]
    elif data.objective.ties_to_makespan:
        order = shortened(build_model(data), order)
    return timed(data, order)
