"""A scheduling problem as validated data. It knows no file and no solver.

A job is a chain of tasks, each of which starts after the one before it has ended. A task runs in
one of its modes. A mode takes a time, perhaps a machine, and some of each resource.

    a shop        has a task per operation, and a mode per machine that can do it
    a project     has a job of one task per activity, links between those, and resources
    one machine   has jobs of one task, with due dates and perhaps setups
    a plant       mixes all of these, and has shifts and downtime

Tasks are numbered job by job, and modes task by task. Times are whole ticks. These classes are the
schema of a stored instance: a field keeps its name, and a new one needs a default.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.arm import Cost
from portfolio.io.names import Name
from portfolio.problems.scheduling import features
from portfolio.problems.scheduling.calendars import PLANT, Calendar, Calendars, Clock, after, common
from portfolio.problems.scheduling.objectives import NAMES, Objective, Terms
from portfolio.problems.scheduling.ticks import NEVER, Indices, in_units
from portfolio.problems.scheduling.validation import validate

#: What users call an instance. It picks the words of messages and the specialist that searches.
Kind = Literal["jobshop", "fjsp", "flowshop", "rcpsp", "rcpspmax", "tardiness"]
NO_MACHINE = -1
NO_TASK = -1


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
    """Resources, with how much there is and how much each mode needs. Amounts are whole parts."""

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
class JobDates:
    """Per job: when it may begin, when it should and must end, and how much it counts."""

    release: Indices
    due: Indices  #: or ``NEVER``
    deadline: Indices  #: or ``NEVER``
    weight: Indices
    parts: int  #: how many make a weight of 1

    @classmethod
    def none(cls, jobs: int) -> "JobDates":
        """Return so many jobs without dates, each of weight 1."""
        never = np.full(jobs, NEVER)
        return cls(np.zeros_like(never), never, never, np.ones_like(never), parts=1)

    @property
    def has_due(self) -> NDArray[np.bool_]:
        return self.due != NEVER

    @property
    def has_deadline(self) -> NDArray[np.bool_]:
        return self.deadline != NEVER


@dataclass(frozen=True, eq=False)
class Setups:
    """The working time that a machine needs between two tasks, by their families."""

    family: Indices  #: per task
    #: (matrices, families + 1, families), with a row for the family before. The last row is for a
    #: machine's first task.
    times: Indices
    matrix: Indices  #: per machine, which of the matrices is its own
    family_names: Sequence[Name] | None = None  #: None if each job is its own family
    #: Per mode, the time before which its setup cannot begin, since that time has passed.
    not_before: Indices | None = None

    def between(self, machine: ArrayLike, before: ArrayLike, after: ArrayLike) -> Indices:
        """Return the setups between tasks. Before a machine's first task comes ``NO_TASK``."""
        earlier = np.asarray(before)
        row = np.where(earlier == NO_TASK, -1, self.family[earlier])
        return self.times[self.matrix[np.asarray(machine)], row, self.family[np.asarray(after)]]

    @cached_property
    def by_task(self) -> Indices:
        """The first machine's setups, as a matrix of (tasks + 1, tasks)."""
        times = self.times[self.matrix[0]]
        if np.array_equal(self.family, np.arange(times.shape[1])):
            return times
        return times[np.ix_(np.append(self.family, -1), self.family)]


@dataclass(frozen=True, eq=False)
class Fixed:
    """Tasks that have begun, before the release. Each keeps its mode and its start.

    What has happened is not judged by release dates, setups or time off.
    """

    task: Indices
    mode: Indices
    start: Indices


@dataclass(frozen=True, eq=False)
class Former:
    """The tasks of an old plan, by their starts. It limits nothing, but the search begins there."""

    task: Indices
    mode: Indices
    start: Indices


