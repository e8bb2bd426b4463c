"""Which job each row of a table belongs to, and which step of it that row is."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Name, loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.problems.scheduling.formats.lot_times import naming
from portfolio.problems.scheduling.formats.shop_building import numbered
from portfolio.problems.scheduling.formats.shop_kinds import LOOSE_STEP_TITLES
from portfolio.problems.scheduling.ticks import Indices

_STEP_WORDS = re.compile(r"(^|_)(step|seq|sequence|op|oper|operation|stage|rank|vorgang)(_|$)")
_TASK_WORDS = re.compile(
    r"((operation|op|task|step|process|activity)_)(name|text|type|code|desc|description)"
    r"|name|desc|description|work|bezeichnung|beschreibung"
)
#: What stands before a step's number, as in ``OP10`` or ``J1-2``, but not in ``Drill M8``.
_STEP_STEM = re.compile(
    r"(.*[\W\d_])?(o|op|oper|operation|s|step|t|task|seq|stage|p|process|avo)[\W_]*|.*\d[\W_]+"
)
_REMARKS = re.compile(r"note|comment|remark|bemerkung|machine|cost|rate|prefer|alt|option|mode|id$")
_ENDS_IN_NUMBER = re.compile(r"(.*\D)(\d{1,9})")


def read_jobs(table: Table) -> tuple[Indices, Sequence[Name]]:
    """Return each row's job, and the jobs' names. Note a doubt if one may be several."""
    columns = table.all("job")
    cells = columns[0].words()
    if len(columns) > 1:
        cells = list(map(" / ".join, zip(*(column.words() for column in columns), strict=True)))
    job, names = numbered(cells)
    if table.is_named("job"):
        return job, names
    if len(columns) > 1:
        table.doubt("several columns could each be the job; choose with --column job=TITLE")
    for rival in table.rivals("job"):
        row = _first_difference(rival, job)
        if row is not None:
            own = naming("job", columns[0])
            other = naming("job", rival)
            table.doubt(
                f"{columns[0].title} {cells[row]!r} has more than one {rival.title!r}; "
                f"say what a job is with {own}, with {other}, or with both for each pair of them"
            )
    return job, names


def read_steps(table: Table, job: Indices) -> Indices:
    """Return numbers that put each job's rows in order, and are equal for alternatives."""
    column = table.get("operation")
    if column is None:
        _ask_about_order(table, job)
        return np.arange(len(table))
    step = _places(column, job, is_named=table.is_named("operation"))
    task = np.unique(job * len(table) + step, return_inverse=True)[1]
    if task.max() + 1 < len(table):
        _refuse_other_tasks(table, task)
    return step


def _places(column: Column, job: Indices, is_named: bool) -> Indices:
    """Steps go by their numbers, as in 10 or OP10, and else in the order that they appear."""
    cells = column.words()
    distinct = set(cells)
    if all(map(is_number, distinct)):
        _refuse_decimal_outline(column, job)
        return np.unique(column.numbers(), return_inverse=True)[1]
    plain = {cell: loosely(cell) for cell in distinct}
    matches = {cell: _ENDS_IN_NUMBER.fullmatch(name) for cell, name in plain.items()}
    parts = {cell: (match[1], int(match[2])) for cell, match in matches.items() if match}
    pairs = list(zip(job.tolist(), cells, strict=True))
    if len(parts) == len(distinct):
        stems = {(own, parts[cell][0]) for own, cell in pairs}
        if len(stems) == job.max() + 1:
            step = np.unique([parts[cell][1] for cell in cells], return_inverse=True)[1]
            if not is_named and not all(_STEP_STEM.fullmatch(stem) for _, stem in stems):
                column.refuse(
                    _change_within_job(step, job) < 0,
                    f"by its number, '{{}}' comes before the row above; if it does, pass "
                    f"{naming('operation', column)}, and else "
                    f"{ignoring('--ignore-columns', [column.title])}",
                )
            return step
    first: dict[tuple[int, str], int] = {}
    step = np.array(
        [first.setdefault((own, plain[cell]), row) for row, (own, cell) in enumerate(pairs)]
    )
    # A name that comes back after another step could be a second visit, or another machine.
    column.refuse(
        _change_within_job(step, job) < 0,
        "the operation {} comes twice in this job; number the steps in a column named step",
    )
    return step


