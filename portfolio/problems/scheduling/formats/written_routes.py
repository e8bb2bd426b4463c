"""Reads routes that are written out in cells, as in ``Saw (4)`` or ``M1:3 -> M2:5``."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of
from portfolio.io.tables.units import Durations
from portfolio.problems.family import HEADED, UNLIKE, ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import grids
from portfolio.problems.scheduling.formats.lot_times import quantities, sort_out_times
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.formats.shop_building import (
    Entries,
    build_shop,
)
from portfolio.problems.scheduling.formats.shop_kinds import WRITTEN_ROUTES
from portfolio.problems.scheduling.formats.steps import read_rows

_TIME = r"(\d[\d.,]*(?: ?[^\W\d]+)?)"
_NAME = r"[^()\[\],:/=]{0,60}"
_WORD = rf"[^\W\d]{_NAME}"
#: A bare pair of numbers could have its time first, so a machine's number needs ``2 (5)``.
_PAIR = re.compile(
    rf"(\w{_NAME})\({_TIME}\)|[(\[]({_WORD}), ?{_TIME}[)\]]|({_WORD})[:,/=] ?{_TIME}"
)
_THEN = re.compile(r"-+>|→|>|;|(?<=[)\]]) ?[,–-](?!-*>)|, (?=[^\W\d])")
_OR = re.compile(r" or |\||(?<=\)) ?/", re.IGNORECASE)
_BETWEEN = re.compile(r"-+>|[→>,;|]|(?<=\d)-(?=\w)")
_ROUTE_TITLES = re.compile(r"(machine_)?(route|routing|sequence)|machine_order|operations|steps")

#: A step's alternatives, each a machine and a time.
_Step = list[tuple[str, str]]


def recognises(sheet: Sheet, options: ReadOptions) -> int:
    """Tell a table whose steps have a machine and a time in one cell, or are listed in two."""
    if len(sheet.top) < 2 or sheet.separator == " ":
        return UNLIKE
    (_, titles), (_, cells) = sheet.top[:2]
    firsts = list(zip(titles[1:20], cells[1:20], strict=False))
    if any(_is_step_title(title) and _has_pair(cell) for title, cell in firsts):
        return HEADED
    header = match_header(sheet, WRITTEN_ROUTES, options.choices)
    if header and header.places.keys() >= {"route", "duration"}:
        places = [header.places[role][0] for role in ("route", "duration")]
        for _, row in sheet.top[1:]:
            if all(place < len(row) and len(_items(row[place])) > 1 for place in places):
                return HEADED
    return UNLIKE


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
        by_column = [column.parsed(_steps, column.texts()) for column in columns]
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


def _is_step_title(title: str) -> bool:
    key = key_of(title)
    return bool(grids.STEP.fullmatch(key) or _ROUTE_TITLES.fullmatch(key)) or key.isdecimal()


def _has_pair(cell: str) -> bool:
    first = _OR.split(_THEN.split(cell[:200])[0])[0]
    return bool(_PAIR.fullmatch(first.strip()))


def _has_pairs(column: Column) -> bool:
    return any(map(_has_pair, column.texts()))


def _step_columns(table: Table) -> list[Column]:
    others = [column for column in table.others() if _is_step_title(column.title)]
    columns = sorted(table.all("route") + others, key=lambda column: column.place)
    if not columns:
        raise table.error("expected a column with the route of each job")
    for column in columns:
        column.role = "route"
    return grids.in_step_order(columns)


def _steps(cell: str) -> list[_Step]:
    """Return the steps that a cell holds. Raise ``ValueError``."""
    if is_nothing(cell):
        return []
    return [[_pair(choice.strip()) for choice in _OR.split(step)] for step in _THEN.split(cell)]


def _pair(text: str) -> tuple[str, str]:
    match = _PAIR.fullmatch(text)
    if match is None:
        raise ValueError(f"expected a machine and its time, as in 'Saw (4)', found {text[:40]!r}")
    machine, time = filter(None, match.groups())
    return machine.strip(), time


def _items(cell: str) -> list[str]:
    """Return the items of a list such as ``[3, 5]``, ``M1-M2`` or ``3 5``."""
    inner = cell.strip("[]() ")
    if ";" in inner:  # beside semicolons, a comma is a decimal mark
        parts = inner.split(";")
    elif _BETWEEN.search(inner):
        parts = _BETWEEN.split(inner)
    else:
        parts = inner.split()
    return [part.strip(" '\"") for part in parts]


def _zipped(route: Column, times: Column) -> list[list[_Step]]:
    """Return the routes of a list of machines and a list of times, both in the order of steps."""
    routes = []
    for row, (machines, amounts) in enumerate(zip(route.words(), times.words(), strict=True)):
        names = _items(machines)
        if len(names) != len(_items(amounts)) or not all(names):
            raise route.error(f"expected a time for each machine in {machines[:40]!r}", row)
        routes.append([[pair] for pair in zip(names, _items(amounts), strict=True)])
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
