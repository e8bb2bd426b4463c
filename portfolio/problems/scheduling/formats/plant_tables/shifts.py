"""Reads tables of shifts: the working week, rosters by date, and overtime."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from portfolio.io.cells import as_text
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.dates import DAY_SECONDS, WEEKDAYS, Dates, is_date
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.formats.plant_tables import kinds
from portfolio.problems.scheduling.formats.plant_tables.owners import EVERYONE, Owner, Owners
from portfolio.problems.scheduling.formats.plant_tables.time_axis import has_dates, moments
from portfolio.problems.scheduling.formats.plant_tables.week import (
    Hours,
    days_of_week,
    hour_of_day,
    hours_between,
    hours_in,
)
from portfolio.problems.scheduling.formats.project_tables.other_columns import flagged, is_flag

#: A day of the week, of which Monday is 0, or a date.
Day = int | datetime.date
#: Hours that are all as short as this may well be those of cleaning or upkeep.
_SHORT_SECONDS = 3 * 3600


class DayOfWork(NamedTuple):
    """The hours that one row gives someone on one day. Without any, it is a day off."""

    owner: Owner
    day: Day
    hours: Sequence[Hours]


class ShiftTable:
    """A table with a row per shift, whose days stand in a column or have a column each."""

    def __init__(self, table: Table, owners: Owners) -> None:
        self.table = table
        self.is_overtime = bool(re.search(kinds.OVERTIME, key_of(table.sheet.title)))
        self._weekdays = [each for each in table.columns if each.key in WEEKDAYS]
        self._weekdays = [each for each in self._weekdays if not each.is_ignored]
        self._sort_out_columns()
        table.settle()
        self._whose = owners.of_shifts(table)

    @property
    def dated_columns(self) -> list[Column]:
        """Those that hold dates, without their other cells."""
        columns = (column for role in ("day", "from", "to") for column in self.table.all(role))
        dated = [_only_dates(column) for column in columns]
        return [column for column in dated if not column.is_empty]

    def read(self, dates: Dates) -> list[DayOfWork]:
        """Return what all rows say."""
        table = self.table
        rows = self._by_columns() if self._weekdays else self._by_rows(dates)
        if "working" in table:
            working = flagged(table["working"])
            rows = [own if row in working else _off(own) for row, own in enumerate(rows)]
        found = [
            DayOfWork(owner, day, hours)
            for owners, own in zip(self._whose, rows, strict=True)
            for owner in owners
            for day, hours in own
        ]
        self._refuse_idle_owners(found)
        self._refuse_likely_downtime(found)
        if found and not self.is_overtime and all(each.owner != EVERYONE for each in found):
            table.notes.append("whatever has no shift of its own keeps the common hours")
        return found

    def _sort_out_columns(self) -> None:
        table = self.table
        for column in table.all("date"):
            for weekday in table.all("day"):
                weekday.role = None
            column.role = "day"
        for column in table.all("day"):
            column.unit = None
        if self._weekdays and "day" in table:
            table.doubt("the days stand both in a column and in the titles; keep one of the two")
        for column in self._weekdays:
            column.role = "weekday"
        for column in table.all("working"):
            if not is_flag(column):
                table.doubt(f"{column.title!r} must say yes or no")
        has_ends = "from" in table and "to" in table
        for column in table.all("hours") if has_ends else ():
            column.role = None
        if ("break_from" in table) != ("break_to" in table):
            table.doubt("a break needs a column for its start, and one for its end")
        if not has_ends and ("from" in table or "to" in table or not self._has_hours_in_cells()):
            table.doubt(
                "no columns give the hours; add From and To, or pass --column from=TITLE "
                "--column to=TITLE"
            )
        elif not ("day" in table or self._weekdays or self._has_dated_ends()):
            table.doubt(
                "no column gives the day; add one that says Mon-Fri, daily or a date, "
                "or pass --column day=TITLE"
            )

    def _has_hours_in_cells(self) -> bool:
        return "hours" in self.table or not all(map(is_flag, self._weekdays))

    def _has_dated_ends(self) -> bool:
        return "from" in self.table and not _only_dates(self.table["from"]).is_empty

    def _by_columns(self) -> list[list[tuple[Day, list[Hours]]]]:
        """Read a column per day of the week, with hours or with ticks for the row's hours."""
        table = self.table
        has_own_hours = "from" in table or "hours" in table
        of_rows = self._hours() if has_own_hours else []
        rows: list[list[tuple[Day, list[Hours]]]] = [[] for _ in table.lines]
        for column in self._weekdays:
            if has_own_hours:
                if not is_flag(column):
                    raise table.error(f"{column.title!r} must say yes or no, or have an x")
                ticked = flagged(column)
                hours = [own if row in ticked else [] for row, own in enumerate(of_rows)]
            else:
                hours = column.parsed(hours_in, column.texts())
            for row, own in zip(rows, hours, strict=True):
                row.append((WEEKDAYS[column.key], own))
        return rows

    def _by_rows(self, dates: Dates) -> list[list[tuple[Day, list[Hours]]]]:
        table = self.table
        if self._has_dated_ends():
            return [[each] for each in _between_dates(table, dates)]
        column = table["day"]
        stated = moments(_only_dates(column), dates)
        texts = ["" if day else text for day, text in zip(stated, column.words(), strict=True)]
        weekly = column.parsed(days_of_week, texts)
        return [
            [(day, hours) for day in ([moment.day] if moment else days)]
            for moment, days, hours in zip(stated, weekly, self._hours(), strict=True)
        ]

    def _hours(self) -> list[list[Hours]]:
        """Return the hours of each row, less its break."""
        table = self.table
        if "hours" in table:
            hours = table["hours"].parsed(hours_in, table["hours"].texts())
        else:
            hours = hours_of_rows(table["from"], table["to"])
        if "break_from" not in table:
            return hours
        breaks = hours_of_rows(table["break_from"], table["break_to"])
        pairs = list(zip(hours, breaks, strict=True))
        return table["break_from"].parsed(lambda pair: _less_break(*pair), pairs)

    def _refuse_idle_owners(self, found: Sequence[DayOfWork]) -> None:
        """Refuse weekly days off for someone without shifts, who would keep the common ones."""
        working = {each.owner for each in found if each.hours or not isinstance(each.day, int)}
        for row, named in enumerate(self._whose):
            if not working.issuperset(named):
                message = "this is a day off, and no row gives the same resource a shift"
                raise self.table.error(message, row)

    def _refuse_likely_downtime(self, found: Sequence[DayOfWork]) -> None:
        if kinds.SHIFTS.is_named_by(self.table.sheet):
            return
        lengths = [end - start for each in found for start, end in each.hours]
        if lengths and max(lengths) <= _SHORT_SECONDS:
            raise self.table.error(
                "these hours could be those of work, or those without; "
                "put Shifts or Downtime into the name of the sheet or file"
            )


