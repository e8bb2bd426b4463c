"""Reads downtime, and joins it to the tables of shifts."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.io.tables.column import Column
from portfolio.io.tables.dates import DAY_SECONDS, is_date
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.formats.lot_times import in_unit, naming
from portfolio.problems.scheduling.formats.plant_tables import kinds
from portfolio.problems.scheduling.formats.plant_tables.owners import EVERYONE, Owner, Owners
from portfolio.problems.scheduling.formats.plant_tables.shifts import (
    DayOfWork,
    ShiftTable,
    hours_of_rows,
)
from portfolio.problems.scheduling.formats.plant_tables.time_axis import (
    TimeAxis,
    has_dates,
    has_times_of_day,
    moments,
    with_times_of_day,
)
from portfolio.problems.scheduling.formats.plant_tables.week import days_of_week
from portfolio.problems.scheduling.formats.plant_tables.working_hours import WorkingHours

OFFICE_HOURS = "Monday to Friday, 08:00 to 12:00 and 13:00 to 17:00"
_HOUR = 3600
_OFFICE_WEEK = [
    DayOfWork(EVERYONE, day, [(8 * _HOUR, 12 * _HOUR), (13 * _HOUR, 17 * _HOUR)])
    for day in range(5)
]
_WORK = re.compile(r"overtime|extra_shift|working|work|available|open|uberstunden|sonderschicht")


class Shifts(NamedTuple):
    """Everyone's shifts, on the axis of time."""

    spans: list[Span]
    period: float
    are_stated_for_all: bool  #: whether a table gives the common hours


@dataclass(frozen=True)
class _Downtime:
    """A table of downtime, with a column for when each row begins and perhaps for when it ends."""

    table: Table
    owners: list[list[Owner]]
    start: Column
    end: Column | None


class TimeOff:
    """The tables of shifts and of downtime."""

    def __init__(self, tables: Tables, owners: Owners) -> None:
        self._shifts = []
        for sheet in tables.sheets(kinds.SHIFTS):
            table = tables.table(sheet, kinds.SHIFT_LIST)
            table.may_be_empty = kinds.is_empty_overtime(sheet) and not len(table)
            if not table.may_be_empty:
                self._shifts.append(ShiftTable(table, owners))
        self._downtime: list[_Downtime] = []
        self._breaks: list[DayOfWork] = []
        self._error = tables.main.error
        for sheet in tables.sheets(kinds.DOWNTIME):
            table = _table_of_downtime(tables, sheet)
            _refuse_times_of_work(table)
            if _is_weekly(table):
                self._breaks += _weekly_downtime(table, owners)
            else:
                self._downtime.append(_downtime(table, owners))
        owners.refuse_unknown_patterns()

    @property
    def has_shifts(self) -> bool:
        """Whether any table goes by the days of the week."""
        return bool(self._shifts or self._breaks)

    @property
    def columns(self) -> list[Column]:
        """Those that hold points in time."""
        ends = [column for each in self._downtime for column in (each.start, each.end) if column]
        return ends + [column for each in self._shifts for column in each.dated_columns]

    def shifts(
        self, axis: TimeAxis, keeps_office_hours: bool, idle_until: float, work: float
    ) -> Shifts:
        """Return the shifts, for a plan that may wait until some time and has so much work."""
        monday = axis.zero and axis.zero.date() - datetime.timedelta(days=axis.zero.weekday())
        hours = WorkingHours(monday, _OFFICE_WEEK if keeps_office_hours else ())
        hours.add_breaks(self._breaks)
        for each in self._shifts:
            _add_table(hours, each, axis)
        unit = axis.unit_seconds
        try:
            spans, period = hours.spans(idle_until * unit + axis.since_monday, work * unit)
        except ValueError as error:
            raise self._error(str(error)) from None
        return Shifts(_on_axis(spans, axis), period / unit, hours.has_common_hours)

    def downtime(self, axis: TimeAxis) -> list[Span]:
        spans = []
        for each in self._downtime:
            start, end = _downtime_times(each, axis)
            for first, last, owners in zip(start.tolist(), end.tolist(), each.owners, strict=True):
                if last > 0:
                    spans += [Span(max(first, 0), last, *owner) for owner in owners]
        return spans


def _add_table(hours: WorkingHours, shifts: ShiftTable, axis: TimeAxis) -> None:
    days = shifts.read(axis.dates)
    try:
        if shifts.is_overtime:
            hours.add_overtime(days)
            shifts.table.notes.append("these hours add to the shifts")
        else:
            shifts.table.notes += hours.add_shifts(days)
    except ValueError as error:
        raise shifts.table.error(str(error)) from None


def _on_axis(spans: Sequence[Span], axis: TimeAxis) -> list[Span]:
    """Convert spans in seconds since Monday."""

    def time(seconds: float) -> float:
        return (seconds - axis.since_monday) / axis.unit_seconds

    return [span._replace(start=time(span.start), end=time(span.end)) for span in spans]


def _refuse_times_of_work(table: Table) -> None:
    """Refuse a row among the downtime whose reason says that it is the opposite."""
    for column in table.others():
        if re.fullmatch(kinds.REASONS, column.key):
            column.refuse(
                np.array([bool(_WORK.fullmatch(key_of(text))) for text in column.texts()]),
                "'{}' seems to be no downtime; move such rows to a sheet named Overtime",
            )


def _is_weekly(table: Table) -> bool:
    """Tell downtime by days of the week, and breaks, which without a day are those of each."""
    if any(map(has_dates, table.all("from") + table.all("date"))) or not len(table):
        return False
    if "date" in table:
        return True
    is_break = bool(re.search(kinds.BREAKS, key_of(table.sheet.title)))
    return is_break and "from" in table and has_times_of_day(table["from"])


