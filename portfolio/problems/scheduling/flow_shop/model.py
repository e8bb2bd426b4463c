"""A flow shop as its kernels see it: a table of times, and an order of jobs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Floats, Ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.flow_shop.bounds import two_machine_bound
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.schedule import Schedule

_WORK_PER_OPERATION = 25_000
#: Evenly spread times have about this fourth moment, in units of their scatter.
_EVEN_FOURTH_MOMENT = 3.5


@dataclass(frozen=True, eq=False)
class FlowShopModel:
    """The times of a shop, and the way between orders of its jobs and solutions."""

    data: SchedulingData
    times: Ints  #: (jobs, machines), with the machines in the order of the route
    bound: int  #: no makespan is lower

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.data.num_tasks, _WORK_PER_OPERATION)

    @cached_property
    def loads(self) -> Ints:
        """The time that all jobs need on each machine."""
        return self.times.sum(axis=0)

    @cached_property
    def total_time(self) -> int:
        return int(self.loads.sum())

    @cached_property
    def scatter(self) -> float:
        """How far a time lies, on average, from what its job's and its machine's means suggest."""
        return float(self._deviations().mean())

    @cached_property
    def lumpiness(self) -> float:
        """How far the few longest times stand out: 1 if times are spread evenly, or else more."""
        if not self.scatter:
            return 1.0
        fourth_moment = float(((self._deviations() / self.scatter) ** 4).mean())
        return max(1.0, (fourth_moment / _EVEN_FOURTH_MOMENT) ** 0.25)

    def _deviations(self) -> Floats:
        within_jobs = self.times - self.times.mean(axis=1, keepdims=True)
        return np.abs(within_jobs - within_jobs.mean(axis=0))

    def ends(self, order: Ints) -> Ints:
        """Return when each job of an order leaves each machine. It need not hold all jobs."""
        times = self.times[order]
        ends = np.empty_like(times)
        arrival = np.zeros(len(order), np.int64)
        for machine, load in enumerate(times.cumsum(axis=0).T):
            # A job ends after all work up to it, and all the machine's waiting for jobs so far.
            waited = np.maximum.accumulate(arrival - load + times[:, machine])
            arrival = load + waited
            ends[:, machine] = arrival
        return ends

    def makespan(self, order: Ints) -> int:
        """Return when the last job of an order leaves the last machine."""
        return int(self.ends(order)[-1, -1])

    def timed(self, order: Ints) -> Solution:
        """Return the solution with this order and the earliest starts that it allows."""
        starts = np.empty_like(self.times)
        starts[order] = self.ends(order) - self.times[order]
        return Schedule.from_starts(self.data, starts.ravel()).to_solution()

    def encode(self, solution: Solution) -> Ints:
        """Return a solution's order of jobs."""
        starts = Schedule.from_solution(self.data, solution).start.reshape(self.times.shape)
        # Operations that take no time can tie on some machines, so count all starts and ends.
        ends = starts + self.times
        return np.argsort((starts + ends).sum(axis=1), kind="stable")

    def distance(self, a: Solution, b: Solution) -> float:
        """Return how far the jobs lie from their positions in the other order, in all."""
        return float(np.abs(self.encode(a).argsort() - self.encode(b).argsort()).sum())


def build_model(data: SchedulingData) -> FlowShopModel:
    """Lay the times out as a table, and work out a lower bound."""
    times = data.duration.reshape(data.num_jobs, -1)
    return FlowShopModel(data, times, max(load_bound(data), two_machine_bound(times)))
