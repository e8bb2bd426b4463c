"""Tells what points in time mean: times of day, dates, or plain numbers in some unit."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.column import Column
from portfolio.io.tables.dates import DAY_SECONDS, Dates, Moment
from portfolio.io.tables.units import SECONDS, factor, time_unit
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.fleet.data import Numbers
from portfolio.problems.routing.formats.fleet_tables.hours import (
    Periods,
    TimeOfDay,
    points_in,
)

_HOUR = SECONDS["h"]
#: A period that ends before it starts runs over midnight, if it then is no longer than this.
_LONGEST_NIGHT = 16 * _HOUR
_USUAL_DAY_HOURS = 8
#: In minutes. Service times without a unit that are all shorter may be hours.
_LEAST_SERVICE = 5
#: In minutes. If most are longer, they may be seconds.
_MOST_SERVICE = 120


@dataclass(frozen=True)
class Spans:
    """When each row's period starts and ends: in seconds, or in plain numbers without units."""

    starts: Numbers
    ends: Numbers


def given_unit(options: ReadOptions) -> str | None:
    """Return what ``--time-unit`` says."""
    given = options.get("time_unit")
    if given is not None and time_unit(given) not in ("s", "min", "h"):
        raise InputError(f"for routes, --time-unit must be s, min or h, not {given!r}")
    return time_unit(given)


class Clock:
    """Reads all points in time together, since one column shows what another means."""

    def __init__(self, periods: Sequence[Periods], options: ReadOptions) -> None:
        columns = [column for each in periods for column in each.columns]
        dates = Dates((cell for each in columns for cell in each.cells), options.get("date_order"))
        self._given_unit = given_unit(options)
        self._points = {column: points_in(column, dates) for column in columns}
        points = [point for own in self._points.values() for point in own]
        self._moments = [point for point in points if isinstance(point, Moment)]
        self._first_day = min((moment.day for moment in self._moments), default=None)
        self._has_times_of_day = any(isinstance(point, TimeOfDay) for point in points)
        #: Whether time 0 is a midnight. Reading plain numbers as hours of the day sets it.
        self.is_on_clock = self._has_times_of_day or bool(self._moments)
        self._refuse_mixtures()

    @property
    def midnight(self) -> datetime.datetime | None:
        """The date of time 0, if there are dates."""
        return None if self._first_day is None else Moment(self._first_day).at()

    @property
    def day_hours(self) -> float:
        """The hours from the first time of day to the last: at least a usual day, or infinite."""
        points = (point for own in self._points.values() for point in own)
        seconds = [point.seconds for point in points if isinstance(point, TimeOfDay)]
        if not seconds or self._moments:
            return math.inf
        return max((max(seconds) - min(seconds)) / _HOUR, _USUAL_DAY_HOURS)

    @property
    def states_a_unit(self) -> bool:
        has_unit = any(time_unit(column.unit) for column in self._points)
        return self.is_on_clock or has_unit or self._given_unit is not None

    def spans(self, periods: Periods, unit: str | None, is_real_place: bool) -> Spans:
        """Return the periods of a table. ``unit`` is that of the durations, if they have one."""
        size = len(periods.table)
        starts = np.zeros(size)
        ends = np.full(size, np.inf)
        numbers = self._as_times(periods, unit, is_real_place)
        for column, times in (periods.starts, starts), (periods.ends, ends):
            for row, point in enumerate(self._points[column] if column else ()):
                if isinstance(point, float):
                    times[row] = numbers[point]
                elif point is not None:
                    times[row] = self._seconds(point, is_end=times is ends)
        if periods.ends:
            self._run_over_midnight(periods, periods.ends, starts, ends)
        return Spans(starts, ends)

    def _seconds(self, point: TimeOfDay | Moment, is_end: bool) -> float:
        if isinstance(point, TimeOfDay):
            return point.seconds
        assert self.midnight is not None
        return (point.at(is_end) - self.midnight).total_seconds()

    def _run_over_midnight(
        self, periods: Periods, column: Column, starts: Numbers, ends: Numbers
    ) -> None:
        """Move an end that comes before its start to the next day, or refuse it."""
        is_undated = np.array([not isinstance(point, Moment) for point in self._points[column]])
        if self.is_on_clock:
            is_night = (ends < starts) & (ends + DAY_SECONDS - starts <= _LONGEST_NIGHT)
            is_late = starts % DAY_SECONDS >= 12 * _HOUR
            is_next_day = is_undated & ((is_night & is_late) | (ends == 0))
            if (is_next_day & (ends > 0)).any():
                periods.table.notes.append("hours that end before they start run over midnight")
            ends[is_next_day] += DAY_SECONDS
        advice = "; write an afternoon's time as in 17:00" if self.is_on_clock else ""
        column.refuse(ends < starts, f"{column.label}: the end, {{}}, is before the start{advice}")

    def _as_times(
        self, periods: Periods, unit: str | None, is_real_place: bool
    ) -> dict[float, float]:
        """Return the time that each plain number among the periods stands for."""
        columns = []
        numbers: set[float] = set()
        for column in periods.columns:
            own = [point if isinstance(point, float) else 0.0 for point in self._points[column]]
            column.checked(np.array(own), 0, 1e15, None)
            numbers.update(point for point in self._points[column] if isinstance(point, float))
            if any(own):
                columns.append(column)
        if unit is None or not columns:
            return {number: number for number in numbers}
        stated = {time_unit(column.unit) for column in columns} - {None}
        if len(stated) > 1 or not stated <= {"s", "min", "h"}:
            raise periods.table.error("starts and ends must be in one unit: s, min or h")
        own_unit = next(iter(stated), None)
        is_daily = self.is_on_clock or is_real_place
        found = None
        if own_unit == "h" and max(numbers) > 24:
            found = _times_of_day(numbers, is_daily, has_clock_cells=True)  # as in 1700 hours
        elif own_unit is None and (self._given_unit is None or self.is_on_clock):
            found = _times_of_day(numbers, is_daily, self._has_times_of_day)
        if found is not None:
            form, times = found
            self.is_on_clock = True
            periods.table.notes.append(f"plain numbers under {columns[0].title!r} are {form}")
            return times
        own_unit = own_unit or self._given_unit or self._unit_of_durations(columns, numbers, unit)
        if own_unit == "h":
            _refuse_minutes_after_a_point(columns[0], numbers)
            self.is_on_clock |= max(numbers) <= 24
        if not stated:
            periods.table.notes.append(f"{columns[0].title!r} counts {own_unit} from time 0")
        return {number: round(number * SECONDS[own_unit], 6) for number in numbers}

    def _unit_of_durations(self, columns: list[Column], numbers: set[float], unit: str) -> str:
        """Return the durations' unit for plain numbers, unless they may well be in another."""
        largest = max(numbers)
        may_be_hours = largest <= 24 and unit != "h"
        may_be_digits = all(_is_hhmm(number) for number in numbers)
        is_too_long = largest * SECONDS[unit] > 7 * DAY_SECONDS
        is_too_short = unit == "s" and largest <= 24 * 60
        if self.is_on_clock or may_be_hours or may_be_digits or is_too_long or is_too_short:
            column = columns[0]
            raise column.sheet.error(
                f"the numbers under {column.title!r} could be times of day, or count hours, "
                f"minutes or seconds; write them as in 08:30, or title it '{column.title} (min)'"
            )
        return unit

    def _refuse_mixtures(self) -> None:
        if not self._moments:
            return
        column = next(
            column
            for column, points in self._points.items()
            if any(isinstance(point, Moment) for point in points)
        )
        if len({moment.zone for moment in self._moments}) > 1:
            raise column.sheet.error("the dates are in several time zones; write local times")
        is_undated = any(
            isinstance(point, TimeOfDay | float) for own in self._points.values() for point in own
        )
        if is_undated and len({moment.day for moment in self._moments}) > 1:
            raise column.sheet.error(
                f"{column.title!r} has several days, but other times have no date, and we do not "
                "honour hours that repeat daily; plan one day at a time, or give every time a date"
            )


