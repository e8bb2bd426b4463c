"""The tables of a plan, for its workbook and its report."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.listings import CLASHING, Cell, Listing, titles_beside
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.handout.timeline import Timeline
from portfolio.problems.scheduling.handout.usage import Usage
from portfolio.problems.scheduling.handout.wording import naming_column, with_unit
from portfolio.problems.scheduling.schedule import Schedule
from portfolio.problems.scheduling.schedule_file import shows_modes
from portfolio.problems.scheduling.ticks import NEVER, Indices

Columns = dict[str, Sequence[Cell]]
#: A column of the user's with one of these titles would be taken for ours when it is read back.
_READ_BACK = ("job", "operation", "machine", "mode", "position", "start", "end", "finish")


def order_listing(timeline: Timeline) -> Listing:
    """Return a row per job, in the order of the input."""
    data = timeline.data
    jobs = data.jobs
    first_task = data.first_task[:-1]
    columns: Columns = {_job_title(data): [str(name) for name in data.job_names]}
    if (jobs.weight != jobs.parts).any():
        columns["Weight"] = (jobs.weight / jobs.parts).tolist()
    if jobs.release.any():
        columns["Release"] = timeline.moments(timeline.elapsed(jobs.release))
    columns["Start"] = timeline.moments(timeline.start[first_task])
    columns["End"] = timeline.moments(timeline.end[data.last_task])
    columns |= _dates_and_lateness(timeline)
    first_of_own_job = first_task[data.job_of].tolist()
    own = {
        title: [cells[task] for task in first_task.tolist()]
        for title, cells in _own_columns(timeline.schedule).items()
        if cells == [cells[task] for task in first_of_own_job]
    }
    is_late = timeline.schedule.tardiness > 0
    return Listing("Orders", _joined(columns, own, data), is_late.tolist())


def task_listing(timeline: Timeline) -> Listing:
    """Return a row per task, in the order of their numbers. ``in_time_order`` sorts them."""
    schedule = timeline.schedule
    data = timeline.data
    is_late = (schedule.tardiness > 0)[data.job_of].tolist()
    columns = _identities(schedule)
    if schedule.setup.any():
        has_setup = schedule.setup > 0
        columns["Setup from"] = _where(has_setup, timeline.setup_span[0], timeline.moments)
        columns[with_unit("Setup", data)] = _lengths(data, schedule.setup, has_setup)
    columns["Start"] = timeline.moments(timeline.start)
    columns["End"] = timeline.moments(timeline.end)
    columns[with_unit("Work", data)] = [data.in_units(each) for each in schedule.duration.tolist()]
    if data.resources:
        columns["Needs"] = needs(schedule)
    if data.is_project:
        columns |= _dates_and_lateness(timeline)
    elif any(is_late):
        columns["Status"] = ["order late" if each else None for each in is_late]
    if data.fixed is not None:
        columns["Begun"] = ["yes" if each else None for each in data.is_fixed.tolist()]
    return Listing("Schedule", _joined(columns, _own_columns(schedule), data), is_late)


def in_time_order(schedule: Schedule) -> Indices:
    """Return the tasks by their starts, and those of one machine as it takes them."""
    ties = schedule.end if schedule.position is None else schedule.position
    return np.lexsort((ties, schedule.start))


def load_listing(data: SchedulingData, usages: Sequence[Usage]) -> Listing:
    """Return a row per machine and resource."""
    columns: Columns = {
        "Resource": [each.name for each in usages],
        "Load (%)": [round(100 * each.share) for each in usages],
        "Tasks": [each.tasks for each in usages],
        with_unit("Work", data): [round(each.work, 2) for each in usages],
    }
    if data.setups is not None:
        columns[with_unit("Setups", data)] = [round(each.setups, 2) for each in usages]
    columns[with_unit("Available", data)] = [round(each.available, 2) for each in usages]
    return Listing("Load", columns, [False] * len(usages))


def uncounted_listing(peaks: Mapping[str, int]) -> Listing:
    """Return a row per trade whose number is not limited, marked as late orders are."""
    columns: Columns = {"Trade": list(peaks), "Needed at once": list(peaks.values())}
    return Listing("Not limited", columns, [True] * len(peaks))


def stock_listing(schedule: Schedule) -> Listing:
    """Return a row per resource that is used up."""
    stocks = schedule.data.stocks
    used = stocks.demand[schedule.mode].sum(axis=0)
    columns: Columns = {
        "Resource": [str(name) for name in stocks.names],
        "Used": [stocks.in_units(amount, stock) for stock, amount in enumerate(used)],
        "Available": [stocks.in_units(each, stock) for stock, each in enumerate(stocks.capacity)],
    }
    return Listing("Used up", columns, [False] * len(stocks))


def needs(schedule: Schedule) -> list[str]:
    """Return the resources that each task holds, such as ``Mechanics × 2, Crane``."""
    resources = schedule.data.resources
    demand = resources.demand[schedule.mode]
    held: list[list[str]] = [[] for _ in schedule.mode]
    for task, resource in np.argwhere(demand).tolist():
        amount = resources.in_units(demand[task, resource], resource)
        name = resources.names[resource]
        held[task].append(str(name) if amount == 1 else f"{name} × {amount}")
    return [", ".join(names) for names in held]


def renamed_columns(listing: Listing, data: SchedulingData) -> set[str]:
    """Return the titles of the user's columns that clashed with ours, as the listing has them."""
    return {title for title in listing.columns if title.startswith(CLASHING)} - set(data.extras)


