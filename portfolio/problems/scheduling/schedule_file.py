"""Schedules as rows, one per task, in the user's names and units, and the way back."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from portfolio.core.errors import InvalidSolution
from portfolio.io.names import Names, loosely
from portfolio.io.tables.writing import with_extras
from portfolio.io.text import Text
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.problems.scheduling.schedule_reading import Listed, listed_rows
from portfolio.problems.scheduling.ticks import Indices, in_units

_UNLISTED = -1
#: We write dates to the millisecond, and a workbook keeps them about as well.
_DATE_SECONDS = 0.002


def schedule_rows(schedule: Schedule, dates_as_text: bool = False) -> list[dict[str, Any]]:
    """Return a row per task. Users' scripts rely on the keys and their order.

    With a clock, the start and the end are dates, or as text ISO 8601.
    """
    data = schedule.data
    jobs = data.job_of.tolist()
    machine_names = {NO_MACHINE: None} | dict(enumerate(data.machine_names))
    columns = (schedule.machine.tolist(), *_times(schedule, dates_as_text))
    rows: list[dict[str, Any]] = [
        {
            "job": data.job_names[job],
            "operation": step,
            "machine": machine_names[machine],
            "start": start,
            "end": end,
        }
        for job, step, machine, start, end in zip(jobs, data.step_names, *columns, strict=True)
    ]
    if schedule.position is not None:
        for row, position in zip(rows, schedule.position.tolist(), strict=True):
            row["position"] = position + 1
    if data.has_due_dates:
        for row, tardiness in zip(rows, schedule.tardiness[data.job_of].tolist(), strict=True):
            row["tardiness"] = in_units(tardiness, data.ticks)
    if shows_modes(data):
        for row, mode in zip(rows, (schedule.mode - data.first_mode[:-1]).tolist(), strict=True):
            row["mode"] = mode + 1
    return with_extras(rows, data.extras, schedule.mode.tolist())


def shows_modes(data: SchedulingData) -> bool:
    """Tell whether rows need a mode, since some task has two that no machine tells apart."""
    if data.num_modes == data.num_tasks:
        return False
    pairs = data.task_of * (data.num_machines + 1) + data.machine + 1
    has_repeats = len(np.unique(pairs)) < data.num_modes
    # A benchmark's shop may list a machine twice, and then the duration is all that differs.
    is_plain = data.is_shop and not len(data.resources) and not len(data.stocks)
    return has_repeats and not is_plain


def _times(schedule: Schedule, dates_as_text: bool) -> tuple[list[Any], list[Any]]:
    data = schedule.data
    starts = schedule.start.tolist()
    ends = schedule.end.tolist()
    if data.clock is None:
        ticks = data.ticks
        return [in_units(time, ticks) for time in starts], [in_units(time, ticks) for time in ends]

    @cache
    def date(time: int, is_end: bool) -> datetime | str:
        found = data.date_of(time, is_end)
        return found.isoformat() if dates_as_text else found

    # A milestone is reached on the evening, and not on the next morning.
    first = [date(start, start == end) for start, end in zip(starts, ends, strict=True)]
    return first, [date(end, True) for end in ends]


def read_schedule(data: SchedulingData, text: Text) -> Schedule:
    """Match a file's rows to tasks and modes. The schedule is still to be checked."""
    mode = np.full(data.num_tasks, _UNLISTED)
    start = np.zeros(data.num_tasks, np.int64)
    stated_position = np.zeros(data.num_tasks)
    matcher = Matcher(data)
    with_ends: dict[int, Listed] = {}
    for row in rows_by_time(data, text):
        task = matcher.task(row)
        if mode[task] != _UNLISTED:
            raise InvalidSolution(f"{label(data, task)} is listed twice")
        start[task] = _whole_ticks(data, row, row.start)
        mode[task] = matcher.mode(task, row, int(start[task]))
        _refuse_start_in_time_off(data, task, row, mode[task], start[task])
        stated_position[task] = row.position or 0
        if row.end is not None:
            with_ends[task] = row
    _refuse_wrong_ends(data, with_ends, mode, start)
    if mode.min() == _UNLISTED:
        raise InvalidSolution(f"{label(data, int(mode.argmin()))} is missing")
    return in_order_of_time(Schedule(data, mode, start), stated_position)


def in_order_of_time(schedule: Schedule, ties: Indices | np.ndarray) -> Schedule:
    """Return the schedule with positions, if it needs them. ``ties`` settles what times do not."""
    if not schedule.data.has_positions:
        return schedule
    order = np.lexsort((ties, schedule.duration, schedule.start))
    return replace(schedule, position=positions_on_machines(schedule.machine, order))


def rows_by_time(
    data: SchedulingData, text: Text, order: str | None = None, near: datetime | None = None
) -> list[Listed]:
    """Return a file's rows by their times. The other parameters are those of ``listed_rows``."""
    if data.clock is not None:
        near = near or datetime.fromisoformat(data.clock.zero)
    rows = listed_rows(text, set(map(str, data.job_names)), order, near)
    if rows and isinstance(rows[0].start, datetime) and data.clock is None:
        raise rows[0].error("this schedule has dates, and the problem has none; pass --now DATE")
    return sorted(rows, key=lambda row: (row.start, row.start if row.end is None else row.end))


