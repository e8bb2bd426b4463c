"""Reads a shop from a grid of times: a column per machine, or per step beside a grid of routes."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portfolio.io.names import Names, as_names
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.doubts import constraint_doubts, ignoring
from portfolio.io.tables.sheets import Sheet, filled_length
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import is_total, key_of, listed, places_named, squeezed
from portfolio.problems.constraints import CONSTRAINT_TITLES
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats import grids
from portfolio.problems.scheduling.formats.lot_times import naming, sort_out_times, times_of
from portfolio.problems.scheduling.formats.machine_lists import machine_lists
from portfolio.problems.scheduling.formats.plant_tables.plant import Plant
from portfolio.problems.scheduling.formats.shop_building import (
    Entries,
    build_shop,
    wants_one_job_order,
)
from portfolio.problems.scheduling.formats.shop_kinds import MACHINE_ROLES, job_facts
from portfolio.problems.scheduling.formats.steps import read_rows
from portfolio.problems.scheduling.ticks import Indices

#: The titles under which pandas, R and people count rows.
_COUNTERS = re.compile(r"|index|unnamed_0|row|no|nr|s_no|sr_no")
_NO_TIMES = re.compile(
    r"(.*_)?(priority|importance|cost|price|value|profit|size|count|amount|id|no|nr|number|code"
    r"|family|type|weight|quantity|qty|start|end|finish|date)"
)
_CANNOT = {"x", "inf", "∞", "-1"}


def read_times(tables: Tables, options: ReadOptions) -> SchedulingData:
    """Read a grid of times, and the grid of routes if there is one."""
    has_header = grids.has_header(tables.main)
    table = _grid(tables, tables.main, has_header)
    plant = Plant(tables, table, options)
    first = _labels(table, has_header)
    is_across = first is not None and _is_across(table, first)
    if first is not None:
        first.role = "machine" if is_across else "job"
    columns = _time_columns(table, is_across)
    sort_out_times(table)
    if sheet := tables.sheet(grids.ROUTES):
        return _with_routes(plant, columns, _grid(tables, sheet, has_header))
    if is_across:
        return _read_across(plant, columns)
    job, job_names, step = read_rows(table)
    has_choice = _has_choice(table, columns, options, is_by_step=step is not None)
    columns = columns if has_choice else _in_route_order(table, columns, options)
    table.settle()
    times, unit = _times(table, columns, has_choice)
    is_blank = np.isnan(times).all(axis=1)
    if is_blank.any():
        raise table.error("this row has a time on no machine", is_blank.argmax())
    if has_choice:
        times = _without_zeros(table, times)
    elif wants_one_job_order(options) and np.isnan(times).any():
        raise table.error(
            "in a flow shop every job passes each machine; write 0 for no time, "
            "or pass --format jobshop to let jobs skip machines",
            np.isnan(times).any(axis=1).argmax(),
        )
    row, place = np.nonzero(~np.isnan(times))
    steps = np.zeros_like(row) if has_choice else place
    names = [_name(column) for column in columns]
    machines = [names[each] for each in place.tolist()]
    entries = Entries(
        row, job[row], steps if step is None else step[row], machines, times[row, place], unit
    )
    table.notes.append("each column of times is a machine")
    return build_shop(plant, entries, job_names)


def _grid(tables: Tables, sheet: Sheet, has_header: bool) -> Table:
    width = filled_length(sheet.top[0][1])
    table = tables.table(sheet, titles=None if has_header else [str(i + 1) for i in range(width)])
    if not len(table):
        table.settle()
    return table


def _labels(table: Table, has_header: bool) -> Column | None:
    """Return the column that names the rows, if one does."""
    if "job" in table:
        return table["job"]
    first = next((column for column in table.columns if not column.is_empty), None)
    if first is None or first.is_ignored:
        return None
    cells = first.texts()
    if not any(map(grids.is_time, cells)):
        return first
    if not has_header:
        return first if grids.counts_up(cells) and len(cells) > 2 else None
    if (
        _COUNTERS.fullmatch(first.key)
        or grids.names_machines(first.title)
        or grids.names_jobs(first.title)
    ):
        return first
    if first.role or grids.is_numbered(first.title):
        return None
    if grids.counts_up(cells) and len(cells) > 2:
        return first
    if _may_be_ids(cells):
        table.doubt(
            f"{first.title!r} may number the jobs or hold times; "
            f"pass {naming('job', first)} or {naming('machine', first)}"
        )
    return None


def _may_be_ids(cells: Sequence[str]) -> bool:
    """Tell distinct whole numbers that rise, or are long and all equally so."""
    if len(set(cells)) < len(cells) or not all(map(str.isdecimal, cells)):
        return False
    lengths = set(map(len, cells))
    rises = list(cells) == sorted(cells, key=lambda cell: (len(cell), cell))
    return (rises and (len(cells) > 2 or grids.counts_up(cells))) or (
        len(lengths) == 1 and max(lengths) > 2
    )


def _is_across(table: Table, first: Column) -> bool:
    """Tell whether the rows are machines, and the columns jobs. Note a doubt if nothing shows."""
    if table.is_named("job") or first.role == "machine":
        return first.role == "machine"
    titles = [column.title for column in table.columns if column is not first]
    labels = first.texts()
    if grids.are(grids.MACHINE, titles) or grids.are(grids.JOB, labels) or "operation" in table:
        return False
    if grids.are(grids.MACHINE, labels) or grids.are(grids.JOB, titles):
        return True
    if first.title and grids.are_bare(titles) and not grids.are_bare(labels):
        # In textbooks, the corner's title is that of the row beside it as often as of the column.
        table.doubt(
            f"its rows may be jobs or machines; pass {naming('job', first)} if "
            f"{labels[0][:40]!r} is a job, or {naming('machine', first)} if it is a machine"
        )
    return grids.names_machines(first.title)


def _time_columns(table: Table, is_across: bool) -> list[Column]:
    """Give the columns of times their role. Note a doubt about numbers that may be none."""
    named = [] if is_across else table.all("machine")
    found = [
        column
        for column in table.others()
        if not _is_sum(column.title) and not _constrains(table, column.title)
        if not _COUNTERS.fullmatch(column.key) or not grids.counts_up(column.texts())
        if grids.is_numbered(column.title) or any(map(grids.is_time, column.texts()[:50]))
    ]
    # Beside M1 and M2, or else Step 1 and Step 2, a title of another kind may mean something else.
    by_machine = [column for column in found if grids.MACHINE.fullmatch(column.key)]
    by_step = [column for column in found if grids.STEP.fullmatch(column.key)]
    usual = set(next((each for each in (by_machine, by_step) if len(each) > 1), found))
    for column in found:
        is_odd = column not in usual
        if is_odd or not column.title or _NO_TIMES.fullmatch(column.key):
            table.doubt(
                f"{column.label!r} may hold no times; if it does, pass "
                f"{naming('machine', column)}, and else "
                f"{ignoring('--ignore-columns', [column.title])}"
            )
    columns = sorted(named + found, key=lambda column: column.place)
    if not columns:
        raise table.error("this seems to be a table of jobs, but no column gives their times")
    for column in columns:
        column.role = "duration"
    return columns


def _is_sum(title: str) -> bool:
    return is_total(title) or key_of(title).startswith(("total_", "sum_"))


def _constrains(table: Table, title: str) -> bool:
    key = key_of(title)
    return bool(re.search(CONSTRAINT_TITLES, key) or re.fullmatch(table.kind.constraints, key))


def _name(column: Column) -> str:
    """Return a column's title without its unit in brackets."""
    if grids.is_time(f"1 {column.unit}".partition("/")[0]):
        return re.sub(r"(?<=\S)\s*[(\[][^(\[]*$", "", column.title)
    return column.title


