"""Lower bounds on the makespan that take no search."""

import heapq
import math

import numpy as np

from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.like_machines import like_machines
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
    """Return the most of what a job, a machine, a group of like machines or all machines need."""
    head, shortest, tail = heads_and_tails(data)
    job_bound = int((head + shortest + tail).max())
    used = np.count_nonzero(np.bincount(data.machine))
    bound = max(job_bound, _shared_load_bound(int(used), head, shortest, tail))
    for machines, tasks in _tasks_bound_to_each_group(data, head):
        own = head[tasks], shortest[tasks], tail[tasks]
        if machines > 1:
            group_bound = _shared_load_bound(machines, *own)
        elif data.num_tasks <= _PREEMPTIVE_OPERATIONS:
            group_bound = _preemptive_bound(*own)
        else:
            group_bound = int(head[tasks].min() + shortest[tasks].sum() + tail[tasks].min())
        bound = max(bound, group_bound)
    return bound


def _shared_load_bound(machines: int, head: Indices, shortest: Indices, tail: Indices) -> int:
    """Return the time that some tasks take if they are shared evenly among so many machines."""
    most_used = min(machines, len(shortest))
    used = np.arange(1, most_used + 1)
    # If k machines are used, they wait for at least the k shortest heads, and as many tails.
    idle = (np.sort(head)[:most_used] + np.sort(tail)[:most_used]).cumsum()
    return int(((shortest.sum() + idle + used - 1) // used).min())


def _tasks_bound_to_each_group(data: SchedulingData, head: Indices) -> list[tuple[int, Indices]]:
    """Return the size of each group of like machines, and the tasks that can run only there.

    The tasks are sorted by their heads. A group with none is left out.
    """
    group_of_machine = like_machines(data)
    group_of_mode = group_of_machine[data.machine]
    group = np.minimum.reduceat(group_of_mode, data.first_mode[:-1])
    tasks = np.flatnonzero(group == np.maximum.reduceat(group_of_mode, data.first_mode[:-1]))
    if not len(tasks):
        return []
    tasks = tasks[np.lexsort((head[tasks], group[tasks]))]
    sizes = np.bincount(group_of_machine)
    next_group_at = np.flatnonzero(np.diff(group[tasks])) + 1
    return [(int(sizes[group[own[0]]]), own) for own in np.split(tasks, next_group_at)]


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
