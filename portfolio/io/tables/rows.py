"""Reads a table row by row, for files of results, which may be long."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from portfolio.core.errors import InputError
from portfolio.io.tables.cells import Layout, first_records, header_and_rows
from portfolio.io.tables.decimals import Decimals
from portfolio.io.tables.guards import unguarded
from portfolio.io.text import Text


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
    header, rows = header_and_rows(text, layout, names=names)
    places = header.places.items()
    sample = first_records(text, header.separator)
    decimals = Decimals(
        [cells[i] for _, cells in sample for _, i in places if i < len(cells)], header.separator
    )
    for line, cells in rows:
        named = {key: unguarded(cells[i]) for key, i in places if i < len(cells)}
        yield Row(text, line, named, decimals)
