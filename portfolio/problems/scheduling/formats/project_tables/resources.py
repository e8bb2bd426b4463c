"""What there is of each resource, and what each task needs of it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names, loosely
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import Decimals, is_number
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of, listed
from portfolio.problems.scheduling.formats.project_tables.other_columns import (
    INDEX,
    OWNERS,
    REMARKS,
    flagged,
    is_flag,
)
from portfolio.problems.scheduling.formats.project_tables.references import References, parse_list
from portfolio.problems.scheduling.limits import MAX_RESOURCES

_CAPACITY_LABELS = re.compile(r"(resource_)?(capacity|capacities|available|availability|limits?)")
_USED_UP = re.compile(r"non_?renewable|consum|used_up|stock|budget|n$")
#: ``Crew[200%]``, ``Crew (2)``, ``Crew x2``, ``Crew: 2``, ``2 x Crew`` and ``2 Crew``.
_WITH_AMOUNT = [
    re.compile(r"(?P<name>[^\[\]]+)\[(?P<amount>[^\[\]]+)\]"),
    re.compile(r"(?P<name>[^(),;]+)\((?P<amount>[\d., ]+%?)\)"),
    re.compile(r"(?P<name>[^,;]+)(?: x|[×*:=]) ?(?P<amount>[\d.]+ ?%?)"),
    re.compile(r"(?P<amount>[\d.]+%?)(?: ?[x×*] |[×* ])(?P<name>[^,;]+)"),
]
#: A comma divides names, unless it is in an amount such as ``[0,5]``.
_DECIMAL_COMMA = re.compile(r"([\[(]\d+),(\d{1,2}(?!\d)[^\[\](),]*[\])])")


@dataclass
class Supply:
    """The resources that the user has listed."""

    names: list[str] = field(default_factory=list)
    #: None for a material or a cost, which limits nothing.
    capacities: list[float | None] = field(default_factory=list)
    ids: Sequence[str] = ()
    table: Table | None = None
    used_up: Collection[int] = ()  #: the places of those that tasks do not give back


class Needs(NamedTuple):
    """The resources that the rows of a table need."""

    names: list[str]
    capacities: list[float]
    is_used_up: list[bool]
    demand: NDArray[np.float64]  #: (rows, resources)


def read_supply(table: Table) -> Supply:
    """Read a table of resources. Without a column of capacities, there is one of each."""
    table.settle()
    for column in table.all("renewable"):
        column.words()
        if not is_flag(column):
            raise table.error(f"{column.title!r} must say yes or no")
    names = table["resource"].distinct()
    types = (
        [key_of(text) for text in table["type"].texts()] if "type" in table else [""] * len(names)
    )
    stated = _amounts(table["capacity"], np.nan) if "capacity" in table else np.ones(len(names))
    capacities: list[float | None] = []
    used_up = set()
    is_renewable = flagged(table.get("renewable"))
    for row, name in enumerate(names):
        if types[row].startswith("doubly"):
            raise table.error(f"{name!r} has two limits; list it as two resources", row)
        # Planning programs give a material no limit.
        is_material = types[row] == "material"
        is_free = types[row] in ("cost", "kosten") or (is_material and not _is_stock(table, row))
        says_no = "renewable" in table and row not in is_renewable
        if is_material or says_no or _USED_UP.match(types[row]):
            used_up.add(row)
        if not is_free and np.isnan(stated[row]):
            raise table.error(f"{table['capacity'].label} is missing", row)
        capacities.append(None if is_free else float(stated[row]))
    ids = table["id"].texts() if "id" in table else ()
    return Supply(names, capacities, ids, table, used_up)


def _is_stock(table: Table, row: int) -> bool:
    """Tell whether a material has a limit. What an export has under Max Units is none."""
    column = table.get("capacity")
    if column is None or column.key.startswith("max"):
        return False
    return not is_nothing(column.texts()[row])


class Demands:
    """Collects the demands of a table's rows, from a column each or from names in cells."""

    def __init__(self, table: Table, supply: Supply) -> None:
        """Take the row of capacities out of the table, and claim the resources' columns."""
        self._table = table
        self._supply = supply
        self._names = Names(supply.names)
        self._ids = Names(supply.ids)
        self._columns: list[tuple[Column, float]] = []  #: a resource each, with its capacity
        self._lists: list[Column] = []  #: with names in their cells
        self._by_name: dict[int, dict[int, float]] = {}  #: by place in the supply, then by row
        self._unlisted: dict[str, int] = {}
        self._claim_columns()

    def read(self, assignments: Table | None = None, references: References | None = None) -> Needs:
        """Return the resources, with a row of demands per row of the table."""
        table = self._table
        amounts = table.all("amount")
        if amounts and len(amounts) != len(self._lists):
            titles = listed([column.title for column in amounts])
            raise table.error(f"it is unclear which resources {titles} counts; write Crew[2]")
        for column, amount in zip_longest(self._lists, amounts):
            self._read_names(column, amount, range(len(table)))
        if assignments and references:
            self._read_assignments(assignments, references)
        names = [column.label for column, _ in self._columns]
        capacities = [capacity for _, capacity in self._columns]
        used_up = self._supply.used_up
        is_used_up = [self._listed_as(column) in used_up for column, _ in self._columns]
        if len(names) + len(self._by_name) > MAX_RESOURCES:
            raise table.error(f"there are more resources than the limit of {MAX_RESOURCES}")
        demand = np.zeros((len(table), len(names) + len(self._by_name)))
        for place, (column, _) in enumerate(self._columns):
            demand[:, place] = _amounts(column, 0, [each for each, _ in self._columns[:10]])
        for resource, by_row in sorted(self._by_name.items()):
            if self._supply.names[resource] in names[: len(self._columns)]:
                name = self._supply.names[resource]
                raise table.error(f"{name!r} has a column, and is also named in cells; keep one")
            demand[list(by_row), len(names)] = list(by_row.values())
            names.append(self._supply.names[resource])
            capacities.append(self._supply.capacities[resource] or 0.0)
            is_used_up.append(resource in used_up)
        return Needs(names, capacities, is_used_up, demand)

    def _claim_columns(self) -> None:
        table = self._table
        stated = self._take_capacity_row()
        unlimited = []
        for column in [*table.all("resource"), *table.others()]:
            listed_as = self._listed_as(column)
            if column.place in stated or listed_as is not None:
                column.role = "resource"
                capacity = stated.get(column.place)
                if listed_as is not None:
                    if capacity not in (None, self._supply.capacities[listed_as]):
                        raise table.error(f"{column.title!r} is given two different capacities")
                    capacity = self._supply.capacities[listed_as]
                if capacity is not None:
                    self._columns.append((column, capacity))
            elif all(map(is_nothing, set(column.texts()))):
                column.role = None
            elif (
                column.role
                and (self._supply.ids or not column.is_numeric or self._is_chosen(column))
            ) or (re.fullmatch(OWNERS, column.key) and not column.is_numeric):
                self._claim_list(column)
            elif _has_amounts(column) and (column.role or not re.fullmatch(REMARKS, column.key)):
                unlimited.append(column)
        self._columns.sort(key=lambda pair: pair[0].place)
        if "resource" not in table or all(each.is_numeric for each in table.all("resource")):
            unlimited += table.all("amount")
        if unlimited:
            self._ask_for_capacities(unlimited)

    def _ask_for_capacities(self, columns: Sequence[Column]) -> None:
        titles = [column.title for column in columns]
        for column in columns:
            column.is_ignored = True  # so that the message names it only once
        claim = "looks like a resource" if len(titles) == 1 else "look like resources"
        self._table.doubt(
            f"{listed(titles)} {claim} without a capacity; add a row named capacity or a table of "
            f"resource,capacity, or {ignoring('--ignore-columns', titles)}"
        )

    def _is_chosen(self, column: Column) -> bool:
        """Tell whether the user has said that a column names resources, as people's numbers may."""
        is_named = column.role == "resource" and self._table.is_named("resource")
        return is_named and (not column.is_numeric or bool(re.fullmatch(OWNERS, column.key)))

    def _listed_as(self, column: Column) -> int | None:
        if not self._supply.names or re.fullmatch(INDEX, column.key):
            return None
        bare = re.sub(r"(?i)^(no\.?|number) of |[ _](needed|required|demand)$", "", column.title)
        titles = [column.title, column.title.partition("(")[0].strip(), column.key, bare]
        titles += [bare.removesuffix("s"), f"{bare}s"]
        places = [names.find(title) for title in titles for names in (self._names, self._ids)]
        return next((place for place in places if place is not None), None)

    def _claim_list(self, column: Column) -> None:
        if self._is_chosen(column) or (self._supply.names and self._names_listed_ones(column)):
            column.role = "resource"
            self._lists.append(column)
            return
        self._table.doubt(
            f"{column.title!r} looks like a column of resources that have no capacities; "
            f'if each does one task at a time, pass --column "resource={column.title}", or else '
            "add a table of resource,capacity; if they limit nothing, "
            + ignoring("--ignore-columns", [column.title])
        )

    def _names_listed_ones(self, column: Column) -> bool:
        return bool(column.role) or any(
            self._find(name.strip()) is not None
            for text in set(column.texts())
            for name in re.split(r"[,;\[]", text)
        )

    def _take_capacity_row(self) -> dict[int, float]:
        """Return the capacities that a row of the table states, by the place of their column."""
        table = self._table
        durations = (table.get("duration") or table["most_likely"]).texts()
        rows = {
            row
            for column in [*table.all("task"), *table.all("id")]
            for row, text in enumerate(column.texts())
            if "apacit" in text.lower() or is_nothing(durations[row])
            if _CAPACITY_LABELS.fullmatch(key_of(text))
        }
        if len(rows) > 1:
            raise table.error("there are two rows named capacity", sorted(rows)[1])
        stated = {}
        for row in rows:
            columns = [
                column
                for column in [*table.all("resource"), *table.all("amount"), *table.others()]
                if not re.fullmatch(INDEX, column.key) and not is_nothing(str(column.cells[row]))
                if any(is_number(text.removesuffix("%")) for text in column.texts())
            ]
            for column in columns[: MAX_RESOURCES + 1]:
                cell = replace(column, cells=[column.cells[row]], lines=[table.lines[row]])
                stated[column.place] = float(_amounts(cell, 0, [column, *columns[:10]])[0])
                column.role = "resource"
            table.leave_out([row], None)
            table.notes.append("a row gives the capacities")
        return stated

    def _read_assignments(self, table: Table, references: References) -> None:
        def task(text: str) -> int | None:
            try:
                row = references.find(text)
            except ValueError:
                if self._lists:  # the tasks say the same, and without this doubt
                    return None
                raise
            if row is None:
                raise ValueError(f"{text[:40]!r} is no task")
            return row

        table.settle()
        if not self._supply.names and not self._table.is_named("resource"):
            raise table.error("assignments need a table of resource,capacity beside them")
        rows = table["task"].parsed(task, table["task"].words())
        self._read_names(table["resource"], table.get("amount"), rows)

    def _read_names(
        self, column: Column, amounts: Column | None, rows: Sequence[int | None]
    ) -> None:
        """Add the demands in a column of names. ``rows`` has the task of each cell."""
        is_open = self._is_chosen(column) or not self._supply.names

        @cache
        def parse(cell: str) -> list[tuple[int, float | None]]:
            cell = _DECIMAL_COMMA.sub(r"\1.\2", cell)
            unknown = "{} is not in the table of resources"
            named = parse_list(cell, lambda text: self._need(text, is_open), unknown)
            limited = [resource for resource, _ in named if self._limits(resource)]
            if len(set(limited)) < len(limited):
                raise ValueError(f"{cell[:40]!r} names a resource twice; for two, write Crew[2]")
            return named

        needs = column.parsed(parse, column.texts())
        usual = np.ones(len(needs))
        if amounts:
            # The units of a material, such as "5 tons", are no number.
            pairs = zip(amounts.cells, needs, strict=True)
            cells = [
                cell if any(self._limits(each) for each, _ in need) else "" for cell, need in pairs
            ]
            usual = _amounts(replace(amounts, cells=cells), 1)
        for place, (row, need) in enumerate(zip(rows, needs, strict=True)):
            for resource, amount in need:
                if row is None or not self._limits(resource):
                    continue
                amount = usual[place] if amount is None else amount
                if amount > 1 and resource >= len(self._supply.names) - len(self._unlisted):
                    name = self._supply.names[resource]
                    message = f"this needs {amount:g} of {name!r}; add a table of resource,capacity"
                    raise column.error(message, place)
                by_row = self._by_name.setdefault(resource, {})
                by_row[row] = max(amount, by_row.get(row, 0))

    def _limits(self, resource: int) -> bool:
        return self._supply.capacities[resource] is not None

    def _find(self, name: str) -> int | None:
        place = self._names.find(name)
        return self._ids.find(name) if place is None and name else place

    def _need(self, text: str, is_open: bool) -> tuple[int, float | None] | None:
        """Return the resource and amount of ``Crew[200%]``. If ``is_open``, any name is one."""
        resource = self._find(text)
        if resource is not None:
            return resource, None
        match = next(filter(None, (form.fullmatch(text[:200]) for form in _WITH_AMOUNT)), None)
        name = match["name"].strip() if match else text
        resource = self._find(name)
        if resource is None and is_open:
            resource = self._add(name)
        if resource is None:
            return None
        if not match or not self._limits(resource):
            return resource, None
        number = Decimals([match["amount"]], ",").one(match["amount"].strip("% ") or "nan")
        if not 0 <= number <= MAX_NUMBER:
            raise ValueError(f"the amount in {text[:40]!r} is out of range")
        return resource, number / 100 if "%" in match["amount"] else number

    def _add(self, name: str) -> int | None:
        """Return a resource of which there is one, or None if the text is no single name."""
        if is_nothing(name) or key_of(name) in ("unassigned", "tbd", "tba", "nobody"):
            name = ""
        elif re.search(r"[\n;|,]|^[\[({].*[\])}]$", name):
            return None
        elif re.search(r"\w\w ?([&/+]| and | or ) ?\w\w", name):
            raise ValueError(
                f"{name[:40]!r} could be one resource, several or a choice; divide names by "
                "commas, or add a table of resource,capacity"
            )
        if loosely(name) not in self._unlisted:
            self._unlisted[loosely(name)] = len(self._supply.names)
            self._supply.names.append(name)
            self._supply.capacities.append(1.0 if name else None)
        return self._unlisted[loosely(name)]


def _has_amounts(column: Column) -> bool:
    stated = [text for text in set(column.texts()) if not is_nothing(text)]
    return all(is_number(text.removesuffix("%")) for text in stated)


def _amounts(column: Column, blank: float, beside: Sequence[Column] = ()) -> NDArray[np.float64]:
    """Return amounts of a resource, of which ``200%`` is 2, also under a title in percent."""
    values = column.numbers(blank=np.nan, beside=beside, percent=True)
    if column.unit == "%":
        values = np.where([text.endswith("%") for text in column.texts()], values, values / 100)
    return np.where(np.isnan(values), blank, values)
