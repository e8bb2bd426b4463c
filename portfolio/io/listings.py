"""Tables for people, which become the sheets of a workbook and the tables of a report."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from portfolio.core.topics import TextRows
from portfolio.io.tables.titles import key_of

#: A cell's type decides how it is written. Text is never taken for anything else.
#: A ``timedelta`` is a time since midnight, whose hours count on past 24.
Cell = str | int | float | datetime | date | timedelta | None
#: What a title of the user's gets in front where it clashes with one of ours, as in our CSV files.
CLASHING = "input "


@dataclass(frozen=True)
class Listing:
    """A table for people: a sheet of a workbook, or a table of a report."""

    name: str
    columns: Mapping[str, Sequence[Cell]]  #: by title
    marked: Sequence[bool]  #: per row, whether it is to stand out
    caption: str = ""  #: a line above a sheet's header

    def only(self, rows: Sequence[int], name: str | None = None) -> "Listing":
        """Return these rows, in this order."""
        columns = {title: [cells[row] for row in rows] for title, cells in self.columns.items()}
        marked = [self.marked[row] for row in rows]
        return Listing(name or self.name, columns, marked, self.caption)

    def without(self, titles: Container[str]) -> "Listing":
        """Return all columns but these."""
        columns = {title: cells for title, cells in self.columns.items() if title not in titles}
        return replace(self, columns=columns)

    def text_rows(self) -> TextRows:
        """Return the header and the rows, as a report shows them."""
        rows = zip(*self.columns.values(), strict=True)
        return [list(self.columns), *([written(cell) for cell in row] for row in rows)]

    def row_in_lines(self, row: int) -> str:
        """Return a line for each cell of a row that is not empty, with its title."""
        cells = {title: written(column[row]) for title, column in self.columns.items()}
        return "\n".join(f"{title}: {cell}" for title, cell in cells.items() if cell)


def titles_beside(ours: Iterable[str], own: Sequence[str]) -> list[str]:
    """Return the titles of the user's own columns, so that none can be taken for one of ours."""
    reserved = {key_of(title) for title in ours}
    titles = []
    for title in own:
        shown = CLASHING + title if key_of(title) in reserved else title
        while shown != title and shown in own:
            shown = CLASHING + shown
        titles.append(shown)
    return titles


def written(cell: Cell) -> str:
    """Return a cell as a report shows it."""
    if isinstance(cell, datetime):
        return f"{cell:%a %Y-%m-%d %H:%M}"
    if isinstance(cell, date):
        return f"{cell:%a %Y-%m-%d}"
    if isinstance(cell, timedelta):
        hours, minutes = divmod(cell // timedelta(minutes=1), 60)
        return f"{hours:02}:{minutes:02}"
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return "" if cell is None else str(cell)
