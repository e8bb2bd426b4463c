"""Recognises a staged shop by its routes and times."""

from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from portfolio.kernels.jit import Ints, ints
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.like_machines import like_machines

SKIPPED = -1
#: A job's number and a time must share 31 bits.
_MOST_JOBS = 4096
_MOST_STAGES = 1000
#: Where jobs skip more stages than they visit, their order says too little of the schedule.
_LEAST_VISITED = 0.5


class Stages(NamedTuple):
    """The stages, in the order in which jobs pass them."""

    station: Ints  # per stage: its group, as ``like_machines`` numbers them
    machines: Ints  # per stage: how many
    task: Ints  # (stages, jobs), or SKIPPED
    times: Ints  # (stages, jobs), and 0 where skipped

    def facing(self, direction: int) -> "Stages":
        """Return these stages, or for a direction of -1 those of the mirrored shop."""
        return Stages(*(np.ascontiguousarray(array[::direction]) for array in self))


def find_stages(data: SchedulingData) -> Stages | None:
    """Return the stages, or None if the shop has none or a job order is not worth searching."""
    if not 2 <= data.num_jobs <= _MOST_JOBS:
        return None
    group_of_machine = like_machines(data)
    group_of_mode = group_of_machine[data.machine]
    group = group_of_mode[data.first_mode[:-1]]
    if (group_of_mode != group[data.task_of]).any():
        return None
    used = np.flatnonzero(np.bincount(group))
    if len(used) > _MOST_STAGES or data.num_tasks < _LEAST_VISITED * len(used) * data.num_jobs:
        return None
    route = _common_route(np.searchsorted(used, group), data.job_of)
    if route is None:
        return None
    station = used[route]
    stage_of_group = ints(used[-1] + 1)
    stage_of_group[station] = np.arange(len(station))
    task = ints((len(station), data.num_jobs), SKIPPED)
    task[stage_of_group[group], data.job_of] = np.arange(data.num_tasks)
    times = np.where(task == SKIPPED, 0, data.duration[data.first_mode[:-1]][task])
    return Stages(station, np.bincount(group_of_machine)[station], task, times)


def _common_route(place: Ints, job: Ints) -> list[int] | None:
    """Return an order of the places that all jobs keep, given each task's place and job."""
    count = place.max() + 1
    goes_on = job[1:] == job[:-1]
    follows = np.zeros((count, count), np.bool_)
    follows[place[1:][goes_on], place[:-1][goes_on]] = True
    # Most job shops fail this quicker test.
    if (follows & follows.T).any():
        return None
    earlier = {later: np.flatnonzero(row).tolist() for later, row in enumerate(follows)}
    try:
        return list(TopologicalSorter(earlier).static_order())
    except CycleError:
        return None
