"""A flow shop as its kernels see it: a table of times, and an order of jobs."""

from dataclasses import dataclass

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.data import SchedulingData


@dataclass(frozen=True, eq=False)
class FlowShopModel:
    data: SchedulingData
    times: Ints  #: (jobs, machines), with the machines in the order of the route
    bound: int

    def ends(self, order: Ints) -> Ints:
        """Return when each job of the order, or of the start of one, leaves each machine."""
        times = self.times[order]
        ends, ready = np.empty_like(times), np.zeros(len(order), np.int64)
        for machine, load in enumerate(times.cumsum(axis=0).T):
            # A machine's last wait for a job decides when all later ones end.
            ready = load + np.maximum.accumulate(ready - load + times[:, machine])
            ends[:, machine] = ready
        return ends

    def makespan(self, order: Ints) -> int:
        return int(self.ends(order)[-1, -1])

    def timed(self, order: Ints) -> Solution:
        starts = np.empty_like(self.times)
        starts[order] = self.ends(order) - self.times[order]
        return np.concatenate((np.arange(starts.size), starts.ravel()))

    def encode(self, solution: Solution) -> Ints:
        starts = solution[self.times.size :].reshape(self.times.shape)
        return np.argsort((2 * starts + self.times).sum(axis=1), kind="stable")

    def distance(self, a: Solution, b: Solution) -> float:
        return float(np.abs(np.argsort(self.encode(a)) - np.argsort(self.encode(b))).sum())


def build_model(data: SchedulingData) -> FlowShopModel:
    return FlowShopModel(data, data.duration.reshape(data.num_jobs, -1), load_bound(data))
