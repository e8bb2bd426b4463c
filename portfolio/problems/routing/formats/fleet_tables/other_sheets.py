"""Joins a sheet of depots to the stops, and refuses other sheets that speak of loads or limits."""

from dataclasses import replace

from portfolio.io.tables.column import Column
from portfolio.io.tables.dates import Dates
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of, listed, words_of
from portfolio.problems.family import ReadOptions
from portfolio.problems.routing.formats import stop_tables
from portfolio.problems.routing.formats.fleet_tables.hours import periods_of, points_in
from portfolio.problems.routing.formats.load_titles import measure_of, names_a_limit
from portfolio.problems.routing.formats.table_kinds import STOP_LIST

_BREAKS = {"break", "breaks", "lunch"}
_LABEL_ROLES = ("id", "name")
_COORDINATE_ROLES = ("x", "y", "z", "lat", "lon", "coordinates", "lon_lat")


def put_depots_first(stops: Table, depots: Table, options: ReadOptions) -> None:
    """Add the rows of a table of depots to the top of the stops, column by column."""
    _check_depots(stops, depots, options)
    names = (depots.get("name") or depots["id"]).words()
    for column in depots.columns:
        if column.role and column.role not in (*_LABEL_ROLES, *stops.roles):
            added = replace(column, place=len(stops.columns), cells=[""] * len(stops))
            stops.columns.append(added)

    def cells_for(column: Column) -> list[str]:
        own = depots.get(column.role) if column.role else None
        if own is not None:
            return own.texts()
        return names if column.role in _LABEL_ROLES else [""] * len(depots)

    stops.put_first([cells_for(column) for column in stops.columns])


def _check_depots(stops: Table, depots: Table, options: ReadOptions) -> None:
    """Report a fault in the depots on their own sheet, and refuse what cannot be joined."""
    depots.settle()
    if stop_tables.naming_column(stops) is None:
        raise stops.error("beside a table of depots, the stops need a column of names")
    has_other_axes = any((role in stops) != (role in depots) for role in _COORDINATE_ROLES)
    has_other_hours = any(
        "window" in one and ("opens" in other or "closes" in other)
        for one, other in ((stops, depots), (depots, stops))
    )
    has_other_units = any(
        column.unit != stops[column.role].unit
        for column in depots.columns
        if column.role and column.role in stops and column.role not in _LABEL_ROLES
    )
    if has_other_axes or has_other_hours or has_other_units:
        raise depots.error(
            f"give the depots the columns of coordinates and hours that {stops.sheet.title!r} has"
        )
    stop_tables.read_coordinates(depots, options.format)
    for column in periods_of(depots, "opens", "closes", "window").columns:
        points_in(column, Dates(column.cells, options.get("date_order")))


def refuse_unread_limits(tables: Tables) -> None:
    """Refuse a sheet that has no part, but states amounts or limits, as one of settings does."""
    unread = [sheet for sheet in tables.sheets(STOP_LIST) if not tables.has_read(sheet)]
    sheets = [] if tables.is_picked else list(filter(_states_limits, [*tables.strangers, *unread]))
    if paired := next(filter(_pairs_stops, sheets), None):
        raise paired.error(
            "this seems to state pickups paired with deliveries, which we do not honour"
        )
    if sheets:
        titles = [sheet.title for sheet in sheets]
        raise sheets[0].error(
            f"the loads or limits in {listed(titles)} are not honoured; move them to the stops or "
            "the vehicles, or if these are the day's orders, name the sheet 'Orders'. "
            f"To solve without them, {ignoring('--ignore-sheets', titles)}"
        )


def _pairs_stops(sheet: Sheet) -> bool:
    return any(key_of(title).startswith(("pickup", "pick_up")) for title in sheet.top[0][1])


def _states_limits(sheet: Sheet) -> bool:
    rows = [cells for _, cells in sheet.top]
    numbered = [cells for cells in rows if any(cell[:1].isdigit() for cell in cells[1:])]
    if not numbered:
        return False
    labels = [*rows[0], *(cells[0] for cells in numbered)]
    is_limit = any(names_a_limit(label) or _BREAKS & {*words_of(label)} for label in labels)
    return is_limit or any(measure_of(title).sounds_like_a_load for title in rows[0])
