"""Puts a problem's dates, times of day and plain numbers on one axis of time."""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables import units
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.dates import Dates, Moment, is_date, seem_swapped, time_of_day
from portfolio.io.tables.table import Table
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.formats.lot_times import in_unit
from portfolio.problems.scheduling.schedule_reading import first_date

_FIRST_YEAR = 1970
#: Exports write the last day of such a year for "never".
_LAST_YEAR = 2999
#: The numbers that a spreadsheet has for the days of about 2017 to 2050.
_SERIAL_DAYS = (43_000, 55_000)


@dataclass(frozen=True)
class TimeAxis:
    """Where time begins, and what counts as 1. Times are elapsed, not worked."""

    unit: str | None
    dates: Dates
    zero: datetime.datetime | None = None
    has_week: bool = False  #: whether there are shifts
    durations: Sequence[Column] = ()  #: which help to tell what ``1,250`` means
    counts_working_time: bool = False  #: whether the user would count so, as in a project
    now: float = 0  #: the time of ``--now``, if that is a date

    @property
    def unit_seconds(self) -> int:
        assert self.unit is not None
        return units.SECONDS[self.unit]

    @property
    def since_monday(self) -> float:
        """The seconds from the start of the week to time zero."""
        if self.zero is None:
            return 0
        monday = Moment(self.zero.date() - datetime.timedelta(days=self.zero.weekday()))
        return (self.zero - monday.at()).total_seconds()

    def times(self, column: Column, is_end: bool = False) -> NDArray[np.float64]:
        """Return the times in a column, with NaN for none. ``is_end`` is for a day alone."""
        if has_dates(column):
            return self.times_of(moments(column, self.dates), is_end)
        if not has_times_of_day(column):
            return self._numbers(column)
        seconds = np.array(column.parsed(_time_of_day), np.float64)
        return (seconds - self.since_monday % (24 * 3600)) / self.unit_seconds

    def times_of(self, found: Sequence[Moment | None], is_end: bool) -> NDArray[np.float64]:
        assert self.zero is not None
        seconds = [
            math.nan if moment is None else (moment.at(is_end) - self.zero).total_seconds()
            for moment in found
        ]
        return np.array(seconds, np.float64) / self.unit_seconds

    def _numbers(self, column: Column) -> NDArray[np.float64]:
        column.unit = column.unit or units.time_unit(column.key.partition("_")[2])
        times = column.durations(-MAX_NUMBER, math.nan, beside=self.durations)
        stated = times.values[~np.isnan(times.values)]
        if not stated.any():
            return times.values
        row = int(np.nan_to_num(times.values).astype(np.bool_).argmax())
        is_in_days = (times.unit or self.unit) in ("day", "week")
        if self.counts_working_time or (self.has_week and is_in_days):
            raise column.error(
                f"{column.label}: beside shifts or dates, a number could count working time "
                "or all time; write a date",
                row,
            )
        if times.unit is None and "dat" in column.key and _are_serial_days(stated):
            raise column.error(
                f"{column.label}: {column.texts()[row]} may be a date that has lost its format; "
                "write it as a date, or else put the unit in the title",
                row,
            )
        if self.unit and times.unit is None and _mix_units(self.durations):
            raise column.error(
                f"{column.label!r} has no unit, and the durations have several; "
                f"add it to the title, as in '{column.title} ({self.unit})'",
                row,
            )
        return in_unit(times, self.unit, column)


def stated_unit(unit: str | None, options: ReadOptions) -> str | None:
    """Return the unit of the durations, which ``--time-unit`` gives if they state none."""
    given = options.get("time_unit")
    if given is None:
        return unit
    chosen = units.time_unit(given)
    if chosen not in units.SECONDS:
        raise InputError(f"--time-unit must be s, min, h, day or week, not {given!r}")
    if unit not in (None, chosen):
        raise InputError(f"--time-unit is for durations without a unit, and these are in {unit}")
    return chosen