def _times_of_day(
    numbers: set[float], is_daily: bool, has_clock_cells: bool
) -> tuple[str, dict[float, float]] | None:
    """Return the form in which plain numbers give times of day, and their seconds, if they do."""
    largest = max(numbers)
    if is_daily and largest <= 1:
        return "parts of a day", {number: round(number * DAY_SECONDS) for number in numbers}
    if is_daily and largest <= 24 and all(number % 0.25 == 0 for number in numbers):
        return "hours of the day", {number: number * _HOUR for number in numbers}
    is_past_a_day_of_minutes = largest > 24 * 60
    if all(map(_is_hhmm, numbers)) and (is_past_a_day_of_minutes or has_clock_cells):
        times = {number: number // 100 * _HOUR + number % 100 * 60 for number in numbers}
        return "hours and minutes, as 1730 is", times
    return None


def _is_hhmm(number: float) -> bool:
    return number == 0 or (400 <= number <= 2400 and number % 100 in (0, 15, 30, 45, 59))


def _refuse_minutes_after_a_point(column: Column, numbers: set[float]) -> None:
    hundredths = {round(number % 1 * 100, 4) for number in numbers}
    if hundredths <= set(range(0, 60, 5)) and not hundredths <= {0, 25, 50}:
        raise column.sheet.error(
            f"under {column.title!r}, 8.30 could be 08:30 or 8.3 hours; write it as in 08:30"
        )


def service_unit(column: Column, values: Numbers, given: str | None, notes: list[str]) -> str:
    """Return the unit of service times that state none, beside other times that do."""
    if given is not None or not values.any():
        return given or "min"
    if values.max() < _LEAST_SERVICE or np.median(values[values > 0]) >= _MOST_SERVICE:
        raise column.sheet.error(
            f"{column.title!r} states no unit, and may not be in minutes; "
            f"title it as in '{column.title} (min)', or pass --time-unit s, min or h"
        )
    notes.append(f"{column.title!r} states no unit; it is in minutes, as no other unit fits")
    return "min"


def in_working_hours(windows: Spans, first: float, last: float) -> Spans:
    """Move windows without a date to the day on which the vehicles are out, from first to last.

    For a night shift, 01:00 is tomorrow. For an early one, a window over midnight is this morning.
    """
    starts = windows.starts.copy()
    ends = windows.ends.copy()
    if DAY_SECONDS < last < math.inf or (last == math.inf and first >= 18 * _HOUR):
        opens_at_night = np.isinf(ends) & (starts > 0) & (starts < min(first, last - DAY_SECONDS))
        is_tomorrow = (ends <= first) | opens_at_night
        starts[is_tomorrow] += DAY_SECONDS
        ends[is_tomorrow] += DAY_SECONDS
    is_since_yesterday = (starts >= last) & (ends > DAY_SECONDS + first) & np.isfinite(ends)
    starts[is_since_yesterday] = 0
    ends[is_since_yesterday] -= DAY_SECONDS
    return Spans(starts, ends)


def in_unit(seconds: Numbers, unit: str | None) -> Numbers:
    """Return seconds in a unit. Without one, they are plain numbers already."""
    return seconds / factor(unit, "s")
