"""Makes a shop of the operations that a table lists, whatever its layout was."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from portfolio.core.errors import InputError
from portfolio.io.names import Name, as_names, loosely
from portfolio.io.tables.table import Table
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.limits import MAX_MACHINES, MAX_OPERATIONS
from portfolio.problems.scheduling.ticks import Indices


@dataclass(frozen=True)
class Entries:
    """The ways in which operations can be done, in any order. Each field has a value for each."""

    row: Indices  #: of the table
    job: Indices
    #: Puts a job's operations in order. Entries that share one are alternatives.
    step: Indices
    machine: Sequence[str]
    duration: NDArray[np.float64]
    unit: str | None

    def taken(self, places: Indices) -> "Entries":
        """Return the entries at some places, which may repeat."""
        machine = [self.machine[place] for place in places.tolist()]
        numbers = (self.row[places], self.job[places], self.step[places])
        return Entries(*numbers, machine, self.duration[places], self.unit)

    def spread(self, lists: dict[str, list[str]]) -> "Entries":
        """Return the entries with one for each machine where a cell is among ``lists``."""
        if not lists:
            return self
        choices = [lists.get(cell, [cell]) for cell in self.machine]
        places = np.arange(len(choices)).repeat(list(map(len, choices)))
        return replace(self.taken(places), machine=[name for each in choices for name in each])


def numbered(cells: Sequence[str]) -> tuple[Indices, Sequence[Name]]:
    """Number the names as they first appear. ``Saw`` and ``saw`` are one."""
    found: dict[str, tuple[int, str]] = {}
    numbers = {
        cell: found.setdefault(loosely(cell), (len(found), cell))[0]
        for cell in dict.fromkeys(cells)
    }
    names = as_names([name for _, name in found.values()])
    return np.array([numbers[cell] for cell in cells], np.int64), names


def wants_one_job_order(options: ReadOptions) -> bool:
    """Tell whether the user has asked for a permutation flow shop."""
    return (options.format or "").lower() == "flowshop"


def build_shop(
    plant: Plant,
    entries: Entries,
    job_names: Sequence[Name],
    has_row_per_job: bool = True,
) -> SchedulingData:
    """Return the shop. Unless ``has_row_per_job`` is false, the table's other columns are kept."""
    table = plant.table
    options = plant.options
    if options.instance is not None:
        raise InputError("--instance does not apply to a table of one shop")
    entries = _on_machines(entries, plant)
    idle = np.setdiff1d(np.arange(len(job_names)), entries.job)
    if len(idle):
        row = idle[0] if has_row_per_job else None
        raise table.error(f"the job {job_names[idle[0]]!r} has no operation", row)
    entries = entries.taken(np.lexsort((entries.step, entries.job)))
    machine, machine_names = numbered(entries.machine)
    if len(machine_names) > MAX_MACHINES:
        raise table.error(f"there are more machines than the limit of {MAX_MACHINES}")

    def refuse(
        wrong: NDArray[np.bool_], message: str, cells: Sequence[str] | NDArray[np.float64]
    ) -> None:
        if wrong.any():
            places = np.flatnonzero(wrong)
            place = int(places[entries.row[places].argmin()])
            raise table.error(message.format(cells[place]), entries.row[place])

    opens_job = np.diff(entries.job, prepend=-1) != 0
    opens_task = opens_job | (np.diff(entries.step, prepend=-1) != 0)
    is_repeated = _repeats(opens_task.cumsum() * MAX_MACHINES + machine)
    if "mode" not in table:
        refuse(is_repeated, "this operation is listed twice for machine {}", entries.machine)
    elif not is_repeated.any():
        table["mode"].role = None
    one_job_order = wants_one_job_order(options)
    if one_job_order:
        is_stray = ~opens_task | _leaves_the_line(machine, opens_job)
        message = (
            "in a flow shop every job passes each machine once, in one order; "
            "pass --format jobshop to let routes differ"
        )
        refuse(is_stray, message, entries.machine)
    draft = Draft(
        plant.tables.name,
        job_names,
        entries.duration,
        first_task=np.append(np.flatnonzero(opens_job[opens_task]), opens_task.sum()),
        task_names=_task_names(table, entries.row[opens_task]),
        first_mode=np.append(np.flatnonzero(opens_task), len(machine)),
        machine=machine,
        machine_names=machine_names,
        one_job_order=one_job_order,
    )
    plant.complete(draft, entries.row, entries.unit, has_row_per_job)
    return build(draft, table.error, lambda wrong, fault: refuse(wrong, fault, entries.duration))


def _on_machines(entries: Entries, plant: Plant) -> Entries:
    """Return the entries with one for each machine of a work centre."""
    counts = Counter(entries.machine)
    centres = plant.work_centres(counts)
    lists = {}
    for name in counts:
        machines = centres.machines_for(name)
        if machines is None:
            message = f"{name[:40]!r} is no machine or work centre in the table of machines"
            raise plant.table.error(message, entries.row[entries.machine.index(name)])
        if machines != [name]:
            lists[name] = machines
    if sum(count * len(lists.get(name, [name])) for name, count in counts.items()) > MAX_OPERATIONS:
        raise plant.table.error(f"there are more operations than the limit of {MAX_OPERATIONS}")
    return entries.spread(lists)


def _repeats(values: Indices) -> NDArray[np.bool_]:
    """Mark the values that have come before."""
    repeats = np.ones(len(values), np.bool_)
    repeats[np.unique(values, return_index=True)[1]] = False
    return repeats


def _leaves_the_line(machine: Indices, opens_job: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark where a job does not take all machines in the order of their numbers."""
    last = machine.max()
    leaves = machine != np.arange(len(machine)) % (last + 1)
    leaves |= opens_job != (machine == 0)
    leaves[-1] |= machine[-1] != last
    return leaves


def _task_names(table: Table, rows: Indices) -> Sequence[Name] | None:
    if "operation" not in table:
        return None
    cells = table["operation"].texts()
    names = [cells[row] for row in rows.tolist()]
    distinct = list(set(names))
    spelled = dict(zip(distinct, as_names(distinct), strict=True))
    return [spelled[name] for name in names]
