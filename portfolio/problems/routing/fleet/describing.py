"""A fleet's plan in the user's own terms: for JSON, and as the rows of a table."""

from collections.abc import Sequence
from typing import Any

from portfolio.core.arm import Solution
from portfolio.io.tables.titles import key_of
from portfolio.io.tables.writing import with_extras
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers, Timing
from portfolio.problems.routing.fleet.timetable import Times, Timetable, fleet_of, timetables
from portfolio.problems.routing.fleet.unserved import unserved_stops
from portfolio.problems.routing.fleet.wording import tidy, written_time

Row = dict[str, Any]
_OUR_COLUMNS = ("order", "vehicle", "stop", "leg", "total", "unserved")
_TIME_COLUMNS = ("arrival", "wait", "start", "departure")


def described(instance: RoutingData, solution: Solution) -> dict[str, Any]:
    """Return the ``solution`` of the JSON: the routes, and the customers who are left out."""
    return {
        "routes": [_route(instance, table) for table in timetables(instance, solution)],
        "unserved": [
            {"stop": instance.stops[each.stop], "reason": each.reason, "proved": each.proved}
            for each in unserved_stops(instance, solution)
        ],
    }


def visit_rows(instance: RoutingData, solution: Solution) -> list[Row]:
    """Return a row for each visit, and then one with the reason for each unserved customer.

    A route's rows begin with its depot, whose order is 0, and end with one if the vehicle returns.
    """
    fleet = fleet_of(instance)
    unserved = unserved_stops(instance, solution)
    titles = ["order", "vehicle", "stop", "leg", "total"]
    if fleet.timing is not None:
        titles += _TIME_COLUMNS
    if unserved:
        titles.append("unserved")
    blank = dict.fromkeys(titles)

    rows: list[Row] = []
    stops: list[int] = []
    for table in timetables(instance, solution):
        rows += [blank | row for row in _rows_of_route(instance, table)]
        stops += table.visits.tolist()
    for each in unserved:
        rows.append(blank | {"stop": instance.stops[each.stop], "unserved": each.reason})
        stops.append(each.stop)

    for title, values in _number_columns(instance).items():
        for row, value in zip(rows, values[stops].tolist(), strict=True):
            row[title] = int(value) if value.is_integer() else value
    return with_extras(rows, instance.extras, stops)


def _route(instance: RoutingData, table: Timetable) -> Row:
    fleet = fleet_of(instance)
    end = int(fleet.vehicles.end[table.route.kind])
    route: Row = {
        "vehicle": table.vehicle,
        "stops": [instance.stops[stop] for stop in table.route.stops.tolist()],
        "start_depot": instance.stops[int(table.visits[0])],
        "end_depot": None if end == NO_DEPOT else instance.stops[end],
        "cost": tidy(table.cost),
        "fixed_cost": tidy(table.fixed_cost),
        "loads": dict(zip(fleet.loads, map(tidy, table.load), strict=True)),
    }
    if fleet.timing is not None and table.times is not None:
        visits = _times(fleet.timing, table.times)
        route["departure"] = visits[0]["departure"]
        route["finish"] = visits[-1]["departure"]
        route["times"] = visits[1 : 1 + len(table.route.stops)]
    return route


def _rows_of_route(instance: RoutingData, table: Timetable) -> list[Row]:
    visits = zip(table.visits.tolist(), table.legs.tolist(), table.totals.tolist(), strict=True)
    rows = [
        {
            "order": order,
            "vehicle": table.vehicle,
            "stop": instance.stops[stop],
            "leg": tidy(leg),
            "total": tidy(total),
        }
        for order, (stop, leg, total) in enumerate(visits)
    ]
    timing = fleet_of(instance).timing
    if timing is not None and table.times is not None:
        for row, times in zip(rows, _times(timing, table.times), strict=True):
            row.update(times)
    return rows


def _times(timing: Timing, times: Times) -> list[Row]:
    """Return the times of each visit."""
    columns = (times.arrival, times.wait, times.start, times.departure)
    return [
        {
            "arrival": written_time(timing, arrival),
            "wait": tidy(wait),
            "start": written_time(timing, start),
            "departure": written_time(timing, departure),
        }
        for arrival, wait, start, departure in zip(*(x.tolist() for x in columns), strict=True)
    ]


def _number_columns(instance: RoutingData) -> dict[str, Numbers]:
    """Return each stop's demands and coordinates, under the user's titles."""
    fleet = fleet_of(instance)
    columns = dict(zip(_apart_from_ours(fleet.loads), fleet.demand.T, strict=True))
    if instance.coordinates is not None:
        titles = _apart_from_ours(instance.coordinates.titles)
        columns |= zip(titles, instance.points.T, strict=False)
    return columns


def _apart_from_ours(titles: Sequence[str]) -> list[str]:
    taken = {*_OUR_COLUMNS, *_TIME_COLUMNS}
    return [f"input {title}" if key_of(title) in taken else title for title in titles]
