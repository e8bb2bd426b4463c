"""Reads the vehicles' own sheets of ``plan.xlsx``, and squares them with its sheet ``Routes``.

The workbook has each route twice, and a dispatcher may edit either. The caption of a vehicle's
sheet ends with a code of the route as it was written, which tells the copy that is unchanged.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from portfolio.core.plain_data import digest
from portfolio.io.cells import as_text
from portfolio.io.names import Name, Names, loosely
from portfolio.io.tables.roles import ColumnChoices, match_header
from portfolio.io.tables.sheets import Sheet, sheets_of_text
from portfolio.io.text import Text
from portfolio.io.workbook_writing import sheet_names
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.files.listed import ListedRoute, ListedStop, VehicleFinder
from portfolio.problems.routing.fleet.files.visit_table import (
    UNSERVED_SHEET,
    VISITS,
    is_named_routes,
    read_one_route,
)
from portfolio.problems.routing.fleet.timetable import fleet_of

_CAPTION = re.compile(r"(?s)(?P<vehicle>.*?)  \|  .*route code: (?P<code>[0-9a-f]{8})")


class _VehicleSheet(NamedTuple):
    sheet: Sheet
    vehicle: Name
    stops: Sequence[ListedStop]  #: by the column ``Order``
    rows: Sequence[ListedStop]  #: as they stand
    code: str | None  #: None if we did not write it for this vehicle


def route_code(instance: RoutingData, stops: Iterable[ListedStop]) -> str:
    """Return a short text that changes with the stops of a route and with their order."""
    names = (stop if isinstance(stop, str) else str(instance.stops[stop]) for stop in stops)
    return digest([loosely(name[:60]) for name in names])[:8]


def is_vehicle_sheet(sheet: Sheet) -> bool:
    """Tell a sheet that a solve has written for one vehicle."""
    return _caption(sheet) is not None


def with_vehicle_sheets(
    instance: RoutingData, text: Text, routes: Sequence[ListedRoute] | None
) -> list[ListedRoute]:
    """Return the routes with any edits on the vehicles' sheets. None is for no ``Routes``."""
    finder = VehicleFinder(fleet_of(instance).vehicles)
    by_label = {route.label: route for route in routes or ()}
    seen: dict[Name, _VehicleSheet] = {}
    for own in _vehicle_sheets(instance, text, list(by_label)):
        first = seen.setdefault(own.vehicle, own)
        if first.stops != own.stops:
            raise own.sheet.error(
                f"this and the sheet {first.sheet.title!r} are both for {own.vehicle}; "
                "delete one, or name it for its vehicle"
            )
        is_unedited = route_code(instance, own.stops) == own.code
        if is_unedited and own.rows != own.stops:
            raise own.sheet.error(
                "the rows have been moved, but not their numbers under 'Order'; "
                "number them anew, or sort by that column"
            )
        listed = by_label.get(own.vehicle)
        stops = listed.stops if listed else []
        if routes is not None and is_unedited:
            continue
        has_no_rival = routes is None or (listed is None and own.code is None)
        if has_no_rival or route_code(instance, stops) == own.code:
            by_label[own.vehicle] = ListedRoute(own.vehicle, finder.kind(own.vehicle), own.stops)
        else:
            _refuse_disagreement(instance, own, stops)
    return list(by_label.values())


def _vehicle_sheets(instance: RoutingData, text: Text, labels: list[Name]) -> list[_VehicleSheet]:
    """Return the sheets that have our caption, or else the name of a vehicle."""
    known = Names(list(dict.fromkeys([*labels, *map(str, fleet_of(instance).vehicles.names)])))
    found = []
    for sheet in sheets_of_text(text):
        caption = _caption(sheet)
        vehicle: Name | None = caption["vehicle"] if caption else None
        code = caption["code"] if caption else None
        place = known.find(sheet.title)
        has_our_name = caption is not None and sheet_names([str(vehicle)]) == [sheet.title]
        is_overview = caption is None and (is_named_routes(sheet) or sheet.title == UNSERVED_SHEET)
        if place is not None and not has_our_name and not is_overview:
            vehicle = known.names[place]
            code = None
        header = None if vehicle is None else match_header(sheet, VISITS, ColumnChoices())
        if vehicle is None or header is None or header.missing:
            continue
        if (place := known.find(vehicle)) is not None:
            vehicle = known.names[place]  # as the sheet Routes spells it
        stops, rows = read_one_route(instance, header, vehicle)
        found.append(_VehicleSheet(sheet, vehicle, stops, rows, code))
    return found


def _caption(sheet: Sheet) -> re.Match[str] | None:
    first_cells = (as_text(cells[0]) for _, cells in sheet.first_records[:3])
    return next(filter(None, map(_CAPTION.fullmatch, first_cells)), None)


def _refuse_disagreement(
    instance: RoutingData, own: _VehicleSheet, listed: Sequence[ListedStop]
) -> None:
    depots = set(fleet_of(instance).depots.tolist())
    here, there = ([x for x in stops if x not in depots] for stops in (own.stops, listed))
    for order, pair in enumerate(zip_longest(here, there), 1):
        if pair[0] != pair[1]:
            one, other = (instance.stops[x] if isinstance(x, int) else x or "missing" for x in pair)
            raise own.sheet.error(
                f"stop {order} of {own.vehicle} is {one} here, but {other} on the sheet 'Routes'; "
                "make the two agree, or delete the sheet that is out of date"
            )
