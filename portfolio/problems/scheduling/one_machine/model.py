"""Jobs as the kernels see them. Costs are floats there, since they can outgrow 64 bits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.data import DueDates, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule

_WORK_PER_JOB, _MOST_WORK = 250_000, 400_000_000
_WORK_PER_STEP = 2.5


class Jobs(NamedTuple):
    """One more job, which takes no time, stands before the first and after the last."""

    duration: Floats
    weight: Floats
    due: Floats
    setup: Floats  # from * stride + to
    stride: int  # 0 without setups
    mean_setup: float
    noise: float  # a gain below this may be an error of rounding
    bound: float


@dataclass(frozen=True, eq=False)
class TardinessModel:
    data: SchedulingData
    dates: DueDates
    jobs: Jobs
    bound: int

    def work(self, effort: float = 1.0) -> int:
        return int(effort * min(_WORK_PER_JOB * self.data.num_jobs, _MOST_WORK))

    def steps(self, effort: float) -> int:
        """Return the work of a run as the kernels count it."""
        return int(self.work(effort) / _WORK_PER_STEP)

    def timed(self, order: Ints) -> Solution:
        return timed(self.data, order)

    def order(self, solution: Solution) -> Ints:
        return Schedule.from_solution(self.data, solution).machine_order()

    def distance(self, a: Solution, b: Solution) -> float:
        """Add how differently the jobs share in the cost to the share of links that differ."""
        late = [Schedule.from_solution(self.data, each).tardiness for each in (a, b)]
        shares = [each / max(each.sum(), 1.0) for each in late * self.jobs.weight[:-1]]
        links = np.diff(self.order(a).argsort()[self.order(b)]) != 1
        return float(np.abs(shares[0] - shares[1]).sum() + links.sum() / self.data.num_jobs)


def timed(data: SchedulingData, order: Ints) -> Solution:
    """Return the solution with this order of jobs in which no job waits."""
    setups = 0 if data.setups is None else data.setups[np.append(-1, order[:-1]), order]
    start = np.empty_like(order)
    start[order] = (data.duration[order] + setups).cumsum() - data.duration[order]
    return Schedule.from_starts(data, start, position=order.argsort()).to_solution()


def build_model(data: SchedulingData) -> TardinessModel:
    dates = data.due_dates
    assert dates is not None
    size, has_setups = data.num_jobs, data.setups is not None
    setup, shortest, longest = np.zeros((size + 1 if has_setups else 1, size + 1)), 0, 0
    if data.setups is not None:
        setup[:, :size] = data.setups
        used = ~np.eye(size + 1, size, dtype=bool)
        shortest, longest = data.setups.min(0, initial=2**62, where=used), data.setups.max(0)
    late = np.maximum(shortest + data.duration - dates.due, 0)
    bound = int((late.astype(object) * dates.weight).sum())
    most = float((data.duration + longest).sum() - min(dates.due.min(), 0))
    columns = data.duration, dates.weight, dates.due
    duration, weight, due = (np.append(column, 0.0) for column in columns)
    noise = max(0.5, 1e-14 * most * weight.sum())
    stride, mean = (size + 1) * has_setups, setup.sum() / size**2
    jobs = Jobs(duration, weight, due, setup.ravel(), stride, mean, noise, float(bound))
    return TardinessModel(data, dates, jobs, bound)
