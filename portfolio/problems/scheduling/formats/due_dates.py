"""Reads the jobs of one machine, with their due dates, from the user's own table."""

import numpy as np

from portfolio.io.names import Names, as_names
from portfolio.io.tables.column import Column
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import listed
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.lot_times import (
    lot_times,
    sort_out_times,
)
from portfolio.problems.scheduling.formats.plant_tables.job_facts import DATE_ROLES
from portfolio.problems.scheduling.formats.plant_tables.kinds import MACHINES, OF_JOBS
from portfolio.problems.scheduling.formats.plant_tables.machines import ANY_MACHINE
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.formats.shop_building import Entries, build_shop


def read_jobs(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read a table with a row or a column per job, and those that go with it."""
    table = tables.table()
    plant = Plant(tables, table, options)
    _ask_for_a_goal(tables, table, options)
    sort_out_times(table)
    _ask_about_setups(table)
    table.settle()
    names = [str(number) for number in range(1, len(table) + 1)]
    if "job" not in table and _names_the_rows(table.columns[0], table):
        table.columns[0].role = "job"
    if "job" in table:
        names = table["job"].distinct()
    durations = lot_times(table)
    rows = np.arange(len(table))
    if tables.sheets(MACHINES):
        machines = [ANY_MACHINE] * len(table)
        entries = Entries(rows, rows, rows, machines, durations.values, durations.unit)
        return build_shop(plant, entries, as_names(names))
    draft = Draft(tables.name, as_names(names), durations.values, kind="tardiness")
    plant.complete(draft, rows, durations.unit)
    return build(draft, table.error)


def _ask_for_a_goal(tables: Tables, table: Table, options: ReadOptions) -> None:
    """Note a doubt if every order of the jobs would be as good as any other."""
    has_dates = any(role in table for role in DATE_ROLES)
    has_other_tables = any(tables.sheets(kind) for kind in OF_JOBS)
    if not has_dates and not has_other_tables and options.get("objective") is None:
        table.doubt(
            "no column gives the due date; add one, or pass --column due=TITLE or "
            "--objective flow-time"
        )


def _names_the_rows(column: Column, table: Table) -> bool:
    """Tell a column of names that has no title, as a frame's index has none."""
    cells = column.texts()
    is_free = column in table.others() and column.key in ("", "index") and not column.is_numeric
    return is_free and all(cells) and len(set(cells)) == len(cells)


def _ask_about_setups(table: Table) -> None:
    """Note a doubt about columns that are named after the jobs."""
    if "job" not in table or len(table.others()) < 2:
        return
    jobs = Names(table["job"].texts())
    titles = [column.title for column in table.others() if jobs.find(column.title) is not None]
    if len(titles) > 1:
        table.doubt(
            f"{listed(titles)} seem to hold setup times; move them to a sheet or a file of their "
            f"own, or to solve as if they were not there, {ignoring('--ignore-columns', titles)}"
        )
