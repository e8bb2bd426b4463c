"""Reads one vehicle with time windows, in the layout of López-Ibáñez and Blum's collection.

It has the number of stops, a full matrix of times, and then each stop's window. Stop 0 is the
depot. The matrix includes the service times, so they count in the cost, as in published results.
"""

import re

import numpy as np

from portfolio.io.number_stream import Stream
from portfolio.io.numerals import MAX_NUMBER, Numbers, read_numbers
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, INCOMPLETE, UNLIKE, ReadOptions
from portfolio.problems.routing.building import MAX_MATRIX_SIZE, from_matrix
from portfolio.problems.routing.data import RoutingData
from portfolio.problems.routing.fleet.building import make_vehicles
from portfolio.problems.routing.fleet.data import Timing
from portfolio.problems.routing.formats.fleet_layouts import (
    VEHICLE,
    Rows,
    with_vehicles,
)

#: A line that begins with a number. Those above the first are a title.
_LINE_OF_NUMBERS = re.compile(r'^[ \t"]*\d.*', re.MULTILINE)
_SIZE = re.compile(r'^[ \t"]*(\d{1,9})[ \t;,"]*(?:#.*)?$', re.MULTILINE)
_LONGEST_TITLE = 2000


def recognises(text: Text, options: ReadOptions) -> int:
    """Know the layout by its name, or by a size, as many lines as wide, and then a pair."""
    if text.is_named(".tw", ".tsptw"):
        return CERTAIN
    first = _LINE_OF_NUMBERS.search(text.content, 0, _LONGEST_TITLE)
    stated = first and _SIZE.match(text.content, first.start())
    if not stated or int(stated[1]) < 2:
        return UNLIKE
    size = int(stated[1])
    lines = _LINE_OF_NUMBERS.finditer(text.content, stated.end())
    first_row = next(lines, None)
    if first_row is None or _width(first_row[0]) != size:
        return UNLIKE
    rows = 1
    for line in lines:
        if rows == size:
            return CERTAIN if _width(line[0]) <= 2 else UNLIKE
        rows += 1
    # A whole matrix with nothing after it is a plain tour's.
    return INCOMPLETE if rows < size else UNLIKE


def _width(line: str) -> int:
    """Count the values on a line. A comma divides them only where nothing else does."""
    values = line.partition("#")[0].replace('"', " ").replace(";", " ").split()
    if len(values) == 1:
        values = values[0].split(",")
    return sum(bool(value.strip(",")) for value in values)


def read_tsptw(text: Text, options: ReadOptions) -> RoutingData:
    """Read the matrix and the windows. The matrix's diagonal is ignored."""
    first = _LINE_OF_NUMBERS.search(text.content)
    numbers = read_numbers(text.part(first.start()) if first else text)
    size = Stream(numbers, 0, len(numbers)).count("the number of stops", 2, MAX_MATRIX_SIZE)
    first_window = 1 + size * size
    expected = first_window + 2 * size
    if len(numbers) != expected:
        message = (
            f"{size} stops need {size * size} travel times and {size} windows, "
            f"which is {expected - 1} numbers; found {len(numbers) - 1}"
        )
        raise numbers.error(message, expected)

    times = numbers.values[1:first_window].reshape(size, size)
    np.fill_diagonal(times, 0.0)
    is_wrong = (numbers.values < 0) | (np.isfinite(numbers.values) & (numbers.values > MAX_NUMBER))
    numbers.refuse(is_wrong, "a time must be from 0 to 1e15, not {}")
    windows = Rows(_from_value(numbers, first_window), ["ready time", "due time"])

    data = from_matrix(text.stem, range(size), times, solution_format="tsplib")
    vehicle = make_vehicles([VEHICLE], start=0)
    timing = Timing(*windows.windows(), service=np.zeros(size))
    return with_vehicles(text, data, vehicle, timing=timing, is_open=bool(options.get("open")))


def _from_value(numbers: Numbers, index: int) -> Numbers:
    """Return the numbers from an index on, which must begin a line."""
    lines, counts = numbers.rows()
    rows = np.flatnonzero(counts.cumsum() - counts == index)
    if not len(rows):
        raise numbers.error("the windows must begin on a line of their own", index)
    line = int(lines[rows[0]])
    text = numbers.text
    rest = text.content.split("\n", line - text.first_line)[-1]
    return Numbers(numbers.values[index:], Text(rest, text.path, line))
