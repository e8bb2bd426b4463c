"""A job shop as its kernels see it.

Operations are numbered job by job with a gap before and after each job, so the steps of a job are
o - 1 and o + 1. A gap takes no time. The first gap, 0, also stands for "no operation".
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Ints, ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.data import SchedulingData


class Shop(NamedTuple):
    job_starts: Ints  # each job's first operation
    first_option: Ints  # per operation or gap, and the total
    machine: Ints  # per option
    duration: Ints  # per option
    machines: int
    bound: int  # no makespan is lower


class Sequencing(NamedTuple):
    """A schedule without its times. Each machine takes its operations in the order given."""

    order: Ints  # all operations, with each job's steps in their order
    option: Ints  # per operation or gap


@dataclass(frozen=True, eq=False)
class JobShopModel:
    data: SchedulingData
    shop: Shop
    numbers: Ints  #: the number here of each of the instance's operations

    def ranks(self, solution: Solution) -> Ints:
        """Return each operation's place when they are sorted by time."""
        option, start = solution.reshape(2, -1)
        return np.argsort(np.lexsort((self.data.duration[option], start)))

    def sequencing(self, priorities: np.ndarray, options: Ints) -> Sequencing:
        """Order the instance's operations by priorities that never fall within a job."""
        option = ints(len(self.shop.first_option) - 1)
        option[self.numbers] = options
        return Sequencing(self.numbers[np.argsort(priorities, kind="stable")], option)

    def encode(self, solution: Solution) -> Sequencing:
        return self.sequencing(self.ranks(solution), solution[: len(self.numbers)])

    def distance(self, a: Solution, b: Solution) -> float:
        """Return how far operations lie from their places on the other schedule's machines."""
        count = len(self.numbers)
        moved = a[:count] != b[:count]
        shifts = np.abs(self._machine_places(a) - self._machine_places(b))
        return float(shifts.sum() + 2 * moved.sum())

    def _machine_places(self, solution: Solution) -> Ints:
        option, start = solution.reshape(2, -1)
        machine = self.data.machine[option]
        order = np.argsort(machine + start / (start.max() + 1.0), kind="stable")
        loads = np.bincount(machine)
        places = np.empty_like(order)
        places[order] = np.arange(len(order)) - (loads.cumsum() - loads).repeat(loads)
        return places


def build_model(data: SchedulingData) -> JobShopModel:
    numbers = np.arange(data.num_tasks) + data.job_of + 1
    options = ints(data.num_tasks + data.num_jobs + 1)
    options[numbers] = np.diff(data.first_mode)
    shop = Shop(
        numbers[data.first_task[:-1]],
        np.append(0, options.cumsum()),
        data.machine,
        data.duration,
        data.num_machines,
        load_bound(data),
    )
    return JobShopModel(data, shop, numbers)
