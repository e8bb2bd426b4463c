"""Rows of results as CSV, in which the user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TextIO

from portfolio.io.tables.guards import guarded
from portfolio.io.tables.titles import key_of

#: Some spreadsheets split on these as well as on commas, unless the text is in quotes.
_OTHER_SEPARATORS = re.compile(r"[;\t\r]")


def with_extras(
    rows: list[dict[str, Any]], extras: Mapping[str, Sequence[str]], sources: Iterable[int]
) -> list[dict[str, Any]]:
    """Add the user's own columns, from the given rows of their file, to rows of a result."""
    taken = {*map(key_of, rows[0]), "position"}
    keys = [f"input {key}" if key_of(key) in taken else key for key in extras]
    for row, source in zip(rows, sources, strict=True):
        row.update(zip(keys, (cells[source] for cells in extras.values()), strict=True))
    return rows


def render_rows(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    write_rows(text, list(rows[0]), (row.values() for row in rows))
    return text.getvalue()


def write_rows(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    plain = csv.writer(file, lineterminator="\n")
    quoting = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header], rows):
        cells = [guarded(cell) if isinstance(cell, str) else cell for cell in row]
        text = "".join(cell for cell in cells if isinstance(cell, str))
        writer = quoting if _OTHER_SEPARATORS.search(text) else plain
        writer.writerow(cells)