def mode_numbers(schedule: Schedule) -> list[int] | None:
    """Return each task's mode, from 1. It is None if the machines tell all modes apart."""
    data = schedule.data
    if not shows_modes(data):
        return None
    return (schedule.mode - data.first_mode[:-1] + 1).tolist()


def _job_title(data: SchedulingData) -> str:
    return "Task" if data.is_project else "Job"


def _identities(schedule: Schedule) -> Columns:
    """Return the columns that say which task a row is, and where and how it runs."""
    data = schedule.data
    columns: Columns = {_job_title(data): [str(data.job_names[j]) for j in data.job_of.tolist()]}
    if data.is_shop:
        columns["Operation"] = [str(name) for name in data.step_names]
    names = {i: str(name) for i, name in enumerate(data.machine_names) if name is not None}
    if names:
        columns["Machine"] = [names.get(machine) for machine in schedule.machine.tolist()]
    if schedule.position is not None:
        columns["Position"] = _where(
            schedule.machine != NO_MACHINE, schedule.position + 1, lambda each: each.tolist()
        )
    modes = mode_numbers(schedule)
    if modes is not None:
        columns["Mode"] = modes
    return columns


def _dates_and_lateness(timeline: Timeline) -> Columns:
    """Return the columns, with a cell per job, on when it should end and whether it does."""
    data = timeline.data
    tardiness = timeline.schedule.tardiness
    columns: Columns = {}
    for title, times in ("Due", data.jobs.due), ("Deadline", data.jobs.deadline):
        if (times != NEVER).any():
            columns[title] = _where(times != NEVER, times, timeline.due_moments)
    if data.has_due_dates:
        status = np.where(tardiness > 0, "late", "on time")
        columns["Status"] = np.where(data.jobs.has_due, status, "").tolist()
        columns[with_unit("Late by", data)] = _lengths(data, tardiness, data.jobs.has_due)
    return columns


def _own_columns(schedule: Schedule) -> dict[str, list[str]]:
    """Return the families and the user's other columns, with a cell per task."""
    data = schedule.data
    modes = schedule.mode.tolist()
    own = {title: [cells[mode] for mode in modes] for title, cells in data.extras.items()}
    setups = data.setups
    if setups is not None and setups.family_names is not None:
        families = [str(setups.family_names[family]) for family in setups.family.tolist()]
        if families not in own.values():
            own.setdefault("Family", families)
    return {title: cells for title, cells in own.items() if any(cells)}


def _joined(ours: Columns, own: Mapping[str, Sequence[Cell]], data: SchedulingData) -> Columns:
    """Add the user's columns after ours, but the one that names a task beside its number."""
    titles = titles_beside((*ours, *_READ_BACK), list(own))
    naming = naming_column(data)
    columns = list(ours.items())
    for shown, (title, cells) in zip(titles, own.items(), strict=True):
        place = (2 if "Operation" in ours else 1) if title == naming else len(columns)
        columns.insert(place, (shown, cells))
    return dict(columns)


def _lengths(data: SchedulingData, ticks: Indices, is_given: NDArray[np.bool_]) -> list[Cell]:
    return _where(is_given, ticks, lambda given: [data.in_units(each) for each in given.tolist()])


def _where(
    is_given: NDArray[np.bool_], values: Indices, convert: Callable[[Indices], Sequence[Cell]]
) -> list[Cell]:
    """Return the converted values, with an empty cell for each that is not given."""
    converted = iter(convert(values[is_given]))
    return [next(converted) if each else None for each in is_given.tolist()]
