"""Reads a shop from the user's own table, with a row per operation and machine."""

import re
from collections.abc import Sequence

import numpy as np

from portfolio.io.names import Name, as_names, loosely
from portfolio.io.tables.cells import Layout, key_of
from portfolio.io.tables.columns import Table
from portfolio.io.tables.decimals import is_number
from portfolio.io.text import Text
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.limits import MAX_MACHINES, MAX_OPERATIONS
from portfolio.problems.scheduling.ticks import DURATION, Indices

OPERATIONS = Layout(
    {
        "job": "job job_id job_name job_no job_number work_order order_id order_no "
        "order part product",
        "machine": "machine machine_id machine_name machine_no work_center work_centre workcenter "
        "workstation station resource",
        "duration": DURATION,
        "operation": "step sequence seq operation op operation_id operation_no operation_number "
        "op_no op_id step_no order position task",
    },
    ["job", "machine", "duration"],
)


def read_operations(text: Text, options: ReadOptions, one_order: bool) -> SchedulingData:
    table = Table(text, OPERATIONS, options.ignore_columns, MAX_OPERATIONS)
    extras = table.extras()
    job, job_names = _numbered(table.words("job"))
    step = _steps(table, job) if "operation" in table else np.arange(len(table))
    rows = np.lexsort((step, job))
    cells = table.words("machine")
    machine, machine_names = _numbered([cells[row] for row in rows.tolist()])
    if len(machine_names) > MAX_MACHINES:
        raise table.error(f"there are more machines than the limit of {MAX_MACHINES}")
    (times,) = table.numbers("duration")
    is_new_job = np.diff(job[rows], prepend=-1) != 0
    is_new = is_new_job | (np.diff(step[rows], prepend=-1) != 0)
    if "operation" in table and key_of(table.title("operation")) in ("order", "position", "task"):
        title = table.title("operation")
        message = (
            f"{title!r} repeats in this job, which would make these machines alternatives; "
            f"if they are, name it operation, and else pass --ignore-columns {title}"
        )
        table.refuse(~is_new[rows.argsort()], message, cells)
    repeated = np.ones(len(table), np.bool_)
    repeated[rows[np.unique(is_new.cumsum() * MAX_MACHINES + machine, return_index=True)[1]]] = (
        False
    )
    table.refuse(repeated, "this operation is listed twice for machine {}", cells)
    first_option = np.append(np.flatnonzero(is_new), len(table))
    first_operation = np.append(np.flatnonzero(is_new_job[is_new]), is_new.sum())
    if one_order:
        stray = ~is_new | (machine != np.arange(len(table)) % len(machine_names))
        stray |= is_new_job != (machine == 0)
        stray[-1] |= machine[-1] != len(machine_names) - 1
        message = "in a flow shop every job passes each machine once, in one order"
        table.refuse(stray[rows.argsort()], message, cells)
    named = table.words("operation") if "operation" in table else None
    draft = Draft(
        text.stem,
        job_names,
        times[rows],
        first_task=first_operation,
        task_names=named and as_names([named[row] for row in rows[is_new].tolist()]),
        first_mode=first_option,
        machine=machine,
        machine_names=machine_names,
        one_job_order=one_order,
        extras={title: [column[row] for row in rows.tolist()] for title, column in extras.items()},
    )
    return build(
        draft, text.error, lambda wrong, fault: table.refuse(wrong[rows.argsort()], fault, times)
    )


def _numbered(cells: Sequence[str]) -> tuple[Indices, Sequence[Name]]:
    """Number the names as they first appear. ``Saw`` and ``saw`` are one."""
    found: dict[str, tuple[int, str]] = {}
    numbers = {
        cell: found.setdefault(loosely(cell), (len(found), cell))[0]
        for cell in dict.fromkeys(cells)
    }
    names = as_names([name for _, name in found.values()])
    return np.array([numbers[cell] for cell in cells], np.int64), names


def _steps(table: Table, job: Indices) -> np.ndarray:
    """Steps go by their numbers, as in 10 or OP10, and else in the order that they appear."""
    cells = table.words("operation")
    if all(map(is_number, set(cells))):
        return table.numbers("operation")[0]
    pairs = list(zip(job.tolist(), map(loosely, cells), strict=True))
    parts = [re.fullmatch(r"(.*\D)(\d{1,9})", name) for _, name in pairs]
    stems = {(own, part and part[1]) for (own, _), part in zip(pairs, parts, strict=True)}
    if all(parts) and len(stems) == job.max() + 1:
        return np.array([int(part[2]) for part in parts if part])
    first: dict[tuple[int, str], int] = {}
    steps = np.array([first.setdefault(pair, row) for row, pair in enumerate(pairs)])
    # A name that comes back after another step could be a second visit, or another machine.
    rows = job.argsort(kind="stable")
    returns = (np.diff(steps[rows], prepend=0) < 0) & (np.diff(job[rows], prepend=-1) == 0)
    message = "the operation {} comes twice in this job; number the steps in a column named step"
    table.refuse(returns[rows.argsort()], message, cells)
    return steps
