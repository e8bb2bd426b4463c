"""A scheduling problem as validated data. It knows no file and no solver.

A job is a chain of tasks, each of which starts after the one before it has ended. A task runs in
one of its modes. A mode takes a time, perhaps a machine, and some of each resource.

    a shop        has a task per operation, and a mode per machine that can do it
    a project     has a job of one task per activity, links between those, and resources
    one machine   has jobs of one task, with due dates and perhaps setups

Tasks are numbered job by job, and modes task by task. Times are whole ticks. These classes are the
schema of a stored instance: a field keeps its name, and a new one needs a default.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from portfolio.core.arm import Cost
from portfolio.io.names import Name
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.ticks import Indices, in_units

#: What users call an instance. It picks the words of messages and the specialist that searches.
Kind = Literal["jobshop", "fjsp", "flowshop", "rcpsp", "rcpspmax", "tardiness"]
#: When the last task ends, or the sum over jobs of weight times the time past the due date.
Objective = Literal["makespan", "tardiness"]
NO_MACHINE = -1


@dataclass(frozen=True, eq=False)
class Links:
    """Per link: task ``after`` starts, or ends, at least ``lag`` after ``before`` does either."""

    before: Indices
    after: Indices
    lag: Indices  #: may be negative, which is how a maximum lag is stated
    from_end: NDArray[np.bool_]  #: whether the lag counts from the end of ``before``
    to_end: NDArray[np.bool_]  #: whether it holds back the end of ``after``

    def __len__(self) -> int:
        return len(self.before)

    @property
    def has_time_lags(self) -> bool:
        """Whether any link is more than a plain finish-to-start."""
        return bool(self.lag.any() or self.to_end.any() or not self.from_end.all())


@dataclass(frozen=True, eq=False)
class Resources:
    """Renewable resources, which a task holds while it is under way. Amounts are whole parts."""

    names: Sequence[Name]
    capacity: Indices
    demand: Indices  #: (modes, resources)
    parts: Sequence[int]  #: per resource, how many make one of the user's units

    def __len__(self) -> int:
        return len(self.names)

    def in_units(self, amount: int | np.integer, resource: int | np.integer) -> Cost:
        """Return an amount of a resource in the user's unit."""
        return in_units(amount, self.parts[int(resource)])


@dataclass(frozen=True, eq=False)
class DueDates:
    """When each job should have ended, and what it costs for each unit of time that it is late."""

    due: Indices
    weight: Indices
    parts: int  #: how many make a weight of 1


