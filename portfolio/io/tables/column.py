"""One column of a table, as text, numbers or durations."""

import datetime
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables import units
from portfolio.io.tables.decimals import Decimals, is_number
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.titles import key_of
from portfolio.io.tables.units import Durations

#: What people and programs write for "nothing", in lower case. So is any run of dashes.
_NOTHING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil"}
_SAMPLE = 5000


def is_nothing(text: str) -> bool:
    """Tell whether a cell is empty, or says so."""
    return text.strip("-–— ").casefold() in _NOTHING


@dataclass(eq=False)
class Column:
    """The cells under one title. A row is an index into them, from 0."""

    sheet: Sheet
    title: str  #: as the file has it
    place: int  #: among the file's columns, from 0
    cells: Sequence[Cell]
    lines: Sequence[int]
    separator: str
    #: As the title or a row of units states it. Reading durations sets it to the unit they got.
    unit: str | None = None
    role: str | None = None  #: set it to say that the column is used, and for what
    is_ignored: bool = False

    @cached_property
    def key(self) -> str:
        """The title in its plain form, such as ``due_date``."""
        return key_of(self.title)

    @property
    def label(self) -> str:
        """The title, or something to call a column that has none."""
        return self.title or f"column {self.place + 1}"

    @property
    def is_empty(self) -> bool:
        return not any(map(as_text, self.cells))

    @property
    def says_anything(self) -> bool:
        """Whether any cell has more than a word for nothing."""
        return not all(map(is_nothing, self.texts()))

    @property
    def is_numeric(self) -> bool:
        """Whether it has numbers, and nothing else."""
        stated = [text for text in set(self.texts()) if not is_nothing(text)]
        return bool(stated) and all(map(is_number, stated))

    def error(self, message: str, row: int | np.integer) -> InputError:
        """Return an error on the line of a row."""
        return self.sheet.error(message, self.lines[int(row)])

    def refuse(self, wrong: NDArray[np.bool_], message: str) -> None:
        """Raise for the first row that is marked wrong. Its cell takes the place of ``{}``."""
        if wrong.any():
            row = int(wrong.argmax())
            raise self.error(message.replace("{}", as_text(self.cells[row])[:40]), row)

    def texts(self) -> list[str]:
        """Return the cells as text."""
        if self.separator:
            return list(map(str.strip, map(str, self.cells)))
        return [" ".join(as_text(cell).split()) for cell in self.cells]

    def words(self) -> list[str]:
        """Return the cells as text, and refuse an empty one."""
        texts = self.texts()
        if "" in texts:
            raise self.error(f"{self.label} is missing", texts.index(""))
        return texts

    def distinct(self) -> list[str]:
        """Return the cells as text, and refuse one that is empty or comes twice."""
        words = self.words()
        seen = set()
        for row, word in enumerate(words):
            if word in seen:
                raise self.error(f"the {self.role or self.label} {word!r} is listed twice", row)
            seen.add(word)
        return words

    def numbers(
        self,
        lowest: float = 0,
        highest: float = MAX_NUMBER,
        blank: float | None = None,
        *,
        beside: Sequence["Column"] = (),
        percent: bool = False,
    ) -> NDArray[np.float64]:
        """Return the cells as numbers from ``lowest`` to ``highest``.

        A cell may be empty if ``blank`` is its value, which may be NaN. The columns ``beside``
        help to tell what ``1,250`` means. With ``percent``, ``200%`` is 2.
        """
        decimals = self.decimals(beside, small=highest < 1000)

        def number(cell: Cell) -> float:
            if isinstance(cell, int | float):
                return cell
            text = as_text(cell)
            if percent and text.endswith("%"):
                return decimals.one(text[:-1]) / 100
            return math.nan if is_nothing(text) else decimals.one(text)

        values = self.plain_numbers(decimals)
        if values is None:
            values = np.array(self.parsed(number), np.float64)
        return self.checked(values, lowest, highest, blank)

    def durations(
        self,
        lowest: float = 0,
        blank: float | None = None,
        *,
        unit_column: "Column | None" = None,
        beside: Sequence["Column"] = (),
    ) -> Durations:
        """Return the cells as durations, in the smallest unit that they use.

        A cell's own unit comes first, then that in ``unit_column``, then the title's. The other
        parameters are those of ``numbers``.
        """
        decimals = self.decimals(beside)
        stated = units.time_unit(self.unit)
        values = None if unit_column else self.plain_numbers(decimals)
        unit = stated
        if values is None:
            by_row = unit_column.time_units() if unit_column else [None] * len(self.cells)
            pairs = list(zip(self.cells, (own or stated for own in by_row), strict=True))
            amounts = self.parsed(lambda pair: _duration(pair[0], pair[1], decimals), pairs)
            values, unit = self._in_one_unit(amounts)
        self.unit = self.unit if unit == stated and self.unit else unit
        return Durations(self.checked(values, lowest, MAX_NUMBER, blank), unit)

    def time_units(self) -> list[str | None]:
        """Return the unit of time that each cell names, or None where it is empty."""

        def unit(text: str) -> str | None:
            if not is_nothing(text) and units.time_unit(text) is None:
                raise ValueError(f"{text[:30]!r} is no unit of time that we know")
            return units.time_unit(text)

        return self.parsed(unit, self.texts())

    def parsed(self, parse: Callable[[Any], Any], cells: Sequence[Any] | None = None) -> list[Any]:
        """Return what ``parse`` makes of each cell. Its ``ValueError`` gets the title and line."""
        values = []
        for row, cell in enumerate(self.cells if cells is None else cells):
            try:
                values.append(parse(cell))
            except (ValueError, OverflowError) as error:
                raise self.error(f"{self.label}: {error}", row) from None
        return values

    def decimals(self, beside: Sequence["Column"] = (), small: bool = False) -> Decimals:
        """Return the reader of this column's numerals, which ``small`` says are below 1,000."""
        cells = (cell for column in (self, *beside) for cell in column.cells[:_SAMPLE])
        # A unit after the number does not hide what its mark is.
        sample = [
            cell.strip().partition(" ")[0] if cell[-1:].isalpha() else cell
            for cell in cells
            if isinstance(cell, str)
        ]
        return Decimals(sample, self.separator, small)

    def checked(
        self, values: NDArray[np.float64], lowest: float, highest: float, blank: float | None
    ) -> NDArray[np.float64]:
        """Refuse values that are out of range, and those that are NaN unless ``blank`` is given."""
        is_blank = np.isnan(values)
        if blank is None and is_blank.any():
            row = int(is_blank.argmax())
            text = as_text(self.cells[row])
            reason = f"must be a number, not {text!r}" if text else "is missing"
            raise self.error(f"{self.label} {reason}", row)
        outside = (values < lowest) | (values > highest)
        self.refuse(outside, f"{self.label} must be from {lowest:g} to {highest:g}, not {{}}")
        return values if blank is None else np.where(is_blank, blank, values)

    def plain_numbers(self, decimals: Decimals) -> NDArray[np.float64] | None:
        """Return the numbers at once, if no cell needs a closer look."""
        types = set(map(type, self.cells))
        if types <= {float}:
            return np.array(self.cells, np.float64)
        return decimals.many(self.cells) if types == {str} else None  # type: ignore[arg-type]

    def _in_one_unit(
        self, amounts: Sequence[tuple[float, str | None]]
    ) -> tuple[NDArray[np.float64], str | None]:
        values = np.array([amount for amount, _ in amounts], np.float64)
        counts = np.nan_to_num(values) != 0  # nothing is nothing in any unit
        used = {own for (_, own), matters in zip(amounts, counts, strict=True) if matters}
        unit = units.smallest(used) or units.smallest(own for _, own in amounts)
        if unit is not None:
            is_bare = np.array([own is None for _, own in amounts]) & counts
            self.refuse(is_bare, f"{self.label}: {{}} has no unit, though other cells have one")
        owns = [own if matters else None for (_, own), matters in zip(amounts, counts, strict=True)]
        return values * self.parsed(lambda own: units.factor(own, unit), owns), unit


def _duration(cell: Cell, stated: str | None, decimals: Decimals) -> tuple[float, str | None]:
    if isinstance(cell, int | float):
        return float(cell), stated
    if isinstance(cell, datetime.time | datetime.timedelta):
        return units.typed_duration(cell)
    text = as_text(cell)
    if is_nothing(text):
        return math.nan, None
    return units.parse_duration(text, decimals.one, stated)
