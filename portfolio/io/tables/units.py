"""Units of measure, and durations such as ``3 days``, ``1h 30m`` or ``1:30``."""

import datetime
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from portfolio.io.cells import Cell, as_text

#: Units of working time, from the smallest: a day has 8 hours, and a week 5 days.
SECONDS = {"s": 1, "min": 60, "h": 3600, "day": 8 * 3600, "week": 40 * 3600}
#: These have no fixed length, so they cannot be mixed with others.
_CALENDAR_UNITS = ("month", "year")
_TIME_WORDS = {
    "s": "s sec secs second seconds sek sekunden",
    "min": "m min mins minute minutes minuten minutos",
    "h": "h hr hrs hour hours std stunde stunden heures horas",
    "day": "d dy dys day days workday workdays tag tage jour jours dias",
    "week": "w wk wks week weeks woche wochen semaines semanas",
    "month": "mo mon mons month months monate",
    "year": "yr yrs year years",
}
_TIME_UNITS = {word: unit for unit, words in _TIME_WORDS.items() for word in words.split()}
_LENGTH_WORDS = {
    "mm": "mm",
    "cm": "cm",
    "ft": "ft feet",
    "m": "m metre metres meter meters",
    "km": "km kms kilometre kilometres kilometer kilometers",
    "mi": "mi mile miles",
}
_LENGTH_UNITS = {word: unit for unit, words in _LENGTH_WORDS.items() for word in words.split()}
METRES = {"mm": 0.001, "cm": 0.01, "ft": 0.3048, "m": 1.0, "km": 1000.0, "mi": 1609.344}
_OTHER_UNITS = {"deg", "degrees", "dd", "°", "wgs84", "kg", "lb", "lbs", "pcs", "%"}
#: Of loads. They are too short to be told from the other words of a title.
LOAD_UNITS = {"g", "t", "tons", "l", "m3", "ft3"}
#: In a title these are words of their own more often than units: "Due day", "Shift mon".
_DOUBTFUL = {"day", "week", "month", "year", "mon", "mo", "tag", "w", "dy", "second"}

_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
#: As Python and pandas print a duration. Those days have 24 hours.
_DAYS_AND_CLOCK = re.compile(r"(\d{1,6}) days?,? (\d\d?):(\d\d):(\d\d(?:\.\d+)?)")
_AMOUNT = re.compile(r"([\d.,]+) *([^\W\d_]+)\.?,? *")


class Durations(msgspec.Struct, frozen=True):
    """The durations of a column, in the smallest unit that it uses. None is no stated unit."""

    values: NDArray[np.float64]
    unit: str | None

    def to(self, unit: str | None) -> NDArray[np.float64]:
        """Return the values in another unit. If either is not stated, they are taken to agree."""
        return self.values * factor(self.unit, unit)


def is_unit(word: str) -> bool:
    """Tell whether a word in a title is a unit."""
    word = word.casefold()
    is_known = word in _TIME_UNITS or word in _LENGTH_UNITS or word in _OTHER_UNITS
    return is_known and word not in _DOUBTFUL


def time_unit(words: str | None) -> str | None:
    """Return ``min`` for ``Minutes`` or ``min/pc``, and None for what is no unit of time."""
    plain = re.sub(r"^(working|work|business|in) +", "", (words or "").casefold().strip(" ([])"))
    return _TIME_UNITS.get(re.split(r"[\s/.,]", plain)[0])


def length_unit(word: str | None) -> str | None:
    """Return ``km`` for ``Kilometres``, and None for what is no unit of length."""
    return _LENGTH_UNITS.get((word or "").casefold().strip(" ([])."))


def smallest(units: Iterable[str | None]) -> str | None:
    """Return the smallest of the units of time that are stated."""
    stated = set(units)
    return next((unit for unit in (*SECONDS, *_CALENDAR_UNITS) if unit in stated), None)


def factor(unit: str | None, other: str | None) -> float:
    """Return how many of the other unit make one of the first. Raise ``ValueError``."""
    if unit is None or other is None or unit == other:
        return 1
    for each in unit, other:
        if each in _CALENDAR_UNITS:
            raise ValueError(f"a {each} has no fixed length; write all times in one unit")
    return SECONDS[unit] / SECONDS[other]


