"""Reads a project from a table with a row per task, and from the tables that go with it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from portfolio.io.cells import as_text
from portfolio.io.names import loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.decimals import is_number
from portfolio.io.tables.roles import TableKind
from portfolio.io.tables.sheets import TypedSheet
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of, listed
from portfolio.io.tables.units import time_unit
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft, Link, build
from portfolio.problems.scheduling.data import SchedulingData
from portfolio.problems.scheduling.formats.plant_tables import drafting
from portfolio.problems.scheduling.formats.plant_tables.owners import Owners
from portfolio.problems.scheduling.formats.project_tables import kinds
from portfolio.problems.scheduling.formats.project_tables.durations import read_times
from portfolio.problems.scheduling.formats.project_tables.links import has_link_types, read_links
from portfolio.problems.scheduling.formats.project_tables.modes import take_further_modes
from portfolio.problems.scheduling.formats.project_tables.other_columns import (
    doubt_single_starts,
    flagged,
    is_flag,
    typed_as_summaries,
    weigh_settings,
)
from portfolio.problems.scheduling.formats.project_tables.outline import Parents, read_outline
from portfolio.problems.scheduling.formats.project_tables.references import References
from portfolio.problems.scheduling.formats.project_tables.resources import (
    Demands,
    Supply,
    read_supply,
)
from portfolio.problems.scheduling.formats.project_tables.summaries import (
    Network,
    without_summaries,
)
from portfolio.problems.scheduling.formats.project_tables.task_dates import (
    add_task_dates,
    sort_out_task_dates,
)
from portfolio.problems.scheduling.limits import MAX_ACTIVITIES, MAX_RESOURCES


def read_tasks(tables: Tables, options: ReadOptions) -> SchedulingData:
    link_table = _companion(tables, kinds.LINKS)
    table = tables.table(kind=kinds.TASK_LIST if link_table else kinds.TASKS)
    resource_table = _take_table_below(tables, table) or _companion(tables, kinds.RESOURCES)
    _confirm_roles(table)
    sort_out_task_dates(table, options)
    weigh_settings(table)
    if resource_table:
        weigh_settings(resource_table)
    supply = read_supply(resource_table) if resource_table else Supply()
    demands = Demands(table, supply)
    _leave_out_blank_rows(table)
    if not len(table):
        raise table.error("there is no task under the header")
    further_modes = take_further_modes(table)
    references = References(table)
    parents = read_outline(table, references)
    doubt_single_starts(table)
    table.settle()

    summaries = {parent for parent in parents if parent is not None}
    _refuse_unplaced_summaries(table, summaries, references)
    times = read_times(table, summaries, flagged(table.get("milestone")))
    links = read_links(table, link_table, references, times)
    network = without_summaries(links, parents, references)
    assignments = _companion(tables, kinds.ASSIGNMENTS)
    if further_modes and (assignments or summaries or references.uses_row_numbers):
        raise table.error(
            "with modes, a table cannot have summaries, assignments, or links by row number",
            min(further_modes),
        )
    needs = demands.read(assignments, references)
    for row in sorted(summaries):
        if needs.demand[row].any():
            raise table.error(
                f"the summary {references.label(row)} has resources of its own, which we do not "
                "honour; give them to its tasks",
                row,
            )
    if resource_table and not needs.names:
        _ask_for_users(table, resource_table)

    kept = [row for row in range(len(table)) if row not in summaries]
    rows = [row for row in kept if row not in further_modes]
    mode_rows = sorted(kept, key=lambda row: further_modes.get(row, row))
    names, source = references.job_names(rows)
    draft = Draft(tables.name, names, times.values[mode_rows])
    drafting.add_resources(draft, needs, mode_rows)
    draft.extras = _extras(table, source, mode_rows, further_modes)
    if summaries and "task" in table:
        _add_summary_names(draft, table["task"].texts(), parents, mode_rows)
    if further_modes:
        opens_task = [row not in further_modes for row in mode_rows]
        draft.first_mode = np.flatnonzero([*opens_task, True])
    _add_network(draft, network, rows, references, len(parents))
    if len(draft.job_names) > MAX_ACTIVITIES:
        raise table.error(f"there are more tasks than the limit of {MAX_ACTIVITIES}")
    is_plain = all(link == Link(link.before, link.after) for link in draft.links)
    draft.kind = "rcpsp" if is_plain else "rcpspmax"
    owners = Owners(resources=draft.resource_names, listed=supply.names)
    add_task_dates(draft, tables, table, parents, rows, owners, times.unit, options)
    if references.uses_row_numbers:
        table.notes.append("links count the rows from 1")
    table.leave_out(summaries, "summary, whose links hold for its tasks")
    return _built(draft, times.denominator, tables)


def _built(draft: Draft, denominator: int, tables: Tables) -> SchedulingData:
    """Return the data of a draft whose durations are exact in parts of the unit, such as sixths."""
    if denominator == 1 or draft.unit_seconds is not None:
        return build(draft, tables.main.error)
    drafting.multiply_times(draft, denominator)
    data = build(draft, tables.main.error)
    return replace(data, ticks=data.ticks * denominator)


def _companion(tables: Tables, kind: TableKind) -> Table | None:
    sheet = tables.sheet(kind)
    return tables.table(sheet) if sheet else None


def _take_table_below(tables: Tables, table: Table) -> Table | None:
    """Take out and return the resources that follow the tasks, after a blank line."""
    for row in range(1, len(table)):
        if table.lines[row] == table.lines[row - 1] + 1:
            continue
        keys = {key_of(as_text(column.cells[row])) for column in table.columns}
        are_people = {"name", "default_role"} <= keys
        if are_people or (keys & {"resource", "name"} and keys & {"capacity", "max_units"}):
            below = range(row, len(table))
            by_line = {table.lines[i]: [each.cells[i] for each in table.columns] for i in below}
            cells = [by_line.get(line, []) for line in range(1, table.lines[-1] + 1)]
            table.leave_out(below, None)
            sheet = TypedSheet(table.sheet.path, table.sheet.name, cells)
            return tables.table(sheet, kinds.PEOPLE if are_people else kinds.RESOURCES)
    return None


def _confirm_roles(table: Table) -> None:
    """Take back the roles that a column's cells belie, and give those that only cells show."""
    for column in table.columns:
        if table.is_named(column.role or "") and column.role:
            continue
        if column.role == "unit" and not any(map(time_unit, set(column.texts()))):
            column.role = "amount" if column.key == "units" and column.is_numeric else None
        elif (column.role in ("summary", "milestone") and not is_flag(column)) or (
            column.role == "level" and not any(map(is_number, set(column.texts())))
        ):
            column.role = None
    for column in table.others():
        if column.title == "#" and "id" not in table:
            column.role = "id"
        elif re.fullmatch(r"(quantity|qty|amount|count|units)_?\d*", column.key):
            # Elsewhere, a quantity may be one of concrete.
            left = table.columns[column.place - 1]
            if column.place and re.fullmatch(r"resource(_name|_type)?_?\d*", left.key):
                column.role = "amount"
        elif "link_type" not in table and has_link_types(column):
            column.role = "link_type"
    for role in "predecessors", "successors":
        if role in table and table[role].key.endswith("details"):
            for rival in table.rivals(role):
                rival.role = role
    _choose_durations(table)


