"""Finds the machines and resources that a row of setups, shifts or downtime is about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from portfolio.io.cells import as_text
from portfolio.io.names import Name, Names
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.formats.plant_tables.kinds import DOWNTIME, REASONS
from portfolio.problems.scheduling.formats.project_tables.references import parse_list

_EVERYONE = {"", "all", "any", "alle", "plant", "everyone", "default", "all_machines"}


class Owner(NamedTuple):
    """A machine or a resource, by its number, or else all of them."""

    machine: int | None = None
    resource: int | None = None


EVERYONE = Owner()


class Patterns(NamedTuple):
    """The column of the machines that names their shifts, such as ``Early, Late``."""

    column: Column
    machines: Sequence[Sequence[str]]  #: per row

    def names(self, row: int) -> list[str]:
        cell = as_text(self.column.cells[row])
        return [] if is_nothing(cell) else re.split(r" *[,;|] *", cell)


def spelling(name: Name) -> str:
    """Return the form in which ``MILL-02`` and ``Mill 2`` are the same."""
    words = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", str(name)).casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


class Owners:
    """The names of an instance's machines, work centres and resources."""

    def __init__(
        self,
        machines: Sequence[Name] = (),
        resources: Sequence[Name] = (),
        centres: Mapping[str, Sequence[str]] | None = None,
        listed: Iterable[str] = (),
        patterns: Patterns | None = None,
    ) -> None:
        """``listed`` are all names in the user's tables, some of which may have no work."""
        self._patterns = patterns
        self._found_patterns: set[str] = set()
        self._owners: dict[str, list[Owner]] = {name: [] for name in listed}
        for number, name in enumerate(resources):
            self._owners[str(name)] = [Owner(resource=number)]
        for number, name in enumerate(machines):
            self._owners[str(name)] = [Owner(machine=number)]
        numbers = Names(machines)
        for centre, members in (centres or {}).items():
            used = (numbers.find(member) for member in members)
            self._owners[centre] = [Owner(machine=each) for each in used if each is not None]
        self._by_spelling: dict[str, list[Owner]] = {}
        for name, owners in self._owners.items():
            known = self._by_spelling.setdefault(spelling(name), [])
            known += [owner for owner in owners if owner not in known]
        # A table of work centres has all machines, so that any other name is a slip.
        self._series = set() if centres else {_series(name) for name in machines}

    def find(self, name: str) -> list[Owner] | None:
        """Return whom a name stands for, which may be nobody with work. None is an unknown name."""
        return self._owners.get(name) or self._by_spelling.get(spelling(name))

    def of_rows(self, table: Table, role: str) -> list[list[Owner]]:
        """Return whom each row is about. The rows of those who have no work leave the table."""
        owners = [[EVERYONE] for _ in table.lines]
        # Of a machine and its work centre, the machine counts, and it has the likelier title.
        for column in reversed(self._columns(table, role)):
            column.role = role
            for row, named in enumerate(column.parsed(cache(self._in_cell), column.texts())):
                if named != [EVERYONE]:
                    owners[row] = named
        common = owners.count([EVERYONE])
        if common and table.kind.name == DOWNTIME.name:
            table.notes.append(f"rows that name no resource stop all work; there are {common}")
        table.leave_out([row for row, named in enumerate(owners) if not named], "it has no work")
        return [named for named in owners if named]

    def of_shifts(self, table: Table) -> list[list[Owner]]:
        """Return whom each shift is for: those that it names, or the machines that name it."""
        whose = self.of_rows(table, "resource")
        if self._patterns is None or "pattern" not in table:
            for column in table.all("pattern"):
                column.role = None
            return whose
        users: dict[str, list[Owner]] = defaultdict(list)
        for row, machines in enumerate(self._patterns.machines):
            owners = [owner for machine in machines for owner in self.find(machine) or ()]
            for name in self._patterns.names(row):
                users[spelling(name)] += owners
        for row, name in enumerate(table["pattern"].texts()):
            self._found_patterns.add(spelling(name))
            if whose[row] == [EVERYONE] and not is_nothing(name):
                whose[row] = users[spelling(name)]
        table.leave_out([row for row, named in enumerate(whose) if not named], "no machine has it")
        table.may_be_empty = True
        return [named for named in whose if named]

    def refuse_unknown_patterns(self) -> None:
        """Refuse a machine's shifts that no table has had."""
        patterns = self._patterns
        if patterns is None:
            return
        for row in range(len(patterns.machines)):
            for name in patterns.names(row):
                if spelling(name) not in self._found_patterns:
                    raise patterns.column.error(
                        f"no shift is named {name[:40]!r}; the shifts need that name in a column "
                        f"{patterns.column.title!r}",
                        row,
                    )

    def _columns(self, table: Table, role: str) -> list[Column]:
        """Return the column with the role, and any other that has the names in it."""
        others = [
            column
            for column in table.others()
            if not column.is_numeric and not re.fullmatch(REASONS, column.key)
            if any(self.find(text) for text in set(column.texts()) if text)
        ]
        return table.all(role) + others

    def _in_cell(self, cell: str) -> list[Owner]:
        if self.find(cell) is None and (is_nothing(cell) or key_of(cell) in _EVERYONE):
            return [EVERYONE]
        unknown = "there is no machine or resource {}; mend the name, or remove the row"
        named = parse_list(cell, self._one, unknown, "\n;|,")
        return list(dict.fromkeys(owner for owners in named for owner in owners))

    def _one(self, name: str) -> list[Owner] | None:
        found = self.find(name)
        # Beside Mill 1 and Mill 2, Mill 3 is no slip of the pen.
        is_idle = found is None and _series(name) in self._series and not re.search("[,;|]", name)
        return [] if is_idle else found


def _series(name: Name) -> str:
    return re.sub(r"\d+$", "#", spelling(name))
