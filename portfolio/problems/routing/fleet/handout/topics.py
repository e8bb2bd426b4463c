"""What a report shows of a plan: all routes, the day, and then a page for each vehicle."""

from dataclasses import replace
from datetime import datetime, time
from functools import partial

import numpy as np

from portfolio.core.charts import Chart, Hint
from portfolio.core.topics import Topic
from portfolio.io.listings import Listing
from portfolio.problems.routing.flat_map import FlatMap, flat_map
from portfolio.problems.routing.fleet.data import Indices
from portfolio.problems.routing.fleet.handout import listings, workbook
from portfolio.problems.routing.fleet.handout.colours import colour_of
from portfolio.problems.routing.fleet.handout.day import BAR_HEIGHT, Day, draw_day
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.handout.fleet_map import draw_fleet, fleet_map_inches
from portfolio.problems.routing.fleet.handout.overview import route_facts
from portfolio.problems.routing.fleet.handout.route_layout import DISC, RouteLayout
from portfolio.problems.routing.fleet.handout.route_map import draw_route, route_map_inches

#: Every vehicle has a page, unless the plan has more routes or stops. Then only the first few do.
_MOST_PAGES = 100
_MOST_STOPS_ON_PAGES = 2500
_FIRST_FEW = 10
#: A chart of the whole plan has tooltips for up to so many stops.
_MOST_HINTS = 500
#: About what share of the map's extent the cross of an unserved stop takes.
_CROSS_SHARE = 0.03


def topics_of(dispatch: Dispatch) -> list[Topic]:
    """Return the parts of the report. The charts are drawn only when they are shown."""
    whole = flat_map(dispatch.instance)
    visits = _for_report(listings.visit_listing(dispatch), dispatch)
    pages = _number_of_pages(dispatch)
    topics = [_all_routes(dispatch, whole, pages)]
    timing = dispatch.fleet.timing
    if timing is not None and dispatch.timetables:
        topics.append(_timeline(Day(dispatch, timing), visits))
    visits = visits.without({"Vehicle"})
    return topics + [_drivers_page(dispatch, whole, visits, route) for route in range(pages)]


def _number_of_pages(dispatch: Dispatch) -> int:
    routes = len(dispatch.timetables)
    if routes <= _MOST_PAGES and len(dispatch.visits) <= _MOST_STOPS_ON_PAGES:
        return routes
    return min(routes, _FIRST_FEW)


def _all_routes(dispatch: Dispatch, whole: FlatMap, pages: int) -> Topic:
    routes = len(dispatch.timetables)
    unserved = _for_report(listings.unserved_listing(dispatch), dispatch)
    chart = Chart(
        "solution",
        "The route" if routes == 1 else "All routes",
        partial(draw_fleet, dispatch, whole),
        fleet_map_inches(whole),
        partial(_unserved_hints, whole, dispatch.unserved, unserved),
    )
    facts = {}
    if pages < routes:
        where = workbook.FILE if workbook.is_wanted(dispatch.instance) else "the solution's file"
        facts["below"] = f"the first {pages} of {routes} routes; {where} has all"
    tables = {}
    if len(dispatch.unserved):
        tables["Unserved stops"] = _without_empty_columns(unserved).text_rows()
    tables["Vehicles"] = _for_report(listings.vehicle_listing(dispatch), dispatch).text_rows()
    return Topic(facts=facts, charts=[chart], tables=tables)


def _timeline(day: Day, visits: Listing) -> Topic:
    title = "When each vehicle drives, waits and serves"
    hints = partial(_day_hints, day, visits)
    chart = Chart("timeline", title, partial(draw_day, day), day.inches, hints)
    return Topic("Timeline", charts=[chart])


def _drivers_page(dispatch: Dispatch, whole: FlatMap, visits: Listing, route: int) -> Topic:
    timetable = dispatch.timetables[route]
    own = _without_empty_columns(visits.only(dispatch.visits_by_route[route]))
    layout = RouteLayout(whole, timetable)
    chart = Chart(
        f"route-{route + 1}",
        f"The route of {timetable.vehicle}",
        partial(draw_route, layout, colour_of(route)),
        route_map_inches(layout),
        partial(_route_hints, layout, own),
    )
    facts = route_facts(dispatch, route)
    return Topic(str(timetable.vehicle), facts, [chart], {"Stops": own.text_rows()}, is_page=True)


def _for_report(listing: Listing, dispatch: Dispatch) -> Listing:
    """Narrow a listing to suit a page: without coordinates, and without a date that all share."""
    listing = listing.without(listings.coordinate_titles(dispatch.instance))
    timing = dispatch.fleet.timing
    if timing is None or timing.midnight is None:
        return listing
    cells = [cell for column in listing.columns.values() for cell in column]
    days = {cell.date() for cell in cells if isinstance(cell, datetime)}
    if len(days) != 1:
        return listing
    midnight = datetime.combine(days.pop(), time())
    columns = {
        title: [cell - midnight if isinstance(cell, datetime) else cell for cell in column]
        for title, column in listing.columns.items()
    }
    return replace(listing, columns=columns)


def _without_empty_columns(listing: Listing) -> Listing:
    columns = listing.columns
    return listing.without({title for title in columns if set(columns[title]) <= {None, ""}})


def _unserved_hints(whole: FlatMap, stops: Indices, unserved: Listing) -> list[Hint]:
    """Return each unserved stop's row, for its cross."""
    if len(stops) > _MOST_HINTS:
        return []
    extent = (np.ptp(whole.points, axis=0) * (1, whole.aspect)).max()
    half_width = _CROSS_SHARE * extent / 2
    half_height = half_width / whole.aspect
    hints = []
    for row, (x, y) in enumerate(whole.points[stops].tolist()):
        text = unserved.row_in_lines(row)
        hints.append(Hint(x - half_width, y - half_height, x + half_width, y + half_height, text))
    return hints


def _route_hints(layout: RouteLayout, own: Listing) -> list[Hint]:
    """Return each stop's row, for the disc with its number."""
    half = DISC / 2
    return [
        Hint(x - half, y - half, x + half, y + half, own.row_in_lines(visit))
        for visit, (x, y) in zip(layout.numbered.tolist(), layout.discs.tolist(), strict=True)
    ]


def _day_hints(day: Day, visits: Listing) -> list[Hint]:
    """Return each stop's row, for the time from arriving there to leaving."""
    if len(day.dispatch.visits) > _MOST_HINTS:
        return []
    hints = []
    for visit in np.flatnonzero(day.dispatch.is_customer).tolist():
        lane = day.services.owner[visit]
        arrival = day.waits.start[visit]
        departure = day.services.end[visit]
        text = visits.row_in_lines(visit)
        hints.append(Hint(arrival, lane - BAR_HEIGHT / 2, departure, lane + BAR_HEIGHT / 2, text))
    return hints
