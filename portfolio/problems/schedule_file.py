"""Schedules as CSV, or as the JSON of a solve: one row per operation."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from portfolio import tables
from portfolio.errors import InputError
from portfolio.tables import read_rows
from portfolio.text import Text

COLUMNS = ("job", "operation", "machine", "start", "end")


@dataclass(frozen=True)
class Row:
    """A row of a schedule that is still to be checked. A column that it lacks is None."""

    job: str
    operation: str | None
    machine: str | None
    start: float
    end: float | None
    error: Callable[[str], InputError]  #: makes an error that names the file and the line


def render_schedule(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_schedule(text: Text) -> list[Row]:
    columns = {column: (column,) for column in COLUMNS}
    is_json = text.content.lstrip().startswith("{")
    rows = []
    for row in _json_rows(text) if is_json else read_rows(text, columns, [["job"], ["start"]]):
        job, operation, machine = (_name(row.get(column)) for column in COLUMNS[:3])
        start = row.finite("start")
        if job is None or start is None:
            raise row.error("every row needs a job and a start")
        rows.append(Row(job, operation, machine, start, row.finite("end"), row.error))
    return rows


def _json_rows(text: Text) -> list[tables.Row]:
    try:
        rows = json.loads(text.content)["solution"]["schedule"]
        cells = [{key: str(x) for key, x in row.items() if x is not None} for row in rows]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise text.error("is not the JSON of a solve that found a schedule") from None
    return [tables.Row(text, 1, row) for row in cells]


def _name(cell: str | None) -> str | None:
    """Spreadsheets and data frames write the name 3 as 3.0."""
    with suppress(ValueError):
        if cell and float(cell.replace(",", ".")).is_integer():
            return str(int(float(cell.replace(",", "."))))
    return cell