def hours_of_rows(starts: Column, ends: Column) -> list[list[Hours]]:
    """Return each row's hours, from two columns of times of day."""
    pairs = list(zip(starts.parsed(hour_of_day), ends.parsed(hour_of_day), strict=True))
    return starts.parsed(lambda pair: hours_between(*pair), pairs)


def _only_dates(column: Column) -> Column:
    """A workbook holds 24:00 as a day in 1900, which is no date."""
    cells = [
        cell if is_date(cell) and not as_text(cell).startswith(("1899", "1900-")) else ""
        for cell in column.cells
    ]
    return replace(column, cells=cells)


def _off(days: Sequence[tuple[Day, list[Hours]]]) -> list[tuple[Day, list[Hours]]]:
    return [(day, []) for day, _ in days]


def _less_break(hours: list[Hours], breaks: list[Hours]) -> list[Hours]:
    if not hours or not breaks:
        return hours
    for place, (start, end) in enumerate(hours):
        first, last = breaks[0]
        if first < start:  # after midnight
            first += DAY_SECONDS
            last += DAY_SECONDS
        if last <= end:
            return [*hours[:place], (start, first), (last, end), *hours[place + 1 :]]
    raise ValueError("this break does not lie within its shift")


def _between_dates(table: Table, dates: Dates) -> list[tuple[Day, list[Hours]]]:
    """Read shifts whose starts and ends each have a date and a time."""
    for role in "from", "to":
        column = table[role]
        lacks_date = [is_nothing(text) or not has_dates(column) for text in column.texts()]
        column.refuse(
            np.array(lacks_date), f"{column.label} needs a date and a time, unlike '{{}}'"
        )
    if "break_from" in table:
        raise table.error("beside dates, give the hours before and after a break a row each")
    found: list[tuple[Day, list[Hours]]] = []
    ends = zip(moments(table["from"], dates), moments(table["to"], dates), strict=True)
    for row, (start, end) in enumerate(ends):
        assert start is not None
        assert end is not None
        if start.seconds is None and end.seconds is None:
            raise table.error("this shift has days, but no hours", row)
        length = (end.at() - start.at()).total_seconds()
        if length <= 0:
            raise table.error("this shift does not end after it starts", row)
        first = start.seconds or 0
        found.append((start.day, [(first, first + length)]))
    return found
