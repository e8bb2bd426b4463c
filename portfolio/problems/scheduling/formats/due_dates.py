"""Reads jobs with due dates from the user's own table, and their setups from a matrix."""

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names, as_names
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables.cells import Layout, find_header, unit_of
from portfolio.io.tables.columns import Table
from portfolio.io.tables.matrix import read_matrix
from portfolio.io.text import Text
from portfolio.problems.family import HEADED, ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_JOBS
from portfolio.problems.scheduling.ticks import DURATION

_ORDERS = Layout(
    {
        "job": "job job_id job_name name order order_id order_no task id",
        "duration": f"{DURATION} p p_j pj",
        "due": "due due_date duedate due_time due_by d d_j dj",
        "weight": "weight weights w w_j wj job_weight tardiness_weight penalty",
    },
    ["duration", "due"],
)
_OTHER_PROBLEMS = {"machine", "predecessors", "x", "lat", "latitude"}
_FIRST_ROW = ("start", "initial", "first", "idle", "none", "-1")


def recognises_orders(text: Text, options: ReadOptions) -> int:
    header = find_header(text, _ORDERS, options.ignore_columns)
    return HEADED * bool(header and _OTHER_PROBLEMS.isdisjoint(header.keys))


def read_orders(text: Text, options: ReadOptions) -> SchedulingData:
    table = Table(text, _ORDERS, options.ignore_columns, MAX_JOBS)
    names = table.distinct("job") if "job" in table else [str(i + 1) for i in range(len(table))]
    units = {unit_of(table.title(column)) for column in ("duration", "due")} - {None}
    if len(units) > 1:
        raise table.error(
            f"{table.title('duration')!r} and {table.title('due')!r} must have the same unit"
        )
    # A priority could be a weight, or a rank in which 1 comes first.
    extras = table.extras(
        "machine" if "weight" in table else "machine|priority|importance|.*(weight|penalty|cost).*"
    )
    duration, due = table.numbers("duration", "due", lowest=-MAX_NUMBER)
    table.refuse(duration < 0, "the duration {} is negative", duration)
    weight = table.numbers("weight")[0] if "weight" in table else np.ones(len(table))
    setups = _setups(options.get("setups"), names) if options.get("setups") else None
    draft = Draft(
        text.stem, as_names(names), duration, due=due, weight=weight, setups=setups, extras=extras
    )
    return build(draft, text.error)


def _setups(text: Text, names: list[str]) -> NDArray[np.float64]:
    """A row is the job before. One more, named ``start``, has the setups of the first job."""
    size, jobs = len(names), Names(names)
    matrix = read_matrix(text, [name for name in _FIRST_ROW if jobs.find(name) is None])
    order, first = list(range(len(matrix.values))), None
    if matrix.names is not None:
        places = Names(matrix.names)
        first = next(
            (
                places.find(x)
                for x in _FIRST_ROW
                if places.find(x) is not None and jobs.find(x) is None
            ),
            None,
        )
        for name in (name for name in names if places.find(name) is None):
            raise text.error(f"there is no row for the job {name!r}", matrix.lines[0])
        order = [places.find(name) or 0 for name in names]
    if len(order) != size:
        raise text.error(f"expected {size} rows, one per job, found {len(order)}", matrix.lines[-1])
    if first is not None:
        matrix.values[:, first] = 0
    matrix.refuse(np.isnan(matrix.values), "a setup time is missing")
    matrix.refuse((matrix.values < 0) | np.isinf(matrix.values), "a setup time cannot be {}")
    lead = np.zeros(size) if first is None else matrix.values[first, order]
    return np.vstack((matrix.values[np.ix_(order, order)], lead))
