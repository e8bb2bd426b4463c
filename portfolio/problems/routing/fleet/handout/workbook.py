"""``plan.xlsx``: who is left out, the vehicles, all routes, and a sheet for each driver."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from portfolio.io.listings import Listing
from portfolio.io.workbook_writing import seconds_for_workbook, workbook_bytes
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import Fleet
from portfolio.problems.routing.fleet.files.vehicle_sheets import route_code
from portfolio.problems.routing.fleet.handout import listings
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.overview import overview_of, route_facts
from portfolio.problems.routing.fleet.timetable import fleet_of

FILE = "plan.xlsx"
#: A larger plan has no workbook, which would take longer to write than many a search.
_MOST_STOPS = 50_000
#: With more routes, the filter of the sheet Routes stands in for their own sheets.
_MOST_SHEETS = 1000
#: How many columns a route has without a clock and without loads, and what those add.
_PLAIN_COLUMNS = 4
_COLUMNS_OF_CLOCK = 6
_COLUMNS_PER_LOAD = 2
#: A guess at the stops of a route, for routes that no capacity cuts shorter.
_USUAL_STOPS = 20


def is_wanted(instance: RoutingData) -> bool:
    """Tell whether a solve writes the workbook: for a user's plan, but not for a benchmark's."""
    return instance.solution_format == "table" and instance.size <= _MOST_STOPS


def plan_workbook(dispatch: Dispatch) -> bytes:
    """Return the workbook. It can be read back as a solution, with any edits."""
    sheets = []
    if len(dispatch.unserved):
        # As the first sheet, it is the one that the workbook opens on.
        customers = len(dispatch.fleet.customers)
        caption = f"Not served by this plan: {len(dispatch.unserved)} of {customers} stops"
        sheets.append(replace(listings.unserved_listing(dispatch), caption=caption))
    caption = _in_one_line(overview_of(dispatch).facts)
    sheets.append(replace(listings.vehicle_listing(dispatch), caption=caption))
    visits = listings.visit_listing(dispatch)
    sheets.append(visits.only(np.flatnonzero(dispatch.is_customer).tolist()))
    if len(dispatch.timetables) <= _MOST_SHEETS:
        sheets += _drivers_sheets(dispatch, visits.without({"Vehicle"}))
    return workbook_bytes(dispatch.instance.name, sheets)


def seconds_to_write(instance: RoutingData) -> float:
    """Return about how long ``plan_workbook`` takes."""
    fleet = fleet_of(instance)
    columns = _PLAIN_COLUMNS + _COLUMNS_PER_LOAD * len(fleet.loads)
    columns += len(instance.extras) + len(listings.coordinate_titles(instance))
    if fleet.timing is not None:
        columns += _COLUMNS_OF_CLOCK
    routes = min(_likely_routes(fleet), _MOST_SHEETS)
    # A customer is on two sheets. A route adds its depots, a header, and a row among the vehicles.
    rows = 2 * instance.size + 4 * routes
    return seconds_for_workbook(rows * columns, routes)


def _drivers_sheets(dispatch: Dispatch, visits: Listing) -> list[Listing]:
    sheets = []
    for route, rows in enumerate(dispatch.visits_by_route):
        name = str(dispatch.timetables[route].vehicle)
        code = route_code(dispatch.instance, dispatch.timetables[route].route.stops.tolist())
        caption = f"{name}  |  {_in_one_line(route_facts(dispatch, route))}  |  route code: {code}"
        sheets.append(replace(visits.only(rows, name), caption=caption))
    return sheets


def _in_one_line(facts: Mapping[str, str]) -> str:
    return "  |  ".join(f"{label}: {text}" for label, text in facts.items())


def _likely_routes(fleet: Fleet) -> int:
    """Guess how many routes a plan has, before there is one."""
    largest = fleet.vehicles.capacity.max(axis=0)
    full_vehicles = fleet.demand.sum(axis=0)[largest > 0] / largest[largest > 0]
    routes = full_vehicles.max(initial=len(fleet.customers) / _USUAL_STOPS)
    return int(min(routes + 1, fleet.vehicles.count.sum(), len(fleet.customers)))