def _has_choice(
    table: Table, columns: Sequence[Column], options: ReadOptions, is_by_step: bool = False
) -> bool:
    """Tell whether a row needs one of its machines, and not all. Note a doubt if nothing says."""
    format_name = (options.format or "").lower()
    titles = [column.title for column in columns]
    if is_by_step:
        if format_name != "fjsp" and not grids.are(grids.MACHINE, titles):
            table.doubt(
                f"{listed(titles)} may be no machines; if they are, and each step needs one of "
                "them, pass --format fjsp, and else name the columns with --column machine=TITLE "
                "--column duration=TITLE --format operations"
            )
        return True
    if format_name not in ("flowshop", "jobshop", "fjsp"):
        routes = "add a sheet or a file named routes, with the machine of each step"
        table.doubt(
            "it does not say how the jobs pass the machines. If each takes all in turn, pass "
            "--format flowshop, or --format jobshop if jobs may overtake each other. "
            f"If each needs only one, pass --format fjsp. If routes differ, {routes}"
        )
    return format_name == "fjsp"


def _in_route_order(table: Table, columns: list[Column], options: ReadOptions) -> list[Column]:
    """Return the machines from the left, or as the user has listed all. Doubt ``M2,M1``."""
    titles = [column.title for column in columns]
    chosen = [title for role, title in options.column if role == "machine"]
    places = [place for title in chosen for place in places_named(title, titles)]
    if sorted(places) == list(range(len(columns))):
        return [columns[place] for place in places]
    columns = grids.in_step_order(columns)
    numbers = [grids.number_in(column.title) for column in columns]
    if all(map(grids.is_numbered, titles)) and numbers != sorted(numbers):
        table.doubt(
            f"{listed(titles)} are not in the order of their numbers; "
            "pass --column machine=TITLE for each, in the order in which jobs take them"
        )
    return columns


