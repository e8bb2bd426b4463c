"""Rows of cells, whether they come from a text, a workbook or a data frame."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.splitting import SEPARATORS, SUFFIXES, TITLE_ROWS, first_records, records
from portfolio.io.tables.titles import squeezed
from portfolio.io.text import Text, stem_of
from portfolio.io.workbook import Worksheet, as_csv

#: The number of a row's line, and its cells.
Record = tuple[int, Sequence[Cell]]
_SAMPLE_LENGTH = 400_000
_OPENING_LENGTH = 50_000
_LONG_ROW = 100
_MOST_LONG_ROWS = 7
_MOST_ROWS_ACROSS = 20


@dataclass(frozen=True)
class TitleRow:
    """A row that could name the columns."""

    line: int
    separator: str
    titles: Sequence[str]

    @cached_property
    def keys(self) -> dict[int, str]:
        """By place, the titles that are no numbers, in the form in which they are compared."""
        words = (pair for pair in enumerate(self.titles) if pair[1].strip("0123456789.,+-e"))
        return {place: squeezed(title) for place, title in words}

    @cached_property
    def keys_with_units(self) -> dict[int, str]:
        """The same titles, with any unit left on: ``runhours`` for ``Run Hours``."""
        return {place: re.sub(r"[\W_]+", "", self.titles[place].casefold()) for place in self.keys}


@dataclass(frozen=True, eq=False)
class Sheet(ABC):
    """A text file, a sheet of a workbook or a data frame."""

    path: Path
    name: str | None  #: of a workbook's sheet, or the key of a dictionary

    @property
    def stem(self) -> str:
        """The name of an instance that is read from this sheet."""
        return stem_of(self.path)

    @property
    def title(self) -> str:
        """What the user calls this sheet."""
        return self.name or self.stem

    def label_of(self, line: int) -> str | None:
        """Return the label that a data frame has for the row on a line."""
        return None

    def with_hidden_rows(self, choice: str | None) -> "Sheet":
        """Return the sheet once the user has said ``keep`` or ``skip`` of its hidden rows."""
        return self

    @property
    @abstractmethod
    def is_table(self) -> bool:
        """Whether its type or its file's name says that it is a table."""

    @property
    @abstractmethod
    def text(self) -> Text:
        """The sheet for the readers of text."""

    @property
    @abstractmethod
    def opening(self) -> Text:
        """The first lines of ``text``."""

    @property
    @abstractmethod
    def separator(self) -> str:
        """What seems to divide the cells. It is empty if they have types."""

    @abstractmethod
    def records(self, separator: str | None = None) -> Iterator[Record]:
        """Yield the rows that are neither blank nor comments."""

    @property
    @abstractmethod
    def first_records(self) -> Sequence[Record]:
        """The first fifty or so of ``records``."""

    @property
    @abstractmethod
    def title_rows(self) -> Sequence[TitleRow]:
        """The rows that could be the header."""

    @abstractmethod
    def extent(self, first_line: int) -> tuple[int, int]:
        """Return about how many rows there are from a line on, and the cells in the last."""

    @abstractmethod
    def error(self, message: str, line: int | None = None) -> InputError:
        """Return an error that names this sheet, and the line if one is given."""

    @cached_property
    def top(self) -> list[tuple[int, list[str]]]:
        """The first rows as text, without the captions above the table."""
        rows = [(line, list(map(as_text, cells))) for line, cells in self.first_records]
        counts = [sum(map(bool, cells)) for _, cells in rows]
        # A header may leave a corner empty, and a caption seldom has over half as many cells.
        least = max(counts, default=0) // 2 + 1
        for place, (_, cells) in enumerate(rows):
            words = [cell for cell in cells if cell and not is_number(cell)]
            if counts[place] >= least or not words:
                return rows[place:]
        return []

    @cached_property
    def transposed(self) -> "Sheet | None":
        """The sheet with its columns as rows, if it has a few rows of numbers with titles."""
        if not 2 <= len(self.top) <= _MOST_ROWS_ACROSS:
            return None
        values = [cell for _, cells in self.top for cell in cells[1:20] if cell]
        if 3 * sum(map(is_number, values)) < len(values):
            return None
        try:
            found = (cells for line, cells in self.records() if line >= self.top[0][0])
            rows = list(islice(found, _MOST_ROWS_ACROSS + 1))
        except InputError:
            return None
        if len(rows) > _MOST_ROWS_ACROSS:
            return None
        columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
        return TypedSheet(self.path, self.name, columns, line_word="column")


