"""Turns the pieces of a ``RoutingModel`` into the data of a problem."""

import math
from collections.abc import Sequence

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.arrays import first_marked
from portfolio.problems.modelling.parts import name_key
from portfolio.problems.modelling.time_axis import TimeAxis
from portfolio.problems.routing.building import MAX_MATRIX_SIZE, from_coordinates, from_matrix
from portfolio.problems.routing.data import Coordinates, RoutingData
from portfolio.problems.routing.fleet.building import make_timing, make_vehicles, with_fleet
from portfolio.problems.routing.fleet.data import NO_DEPOT, Numbers, Timing, Vehicles
from portfolio.problems.routing.fleet.modelling.parts import Legs, Parts, Stop, Vehicle
from portfolio.problems.routing.metrics import SPHERE

_SECONDS_PER_HOUR = 3600
_COST_UNITS = {"seconds": "s", "minutes": "min", "hours": "h"}


def data_of(name: str, parts: Parts, axis: TimeAxis, speed: float | None) -> RoutingData:
    """Return the checked data. It shares no array with the model, which may go on changing."""
    stops = list(parts.stops.values())
    vehicles = list(parts.vehicles.values())
    if not vehicles:
        raise InputError("the model has no vehicle; add a depot, and then a vehicle")
    if speed is not None and parts.travel_times.is_given:
        raise InputError("the model has both a speed and travel times; give only one")
    index = {stop: place for place, stop in enumerate(stops)}
    data, travel = _stops_and_legs(name, parts, index)
    loads = list(dict.fromkeys(load for stop in stops for load in stop.demand))
    return with_fleet(
        data,
        _vehicles(vehicles, loads, index),
        loads=loads,
        demand=[[stop.demand.get(load, 0.0) for load in loads] for stop in stops],
        timing=_timing(parts, axis, speed, travel),
        depots=[index[depot] for depot in parts.depots.values()],
        cost_unit=_cost_unit(data, parts, axis),
    )


def _stops_and_legs(
    name: str, parts: Parts, index: dict[Stop, int]
) -> tuple[RoutingData, Numbers | None]:
    """Return the stops with the cost of each leg, and the travel times unless they are the cost."""
    names = [stop.name for stop in index]
    distances = _matrix("distances", parts.distances, index)
    times = _matrix("travel times", parts.travel_times, index)
    costs = times if distances is None else distances
    coordinates = _coordinates(list(index), are_needed=costs is None)
    if costs is None:
        assert coordinates is not None
        return from_coordinates(name, names, coordinates), None
    travel = None if distances is None else times
    if travel is not None:
        unmeasured = first_marked(np.isnan(costs) & np.isfinite(travel))
        if unmeasured is not None:
            origin, end = (names[stop] for stop in unmeasured)
            raise InputError(f"the leg from {origin} to {end} has a travel time but no distance")
        costs[np.isinf(travel)] = np.inf
    return from_matrix(name, names, costs, coordinates=coordinates), travel


def _matrix(what: str, legs: Legs, index: dict[Stop, int]) -> Numbers | None:
    """Return a new matrix in the order of the stops, with NaN for a leg that is not given."""
    size = len(index)
    if not legs.is_given:
        return None
    if size > MAX_MATRIX_SIZE:
        raise InputError(f"with {what}, a model has at most {MAX_MATRIX_SIZE} stops, not {size}")
    names = legs.names
    numbers = range(size)
    if names is None and legs.is_frame and {stop.name for stop in index} == set(numbers):
        names = list(numbers)
    if legs.names is None and legs.matrix is not None and len(legs.matrix) != size:
        raise InputError(
            f"the {what} have {len(legs.matrix)} rows, but the model has {size} depots and stops"
        )

    if legs.matrix is None:
        matrix = np.full((size, size), np.nan)
    elif names is None:
        matrix = legs.matrix.copy()
    else:
        row_of = {name_key(name): row for row, name in enumerate(names)}
        for stop in index:
            if name_key(stop.name) not in row_of:
                raise InputError(f"the {what} have no row for {stop.name!r}")
        rows = [row_of[name_key(stop.name)] for stop in index]
        matrix = legs.matrix[np.ix_(rows, rows)]
    for (origin, end), value in (legs.implied | legs.listed).items():
        matrix[index[origin], index[end]] = value
    np.fill_diagonal(matrix, 0.0)
    return matrix


