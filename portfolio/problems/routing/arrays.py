"""Tours from numpy arrays, lists and data frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.io.arrays import (
    Named,
    aligned,
    as_floats,
    column_labels,
    distinct_names,
    refuse_outside,
    row_labels,
)
from portfolio.io.names import Name
from portfolio.io.tables.titles import key_of
from portfolio.problems.routing import building
from portfolio.problems.routing.data import Coordinates, RoutingData
from portfolio.problems.routing.formats.table_kinds import PLACES, POINTS
from portfolio.problems.routing.metrics import PLANE, SPHERE
from portfolio.problems.routing.problem import TourProblem

_TITLES = {role.name: set(role.titles.split()) for role in (*POINTS.roles, *PLACES.roles)}
#: The titles of each axis are those that tables have. Maps also call longitude x and latitude y.
_PLANE_AXES = (_TITLES["x"], _TITLES["y"], _TITLES["z"])
_SPHERE_AXES = (_TITLES["lat"] | _TITLES["y"], _TITLES["lon"] | _TITLES["x"])


def points(
    xy: ArrayLike,
    names: Named = None,
    *,
    open: bool = False,
    start: Name | None = None,
    end: Name | None = None,
) -> TourProblem:
    """Return the problem of visiting points by straight legs, which are not rounded.

    Args:
        xy: A row for each stop, with x and y, or x, y and z. A frame's columns of those names may
            be in any order.
        names: A name for each row. By default, a frame's index, or else the numbers from 0.
        open: Whether to find a path, which does not return to its start.
        start: The name of the first stop.
        end: The name of the last stop. It implies ``open``.
    """
    xy = _with_axes_in_order("xy", xy, _PLANE_AXES)
    values = as_floats("xy", xy, (None, None))
    count, dimensions = values.shape
    if dimensions not in (2, 3):
        raise InputError(f"xy must have 2 or 3 columns, not {dimensions}")
    refuse_outside("xy", values, -building.MAX_COORDINATE, building.MAX_COORDINATE)
    stops = _stop_names("xy", xy, names, count)
    coordinates = Coordinates(values, PLANE, ("x", "y", "z")[:dimensions])
    return _problem(building.from_coordinates("points", stops, coordinates), open, start, end)


def places(
    lat_lon: ArrayLike,
    names: Named = None,
    *,
    open: bool = False,
    start: Name | None = None,
    end: Name | None = None,
) -> TourProblem:
    """Return the problem of visiting places on the globe by great circles. Costs are in km.

    Args:
        lat_lon: A row for each stop, with its latitude and longitude in degrees. A frame's columns
            are known by their titles, such as ``lat`` and ``lon``, in either order.
        names: A name for each row. By default, a frame's index, or else the numbers from 0.
        open: Whether to find a path, which does not return to its start.
        start: The name of the first stop.
        end: The name of the last stop. It implies ``open``.
    """
    titles = column_labels("lat_lon", lat_lon)
    if titles is not None and None in _axis_columns(titles, _SPHERE_AXES):
        raise InputError(f"lat_lon must have one column named lat and one named lon, not {titles}")
    lat_lon = _with_axes_in_order("lat_lon", lat_lon, _SPHERE_AXES)
    values = as_floats("lat_lon", lat_lon, (None, 2))
    refuse_outside("lat_lon", values, building.LOWEST_DEGREES, building.HIGHEST_DEGREES)
    stops = _stop_names("lat_lon", lat_lon, names, len(values))
    coordinates = Coordinates(values, SPHERE, ("lat", "lon"))
    return _problem(building.from_coordinates("places", stops, coordinates), open, start, end)


def matrix(
    costs: ArrayLike,
    names: Named = None,
    *,
    open: bool = False,
    start: Name | None = None,
    end: Name | None = None,
) -> TourProblem:
    """Return the problem of visiting stops whose legs cost what a matrix says.

    Args:
        costs: A row for each origin and a column for each end. ``inf`` forbids a leg, and the
            diagonal is ignored. A frame's columns are matched to its rows by their labels.
        names: A name for each row. By default, a frame's labels, or else the numbers from 0.
        open: Whether to find a path, which does not return to its start.
        start: The name of the first stop.
        end: The name of the last stop. It implies ``open``.
    """
    values, stops = square_matrix("costs", costs, names, building.LOWEST_COST)
    data = building.from_matrix("matrix", stops or range(len(values)), values)
    return _problem(data, open, start, end)


def square_matrix(
    parameter: str, given: Any, names: Named, lowest: float
) -> tuple[NDArray[np.float64], Named]:
    """Return a new, checked matrix of legs, and its stops if ``names`` or its labels tell them."""
    labels = _matrix_labels(parameter, given)
    given = aligned(parameter, given, columns=labels)
    values = as_floats(parameter, given, (None, None))
    count = len(values)
    most = building.MAX_MATRIX_SIZE
    if values.shape != (count, count) or count > most:
        raise InputError(f"{parameter} must be square and at most {most} wide, not {values.shape}")
    np.fill_diagonal(values, 0.0)
    refuse_outside(parameter, values, lowest, np.inf)
    return values, labels if names is None else _given_names(parameter, names, labels, count)


def _problem(data: RoutingData, open: bool, start: Name | None, end: Name | None) -> TourProblem:
    return TourProblem(building.with_ends(data, bool(open), start, end, spell=str))


def _stop_names(parameter: str, given: Any, names: Named, count: int) -> Sequence[Name]:
    """Return the names that were passed, or else a frame's index, or else the numbers from 0."""
    if names is None:
        return row_labels(parameter, given) or range(count)
    # The user may pass names just because the index repeats itself, so it is not checked.
    index = given.index.tolist() if hasattr(given, "columns") and hasattr(given, "index") else None
    return _given_names(parameter, names, index, count)


