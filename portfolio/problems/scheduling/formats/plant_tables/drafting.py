"""Adds to a draft what shops and projects have in common: time, resources and pauses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portfolio.io.tables import units
from portfolio.io.tables.column import Column, is_nothing
from portfolio.io.tables.table import Table
from portfolio.io.tables.titles import key_of
from portfolio.problems.scheduling.building import Draft
from portfolio.problems.scheduling.building_calendars import Span
from portfolio.problems.scheduling.formats.plant_tables.time_axis import TimeAxis
from portfolio.problems.scheduling.formats.plant_tables.time_off import (
    OFFICE_HOURS,
    TimeOff,
)
from portfolio.problems.scheduling.formats.project_tables.other_columns import NO, YES
from portfolio.problems.scheduling.formats.project_tables.resources import Needs
from portfolio.problems.scheduling.ticks import Indices

UNIT_NAMES = {
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
    "day": "days",
    "week": "weeks",
    "month": "months",
    "year": "years",
}


def add_resources(draft: Draft, needs: Needs, rows: Indices | Sequence[int]) -> None:
    """Add the resources that are held, and those that are used up. ``rows`` has each mode's."""
    names = np.array(needs.names, object)
    capacity = np.array(needs.capacities)
    demand = needs.demand[rows]
    is_used_up = np.array(needs.is_used_up, np.bool_)
    draft.resource_names = names[~is_used_up].tolist()
    draft.capacity = capacity[~is_used_up]
    draft.demand = demand[:, ~is_used_up]
    draft.stock_names = names[is_used_up].tolist()
    draft.stock = capacity[is_used_up]
    draft.consumption = demand[:, is_used_up]


def may_pause(column: Column) -> NDArray[np.bool_]:
    """Return for each row whether its work may pause over time off, as it may unless it says no."""

    def read(text: str) -> bool:
        word = key_of(text.removesuffix(".0"))
        if not is_nothing(text) and word not in YES | NO:
            raise ValueError(f"expected yes or no, found {text[:30]!r}")
        return is_nothing(text) or word in YES

    return np.array(column.parsed(read, column.texts()), np.bool_)


def add_time_off(
    draft: Draft, table: Table, axis: TimeAxis, time_off: TimeOff, keeps_office_hours: bool
) -> None:
    """Add the clock, the shifts and the downtime.

    With ``keeps_office_hours``, dates without common shifts mean a week of five days.
    """
    draft.unit = UNIT_NAMES.get(axis.unit or "")
    draft.downtime = time_off.downtime(axis)
    if axis.zero is None and not time_off.has_shifts:
        return
    draft.zero = axis.zero
    draft.unit_seconds = axis.unit_seconds
    idle_until = max(axis.now, _last_wait(draft))
    shifts = time_off.shifts(axis, keeps_office_hours, idle_until, _all_work(draft))
    if time_off.has_shifts or keeps_office_hours:
        draft.shifts = shifts.spans
        draft.period = shifts.period
    milliseconds = np.asarray(draft.duration) * axis.unit_seconds * 1000
    if np.abs(milliseconds - np.rint(milliseconds)).max() > 1e-3:
        # No date could say when such a task ends.
        draft.duration = np.rint(milliseconds / 1000) / axis.unit_seconds
        table.notes.append("durations are rounded to seconds")
    if not shifts.are_stated_for_all:
        hours = OFFICE_HOURS if keeps_office_hours else "around the clock"
        table.notes.append(f"without shifts, work goes on {hours}")


def _last_wait(draft: Draft) -> float:
    """Return the last release date, or end of downtime."""
    releases = np.asarray(() if draft.job_release is None else draft.job_release, np.float64)
    ends = [span.end for span in draft.downtime]
    return float(np.nanmax([0, *releases, *ends]))


def _all_work(draft: Draft) -> float:
    """Return how long all modes, with the longest setup for each, and all lags take in turn."""
    durations = np.asarray(draft.duration, np.float64)
    setup = 0 if draft.setups is None else np.max(draft.setups)
    return float((durations + setup).sum()) + sum(abs(link.lag) for link in draft.links)


def is_own(shift: Span) -> bool:
    """Tell the shift of one machine or resource from a common one."""
    return shift.machine is not None or shift.resource is not None


def count_in_hours(draft: Draft, table: Table) -> None:
    """Change a unit of days or weeks to hours, since a day of work is not a day that passes."""
    hour = units.SECONDS["h"]
    if draft.unit_seconds is not None and draft.unit_seconds > hour:
        multiply_times(draft, draft.unit_seconds / hour)
        draft.unit_seconds = hour
        draft.unit = UNIT_NAMES["h"]
        table.notes.append("times and costs are in hours, of which a day of work has 8")


def multiply_times(draft: Draft, factor: float) -> None:
    """Multiply all times that a table can have put in a draft."""

    def multiplied(times: ArrayLike | None) -> NDArray[np.float64] | None:
        return None if times is None else np.asarray(times, np.float64) * factor

    def stretched(spans: Sequence[Span]) -> list[Span]:
        return [span._replace(start=span.start * factor, end=span.end * factor) for span in spans]

    draft.duration = np.asarray(draft.duration, np.float64) * factor
    draft.links = [link._replace(lag=link.lag * factor) for link in draft.links]
    draft.job_release = multiplied(draft.job_release)
    draft.due = multiplied(draft.due)
    draft.deadline = multiplied(draft.deadline)
    draft.setups = multiplied(draft.setups)
    draft.shifts = stretched(draft.shifts)
    draft.period = draft.period and draft.period * factor
    draft.downtime = stretched(draft.downtime)
