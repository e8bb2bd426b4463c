"""Reads routes that are written out in cells, as in ``Saw (4)`` or ``M1:3 -> M2:5``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.io.tables.column import Column
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.units import Durations
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import grids
from portfolio.problems.scheduling.formats.lot_times import quantities, sort_out_times
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.formats.route_cells import (
    Step,
    has_pair,
    is_route_title,
    items_in,
    steps_in,
)
from portfolio.problems.scheduling.formats.shop_building import (
    Entries,
    build_shop,
)
from portfolio.problems.scheduling.formats.steps import read_rows


def read_written_routes(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read a row per job, whose cells hold its machines with their times."""
    table = tables.table()
    plant = Plant(tables, table, options)
    if "job" not in table and table.columns[0] in table.others():
        table.columns[0].role = "job"
    job, job_names, _ = read_rows(table)
    if "route" in table and "duration" in table and not _has_pairs(table["route"]):
        source = table["duration"]
        routes = _zipped(table["route"], source)
    else:
        for total in table.all("duration"):
            total.role = None
        columns = _step_columns(table)
        source = columns[0]
        source.role = "duration"
        by_column = [column.parsed(steps_in, column.texts()) for column in columns]
        routes = [[step for cell in row for step in cell] for row in zip(*by_column, strict=True)]
    sort_out_times(table)
    table.settle()
    listed = [
        (row, place, machine, time)
        for row, route in enumerate(routes)
        for place, step in enumerate(route)
        for machine, time in step
    ]
    if not listed:
        raise table.error("no row names a machine")
    rows, places, machines, times = zip(*listed, strict=True)
    row_of = np.array(rows)
    durations = _durations(table, source, rows, times)
    entries = Entries(
        row_of, job[row_of], np.array(places), machines, durations.values, durations.unit
    )
    if source.role == "duration" and _has_pairs(source):
        source.role = "route"
    return build_shop(plant, entries, job_names)


def _has_pairs(column: Column) -> bool:
    return any(map(has_pair, column.texts()))


def _step_columns(table: Table) -> list[Column]:
    others = [column for column in table.others() if is_route_title(column.title)]
    columns = sorted(table.all("route") + others, key=lambda column: column.place)
    if not columns:
        raise table.error("expected a column with the route of each job")
    for column in columns:
        column.role = "route"
    return grids.in_step_order(columns)


def _zipped(route: Column, times: Column) -> list[list[Step]]:
    """Return the routes of a list of machines and a list of times, both in the order of steps."""
    routes = []
    for row, (machines, amounts) in enumerate(zip(route.words(), times.words(), strict=True)):
        names = items_in(machines)
        if len(names) != len(items_in(amounts)) or not all(names):
            raise route.error(f"expected a time for each machine in {machines[:40]!r}", row)
        routes.append([[pair] for pair in zip(names, items_in(amounts), strict=True)])
    return routes


def _durations(
    table: Table, source: Column, rows: Sequence[int], times: Sequence[str]
) -> Durations:
    """Read the times as one column, each on the line of its row."""
    column = replace(source, cells=times, lines=[table.lines[row] for row in rows])
    durations = column.durations()
    source.unit = column.unit
    if source.role == "time_per_piece":
        return Durations(durations.values * quantities(table)[list(rows)], durations.unit)
    return durations
