"""Which tasks of a plant's schedule one run of CP-SAT may reorder."""

import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.ticks import Indices


def jobs_together(tasks: int, schedule: Schedule, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Free whole jobs, with about so many tasks in all, that are under way at about one time."""
    data = schedule.data
    count = max(2, tasks * data.num_jobs // data.num_tasks)
    middle = (schedule.start[data.first_task[:-1]] + schedule.job_end) // 2
    nearby = _nearest(middle, rng.choice(middle), 2 * count)
    return np.isin(data.job_of, rng.permutation(nearby)[:count])


def few_machines(tasks: int, schedule: Schedule, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Free so many consecutive tasks on the machines that can do one of two neighbouring tasks."""
    data = schedule.data
    task = int(rng.integers(data.num_tasks))
    pair = [task, min(task + 1, data.num_tasks - 1)]
    machines = data.machine[np.isin(data.task_of, pair)]
    on_them = np.flatnonzero(np.isin(schedule.machine, machines))
    free = np.zeros(data.num_tasks, np.bool_)
    free[on_them[_nearest(schedule.start[on_them], schedule.start[task], tasks)]] = True
    return free


def _nearest(times: Indices, time: int, count: int) -> Indices:
    return np.abs(times - time).argsort(kind="stable")[:count]