@dataclass(frozen=True, eq=False)
class TextSheet(Sheet):
    """Text whose cells are divided by commas, semicolons, tabs, bars or spaces."""

    source: Text

    @property
    def is_table(self) -> bool:
        return self.source.is_named(*SUFFIXES)

    @property
    def text(self) -> Text:
        return self.source

    @property
    def opening(self) -> Text:
        end = self.source.content.find("\n", _OPENING_LENGTH)
        return self.source if end < 0 else self.source.part(0, end)

    @cached_property
    def separator(self) -> str:
        content = self.source.content
        first = content[:_SAMPLE_LENGTH].split("\n", 20)[:20]
        last = content[-_SAMPLE_LENGTH:].rstrip().rsplit("\n", 20)[1:]
        bare = re.sub(r'"[^"\n]*"|(?<!\S)#\s.*', "", "\n".join(first + last)).split("\n")
        lines = {each: sum(each in line.strip(" ") for line in bare) for each in SEPARATORS}
        spaced = lines.pop(" ")
        most = max(lines.values())
        if 3 * most < spaced:
            return " "
        # Commas may be decimal marks, so they come last. Captions need not have a separator.
        return next((each for each in lines if lines[each] >= 0.7 * most > 0), ",")

    def records(self, separator: str | None = None) -> Iterator[Record]:
        return records(self.source, separator or self.separator)

    @cached_property
    def first_records(self) -> Sequence[Record]:
        return _first(first_records(self.source, self.separator, _SAMPLE_LENGTH))

    @cached_property
    def title_rows(self) -> Sequence[TitleRow]:
        found = []
        start = self.source.content[:_SAMPLE_LENGTH]
        for separator in filter(start.__contains__, SEPARATORS):
            rows = _first(first_records(self.source, separator))
            for (line, cells), (_, below) in pairwise([*rows, (0, [])]):
                titles = list(map(as_text, cells))
                if separator == " " and re.search(r"[\t;|,]", "".join(titles)):
                    continue
                if separator == " " and titles[0] == "#":  # as numpy writes it
                    del titles[0]
                elif len(below) == len(cells) + 1 and f'\n"1"{separator}' in start:
                    titles.insert(0, "")  # R leaves its row numbers without a title
                if len(cells) > 1:
                    found.append(TitleRow(line, separator, titles))
        return found

    def extent(self, first_line: int) -> tuple[int, int]:
        body = self.source.content.split("\n", first_line - self.source.first_line)[-1]
        height = len(re.findall(r'^[ \t,;|"]*+([^\s,;|"#]).*', body, re.MULTILINE))
        last = body.rstrip(" \n\t,;|").rpartition("\n")[2]
        return height, len(last.split(self.separator.strip(" ") or None))

    def error(self, message: str, line: int | None = None) -> InputError:
        return self.source.error(message, line)