def _coordinates(stops: Sequence[Stop], are_needed: bool) -> Coordinates | None:
    """Return the coordinates if all stops have them. Beside legs, they only give the map."""
    positions = [stop.position for stop in stops if stop.position]
    if len(positions) < len(stops):
        if not are_needed:
            return None
        lacking = next(stop for stop in stops if stop.position is None)
        raise InputError(f"{lacking.name!r} has no coordinates, and the model has no legs")
    metric = positions[0].metric
    for stop, position in zip(stops, positions, strict=True):
        if position.metric != metric:
            raise InputError(
                f"one of {stops[0].name!r} and {stop.name!r} has x and y, the other lat and lon"
            )
    points = np.array([position.point for position in positions])
    return Coordinates(points, metric, ("lat", "lon") if metric == SPHERE else ("x", "y"))


def _vehicles(vehicles: Sequence[Vehicle], loads: list[str], index: dict[Stop, int]) -> Vehicles:
    return make_vehicles(
        [vehicle.name for vehicle in vehicles],
        start=[index[vehicle.start] for vehicle in vehicles],
        end=[NO_DEPOT if vehicle.end is None else index[vehicle.end] for vehicle in vehicles],
        count=[vehicle.count for vehicle in vehicles],
        capacity=[[_capacity(vehicle, load) for load in loads] for vehicle in vehicles],
        shift_start=[vehicle.shift_start for vehicle in vehicles],
        shift_end=[vehicle.shift_end for vehicle in vehicles],
        fixed_cost=[vehicle.fixed_cost for vehicle in vehicles],
    )


def _capacity(vehicle: Vehicle, load: str) -> float:
    if vehicle.capacity is None:
        return math.inf
    # A mistyped name must not lift a limit.
    if load not in vehicle.capacity:
        raise InputError(
            f"vehicle {vehicle.name!r} has a capacity for {list(vehicle.capacity)}, but none for "
            f"{load!r}, which stops need; give it one, which may be 0 or math.inf"
        )
    return vehicle.capacity[load]


def _timing(
    parts: Parts, axis: TimeAxis, speed: float | None, travel: Numbers | None
) -> Timing | None:
    stops = parts.stops.values()
    if speed is None and not parts.travel_times.is_given:
        if _has_times(parts):
            raise InputError(
                "time windows, service times and shifts need travel times; "
                "give the model a speed, or call set_travel_times"
            )
        return None
    time_per_cost = 1.0
    if speed is not None:
        units_per_hour = 1.0 if axis.seconds is None else _SECONDS_PER_HOUR / axis.seconds
        time_per_cost = units_per_hour / speed
    return make_timing(
        len(stops),
        opens=[stop.opens for stop in stops],
        closes=[stop.closes for stop in stops],
        service=[stop.service for stop in stops],
        travel=travel,
        time_per_cost=time_per_cost,
        unit=None if axis.unit is None else axis.unit.removesuffix("s"),
        on_clock=parts.has_clock_times,
        midnight=axis.zero,
    )


def _has_times(parts: Parts) -> bool:
    stops = parts.stops.values()
    vehicles = parts.vehicles.values()
    return any(stop.opens or stop.service or stop.closes < math.inf for stop in stops) or any(
        vehicle.shift_start or vehicle.shift_end < math.inf for vehicle in vehicles
    )


def _cost_unit(data: RoutingData, parts: Parts, axis: TimeAxis) -> str | None:
    if parts.travel_times.is_given and not parts.distances.is_given:
        return None if axis.unit is None else _COST_UNITS[axis.unit]
    return "km" if data.metric == SPHERE else None
