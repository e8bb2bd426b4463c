"""Problems from numpy arrays and lists. Whatever has no name is numbered from 0.

Each is written as the table that a user would have saved, so that it means just what the file
would, and a solve of it can be resumed.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.io.arrays import Named, checked_array, checked_names
from portfolio.io.names import Name, as_names
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.matrix import MAX_SIZE
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.read_options import read_options
from portfolio.problems.reading import parse_problem
from portfolio.problems.routing.formats.tables import from_matrix
from portfolio.problems.routing.problem import TourProblem

Stop = Name | None


def points(
    xy: ArrayLike, names: Named = None, *, open: bool = False, start: Stop = None, end: Stop = None
) -> Problem:
    """Stops with a row of x and y each, or x, y and z. Legs are straight, and not rounded."""
    values = checked_array("the points", xy, (None, None))
    if values.shape[1] not in (2, 3):
        raise InputError(f"the points need 2 or 3 columns, not {values.shape[1]}")
    rows = _labelled("xyz"[: values.shape[1]], values, names)
    return _problem(
        rows, read_options({"format": "points", "open": open, "start": start, "end": end})
    )


def places(
    lat_lon: ArrayLike,
    names: Named = None,
    *,
    open: bool = False,
    start: Stop = None,
    end: Stop = None,
) -> Problem:
    """Stops with a row of latitude and longitude each. Legs are great circles, in km."""
    rows = _labelled(("lat", "lon"), checked_array("the places", lat_lon, (None, 2)), names)
    return _problem(
        rows, read_options({"format": "places", "open": open, "start": start, "end": end})
    )


def matrix(
    costs: ArrayLike,
    names: Named = None,
    *,
    open: bool = False,
    start: Stop = None,
    end: Stop = None,
) -> Problem:
    """Legs with a row for each origin. ``inf`` forbids one, and the diagonal is ignored."""
    values = checked_array("the matrix", costs, (None, None), finite=False)
    if len(values) != values.shape[1] or len(values) > MAX_SIZE:
        raise InputError(
            f"the matrix must be square and at most {MAX_SIZE} wide, not {values.shape}"
        )
    np.fill_diagonal(values, 0)
    if len(wrong := np.argwhere(np.isnan(values) | (values < -MAX_NUMBER))):
        row, column = wrong[0]
        raise InputError(f"the matrix cannot have {values[row, column]:g} at [{row}, {column}]")
    stops = as_names(checked_names(names, len(values)))
    instance = from_matrix("matrix", stops, values).with_ends(open, start, end)
    return TourProblem(instance)


def _labelled(
    titles: Iterable[Name], values: NDArray[np.float64], names: Named
) -> Iterable[Sequence[Any]]:
    yield "name", *titles
    for name, row in zip(checked_names(names, len(values)), values, strict=True):
        yield name, *row.tolist()


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _problem(rows: Iterable[Sequence[Any]], options: ReadOptions) -> Problem:
    # With the header on line -1, the number of a line is the index of its row.
    try:
        return parse_problem(Text(_csv(rows), Path(f"{options.format}.csv"), -1), options)
    except InputError as error:
        raise InputError(re.sub(r"^[\w-]+\.csv, line", "row", str(error))) from None