def _given_names(parameter: str, names: Named, labels: Named, count: int) -> Sequence[Name]:
    """Check names that take the place of the labels of a frame's rows."""
    stops = distinct_names("names", names, count)
    is_labelled_by_text = labels is not None and isinstance(labels[0], str)
    if is_labelled_by_text and stops != labels and set(stops) == set(labels or ()):
        raise InputError(f"names has the labels of {parameter} in another order; leave it out")
    return stops


def _matrix_labels(parameter: str, costs: Any) -> Sequence[Name] | None:
    """Return the stops that the rows of a frame stand for, if its labels tell."""
    rows = row_labels(parameter, costs)
    columns = column_labels(parameter, costs)
    if rows is not None or columns is None:
        return rows
    # The rows only count from 0. They stand for the columns in turn, unless those count too.
    numbers = range(len(columns))
    return numbers if set(map(str, columns)) == set(map(str, numbers)) else columns


def _with_axes_in_order(parameter: str, given: Any, axes: Sequence[set[str]]) -> Any:
    """Sort a frame's columns by axis, if their titles name the first two. Refuse other columns."""
    titles = column_labels(parameter, given)
    if titles is None:
        return given
    columns = _axis_columns(titles, axes)
    if None in columns[:2]:
        return given
    ordered = [title for title in columns if title is not None]
    if len(ordered) < len(titles):
        raise InputError(f"{parameter} must have only coordinates; pass its columns {ordered}")
    return aligned(parameter, given, columns=ordered)


def _axis_columns(titles: Sequence[Name], axes: Sequence[set[str]]) -> list[Name | None]:
    """Return the title of each axis, or None unless just one title names that axis and no other."""
    naming: list[list[Name]] = [[] for _ in axes]
    for title in titles:
        key = key_of(str(title))
        words = {key, *key.split("_")}
        named = [axis for axis, known in enumerate(axes) if words & known]
        if len(named) == 1:
            naming[named[0]].append(title)
    return [found[0] if len(found) == 1 else None for found in naming]
