"""Reads a fleet's plan from any of the files that can hold one."""

import json
import re
from pathlib import Path
from typing import Any

from portfolio.core.arm import Solution
from portfolio.core.errors import InvalidSolution
from portfolio.io.tables.sheets import sheets_of_text
from portfolio.io.tables.writing import render_rows
from portfolio.io.text import Text
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.files.listed import (
    ListedRoute,
    VehicleFinder,
    find_stop,
    solution_from,
    without_unknown,
)
from portfolio.problems.routing.fleet.files.sol import is_sol, read_sol
from portfolio.problems.routing.fleet.files.vehicle_sheets import (
    is_vehicle_sheet,
    with_vehicle_sheets,
)
from portfolio.problems.routing.fleet.files.visit_table import header_of_visits, read_visits
from portfolio.problems.routing.fleet.timetable import fleet_of

_NO_PLAN = (
    "holds no routes; expected a table with the columns vehicle and stop, "
    "lines such as 'Route #1: 4 2 7', or the JSON of a solve"
)


def read_plan(instance: RoutingData, text: Text) -> Solution:
    """Return a plan, which may leave customers out. Raise ``InputError`` or ``InvalidSolution``."""
    return solution_from(instance, _listed(instance, text))


def read_old_plan(instance: RoutingData, text: Text) -> Solution:
    """Return a plan from before some stops were added or cancelled."""
    return solution_from(instance, without_unknown(instance, _listed(instance, text)))


def _listed(instance: RoutingData, text: Text) -> list[ListedRoute]:
    if not text.sheets and text.content.lstrip().startswith(("{", "[")):
        return _read_json(instance, text)
    if not text.sheets and not text.is_named(".csv") and is_sol(text):
        return read_sol(instance, text)
    routes = _read_tables(instance, text)
    if routes is not None:
        return routes
    if is_sol(text):
        return read_sol(instance, text)
    if fleet_of(instance).vehicles.count.sum() > 1:
        raise text.error(_NO_PLAN)
    # For one vehicle, a bare list of stops is enough.
    has_words = any(isinstance(stop, str) for stop in instance.stops)
    names = re.split(r"\s*\n\s*" if has_words else r"[\s,;]+", text.content.strip())
    return _with_vehicles(instance, [[name for name in names if name]], text)


def _read_tables(instance: RoutingData, text: Text) -> list[ListedRoute] | None:
    """Read a table of visits and, in a workbook, the vehicles' own sheets."""
    sheets = [sheet for sheet in sheets_of_text(text) if not is_vehicle_sheet(sheet)]
    header = header_of_visits(instance, sheets)
    routes = read_visits(instance, header) if header else None
    if not text.sheets:
        return routes
    return with_vehicle_sheets(instance, text, routes) or routes


def _read_json(instance: RoutingData, text: Text) -> list[ListedRoute]:
    """Read a solve's JSON, or a part of it. A route may be a bare list of stops."""
    try:
        routes = json.loads(text.content)
    except json.JSONDecodeError as error:
        raise text.error(f"is not valid JSON: {error.msg}", error.lineno) from None
    except (ValueError, RecursionError):
        raise text.error("is not valid JSON") from None
    for key in "solution", "routes":
        if isinstance(routes, dict):
            routes = routes.get(key, routes)
    if isinstance(routes, dict) and routes and all(isinstance(x, list) for x in routes.values()):
        routes = [{"vehicle": vehicle, "stops": stops} for vehicle, stops in routes.items()]
    if not isinstance(routes, list):
        raise text.error("is not the JSON of a solve that found routes")
    if routes and all(isinstance(each, dict) and "stop" in each for each in routes):
        rows = [{key: row.get(key) for key in ("order", "vehicle", "stop")} for row in routes]
        return _listed(instance, Text(render_rows(rows), Path("the rows.csv")))
    is_one_route = routes and not any(isinstance(each, dict | list) for each in routes)
    return _with_vehicles(instance, [routes] if is_one_route else routes, text)


def _with_vehicles(instance: RoutingData, routes: list[Any], text: Text) -> list[ListedRoute]:
    """Find the vehicle and the stops of each route, which is ``{vehicle, stops}`` or its stops."""
    vehicles = fleet_of(instance).vehicles
    finder = VehicleFinder(vehicles)
    kind_names = set(map(str, vehicles.names))
    taken = set()
    listed = []
    for number, route in enumerate(routes, 1):
        names = route.get("stops") if isinstance(route, dict) else route
        vehicle = route.get("vehicle") if isinstance(route, dict) else None
        if not isinstance(names, list) or any(isinstance(x, dict | list) for x in names):
            raise text.error(f"route {number} has no list of stops")
        if not names:
            continue
        if vehicle is None and len(vehicles) > 1:
            raise text.error(f"route {number} needs a vehicle, since the vehicles differ")
        label = f"route {number}" if vehicle is None else str(vehicle)
        # The name of a kind stands for any of its vehicles, and the checker counts those.
        if label in taken and label not in kind_names:
            raise InvalidSolution(f"{label} has two routes")
        taken.add(label)
        stops = [find_stop(instance, str(name)) for name in names]
        listed.append(ListedRoute(label, finder.kind(label), stops))
    return listed
