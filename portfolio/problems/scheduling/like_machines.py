"""Finds the machines that can stand in for one another, from the data and never from names."""

import numpy as np

from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.ticks import Indices


def like_machines(data: SchedulingData) -> Indices:
    """Return a group for each machine. Those of a group can do the same tasks in the same times.

    Groups count from 0, in the order of their first machines. Calendars and setups are ignored.
    """
    if data.num_modes == data.num_tasks:
        return np.arange(data.num_machines)
    modes, first = modes_by_machine(data)
    work = np.column_stack((data.task_of[modes], data.duration[modes]))
    groups: dict[bytes, int] = {}
    signatures = (rows.tobytes() for rows in np.split(work, first[1:-1]))
    return np.array([groups.setdefault(signature, len(groups)) for signature in signatures])


def modes_by_machine(data: SchedulingData) -> tuple[Indices, Indices]:
    """Return the modes sorted by machine and then task, and where each machine's begin.

    The second array ends with the total. Like machines have their modes for a task at one offset.
    """
    counts = np.bincount(data.machine, minlength=data.num_machines)
    return np.argsort(data.machine, kind="stable"), np.append(0, counts.cumsum())
