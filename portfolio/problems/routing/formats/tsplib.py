"""Reads TSPLIB instances: TSP and ATSP (Reinelt, TSPLIB 95)."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name
from portfolio.io.numerals import Numbers
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, UNLIKE, ReadOptions
from portfolio.problems.routing.building import (
    LOWEST_COST,
    MAX_COORDINATE,
    MAX_MATRIX_SIZE,
    MAX_POINTS,
    from_coordinates,
    from_matrix,
)
from portfolio.problems.routing.data import EXPLICIT, Coordinates, RoutingData
from portfolio.problems.routing.fixed_edges import first_conflict
from portfolio.problems.routing.formats.sections import END_OF_LIST, Sections
from portfolio.problems.routing.metrics import METRICS, TSPLIB_METRICS


class _Triangle(NamedTuple):
    """The half of a symmetric matrix that a file lists, row by row."""

    is_upper: bool
    has_diagonal: bool


#: In a symmetric matrix, the columns of one triangle are the rows of the other.
_TRIANGLES = {
    "UPPER_ROW": _Triangle(is_upper=True, has_diagonal=False),
    "LOWER_COL": _Triangle(is_upper=True, has_diagonal=False),
    "UPPER_DIAG_ROW": _Triangle(is_upper=True, has_diagonal=True),
    "LOWER_DIAG_COL": _Triangle(is_upper=True, has_diagonal=True),
    "LOWER_ROW": _Triangle(is_upper=False, has_diagonal=False),
    "UPPER_COL": _Triangle(is_upper=False, has_diagonal=False),
    "LOWER_DIAG_ROW": _Triangle(is_upper=False, has_diagonal=True),
    "UPPER_DIAG_COL": _Triangle(is_upper=False, has_diagonal=True),
}
_SECTIONS = {
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "EDGE_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "DISPLAY_DATA_SECTION",
    "TOUR_SECTION",
}
_TELLTALE = re.compile(
    r'^[ \t"]*(TYPE\W+A?TSP|TYPE *:|DIMENSION\W+\d|EDGE_WEIGHT_|NODE_COORD_SECTION)',
    re.IGNORECASE | re.MULTILINE,
)
_UNKNOWN_CITY = -2


def recognises(text: Text, options: ReadOptions) -> int:
    """Know a TSPLIB file by a keyword near its top."""
    return CERTAIN if _TELLTALE.search(text.content[:100_000]) else UNLIKE


def read_tsplib(text: Text, options: ReadOptions) -> RoutingData:
    """Read an instance of the type TSP or ATSP."""
    file = Sections(text)
    if "DEMAND_SECTION" in file and "DEPOT_SECTION" in file:
        raise file.error("DEMAND_SECTION", "demands belong to vehicles; pass --format vrplib")
    directed = file.choice("TYPE", ["TSP", "ATSP"], default="TSP") == "ATSP"
    file.allow_only(_SECTIONS)
    metric = file.choice("EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, EXPLICIT])
    has_edge_list = "EDGE_DATA_SECTION" in file
    needs_matrix = metric == EXPLICIT or directed or has_edge_list
    size = file.count("DIMENSION", MAX_MATRIX_SIZE if needs_matrix else MAX_POINTS)

    stops: Sequence[Name]
    if metric == EXPLICIT:
        stops = range(1, size + 1)
        coordinates = None
        costs = read_weights(file, size, directed)
    else:
        if "EDGE_WEIGHT_SECTION" in file:
            raise file.error("EDGE_WEIGHT_SECTION", f"weights are listed, but the type is {metric}")
        stops, coordinates = read_cities(file.numbers("NODE_COORD_SECTION"), size, metric)
        instance = from_coordinates(text.stem, stops, coordinates, solution_format="tsplib")
        if not needs_matrix:
            return _with_fixed_edges(instance, file)
        costs = instance.matrix()
    if has_edge_list:
        costs[~_listed_edges(file, stops, directed)] = np.inf
    instance = from_matrix(
        text.stem,
        stops,
        costs,
        coordinates=coordinates,
        directed=directed,
        solution_format="tsplib",
    )
    return _with_fixed_edges(instance, file)


def read_cities(numbers: Numbers, size: int, metric: str) -> tuple[list[int], Coordinates]:
    """Read the lines of an id and its coordinates."""
    dimensions = METRICS[metric].dimensions
    _check_city_lines(numbers, size, dimensions)
    width = 1 + dimensions
    values = numbers.values
    table = values.reshape(size, width)
    ids = table[:, 0]

    is_id = np.arange(len(values)) % width == 0
    numbers.refuse(np.abs(values) > MAX_COORDINATE, "{} is too large; the limit is 1e10")
    numbers.refuse(is_id & ((values < 0) | (values % 1 != 0)), "{} is not a city id")
    _, first_uses = np.unique(ids, return_index=True)
    is_repeated = is_id.copy()
    is_repeated[first_uses * width] = False
    numbers.refuse(is_repeated, "city {} is listed twice")
    return ids.astype(np.int64).tolist(), Coordinates(table[:, 1:].copy(), metric)


def _check_city_lines(numbers: Numbers, size: int, dimensions: int) -> None:
    """Refuse anything but ``size`` lines, each with an id and that many coordinates."""
    width = 1 + dimensions
    lines, counts = numbers.rows()
    if (counts != width).any():
        row = int((counts != width).argmax())
        message = f"expected an id and {dimensions} coordinates, found {counts[row]} values"
        if row == len(lines) - 1 and len(lines) < size:
            message += f"; DIMENSION is {size}, but the file ends after {row} cities"
        raise numbers.text.error(message, int(lines[row]))
    if len(lines) != size:
        message = f"DIMENSION is {size}, but {len(lines)} cities are listed"
        raise numbers.error(message, size * width)


def read_weights(file: Sections, size: int, directed: bool) -> NDArray[np.float64]:
    """Read a full matrix, or a triangle and mirror it. The diagonal becomes 0."""
    layout = file.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    triangle = _TRIANGLES.get(layout)
    numbers = file.numbers("EDGE_WEIGHT_SECTION")
    expected = _count_of_weights(size, triangle)
    if len(numbers) != expected:
        message = f"DIMENSION {size} as {layout} needs {expected} weights, found {len(numbers)}"
        raise numbers.error(message, expected)

    is_listed = _listed_cells(size, triangle)
    is_leg = ~np.eye(size, dtype=np.bool_)[is_listed]
    is_too_low = is_leg & (numbers.values < LOWEST_COST)
    numbers.refuse(is_too_low, "the weight {} is too low; the limit is -1e15")
    matrix = np.zeros((size, size))
    matrix[is_listed] = numbers.values
    np.fill_diagonal(matrix, 0.0)
    if triangle is not None:
        return matrix + matrix.T
    if not directed:
        numbers.refuse(
            np.tril(matrix != matrix.T).ravel(),
            "the weight {} differs from that of the way back; for one-way costs write TYPE: ATSP",
        )
    return matrix


def _count_of_weights(size: int, triangle: _Triangle | None) -> int:
    if triangle is None:
        return size * size
    pairs = size * (size - 1) // 2
    return pairs + size if triangle.has_diagonal else pairs


def _listed_cells(size: int, triangle: _Triangle | None) -> NDArray[np.bool_]:
    if triangle is None:
        return np.ones((size, size), np.bool_)
    lower = np.tri(size, k=0 if triangle.has_diagonal else -1, dtype=np.bool_)
    return lower.T if triangle.is_upper else lower


def stop_indices(numbers: Numbers, stops: Sequence[Name]) -> NDArray[np.int64]:
    """Return the index of each listed city. ``END_OF_LIST`` stays as it is."""
    index_of = {stop: index for index, stop in enumerate(stops)}
    index_of[END_OF_LIST] = END_OF_LIST
    cities = numbers.whole().tolist()
    indices = np.array([index_of.get(city, _UNKNOWN_CITY) for city in cities], np.int64)
    numbers.refuse(indices == _UNKNOWN_CITY, "there is no city {}")
    return indices


def _read_edges(numbers: Numbers, stops: Sequence[Name]) -> NDArray[np.int64]:
    """Read pairs of cities, and return a row of two indices for each."""
    indices = stop_indices(numbers, stops)
    if not len(indices) or indices[-1] != END_OF_LIST:
        raise numbers.error("the list of edges must end with -1", len(indices))
    count = int((indices == END_OF_LIST).argmax())
    if count % 2 or (indices[count:] != END_OF_LIST).any():
        raise numbers.error("expected pairs of cities, then -1", count)
    return indices[:count].reshape(-1, 2)


def _listed_edges(file: Sections, stops: Sequence[Name], directed: bool) -> NDArray[np.bool_]:
    """Read the edges of a graph that is not complete, and return its adjacency matrix."""
    numbers = file.numbers("EDGE_DATA_SECTION")
    is_edge = np.zeros((len(stops), len(stops)), np.bool_)
    if file.choice("EDGE_DATA_FORMAT", ["EDGE_LIST", "ADJ_LIST"]) == "EDGE_LIST":
        origins, ends = _read_edges(numbers, stops).T
        is_edge[origins, ends] = True
    else:
        indices = stop_indices(numbers, stops)
        if indices[-2:].tolist() != [END_OF_LIST, END_OF_LIST]:
            message = "each list must end with -1, and the last with another"
            raise numbers.error(message, len(indices))
        # Each list is a city, its neighbours, and -1.
        for listed in np.split(indices, np.flatnonzero(indices == END_OF_LIST) + 1):
            is_edge[listed[:1], listed[1:-1]] = True
    return is_edge if directed else is_edge | is_edge.T


def _with_fixed_edges(instance: RoutingData, file: Sections) -> RoutingData:
    """Add the file's fixed edges, if it has any. One that is listed twice counts once."""
    if "FIXED_EDGES_SECTION" not in file:
        return instance
    numbers = file.numbers("FIXED_EDGES_SECTION")
    edges = _read_edges(numbers, instance.stops)
    numbers.refuse(np.repeat(edges[:, 0] == edges[:, 1], 2), "city {} is fixed to itself")
    comparable = edges if instance.directed else np.sort(edges, axis=1)
    _, first_uses = np.unique(comparable, axis=0, return_index=True)
    kept = np.sort(first_uses)
    instance = replace(instance, fixed_edges=edges[kept])
    conflict = first_conflict(instance)
    if conflict is not None:
        raise numbers.error(conflict.cause, 2 * int(kept[conflict.edge]))
    return instance
