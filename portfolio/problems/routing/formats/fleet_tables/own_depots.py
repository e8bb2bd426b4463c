"""Makes depots of the coordinates at which vehicles' rows say that they start and end."""

import math
from dataclasses import replace

import numpy as np

from portfolio.io.cells import Cell
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.problems.routing.building import HIGHEST_DEGREES, LOWEST_DEGREES, MAX_COORDINATE
from portfolio.problems.routing.formats import stop_tables
from portfolio.problems.routing.formats.fleet_tables.depots import likely_depots

#: For a route's start and its end, the role of the column that names the depot.
_DEPOT_ROLES = {"start": "depot", "end": "end_depot"}
_RANGES = {
    "lat": (LOWEST_DEGREES[0], HIGHEST_DEGREES[0]),
    "lon": (LOWEST_DEGREES[1], HIGHEST_DEGREES[1]),
    "x": (-MAX_COORDINATE, MAX_COORDINATE),
    "y": (-MAX_COORDINATE, MAX_COORDINATE),
}

_Spot = tuple[float, float]


def has_own_depots(vehicles: Table) -> bool:
    """Tell whether the vehicles' rows have the coordinates at which they start."""
    return bool(vehicles.roles & {"start_lat", "start_x"})


def release_unusable_positions(stops: Table | None, vehicles: Table, has_legs: bool) -> None:
    """Take the roles from coordinates that cannot make a depot, so that they are refused."""
    usable = set()
    axes = _axes(stops) if stops and not has_legs else ()
    for end in _DEPOT_ROLES:
        roles = {f"{end}_{axis}" for axis in axes}
        if roles <= vehicles.roles:
            usable |= roles
    for end in _DEPOT_ROLES:
        for column in (each for axis in _RANGES for each in vehicles.all(f"{end}_{axis}")):
            if column.role not in usable:
                column.role = None


def add_own_depots(stops: Table, vehicles: Table, listed_first: int) -> int:
    """Give the stops a first row for each spot that has no depot yet, and the vehicles its name.

    The first ``listed_first`` rows are depots already. Return how many rows were added.
    """
    axes = _axes(stops)
    ends = [end for end in _DEPOT_ROLES if axes and f"{end}_{axes[0]}" in vehicles]
    if not ends:
        return 0
    label = stops.get("id") or stop_tables.naming_column(stops)
    if label is None:
        raise stops.error("beside vehicles with coordinates, the stops need a column of names")
    given = [text for end in ends for text in _texts(vehicles, _DEPOT_ROLES[end]) if text]
    spots = _spots([stops[axis] for axis in axes], axes)
    labels = label.texts()
    rows = [*range(listed_first), *likely_depots(stops, given, busy=_rows_with_demand(stops))]
    depots = {spots[row]: labels[row] for row in rows}
    added: dict[str, _Spot] = {}
    for end in ends:
        columns = [vehicles[f"{end}_{axis}"] for axis in axes]
        names = _texts(vehicles, _DEPOT_ROLES[end])
        owners = _texts(vehicles, "vehicle")
        for row, spot in enumerate(_spots(columns, axes)):
            if spot is not None and spot not in depots:
                name = names[row] or f"{end} of {owners[row] or f'vehicle {row + 1}'}"
                if name in added or name in labels:
                    raise vehicles.error(f"{name!r} is at other coordinates elsewhere", row)
                depots[spot] = name
                added[name] = spot
            names[row] = names[row] if spot is None else depots[spot]
        _name_depots(vehicles, _DEPOT_ROLES[end], columns[0], names)
    _put_first(stops, axes, added)
    return len(added)


def _axes(stops: Table) -> tuple[str, ...]:
    return next((axes for axes in (("x", "y"), ("lat", "lon")) if set(axes) <= stops.roles), ())


def _rows_with_demand(stops: Table) -> set[int]:
    cells = (pair for column in stops.all("demand") for pair in enumerate(column.texts()))
    return {row for row, text in cells if not is_nothing(text) and text.strip("0.,")}


def _texts(table: Table, role: str) -> list[str]:
    return table[role].texts() if role in table else [""] * len(table)


def _spots(columns: list[Column], axes: tuple[str, ...]) -> list[_Spot | None]:
    """Return each row's coordinates, or None if it has neither."""
    first, second = (
        column.numbers(*_RANGES[axis], blank=math.nan, beside=columns)
        for column, axis in zip(columns, axes, strict=True)
    )
    columns[0].refuse(np.isnan(first) != np.isnan(second), "one of the coordinates is missing")
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    return [None if math.isnan(pair[0]) else pair for pair in pairs]


def _name_depots(vehicles: Table, role: str, beside: Column, names: list[str]) -> None:
    if role not in vehicles:
        place = len(vehicles.columns)
        vehicles.columns.append(replace(beside, title="its coordinates", place=place, role=role))
    vehicles[role].cells = names


def _put_first(stops: Table, axes: tuple[str, ...], depots: dict[str, _Spot]) -> None:
    def cells_for(column: Column) -> list[Cell]:
        if column.role in axes:
            return [spot[axes.index(column.role)] for spot in depots.values()]
        return list(depots) if column.role in ("id", "name") else [""] * len(depots)

    stops.put_first([cells_for(column) for column in stops.columns])
