"""Reads a plan from a table with a row for each visit, such as ``routes.csv`` or ``plan.xlsx``."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from portfolio.io.names import Name, loosely
from portfolio.io.tables.guards import unguarded
from portfolio.io.tables.roles import ColumnChoices, Header, Role, TableKind, match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import MAX_STOPS
from portfolio.problems.routing.fleet.files.listed import (
    ListedRoute,
    ListedStop,
    VehicleFinder,
    find_stop,
)
from portfolio.problems.routing.fleet.timetable import fleet_of

#: What stands in place of an order beside the depots on a vehicle's sheet.
FIRST_VISIT = "start"
LAST_VISIT = "end"
UNSERVED_SHEET = "Unserved"
VISITS = TableKind(
    "visits",
    [
        Role("vehicle", "vehicle van truck route driver"),
        Role("stop", "stop stop_id id customer name"),
        Role("order", "order position sequence seq"),
        Role("unserved", "unserved"),
    ],
    required=["stop"],
    max_rows=3 * MAX_STOPS,  # at worst, each customer has a vehicle and two rows for its depot
)


class _Visit(NamedTuple):
    row: int
    stop: ListedStop
    order: float  #: NaN if none is given


def is_named_routes(sheet: Sheet) -> bool:
    """Tell the sheet of a workbook that has the visits of all vehicles."""
    return key_of(sheet.name or "") == "routes"


def header_of_visits(instance: RoutingData, sheets: Sequence[Sheet]) -> Header | None:
    """Return the header of the table of visits. In a workbook, ``Routes`` comes before others."""
    named = list(filter(is_named_routes, sheets))
    has_one_vehicle = fleet_of(instance).vehicles.count.sum() == 1
    for sheet in named or [each for each in sheets if each.name != UNSERVED_SHEET]:
        header = match_header(sheet, VISITS, ColumnChoices())
        if header and not header.missing and (has_one_vehicle or "vehicle" in header.places):
            return header
    return None


def read_visits(instance: RoutingData, header: Header) -> list[ListedRoute]:
    """Return the routes. The column ``order`` decides, and else the order of the rows."""
    vehicles = fleet_of(instance).vehicles
    table = Table(header, names={*map(str, vehicles.names), *map(str, instance.stops)})
    stops = _texts(table, "stop")
    labels = _texts(table, "vehicle")
    if "vehicle" not in header.places:
        labels = [str(vehicles.names[0])] * len(table)
    orders = _orders(table)

    known_labels = set(map(str, vehicles.names))
    first_spelling: dict[str, str] = {}
    visits: dict[str, list[_Visit]] = {}
    for row, (name, label, order) in enumerate(zip(stops, labels, orders, strict=True)):
        is_ordered = not math.isnan(order)
        if not name and not is_ordered:
            continue  # a heading, or a row of totals
        if not name:
            raise table.error("the stop is missing", row)
        if not label:
            if is_ordered or not header.places.keys() & {"order", "unserved"}:
                raise table.error(
                    f"stop {name} has no vehicle; name one, or delete the row to leave it out", row
                )
            continue
        if label not in known_labels:
            label = first_spelling.setdefault(loosely(label), label)
        visits.setdefault(label, []).append(_Visit(row, find_stop(instance, name), order))

    finder = VehicleFinder(vehicles)
    depots = set(fleet_of(instance).depots.tolist())
    return [
        ListedRoute(label, finder.kind(label), _in_order(table, label, own, depots))
        for label, own in visits.items()
    ]


def read_one_route(
    instance: RoutingData, header: Header, vehicle: Name
) -> tuple[list[ListedStop], list[ListedStop]]:
    """Return the stops on one vehicle's sheet: by the column ``order``, and as the rows stand."""
    table = Table(header)
    marks = enumerate(_texts(table, "order"))
    table.leave_out([row for row, mark in marks if mark in (FIRST_VISIT, LAST_VISIT)], None)
    visits = []
    for row, (name, order) in enumerate(zip(_texts(table, "stop"), _orders(table), strict=True)):
        if name:
            visits.append(_Visit(row, find_stop(instance, name), order))
        elif not math.isnan(order):
            raise table.error("the stop is missing", row)
    depots = set(fleet_of(instance).depots.tolist())
    return _in_order(table, vehicle, visits, depots), [visit.stop for visit in visits]


def _orders(table: Table) -> list[float]:
    if "order" not in table:
        return [math.nan] * len(table)
    return list(table["order"].numbers(blank=math.nan).tolist())


def _texts(table: Table, role: str) -> list[str]:
    if role not in table:
        return [""] * len(table)
    return list(map(unguarded, table[role].texts()))


def _in_order(
    table: Table, vehicle: Name, visits: list[_Visit], depots: set[int]
) -> list[ListedStop]:
    """Return a vehicle's stops in the order of travel. Refuse one that could be meant two ways."""
    ordered = [visit for visit in visits if not math.isnan(visit.order)]
    if all(one.order <= other.order for one, other in pairwise(ordered)):
        # The rows agree with the numbers, so a row that was put in belongs where it stands.
        return [visit.stop for visit in visits]
    unordered = [visit for visit in visits if math.isnan(visit.order)]
    if unordered:
        raise table.error(f"this stop of {vehicle} has no order; give it one", unordered[0].row)

    # A stop that was added at the end may have been given the number of the return to the depot.
    lowest = min(visit.order for visit in visits)
    visits = sorted(visits, key=lambda x: (x.order, (x.stop in depots) == (x.order > lowest)))
    for one, other in pairwise(visit for visit in visits if visit.stop not in depots):
        if one.order == other.order:
            raise table.error(
                f"{vehicle} has two stops with the order {one.order:g}; number them anew", other.row
            )
    return [visit.stop for visit in visits]
