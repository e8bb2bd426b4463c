"""Lower bounds on the makespan that take no search."""

import heapq
import math

import numpy as np

from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.ticks import Indices

#: Beyond this, a machine's bound is its load between its shortest head and tail.
_PREEMPTIVE_OPERATIONS = 20_000


def heads_and_tails(data: SchedulingData) -> tuple[Indices, Indices, Indices]:
    """Return the least time that each operation's job needs before it, for it, and after it."""
    shortest = data.shortest_duration
    through = np.append(0, shortest.cumsum())
    job_start = through[data.first_task[data.job_of]]
    job_end = through[data.first_task[data.job_of + 1]]
    return through[:-1] - job_start, shortest, job_end - through[1:]


def load_bound(data: SchedulingData) -> int:
    """Return the most of what a job, a machine by itself, or all machines together need."""
    head, shortest, tail = heads_and_tails(data)
    job_bound = int((head + shortest + tail).max())
    bound = max(job_bound, _shared_load_bound(data, head, shortest, tail))
    for tasks in _tasks_bound_to_each_machine(data, head):
        if data.num_tasks <= _PREEMPTIVE_OPERATIONS:
            machine_bound = _preemptive_bound(head[tasks], shortest[tasks], tail[tasks])
        else:
            machine_bound = int(head[tasks].min() + shortest[tasks].sum() + tail[tasks].min())
        bound = max(bound, machine_bound)
    return bound


def _shared_load_bound(
    data: SchedulingData, head: Indices, shortest: Indices, tail: Indices
) -> int:
    """Return the time that all work takes if it is shared evenly among the machines."""
    most_used = min(len(np.unique(data.machine)), data.num_tasks)
    used = np.arange(1, most_used + 1)
    # If k machines are used, they wait for at least the k shortest heads, and as many tails.
    idle = (np.sort(head)[:most_used] + np.sort(tail)[:most_used]).cumsum()
    return int(((shortest.sum() + idle + used - 1) // used).min())


def _tasks_bound_to_each_machine(data: SchedulingData, head: Indices) -> list[Indices]:
    """Return, for each machine that has any, the tasks that can run only there, by their heads."""
    tasks = np.flatnonzero(np.diff(data.first_mode) == 1)
    if not len(tasks):
        return []
    machine = data.machine[data.first_mode[tasks]]
    order = np.lexsort((head[tasks], machine))
    next_machine_at = np.flatnonzero(np.diff(machine[order])) + 1
    return np.split(tasks[order], next_machine_at)


def _preemptive_bound(head: Indices, duration: Indices, tail: Indices) -> int:
    """Return Jackson's bound: one machine, always on the waiting operation with the longest tail.

    The operations must be sorted by their heads.
    """
    releases = head.tolist()
    next_releases = [*releases[1:], math.inf]
    operations = zip(releases, next_releases, duration.tolist(), tail.tolist(), strict=True)
    waiting: list[tuple[int, int]] = []  # a heap of minus the tail, and the time still needed
    bound = 0
    for now, next_release, own_duration, own_tail in operations:
        heapq.heappush(waiting, (-own_tail, own_duration))
        while waiting:
            minus_tail, needed = heapq.heappop(waiting)
            if now + needed > next_release:
                heapq.heappush(waiting, (minus_tail, now + needed - next_release))
                break
            now += needed
            bound = max(bound, now - minus_tail)
    return bound
