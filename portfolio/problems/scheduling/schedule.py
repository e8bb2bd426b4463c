"""A schedule, and its layout as the one flat array that the engine calls a solution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portfolio.core.arm import Solution
from portfolio.core.errors import InvalidSolution
from portfolio.problems.scheduling.data import NO_MACHINE, NO_TASK, SchedulingData
from portfolio.problems.scheduling.ticks import Indices


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each array has an entry per task. A solution is these arrays, one after the other."""

    data: SchedulingData
    mode: Indices
    start: Indices
    position: Indices | None = None  #: on its machine, from 0; only if ``data.has_positions``

    @classmethod
    def from_solution(cls, data: SchedulingData, solution: Solution) -> "Schedule":
        """Return a view of a solution. Raise ``InvalidSolution`` if its length is wrong."""
        rows = 3 if data.has_positions else 2
        if solution.shape != (rows * data.num_tasks,):
            raise InvalidSolution(f"expected {rows} numbers for each of {data.num_tasks} tasks")
        return cls(data, *solution.reshape(rows, -1))

    @classmethod
    def from_starts(
        cls, data: SchedulingData, start: Indices, position: Indices | None = None
    ) -> "Schedule":
        """Return the schedule in which every task runs in its first mode."""
        return cls(data, data.first_mode[:-1], start, position)

    def to_solution(self) -> Solution:
        if self.position is None:
            return np.concatenate((self.mode, self.start))
        return np.concatenate((self.mode, self.start, self.position))

    @cached_property
    def duration(self) -> Indices:
        """The time that each task is worked on. With pauses, its end is further off."""
        return self.data.duration[self.mode]

    @cached_property
    def end(self) -> Indices:
        return self.data.end_of(self.mode, self.start)

    @cached_property
    def machine(self) -> Indices:
        return self.data.machine[self.mode]

    @property
    def job_end(self) -> Indices:
        return self.end[self.data.last_task]

    @property
    def tardiness(self) -> Indices:
        """Per job, how long after its due date it ends, or 0."""
        return np.maximum(self.job_end - self.data.jobs.due, 0)

    @cached_property
    def previous(self) -> Indices:
        """Per task, the one before it on its machine, or ``NO_TASK``."""
        order = self.machine_order()
        same_machine = self.machine[order[1:]] == self.machine[order[:-1]]
        previous = np.full(len(self.mode), NO_TASK)
        previous[order[1:][same_machine]] = order[:-1][same_machine]
        return previous

    @cached_property
    def setup(self) -> Indices:
        """Per task, the working time that its machine needs before it."""
        setup = np.zeros_like(self.start)
        if self.data.setups is not None:
            tasks = np.flatnonzero(self.machine != NO_MACHINE)
            machine = self.machine[tasks]
            setup[tasks] = self.data.setups.between(machine, self.previous[tasks], tasks)
        return setup

    def machine_order(self) -> Indices:
        """Return the tasks that hold a machine, by machine and then in their order on it."""
        if self.position is None:
            order = np.lexsort((self.end, self.start, self.machine))
        else:
            order = np.lexsort((self.position, self.machine))
        return order[self.machine[order] >= 0]

    def resource_use(self) -> tuple[Indices, Indices]:
        """Return the times at which a task starts or ends, and each resource's use from then on."""
        demand = self.data.resources.demand[self.mode]
        times = np.concatenate((self.start, self.end))
        order = times.argsort(kind="stable")
        used = np.concatenate((demand, -demand))[order].cumsum(axis=0)
        is_last_at_its_time = np.append(np.diff(times[order]) > 0, True)
        return times[order][is_last_at_its_time], used[is_last_at_its_time]


def positions_on_machines(machine: Indices, order: Indices) -> Indices:
    """Return each task's position on its machine, if machines take their tasks in this order.

    A task without a machine has position 0.
    """
    by_machine = order[machine[order].argsort(kind="stable")]
    machines = machine[by_machine]
    position = np.empty_like(by_machine)
    position[by_machine] = np.arange(len(order)) - np.searchsorted(machines, machines)
    return np.where(machine == NO_MACHINE, 0, position)
