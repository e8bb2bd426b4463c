"""Reads the jobs of one machine, with their due dates, from the user's own table."""

import datetime
import re

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names, as_names
from portfolio.io.numerals import MAX_NUMBER
from portfolio.io.tables import units
from portfolio.io.tables.column import Column
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import listed
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.lot_times import (
    in_unit,
    lot_times,
    naming,
    sort_out_times,
)
from portfolio.problems.scheduling.formats.setups import read_setups
from portfolio.problems.scheduling.formats.shop_kinds import SETUPS

_WEIGHT_WORDS = re.compile(
    r"priorit|prio$|importance|urgency|weight|gewicht|penalty|cost|fee$|profit"
)
_DATE_OR_CLOCK = re.compile(r"\d+([-./])\w+\1\d+.*|.*\d:\d\d.*|20\d\d[01]\d[0-3]\d")


def read_jobs(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read a table with a row or a column per job, and the setups if there are any."""
    table = tables.table()
    sort_out_times(table)
    _ask_about_deadlines(table)
    _ask_about_weights(table)
    _ask_about_setups(table)
    table.settle()
    names = [str(number) for number in range(1, len(table) + 1)]
    if "job" not in table and _names_the_rows(table.columns[0], table):
        table.columns[0].role = "job"
    if "job" in table:
        names = table["job"].distinct()
    durations = lot_times(table)
    due = _due_times(table, durations.unit)
    weight = table["weight"].numbers() if "weight" in table else None
    if options.get("setups"):
        tables.take_from(options.get("setups"), SETUPS)
    draft = Draft(
        tables.name,
        as_names(names),
        durations.values,
        due=due,
        weight=weight,
        setups=read_setups(tables, names, durations.unit),
        extras=table.extras(),
    )
    return build(draft, table.error)


def _names_the_rows(column: Column, table: Table) -> bool:
    """Tell a column of names that has no title, as a frame's index has none."""
    cells = column.texts()
    is_free = column in table.others() and column.key in ("", "index") and not column.is_numeric
    return is_free and all(cells) and len(set(cells)) == len(cells)


def _ask_about_deadlines(table: Table) -> None:
    if "due" not in table:
        column = table["deadline"]
        column.role = "due"
        table.doubt(
            f"{column.title!r} looks like a hard limit, which we do not honour; "
            f"if jobs may be late, at a cost, pass {naming('due', column)}"
        )


def _ask_about_weights(table: Table) -> None:
    """A priority could be a weight, or a rank in which 1 comes first."""
    unclear = [column for column in table.others() if _WEIGHT_WORDS.search(column.key)]
    if "weight" in table:
        is_mass = (table["weight"].unit or "").casefold() in ("kg", "g", "t", "lb", "lbs")
        unclear = [table["weight"]] if is_mass and not table.is_named("weight") else []
    for column in unclear:
        table.doubt(
            f"{column.title!r} looks like a constraint; if it is a number that says what each "
            f"unit of lateness costs, pass {naming('weight', column)}, and to solve as if it "
            f"were not there, {ignoring('--ignore-columns', [column.title])}"
        )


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


def _due_times(table: Table, unit: str | None) -> NDArray[np.float64]:
    """Return when the jobs are due, from time 0 and in the unit of the durations."""
    column = table["due"]
    is_date = [
        not isinstance(cell, datetime.timedelta) and bool(_DATE_OR_CLOCK.fullmatch(text))
        for cell, text in zip(column.cells, column.texts(), strict=True)
    ]
    column.refuse(
        np.array(is_date),
        f"{column.label}: expected a number, found the date or time of day '{{}}'; "
        "write how long after the start the job is due",
    )
    column.unit = column.unit or units.time_unit(column.key.partition("due_")[2])
    due = column.durations(lowest=-MAX_NUMBER, beside=table.all("duration"))
    if unit and due.unit is None and due.values.any() and _mixes_units(table):
        raise table.error(
            f"{column.label!r} has no unit, and the durations have several; "
            f"add it to the title, as in '{column.title} ({unit})'"
        )
    return in_unit(due, unit, column)


def _mixes_units(table: Table) -> bool:
    """Tell whether the cells state their durations in more than one unit, as ``1:30`` does."""
    columns = table.all("duration") + table.all("time_per_piece") + table.all("unit")
    cells = {cell for column in columns for cell in column.texts()}
    words = {word for cell in cells for word in re.findall(r"[^\W\d]+", cell)}
    return len(set(map(units.time_unit, words))) > 1 or any(":" in cell for cell in cells)