@dataclass(frozen=True, eq=False)
class SchedulingData:
    """An instance. ``building.build`` makes one from the user's units."""

    name: str
    kind: Kind
    objective: Objective
    ticks: int  #: per unit of the user's time

    job_names: Sequence[Name]
    first_task: Indices  #: per job, and then the number of tasks
    task_names: Sequence[Name] | None  #: within their jobs; without names they count from 1
    first_mode: Indices  #: per task, and then the number of modes
    duration: Indices  #: per mode
    machine: Indices  #: per mode, or ``NO_MACHINE``; a machine does one task at a time
    machine_names: Sequence[Name | None]  #: None for an only machine that the user did not name

    links: Links
    resources: Resources
    release: int = 0  #: no task starts earlier
    due_dates: DueDates | None = None
    #: The time that a machine needs between two jobs, with a row for the job before. One more row
    #: is for a machine's first job.
    setups: Indices | None = None
    one_job_order: bool = False  #: whether all machines take the jobs in the same order
    #: The user's other columns, by title, with a cell per mode. They are only handed back.
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Raise ``ValueError`` if the parts do not fit. Kernels would read past an array."""
        self._validate_tasks()
        self._validate_links()
        self._validate_resources()
        self._validate_due_dates()
        self._validate_setups()
        self._validate_job_order()

    @cached_property
    def features(self) -> frozenset[str]:
        """What the instance uses, and so what an arm must honour."""
        is_used = {
            features.MACHINES: self.num_machines > 0,
            features.SEVERAL_MACHINES: self.num_machines > 1,
            features.ROUTES: self.num_tasks > self.num_jobs,
            features.ALTERNATIVES: self.num_modes > self.num_tasks,
            features.ONE_JOB_ORDER: self.one_job_order,
            features.RESOURCES: len(self.resources) > 0,
            features.LINKS: len(self.links) > 0,
            features.TIME_LAGS: self.links.has_time_lags,
            features.RELEASE_DATE: self.release > 0,
            features.DUE_DATES: self.due_dates is not None,
            features.SETUPS: self.setups is not None,
            features.MAKESPAN_OBJECTIVE: self.objective == "makespan",
            features.TARDINESS_OBJECTIVE: self.objective == "tardiness",
        }
        return frozenset(feature for feature, used in is_used.items() if used)

    @property
    def num_jobs(self) -> int:
        return len(self.job_names)

    @property
    def num_tasks(self) -> int:
        return len(self.first_mode) - 1

    @property
    def num_modes(self) -> int:
        return len(self.duration)

    @property
    def num_machines(self) -> int:
        return len(self.machine_names)

    @property
    def is_shop(self) -> bool:
        return self.kind in ("jobshop", "fjsp", "flowshop")

    @property
    def is_project(self) -> bool:
        return self.kind in ("rcpsp", "rcpspmax")

    @property
    def has_positions(self) -> bool:
        """Whether a schedule also says in which order each machine takes its tasks.

        Starts leave that open where tasks take no time. It decides their setups, and users see it
        when there is only one machine.
        """
        return self.setups is not None or self.kind == "tardiness"

    @cached_property
    def job_of(self) -> Indices:
        """The job of each task."""
        return np.arange(self.num_jobs).repeat(np.diff(self.first_task))

    @cached_property
    def task_of(self) -> Indices:
        """The task of each mode."""
        return np.arange(self.num_tasks).repeat(np.diff(self.first_mode))

    @cached_property
    def shortest_duration(self) -> Indices:
        """Per task, over its modes."""
        return np.minimum.reduceat(self.duration, self.first_mode[:-1])

    @cached_property
    def longest_duration(self) -> Indices:
        """Per task, over its modes."""
        return np.maximum.reduceat(self.duration, self.first_mode[:-1])

    @property
    def last_task(self) -> Indices:
        """The last task of each job."""
        return self.first_task[1:] - 1

    @cached_property
    def step_names(self) -> Sequence[Name]:
        """What users call each task within its job."""
        if self.task_names is not None:
            return self.task_names
        return (np.arange(self.num_tasks) - self.first_task[self.job_of] + 1).tolist()

    def modes_of(self, task: int) -> range:
        return range(self.first_mode[task], self.first_mode[task + 1])

    def label(self, task: int | np.integer) -> str:
        """Return what a message calls a task, such as ``operation 2 of job A``."""
        job = self.job_names[self.job_of[task]]
        if self.is_shop:
            return f"operation {self.step_names[int(task)]} of job {job}"
        return f"activity {job}" if self.is_project else f"job {job}"

    def in_units(self, ticks: int | np.integer) -> Cost:
        """Return a time in the user's unit."""
        return in_units(ticks, self.ticks)

    def cost_in_units(self, value: int) -> Cost:
        """Return a whole value of the objective, in ticks and parts, in the user's unit."""
        if self.objective == "tardiness":
            assert self.due_dates is not None
            return in_units(value, self.ticks * self.due_dates.parts)
        return self.in_units(value)

    def _validate_tasks(self) -> None:
        _require(self.ticks >= 1 and self.release >= 0, "the ticks or the release are too small")
        _require(self.num_jobs >= 1, "there is no job")
        _require(_divides(self.first_task, self.num_jobs, self.num_tasks), "a job has no task")
        _require(_divides(self.first_mode, self.num_tasks, self.num_modes), "a task has no mode")
        _require(len(self.task_names or self.job_of) == self.num_tasks, "a task has no name")
        _require(self.duration.min() >= 0, "a duration is negative")
        _require(self.machine.shape == self.duration.shape, "the machines are not one per mode")
        _require(_within(self.machine, NO_MACHINE, self.num_machines), "a machine is unknown")
        for title, cells in self.extras.items():
            _require(len(cells) == self.num_modes, f"the cells of {title!r} are not one per mode")

    def _validate_links(self) -> None:
        links = self.links
        for column in links.after, links.lag, links.from_end, links.to_end:
            _require(column.shape == (len(links),), "the columns of the links differ in length")
        for tasks in links.before, links.after:
            _require(_within(tasks, 0, self.num_tasks), "a link names an unknown task")

    def _validate_resources(self) -> None:
        resources = self.resources
        count = len(resources)
        _require(len(resources.capacity) == len(resources.parts) == count, "a capacity is missing")
        _require(resources.demand.shape == (self.num_modes, count), "a demand is missing")
        for amounts in resources.demand, resources.capacity:
            _require(amounts.min(initial=0) >= 0, "an amount of a resource is negative")

    def _validate_due_dates(self) -> None:
        dates = self.due_dates
        if dates is None:
            _require(self.objective != "tardiness", "tardiness needs due dates")
            return
        _require(len(dates.due) == len(dates.weight) == self.num_jobs, "a due date is missing")
        _require(dates.weight.min() >= 0, "a weight is negative")

    def _validate_setups(self) -> None:
        if self.setups is not None:
            _require(self.setups.shape == (self.num_jobs + 1, self.num_jobs), "a setup is missing")
            _require(self.setups.min() >= 0, "a setup is negative")
            _require(self.machine.min() != NO_MACHINE, "with setups, every mode needs a machine")

    def _validate_job_order(self) -> None:
        _require(self.one_job_order == (self.kind == "flowshop"), "only flow shops keep one order")
        if self.one_job_order:
            route = self.machine[: self.first_task[1]]
            _require(
                self.num_modes == self.num_tasks
                and (np.diff(self.first_task) == len(route)).all()
                and len(np.unique(route)) == len(route)
                and np.array_equal(self.machine, np.tile(route, self.num_jobs)),
                "in a flow shop every job passes each machine once, in one order",
            )


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _divides(offsets: Indices, groups: int, total: int) -> bool:
    """Tell whether the offsets cut ``range(total)`` into so many groups, none of them empty."""
    if offsets.shape != (groups + 1,):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == total and (np.diff(offsets) > 0).all())


def _within(values: Indices, first: int, stop: int) -> bool:
    return bool(((first <= values) & (values < stop)).all())
