"""Reads VRPLIB instances: TSPLIB's layout, with demands, vehicles, depots and time windows."""

import re

import numpy as np
from numpy.typing import NDArray

from portfolio.io.number_stream import Stream
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, UNLIKE, ReadOptions
from portfolio.problems.routing.building import (
    MAX_MATRIX_SIZE,
    from_coordinates,
    from_matrix,
)
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.fleet.building import MAX_COUNT, MAX_STOPS, make_vehicles
from portfolio.problems.routing.fleet.data import Indices, Timing, Vehicles
from portfolio.problems.routing.formats.fleet_layouts import (
    VEHICLE,
    Rows,
    with_vehicles,
)
from portfolio.problems.routing.formats.sections import END_OF_LIST, Sections, keyword_pattern
from portfolio.problems.routing.formats.tsplib import read_cities, read_weights, stop_indices
from portfolio.problems.routing.metrics import PLANE, TENTHS, TSPLIB_METRICS

_TYPES = [
    *("CVRP", "ACVRP", "DCVRP", "VRP", "OVRP", "MDVRP", "HFVRP"),
    *("VRPTW", "CVRPTW", "MDVRPTW", "TSPTW"),
]
_HONOURED = {
    *("NAME", "TYPE", "COMMENT", "DIMENSION", "EOF", "BEST_KNOWN", "OPTIMAL_VALUE"),
    *("EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "EDGE_WEIGHT_SECTION"),
    *("NODE_COORD_TYPE", "NODE_COORD_SECTION", "DISPLAY_DATA_TYPE", "DISPLAY_DATA_SECTION"),
    *("DEMAND_SECTION", "DEPOT_SECTION"),
    *("TIME_WINDOW_SECTION", "SERVICE_TIME", "SERVICE_TIME_SECTION"),
    *("VEHICLES", "CAPACITY", "CAPACITY_SECTION"),
    *("VEHICLES_DEPOT_SECTION", "VEHICLES_FIXED_COST_SECTION"),
}
#: What we do not honour, by a pattern for the keywords and the types that state it.
_REFUSED = {
    r"^DISTANCE|MAX_DISTANCE": "limits on the length of a route",
    r"MAX_DURATION": "limits on the duration of a route",
    r"BACKHAUL|LINEHAUL|VRPM?B": "backhauls",
    r"PICKUP|DELIVERY|PD": "pickups and deliveries",
    r"PRIZE|^PC|^T?OP$": "prizes for optional stops",
    r"RELEASE": "release times",
    r"GROUP|^GVRP|^SET": "groups of stops",
    r"RELOAD|^MT": "several trips of one vehicle",
    r"ALLOWED_CLIENTS|^SDVRPTW": "vehicles that may serve only some stops",
    r"UNIT_DISTANCE_COST": "costs per distance that differ by vehicle",
    r"FIXED_EDGES|EDGE_DATA": "fixed or listed edges for vehicles",
}
#: Any word in capitals before a colon is a keyword too, so that no rule passes for a title.
_KEYWORD = keyword_pattern("VEHICLES|SERVICE_TIME|DISTANCE", r"(?-i:[A-Z_]{3,40})(?=[ \t]*:)")
_FLAGS = re.IGNORECASE | re.MULTILINE
_TYPE = re.compile(r'^[ \t"]*TYPE[ \t:=;,"]+([\w-]+)', _FLAGS)
_TYPE_WITH_VEHICLES = re.compile(r'^[ \t"]*TYPE[ \t;,"]*:[ \t;,"]*[\w-]{0,9}(VRP|PTW)', _FLAGS)
_TYPE_OF_TOUR = re.compile(r'^[ \t"]*TYPE[ \t:=;,"]+A?TSP\b', _FLAGS)
_DIMENSION = re.compile(r'^[ \t"]*DIMENSION[ \t:=;,"]+\d', _FLAGS)
_TELLTALE = re.compile(
    r'^[ \t"]*((CAPACITY|VEHICLES)[ \t:=;,"]+\d|(DEMAND|TIME_WINDOW)_SECTION)', _FLAGS
)
#: Straight lines that are not rounded.
_EXACT = "EXACT_2D"


def recognises(text: Text, options: ReadOptions) -> int:
    """Know a file by its type, or else by a keyword that only vehicles need."""
    top = text.content[:100_000]
    if _TYPE_WITH_VEHICLES.search(top):
        return CERTAIN
    is_tour = _TYPE_OF_TOUR.search(top)
    return CERTAIN if _DIMENSION.search(top) and _TELLTALE.search(top) and not is_tour else UNLIKE


def read_vrplib(text: Text, options: ReadOptions) -> RoutingData:
    """Read an instance. Whatever it states that we would not honour is refused."""
    file = Sections(text, _KEYWORD)
    _refuse_other_rules(file, text)
    kind = file.choice("TYPE", _TYPES, default="VRP")
    has_windows = kind.endswith("TW") or "TIME_WINDOW_SECTION" in file
    data = _read_stops(file, text.stem, has_windows)
    has_loads = any(key in file for key in ("DEMAND_SECTION", "CAPACITY", "CAPACITY_SECTION"))
    depots = _read_depots(file, data)

    demand = None
    if has_loads or "CVRP" in kind:
        demand = _of_customers(file, "DEMAND_SECTION", "demand", data, depots)
    timing = _read_timing(file, data, depots) if has_windows else None
    vehicles = _read_vehicles(file, data, depots, demand is not None, is_alone=kind == "TSPTW")
    _refuse_open_end(file, text)
    is_open = kind == "OVRP" or bool(options.get("open"))
    return with_vehicles(
        text, data, vehicles, demand=demand, timing=timing, depots=depots.tolist(), is_open=is_open
    )


def _refuse_other_rules(file: Sections, text: Text) -> None:
    """Refuse, by its name, a keyword or a type that we do not honour."""
    for key in file:
        if key not in _HONOURED:
            rule = _rule_of(key)
            cause = f"states {rule}, which are" if rule else "is"
            raise file.error(key, f"{key} {cause} not supported")
    stated = _TYPE.search(text.content[:100_000])
    if stated and "TYPE" in file and (rule := _rule_of(stated[1].upper())):
        raise file.error("TYPE", f"TYPE {stated[1][:30]} states {rule}, which are not supported")


def _rule_of(word: str) -> str | None:
    return next((rule for pattern, rule in _REFUSED.items() if re.search(pattern, word)), None)


def _refuse_open_end(file: Sections, text: Text) -> None:
    """Refuse a file that may have been cut off within its last number, or among its depots."""
    *_, last = file
    if last == "DEPOT_SECTION" and END_OF_LIST not in file.numbers(last).values:
        message = "the file seems cut off: end the depots with -1, or the file with EOF"
    elif last not in ("EOF", "DEPOT_SECTION") and text.content[-1].isdigit():
        message = "the file may be cut off within this line; if it is whole, end it with EOF"
    else:
        return
    raise text.error(message, text.line_at(len(text.content.rstrip())))


def _read_stops(file: Sections, name: str, has_windows: bool) -> RoutingData:
    """Read the stops and their legs. Beside listed weights, coordinates only give the map."""
    metric = file.choice("EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, _EXACT, EXPLICIT])
    size = file.count("DIMENSION", MAX_MATRIX_SIZE if metric == EXPLICIT else MAX_STOPS)
    if metric == EXPLICIT:
        costs = read_weights(file, size, directed=True)
        if costs.min() < 0:
            raise file.error("EDGE_WEIGHT_SECTION", f"a weight is negative: {costs.min():.15g}")
        if "NODE_COORD_SECTION" not in file:
            return from_matrix(name, range(1, size + 1), costs, solution_format="tsplib")
        stops, coordinates = read_cities(file.numbers("NODE_COORD_SECTION"), size, PLANE)
        if stops != sorted(stops):
            message = "beside a matrix, the stops must be listed in the order of their ids"
            raise file.error("NODE_COORD_SECTION", message)
        return from_matrix(name, stops, costs, coordinates=coordinates, solution_format="tsplib")

    if "EDGE_WEIGHT_SECTION" in file:
        raise file.error("EDGE_WEIGHT_SECTION", f"weights are listed, but the type is {metric}")
    if metric == _EXACT:
        metric = PLANE
    elif metric == "EUC_2D" and has_windows:
        # Such files restate Solomon's and Homberger's, whose published costs are in tenths.
        metric = TENTHS
    stops, coordinates = read_cities(file.numbers("NODE_COORD_SECTION"), size, metric)
    return from_coordinates(name, stops, coordinates, solution_format="tsplib")


def _read_depots(file: Sections, data: RoutingData) -> Indices:
    numbers = file.numbers("DEPOT_SECTION")
    listed = stop_indices(numbers, data.stops)
    is_end = listed == END_OF_LIST
    numbers.refuse(~is_end & (is_end.cumsum() > 0), "depot {} comes after the -1 that ends them")
    depots = np.unique(listed[~is_end])
    if not 1 <= len(depots) < data.size:
        raise file.error("DEPOT_SECTION", "there must be at least one depot and one customer")
    return depots


def _rows_of_stops(
    file: Sections, key: str, titles: list[str], data: RoutingData
) -> tuple[Rows, Indices]:
    """Read a section that has a line for each stop. Return it with the stop of each line."""
    numbers = file.numbers(key)
    rows = Rows(numbers, ["stop", *titles])
    index_of = {stop: index for index, stop in enumerate(data.stops)}
    stops = np.array([index_of.get(stop, -1) for stop in rows.ids("stop")], np.int64)
    rows.refuse("stop", stops < 0, "there is no stop {}")
    if len(rows) < data.size:
        message = f"DIMENSION is {data.size}, but {key} lists {len(rows)} stops"
        raise numbers.error(message, len(numbers))
    return rows, stops


def _of_customers(
    file: Sections, key: str, title: str, data: RoutingData, depots: Indices
) -> NDArray[np.float64]:
    """Read an amount for each stop, which must be 0 at a depot."""
    rows, stops = _rows_of_stops(file, key, [title], data)
    amounts = rows.amounts(title)
    is_wrong = np.isin(stops, depots) & (amounts != 0)
    rows.refuse(title, is_wrong, f"the {title} of a depot must be 0, not {{}}")
    return amounts[stops.argsort()]


def _amount(file: Sections, key: str) -> float:
    """Read the one number after a keyword."""
    numbers = file.numbers(key)
    stream = Stream(numbers, 0, len(numbers), "the line")
    (amount,) = stream.take(1, key)
    stream.finish(f"the value of {key}")
    return amount


def _refuse_both(file: Sections, key: str) -> None:
    if key in file and f"{key}_SECTION" in file:
        raise file.error(f"{key}_SECTION", f"give either {key} or {key}_SECTION")


def _read_timing(file: Sections, data: RoutingData, depots: Indices) -> Timing:
    rows, stops = _rows_of_stops(file, "TIME_WINDOW_SECTION", ["ready time", "due time"], data)
    opens, closes = rows.windows()
    _refuse_both(file, "SERVICE_TIME")
    service = np.zeros(data.size)
    if "SERVICE_TIME_SECTION" in file:
        service = _of_customers(file, "SERVICE_TIME_SECTION", "service time", data, depots)
    elif "SERVICE_TIME" in file:
        service[:] = _amount(file, "SERVICE_TIME")
        service[depots] = 0
    order = stops.argsort()
    return Timing(opens[order], closes[order], service)


def _read_vehicles(
    file: Sections, data: RoutingData, depots: Indices, has_loads: bool, is_alone: bool
) -> Vehicles:
    """Read the fleet. Vehicles that are alike become one kind."""
    _refuse_both(file, "CAPACITY")
    is_listed = any(key.startswith(("VEHICLES_", "CAPACITY_")) for key in file)
    if "VEHICLES" in file or is_listed or is_alone:
        size = 1 if is_alone and "VEHICLES" not in file else file.count("VEHICLES", MAX_COUNT)
        homes = _read_homes(file, data, depots, size)
        each = 1
    else:
        # The fleet is unlimited: each depot has a vehicle for every customer.
        size = len(depots)
        homes = depots
        each = data.size - len(depots)

    capacity = np.zeros(size)
    if "CAPACITY_SECTION" in file:
        capacity = _of_vehicles(file, "CAPACITY_SECTION", "capacity", size)
    elif has_loads:
        capacity[:] = _amount(file, "CAPACITY")
    fixed_cost = np.zeros(size)
    if "VEHICLES_FIXED_COST_SECTION" in file:
        fixed_cost = _of_vehicles(file, "VEHICLES_FIXED_COST_SECTION", "fixed cost", size)

    traits = np.column_stack([homes, capacity, fixed_cost])
    _, firsts, counts = np.unique(traits, axis=0, return_index=True, return_counts=True)
    order = firsts.argsort()
    kinds = firsts[order]
    return make_vehicles(
        [VEHICLE] if len(kinds) == 1 else [f"type {kind + 1}" for kind in range(len(kinds))],
        start=homes[kinds],
        count=each * counts[order],
        capacity=capacity[kinds, None] if has_loads else (),
        fixed_cost=fixed_cost[kinds],
    )


def _read_homes(file: Sections, data: RoutingData, depots: Indices, size: int) -> Indices:
    """Return the depot of each vehicle."""
    key = "VEHICLES_DEPOT_SECTION"
    if key not in file:
        if len(depots) > 1:
            message = f"with several depots and a limited fleet, {key} must say where each is"
            raise file.error("DEPOT_SECTION", message)
        return np.full(size, depots[0])
    depot_of: dict[object, int] = {data.stops[depot]: depot for depot in depots.tolist()}
    ids = _of_vehicles(file, key, "depot", size).tolist()
    for vehicle, stop in enumerate(ids, 1):
        if stop not in depot_of:
            raise file.error(key, f"vehicle {vehicle} is at {stop:.15g}, which is no depot")
    return np.array([depot_of[stop] for stop in ids], np.int64)


def _of_vehicles(file: Sections, key: str, title: str, size: int) -> NDArray[np.float64]:
    """Read an amount for each vehicle. They count from 1."""
    numbers = file.numbers(key)
    rows = Rows(numbers, ["vehicle", title])
    ids = np.array(rows.ids("vehicle"), np.int64)
    rows.refuse("vehicle", (ids < 1) | (ids > size), "there is no vehicle {}")
    if len(rows) < size:
        raise numbers.error(f"VEHICLES is {size}, but {key} lists {len(rows)}", len(numbers))
    return rows.amounts(title)[ids.argsort()]
