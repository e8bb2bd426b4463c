"""Reads the cells that say when something starts and ends: time windows and shifts."""

import datetime
import re
from dataclasses import dataclass, replace

from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.dates import DAY_SECONDS, Dates, Moment, is_date, time_of_day
from portfolio.io.tables.decimals import Decimals, is_number
from portfolio.io.tables.table import Table

_ANY_TIME = re.compile(r"any ?(time)?|all ?day|always|open|24 ?(h|hrs|hours|/7)|flexible|inf")
_DASH = re.compile(r" *[–—~] *| +(?:-|to|until|till|bis) +", re.IGNORECASE)
_ONLY_END = re.compile(r"(?:before|by|until|till|bis|<=?) *(.+)", re.IGNORECASE)
_ONLY_START = re.compile(r"(?:after|from|ab|>=?) *(.+)", re.IGNORECASE)
_HALF_OF_DAY = re.compile(r"[ap]\.?m\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class TimeOfDay:
    seconds: float  #: since midnight


#: A plain number means nothing yet, and None is no limit.
Point = TimeOfDay | Moment | float | None


@dataclass(frozen=True)
class Periods:
    """The columns that give a period for each row of a table. Either may be missing."""

    table: Table
    starts: Column | None
    ends: Column | None

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.starts, self.ends) if column]


def periods_of(table: Table, start: str, end: str, both: str) -> Periods:
    """Return the periods in the columns with these roles. ``both`` has ``08:00-12:00``."""
    whole = table.get(both)
    if whole is None:
        return Periods(table, table.get(start), table.get(end))
    if other := table.get(start) or table.get(end):
        raise table.error(
            f"both {whole.title!r} and {other.title!r} give hours, and we do not honour a second "
            "time window; set one aside with --ignore-columns"
        )
    starts, ends = zip(*whole.parsed(_split, whole.texts()), strict=True)
    periods = Periods(table, replace(whole, cells=starts), replace(whole, cells=ends))
    if whole.unit == "hours":
        whole.unit = None  # in the account, Opening hours are no number of hours
    return periods


def _split(text: str) -> tuple[str, str]:
    """Return the start and the end in ``08:00-12:00``, ``1 to 5pm`` or ``before 10:00``."""
    if _is_no_limit(text):
        return "", ""
    plain = text[:200].strip("[]() ")
    parts = _DASH.split(re.sub(r"(?i)^(from|von) +(?=.* (to|until|till|bis) )", "", plain))
    if len(parts) == 1 and not is_date(plain):
        parts = re.split(r" *- *|, +", plain)
    if len(parts) > 2 and not is_date(parts[0]):
        raise ValueError(
            f"{text[:40]!r} seems to state a second time window, which we do not honour; keep one"
        )
    if len(parts) == 2:
        return _with_half_of_day(parts[0], parts[1]), parts[1]
    if found := _ONLY_END.fullmatch(plain):
        return "", found[1]
    if found := _ONLY_START.fullmatch(plain):
        return found[1], ""
    raise ValueError(f"{text[:40]!r} is no period; write it as in 08:00-12:00")


def _with_half_of_day(start: str, end: str) -> str:
    """Return ``1pm`` for the start of ``1-5pm``, and ``9am`` for that of ``9-5pm``."""
    last = time_of_day(end)
    if last is None or not _HALF_OF_DAY.search(end) or _HALF_OF_DAY.search(start):
        return start
    for half in "pm", "am":
        first = time_of_day(start + half)
        if first is not None and first <= last:
            return start + half
    return start


def points_in(column: Column, dates: Dates) -> list[Point]:
    """Return what each cell of a column says."""
    decimals = column.decimals()
    return column.parsed(lambda cell: _point(cell, dates, decimals))


def _is_no_limit(text: str) -> bool:
    return is_nothing(text) or bool(_ANY_TIME.fullmatch(text.casefold()))


def _point(cell: Cell, dates: Dates, decimals: Decimals) -> Point:
    text = as_text(cell)
    if _is_no_limit(text):
        return None
    if isinstance(cell, datetime.timedelta):
        return TimeOfDay(round(cell.total_seconds(), 3))
    if isinstance(cell, datetime.date) and cell.year <= 1900:
        # A spreadsheet keeps a time of day on its day 0, and so 24:00 on the first of January.
        seconds = dates.moment(cell).seconds or 0
        return TimeOfDay(seconds + (DAY_SECONDS if cell.year == 1900 else 0))
    if isinstance(cell, int | float):
        return float(cell)
    if is_number(text) and not re.fullmatch(r"0\d\d\d", text):
        return decimals.one(text)
    seconds_of_day = time_of_day(cell if isinstance(cell, datetime.time) else _with_colon(text))
    if seconds_of_day is not None:
        return TimeOfDay(seconds_of_day)
    if is_date(cell):
        return dates.moment(cell)
    if len(re.findall(r"\d:\d\d|\d ?[ap]m", text[:200])) > 1:
        raise ValueError(f"{text[:40]!r} has several times; we do not honour a second time window")
    raise ValueError(f"{text[:40]!r} is no time of day; write it as in 08:30")


def _with_colon(text: str) -> str:
    """Return ``8:30`` for ``0830``, ``8h30``, ``8.30 Uhr`` and their like."""
    text = text.casefold()
    text = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}.get(text, text)
    if found := re.fullmatch(r"(\d\d?) ?h ?(\d\d)?|(0\d)(\d\d)", text):
        return f"{found[1] or found[3]}:{found[2] or found[4] or '00'}"
    return re.sub(r"^(\d\d?)\.(\d\d)(?= ?[apu])", r"\1:\2", text).removesuffix("h").strip()
