"""Builds validated ``RoutingData``, for the readers of files and for arrays alike.

The errors here name the stop. A caller that knows a line or an index checks its values against the
same limits first, so that it can name that place instead.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.core.options import as_flag
from portfolio.io.arrays import first_marked
from portfolio.io.names import Name
from portfolio.io.numerals import MAX_NUMBER
from portfolio.problems.routing.data import Coordinates, RoutingData, SolutionFormat
from portfolio.problems.routing.fixed_edges import first_conflict
from portfolio.problems.routing.metrics import SPHERE

MAX_POINTS = 1_000_000
MAX_MATRIX_SIZE = 10_000
MAX_COORDINATE = 1e10
#: Of latitude, then longitude. East of Greenwich, longitudes may run all the way round.
LOWEST_DEGREES = (-90.0, -180.0)
HIGHEST_DEGREES = (90.0, 360.0)
#: There is no highest cost, since people write any huge number for "no road".
LOWEST_COST = -MAX_NUMBER
#: Looking through more stops for a name like a mistyped one would take seconds.
_STOPS_TO_SUGGEST_FROM = 5000

Extras = Mapping[str, Sequence[str]]


def from_coordinates(
    name: str,
    stops: Sequence[Name],
    coordinates: Coordinates,
    *,
    extras: Extras | None = None,
    solution_format: SolutionFormat = "table",
) -> RoutingData:
    """Return a round trip whose legs cost the distance between their ends."""
    _check_stops(stops, MAX_POINTS, extras or {})
    _check_coordinates(stops, coordinates)
    return RoutingData(
        name, stops, coordinates, extras=extras or {}, solution_format=solution_format
    )


def from_matrix(
    name: str,
    stops: Sequence[Name],
    costs: NDArray[np.float64],
    *,
    coordinates: Coordinates | None = None,
    directed: bool = False,
    extras: Extras | None = None,
    solution_format: SolutionFormat = "table",
) -> RoutingData:
    """Return a round trip whose legs cost what a matrix says, which has a row for each origin.

    NaN forbids a leg, as infinity does, and the diagonal is ignored. ``costs`` may be changed and
    is kept, since a copy could take 800 MB. ``coordinates`` only give the map. Legs are one-way if
    the matrix is not symmetric, or if ``directed`` says so.
    """
    _check_stops(stops, MAX_MATRIX_SIZE, extras or {})
    if coordinates is not None:
        _check_coordinates(stops, coordinates)
    if costs.shape != (len(stops), len(stops)):
        raise InputError(f"{len(stops)} stops need a square matrix of that size, not {costs.shape}")
    costs = np.ascontiguousarray(costs, np.float64)
    np.fill_diagonal(costs, 0.0)
    costs[np.isnan(costs)] = np.inf
    too_low = first_marked(costs < LOWEST_COST)
    if too_low is not None:
        origin, end = (stops[index] for index in too_low)
        raise InputError(f"the leg from {origin} to {end} is too low; the limit is -1e15")
    return RoutingData(
        name,
        stops,
        coordinates,
        costs,
        directed=directed or not np.array_equal(costs, costs.T),
        extras=extras or {},
        solution_format=solution_format,
    )


def with_ends(
    instance: RoutingData,
    open: bool,
    start: Name | None,
    end: Name | None,
    spell: Callable[[str], str] = as_flag,
) -> RoutingData:
    """Return the instance with a first stop, or as a path. An end implies a path.

    ``spell`` gives what messages call ``start`` and ``end``.
    """
    first = None if start is None else _find_stop(instance, start, spell("start"))
    last = None if end is None else _find_stop(instance, end, spell("end"))
    if first is not None and first == last and instance.size > 1:
        if open:
            raise InputError(f"an open path cannot both start and end at {start}")
        last = None  # a tour that ends where it starts is a round trip
    instance = replace(instance, open=open or last is not None, start=first, end=last)
    conflict = first_conflict(instance) if instance.open else None
    if conflict is not None:
        raise InputError(f"no open path with these ends keeps the fixed edges: {conflict.cause}")
    return instance


def _find_stop(instance: RoutingData, stop: Name, option: str) -> int:
    index = instance.names.find(stop)
    if index is not None:
        return index
    message = f"{option} {stop} names no stop of {instance.name}"
    words = [name for name in instance.stops[:_STOPS_TO_SUGGEST_FROM] if isinstance(name, str)]
    similar = get_close_matches(str(stop), words, n=1)
    if similar:
        message += f"; did you mean {similar[0]!r}?"
    raise InputError(message)


def _check_stops(stops: Sequence[Name], most: int, extras: Extras) -> None:
    if not 1 <= len(stops) <= most:
        raise InputError(f"there must be from 1 to {most} stops, not {len(stops)}")
    if not isinstance(stops, range) and len(set(stops)) < len(stops):
        repeated, _ = Counter(stops).most_common(1)[0]
        raise InputError(f"the name {repeated!r} is used twice")
    for title, cells in extras.items():
        if len(cells) != len(stops):
            raise InputError(f"the column {title!r} has {len(cells)} cells for {len(stops)} stops")


def _check_coordinates(stops: Sequence[Name], coordinates: Coordinates) -> None:
    points = coordinates.points
    if len(points) != len(stops):
        raise InputError(f"there are {len(points)} points for {len(stops)} stops")
    if coordinates.metric == SPHERE:
        is_valid = (points >= LOWEST_DEGREES) & (points <= HIGHEST_DEGREES)
    else:
        is_valid = np.abs(points) <= MAX_COORDINATE
    invalid = first_marked(~is_valid)
    if invalid is not None:
        stop = stops[invalid[0]]
        raise InputError(f"stop {stop} cannot have the coordinate {points[invalid]:.15g}")