class ModeCalendars(NamedTuple):
    """When each mode can be worked on: while its machine and all its resources work."""

    each: Sequence[Calendar]  #: begins with those of ``Calendars.each``
    of_mode: Indices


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
    resources: Resources  #: held from a task's start to its end, pauses included
    stocks: Resources  #: used up: the demands of all tasks together must fit
    jobs: JobDates
    may_pause: NDArray[np.bool_]  #: per task, over time off
    release: int = 0  #: no task starts earlier, unless it is fixed
    setups: Setups | None = None
    calendars: Calendars | None = None  #: None if there is no time off
    fixed: Fixed | None = None
    clock: Clock | None = None
    unit: str | None = None  #: of the user's time, such as ``minutes``
    one_job_order: bool = False  #: whether all machines take the jobs in the same order
    #: The user's other columns, by title, with a cell per mode. They are only handed back.
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    former: Former | None = None
    #: The title of a column among the extras that names trades. Nothing limits their numbers.
    uncounted_trades: str | None = None

    def __post_init__(self) -> None:
        """Raise ``ValueError`` if the parts do not fit. Kernels would read past an array."""
        validate(self)

    @cached_property
    def features(self) -> frozenset[str]:
        """What the instance uses, and so what an arm must honour."""
        counts_due_dates = self.objective.needs_due_dates
        is_used = {
            features.MACHINES: self.num_machines > 0,
            features.SEVERAL_MACHINES: self.num_machines > 1,
            features.TASKS_OFF_MACHINES: not self.is_project and self.machine.min() == NO_MACHINE,
            features.ROUTES: self.num_tasks > self.num_jobs,
            features.ALTERNATIVES: self.num_modes > self.num_tasks,
            features.ONE_JOB_ORDER: self.one_job_order,
            features.RESOURCES: len(self.resources) > 0,
            features.LINKS: len(self.links) > 0,
            features.TIME_LAGS: self.links.has_time_lags,
            features.RELEASE_DATE: self.release > 0,
            features.JOB_RELEASES: self.jobs.release.max() > self.release,
            features.DUE_DATES: counts_due_dates,
            features.JOBS_WITHOUT_DUE_DATE: counts_due_dates and not self.jobs.has_due.all(),
            features.DEADLINES: self.jobs.has_deadline.any(),
            features.SETUPS: self.setups is not None,
            features.STOCKS: len(self.stocks) > 0,
            features.CALENDARS: self.calendars is not None,
            features.UNBROKEN_TASKS: self.calendars is not None and not self.may_pause.all(),
            features.WORKING_LAGS: self.lag_calendar is not None,
            features.FIXED_TASKS: self.fixed is not None,
            features.MAKESPAN_OBJECTIVE: self.objective.only == "makespan",
            features.TARDINESS_OBJECTIVE: self.objective.only == "tardiness",
            features.OTHER_OBJECTIVE: self.objective.only not in ("makespan", "tardiness"),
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
    def has_due_dates(self) -> bool:
        return bool(self.jobs.has_due.any())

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

    @cached_property
    def is_fixed(self) -> NDArray[np.bool_]:
        """Per task."""
        is_fixed = np.zeros(self.num_tasks, np.bool_)
        if self.fixed is not None:
            is_fixed[self.fixed.task] = True
        return is_fixed

    @cached_property
    def earliest_start(self) -> Indices:
        """Per task, by the release dates alone. A fixed task's is its start."""
        earliest = np.maximum(self.jobs.release, self.release)[self.job_of]
        if self.fixed is not None:
            earliest[self.fixed.task] = self.fixed.start
        return earliest

    @cached_property
    def earliest_setup(self) -> Indices:
        """Per mode, when its setup may begin, if the machine is free."""
        if self.setups is None or self.setups.not_before is None:
            return np.zeros(self.num_modes, np.int64)
        return self.setups.not_before

    @cached_property
    def mode_calendars(self) -> ModeCalendars:
        """Only for an instance with calendars. A mode that needs nothing keeps the plant's."""
        calendars = self.calendars
        assert calendars is not None
        needs = np.zeros((self.num_modes, len(calendars.each)), np.bool_)
        on_machine = np.flatnonzero(self.machine != NO_MACHINE)
        needs[on_machine, calendars.of_machine[self.machine[on_machine]]] = True
        modes, resources = np.nonzero(self.resources.demand)
        needs[modes, calendars.of_resource[resources]] = True
        needs[~needs.any(axis=1), PLANT] = True
        each = list(calendars.each)
        of_mode = needs.argmax(axis=1)
        needs_several = needs.sum(axis=1) > 1
        mixes, mix_of = np.unique(needs[needs_several], axis=0, return_inverse=True)
        of_mode[needs_several] = len(each) + mix_of.ravel()
        each += [common(list(compress(calendars.each, mix))) for mix in mixes]
        return ModeCalendars(each, of_mode)

    @cached_property
    def lag_calendar(self) -> Calendar | None:
        """The calendar whose working time the lags count, or None if they count all time."""
        calendars = self.calendars
        if calendars is None or not calendars.lags_in_working_time or not self.links.lag.any():
            return None
        return calendars.each[PLANT] if calendars.each[PLANT].has_time_off else None

    @cached_property
    def is_usable(self) -> NDArray[np.bool_]:
        """Per mode, whether its task could run in it if there were no other task."""
        takes_time = self.duration > 0
        usable = (self.resources.demand <= self.resources.capacity).all(axis=1) | ~takes_time
        usable &= (self.stocks.demand <= self.stocks.capacity).all(axis=1)
        if self.calendars is not None:
            each, of_mode = self.mode_calendars
            longest_shift = np.array([calendar.longest_shift for calendar in each])[of_mode]
            may_pause = (self.may_pause | self.is_fixed)[self.task_of]
            usable &= longest_shift >= np.where(may_pause, takes_time, self.duration)
        if self.fixed is not None:
            is_kept = ~self.is_fixed[self.task_of]
            is_kept[self.fixed.mode] = True
            usable &= is_kept
        return usable

    def end_of(self, mode: Indices, start: Indices) -> Indices:
        """Return when work in these modes ends, if it begins at these times."""
        if self.calendars is None:
            return start + self.duration[mode]
        each, of_mode = self.mode_calendars
        return after(each, of_mode[mode], start, self.duration[mode])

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

    def date_of(self, ticks: int | np.integer, is_end: bool = False) -> datetime:
        """Return the date of a start, or of an end. Only for an instance with a clock."""
        assert self.clock is not None
        return self.clock.date(int(ticks), self.ticks, is_end)

    def moment(self, ticks: int | np.integer, is_end: bool = False) -> str:
        """Return what a message calls a time: its date if there is one, or else its number."""
        if self.clock is None:
            return str(self.in_units(ticks))
        try:
            return self.date_of(ticks, is_end).isoformat(" ").removesuffix(":00")
        except OverflowError:
            return str(self.in_units(ticks))

    def ticks_at(self, date: datetime) -> float:
        """Return the time of a date. Only for an instance with a clock."""
        assert self.clock is not None
        return self.clock.time(date, self.ticks)

    @property
    def term_scales(self) -> Terms:
        """Per measure, how many of its whole numbers make one of the user's units."""
        weighted_time = self.ticks * self.jobs.parts
        return Terms(
            makespan=self.ticks,
            tardiness=weighted_time,
            late_jobs=self.jobs.parts,
            max_lateness=self.ticks,
            flow_time=weighted_time,
            setups=self.ticks,
        )

    @cached_property
    def cost_scale(self) -> int:
        """How many of the objective's whole numbers make a cost of 1."""
        scales = dict(zip(NAMES, self.term_scales, strict=True))
        return self.objective.parts * math.lcm(*(scales[name] for name in self.objective.weights))

    @cached_property
    def coefficients(self) -> Terms:
        """The objective's whole value is the sum of these times the measures' whole values."""
        per_part = self.cost_scale // self.objective.parts
        weights = (self.objective.weights.get(name, 0) for name in NAMES)
        pairs = zip(weights, self.term_scales, strict=True)
        return Terms(*(weight * per_part // scale for weight, scale in pairs))

    def cost_in_units(self, value: int) -> Cost:
        """Return a whole value of the objective in the user's unit."""
        return in_units(value, self.cost_scale)
