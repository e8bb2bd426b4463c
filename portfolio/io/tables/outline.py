"""What the first rows of a sheet show of a matrix: where it is, and whether it is one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from portfolio.io.cells import Cell, as_text
from portfolio.io.names import Names
from portfolio.io.tables.decimals import any_number, is_number
from portfolio.io.tables.sheets import Sheet, TypedSheet, filled_length
from portfolio.io.tables.titles import is_row_of_units, is_total, key_of, places_named
from portfolio.io.tables.units import parse_measure
from portfolio.io.workbook import NO_RESULT

#: What people write on the diagonal. Elsewhere it could mean "none" or "zero".
FILLERS = {"-", "–", "—", "x", "--", "---"}
#: What people and routers write where there is no value, in lower case.
GAPS = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "<na>"}
INFINITE = {"∞", "+∞", "no route", "no road", "unreachable", "zero_results"}
_WORDS = FILLERS | GAPS | INFINITE | {NO_RESULT}
#: The titles of columns of numbers that may stand before a matrix, and describe its rows.
_DESCRIPTIVE = re.compile(r"|(.*_)?(id|no|nr|number|code)|index|lat(itude)?|lo?ng?|longitude|x|y")
C = TypeVar("C", bound=Cell)


@dataclass(frozen=True)
class Outline:
    """The first rows of a matrix as text, from its header or its first row of values on."""

    sheet: Sheet
    captions: list[str]  #: the text above it
    margin: int  #: columns on the left that are empty throughout
    picks: list[int] | None  #: the columns that count, where others hold remarks
    remarks: list[str]  #: the titles of those others
    rows: list[tuple[int, list[str]]]
    units_line: int | None  #: of a row of units under the header

    @cached_property
    def has_header(self) -> bool:
        """Whether the first row plainly holds names. Numbers may be names too."""
        sheet = self.sheet
        if isinstance(sheet, TypedSheet) and sheet.labels is not None:
            return len(sheet.rows) > len(sheet.labels)
        return bool(self.rows) and _is_wordy(self.rows[0][1])

    @property
    def width(self) -> int:
        return max((filled_length(cells) for _, cells in self.rows), default=0)

    @cached_property
    def is_named_alike(self) -> bool:
        """Whether most rows begin with a word that is also the title of a column."""
        if not self.rows or not self.has_header:
            return False
        titles = Names(self.rows[0][1])
        labels = [cells[0] for _, cells in self.rows[1:] if not is_total(cells[0])]
        found = {x for x in labels if x and not is_number(x) and titles.find(x) is not None}
        # The tasks A and B are not the columns a and b of their estimates.
        found = {label for label in found if len(label) > 1 or label in titles.names}
        return len(found) > 1 and 2 * len(found) > len(labels)

    @property
    def is_numeric(self) -> bool:
        """Whether most of the cells under the header are values."""
        rows = self.rows[self.has_header :]
        cells = [cell for _, cells in rows for cell in cells[1:50] if cell]
        return bool(rows) and 3 * sum(map(is_value, cells)) >= 2 * len(cells)

    def has_even_diagonal(self, top: int, left: int) -> bool:
        """Tell whether one value runs down the diagonal, below and beside any names."""
        rows = [cells for _, cells in self.rows[top:] if not is_total(cells[0])]
        places = list(range(left, left + len(rows)))
        titles = self.rows[0][1]
        if top and left and all(cells[0] in titles[1:] for cells in rows):
            places = [titles.index(cells[0], 1) for cells in rows]
        diagonal = ["".join(cells[i : i + 1]) for i, cells in zip(places, rows, strict=True)]
        return len(rows) > 1 and len(set(diagonal)) == 1


def outline(sheet: Sheet, ignored: Sequence[str] = ()) -> Outline:
    """Find the matrix in a sheet, under any captions and beside any columns of remarks."""
    rows = [(line, list(map(as_text, cells))) for line, cells in sheet.first_records]
    filled = [sum(map(bool, cells)) for _, cells in rows]
    least = max(2, max(filled, default=0) - 1)
    captions: list[str] = []
    while rows and filled.pop(0) < least and _is_wordy(rows[0][1]) and not _names_rows(rows):
        captions += filter(None, rows.pop(0)[1])
    units_line = None
    if len(rows) > 3 and _is_wordy(rows[0][1]) and _has_only_units(rows[1][1], rows[0][1]):
        units_line, units = rows.pop(1)
        captions += [f"({unit.strip('()[]')})" for unit in units[1:3]]
    margin = min((next(i for i, cell in enumerate(c) if cell) for _, c in rows), default=0)
    rows = [(line, cells[margin:]) for line, cells in rows]
    picks = None
    remarks = []
    if rows and _is_wordy(rows[0][1]):
        titles = rows[0][1]
        picks = _picks([cells for _, cells in rows], ignored)
        kept = set(range(len(titles)) if picks is None else picks)
        remarks = [title for place, title in enumerate(titles) if title and place not in kept]
    rows = [(line, list(picked(cells, picks)) or [""]) for line, cells in rows]
    return Outline(sheet, captions, margin, picks, remarks, rows, units_line)


def is_matrix(sheet: Sheet) -> bool:
    """Tell whether a sheet's rows and columns name the same things, or it has an even diagonal."""
    shape = outline(sheet)
    if shape.is_named_alike:
        return True
    if not shape.is_numeric:
        return False
    height, last_width = sheet.extent(shape.rows[0][0])
    height -= shape.units_line is not None
    if abs(height - max(shape.width, last_width - shape.margin - len(shape.remarks))) > 1:
        return False
    tops = [1] if shape.has_header else [0, 1]
    return any(shape.has_even_diagonal(top, left) for top in tops for left in (0, 1))