@dataclass(frozen=True, eq=False)
class TypedSheet(Sheet):
    """Cells that have types. Rows count from 1."""

    rows: Sequence[Sequence[Cell]]
    hidden: Sequence[int] = ()  #: rows that are not shown, and may or may not be meant
    skipped: Sequence[int] = ()  #: hidden rows that the user has said are not meant
    unevaluated: Sequence[tuple[int, int]] = ()  #: row and column of formulas without a result
    levels: Mapping[int, int] = field(default_factory=dict)  #: of the rows that are in a group
    line_word: str = "line"  #: what a message calls a row
    #: Of a data frame, the label of each row under the header, by which messages name it.
    labels: Sequence[str] | None = None

    @property
    def is_table(self) -> bool:
        return True

    def label_of(self, line: int) -> str | None:
        row = line - 1 - (len(self.rows) - len(self.labels or ()))
        return self.labels[row] if self.labels and row >= 0 else None

    @cached_property
    def text(self) -> Text:
        return Text(as_csv(self.rows), self.path)

    @cached_property
    def opening(self) -> Text:
        return Text(
            as_csv(self.rows[: self.first_records[-1][0] if self.first_records else 0]), self.path
        )

    @property
    def separator(self) -> str:
        return ""

    def records(self, separator: str | None = None) -> Iterator[Record]:
        for line, cells in enumerate(self.rows, 1):
            for cell in cells:
                if not isinstance(cell, str) or cell.strip():
                    yield line, cells
                    break

    @cached_property
    def first_records(self) -> Sequence[Record]:
        return _first(self.records())

    @cached_property
    def title_rows(self) -> Sequence[TitleRow]:
        rows = self.first_records if self.labels is None else self.first_records[:1]
        return [
            TitleRow(line, "", [" ".join(as_text(cell).split()) for cell in cells])
            for line, cells in rows
        ]

    def extent(self, first_line: int) -> tuple[int, int]:
        rows = [cells for line, cells in self.records() if line >= first_line]
        return len(rows), filled_length(rows[-1]) if rows else 0

    def error(self, message: str, line: int | None = None) -> InputError:
        if self.labels is not None:
            label = self.label_of(line or 0)
            place = "" if label is None else f", row {label}"
            return InputError(message, f"the data frame{_quoted(self.name)}{place}")
        sheet = f", sheet{_quoted(self.name)}" if self.name else ""
        place = "" if line is None else f", {self.line_word} {line}"
        return InputError(message, f"{self.path}{sheet}{place}")

    def with_hidden_rows(self, choice: str | None) -> Sheet:
        if choice is None or not self.hidden:
            return self
        if choice == "keep":
            return replace(self, hidden=())
        gone = set(self.hidden)
        rows = [[] if line in gone else cells for line, cells in enumerate(self.rows, 1)]
        unevaluated = [place for place in self.unevaluated if place[0] not in gone]
        return replace(self, rows=rows, hidden=(), skipped=self.hidden, unevaluated=unevaluated)


def _first(rows: Iterable[Record]) -> list[Record]:
    """Return the rows in which a header is looked for. Of very long ones, a few are enough."""
    first = []
    long_rows = 0
    for line, cells in islice(rows, TITLE_ROWS):
        first.append((line, cells))
        long_rows += filled_length(cells) > _LONG_ROW
        if long_rows == _MOST_LONG_ROWS:
            break
    return first


def filled_length(cells: Sequence[Cell]) -> int:
    """Return the length of a row without the empty cells at its end."""
    length = len(cells)
    while length and not as_text(cells[length - 1]):
        length -= 1
    return length


def is_footnote(cells: Sequence[Cell], is_set_apart: bool) -> bool:
    """Tell a remark under a table: a phrase in a row of its own, after a gap."""
    filled = list(filter(None, map(as_text, cells))) if is_set_apart else []
    return len(filled) == 1 and (":" in filled[0].strip("0123456789:") or filled[0].count(" ") > 1)


def _quoted(name: str | None) -> str:
    return f" {name!r}" if name else ""


def sheets_of_text(text: Text) -> list[Sheet]:
    """Return the sheets of a file that has been read."""
    if text.sheets:
        return sheets_of_workbook(text.sheets, text.path)
    return [TextSheet(text.path, None, text)]


def sheets_of_workbook(book: Mapping[str, Worksheet], path: Path) -> list[Sheet]:
    """Return the sheets that ``read_workbook`` has found."""
    return [
        TypedSheet(
            path, name, sheet.rows, sheet.hidden, unevaluated=sheet.unevaluated, levels=sheet.levels
        )
        for name, sheet in book.items()
    ]
