"""Finds the rows that cells refer to: by name, id, outline number or place."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from portfolio.io.names import Name, Names, as_names, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table

Item = TypeVar("Item")
#: What may divide a list in a cell, the surest first.
_SEPARATORS = ("\n", ";", "|", ",", "&", " and ", " ")


def parse_list(
    cell: str,
    parse: Callable[[str], Item | None],
    unknown: str,
    separators: Sequence[str] = _SEPARATORS,
) -> list[Item]:
    """Return the items of a list, divided by the first separator that makes sense of them.

    ``parse`` returns None for what is no single item. If dividing does not help, a ``ValueError``
    has the message ``unknown``, with the text in place of ``{}``.
    """
    text = cell.strip()
    item = parse(text) if text else None
    if item is not None:
        return [item]
    if is_nothing(text):
        return []
    if text[0] + text[-1] in ("[]", "()", "{}"):  # as programs print a list
        inner = re.sub("['\"]", "", text[1:-1]).strip()
        if not inner.startswith(("[", "(", "{")):
            return parse_list(inner, parse, unknown, separators)
    for place, separator in enumerate(separators):
        pieces = text.split(separator)
        # A mistyped name is quoted whole, and not by its first word.
        if len(pieces) > 1 and (separator in "\n;|," or parse(pieces[0].strip()) is not None):
            rest = separators[place + 1 :]
            return [item for piece in pieces for item in parse_list(piece, parse, unknown, rest)]
    raise ValueError(unknown.replace("{}", repr(text[:60])))


class References:
    """The ways in which the rows of a table of tasks can be named."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.uses_row_numbers = False
        self._keys = [column for role in ("task", "id") if (column := table.get(role))]
        self._keys = self._keys or [table["wbs"]]
        self._names = [Names(column.texts()) for column in self._keys]
        self._repeated = [
            {text for text, count in Counter(names.names).items() if count > 1}
            for names in self._names
        ]
        self._found: dict[str, int | None] = {}
        written = "".join(text for column in self._keys for text in column.texts())
        #: No name has these, so a text that does needs no closer look.
        self._list_marks = [mark for mark in ";,|" if mark not in written]

    def label(self, row: int) -> str:
        """Return what a message calls a row."""
        return repr(next((names.names[row] for names in self._names if names.names[row]), ""))

    def find(self, text: str) -> int | None:
        """Return the row that a text names, if any. Raise ``ValueError`` if it could be two."""
        if text not in self._found:
            self._found[text] = self._find(text)
        return self._found[text]

    def job_names(self, rows: Sequence[int]) -> tuple[Sequence[Name], Column | None]:
        """Return a name of its own for each of these rows, and the column that gives it."""
        for column in [*self._keys, *self.table.all("wbs")]:
            texts = column.texts()
            names = [texts[row] for row in rows]
            if all(names) and len(set(names)) == len(names):
                return as_names(names), column
        if self.uses_row_numbers:
            return [row + 1 for row in rows], None
        column = self._keys[-1]
        texts = column.texts()
        seen = set()
        for row in rows:
            if not texts[row]:
                raise column.error(f"{column.label} is missing", row)
            if texts[row] in seen:
                break
            seen.add(texts[row])
        raise column.error(f"the {column.role} {texts[row]!r} is listed twice", row)

    def _find(self, text: str) -> int | None:
        # "1,0" is a list, though a spreadsheet may also write the number 1 so.
        if "," in text and re.fullmatch(r"\d+,\d*", text) and not self._is_written(text):
            return None
        if any(mark in text for mark in self._list_marks):
            return None
        rows = set()
        for names, repeated in zip(self._names, self._repeated, strict=True):
            row = names.find(text)
            if row is None or not names.names[row]:
                continue
            if names.names[row] in repeated:
                raise ValueError(f"{text!r} is listed twice, so it is unclear which is meant")
            rows.add(row)
        if len(rows) > 1:
            raise ValueError(f"{text!r} is the name of one task and the id of another")
        return rows.pop() if rows else self._by_position(text)

    def _is_written(self, text: str) -> bool:
        rows = ((names, names.find(text)) for names in self._names)
        return any(row is not None and names.names[row] == text for names, row in rows)

    def _by_position(self, text: str) -> int | None:
        """Find a row by its outline number or, in a table that has no ids, by its number."""
        if self._has_numbers_as_ids:
            return None
        is_whole = loosely(text).isdecimal() and len(text) < 10
        row = self._outline_numbers.find(text)
        if not is_whole or self._links_use_outline_numbers:
            return row
        number = int(loosely(text))
        if number == 0 and "id" not in self.table and row is None and self._has_row_links:
            raise ValueError("links may count the rows from 0 or from 1; add a column ID")
        if "id" in self.table or not 1 <= number <= len(self.table):
            return row
        if row not in (None, number - 1):
            title = self.table["wbs"].title
            raise ValueError(
                f"{text} could be a row's number or its {title}; add a column ID with the "
                f'numbers of the rows, or for the latter pass --column "wbs={title}"'
            )
        if row is None:
            self._check_numbering(number)
            self.uses_row_numbers = True
        return number - 1

    @cached_property
    def _has_numbers_as_ids(self) -> bool:
        texts = [str(text) for text in self._names[-1].names if text]
        return self._keys[-1].role != "wbs" and all(loosely(text).isdecimal() for text in texts)

    @cached_property
    def _outline_numbers(self) -> Names:
        codes = self.table["wbs"].texts() if "wbs" in self.table else []
        counts = Counter(codes)
        return Names([code if counts[code] == 1 else "" for code in codes])

    @cached_property
    def _link_cells(self) -> str:
        columns = [*self.table.all("predecessors"), *self.table.all("successors")]
        return " ".join(text for column in columns for text in column.texts())

    @cached_property
    def _has_row_links(self) -> bool:
        return bool(re.search(r"(^|[ ,;])[1-9]", self._link_cells))

    @cached_property
    def _links_use_outline_numbers(self) -> bool:
        if self.table.is_named("wbs"):
            return True
        cells = self._link_cells
        dotted = re.findall(r"(?<![\d.+-])\d+(?:\.\d+)+", cells)
        return any(
            self._outline_numbers.find(code) is not None for code in dotted if code[-2:] != ".0"
        )

    def _check_numbering(self, number: int) -> None:
        if self._other_numbering:
            title = self._other_numbering.title
            remedy = f'pass --column "id={title}"' if title else "give it the title ID"
            raise ValueError(
                f"{number} could count the rows from 1, or be in {self._other_numbering.label!r}; "
                f"for that, {remedy}, and else add a column ID"
            )
        if number > self._rows_before_gap:
            raise ValueError(
                f"{number} seems to be a row's number, but it is unclear whether the gap after "
                f"line {self.table.lines[self._rows_before_gap - 1]} counts; add a column ID"
            )

    @cached_property
    def _other_numbering(self) -> Column | None:
        """Return an unused column that numbers the rows, but not from 1 up."""
        from_one = list(range(1, len(self.table) + 1))
        for column in self.table.others():
            if re.fullmatch(r"|index|unnamed_0|row|u?id|.*_(id|no|nr|number)", column.key):
                numbers = as_names(column.texts())
                is_numbering = isinstance(numbers[0], int) and len(set(numbers)) == len(numbers)
                if is_numbering and numbers != from_one:
                    return column
        return None

    @cached_property
    def _rows_before_gap(self) -> int:
        """Count the rows up to the first blank one. Planning programs give that a number too."""
        lines = self.table.lines
        for row in range(1, len(lines)):
            step = lines[row] - lines[row - 1]
            cells = (column.cells[row - 1] for column in self.table.columns)
            if step > 1 and step > 1 + sum(str(cell).count("\n") for cell in cells):
                return row
        return len(lines)
