"""Schedules as CSV, or as the JSON of a solve: one row per task, in the user's names and units."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from portfolio.core.errors import InputError, InvalidSolution
from portfolio.io.names import Names
from portfolio.io.tables import rows as tables
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.rows import Layout
from portfolio.io.tables.writing import with_extras
from portfolio.io.text import Text
from portfolio.problems.scheduling.data import NO_MACHINE, SchedulingData
from portfolio.problems.scheduling.schedule import Schedule, positions_on_machines
from portfolio.problems.scheduling.ticks import in_units

_LAYOUT = Layout(
    {
        "job": "job task activity",
        **{name: name for name in ("operation", "machine", "start", "end", "position")},
    },
    ["job", "start"],
)
_UNLISTED = -1


def schedule_rows(schedule: Schedule) -> list[dict[str, Any]]:
    """Return a row per task. Users' scripts rely on the keys and their order."""
    data = schedule.data
    ticks = data.ticks
    jobs = data.job_of.tolist()
    machine_names = {NO_MACHINE: None} | dict(enumerate(data.machine_names))
    columns = (schedule.machine.tolist(), schedule.start.tolist(), schedule.end.tolist())
    rows: list[dict[str, Any]] = [
        {
            "job": data.job_names[job],
            "operation": step,
            "machine": machine_names[machine],
            "start": in_units(start, ticks),
            "end": in_units(end, ticks),
        }
        for job, step, machine, start, end in zip(jobs, data.step_names, *columns, strict=True)
    ]
    if schedule.position is not None:
        for row, position in zip(rows, schedule.position.tolist(), strict=True):
            row["position"] = position + 1
    if data.has_due_dates:
        for row, tardiness in zip(rows, schedule.tardiness[data.job_of].tolist(), strict=True):
            row["tardiness"] = in_units(tardiness, ticks)
    return with_extras(rows, data.extras, schedule.mode.tolist())


@dataclass(frozen=True)
class _Row:
    """A row of a schedule's file, with its times in ticks. A column that it lacks is None."""

    job: str
    operation: str | None
    machine: str | None
    start: int
    end: int | None
    position: float | None


def read_schedule(data: SchedulingData, text: Text) -> Schedule:
    """Match a file's rows to tasks and modes. The schedule is still to be checked."""
    mode = np.full(data.num_tasks, _UNLISTED)
    start = np.zeros(data.num_tasks, np.int64)
    stated_position = np.zeros(data.num_tasks)
    find_task = _task_finder(data)
    machines = Names([str(name) for name in data.machine_names])
    for row in sorted(_rows(data, text), key=lambda row: (row.start, row.end or 0)):
        task = find_task(row)
        if mode[task] != _UNLISTED:
            raise InvalidSolution(f"{_label(data, task)} is listed twice")
        mode[task] = _mode(data, task, row, machines)
        start[task] = row.start
        stated_position[task] = row.position or 0
    if mode.min() == _UNLISTED:
        raise InvalidSolution(f"{_label(data, int(mode.argmin()))} is missing")
    schedule = Schedule(data, mode, start)
    if not data.has_positions:
        return schedule
    # Times decide the order. The stated positions only settle what they leave open.
    order = np.lexsort((stated_position, schedule.duration, start))
    return replace(schedule, position=positions_on_machines(schedule.machine, order))


def _label(data: SchedulingData, task: int) -> str:
    """Name a task as the columns of the file do, in which an activity is a job."""
    return data.label(task) if data.is_shop else f"job {data.job_names[task]}"


def _task_finder(data: SchedulingData) -> Callable[[_Row], int]:
    """Return a function from a row to its task. Rows must come in the order of their times.

    A row that names no operation is the next one of its job.
    """
    jobs = Names(data.job_names)
    rows_seen: Counter[int] = Counter()

    @cache
    def steps_of(job: int) -> Names:
        return Names(data.step_names[data.first_task[job] : data.first_task[job + 1]])

    def find(row: _Row) -> int:
        job = jobs.find(row.job)
        if job is None:
            raise InvalidSolution(f"there is no job {row.job}; the first is {data.job_names[0]}")
        if not data.is_shop:
            return job
        step = rows_seen[job] if row.operation is None else steps_of(job).find(row.operation)
        rows_seen[job] += 1
        if step is None or step >= len(steps_of(job).names):
            missing = row.operation or rows_seen[job]
            raise InvalidSolution(f"job {row.job} has no operation {missing}")
        return int(data.first_task[job]) + step

    return find


def _mode(data: SchedulingData, task: int, row: _Row, machines: Names) -> int:
    """Return the mode with the row's machine and duration. Without an end, the shortest."""
    modes = list(data.modes_of(task))
    if row.machine is None and len(modes) > 1:
        raise InvalidSolution(f"{_label(data, task)} needs a machine")
    if row.machine is not None and data.is_shop:
        machine = machines.find(row.machine)
        modes = [mode for mode in modes if data.machine[mode] == machine]
    if not modes:
        raise InvalidSolution(f"{_label(data, task)} cannot be done on machine {row.machine}")
    durations = data.duration[modes].tolist()
    taken = min(durations) if row.end is None else row.end - row.start
    if taken not in durations:
        needed = data.in_units(durations[0])
        raise InvalidSolution(f"{_label(data, task)} takes {needed}, not {data.in_units(taken)}")
    return modes[durations.index(taken)]


def _rows(data: SchedulingData, text: Text) -> list[_Row]:
    is_json = text.content.lstrip().startswith("{")
    names = set(map(str, data.job_names))
    rows = []
    for cells in _json_rows(text) if is_json else tables.read_rows(text, _LAYOUT, names):
        job = cells.get("job")
        start = cells.finite("start")
        end = cells.finite("end")
        if job is None or start is None:
            raise cells.error("every row needs a job and a start")
        row = _Row(
            job=job,
            operation=cells.get("operation"),
            machine=cells.get("machine"),
            start=_in_ticks(data, start, cells.error),
            end=None if end is None else _in_ticks(data, end, cells.error),
            position=cells.finite("position"),
        )
        rows.append(row)
    return rows


def _in_ticks(data: SchedulingData, time: float, error: Callable[[str], InputError]) -> int:
    ticks = time * data.ticks
    if abs(ticks) > 2**60 or abs(ticks - round(ticks)) > 1e-6 + 1e-15 * abs(ticks):
        raise error(f"times must be multiples of {data.in_units(1)}, unlike {time:.15g}")
    return round(ticks)


def _json_rows(text: Text) -> list[tables.Row]:
    try:
        rows = json.loads(text.content)["solution"]["schedule"]
        cells = [{key: str(x) for key, x in row.items() if x is not None} for row in rows]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise text.error("is not the JSON of a solve that found a schedule") from None
    decimals = Decimals((), ",")
    return [tables.Row(text, 1, row, decimals) for row in cells]
