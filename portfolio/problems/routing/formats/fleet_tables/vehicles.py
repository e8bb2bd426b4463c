"""Reads a table of vehicles, apart from their capacities and shifts."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.cells import as_text
from portfolio.io.names import Name, loosely
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import MAX_COUNT, make_vehicles
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers, Vehicles
from portfolio.problems.routing.formats.choices import last_depot
from portfolio.problems.routing.formats.fleet_tables.depots import Depots
from portfolio.problems.routing.formats.load_titles import names_a_limit
from portfolio.problems.routing.formats.stop_tables import told_apart

_NOWHERE = {"none", "open", "any", "anywhere", "no", "no_return", "last_stop"}
_YES = {"yes", "y", "true", "1", "x", "ja"}
_NO = {"no", "n", "false", "0", "nein"}
#: From here on, a number is likelier to be painted on a vehicle than to count those of a type.
_LEAST_FLEET_NUMBER = 50
_UNLIMITED = {"unlimited", "any", "inf", "no_limit"}
_LIMIT_TITLE = re.compile(r"capacity|payload|^shift_(start|end)|^max_(load|weight|stops)")
_SAY_WHETHER = {"available", "active", "in_use", "in_service", "enabled"}
#: The titles of a column that may hold a place as well as a time, by the role that it then has.
_PLACE_TITLES = {
    "depot": re.compile(r"(starts?|begins?|leaves?)(_(at|from))?|from"),
    "end_depot": re.compile(r"(ends?|finish|finishes|returns?)(_(at|to))?|to"),
}


def read_vehicles(
    table: Table,
    data: RoutingData,
    depots: Depots,
    common_depot: Callable[[], int],
    capacity: Numbers,
) -> Vehicles:
    """Return a kind of vehicle for each row, without shifts.

    ``data`` is a tour, whose ends hold for the vehicles that state none. ``common_depot`` is asked
    only if a vehicle names no depot.
    """
    named = _stops_in(table.get("depot"), depots) or [None] * len(table)
    common = common_depot() if None in named else NO_DEPOT
    starts = [common if stop is None else stop for stop in named]
    fixed_cost = _money(table["fixed_cost"]) if "fixed_cost" in table else np.zeros(1)
    if fixed_cost.any():
        table.notes.append("a fixed cost is added to that of the legs, as if in their unit")
    counts = [1]
    if "count" in table:
        _refuse_unticked(table["count"])
        counts = table["count"].parsed(lambda cell: _count(as_text(cell), data.size))
    return make_vehicles(
        _names(table),
        start=starts,
        end=_ends(table, data, depots, starts),
        count=counts,
        capacity=capacity,
        fixed_cost=fixed_cost,
        extras=table.extras(),
    )


def claim_depots(table: Table, stops: Table) -> None:
    """Take a column such as ``Start`` or ``Finish at`` for the depots, if it names a stop."""
    labels = (*stops.all("id"), *stops.all("name"))
    names = {loosely(text) for column in labels for text in column.texts() if text}
    for role, title in _PLACE_TITLES.items():
        for column in table.columns:
            is_free = not column.is_ignored and not (column.role and table.is_named(column.role))
            if role not in table and is_free and title.fullmatch(column.key):
                words = (text for text in column.texts() if not is_number(text))
                if not names.isdisjoint(map(loosely, words)):
                    column.role = role


def claim_numbers(table: Table) -> None:
    """Take a column such as ``Number`` for a count only if it cannot be the vehicles' names."""
    has_types = "vehicle" in table and table["vehicle"].key.endswith("type")
    for column in table.others() if has_types and "count" not in table else ():
        # A first column of that title numbers the rows.
        if column.key in ("no", "nr") and column.place > table["vehicle"].place:
            column.role = "count"
    count = table.get("count")
    if count is None or table.is_named("count") or count.key not in ("number", "no", "nr"):
        return
    texts = count.texts()
    are_distinct = len(set(texts)) == len(texts) > 1
    if not count.is_numeric:
        count.role = None if "vehicle" in table else "vehicle"
    elif are_distinct and not (has_types and _lists_types(table, count)):
        table.doubt(
            f"{count.title!r} could count the vehicles or name them; pass "
            f'--column "count={count.title}" or --column "vehicle={count.title}"'
        )


