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
from portfolio.io.arrays import Named, checked_array, checked_names
from portfolio.io.names import Name
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.reading import parse_problem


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
    values = checked_array("the times", times, (None, None)).tolist()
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
        checked_array("the durations", durations, (None,)),
        checked_array("the capacities", capacities, (None,)),
    )
    needs = checked_array("the demands", demands, (len(times), len(limits))).tolist()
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
    times = checked_array("the durations", durations, (None,))
    size, table = len(times), None
    weights = np.ones(size) if weights is None else weights
    columns = (
        times,
        checked_array("the due dates", due, (size,)),
        checked_array("the weights", weights, (size,)),
    )
    if setups is not None:
        values = checked_array("the setups", setups, (None, size))
        if len(values) not in (size, size + 1):
            raise InputError(f"the setups need {size} or {size + 1} rows, not {len(values)}")
        labels: list[Name] = [*range(size), "start"]
        table = Text(_csv(_labelled(range(size), values, labels[: len(values)])), Path("setups"))
    rows = _labelled(("duration", "due", "weight"), np.column_stack(columns), None)
    return _problem(rows, ReadOptions("due-dates", declared={"setups": table} if table else {}))


def _plain(name: Any) -> Any:
    return int(name) if isinstance(name, float | np.floating) and name.is_integer() else name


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
