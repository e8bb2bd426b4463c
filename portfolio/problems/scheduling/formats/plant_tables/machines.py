"""Reads which machines a work centre has: by name, or as a number of like ones."""

import re
from collections.abc import Collection

from portfolio.io.names import Names, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.problems.scheduling.formats.lot_times import naming
from portfolio.problems.scheduling.formats.plant_tables import kinds
from portfolio.problems.scheduling.formats.plant_tables.owners import Patterns
from portfolio.problems.scheduling.formats.project_tables.resources import Supply

_MOST_ALIKE = 1000
#: Stands in an operation for all machines in their table.
ANY_MACHINE = ""


class WorkCentres:
    """The machines that can stand in for a name in the operations."""

    def __init__(self, tables: Tables, supply: Supply, needed: Collection[str]) -> None:
        """``needed`` are the names that the operations have for their machines."""
        self.members: dict[str, list[str]] = {}  #: by work centre
        self.listed: list[str] = []  #: the names in the table of machines
        self.patterns: Patterns | None = None
        self._has_shifts = bool(tables.sheets(kinds.SHIFTS))
        self._needed = {loosely(name) for name in needed}
        self._spellings: dict[str, str] = {}
        self._is_complete = False
        sheet = tables.sheet(kinds.MACHINES)
        if sheet is not None:
            self._read(tables.table(sheet, kinds.MACHINE_LIST))
        if supply.table is not None:
            for row, name in enumerate(supply.table["resource"].texts()):
                capacity = supply.capacities[row]
                if loosely(name) in self._needed and capacity is not None:
                    self._add(name, _alike(name, capacity, supply.table, row))
        self._centres = Names(list(self.members))
        self._machines = Names(self.listed)

    def machines_for(self, name: str) -> list[str] | None:
        """Return the machines that a name stands for, or None if the table of machines lacks it."""
        centre = self._centres.find(name)
        if centre is not None:
            return self.members[str(self._centres.names[centre])]
        if name == ANY_MACHINE:
            return [each for each in self.listed if each not in self.members]
        return None if self._is_complete and self._machines.find(name) is None else [name]

    def _read(self, table: Table) -> None:
        is_plural = "machine" in table and table["machine"].key == "machines"
        if is_plural and "work_centre" in table and table["machine"].is_numeric:
            table["machine"].role = "count"
        self._find_named_column(table)
        titles = [*kinds.PATTERNS.split(), "shifts"] if self._has_shifts else []
        pattern = next((each for each in table.others() if each.key in titles), None)
        if pattern is not None:
            pattern.role = "pattern"
        _ask_about_capacity(table)
        table.settle()
        column = table.get("machine") or table["work_centre"]
        names = column.words()
        counts = table["count"].numbers(blank=1) if "count" in table else [1] * len(table)
        has_centres = "machine" in table and "work_centre" in table
        self._is_complete = has_centres
        if has_centres and ANY_MACHINE in self._needed:
            raise table.error("there are work centres, but no column says which a job needs")
        cells = table["work_centre"].texts() if has_centres else [""] * len(table)
        of_rows = []
        for row, (name, count, cell) in enumerate(zip(names, counts, cells, strict=True)):
            machines = _alike(name, count, table, row)
            if is_plural and has_centres and count == 1:
                machines = re.split(r" *[,;|] *", name)
            of_rows.append(machines)
            self.listed += [name, *machines]
            centres = [cell] if loosely(cell) in self._needed else re.split(r" *[,;|] *", cell)
            for centre in [*centres, name] if count > 1 else centres:
                if not is_nothing(centre):
                    self._add(centre, machines)
        self.listed = list(dict.fromkeys(self.listed))
        if pattern is not None:
            self.patterns = Patterns(pattern, of_rows)

    def _add(self, centre: str, machines: list[str]) -> None:
        centre = self._spellings.setdefault(loosely(centre), centre)
        self.members[centre] = list(dict.fromkeys([*self.members.get(centre, []), *machines]))

    def _find_named_column(self, table: Table) -> None:
        """Give a role to the column that has the operations' names, whatever its title."""

        def matches(column: Column) -> int:
            return len(self._needed & set(map(loosely, column.texts())))

        known = table.all("machine") + table.all("work_centre")
        best = max([*known, *table.others()], key=matches)
        if best in known:
            return
        if "machine" in table:
            for column in table.all("work_centre"):
                column.role = None
            best.role = "work_centre"
        else:
            best.role = "machine"


def _ask_about_capacity(table: Table) -> None:
    """A capacity could be a number of machines, or of hours."""
    for column in table.others():
        if column.key == "capacity" and column.is_numeric:
            column.is_ignored = True
            if set(column.texts()) - {"1", ""}:
                table.doubt(
                    f"{column.title!r} may be the number of like machines; if so, pass "
                    f"{naming('count', column)}, and to solve as if it were not there, "
                    + ignoring("--ignore-columns", [column.title])
                )


def _alike(name: str, count: float, table: Table, row: int) -> list[str]:
    """Return the names of so many like machines."""
    if count % 1 or not 1 <= count <= _MOST_ALIKE:
        message = f"the number of machines must be whole, from 1 to {_MOST_ALIKE}, not {count:g}"
        raise table.error(message, row)
    return [name] if count == 1 else [f"{name} #{number + 1}" for number in range(int(count))]
