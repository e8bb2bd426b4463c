"""Reads what an operation needs beside its machine: operators, tools, or materials."""

import re

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.formats.lot_times import naming
from portfolio.problems.scheduling.formats.project_tables.other_columns import flagged, is_flag
from portfolio.problems.scheduling.formats.project_tables.resources import Demands

#: Each name under such a title is one person or thing, unless a table says how many there are.
_SINGLE = re.compile(r"(operator|worker|employee|tool|fixture|mou?ld|mitarbeiter|werkzeug)s?")
_GROUPS = re.compile(r"(crew|team|trade|skill|resource|staff|labou?r|tooling|personal)s?")
_AFFIXES = re.compile(r"^(required|needs|needed|no_of|number_of)_|_(names?|id|needed|required)$")
_AMOUNT = re.compile(r"(operator|worker|resource|crew|tool)s?_(count|qty|quantity|units|size)")
_TRADES = re.compile(
    r"(setter|operator|fitter|welder|machinist|mechanic|electrician|technician|assembler"
    r"|inspector|painter|helper|einrichter|bediener)s?"
)
_NO_NAMES = {"any", "all", "yes", "y", "x", "auto", "manual", "required"}


class OperationDemands(Demands):
    """The demands of a table of operations, whose other numbers are seldom resources."""

    def _claim_columns(self) -> None:
        table = self._table
        self._unlimited: list[Column] = []
        self.uncounted: str | None = None  #: the title of a column of trades that limit nothing
        for column in [*table.all("resource"), *table.others()]:
            listed_as = self._listed_as(column)
            if all(map(is_nothing, set(column.texts()))):
                column.role = None
            elif listed_as is not None and (column.is_numeric or is_flag(column)):
                self._claim_amounts(column, listed_as)
            elif column.role or not (column.is_numeric or is_flag(column)):
                self._claim_names(column)
        for column in table.others() if len(self._lists) == 1 else ():
            if _AMOUNT.fullmatch(column.key):
                column.role = "amount"

    def _claim_amounts(self, column: Column, resource: int) -> None:
        column.role = "resource"
        if not column.is_numeric:
            needed = flagged(column)
            column.cells = [str(int(row in needed)) for row in range(len(column.cells))]
        capacity = self._supply.capacities[resource]
        if capacity is not None:
            self._columns.append((column, capacity))

    def _claim_names(self, column: Column) -> None:
        key = _AFFIXES.sub("", column.key)
        is_single = bool(_SINGLE.fullmatch(key))
        is_titled = is_single or bool(_GROUPS.fullmatch(key))
        are_names = not _NO_NAMES & set(map(key_of, set(column.texts())))
        if self._supply.table is not None and self._names_listed_ones(column) and not column.role:
            # A description may mention a crane, so under another title all must be names.
            if not is_titled and not self._has_only_listed_ones(column):
                return
        elif is_single and not column.role and self._supply.table is None and _has_trades(column):
            column.is_ignored = True
            self.uncounted = column.label
            self._table.notes.append(
                f"{column.title!r} names a trade, and nothing says how many people have it, so it "
                "limits nothing; a table of resource,capacity would"
            )
            return
        elif column.role or (is_single and are_names):
            self._unlimited.append(column)
            self._table.notes.append(
                f"a name in {column.title!r} does one operation at a time, "
                "unless a table of resource,capacity says how many there are"
            )
        else:
            if is_titled:
                column.is_ignored = True  # so that the message names it only once
                self._table.doubt(
                    f"{column.title!r} looks like a constraint; add a table of resource,capacity, "
                    f"or if each name does one operation at a time, pass "
                    f"{naming('resource', column)}; to solve as if it were not there, "
                    + ignoring("--ignore-columns", [column.title])
                )
            return
        column.role = "resource"
        self._lists.append(column)

    def _has_only_listed_ones(self, column: Column) -> bool:
        cells = {text for text in column.texts() if not is_nothing(text)}
        names = {name for cell in cells for name in re.split(r"[,;]", re.sub(r"\[.*?\]", "", cell))}
        return all(self._find(name.strip()) is not None for name in names)

    def _is_chosen(self, column: Column) -> bool:
        return column in self._unlimited


def _has_trades(column: Column) -> bool:
    """Tell a column that says what kind of person is needed, and not who."""
    names = (key_of(text) for text in set(column.texts()) if not is_nothing(text))
    return all(map(_TRADES.fullmatch, names))