def parse_duration(
    text: str, number: Callable[[str], float] = float, stated: str | None = None
) -> tuple[float, str | None]:
    """Return the amount and the smallest unit of ``3 days``, ``1h 30m``, ``1:30`` or ``4``.

    ``number`` reads the numerals. ``stated`` is the unit of a bare number; if it is minutes or
    seconds, ``1:30`` is a minute and a half. Raise ``ValueError`` with the reason.
    """
    text = text.strip().removesuffix("?")  # planning programs mark an estimate so
    if text[:1] in ("-", "−") and text[1:2].isdigit():
        amount, unit = parse_duration(text[1:], number, stated)
        return -amount, unit
    if elapsed := _DAYS_AND_CLOCK.fullmatch(text):
        days, hours, minutes, seconds = map(float, elapsed.groups())
        return _from_seconds(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    if clock := _CLOCK.fullmatch(text):
        first, second, third = (float(part or 0) for part in clock.groups())
        if clock[3] is None and stated in ("min", "s"):
            return first * 60 + second, "s"
        return _from_seconds((first * 60 + second) * 60 + third)
    amounts = re.sub(r"^PT(?=\d)|(?<= )(working|work|business) ", "", text)  # PT is ISO 8601's
    if not amounts or _AMOUNT.sub("", amounts[:100]):
        return number(text), stated
    parts = [(number(amount), time_unit(word)) for amount, word in _AMOUNT.findall(amounts)]
    if any(unit is None for _, unit in parts):
        raise ValueError(f"{text[:30]!r} is in no unit of time that we know")
    parts = [part for part in parts if part[0]] or parts[:1]
    unit = smallest(unit for _, unit in parts)
    return sum(amount * factor(own, unit) for amount, own in parts), unit


def parse_measure(
    cell: Cell, number: Callable[[str], float], stated: str | None = None
) -> tuple[float, str | None]:
    """Return the amount and the unit of a length or a time of travel: ``5.2 km``, ``1:30``."""
    if isinstance(cell, int | float):
        return cell, stated
    if isinstance(cell, datetime.time | datetime.timedelta):
        return typed_duration(cell)
    text = as_text(cell)
    amount = _AMOUNT.fullmatch(text[:100])
    if amount and length_unit(amount[2]):
        return number(amount[1]), length_unit(amount[2])
    words = [word for _, word in _AMOUNT.findall(text[:100])]
    if len(words) > 1 and "day" in map(time_unit, words):
        raise ValueError(f"a day could have 8 hours or 24; write {text[:30]!r} in hours")
    return parse_duration(text, number, stated)


def common_measure(used: Collection[str | None]) -> tuple[str | None, dict[str | None, float]]:
    """Return the smallest unit that ``parse_measure`` has found, and how many of it make each."""
    if len(used) < 2:
        return next(iter(used), None), dict.fromkeys(used, 1.0)
    if None in used:
        raise ValueError("some values have a unit and others have none")
    sizes: Mapping[Any, float] = METRES
    if not all(unit in METRES for unit in used):
        sizes = {"s": 1, "m": 60, "min": 60, "h": 3600}
    if not all(unit in sizes for unit in used):
        raise ValueError(f"{' and '.join(sorted(map(str, used)))} cannot be mixed")
    unit = min(sorted(map(str, used), reverse=True), key=sizes.__getitem__)
    return unit, {each: sizes[each] / sizes[unit] for each in used}


def typed_duration(cell: datetime.time | datetime.timedelta) -> tuple[float, str]:
    """Return the amount and the unit of a cell that a workbook or a frame holds as a time."""
    if isinstance(cell, datetime.timedelta):
        return _from_seconds(cell.total_seconds())
    return _from_seconds((cell.hour * 60 + cell.minute) * 60 + cell.second + cell.microsecond / 1e6)


def _from_seconds(seconds: float) -> tuple[float, str]:
    seconds = round(seconds, 3)
    return (seconds, "s") if seconds % 60 else (seconds / 60, "min")
