"""The work that a group of machines or a resource must do, and how soon it can be done."""

from collections import Counter, defaultdict
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.problems.scheduling.calendars import Calendar
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.ticks import MAX_TOTAL, NEVER, Indices

#: Only so many groups of machines are looked at: those that the most tasks depend on.
_MOST_GROUPS = 100
#: Only so many sets of the most urgent tasks are tried on each.
_MOST_TRIED = 500
_ALWAYS = Calendar.of(1, [0, 1])


class Load(msgspec.Struct, frozen=True, eq=False):
    """The arrays have an entry for each task that cannot avoid these machines, or this resource."""

    name: str
    supply: dict[Calendar, int]  #: how many machines, or parts, work by each calendar
    job: Indices
    work: Indices  #: time, times parts
    head: Indices  #: the earliest start
    tail: Indices  #: the least time from the task's end to its job's

    @property
    def units(self) -> int:
        """How many machines, or parts, share the work."""
        return sum(self.supply.values())

    def work_by_job(self, jobs: int) -> NDArray[np.float64]:
        """Return the work of each of so many jobs."""
        return np.bincount(self.job, self.work, jobs).astype(np.float64)

    def all_done_by(self, since: int) -> int:
        """Return the earliest time by which all the work can be done. There must be some."""
        return int(self.done_by(np.array([since]), self.work.sum(keepdims=True))[0])

    def can_do(self, since: Indices, until: Indices) -> Indices:
        """Return how much work can be done between two times."""
        each = [
            count * (calendar.worked(until) - calendar.worked(since))
            for calendar, count in self.supply.items()
        ]
        return np.sum(each, axis=0)

    def done_by(self, since: Indices, work: Indices) -> Indices:
        """Return the earliest times by which so much can be done, for work above 0."""
        ends = [calendar.after(since, -(-work // self.units)) for calendar in self.supply]
        # An even share is done between when the first calendar would have it and the last.
        low = np.min(ends, axis=0)
        high = np.max(ends, axis=0)
        while (low < high).any():
            middle = (low + high) // 2
            is_enough = self.can_do(since, middle) >= work
            high = np.where(is_enough, middle, high)
            low = np.where(is_enough, low, middle + 1)
        return low


class Overrun(NamedTuple):
    """One of these jobs ends at least so long after its date."""

    time: int
    jobs: Indices


def least_overrun(load: Load, dates: Indices) -> Overrun | None:
    """Return what the load alone shows of ends past these dates, one per job, or ``NEVER``."""
    dated = np.flatnonzero(dates[load.job] != NEVER)
    if not len(dated):
        return None
    latest_end = dates[load.job] - load.tail
    order = dated[latest_end[dated].argsort(kind="stable")]
    # Of the most urgent tasks, however many, one ends when all their work is done.
    last = np.arange(len(order))[:: -(len(order) // _MOST_TRIED + 1)]
    since = np.minimum.accumulate(load.head[order])[last]
    overrun = load.done_by(since, load.work[order].cumsum()[last]) - latest_end[order[last]]
    # Of equal overruns, that of the fewest tasks says the most.
    worst = last[overrun == overrun.max()].min()
    return Overrun(int(overrun.max()), np.unique(load.job[order[: worst + 1]]))


def loads_of(data: SchedulingData, head: Indices, tail: Indices) -> list[Load]:
    """Return the loads of the groups of machines that tasks choose from, and of the resources."""
    calendars = data.calendars
    loads = []

    def least_per_task(per_mode: Indices) -> Indices:
        return np.minimum.reduceat(np.where(data.is_usable, per_mode, NEVER), data.first_mode[:-1])

    def add(name: str, supply: dict[Calendar, int], tasks: Indices, work: Indices) -> None:
        tasks = tasks[work[tasks] > 0]
        loads.append(Load(name, supply, data.job_of[tasks], work[tasks], head[tasks], tail[tasks]))

    shortest = least_per_task(data.duration)
    for machines, tasks in _groups_of_machines(data).items():
        supply = Counter(
            calendars.each[calendars.of_machine[machine]] if calendars else _ALWAYS
            for machine in machines
        )
        add(_named(data, machines), supply, tasks, shortest)
    resources = data.resources
    for resource, capacity in enumerate(resources.capacity.tolist()):
        demand = resources.demand[:, resource]
        if demand.astype(np.float64) @ data.duration < MAX_TOTAL:
            calendar = calendars.each[calendars.of_resource[resource]] if calendars else _ALWAYS
            work = least_per_task(demand * data.duration)
            add(str(resources.names[resource]), {calendar: capacity}, np.arange(len(work)), work)
    return loads


def _groups_of_machines(data: SchedulingData) -> dict[frozenset[int], Indices]:
    """Return sets of machines, each with the tasks that can run nowhere else."""
    choices = defaultdict(set)
    usable = data.is_usable
    for task, machine in zip(
        data.task_of[usable].tolist(), data.machine[usable].tolist(), strict=True
    ):
        choices[task].add(machine)
    tasks_by_choice = defaultdict(list)
    for task, machines in choices.items():
        if NO_MACHINE not in machines:
            tasks_by_choice[frozenset(machines)].append(task)
    commonest = sorted(tasks_by_choice, key=lambda group: -len(tasks_by_choice[group]))
    groups = commonest[:_MOST_GROUPS]
    if groups:
        groups.append(frozenset().union(*tasks_by_choice))
    return {
        group: np.concatenate([tasks for own, tasks in tasks_by_choice.items() if own <= group])
        for group in groups
    }


def _named(data: SchedulingData, machines: frozenset[int]) -> str:
    if len(machines) == data.num_machines:
        return "the machine" if len(machines) == 1 else "the machines"
    names = ", ".join(str(data.machine_names[machine]) for machine in sorted(machines))
    return f"machine {names}" if len(machines) == 1 else f"machines {names}"
