"""Schedules as CSV, or as the JSON of a solve: one row per operation."""

import json
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.core.charts import Chart
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.problem import Data, Problem, TextRows
from portfolio.io.names import Name, Names
from portfolio.io.tables import rows as tables
from portfolio.io.tables.cells import Layout
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.scheduling.pictures import Gantt
from portfolio.problems.scheduling.ticks import Indices, in_units

_LAYOUT = Layout(
    {
        "job": "job task activity",
        **{name: name for name in ("operation", "machine", "start", "end", "position")},
    },
    ["job", "start"],
)


@dataclass(frozen=True)
class Row:
    """A row of a schedule that is still to be checked. A column that it lacks is None."""

    job: str
    operation: str | None
    machine: str | None
    start: float
    end: float | None
    position: float | None
    error: Callable[[str], InputError]  #: makes an error that names the file and the line

    def job_among(self, jobs: Names) -> int:
        job = jobs.find(self.job)
        if job is None:
            raise InvalidSolution(f"there is no job {self.job}; the first is {jobs.names[0]}")
        return job

    def ticks(self, time: float, per_unit: int) -> int:
        ticks = time * per_unit
        if abs(ticks - round(ticks)) > 1e-6 + 1e-15 * abs(ticks) or abs(ticks) > 2**60:
            tick = in_units(1, per_unit)
            raise self.error(f"times must be multiples of {tick}, unlike {time:.15g}")
        return round(ticks)

    def choice(self, durations: list[int], per_unit: int, label: str) -> int:
        """Return which of the durations the row has; without an end, the shortest."""
        if self.end is None:
            return durations.index(min(durations))
        taken = self.ticks(self.end, per_unit) - self.ticks(self.start, per_unit)
        if taken not in durations:
            needed = in_units(durations[0], per_unit)
            raise InvalidSolution(f"{label} takes {needed}, not {in_units(taken, per_unit)}")
        return durations.index(taken)


class SavedAsSchedule(Problem[Data]):
    """What the problems whose solutions are schedules have in common."""

    solution_key = "schedule"

    @property
    def instance(self) -> Data:
        return self.data

    @property
    def files(self) -> Sequence[str]:
        return ["schedule.csv"]

    @abstractmethod
    def picture(self, solution: Indices) -> Gantt: ...

    def charts(self, solution: Indices) -> list[Chart]:
        from portfolio.problems.scheduling.drawing import gantt_charts

        return gantt_charts(self.picture(solution))

    def tables(self, solution: Indices) -> dict[str, TextRows]:
        rows = self.describe(solution)["schedule"]
        keys = [key for key in rows[0] if rows[0][key] is not None]
        return {"Schedule": [keys, *([str(row[key]) for key in keys] for row in rows)]}

    def render(self, solution: Indices) -> dict[str, str]:
        return {self.files[0]: render_rows(self.describe(solution)["schedule"])}


def schedule_rows(
    jobs: Sequence[Name],
    start: Indices,
    duration: Indices,
    ticks: int,
    operations: Sequence[Name] | None = None,
    machines: Sequence[Name] | None = None,
) -> list[dict[str, Any]]:
    columns: tuple[Sequence[Any], ...] = (
        jobs,
        operations or [1] * len(jobs),
        machines or [None] * len(jobs),
    )
    return [
        {
            "job": job,
            "operation": operation,
            "machine": machine,
            "start": in_units(begin, ticks),
            "end": in_units(begin + length, ticks),
        }
        for job, operation, machine, begin, length in zip(
            *columns, start.tolist(), duration.tolist(), strict=True
        )
    ]


def read_schedule(text: Text) -> list[Row]:
    is_json = text.content.lstrip().startswith("{")
    rows = []
    for row in _json_rows(text) if is_json else tables.read_rows(text, _LAYOUT):
        job, operation, machine = map(row.get, ("job", "operation", "machine"))
        start, end, position = map(row.finite, ("start", "end", "position"))
        if job is None or start is None:
            raise row.error("every row needs a job and a start")
        rows.append(Row(job, operation, machine, start, end, position, row.error))
    return rows


def read_starts(
    text: Text, names: Sequence[Name], duration: Indices, ticks: int
) -> tuple[Indices, list[float]]:
    """Read a schedule with one row per job. Return each job's start, and its position if given."""
    jobs, found = Names(names), {}
    for row in read_schedule(text):
        job = row.job_among(jobs)
        if job in found:
            raise InvalidSolution(f"job {row.job} is listed twice")
        row.choice([int(duration[job])], ticks, f"job {row.job}")
        found[job] = row.ticks(row.start, ticks), row.position or 0
    for job in set(range(len(names))) - found.keys():
        raise InvalidSolution(f"job {names[job]} is missing")
    starts, positions = zip(*(found[job] for job in range(len(names))), strict=True)
    return np.array(starts, np.int64), list(positions)


def _json_rows(text: Text) -> list[tables.Row]:
    try:
        rows = json.loads(text.content)["solution"]["schedule"]
        cells = [{key: str(x) for key, x in row.items() if x is not None} for row in rows]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise text.error("is not the JSON of a solve that found a schedule") from None
    decimals = Decimals((), ",")
    return [tables.Row(text, 1, row, decimals) for row in cells]
