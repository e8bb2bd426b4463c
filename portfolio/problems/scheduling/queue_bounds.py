"""Bounds the sums over jobs by their waiting for one group of machines, or for one resource."""

from operator import mul

import numpy as np

from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.loads import Load
from portfolio.problems.scheduling.objectives import Terms
from portfolio.problems.scheduling.ticks import NEVER, Indices
from portfolio.problems.scheduling.triage_bounds import least_late_weight, least_tardiness

#: Only so many loads are looked at: those with the most work for each machine or part.
_MOST_LOADS = 3


def with_queues(least: Terms, data: SchedulingData, loads: list[Load], job_end: Indices) -> Terms:
    """Raise the least sums that the objective counts. No job can end before its ``job_end``."""
    rates = data.coefficients
    jobs = data.jobs
    by_work = sorted(loads, key=lambda load: load.work.sum() / max(load.units, 1), reverse=True)
    for load in by_work[:_MOST_LOADS]:
        if not len(load.work):
            continue
        queue = _Queue(load, jobs.weight, job_end)
        if rates.tardiness:
            tardiness = queue.time_past(jobs.due, alone=np.maximum(job_end - jobs.due, 0))
            least = least._replace(tardiness=max(least.tardiness, tardiness))
        if rates.flow_time:
            flow_time = queue.time_past(jobs.release, alone=job_end - jobs.release)
            least = least._replace(flow_time=max(least.flow_time, flow_time))
        if rates.late_jobs:
            least = least._replace(late_jobs=max(least.late_jobs, queue.weight_past(jobs.due)))
    return least


class _Queue:
    """A load as one fast machine, on which each job has one task, and all are ready at once."""

    def __init__(self, load: Load, weight: Indices, job_end: Indices) -> None:
        self._load = load
        self._weight = weight
        self._job_end = job_end
        self._opens = load.head.min(keepdims=True)
        self._work = load.work_by_job(len(weight))
        self._tail = np.full(len(weight), NEVER)
        np.minimum.at(self._tail, load.job, load.tail)

    def time_past(self, dates: Indices, alone: Indices) -> int:
        """Return the least weighted time past these dates, given each job's if it were ``alone``.

        That is negative for the flow time of a job that was done before its release.
        """
        waits = (self._work > 0) & (dates != NEVER) & (alone >= 0)
        due = dates[waits] - self._tail[waits] - self._opens
        duration = self._work[waits] / self._load.units
        waiting = least_tardiness(duration, self._weight[waits].astype(float), due.astype(float))
        return waiting + sum(map(mul, alone[~waits].tolist(), self._weight[~waits].tolist()))

    def weight_past(self, dates: Indices) -> int:
        """Return the least weight of the jobs that end after their dates."""
        is_late_alone = self._job_end > dates
        waits = (self._work > 0) & (dates != NEVER) & ~is_late_alone
        all_done = self._load.all_done_by(self._opens.item())
        latest = np.clip(dates[waits] - self._tail[waits], self._opens, all_done)
        # Dates count in the work that can be done until then, so that time off is allowed for.
        due = self._load.can_do(self._opens, latest).astype(float)
        waiting = least_late_weight(self._work[waits], self._weight[waits].astype(float), due)
        return waiting + sum(self._weight[is_late_alone].tolist())
