"""Reads when a project's tasks may start and must end, and when its crews work."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.dates import is_date
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.io.tables.titles import key_of, places_named
from portfolio.problems.family import ReadOptions
from portfolio.problems.scheduling.building import Draft
from portfolio.problems.scheduling.formats.plant_tables import drafting
from portfolio.problems.scheduling.formats.plant_tables.job_facts import (
    DATE_ROLES,
    doubt_progress,
    sort_out_weights,
    weights,
)
from portfolio.problems.scheduling.formats.plant_tables.owners import Owners
from portfolio.problems.scheduling.formats.plant_tables.time_axis import (
    choose_axis,
    has_dates,
    stated_unit,
)
from portfolio.problems.scheduling.formats.plant_tables.time_off import TimeOff
from portfolio.problems.scheduling.formats.project_tables.outline import Parents, ancestors

_START = re.compile(r"((planned|scheduled|early)_)?(start|begin|anfang|debut|inicio)(_date)?")
_CONSTRAINT_TYPE = re.compile(r"(primary_)?constraint(_type)?|einschrankungsart")
_CONSTRAINT_DATE = re.compile(r"(primary_)?constraint_date|einschrankungstermin")
#: The constraints of planning programs that are a release date or a deadline.
_CONSTRAINT_ROLES = {
    **dict.fromkeys(("start_no_earlier_than", "snet", "start_on_or_after"), "release"),
    **dict.fromkeys(("finish_no_later_than", "fnlt", "finish_on_or_before"), "deadline"),
    "anfang_nicht_fruher_als": "release",
    "ende_nicht_spater_als": "deadline",
}


def sort_out_task_dates(table: Table, options: ReadOptions) -> None:
    """Take the role from dates that no task has, and give one to weights and typed constraints."""
    for column in table.columns:
        if column.role in (*DATE_ROLES, "pause") and all(map(is_nothing, set(column.texts()))):
            column.role = None
    if options.get("now") is not None and options.get("keep") is None:
        # What is done would be planned again, after that time.
        doubt_progress(table)
    if "due" in table or "flow" in (options.get("objective") or "").lower():
        for column in table.others():
            if column.key == "weight" and "weight" not in table:
                column.role = "weight"
        sort_out_weights([table], options, asks_about_money=False)
    types = next((each for each in table.others() if _CONSTRAINT_TYPE.fullmatch(each.key)), None)
    dates = next((each for each in table.others() if _CONSTRAINT_DATE.fullmatch(each.key)), None)
    if types and dates:
        stated = {key_of(text) for text in set(types.texts())} - {"", "as_soon_as_possible", "asap"}
        if stated and stated - {"so_fruh_wie_moglich"} <= _CONSTRAINT_ROLES.keys():
            types.role = "constraint_type"
            dates.role = "constraint_date"


def add_task_dates(
    draft: Draft,
    tables: Tables,
    table: Table,
    parents: Parents,
    rows: Sequence[int],
    owners: Owners,
    unit: str | None,
    options: ReadOptions,
) -> None:
    """Add dates, weights and calendars. ``rows`` has the row of each task but added milestones."""
    time_off = TimeOff(tables, owners)
    columns = [*(c for role in DATE_ROLES for c in table.all(role)), *_typed_constraints(table)]
    has_clock = any(map(has_dates, columns + time_off.columns)) or is_date(options.get("now") or "")
    start = _old_starts(table) if has_clock or time_off.has_shifts else None
    if start is not None and not has_clock:
        # Shifts need to know on which day of the week the project begins.
        columns.append(replace(start, role=None))
    releases = [column for column in columns if column.role == "release"]
    axis = choose_axis(
        table,
        stated_unit(unit, options),
        columns + time_off.columns,
        options,
        has_shifts=time_off.has_shifts,
        beginning=start or next((each for each in releases if _is_filled(each, rows)), None),
    )
    if axis.zero is not None or time_off.has_shifts:
        axis = replace(axis, has_week=True, counts_working_time=True)
    if axis.zero is not None and not time_off.has_shifts:
        _ask_about_calendar(table, options)
    added = len(draft.job_names) - len(rows)

    def per_task(role: str) -> NDArray[np.float64] | None:
        """Return the tightest of a task's own dates and those of the summaries above it."""
        stated = [axis.times(each, role != "release") for each in columns if each.role == role]
        if not stated:
            return None
        tightest = np.fmax if role == "release" else np.fmin
        by_row = tightest.reduce(stated)
        times = [tightest.reduce(by_row[[row, *ancestors(parents, row)]]) for row in rows]
        return np.array([*times, *[math.nan] * added])

    _refuse_due_summaries(table, parents)
    draft.job_release = per_task("release")
    draft.due = per_task("due")
    draft.deadline = per_task("deadline")
    if "weight" in table:
        stated, usual = weights(table)
        stated = np.nan_to_num(stated, nan=1 if math.isnan(usual) else usual)
        draft.weight = np.pad(stated[rows], (0, added))
    if "pause" in table:
        may_pause = drafting.may_pause(table["pause"])[rows]
        draft.may_pause = np.pad(may_pause, (0, added), constant_values=True)
    drafting.add_time_off(draft, table, axis, time_off, keeps_office_hours=True)
    draft.counts_working_time = bool(draft.shifts)
    if draft.shifts and _counts_elapsed_time(draft):
        drafting.count_in_hours(draft, table)
        table.notes.append("times and costs count all hours, and lags only working hours")
    elif draft.shifts:
        table.notes.append("the makespan is working time")


