"""Random instances for a fleet: a dispatcher's tables, or a file in a benchmark layout.

Each is made around a rough plan that serves every stop, so there always is one.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.tables.writing import render_rows
from portfolio.problems.family import Generated
from portfolio.problems.routing.fleet.building import MAX_STOPS
from portfolio.problems.routing.fleet.data import Indices, Numbers

_MAX_DEPOTS = 100
_MAX_IN_MATRIX = 3000
_STOPS_PER_CLUSTER = 30
#: Coordinates are whole numbers in a square, in which a leg takes as long as its length.
_SIDE = 1000
#: Tables count that time in tenths of a minute, and those lengths in 50 m: the speed is 30 km/h.
_PER_MINUTE = 10
_PER_KM = 20
_SHIFT = 10 * 60 * _PER_MINUTE
_SHIFT_STARTS_AT = 7 * 60  #: in minutes
_SERVICE = 10 * _PER_MINUTE
#: Windows begin and end on the half hour, and reach up to so many of those to each side.
_HALF_HOUR = 30 * _PER_MINUTE
_WIDEST = 4
_CAPACITY = 1200
_HEAVIEST = 200
#: A crate holds so much, and a van has room for so many.
_CRATE = 25
_CRATES = 60


@dataclass(frozen=True)
class _Round:
    """Stops, of which the first are the depots, and what a rough plan needs to serve them."""

    points: Indices
    demand: Indices
    opens: Indices
    closes: Indices
    routes: list[int]  #: how many leave each depot

    @property
    def depots(self) -> int:
        return len(self.routes)

    def lengths(self) -> Numbers:
        """Return the length of every leg."""
        x, y = self.points.T
        return np.hypot(x - x[:, None], y - y[:, None])


def generate_vrp(
    size: int,
    rng: np.random.Generator,
    clustered: bool = False,
    windows: bool = False,
    mixed: bool = False,
    depots: int = 1,
    layout: str = "tables",
) -> Generated:
    """Return the files of an instance with so many customers.

    Args:
        size: The number of customers.
        rng: Makes all random choices.
        clustered: Whether customers lie in clusters, or evenly.
        windows: Whether there are time windows. The layouts ``solomon`` and ``tsptw`` have them.
        mixed: Whether there are two kinds of vehicle with fixed costs, and two kinds of load.
        depots: How many there are, each with its own vehicles.
        layout: ``tables``, or the name of a benchmark format.
    """
    if layout not in ("tables", *_LAYOUTS):
        raise InputError(f"--layout must be one of tables, {', '.join(_LAYOUTS)}, not {layout!r}")
    if not 1 <= depots <= _MAX_DEPOTS:
        raise InputError(f"--depots must be from 1 to {_MAX_DEPOTS}, not {depots}")
    if layout != "tables" and (mixed or depots > 1):
        raise InputError(f"--mixed and --depots do not apply to --layout {layout}")
    has_matrix = layout == "tsptw" or (layout == "tables" and windows)
    most = _MAX_IN_MATRIX if has_matrix else MAX_STOPS - depots
    if not 1 <= size <= most:
        raise InputError(f"--size must be from 1 to {most}, not {size}")

    points = _points(size, depots, clustered, rng)
    has_windows = windows or layout in ("solomon", "tsptw")
    stops = _round(points, depots, rng, has_windows, is_one_route=layout == "tsptw")
    if layout == "tables":
        return _tables(stops, windows, mixed)
    return _LAYOUTS[layout](stops, has_windows)


def _points(size: int, depots: int, clustered: bool, rng: np.random.Generator) -> Indices:
    if clustered:
        centres = rng.uniform(0, _SIDE, (max(3, size // _STOPS_PER_CLUSTER), 2))
        deviation = _SIDE / 10 / math.sqrt(len(centres))
        customers = rng.choice(centres, size) + rng.normal(0, deviation, (size, 2))
    else:
        customers = rng.uniform(0, _SIDE, (size, 2))
    yards = rng.uniform(0.2 * _SIDE, 0.8 * _SIDE, (depots, 2))
    return np.vstack([yards, customers.clip(0, _SIDE)]).astype(np.int64)


def _round(
    points: Indices, depots: int, rng: np.random.Generator, has_windows: bool, is_one_route: bool
) -> _Round:
    """Draw demands, plan routes roughly, and draw a window around each visit."""
    demand = rng.integers(10, _HEAVIEST + 1, len(points))
    demand[:depots] = 0
    capacity = math.inf if is_one_route else _CAPACITY
    shift = _SHIFT if has_windows and not is_one_route else math.inf
    visited_at = np.zeros(len(points), np.int64)
    routes = []
    for depot, customers in enumerate(_sweeps(points, depots)):
        count = 1
        load = time = 0
        last = depot
        for stop in customers:
            arrival = time + _leg_time(points, last, stop)
            back = arrival + _SERVICE + _leg_time(points, stop, depot)
            if load + demand[stop] > capacity or back > shift:
                count += 1
                load = 0
                arrival = _leg_time(points, depot, stop)
            visited_at[stop] = arrival
            load += demand[stop]
            time = arrival + _SERVICE
            last = stop
        routes.append(count)

    before, after = rng.integers(0, _WIDEST + 1, (2, len(points)))
    opens = (visited_at // _HALF_HOUR - before).clip(0) * _HALF_HOUR
    closes = (visited_at // _HALF_HOUR + 1 + after) * _HALF_HOUR
    closes[:depots] = visited_at.max() + _SHIFT if is_one_route else _SHIFT
    return _Round(points, demand, opens, closes, routes)


def _sweeps(points: Indices, depots: int) -> Iterable[list[int]]:
    """Yield the customers that are nearest to each depot, in the order of their bearing from it."""
    x, y = points[depots:].T
    nearest = np.argmin([np.hypot(x - east, y - north) for east, north in points[:depots]], axis=0)
    for depot, (east, north) in enumerate(points[:depots]):
        own = np.flatnonzero(nearest == depot)
        bearings = np.arctan2(y[own] - north, x[own] - east)
        yield (depots + own[bearings.argsort(kind="stable")]).tolist()


def _leg_time(points: Indices, origin: int, end: int) -> int:
    """Return a time that the leg does not exceed, however a layout rounds it."""
    return math.ceil(math.dist(points[origin], points[end]))


def _tables(stops: _Round, windows: bool, mixed: bool) -> dict[str, str]:
    depots = [f"Depot {depot + 1}" for depot in range(stops.depots)]
    if len(depots) == 1:
        depots = ["Depot"]
    names = depots + [f"Customer {stop + 1}" for stop in range(len(stops.points) - len(depots))]
    rows = []
    for stop, name in enumerate(names):
        x, y = (stops.points[stop] / _PER_KM).tolist()
        weight = int(stops.demand[stop])
        row: dict[str, Any] = {"name": name, "x": x, "y": y, "weight (kg)": weight}
        if mixed:
            row["crates"] = weight // _CRATE
        if windows:
            row["service (min)"] = 0 if stop < len(depots) else _SERVICE // _PER_MINUTE
            row["opens"] = _clock(stops.opens[stop])
            row["closes"] = _clock(stops.closes[stop])
        rows.append(row)

    vehicles = []
    for depot, count in zip(depots, stops.routes, strict=True):
        vehicles.append(_vehicle("Van", 1, count, depot, windows, mixed))
        if mixed:
            vehicles.append(_vehicle("Truck", 2, math.ceil(count / 4), depot, windows, mixed))
    tables = {"stops.csv": render_rows(rows), "vehicles.csv": render_rows(vehicles)}
    if windows:
        minutes = (stops.lengths().round() / _PER_MINUTE).tolist()
        lines = [["minutes", *names]]
        lines += [[name, *map(str, row)] for name, row in zip(names, minutes, strict=True)]
        tables["minutes.csv"] = "".join(",".join(line) + "\n" for line in lines)
    return tables


def _vehicle(
    kind: str, vans: int, count: int, depot: str, windows: bool, mixed: bool
) -> dict[str, Any]:
    """Return the row of a kind of vehicle that carries as much as so many vans."""
    row: dict[str, Any] = {
        "vehicle": kind if depot == "Depot" else f"{depot} {kind.lower()}",
        "count": count,
        "depot": depot,
        "weight (kg)": vans * _CAPACITY,
    }
    if mixed:
        row["crates"] = vans * _CRATES
        row["fixed cost"] = 10 + 20 * vans
    if windows:
        row["shift start"] = _clock(0)
        row["shift end"] = _clock(_SHIFT)
    return row


def _clock(time: int) -> str:
    hours, minutes = divmod(_SHIFT_STARTS_AT + time // _PER_MINUTE, 60)
    return f"{hours:02}:{minutes:02}"


def _lines(*columns: Indices, first: int | None = None) -> list[str]:
    """Return columns of numbers as lines, each after its number if there is a ``first``."""
    if first is not None:
        columns = (first + np.arange(len(columns[0])), *columns)
    return [" ".join(map(str, row)) for row in np.column_stack(columns).tolist()]


def _vrplib(stops: _Round, windows: bool) -> str:
    size = len(stops.points)
    lines = [f"NAME : random{size - 1}", f"TYPE : {'VRPTW' if windows else 'CVRP'}"]
    lines += [f"DIMENSION : {size}", "EDGE_WEIGHT_TYPE : EUC_2D", f"CAPACITY : {_CAPACITY}"]
    if windows:
        lines += [f"VEHICLES : {stops.routes[0]}", f"SERVICE_TIME : {_SERVICE}"]
    lines += ["NODE_COORD_SECTION", *_lines(stops.points, first=1)]
    lines += ["DEMAND_SECTION", *_lines(stops.demand, first=1)]
    if windows:
        lines += ["TIME_WINDOW_SECTION", *_lines(stops.opens, stops.closes, first=1)]
    return "\n".join([*lines, "DEPOT_SECTION", "1", "-1", "EOF", ""])


def _service(stops: _Round) -> Indices:
    return np.where(np.arange(len(stops.points)) < stops.depots, 0, _SERVICE)


def _solomon(stops: _Round, windows: bool) -> str:
    lines = [f"random{len(stops.points) - 1}", ""]
    lines += ["VEHICLE", "NUMBER CAPACITY", f"{stops.routes[0]} {_CAPACITY}", ""]
    lines += ["CUSTOMER", "CUST NO.  XCOORD.  YCOORD.  DEMAND  READY TIME  DUE DATE  SERVICE TIME"]
    lines += _lines(stops.points, stops.demand, stops.opens, stops.closes, _service(stops), first=0)
    return "\n".join([*lines, ""])


def _tsptw(stops: _Round, windows: bool) -> str:
    times = stops.lengths().round().astype(np.int64) + _service(stops)[:, None]
    np.fill_diagonal(times, 0)
    return "\n".join([str(len(times)), *_lines(times), *_lines(stops.opens, stops.closes), ""])


_LAYOUTS: dict[str, Callable[[_Round, bool], str]] = {
    "vrplib": _vrplib,
    "solomon": _solomon,
    "tsptw": _tsptw,
}
