"""The tables of a plan, for its workbook and its report."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

import numpy as np

from portfolio.io.listings import Cell, Listing, titles_beside
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.data import NO_DEPOT, STOPS, Fleet, Indices, Numbers, Timing
from portfolio.problems.routing.fleet.files.visit_table import (
    FIRST_VISIT,
    LAST_VISIT,
    UNSERVED_SHEET,
)
from portfolio.problems.routing.fleet.handout.dispatch import Dispatch
from portfolio.problems.routing.fleet.timetable import fleet_of
from portfolio.problems.routing.fleet.wording import SHORT_UNITS, moment, tidy

Columns = dict[str, Sequence[Cell]]
#: Columns of the user's with these words say who and where, and stand beside a row's name.
_NAMING_WORDS = {"name", "customer", "client", "address", "street", "city", "town", "driver"}
#: A column of the user's with one of these titles would be taken for ours when it is read back.
_READ_BACK = ("vehicle", "route", "order", "position", "stop")


def vehicle_listing(dispatch: Dispatch) -> Listing:
    """Return a row per route, and then one for each kind of vehicle of which some stay behind."""
    vehicles = dispatch.fleet.vehicles
    timetables = dispatch.timetables
    kinds = [each.route.kind for each in timetables]
    idle = _idle_vehicles(dispatch)
    names = [str(each.vehicle) for each in timetables]
    columns: Columns = {
        "Vehicle": [*names, *idle.values()],
        "Stops": [*(len(each.route.stops) for each in timetables), *(0 for _ in idle)],
    }
    of_routes = _route_costs(dispatch) | _route_times(dispatch)
    for title, cells in of_routes.items():
        columns[title] = [*cells, *(None for _ in idle)]
    kinds += idle
    for index, load in enumerate(dispatch.fleet.loads):
        carried = [tidy(each.load[index]) for each in timetables]
        if load != STOPS:
            columns[f"Load: {load}"] = [*carried, *(None for _ in idle)]
        capacities = vehicles.capacity[kinds, index].tolist()
        columns[f"Capacity: {load}"] = [None if math.isinf(x) else tidy(x) for x in capacities]
    if len(dispatch.fleet.depots) > 1 or (vehicles.end == NO_DEPOT).any():
        stops = dispatch.instance.stops
        ends = vehicles.end[kinds].tolist()
        columns["From"] = [str(stops[start]) for start in vehicles.start[kinds].tolist()]
        columns["To"] = ["last stop" if end == NO_DEPOT else str(stops[end]) for end in ends]
    own = _own_columns(vehicles.extras, kinds)
    return Listing("Vehicles", _joined(columns, own, "Vehicle", _naming(own)), [False] * len(kinds))


def visit_listing(dispatch: Dispatch) -> Listing:
    """Return a row for each of the plan's ``visits``. Customers are numbered as on the maps."""
    instance = dispatch.instance
    timetables = dispatch.timetables
    visits = dispatch.visits
    orders: list[Cell] = []
    for each in timetables:
        orders += [FIRST_VISIT, *range(1, len(each.route.stops) + 1), LAST_VISIT][
            : len(each.visits)
        ]
    columns: Columns = {
        "Vehicle": [str(each.vehicle) for each in timetables for _ in each.visits],
        "Order": orders,
        "Stop": [str(instance.stops[stop]) for stop in visits.tolist()],
    }
    timing = dispatch.fleet.timing
    if timing is not None:
        columns |= _visit_times(dispatch, timing, orders) | _windows(timing, visits)
    for index, load in _goods(dispatch.fleet):
        columns[f"Unload: {load}"] = [
            tidy(amount) or None for amount in dispatch.fleet.demand[visits, index].tolist()
        ]
        on_board = _in_a_row(each.on_board[:, index] for each in timetables)
        columns[f"On board: {load}"] = [tidy(amount) for amount in on_board]
    legs = _rounded(_in_a_row(each.legs for each in timetables))
    columns[with_cost_unit("Leg", dispatch)] = _except_at(FIRST_VISIT, orders, legs)
    return Listing("Routes", _with_users_columns(columns, instance, visits), [False] * len(visits))


def unserved_listing(dispatch: Dispatch) -> Listing:
    """Return a row for each customer who is left out, with the reason."""
    instance = dispatch.instance
    fleet = dispatch.fleet
    stops = dispatch.unserved
    columns: Columns = {
        "Stop": [str(instance.stops[stop]) for stop in stops.tolist()],
        "Reason": dispatch.reasons,
    }
    if fleet.timing is not None:
        columns |= _windows(fleet.timing, stops)
    for index, load in _goods(fleet):
        columns[f"Unload: {load}"] = [tidy(each) for each in fleet.demand[stops, index].tolist()]
    return Listing(
        UNSERVED_SHEET, _with_users_columns(columns, instance, stops), [True] * len(stops)
    )


def with_cost_unit(title: str, dispatch: Dispatch) -> str:
    """Return the title of a column of costs."""
    unit = dispatch.fleet.cost_unit
    return f"{title} ({unit})" if unit else title


def with_time_unit(title: str, timing: Timing) -> str:
    """Return the title of a column of lengths of time."""
    return f"{title} ({SHORT_UNITS[timing.unit]})" if timing.unit else title


def coordinate_titles(instance: RoutingData) -> Sequence[str]:
    """Return the user's titles for the coordinates, if they have any."""
    return () if instance.coordinates is None else instance.coordinates.titles


def rounded(value: float) -> int | float:
    """Return a cost or a length of time with two decimals, or three digits if it is tiny."""
    return tidy(round(value, 2) if abs(value) >= 0.1 else float(f"{value:.3g}"))