def _choose_durations(table: Table) -> None:
    """Keep either the column of durations or the three estimates."""
    estimates = [column for role in kinds.ESTIMATES for column in table.all(role)]
    duration = table.get("duration")
    if duration and not (estimates and (duration.is_empty or table.is_named("most_likely"))):
        for column in estimates:
            column.role = None
        return
    if duration:
        duration.role = None
    missing = [role for role in kinds.ESTIMATES if role not in table]
    if missing:
        found = [column.title for column in estimates]
        options = " ".join(f"--column {role}=TITLE" for role in missing)
        raise table.error(
            f"this seems to be a table of tasks, but beside {listed(found)} an estimate is "
            f"missing; pass {options}, or --column duration=TITLE"
        )
    if table["most_likely"].unit == "m" and table["optimistic"].unit != "m":
        table["most_likely"].unit = None  # the m of a, m and b is no minute
    table.notes.append("a duration is (optimistic + 4 * most likely + pessimistic) / 6")


def _leave_out_blank_rows(table: Table) -> None:
    """Planning programs give a blank row an id."""
    if "id" in table and "task" in table and "" in table["task"].texts():
        texts = [column.texts() for column in table.columns if column.role not in (None, "id")]
        rows = [row for row, cells in enumerate(zip(*texts, strict=True)) if not any(cells)]
        ids = table["id"].texts()
        table.leave_out([row for row in rows if is_number(ids[row]) or not ids[row]], "blank")