def _refuse_decimal_outline(column: Column, job: Indices) -> None:
    """Refuse 1.10 after 1.9, which as a number is the same step as 1.1."""
    cells = column.texts()
    if any(cell.endswith(".10") for cell in set(cells)):
        follows_nine = np.array([False, *(cell.endswith(".9") for cell in cells[:-1])])
        falls = _change_within_job(column.numbers(), job) < 0
        column.refuse(follows_nine & falls, "as a number, {} comes too early; use whole numbers")


def _change_within_job(values: Indices | NDArray[np.float64], job: Indices) -> NDArray[np.float64]:
    """Return each value less that of the job's row before, or NaN in a job's first row."""
    rows = job.argsort(kind="stable")
    change = np.diff(values[rows].astype(np.float64), prepend=0)
    change[np.diff(job[rows], prepend=-1) != 0] = np.nan
    return change[rows.argsort()]


def _ask_about_order(table: Table, job: Indices) -> None:
    """Note a doubt if a column that we do not know would give the steps another order."""
    for column in table.others():
        if _STEP_WORDS.search(column.key) and column.is_numeric:
            numbers = column.numbers(lowest=-np.inf, blank=np.nan)
            if (_change_within_job(numbers, job) <= 0).any():
                table.doubt(
                    f"{column.title!r} may give the order of the steps; if so, pass "
                    f"{naming('operation', column)}, and else "
                    f"{ignoring('--ignore-columns', [column.title])}"
                )


def _refuse_other_tasks(table: Table, task: Indices) -> None:
    """Refuse rows that share a step, unless they are plainly one task on other machines."""
    column = table["operation"]
    rivals = table.rivals("operation")
    for other in table.others():
        if other in rivals or _TASK_WORDS.fullmatch(other.key) or _may_name_tasks(table, other):
            row = _first_difference(other, task)
            if row is not None:
                raise table.error(
                    f"{column.title} {column.texts()[row]} of this job has more than one "
                    f"{other.title!r}; if all must be done, give each a step of its own, and if "
                    f"one of them will do, {ignoring('--ignore-columns', [other.title])}",
                    row,
                )
    if column.key in LOOSE_STEP_TITLES.split() and not table.is_named("operation"):
        first_rows = np.unique(task, return_index=True)[1]
        column.refuse(
            first_rows[task] != np.arange(len(task)),
            f"{column.title!r} repeats in this job, which would make these machines alternatives; "
            f"if they are, pass {naming('operation', column)}, and else "
            f"{ignoring('--ignore-columns', [column.title])}",
        )


def _may_name_tasks(table: Table, column: Column) -> bool:
    """Tell a column of words that says more than which machine it is."""
    if _REMARKS.search(column.key) or column.is_numeric or "machine" not in table:
        return False
    machine, _ = numbered(table["machine"].texts())
    return _first_difference(column, machine) is not None


def _first_difference(column: Column, groups: Indices) -> int | None:
    """Return the first row whose cell is not that of its group's earlier rows. Empty is any."""
    first: dict[int, str] = {}
    for row, (group, cell) in enumerate(zip(groups.tolist(), column.texts(), strict=True)):
        known = first.setdefault(group, cell) if cell else cell
        if known != cell and loosely(known) != loosely(cell):
            return row
    return None


def read_rows(table: Table) -> tuple[Indices, Sequence[Name], Indices | None]:
    """Return the jobs of a table with a row for each, or with a row per step, and those steps."""
    if "operation" in table and "job" in table:
        job, names = read_jobs(table)
        if len(names) < len(table):
            step = read_steps(table, job)
            return job, names, step
    if "operation" in table:
        column = table["operation"]
        column.role = None
        table.doubt(
            f"{column.title!r} may give an order, which we do not honour here; if it does not, "
            f"{ignoring('--ignore-columns', [column.title])}"
        )
    if "job" not in table:
        return np.arange(len(table)), list(range(1, len(table) + 1)), None
    job, names = numbered(table["job"].words())
    table["job"].refuse(job != np.arange(len(table)), "the job '{}' is listed twice")
    return job, names, None
