"""Reads a table row by row, for files of results, which may be long."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from portfolio.core.errors import InputError
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.guards import unguarded
from portfolio.io.tables.roles import ColumnChoices, Header, Role, TableKind, match_header
from portfolio.io.tables.sheets import TextSheet
from portfolio.io.tables.splitting import first_records, is_commented_out, records
from portfolio.io.text import Text


@dataclass(frozen=True)
class Layout:
    """The columns of a file of results."""

    columns: Mapping[str, str]  #: each one's usual titles, the likeliest first, with spaces
    required: Sequence[str]  #: each names a column, or several of which any will do


@dataclass(frozen=True, slots=True)
class Row:
    text: Text
    line: int
    cells: Mapping[str, str]
    decimals: Decimals

    def get(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def error(self, message: str) -> InputError:
        return self.text.error(message, self.line)

    def number(self, column: str) -> float | None:
        cell = self.get(column)
        try:
            return None if cell is None else self.decimals.one(cell)
        except ValueError as error:
            raise self.error(f"{column}: {error}") from None

    def finite(self, column: str) -> float | None:
        value = self.number(column)
        if value is not None and not (math.isfinite(value) and abs(value) <= 2**53):
            raise self.error(f"{column} cannot be {value:g}")
        return value


def read_rows(text: Text, layout: Layout, names: Collection[str] = ()) -> Iterator[Row]:
    """Yield the rows. One that begins with any of ``names`` is never taken for a comment."""
    header = _header(text, layout)
    separator = header.row.separator
    width = len(header.row.titles)
    places = {column: place for column, (place,) in header.places.items()}
    sample = [cells for _, cells in first_records(text, separator)]
    decimals = Decimals(
        [cells[i] for cells in sample for i in places.values() if i < len(cells)], separator
    )
    for line, cells in records(text, separator):
        if line <= header.row.line or (is_commented_out(cells[0]) and cells[0] not in names):
            continue
        if any(map(str.strip, cells[width:])):
            raise text.error(f"expected {width} values, found {len(cells)}", line)
        named = {key: unguarded(cells[i].strip()) for key, i in places.items() if i < len(cells)}
        yield Row(text, line, named, decimals)


def _header(text: Text, layout: Layout) -> Header:
    roles = [Role(column, titles) for column, titles in layout.columns.items()]
    kind = TableKind("results", roles, layout.required)
    header = match_header(TextSheet(text.path, None, text), kind, ColumnChoices())
    if header is None or header.missing:
        wanted = ", ".join(" or ".join(entry.split()) for entry in layout.required)
        raise text.error(f"expected a header with the columns {wanted}", text.first_line)
    for column, places in header.places.items():
        if len(places) > 1:
            raise text.error(f"two columns are named {column}", header.row.line)
    return header