def _refuse_unplaced_summaries(table: Table, summaries: set[int], references: References) -> None:
    unplaced = (flagged(table.get("summary")) | typed_as_summaries(table)) - summaries
    if unplaced:
        row = min(unplaced)
        raise table.error(
            f"{references.label(row)} is a summary, but nothing says of which tasks; "
            "add a column Outline Level or WBS",
            row,
        )


def _ask_for_users(table: Table, resource_table: Table) -> None:
    """Doubt resources that no task uses, if a column that we do not know might name them."""
    listed_names = [loosely(name) for name in resource_table["resource"].texts()[:MAX_RESOURCES]]
    for column in table.others():
        cells = loosely(" ".join(set(column.texts())))
        if any(re.search(rf"\b{re.escape(name)}\b", cells) for name in listed_names):
            table.doubt(
                f"{column.label!r} may name the resources; if so, pass "
                f'--column "resource={column.title}", and else --ignore-columns "{column.title}"'
            )
    table.notes.append("no task uses any of the listed resources")


def _extras(
    table: Table, source: Column | None, rows: Sequence[int], further_modes: dict[int, int]
) -> dict[str, Sequence[str]]:
    """Return the columns to hand back, with the cells of these rows. ``source`` names the tasks."""
    extras: dict[str, Sequence[str]] = {}
    for column in table.columns:
        if column.role in ("task", "id", "wbs") and column is not source:
            texts = column.texts()
            extras[column.label] = [texts[further_modes.get(row, row)] for row in rows]
        elif column.role == "mode" and not column.is_numeric:
            texts = column.texts()
            extras[column.label] = [texts[row] for row in rows]
    return extras | {title: [cells[row] for row in rows] for title, cells in table.extras().items()}


def _add_summary_names(
    draft: Draft, names: Sequence[str], parents: Parents, rows: Sequence[int]
) -> None:
    """Hand back each task's summary, if that is what tells tasks of the same name apart."""
    if len({names[row] for row in rows}) < len(rows):
        above = (parents[row] for row in rows)
        summaries = ["" if parent is None else names[parent] for parent in above]
        draft.extras = {**draft.extras, "Summary": draft.extras.get("Summary", summaries)}


def _add_network(
    draft: Draft, network: Network, rows: Sequence[int], references: References, num_rows: int
) -> None:
    """Add the links, by the numbers of tasks instead of rows, and the milestones that they need."""
    added = len(network.milestones)
    draft.links = network.links
    if len(rows) < num_rows:
        nodes = [*rows, *range(num_rows, num_rows + added)]
        task = {node: place for place, node in enumerate(nodes)}
        draft.links = [
            Link(task[before], task[after], lag, from_end, to_end)
            for before, after, lag, from_end, to_end in network.links
        ]
    if added:
        names = [
            f"{'end' if is_end else 'start'} of {references.label(row)} (row {row + 1})"
            for row, is_end in network.milestones
        ]
        draft.job_names = [*map(str, draft.job_names), *names]
        draft.duration = np.pad(np.asarray(draft.duration), (0, added))
        draft.demand = np.pad(np.asarray(draft.demand), ((0, added), (0, 0)))
        draft.consumption = np.pad(np.asarray(draft.consumption), ((0, added), (0, 0)))
        draft.extras = {title: [*cells, *[""] * added] for title, cells in draft.extras.items()}
