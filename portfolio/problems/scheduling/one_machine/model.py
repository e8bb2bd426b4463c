"""Jobs as the kernels see them. Costs are floats there, since they can outgrow 64 bits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import HUGE, Floats, Ints
from portfolio.problems.scheduling.data import JobDates, SchedulingData
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.triage_bounds import least_tardiness

_WORK_PER_JOB = 250_000
_WORK_PER_COUNT = 2.5
#: Rounding can move a sum of costs by about this share of the highest.
ROUNDING = 1e-14


class Jobs(NamedTuple):
    """The instance, never written. Its last job is a dummy, which takes no time and has no weight.

    The dummy stands before the first job of a sequence, and after the last.
    """

    duration: Floats
    weight: Floats
    due: Floats
    setup: Floats  # at from * stride + to
    stride: int  # 0 without setups, so that one row of zeros serves all jobs
    mean_setup: float
    noise: float  # a gain below this may be an error of rounding
    bound: float


@dataclass(frozen=True, eq=False)
class TardinessModel:
    """Jobs for the kernels, and the way between their orders and solutions."""

    data: SchedulingData
    dates: JobDates
    jobs: Jobs
    bound: int  #: no cost is lower

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.data.num_jobs, _WORK_PER_JOB, _WORK_PER_COUNT)

    def timed(self, order: Ints) -> Solution:
        """Return the solution with this order of jobs in which no job waits."""
        return timed(self.data, order)

    def encode(self, solution: Solution) -> Ints:
        """Return a solution's order of jobs."""
        return Schedule.from_solution(self.data, solution).machine_order()

    def distance(self, a: Solution, b: Solution) -> float:
        """Return how differently jobs share in the cost, plus the share of links that differ."""
        cost_distance = np.abs(self._cost_shares(a) - self._cost_shares(b)).sum()
        position_in_a = self.encode(a).argsort()
        broken_links = np.diff(position_in_a[self.encode(b)]) != 1
        return float(cost_distance + broken_links.sum() / self.data.num_jobs)

    def _cost_shares(self, solution: Solution) -> Floats:
        costs = Schedule.from_solution(self.data, solution).tardiness * self.jobs.weight[:-1]
        return costs / max(costs.sum(), 1.0)


def timed(data: SchedulingData, order: Ints) -> Solution:
    """Return the solution with this order of jobs in which no job waits."""
    previous = np.append(-1, order[:-1])  # the last row of setups is for the first job
    setups = 0 if data.setups is None else data.setups.by_task[previous, order]
    duration = data.duration[order]
    start = np.empty_like(order)
    start[order] = (duration + setups).cumsum() - duration
    return Schedule.from_starts(data, start, position=order.argsort()).to_solution()


def build_model(data: SchedulingData) -> TardinessModel:
    """Add the dummy job, turn the numbers into floats, and work out a lower bound."""
    dates = data.jobs
    size = data.num_jobs
    if data.setups is None:
        setup = np.zeros(size + 1)
        stride = 0
    else:
        # No setup leads to the dummy.
        setup = np.pad(data.setups.by_task, ((0, 0), (0, 1))).astype(np.float64).ravel()
        stride = size + 1
    weight = np.append(dates.weight, 0.0)
    bound = _bound(data, dates)
    jobs = Jobs(
        duration=np.append(data.duration, 0.0),
        weight=weight,
        due=np.append(dates.due, 0.0),
        setup=setup,
        stride=stride,
        mean_setup=setup.sum() / size**2,
        # Costs are whole numbers, so a true gain is at least 1.
        noise=max(0.5, ROUNDING * _most_tardiness(data, dates) * weight.sum()),
        bound=float(bound),
    )
    return TardinessModel(data, dates, jobs, bound)


def _bound(data: SchedulingData, dates: JobDates) -> int:
    """Return the better of two bounds, in which every job has its shortest setup."""
    length = data.duration
    if data.setups is not None:
        from_another = ~np.eye(data.num_jobs + 1, data.num_jobs, dtype=bool)
        length = length + data.setups.by_task.min(axis=0, initial=HUGE, where=from_another)
    tardiness = np.maximum(length - dates.due, 0)
    # As Python's integers, the products cannot overflow.
    if_each_went_first = int((tardiness.astype(object) * dates.weight).sum())
    weight = dates.weight.astype(float)
    together = least_tardiness(length.astype(float), weight, dates.due.astype(float))
    return max(if_each_went_first, together)


def _most_tardiness(data: SchedulingData, dates: JobDates) -> float:
    """Return a tardiness that no job passes, even if all have their longest setups."""
    longest_setup = 0 if data.setups is None else data.setups.by_task.max(axis=0)
    return float((data.duration + longest_setup).sum() - min(dates.due.min(), 0))