def dates_of(columns: Sequence[Column], options: ReadOptions) -> Dates:
    """Return the reader of the dates in these columns."""
    order = options.get("date_order")
    return Dates((cell for column in columns for cell in column.cells), order)


def has_dates(column: Column) -> bool:
    cells = set(column.cells)
    numerals = [text for text in map(as_text, cells) if text.isdecimal()]
    # A number such as 20270131 is a date only among its like.
    return any(map(is_date, cells)) and (
        all(map(is_date, numerals)) or any(is_date(c) and not as_text(c).isdecimal() for c in cells)
    )


def has_times_of_day(column: Column) -> bool:
    """Tell ``14:30`` from a length of time, which has a unit in its title or passes 24 hours."""
    stated = [cell for cell in set(column.cells) if not is_nothing(as_text(cell))]
    if not stated or units.time_unit(column.unit):
        return False
    return all(time_of_day(cell) is not None for cell in stated)


def with_times_of_day(days: Column, times: Column) -> Column:
    """Return one column for a date and a time that stand in two."""

    def joined(day: Cell, time: Cell) -> Cell:
        if is_nothing(as_text(time)):
            return day
        return f"{as_text(day).removesuffix(' 00:00:00')} {as_text(time)}"

    return replace(days, cells=list(map(joined, days.cells, times.cells)))


def moments(column: Column, dates: Dates) -> list[Moment | None]:
    """Return the dates in a column. If all are at midnight, they are days without a time."""
    if seem_swapped(column.cells):
        row = next(row for row, cell in enumerate(column.cells) if isinstance(cell, datetime.date))
        raise column.error(
            f"{column.label} has dates as text beside real ones, whose day and month a "
            "spreadsheet may have swapped; type them all again",
            row,
        )

    def read(cell: Cell) -> Moment | None:
        if is_nothing(as_text(cell)) or (column.role == "release" and as_text(cell) == "0"):
            return None
        moment = dates.moment(cell)
        if moment.day.year < _FIRST_YEAR:
            raise ValueError(f"{as_text(cell)!r} is before {_FIRST_YEAR}; write the whole date")
        if moment.day.year >= _LAST_YEAR and column.role not in ("due", "deadline"):
            raise ValueError(f"{as_text(cell)!r} is too far ahead")
        return moment if moment.day.year < _LAST_YEAR else None

    found: list[Moment | None] = column.parsed(read)
    if any(moment and moment.seconds for moment in found):
        return found
    return [moment and moment._replace(seconds=None) for moment in found]


def choose_axis(
    table: Table,
    unit: str | None,
    columns: Sequence[Column],
    options: ReadOptions,
    *,
    has_shifts: bool,
    beginning: Column | None,
) -> TimeAxis:
    """Choose time zero, and say how in the account of the main table.

    ``columns`` are all that hold points in time. The first date in ``beginning`` is time zero,
    unless ``--now`` or the plan to keep has an earlier one.
    """
    dated = [column for column in columns if has_dates(column)]
    timed = [column for column in columns if has_times_of_day(column)]
    dates = dates_of([*dated, *filter(None, [beginning])], options)
    durations = table.all("duration") + table.all("time_per_piece") + table.all("unit")
    axis = TimeAxis(unit, dates, None, has_shifts, durations)
    now = options.get("now")
    is_now_dated = now is not None and is_date(now)
    if not (dated or timed or has_shifts or is_now_dated):
        return axis
    if unit not in units.SECONDS:
        reason = f"a {unit} has no fixed length" if unit else "the durations have no unit"
        raise table.error(
            f"there are dates or times of day, but {reason}; put one in their title, as in "
            "'Duration (min)', or pass it as in --time-unit min"
        )
    if not dated and not is_now_dated:
        _require_start_of_day(timed, beginning, now)
        table.notes.append(f"time zero is {'a Monday at ' if has_shifts else ''}midnight")
        return axis
    _refuse_mixture(columns, dated, options)
    _refuse_several_zones(dated, dates)
    candidates = _candidates(beginning, dates, options)
    if not candidates:
        raise table.error(
            f"{dated[0].label!r} has dates, but nothing says when the plan begins; pass that as "
            'in --now "2027-01-31 06:00", or give every job a release date'
        )
    zero, reason = min(candidates)
    table.notes.append(f"time zero is {zero:%Y-%m-%d %H:%M}, {reason}")
    since_zero = dates.moment(now).at() - zero if is_now_dated else datetime.timedelta()
    return replace(axis, zero=zero, now=since_zero.total_seconds() / axis.unit_seconds)