def _goods(fleet: Fleet) -> list[tuple[int, str]]:
    """Return the index and name of each load, but not of one that only limits a route's stops."""
    return [(index, load) for index, load in enumerate(fleet.loads) if load != STOPS]


def _idle_vehicles(dispatch: Dispatch) -> dict[int, str]:
    """Return a name for the vehicles that have no route, by their kind."""
    vehicles = dispatch.fleet.vehicles
    kinds = np.array([each.route.kind for each in dispatch.timetables], np.int64)
    spare = vehicles.count - np.bincount(kinds, minlength=len(vehicles))
    idle = {}
    for kind in np.flatnonzero(spare).tolist():
        if vehicles.count[kind] == 1:
            idle[kind] = str(vehicles.names[kind])
        elif vehicles.count[kind] < len(dispatch.fleet.customers):  # else there is no limit
            idle[kind] = f"{vehicles.names[kind]} ({spare[kind]} not used)"
    return idle


def _route_costs(dispatch: Dispatch) -> Columns:
    timetables = dispatch.timetables
    costs = _rounded(each.cost for each in timetables)
    if not dispatch.fleet.vehicles.fixed_cost.any():
        return {with_cost_unit("Cost", dispatch): costs}
    return {
        with_cost_unit("Legs", dispatch): _rounded(each.length for each in timetables),
        "Fixed cost": _rounded(each.fixed_cost for each in timetables),
        "Cost": costs,
    }


def _route_times(dispatch: Dispatch) -> Columns:
    timing = dispatch.fleet.timing
    if timing is None:
        return {}
    times = dispatch.times
    columns: Columns = {
        "Start": moments(timing, [each.departure[0] for each in times]),
        "End": moments(timing, [each.departure[-1] for each in times]),
    }
    # Where a leg costs the time that it takes, the cost says how long a vehicle drives.
    if timing.travel is not None or timing.time_per_cost != 1:
        columns[with_time_unit("Driving", timing)] = _rounded(each.travel.sum() for each in times)
    columns[with_time_unit("Waiting", timing)] = _rounded(each.wait.sum() for each in times)
    return columns


def _visit_times(dispatch: Dispatch, timing: Timing, orders: Sequence[Cell]) -> Columns:
    times = dispatch.times
    arrivals = moments(timing, _in_a_row(each.arrival for each in times))
    columns: Columns = {"Arrive": _except_at(FIRST_VISIT, orders, arrivals)}
    waits = _rounded(_in_a_row(each.wait for each in times))
    columns[with_time_unit("Wait", timing)] = [wait or None for wait in waits]
    if timing.service.any():
        services = _rounded(timing.service[dispatch.visits].tolist())
        columns[with_time_unit("Service", timing)] = [service or None for service in services]
    departures = moments(timing, _in_a_row(each.departure for each in times))
    columns["Leave"] = _except_at(LAST_VISIT, orders, departures)
    return columns


def _windows(timing: Timing, stops: Indices) -> Columns:
    """Return when the stops open and close, with an empty cell where there is no limit."""
    if not timing.opens.any() and np.isinf(timing.closes).all():
        return {}
    opens = timing.opens[stops]
    closes = timing.closes[stops]
    is_always_open = (opens == 0) & np.isinf(closes)
    return {
        "Opens": moments(timing, np.where(is_always_open, np.inf, opens).tolist()),
        "Closes": moments(timing, closes.tolist()),
    }


def moments(timing: Timing, times: Iterable[float]) -> list[Cell]:
    """Return times as cells, of which that of an infinite time is empty."""
    cells = [None if math.isinf(time) else moment(timing, time) for time in times]
    return [rounded(cell) if isinstance(cell, float) else cell for cell in cells]


def _rounded(values: Iterable[float]) -> list[Cell]:
    return [rounded(float(value)) for value in values]


def _in_a_row(per_route: Iterable[Numbers]) -> list[float]:
    return list(chain.from_iterable(values.tolist() for values in per_route))


def _except_at(end: str, orders: Sequence[Cell], cells: Sequence[Cell]) -> list[Cell]:
    """Empty the cells of the visits to a route's ``start`` or ``end``."""
    return [None if order == end else cell for order, cell in zip(orders, cells, strict=True)]


def _own_columns(extras: Mapping[str, Sequence[str]], rows: Sequence[int]) -> Columns:
    return {title: [cells[row] for row in rows] for title, cells in extras.items() if any(cells)}


def _with_users_columns(ours: Columns, instance: RoutingData, stops: Indices) -> Columns:
    """Add the user's other columns and the coordinates of these stops."""
    own = _own_columns(instance.extras, stops.tolist())
    for axis, title in enumerate(coordinate_titles(instance)):
        own[title] = [tidy(value) for value in instance.points[stops, axis].tolist()]
    naming = _naming(own)
    # Beside a column of ids, that of names comes first among the others, in whatever language.
    for title, cells in islice(instance.extras.items(), 1):
        if all(cells[customer] for customer in fleet_of(instance).customers.tolist()):
            naming.add(title)
    return _joined(ours, own, "Stop", naming)


def _naming(titles: Iterable[str]) -> set[str]:
    """Return the titles of the columns that say who or where something is."""
    return {title for title in titles if _NAMING_WORDS & set(re.findall("[a-z]+", title.lower()))}


def _joined(ours: Columns, own: Columns, name_title: str, naming: set[str]) -> Columns:
    """Add the user's columns after ours, but the ``naming`` ones right after ``name_title``."""
    columns = list(ours.items())
    beside_name = list(ours).index(name_title) + 1
    titles = titles_beside((*ours, *_READ_BACK), list(own))
    for shown, (title, cells) in zip(titles, own.items(), strict=True):
        if title in naming:
            columns.insert(beside_name, (shown, cells))
            beside_name += 1
        else:
            columns.append((shown, cells))
    return dict(columns)
