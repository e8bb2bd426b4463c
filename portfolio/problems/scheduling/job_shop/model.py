"""A job shop as its kernels see it.

Operations are numbered job by job with a gap before and after each job, so the steps of a job are
o - 1 and o + 1. A gap takes no time. The first gap, 0, also stands for "no operation".
"""

from typing import NamedTuple

import msgspec
import numpy as np

from portfolio.core.arm import Solution
from portfolio.kernels.jit import Floats, Ints, ints
from portfolio.problems.scheduling.bounds import load_bound
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.job_shop.balancing import balanced_choices
from portfolio.problems.scheduling.job_shop.staged.stages import Stages, find_stages
from portfolio.problems.scheduling.job_shop.stations import Stations, find_stations
from portfolio.problems.scheduling.pacing import RunLength
from portfolio.problems.scheduling.schedule import Schedule

_WORK_PER_OPERATION = 90_000
#: Beyond so many operations, tabu search gains more in windows than on the whole schedule.
_LARGE = 2500
#: In the distance between schedules, a change of machine counts as a shift by so many places.
_MACHINE_DISTANCE = 2


class Shop(NamedTuple):
    """The instance, never written. An option is one machine for an operation: a mode of a task."""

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


class JobShopModel(msgspec.Struct, frozen=True, eq=False):
    """A shop for the kernels, and the way between their sequencings and solutions."""

    data: SchedulingData
    shop: Shop
    numbers: Ints  #: the operation's number here, for each task of the data
    stations: Stations
    balanced: Ints  #: per operation or gap: a choice of station, such that the loads are even
    stages: Stages | None  #: if it is a staged shop

    @property
    def run_length(self) -> RunLength:
        return RunLength(self.data.num_tasks, _WORK_PER_OPERATION)

    @property
    def is_large(self) -> bool:
        return self.data.num_tasks > _LARGE

    @property
    def has_choice_of_stations(self) -> bool:
        return len(self.stations.station) > len(self.numbers)

    def first_steps(self, direction: int) -> Ints:
        """Return each job's first operation, or its last for a direction below 0."""
        return self.shop.job_starts if direction > 0 else self.numbers[self.data.last_task]

    def ranks(self, solution: Solution) -> Ints:
        """Return each task's place when they are sorted by time."""
        schedule = Schedule.from_solution(self.data, solution)
        return np.lexsort((schedule.duration, schedule.start)).argsort()

    def options(self, solution: Solution) -> Ints:
        """Return the option that each task has in a solution."""
        return Schedule.from_solution(self.data, solution).mode

    def sequencing(self, priorities: Ints | Floats, options: Ints) -> Sequencing:
        """Order the tasks by their priorities, which must never fall within a job."""
        option = ints(len(self.shop.first_option) - 1)
        option[self.numbers] = options
        return Sequencing(self.numbers[np.argsort(priorities, kind="stable")], option)

    def encode(self, solution: Solution) -> Sequencing:
        """Return a solution's machines and the order on each."""
        return self.sequencing(self.ranks(solution), self.options(solution))

    def distance(self, a: Solution, b: Solution) -> float:
        """Return how far operations lie from their places on the other schedule's machines."""
        shifts = np.abs(self._machine_places(a) - self._machine_places(b))
        moved = self.options(a) != self.options(b)
        return float(shifts.sum() + _MACHINE_DISTANCE * moved.sum())

    def _machine_places(self, solution: Solution) -> Ints:
        """Return each task's place among those on its machine."""
        option, start = solution.reshape(2, -1)
        machine = self.data.machine[option]
        # One key sorts faster than two: the machine, with the start as its fraction.
        order = np.argsort(machine + start / (start.max() + 1.0), kind="stable")
        loads = np.bincount(machine)
        tasks_before = loads.cumsum() - loads
        places = np.empty_like(order)
        places[order] = np.arange(len(order)) - tasks_before.repeat(loads)
        return places


def build_model(data: SchedulingData) -> JobShopModel:
    """Number the tasks with gaps between the jobs, and work out a lower bound."""
    numbers = np.arange(data.num_tasks) + data.job_of + 1
    option_counts = ints(data.num_tasks + data.num_jobs + 1)
    option_counts[numbers] = np.diff(data.first_mode)
    shop = Shop(
        job_starts=numbers[data.first_task[:-1]],
        first_option=np.append(0, option_counts.cumsum()),
        machine=data.machine,
        duration=data.duration,
        machines=data.num_machines,
        bound=load_bound(data),
    )
    stations = find_stations(data, numbers)
    balanced = balanced_choices(stations, numbers)
    return JobShopModel(data, shop, numbers, stations, balanced, find_stages(data))
