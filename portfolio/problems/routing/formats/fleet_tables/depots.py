"""Finds which stops are depots."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name, loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of, listed
from portfolio.problems.routing.data import RoutingData

_WORDS = "(depot|warehouse|hub|base|dc|lager|deposito|entrepot|distribution_cent(re|er))"
_IS_DEPOT = re.compile(rf"(the_|main_)?{_WORDS}(_?\d+)?")
#: A customer may have such a name too, as a Home Depot has.
_MAY_BE_DEPOT = re.compile(r"(^|_)(depot|warehouse)(_|$)")
#: No customer is called just this.
_PLAINLY_DEPOT = re.compile(r"(main_)?depot")
_YES = {"1", "x", "y", "yes", "true", "ja"}


class Depots:
    """Knows a stop by its id or its name, and which stops the table marks as depots."""

    def __init__(self, data: RoutingData, table: Table | None, listed_first: int) -> None:
        """The first ``listed_first`` rows have come from a table of depots."""
        self._data = data
        columns = [] if table is None else [*table.all("id"), *table.all("name")]
        self._labels: list[Sequence[Name]] = [data.stops, *(each.texts() for each in columns)]
        #: The field numbers a depot 0, and its customers from 1.
        self._counts_from_zero = any(each.texts()[:2] == ["0", "1"] for each in columns)
        marked = [row for column in _types(table) for row in _marked(column)]
        self._typed = sorted({*range(listed_first), *marked})
        self._keys = _keys_by_row(self._labels)

    def find(self, name: Name) -> int | None:
        """Return the stop that has an id or a name. Of several rows at one spot, the first."""
        if (stop := self._data.names.find(name)) is not None:
            return stop
        for rows_by_label in self._rows_by_label:
            rows = rows_by_label.get(loosely(name))
            if rows and self._are_one_spot(rows):
                return rows[0]
        return None

    def marked(self, is_idle: NDArray[np.bool_]) -> list[int]:
        """Return the depots by their type, or else by their name. ``is_idle`` have no demand."""
        return _depots_among(self._keys, self._typed, set(np.flatnonzero(~is_idle).tolist()))

    def beside(self, used: Sequence[int], is_idle: NDArray[np.bool_]) -> list[int]:
        """Return the depots that no vehicle uses. A mere name counts only at a used one's spot.

        One that has a demand is a customer, whatever it is marked as.
        """
        if self._typed:
            return [row for row in self._typed if is_idle[row]]
        marked = [row for row in self.marked(is_idle) if is_idle[row]]
        return [row for row in marked if any(self._are_one_spot([row, each]) for each in used)]

    def only(self, is_idle: NDArray[np.bool_]) -> int:
        """Return the depot of the vehicles that name none. Refuse if that is unclear."""
        stops = self._data.stops
        if self._data.start is not None:
            return self._data.start
        marked = self.marked(is_idle)
        if marked and is_idle.all() and self._may_be_a_customer(marked[0]):
            marked = [0, *marked]
        if marked and self._are_one_spot(marked):
            return marked[0]
        if marked:
            raise InputError(
                f"{listed([stops[row] for row in marked])} could each be the depot; choose with "
                "--start, or give each vehicle its own in a column 'Depot'"
            )
        is_alone_idle = not is_idle[1:].any() and len(stops) > 2
        if is_idle[0] and (is_alone_idle or self._counts_from_zero):
            return 0
        if loaded := _depots_among(self._keys, self._typed, busy=()):
            name = stops[loaded[0]]
            raise InputError(
                f"{name!r} has a demand, and so may be a customer; add a row for the depot, "
                f'or say which it is, as in --start "{name}"'
            )
        raise InputError(
            "no stop is named as the depot; add a row for it, or say which it is, "
            f'as in --start "{stops[0]}"'
        )

    def _may_be_a_customer(self, row: int) -> bool:
        """Tell a row further down that has only a name such as ``The Hub`` or ``Home Depot``."""
        is_plain = any(map(_PLAINLY_DEPOT.fullmatch, self._keys[row]))
        return row > 0 and not (self._typed or is_plain or "warehouse" in self._keys[row])

    @cached_property
    def _rows_by_label(self) -> list[dict[str, list[int]]]:
        found: list[dict[str, list[int]]] = [{} for _ in self._labels]
        for rows, labels in zip(found, self._labels, strict=True):
            for row, label in enumerate(labels):
                rows.setdefault(loosely(label), []).append(row)
        return found

    def _are_one_spot(self, rows: Sequence[int]) -> bool:
        return not self._data.legs(np.full(len(rows), rows[0]), np.array(rows)).any()


def likely_depots(table: Table, given: Sequence[str], busy: Collection[int]) -> list[int]:
    """Return the rows that may be depots, before the stops are read. ``busy`` rows have orders."""
    labels = [column.texts() for column in (*table.all("id"), *table.all("name"))]
    keys = _keys_by_row(labels)
    wanted = set(map(loosely, given))
    typed = [row for column in _types(table) for row in _marked(column)]
    found = {row for texts in labels for row, text in enumerate(texts) if loosely(text) in wanted}
    found.update(typed if found else _depots_among(keys, typed, busy))
    return sorted(found) or [row for row, own in enumerate(keys) if "0" in own and row not in busy]


def _keys_by_row(labels: Sequence[Sequence[Name]]) -> list[list[str]]:
    return [[key_of(str(label)) for label in own] for own in zip(*labels, strict=True)]


def _depots_among(
    keys: Sequence[Sequence[str]], typed: Sequence[int], busy: Collection[int]
) -> list[int]:
    """Return the ``typed`` rows, or else those whose ``keys`` name a depot.

    A ``busy`` row is likelier a customer, as a cafe called The Hub is, unless it comes first or is
    called just Depot.
    """

    def rows_named(is_name: Callable[[str], object]) -> list[int]:
        return [row for row, own in enumerate(keys) if any(map(is_name, own))]

    customers = set(busy).difference([0], rows_named(_PLAINLY_DEPOT.fullmatch))
    return (
        [row for row in typed if row not in customers]
        or [row for row in rows_named(_IS_DEPOT.fullmatch) if row not in customers]
        or [row for row in rows_named(_MAY_BE_DEPOT.search) if row not in busy]
    )


def release_unless_marking(table: Table) -> None:
    """Take the role from a column of types that marks no depot."""
    for column in _types(table):
        if not _marked(column):
            column.role = None


def _types(table: Table | None) -> list[Column]:
    return [] if table is None else [*table.all("type"), *table.all("depot")]


def _marked(column: Column) -> list[int]:
    """Return the rows that a column of types, or one of yes and no, marks as depots."""
    keys = list(map(key_of, column.texts()))
    if column.role == "type":
        return [row for row, key in enumerate(keys) if _IS_DEPOT.fullmatch(key)]
    is_flag = set(keys) <= _YES | {"", "0", "n", "no", "false", "nein"}
    return [row for row, key in enumerate(keys) if is_flag and key in _YES]
