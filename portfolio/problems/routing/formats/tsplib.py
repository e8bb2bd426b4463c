"""Reads TSPLIB instances: TSP and ATSP."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.io.numerals import MAX_NUMBER, Numbers
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, ReadOptions
from portfolio.problems.routing.data import EXPLICIT, RoutingData
from portfolio.problems.routing.formats.sections import Sections
from portfolio.problems.routing.metrics import METRICS, TSPLIB_METRICS

MAX_POINTS = 1_000_000
MAX_MATRIX_SIZE = 10_000
MAX_COORDINATE = 1e10

#: The first diagonal that a triangle holds, counted upward. In a symmetric matrix the columns
#: of one triangle are the rows of the other.
_TRIANGLES = {
    "UPPER_ROW": ("upper", 1),
    "LOWER_COL": ("upper", 1),
    "UPPER_DIAG_ROW": ("upper", 0),
    "LOWER_DIAG_COL": ("upper", 0),
    "LOWER_ROW": ("lower", -1),
    "UPPER_COL": ("lower", -1),
    "LOWER_DIAG_ROW": ("lower", 0),
    "UPPER_DIAG_COL": ("lower", 0),
}
_SECTIONS = {
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "EDGE_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "DISPLAY_DATA_SECTION",
    "TOUR_SECTION",
}


def recognises(text: Text, options: ReadOptions) -> int:
    keywords = r"^[ \t\"]*(TYPE\W+A?TSP|TYPE *:|DIMENSION\W+\d|EDGE_WEIGHT_|NODE_COORD_SECTION)"
    return CERTAIN * bool(re.search(keywords, text.content[:100_000], re.IGNORECASE | re.MULTILINE))


def read_tsplib(text: Text, options: ReadOptions) -> RoutingData:
    file = Sections(text)
    directed = file.choice("TYPE", ["TSP", "ATSP"], default="TSP") == "ATSP"
    file.allow_only(_SECTIONS)
    metric = file.choice("EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, EXPLICIT])
    needs_matrix = metric == EXPLICIT or directed or "EDGE_DATA_SECTION" in file
    size = file.count("DIMENSION", MAX_MATRIX_SIZE if needs_matrix else MAX_POINTS)
    if metric == EXPLICIT:
        stops, data = tuple(range(1, size + 1)), _matrix(file, size, directed)
    else:
        if "EDGE_WEIGHT_SECTION" in file:
            raise file.error("EDGE_WEIGHT_SECTION", f"weights are listed, but the type is {metric}")
        stops, data = _points(file.numbers("NODE_COORD_SECTION"), size, METRICS[metric].dimensions)
    instance = RoutingData(text.stem, stops, metric, data, directed)
    if metric != EXPLICIT and needs_matrix:
        instance = replace(instance, metric=EXPLICIT, data=instance.matrix())
    if "EDGE_DATA_SECTION" in file:
        instance = _with_listed_edges_only(instance, file)
    if "FIXED_EDGES_SECTION" in file:
        instance = _with_fixed_edges(instance, file.numbers("FIXED_EDGES_SECTION"))
    return instance


def _points(
    numbers: Numbers, size: int, dimensions: int
) -> tuple[tuple[int, ...], NDArray[np.float64]]:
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
    values = numbers.values
    is_id = np.arange(len(values)) % width == 0
    numbers.refuse(np.abs(values) > MAX_COORDINATE, "{} is too large; the limit is 1e10")
    numbers.refuse(is_id & ((values < 0) | (values % 1 != 0)), "{} is not a city id")
    repeated = is_id.copy()
    repeated[np.unique(values[::width], return_index=True)[1] * width] = False
    numbers.refuse(repeated, "city {} is listed twice")
    table = values.reshape(size, width)
    return tuple(table[:, 0].astype(np.int64).tolist()), table[:, 1:].copy()


def _matrix(file: Sections, size: int, directed: bool) -> NDArray[np.float64]:
    layout = file.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    numbers = file.numbers("EDGE_WEIGHT_SECTION")
    side, diagonal = _TRIANGLES.get(layout, ("full", 0))
    expected = size * size if side == "full" else size * (size + 1 - 2 * abs(diagonal)) // 2
    if len(numbers) != expected:
        message = f"DIMENSION {size} as {layout} needs {expected} weights, found {len(numbers)}"
        raise numbers.error(message, expected)
    if side == "full":
        listed = np.ones((size, size), np.bool_)
    else:
        listed = np.tri(size, k=-abs(diagonal), dtype=np.bool_)
        listed = listed.T if side == "upper" else listed
    values = numbers.values
    is_leg = ~np.eye(size, dtype=np.bool_)[listed]
    numbers.refuse(is_leg & (values < -MAX_NUMBER), "the weight {} is too low; the limit is -1e15")
    matrix = np.zeros((size, size))
    matrix[listed] = values
    np.fill_diagonal(matrix, 0.0)
    if side != "full":
        return matrix + matrix.T
    if not directed:
        numbers.refuse(
            np.tril(matrix != matrix.T).ravel(),
            "the weight {} differs from that of the way back; for one-way costs write TYPE: ATSP",
        )
    return matrix


def _stop_indices(instance: RoutingData, numbers: Numbers) -> NDArray[np.int64]:
    """Return the index of each listed stop. The terminator -1 stays -1."""
    index = {stop: i for i, stop in enumerate(instance.stops)} | {-1: -1}
    found = np.array([index.get(stop, -2) for stop in numbers.whole().tolist()], np.int64)
    numbers.refuse(found == -2, "there is no city {}")
    return found


def _edge_list(instance: RoutingData, numbers: Numbers) -> NDArray[np.int64]:
    stops = _stop_indices(instance, numbers)
    if not len(stops) or stops[-1] != -1:
        raise numbers.error("the list of edges must end with -1", len(stops))
    count = int((stops == -1).argmax())
    if count % 2 or (stops[count:] != -1).any():
        raise numbers.error("expected pairs of cities, then -1", count)
    return stops[:count].reshape(-1, 2)


def _with_listed_edges_only(instance: RoutingData, file: Sections) -> RoutingData:
    numbers = file.numbers("EDGE_DATA_SECTION")
    allowed = np.eye(instance.size, dtype=np.bool_)
    if file.choice("EDGE_DATA_FORMAT", ["EDGE_LIST", "ADJ_LIST"]) == "EDGE_LIST":
        allowed[tuple(_edge_list(instance, numbers).T)] = True
    else:
        stops = _stop_indices(instance, numbers)
        if stops[-2:].tolist() != [-1, -1]:
            raise numbers.error("each list must end with -1, and the last with another", len(stops))
        for row in np.split(stops, np.flatnonzero(stops == -1) + 1):
            allowed[row[:1], row[1:-1]] = True
    if not instance.directed:
        allowed |= allowed.T
    return replace(instance, data=np.where(allowed, instance.data, np.inf))


def _with_fixed_edges(instance: RoutingData, numbers: Numbers) -> RoutingData:
    edges = _edge_list(instance, numbers)
    numbers.refuse(np.repeat(edges[:, 0] == edges[:, 1], 2), "city {} is fixed to itself")
    distinct = edges if instance.directed else np.sort(edges, axis=1)
    kept = np.sort(np.unique(distinct, axis=0, return_index=True)[1])
    instance = replace(instance, fixed_edges=edges[kept])
    if fault := instance.fixed_edge_fault():
        raise numbers.error(fault[1], 2 * int(kept[fault[0]]))
    return instance
