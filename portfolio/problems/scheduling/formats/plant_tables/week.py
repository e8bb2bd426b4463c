"""Days of the week and hours of the day, as tables of shifts write them."""

import datetime
import re

from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.column import is_nothing
from portfolio.io.tables.dates import DAY_SECONDS, WEEKDAYS, time_of_day
from portfolio.io.tables.titles import key_of

#: A start and an end, in seconds since a midnight. At night, the end is past the next one.
Hours = tuple[float, float]
_DAY_GROUPS = {
    **dict.fromkeys(("weekday", "weekdays", "workdays", "werktags"), range(5)),
    **dict.fromkeys(("weekend", "weekends", "wochenende"), range(5, 7)),
    **dict.fromkeys(("daily", "all", "every_day", "everyday", "all_days", "taglich"), range(7)),
}
_CLOSED = {"closed", "off", "frei", "geschlossen"}


def days_of_week(cell: str) -> list[int]:
    """Return the days of ``Mon``, ``Mon-Fri``, ``Sat, Sun`` or ``weekdays``. Monday is 0."""
    if key_of(cell) in _DAY_GROUPS:
        return list(_DAY_GROUPS[key_of(cell)])
    ranged = re.sub(r"\s*(?:[-–—]|\.\.|\b(?:to|bis|through|thru)\b)\s*", "-", cell.casefold())
    days = []
    for part in filter(None, re.split(r"\band\b|\bund\b|[\s,;/&+|]", ranged)):
        ends = [WEEKDAYS.get(key_of(word), -1) for word in part.split("-")]
        if min(ends) < 0 or len(ends) > 2:
            raise ValueError(f"{cell[:40]!r} is no day of the week, such as Mon or Mon-Fri")
        days += [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]
    return days


def hour_of_day(cell: Cell) -> float | None:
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


def hours_between(start: float | None, end: float | None) -> list[Hours]:
    """Return the hours from a start to an end, or none if both are left out."""
    if start is None and end is None:
        return []
    if start is None or end is None:
        raise ValueError("both a start and an end are needed")
    if start == end:
        raise ValueError(
            "this ends when it starts; for a whole day write 00:00 and 24:00, "
            "and for none leave both empty"
        )
    return [(start, start + ((end - start) % DAY_SECONDS or DAY_SECONDS))]


def hours_in(cell: str) -> list[Hours]:
    """Return the hours of ``06:00-14:00`` or ``8-12, 13-17``, or none for a day off."""
    if is_nothing(cell) or key_of(cell) in _CLOSED:
        return []
    hours = []
    for part in re.split(r" ?[,;/&+] ?", cell):
        ends = re.split(r" ?(?:[-–—]|\bto\b|\bbis\b) ?", part)
        if len(ends) != 2:
            raise ValueError(f"{cell[:40]!r} does not say from when to when, as 06:00-14:00 does")
        hours += hours_between(*map(hour_of_day, ends))
    return hours
