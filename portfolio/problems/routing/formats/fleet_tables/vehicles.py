"""Reads a table of vehicles, apart from their capacities and shifts."""

from collections.abc import Callable, Sequence

import numpy as np

from portfolio.io.cells import as_text
from portfolio.io.names import Name
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import MAX_COUNT, make_vehicles
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers, Vehicles
from portfolio.problems.routing.formats.choices import last_depot
from portfolio.problems.routing.formats.fleet_tables.depots import Depots
from portfolio.problems.routing.formats.stop_tables import told_apart

_NOWHERE = {"none", "open", "any", "anywhere", "no", "no_return", "last_stop"}
_YES = {"yes", "y", "true", "1", "x", "ja"}
_NO = {"no", "n", "false", "0", "nein"}
#: From here on, a number is likelier to be painted on a vehicle than to count those of a type.
_LEAST_FLEET_NUMBER = 50
_UNLIMITED = {"unlimited", "any", "inf", "no_limit"}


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
    fixed_cost = table["fixed_cost"].numbers(blank=0) if "fixed_cost" in table else np.zeros(1)
    if fixed_cost.any():
        table.notes.append("a fixed cost is added to that of the legs, as if in their unit")
    counts = [1]
    if "count" in table:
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
