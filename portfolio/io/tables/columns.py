"""Reads a table column by column, for instances."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.cells import Layout, header_and_rows, is_among, key_of
from portfolio.io.tables.decimals import Decimals
from portfolio.io.text import Text

#: Matches the key of a column that would change the problem, if we honoured it.
_CONSTRAINT = re.compile(
    r"(^|_)((time)?windows?|tw|earliest|latest|ready(time)?|released?(date|time)?|deadlines?"
    r"|due(date|time)?|demands?|capacity|setups?|changeover|predecessors?|successors?|depends"
    r"|precedence|lags?|available|availability|opens|closes|opening|closing|not_(before|after)"
    r"|service_?(time|duration)|(open|close|arrival)_?time|time_(from|to|slot))\d*(_|$)"
    r"|^(open|close|service|load|vehicles?|arrival)$"
)
_MAX_CELLS = 30_000_000


class Table:
    """``cells`` has a list per column of the file, and ``lines`` the line of each row."""

    def __init__(self, text: Text, layout: Layout, ignored: Collection[str], most: int) -> None:
        self.text, self._ignored = text, ignored
        self.header, found = header_and_rows(text, layout, ignored)
        width = len(self.header.titles)
        most = min(most, _MAX_CELLS // width)
        rows = list(islice(found, most + 1))
        if not rows:
            raise text.error("there is no row under the header", self.header.line)
        if len(rows) > most:
            raise text.error(f"the table has more rows than the limit of {most}", rows[-1][0])
        self.lines = [line for line, _ in rows]
        padded = (cells + [""] * (width - len(cells)) for _, cells in rows)
        self.cells = list(map(list, zip(*padded, strict=True)))
        self.places = dict(self.header.places)
        if self._ends_with_totals():
            self.take_out(len(self) - 1)

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.places

    def error(self, message: str, row: int | np.integer | None = None) -> InputError:
        return self.text.error(message, self.header.line if row is None else self.lines[row])

    def refuse(
        self, wrong: NDArray[np.bool_], message: str, values: Sequence[object] | NDArray[np.float64]
    ) -> None:
        """Raise for the first row that is marked wrong. Its value takes the place of ``{}``."""
        for row in np.flatnonzero(wrong)[:1].tolist():
            value = values[row]
            raise self.error(
                message.format(f"{value:.15g}" if isinstance(value, float) else value), row
            )

    def take_out(self, row: int) -> None:
        for column in self.lines, *self.cells:
            del column[row]

    def title(self, column: str) -> str:
        return self.header.titles[self.places[column]]

    def words(self, column: str) -> list[str]:
        """Return the cells of a column that every row must fill."""
        cells = self.cells[self.places[column]]
        if "" in cells:
            raise self.error(f"{self.title(column)} is missing", cells.index(""))
        return cells

    def distinct(self, column: str) -> list[str]:
        cells, seen = self.words(column), set()
        for row, cell in enumerate(cells):
            if cell in seen:
                raise self.error(f"the {column} {cell!r} is listed twice", row)
            seen.add(cell)
        return cells

    def numbers(
        self,
        *columns: str,
        lowest: float = 0,
        highest: float = MAX_NUMBER,
        blank: float | None = None,
    ) -> NDArray[np.float64]:
        """Return a row of values per column. A cell may be empty if ``blank`` is its value."""
        chosen = [
            self.cells[self.places[c]] if blank is not None else self.words(c) for c in columns
        ]
        if blank is not None:
            chosen = [["" if cell in ("NA", "-") else cell for cell in cells] for cells in chosen]
        sample = [cell for cells in chosen for cell in cells[:5000]]
        decimals = Decimals(sample, self.header.separator, small=highest < 1000)
        table = np.empty((len(columns), len(self)))
        for values, column, cells in zip(table, columns, chosen, strict=True):
            title, quick = self.title(column), decimals.many(cells)
            for row, cell in enumerate(cells if quick is None else ()):
                try:
                    values[row] = decimals.one(cell)
                except ValueError as error:
                    raise self.error(f"{title}: {error}", row) from None
            if quick is not None:
                values[:] = quick
            if blank is not None:
                values[[not cell for cell in cells]] = blank
            wrong = ~((lowest <= values) & (values <= highest))
            title = title.replace("{", "{{").replace("}", "}}")
            self.refuse(wrong, f"{title} must be from {lowest:g} to {highest:g}, not {{}}", values)
        return table

    def others(self) -> dict[str, int]:
        """Return the filled columns that have no meaning here, each by a title of its own."""
        others: dict[str, int] = {}
        for place, title in enumerate(self.header.titles):
            if place not in self.places.values() and any(self.cells[place]):
                own = title and title not in others
                others[title if own else f"{title or 'column'} {place + 1}"] = place
        return others

    def is_ignored(self, title: str) -> bool:
        return is_among(title, self._ignored)

    def extras(self, also: str = "(?!)") -> dict[str, list[str]]:
        """Return the other columns, to hand back. Refuse those that look like constraints.

        ``also`` matches more keys that do so for this kind of problem.
        """
        others = self.others()
        keys = {title: self.header.keys[place] for title, place in others.items()}
        if found := [
            t for t, key in keys.items() if _CONSTRAINT.search(key) or re.fullmatch(also, key)
        ]:
            raise self.error(
                f"{', '.join(map(repr, found))} looks like a constraint that we do not honour; "
                f'to solve without it, pass --ignore-columns "{",".join(found)}"'
            )
        return {title: self.cells[place] for title, place in others.items()}

    def _ends_with_totals(self) -> bool:
        label = next(column[-1] for column in self.cells if column[-1])
        if len(self) < 3 or key_of(label) not in ("total", "totals", "sum", "grand_total"):
            return False
        for cells in self.cells:
            with suppress(ValueError):
                *values, total = map(Decimals(cells, self.header.separator).one, cells)
                if total and math.isclose(np.nansum(values), total):
                    return True
        return False
