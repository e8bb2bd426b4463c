"""Reads a shop from a table that names the machines: a row per operation, or a row per job."""

import re
from collections.abc import Sequence

import numpy as np

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.lot_times import (
    lot_times,
    naming,
    sort_out_times,
    times_of,
)
from portfolio.problems.scheduling.formats.machine_lists import machine_lists
from portfolio.problems.scheduling.formats.plant_tables.kinds import MACHINES
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.formats.shop_building import (
    Entries,
    build_shop,
)
from portfolio.problems.scheduling.formats.shop_kinds import MACHINE_ROLES, TIME_ROLES
from portfolio.problems.scheduling.formats.steps import read_jobs, read_rows, read_steps


def read_operations(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read a table with a row per operation, or per operation and machine."""
    table = tables.table()
    plant = Plant(tables, table, options)
    sort_out_times(table)
    machines = _machine_column(table)
    if tables.sheets(MACHINES):
        _fall_back_on_work_centres(table, machines)
    lists = machine_lists(table, [machines])
    _ask_about_machines(table, machines)
    job, job_names = read_jobs(table)
    step = read_steps(table, job)
    table.settle()
    _refuse_lists_of_times(table, machines, lists)
    times = lot_times(table)
    entries = Entries(np.arange(len(table)), job, step, machines.words(), times.values, times.unit)
    return build_shop(plant, entries.spread(lists), job_names)


def read_steps_across(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read pairs of a machine and a time: a job's steps, or an operation's alternatives."""
    table = tables.table()
    plant = Plant(tables, table, options)
    sort_out_times(table)
    machines = _in_order(table, MACHINE_ROLES)
    times = _in_order(table, TIME_ROLES)
    if len(machines) != len(times):
        table.doubt(f"it has {len(machines)} columns of machines and {len(times)} of times")
    if "job" not in table and table.columns[0] in table.others():
        table.columns[0].role = "job"
    lists = machine_lists(table, machines)
    job, job_names, step = read_rows(table)
    table.settle()
    durations = times_of(table, times, blank=np.nan)
    names = np.array([column.texts() for column in machines], object).T
    has_machine = np.frompyfunc(_is_filled, 1, 1)(names).astype(np.bool_)
    for machine, time, is_named, own in zip(
        machines, times, has_machine.T, durations.values.T, strict=True
    ):
        machine.refuse(~is_named & (own > 0), f"{machine.label} is missing")
        time.refuse(is_named & np.isnan(own), f"{time.label} is missing")
    machines[0].refuse(~has_machine.any(axis=1), "this row names no machine")
    row, place = np.nonzero(has_machine)
    entries = Entries(
        row,
        job[row],
        place if step is None else step[row],
        names[row, place].tolist(),
        durations.values[row, place],
        durations.unit,
    )
    return build_shop(plant, entries.spread(lists), job_names)


def _machine_column(table: Table) -> Column:
    """Return the column of machines. One that the user has said more about comes first."""
    chosen, *others = (column for role in MACHINE_ROLES for column in table.all(role))
    for column in others:
        if column.role != chosen.role:
            column.role = None
    return chosen


def _fall_back_on_work_centres(table: Table, machines: Column) -> None:
    """Where a row leaves its machine open, put its work centre in that place."""
    centres = [each for each in table.rivals("machine") if re.search("cent(er|re)|^wc", each.key)]
    if centres and "" in machines.texts():
        pairs = zip(machines.texts(), centres[0].texts(), strict=True)
        machines.cells = [machine or centre for machine, centre in pairs]
        centres[0].role = "work_centre"


def _is_filled(cell: str) -> bool:
    return not is_nothing(cell)


def _in_order(table: Table, roles: Sequence[str]) -> list[Column]:
    """Return the columns of some roles by the numbers in their titles, or else from the left."""
    columns = [column for column in table.columns if column.role in roles]
    numbers = [re.search(r"\d{1,9}", column.key) for column in columns]
    if not all(numbers):
        return columns
    places = {c: int(number[0]) for c, number in zip(columns, numbers, strict=True) if number}
    return sorted(columns, key=places.__getitem__)


def _ask_about_machines(table: Table, machines: Column) -> None:
    """Note a doubt if another column tells machines apart that this one takes for the same."""
    if table.is_named(machines.role or "") or not table.rivals("machine"):
        return
    cells = machines.texts()
    for rival in table.rivals("machine"):
        pairs = set(zip(cells, rival.texts(), strict=True))
        stated = [machine for machine, other in pairs if other]
        if len(stated) > len(set(stated)) and not rival.key.startswith("resource"):
            table.doubt(
                f"{machines.title!r} and {rival.title!r} do not agree on the machines; "
                "choose with --column machine=TITLE"
            )


def _refuse_lists_of_times(table: Table, machines: Column, lists: dict[str, list[str]]) -> None:
    """Refuse a time for each listed machine, since ``3,5`` would pass for three and a half."""
    if not lists:
        return
    times = table.get("duration") or table["time_per_piece"]
    sizes = np.array([len(lists.get(cell, [cell])) for cell in machines.texts()])
    counts = np.array([len(re.split(r"[,;|/]", cell)) for cell in times.texts()])
    if (counts == sizes).all():
        times.refuse(
            counts > 1,
            "'{}' seems to list a time for each machine; if the job takes them in turn, pass "
            f"{naming('route', machines)}, and if one will do, write a row for each, "
            "and number the steps in a column named step",
        )