def _weekly_downtime(table: Table, owners: Owners) -> list[DayOfWork]:
    whose = owners.of_rows(table, "resource")
    table.may_be_empty = True
    if "to" in table and "duration" in table:
        table["duration"].role = None
    for column in filter(has_dates, table.others()):
        table.doubt(
            f"{column.title!r} holds dates; if they are the days off, pass "
            f"{naming('date', column)}, and if those come back every week, "
            + ignoring("--ignore-columns", [column.title])
        )
    if "duration" in table or ("from" in table) != ("to" in table):
        table.doubt("downtime in every week needs a start and an end, or neither for a whole day")
    table.settle()
    days = [list(range(7))] * len(table)
    if "date" in table:
        table["date"].unit = None
        days = table["date"].parsed(days_of_week, table["date"].words())
    hours = hours_of_rows(table["from"], table["to"]) if "from" in table else [[]] * len(table)
    table.notes.append(f"these come back every {'week' if 'date' in table else 'day'}")
    return [
        DayOfWork(owner, day, own_hours or [(0, DAY_SECONDS)])
        for named, own_days, own_hours in zip(whose, days, hours, strict=True)
        for owner in named
        for day in own_days
    ]


def _table_of_downtime(tables: Tables, sheet: Sheet) -> Table:
    if not kinds.is_list_of_days(sheet):
        return tables.table(sheet, kinds.DOWNTIME_LIST)
    first = next(filter(None, sheet.top[0][1]))
    table = tables.table(sheet, titles=[""] * len(sheet.top[0][1]) if is_date(first) else None)
    days = next((column for column in table.columns if not column.is_empty), None)
    if days is None:
        raise table.error("expected a list of days")
    days.role = "date"
    return table


def _downtime(table: Table, owners: Owners) -> _Downtime:
    whose = owners.of_rows(table, "resource")
    if table.lines:
        table.settle()
    else:
        table.may_be_empty = True
    for column in table.all("date"):
        if "from" in table and not has_dates(column):
            column.role = None  # it only names the weekday of a start that has its date
    start = _point(table, "from") or table["date"]
    end = _point(table, "to")
    if end is not None and "duration" in table:
        table["duration"].role = None
    if not kinds.DOWNTIME.is_named_by(table.sheet):
        table.notes.append("these are times without work; a sheet named Roster has those with")
    return _Downtime(table, whose, start, end)


def _point(table: Table, role: str) -> Column | None:
    """Return the column of starts or of ends, joined to any other that has its date or time."""
    column = table.get(role)
    if column is None:
        return None
    both = [column, *table.rivals(role)]
    times = next((each for each in both if has_times_of_day(each)), None)
    days = next((each for each in both if has_dates(each)), table.get("date"))
    if days is None or (times is None and has_dates(column)):
        return column
    if times is None:
        row = next((row for row, text in enumerate(column.texts()) if text), None)
        if row is None:
            return days
        raise column.error(f"{column.label} must be a time of day, as in 06:30", row)
    for part in days, times:
        part.role = part.role or f"{role} (with {column.title})"
    return with_times_of_day(days, times)


def _downtime_times(
    downtime: _Downtime, axis: TimeAxis
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    table = downtime.table
    start = axis.times(downtime.start)
    downtime.start.refuse(np.isnan(start), f"{downtime.start.label} is missing")
    if not len(table):
        return start, start
    if downtime.end is not None:
        end = _ends(downtime, downtime.end, axis, start)
    elif "duration" in table:
        column = table["duration"]
        lengths = column.durations()
        if lengths.unit in ("day", "week") or (lengths.unit is None and axis.zero):
            raise table.error(f"give {column.label!r} in hours or minutes, and say so in its title")
        end = start + in_unit(lengths, axis.unit, column)
    else:
        end = _ends_of_whole_days(downtime.start, axis)
    if np.isnan(end).any():
        raise table.error("this downtime has no end", np.isnan(end).argmax())
    if (end < start).any():
        raise table.error("this downtime ends before it starts", (end < start).argmax())
    return start, end


def _ends_of_whole_days(start: Column, axis: TimeAxis) -> NDArray[np.float64]:
    """Return the end of each day that is given without a time, and NaN for the other rows."""
    if not has_dates(start):
        return np.full(len(start.cells), np.nan)
    days = [each if each and each.seconds is None else None for each in moments(start, axis.dates)]
    return axis.times_of(days, is_end=True)


def _ends(
    downtime: _Downtime, column: Column, axis: TimeAxis, start: NDArray[np.float64]
) -> NDArray[np.float64]:
    end = axis.times(column, is_end=True)
    if not has_dates(column) and not column.is_empty:
        return end
    whole_days = _ends_of_whole_days(downtime.start, axis)
    if column.is_empty:
        return whole_days
    # After a start that has a time, 00:00 is midnight, though a workbook holds it as a mere day.
    midnight = axis.times(column)
    is_day = np.array([isinstance(cell, str) and ":" not in cell for cell in column.cells])
    is_timed = np.array([isinstance(cell, str) and ":" in cell for cell in column.cells])
    means_midnight = (is_timed | (np.isnan(whole_days) & ~is_day)) & (midnight > start)
    end = np.where(means_midnight, midnight, end)
    if "date" in downtime.table:
        end = np.where(end < start, end + DAY_SECONDS / axis.unit_seconds, end)
    return np.where(np.isnan(end), whole_days, end)
