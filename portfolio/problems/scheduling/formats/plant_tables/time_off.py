"""Reads the shifts of the working week, and downtime."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.dates import DAY_SECONDS, WEEKDAYS, is_date, time_of_day
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.formats.lot_times import in_unit
from portfolio.problems.scheduling.formats.plant_tables import kinds
from portfolio.problems.scheduling.formats.plant_tables.owners import EVERYONE, Owner, Owners
from portfolio.problems.scheduling.formats.plant_tables.time_axis import (
    TimeAxis,
    has_dates,
    has_times_of_day,
    moments,
    with_times_of_day,
)

STANDARD_WEEK = "Monday to Friday, 08:00 to 12:00 and 13:00 to 17:00"
_STANDARD_HOURS = ((8, 12), (13, 17))
_HOUR = 3600
_DAY_GROUPS = {
    **dict.fromkeys(("weekday", "weekdays", "workdays", "werktags"), range(5)),
    **dict.fromkeys(("weekend", "weekends", "wochenende"), range(5, 7)),
    **dict.fromkeys(("daily", "all", "every_day", "everyday", "all_days", "taglich"), range(7)),
}
_CLOSED = {"closed", "off", "frei", "geschlossen"}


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
        self._owners = owners
        self._shifts = [tables.table(sheet) for sheet in tables.sheets(kinds.SHIFTS)]
        self._downtime = [
            _downtime(_table_of_downtime(tables, sheet), owners)
            for sheet in tables.sheets(kinds.DOWNTIME)
        ]

    @property
    def has_shifts(self) -> bool:
        return bool(self._shifts)

    @property
    def columns(self) -> list[Column]:
        """Those that hold points in time."""
        return [column for each in self._downtime for column in (each.start, each.end) if column]

    def shifts(self, axis: TimeAxis) -> list[Span]:
        """Return the shifts of the week in which time zero lies."""
        spans = [span for table in self._shifts for span in _shifts(table, self._owners)]
        return _on_axis(spans, axis)

    def downtime(self, axis: TimeAxis) -> list[Span]:
        spans = []
        for each in self._downtime:
            start, end = _downtime_times(each, axis)
            for first, last, owners in zip(start.tolist(), end.tolist(), each.owners, strict=True):
                if last > 0:
                    spans += [Span(max(first, 0), last, *owner) for owner in owners]
        return spans


def standard_week(axis: TimeAxis) -> list[Span]:
    """Return five days of eight hours, as planning programs have them."""
    spans = [
        Span(day * DAY_SECONDS + start * _HOUR, day * DAY_SECONDS + end * _HOUR)
        for day in range(5)
        for start, end in _STANDARD_HOURS
    ]
    return _on_axis(spans, axis)


def _on_axis(spans: Sequence[Span], axis: TimeAxis) -> list[Span]:
    """Convert spans in seconds since Monday."""

    def time(seconds: float) -> float:
        return (seconds - axis.since_monday) / axis.unit_seconds

    return [span._replace(start=time(span.start), end=time(span.end)) for span in spans]


def _shifts(table: Table, owners: Owners) -> list[Span]:
    """Return the shifts in seconds since Monday. One that ends before it starts is at night."""
    table.settle()
    whose = owners.of_rows(table, "resource")
    table["day"].unit = None
    days = table["day"].parsed(_days, table["day"].words())
    starts = table["from"].parsed(_hour)
    ends = table["to"].parsed(_hour)
    spans = []
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if start is None and end is None:
            continue
        if start is None or end is None:
            raise table.error("a shift needs both a start and an end", row)
        if start == end:
            message = "this shift ends when it starts; for a whole day write 00:00 and 24:00"
            raise table.error(f"{message}, and for none leave both empty", row)
        length = (end - start) % DAY_SECONDS or DAY_SECONDS
        for day in days[row]:
            first = day * DAY_SECONDS + start
            spans += [Span(first, first + length, *owner) for owner in whose[row]]
    working = {Owner(span.machine, span.resource) for span in spans}
    for row, named in enumerate(whose):
        if not working.issuperset(named):
            raise table.error("this is a day off, and no row gives the same resource a shift", row)
    if working and EVERYONE not in working:
        table.notes.append("whatever has no shift of its own keeps the common hours")
    return spans


def _days(cell: str) -> list[int]:
    """Return the days of ``Mon``, ``Mon-Fri``, ``Sat, Sun`` or ``weekdays``. Monday is 0."""
    if key_of(cell) in _DAY_GROUPS:
        return list(_DAY_GROUPS[key_of(cell)])
    if is_date(cell):
        raise ValueError(
            f"shifts repeat every week, so {cell!r} must be a day such as Mon; "
            "a table of downtime takes dates"
        )
    ranged = re.sub(r"\s*(?:[-–—]|\.\.|\b(?:to|bis|through|thru)\b)\s*", "-", cell.casefold())
    days = []
    for part in filter(None, re.split(r"\band\b|\bund\b|[\s,;/&+|]", ranged)):
        ends = [WEEKDAYS.get(key_of(word), -1) for word in part.split("-")]
        if min(ends) < 0 or len(ends) > 2:
            raise ValueError(f"{cell[:40]!r} is no day of the week, such as Mon or Mon-Fri")
        days += [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]
    return days


def _hour(cell: Cell) -> float | None:
    """Return the seconds since midnight of ``06:30``, ``6`` or ``0630``, or None for a day off."""
    text = as_text(cell)
    if is_nothing(text) or key_of(text) in _CLOSED:
        return None
    if isinstance(cell, datetime.timedelta) and 0 <= cell.total_seconds() <= DAY_SECONDS:
        return cell.total_seconds()
    if isinstance(cell, datetime.date) and cell.year <= 1900 and len(text) == len("1900-01-01"):
        return DAY_SECONDS  # what a spreadsheet makes of 24:00
    if hours := re.fullmatch(r"(\d\d?)(?:[.,](?:0+|(5)))?", text):
        cell = f"{hours[1]}:{'30' if hours[2] else '00'}"
    elif digits := re.fullmatch(r"(\d\d?)h?(\d\d)", text):
        cell = f"{digits[1]}:{digits[2]}"
    seconds = time_of_day(cell)
    # A spreadsheet's 0.5 is noon.
    if seconds is None or re.fullmatch(r"0[.,]5", text):
        raise ValueError(f"{text[:40]!r} is no time of day; write it as in 06:30")
    return seconds


def _table_of_downtime(tables: Tables, sheet: Sheet) -> Table:
    if not kinds.is_list_of_days(sheet):
        return tables.table(sheet, kinds.DOWNTIME_LIST)
    first = next(filter(None, sheet.top[0][1]))
    table = tables.table(sheet, titles=[""] * len(sheet.top[0][1]) if is_date(first) else None)
    next(column for column in table.columns if not column.is_empty).role = "date"
    return table


def _downtime(table: Table, owners: Owners) -> _Downtime:
    whose = owners.of_rows(table, "resource")
    if table.lines:
        table.settle()
    else:
        table.may_be_empty = True
    start = _point(table, "from") or table["date"]
    end = _point(table, "to")
    if end is not None and "duration" in table:
        table["duration"].role = None
    for column in table.all("date"):
        if not has_dates(column):
            message = "downtime needs dates, unlike '{}'; leave a weekly break out of the shifts"
            column.refuse(np.array(column.texts()) != "", message)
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
