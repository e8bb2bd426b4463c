"""Problems from numpy arrays and lists. Whatever has no name is numbered from 0.

Each is written as the table that a user would have saved, so that it means just what the file
would, and a solve of it can be resumed.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.core.errors import InputError
from portfolio.core.problem import Problem
from portfolio.io.names import Name, as_names
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.matrix import MAX_SIZE
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.read_options import read_options
from portfolio.problems.reading import parse_problem
from portfolio.problems.routing.formats.tables import from_matrix
from portfolio.problems.routing.problem import TourProblem

Named = Sequence[Name] | None
Stop = Name | None


def points(
    xy: ArrayLike, names: Named = None, *, open: bool = False, start: Stop = None, end: Stop = None
) -> Problem:
    """Stops with a row of x and y each, or x, y and z. Legs are straight, and not rounded."""
    values = _array("the points", xy, (None, None))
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
    rows = _labelled(("lat", "lon"), _array("the places", lat_lon, (None, 2)), names)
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
    values = _array("the matrix", costs, (None, None), finite=False)
    if len(values) != values.shape[1] or len(values) > MAX_SIZE:
        raise InputError(
            f"the matrix must be square and at most {MAX_SIZE} wide, not {values.shape}"
        )
    np.fill_diagonal(values, 0)
    if len(wrong := np.argwhere(np.isnan(values) | (values < -MAX_NUMBER))):
        row, column = wrong[0]
        raise InputError(f"the matrix cannot have {values[row, column]:g} at [{row}, {column}]")
    stops = as_names(_names(names, len(values)))
    instance = from_matrix("matrix", stops, values).with_ends(open, start, end)
    return TourProblem(instance)


def job_shop(jobs: Sequence[Sequence[Any]]) -> Problem:
    """Each job lists its operations: ``(machine, duration)``, or a list of such alternatives."""
    rows: list[Sequence[Any]] = [("job", "operation", "machine", "duration")]
    for job, operations in enumerate(jobs):
        try:
            for step, options in enumerate(operations):
                if isinstance(options, Mapping):
                    options = list(options.items())
                pairs = [options] if np.isscalar(options[0]) else options
                rows += [(job, step, _plain(machine), float(time)) for machine, time in pairs]
        except (TypeError, ValueError, IndexError):
            raise InputError(f"job {job} must list pairs of machine and duration") from None
        if rows[-1][0] != job:
            raise InputError(f"job {job} has no operation")
    return _problem(rows, ReadOptions("operations"))


def flow_shop(times: ArrayLike) -> Problem:
    """Durations with a row per job and a column per machine. All machines keep one job order."""
    values = _array("the times", times, (None, None)).tolist()
    rows = ((job, i, i, time) for job, row in enumerate(values) for i, time in enumerate(row))
    return _problem([("job", "operation", "machine", "duration"), *rows], ReadOptions("flowshop"))


def project(
    durations: ArrayLike,
    predecessors: Sequence[Iterable[int]],
    demands: ArrayLike,
    capacities: ArrayLike,
) -> Problem:
    """Per activity: its duration, those that it waits for, and a row of demands on resources."""
    times, limits = (
        _array("the durations", durations, (None,)),
        _array("the capacities", capacities, (None,)),
    )
    needs = _array("the demands", demands, (len(times), len(limits))).tolist()
    if len(predecessors) != len(times):
        raise InputError(f"expected {len(times)} lists of predecessors, not {len(predecessors)}")
    titles = ("task", "duration", "predecessors", *(f"resource {i}" for i in range(len(limits))))
    rows = [
        (task, time, ";".join(map(str, predecessors[task])), *needs[task])
        for task, time in enumerate(times.tolist())
    ]
    return _problem([titles, *rows, ("capacity", "", "", *limits.tolist())], ReadOptions("tasks"))


def tardiness(
    durations: ArrayLike,
    due: ArrayLike,
    weights: ArrayLike | None = None,
    setups: ArrayLike | None = None,
) -> Problem:
    """Jobs on one machine. A row of ``setups`` is the job before; one more is for the first job."""
    times = _array("the durations", durations, (None,))
    size, table = len(times), None
    weights = np.ones(size) if weights is None else weights
    columns = times, _array("the due dates", due, (size,)), _array("the weights", weights, (size,))
    if setups is not None:
        values = _array("the setups", setups, (None, size))
        if len(values) not in (size, size + 1):
            raise InputError(f"the setups need {size} or {size + 1} rows, not {len(values)}")
        labels: list[Name] = [*range(size), "start"]
        table = Text(_csv(_labelled(range(size), values, labels[: len(values)])), Path("setups"))
    rows = _labelled(("duration", "due", "weight"), np.column_stack(columns), None)
    return _problem(rows, ReadOptions("due-dates", declared={"setups": table} if table else {}))


def _array(
    what: str, given: ArrayLike, shape: tuple[int | None, ...], finite: bool = True
) -> NDArray[np.float64]:
    try:
        values = np.array(given, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{what} must be an array of numbers") from None
    fits = values.ndim == len(shape) and all(
        n in (None, m) for n, m in zip(shape, values.shape, strict=True)
    )
    if not fits or not values.size:
        wanted = ", ".join(str(n or "any") for n in shape)
        raise InputError(f"{what} must have the shape ({wanted}), not {values.shape}")
    for index in np.argwhere(~np.isfinite(values))[:1].tolist() if finite else ():
        raise InputError(f"{what} cannot have {values[tuple(index)]} at {index}")
    return values


def _plain(name: Any) -> Any:
    return int(name) if isinstance(name, float | np.floating) and name.is_integer() else name


def _names(names: Named, count: int) -> list[str]:
    cells = [str(name).strip() for name in (range(count) if names is None else names)]
    if len(cells) != count or len(set(filter(None, cells))) != count:
        raise InputError(f"expected {count} different names")
    return cells


def _labelled(
    titles: Iterable[Name], values: NDArray[np.float64], names: Named
) -> Iterable[Sequence[Any]]:
    yield "name", *titles
    for name, row in zip(_names(names, len(values)), values, strict=True):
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
