"""Lower bounds on the makespan that take no search."""

import heapq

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
    bound = int((head + shortest + tail).max())
    # If k machines are used, they wait for at least the k shortest heads, and as many tails.
    used = np.arange(1, min(len(np.unique(data.machine)), data.num_tasks) + 1)
    idle = (np.sort(head)[: len(used)] + np.sort(tail)[: len(used)]).cumsum()
    bound = max(bound, int(((shortest.sum() + idle + used - 1) // used).min()))
    tied = np.flatnonzero(np.diff(data.first_mode) == 1)
    machine = data.machine[data.first_mode[tied]]
    order = np.lexsort((head[tied], machine))
    for group in np.split(tied[order], np.flatnonzero(np.diff(machine[order])) + 1):
        if len(group) and data.num_tasks <= _PREEMPTIVE_OPERATIONS:
            bound = max(bound, _preemptive(head[group], shortest[group], tail[group]))
        elif len(group):
            bound = max(bound, int(head[group].min() + shortest[group].sum() + tail[group].min()))
    return bound


def _preemptive(head: Indices, duration: Indices, tail: Indices) -> int:
    """Jackson's bound: one machine, always on the waiting operation with the longest tail."""
    waiting: list[list[int]] = []
    bound = 0
    releases = [*head.tolist(), 2**62]
    for i, (length, after) in enumerate(zip(duration.tolist(), tail.tolist(), strict=True)):
        now = releases[i]
        heapq.heappush(waiting, [-after, length])
        while waiting and now + waiting[0][1] <= releases[i + 1]:
            urgency, left = heapq.heappop(waiting)
            now += left
            bound = max(bound, now - urgency)
        if waiting:
            waiting[0][1] -= releases[i + 1] - now
    return bound
