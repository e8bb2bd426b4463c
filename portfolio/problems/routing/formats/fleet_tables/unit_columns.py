"""Reads the columns that give the unit of each row's amount, such as ``Unit`` after ``Weight``."""

import re
from collections.abc import Iterator
from itertools import pairwise

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import listed, words_of
from portfolio.io.tables.units import time_unit
from portfolio.problems.routing.formats.load_titles import load_unit, measure_of

_TITLE = re.compile(r"(\w+_)?(units?|uom|unit_of_measure|einheit)")


def apply_unit_columns(table: Table) -> None:
    """Write each row's unit of weight, volume or time into the cell of its amount."""
    for amounts, column, units in list(_unit_columns(table)):
        is_unit = time_unit if amounts.role == "service" else load_unit
        if all(map(is_unit, units)):
            cells = zip(amounts.texts(), column.texts(), strict=True)
            amounts.cells = [
                f"{amount} {unit}" if amount[-1:].isdigit() and not is_nothing(unit) else amount
                for amount, unit in cells
            ]
            column.role = "unit"


def refuse_mixed_packages(table: Table) -> None:
    """Doubt a demand that counts pallets in one row and boxes in another."""
    for amounts, column, units in _unit_columns(table):
        if amounts.role == "demand" and len({measure_of(unit).things for unit in units}) > 1:
            aside = ignoring("--ignore-columns", [column.title])
            table.doubt(
                f"{amounts.title!r} counts {listed(sorted(units))}; give each a column of its "
                f"own, or if they take the same room, {aside}"
            )


def _unit_columns(table: Table) -> Iterator[tuple[Column, Column, set[str]]]:
    """Yield each column of units after that of its amounts, with the units that it has."""
    others = table.others()
    for amounts, column in pairwise(table.columns):
        if column in others and _TITLE.fullmatch("_".join(words_of(column.title[:200]))):
            units = {text for text in column.texts() if not is_nothing(text)}
            has_words = units and not any(unit[:1].isdigit() for unit in units)
            if has_words and not amounts.is_ignored:
                yield amounts, column, units