def _candidates(
    beginning: Column | None, dates: Dates, options: ReadOptions
) -> list[tuple[datetime.datetime, str]]:
    """Return the dates at which the plan may begin, each with what it is."""
    candidates = []
    if beginning and has_dates(beginning):
        first = min((moment.at() for moment in moments(beginning, dates) if moment), default=None)
        if first:
            candidates.append((first, f"the first date in {beginning.label!r}"))
    now = options.get("now")
    if now is not None and is_date(now):
        try:
            moment = dates.moment(now)
        except ValueError as error:
            raise InputError(f"--now: {error}") from None
        if not _FIRST_YEAR <= moment.day.year < _LAST_YEAR:
            raise InputError(f"--now must be from {_FIRST_YEAR} to {_LAST_YEAR}, not {now}")
        candidates.append((moment.at(), "as --now says"))
        kept = options.get("keep")
        if kept and (first := first_date(kept, dates.order, moment.at())):
            candidates.append((first, "when the plan to keep begins"))
    return candidates


def _require_start_of_day(
    timed: Sequence[Column], beginning: Column | None, now: str | None
) -> None:
    if timed and now is None and beginning not in timed:
        column = timed[0]
        row = next(row for row, text in enumerate(column.texts()) if not is_nothing(text))
        raise column.error(
            f"{column.label}: {column.texts()[row]!r} is a time of day, but nothing says when work "
            "begins; pass that as in --now 06:00, or --now 0 if it is a length of time",
            row,
        )


def _refuse_mixture(
    columns: Sequence[Column], dated: Sequence[Column], options: ReadOptions
) -> None:
    """Refuse times that count from time zero, where dates decide what that is."""
    if not dated and options.get("keep") is None:
        return
    for column in columns:
        if column not in dated and (dated or not has_times_of_day(column)):
            is_stated = [not is_nothing(text) and text != "0" for text in column.texts()]
            other = repr(dated[0].label) if dated else "--now"
            message = f"{column.label}: '{{}}' is no date, unlike {other}; write all in one way"
            column.refuse(np.array(is_stated), message)


def _refuse_several_zones(dated: Sequence[Column], dates: Dates) -> None:
    zones: set[str] = set()
    for column in dated:
        for row, moment in enumerate(moments(column, dates)):
            if moment and moment.zone:
                zones.add(moment.zone)
                if len(zones) > 1:
                    message = "the dates are in several time zones; write all in the local time"
                    raise column.error(message, row)


def _time_of_day(cell: Cell) -> float:
    seconds = time_of_day(cell)
    return math.nan if seconds is None else seconds


def _are_serial_days(values: NDArray[np.float64]) -> bool:
    first, last = _SERIAL_DAYS
    return bool(first <= values.min() and values.max() <= min(last, values.min() + 1000))


def _mix_units(durations: Sequence[Column]) -> bool:
    """Tell whether the cells state their durations in more than one unit, as ``1:30`` does."""
    cells = {cell for column in durations for cell in column.texts()}
    words = {word for cell in cells for word in re.findall(r"[^\W\d]+", cell)}
    return len(set(map(units.time_unit, words))) > 1 or any(":" in cell for cell in cells)
