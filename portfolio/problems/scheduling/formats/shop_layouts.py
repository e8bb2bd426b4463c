"""Reads the layouts of job shops, flexible job shops and flow shops."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from portfolio.io.text import Text
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import Kind, SchedulingData
from portfolio.problems.scheduling.formats.shop_rows import (
    Table,
    instances_in,
    read_table,
)
from portfolio.problems.scheduling.limits import MAX_OPERATIONS
from portfolio.problems.scheduling.ticks import Indices


def read_shop(kind: str, text: Text, wanted: str | None) -> SchedulingData:
    """Read a shop of a kind. ``wanted`` picks one instance from a file that holds several."""
    name = text.stem
    several = {key.lower(): part for key, part in instances_in(text).items()}
    if several:
        if wanted is None or str(wanted).lower() not in several:
            listed = ", ".join(several)
            raise text.error(f"holds {len(several)} instances; pick one with --instance: {listed}")
        text = several[str(wanted).lower()]
        name += "-" + re.sub(r"[^\w-]", "_", str(wanted).lower())
    elif wanted is not None and str(wanted).lower() not in (name.lower(), "1"):
        raise text.error(f"holds one instance, {name}, and none named {wanted}")
    return READERS[kind](name, read_table(text))


def _has_end_marks(table: Table) -> bool:
    """Tell whether every line ends with ``-1 -1``."""
    ends = table.starts[2:]
    if not table.rows or (table.widths <= 2).any():
        return False
    return bool((table.numbers.values[[ends - 1, ends - 2]] == -1).all())


def has_short_jobs(table: Table) -> bool:
    """Tell whether lines without end marks differ in length, and not as in a file cut off.

    There the last line is the only one with fewer pairs than there are machines.
    """
    widths = table.widths
    is_short = widths[:-1] < 2 * table.machines
    return bool(is_short.any() and np.ptp(widths) > 0 and not _has_end_marks(table))


def _job_shop(name: str, table: Table, kind: Kind = "jobshop") -> SchedulingData:
    """Read a row of machine and time pairs per job, or Taillard's two blocks."""
    jobs = table.jobs
    machines = table.machines
    starts = table.starts
    body = np.arange(starts[1], starts[-1])
    if table.header_width == 6 or (table.rows > jobs and table.widths[0] == machines):
        table.require_width(machines, "numbers, one per machine")
        table.require_rows(2 * jobs, "rows: the times of each job, then its machines")
        times, routes = body.reshape(2, -1)
        return _build(name, kind, table, np.full(jobs, machines), None, routes, times)
    widths = table.widths
    ends = starts[2:]
    is_marked = _has_end_marks(table)
    if is_marked:
        body = np.setdiff1d(body, [ends - 1, ends - 2])
        widths = widths - 2
    may_be_short = is_marked or (kind == "jobshop" and has_short_jobs(table))
    wrong = widths % 2 == 1
    if not may_be_short:
        wrong |= widths < 2 * machines
    if wrong.any():
        row = int(wrong.argmax())
        pairs = "pairs" if may_be_short else f"{machines} pairs"
        message = f"expected {pairs} of machine and time, found {widths[row]} numbers"
        if kind == "jobshop" and widths[row] % 2 == 0:
            message += "; if nothing is cut off, end every line with -1 -1"
        raise table.error(message, row)
    table.require_rows(jobs, "jobs")
    return _build(name, kind, table, widths // 2, None, body[::2], body[1::2])


def _flow_shop(name: str, table: Table) -> SchedulingData:
    """Read a row of times per machine, or a row per job as in a job shop."""
    jobs = table.jobs
    machines = table.machines
    by_job = table.rows == jobs and (table.widths == 2 * machines).all()
    by_machine = table.header_width == 5 or (table.rows and table.widths[0] == jobs != 2 * machines)
    if not by_job and (by_machine or (table.rows == machines and table.widths[0] == jobs)):
        table.require_width(jobs, "times, one per job")
        table.require_rows(machines, "rows, one per machine")
        times = np.arange(table.starts[1], table.starts[-1]).reshape(machines, jobs).T.ravel()
        return _build(name, "flowshop", table, np.full(jobs, machines), None, None, times)
    return _job_shop(name, table, "flowshop")


def _flexible(name: str, table: Table) -> SchedulingData:
    """Read a row per job: its operations, each as a count and so many machine and time pairs."""
    values = table.numbers.values.tolist()
    lengths: list[int] = []
    options: list[int] = []
    places: list[int] = []
    for row, (at, stop) in enumerate(zip(table.starts[1:-1], table.starts[2:], strict=True)):
        lengths.append(_count(table, values[at], row, "operations"))
        at += 1
        for step in range(1, lengths[-1] + 1):
            count = _count(table, values[at], row, "machines") if at < stop else 1
            if at + 2 * count >= stop:
                raise table.error(f"the line ends inside operation {step} of {lengths[-1]}", row)
            options.append(count)
            places += range(at + 1, at + 1 + 2 * count, 2)
            at += 1 + 2 * count
        if at < stop:
            raise table.error(f"the line goes on after its {lengths[-1]} operations", row)
    table.require_rows(table.jobs, "jobs")
    machines = np.array(places)
    return _build(name, "fjsp", table, np.array(lengths), np.array(options), machines, machines + 1)


def _count(table: Table, value: float, row: int, what: str) -> int:
    if not 1 <= value <= MAX_OPERATIONS or value % 1:
        raise table.error(f"expected a number of {what}, found {value:g}", row)
    return int(value)


def _build(
    name: str,
    kind: Kind,
    table: Table,
    lengths: Indices,
    options: Indices | None,
    machines_at: Indices | None,
    times_at: Indices,
) -> SchedulingData:
    """Make the instance, given where in the table each option's machine and time stand."""
    operations = int(lengths.sum())
    if operations > MAX_OPERATIONS:
        raise table.error(
            f"{operations} operations are more than the limit of {MAX_OPERATIONS}", -1
        )
    if machines_at is None:
        machine = np.arange(operations) % table.machines
        base = 1
    else:
        machine, base = _machines(table, machines_at, usual_base=int(kind == "fjsp"))
    times = table.numbers.values[times_at]
    _refuse(table, times_at, times < 0, "the duration {} is negative")
    draft = Draft(
        name,
        range(1, len(lengths) + 1),
        times,
        first_task=np.append(0, lengths.cumsum()),
        first_mode=None if options is None else np.append(0, options.cumsum()),
        machine=machine,
        machine_names=range(base, base + table.machines),
        kind=kind,
        one_job_order=kind == "flowshop",
    )
    if draft.one_job_order:
        _require_one_route(table, np.split(machine, lengths.cumsum()[:-1]))
    return build(draft, table.numbers.text.error, partial(_refuse, table, times_at))


def _require_one_route(table: Table, routes: list[Indices]) -> None:
    first = routes[0].tolist()
    has_repeats = len(set(first)) < len(first)
    for job, route in enumerate(routes):
        if has_repeats or route.tolist() != first:
            message = "in a flow shop every job passes each machine once, in one order"
            raise table.error(message, job)


def _machines(table: Table, places: Indices, usual_base: int) -> tuple[Indices, int]:
    """Return machines counted from 0, and what the file counts them from."""
    named = table.numbers.values[places]
    count = table.machines
    # A machine 0 speaks for counting from 0, and a machine named like the count for 1.
    zeros = int((named == 0).sum())
    lasts = int((named == count).sum())
    base = usual_base if zeros == lasts else int(lasts > zeros)
    wrong = (named < base) | (named >= base + count) | (named != np.floor(named))
    message = f"there is no machine {{}}; they count from {base} to {base + count - 1}"
    _refuse(table, places, wrong, message)
    return named.astype(np.int64) - base, base


def _refuse(table: Table, places: Indices, wrong: np.ndarray, message: str) -> None:
    marked = np.zeros(len(table.numbers), np.bool_)
    marked[places] = wrong
    table.numbers.refuse(marked, message)


READERS: dict[str, Callable[[str, Table], SchedulingData]] = {
    "jobshop": _job_shop,
    "fjsp": _flexible,
    "flowshop": _flow_shop,
}