def label(data: SchedulingData, task: int) -> str:
    """Name a task as the columns of the file do, in which an activity is a job."""
    return data.label(task) if data.is_shop else f"job {data.job_names[task]}"


class Matcher:
    """Finds the task and the modes of rows, which must come in the order of their times."""

    def __init__(self, data: SchedulingData) -> None:
        self._data = data
        self._jobs = Names(data.job_names)
        self._machines = Names([str(name) for name in data.machine_names])
        self._shows_modes = shows_modes(data)
        self._rows_seen: Counter[int] = Counter()
        self._steps: dict[int, Names] = {}

    def task(self, row: Listed) -> int:
        """Return a row's task. One that names no operation is the next one of its job."""
        data = self._data
        job = self._jobs.find(row.job)
        if job is None:
            raise InvalidSolution(f"there is no job {row.job}; the first is {data.job_names[0]}")
        if not data.is_shop:
            return job
        first, stop = data.first_task[job : job + 2].tolist()
        if job not in self._steps:
            self._steps[job] = Names(data.step_names[first:stop])
        seen = self._rows_seen[job]
        step = seen if row.operation is None else self._steps[job].find(row.operation)
        self._rows_seen[job] += 1
        if step is None or first + step >= stop:
            raise InvalidSolution(f"job {row.job} has no operation {row.operation or seen + 1}")
        return int(first + step)

    def mode(self, task: int, row: Listed, start: int) -> int:
        """Return a row's mode. Its end only helps to choose, and may be wrong."""
        data = self._data
        modes = self._modes(task, row)
        if len(modes) > 1 and row.end is not None:
            ends = data.end_of(np.array(modes), np.full(len(modes), start))
            is_fitting = ends == ticks_of(data, row.end)
            modes = list(compress(modes, is_fitting)) or modes
        if len(modes) > 1 and self._shows_modes:
            raise InvalidSolution(f"{label(data, task)} needs a mode")
        return modes[0]

    def _modes(self, task: int, row: Listed) -> list[int]:
        """Return the modes of a task that fit a row's mode and machine, the shortest first."""
        data = self._data
        modes = list(data.modes_of(task))
        if row.mode is not None and self._shows_modes:
            numbered = {str(number): mode for number, mode in enumerate(modes, 1)}
            if loosely(row.mode) not in numbered:
                raise InvalidSolution(f"{label(data, task)} has no mode {row.mode}")
            modes = [numbered[loosely(row.mode)]]
        if row.machine is not None and data.is_shop:
            machine = self._machines.find(row.machine)
            modes = [mode for mode in modes if data.machine[mode] == machine]
        elif len(modes) > 1 and data.is_shop:
            modes = [mode for mode in modes if data.machine[mode] == NO_MACHINE]
            if not modes:
                raise InvalidSolution(f"{label(data, task)} needs a machine")
        if not modes:
            raise InvalidSolution(f"{label(data, task)} cannot be done on machine {row.machine}")
        return sorted(modes, key=data.duration.__getitem__) if len(modes) > 1 else modes


def ticks_of(data: SchedulingData, time: float | datetime) -> float:
    """Return a time in ticks. It is whole if nothing but rounding says otherwise."""
    if isinstance(time, datetime):
        assert data.clock is not None
        ticks = data.ticks_at(time)
        slack = _DATE_SECONDS * data.ticks / data.clock.seconds
    else:
        ticks = time * data.ticks
        slack = 1e-6 + 1e-15 * abs(ticks)
    return round(ticks) if abs(ticks - round(ticks)) <= slack else ticks


def _whole_ticks(data: SchedulingData, row: Listed, time: float | datetime) -> int:
    ticks = ticks_of(data, time)
    if abs(ticks) > 2**60 or ticks % 1:
        shown = time if isinstance(time, datetime) else f"{time:.15g}"
        step = f"{data.in_units(1)} {data.unit if data.clock else ''}".strip()
        raise row.error(f"times must be multiples of {step}, unlike {shown}")
    return int(ticks)


def _refuse_wrong_ends(
    data: SchedulingData, rows: dict[int, Listed], mode: Indices, start: Indices
) -> None:
    """Refuse the first of these rows, by their tasks, whose end does not follow from its start."""
    tasks = np.array(list(rows), np.int64)
    ends = data.end_of(mode[tasks], start[tasks]).tolist()
    for (task, row), end in zip(rows.items(), ends, strict=True):
        assert row.end is not None
        stated = _whole_ticks(data, row, row.end)
        if stated != end:
            needed = data.in_units(data.duration[mode[task]])
            fault = f"takes {needed}, not {data.in_units(stated - start[task])}"
            if data.calendars is not None or data.clock is not None:
                right, wrong = (data.moment(time, is_end=True) for time in (end, stated))
                fault = f"takes {needed}, and so ends at {right}, not at {wrong}"
            raise InvalidSolution(f"{label(data, task)} {fault}")


def _refuse_start_in_time_off(
    data: SchedulingData, task: int, row: Listed, mode: int, start: int
) -> None:
    """Where time stands still over time off, the checker would take it for the next morning."""
    if data.clock is None or data.clock.working is None or not isinstance(row.start, datetime):
        return
    if data.duration[mode] and not data.is_fixed[task] and start >= 0:
        early = data.date_of(start) - row.start
        if early.total_seconds() > _DATE_SECONDS:
            raise InvalidSolution(f"{label(data, task)} starts in time off, at {row.start}")
