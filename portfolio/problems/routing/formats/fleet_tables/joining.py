"""Joins sheets of orders or hours to the stops, and a sheet of drivers to the vehicles."""

import re
from collections.abc import Sequence

from portfolio.io.names import loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.formats.fleet_tables.depots import likely_depots
from portfolio.problems.routing.formats.fleet_tables.own_depots import has_own_depots
from portfolio.problems.routing.formats.load_titles import measure_of
from portfolio.problems.routing.formats.table_kinds import (
    DEPOTS,
    DETAILS,
    DRIVER_SHEETS,
    HOUR_SHEETS,
    STOP_LIST,
    VEHICLES,
    name_key,
)

#: Titles that may number the orders as well as name their stops.
_VAGUE_KEYS = {"id", "no", "nr", "code", "name", "title", "label", "type"}
#: A second column with such a role only describes its rows, and is handed back.
_DESCRIBING_ROLES = {"id", "name", "type", "depot", "vehicle"}


def is_detail(sheet: Sheet) -> bool:
    """Tell a sheet of orders or hours that has no coordinates."""
    return bool(DETAILS.shape and DETAILS.shape(sheet))


def detail_sheets(tables: Tables, stops: Table | None) -> list[Sheet]:
    """Return the sheets of orders or hours beside the stops. Those of hours come first."""
    if stops is None:
        return []
    sheets = [*tables.sheets(DETAILS), *filter(is_detail, tables.sheets(STOP_LIST))]
    return sorted((each for each in sheets if each is not stops.sheet), key=_lists_orders)


def has_hours_apart(tables: Tables, stops: Table | None) -> bool:
    """Tell whether a sheet of its own says when the stops are open."""
    return not all(map(_lists_orders, detail_sheets(tables, stops)))


def _lists_orders(sheet: Sheet) -> bool:
    return not HOUR_SHEETS.fullmatch(name_key(sheet))


def join_details(
    tables: Tables, stops: Table, vehicles: Table | None, options: ReadOptions
) -> set[str]:
    """Give the stops their hours, and a row for each order.

    Return the ids and names, loosely, of the stops that are left out as they have no order.
    """
    sheets = detail_sheets(tables, stops)
    of_orders = list(filter(_lists_orders, sheets))
    if len(of_orders) > 1:
        raise of_orders[1].error(
            f"both this and {of_orders[0].title!r} list orders; set one aside with --ignore-sheets"
        )
    left_out: set[str] = set()
    for sheet in sheets:
        details = tables.table(sheet, DETAILS)
        key, targets = _matched(details, stops, ("name", "id"), "stop")
        if sheet in of_orders:
            depots = likely_depots(stops, _given_depots(vehicles, options), set(targets))
            is_elsewhere = tables.sheets(DEPOTS) or (vehicles and has_own_depots(vehicles))
            if not depots and not is_elsewhere:
                depots = _first_without_order(stops, targets)
            left_out = _join_orders(stops, details, key, targets, depots)
        else:
            _join_one_each(stops, details, key, targets, "a second time window")
    return left_out


def _first_without_order(stops: Table, targets: Sequence[int]) -> list[int]:
    """Return the first row, which may be the depot unless others have no order either."""
    if set(range(1, len(stops))).difference(targets):
        raise stops.error(
            "no stop is named as the depot; add a row for it, or say which it is with --start"
        )
    return [0]


def refuse_orders_of_a_tour(tables: Tables, stops: Table | None) -> None:
    """A tour visits every row, which is not what a sheet of orders beside it asks for."""
    for sheet in [] if tables.is_picked else detail_sheets(tables, stops):
        raise sheet.error(
            "these seem to be orders, but there are no vehicles; add a table of them or pass "
            "--capacity, or for a tour of every stop, " + ignoring("--ignore-sheets", [sheet.title])
        )


def vehicle_table(tables: Tables) -> Table | None:
    """Return the table of vehicles, with the columns of a sheet of drivers if that has shifts."""
    sheets = tables.sheets(VEHICLES)
    of_drivers = [sheet for sheet in sheets if name_key(sheet) in DRIVER_SHEETS]
    if len(sheets) != 2 or len(of_drivers) != 1:
        sheet = tables.sheet(VEHICLES)
        return tables.table(sheet) if sheet else None
    vehicles = tables.table(next(sheet for sheet in sheets if sheet not in of_drivers))
    drivers = tables.table(of_drivers[0])
    key, targets = _matched(drivers, vehicles, ("vehicle",), "vehicle")
    _join_one_each(vehicles, drivers, key, targets, "a second shift")
    return vehicles


def _given_depots(vehicles: Table | None, options: ReadOptions) -> list[str]:
    columns = [*vehicles.all("depot"), *vehicles.all("end_depot")] if vehicles else []
    ends = (options.get(end) for end in ("start", "end"))
    given = [str(end) for end in ends if end is not None]
    return given + [text for column in columns for text in column.texts() if text]


