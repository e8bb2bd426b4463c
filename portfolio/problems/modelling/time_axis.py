"""Turns the numbers, dates and lengths of time that users give into numbers of one unit."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.arrays import as_float
from portfolio.io.numerals import MAX_NUMBER

Unit = Literal["seconds", "minutes", "hours", "days"]
#: A number of the model's units, or a ``timedelta``.
Length = float | timedelta
#: A date, or a length of time since the model's start.
Moment = float | timedelta | datetime | date

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = timedelta(days=1)


def number(parameter: str, value: Any, lowest: float = 0.0) -> float:
    """Return a number that is neither missing nor too large."""
    given = as_float(parameter, value)
    if not lowest <= given <= MAX_NUMBER:
        raise InputError(
            f"{parameter} is {value!r}; expected a number from {lowest:g} to {MAX_NUMBER:g}"
        )
    return given


def weekdays(days: str | list[str] | tuple[str, ...]) -> list[int]:
    """Return the days of a text such as ``Mon-Fri`` or ``Sat, Sun``, with Monday as 0."""
    found: list[int] = []
    parts = days if isinstance(days, list | tuple) else str(days).split(",")
    for part in parts or [""]:
        first, _, last = str(part).partition("-")
        first_day = _weekday(first, days)
        count = (_weekday(last or first, days) - first_day) % 7 + 1
        found += [(first_day + later) % 7 for later in range(count)]
    return found


def _weekday(word: str, days: object) -> int:
    word = word.strip().lower()
    for day, name in enumerate(_DAYS):
        if len(word) >= 2 and name.startswith(word):
            return day
    raise InputError(f"days is {days!r}; expected days such as 'Mon-Fri' or 'Sat, Sun'")


@dataclass(frozen=True)
class TimeAxis:
    """Without a date, time zero is the beginning of a Monday."""

    zero: datetime | None
    unit: Unit | None

    @classmethod
    def of(cls, start: datetime | date | None, unit: Unit | None) -> "TimeAxis":
        if unit is not None and unit not in list(_SECONDS):
            raise InputError(f"unit is {unit!r}; choose from {', '.join(_SECONDS)}")
        if start is None:
            return cls(None, unit)
        if not isinstance(start, date | np.datetime64) or is_missing(start):
            raise InputError(f"start is {start!r}; expected a date or a datetime")
        return cls(_as_datetime("start", start, is_end=False), unit or "minutes")

    @property
    def seconds(self) -> int | None:
        """Per unit."""
        return None if self.unit is None else _SECONDS[self.unit]

    def length(self, parameter: str, value: Length, lowest: float = 0.0) -> float:
        if isinstance(value, np.timedelta64):
            value = value.astype("timedelta64[us]").item()
        if isinstance(value, timedelta):
            value = value.total_seconds() / self._seconds_for(f"{parameter} is a timedelta")
        if isinstance(value, date | time | np.datetime64):
            raise InputError(f"{parameter} is {value!r}; expected a number or a timedelta")
        return number(parameter, value, lowest)

    def moment(self, parameter: str, value: Moment, is_end: bool = False) -> float:
        """Return a time. A date without a time of day is its beginning, or its end."""
        if not isinstance(value, date | np.datetime64):
            return self.length(parameter, value, lowest=-MAX_NUMBER)
        if self.zero is None:
            raise InputError(f"{parameter} is a date, so give the model a start")
        if is_missing(value):
            raise InputError(f"{parameter} is {value!r}; expected a date")
        elapsed = _as_datetime(parameter, value, is_end) - self.zero
        return self.length(parameter, elapsed, lowest=-MAX_NUMBER)

    def optional_moment(self, parameter: str, value: Moment | None, is_end: bool = False) -> float:
        """Return a time, or NaN for None and for what pandas puts in an empty cell."""
        if value is None or is_missing(value):
            return math.nan
        return self.moment(parameter, value, is_end)

    def shift(self, day: int, start: time | str, end: time | str) -> tuple[float, float]:
        """Return a shift of the week of time zero. One that ends no later ends on the next day."""
        seconds = self._seconds_for("shifts are in hours of the day")
        begins = _time_of_day("start", start)
        ends = _time_of_day("end", end)
        if ends <= begins:
            ends += _DAY
        midnight = day * _DAY
        if self.zero is not None:
            midnight -= self.zero.weekday() * _DAY + _time_of_day("start", self.zero.time())
        return (
            (midnight + begins).total_seconds() / seconds,
            (midnight + ends).total_seconds() / seconds,
        )

    def _seconds_for(self, need: str) -> int:
        if self.seconds is None:
            raise InputError(f"{need}, so give the model a unit, such as unit='minutes'")
        return self.seconds


def is_missing(value: object) -> bool:
    """Tell whether the value is None, or what numpy or pandas put in an empty cell."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>")


def _as_datetime(parameter: str, value: Any, is_end: bool) -> datetime:
    if isinstance(value, np.datetime64):
        is_day = np.datetime_data(value.dtype)[0] == "D"
        value = (value if is_day else value.astype("datetime64[us]")).item()
    if not isinstance(value, datetime):
        midnight = datetime.combine(value, time())
        return midnight + _DAY if is_end else midnight
    if value.tzinfo is not None:
        raise InputError(f"{parameter} has a time zone; give the local time, without one")
    return datetime.combine(value.date(), value.time())


def _time_of_day(parameter: str, value: time | str) -> timedelta:
    if value == "24:00":
        return _DAY
    try:
        clock = value if isinstance(value, time) else time.fromisoformat(value.zfill(5))
    except (ValueError, AttributeError):
        raise InputError(f"{parameter} is {value!r}; expected a time such as '06:00'") from None
    return timedelta(hours=clock.hour, minutes=clock.minute, seconds=clock.second)
