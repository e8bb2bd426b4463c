"""Checks what users pass to a ``RoutingModel``, and turns it into plain numbers."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any, Literal, get_args

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.arrays import as_float, as_name
from portfolio.problems.modelling.time_axis import Moment, TimeAxis, is_missing, number
from portfolio.problems.routing.building import HIGHEST_DEGREES, LOWEST_DEGREES, MAX_COORDINATE
from portfolio.problems.routing.fleet.modelling.parts import Position
from portfolio.problems.routing.metrics import PLANE, SPHERE

Unit = Literal["seconds", "minutes", "hours"]
#: A time of day, such as ``"08:30"``, a date, or a length of time since time zero.
Time = Moment | time | str
#: An amount of the only kind of load, or of each kind by its name.
Load = float | Mapping[str, float]

#: The name of a kind of load that is given as a plain number.
PLAIN_LOAD = "demand"
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?", re.ASCII)


def time_axis(day: date | None, unit: Unit | None) -> TimeAxis:
    """Return the times that count from the midnight at which a day begins."""
    if unit is not None and unit not in get_args(Unit):
        raise InputError(f"unit is {unit!r}; choose from {', '.join(get_args(Unit))}")
    if day is None:
        return TimeAxis.of(None, unit)
    has_time_of_day = isinstance(day, datetime) and not is_missing(day) and day.time() != time()
    if not isinstance(day, date) or is_missing(day) or has_time_of_day:
        raise InputError(f"day is {day!r}; expected a date without a time of day")
    return TimeAxis.of(day, unit)


def is_clock_time(value: object) -> bool:
    """Tell whether a time is given as a time of day."""
    return isinstance(value, time | str)


def period(
    axis: TimeAxis, parameters: tuple[str, str], start: Time | None, end: Time | None
) -> tuple[float, float]:
    """Return a time window or a shift. Without a start it begins at 0, and without an end lasts."""
    first, last = parameters
    begins = 0.0 if is_missing(start) else _moment(axis, first, start, is_end=False)
    is_endless = is_missing(end) or (isinstance(end, float) and end == math.inf)
    ends = math.inf if is_endless else _moment(axis, last, end, is_end=True)
    if ends < begins:
        advice = "; past midnight, count the hours on, as in '26:00'" if is_clock_time(end) else ""
        raise InputError(f"{last} is {end!r}, which is before {first}{advice}")
    return begins, ends


def _moment(axis: TimeAxis, parameter: str, value: Any, is_end: bool) -> float:
    if is_clock_time(value):
        if axis.unit is None:
            raise InputError(
                f"{parameter} is a time of day, so give the model a unit, such as unit='minutes'"
            )
        return axis.length(parameter, _since_midnight(parameter, value))
    if isinstance(value, date | np.datetime64) and axis.zero is None:
        raise InputError(f"{parameter} is a date, so give the model a day")
    moment = axis.moment(parameter, value, is_end)
    if moment < 0:
        raise InputError(f"{parameter} is {value!r}, which is before the model's time zero")
    return moment


def _since_midnight(parameter: str, value: time | str) -> timedelta:
    if isinstance(value, time):
        if value.tzinfo is not None:
            raise InputError(f"{parameter} has a time zone; give the local time, without one")
        return datetime.combine(date.min, value) - datetime.min
    found = _CLOCK.fullmatch(value.strip())
    if not found:
        raise InputError(f"{parameter} is {value!r}; expected a time such as '08:30'")
    hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)


def position(x: Any, y: Any, lat: Any, lon: Any) -> Position | None:
    """Return where a stop is, from one of two pairs of coordinates, or None from neither."""
    given = [value is not None for value in (x, y, lat, lon)]
    if not any(given):
        return None
    if given == [True, True, False, False]:
        return Position(PLANE, (_coordinate("x", x), _coordinate("y", y)))
    if given == [False, False, True, True]:
        latitude = _coordinate("lat", lat, LOWEST_DEGREES[0], HIGHEST_DEGREES[0])
        longitude = _coordinate("lon", lon, LOWEST_DEGREES[1], HIGHEST_DEGREES[1])
        return Position(SPHERE, (latitude, longitude))
    raise InputError("give either x and y, or lat and lon")


def _coordinate(
    parameter: str, value: Any, lowest: float = -MAX_COORDINATE, highest: float = MAX_COORDINATE
) -> float:
    given = as_float(parameter, value)
    if not lowest <= given <= highest:
        raise InputError(f"{parameter} is {value!r}; expected from {lowest:g} to {highest:g}")
    return given


def limit(parameter: str, value: Any) -> float:
    """Return a number that may be infinite."""
    return math.inf if as_float(parameter, value) == math.inf else number(parameter, value)


def amounts(parameter: str, given: Load, may_be_infinite: bool = False) -> dict[str, float]:
    """Return a demand or a capacity, by the kind of load."""
    checked = limit if may_be_infinite else number
    if not isinstance(given, Mapping):
        return {PLAIN_LOAD: checked(parameter, given)}
    return {
        str(as_name(f"a key of {parameter}", load)): checked(f"{parameter}[{load!r}]", amount)
        for load, amount in given.items()
    }


def without_timedeltas(axis: TimeAxis, parameter: str, matrix: Any) -> Any:
    """Return an array or a frame of timedeltas as numbers of the unit, and any other as it is."""
    types = getattr(matrix, "dtypes", [getattr(matrix, "dtype", None)])
    if not all(getattr(each, "kind", None) == "m" for each in types):
        return matrix
    if axis.seconds is None:
        raise InputError(
            f"{parameter} has timedeltas, so give the model a unit, such as unit='minutes'"
        )
    return matrix / np.timedelta64(axis.seconds, "s")