def _labels(table: Table, roles: Sequence[str]) -> list[Column]:
    """Return the columns that have one of these roles or their titles, the likeliest first."""
    rivals = [column for role in roles for column in table.rivals(role)]
    return list(dict.fromkeys([*(each for role in roles for each in table.all(role)), *rivals]))


def _matched(
    details: Table, main: Table, roles: Sequence[str], noun: str
) -> tuple[Column, list[int]]:
    """Return the column that names rows of the main table, and the row that each cell names."""
    if len(details) == 0:
        details.settle()
    labels = _labels(main, roles[::-1]) or main.others()[:1]
    keys = _labels(details, roles)
    keys += [each for each in details.others() if any(each.key == own.key for own in labels)]
    if not any(key.key not in _VAGUE_KEYS for key in keys):
        # Words that match show the column, whatever its title. Numbers could match by chance.
        keys += [each for each in details.others() if each not in keys and not each.is_numeric]
    names = {column: list(map(loosely, column.texts())) for column in (*labels, *keys)}

    def matches(pair: tuple[Column, Column]) -> int:
        return len((set(names[pair[0]]) & set(names[pair[1]])) - {""})

    pairs = [(key, label) for key in keys for label in labels if matches((key, label))]
    if not pairs:
        raise details.error(
            f"no column names the {noun}s of {main.sheet.title!r}; "
            f"if one does, pass --column {roles[-1]}=TITLE"
        )
    telling = [pair for pair in pairs if pair[0].key not in _VAGUE_KEYS]
    # Of two that fit, the one with the same title is meant.
    key, label = max(telling or pairs, key=lambda x: (matches(x), x[0].key == x[1].key))
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names[label]):
        rows.setdefault(name, []).append(row)

    def row_of(text: str) -> int:
        found = rows.get(loosely(text), [])
        if len(found) != 1:
            count = "several rows" if found else "no row"
            raise ValueError(f"{main.sheet.title!r} has {count} for {text[:40]!r}")
        return found[0]

    return key, key.parsed(row_of, key.words())


def _join_one_each(
    main: Table, details: Table, key: Column, targets: Sequence[int], unhonoured: str
) -> None:
    rows: list[int | None] = [None] * len(main)
    for row, target in enumerate(targets):
        if rows[target] is not None:
            name = key.texts()[row]
            raise key.error(f"{name!r} has two rows, and we do not honour {unhonoured}", row)
        rows[target] = row
    _join(main, details, key, rows)


def _join_orders(
    stops: Table, orders: Table, key: Column, targets: Sequence[int], depots: Sequence[int]
) -> set[str]:
    by_stop: list[list[int | None]] = [[] for _ in range(len(stops))]
    for order, stop in enumerate(targets):
        by_stop[stop].append(order)
    for depot in depots:
        by_stop[depot] = by_stop[depot] or [None]
    idle = [stop for stop, own in enumerate(by_stop) if not own]
    _refuse_loads_without_orders(stops, orders, idle)
    texts = [column.texts() for column in stops.columns]
    left_out = {loosely(cells[stop]) for cells in texts for stop in idle}
    stops.take([stop for stop, own in enumerate(by_stop) for _ in own], idle, "no order")
    _join(stops, orders, key, [order for own in by_stop for order in own])
    return left_out


def _refuse_loads_without_orders(stops: Table, orders: Table, idle: Sequence[int]) -> None:
    """Stops with loads of their own are the orders, and the other sheet may be an old one."""
    for column in (*stops.all("demand"), *stops.others()):
        if measure_of(column.title).sounds_like_a_load and column.is_numeric:
            texts = column.texts()
            for row in (row for row in idle if re.search("[1-9]", texts[row])):
                aside = ignoring("--ignore-sheets", [orders.sheet.title])
                raise column.error(
                    f"this stop has a load under {column.title!r}, but no order in "
                    f"{orders.sheet.title!r}; move the loads there, or to serve all, {aside}",
                    row,
                )


def _join(main: Table, details: Table, key: Column, rows: Sequence[int | None]) -> None:
    key.role = "vehicle" if main.kind is VEHICLES else "id"
    for column in details.columns:
        if column is key or column.role is None:
            continue
        role = main.kind.role(column.role)
        is_vehicles_depot = main.kind is VEHICLES and column.role == "depot"
        if column.role in _DESCRIBING_ROLES and not is_vehicles_depot:
            column.role = None
        elif column.role in main and role and not role.repeats:
            raise details.error(
                f"both {column.title!r} and {main[column.role].title!r} in {main.sheet.title!r} "
                f"give the role {column.role}; keep one of them"
            )
    main.join(details, key, rows)
