"""A table whose columns have roles, and all that is unclear about it."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, zip_longest

import numpy as np

from portfolio.core.account import ColumnAccount, TableAccount, unused_rows
from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.column import Column
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.doubts import constraint_doubts, joined, workbook_doubts
from portfolio.io.tables.roles import Header
from portfolio.io.tables.sheets import Record, TitleRow, is_footnote
from portfolio.io.tables.splitting import is_commented_out
from portfolio.io.tables.titles import (
    is_row_of_units,
    is_total,
    is_unit_cell,
    key_of,
    listed,
    unit_in,
)
from portfolio.io.tables.units import LOAD_UNITS, is_unit, time_unit
from portfolio.io.workbook import NO_RESULT

_MAX_CELLS = 30_000_000


class Table:
    """The rows under a header, by column.

    A reader gives roles to any further columns that it understands, adds its own doubts, and
    calls ``settle``, so that one message names all that is unclear.
    """

    def __init__(
        self, header: Header, constraints: str = "(?!)", names: Collection[str] = ()
    ) -> None:
        """``constraints`` is found in the key of a column that must not be passed over.

        A row that begins with any of ``names`` is never taken for a comment.
        """
        self.header = header
        self.sheet = header.sheet
        self.kind = header.kind
        self.notes: list[str] = []  #: how something was read, for the account
        self.may_be_empty = False  #: whether a header without rows says that there is none
        self._borrowed: list[tuple[Column, Table]] = []
        self._joined: list[Table] = []
        self._constraints = constraints
        self._doubts: list[str] = []
        self._unused_lines: dict[int, str] = {}  #: with the reason
        rows = self._body(names)
        self._take_footnotes(rows)
        self.lines = [line for line, _ in rows]
        self.columns = self._columns([cells for _, cells in rows])
        self._take_units()
        if self._ends_with_totals():
            self.leave_out([len(self) - 1], "totals")
        if header.missing:
            self.settle()

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, role: str) -> bool:
        return self.get(role) is not None

    def __getitem__(self, role: str) -> Column:
        return self.all(role)[0]

    @property
    def roles(self) -> set[str]:
        """The roles that its own columns have."""
        return {column.role for column in self.columns if column.role}

    def get(self, role: str) -> Column | None:
        """Return the column that has a role, if one does."""
        return next(iter(self.all(role)), None)

    def all(self, role: str) -> list[Column]:
        """Return the columns that have a role, from the left."""
        borrowed = (column for column, _ in self._borrowed)
        return [column for column in (*self.columns, *borrowed) if column.role == role]

    def others(self) -> list[Column]:
        """Return the columns that hold something, but have no role and are not to be ignored."""
        return [column for column in self._unused() if not column.is_ignored]

    def rivals(self, role: str) -> list[Column]:
        """Return those of ``others`` that have a less likely title of a role."""
        places = self.header.candidates.get(role, ())
        return [column for column in self.others() if column.place in places]

    def is_named(self, role: str) -> bool:
        """Tell whether the user has chosen the column of a role."""
        if any(column.role == role and lender.is_named(role) for column, lender in self._borrowed):
            return True
        if any(other.is_named(role) for other in self._joined):
            return True
        return any(self.kind.role(name) is self.kind.role(role) for name, _ in self.header.named)

    def borrow(self, other: "Table", role: str, rows: Sequence[int]) -> None:
        """Use another table's column as one of this, given the row there for each row here."""
        column = other[role]
        cells = [column.cells[row] for row in rows]
        lines = [column.lines[row] for row in rows]
        self._borrowed.append((replace(column, cells=cells, lines=lines), other))

    def join(self, other: "Table", key: Column, rows: Sequence[int | None]) -> None:
        """Move another table's columns here, but for ``key``, given its row for each row here."""
        lines = [other.header.row.line if row is None else other.lines[row] for row in rows]
        for column in other.columns:
            if column is not key and not column.is_empty:
                cells = ["" if row is None else column.cells[row] for row in rows]
                self.columns.append(
                    replace(column, place=len(self.columns), cells=cells, lines=lines)
                )
        self._joined.append(other)
        other.columns = [key]
        other.notes.append(f"its other columns are listed with those of {self.sheet.title!r}")

    def extras(self) -> dict[str, list[str]]:
        """Return the unused columns, to hand back with the solution, each by a title of its own."""
        extras: dict[str, list[str]] = {}
        for column in self._unused():
            is_taken = column.label in extras
            title = f"{column.label} {column.place + 1}" if is_taken else column.label
            extras[title] = ["" if text == NO_RESULT else text for text in column.texts()]
        return extras

    def error(self, message: str, row: int | np.integer | None = None) -> InputError:
        """Return an error on the line of a row, or else on that of the header."""
        line = self.header.row.line if row is None else self.lines[row]
        return self.sheet.error(message, line if line >= 1 else None)

    def leave_out(self, rows: Iterable[int], reason: str | None) -> None:
        """Take rows out of all columns. Without a reason they count as used, in another way."""
        gone = set(rows)
        if gone:
            self.take([row for row in range(len(self)) if row not in gone], gone, reason)

    def take(self, rows: Sequence[int], others: Iterable[int], reason: str | None) -> None:
        """Keep these rows, which may repeat, and leave out the others for a reason."""
        if reason:
            self._unused_lines.update((self.lines[row], reason) for row in others)
        self.lines = [self.lines[row] for row in rows]
        for column in self.columns:
            column.cells = [column.cells[row] for row in rows]
            is_joined = column.sheet is not self.sheet
            column.lines = [column.lines[row] for row in rows] if is_joined else self.lines

    def put_first(self, cells: Sequence[Sequence[Cell]]) -> None:
        """Add rows from elsewhere, given as cells for each column. Their line is the header's."""
        first = [self.header.row.line] * len(cells[0])
        self.lines = first + self.lines
        for column, own in zip(self.columns, cells, strict=True):
            column.cells = [*own, *column.cells]
            column.lines = [*first, *column.lines]

    def doubt(self, message: str) -> None:
        """Note something that is unclear, with the option that settles it, for ``settle``."""
        self._doubts.append(message)

    def settle(self) -> None:
        """Raise one ``InputError`` that names all that is unclear, if anything is."""
        doubts = [*self._missing(), *self._repeated(), *self._doubts, *self._refused()]
        doubts += self._workbook_doubts()
        if doubts:
            raise self.error(f"this seems to be a table of {self.kind.name}, but {joined(doubts)}")
        if not self.lines and not self.may_be_empty:
            raise self.error("there is no row under the header")

    def account(self) -> TableAccount:
        """Say what was made of the table."""
        used = [
            ColumnAccount(column.label, column.role, _known(column.unit))
            for column in self.columns
            if column.role
        ]
        return TableAccount(
            self.sheet.path.name,
            self.sheet.name,
            self.kind.name,
            len(set(self.lines) - {self.header.row.line}),
            used,
            [column.label for column in self._unused()],
            unused_rows(self._unused_lines),
            self.notes,
        )

    def _unused(self) -> list[Column]:
        return [column for column in self.columns if not column.role and not column.is_empty]

    def _body(self, names: Collection[str]) -> list[Record]:
        row = self.header.row
        width = len(row.titles)
        most = min(self.kind.max_rows, _MAX_CELLS // max(width, 1))
        below = (record for record in self.sheet.records(row.separator) if record[0] > row.line)
        rows: list[Record] = []
        for line, cells in below:
            first = cells[0]
            if is_commented_out(first) and first not in names and _may_be_comment(cells, row):
                self._unused_lines[line] = "comment"
            elif first == row.titles[0] and list(map(as_text, cells[:width])) == row.titles:
                self._unused_lines[line] = "the header again"
            elif len(cells) > width and any(map(as_text, cells[width:])):
                raise self.sheet.error(f"expected {width} values, found {len(cells)}", line)
            elif len(rows) == most:
                raise self.sheet.error(f"the table has more rows than the limit of {most}", line)
            else:
                rows.append((line, cells))
        return rows

    def _take_footnotes(self, rows: list[Record]) -> None:
        """Take out the remarks at the end, if a blank line sets them apart."""
        first = len(rows)
        while first > 1 and len(self.header.places) > 1 and is_footnote(rows[first - 1][1], True):
            first -= 1
        for place in range(first, len(rows)):
            if rows[place][0] > rows[place - 1][0] + 1:
                self._unused_lines.update((line, "remark") for line, _ in rows[place:])
                del rows[place:]
                return

    def _columns(self, rows: Sequence[Sequence[Cell]]) -> list[Column]:
        header = self.header
        roles = {place: role for role, places in header.places.items() for place in places}
        cells = list(zip_longest(*rows, fillvalue=""))
        columns = []
        for place, title in enumerate(header.row.titles):
            own = cells[place] if place < len(cells) else [""] * len(rows)
            title = " ".join(title.split())
            column = Column(self.sheet, title, place, own, self.lines, header.row.separator)
            column.unit = unit_in(title)
            column.role = roles.get(place)
            column.is_ignored = place in header.ignored and not column.role
            columns.append(column)
        required = " ".join(self.kind.required).split()
        for column in columns:
            if column.role and column.role not in required and column.is_empty:
                column.role = None
        return columns

    def _take_units(self) -> None:
        """Read a row of units under the header."""
        if len(self) < 2:
            return
        first = [as_text(column.cells[0]) for column in self.columns]
        second = [as_text(column.cells[1]) for column in self.columns]
        is_over_numbers = any(map(is_number, compress(second, first)))
        if is_over_numbers and is_row_of_units(first):
            for column, text in zip(self.columns, first, strict=True):
                if is_unit_cell(text):
                    column.unit = text.strip("()[] ")
            self.leave_out([0], None)
            self.notes.append("the row under the header gives the units")

    def _ends_with_totals(self) -> bool:
        """Tell a last row of sums or means from one that only has such a name, as a shop may."""
        last = [as_text(column.cells[-1]) for column in self.columns] if len(self) > 2 else []
        label = next(filter(None, last), "")
        if not is_total(label):
            return False
        if NO_RESULT in last:
            return True
        are_means = []
        for column in self.columns:
            with suppress(InputError):
                *values, total = replace(column).durations(-math.inf, blank=0).values
                if not total:
                    continue
                if math.isclose(sum(values), total, rel_tol=1e-4):
                    return True
                are_means.append(math.isclose(sum(values) / len(values), total, rel_tol=1e-4))
        if key_of(label) in ("average", "mean"):
            return any(are_means)
        # Any row has the mean of a column whose values are alike, so one such column is no sign.
        return bool(are_means) and all(are_means)

    def _missing(self) -> list[str]:
        if not self.header.missing:
            return []
        untitled = {role.name for role in self.kind.roles if not role.titles}
        roles = [
            [name for name in entry.split() if name not in untitled] or entry.split()
            for entry in self.header.missing
        ]
        names = [first + (f" (or {', '.join(rest)})" if rest else "") for first, *rest in roles]
        lacking = " or the ".join(names).replace("_", " ")
        options = " ".join(f"--column {entry[0]}=TITLE" for entry in roles)
        found = [column.title for column in self.columns if column.role]
        message = f"no column gives the {lacking}"
        if found:
            message = f"beside {listed(found)} {message}"
        spare = [column.title for column in self.others() if column.title]
        if not spare:
            required = " ".join(self.kind.required).split()
            optional = {role.name for role in self.kind.roles if role.honoured} - set(required)
            spare = [column.title for column in self.columns if column.role in optional]
        if not spare:
            return [f"{message}; add {'one' if len(roles) == 1 else 'them'}"]
        return [
            f"{message}; add what is missing, or if it is {listed(spare, 'or')}, pass {options}"
        ]

    def _repeated(self) -> list[str]:
        doubts = []
        for role in self.kind.roles:
            titles = [column.title for column in self.all(role.name)]
            if len(titles) > 1 and not role.repeats and role.honoured:
                remedy = f"choose with --column {role.name}=TITLE"
                if len(set(titles)) < len(titles):
                    remedy = "rename or remove one"
                doubts.append(f"{listed(titles)} could each be the {role.name}; {remedy}")
        return doubts

    def _refused(self) -> list[str]:
        unhonoured = {role.name for role in self.kind.roles if not role.honoured}
        others = self.others()
        titles = [
            column.title
            for column in self.columns
            if column.role in unhonoured or (column in others and self.constrains(column))
            if column.says_anything
        ]
        for column in self.columns:
            if column.role in unhonoured and column.title not in titles:
                column.role = None
        return constraint_doubts(titles)

    def constrains(self, column: Column) -> bool:
        """Tell whether a column's title says that it must not be passed over."""
        key = column.key
        return bool(re.search(self._constraints, key) or re.fullmatch(self.kind.constraints, key))

    def _workbook_doubts(self) -> list[str]:
        places = {column.place for column in self.columns if column.is_ignored}
        places |= self.header.ignored - {column.place for column in self.columns}
        return workbook_doubts(self.sheet, self.header.row.line, self._unused_lines, places)


def _may_be_comment(cells: Sequence[Cell], header: TitleRow) -> bool:
    """In a workbook or a data frame, ``# spare`` beside other cells is a name."""
    return bool(header.separator) or not any(map(as_text, cells[1:]))


def _known(unit: str | None) -> str | None:
    """Return a unit, but not any other remark that a title has in brackets."""
    if unit in LOAD_UNITS:
        return unit
    return unit if unit and (time_unit(unit) or any(map(is_unit, unit.split()))) else None