def _times(
    table: Table, columns: Sequence[Column], has_choice: bool
) -> tuple[NDArray[np.float64], str | None]:
    """Return the times by row and column, with NaN for a machine not used, and their unit."""
    for column in table.all("job") + table.all("machine"):
        is_sum = np.array([is_total(cell) for cell in column.texts()[-3:]])
        if is_sum.any() and len(table) > 2:
            row = len(table) - len(is_sum) + int(is_sum.argmax())
            raise column.error("this row seems to sum up others; remove or rename it", row)
    if has_choice:
        for column in columns:
            cells = zip(column.cells, column.texts(), strict=True)
            column.cells = ["" if text.casefold() in _CANNOT else cell for cell, text in cells]
    times = times_of(table, columns, blank=np.nan)
    return times.values, times.unit


def _without_zeros(table: Table, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Take 0 among the alternatives of a row for a machine that cannot do it."""
    cannot = (times == 0) & (times > 0).any(axis=1, keepdims=True)
    if cannot.any():
        table.notes.append("0 beside other times means that the machine cannot do it")
    return np.where(cannot, np.nan, times)


def _read_across(plant: Plant, columns: list[Column]) -> SchedulingData:
    """Read a grid with a row per machine, and a column per job."""
    table = plant.table
    has_choice = _has_choice(table, columns, plant.options)
    facts = [table[role.name].title for role in job_facts() if role.name in table]
    for doubt in constraint_doubts(facts):
        table.doubt(doubt)
    machines = table["machine"].distinct()
    is_no_machine = np.array([_is_no_machine(table, label) for label in machines])
    table["machine"].refuse(is_no_machine, "'{}' seems to be no machine; remove or rename the row")
    job_names = [_name(column) for column in columns]
    if len(set(job_names)) < len(job_names):
        table.doubt("two columns are for the same job; rename or remove one")
    table.settle()
    times, unit = _times(table, columns, has_choice)
    if has_choice:
        times = _without_zeros(table, times.T).T
    row, job = np.nonzero(~np.isnan(times))
    step = np.zeros_like(row) if has_choice else row
    entries = Entries(
        row, job, step, [machines[each] for each in row.tolist()], times[row, job], unit
    )
    table.notes.append("each row is a machine, and each column of times a job")
    return build_shop(plant, entries, as_names(job_names), has_row_per_job=False)


def _is_no_machine(table: Table, label: str) -> bool:
    """Tell a row such as that of due dates."""
    key = key_of(label)
    has_role = squeezed(label) in table.kind.meanings and len(key) > 2
    return has_role or _constrains(table, label) or bool(_NO_TIMES.fullmatch(key))


def _with_routes(plant: Plant, columns: list[Column], routes: Table) -> SchedulingData:
    """Read the times beside a grid that has the machine of each step."""
    table = plant.table
    if "machine" in table:
        raise table.error(f"beside {routes.sheet.title!r}, the times need a row per job")
    job, job_names, step = read_rows(table)
    if step is not None:
        raise table.error(f"beside {routes.sheet.title!r}, the times need one row per job")
    table.settle()
    columns = grids.in_step_order(columns)
    rows = _rows_of_jobs(table, routes)
    steps = [column for column in routes.others() if grids.is_step_title(column.title)]
    for column in steps:
        column.role = "route"
    steps = grids.in_step_order([c for c in routes.columns if c.role in ("route", *MACHINE_ROLES)])
    lists = machine_lists(routes, steps)
    routes.settle()
    if not steps:
        raise routes.error("expected a column for each step, with its machine")
    machines = np.array([column.texts() for column in steps], object).T[rows]
    has_machine = ~np.frompyfunc(is_nothing, 1, 1)(machines).astype(np.bool_)
    times, unit = _times(table, columns, has_choice=False)
    row, place = np.nonzero(has_machine)
    names = machines[row, place].tolist()
    if _is_by_machine(columns, routes, steps, names):
        column_of = _columns_of_machines(columns, names, routes, rows[row])
        names = [_name(columns[each]) for each in column_of.tolist()]
        table.notes.append("each column of times is a machine")
    else:
        column_of = place
        table.notes.append("each column of times is a step")
        if len(steps) != len(columns):
            raise routes.error(f"this has {len(steps)} steps, but the times have {len(columns)}")
    is_routed = np.zeros(times.shape, np.bool_)
    is_routed[row, column_of] = True
    for column, own, routed in zip(columns, times.T, is_routed.T, strict=True):
        column.refuse(routed & np.isnan(own), f"{column.label} is missing")
        column.refuse(~routed & (own > 0), f"the routes have no machine for {column.label}")
    entries = Entries(row, job[row], place, names, times[row, column_of], unit)
    return build_shop(plant, entries.spread(lists), job_names)


def _rows_of_jobs(table: Table, routes: Table) -> Indices:
    """Return the row of the routes for each row of the times: by name, or else by position."""
    if len(routes) != len(table):
        raise routes.error(f"this has {len(routes)} jobs, but the times have {len(table)}")
    if "job" not in routes and "job" in table:
        alike = [column for column in routes.others() if column.title == table["job"].title]
        if alike:
            alike[0].role = "job"
    if "job" not in routes or "job" not in table:
        return np.arange(len(table))
    known = Names(routes["job"].distinct())
    rows = [known.find(name) for name in table["job"].words()]
    lacks_route = np.array([row is None for row in rows])
    table["job"].refuse(lacks_route, "the routes have no row for the job '{}'")
    return np.array(rows, np.int64)


def _is_by_machine(
    columns: Sequence[Column], routes: Table, steps: Sequence[Column], names: Sequence[str]
) -> bool:
    """Tell whether a column of times is a machine, and not a step."""
    titles = [_name(column) for column in columns]
    has_numbers = all(map(grids.is_time, set(names)))
    is_numbered = grids.are(grids.MACHINE, titles)
    # Under M1, M2, a grid of routes may give each machine's place in the route.
    if grids.are(grids.MACHINE, [column.title for column in steps]) and (
        is_numbered or (has_numbers and not grids.are(grids.STEP, titles))
    ):
        raise routes.error(
            "under these titles, the columns could be machines or steps; "
            "title those that are steps Step 1, Step 2 and so on"
        )
    known = Names(titles)
    return is_numbered or (not has_numbers and any(known.find(n) is not None for n in set(names)))


def _columns_of_machines(
    columns: Sequence[Column], names: Sequence[str], routes: Table, rows: Indices
) -> Indices:
    """Return the column of times of each machine, by its title or by the number in that."""
    titles = Names([_name(column) for column in columns])
    numbers = Names([grids.number_in(column.title) for column in columns])
    places = {}
    for name in dict.fromkeys(names):
        place = titles.find(name)
        if place is None and (grids.is_time(name) or grids.MACHINE.fullmatch(key_of(name))):
            place = numbers.find(grids.number_in(name))
        if place is None:
            message = f"the times have no column for the machine {name[:40]!r}"
            raise routes.error(message, rows[names.index(name)])
        places[name] = place
    return np.array([places[name] for name in names], np.int64)
