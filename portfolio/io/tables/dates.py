"""Dates, times of day and days of the week, as people and their programs write them."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.titles import key_of

DAY_SECONDS = 24 * 3600
ORDERS = ("dmy", "mdy")
#: In English, German, French and Spanish, without accents.
_MONTH_WORDS = (
    "jan january januar janv janvier ene enero",
    "feb february februar fev fevr fevrier febrero",
    "mar march marz maerz mrz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august aout ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember decembre dic diciembre",
)
_WEEKDAY_WORDS = (
    "mo mon monday montag lun lundi lunes",
    "tu tue tues tuesday di dienstag mar mardi martes",
    "we wed weds wednesday mi mittwoch mer mercredi mie miercoles",
    "th thu thur thurs thursday do donnerstag jeu jeudi jue jueves",
    "fr fri friday freitag ven vendredi vie viernes",
    "sa sat saturday samstag sam samedi sab sabado",
    "su sun sunday so sonntag dim dimanche dom domingo",
)
_MONTHS = {word: month for month, words in enumerate(_MONTH_WORDS, 1) for word in words.split()}
#: Monday is 0.
WEEKDAYS = {word: day for day, words in enumerate(_WEEKDAY_WORDS) for word in words.split()}

_TIME = re.compile(
    r"(?:^|(?<=\d)T|,? (?:at )?)(?P<hour>\d\d?)(?=:| ?[ap]\.?m| uhr)"
    r"(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?|uhr)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_COMPACT = re.compile(r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_LOOKS_LIKE_DATE = re.compile(r"(?:[^\W\d]+\.?,? )?\d{1,4}([-./]) ?\d\d?\1 ?\d{1,4}(?![\d.,]\d).*")
_LONGEST = 60
#: A year of two digits is of this century up to here, as in spreadsheets and POSIX.
_LAST_SHORT_YEAR = 68


class Moment(NamedTuple):
    """A day, and the seconds since its midnight if a time is given."""

    day: datetime.date
    seconds: float | None = None
    zone: str = ""  #: as it is written, if it is

    def at(self, is_end: bool = False) -> datetime.datetime:
        """Return the date and time. A day without a time stands for its start, or for its end."""
        seconds = self.seconds
        if seconds is None:
            seconds = DAY_SECONDS if is_end else 0
        midnight = datetime.datetime.combine(self.day, datetime.time())
        return midnight + datetime.timedelta(seconds=seconds)


class AmbiguousDate(ValueError):
    """A date such as 01/02/2027, where nothing shows which number is the day."""


class Dates:
    """Reads the dates of one source. Those that are clear show the order of day and month."""

    def __init__(self, cells: Iterable[Cell] = (), order: str | None = None) -> None:
        """``order`` is ``dmy`` or ``mdy``, if the user has said which."""
        if order is not None and order not in ORDERS:
            raise InputError(f"--date-order must be dmy or mdy, not {order!r}")
        self._is_told = order is not None
        shown = {_shown_order(cell) for cell in set(cells) if isinstance(cell, str)} - {None}
        self.order = order or (shown.pop() if len(shown) == 1 else None)

    def moment(self, cell: Cell) -> Moment:
        """Return what a cell says. Raise ``ValueError`` with the reason."""
        if isinstance(cell, datetime.date):
            return _typed(cell)
        text = as_text(cell)
        readings = _readings(text[:_LONGEST])
        if not readings:
            raise ValueError(f"{text[:40]!r} is no date; write it as in 2027-01-31 14:30")
        if self.order in readings:
            return readings[self.order]
        if self._is_told and None not in readings:
            raise ValueError(f"{text!r} is no date under --date-order {self.order}")
        # Wherever points divide a date, the day comes first.
        if len(set(readings.values())) == 1 or re.search(r"\d\. ?\d\d?\.", text):
            return next(iter(readings.values()))
        raise AmbiguousDate(
            f"in {text!r}, either number could be the day; pass --date-order dmy if it is the "
            "first, or --date-order mdy"
        )


def is_date(cell: Cell) -> bool:
    """Tell a cell that is meant as a date, even if there is no such day."""
    if isinstance(cell, datetime.date):
        return True
    text = as_text(cell)[:_LONGEST]
    if len(text) < 6 or (text.isdecimal() and not _COMPACT.fullmatch(text)):
        return False
    return bool(_LOOKS_LIKE_DATE.fullmatch(text) or _readings(text))


def time_of_day(cell: Cell) -> float | None:
    """Return the seconds since midnight of ``14:30`` or ``2 pm``, and None for any other cell."""
    if isinstance(cell, datetime.time):
        return _seconds_of(cell)
    match = _TIME.fullmatch(cell.strip()[:_LONGEST]) if isinstance(cell, str) else None
    return _seconds_in(match) if match else None


def seem_swapped(cells: Iterable[Cell]) -> bool:
    """Tell dates that a spreadsheet of another country has opened.

    It makes 02/01 the first of February, and leaves 13/01 as text.
    """
    distinct = set(cells)
    typed = [cell for cell in distinct if isinstance(cell, datetime.date)]
    texts = [cell for cell in distinct if isinstance(cell, str) and is_date(cell)]
    if not typed or not texts or any(cell.day > 12 for cell in typed):
        return False
    return all("/" in text and _shown_order(text) for text in texts)


def _shown_order(text: str) -> str | None:
    readings = _readings(text.strip()[:_LONGEST])
    return next(iter(readings)) if len(readings) == 1 else None


def _typed(cell: datetime.date) -> Moment:
    """Workbooks and data frames hold a day without a time as its midnight."""
    day = datetime.date(cell.year, cell.month, cell.day)
    if not isinstance(cell, datetime.datetime):
        return Moment(day)
    return Moment(day, _seconds_of(cell.time()) or None, str(cell.tzinfo or ""))


def _seconds_of(time: datetime.time) -> float:
    return round((time.hour * 60 + time.minute) * 60 + time.second + time.microsecond / 1e6, 3)


def _seconds_in(match: re.Match[str]) -> float | None:
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    second = float((match["second"] or "0").replace(",", "."))
    seconds = (hour * 60 + int(match["minute"] or 0)) * 60 + second
    return seconds if seconds <= DAY_SECONDS else None


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str | None, Moment]:
    """Return what a text can mean, by the order of day and month, or by None if that is plain."""
    if _ISO.fullmatch(text):  # as in every schedule of ours, which may be long
        with suppress(ValueError):
            found = datetime.datetime.fromisoformat(text)
            return {None: Moment(found.date(), _seconds_of(found.time()))}
    text = " ".join(text.split())
    seconds = None
    zone = ""
    if time := _TIME.search(text):
        seconds = _seconds_in(time)
        if seconds is None:
            return {}
        zone = time["zone"] or ""
        text = text[: time.start()]
    return {order: Moment(day, seconds, zone) for order, day in _days(text).items()}


def _days(text: str) -> dict[str | None, datetime.date]:
    compact = _COMPACT.fullmatch(text)
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b| (of|de)(?= )", "", text)
    words = list(compact.groups()) if compact else re.findall(r"[0-9]+|[^\W\d_]+", plain)
    weekday = WEEKDAYS.get(key_of(words.pop(0)), -1) if len(words) == 4 else None
    if len(words) != 3 or re.search(r"[^\w ,./-]|\d,\d\d\d,", plain):
        return {}
    days = {}
    for order, (year, month, day) in _arrangements(words).items():
        found = _date(year, month, day)
        if found and weekday in (None, found.weekday()):
            days[order] = found
    return days


def _arrangements(words: list[str]) -> dict[str | None, tuple[str, str, str]]:
    """Return the year, month and day that three words can be."""
    first, second, third = words
    if len(first) == 4 and first.isdecimal():
        return {None: (first, second, third)}
    if not first.isdecimal():
        return {None: (third, first, second)}
    if not second.isdecimal():
        return {None: (third, second, first)}
    return {"dmy": (third, second, first), "mdy": (third, first, second)}


def _date(year: str, month: str, day: str) -> datetime.date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        number = int(year)
        if len(year) == 2:
            number += 2000 if number <= _LAST_SHORT_YEAR else 1900
        return datetime.date(number, _MONTHS.get(key_of(month)) or int(month), int(day))
    except (ValueError, OverflowError):
        return None
