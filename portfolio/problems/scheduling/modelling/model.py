"""The class in which users state a scheduling problem."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any, get_args

from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.io.arrays import as_name
from portfolio.io.names import Name
from portfolio.io.numerals import MAX_NUMBER
from portfolio.problems.modelling.parts import flag, found_part, name_key, unused_name
from portfolio.problems.modelling.time_axis import (
    Length,
    Moment,
    TimeAxis,
    Unit,
    number,
    weekdays,
)
from portfolio.problems.scheduling.building import build
from portfolio.problems.scheduling.modelling.drafting import draft_of
from portfolio.problems.scheduling.modelling.parts import (
    Job,
    Link,
    LinkKind,
    Machine,
    Mode,
    Parts,
    Period,
    Resource,
    Task,
)
from portfolio.problems.scheduling.objectives import Objective
from portfolio.problems.scheduling.past import with_setups_from_now
from portfolio.problems.scheduling.problem import SchedulingProblem

#: How much a task needs of each resource, given as itself or by its name.
Demands = Mapping[Resource, float] | Mapping[str, float] | Mapping[Resource | Name, float]


class SchedulingModel:
    """A shop, a project or a plant, stated piece by piece. ``problem()`` makes it ready to solve.

    Wherever a job, a machine or a resource is expected, its name will do. Every method raises
    ``InputError`` for a bad argument, and then adds nothing.

    Args:
        name: Of the instance, as results show it.
        start: The date of time zero. With it, times may be dates, and results have dates too.
        unit: Of plain numbers and of results. Timedeltas and shifts need it. With ``start`` it
            is minutes by default.
        working_time: Whether lags count only the time of the common shifts, as is usual in
            projects. So does the makespan, if there is a ``start`` and there are no due dates,
            no shifts of single machines or resources, and no tasks that may not pause.
    """

    def __init__(
        self,
        name: str = "plant",
        *,
        start: datetime | date | None = None,
        unit: Unit | None = None,
        working_time: bool = False,
    ) -> None:
        self._name = str(as_name("name", name))
        self._axis = TimeAxis.of(start, unit)
        self._working_time = flag("working_time", working_time)
        self._parts = Parts()

    def add_machine(self, name: Name, *, work_centre: Name | None = None) -> Machine:
        """Add a machine, which does one task at a time.

        Args:
            name: Unlike that of any other machine or resource.
            work_centre: A group of like machines. Add them all before the tasks that name it.
        """
        centre = None if work_centre is None else as_name("work_centre", work_centre)
        machine = Machine(self._new_resource_name(name), centre)
        self._parts.machines[name_key(machine.name)] = machine
        return machine

    def add_resource(self, name: Name, capacity: float, *, renewable: bool = True) -> Resource:
        """Add operators, a crew or tools, or something that tasks use up.

        Args:
            name: Unlike that of any other machine or resource.
            capacity: How much there is.
            renewable: If true, a task holds its demand from its start to its end. If false, the
                demands of all tasks together must fit the capacity.
        """
        amount = number("capacity", capacity)
        resource = Resource(self._new_resource_name(name), amount, flag("renewable", renewable))
        self._parts.resources[name_key(resource.name)] = resource
        return resource

    def add_job(
        self,
        name: Name,
        *,
        release: Moment | None = None,
        due: Moment | None = None,
        deadline: Moment | None = None,
        weight: float = 1,
        family: Name | None = None,
    ) -> Job:
        """Add a job, whose tasks are done one after another. In a project, each activity is one.

        Args:
            name: Unlike that of any other job.
            release: When it may begin.
            due: When it should have ended. A date without a time is the end of that day.
            deadline: When it must have ended, likewise.
            weight: How much it counts in tardiness, late jobs and flow time.
            family: By which its setups go.
        """
        job = Job(
            name=unused_name(name, self._parts.jobs, "a job"),
            release=self._axis.optional_moment("release", release),
            due=self._axis.optional_moment("due", due, is_end=True),
            deadline=self._axis.optional_moment("deadline", deadline, is_end=True),
            weight=number("weight", weight),
            family=None if family is None else as_name("family", family),
        )
        self._parts.jobs[name_key(job.name)] = job
        self._parts.tasks[job] = {}
        return job

    def add_task(
        self,
        job: Job | Name,
        duration: Length | None = None,
        machine: Machine | Name | None = None,
        demands: Demands | None = None,
        *,
        name: Name | None = None,
        pause: bool = True,
    ) -> Task:
        """Add a task at the end of a job.

        Args:
            job: To which it belongs.
            duration: With ``machine`` and ``demands``, as for ``add_mode``. Without it, the task
                has no mode yet.
            machine: As for ``add_mode``.
            demands: As for ``add_mode``.
            name: Within its job. By default, tasks count from 1.
            pause: Whether it may pause over time off.
        """
        own_job = found_part("job", job, self._parts.jobs)
        siblings = self._parts.tasks[own_job]
        given = len(siblings) + 1 if name is None else name
        task = Task(
            own_job, unused_name(given, siblings, "a task of this job"), flag("pause", pause)
        )
        if duration is None and (machine is not None or demands):
            raise InputError("duration is missing, which machine and demands need")
        modes = [] if duration is None else self._modes(task, duration, machine, demands)
        siblings[name_key(task.name)] = task
        self._parts.modes[task] = modes
        return task

    def add_mode(
        self,
        task: Task,
        duration: Length,
        machine: Machine | Name | None = None,
        demands: Demands | None = None,
    ) -> None:
        """Add a way to do a task. The search picks one for each task.

        Args:
            task: As ``add_task`` returned it.
            duration: The working time that it takes.
            machine: That it occupies, if any. A work centre gives a mode for each of its machines.
            demands: How much it needs of each resource.
        """
        self._parts.modes[self._task("task", task)] += self._modes(task, duration, machine, demands)

    def add_link(
        self,
        before: Task | Job | Name,
        after: Task | Job | Name,
        kind: LinkKind = "FS",
        lag: Length = 0,
    ) -> None:
        """Make one task or job wait for another.

        Args:
            before: The one that is waited for.
            after: The one that waits.
            kind: ``FS``: it starts after the other finishes. Likewise ``SS``, ``FF`` and ``SF``.
            lag: The least time in between. A negative one lets them overlap; with the two
                swapped, it states a longest time in between.
        """
        if kind not in get_args(LinkKind):
            raise InputError(f"kind is {kind!r}; choose from {', '.join(get_args(LinkKind))}")
        link = Link(
            self._task_or_job("before", before),
            self._task_or_job("after", after),
            kind,
            self._axis.length("lag", lag, lowest=-MAX_NUMBER),
        )
        if link.before is link.after:
            raise InputError("before and after are the same")
        self._parts.links.append(link)

    def add_setup(
        self,
        before: Job | Name | None,
        after: Job | Name,
        duration: Length,
        machine: Machine | Name | None = None,
    ) -> None:
        """State the working time that a machine needs between two tasks. Other pairs take none.

        Args:
            before: A family or, if no job has one, a job. None is for a machine's first task.
            after: Likewise.
            duration: It needs no other resource, and may come before the job arrives.
            machine: A machine or a work centre, on which this replaces a setup stated for all.
        """
        length = self._axis.length("duration", duration)
        earlier = None if before is None else self._job_or_name("before", before)
        later = self._job_or_name("after", after)
        for each in self._machines(machine):
            self._parts.setups[earlier, later, each] = length

    def add_shift(
        self,
        days: str | list[str] | tuple[str, ...],
        start: time | str,
        end: time | str,
        resource: Machine | Resource | Name | None = None,
    ) -> None:
        """Add working time to every week. Without any shift, work goes on around the clock.

        Args:
            days: On which it begins, such as ``"Mon-Fri"`` or ``["Sat", "Sun"]``. If the model
                has no ``start``, time zero is the beginning of a Monday.
            start: A time of day, such as ``"06:00"``.
            end: Likewise. If it is not later than ``start``, it is on the next day.
            resource: A machine, a work centre or a resource, which then keeps only its own
                shifts. By default, all that have none of their own.
        """
        spans = [self._axis.shift(day, start, end) for day in weekdays(days)]
        owners = self._owners(resource)
        self._parts.shifts += [Period(*span, owner) for span in spans for owner in owners]

    def add_downtime(
        self, start: Moment, end: Moment, resource: Machine | Resource | Name | None = None
    ) -> None:
        """Add time off.

        Args:
            start: When it begins.
            end: When it is over. A date without a time is the end of that day.
            resource: A machine, a work centre or a resource. By default it is a holiday for all.
        """
        begins = self._axis.moment("start", start)
        ends = self._axis.moment("end", end, is_end=True)
        if ends <= begins:
            raise InputError(f"end is {end!r}, which is not after start")
        self._parts.downtime += [Period(begins, ends, owner) for owner in self._owners(resource)]

    def set_objective(self, objective: str | Mapping[str, float]) -> None:
        """Choose what to minimise. By default: tardiness with due dates, and else the makespan.

        Args:
            objective: ``makespan``, ``tardiness``, ``late-jobs``, ``max-lateness``, ``flow-time``
                or ``setups``; a sum such as ``"tardiness + 0.1*setups"``; or weights by name.
        """
        if not isinstance(objective, str | Mapping):
            raise InputError(f"objective is {objective!r}; expected a name, or weights by name")
        self._parts.objective = Objective.of(objective, "objective")

    def set_now(self, now: Moment) -> None:
        """Let nothing start before this time, but the tasks given to ``set_started``.

        Args:
            now: The moment of replanning.
        """
        self._parts.now = max(self._axis.moment("now", now), 0)

    def set_started(
        self,
        task: Task,
        start: Moment,
        machine: Machine | Name | None = None,
        *,
        mode: int | None = None,
    ) -> None:
        """Fix a task that began before the time given to ``set_now``.

        Args:
            task: As ``add_task`` returned it.
            start: When it began.
            machine: On which it began, if it has a choice.
            mode: Which of its modes it is in, from 1, if the machine does not tell.
        """
        began = self._axis.moment("start", start)
        if began < 0:
            raise InputError(f"start is {start!r}, which is before the model's time zero")
        machines = self._machines(machine)
        candidates = [
            own
            for place, own in enumerate(self._parts.modes[self._task("task", task)], 1)
            if mode in (None, place) and (machine is None or own.machine in machines)
        ]
        if len(candidates) != 1:
            raise InputError(f"machine and mode fit {len(candidates)} modes of {task}, not one")
        self._parts.started[task] = (candidates[0], began)

    def problem(self) -> Problem:
        """Return the problem as it stands, for ``solve`` and ``check``."""
        draft = draft_of(self._name, self._parts, self._axis)
        draft.counts_working_time = self._working_time
        return SchedulingProblem(with_setups_from_now(build(draft)))

    def _new_resource_name(self, name: Name) -> Name:
        unused_name(name, self._parts.machines, "a machine")
        return unused_name(name, self._parts.resources, "a resource")

    def _task(self, parameter: str, task: Task) -> Task:
        if not isinstance(task, Task) or task not in self._parts.modes:
            raise InputError(f"{parameter} is {task!r}; expected a task of this model")
        return task

    def _task_or_job(self, parameter: str, given: Task | Job | Name) -> Task | Job:
        if isinstance(given, Task):
            return self._task(parameter, given)
        return found_part(parameter, given, self._parts.jobs)

    def _job_or_name(self, parameter: str, given: Job | Name) -> Job | Name:
        if isinstance(given, Job):
            return found_part(parameter, given, self._parts.jobs)
        return as_name(parameter, given)

    def _machines(
        self, given: Machine | Name | None, parameter: str = "machine"
    ) -> list[Machine | None]:
        """Return the machines of a work centre, or else the one that is given, or None."""
        if given is None:
            return [None]
        machines = self._parts.machines
        in_centre: list[Machine | None] = [
            machine
            for machine in machines.values()
            if machine.work_centre is not None and name_key(machine.work_centre) == name_key(given)
        ]
        return in_centre or [found_part(parameter, given, machines)]

    def _owners(self, given: Machine | Resource | Name | None) -> list[Any]:
        is_name = given is not None and not isinstance(given, Machine | Resource)
        if isinstance(given, Resource) or (is_name and name_key(given) in self._parts.resources):
            resource = found_part("resource", given, self._parts.resources)
            if not resource.renewable:
                raise InputError(f"resource {resource.name!r} is used up, and has no working time")
            return [resource]
        return self._machines(given, "resource")

    def _modes(
        self, task: Task, duration: Length, machine: Machine | Name | None, demands: Demands | None
    ) -> list[Mode]:
        if not isinstance(demands, Mapping | None):
            raise InputError(f"demands is {demands!r}; expected amounts by resource")
        amounts = {}
        for given, amount in (demands or {}).items():
            resource = found_part("a key of demands", given, self._parts.resources)
            amounts[resource] = number(f"demands[{resource.name!r}]", amount)
        length = self._axis.length("duration", duration)
        return [Mode(task, length, each, amounts) for each in self._machines(machine)]
