"""Makes sure that the parts of an instance fit together. A fault here is a reader's bug."""

from typing import TYPE_CHECKING

import numpy as np

from portfolio.problems.scheduling.objectives import NAMES
from portfolio.problems.scheduling.ticks import Indices

if TYPE_CHECKING:
    from portfolio.problems.scheduling.data import SchedulingData


def validate(data: "SchedulingData") -> None:
    """Raise ``ValueError`` for the first fault."""
    _validate_tasks(data)
    _validate_links(data)
    _validate_resources(data)
    _validate_jobs(data)
    _validate_objective(data)
    _validate_setups(data)
    _validate_calendars(data)
    _validate_fixed(data)
    _validate_job_order(data)


def _validate_tasks(data: "SchedulingData") -> None:
    _require(data.ticks >= 1 and data.release >= 0, "the ticks or the release are too small")
    _require(data.num_jobs >= 1, "there is no job")
    _require(_divides(data.first_task, data.num_jobs, data.num_tasks), "a job has no task")
    _require(_divides(data.first_mode, data.num_tasks, data.num_modes), "a task has no mode")
    _require(len(data.task_names or data.job_of) == data.num_tasks, "a task has no name")
    _require(data.duration.min() >= 0, "a duration is negative")
    _require(data.machine.shape == data.duration.shape, "the machines are not one per mode")
    _require(_within(data.machine, -1, data.num_machines), "a machine is unknown")
    for title, cells in data.extras.items():
        _require(len(cells) == data.num_modes, f"the cells of {title!r} are not one per mode")


def _validate_links(data: "SchedulingData") -> None:
    links = data.links
    for column in links.after, links.lag, links.from_end, links.to_end:
        _require(column.shape == (len(links),), "the columns of the links differ in length")
    for tasks in links.before, links.after:
        _require(_within(tasks, 0, data.num_tasks), "a link names an unknown task")


def _validate_resources(data: "SchedulingData") -> None:
    for resources in data.resources, data.stocks:
        count = len(resources)
        _require(len(resources.capacity) == len(resources.parts) == count, "a capacity is missing")
        _require(resources.demand.shape == (data.num_modes, count), "a demand is missing")
        for amounts in resources.demand, resources.capacity:
            _require(amounts.min(initial=0) >= 0, "an amount of a resource is negative")


def _validate_jobs(data: "SchedulingData") -> None:
    jobs = data.jobs
    for column in jobs.release, jobs.due, jobs.deadline, jobs.weight:
        _require(column.shape == (data.num_jobs,), "a date or a weight of a job is missing")
    _require(jobs.weight.min() >= 0 and jobs.parts >= 1, "a weight is negative")
    _require(jobs.release.min() >= 0, "a release date is negative")


def _validate_objective(data: "SchedulingData") -> None:
    objective = data.objective
    _require(bool(objective.weights) and set(objective.weights) <= set(NAMES), "no such objective")
    _require(min(objective.parts, *objective.weights.values()) > 0, "a weight is not above 0")
    _require(data.has_due_dates or not objective.needs_due_dates, "tardiness needs due dates")


def _validate_setups(data: "SchedulingData") -> None:
    setups = data.setups
    if setups is None:
        return
    matrices, rows, families = setups.times.shape
    _require(rows == families + 1, "a setup is missing")
    _require(setups.times.min() >= 0, "a setup is negative")
    _require(_one_each(setups.family, data.num_tasks, families), "a task has no family")
    _require(_one_each(setups.matrix, data.num_machines, matrices), "a machine has no setups")
    is_past = _one_each(data.earliest_setup, data.num_modes, data.release + 1)
    _require(is_past, "a setup is held back until after the release")


def _validate_calendars(data: "SchedulingData") -> None:
    _require(data.may_pause.shape == (data.num_tasks,), "whether a task may pause is missing")
    calendars = data.calendars
    if calendars is None:
        return
    count = len(calendars.each)
    _require(len({each.period for each in calendars.each}) == 1, "calendars differ in period")
    _require(_one_each(calendars.of_machine, data.num_machines, count), "a calendar is missing")
    _require(_one_each(calendars.of_resource, len(data.resources), count), "a calendar is missing")
    for calendar in calendars.each:
        _require(calendar.work_per_period > 0, "a calendar has no shift")
        _require(_within(calendar.shifts, 0, calendar.period + 1), "a shift is outside its period")
        for spans in calendar.shifts, calendar.downtime:
            _require((np.diff(spans.ravel()) > 0).all(), "a calendar is out of order")


def _validate_fixed(data: "SchedulingData") -> None:
    fixed = data.fixed
    if fixed is None:
        return
    count = len(np.unique(fixed.task))
    _require(count > 0 and _one_each(fixed.mode, count, data.num_modes), "a fixed mode is unknown")
    _require(np.array_equal(data.task_of[fixed.mode], fixed.task), "a fixed mode is another task's")
    _require(_one_each(fixed.start, count, data.release), "a fixed task starts after the release")


def _validate_job_order(data: "SchedulingData") -> None:
    _require(data.one_job_order == (data.kind == "flowshop"), "only flow shops keep one order")
    if data.one_job_order:
        route = data.machine[: data.first_task[1]]
        _require(
            data.num_modes == data.num_tasks
            and (np.diff(data.first_task) == len(route)).all()
            and len(np.unique(route)) == len(route)
            and np.array_equal(data.machine, np.tile(route, data.num_jobs)),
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


def _one_each(values: Indices, count: int, stop: int) -> bool:
    """Tell whether there are so many values, all in ``range(stop)``."""
    return values.shape == (count,) and _within(values, 0, stop)