def picked(cells: Sequence[C], picks: list[int] | None) -> Sequence[C]:
    return cells if picks is None else [cells[i] for i in picks if i < len(cells)]


def is_value(cell: str) -> bool:
    """Tell what could stand inside a matrix from a name."""
    if cell.casefold() in _WORDS or is_number(cell):
        return True
    try:
        # Without a space, 3D or 12M is more often a name than a measure.
        return bool(re.search(r"\d( |:|km|min)", cell) and parse_measure(cell, any_number)[1])
    except ValueError:
        return False


def _has_only_units(cells: list[str], titles: list[str]) -> bool:
    """Tell a row of units from the first row of a triangle, whose stop may be named ``H``."""
    return is_row_of_units(cells) and not any(cell.isalnum() and cell in titles for cell in cells)


def _names_rows(rows: list[tuple[int, list[str]]]) -> bool:
    """Tell a header that is shorter than its rows from a caption."""
    titles = set(filter(None, rows[0][1]))
    return len(titles) > 1 and sum(cells[0] in titles for _, cells in rows[1:]) > 1


def _picks(rows: list[list[str]], ignored: Sequence[str]) -> list[int] | None:
    """Put the column whose words are the titles first, and leave out other columns of words."""
    header = rows[0]
    titles = Names(header)
    words = {}
    for place in range(len(header)):
        cells = [row[place] for row in rows[1:6] if place < len(row) and row[place]]
        if any(map(is_value, cells)):
            continue
        cells = [cell for cell in cells if not is_total(cell) or titles.find(cell) is not None]
        if cells:
            words[place] = cells
    named = [place for place, cells in words.items() if None not in map(titles.find, cells)]
    ids = [row[0] for row in rows[1:6]]
    if words and not named and all(cell and titles.find(cell) is not None for cell in ids):
        named = [0]
    gone = {place for name in ignored for place in places_named(name, header)}
    if named:
        # A column that is named as a row is belongs to the matrix, whatever it holds.
        labels = {row[named[0]] for row in rows[1:] if named[0] < len(row)}
        gone |= {place for place in words if header[place] not in labels}
        leading = takewhile(lambda place: header[place] not in labels, range(len(header)))
        gone |= {place for place in leading if _DESCRIPTIVE.fullmatch(key_of(header[place]))}
    first = named[0] if named else 0
    picks = [first, *(i for i in range(len(header)) if i != first and i not in gone)]
    return None if picks == list(range(len(header))) else picks


def _is_wordy(cells: list[str]) -> bool:
    """Tell a caption or a header from a row of values, whose first cell may be its name."""
    filled = list(filter(None, cells))
    if len(filled) > 1 and cells[0]:
        filled = filled[1:]
    return not all(map(is_value, filled))