def leave_out_totals(table: Table) -> None:
    """Leave out a last row that only adds up the others, though it is not named ``Total``."""
    if len(table) < 3:
        return
    name = table["vehicle"].texts()[-1] if "vehicle" in table else None
    if name is None or (name and not re.search(r"(?i)\b(total|fleet|sum|all)\b", name)):
        return
    for column in table.all("capacity"):
        with suppress(InputError):
            *amounts, last = column.numbers(blank=0)
            if last and math.isclose(sum(amounts), last):
                table.leave_out([len(table) - 1], "totals")
                return


def refuse_titles_down(table: Table) -> None:
    """Refuse a table that has a column for each vehicle, whose limits would pass for names."""
    has_limits = any(names_a_limit(column.title) for column in table.columns)
    if has_limits or len(table.roles) > 1:
        return
    for row, text in enumerate(table.columns[0].texts()):
        if _LIMIT_TITLE.search(key_of(text)):
            message = f"{text!r} begins a row; give each vehicle a row, and each limit a column"
            raise table.error(message, row)


def _lists_types(table: Table, count: Column) -> bool:
    """Tell ``Van, 3`` and ``Truck, 1`` from vehicles that have a number and a type."""
    types = table["vehicle"].texts()
    is_small = count.numbers(blank=1).max() < _LEAST_FLEET_NUMBER
    return bool(is_small) and len(set(types)) == len(types) and count.place > table["vehicle"].place


def _names(table: Table) -> Sequence[Name]:
    given = table["vehicle"].texts() if "vehicle" in table else [""] * len(table)
    if given == [""]:
        return ["vehicle"]
    return told_apart([name or f"vehicle {row}" for row, name in enumerate(given, 1)])


def _money(column: Column) -> Numbers:
    """Return amounts that may have the sign of a currency."""
    cells = [cell.strip("£$€ \xa0") if isinstance(cell, str) else cell for cell in column.cells]
    return replace(column, cells=cells).numbers(blank=0)


def _refuse_unticked(column: Column) -> None:
    """Beside ticks, an empty cell is likelier to mean no than one vehicle."""
    texts = column.texts()
    has_ticks = any(key_of(text) in _YES - {"1"} for text in texts)
    if has_ticks or column.key in _SAY_WHETHER:
        is_empty = np.array([is_nothing(text) for text in texts])
        column.refuse(is_empty, f"{column.label} is empty; write yes or no")


def _count(text: str, size: int) -> int:
    key = key_of(text)
    if is_nothing(text) or key in _YES:
        return 1
    if key in _NO:
        return 0
    if key in _UNLIMITED:
        return size
    whole = text.removesuffix(".0")
    if not whole.isdecimal() or int(whole[:9]) > MAX_COUNT:
        raise ValueError(f"expected a whole number from 0 to {MAX_COUNT}, found {text[:30]!r}")
    return int(whole)


def _stops_in(column: Column | None, depots: Depots) -> list[int | None]:
    """Return the stop that each cell names, or None where it names none."""

    def stop(text: str) -> int | None:
        found = depots.find(text) if text else None
        if found is not None:
            return found
        if column and column.role == "end_depot" and key_of(text) in _NOWHERE:
            return NO_DEPOT
        if not is_nothing(text):
            raise ValueError(f"no stop is named {text[:40]!r}; a depot needs a row among the stops")
        return None

    if column is None:
        return []
    texts = column.texts()
    return column.parsed(stop, texts)


def _ends(table: Table, data: RoutingData, depots: Depots, starts: Sequence[int]) -> list[int]:
    named = _stops_in(table.get("end_depot"), depots) or [None] * len(table)
    returns = table["returns"].parsed(_yes_or_no) if "returns" in table else [None] * len(table)
    ends = []
    for row, (start, end, does_return) in enumerate(zip(starts, named, returns, strict=True)):
        if end is None and does_return is None:
            end = last_depot(data, start)
        elif end is None:
            end = start if does_return else NO_DEPOT
        elif (
            does_return is not None
            and does_return != (end != NO_DEPOT)
            and end in (start, NO_DEPOT)
        ):
            titles = f"{table['end_depot'].title!r} and {table['returns'].title!r}"
            raise table.error(f"{titles} disagree on whether this vehicle returns", row)
        ends.append(end)
    return ends


def _yes_or_no(cell: object) -> bool | None:
    text = str(cell).strip().removesuffix(".0")
    if is_nothing(text):
        return None
    if key_of(text) not in _YES | _NO:
        raise ValueError(f"expected yes or no, found {text[:30]!r}")
    return key_of(text) in _YES
