"""What dispatch rules judge a task by."""

from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.bounds import heads_and_tails
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.general.network import LATER
from portfolio.problems.scheduling.general.plant import Plant
from portfolio.problems.scheduling.ticks import NEVER

#: A job with a deadline counts as so many times as heavy as the heaviest.
_DEADLINE_WEIGHT = 4
_LEAST_WEIGHT = 0.01


class Traits(NamedTuple):
    """Per task."""

    duration: Ints  #: its shortest
    due: Floats  #: of the most pressing job that waits for it
    tail: Floats  #: the work between it and the end of that job
    log_weight: Floats
    log_duration: Floats
    log_work_left: Floats


def traits_of(data: SchedulingData, plant: Plant, order: Ints) -> Traits:
    """Return the traits. ``order`` lists each task after its predecessors."""
    jobs = plant.jobs
    _, duration, own_tail = heads_and_tails(data)
    dates = np.minimum(jobs["due"], jobs["deadline"])
    # A job without a date is due after all others.
    latest = dates[dates != NEVER].max(initial=0)
    due = np.minimum(dates, 2 * latest)[data.job_of].astype(np.float64)
    tail = own_tail.astype(np.float64)
    if plant.facts.has_links:
        first = plant.network.first[LATER]
        for task in order[::-1].tolist():
            for later in plant.network.neighbour[LATER, first[task] : first[task + 1]].tolist():
                if due[later] - tail[later] - duration[later] < due[task] - tail[task]:
                    due[task] = due[later]
                    tail[task] = tail[later] + duration[later]
    weight = jobs["tardiness_rate"] + jobs["flow_rate"] + jobs["late_cost"]
    weight = np.maximum(weight / (weight.max() or 1), _LEAST_WEIGHT)
    weight[jobs["deadline"] != NEVER] = _DEADLINE_WEIGHT
    log_weight = np.log(weight)[data.job_of]
    return Traits(
        duration, due, tail, log_weight, np.log1p(duration), np.log1p(duration + own_tail)
    )
