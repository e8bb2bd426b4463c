"""Reads the rows of a schedule: from CSV, from a workbook, or from the JSON of a solve."""

import json
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta

import msgspec

from portfolio.core.errors import InputError
from portfolio.io.tables import rows as tables
from portfolio.io.tables.dates import ORDERS, Dates, is_date
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.rows import Layout
from portfolio.io.tables.titles import key_of
from portfolio.io.text import Text
from portfolio.io.workbook import as_csv

_LAYOUT = Layout(
    {
        "job": "job task activity order order_no",
        "operation": "operation op_no step",
        "end": "end finish",
        **{name: name for name in ("machine", "start", "position", "mode")},
    },
    ["job", "start"],
)
#: A plan that we have written begins so soon after time zero, or before ``--now``.
_NEAR = timedelta(days=14)


class Listed(msgspec.Struct, frozen=True):
    """A row of a schedule, in the user's names and units. A column that it lacks is None."""

    job: str
    operation: str | None
    machine: str | None
    mode: str | None
    start: float | datetime
    end: float | datetime | None
    position: float | None
    error: Callable[[str], InputError]


def listed_rows(
    text: Text, names: Collection[str] = (), order: str | None = None, near: datetime | None = None
) -> list[Listed]:
    """Return the rows of a schedule. One that begins with any of ``names`` is no comment.

    ``order`` is that of day and month in the problem's own dates, and ``near`` one of those.
    """
    is_json = text.content.lstrip().startswith("{")
    rows = _json_rows(text) if is_json else list(tables.read_rows(_sheet(text), _LAYOUT, names))
    dates = _dates(rows, order, near)
    listed = []
    for row in rows:
        job = row.get("job")
        start = _time(row, "start", dates)
        if job is None or start is None:
            raise row.error("every row needs a job and a start")
        end = _time(row, "end", dates)
        named = (row.get(column) for column in ("operation", "machine", "mode"))
        operation, machine, mode = named
        position = row.finite("position")
        listed.append(Listed(job, operation, machine, mode, start, end, position, row.error))
    return listed


def first_date(text: Text, order: str | None, near: datetime) -> datetime | None:
    """Return when a schedule begins, if it has dates."""
    starts = [row.start for row in listed_rows(text, (), order, near)]
    return min((start for start in starts if isinstance(start, datetime)), default=None)


def _sheet(text: Text) -> Text:
    """Return a workbook's sheet that is named Schedule, or else the text as it is."""
    for name, sheet in text.sheets.items():
        if key_of(name) == "schedule":
            return Text(as_csv(sheet.rows), text.path)
    return text


def _json_rows(text: Text) -> list[tables.Row]:
    try:
        rows = json.loads(text.content)["solution"]["schedule"]
        cells = [{key: str(x) for key, x in row.items() if x is not None} for row in rows]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise text.error("is not the JSON of a solve that found a schedule") from None
    decimals = Decimals((), ",")
    return [tables.Row(text, 1, row, decimals) for row in cells]


def _dates(rows: Sequence[tables.Row], order: str | None, near: datetime | None) -> Dates | None:
    """Return the reader of a schedule's dates, or None if it has numbers."""
    if not rows or not _is_dated(rows[0].get("start") or ""):
        return None
    cells = {row.get(column) or "" for row in rows for column in ("start", "end")} - {""}
    dates = Dates(cells)
    if dates.order is None and near is not None:
        fitting = [each for each in ORDERS if _begins_near(cells, Dates(order=each), near)]
        dates.order = fitting[0] if len(fitting) == 1 else order
    return dates


def _is_dated(cell: str) -> bool:
    return is_date(cell) and not cell.isdecimal()


def _begins_near(cells: Collection[str], dates: Dates, near: datetime) -> bool:
    try:
        return abs(min(dates.moment(cell).at() for cell in cells) - near) <= _NEAR
    except (ValueError, OverflowError):
        return False


def _time(row: tables.Row, column: str, dates: Dates | None) -> float | datetime | None:
    cell = row.get(column)
    if cell is None or dates is None:
        return row.finite(column)
    try:
        return dates.moment(cell).at()
    except (ValueError, OverflowError) as error:
        reason = str(error).partition("; pass --date-order")[0]
        advice = "" if reason == str(error) else "; save the dates as in 2027-01-31 14:30"
        raise row.error(f"{column}: {reason}{advice}") from None
