"""The layouts of tables that state a schedule's problem, and how each is recognised.

Their readers are imported only when one is needed, so that a benchmark's file starts sooner.
"""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

from portfolio.io.tables.roles import match_header
from portfolio.io.tables.sheets import Sheet
from portfolio.io.tables.tables import Tables
from portfolio.problems.family import FITTING, HEADED, UNLIKE, ReadOptions, TableLayout
from portfolio.problems.scheduling.formats import grids, route_cells
from portfolio.problems.scheduling.formats.plant_tables.kinds import OF_JOBS, OF_SHOP, TIME_OFF
from portfolio.problems.scheduling.formats.project_tables import kinds as projects
from portfolio.problems.scheduling.formats.shop_kinds import (
    JOBS,
    MACHINE_ROLES,
    OPERATIONS,
    STEPS,
    TIME_ROLES,
    TIMES,
    WRITTEN_ROUTES,
)


def _reader(module: str, function: str) -> Callable[[Tables, ReadOptions], Any]:
    """Return a function of a module in this package, which is imported when it is called."""

    def read(tables: Tables, options: ReadOptions) -> Any:
        return getattr(import_module(f"{__package__}.{module}"), function)(tables, options)

    return read


def _recognises_steps(sheet: Sheet, options: ReadOptions) -> int:
    """Tell a table with several columns of machines, and several of times."""
    header = match_header(sheet, STEPS, options.choices)
    if header is None:
        return UNLIKE
    for roles in MACHINE_ROLES, TIME_ROLES:
        if sum(len(header.places.get(role, ())) for role in roles) < 2:
            return UNLIKE
    return HEADED


def _recognises_task_list(sheet: Sheet, options: ReadOptions) -> int:
    """Tell tasks without links by the sheet's name, since other tables have such columns too."""
    header = match_header(sheet, projects.TASK_LIST, options.choices)
    is_list = header is not None and not header.missing and projects.TASK_LIST.is_named_by(sheet)
    return FITTING if is_list else UNLIKE


#: Of two that fit equally well, the first is taken.
SHOPS = [
    TableLayout(STEPS, _reader("operations", "read_steps_across"), OF_SHOP, _recognises_steps),
    TableLayout(OPERATIONS, _reader("operations", "read_operations"), OF_SHOP),
    TableLayout(
        WRITTEN_ROUTES,
        _reader("written_routes", "read_written_routes"),
        OF_SHOP,
        route_cells.recognises,
    ),
    TableLayout(
        TIMES,
        _reader("grid_reading", "read_times"),
        [grids.ROUTES, *OF_SHOP],
        grids.recognises_times,
    ),
]
#: The same, for the formats that say which kind of shop a table holds.
SHOPS_ON_REQUEST = [replace(layout, on_request=True) for layout in SHOPS]

JOB_LISTS = [TableLayout(JOBS, _reader("due_dates", "read_jobs"), OF_JOBS)]

_READ_TASKS = _reader("project_tables.tasks", "read_tasks")
_OF_PROJECT = [projects.RESOURCES, projects.LINKS, projects.ASSIGNMENTS, *TIME_OFF]
PROJECTS = [
    TableLayout(projects.TASKS, _READ_TASKS, _OF_PROJECT),
    TableLayout(projects.TASK_LIST, _READ_TASKS, _OF_PROJECT, _recognises_task_list),
]