def _ask_about_calendar(table: Table, options: ReadOptions) -> None:
    """One calendar for all tasks changes nothing, unless there are dates."""
    for column in table.columns:
        is_set_aside = any(places_named(name, [column.title]) for name in options.ignore_columns)
        if re.fullmatch(r"(task_|base_)?calendar", column.key) and not is_set_aside:
            names = {key_of(text) for text in set(column.texts()) if not is_nothing(text)}
            if not all(name.startswith(("standard", "default")) for name in names):
                table.doubt(
                    f"{column.title!r} names hours that we do not know; add a table of "
                    f"day,from,to, or for five days of eight hours, "
                    + ignoring("--ignore-columns", [column.title])
                )


def _counts_elapsed_time(draft: Draft) -> bool:
    """Tell whether time off must stay on the axis, as ``in_working_time`` decides."""
    is_unbroken = draft.may_pause is not None and not np.all(draft.may_pause)
    has_own_shifts = any(map(drafting.is_own, draft.shifts))
    return draft.zero is None or draft.due is not None or is_unbroken or has_own_shifts


def _typed_constraints(table: Table) -> list[Column]:
    """Return a column of release dates and one of deadlines, as far as constraints give any."""
    if "constraint_type" not in table or "constraint_date" not in table:
        return []
    roles = [_CONSTRAINT_ROLES.get(key_of(text)) for text in table["constraint_type"].texts()]
    dates = table["constraint_date"]
    is_lacking = [
        bool(role) and is_nothing(x) for role, x in zip(roles, dates.texts(), strict=True)
    ]
    dates.refuse(np.array(is_lacking), f"{dates.label} is missing")
    columns = []
    for role in dict.fromkeys(filter(None, roles)):
        cells = [cell if own == role else "" for own, cell in zip(roles, dates.cells, strict=True)]
        columns.append(replace(dates, cells=cells, role=role))
    return columns


def _old_starts(table: Table) -> Column | None:
    """Return the starts of an exported plan, of which only the first counts."""
    for column in table.others():
        if _START.fullmatch(column.key) and has_dates(column):
            cells = [re.sub(r" A$|\*$", "", c) if isinstance(c, str) else c for c in column.cells]
            return replace(column, cells=cells)
    return None


def _is_filled(column: Column, rows: Sequence[int]) -> bool:
    """Tell whether most tasks have a date. If only a few do, the others may start earlier."""
    texts = column.texts()
    return 2 * sum(not is_nothing(texts[row]) for row in rows) > len(rows)


def _refuse_due_summaries(table: Table, parents: Parents) -> None:
    for column in table.all("due"):
        texts = column.texts()
        for row in sorted({parent for parent in parents if parent is not None}):
            if not is_nothing(texts[row]):
                message = "a summary has a due date, which we do not honour; give it to a task"
                raise column.error(message, row)
